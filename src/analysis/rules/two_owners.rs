//! Two claims on one set or slot that disagree.

use rustc_hash::FxHashSet;

use super::merging::merge_instances;
use crate::analysis::ownership::wording::{self, adds_label, owner_label, set_name, subject};
use crate::analysis::ownership::{
    Claim, Conflict, Member, SharedClaim, Verdict, describe_members, fights, shared_groups,
};
use crate::analysis::{Analysis, Annotation, Finding, Problem, Severity};
use crate::catalog::{self, Mode, Trait};
use crate::model::Model;
use crate::value::{Operator, Value};

#[derive(Clone, Debug)]
pub struct TwoOwners;

pub fn check(analysis: &Analysis) -> Vec<Finding> {
    let model = analysis.model;
    let mut findings = Vec::new();
    for group in analysis.ownership().groups() {
        findings.extend(group.iter().filter_map(|claim| instances_collide(model, claim)));
        if group.len() < 2 {
            continue;
        }
        let claims: Vec<&Claim> = group.iter().collect();
        let annotation = |index: usize| {
            group
                .get(index)
                .map(|claim| Annotation::instance(model, claim.id, claim.argument(), ""))
                .unwrap_or_default()
        };
        for fight in fights(&claims) {
            // Without the config, `ignore_changes` may be what keeps an owner quiet.
            let may_be_ignored = !model.evidence().has_config()
                && group.get(fight.owner).is_some_and(|owner| model[owner.id].change().is_none())
                && group
                    .iter()
                    .take(64)
                    .all(|claim| model[claim.id].planned.as_ref().is_none_or(|p| p.drift.is_none()));
            findings.extend(finding(&claims, &fight, may_be_ignored, annotation));
        }
        findings.extend(declared_twice(model, group));
    }
    findings.retain(|finding| finding.severity > Severity::Note || model.evidence().has_config());
    merge_instances(findings)
}

/// The fights between root modules. Each entry is one root's `Ownership::shared`.
pub fn across_roots(roots: Vec<Vec<SharedClaim>>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for group in shared_groups(roots) {
        let claims: Vec<&Claim> = group.iter().map(|shared| &shared.claim).collect();
        let annotation = |index: usize| group.get(index).map(|shared| shared.annotation.clone()).unwrap_or_default();
        for mut fight in fights(&claims) {
            let Some(owner) = group.get(fight.owner) else { continue };
            fight.rivals.retain(|(rival, _)| claims.get(*rival).is_some_and(|rival| rival.root != owner.claim.root));
            let other = fight.rivals.first().and_then(|(rival, _)| group.get(*rival));
            let (Some(other), Some(mut found)) = (other, finding(&claims, &fight, false, annotation)) else { continue };
            let (one, other) = (owner.folder.display(), other.folder.display());
            found.message.push_str(&format!(" They are in different root modules, `{one}` and `{other}`."));
            findings.extend((fight.verdict == Verdict::Disagree).then_some(found));
        }
    }
    merge_instances(findings)
}

fn finding(
    group: &[&Claim],
    fight: &Conflict,
    may_be_ignored: bool,
    annotation: impl Fn(usize) -> Annotation,
) -> Option<Finding> {
    let owner = *group.get(fight.owner)?;
    let rivals: Vec<&Claim> = fight.rivals.iter().filter_map(|(index, _)| group.get(*index).copied()).collect();
    let rival = *rivals.iter().find(|rival| rival.is_certain && owner.meets(rival)).or(rivals.first())?;
    let kind = owner.address.resource_type();
    // The `_exclusive` types are made to stand beside the additive ones.
    if fight.verdict != Verdict::Disagree
        && catalog::has_trait(kind, Trait::DeleteKeeps)
        && owner.row.mode == Mode::Exclusive
    {
        return None;
    }
    let members = || fight.rivals.iter().flat_map(|(_, members)| members.iter().copied());
    let (mut message, help) = match owner.row.mode {
        Mode::Exclusive => {
            (about_set(owner, &rivals, fight.verdict, describe_members(members())), owner.advice().one_owner())
        }
        _ => (about_slot(owner, rival, fight.verdict), wording::one_writer(owner.row, rival.row)),
    };
    let unless = owner.row.unless.or(may_be_ignored.then_some("`ignore_changes` covers it"));
    let is_open = fight.verdict == Verdict::Unproven && owner.row.mode == Mode::Exclusive && !owner.is_enumerated;
    let severity = if fight.verdict == Verdict::Agree {
        Severity::Note
    } else if !owner.is_certain || !rival.is_certain || !owner.meets(rival) || is_open {
        message.push_str(" Whether both apply depends on values that the config does not give.");
        Severity::Note
    } else if let Some(unless) = unless {
        message.push_str(&format!(" That is, unless {unless}."));
        Severity::Warning
    } else if owner.guard != rival.guard {
        message.push_str(" This holds whenever `count` or `for_each` creates both.");
        Severity::Warning
    } else if fight.verdict == Verdict::Unproven {
        Severity::Warning
    } else {
        Severity::Error
    };
    let labelled = |index: usize, label: String| Annotation { label, ..annotation(index) };
    let mut finding = Finding::new(Problem::TwoOwners(TwoOwners), severity, message, help);
    finding.annotations.push(labelled(fight.owner, owner_label(owner.row).into()));
    for ((index, members), rival) in fight.rivals.iter().zip(rivals) {
        let is_adding = owner.row.mode == Mode::Exclusive;
        let label = if is_adding { adds_label(members.iter().copied()) } else { owner_label(rival.row).into() };
        finding.annotations.push(labelled(*index, label));
    }
    Some(finding)
}

