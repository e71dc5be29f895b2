//! Whether the order of a plan's destroys is proved right, and if not, what stands in the way.

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::analysis::hazards::{CancellationCertainty, DestroyRiskKind};
use crate::analysis::{Analysis, Finding, Severity, words};
use crate::model::{InstanceId, Model, NodeId, NodeKind};

/// This many doubts about single objects are spelled out.
const MAX_NAMED: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// Everything that whyplan checks was in sight, and nothing speaks against the order.
    Right,
    /// An edge is missing.
    Flawed,
    /// Something could not be seen, or speaks against the order without proving it wrong.
    NotProved,
}

impl Verdict {
    pub fn of(findings: &[Finding], doubts: &[String]) -> Verdict {
        if findings.iter().any(|finding| finding.severity >= Severity::Warning) {
            Verdict::Flawed
        } else if doubts.is_empty() {
            Verdict::Right
        } else {
            Verdict::NotProved
        }
    }
}

/// Each reason, as a sentence, why the order cannot be called right. `has_gaps` tells of the report's own gaps.
pub fn doubts(analysis: &Analysis, has_gaps: bool) -> Vec<String> {
    let model = analysis.model;
    let mut doubts = Vec::new();
    if !model.evidence().shows_every_change() {
        doubts.push("This is not a whole plan, so there may be more.".to_owned());
    }
    let destroyed: Vec<InstanceId> = analysis.order().destroyed().collect();
    if destroyed.is_empty() {
        return doubts;
    }
    if destroyed.len() > 1 {
        doubts.extend(unseen_dependencies(analysis, &destroyed));
        if has_gaps {
            doubts.push("Part of the input could not be checked, as listed above.".to_owned());
        }
    }
    if !analysis.has_checked_every_parent() {
        doubts.push("Too many objects share a name to tell which is whose parent.".to_owned());
    }

    let mut named = about_single_objects(analysis);
    if named.len() > MAX_NAMED {
        let rest = named.split_off(MAX_NAMED);
        named.push(format!("And {} more like these.", rest.len()));
    }
    doubts.extend(named);
    doubts
}

fn unseen_dependencies(analysis: &Analysis, destroyed: &[InstanceId]) -> Option<String> {
    let model = analysis.model;
    if !destroyed.iter().all(|&id| analysis.order().is_in_state(id)) {
        let doubt = "Destroys follow the dependencies in the state, which this plan does not show. Plan JSON has them.";
        return Some(doubt.to_owned());
    }
    if model.evidence().has_config() {
        return None;
    }
    if !model.evidence().shows_references() {
        return Some("The plan does not show the config, which may have dependencies that the state lacks.".to_owned());
    }
    let hidden = locals_behind(model, destroyed);
    if hidden.is_empty() {
        return None;
    }
    Some(format!(
        "The state may lack a dependency that leads through {}. Plan JSON does not show locals, and --config DIR does.",
        words::list(hidden.iter().map(|&node| &model.graph[node].symbol))
    ))
}

/// The locals that the destroyed blocks refer to, directly or through other blocks.
fn locals_behind(model: &Model, destroyed: &[InstanceId]) -> Vec<NodeId> {
    let mut pending: Vec<NodeId> = destroyed.iter().filter_map(|&id| model.node_id(id)).collect();
    let mut seen = FxHashSet::default();
    let mut locals = Vec::new();
    while let Some(id) = pending.pop() {
        if !seen.insert(id) {
            continue;
        }
        let node = &model.graph[id];
        if node.kind == NodeKind::Local {
            locals.push(id);
        }
        let references = node.arguments.iter().flat_map(|argument| &argument.references).chain(&node.depends_on);
        pending.extend(references.map(|reference| reference.target).chain(node.module));
    }
    locals.sort_by_key(|&id| &model.graph[id].symbol);
    locals
}

/// One sentence for each pair of blocks.
fn about_single_objects(analysis: &Analysis) -> Vec<String> {
    let block = |id: InstanceId| analysis.model[id].address.block();
    let mut sentences = Vec::new();
    for pair in analysis.cancellations() {
        let remover = block(pair.remover);
        let declarer = block(pair.declarer);
        sentences.push(match pair.certainty {
            _ if remover == declarer => format!("Destroying an old `{remover}` can remove the grant of a new one."),
            CancellationCertainty::Race => {
                format!("`{remover}` removes a grant while `{declarer}` writes it, in no fixed order.")
            }
            CancellationCertainty::Certain => format!("`{remover}` removes a grant that `{declarer}` still declares."),
            CancellationCertainty::IfUnchanged | CancellationCertainty::IfSameLocation => {
                format!("`{remover}` may remove a grant that `{declarer}` still declares.")
            }
        });
    }
    for lost_child in analysis.lost_children() {
        let goes = if lost_child.certain { "goes" } else { "may go" };
        sentences.push(format!(
            "`{}` {goes} with `{}`, although the plan does not destroy it.",
            block(lost_child.child),
            block(lost_child.parent)
        ));
    }
    for obstacle in analysis.destroy_risks() {
        let child = block(obstacle.child);
        let parent = block(obstacle.parent);
        sentences.push(match obstacle.kind {
            DestroyRiskKind::ParentGoesFirst => format!("`{parent}` is destroyed before `{child}`, which names it."),
            DestroyRiskKind::ChildBlocks => {
                format!("Deleting `{parent}` can fail, because `{child}` still uses it then.")
            }
            DestroyRiskKind::MayBelong => {
                format!("`{child}` seems to name `{parent}`, and nothing orders their destroys.")
            }
        });
    }
    let mut seen = FxHashSet::default();
    sentences.retain(|sentence| seen.insert(sentence.clone()));
    sentences
}
