//! One root module, analysed: what could be fixed in it, and what must not get worse.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::mask::sensitive_literals;
use super::session::Job;
use super::site::Site;
use super::{Context, Fix, Mentions, propose};
use crate::analysis::ownership::{Member, Target};
use crate::analysis::{Analysis, Finding, RuleId, Severity};
use crate::catalog::Mode;
use crate::config::{self, Evaluated, Loader, Role, Tree, split_reference};
use crate::model::{Graph, Model, NodeId, NodeKind};
use crate::source::{Files, Span};
use crate::value::{Text, strip_keys};

/// A finding apart from its lines, which edits shift.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Identity(pub RuleId, Vec<(Text, Option<Text>)>);

impl Identity {
    pub fn subject(&self) -> Option<&Text> {
        self.1.first().map(|(block, _)| block)
    }

    fn of(finding: &Finding) -> Identity {
        let parties = finding.parties.iter().take(2);
        Identity(finding.rule, parties.map(|party| (strip_keys(&party.address), party.argument.clone())).collect())
    }
}

#[derive(Clone, Debug)]
pub struct Proposal {
    pub finding: Finding,
    pub fix: Fix,
    /// Where the finding was before any fix of this run shifted its lines.
    pub first_seen: Option<Span>,
    pub(super) identity: Identity,
    /// The symbols of the module calls that it edits for. The root module's is empty.
    pub(super) calls: Vec<Text>,
}

impl Proposal {
    /// A fix that only adds text, such as `ignore_changes`, ends a claim and still declares its members.
    pub(super) fn moves_members(&self) -> bool {
        matches!(self.finding.rule, RuleId::TwoOwners | RuleId::ExclusiveOwner)
            && self.fix.edits.iter().any(|edit| !edit.splice.range.is_empty())
    }
}

/// One module call's use of a file.
pub struct Load {
    pub call: Text,
    /// The file's resource blocks that have no instance in this call, so that editing them changes nothing for it.
    idle: Vec<Range<usize>>,
}

impl Load {
    pub fn is_idle(&self, range: &Range<usize>) -> bool {
        let block = self.idle.get(self.idle.partition_point(|block| block.end < range.end));
        block.is_some_and(|block| block.start <= range.start)
    }
}

#[derive(Default)]
pub struct Survey {
    pub proposals: Vec<Arc<Proposal>>,
    /// Each file, with links resolved, and the module calls that load it.
    pub loaded: FxHashMap<PathBuf, Vec<Load>>,
    pub secrets: Vec<Text>,
    pub sensitive_literals: Vec<String>,
    pub health: Health,
}

/// What the config alone shows. A plan describes the old config, and so cannot judge an edit.
#[derive(Default)]
pub struct Health {
    pub findings: Vec<(Identity, Severity)>,
    /// Slow to work out, so it is empty unless a fix that moves members comes before or may come next.
    grants: FxHashSet<(Target, Member)>,
    pub syntax_errors: usize,
    gaps: usize,
    undeclared: usize,
    in_cycles: usize,
}

impl Survey {
    pub fn of(
        job: &Job,
        loader: &Loader,
        files: &dyn Files,
        root: &(PathBuf, Role),
        plan: &mut Option<Model>,
        members_moved: bool,
    ) -> Result<Survey, config::Error> {
        let alone = loader.evaluate(&root.0, job.inputs, root.1, None)?;
        let analysis = Analysis::new(&alone.model);
        let findings = analysis.findings();
        let mut survey = Survey::default();
        survey.look(files, &alone.tree, &analysis, &findings);
        if let Some(planned) = plan.take() {
            let mut joined = loader.evaluate(&root.0, job.inputs, root.1, Some(&planned))?;
            joined.model = planned.with_config(joined.model);
            let analysis = Analysis::new(&joined.model);
            survey.propose(job, &joined, &analysis, with_hidden(&analysis, findings));
            drop(analysis);
            *plan = Some(joined.model.without_config());
        } else {
            survey.propose(job, &alone, &analysis, findings);
        }
        if members_moved || survey.proposals.iter().any(|proposal| proposal.moves_members()) {
            survey.health.grants = grants(&analysis);
        }
        Ok(survey)
    }

