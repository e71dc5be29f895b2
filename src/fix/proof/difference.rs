//! Finds what differs between a config and its fixed form, beyond what the fixes declare.
//!
//! An argument is the same if its value is the same term on both sides. Where the values cannot tell, it is the same if
//! its source is unchanged and all that it refers to is the same.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use super::Doubt;
use super::declared::Declarations;
use crate::config::{Evaluated, block_type};
use crate::fix::intent::Change;
use crate::fix::root_inputs::RootInputs;
use crate::model::{Instance, NodeId, NodeKind, Reference};
use crate::source::Span;
use crate::value::{Key, Sameness, Term, Text, Value};

/// A chain of references that no value cuts short is followed this far.
const MAX_DEPTH: usize = 100;
/// The arguments that decide which instances a block has.
const REPETITION: [&str; 3] = ["count", "for_each", "lifecycle.enabled"];

/// The place in the old config whose edit may have changed a value.
#[derive(Clone, Copy)]
struct Culprit(Option<Span>);

type Verdict = Result<(), Culprit>;

/// One block in the two configs.
#[derive(Clone, Copy)]
struct Pair {
    old: NodeId,
    new: NodeId,
}

pub fn doubts(before: &Evaluated, after: &Evaluated, declarations: &Declarations) -> Vec<Doubt> {
    let mut comparison = Comparison { before, after, declarations, verdicts: FxHashMap::default(), depth: 0 };
    let mut doubts = Vec::new();
    for (old, _) in before.model.graph.nodes() {
        if is_deployed(before, old) {
            doubts.extend(comparison.block(old));
        }
    }
    for (new, node) in after.model.graph.nodes() {
        let is_new = before.model.graph.find(&node.symbol).is_none();
        if is_new && is_deployed(after, new) && !declarations.has(&after.model, new, &Change::Adds) {
            doubts.push(Doubt { fix_positions: Vec::new(), risk: format!("It also adds `{}`.", node.symbol) });
        }
    }
    let providers: FxHashMap<_, _> = after.model.providers.iter().map(|new| (&new.name, &new.arguments)).collect();
    for old in &before.model.providers {
        if providers.get(&old.name).is_some_and(|&arguments| *arguments != old.arguments) {
            let risk = format!("It may also change the configuration of the provider `{}`.", old.name);
            doubts.push(Doubt { fix_positions: Vec::new(), risk });
        }
    }
    doubts
}

/// Locals, variables and a module's outputs matter only through what reads them.
fn is_deployed(config: &Evaluated, id: NodeId) -> bool {
    let node = &config.model.graph[id];
    match node.kind {
        NodeKind::Resource | NodeKind::Data | NodeKind::Module => true,
        NodeKind::Output => node.module.is_none(),
        NodeKind::Local | NodeKind::Variable(_) => false,
    }
}

struct Comparison<'a> {
    before: &'a Evaluated,
    after: &'a Evaluated,
    declarations: &'a Declarations<'a>,
    /// By the old node and the argument's name.
    verdicts: FxHashMap<(NodeId, Text), Verdict>,
    depth: usize,
}

impl<'a> Comparison<'a> {
    /// The first undeclared difference in a block.
    fn block(&mut self, old: NodeId) -> Option<Doubt> {
        let node = &self.before.model.graph[old];
        let Some(pair) = self.pair(old) else {
            if self.declares(old, &Change::Removes) {
                return None;
            }
            return Some(self.doubt(Culprit(node.span), format!("It also removes `{}`.", node.symbol)));
        };
        let is_rekeyed = self.declares(old, &Change::Rekeys);
        if !is_rekeyed && let Err(culprit) = self.instances(pair) {
            let inputs = self.inputs_behind(pair, &REPETITION);
            return Some(
                self.doubt(culprit, inputs.describe_risk(&format!("change which instances `{}` has", node.symbol))),
            );
        }
        for name in self.argument_names(pair) {
            let is_setting = name.starts_with("lifecycle") || name == "provider";
            let is_declared = self.declares(old, &Change::Sets(name.clone())) || (is_rekeyed && !is_setting);
            if is_declared || REPETITION.contains(&name.as_str()) || self.is_module_input(old, &name) {
                continue;
            }
            if let Err(culprit) = self.argument(pair, &name) {
                let inputs = self.inputs_behind(pair, &[&name]);
                return Some(
                    self.doubt(culprit, inputs.describe_risk(&format!("change `{name}` of `{}`", node.symbol))),
                );
            }
        }
        None
    }

    fn inputs_behind(&self, pair: Pair, arguments: &[&str]) -> RootInputs {
        let mut inputs = RootInputs::behind(&self.before.model, pair.old, arguments);
        inputs.add(RootInputs::behind(&self.after.model, pair.new, arguments));
        inputs
    }

    fn doubt(&self, culprit: Culprit, risk: String) -> Doubt {
        let fix_positions = culprit.0.map(|span| self.declarations.fixes_editing(&self.before.model, span));
        Doubt { fix_positions: fix_positions.unwrap_or_default(), risk }
    }

