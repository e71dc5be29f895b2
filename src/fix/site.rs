//! From the model to the source: the block behind a node, and the module around it.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::pinned_version::PinnedVersion;
use super::use_index::{self, Mention, UseIndex};
use crate::analysis::{Analysis, Annotation};
use crate::catalog;
use crate::config::{Module, Tree, split_reference};
use crate::model::{InstanceId, Model, NodeId};
use crate::source::{SourceFile, Span};
use crate::syntax::{Attribute, Block, Expr, ExprKind, Step};

/// One root module as a fixer sees it. The model holds the plan too, if there is one.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub analysis: &'a Analysis<'a>,
    pub model: &'a Model,
    /// The model with this run's values and plan. It is `model`, unless [`Context::for_any_input`] made this.
    pub this_run: &'a Model,
    pub(super) pins: &'a [PinnedVersion],
    tree: &'a Tree,
    mentions: &'a UseIndex<'a>,
}

/// A top-level block, in one call of its module.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub block: &'a Block,
    /// The definition, where the site stands for a local.
    pub local: Option<&'a Attribute>,
    /// The module call that it is in, and `None` in the root module.
    pub call: Option<NodeId>,
    pub cx: Context<'a>,
    pub(super) module: &'a Module,
}

/// A reference in the source, such as `aws_iam_role.app[0].name`.
#[derive(Clone, Copy)]
pub struct Use<'a> {
    pub site: Site<'a>,
    pub expr: &'a Expr,
    /// The expression directly around it.
    pub parent: Option<&'a Expr>,
    /// The part that names the block: `aws_iam_role.app`.
    pub head: Span,
    /// What follows that part.
    pub steps: &'a [Step],
}

impl<'a> Context<'a> {
    pub fn new(analysis: &'a Analysis<'a>, tree: &'a Tree, mentions: &'a UseIndex<'a>) -> Context<'a> {
        Context { analysis, model: analysis.model, this_run: analysis.model, pins: &[], tree, mentions }
    }

    pub(super) fn with_pins(self, pins: &'a [PinnedVersion]) -> Context<'a> {
        Context { pins, ..self }
    }

    /// Marks the model as the one with unknown root variables, which stands in for this run's.
    pub(super) fn for_any_input(self, this_run: &'a Model, pins: &'a [PinnedVersion]) -> Context<'a> {
        Context { this_run, pins, ..self }
    }

    pub fn is_for_any_input(self) -> bool {
        !std::ptr::eq(self.model, self.this_run)
    }

    /// For a variable this is its `variable` block. The argument that sets it is in [`Site::caller`].
    pub fn site(self, node: NodeId) -> Option<Site<'a>> {
        let declaration = self.tree.declaration(node)?;
        let local = declaration.attribute.filter(|_| declaration.block.kind.text == "locals");
        Some(Site {
            block: declaration.block,
            local,
            call: self.model.graph[node].module,
            cx: self,
            module: declaration.module,
        })
    }

    pub fn site_of(self, instance: InstanceId) -> Option<Site<'a>> {
        self.site(self.model.node_id(instance)?)
    }

    pub fn site_of_annotation(self, annotation: &Annotation) -> Option<Site<'a>> {
        self.site(annotation.node?)
    }
}

