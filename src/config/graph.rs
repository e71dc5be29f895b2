//! Fills the graph's nodes with what their blocks say: arguments, references, calls and lifecycle.

use rustc_hash::FxHashMap;

use super::inputs::Given;
use super::module::{Item, ItemKind, block_type, flag, listed};
use super::references::{attribute_path, literal_key, resolve, static_name, step_name};
use super::tree::{Call, Tree};
use crate::model::{Argument, ConfigInfo, Graph, Import, Lifecycle, Moved, NodeKind, Reference, Removed, Supply};
use crate::source::Span;
use crate::syntax::{Attribute, Block, Body, Expr, ExprKind, Step, StepKind};
use crate::value::{AttrPath, Key, Text};

/// Arguments that say how a block is wired up, and hold no value.
const WIRING: [&str; 3] = ["provider", "providers", "depends_on"];

pub(super) fn describe(tree: &Tree, given: &Given, graph: &mut Graph, info: &mut ConfigInfo) {
    for (place, call) in tree.calls.iter().enumerate() {
        // A caller comes before the modules that it calls, so its arguments are already there.
        let calling = call.caller.map_or(&[][..], |(parent, item)| &graph[tree.calls[parent].nodes[item]].arguments);
        let places: FxHashMap<Text, usize> =
            calling.iter().enumerate().rev().map(|(place, argument)| (argument.name.clone(), place)).collect();
        for (item, &id) in call.module.items.iter().zip(&call.nodes) {
            let mut reader = Reader { tree, call, info, for_each: Vec::new() };
            if item.kind == ItemKind::Variable {
                let passed = graph[id].module.and_then(|caller| graph[caller].arguments.get(*places.get(&item.name)?));
                let (supply, argument) = match (passed, given.get(&item.name).filter(|_| place == 0)) {
                    (Some(passed), _) => (Supply::Caller, Some(passed.clone())),
                    (_, Some(given)) => {
                        let literal = Argument { span: given.span, is_literal: true, ..Argument::default() };
                        (given.supply.clone(), Some(literal))
                    }
                    _ => match item.body().attribute("default") {
                        Some(default) => (Supply::Default, Some(reader.attribute(default))),
                        None => (Supply::Outside, None),
                    },
                };
                graph[id].kind = NodeKind::Variable(supply);
                graph[id].arguments = argument.map_or_else(Vec::new, |argument| vec![named_value(argument)]);
                continue;
            }
            let node = &mut graph[id];
            if let Some(local) = item.local() {
                node.arguments = vec![named_value(reader.attribute(local))];
                continue;
            }
            node.arguments = match item.kind {
                ItemKind::Output => {
                    item.body().attribute("value").map_or_else(Vec::new, |it| vec![reader.attribute(it)])
                }
                _ => reader.arguments(item.body()),
            };
            node.depends_on = reader.dependencies(listed(item.body(), "depends_on"));
            if let Some(lifecycle) = item.body().blocks_of("lifecycle").next() {
                node.lifecycle = reader.lifecycle(&lifecycle.body);
            }
        }
        describe_settings(call, info);
    }
}

fn named_value(argument: Argument) -> Argument {
    Argument { name: "value".into(), ..argument }
}

fn describe_settings(call: &Call, info: &mut ConfigInfo) {
    let module = &call.module;
    let address = |block: &Block, name| {
        block.body.value(name).and_then(static_name).map(|name| Text::from([call.prefix.as_str(), &name].concat()))
    };
    let versions = module.settings("terraform").filter_map(|block| block.body.value("required_version")?.as_str());
    info.required_version.extend(versions.map(Text::from));
    info.moved.extend(
        module
            .settings("moved")
            .filter_map(|block| Some(Moved { from: address(block, "from")?, to: address(block, "to")? })),
    );
    info.removed.extend(module.settings("removed").filter_map(|block| {
        let destroy = block.body.blocks_of("lifecycle").find_map(|lifecycle| flag(&lifecycle.body, "destroy"));
        Some(Removed { from: address(block, "from")?, destroy: destroy.unwrap_or(true) })
    }));
    info.imports.extend(
        module.settings("import").filter_map(|block| Some(Import { to: address(block, "to")?, span: block.span })),
    );
}

struct Reader<'a> {
    tree: &'a Tree,
    call: &'a Call,
    info: &'a mut ConfigInfo,
    /// What the block's `for_each` refers to.
    for_each: Vec<Reference>,
}