    fn look(&mut self, files: &dyn Files, tree: &Tree, analysis: &Analysis, findings: &[Finding]) {
        let model = analysis.model;
        let mentions = Mentions::default();
        let cx = Context::new(analysis, tree, &mentions);
        let mut seen = FxHashSet::default();
        let calls = model.graph.nodes().filter(|(_, node)| seen.insert(node.module));
        let modules: Vec<Site> = calls.filter_map(|(id, _)| cx.site(id)).collect();
        for site in &modules {
            for file in &site.module.files {
                let path = files.resolve(&file.source.path).unwrap_or_else(|_| file.source.path.clone());
                let resources = file.blocks.iter().filter(|block| block.kind.text == "resource");
                let idle = resources.filter(|block| {
                    model.of_block(&site.symbol(&Site { block, local: None, ..*site }.name())).is_empty()
                });
                let load = Load {
                    call: call_symbol(&model.graph, site.call),
                    idle: idle.map(|block| block.span.range()).collect(),
                };
                self.loaded.entry(path).or_default().push(load);
            }
        }
        self.health = Health {
            findings: findings.iter().map(|finding| (Identity::of(finding), finding.severity)).collect(),
            grants: FxHashSet::default(),
            syntax_errors: syntax_errors(tree),
            gaps: model.gaps.len(),
            undeclared: modules.into_iter().map(undeclared).sum(),
            in_cycles: in_cycles(&model.graph),
        };
    }

