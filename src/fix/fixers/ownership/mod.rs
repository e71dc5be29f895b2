//! The fixes for `two-owners` and `exclusive-owner`: each leaves a set or a slot with one owner and removes no member.
//!
//! Creating an IAM grant that exists is harmless, so there the owner gives way to standalone resources. A rule or a
//! route cannot be created twice, so there the standalone ones join the owner and are forgotten.

mod absorb;
mod additive;
mod inline;
mod merge;
mod policy_header;
mod source;
mod spread;
#[cfg(test)]
mod tests;

use rustc_hash::FxHashSet;

use self::source::META_ARGUMENTS;
use crate::analysis::ownership::{Claim, Group, wording};
use crate::analysis::{Analysis, Finding, RuleId, Severity};
use crate::catalog::{self, Mode, Trait, When};
use crate::fix::edit::literal;
use crate::fix::intent::Change;
use crate::fix::site::Site;
use crate::fix::{Context, Fix};
use crate::syntax::ExprKind;
use crate::value::Key;

/// A finding's owner and its rivals, with their blocks.
struct Dispute<'a> {
    cx: Context<'a>,
    claim: &'a Claim,
    site: Site<'a>,
    /// One for each other block.
    rivals: Vec<Rival<'a>>,
}

struct Rival<'a> {
    claim: &'a Claim,
    site: Site<'a>,
    /// It is in the owner's module, and each of its instances is on the one instance that the owner has there,
    /// which exists whenever it does.
    is_movable: bool,
}

pub fn fix(cx: Context, finding: &Finding) -> Option<Fix> {
    // With the variables unknown, a finding is a note as soon as a list or a condition comes from one.
    if finding.severity == Severity::Note && !cx.is_for_any_input() {
        return None;
    }
    let dispute = Dispute::new(cx, finding)?;
    let (row, kind) = (dispute.claim.row, dispute.claim.address.resource_type());
    let is_scaled = dispute.rivals.iter().all(|rival| rival.claim.row.mode == Mode::Adjusts);
    match (row.mode, row.attribute) {
        (Mode::Slot, Some(_)) if is_scaled || row.when == When::Always => dispute.ignore(),
        (Mode::Slot, _) => merge::fix(&dispute),
        (_, Some(_)) if row.when == When::Always => dispute.ignore(),
        (_, Some(_)) => dispute
            .release_empty_list()
            .or_else(|| additive::from_argument(&dispute))
            .or_else(|| absorb::fix(&dispute))
            .or_else(|| dispute.ignore()),
        (_, None) if catalog::has_trait(kind, Trait::DeleteKeeps) => absorb::fix(&dispute),
        (_, None) => additive::from_resource(&dispute).or_else(|| absorb::fix(&dispute)),
    }
}

/// A finding names one owner of a set, and lists any others as its rivals. Each of those must give up its claim too,
/// and gets a finding of its own here, so that thousands of them can be fixed in one step.
pub fn one_for_each_owner(analysis: &Analysis, findings: Vec<Finding>) -> Vec<Finding> {
    let mut all = Vec::with_capacity(findings.len());
    for finding in findings {
        let mut others = Vec::new();
        if let (RuleId::TwoOwners, [owner, rivals @ ..]) = (finding.rule(), finding.annotations.as_slice()) {
            let mut blocks = FxHashSet::from_iter([owner.node]);
            for rival in rivals {
                let mut claims = rival.instance.into_iter().flat_map(|id| analysis.ownership().claims_of(id));
                if claims.any(|(claim, _)| additive::can_replace_resource(claim)) && blocks.insert(rival.node) {
                    let own = Finding::new(finding.problem.clone(), finding.severity, &finding.message, &finding.help);
                    others.push(own.at(rival.clone()).at(owner.clone()));
                }
            }
        }
        all.push(finding);
        all.append(&mut others);
    }
    all
}

impl Rival<'_> {
    /// Whether an argument says where the member goes, which its inline form has no need to.
    fn is_placement(&self, name: &str) -> bool {
        let row = self.claim.row;
        let selects = matches!(row.when, When::Is(path, _) | When::IsNot(path, _) if path == name);
        selects || row.target.paths().any(|path| path == name) || META_ARGUMENTS.contains(&name) || name == "region"
    }
}