fn about_set(owner: &Claim, rivals: &[&Claim], verdict: Verdict, members: Option<String>) -> String {
    let owns = format!("{} owns all {}", subject(owner.row, &owner.address), set_name(owner.row));
    let what = members.unwrap_or_else(|| "the entry".into());
    let (who, adds) = match rivals {
        [only] => (format!("`{}`", only.address), "adds"),
        _ => (format!("{} other resources", rivals.len()), "add"),
    };
    match verdict {
        Verdict::Disagree => {
            format!(
                "{owns} and leaves out {what}, which {who} {adds}. From the second apply on, each one undoes the one before."
            )
        }
        Verdict::Unproven => {
            format!("{owns}. Unless it also lists {what}, which {who} {adds}, each apply undoes the one before.")
        }
        Verdict::Agree => format!(
            "{owns} and lists {what}, which {who} also {adds}. They agree today, but deleting one of them removes it for both."
        ),
    }
}

fn about_slot(owner: &Claim, rival: &Claim, verdict: Verdict) -> String {
    let (one, other, set) =
        (subject(owner.row, &owner.address), subject(rival.row, &rival.address), set_name(owner.row));
    match verdict {
        _ if rival.row.mode == Mode::Adjusts => {
            format!("{one} fixes the {set}, which {other} scales. Once scaling has moved it, every apply sets it back.")
        }
        Verdict::Disagree => format!(
            "{one} and {other} both write the {set}. There is only one, so each apply erases what the other wrote."
        ),
        Verdict::Unproven => {
            format!(
                "{one} and {other} both write the {set}. Unless they say the same, each apply erases what the other wrote."
            )
        }
        Verdict::Agree => format!(
            "{one} and {other} both write the {set}. They agree today, but deleting one of them clears it for both."
        ),
    }
}

/// A block with an unknown `for_each` whose instances all own one target, each with another list.
fn instances_collide(model: &Model, claim: &Claim) -> Option<Finding> {
    // The evaluator stands for `each.key` and `each.value` of such a block with these calls.
    let varies = |value: &Value| {
        value
            .any_operand(&mut |part| matches!(part.as_call(), Some((Operator::ElementKey | Operator::ElementValue, _))))
    };
    let is_one_object = |value: &Value| {
        value.is_known() || (value.identifies() && !varies(value) && !value.to_string().contains("[*]"))
    };
    let collides = claim.address.as_str().ends_with("[*]")
        && matches!(claim.row.mode, Mode::Exclusive | Mode::Slot)
        && !claim.row.on_itself
        && claim.target.identifies()
        && claim.target.name.iter().all(is_one_object)
        && !claim.target.place.iter().any(varies)
        && claim.members.all().iter().flat_map(Member::values).any(varies);
    collides.then(|| {
        let (block, set) = (claim.address.block(), set_name(claim.row));
        let message = format!(
            "Every instance of `{block}` owns the same {set}. With two or more, each apply undoes the one before."
        );
        let help = "Declare it once, with the content of all the instances.";
        Finding::new(Problem::TwoOwners(TwoOwners), Severity::Warning, message, help).at(Annotation::instance(
            model,
            claim.id,
            claim.argument(),
            owner_label(claim.row),
        ))
    })
}

/// Two additive resources for one grant share a real object, which the first delete removes.
fn declared_twice(model: &Model, group: &[Claim]) -> Option<Finding> {
    let is_grant = |claim: &&Claim| {
        let kind = claim.address.resource_type();
        // A grant shows in a set on each of its sides. The first is enough.
        let first_row = catalog::claims_of(kind).find(|row| row.mode == Mode::Additive);
        claim.row.attribute.is_none()
            && first_row.is_some_and(|row| std::ptr::eq(row, claim.row))
            && catalog::has_trait(kind, Trait::Idempotent)
            && catalog::has_trait(kind, Trait::Grant)
    };
    let members = || {
        group.iter().filter(is_grant).flat_map(|claim| claim.members.all().iter().map(move |member| (claim, member)))
    };
    let mut seen = FxHashSet::default();
    let (second, member) =
        members().find(|(claim, member)| member.identifies() && !seen.insert((*member, &claim.guard)))?;
    let (first, _) =
        members().find(|(claim, other)| *other == member && claim.guard == second.guard && claim.id != second.id)?;
    let message = format!(
        "`{}` and `{}` both add {} to the {}. Deleting either removes it for both, until the next apply.",
        first.address,
        second.address,
        describe_members([member])?,
        set_name(first.row),
    );
    let help = "Keep one, and forget the other in a `removed` block with `destroy = false`.";
    let annotation = |claim: &Claim| Annotation::instance(model, claim.id, claim.argument(), adds_label([member]));
    Some(
        Finding::new(Problem::TwoOwners(TwoOwners), Severity::Note, message, help)
            .at(annotation(second))
            .at(annotation(first)),
    )
}
