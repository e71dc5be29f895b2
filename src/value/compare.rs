//! Comparison with three results. Only proof gives "same" or "different".

use super::{Secret, Value};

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

    /// Of a whole, given that of its parts.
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
            (Value::Secret(_), _) | (_, Value::Secret(_)) | (Value::Unknown(_), _) | (_, Value::Unknown(_))
                if self == other && self.identifies_shallowly() =>
            {
                Sameness::Same
            }
            (Value::Secret(Secret::Token(_)), Value::Secret(Secret::Token(_)))
            | (Value::Secret(Secret::Declared(_)), Value::Secret(Secret::Declared(_))) => Sameness::Different,
            (Value::Secret(_), _) | (_, Value::Secret(_)) => Sameness::Unknown,
            (Value::Unknown(_), _) | (_, Value::Unknown(_)) => compare_pieces(self.pieces(), other.pieces()),
            (Value::Json(a), Value::Json(b)) if a == b && a.identifies() => Sameness::Same,
            (Value::Json(_), _) | (_, Value::Json(_)) => Sameness::Unknown,
            (Value::List(a), Value::List(b)) if a.len() == b.len() => {
                Sameness::all(a.iter().zip(b.iter()).map(|(a, b)| a.compare(b)))
            }
            (Value::List(_), Value::List(_))
                if !self.any(&mut Value::is_hidden) && !other.any(&mut Value::is_hidden) =>
            {
                Sameness::Different
            }
            (Value::List(a) | Value::Set(a), Value::List(b) | Value::Set(b)) => compare_sets(a, b),
            (Value::Map(a), Value::Map(b)) => {
                let unseen = (a.is_partial() || b.is_partial()).then_some(Sameness::Unknown);
                let members = a.keys_of_both(b).map(|key| match (a.get(key), b.get(key)) {
                    (Some(a), Some(b)) => a.compare(b),
                    _ => unseen.unwrap_or(Sameness::Different),
                });
                Sameness::all(members.chain(unseen))
            }
            _ => Sameness::of(matches!((self.to_text(), other.to_text()), (Some(a), Some(b)) if a == b)),
        }
    }

    /// Whether `==` on this value proves sameness, which makes it usable as a key of an index.
    pub fn identifies(&self) -> bool {
        !self.any(&mut |part| !part.identifies_shallowly())
    }

    pub(super) fn identifies_shallowly(&self) -> bool {
        match self {
            Value::Unknown(unknown) => unknown.identifies(),
            Value::Secret(secret) => secret.is_comparable(),
            Value::Map(map) => !map.is_partial(),
            _ => true,
        }
    }
}

fn compare_sets<'a>(a: &'a [Value], b: &'a [Value]) -> Sameness {
    let sorted = |items: &'a [Value]| items.iter().collect::<std::collections::BTreeSet<_>>();
    let is_string = |item: &Value| item.as_str().is_some();
    if sorted(a) == sorted(b) && a.iter().all(Value::identifies) {
        Sameness::Same
    } else if a.iter().chain(b).all(is_string) {
        Sameness::Different
    } else {
        Sameness::Unknown
    }
}

/// Drops what two strings share at both ends. They differ if known text then disagrees, or is left over on one side.
fn compare_pieces(a: &[Value], b: &[Value]) -> Sameness {
    #[derive(PartialEq)]
    enum Atom<'a> {
        Byte(u8),
        Symbol(&'a Value),
    }
    fn atoms(pieces: &[Value]) -> Option<Vec<Atom<'_>>> {
        let mut atoms = Vec::new();
        for piece in pieces {
            match piece {
                Value::Unknown(_) => atoms.push(Atom::Symbol(piece)),
                known => atoms.extend(known.to_text()?.bytes().map(Atom::Byte)),
            }
        }
        Some(atoms)
    }
    let shared = |a: &Atom, b: &Atom| a == b && !matches!(a, Atom::Symbol(symbol) if !symbol.identifies());
    let is_byte = |atom: &Atom| matches!(atom, Atom::Byte(_));

    if a.len() == 1 && b.len() == 1 {
        return Sameness::Unknown;
    }
    let (Some(a), Some(b)) = (atoms(a), atoms(b)) else { return Sameness::Unknown };
    let (mut a, mut b) = (a.as_slice(), b.as_slice());
    while let ([first_a, rest_a @ ..], [first_b, rest_b @ ..]) = (a, b)
        && shared(first_a, first_b)
    {
        (a, b) = (rest_a, rest_b);
    }
    while let ([rest_a @ .., last_a], [rest_b @ .., last_b]) = (a, b)
        && shared(last_a, last_b)
    {
        (a, b) = (rest_a, rest_b);
    }
    let both_known = |a: Option<&Atom>, b: Option<&Atom>| a.is_some_and(is_byte) && b.is_some_and(is_byte);
    let left_over = |short: &[Atom], long: &[Atom]| short.is_empty() && long.iter().any(is_byte);
    if both_known(a.first(), b.first()) || both_known(a.last(), b.last()) || left_over(a, b) || left_over(b, a) {
        Sameness::Different
    } else {
        Sameness::Unknown
    }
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
    fn one_known_difference_settles_a_collection() {
        let pair = |first: &str| Value::list([first.into(), Value::after_apply()]);
        assert_eq!(pair("a").compare(&pair("b")), Sameness::Different);
        assert_eq!(pair("a").compare(&pair("a")), Sameness::Unknown);
    }
}