impl<'a> Site<'a> {
    pub(super) fn file(self, span: Span) -> Option<&'a Arc<SourceFile>> {
        self.module.file(span.file).map(|file| &file.source)
    }

    pub fn is_installed(self) -> bool {
        self.module.is_installed()
    }

    /// The source of anything in this module.
    pub fn text(self, span: Span) -> &'a str {
        self.file(span).map_or("", |file| file.slice(span))
    }

    /// The source of an expression, in parentheses if an operator or an index beside it would bind tighter.
    pub fn operand(self, expr: &Expr) -> String {
        match (&expr.kind, self.text(expr.span)) {
            (ExprKind::Binary(..) | ExprKind::Conditional(_) | ExprKind::Unary(..), text) => format!("({text})"),
            (_, text) => text.to_owned(),
        }
    }

    pub fn value(self, argument: &str) -> Option<&'a Expr> {
        self.block.body.value(argument)
    }

    /// How its own module refers to it: `aws_iam_role.app`, `data.aws_vpc.main`, `module.app`, `var.x`, `local.x`.
    pub fn name(self) -> String {
        let labels = self.block.labels.iter().map(|label| label.text.as_str()).collect::<Vec<_>>().join(".");
        match (self.block.kind.text.as_str(), self.local) {
            (_, Some(local)) => format!("local.{}", local.name.text),
            ("resource", _) => labels,
            ("variable", _) => format!("var.{labels}"),
            (kind, _) => format!("{kind}.{labels}"),
        }
    }

    /// A word for a resource's type, to build names from.
    pub fn noun(self) -> &'a str {
        let kind = self.block.label(0).unwrap_or_default();
        Some(catalog::noun(kind)).filter(|noun| *noun != "resource").or(kind.rsplit('_').next()).unwrap_or_default()
    }

    /// A name of this module as a symbol of the graph, with the enclosing modules in front.
    pub fn symbol(self, name: &str) -> String {
        self.call.map_or_else(|| name.to_owned(), |call| format!("{}.{name}", self.cx.model.graph[call].symbol))
    }

    pub fn node(self) -> Option<NodeId> {
        self.cx.model.graph.find(&self.symbol(&self.name()))
    }

    /// What a name such as `local.x` stands for in this module.
    pub fn find(self, name: &str) -> Option<Site<'a>> {
        self.cx.site(self.cx.model.graph.find(&self.symbol(name))?)
    }

    /// The `module` block that calls this module.
    pub fn caller(self) -> Option<Site<'a>> {
        self.cx.site(self.call?)
    }

    /// Every top-level block of this module.
    pub fn siblings(self) -> impl Iterator<Item = Site<'a>> {
        self.module.files.iter().flat_map(|file| &file.blocks).map(move |block| Site { block, local: None, ..self })
    }

    /// What a reference starts with, and the steps after that name.
    pub fn target(self, expr: &'a Expr) -> Option<(Site<'a>, &'a [Step])> {
        let (name, steps) = split_reference(expr)?;
        Some((self.find(&name)?, steps))
    }

    /// The expression that a whole local or a whole module input stands for, one step back.
    pub fn definition(self, expr: &'a Expr) -> Option<(Site<'a>, &'a Expr)> {
        let (target, []) = self.target(expr.unwrapped())? else { return None };
        match (target.local, target.block.kind.text.as_str()) {
            (Some(local), _) => Some((target, &local.value)),
            (None, "variable") => Some((self.caller()?, self.caller()?.value(target.block.label(0)?)?)),
            _ => None,
        }
    }

    /// Every reference to a name in this module, those in `depends_on`, `moved` and `import` included.
    pub fn uses(self, name: &str) -> Vec<Use<'a>> {
        self.as_uses(self.cx.mentions.of(self.module, name))
    }

    pub fn uses_in_block(self, name: &str) -> Vec<Use<'a>> {
        self.as_uses(use_index::index([self.block], &|root| name.starts_with(root)).remove(name).unwrap_or_default())
    }

    /// Every reference in this block, by the name that it starts with.
    pub fn all_uses_in_block(self) -> FxHashMap<String, Vec<Use<'a>>> {
        use_index::index([self.block], &|_| true).into_iter().map(|(name, found)| (name, self.as_uses(found))).collect()
    }

    fn as_uses(self, mentions: Vec<Mention<'a>>) -> Vec<Use<'a>> {
        let as_use = |Mention { block, expr, parent }| {
            let ((_, all), (_, steps)) = (expr.as_reference()?, split_reference(expr)?);
            let head = all.iter().rev().nth(steps.len()).map_or(expr.span, |last| expr.span.to(last.span));
            Some(Use { site: Site { block, local: None, ..self }, expr, parent, head, steps })
        };
        mentions.into_iter().filter_map(as_use).collect()
    }
}

impl Use<'_> {
    /// Whether it stands in its block's `depends_on`.
    pub fn is_in_depends_on(self) -> bool {
        let is_locals = self.site.block.kind.text == "locals";
        !is_locals && self.site.value("depends_on").is_some_and(|list| list.span.contains(self.head))
    }
}
