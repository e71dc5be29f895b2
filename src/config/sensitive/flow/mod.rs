//! Follows a value back through locals, variables, outputs and loops to the literals that it is made of.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::catalog::{self, Trait};
use crate::config::blocks::block_type;
use crate::config::declaration::DeclarationKind;
use crate::config::inputs::{AssignedValue, RootAssignments};
use crate::config::module::DeclarationId;
use crate::config::references::{resolve, static_name, step_name};
use crate::config::tree::{CallId, DeclarationInCall, Tree};
use crate::source::Span;
use crate::syntax::{Block, Body, Call, Expr, ExprKind, For, Step, StepKind, TemplatePart};
use crate::value::{Mode, NameHint, Text, is_ordinary};

/// A longer path is cut, and a definition that is asked for more parts is followed whole. Both only mask more.
const MAX_PATH: usize = 6;
const MAX_PARTS: usize = 32;
/// Functions whose result has the members that their arguments have.
const KEEP_MEMBERS: &str = "coalesce coalescelist compact concat distinct flatten jsonencode merge nonsensitive \
    sensitive tolist tomap toset try values yamlencode";

/// What is known of the place that a value ends up in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Secrecy {
    /// Nothing shows that Terraform would print it. Only ordinary text is shown.
    Unproven,
    /// The same, under a name that suggests a secret.
    Suspect,
    /// Terraform hides it, or its name says that it is a secret.
    Hidden,
    /// The config calls it sensitive, which covers its keys too.
    Marked,
    /// It is inside `nonsensitive()`, so its keys may be in addresses that Terraform prints.
    Released,
}

impl Secrecy {
    fn is_certain(self) -> bool {
        matches!(self, Secrecy::Hidden | Secrecy::Marked)
    }

    /// The secrecy of a named member. `None` for a literal whose name shows it to be harmless, like `tenant_id`.
    fn of_member(self, name: &str, value: &Expr) -> Option<Secrecy> {
        if !matches!(self, Secrecy::Unproven | Secrecy::Suspect) {
            return Some(self);
        }
        match NameHint::of(name) {
            NameHint::Secret => Some(Secrecy::Hidden),
            NameHint::Suspect => Some(Secrecy::Suspect),
            NameHint::Describes if value.as_str().is_some() && name != "secret_id" => None,
            NameHint::Describes => Some(Secrecy::Unproven),
            NameHint::Neutral => Some(self),
        }
    }

    /// The secrecy of the arguments in a block or a resource with this name.
    pub fn inside(self, name: &str) -> Secrecy {
        let hints_at_secret = matches!(NameHint::of(name), NameHint::Secret | NameHint::Suspect);
        if self == Secrecy::Unproven && hints_at_secret { Secrecy::Suspect } else { self }
    }
}

/// One step into a value. A name passes through lists, as the catalog's paths do.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    Name(Text),
    Any,
}

/// What names mean where an expression stands.
#[derive(Clone)]
pub struct Scope<'a> {
    call: CallId,
    innermost: Option<Rc<Loop<'a>>>,
}

struct Loop<'a> {
    name: Text,
    collection: &'a Expr,
    /// Whether the name stands for a `key` and a `value`, as `each` does, and not for the element itself.
    is_iterator: bool,
    outer: Scope<'a>,
}

impl<'a> Scope<'a> {
    pub fn of_module(call: CallId) -> Scope<'a> {
        Scope { call, innermost: None }
    }

    /// Inside a resource or a `module` block.
    pub fn of_block(call: CallId, body: &'a Body) -> Scope<'a> {
        let scope = Scope::of_module(call);
        match body.value("for_each") {
            Some(collection) => scope.with_loop("each".into(), collection, true),
            None => scope,
        }
    }

    fn with_loop(&self, name: Text, collection: &'a Expr, is_iterator: bool) -> Scope<'a> {
        Scope { call: self.call, innermost: Some(Rc::new(Loop { name, collection, is_iterator, outer: self.clone() })) }
    }

    fn find_loop(&self, name: &str) -> Option<&Loop<'a>> {
        let mut loops = std::iter::successors(self.innermost.as_deref(), |it| it.outer.innermost.as_deref());
        loops.find(|it| it.name == name)
    }
}

/// A literal that is masked unless the plan shows it.
pub struct Doubtful {
    pub span: Span,
    pub text: Text,
}

#[derive(Default)]
pub struct Found {
    pub spans: Vec<Span>,
    pub doubtful: Vec<Doubtful>,
    /// The hidden texts that are distinct enough to be looked for everywhere.
    pub secrets: Vec<Text>,
    pub marked_keys: FxHashSet<Text>,
    pub released_keys: FxHashSet<Text>,
}

struct Definition<'a> {
    expr: &'a Expr,
    scope: Scope<'a>,
    path: Vec<Part>,
    secrecy: Secrecy,
}

