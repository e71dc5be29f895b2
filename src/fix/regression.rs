//! Checks that a fix ends its finding and makes nothing worse. Every fix must pass this, even an unsafe one.
//!
//! A root module is analysed before and after the edit, and the two [`ConfigSnapshot`]s are compared. A fix that
//! removed `data.aws_iam_role.app` and missed a reference to it, for example, shows as one more undeclared reference.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Fix;
use super::finding_identity::FindingIdentity;
use super::site::Site;
use crate::analysis::ownership::{Member, Target};
use crate::analysis::{Analysis, Finding, RuleId, Severity};
use crate::catalog::Mode;
use crate::config::{Evaluated, Tree, split_reference};
use crate::model::{GapKind, Graph, Model, NodeId, NodeKind};
use crate::syntax::Expr;

/// The members that a config declares, each with the object that it is added to, by the catalog's name of the set.
type MembersBySet = FxHashMap<&'static str, FxHashSet<(Target, Member)>>;

/// The facts about one root module that a fix must not make worse, with this run's variable values.
///
/// It is taken from the config alone. A plan describes the old config, so it cannot judge an edit.
#[derive(Default)]
pub struct ConfigSnapshot {
    pub findings: Vec<(FindingIdentity, Severity)>,
    /// Filled from [`members`]. That is slow, so it has only the sets that the last fixes moved or the next ones may.
    pub members: MembersBySet,
    pub syntax_errors: usize,
    gaps_by_kind: FxHashMap<GapKind, usize>,
    undeclared_references: usize,
    nodes_blocked_by_cycles: usize,
}

impl ConfigSnapshot {
    /// `module_calls` has one site, of any block, in each call of each module.
    pub fn of(config: &Evaluated, module_calls: &[Site], findings: &[Finding]) -> ConfigSnapshot {
        ConfigSnapshot {
            findings: findings.iter().map(|finding| (FindingIdentity::of(finding), finding.severity)).collect(),
            members: MembersBySet::default(),
            syntax_errors: count_syntax_errors(&config.tree),
            gaps_by_kind: count_gaps(&config.model),
            undeclared_references: count_undeclared_references(module_calls),
            nodes_blocked_by_cycles: count_nodes_blocked_by_cycles(&config.model.graph),
        }
    }

    /// The first way in which this config is worse than `before`, or no better, as a clause for the user.
    /// `fixed` has the fixes that were applied in between, each with the finding that it should end.
    pub fn regression_since(&self, before: &ConfigSnapshot, fixed: &[(&FindingIdentity, &Fix)]) -> Option<String> {
        if let Some(rule) = self.rule_with_more_findings_than(before) {
            return Some(format!("it raises a new `{rule}` finding"));
        }
        let moved_sets: BTreeSet<&str> = fixed.iter().flat_map(|(_, fix)| fix.moved_sets()).collect();
        let regression = if self.still_has_a_fixed_finding(before, fixed) {
            "the finding remains"
        } else if !moved_sets.iter().all(|set| self.has_every_member_of(before, set)) {
            "it no longer declares everything that the config declares now"
        } else if !moved_sets.iter().all(|set| before.has_every_member_of(self, set)) {
            "it declares something that the config does not declare now"
        } else if self.undeclared_references > before.undeclared_references {
            "it refers to something that is not declared"
        } else if self.nodes_blocked_by_cycles > before.nodes_blocked_by_cycles {
            "it has a dependency cycle"
        } else if self.has_more_gaps_of_some_kind_than(before) {
            "part of it cannot be evaluated"
        } else {
            return None;
        };
        Some(regression.to_owned())
    }

    /// Findings are counted and not matched one by one, since a fix may rename the block of an unrelated finding.
    fn rule_with_more_findings_than(&self, before: &ConfigSnapshot) -> Option<RuleId> {
        let counts_before = before.warnings_and_errors_by_rule();
        for (rule, count) in self.warnings_and_errors_by_rule() {
            if count > counts_before.get(&rule).copied().unwrap_or(0) {
                return Some(rule);
            }
        }
        None
    }

    /// Notes are only advice, and a fixed finding may turn into one, so they are not counted.
    fn warnings_and_errors_by_rule(&self) -> BTreeMap<RuleId, usize> {
        let mut counts = BTreeMap::new();
        for (identity, severity) in &self.findings {
            if *severity >= Severity::Warning {
                *counts.entry(identity.rule).or_default() += 1;
            }
        }
        counts
    }

    /// A finding counts as fixed if it is gone or has become less severe.
    fn still_has_a_fixed_finding(&self, before: &ConfigSnapshot, fixed: &[(&FindingIdentity, &Fix)]) -> bool {
        let severities_before = before.highest_severities();
        let severities_now = self.highest_severities();
        fixed.iter().any(|(identity, _)| {
            let Some(severity_now) = severities_now.get(identity) else { return false };
            severities_before.get(identity).is_none_or(|severity_before| severity_now >= severity_before)
        })
    }

    fn highest_severities(&self) -> FxHashMap<&FindingIdentity, Severity> {
        let mut severities = FxHashMap::default();
        for (identity, severity) in &self.findings {
            let highest = severities.entry(identity).or_insert(*severity);
            *highest = Severity::max(*highest, *severity);
        }
        severities
    }

