//! One root module, analysed: what could be fixed in it, and which files it loads.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::finding_identity::FindingIdentity;
use super::mask::sensitive_literals;
use super::pinned_version::{PinnedVersion, pinned_versions};
use super::proof;
use super::regression::{self, ConfigSnapshot};
use super::root_inputs::RootInputs;
use super::session::Job;
use super::site::Site;
use super::version::Feature;
use super::{Context, Fix, UseIndex, fixers, propose};
use crate::analysis::{Analysis, Finding, RuleId};
use crate::config::{self, Evaluated, Loader, RootModule};
use crate::model::{Graph, Model, NodeId};
use crate::source::Span;
use crate::value::Text;

#[derive(Clone, Debug)]
pub struct Proposal {
    pub finding: Finding,
    pub fix: Fix,
    /// Where the finding was before any fix of this run shifted its lines.
    pub first_seen: Option<Span>,
    pub(super) identity: FindingIdentity,
    /// The symbols of the module calls that it edits for. The root module's is empty.
    pub(super) calls: Vec<Text>,
}

/// One module call's use of a file.
pub struct Load {
    pub call: Text,
    /// The folder of the module, as the loader knows it.
    pub dir: PathBuf,
    /// That folder with links resolved.
    pub real_dir: PathBuf,
    /// The file's resource blocks that have no instance in this call, so that editing them changes nothing for it.
    /// That is so with this run's values only.
    idle: Vec<IdleBlock>,
}

struct IdleBlock {
    range: Range<usize>,
    symbol: String,
}

impl Load {
    /// The symbol of the block around a range, if that block has no instance in this call.
    pub fn idle_block(&self, range: &Range<usize>) -> Option<&str> {
        let block = self.idle.get(self.idle.partition_point(|block| block.range.end < range.end))?;
        (block.range.start <= range.start).then_some(&block.symbol)
    }
}

#[derive(Default)]
pub struct Survey {
    pub proposals: Vec<Arc<Proposal>>,
    /// Each file, with links resolved, and the module calls that load it.
    pub loaded: FxHashMap<PathBuf, Vec<Load>>,
    pub secrets: Vec<Text>,
    pub sensitive_literals: Vec<String>,
    pub snapshot: ConfigSnapshot,
    pins: Vec<PinnedVersion>,
    /// What its Terraform is too old for, by `required_version` or a pin.
    pub unsupported: Vec<Feature>,
    /// The config with its root variables and workspace unknown. It is kept only while a safe fix may need it.
    pub any_input: Option<Evaluated>,
}

/// What a survey after an edit must hold, in order to be compared with the one before.
#[derive(Default)]
pub struct Purpose {
    /// The kinds of set whose members the edit moves.
    pub moved_sets: BTreeSet<&'static str>,
    pub proves_safety: bool,
}

impl Survey {
    pub fn of(
        job: &Job,
        loader: &Loader,
        root: &RootModule,
        plan: &mut Option<Model>,
        purpose: &Purpose,
    ) -> Result<Survey, config::Error> {
        let alone = root.evaluate(loader)?;
        let analysis = Analysis::new(&alone.model);
        let findings = analysis.findings();
        let mut survey = Survey::default();
        survey.inspect(loader, &alone, &analysis, &findings);
        survey.pins = pinned_versions(job.loader.files(), &root.dir);
        survey.unsupported = Feature::unsupported(&alone.model, &survey.pins);
        if purpose.proves_safety {
            survey.any_input = Some(root.evaluate_for_any_input(loader)?);
        }
        if let Some(planned) = plan.take() {
            let joined = root.evaluate_for_plan(loader, &planned)?.joined_with(planned);
            let analysis = Analysis::new(&joined.model);
            survey.propose(job, loader, root, &joined, &analysis, with_hidden(&analysis, findings))?;
            drop(analysis);
            *plan = Some(joined.model.without_config());
        } else {
            survey.propose(job, loader, root, &alone, &analysis, findings)?;
        }
        let mut sets = purpose.moved_sets.clone();
        sets.extend(survey.proposals.iter().flat_map(|proposal| proposal.fix.moved_sets()));
        survey.snapshot.members = regression::members(&analysis, &sets);
        Ok(survey)
    }

    /// Records the files that the config loads, and what no fix may make worse.
    fn inspect(&mut self, loader: &Loader, config: &Evaluated, analysis: &Analysis, findings: &[Finding]) {
        let model = analysis.model;
        let use_index = UseIndex::default();
        let cx = Context::new(analysis, &config.tree, &use_index);
        let mut seen = FxHashSet::default();
        let calls = model.graph.nodes().filter(|(_, node)| seen.insert(node.module));
        let modules: Vec<Site> = calls.filter_map(|(id, _)| cx.site(id)).collect();
        for site in &modules {
            for file in &site.module.files {
                let path = loader.files().resolve(&file.source.path).unwrap_or_else(|_| file.source.path.clone());
                let mut idle = Vec::new();
                for block in file.blocks.iter().filter(|block| block.kind.text == "resource") {
                    let symbol = site.symbol(&Site { block, local: None, ..*site }.name());
                    if model.of_block(&symbol).is_empty() {
                        idle.push(IdleBlock { range: block.span.range(), symbol });
                    }
                }
                let call = call_symbol(&model.graph, site.call);
                let load = Load { call, dir: site.module.dir.clone(), real_dir: site.module.real_dir.clone(), idle };
                self.loaded.entry(path).or_default().push(load);
            }
        }
        self.snapshot = ConfigSnapshot::of(config, &modules, findings);
    }