impl Reader<'_> {
    fn arguments(&mut self, body: &Body) -> Vec<Argument> {
        if let Some(for_each) = body.attribute("for_each") {
            self.for_each = self.attribute(for_each).references;
        }
        let mut arguments = Vec::with_capacity(body.attributes.len() + body.blocks.len());
        let attributes = body.attributes.iter().filter(|attribute| !WIRING.contains(&attribute.name.text.as_str()));
        arguments.extend(attributes.map(|attribute| self.attribute(attribute)));
        for block in &body.blocks {
            let argument =
                self.argument(block_type(block).into(), block.span, |reader, found| reader.body(&block.body, found));
            if block.kind.text != "lifecycle" || !argument.references.is_empty() {
                arguments.push(argument);
            }
        }
        arguments
    }

    fn attribute(&mut self, attribute: &Attribute) -> Argument {
        self.argument(attribute.name.text.clone(), attribute.span, |reader, found| {
            reader.expr(&attribute.value, false, found)
        })
    }

    fn argument(&mut self, name: Text, span: Span, read: impl FnOnce(&mut Self, &mut Found)) -> Argument {
        let argument = Argument { name, span: Some(span), is_literal: true, ..Argument::default() };
        let mut found = Found { argument, uses_each: false };
        read(self, &mut found);
        if found.uses_each {
            found.argument.references.extend_from_slice(&self.for_each);
        }
        found.argument
    }

    fn body(&mut self, body: &Body, found: &mut Found) {
        let is_wiring = |name: &str| matches!(name, "ignore_changes" | "replace_triggered_by");
        for attribute in body.attributes.iter().filter(|attribute| !is_wiring(&attribute.name.text)) {
            self.expr(&attribute.value, false, found);
        }
        body.blocks.iter().for_each(|block| self.body(&block.body, found));
    }

    /// `protected` is for where a missing key need not be an error: in `try`, in `can` and behind a condition.
    fn expr(&mut self, expr: &Expr, mut protected: bool, found: &mut Found) {
        if let Some((root, steps)) = expr.as_reference() {
            let known = found.argument.references.len();
            // Most arguments have one reference, and a vector would start with room for four.
            found.argument.references.reserve_exact(usize::from(known == 0));
            self.reference(root, steps, expr.span, &mut found.argument);
            if protected && found.argument.references.get(known).is_some_and(|reference| reference.key != Key::None) {
                self.info.protected_indexes.insert(expr.span);
            }
            found.uses_each |= root == "each";
            found.argument.reads_workspace |= matches!(root, "terraform" | "tofu")
                && matches!(steps.first().and_then(step_name), Some("workspace" | "env"));
            found.argument.is_literal = false;
            if steps.iter().all(|step| step.as_attribute().is_some()) {
                return;
            }
        } else if let ExprKind::Call(call) = &expr.kind {
            if !found.argument.calls.contains(&call.name.text) {
                found.argument.calls.push(call.name.text.clone());
            }
            protected |= matches!(call.name.text.as_str(), "try" | "can");
            found.argument.is_literal = false;
        }
        protected |= matches!(expr.kind, ExprKind::Conditional(_));
        expr.for_each_child(&mut |child| self.expr(child, protected, found));
    }

    fn reference(&self, root: &str, steps: &[Step], span: Span, argument: &mut Argument) {
        let references = &mut argument.references;
        let Some((index, rest)) = resolve(&self.call.module, root, steps) else { return };
        let (key, attribute) = instance_and_attribute(&self.call.module.items[index], rest);
        let reference =
            Reference { target: self.call.nodes[index], key, attribute: attribute.map(Text::from), span: Some(span) };
        let Some(child) = self.call.children.get(&index).map(|&child| &self.tree.calls[child]) else {
            return references.push(reference);
        };
        if attribute.is_none() || (reference.key == Key::None && rest.first().and_then(step_name) != attribute) {
            argument.whole_modules.push(reference.clone());
        }
        let to_output = |output: usize| Reference { target: child.nodes[output], attribute: None, ..reference.clone() };
        match attribute.and_then(|name| child.module.find(ItemKind::Output, "", name)) {
            Some(output) => references.push(to_output(output)),
            None => references.extend(child.module.items_of(ItemKind::Output).map(|(output, _)| to_output(output))),
        }
    }

    /// Here a module stands for everything in it, and not for its outputs.
    fn dependencies(&self, entries: &[Expr]) -> Vec<Reference> {
        let reference = |entry: &Expr| {
            let (index, key, attribute) = match entry.unwrapped().as_reference() {
                Some((root, steps)) => {
                    let (index, rest) = resolve(&self.call.module, root, steps)?;
                    let (key, attribute) = instance_and_attribute(&self.call.module.items[index], rest);
                    (index, key, attribute.map(Text::from))
                }
                None => {
                    let mut names = entry.as_str()?.split('.');
                    let step = |name: &str| Step { kind: StepKind::Attribute(name.into()), span: entry.span };
                    let (root, steps) = (names.next()?, names.map(step).collect::<Vec<_>>());
                    (resolve(&self.call.module, root, &steps)?.0, Key::None, None)
                }
            };
            Some(Reference { target: self.call.nodes[index], key, attribute, span: Some(entry.span) })
        };
        entries.iter().filter_map(reference).collect()
    }

    fn lifecycle(&self, body: &Body) -> Lifecycle {
        let ignores_all = body.value("ignore_changes").and_then(static_name).is_some_and(|name| name == "all");
        let ignored = listed(body, "ignore_changes").iter().filter_map(attribute_path);
        Lifecycle {
            create_before_destroy: flag(body, "create_before_destroy").unwrap_or(false),
            ignore_changes: ignored.chain(ignores_all.then(AttrPath::default)).collect(),
            replace_triggered_by: self.dependencies(listed(body, "replace_triggered_by")),
            has_conditions: !body.blocks.is_empty(),
        }
    }
}

struct Found {
    argument: Argument,
    uses_each: bool,
}

/// What the steps after an item's name pick: an instance by a literal key, and then an attribute.
fn instance_and_attribute<'a>(item: &Item, steps: &'a [Step]) -> (Key, Option<&'a str>) {
    let is_block = matches!(item.kind, ItemKind::Resource(_) | ItemKind::Call);
    let is_repeated = || ["count", "for_each"].iter().any(|name| item.body().attribute(name).is_some());
    match steps {
        [Step { kind: StepKind::Splat(each), .. }, ..] => (Key::None, each.first().and_then(step_name)),
        [first, rest @ ..] if is_block && is_repeated() => {
            (literal_key(first).unwrap_or_default(), rest.first().and_then(step_name))
        }
        _ => (Key::None, steps.first().and_then(step_name)),
    }
}
