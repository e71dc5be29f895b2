//! The symbolic calls that stand for the language's own constructs, and how they simplify.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use smallvec::{SmallVec, smallvec};

use crate::model::Guard;
use crate::value::{Map, Operator, Term, Text, Timing, Value};

/// A map with more entries than this is not followed entry by entry under an unknown key.
const MAX_ARMS: usize = 32;

/// An element that is there only if `test` holds.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub key: &'a Value,
    pub value: &'a Value,
    pub test: &'a Value,
}

/// Reads the operand of [`Operator::Filtered`].
pub fn entries(written: &Value) -> impl Iterator<Item = Entry<'_>> {
    written.items().iter().filter_map(|entry| match entry.items() {
        [key, value, test] => Some(Entry { key, value, test }),
        _ => None,
    })
}

/// Whether not even the outermost level of a value can be read.
pub fn is_symbolic(value: &Value) -> bool {
    matches!(value, Value::Unknown(_) | Value::Secret(_) | Value::Json(_))
}

pub fn input(name: impl Into<Text>, timing: Timing) -> Value {
    Value::unknown(Term::Input(name.into()), timing)
}

pub fn not(test: &Value) -> Value {
    match (test, test.as_call()) {
        (Value::Bool(holds), _) => (!holds).into(),
        (_, Some((Operator::Not, [inner]))) => inner.clone(),
        _ => Value::apply(Operator::Not, vec![test.clone()]),
    }
}

/// `&&` when `decisive` is false, and `||` when it is true.
pub fn logical(decisive: bool, left: &Value, right: &Value) -> Value {
    match (left.as_bool(), right.as_bool()) {
        (Some(known), _) if known == decisive => decisive.into(),
        (_, Some(known)) if known == decisive => decisive.into(),
        (Some(_), _) => right.clone(),
        (_, Some(_)) => left.clone(),
        _ if left == right && left.identifies() => left.clone(),
        _ => Value::apply(if decisive { Operator::Or } else { Operator::And }, vec![left.clone(), right.clone()]),
    }
}

pub fn conditional(test: &Value, then: Value, otherwise: Value) -> Value {
    let settle = |arm: Value, position: usize| {
        match arm.as_call() {
            Some((Operator::Conditional, [inner, arms @ ..])) if inner == test && test.identifies() => {
                arms.get(position).cloned()
            }
            _ => None,
        }
        .unwrap_or(arm)
    };
    let (then, otherwise) = (settle(then, 0), settle(otherwise, 1));
    match (test.as_bool(), test.as_call(), then.as_bool(), otherwise.as_bool()) {
        (Some(holds), ..) => {
            if holds {
                then
            } else {
                otherwise
            }
        }
        (_, Some((Operator::Not, [inner])), ..) => conditional(inner, otherwise, then),
        _ if then == otherwise => then,
        (.., Some(true), Some(false)) => test.clone(),
        (.., Some(false), Some(true)) => not(test),
        _ => Value::apply(Operator::Conditional, vec![test.clone(), then, otherwise]),
    }
}

/// A value that is one of a few, picked by something unknown: a conditional, or a known map under an unknown key.
pub struct Branches<'a> {
    pub selector: &'a Value,
    pub arms: SmallVec<[&'a Value; 8]>,
    /// The map, for its keys. `None` for a conditional.
    names: Option<&'a Map>,
}

impl<'a> Branches<'a> {
    pub fn of(value: &'a Value) -> Option<Branches<'a>> {
        match value.as_call()? {
            (Operator::Conditional, [selector, then, otherwise]) => {
                Some(Branches { selector, arms: smallvec![then, otherwise], names: None })
            }
            (Operator::Index, [collection, selector]) => Branches::of_map(collection, selector),
            _ => None,
        }
    }

    pub fn of_map(collection: &'a Value, selector: &'a Value) -> Option<Branches<'a>> {
        let map = collection.as_map().filter(|map| map.len() <= MAX_ARMS && !map.is_partial())?;
        Some(Branches { selector, arms: map.values().collect(), names: Some(map) })
    }

    pub fn is_conditional(&self) -> bool {
        self.names.is_none()
    }

    /// Whether the same arm of both is always picked.
    pub fn goes_with(&self, other: &Branches) -> bool {
        let same_names = match (self.names, other.names) {
            (Some(own), Some(others)) => own.keys().eq(others.keys()),
            (own, others) => own.is_none() && others.is_none(),
        };
        same_names && self.selector == other.selector && self.selector.identifies()
    }

    /// The same choice between other arms. `None` is an arm that cannot be taken without an error.
    pub fn with(&self, arms: Vec<Option<Value>>) -> Option<Value> {
        let mut present = arms.iter().flatten();
        let first = present.next()?;
        if present.all(|arm| arm == first) {
            return Some(first.clone());
        }
        let Some(names) = &self.names else {
            let [then, otherwise] = <[Option<Value>; 2]>::try_from(arms).ok()?;
            return Some(conditional(self.selector, then?, otherwise?));
        };
        // A test and its opposite get one term, so that guards can be seen to exclude each other.
        let flips = *first == Value::Bool(false) && arms.iter().flatten().all(|arm| arm.as_bool().is_some());
        let entry = |(name, arm): (&Text, Option<Value>)| Some((name.clone(), if flips { not(&arm?) } else { arm? }));
        let mut entries = Vec::with_capacity(arms.len());
        entries.extend(names.keys().zip(arms).filter_map(entry));
        let choice = Value::apply(Operator::Index, vec![Value::Map(entries.into()), self.selector.clone()]);
        Some(if flips { not(&choice) } else { choice })
    }
}

