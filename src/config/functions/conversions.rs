//! Terraform's type conversion functions, such as `toset` and `tostring`.

use super::arguments::{Arguments, Outcome, boolean, require, string_or_symbolic};
use crate::value::Value;

/// Applies one of the conversions below. Each of them passes null through.
pub fn unless_null(args: Arguments, convert: fn(Arguments) -> Outcome) -> Outcome {
    if args.get(0)?.is_null() { Ok(Value::Null) } else { convert(args) }
}

pub fn tobool(args: Arguments) -> Outcome {
    Ok(boolean(args.get(0)?)?.into())
}

pub fn tolist(args: Arguments) -> Outcome {
    Ok(Value::list(unify_types(args.sequence(0)?)?))
}

pub fn tomap(args: Arguments) -> Outcome {
    let map = args.map(0)?;
    let values: Vec<Value> = map.values().cloned().collect();
    Ok(Value::map(map.keys().cloned().zip(unify_types(&values)?)))
}

pub fn tonumber(args: Arguments) -> Outcome {
    Ok(Value::Number(args.number(0)?))
}

pub fn toset(args: Arguments) -> Outcome {
    Ok(Value::set(unify_types(args.items(0)?)?))
}

pub fn tostring(args: Arguments) -> Outcome {
    Ok(Value::concat([string_or_symbolic(args.get(0)?)?]))
}

/// Gives the elements of a collection one type: numbers and booleans beside a string become strings.
pub fn unify_types(elements: &[Value]) -> Outcome<Vec<Value>> {
    let has_string = elements.iter().any(|element| element.as_str().is_some());
    let types_present = [
        has_string,
        !has_string && elements.iter().any(|element| matches!(element, Value::Number(_))),
        !has_string && elements.iter().any(|element| element.as_bool().is_some()),
        elements.iter().any(|element| element.as_items().is_some()),
        elements.iter().any(|element| element.as_map().is_some()),
    ];
    let type_count = types_present.into_iter().filter(|&is_present| is_present).count();
    require(type_count <= 1, "the elements have different types")?;
    if has_string { Ok(elements.iter().map(primitive_as_string).collect()) } else { Ok(elements.to_vec()) }
}

/// A number or a boolean as a string. Any other value stays as it is.
pub fn primitive_as_string(value: &Value) -> Value {
    value.to_text().map_or_else(|| value.clone(), Value::String)
}
