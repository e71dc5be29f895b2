//! Follows a value back through locals, variables, outputs and loops to the literals that it is made of.
//!
//! For `password = local.login.secret`, it reaches the `"hunter2"` in `login = { user = "app", secret = "hunter2" }`.
//! Nothing is evaluated, so both branches of a conditional are followed.
//!
//! Every `follow_` method takes the `path` of the part of the value that matters, and the `secrecy` of the place where
//! that part ends up.

mod expressions;
mod references;

use rustc_hash::{FxHashMap, FxHashSet};

use super::literals::SensitiveLiterals;
use super::path::{PathStep, path_inside};
use super::scope::{Binding, Scope};
use super::secrecy::Secrecy;
use crate::config::blocks::block_type;
use crate::config::inputs::RootAssignments;
use crate::config::module::DeclarationId;
use crate::config::references::static_name;
use crate::config::tree::{CallId, Tree};
use crate::source::Span;
use crate::syntax::{Block, Body, Expr};

/// A longer path is cut, which can only mask more.
const MAX_PATH_LENGTH: usize = 6;
/// A definition that is reached with more different paths is followed whole, which can only mask more.
const MAX_PATHS_PER_DEFINITION: usize = 32;

/// A walk through the config that collects the literals behind the values that it is given.
pub struct Flow<'a> {
    tree: &'a Tree,
    assignments: &'a RootAssignments,
    /// Definitions are queued and not followed by recursion, since a chain of locals can be longer than the stack
    /// allows.
    pending_definitions: Vec<PendingDefinition<'a>>,
    /// The paths that each definition was already queued with. This ends cycles and keeps the walk near linear.
    queued_paths: FxHashMap<DefinitionKey, Vec<Vec<PathStep>>>,
    pending_data_sources: Vec<(CallId, DeclarationId)>,
    queued_data_sources: FxHashSet<(CallId, DeclarationId)>,
    literals: SensitiveLiterals,
}

/// An expression that a reference leads to, and that is still to be followed.
struct PendingDefinition<'a> {
    expr: &'a Expr,
    scope: Scope<'a>,
    path: Vec<PathStep>,
    secrecy: Secrecy,
}

#[derive(PartialEq, Eq, Hash)]
struct DefinitionKey {
    call: CallId,
    span: Span,
    secrecy: Secrecy,
}

impl<'a> Flow<'a> {
    pub fn new(tree: &'a Tree, assignments: &'a RootAssignments) -> Flow<'a> {
        Flow {
            tree,
            assignments,
            pending_definitions: Vec::new(),
            queued_paths: FxHashMap::default(),
            pending_data_sources: Vec::new(),
            queued_data_sources: FxHashSet::default(),
            literals: SensitiveLiterals::default(),
        }
    }

    /// Follows everything that is still queued.
    pub fn finish(mut self) -> SensitiveLiterals {
        loop {
            if let Some(PendingDefinition { expr, scope, path, secrecy }) = self.pending_definitions.pop() {
                self.follow_expression(expr, &scope, &path, secrecy);
            } else if let Some((call, data_source)) = self.pending_data_sources.pop() {
                let body = self.tree[call].module[data_source].body();
                // Even where the result is a secret, most arguments of a template or a policy document are not.
                self.follow_body(body, &Scope::of_block(call, body), &[], Secrecy::Unproven);
            } else {
                return self.literals;
            }
        }
    }

    /// Follows the arguments and nested blocks at a path, or all of them if it is empty.
    pub fn follow_body(&mut self, body: &'a Body, scope: &Scope<'a>, path: &[PathStep], secrecy: Secrecy) {
        for attribute in &body.attributes {
            let name = attribute.name.text.as_str();
            let makes_instances = matches!(name, "count" | "for_each");
            if !makes_instances {
                self.follow_member(name, &attribute.value, scope, path, secrecy);
            }
        }
        for block in &body.blocks {
            if let Some(inner_path) = path_inside(path, block_type(block)) {
                self.follow_nested_block(block, scope, inner_path, secrecy.inside(block_type(block)));
            }
        }
    }

    fn follow_nested_block(&mut self, block: &'a Block, scope: &Scope<'a>, path: &[PathStep], secrecy: Secrecy) {
        if block.kind.text == "dynamic"
            && let Some(collection) = block.body.value("for_each")
            && let Some(content) = block.body.blocks_of("content").next()
        {
            let iterator = block.body.value("iterator").and_then(static_name).unwrap_or(block_type(block).into());
            let content_scope = scope.with_loop(iterator, Binding::KeyAndValue, collection);
            self.follow_body(&content.body, &content_scope, path, secrecy);
        } else {
            self.follow_body(&block.body, scope, path, secrecy);
        }
    }

    /// Follows an argument of a block or an item of an object, if the path leads into it.
    fn follow_member(&mut self, name: &str, value: &'a Expr, scope: &Scope<'a>, path: &[PathStep], secrecy: Secrecy) {
        let Some(inner_path) = path_inside(path, name) else { return };
        if !inner_path.is_empty() {
            // The key of a collection's element is the user's own word, and says nothing of a part inside the element.
            self.follow_expression(value, scope, inner_path, secrecy);
        } else if let Some(member_secrecy) = secrecy.of_member(name, value) {
            self.follow_expression(value, scope, inner_path, member_secrecy);
        }
    }

    /// Queues an expression, unless it was already queued with a path that covers this one.
    fn queue_definition(&mut self, expr: &'a Expr, scope: Scope<'a>, path: &[PathStep], secrecy: Secrecy) {
        let key = DefinitionKey { call: scope.call, span: expr.span, secrecy };
        let earlier_paths = self.queued_paths.entry(key).or_default();
        let max_length = if earlier_paths.len() < MAX_PATHS_PER_DEFINITION { MAX_PATH_LENGTH } else { 0 };
        let path = path.get(..max_length).unwrap_or(path);
        if earlier_paths.iter().any(|earlier| path.starts_with(earlier)) {
            return;
        }
        earlier_paths.push(path.to_vec());
        self.pending_definitions.push(PendingDefinition { expr, scope, path: path.to_vec(), secrecy });
    }

    fn queue_data_source(&mut self, call: CallId, data_source: DeclarationId) {
        if self.queued_data_sources.insert((call, data_source)) {
            self.pending_data_sources.push((call, data_source));
        }
    }
}
