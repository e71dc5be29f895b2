//! `equivalent`: the same meaning in another spelling.

use rustc_hash::FxHashSet;

use super::{Cause, Diagnosis, Question};
use crate::analysis::changed::same_but_for_blanks;
use crate::analysis::keys::values_at;
use crate::catalog::{self, Instead, Spelling};
use crate::diff;
use crate::value::{Value, first_name};

pub(super) fn explain(question: &Question) -> Option<Diagnosis> {
    let Question { instance, planned, attribute, .. } = question;
    let (name, effect) = (attribute.name, question.effect());
    if attribute.after.has_unknown() {
        return None;
    }
    let why = if let Some(spelling) =
        moved(question).or_else(|| respelled(instance.resource_type(), name, attribute.before, attribute.after))
    {
        Diagnosis::new(
            Cause::Equivalent,
            format!("The two values of `{name}` mean the same, yet the plan {effect}: {}.", spelling.why),
        )
        .then(advice(spelling, name))
    } else {
        let is_blank =
            attribute.before != attribute.after && same_but_for_blanks(attribute.before, attribute.after, false);
        let how = is_blank
            .then_some("null against empty")
            .or_else(|| diff::only_spelling(&attribute.subject(instance.resource_type(), planned)))?;
        Diagnosis::new(Cause::Equivalent, format!("`{name}` differs only in {how}, yet the plan {effect}."))
            .then("If it comes back after an apply, write the value as it is shown on the old side.")
    };
    Some(why.at(question.here("is spelled otherwise than in the state")))
}

fn advice(spelling: &Spelling, name: &str) -> String {
    match spelling.instead {
        Some(Instead::Attribute(attribute)) => {
            format!("Pass the object's `{attribute}` to `{name}`, and the plan settles.")
        }
        Some(Instead::Argument(argument)) => format!("Rename the argument to `{argument}`, and the plan settles."),
        Some(Instead::Advice(advice)) => format!("To settle it, write {}.", advice.trim_end_matches('.')),
        Some(Instead::Normal) | None => {
            format!("Spell `{name}` as it is shown on the old side, and the change goes away.")
        }
    }
}

/// The row by which the provider reads these very values back under another attribute.
fn moved(question: &Question) -> Option<&'static Spelling> {
    let Question { instance, attribute, .. } = question;
    catalog::spellings(instance.resource_type()).find(|spelling| {
        let Some(other) = spelling.moved_to() else { return false };
        let other =
            spelling.attribute.rsplit_once('.').map_or(other.to_owned(), |(block, _)| format!("{block}.{other}"));
        let is_about = |path: &str| first_name(path) == attribute.name;
        if !is_about(spelling.attribute) && !is_about(&other) {
            return false;
        }
        let (old, held) = (values_at(instance.before(), spelling.attribute), values_at(instance.before(), &other));
        let mut added = values_at(instance.after(), spelling.attribute);
        let (old, is_held) = (FxHashSet::from_iter(&old), FxHashSet::from_iter(&held));
        added.retain(|item| !old.contains(item));
        !added.is_empty() && held.len() == added.len() && added.iter().all(|item| is_held.contains(item))
    })
}

/// A row that explains a difference, provided that rows explain every difference.
fn respelled(kind: &str, name: &str, before: &Value, after: &Value) -> Option<&'static Spelling> {
    let rows: Vec<&Spelling> = catalog::spellings(kind).filter(|row| row.is_within(name)).collect();
    let mut used = None;
    (!rows.is_empty() && same(&rows, name, before, after, &mut used)).then_some(used).flatten()
}

fn same(
    rows: &[&'static Spelling],
    path: &str,
    before: &Value,
    after: &Value,
    used: &mut Option<&'static Spelling>,
) -> bool {
    match (before, after) {
        _ if same_but_for_blanks(before, after, false) => true,
        (Value::String(old), Value::String(new)) => {
            let row = rows.iter().find(|row| row.covers(path) && row.same(old, new));
            *used = used.or(row.copied());
            row.is_some()
        }
        (Value::Map(old), Value::Map(new)) => {
            old.beside(new).all(|(key, old, new)| old == new || same(rows, &[path, key].join("."), old, new, used))
        }
        (Value::List(old), Value::List(new)) if old.len() == new.len() => {
            // A set's elements sort differently in another spelling, so short lists are matched in any order.
            const MAX_UNORDERED: usize = 64;
            let mut left: Vec<&Value> = old.iter().collect();
            new.iter().enumerate().all(|(index, item)| match old.get(index) {
                Some(twin) if old.len() > MAX_UNORDERED => same(rows, path, twin, item, used),
                _ => {
                    let exact = left.iter().position(|twin| *twin == item);
                    let twin = exact.or_else(|| left.iter().position(|twin| same(rows, path, twin, item, used)));
                    twin.map(|at| left.remove(at)).is_some()
                }
            })
        }
        _ => false,
    }
}
