//! Compares values that may be partly unknown, hidden or secret. Only proof gives "same" or "different".
//!
//! `"${var.env}-app"` and `"${var.env}-web"` differ whatever `var.env` is. `"${var.env}-app"` and `"prod-app"` may or may
//! not be the same.

use std::collections::BTreeSet;

use super::{Map, Secret, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sameness {
    Same,
    Different,
    Unknown,
}

impl Sameness {
    pub fn of(same: bool) -> Sameness {
        if same { Sameness::Same } else { Sameness::Different }
    }

    /// One part that differs makes the whole differ. Otherwise one unknown part leaves it unknown.
    pub fn all(parts: impl IntoIterator<Item = Sameness>) -> Sameness {
        let mut whole = Sameness::Same;
        for part in parts {
            match part {
                Sameness::Different => return part,
                Sameness::Unknown => whole = part,
                Sameness::Same => {}
            }
        }
        whole
    }
}

impl Value {
    /// Compares as an argument would see the two: `1` and `"1"` are the same.
    pub fn compare(&self, other: &Value) -> Sameness {
        match (self, other) {
            (Value::Null, Value::Null) => Sameness::Same,
            (Value::Secret(_), _) | (_, Value::Secret(_)) => compare_secrets(self, other),
            (Value::Unknown(_), _) | (_, Value::Unknown(_)) => compare_unknowns(self, other),
            (Value::Json(left), Value::Json(right)) if left == right && left.identifies() => Sameness::Same,
            (Value::Json(_), _) | (_, Value::Json(_)) => Sameness::Unknown,
            (Value::List(left), Value::List(right)) => compare_lists(left, right),
            (Value::List(left) | Value::Set(left), Value::List(right) | Value::Set(right)) => compare_sets(left, right),
            (Value::Map(left), Value::Map(right)) => compare_maps(left, right),
            _ => Sameness::of(self.to_text().is_some_and(|text| other.to_text() == Some(text))),
        }
    }

    /// Whether `==` on this value proves sameness, which makes it usable as a key of an index.
    pub fn identifies(&self) -> bool {
        !self.any(&mut |part| !part.identifies_shallowly())
    }

    /// [`Value::identifies`] for this value alone, whatever is nested in it.
    pub(super) fn identifies_shallowly(&self) -> bool {
        match self {
            Value::Unknown(unknown) => unknown.identifies(),
            Value::Secret(secret) => secret.is_comparable(),
            Value::Map(map) => !map.is_partial(),
            _ => true,
        }
    }
}

/// At least one of the two is a secret. Two secrets of one kind stand for the same text exactly if they are equal.
fn compare_secrets(left: &Value, right: &Value) -> Sameness {
    if left == right && left.identifies_shallowly() {
        return Sameness::Same;
    }
    match (left, right) {
        (Value::Secret(Secret::Token(_)), Value::Secret(Secret::Token(_)))
        | (Value::Secret(Secret::Declared(_)), Value::Secret(Secret::Declared(_))) => Sameness::Different,
        _ => Sameness::Unknown,
    }
}

fn compare_lists(left: &[Value], right: &[Value]) -> Sameness {
    if left.len() == right.len() {
        return Sameness::all(left.iter().zip(right).map(|(left, right)| left.compare(right)));
    }
    // One hidden element of a text plan may stand for several, so then the lengths prove nothing.
    let has_hidden_part = left.iter().chain(right).any(|item| item.any(&mut Value::is_hidden));
    if has_hidden_part { compare_sets(left, right) } else { Sameness::Different }
}

/// Only sets of known strings are proved to differ. Other elements may become equal once they are known or converted.
fn compare_sets(left: &[Value], right: &[Value]) -> Sameness {
    if BTreeSet::from_iter(left) == BTreeSet::from_iter(right) && left.iter().all(Value::identifies) {
        Sameness::Same
    } else if left.iter().chain(right).all(|item| item.as_str().is_some()) {
        Sameness::Different
    } else {
        Sameness::Unknown
    }
}

/// If a text plan hides entries of either map, only a difference between two visible entries is proved.
fn compare_maps(left: &Map, right: &Map) -> Sameness {
    let is_partial = left.is_partial() || right.is_partial();
    let of_entries = Sameness::all(left.keys_of_both(right).map(|key| match (left.get(key), right.get(key)) {
        (Some(left), Some(right)) => left.compare(right),
        _ if is_partial => Sameness::Unknown,
        _ => Sameness::Different,
    }));
    if is_partial && of_entries == Sameness::Same { Sameness::Unknown } else { of_entries }
}

/// At least one of the two is unknown. If that is a template, its known text may still prove a difference.
fn compare_unknowns(left: &Value, right: &Value) -> Sameness {
    if left == right && left.identifies_shallowly() {
        return Sameness::Same;
    }
    let is_either_a_template = left.pieces().len() != 1 || right.pieces().len() != 1;
    if is_either_a_template
        && let Some(left) = template_parts(left)
        && let Some(right) = template_parts(right)
        && templates_differ(&left, &right)
    {
        return Sameness::Different;
    }
    Sameness::Unknown
}

/// The smallest part of a string template.
#[derive(PartialEq)]
enum TemplatePart<'a> {
    Byte(u8),
    Unknown(&'a Value),
}

impl TemplatePart<'_> {
    fn is_known(&self) -> bool {
        matches!(self, TemplatePart::Byte(_))
    }

    fn is_surely_same(&self, other: &Self) -> bool {
        match self {
            TemplatePart::Byte(_) => self == other,
            TemplatePart::Unknown(unknown) => self == other && unknown.identifies(),
        }
    }
}

