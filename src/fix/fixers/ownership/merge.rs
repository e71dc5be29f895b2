//! Merges the policies that several resources write to one slot.

use rustc_hash::FxHashSet;

use super::Dispute;
use super::additive::redirect_uses;
use super::source::Repetition;
use crate::analysis::ownership::Claim;
use crate::analysis::{keys, names, words};
use crate::catalog;
use crate::fix::Fix;
use crate::fix::site::Site;
use crate::source::Span;
use crate::syntax::{Attribute, Expr, ExprKind};
use crate::value::Value;

struct Writer<'a> {
    claim: &'a Claim,
    site: Site<'a>,
    policy: &'a Attribute,
}

pub fn fix(dispute: &Dispute) -> Option<Fix> {
    let parties = dispute.rivals.iter().map(|rival| (rival.claim, rival.site));
    let mut writers = Vec::new();
    for (claim, site) in std::iter::once((dispute.claim, dispute.site)).chain(parties) {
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
    match (statements(&kept.policy.value).and_then(<[Expr]>::last), literal_statements(&writers)) {
        (Some(last), Some(more)) => fix.replace(kept.site, Span { start: last.span.end, ..last.span }, more),
        _ => {
            let decoded =
                |writer: &Writer| format!("jsondecode({}).Statement,\n", closed(writer.site, &writer.policy.value));
            let all: String = std::iter::once(&kept).chain(&writers).map(decoded).collect();
            let name = &kept.policy.name.text;
            let merged =
                format!("{name} = jsonencode({{\nVersion = \"2012-10-17\"\nStatement = flatten([\n{all}])\n}})");
            fix.replace(kept.site, kept.policy.span, merged);
        }
    }
    for writer in &writers {
        if writer.claim.row.attribute.is_some() {
            fix.remove(writer.site, writer.policy.span);
        } else {
            fix.forget(writer.site, &writer.site.name());
            fix.remove(writer.site, writer.site.block.span);
            redirect_uses(&mut fix, writer.site, &[kept.site.name()]);
        }
    }
    let mut seen = FxHashSet::default();
    let sids = std::iter::once(&kept).chain(&writers).flat_map(|writer| sids(dispute, writer));
    if let Some(sid) = sids.into_iter().find(|sid| !seen.insert(sid.clone())) {
        fix.risk(format!("Two statements have the Sid {sid}, which AWS may refuse: rename one."));
    }
    Some(fix)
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
        steps.push(format!("{name} = jsonencode({{\n  Version = \"2012-10-17\"\n  Statement = [\n{lines}  ]\n}})"));
    }
    let standalone = writers.iter().filter(|writer| writer.claim.row.attribute.is_none());
    steps.extend(standalone.map(|writer| format!("terraform state rm '{}'", writer.claim.address)));
    let reason = "They are in different modules or repeat differently, so the code of one cannot move into the other.";
    (!writers.is_empty()).then(|| Fix::manual(summary, reason, steps))
}

/// The statements of `jsonencode({ Statement = [...] })`.
fn statements(policy: &Expr) -> Option<&[Expr]> {
    let ExprKind::Call(call) = &policy.kind else { return None };
    let ExprKind::Object(items) = &call.arguments.first().filter(|_| call.name.text == "jsonencode")?.kind else {
        return None;
    };
    let is_statement = |key: &Expr| key.as_str().or(key.as_reference().map(|(name, _)| name)) == Some("Statement");
    match &items.iter().find(|item| is_statement(&item.key))?.value.kind {
        ExprKind::Tuple(statements) => Some(statements),
        _ => None,
    }
}

fn literal_statements(writers: &[Writer]) -> Option<String> {
    let of = |writer: &Writer| {
        let texts = statements(&writer.policy.value)?.iter().map(|it| format!(", {}", writer.site.text(it.span)));
        Some(texts.collect::<String>())
    };
    writers.iter().map(of).collect()
}

/// An expression's source that a bracket may follow: a heredoc needs its line ended first.
fn closed(site: Site, expr: &Expr) -> String {
    let text = site.text(expr.span);
    if text.starts_with("<<") { format!("{}\n", text.trim_end()) } else { text.to_owned() }
}

/// The Sids of a policy, whether it is written out or comes from a document.
fn sids(dispute: &Dispute, writer: &Writer) -> Vec<Value> {
    let model = dispute.cx.model;
    let declared = |id| model[id].declared.as_ref().unwrap_or(Value::null());
    let policy = declared(writer.claim.id).get(&writer.policy.name.text);
    let document = names::reference(policy).and_then(|(address, _)| model.find(address.as_str()));
    match document {
        Some(document) => keys::values_at(declared(document), "statement.sid"),
        None => keys::values_at(policy, "Statement.Sid"),
    }
}