pub struct Flow<'a> {
    tree: &'a Tree,
    assignments: &'a RootAssignments,
    /// Definitions wait here, since a chain of locals can be longer than the stack is deep.
    waiting: Vec<Definition<'a>>,
    followed: FxHashMap<(CallId, Span, Secrecy), Vec<Vec<Part>>>,
    followed_data: FxHashSet<(CallId, DeclarationId)>,
    waiting_data: Vec<(CallId, DeclarationId)>,
    found: Found,
}

impl<'a> Flow<'a> {
    pub fn new(tree: &'a Tree, assignments: &'a RootAssignments) -> Flow<'a> {
        Flow {
            tree,
            assignments,
            waiting: Vec::new(),
            followed: FxHashMap::default(),
            followed_data: FxHashSet::default(),
            waiting_data: Vec::new(),
            found: Found::default(),
        }
    }

    pub fn finish(mut self) -> Found {
        loop {
            if let Some(Definition { expr, scope, path, secrecy }) = self.waiting.pop() {
                self.expression(expr, &scope, &path, secrecy);
            } else if let Some((call, index)) = self.waiting_data.pop() {
                let body = self.tree[call].module[index].body();
                self.body(body, &Scope::of_block(call, body), &[], Secrecy::Unproven);
            } else {
                return self.found;
            }
        }
    }

    /// Follows the arguments and nested blocks at a path, or all of them if it is empty.
    pub fn body(&mut self, body: &'a Body, scope: &Scope<'a>, path: &[Part], secrecy: Secrecy) {
        for attribute in &body.attributes {
            let name = attribute.name.text.as_str();
            let makes_instances = matches!(name, "count" | "for_each");
            if !makes_instances {
                self.member(name, &attribute.value, scope, path, secrecy);
            }
        }
        for block in &body.blocks {
            if let Some(rest) = rest_after(path, block_type(block)) {
                self.nested_block(block, scope, rest, secrecy.inside(block_type(block)));
            }
        }
    }

    fn nested_block(&mut self, block: &'a Block, scope: &Scope<'a>, path: &[Part], secrecy: Secrecy) {
        let content = block.body.blocks_of("content").next();
        match (block.kind.text.as_str(), block.body.value("for_each"), content) {
            ("dynamic", Some(collection), Some(content)) => {
                let iterator = block.body.value("iterator").and_then(static_name);
                let scope = scope.with_loop(iterator.unwrap_or(block_type(block).into()), collection, true);
                self.body(&content.body, &scope, path, secrecy);
            }
            _ => self.body(&block.body, scope, path, secrecy),
        }
    }

    pub fn member(&mut self, name: &str, value: &'a Expr, scope: &Scope<'a>, path: &[Part], secrecy: Secrecy) {
        let Some(rest) = rest_after(path, name) else { return };
        // The key of a collection's element is the user's own word, and says nothing of a part inside the element.
        let secrecy = if rest.is_empty() { secrecy.of_member(name, value) } else { Some(secrecy) };
        if let Some(secrecy) = secrecy {
            self.expression(value, scope, rest, secrecy);
        }
    }

    pub fn expression(&mut self, expr: &'a Expr, scope: &Scope<'a>, path: &[Part], secrecy: Secrecy) {
        if path.is_empty() && secrecy.is_certain() && !self.is_masked(expr.span) && holds_literal(expr) {
            self.found.spans.push(expr.span);
        }
        match &expr.kind {
            ExprKind::Null | ExprKind::Bool(_) => {}
            ExprKind::String(text) | ExprKind::Number(text) => self.literal(expr.span, text, secrecy),
            ExprKind::Variable(name) => self.reference(name, &[], scope, path, secrecy),
            ExprKind::Traversal(base, steps) => match &base.kind {
                ExprKind::Variable(name) => self.reference(name, steps, scope, path, secrecy),
                _ => self.expression(base, scope, &path_through(steps, path), secrecy),
            },
            ExprKind::Parens(inner) => self.expression(inner, scope, path, secrecy),
            // The condition picks the value and is no part of it.
            ExprKind::Conditional(choice) => {
                self.expression(&choice.then, scope, path, secrecy);
                self.expression(&choice.otherwise, scope, path, secrecy);
            }
            ExprKind::Tuple(items) => {
                for item in items {
                    self.expression(item, scope, path.strip_prefix(&[Part::Any]).unwrap_or(path), secrecy);
                }
            }
            ExprKind::Object(items) => {
                for item in items {
                    self.object_item(&item.key, &item.value, scope, path, secrecy);
                }
            }
            ExprKind::Call(call) => self.call(call, scope, path, secrecy),
            ExprKind::For(written) => self.for_expression(written, scope, path, secrecy),
            ExprKind::Template(parts) => match parts.as_slice() {
                [TemplatePart::Interpolation(only)] => self.expression(only, scope, path, secrecy),
                _ => self.template(expr.span, parts, scope, secrecy),
            },
            ExprKind::Unary(..) | ExprKind::Binary(..) => {
                expr.for_each_child(&mut |operand| self.expression(operand, scope, &[], secrecy));
            }
        }
    }

    fn is_masked(&self, span: Span) -> bool {
        self.found.spans.last().is_some_and(|last| last.contains(span))
    }

    fn literal(&mut self, span: Span, text: &Text, secrecy: Secrecy) {
        if text.trim().is_empty() {
            return;
        }
        let is_doubtful = match secrecy {
            Secrecy::Released => false,
            Secrecy::Unproven => !is_ordinary(text),
            Secrecy::Suspect => !text.starts_with("arn:"),
            Secrecy::Hidden | Secrecy::Marked => {
                if !self.is_masked(span) {
                    self.found.spans.push(span);
                }
                self.hidden_text(text);
                false
            }
        };
        if is_doubtful {
            self.found.doubtful.push(Doubtful { span, text: text.clone() });
        }
    }

    fn hidden_text(&mut self, text: &Text) {
        if !is_ordinary(text) {
            self.found.secrets.push(text.clone());
        }
    }

    fn template(&mut self, span: Span, parts: &'a [TemplatePart], scope: &Scope<'a>, secrecy: Secrecy) {
        for part in parts {
            match part {
                TemplatePart::Literal(text) => self.literal(span, text, secrecy),
                TemplatePart::Interpolation(inner) => self.expression(inner, scope, &[], secrecy),
                TemplatePart::If(choice) => {
                    self.template(span, &choice.then, scope, secrecy);
                    self.template(span, &choice.otherwise, scope, secrecy);
                }
                TemplatePart::For(written) => {
                    let inner = scope.with_loop(written.value_name.text.clone(), &written.collection, false);
                    self.template(span, &written.body, &inner, secrecy);
                }
            }
        }
    }

    fn object_item(&mut self, key: &'a Expr, value: &'a Expr, scope: &Scope<'a>, path: &[Part], secrecy: Secrecy) {
        let Some(name) = key.as_str() else {
            if path.is_empty() {
                self.expression(key, scope, path, secrecy);
            }
            return self.expression(value, scope, path.get(1..).unwrap_or_default(), secrecy);
        };
        if secrecy == Secrecy::Released {
            self.found.released_keys.insert(name.into());
        } else if secrecy == Secrecy::Marked && path.is_empty() {
            self.found.marked_keys.insert(name.into());
        }
        self.member(name, value, scope, path, secrecy);
    }

    fn call(&mut self, call: &'a Call, scope: &Scope<'a>, path: &[Part], secrecy: Secrecy) {
        let name = call.name.text.as_str();
        if let ("lookup" | "element", [collection, key, fallback @ ..]) = (name, call.arguments.as_slice()) {
            let part = key.as_str().map_or(Part::Any, |name| Part::Name(name.into()));
            self.expression(collection, scope, &[&[part], path].concat(), secrecy);
            for value in fallback {
                self.expression(value, scope, path, secrecy);
            }
            return;
        }
        let keeps_members = !call.expand_last && KEEP_MEMBERS.split(' ').any(|function| function == name);
        for argument in &call.arguments {
            self.expression(argument, scope, if keeps_members { path } else { &[] }, secrecy);
        }
    }

    fn for_expression(&mut self, written: &'a For, scope: &Scope<'a>, path: &[Part], secrecy: Secrecy) {
        let inner = scope.with_loop(written.value_name.text.clone(), &written.collection, false);
        let rest = match path {
            [Part::Any, rest @ ..] => rest,
            [_, rest @ ..] if written.key.is_some() => rest,
            _ => path,
        };
        self.expression(&written.value, &inner, rest, secrecy);
        if !path.is_empty() {
            return;
        }
        if let Some(key) = &written.key {
            self.expression(key, &inner, path, secrecy);
        }
        // The keys of the collection may be part of the result.
        if written.key_name.is_some() && matches!(secrecy, Secrecy::Marked | Secrecy::Released) {
            self.expression(&written.collection, scope, path, secrecy);
        }
    }

    fn reference(&mut self, root: &str, steps: &[Step], scope: &Scope<'a>, path: &[Part], secrecy: Secrecy) {
        if let Some(around) = scope.find_loop(root) {
            let steps = match steps {
                _ if !around.is_iterator => steps,
                [first, ..] if step_name(first) == Some("key") => return,
                _ => steps.get(1..).unwrap_or_default(),
            };
            let path = [vec![Part::Any], path_through(steps, path)].concat();
            return self.definition(around.collection, around.outer.clone(), path, secrecy);
        }
        let call = &self.tree[scope.call];
        let Some((index, steps)) = resolve(&call.module, root, steps) else { return };
        let item = &call.module[index];
        let path = path_through(steps, path);
        match item.kind {
            DeclarationKind::ModuleCall => self.outputs(scope.call, index, &path, secrecy),
            DeclarationKind::Local | DeclarationKind::Variable | DeclarationKind::Output => {
                self.item(scope.call, index, &path, secrecy)
            }
            // A template or a policy document passes its arguments on. Most of them are no secret even then.
            DeclarationKind::Resource(Mode::Data) if catalog::has_trait(&item.catalog_type(), Trait::Pure) => {
                if self.followed_data.insert((scope.call, index)) {
                    self.waiting_data.push((scope.call, index));
                }
            }
            DeclarationKind::Resource(_) => {}
        }
    }

    fn outputs(&mut self, call: CallId, block: DeclarationId, path: &[Part], secrecy: Secrecy) {
        let tree = self.tree;
        let Some(child) = tree[call].child(block) else { return };
        let body = tree[call].module[block].body();
        let is_repeated = body.attribute("count").is_some() || body.attribute("for_each").is_some();
        let path = if is_repeated { path.get(1..).unwrap_or_default() } else { path };
        let module = &tree[child].module;
        if let [Part::Name(name), rest @ ..] = path
            && let Some(output) = module.find(DeclarationKind::Output, name)
        {
            return self.item(child, output, rest, secrecy);
        }
        for (output, _) in module.declarations_of(DeclarationKind::Output) {
            self.item(child, output, &[], secrecy);
        }
    }

    /// Follows everything that gives a local, an output or a variable its value, even where another value wins.
    pub fn item(&mut self, call: CallId, index: DeclarationId, path: &[Part], secrecy: Secrecy) {
        let tree = self.tree;
        let item = &tree[call].module[index];
        let written = match (item.local(), item.kind) {
            (Some(local), _) => Some(&local.value),
            (None, DeclarationKind::Variable) => item.body().value("default"),
            (None, _) => item.body().value("value"),
        };
        if let Some(expr) = written {
            self.definition(expr, Scope::of_module(call), path.to_vec(), secrecy);
        }
        if item.kind != DeclarationKind::Variable {
            return;
        }
        if let Some(DeclarationInCall { call: parent, declaration: block }) = tree[call].calling_block {
            if let Some(expr) = tree.passed_argument(call, &item.name) {
                let scope = Scope::of_block(parent, tree[parent].module[block].body());
                self.definition(expr, scope, path.to_vec(), secrecy);
            }
            return;
        }
        for assignment in self.assignments.of_variable(&item.name) {
            match &assignment.value {
                AssignedValue::Expression(expr) => {
                    self.definition(expr, Scope::of_module(call), path.to_vec(), secrecy)
                }
                AssignedValue::Text(value) if secrecy.is_certain() => {
                    self.hidden_text(&value.to_text().unwrap_or_default())
                }
                AssignedValue::Text(_) => {}
            }
        }
    }

    fn definition(&mut self, expr: &'a Expr, scope: Scope<'a>, mut path: Vec<Part>, secrecy: Secrecy) {
        let followed = self.followed.entry((scope.call, expr.span, secrecy)).or_default();
        path.truncate(if followed.len() < MAX_PARTS { MAX_PATH } else { 0 });
        if followed.iter().any(|earlier| path.starts_with(earlier)) {
            return;
        }
        followed.push(path.clone());
        self.waiting.push(Definition { expr, scope, path, secrecy });
    }
}

