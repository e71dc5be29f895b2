//! The shape of a collection: its keys or its length, apart from its values.
//!
//! Terraform often knows the shape without the values. `keys(merge(var.tags, { id = aws_vpc.main.id }))` is known while
//! planning, although the `id` is known only after apply. Dropping such values from a term gives it the right timing.

use crate::value::{Operator, Step, Term, Timing, Value};

/// A collection with the same keys or length, without the values that have no bearing on them.
pub fn shape(collection: &Value) -> Value {
    match collection {
        Value::List(items) => Value::list(items.iter().map(|_| Value::Null)),
        Value::Map(map) => Value::map(map.keys().map(|key| (key.clone(), Value::Null))),
        Value::Unknown(_) => shape_of_call(collection).unwrap_or_else(|| collection.clone()),
        _ => collection.clone(),
    }
}

/// The same call on the shapes of its arguments, for the functions whose result's shape depends on nothing else.
fn shape_of_call(call: &Value) -> Option<Value> {
    let (Operator::Function(function), args) = call.as_call()? else { return None };
    let shaped_args = match (function, args) {
        ("merge" | "concat" | "coalescelist" | "values" | "reverse" | "tolist" | "tomap", _) => {
            args.iter().map(shape).collect()
        }
        ("zipmap", [keys, _]) => vec![keys.clone(), Value::Null],
        ("slice", [list, from, to]) => vec![shape(list), from.clone(), to.clone()],
        ("flatten", [nested]) => vec![flat_shape(nested)],
        _ => return None,
    };
    Some(Value::call(function, shaped_args))
}

/// The shape of an argument of `flatten`, whose length also depends on the lists inside it.
fn flat_shape(nested: &Value) -> Value {
    if let Value::List(items) = nested {
        return Value::list(items.iter().map(flat_shape));
    }
    if matches!(nested, Value::Set(_)) {
        return nested.clone();
    }
    if !may_be_list(nested) {
        return Value::Null;
    }
    // Terraform knows the type of this value, and so perhaps that it counts as one element. We do not.
    if let Value::Unknown(unknown) = nested
        && unknown.timing() == Timing::Apply
        && !is_named_as_list(unknown.term())
    {
        return Value::opaque();
    }
    nested.clone()
}

/// The last name of a reference to an attribute, such as `arn` for `aws_iam_role.app.arn`.
fn attribute_name(term: &Term) -> Option<&str> {
    let Term::Attribute { path, .. } = term else { return None };
    match path.0.last()? {
        Step::Name(name) => Some(name),
        Step::Index(_) => None,
    }
}

fn is_named_as_list(term: &Term) -> bool {
    attribute_name(term).is_some_and(|name| name.ends_with("ids") || name.ends_with("arns"))
}

/// Whether the last word of an attribute's name is one that providers use for identifying strings.
fn is_named_as_string(term: &Term) -> bool {
    const STRING_ENDINGS: [&str; 8] = ["id", "arn", "name", "email", "url", "link", "member", "json"];
    let last_word = attribute_name(term).and_then(|name| name.rsplit('_').next());
    last_word.is_some_and(|word| STRING_ENDINGS.contains(&word))
}

/// Whether a value that cannot be read might be a list.
pub fn may_be_list(value: &Value) -> bool {
    const NEVER_GIVE_LISTS: [&str; 8] = ["lower", "upper", "replace", "join", "format", "substr", "trimspace", "merge"];
    let Some(unknown) = value.as_unknown() else { return matches!(value, Value::Secret(_)) };
    match unknown.term() {
        Term::Concat(_) => false,
        Term::Call { operator: Operator::Function(name), .. } => !NEVER_GIVE_LISTS.contains(&name.as_str()),
        Term::Call { .. } => true,
        // A reference with no attribute is the resource's whole object.
        Term::Attribute { path, .. } if path.0.is_empty() => false,
        term => !is_named_as_string(term),
    }
}
