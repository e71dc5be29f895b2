//! Replaces sensitive values by tokens while a config is evaluated, so that nothing computed from them can show them.

use crate::value::{Secret, Text, Value, is_ordinary};

/// Turns the strings and numbers in a value into tokens, and adds the strings to `secrets`.
///
/// Keys, booleans and blank values stay, since `count` and `for_each` often depend on them.
pub fn conceal(value: &Value, secrets: &mut Vec<Text>) -> Value {
    match value {
        Value::List(elements) => Value::list(elements.iter().map(|element| conceal(element, secrets))),
        Value::Set(elements) => Value::set(elements.iter().map(|element| conceal(element, secrets))),
        Value::Map(map) => {
            // A key that looks generated stays in the value, but is redacted wherever it is printed.
            secrets.extend(map.keys().filter(|key| !is_ordinary(key)).cloned());
            Value::map(map.iter().map(|(key, member)| (key.clone(), conceal(member, secrets))))
        }
        Value::Json(document) => Value::Json(conceal(document, secrets).into()),
        // The known parts of a term may be the secret, but a bare reference holds none.
        Value::Unknown(unknown) if !unknown.term().operands().is_empty() => {
            Value::call("sensitive", vec![value.clone()])
        }
        Value::String(text) if !text.is_empty() => {
            secrets.push(text.clone());
            Value::Secret(Secret::declared(text))
        }
        Value::Number(number) => Value::Secret(Secret::declared(number.as_str())),
        _ => value.clone(),
    }
}

/// Conceals what lies at a dotted path, such as `auth.password`, in every element of the lists on the way.
pub fn conceal_at(value: &Value, path: &str, secrets: &mut Vec<Text>) -> Value {
    if path.is_empty() {
        return conceal(value, secrets);
    }
    let (name, rest) = path.split_once('.').unwrap_or((path, ""));
    match value {
        Value::List(elements) => Value::list(elements.iter().map(|element| conceal_at(element, path, secrets))),
        Value::Map(map) if map.get(name).is_some() => Value::map(map.iter().map(|(key, member)| {
            let member = if key == name { conceal_at(member, rest, secrets) } else { member.clone() };
            (key.clone(), member)
        })),
        _ => value.clone(),
    }
}
