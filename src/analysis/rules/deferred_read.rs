//! `deferred-read`: a data source is put off to apply, so all that uses it is unknown in the plan.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;

use crate::analysis::deferral::{Deferral, WaitReason};
use crate::analysis::{Analysis, Annotation, Finding, Problem, Severity, words};
use crate::catalog::{self, Trait};
use crate::model::{Action, InstanceId, Model, NodeId, NodeKind};
use crate::value::Key;

/// A data source that waits for a managed resource.
struct Wait {
    data: InstanceId,
    on: NodeId,
    through: WaitReason,
}

#[derive(Clone, Debug)]
pub struct DeferredRead;

pub fn check(analysis: &Analysis) -> Vec<Finding> {
    let model = analysis.model;
    let (mut by_module, mut findings) = (BTreeMap::<NodeId, Vec<Wait>>::new(), Vec::new());
    for (node, block) in model.graph.nodes().filter(|(_, block)| block.kind == NodeKind::Data) {
        let instances = model.of_block(&block.symbol);
        let waits = match (&model.plan, instances.first()) {
            (Some(_), _) => planned_wait(analysis, instances).into_iter().collect(),
            (None, Some(&data)) => possible_waits(analysis, node, data),
            (None, None) => continue,
        };
        for wait in waits {
            match wait.through {
                WaitReason::Module(module) => by_module.entry(module).or_default().push(wait),
                _ => findings.push(single(model, &wait)),
            }
        }
    }
    if !by_module.is_empty() {
        let used = used_by_resources(model);
        let is_used = |wait: &Wait| {
            surely_exists(model, wait.data) && model.node_id(wait.data).is_some_and(|node| used.contains(&node))
        };
        findings.extend(
            by_module.iter().map(|(&module, waits)| whole_module(model, module, waits, waits.iter().any(is_used))),
        );
    }
    findings
}

/// Whether the data source exists whenever its module does.
fn surely_exists(model: &Model, data: InstanceId) -> bool {
    let instance = &model[data];
    *instance.address.key() == Key::None || (*instance.address.key() != Key::Any && instance.guard.is_always())
}

/// Nothing can be read from a resource before it exists, so waiting for a new one is no fault.
fn planned_wait(analysis: &Analysis, instances: &[InstanceId]) -> Option<Wait> {
    let model = analysis.model;
    let data = *instances.iter().find(|&&data| model[data].action() == Action::Read)?;
    let Deferral::Waits { on, reason: through } = analysis.pending_wait(data)? else { return None };
    let is_avoidable =
        matches!(through, WaitReason::Module(_)) || matches!(analysis.deferral(data), Deferral::Waits { .. });
    (is_avoidable && model[on].action() != Action::Create).then_some(Wait { data, on: model.node_id(on)?, through })
}

/// One wait for each module around the data source, and one of its own.
fn possible_waits(analysis: &Analysis, node: NodeId, data: InstanceId) -> Vec<Wait> {
    let all = analysis.waits(node).into_iter();
    let mut waits: Vec<_> =
        all.filter_map(|(through, blocks)| Some(Wait { data, on: *blocks.first()?, through })).collect();
    waits.dedup_by_key(|wait| if let WaitReason::Module(module) = wait.through { Some(module) } else { None });
    waits
}

/// Everything that a resource's arguments draw on. An unknown value that reaches no resource does no harm.
fn used_by_resources(model: &Model) -> FxHashSet<NodeId> {
    let graph = &model.graph;
    let exists = |symbol| !model.of_block(symbol).is_empty();
    let resources = graph.nodes().filter(|(_, node)| node.kind == NodeKind::Resource && exists(&node.symbol));
    let mut stack: Vec<NodeId> = resources.map(|(id, _)| id).collect();
    let mut used = FxHashSet::default();
    while let Some(id) = stack.pop() {
        let targets =
            graph[id].arguments.iter().flat_map(|argument| &argument.references).map(|reference| reference.target);
        stack.extend(targets.filter(|&target| graph[target].kind != NodeKind::Resource && used.insert(target)));
    }
    used
}

fn whole_module(model: &Model, module: NodeId, waits: &[Wait], is_used: bool) -> Finding {
    let call = &model.graph[module];
    let inside = |wait: &Wait| {
        model[wait.data].address.block().strip_prefix(call.symbol.as_str()).unwrap_or_default().trim_start_matches('.')
    };
    let awaited = match model.plan {
        Some(_) => words::list(waits.first().map(|wait| &model.graph[wait.on].symbol)),
        None => {
            words::either(BTreeSet::from_iter(call.depends_on.iter().map(|entry| &model.graph[entry.target].symbol)))
        }
    };
    let message = format!(
        "`depends_on` on `{}` puts off {} until apply whenever {awaited} has any pending change. What uses the result is then unknown, and is updated or even replaced although it may not change.",
        call.symbol,
        words::list(waits.iter().map(inside)),
    );
    let help = "Remove `depends_on` and pass the module a value from what it must wait for, or read the data outside the module and pass that in.";
    let severity = if is_used { Severity::Warning } else { Severity::Note };
    let place = waits.first().map(|wait| wait.through.annotation(model, wait.data, Some(wait.on)));
    let reads = waits.iter().take(3).map(|wait| Annotation::instance(model, wait.data, None, "is read during apply"));
    place
        .into_iter()
        .chain(reads)
        .fold(Finding::new(Problem::DeferredRead(DeferredRead), severity, message, help), Finding::at)
}

