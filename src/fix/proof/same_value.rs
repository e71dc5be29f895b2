//! Decides whether a value in the config before a fix is the same as one in the config after it.
//!
//! This accepts more than [`Value::compare`], which asks whether two values in one run are equal. Two calls of
//! `timestamp()` are not equal in that sense, but an argument that calls it both before and after a fix has not
//! changed. Nor does it matter here whether a value is known while planning or only after apply.

use crate::value::{Sameness, Term, Value};

/// False means only that the two are not proved to be the same.
pub fn is_same_value(old: &Value, new: &Value) -> bool {
    if old == new && old.identifies() {
        return true;
    }
    match (old, new) {
        (Value::Unknown(old), Value::Unknown(new)) => is_same_term(old.term(), new.term()),
        (Value::List(old), Value::List(new)) | (Value::Set(old), Value::Set(new)) => are_same_values(old, new),
        (Value::Map(old), Value::Map(new)) => {
            old.keys().eq(new.keys()) && old.values().zip(new.values()).all(|(old, new)| is_same_value(old, new))
        }
        (Value::Json(old), Value::Json(new)) => is_same_value(old, new),
        _ => old.compare(new) == Sameness::Same,
    }
}

pub fn are_same_values(old: &[Value], new: &[Value]) -> bool {
    old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_same_value(old, new))
}

/// Two unknown values are the same if they come from the same expression. An opaque one, whose expression was not kept,
/// is the same as nothing.
fn is_same_term(old: &Term, new: &Term) -> bool {
    match (old, new) {
        (Term::Input(_) | Term::Attribute { .. }, _) => old == new,
        (Term::Concat(old_parts), Term::Concat(new_parts)) => are_same_values(old_parts, new_parts),
        (Term::Call { operator: old_operator, args: old_args }, Term::Call { operator, args }) => {
            old_operator == operator && are_same_values(old_args, args)
        }
        _ => false,
    }
}