/// Adds to a guard that a test comes out a certain way.
pub fn require(guard: &mut Guard, test: &Value, holds: bool) {
    match (test.as_call(), holds) {
        (Some((Operator::Not, [inner])), _) => require(guard, inner, !holds),
        (Some((Operator::And, parts)), true) | (Some((Operator::Or, parts)), false) => {
            parts.iter().for_each(|part| require(guard, part, holds));
        }
        (Some((Operator::Conditional, [first, second, Value::Bool(false)])), true) => {
            [first, second].into_iter().for_each(|part| require(guard, part, true));
        }
        _ if test.as_bool() == Some(holds) || guard.0.iter().any(|(known, way)| known == test && *way == holds) => {}
        _ => guard.0.push((test.clone(), holds)),
    }
}

/// How a test comes out under a guard, if that settles it.
pub fn settled(test: &Value, guard: &Guard) -> Option<bool> {
    let direct = guard.0.iter().find(|(known, _)| known == test && known.identifies()).map(|(_, holds)| *holds);
    direct.or_else(|| match test.as_call()? {
        (Operator::Not, [inner]) => settled(inner, guard).map(|holds| !holds),
        (operator @ (Operator::And | Operator::Or), [left, right]) => {
            let decisive = operator == Operator::Or;
            match (settled(left, guard), settled(right, guard)) {
                (left, right) if left == Some(decisive) || right == Some(decisive) => Some(decisive),
                (left, right) => left.and(right),
            }
        }
        _ => None,
    })
}

/// The value with each conditional that the guard settles replaced by its arm. `None` if there is none.
pub fn under(value: &Value, guard: &Guard) -> Option<Value> {
    let all = |parts: &mut dyn Iterator<Item = &Value>| {
        let parts: SmallVec<[_; 8]> = parts.map(|part| (part, under(part, guard))).collect();
        let changed = parts.iter().any(|(_, simpler)| simpler.is_some());
        changed.then(|| {
            parts.into_iter().map(|(part, simpler)| simpler.unwrap_or_else(|| part.clone())).collect::<Vec<_>>()
        })
    };
    match (value, value.as_call()) {
        (_, Some((Operator::Conditional, [test, then, otherwise]))) => {
            let arm = if settled(test, guard)? { then } else { otherwise };
            Some(under(arm, guard).unwrap_or_else(|| arm.clone()))
        }
        (Value::List(items), _) => all(&mut items.iter()).map(Value::list),
        (Value::Set(items), _) => all(&mut items.iter()).map(Value::set),
        (Value::Map(map), _) => all(&mut map.values()).map(|values| Value::map(map.keys().cloned().zip(values))),
        _ if value.pieces().len() > 1 => all(&mut value.pieces().iter()).map(Value::concat),
        _ => None,
    }
}

/// A small term that is the same as another's exactly when the values are.
pub fn digest(value: &Value) -> Value {
    if value.identifies() { named_after(value, Operator::Digest, 0) } else { Value::opaque() }
}

fn named_after(value: &Value, operator: Operator, salt: usize) -> Value {
    let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one((value, salt));
    let is_early = value.as_unknown().is_some_and(|unknown| unknown.timing() == Timing::Plan);
    let term = Term::Call { operator, args: vec![(hash as i64).into()] };
    Value::unknown(term, if is_early { Timing::Plan } else { Timing::Unclear })
}

/// The one element that stands for all of an unknown collection.
pub struct Generic {
    pub key: Value,
    pub value: Value,
    pub test: Value,
}

/// Two loops over one collection share their element unless `salt` differs, as it must where one is inside the other.
pub fn generic(collection: &Value, salt: usize) -> Generic {
    let own = |operator| named_after(collection, operator, salt);
    let always = Value::Bool(true);
    match (collection, collection.as_call()) {
        (_, Some((Operator::Instances, [instance, key]))) if salt == 0 => {
            Generic { key: key.clone(), value: instance.clone(), test: always }
        }
        (_, Some((Operator::For, [inner, key, value, test]))) if salt == 0 => {
            let key = match key {
                Value::Null if *test == always && matches!(inner.as_call(), Some((Operator::Instances, _))) => {
                    generic(inner, 0).key
                }
                Value::Null => own(Operator::ElementKey),
                key => key.clone(),
            };
            Generic { key, value: value.clone(), test: test.clone() }
        }
        (_, Some((Operator::Function("toset"), [inner]))) => {
            let member = generic(inner, salt);
            Generic { key: member.value.clone(), ..member }
        }
        (_, Some((Operator::Function("tomap"), [inner]))) => generic(inner, salt),
        (_, Some((Operator::Function("keys"), [inner]))) => {
            let entry = generic(inner, salt);
            Generic { key: own(Operator::ElementKey), value: entry.key, test: entry.test }
        }
        (_, Some((Operator::Function("values" | "tolist"), [inner]))) => {
            Generic { key: own(Operator::ElementKey), ..generic(inner, salt) }
        }
        (Value::Set(_), _) => {
            Generic { key: own(Operator::ElementKey), value: own(Operator::ElementKey), test: always }
        }
        _ => Generic { key: own(Operator::ElementKey), value: own(Operator::ElementValue), test: always },
    }
}