/// `None` for a value that is no string, such as a list.
fn template_parts(value: &Value) -> Option<Vec<TemplatePart<'_>>> {
    let mut parts = Vec::new();
    for piece in value.pieces() {
        match piece {
            Value::Unknown(_) => parts.push(TemplatePart::Unknown(piece)),
            known => parts.extend(known.to_text()?.bytes().map(TemplatePart::Byte)),
        }
    }
    Some(parts)
}

/// Drops what the two share at both ends. They differ if known text then disagrees, or is left over on one side.
fn templates_differ<'a>(mut left: &[TemplatePart<'a>], mut right: &[TemplatePart<'a>]) -> bool {
    while let ([left_first, left_rest @ ..], [right_first, right_rest @ ..]) = (left, right)
        && left_first.is_surely_same(right_first)
    {
        left = left_rest;
        right = right_rest;
    }
    while let ([left_rest @ .., left_last], [right_rest @ .., right_last]) = (left, right)
        && left_last.is_surely_same(right_last)
    {
        left = left_rest;
        right = right_rest;
    }
    if left.is_empty() || right.is_empty() {
        return left.iter().chain(right).any(TemplatePart::is_known);
    }
    are_both_known(left.first(), right.first()) || are_both_known(left.last(), right.last())
}

fn are_both_known(left: Option<&TemplatePart<'_>>, right: Option<&TemplatePart<'_>>) -> bool {
    left.is_some_and(TemplatePart::is_known) && right.is_some_and(TemplatePart::is_known)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::{Term, Timing};

    /// Text between `$` signs names an input.
    fn template(text: &str) -> Value {
        Value::concat(text.split('$').enumerate().map(|(index, part)| match index % 2 {
            0 => part.into(),
            _ => Value::unknown(Term::Input(part.into()), Timing::Plan),
        }))
    }

    #[test]
    fn templates_compare_by_proof() {
        for (a, b, want) in [
            ("$env$-app", "$env$-app", Sameness::Same),
            ("$env$-app", "$env$-web", Sameness::Different),
            ("$env$-app", "$env$-app-2", Sameness::Different),
            ("app-$env$", "web-$stage$", Sameness::Different),
            ("app-$env$", "web", Sameness::Different),
            ("$env$-app", "$stage$-app", Sameness::Unknown),
            ("$env$-app", "prod-app", Sameness::Unknown),
            ("$env$", "$env$$suffix$", Sameness::Unknown),
        ] {
            assert_eq!(template(a).compare(&template(b)), want, "{a} against {b}");
        }
    }

    #[test]
    fn anonymous_and_volatile_values_are_never_the_same() {
        let named = Value::concat(["log-".into(), Value::call("uuid", vec![])]);
        for value in [Value::after_apply(), Value::opaque(), Value::hidden().clone(), named] {
            assert_eq!(value.compare(&value), Sameness::Unknown);
        }
    }

    #[test]
    fn one_known_difference_makes_collections_differ() {
        let pair = |first: &str| Value::list([first.into(), Value::after_apply()]);
        assert_eq!(pair("a").compare(&pair("b")), Sameness::Different);
        assert_eq!(pair("a").compare(&pair("a")), Sameness::Unknown);
    }
}
