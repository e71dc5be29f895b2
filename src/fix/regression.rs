//! What the config alone shows about a root module, and what no fix may make worse.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Fix;
use super::finding_identity::FindingIdentity;
use super::site::Site;
use crate::analysis::ownership::{Member, Target};
use crate::analysis::{Analysis, Finding, RuleId, Severity};
use crate::catalog::Mode;
use crate::config::{Evaluated, Tree, split_reference};
use crate::model::{Graph, NodeId, NodeKind};

/// By the kind of set.
type Members = FxHashMap<&'static str, FxHashSet<(Target, Member)>>;

/// A plan describes the old config, and so cannot judge an edit.
#[derive(Default)]
pub struct ConfigSnapshot {
    pub findings: Vec<(FindingIdentity, Severity)>,
    /// Slow to work out, so it has only the kinds of set that the last fixes moved or the next ones may.
    pub members: Members,
    pub syntax_errors: usize,
    gaps: usize,
    undeclared: usize,
    in_cycles: usize,
}

fn syntax_errors(tree: &Tree) -> usize {
    tree.modules().flat_map(|module| &module.files).map(|file| file.errors.len()).sum()
}

/// The members that the config puts into sets, such as the policies of a role.
pub fn members(analysis: &Analysis, sets: &BTreeSet<&'static str>) -> Members {
    let mut members: Members = sets.iter().map(|&set| (set, FxHashSet::default())).collect();
    if sets.is_empty() {
        return members;
    }
    let ownership = analysis.complete_ownership(sets);
    for claim in ownership.claims() {
        if matches!(claim.row.mode, Mode::Exclusive | Mode::Additive) && claim.target.identifies() {
            let all = claim.members.all().iter().map(|member| member.with_target_as_self(&claim.target));
            let known = all.filter(Member::is_known).map(|member| (claim.target.clone(), member));
            members.entry(claim.row.set).or_default().extend(known);
        }
    }
    members
}

/// Counts a module's references to names that it does not declare.
fn undeclared(module: Site) -> usize {
    let mut count = 0;
    for site in module.siblings().filter(|site| !matches!(site.block.kind.text.as_str(), "moved" | "removed")) {
        site.block.body.walk(&mut |expr| {
            let Some((root, _)) = expr.as_reference() else { return };
            let is_namespace = matches!(root, "local" | "var" | "data" | "module");
            if (is_namespace || root.contains('_'))
                && split_reference(expr).is_some_and(|(name, _)| site.find(&name).is_none())
                && (is_namespace || !is_bound(site, root))
            {
                count += 1;
            }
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

impl ConfigSnapshot {
    /// `modules` has one site in each call of each module.
    pub fn of(config: &Evaluated, modules: &[Site], findings: &[Finding]) -> ConfigSnapshot {
        let mut seen = FxHashSet::default();
        let distinct_modules = modules.iter().copied().filter(|site| seen.insert(&site.module.dir));
        ConfigSnapshot {
            findings: findings.iter().map(|finding| (FindingIdentity::of(finding), finding.severity)).collect(),
            members: Members::default(),
            syntax_errors: syntax_errors(&config.tree),
            gaps: config.model.gaps.len(),
            undeclared: distinct_modules.map(undeclared).sum(),
            in_cycles: in_cycles(&config.model.graph),
        }
    }

    /// Why the result of a fix is not to be written. Findings are counted, since a fix may rename their blocks.
    pub fn regression_since(&self, before: &ConfigSnapshot, fixed: &[(&FindingIdentity, &Fix)]) -> Option<String> {
        let counts_before = before.counts();
        for (rule, count) in self.counts() {
            if count > counts_before.get(&rule).copied().unwrap_or(0) {
                return Some(format!("it raises a new `{rule}` finding"));
            }
        }
        let worst_before = before.worst();
        let worst = self.worst();
        let remains = |identity| worst.get(identity).is_some_and(|now| Some(now) >= worst_before.get(identity));
        let moved_sets: BTreeSet<&str> = fixed.iter().flat_map(|(_, fix)| fix.moved_sets()).collect();

        let objection = if fixed.iter().any(|&(identity, _)| remains(identity)) {
            "the finding remains"
        } else if moved_sets.iter().any(|set| !self.has_the_members_of(before, set)) {
            "it no longer declares everything that the config declares now"
        } else if moved_sets.iter().any(|set| !before.has_the_members_of(self, set)) {
            "it declares something that the config does not declare now"
        } else if self.undeclared > before.undeclared {
            "it refers to something that is not declared"
        } else if self.in_cycles > before.in_cycles {
            "it has a dependency cycle"
        } else if self.gaps > before.gaps {
            "part of it cannot be evaluated"
        } else {
            return None;
        };
        Some(objection.to_owned())
    }

    fn has_the_members_of(&self, other: &ConfigSnapshot, set: &str) -> bool {
        self.members.get(set).zip(other.members.get(set)).is_some_and(|(ours, theirs)| theirs.is_subset(ours))
    }

    fn worst(&self) -> FxHashMap<&FindingIdentity, Severity> {
        let mut worst = FxHashMap::default();
        for (identity, severity) in &self.findings {
            worst.entry(identity).and_modify(|known| *known = Severity::max(*known, *severity)).or_insert(*severity);
        }
        worst
    }

    fn counts(&self) -> BTreeMap<RuleId, usize> {
        let mut counts = BTreeMap::new();
        for (identity, _) in self.findings.iter().filter(|(_, severity)| *severity >= Severity::Warning) {
            *counts.entry(identity.rule).or_default() += 1;
        }
        counts
    }
}