impl<'a> Dispute<'a> {
    fn new(cx: Context<'a>, finding: &Finding) -> Option<Dispute<'a>> {
        // A rewrite that does not know every claim could drop a member.
        let (ownership, annotation) =
            (Some(cx.analysis.ownership()).filter(|it| it.gap().is_none())?, finding.annotations.first()?);
        let is_about = |claim: &Claim| {
            finding.rule() == RuleId::ExclusiveOwner || claim.argument() == annotation.argument.as_deref()
        };
        let mut claims = ownership.claims_of(annotation.instance?);
        let (claim, _) =
            claims.find(|(claim, _)| matches!(claim.row.mode, Mode::Exclusive | Mode::Slot) && is_about(claim))?;
        let site = cx.site_of(claim.id)?;
        let owners = cx.model.of_block(claim.address.block());
        let is_on_owner = |id| {
            let mut groups = ownership.claims_of(id).filter(|(rival, _)| rival.row.set == claim.row.set).peekable();
            let module = cx.model[id].address.module();
            let owner = owners.iter().find(|&&owner| cx.model[owner].address.module() == module);
            let is_on_target = |rival: &Claim| {
                let mut own = owner.into_iter().flat_map(|&owner| ownership.claims_of(owner));
                rival.is_certain && own.any(|(own, _)| own.target == rival.target && rival.guard.implies(&own.guard))
            };
            groups.peek().is_some() && groups.all(|(rival, _)| is_on_target(rival))
        };
        let mut blocks = FxHashSet::from_iter([claim.address.block()]);
        let mut rivals = Vec::new();
        for id in finding.annotations.iter().filter_map(|annotation| annotation.instance) {
            let block = cx.model[id].address.block();
            if !blocks.insert(block) {
                continue;
            }
            let (rival, _) = ownership.claims_of(id).find(|(rival, _)| rival.row.set == claim.row.set)?;
            let rival_site = cx.site_of(id)?;
            let is_single =
                owners.iter().all(|&owner| matches!(cx.model[owner].address.key(), Key::None | Key::Index(0)));
            let is_movable =
                rival_site.call == site.call && is_single && cx.model.of_block(block).iter().all(|&id| is_on_owner(id));
            rivals.push(Rival { claim: rival, site: rival_site, is_movable });
        }
        Some(Dispute { cx, claim, site, rivals })
    }

    /// The claims of this row by every instance of the owner's block, each with all the claims on its target.
    fn claims(&self) -> impl Iterator<Item = (&'a Claim, &'a Group)> {
        let (cx, row) = (self.cx, self.claim.row);
        let instances = cx.model.of_block(self.claim.address.block()).iter();
        let all = instances.flat_map(move |&id| cx.analysis.ownership().claims_of(id));
        all.filter(move |(claim, _)| std::ptr::eq(claim.row, row))
    }

    /// `[]` claims the set and lists nothing. It goes, or a module's input becomes `null`.
    fn release_empty_list(&self) -> Option<Fix> {
        let (site, name) = (self.site, self.claim.argument()?);
        let attribute = site
            .block
            .body
            .attribute(name)
            .filter(|_| self.claims().all(|(claim, _)| claim.members.all().is_empty()))?;
        let is_empty = |kind: &ExprKind| matches!(kind, ExprKind::Tuple(items) if items.is_empty());
        let mut fix;
        if is_empty(&attribute.value.kind) {
            fix = Fix::safe(format!("Delete the empty `{name}` from `{}`.", site.name()), self.settled());
            fix.remove(site, attribute.span);
            fix.holds_for_any_caller = true;
        } else {
            let (variable, []) = site.target(attribute.value.unwrapped())? else { return None };
            let (input, caller) =
                (variable.block.label(0).filter(|_| variable.block.kind.text == "variable")?, site.caller()?);
            let takes_null = variable.value("nullable").is_none_or(|value| matches!(value.kind, ExprKind::Bool(true)));
            // Any other use of the variable, a validation for one, might fail on null.
            if !takes_null
                || site.uses(&variable.name()).len() > 1
                || caller.value(input).is_some_and(|value| !is_empty(&value.kind))
            {
                return None;
            }
            fix = Fix::safe(
                format!("Pass `{input} = null` to `{}`, so that it claims nothing.", caller.name()),
                self.settled(),
            );
            fix.set_argument(caller, &caller.block.body, input, "null");
        }
        fix.declare_argument(site, name);
        fix.declare(site, Change::MovesMembers(self.claim.row.set));
        fix.notes.push(self.ends_exclusive_claim());
        Some(fix)
    }

    fn ignore(&self) -> Option<Fix> {
        let (site, path) = (self.site, self.claim.row.attribute?);
        let mut fix = Fix::safe(format!("Ignore changes to `{path}` in `{}`.", site.name()), self.settled());
        // Where the other writer is absent, the owner would stop deploying its own edits for nothing.
        for rival in &self.rivals {
            if !rival.claim.is_certain || !self.claim.guard.implies(&rival.claim.guard) {
                fix.risk(format!("Where `{}` does not exist, nothing sets `{path}` any more.", rival.site.name()));
            }
        }
        // Of a map, such as tags, only the contested keys need to be ignored.
        let key = |rival: &Rival| {
            let is_key = rival.claim.row.member.single() == Some("key") && self.claim.row.member.single() == Some(path);
            let key = rival.site.value("key").filter(|_| is_key)?.as_str()?;
            Some(format!("{path}[{}]", literal(key)))
        };
        if let Some(keys) = self.rivals.iter().map(key).collect::<Option<Vec<_>>>().filter(|keys| !keys.is_empty()) {
            fix.add_to_lifecycle(site, "ignore_changes", &keys);
            return Some(fix);
        }
        fix.add_to_lifecycle(site, "ignore_changes", &[path.replace('.', "[0].")]);
        let is_scaled = self.rivals.iter().all(|rival| rival.claim.row.mode == Mode::Adjusts);
        let is_written = |(claim, _): (&Claim, _)| {
            claim.argument().and_then(|name| self.cx.model.is_written(claim.id, name)) == Some(true)
        };
        if !is_scaled && self.claims().any(is_written) {
            fix.risk(format!(
                "Later edits to `{path}` will be ignored too, so new entries must be separate resources."
            ));
        }
        Some(fix)
    }

    fn settled(&self) -> String {
        format!("no change to `{}`", self.claim.address.block())
    }

    fn ends_exclusive_claim(&self) -> String {
        let set = wording::set_name(self.claim.row);
        format!("This ends an exclusive claim: {set} that are added by hand are no longer removed.")
    }
}
