//! Has a fixer work its fix out again with the root variables and the workspace unknown.
//!
//! A fixer decides by proof, so what it writes without knowing a value holds for every value. A role that is named
//! `app-${var.env}` is the role `app-dev` in this run, but not there.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::providers::inputs_joining;
use crate::analysis::{Analysis, Finding, RuleId};
use crate::catalog::{self, Trait};
use crate::config::Evaluated;
use crate::fix::finding_identity::FindingIdentity;
use crate::fix::intent::Basis;
use crate::fix::root_inputs::RootInputs;
use crate::fix::{Context, Fix, Safety, UseIndex, fixers, propose};
use crate::model::Model;
use crate::value::Text;

pub fn needs_derivation(fix: &Fix) -> bool {
    fix.is_safe() && fix.basis == Basis::Finding && !fix.declarations.is_empty()
}

/// Replaces each safe fix that rests on its finding with the one for any input. Where there is none, it becomes unsafe.
///
/// `this_run` is what the fixes were made for, and `any_input` the same config with unknown inputs.
pub fn derive_for_any_input(this_run: Context, any_input: &Evaluated, proposals: &mut [(Finding, Fix)]) {
    let analysis = Analysis::new(&any_input.model);
    let rules: BTreeSet<RuleId> =
        proposals.iter().filter(|(_, fix)| needs_derivation(fix)).map(|(finding, _)| finding.rule()).collect();
    let findings = fixers::one_for_each_owner(&analysis, analysis.findings_of(|rule| rules.contains(&rule)));
    let counterparts = Counterparts::of(&findings);
    let use_index = UseIndex::default();
    let cx = Context::new(&analysis, &any_input.tree, &use_index).for_any_input(this_run.model, this_run.pins);

    for (finding, fix) in proposals.iter_mut().filter(|(_, fix)| needs_derivation(fix)) {
        let derived = match counterparts.find(finding) {
            Some(counterpart) => propose(cx, counterpart),
            None => restated(finding, this_run.model, cx.model).and_then(|restated| propose(cx, &restated)),
        };
        match derived {
            // The notes of this run's fix name real values, and so read better.
            Some(derived) if derived.is_safe() && derived.has_the_edits_of(fix) => {}
            Some(derived) if derived.is_safe() => *fix = derived,
            derived => {
                let mut inputs = inputs_joining(this_run.model, &any_input.model, finding);
                if inputs.is_empty() {
                    inputs = inputs_behind(this_run.model, finding);
                }
                // What only the plan shows is not found again, and holds all the same if no input bears on it.
                if derived.is_none() && inputs.is_empty() && has_one_provider(this_run.model, finding) {
                    continue;
                }
                fix.risk(holds_only_for(&inputs));
                if let Some(Fix { safety: Safety::Unsafe(risk), .. }) = derived {
                    fix.risk(risk);
                }
            }
        }
    }
}

/// An `_exclusive` resource is reported only where it provably leaves a member out, which unknown members never show.
/// Listing them is right either way, so its finding is told again about the same blocks.
fn restated(finding: &Finding, this_run: &Model, any_input: &Model) -> Option<Finding> {
    let owner = &this_run[finding.primary()?.instance?];
    if finding.rule() != RuleId::TwoOwners || !catalog::has_trait(owner.resource_type(), Trait::DeleteKeeps) {
        return None;
    }
    let mut restated = finding.clone();
    for annotation in &mut restated.annotations {
        let block = this_run[annotation.instance?].address.block();
        annotation.instance = Some(*any_input.of_block(block).first()?);
    }
    Some(restated)
}

fn holds_only_for(inputs: &RootInputs) -> String {
    let values = if inputs.is_empty() { "the variables".to_owned() } else { inputs.listed() };
    format!(
        "It is proved only with this run's value of {values}, and may change something else in another environment."
    )
}

/// The inputs that a finding rests on. Where none reaches the arguments that it names, those of its whole blocks.
fn inputs_behind(model: &Model, finding: &Finding) -> RootInputs {
    let mut inputs = RootInputs::default();
    for annotation in &finding.annotations {
        if let (Some(block), Some(argument)) = (annotation.node, &annotation.argument) {
            inputs.add(RootInputs::behind(model, block, &[argument]));
        }
        if let Some(id) = annotation.instance {
            inputs.add(RootInputs::behind_claim(model, id));
        }
    }
    if inputs.is_empty() {
        for block in finding.annotations.iter().filter_map(|annotation| annotation.node) {
            inputs.add(RootInputs::behind_block(model, block));
        }
    }
    inputs
}

/// Two provider configurations may be one account in this run and two in the next.
fn has_one_provider(model: &Model, finding: &Finding) -> bool {
    let mut providers =
        finding.annotations.iter().filter_map(|annotation| annotation.instance).map(|id| &model[id].provider);
    let first = providers.next();
    providers.all(|provider| Some(provider) == first)
}

/// The findings of the config with unknown inputs, by what they are about.
struct Counterparts<'a> {
    by_identity: FxHashMap<FindingIdentity, &'a Finding>,
    /// By the rule, and the block and the argument to edit.
    by_subject: FxHashMap<(RuleId, Text, Option<Text>), &'a Finding>,
}

impl<'a> Counterparts<'a> {
    fn of(findings: &'a [Finding]) -> Counterparts<'a> {
        let mut counterparts = Counterparts { by_identity: FxHashMap::default(), by_subject: FxHashMap::default() };
        for finding in findings {
            counterparts.by_identity.entry(FindingIdentity::of(finding)).or_insert(finding);
            if let Some(subject) = subject(finding) {
                counterparts.by_subject.entry(subject).or_insert(finding);
            }
        }
        counterparts
    }

    fn find(&self, finding: &Finding) -> Option<&'a Finding> {
        if let Some(same) = self.by_identity.get(&FindingIdentity::of(finding)) {
            return Some(same);
        }
        // An owner's rivals come in another order when their values are not known.
        if finding.rule() == RuleId::TwoOwners { self.by_subject.get(&subject(finding)?).copied() } else { None }
    }
}

fn subject(finding: &Finding) -> Option<(RuleId, Text, Option<Text>)> {
    let annotation = finding.primary()?;
    Some((finding.rule(), crate::value::strip_keys(&annotation.address), annotation.argument.clone()))
}
