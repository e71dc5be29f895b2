//! Terraform's functions on sets, and `distinct`.

use rustc_hash::FxHashSet;

use super::arguments::{Arguments, Outcome, Stop, is_concrete, items, limit_items, limit_written_size, sequence};
use super::conversions::{primitive_as_string, unify_types};
use crate::value::Value;

/// The elements of a collection, if all are known. An unknown one could turn out equal to any other.
fn concrete_items(collection: &Value) -> Outcome<Vec<Value>> {
    limit_written_size(collection)?;
    if is_concrete(collection) { unify_types(items(collection)?) } else { Err(Stop::Symbolic) }
}

/// The elements of a collection for lookups, in which `1` equals `"1"`.
fn comparable_items(collection: &Value) -> Outcome<FxHashSet<Value>> {
    Ok(concrete_items(collection)?.iter().map(primitive_as_string).collect())
}

pub fn distinct(args: Arguments) -> Outcome {
    let mut elements = concrete_items(args.get(0)?)?;
    let mut seen = FxHashSet::default();
    elements.retain(|element| seen.insert(element.clone()));
    Ok(Value::list(elements))
}

pub fn setunion(args: Arguments) -> Outcome {
    args.require_at_least(1)?;
    let sets = args.all().iter().map(items).collect::<Outcome<Vec<_>>>()?;
    limit_items(sets.iter().map(|set| set.len()).sum())?;
    Ok(Value::set(unify_types(&sets.concat())?))
}

pub fn setintersection(args: Arguments) -> Outcome {
    let mut elements = concrete_items(args.get(0)?)?;
    for set in args.after_first() {
        let allowed = comparable_items(set)?;
        elements.retain(|element| allowed.contains(&primitive_as_string(element)));
    }
    Ok(Value::set(elements))
}

pub fn setsubtract(args: Arguments) -> Outcome {
    let mut elements = concrete_items(args.get(0)?)?;
    for set in args.after_first() {
        let removed = comparable_items(set)?;
        elements.retain(|element| !removed.contains(&primitive_as_string(element)));
    }
    Ok(Value::set(elements))
}

/// Every combination of one element from each argument. The result is a list unless an argument is a set.
pub fn setproduct(args: Arguments) -> Outcome {
    args.require_at_least(2)?;
    let mut combinations = vec![Vec::new()];
    for (index, collection) in args.all().iter().enumerate() {
        let elements = unify_types(sequence(collection)?)?;
        let combination_length = index + 1;
        limit_items(combinations.len().saturating_mul(elements.len()).saturating_mul(combination_length))?;
        combinations = extend_each(&combinations, &elements);
    }
    let combinations = combinations.into_iter().map(Value::list);
    let has_set = args.all().iter().any(|collection| matches!(collection, Value::Set(_)));
    Ok(if has_set { Value::set(combinations) } else { Value::list(combinations) })
}

/// Each combination followed by each of the elements.
fn extend_each(combinations: &[Vec<Value>], elements: &[Value]) -> Vec<Vec<Value>> {
    let mut extended = Vec::new();
    for combination in combinations {
        for element in elements {
            extended.push([combination.as_slice(), std::slice::from_ref(element)].concat());
        }
    }
    extended
}