fn single(model: &Model, wait: &Wait) -> Finding {
    let (data, on) = (&model[wait.data].address, &model.graph[wait.on].symbol);
    let is_pure = catalog::has_trait(data.kind(), Trait::Pure);
    let (how, help) = match &wait.through {
        WaitReason::Reference(_) if is_pure => (
            "refers directly to",
            "Read the value through a local, which does not wait, unless the provider plans it wrongly, as it does a renamed user's `arn`.",
        ),
        WaitReason::Reference(_) => {
            ("refers directly to", "Use the resource's own attributes in place of the lookup, if it has them.")
        }
        WaitReason::Condition => (
            "has a condition and draws on",
            "Move the condition to a `check` block, or to the resource that uses the result.",
        ),
        WaitReason::DependsOn | WaitReason::Module(_) => (
            "has `depends_on` for",
            "Remove `depends_on`, unless the result really differs once that change is applied.",
        ),
    };
    let message = format!(
        "`{}` {how} `{on}`, so any pending change to that puts the read off until apply, and all that uses it shows as `(known after apply)`.",
        data.block()
    );
    let severity = if model.evidence().has_plan() { Severity::Warning } else { Severity::Note };
    Finding::new(Problem::DeferredRead(DeferredRead), severity, message, help)
        .at(wait.through.annotation(model, wait.data, Some(wait.on)))
        .at(Annotation::node(model, wait.on, None, "is waited for"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::{Inputs, testing};

    const QUEUE: &str = "resource \"aws_sqs_queue\" \"q\" { name = \"q\" }\n";
    const USED: &str =
        "data \"aws_region\" \"r\" {}\nresource \"aws_vpc\" \"v\" { region = data.aws_region.r.region }\n";

    fn severities(root: &str, module: &str) -> Vec<Severity> {
        let root = format!("{QUEUE}{root}");
        let (evaluated, _) = testing::evaluate(&[("main.tf", &root), ("m/main.tf", module)], &Inputs::default(), None);
        check(&Analysis::new(&evaluated.model)).iter().map(|finding| finding.severity).collect()
    }

    fn call(depends_on: &str) -> String {
        format!("module \"m\" {{\n source = \"./m\"\n depends_on = [{depends_on}]\n}}\n")
    }

    #[test]
    fn only_a_direct_reference_waits() {
        let document = |name: &str| format!("data \"aws_iam_policy_document\" \"d\" {{ policy_id = {name} }}\n");
        assert_eq!(severities(&document("aws_sqs_queue.q.name"), ""), [Severity::Note]);
        assert_eq!(severities(&(document("local.n") + "locals { n = aws_sqs_queue.q.name }\n"), ""), []);
    }

    #[test]
    fn a_condition_waits_for_everything_upstream() {
        let root = "locals { n = aws_sqs_queue.q.name }\ndata \"aws_vpc\" \"d\" {\n id = local.n\n lifecycle {\n \
            postcondition {\n condition = true\n error_message = \"x\"\n }\n }\n}\n";
        assert_eq!(severities(root, ""), [Severity::Note]);
    }

    #[test]
    fn a_module_is_a_warning_only_if_a_resource_surely_uses_what_is_held_back() {
        let conditional = "data \"aws_partition\" \"p\" {}\ndata \"aws_region\" \"r\" { count = terraform.workspace == \"a\" ? 1 : 0 }\n\
            resource \"aws_vpc\" \"v\" { region = one(data.aws_region.r[*].region) }\n";
        assert_eq!(severities(&call("aws_sqs_queue.q"), USED), [Severity::Warning]);
        assert_eq!(severities(&call("aws_sqs_queue.q"), conditional), [Severity::Note]);
    }

    #[test]
    fn a_module_waits_for_a_remote_module_but_not_for_a_data_source() {
        let remote = call("module.far") + "module \"far\" { source = \"acme/far/aws\" }\n";
        assert_eq!(severities(&remote, USED), [Severity::Warning]);
        assert_eq!(severities(&(call("data.aws_vpc.d") + "data \"aws_vpc\" \"d\" {}\n"), USED), []);
    }
}