    fn propose(&mut self, job: &Job, evaluated: &Evaluated, analysis: &Analysis, mut findings: Vec<Finding>) {
        let mentions = Mentions::default();
        let cx = Context::new(analysis, &evaluated.tree, &mentions);
        findings.extend(super::fixers::kept_value::findings(analysis));
        (job.select)(evaluated, &mut findings);
        self.secrets.clone_from(&evaluated.secrets);
        self.sensitive_literals = sensitive_literals(&evaluated.model, job.sources);
        for finding in findings {
            let by_hand = || {
                Fix::manual(finding.help.clone(), finding.message.clone(), finding.example.iter().cloned().collect())
            };
            let fix = propose(cx, &finding).unwrap_or_else(by_hand);
            if fix.is_already_made() {
                continue;
            }
            let calls = fix.edits.iter().map(|edit| call_symbol(&cx.model.graph, edit.module)).collect();
            let first_seen = finding.parties.first().and_then(|party| party.span);
            let identity = Identity::of(&finding);
            self.proposals.push(Arc::new(Proposal { identity, finding, fix, first_seen, calls }));
        }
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
    let known: FxHashSet<Identity> = findings.iter().map(Identity::of).collect();
    for mut finding in alone.into_iter().filter(|it| it.rule == RuleId::UnknownKeys || planned.is_destroy_plan()) {
        // Nodes are numbered alike with and without the plan, but instances are not.
        finding
            .parties
            .iter_mut()
            .for_each(|party| party.instance = party.instance.and(planned.model.find(&party.address)));
        findings.extend((!known.contains(&Identity::of(&finding))).then_some(finding));
    }
    findings
}

fn call_symbol(graph: &Graph, call: Option<NodeId>) -> Text {
    call.map(|call| graph[call].symbol.clone()).unwrap_or_default()
}

fn syntax_errors(tree: &Tree) -> usize {
    tree.modules().flat_map(|module| &module.files).map(|file| file.errors.len()).sum()
}

/// The members that the config puts into sets, such as the policies of a role.
fn grants(analysis: &Analysis) -> FxHashSet<(Target, Member)> {
    let ownership = analysis.complete_ownership();
    let claims = ownership.groups().flatten();
    let claims =
        claims.filter(|claim| matches!(claim.row.mode, Mode::Exclusive | Mode::Additive) && claim.target.identifies());
    let pairs =
        claims.flat_map(|claim| claim.members.all().iter().map(|member| (claim.target.clone(), member.clone())));
    pairs.filter(|(_, member)| member.is_known()).collect()
}

/// Counts a module's references to names that it does not declare.
fn undeclared(module: Site) -> usize {
    let mut count = 0;
    for site in module.siblings().filter(|site| !matches!(site.block.kind.text.as_str(), "moved" | "removed")) {
        site.block.body.walk(&mut |expr| {
            let Some((root, _)) = expr.as_reference() else { return };
            let is_checked =
                matches!(root, "local" | "var" | "data" | "module") || (root.contains('_') && !is_bound(site, root));
            count +=
                usize::from(is_checked && split_reference(expr).is_some_and(|(name, _)| site.find(&name).is_none()));
        });
    }
    count
}

/// Whether a name may be a loop's or a `dynamic` block's variable.
fn is_bound(site: Site, name: &str) -> bool {
    let source = site.text(site.block.span);
    [format!("{name} in "), format!("for {name},"), format!("dynamic \"{name}\"")].iter().any(|it| source.contains(it))
}

/// Counts the nodes that can never be reached in dependency order.
fn in_cycles(graph: &Graph) -> usize {
    let mut dependents: FxHashMap<NodeId, Vec<NodeId>> = FxHashMap::default();
    let mut waiting: FxHashMap<NodeId, usize> = FxHashMap::default();
    // A module's inputs are nodes of their own, so two modules may feed each other.
    for (id, node) in graph.nodes().filter(|(_, node)| node.kind != NodeKind::Module) {
        let references = node.arguments.iter().flat_map(|argument| &argument.references);
        for reference in references.chain(&node.depends_on).chain(&node.lifecycle.replace_triggered_by) {
            dependents.entry(reference.target).or_default().push(id);
            *waiting.entry(id).or_default() += 1;
        }
    }
    let mut ready: Vec<NodeId> = dependents.keys().copied().filter(|id| !waiting.contains_key(id)).collect();
    while let Some(done) = ready.pop() {
        for id in dependents.remove(&done).unwrap_or_default() {
            let count = waiting.entry(id).or_insert(1);
            *count -= 1;
            ready.extend((*count == 0).then_some(id));
        }
    }
    waiting.values().filter(|&&count| count > 0).count()
}

impl Health {
    /// Why the result of a fix is not to be written. Findings are counted, since a fix may rename their blocks.
    pub fn objection(&self, before: &Health, fixed: &[&Proposal]) -> Option<String> {
        let (worst, worst_before) = (self.worst(), before.worst());
        let remains = |fixed: &&Proposal| {
            worst.get(&fixed.identity).is_some_and(|now| Some(now) >= worst_before.get(&fixed.identity))
        };
        let (counts, counts_before) = (self.counts(), before.counts());
        Some(if let Some((rule, _)) = counts.iter().find(|(rule, count)| counts_before.get(rule) < Some(count)) {
            format!("it raises a new `{rule}` finding")
        } else if fixed.iter().any(remains) {
            "the finding remains".to_owned()
        } else if fixed.iter().any(|fixed| fixed.moves_members()) && !before.grants.is_subset(&self.grants) {
            "it no longer declares everything that the config declares now".to_owned()
        } else if self.undeclared > before.undeclared {
            "it refers to something that is not declared".to_owned()
        } else if self.in_cycles > before.in_cycles {
            "it has a dependency cycle".to_owned()
        } else if self.gaps > before.gaps {
            "part of it cannot be evaluated".to_owned()
        } else {
            return None;
        })
    }

    fn worst(&self) -> FxHashMap<&Identity, Severity> {
        let mut worst = FxHashMap::default();
        for (identity, severity) in &self.findings {
            worst.entry(identity).and_modify(|known| *known = Severity::max(*known, *severity)).or_insert(*severity);
        }
        worst
    }

    fn counts(&self) -> BTreeMap<RuleId, usize> {
        let mut counts = BTreeMap::new();
        for (Identity(rule, _), _) in self.findings.iter().filter(|(_, severity)| *severity >= Severity::Warning) {
            *counts.entry(*rule).or_default() += 1;
        }
        counts
    }
}
