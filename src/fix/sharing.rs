//! Whether an edit to a shared file is right for the other module calls and root modules that load it.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::batch::Candidate;
use super::callers::Through;
use super::pinned_version::pinned_versions;
use super::proof::Doubt;
use super::root_inputs::RootInputs;
use super::survey::{Load, call_symbol};
use super::surveys::Surveys;
use super::version::Feature;
use super::{Context, Fix, UseIndex, fixers, propose};
use crate::analysis::{Analysis, RuleId};
use crate::config::{self, Evaluated, Loader, shown};
use crate::value::Text;

/// A module call that loads an edited file, and has no finding that asks for the edit.
struct Bystander<'a> {
    root: usize,
    load: &'a Load,
    /// What is edited in that file.
    ranges: Vec<&'a Range<usize>>,
}

/// The safe fixes of a root module with its inputs unknown, by the symbol of each module call that they edit for.
type FixesByCall = FxHashMap<Text, Vec<Rc<Fix>>>;

impl Surveys<'_> {
    /// Every call that loads an edited file must have asked for the same edit, or have no use for the edited blocks.
    pub fn refusal_for_other_callers(&self, candidate: &Candidate) -> Option<String> {
        for bystander in self.bystanders(candidate) {
            if bystander.ranges.iter().any(|range| bystander.load.idle_block(range).is_none()) {
                return Some(format!("The file is shared, and this fix does not hold for {}.", self.name(&bystander)));
            }
        }
        let fix = &candidate.proposal.fix;
        let through = if fix.holds_for_any_caller { Through::Links } else { Through::CallsAndLinks };
        let outsider = self.outsider(fix, through)?;
        Some(format!(
            "The file is shared with {}. Name that folder too, so that whyplan can check the fix for it.",
            shown(&outsider)
        ))
    }

    /// Terraform reads every block of a module that it loads, even one whose call has no instance.
    pub fn refusal_for_older_callers(&self, candidate: &Candidate) -> Option<String> {
        let fix = &candidate.proposal.fix;
        // No fix writes blocks of two kinds that older versions cannot read.
        let feature = fix.features().next()?;
        let mut roots = self.affected_by(&fix.edits);
        // Where the fix was proposed, the version was checked then, with the plan's too.
        for (root, _) in &candidate.twins {
            roots.remove(root);
        }
        let is_too_old = |root: &usize| self.get(*root).is_some_and(|survey| survey.unsupported.contains(&feature));
        let dir = match roots.into_iter().find(is_too_old) {
            Some(root) => self.job.root_modules.get(root)?.dir.clone(),
            None => fix.files().find_map(|file| self.outsider_too_old(self.path(file), feature))?,
        };
        Some(format!("{}, and {} loads this file with an older version.", feature.requirement(), shown(&dir)))
    }

    fn outsider_too_old(&self, file: Rc<Path>, feature: Feature) -> Option<PathBuf> {
        let loader = self.job.loader;
        let is_loaded = |file: &Path| self.loading(file).next().is_some();
        let is_too_old =
            |dir: &Path| feature.is_ruled_out_in(&loader.module(dir), &pinned_versions(loader.files(), dir));
        let search = || self.job.callers.find_unanalysed(&file, Through::CallsAndLinks, &is_loaded, &is_too_old);
        self.outsiders_too_old.borrow_mut().entry((Rc::clone(&file), feature)).or_insert_with(search).clone()
    }

    /// An edit that means the same for any input may still fail on the values of a caller that is not analysed.
    pub fn risk_for_unanalysed_caller(&self, fix: &Fix) -> Option<String> {
        if !fix.writes_for_each {
            return None;
        }
        let outsider = self.outsider(fix, Through::CallsAndLinks)?;
        Some(format!(
            "The new `for_each` fails on computed or sensitive values, and {} loads this file too. \
             Name that folder as well, so that whyplan can check the fix for it.",
            shown(&outsider)
        ))
    }

    /// A call that has no use for the edited blocks in this run may have one with other inputs. It must then need the
    /// very same edits. The surveys must hold their configs with unknown inputs.
    pub fn doubts_for_idle_callers(&self, loader: &Loader, batch: &[Candidate]) -> Result<Vec<Doubt>, config::Error> {
        let mut doubts = Vec::new();
        let mut fixes_by_root: BTreeMap<usize, FixesByCall> = BTreeMap::new();
        for (position, candidate) in batch.iter().enumerate() {
            for bystander in self.bystanders(candidate) {
                let Some(any_input) = self.get(bystander.root).and_then(|it| it.any_input.as_ref()) else { continue };
                let model = &any_input.model;
                let mut blocks = bystander.ranges.iter().filter_map(|range| bystander.load.idle_block(range));
                let Some(block) = blocks.find(|block| !model.of_block(block).is_empty()) else { continue };

                let fixes = match fixes_by_root.entry(bystander.root) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(place) => {
                        let rule = candidate.proposal.finding.rule();
                        place.insert(self.fixes_for_any_input(loader, bystander.root, any_input, rule)?)
                    }
                };
                let edits = self.edits(&candidate.proposal.fix);
                if fixes.get(&bystander.load.call).into_iter().flatten().any(|fix| self.edits(fix) == edits) {
                    continue;
                }
                let inputs = model.graph.find(block).map(|node| RootInputs::behind(model, node, &["count"]));
                let outcome = format!("change {}, for which the fix is not proved", self.name(&bystander));
                doubts.push(Doubt {
                    fix_positions: vec![position],
                    risk: inputs.unwrap_or_default().describe_risk(&outcome),
                });
                break;
            }
        }
        Ok(doubts)
    }

    fn fixes_for_any_input(
        &self,
        loader: &Loader,
        root: usize,
        any_input: &Evaluated,
        rule: RuleId,
    ) -> Result<FixesByCall, config::Error> {
        let mut fixes = FixesByCall::default();
        let Some(root_module) = self.job.root_modules.get(root) else { return Ok(fixes) };
        let this_run = root_module.evaluate(loader)?;
        let pins = pinned_versions(self.job.loader.files(), &root_module.dir);
        let analysis = Analysis::new(&any_input.model);
        let use_index = UseIndex::default();
        let cx = Context::new(&analysis, &any_input.tree, &use_index).for_any_input(&this_run.model, &pins);

        let findings = analysis.findings_of(|wanted| wanted == rule);
        for finding in fixers::one_for_each_owner(&analysis, findings) {
            let Some(fix) = propose(cx, &finding).filter(Fix::is_safe).map(Rc::new) else { continue };
            let calls: FxHashSet<Text> = fix.edits.iter().map(|it| call_symbol(&cx.model.graph, it.module)).collect();
            for call in calls {
                fixes.entry(call).or_default().push(Rc::clone(&fix));
            }
        }
        Ok(fixes)
    }

    /// An edit that is right for any input is right for each call of its module. A link to the file makes it part of
    /// another module, where the same names may stand for other things.
    fn bystanders<'c>(&'c self, Candidate { proposal, twins }: &'c Candidate) -> Vec<Bystander<'c>> {
        let asked: FxHashSet<_> =
            twins.iter().flat_map(|(root, twin)| twin.calls.iter().map(|call| (*root, call))).collect();
        let mut by_path: BTreeMap<Rc<Path>, Vec<&Range<usize>>> = BTreeMap::new();
        for edit in &proposal.fix.edits {
            by_path.entry(self.path(&edit.file)).or_default().push(&edit.splice.range);
        }

        let mut bystanders = Vec::new();
        for (path, ranges) in &by_path {
            let mut settled_modules = FxHashSet::default();
            let mut others = Vec::new();
            for root in self.loading(path) {
                for load in self.get(root).and_then(|survey| survey.loaded.get(&**path)).into_iter().flatten() {
                    if !asked.contains(&(root, &load.call)) {
                        others.push((root, load));
                    } else if proposal.fix.holds_for_any_caller {
                        settled_modules.insert(&load.real_dir);
                    }
                }
            }
            for (root, load) in others {
                if !settled_modules.contains(&load.real_dir) {
                    bystanders.push(Bystander { root, load, ranges: ranges.clone() });
                }
            }
        }
        bystanders
    }

    /// A folder that loads an edited file, and was not analysed.
    fn outsider(&self, fix: &Fix, through: Through) -> Option<PathBuf> {
        let is_loaded = |file: &Path| self.loading(file).next().is_some();
        let mut seen = FxHashSet::default();
        let mut paths = fix.files().map(|file| self.path(file)).filter(|path| seen.insert(Rc::clone(path)));
        paths.find_map(|path| self.job.callers.find_unanalysed(&path, through, &is_loaded, &|_| true))
    }

    fn name(&self, bystander: &Bystander) -> String {
        let call = &bystander.load.call;
        let caller = if call.is_empty() { "the root module".to_owned() } else { format!("`{call}`") };
        match self.job.root_modules.get(bystander.root) {
            Some(root_module) => format!("{caller} in {}", shown(&root_module.dir)),
            None => caller,
        }
    }
}
