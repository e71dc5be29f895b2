//! Runs each fixer a second time, on the config with its root variables and its workspace unknown.
//!
//! A fixer acts only on what it can prove, so what it writes without knowing a value is right for every value. A role
//! named `"app-${var.env}"` is the role `app-dev` in this run, but not in the second. A fix that replaces `"app-dev"`
//! with a reference to that role is therefore not made again, and becomes unsafe.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::providers::inputs_that_make_providers_agree;
use crate::analysis::{Analysis, Finding, Problem, RuleId};
use crate::catalog::{self, Trait};
use crate::config::Evaluated;
use crate::fix::finding_identity::{FindingIdentity, Place};
use crate::fix::intent::Basis;
use crate::fix::root_inputs::RootInputs;
use crate::fix::{Context, Fix, Safety, UseIndex, fixers, propose};
use crate::model::Model;

/// A fix that relies on a plan cannot be made again without one. A fix that declares no change needs no second run,
/// since the comparison after the edit then accepts no difference at all.
pub fn needs_second_run(fix: &Fix) -> bool {
    fix.is_safe() && fix.basis == Basis::Finding && !fix.declarations.is_empty()
}

/// Replaces each fix that [`needs_second_run`] with the safe fix from that run. Where there is none, it becomes unsafe.
pub fn run_fixers_again(this_run: Context, any_input: &Evaluated, proposals: &mut [(Finding, Fix)]) {
    let mut proposals: Vec<_> = proposals.iter_mut().filter(|(_, fix)| needs_second_run(fix)).collect();
    let rules: BTreeSet<RuleId> = proposals.iter().map(|(finding, _)| finding.rule()).collect();

    let analysis = Analysis::new(&any_input.model);
    let findings = fixers::one_for_each_owner(&analysis, analysis.findings_of(|rule| rules.contains(&rule)));
    let counterparts = Counterparts::of(&findings);
    let use_index = UseIndex::default();
    let cx = Context::new(&analysis, &any_input.tree, &use_index).for_any_input(this_run.model, this_run.pins);

    for (finding, fix) in &mut proposals {
        let second_fix = match counterparts.find(finding) {
            Some(counterpart) => propose(cx, counterpart),
            None => restated(finding, cx.this_run, cx.model).and_then(|restated| propose(cx, &restated)),
        };
        match second_fix {
            Some(second_fix) if second_fix.is_safe() => {
                // With the same edits, this run's fix is kept, since its notes name real values and so read better.
                if !second_fix.has_the_edits_of(fix) {
                    *fix = second_fix;
                }
            }
            unproved => add_risks(cx, finding, fix, unproved),
        }
    }
}

/// Says on which inputs a fix depends, for a finding to which the second run gave no fix, or one that is not safe.
fn add_risks(cx: Context, finding: &Finding, fix: &mut Fix, second_fix: Option<Fix>) {
    let mut inputs = inputs_that_make_providers_agree(cx.this_run, cx.model, finding);
    if inputs.is_empty() {
        inputs = inputs_behind(cx.this_run, finding);
    }
    // A finding that needs the plan cannot arise in the second run. It holds all the same if no input affects it.
    if second_fix.is_none() && inputs.is_empty() && has_one_provider_configuration(cx.this_run, finding) {
        return;
    }
    let values = if inputs.is_empty() { "the variables".to_owned() } else { inputs.listed() };
    fix.risk(format!(
        "It is proved only with this run's value of {values}, and may change something else in another environment."
    ));
    if let Some(second_fix) = second_fix
        && let Safety::Unsafe(risk) = second_fix.safety
    {
        fix.risk(risk);
    }
}

/// Carries a finding about an `_exclusive` resource over to the same blocks in the second run.
///
/// Such a resource is reported only where it provably leaves a member out, which cannot be proved of unknown members.
/// Yet its fix, to list the other resources' members, is right whether or not one is missing.
fn restated(finding: &Finding, this_run: &Model, any_input: &Model) -> Option<Finding> {
    let mut restated = finding.clone();
    let Problem::TwoOwners(problem) = &mut restated.problem else { return None };
    if !catalog::has_trait(problem.owner.address.resource_type(), Trait::DeleteKeeps) {
        return None;
    }
    // The keys of the instances may differ in the second run, so the first instance stands for each block.
    for claimant in problem.claimants_mut() {
        let first_instance = *any_input.of_block(claimant.address.block()).first()?;
        claimant.address = any_input[first_instance].address.clone();
    }
    for annotation in &mut restated.annotations {
        let block = this_run[annotation.instance?].address.block();
        annotation.instance = Some(*any_input.of_block(block).first()?);
    }
    Some(restated)
}

/// The inputs that affect the arguments and claims that a finding points at. If there are none, it gives those that
/// affect any other argument of the same blocks.
fn inputs_behind(model: &Model, finding: &Finding) -> RootInputs {
    let mut inputs = RootInputs::default();
    for annotation in &finding.annotations {
        if let Some(block) = annotation.node
            && let Some(argument) = &annotation.argument
        {
            inputs.add(RootInputs::behind(model, block, &[argument]));
        }
        if let Some(instance) = annotation.instance {
            inputs.add(RootInputs::behind_claim(model, instance));
        }
    }
    if inputs.is_empty() {
        for block in finding.annotations.iter().filter_map(|annotation| annotation.node) {
            inputs.add(RootInputs::behind_block(model, block));
        }
    }
    inputs
}

/// Whether all of a finding's instances use the same provider configuration. Two configurations may be one account in
/// this run and two in the next.
fn has_one_provider_configuration(model: &Model, finding: &Finding) -> bool {
    let instances = finding.annotations.iter().filter_map(|annotation| annotation.instance);
    let mut providers = instances.map(|id| &model[id].provider);
    let Some(first) = providers.next() else { return true };
    providers.all(|provider| provider == first)
}

/// The findings of the second run, indexed so that each finding of this run can look up its counterpart.
#[derive(Default)]
struct Counterparts<'a> {
    by_identity: FxHashMap<FindingIdentity, &'a Finding>,
    /// The `two-owners` findings, by the owner's block and argument alone. The other resources in a conflict may come
    /// in another order when their values are unknown, which gives the finding another identity.
    conflicts_by_owner: FxHashMap<Place, &'a Finding>,
}

impl<'a> Counterparts<'a> {
    fn of(findings: &'a [Finding]) -> Counterparts<'a> {
        let mut counterparts = Counterparts::default();
        for finding in findings {
            counterparts.by_identity.entry(FindingIdentity::of(finding)).or_insert(finding);
            if let Some(owner) = owner_in_conflict(finding) {
                counterparts.conflicts_by_owner.entry(owner).or_insert(finding);
            }
        }
        counterparts
    }

    fn find(&self, finding: &Finding) -> Option<&'a Finding> {
        if let Some(same) = self.by_identity.get(&FindingIdentity::of(finding)) {
            return Some(same);
        }
        self.conflicts_by_owner.get(&owner_in_conflict(finding)?).copied()
    }
}

fn owner_in_conflict(finding: &Finding) -> Option<Place> {
    if finding.rule() != RuleId::TwoOwners {
        return None;
    }
    finding.primary().map(Place::of)
}
