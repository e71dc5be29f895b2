//! The keys and the length of a collection, apart from its values. Terraform often knows the first without the second.

use super::arguments::is_symbolic;
use crate::value::{Operator, Step, Term, Timing, Value};

/// A collection with the same keys or length, without the values that have no bearing on them.
pub fn shape(collection: &Value) -> Value {
    match collection {
        Value::List(items) => Value::list(items.iter().map(|_| Value::Null)),
        Value::Map(map) => Value::map(map.keys().map(|key| (key.clone(), Value::Null))),
        Value::Unknown(_) => match collection.as_call() {
            Some((Operator::Function(function), args)) => match (function, args) {
                ("merge" | "concat" | "coalescelist" | "values" | "reverse" | "tolist" | "tomap", _) => {
                    Value::call(function, args.iter().map(shape).collect())
                }
                ("zipmap", [keys, _]) => Value::call(function, vec![keys.clone(), Value::Null]),
                ("slice", [list, from, to]) => Value::call(function, vec![shape(list), from.clone(), to.clone()]),
                ("flatten", [nested]) => Value::call(function, vec![flat_shape(nested)]),
                _ => collection.clone(),
            },
            _ => collection.clone(),
        },
        _ => collection.clone(),
    }
}

fn flat_shape(nested: &Value) -> Value {
    match nested {
        Value::List(items) => Value::list(items.iter().map(flat_shape)),
        Value::Set(_) => nested.clone(),
        _ if !may_be_list(nested) => Value::Null,
        // Terraform knows the type of this value, and so perhaps that it counts as one element. We do not.
        Value::Unknown(unknown) if unknown.timing() == Timing::Apply && !is_named_as_list(unknown.term()) => {
            Value::opaque()
        }
        _ => nested.clone(),
    }
}

fn attribute_name(term: &Term) -> Option<&str> {
    match term {
        Term::Attribute { path, .. } => match path.0.last()? {
            Step::Name(name) => Some(name),
            Step::Index(_) => None,
        },
        _ => None,
    }
}

fn is_named_as_list(term: &Term) -> bool {
    attribute_name(term).is_some_and(|name| name.ends_with("ids") || name.ends_with("arns"))
}

/// Whether a value that cannot be read might be a list. Providers name their identifying strings alike.
pub fn may_be_list(value: &Value) -> bool {
    const STRING_ENDINGS: [&str; 8] = ["id", "arn", "name", "email", "url", "link", "member", "json"];
    const NOT_LISTS: [&str; 8] = ["lower", "upper", "replace", "join", "format", "substr", "trimspace", "merge"];
    let Some(unknown) = value.as_unknown() else { return is_symbolic(value) && !matches!(value, Value::Json(_)) };
    match unknown.term() {
        Term::Concat(_) => false,
        Term::Call { operator: Operator::Function(name), .. } => !NOT_LISTS.contains(&name.as_str()),
        Term::Call { .. } => true,
        Term::Attribute { path, .. } if path.0.is_empty() => false,
        term => !attribute_name(term)
            .and_then(|name| name.rsplit('_').next())
            .is_some_and(|it| STRING_ENDINGS.contains(&it)),
    }
}
