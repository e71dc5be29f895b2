//! Checks a safe fix against the module calls in which the edited blocks have no instance in this run.
//!
//! Such a call is *idle*: `module "b" { count = var.more ? 1 : 0 }` has no findings while `var.more` is false, so it
//! does not object to the fix. In another environment it is in use. The fix is safe only if that call, evaluated with
//! the root variables unknown, would get the very same edits.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::other_calls::OtherCall;
use crate::analysis::{Analysis, RuleId};
use crate::config::{self, Evaluated, Loader};
use crate::fix::analysed_roots::AnalysedRoots;
use crate::fix::pinned_version::pinned_versions;
use crate::fix::proof::Doubt;
use crate::fix::proposal::Candidate;
use crate::fix::proposal::call_symbol;
use crate::fix::root_inputs::RootInputs;
use crate::fix::{Context, Fix, UseIndex, fixers, propose};
use crate::model::Model;
use crate::value::Text;

/// The safe fixes of a root module with its inputs unknown, by the symbol of each module call that they edit for.
type FixesByCall = FxHashMap<Text, Vec<Rc<Fix>>>;

impl AnalysedRoots<'_> {
    /// One doubt for each fix of a batch that is not proved for an idle call.
    ///
    /// The root modules that load the edited files must have been evaluated for any input.
    pub fn doubts_for_idle_callers(&self, loader: &Loader, batch: &[Candidate]) -> Result<Vec<Doubt>, config::Error> {
        // All the fixes of a batch are for one rule, so each root module's own fixes are proposed only once.
        let mut fixes_by_root = BTreeMap::new();
        let mut doubts = Vec::new();
        for (position, candidate) in batch.iter().enumerate() {
            if let Some(risk) = self.risk_for_idle_calls(loader, candidate, &mut fixes_by_root)? {
                doubts.push(Doubt { fix_positions: vec![position], risk });
            }
        }
        Ok(doubts)
    }

    /// A sentence about the first idle call that other inputs can put to use, and that would not get the same edits.
    fn risk_for_idle_calls(
        &self,
        loader: &Loader,
        candidate: &Candidate,
        fixes_by_root: &mut BTreeMap<usize, FixesByCall>,
    ) -> Result<Option<String>, config::Error> {
        let edits = self.comparable_edits(&candidate.proposal.fix);
        for call in self.other_calls(candidate) {
            let Some(root_module) = self.get(call.root) else { continue };
            let Some(any_input) = &root_module.any_input else { continue };
            // A block without instances for any input, as under `count = 0`, is never affected.
            let Some(block) = call.idle_blocks().find(|block| !any_input.model.of_block(block).is_empty()) else {
                continue;
            };

            let fixes_by_call = match fixes_by_root.entry(call.root) {
                Entry::Occupied(entry) => entry.into_mut(),
                Entry::Vacant(entry) => {
                    let rule = candidate.proposal.finding.rule();
                    entry.insert(self.safe_fixes_for_any_input(loader, call.root, any_input, rule)?)
                }
            };
            let mut fixes_of_call = fixes_by_call.get(&call.file_use.call).into_iter().flatten();
            if !fixes_of_call.any(|fix| self.comparable_edits(fix) == edits) {
                return Ok(Some(self.describe_risk(&call, &any_input.model, block)));
            }
        }
        Ok(None)
    }

    /// Names the call, and the inputs that decide whether its block has instances.
    fn describe_risk(&self, call: &OtherCall, any_input: &Model, block: &str) -> String {
        let inputs = any_input.graph.find(block).map(|node| RootInputs::behind(any_input, node, &["count"]));
        let outcome = format!("change {}, for which the fix is not proved", self.describe(call));
        inputs.unwrap_or_default().describe_risk(&outcome)
    }

    /// Proposes the fixes for one rule in a root module that is evaluated for any input, and keeps the safe ones.
    fn safe_fixes_for_any_input(
        &self,
        loader: &Loader,
        root: usize,
        any_input: &Evaluated,
        rule: RuleId,
    ) -> Result<FixesByCall, config::Error> {
        let mut fixes_by_call = FixesByCall::default();
        let Some(root_module) = self.request.root_modules.get(root) else { return Ok(fixes_by_call) };
        let this_run = root_module.evaluate(loader)?;
        let pins = pinned_versions(self.request.loader.files(), &root_module.dir);
        let analysis = Analysis::new(&any_input.model);
        let use_index = UseIndex::default();
        let cx = Context::new(&analysis, &any_input.tree, &use_index).for_any_input(&this_run.model, &pins);

        let findings = analysis.findings_of(|wanted| wanted == rule);
        for finding in fixers::one_for_each_owner(&analysis, findings) {
            let Some(fix) = propose(cx, &finding).filter(Fix::is_safe).map(Rc::new) else { continue };
            let graph = &cx.model.graph;
            let calls: FxHashSet<Text> = fix.edits.iter().map(|edit| call_symbol(graph, edit.module)).collect();
            for call in calls {
                fixes_by_call.entry(call).or_default().push(Rc::clone(&fix));
            }
        }
        Ok(fixes_by_call)
    }
}
