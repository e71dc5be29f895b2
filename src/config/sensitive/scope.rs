//! What a name refers to where an expression stands: a declaration of the module, or an element of a loop around it.

use std::rc::Rc;

use crate::config::tree::CallId;
use crate::syntax::{Body, Expr};
use crate::value::Text;

/// The module and the loops that an expression is inside of.
#[derive(Clone)]
pub struct Scope<'a> {
    pub call: CallId,
    innermost_loop: Option<Rc<Loop<'a>>>,
}

/// A `for_each`, a `dynamic` block, a `for` expression or a template's `for` directive.
pub struct Loop<'a> {
    name: Text,
    pub binding: Binding,
    pub collection: &'a Expr,
    /// The scope that the collection is written in.
    pub outer: Scope<'a>,
}

/// What the name of a loop stands for.
#[derive(Clone, Copy)]
pub enum Binding {
    /// The element itself, as in `for user in var.users`.
    Element,
    /// An object with the element's `key` and `value`, as `each` is.
    KeyAndValue,
}

impl<'a> Scope<'a> {
    pub fn of_module(call: CallId) -> Scope<'a> {
        Scope { call, innermost_loop: None }
    }

    /// The scope inside a resource or a `module` block.
    pub fn of_block(call: CallId, body: &'a Body) -> Scope<'a> {
        let scope = Scope::of_module(call);
        match body.value("for_each") {
            Some(collection) => scope.with_loop("each".into(), Binding::KeyAndValue, collection),
            None => scope,
        }
    }

    pub fn with_loop(&self, name: Text, binding: Binding, collection: &'a Expr) -> Scope<'a> {
        let new_loop = Loop { name, binding, collection, outer: self.clone() };
        Scope { call: self.call, innermost_loop: Some(Rc::new(new_loop)) }
    }

    /// The innermost loop that defines this name.
    pub fn find_loop(&self, name: &str) -> Option<&Loop<'a>> {
        let mut candidate = self.innermost_loop.as_deref()?;
        while candidate.name != name {
            candidate = candidate.outer.innermost_loop.as_deref()?;
        }
        Some(candidate)
    }
}
