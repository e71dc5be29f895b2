//! Merges the policies that several resources write to one slot.

use rustc_hash::FxHashMap;

use super::Dispute;
use super::additive::{redirect_uses, weigh_lost_meta_arguments};
use super::policy_header::{Document, Header};
use super::source::{META_ARGUMENTS, Repetition};
use crate::analysis::ownership::Claim;
use crate::analysis::words;
use crate::catalog;
use crate::fix::Fix;
use crate::fix::edit::literal;
use crate::fix::fixers::expressions::call_arguments;
use crate::fix::site::Site;
use crate::source::Span;
use crate::syntax::{Attribute, Expr, ExprKind, ObjectItem};
use crate::value::Value;

struct Writer<'a> {
    claim: &'a Claim,
    site: Site<'a>,
    policy: &'a Attribute,
}

pub fn fix(dispute: &Dispute) -> Option<Fix> {
    let annotations = dispute.rivals.iter().map(|rival| (rival.claim, rival.site));
    let mut writers = Vec::new();
    for (claim, site) in std::iter::once((dispute.claim, dispute.site)).chain(annotations) {
        let is_policy = |name: &&str| catalog::policy_attributes(claim.address.kind()).any(|(path, _)| path == *name);
        writers.push(Writer { claim, site, policy: site.block.body.attribute(claim.argument().filter(is_policy)?)? });
    }
    // A standalone resource is kept, since its policy may refer to the object that it is on.
    let position = writers.iter().position(|writer| writer.claim.row.attribute.is_none())?;
    let kept = writers.remove(position);
    let others = words::list(writers.iter().map(|writer| writer.site.name()));
    let summary = format!("Merge the statements of {others} into `{}`.", kept.site.name());
    let repeats = |site: Site| Repetition::of(site).line(site);
    let is_alike = |writer: &Writer| writer.site.call == kept.site.call && repeats(writer.site) == repeats(kept.site);
    if writers.is_empty() || !writers.iter().all(is_alike) || !is_paired(dispute, &kept, &writers) {
        return by_hand(summary, &kept, &writers);
    }
    let mut fix =
        Fix::safe(summary, format!("`{}` updated to hold every statement, with nothing to destroy", kept.site.name()));
    let all: Vec<&Writer> = std::iter::once(&kept).chain(&writers).collect();
    let documents: Vec<Document> =
        all.iter().map(|writer| Document::read(writer.site, &writer.policy.name.text, &writer.policy.value)).collect();
    let header = Header::merged(&mut fix, &documents);
    let keeps_header = documents.first().is_some_and(|document| document.header.as_ref() == Some(&header));
    let more = literal_statements(writers.iter());
    match (listed_statements(&kept.policy.value).and_then(<[Expr]>::last), more) {
        (Some(last), Some(more)) if keeps_header => {
            let more: String = more.iter().map(|statement| format!(", {statement}")).collect();
            fix.replace(kept.site, Span { start: last.span.end, ..last.span }, more);
        }
        _ => fix.replace(kept.site, kept.policy.span, merged_argument(&kept.policy.name.text, &header, &all)),
    }
    fix.declare_argument(kept.site, &kept.policy.name.text);
    for writer in &writers {
        if writer.claim.row.attribute.is_some() {
            fix.remove(writer.site, writer.policy.span);
            fix.declare_argument(writer.site, &writer.policy.name.text);
        } else {
            weigh_lost_meta_arguments(&mut fix, writer.site, kept.site);
            fix.forget(writer.site, &writer.site.name());
            fix.remove_block(writer.site, |name| is_carried_over(name, writer, &kept));
            redirect_uses(&mut fix, writer.site, &[kept.site.name()]);
        }
    }
    if let Some(sid) = shared_sid(&documents) {
        fix.risk(format!("Two statements have the Sid {sid}, which AWS may refuse: rename one."));
    }
    Some(fix)
}

fn merged_argument(name: &str, header: &Header, writers: &[&Writer]) -> String {
    let statements = match literal_statements(writers.iter().copied()) {
        Some(statements) => format!("[{}]", statements.join(", ")),
        None => {
            let decoded = |it: &&Writer| format!("jsondecode({}).Statement,\n", closed(it.site, &it.policy.value));
            format!("flatten([\n{}])", writers.iter().map(decoded).collect::<String>())
        }
    };
    format!("{name} = jsonencode({{\n{}Statement = {statements}\n}})", header.lines())
}

