//! The elements of collections that are not fully known.
//!
//! `[for name in ["a", "b"] : name if var.on[name]]` has known elements that may each be absent. That is an
//! [`Operator::Filtered`] term. Of `var.names` not even that is known, so one *representative* element stands for all.

use super::term_from_hash;
use crate::value::{Operator, Value};

/// An element of a collection, which is there only if `test` holds.
pub struct Element {
    pub key: Value,
    pub value: Value,
    pub test: Value,
}

impl Element {
    /// An element that is certain to be there.
    pub fn certain(key: Value, value: Value) -> Element {
        Element { key, value, test: Value::Bool(true) }
    }

    /// The form that an element has inside an [`Operator::Filtered`] term.
    pub fn into_entry(self) -> Value {
        Value::list([self.key, self.value, self.test])
    }
}

/// An [`Element`] that is borrowed from an [`Operator::Filtered`] term.
#[derive(Clone, Copy)]
pub struct FilteredEntry<'a> {
    pub key: &'a Value,
    pub value: &'a Value,
    pub test: &'a Value,
}

impl FilteredEntry<'_> {
    /// Whether the key is a known string. In a filtered list it is null.
    pub fn has_known_name(self) -> bool {
        self.key.as_str().is_some()
    }

    pub fn to_element(self) -> Element {
        Element { key: self.key.clone(), value: self.value.clone(), test: self.test.clone() }
    }
}

/// The term for a collection of known elements, some of whose keys or tests are unknown.
pub fn filtered(elements: impl IntoIterator<Item = Element>) -> Value {
    Value::apply(Operator::Filtered, vec![Value::list(elements.into_iter().map(Element::into_entry))])
}

/// Reads the operand of an [`Operator::Filtered`] term.
pub fn filtered_entries(operand: &Value) -> impl Iterator<Item = FilteredEntry<'_>> {
    operand.items().iter().filter_map(|entry| match entry.items() {
        [key, value, test] => Some(FilteredEntry { key, value, test }),
        _ => None,
    })
}

/// The one element that stands for all elements of an unknown collection.
///
/// It is named after the collection, so two blocks with `for_each = var.users` get the same `each.key` and can be
/// compared. A loop inside another loop must not share that one's element, so `loop_depth` is part of the name. It
/// counts the loops over unknown collections that enclose this one.
pub fn representative_element(collection: &Value, loop_depth: usize) -> Element {
    match collection.as_call() {
        // These two terms already hold a representative element, which only an outermost loop may share.
        Some((Operator::Instances, [instance, key])) if loop_depth == 0 => {
            Element::certain(key.clone(), instance.clone())
        }
        Some((Operator::For, [source, key, value, test])) if loop_depth == 0 => {
            let key = if !key.is_null() {
                key.clone()
            } else if *test == Value::Bool(true) && matches!(source.as_call(), Some((Operator::Instances, _))) {
                // A list such as `aws_subnet.all[*].id` has the same indexes as the instances.
                representative_element(source, 0).key
            } else {
                unknown_key(collection, loop_depth)
            };
            Element { key, value: value.clone(), test: test.clone() }
        }
        Some((Operator::Function("toset"), [source])) => {
            let element = representative_element(source, loop_depth);
            Element { key: element.value.clone(), ..element }
        }
        Some((Operator::Function("tomap"), [source])) => representative_element(source, loop_depth),
        Some((Operator::Function("keys"), [source])) => {
            let entry = representative_element(source, loop_depth);
            Element { key: unknown_key(collection, loop_depth), value: entry.key, test: entry.test }
        }
        Some((Operator::Function("values" | "tolist"), [source])) => {
            Element { key: unknown_key(collection, loop_depth), ..representative_element(source, loop_depth) }
        }
        _ => {
            let key = unknown_key(collection, loop_depth);
            let value = match collection {
                Value::Set(_) => key.clone(),
                _ => term_from_hash(Operator::ElementValue, collection, loop_depth),
            };
            Element::certain(key, value)
        }
    }
}

fn unknown_key(collection: &Value, loop_depth: usize) -> Value {
    term_from_hash(Operator::ElementKey, collection, loop_depth)
}