    fn declares(&self, old: NodeId, change: &Change) -> bool {
        self.declarations.has(&self.before.model, old, change)
    }

    fn pair(&self, old: NodeId) -> Option<Pair> {
        let new = self.after.model.graph.find(&self.before.model.graph[old].symbol)?;
        Some(Pair { old, new })
    }

    /// The input of a module that could be read is judged where the module uses it.
    fn is_module_input(&self, old: NodeId, name: &str) -> bool {
        let graph = &self.before.model.graph;
        graph[old].kind == NodeKind::Module && graph.find(&format!("{}.var.{name}", graph[old].symbol)).is_some()
    }

    fn argument_names(&self, pair: Pair) -> BTreeSet<Text> {
        sources(self.before, pair.old).into_keys().chain(sources(self.after, pair.new).into_keys()).collect()
    }

    /// Whether a block has the same instances, under the same conditions.
    fn instances(&mut self, pair: Pair) -> Verdict {
        let is_proved = match self.before.model.graph[pair.old].kind {
            NodeKind::Module => self.has_same_module_instances(pair),
            _ => self.has_same_resource_instances(pair),
        };
        if is_proved { Ok(()) } else { self.repetition(pair) }
    }

    fn has_same_module_instances(&self, pair: Pair) -> bool {
        let (old, new) = (self.before.values.instances(pair.old), self.after.values.instances(pair.new));
        // One instance stands for all where the keys are not known, and that says nothing about the keys.
        let are_keys_known = old.iter().all(|instances| !instances.is_unknown());
        are_keys_known && self.are_same_lists(old, new)
    }

    fn has_same_resource_instances(&self, pair: Pair) -> bool {
        let Some(instances) = self.paired_instances(pair) else { return false };
        instances.iter().all(|(old, new)| {
            let (old_tests, new_tests) = (&old.guard.0, &new.guard.0);
            *old.address.key() != Key::Any
                && old.provider == new.provider
                && old_tests.len() == new_tests.len()
                && old_tests.iter().zip(new_tests).all(|(old, new)| old.1 == new.1 && is_same_value(&old.0, &new.0))
        })
    }

    /// Each instance before and after. `None` if one comes or goes, or if some may not have been evaluated.
    fn paired_instances(&self, pair: Pair) -> Option<Vec<(&'a Instance, &'a Instance)>> {
        let (before, after) = (&self.before.model, &self.after.model);
        let symbol = &before.graph[pair.old].symbol;
        let is_ephemeral = self.before.tree.declaration(pair.old)?.block.kind.text == "ephemeral";
        if is_ephemeral || !self.is_whole() || before.of_block(symbol).len() != after.of_block(symbol).len() {
            return None;
        }
        let mut pairs = Vec::new();
        for &id in before.of_block(symbol) {
            let address = before[id].address.as_str();
            let new = after.find(address).or_else(|| after.find(self.declarations.moved_to(address)?))?;
            pairs.push((&before[id], &after[new]));
        }
        Some(pairs)
    }

    fn is_whole(&self) -> bool {
        self.before.values.is_whole && self.after.values.is_whole
    }

    fn repetition(&mut self, pair: Pair) -> Verdict {
        for name in REPETITION {
            self.argument(pair, name)?;
        }
        Ok(())
    }

    fn argument(&mut self, pair: Pair, name: &str) -> Verdict {
        let key = (pair.old, Text::from(name));
        if let Some(verdict) = self.verdicts.get(&key) {
            return *verdict;
        }
        // In a cycle of references, nothing is proved.
        self.verdicts.insert(key.clone(), Err(Culprit(None)));
        if self.depth == MAX_DEPTH {
            return Err(Culprit(None));
        }
        self.depth += 1;
        let verdict = self.compare_argument(pair, name);
        self.depth -= 1;
        self.verdicts.insert(key, verdict);
        verdict
    }

    fn compare_argument(&mut self, pair: Pair, name: &str) -> Verdict {
        if self.has_same_values(pair, name) {
            return Ok(());
        }
        let old_spans = sources(self.before, pair.old).remove(name).unwrap_or_default();
        let new_spans = sources(self.after, pair.new).remove(name).unwrap_or_default();
        if old_spans.iter().any(|&span| self.declarations.respells(&self.before.model, span)) {
            return Ok(());
        }
        let node = &self.before.model.graph[pair.old];
        if !words(self.before, &old_spans).eq(words(self.after, &new_spans)) {
            // The edit that adds an argument, or one more nested block, lies outside the old ones.
            let place = if old_spans.len() == 1 { old_spans.first().copied() } else { node.span };
            return Err(Culprit(place));
        }
        if old_spans.is_empty() {
            return Ok(());
        }

        // The graph files everything in a `lifecycle` block under that name.
        let graph_name = name.split('.').next().unwrap_or(name);
        for argument in node.arguments.iter().filter(|argument| argument.name == graph_name) {
            for reference in &argument.references {
                self.reference(reference)?;
            }
        }
        // `each` and `count.index` come from these.
        if !REPETITION.contains(&name) {
            self.repetition(pair)?;
        }
        match node.module.and_then(|call| self.pair(call)) {
            Some(call) => self.repetition(call),
            None => Ok(()),
        }
    }