    fn propose(
        &mut self,
        job: &Job,
        loader: &Loader,
        root: &RootModule,
        evaluated: &Evaluated,
        analysis: &Analysis,
        mut findings: Vec<Finding>,
    ) -> Result<(), config::Error> {
        findings.extend(fixers::kept_value::findings(analysis));
        (job.select)(evaluated, &mut findings);
        self.secrets.clone_from(&evaluated.secrets);
        self.sensitive_literals = sensitive_literals(&evaluated.model, loader.sources());
        if findings.is_empty() {
            return Ok(());
        }

        let use_index = UseIndex::default();
        let cx = Context::new(analysis, &evaluated.tree, &use_index).with_pins(&self.pins);
        let mut proposals = Vec::new();
        for finding in fixers::one_for_each_owner(analysis, findings) {
            let fix = propose(cx, &finding).unwrap_or_else(|| {
                Fix::manual(finding.help.clone(), finding.message.clone(), finding.example.iter().cloned().collect())
            });
            if !fix.is_already_made() {
                proposals.push((finding, fix));
            }
        }
        if proposals.iter().any(|(_, fix)| proof::needs_any_input(cx.model, fix))
            && !RootInputs::all(cx.model).is_empty()
        {
            let any_input = match self.any_input.take() {
                Some(any_input) => any_input,
                None => root.evaluate_for_any_input(loader)?,
            };
            proof::check_for_any_input(cx, &any_input, &mut proposals);
            self.any_input = Some(any_input);
        }

        for (finding, fix) in proposals {
            let calls = fix.edits.iter().map(|edit| call_symbol(&cx.model.graph, edit.module)).collect();
            let first_seen = finding.primary().and_then(|annotation| annotation.span);
            let identity = FindingIdentity::of(&finding);
            self.proposals.push(Arc::new(Proposal { identity, finding, fix, first_seen, calls }));
        }
        Ok(())
    }

    /// Why this result of some fixes is not to be written.
    pub fn objection(&self, before: &Survey, fixed: &[&Proposal]) -> Option<String> {
        let fixes: Vec<_> = fixed.iter().map(|fixed| (&fixed.identity, &fixed.fix)).collect();
        if let Some(objection) = self.snapshot.regression_since(&before.snapshot, &fixes) {
            return Some(objection);
        }
        let made: FxHashSet<_> = fixed.iter().map(|fixed| (&fixed.identity, &fixed.fix.summary)).collect();
        let mut open = self.proposals.iter().filter(|proposal| !proposal.fix.is_manual());
        let comes_back = open.any(|proposal| made.contains(&(&proposal.identity, &proposal.fix.summary)));
        comes_back.then(|| "the finding remains".to_owned())
    }

    /// Takes the place of the survey of the same root module before an edit.
    pub fn succeed(mut self, earlier: &mut Survey) {
        let mut places: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for proposal in earlier.proposals.iter().rev() {
            places.entry(&proposal.identity).or_default().push(proposal.first_seen);
        }
        for proposal in self.proposals.iter_mut().map(Arc::make_mut) {
            proposal.first_seen = places.get_mut(&proposal.identity).and_then(Vec::pop).unwrap_or(proposal.first_seen);
        }
        *earlier = self;
    }
}

/// A plan's findings, and those of the config alone that the plan hides. A destroy plan hides all, since nothing
/// stays. Any plan hides unknown keys, since ids are known while their resources exist.
fn with_hidden(planned: &Analysis, alone: Vec<Finding>) -> Vec<Finding> {
    let mut findings = planned.findings();
    let known: FxHashSet<FindingIdentity> = findings.iter().map(FindingIdentity::of).collect();
    for mut finding in alone.into_iter().filter(|it| it.rule() == RuleId::UnknownKeys || planned.is_destroy_plan()) {
        // Nodes are numbered alike with and without the plan, but instances are not.
        finding.annotations.iter_mut().for_each(|annotation| {
            annotation.instance = annotation.instance.and(planned.model.find(&annotation.address))
        });
        findings.extend((!known.contains(&FindingIdentity::of(&finding))).then_some(finding));
    }
    findings
}

pub(super) fn call_symbol(graph: &Graph, call: Option<NodeId>) -> Text {
    call.map(|call| graph[call].symbol.clone()).unwrap_or_default()
}