/// What is left of a path inside the member with this name. `None` if the path leads elsewhere.
fn rest_after<'p>(path: &'p [Part], name: &str) -> Option<&'p [Part]> {
    match path {
        [] => Some(path),
        [Part::Name(wanted), ..] if wanted != name => None,
        [_, rest @ ..] => Some(rest),
    }
}

/// The path into the start of a reference, given the path into its result.
fn path_through(steps: &[Step], path: &[Part]) -> Vec<Part> {
    let mut whole = Vec::new();
    for step in steps {
        whole.push(step_name(step).map_or(Part::Any, |name| Part::Name(name.into())));
        if let StepKind::Splat(each) = &step.kind {
            // The result is a list again, so the path into it says nothing about the start.
            whole.extend(path_through(each, &[]));
            return whole;
        }
    }
    whole.extend_from_slice(path);
    whole
}

/// A reference shows nothing, and is what the reader needs in order to follow a trace.
fn holds_literal(expr: &Expr) -> bool {
    match &expr.unwrapped().kind {
        ExprKind::String(text) => !text.is_empty(),
        ExprKind::Number(_) | ExprKind::Template(_) => true,
        ExprKind::Traversal(base, _) => holds_literal(base),
        _ => {
            let mut found = false;
            expr.unwrapped().for_each_child(&mut |child| found = found || holds_literal(child));
            found
        }
    }
}