    /// Each kind is counted apart, so that a fix cannot make up for one new gap by ending another of a different kind.
    fn has_more_gaps_of_some_kind_than(&self, before: &ConfigSnapshot) -> bool {
        self.gaps_by_kind.iter().any(|(kind, &count)| count > before.gaps_by_kind.get(kind).copied().unwrap_or(0))
    }

    /// False if either snapshot lacks the set, since then nothing is proved.
    fn has_every_member_of(&self, other: &ConfigSnapshot, set: &str) -> bool {
        let Some(own_members) = self.members.get(set) else { return false };
        other.members.get(set).is_some_and(|members| members.is_subset(own_members))
    }
}

/// The known members that the config puts into the named sets, such as the policies attached to each role.
pub fn members(analysis: &Analysis, sets: &BTreeSet<&'static str>) -> MembersBySet {
    // A set without members gets an entry too, which tells it from a set that was not looked at.
    let mut members: MembersBySet = sets.iter().map(|&set| (set, FxHashSet::default())).collect();
    if sets.is_empty() {
        return members;
    }
    let ownership = analysis.ownership_of_sets(sets);
    for claim in ownership.claims() {
        let lists_members = matches!(claim.row.mode, Mode::Exclusive | Mode::Additive);
        // Two snapshots are compared with `==`, which proves nothing for an object that is not identified.
        if !lists_members || !claim.target.identifies() {
            continue;
        }
        let members_of_set = members.entry(claim.row.set).or_default();
        for member in claim.members.all() {
            let member = member.with_target_as_self(&claim.target);
            if member.is_known() {
                members_of_set.insert((claim.target.clone(), member));
            }
        }
    }
    members
}

fn count_gaps(model: &Model) -> FxHashMap<GapKind, usize> {
    let mut counts = FxHashMap::default();
    for gap in &model.gaps {
        *counts.entry(gap.kind).or_default() += 1;
    }
    counts
}

fn count_syntax_errors(tree: &Tree) -> usize {
    tree.modules().flat_map(|module| &module.files).map(|file| file.errors.len()).sum()
}

/// Counts the references to names that their module does not declare. A module counts once, however often it is called.
fn count_undeclared_references(module_calls: &[Site]) -> usize {
    let mut seen_dirs = FxHashSet::default();
    let mut count = 0;
    for module_call in module_calls {
        if !seen_dirs.insert(&module_call.module.dir) {
            continue;
        }
        for site in module_call.siblings() {
            // These blocks exist in order to name what is no longer declared.
            if matches!(site.block.kind.text.as_str(), "moved" | "removed") {
                continue;
            }
            site.block.body.walk(&mut |expr| count += usize::from(is_undeclared_reference(site, expr)));
        }
    }
    count
}

fn is_undeclared_reference(site: Site, expr: &Expr) -> bool {
    let Some((first_word, _)) = expr.as_reference() else { return false };
    let is_keyword = matches!(first_word, "local" | "var" | "data" | "module");
    // A resource type has an underscore, unlike `each`, `count`, `path` and `self`.
    let may_be_resource_type = first_word.contains('_');
    if !is_keyword && !may_be_resource_type {
        return false;
    }
    let Some((name, _)) = split_reference(expr) else { return false };
    site.find(&name).is_none() && (is_keyword || !may_be_loop_variable(site, first_word))
}

/// Whether a `for` expression or a `dynamic` block anywhere in the site seems to introduce this name.
///
/// Searching the source is enough. A variable that it misses is counted both before and after the fix.
fn may_be_loop_variable(site: Site, name: &str) -> bool {
    let source = site.text(site.block.span);
    let introductions = [format!("{name} in "), format!("for {name},"), format!("dynamic \"{name}\"")];
    introductions.iter().any(|introduction| source.contains(introduction))
}

/// Counts the nodes that are in a dependency cycle or depend on one. A topological sort leaves just those over.
fn count_nodes_blocked_by_cycles(graph: &Graph) -> usize {
    let mut dependents: FxHashMap<NodeId, Vec<NodeId>> = FxHashMap::default();
    let mut unmet_dependencies: FxHashMap<NodeId, usize> = FxHashMap::default();
    for (id, node) in graph.nodes() {
        // A module's inputs are nodes of their own. Terraform lets two modules feed each other, so a call is left out.
        if node.kind == NodeKind::Module {
            continue;
        }
        let references = node.arguments.iter().flat_map(|argument| &argument.references);
        for reference in references.chain(&node.depends_on).chain(&node.lifecycle.replace_triggered_by) {
            dependents.entry(reference.target).or_default().push(id);
            *unmet_dependencies.entry(id).or_default() += 1;
        }
    }

    let mut ready: Vec<NodeId> = dependents.keys().copied().filter(|id| !unmet_dependencies.contains_key(id)).collect();
    while let Some(done) = ready.pop() {
        for dependent in dependents.remove(&done).unwrap_or_default() {
            let Some(unmet) = unmet_dependencies.get_mut(&dependent) else { continue };
            *unmet -= 1;
            if *unmet == 0 {
                ready.push(dependent);
            }
        }
    }
    unmet_dependencies.values().filter(|&&unmet| unmet > 0).count()
}