    /// Whether a reference gives the same value.
    fn reference(&mut self, reference: &Reference) -> Verdict {
        let target = &self.before.model.graph[reference.target];
        let pair = self.pair(reference.target).ok_or(Culprit(target.span))?;
        if !target.is_resource_or_data() && target.kind != NodeKind::Module {
            return self.argument(pair, "value");
        }
        self.instances(pair)?;
        match &reference.attribute {
            // An attribute that the provider computes is written on neither side, and so counts as the same.
            Some(attribute) => self.argument(pair, attribute),
            None => {
                for name in self.argument_names(pair) {
                    if !name.starts_with("lifecycle") && !REPETITION.contains(&name.as_str()) {
                        self.argument(pair, &name)?;
                    }
                }
                Ok(())
            }
        }
    }

    fn has_same_values(&self, pair: Pair, name: &str) -> bool {
        if let (Some(old), Some(new)) = (self.before.values.get(pair.old, name), self.after.values.get(pair.new, name))
        {
            return self.are_same_lists(old, new);
        }
        if !self.before.model.graph[pair.old].is_resource_or_data() {
            return false;
        }
        let Some(instances) = self.paired_instances(pair) else { return false };
        instances.iter().all(|(old, new)| {
            // What Terraform reads itself, such as a provisioner, is not among the evaluated arguments.
            let [old, new] = [old, new].map(|instance| instance.declared.as_ref()?.as_map()?.get(name));
            old.zip(new).is_some_and(|(old, new)| is_same_value(old, new))
        })
    }

    fn are_same_lists(&self, old: &[Value], new: &[Value]) -> bool {
        self.is_whole() && are_same_values(old, new)
    }
}

/// Where each argument, nested block and lifecycle setting of a node is written. `depends_on` only orders.
fn sources(config: &Evaluated, id: NodeId) -> BTreeMap<Text, Vec<Span>> {
    let mut sources: BTreeMap<Text, Vec<Span>> = BTreeMap::new();
    let node = &config.model.graph[id];
    if !node.is_resource_or_data() && node.kind != NodeKind::Module {
        sources.insert("value".into(), node.arguments.iter().filter_map(|argument| argument.span).collect());
        return sources;
    }
    let Some(declaration) = config.tree.declaration(id) else { return sources };
    let body = &declaration.block.body;
    for attribute in body.attributes.iter().filter(|attribute| attribute.name.text != "depends_on") {
        sources.entry(attribute.name.text.clone()).or_default().push(attribute.span);
    }
    for block in &body.blocks {
        if block.kind.text != "lifecycle" {
            sources.entry(block_type(block).into()).or_default().push(block.span);
            continue;
        }
        let settings = block.body.attributes.iter().map(|setting| (&setting.name.text, setting.span));
        let conditions = block.body.blocks.iter().map(|condition| (&condition.kind.text, condition.span));
        for (name, span) in settings.chain(conditions) {
            sources.entry(format!("lifecycle.{name}").into()).or_default().push(span);
        }
    }
    sources
}

/// The source of some spans without its alignment, which an edit beside them may change.
fn words<'a>(config: &'a Evaluated, spans: &'a [Span]) -> impl Iterator<Item = &'a str> {
    let text = |span: &Span| Some(config.model.config.as_ref()?.files.get(&span.file)?.1.slice(*span));
    spans.iter().filter_map(text).flat_map(str::split_whitespace)
}

fn are_same_values(old: &[Value], new: &[Value]) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_same_value(old, new))
}

/// Unlike [`Value::compare`], this takes `timestamp()` on both sides for the same, and ignores when a value is known.
fn is_same_value(old: &Value, new: &Value) -> bool {
    if old == new && old.identifies() {
        return true;
    }
    match (old, new) {
        (Value::Unknown(old), Value::Unknown(new)) => match (old.term(), new.term()) {
            (Term::Input(_) | Term::Attribute { .. }, _) => old.term() == new.term(),
            (Term::Concat(old), Term::Concat(new)) => are_same_values(old, new),
            (Term::Call { operator, args }, Term::Call { operator: new_operator, args: new_args }) => {
                operator == new_operator && are_same_values(args, new_args)
            }
            _ => false,
        },
        (Value::List(old), Value::List(new)) | (Value::Set(old), Value::Set(new)) => are_same_values(old, new),
        (Value::Map(old), Value::Map(new)) => {
            old.keys().eq(new.keys()) && old.values().zip(new.values()).all(|(old, new)| is_same_value(old, new))
        }
        (Value::Json(old), Value::Json(new)) => is_same_value(old, new),
        _ => old.compare(new) == Sameness::Same,
    }
}
