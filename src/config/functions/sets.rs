//! Sets, and conversions between types.

use rustc_hash::FxHashSet;

use super::arguments::*;
use crate::value::Value;

/// A conversion passes null through.
pub fn convert(args: Arguments, convert: impl FnOnce(Arguments) -> Outcome) -> Outcome {
    if args.get(0)?.is_null() { Ok(Value::Null) } else { convert(args) }
}

/// Gives the elements of a collection one type: numbers and booleans beside a string become strings.
pub fn unify(elements: &[Value]) -> Outcome<Vec<Value>> {
    let has = |test: fn(&Value) -> bool| elements.iter().any(test);
    let has_string = has(|it| it.as_str().is_some());
    let kinds = [
        has_string,
        !has_string && has(|it| matches!(it, Value::Number(_))),
        !has_string && has(|it| it.as_bool().is_some()),
        has(|it| it.as_items().is_some()),
        has(|it| it.as_map().is_some()),
    ];
    require(kinds.iter().filter(|&&present| present).count() <= 1, "the elements have different types")?;
    let unified = |it: &Value| it.to_text().filter(|_| has_string).map_or_else(|| it.clone(), Value::String);
    Ok(elements.iter().map(unified).collect())
}

pub fn tomap(args: Arguments) -> Outcome {
    let map = args.map(0)?;
    let values = unify(&map.values().cloned().collect::<Vec<_>>())?;
    Ok(Value::map(map.keys().cloned().zip(values)))
}

fn concrete_items(collection: &Value) -> Outcome<Vec<Value>> {
    limit_written_size(collection)?;
    if is_concrete(collection) { unify(items(collection)?) } else { Err(Stop::Symbolic) }
}

pub fn distinct(args: Arguments) -> Outcome {
    let mut seen = FxHashSet::default();
    Ok(Value::list(concrete_items(args.get(0)?)?.into_iter().filter(|item| seen.insert(item.clone()))))
}

pub fn setunion(args: Arguments) -> Outcome {
    args.get(0)?;
    let sets = args.0.iter().map(items).collect::<Outcome<Vec<_>>>()?;
    limit_items(sets.iter().map(|set| set.len()).sum())?;
    Ok(Value::set(unify(&sets.concat())?))
}

/// The members of the first set that are in all the others (`shared`), or in none.
pub fn keep_members(args: Arguments, shared: bool) -> Outcome {
    let as_compared = |item: &Value| item.to_text().map_or_else(|| item.clone(), Value::String);
    let mut kept = concrete_items(args.get(0)?)?;
    for other in args.0.iter().skip(1) {
        let other: FxHashSet<Value> = concrete_items(other)?.iter().map(as_compared).collect();
        kept.retain(|item| other.contains(&as_compared(item)) == shared);
    }
    Ok(Value::set(kept))
}

pub fn setproduct(args: Arguments) -> Outcome {
    args.get(1)?;
    let mut rows = vec![Vec::new()];
    for (width, factor) in (1..).zip(args.0) {
        let factor = unify(sequence(factor)?)?;
        limit_items(rows.len().saturating_mul(factor.len()).saturating_mul(width))?;
        let extended = |row: &Vec<Value>, item: &Value| [row.as_slice(), std::slice::from_ref(item)].concat();
        rows = rows.iter().flat_map(|row| factor.iter().map(|item| extended(row, item))).collect();
    }
    let rows = rows.into_iter().map(Value::list);
    Ok(if args.0.iter().any(|factor| matches!(factor, Value::Set(_))) { Value::set(rows) } else { Value::list(rows) })
}
