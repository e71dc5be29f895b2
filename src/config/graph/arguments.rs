//! Reads from the syntax of an argument what it refers to and which functions it calls.

use super::picked_key_and_attribute;
use crate::config::blocks::block_type;
use crate::config::declaration::DeclarationKind;
use crate::config::references::{resolve, step_name};
use crate::config::tree::{ModuleCall, Tree};
use crate::model::{Argument, ConfigInfo, Reference};
use crate::source::Span;
use crate::syntax::{Attribute, Block, Body, Expr, ExprKind, Step};
use crate::value::{Key, Text};

/// These hold names that Terraform does not evaluate, so they are no arguments of the node.
const UNEVALUATED_ARGUMENTS: [&str; 3] = ["provider", "providers", "depends_on"];
const UNEVALUATED_LIFECYCLE_ARGUMENTS: [&str; 2] = ["ignore_changes", "replace_triggered_by"];

/// Whether a missing key is certain to be an error where an expression stands.
#[derive(Clone, Copy, PartialEq)]
enum Protection {
    Unprotected,
    /// Inside `try`, `can` or a conditional, which may catch the error or never take the arm that has it.
    Protected,
}

/// An argument while its expressions are read.
struct Draft {
    argument: Argument,
    uses_each: bool,
}

impl Draft {
    /// The argument counts as a literal until a reference or a function call is met.
    fn new(name: Text, span: Span) -> Draft {
        Draft {
            argument: Argument { name, span: Some(span), is_literal: true, ..Argument::default() },
            uses_each: false,
        }
    }
}

/// Reads the arguments of one declaration.
pub(super) struct ArgumentReader<'a> {
    tree: &'a Tree,
    call: &'a ModuleCall,
    info: &'a mut ConfigInfo,
    /// What the block's `for_each` refers to. An argument that uses `each` refers to the same.
    for_each_references: Vec<Reference>,
}

impl<'a> ArgumentReader<'a> {
    pub fn new(tree: &'a Tree, call: &'a ModuleCall, info: &'a mut ConfigInfo) -> ArgumentReader<'a> {
        ArgumentReader { tree, call, info, for_each_references: Vec::new() }
    }

    /// One argument for each attribute and each nested block of a resource or a module call.
    pub fn read_block_arguments(&mut self, body: &Body) -> Vec<Argument> {
        if let Some(for_each) = body.attribute("for_each") {
            self.for_each_references = self.read_attribute(for_each).references;
        }
        let mut arguments = Vec::with_capacity(body.attributes.len() + body.blocks.len());
        for attribute in &body.attributes {
            if !UNEVALUATED_ARGUMENTS.contains(&attribute.name.text.as_str()) {
                arguments.push(self.read_attribute(attribute));
            }
        }
        for block in &body.blocks {
            let argument = self.read_nested_block(block);
            // A `lifecycle` block is an argument only for the sake of what its conditions refer to.
            if block.kind.text != "lifecycle" || !argument.references.is_empty() {
                arguments.push(argument);
            }
        }
        arguments
    }

    pub fn read_attribute(&mut self, attribute: &Attribute) -> Argument {
        let mut draft = Draft::new(attribute.name.text.clone(), attribute.span);
        self.scan_expr(&attribute.value, Protection::Unprotected, &mut draft);
        self.finish(draft)
    }

    fn read_nested_block(&mut self, block: &Block) -> Argument {
        let mut draft = Draft::new(block_type(block).into(), block.span);
        self.scan_body(&block.body, &mut draft);
        self.finish(draft)
    }

    fn finish(&self, mut draft: Draft) -> Argument {
        if draft.uses_each {
            draft.argument.references.extend_from_slice(&self.for_each_references);
        }
        draft.argument
    }

    fn scan_body(&mut self, body: &Body, draft: &mut Draft) {
        for attribute in &body.attributes {
            if !UNEVALUATED_LIFECYCLE_ARGUMENTS.contains(&attribute.name.text.as_str()) {
                self.scan_expr(&attribute.value, Protection::Unprotected, draft);
            }
        }
        for block in &body.blocks {
            self.scan_body(&block.body, draft);
        }
    }

    fn scan_expr(&mut self, expr: &Expr, protection: Protection, draft: &mut Draft) {
        if let Some((root, steps)) = expr.as_reference() {
            self.scan_reference(root, steps, expr.span, protection, draft);
            // Only a key in brackets can hold further references.
            if steps.iter().all(|step| step.as_attribute().is_some()) {
                return;
            }
        } else if let ExprKind::Call(call) = &expr.kind {
            draft.argument.is_literal = false;
            if !draft.argument.calls.contains(&call.name.text) {
                draft.argument.calls.push(call.name.text.clone());
            }
        }
        let inner_protection = if protects_its_operands(expr) { Protection::Protected } else { protection };
        expr.for_each_child(&mut |child| self.scan_expr(child, inner_protection, draft));
    }

    fn scan_reference(&mut self, root: &str, steps: &[Step], span: Span, protection: Protection, draft: &mut Draft) {
        draft.uses_each |= root == "each";
        draft.argument.reads_workspace |= is_workspace(root, steps);
        draft.argument.is_literal = false;

        let count_before = draft.argument.references.len();
        self.add_references(root, steps, span, &mut draft.argument);
        let first_added = draft.argument.references.get(count_before);
        if protection == Protection::Protected && first_added.is_some_and(|reference| reference.key != Key::None) {
            self.info.protected_indexes.insert(span);
        }
    }

    /// Adds what one reference leads to. A reference to a module leads to the output that it names, or else to all of
    /// the outputs.
    fn add_references(&self, root: &str, steps: &[Step], span: Span, argument: &mut Argument) {
        let Some((target, rest)) = resolve(&self.call.module, root, steps) else { return };
        let (key, attribute) = picked_key_and_attribute(&self.call.module[target], rest);
        let reference =
            Reference { target: self.call.node(target), key, attribute: attribute.map(Text::from), span: Some(span) };
        let Some(child) = self.call.child(target) else {
            argument.references.push(reference);
            return;
        };

        // In `module.app[*].id` and `module.app[each.key].id`, Terraform depends on the whole module.
        let picks_any_instance = reference.key == Key::None && rest.first().and_then(step_name) != attribute;
        if attribute.is_none() || picks_any_instance {
            argument.whole_modules.push(reference.clone());
        }
        let child = &self.tree[child];
        if let Some(output) = attribute.and_then(|name| child.module.find(DeclarationKind::Output, name)) {
            argument.references.push(Reference { target: child.node(output), attribute: None, ..reference });
            return;
        }
        for (output, _) in child.module.declarations_of(DeclarationKind::Output) {
            argument.references.push(Reference { target: child.node(output), attribute: None, ..reference.clone() });
        }
    }
}

fn protects_its_operands(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Call(call) => matches!(call.name.text.as_str(), "try" | "can"),
        ExprKind::Conditional(_) => true,
        _ => false,
    }
}

/// `terraform.env` is the old name of `terraform.workspace`.
fn is_workspace(root: &str, steps: &[Step]) -> bool {
    matches!(root, "terraform" | "tofu") && matches!(steps.first().and_then(step_name), Some("workspace" | "env"))
}