/// A forgotten resource may have settings beside its policy, such as `block_public_policy`.
fn is_carried_over<'a>(name: &str, old: &Writer<'a>, kept: &Writer<'a>) -> bool {
    let [written, written_in_kept] = [old.site, kept.site].map(|site| site.value(name).map(|it| site.text(it.span)));
    name == old.policy.name.text
        || META_ARGUMENTS.contains(&name)
        || old.claim.row.target.paths().any(|path| path == name)
        || (written.is_some() && written == written_in_kept)
}

/// A Sid that two of the policies have, in any of their instances.
fn shared_sid(documents: &[Document]) -> Option<&Value> {
    let mut first_in = FxHashMap::default();
    for (position, document) in documents.iter().enumerate() {
        for sid in &document.sids {
            if *first_in.entry(sid).or_insert(position) != position {
                return Some(sid);
            }
        }
    }
    None
}

/// Whether each instance of the other blocks shares its slot with the kept block's instance of the same key.
fn is_paired(dispute: &Dispute, kept: &Writer, writers: &[Writer]) -> bool {
    let (model, ownership) = (dispute.cx.model, dispute.cx.analysis.ownership());
    let mut instances = writers.iter().flat_map(|writer| model.of_block(writer.claim.address.block()));
    instances.all(|&id| {
        let address = &model[id].address;
        let is_twin = |other: &Claim| {
            other.address.block() == kept.claim.address.block()
                && (other.address.module(), other.address.key()) == (address.module(), address.key())
        };
        ownership.claims_of(id).any(|(claim, group)| claim.row.set == kept.claim.row.set && group.iter().any(is_twin))
    })
}

/// The merged document and the commands, where every policy is known.
fn by_hand<'a>(summary: String, kept: &Writer<'a>, writers: &[Writer<'a>]) -> Option<Fix> {
    let document =
        |writer: &Writer| writer.claim.members.all().first()?.values().next().cloned().filter(Value::is_known);
    let documents: Option<Vec<Value>> = std::iter::once(kept).chain(writers).map(document).collect();
    let mut steps = Vec::new();
    if let Some(documents) = documents.filter(|_| !writers.is_empty()) {
        let lists = documents.iter().map(|document| document.get("Statement"));
        let all = lists.flat_map(|list| list.as_items().unwrap_or(std::slice::from_ref(list)));
        let lines: String =
            all.map(|statement| format!("    {},\n", statement.to_json().replace("${", "$${"))).collect();
        let name = &kept.policy.name.text;
        let newest = documents.iter().filter_map(|document| document.get("Version").as_str()).max();
        let version = newest.map(|version| format!("  Version = {}\n", literal(version))).unwrap_or_default();
        steps.push(format!("{name} = jsonencode({{\n{version}  Statement = [\n{lines}  ]\n}})"));
    }
    let standalone = writers.iter().filter(|writer| writer.claim.row.attribute.is_none());
    steps.extend(standalone.map(|writer| format!("terraform state rm '{}'", writer.claim.address)));
    let reason = "They are in different modules or repeat differently, so the code of one cannot move into the other.";
    (!writers.is_empty()).then(|| Fix::manual(summary, reason, steps))
}

/// The members of the object in `jsonencode({ ... })`.
pub fn encoded_object(policy: &Expr) -> Option<&[ObjectItem]> {
    match call_arguments(policy, "jsonencode")? {
        [Expr { kind: ExprKind::Object(items), .. }] => Some(items),
        _ => None,
    }
}

/// What `jsonencode({ Statement = ... })` gives as its statements.
fn statement_value(policy: &Expr) -> Option<&Expr> {
    Some(&encoded_object(policy)?.iter().find(|item| item.key.as_str() == Some("Statement"))?.value)
}

fn listed_statements(policy: &Expr) -> Option<&[Expr]> {
    match &statement_value(policy)?.kind {
        ExprKind::Tuple(statements) => Some(statements),
        _ => None,
    }
}

/// The source of every statement, if all are written out. A lone statement needs no list around it.
fn literal_statements<'a: 'w, 'w>(writers: impl Iterator<Item = &'w Writer<'a>>) -> Option<Vec<&'a str>> {
    let mut sources = Vec::new();
    for writer in writers {
        let value = statement_value(&writer.policy.value)?;
        match &value.kind {
            ExprKind::Tuple(statements) => sources.extend(statements.iter().map(|it| writer.site.text(it.span))),
            ExprKind::Object(_) => sources.push(writer.site.text(value.span)),
            _ => return None,
        }
    }
    Some(sources)
}

/// An expression's source that a bracket may follow: a heredoc needs its line ended first.
fn closed(site: Site, expr: &Expr) -> String {
    let text = site.text(expr.span);
    if text.starts_with("<<") { format!("{}\n", text.trim_end()) } else { text.to_owned() }
}
