//! What the providers' schemas say about attributes (data/schema.tsv).

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::table::search_sorted;

pub(super) const TABLE: &str = include_str!("../../data/schema.tsv");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AttributeKind {
    /// Only the provider sets it: unknown until the object exists.
    Computed,
    /// The provider fills it in when the config does not: unknown until apply if unset.
    OptionalComputed,
    /// Null if unset, or a fixed default that the schema does not tell. Also the answer for a nested block, and for
    /// a name that this version of the provider does not have.
    Argument,
}

type Row = Rc<[Vec<&'static str>; 5]>;

#[derive(Clone, Copy)]
pub(super) enum Column {
    Computed,
    OptionalComputed,
    Sets,
    Sensitive,
    Identity,
}

/// A type's cells. A large config asks about the same few types again and again, so each thread remembers them.
fn row(kind: &str) -> Option<Row> {
    thread_local! {
        static ROWS: RefCell<FxHashMap<Box<str>, Option<Row>>> = RefCell::default();
    }
    ROWS.with_borrow_mut(|rows| {
        rows.get(kind).cloned().unwrap_or_else(|| {
            let row = search_sorted(TABLE, kind).map(|(_, line)| {
                let mut cells = line.split('\t').map(|cell| cell.split_ascii_whitespace().collect());
                Rc::new(std::array::from_fn(|_| cells.next().unwrap_or_default()))
            });
            rows.entry(kind.into()).or_insert(row).clone()
        })
    })
}

pub(super) fn column(kind: &str, column: Column) -> impl Iterator<Item = &'static str> + use<> {
    row(kind).into_iter().flat_map(move |row| row[column as usize].clone())
}

/// The kind of a managed type's top-level attribute, or `None` for a data source or a type with no schema here.
pub fn attribute_kind(kind: &str, attribute: &str) -> Option<AttributeKind> {
    if kind.starts_with("data.") {
        return None;
    }
    let row = row(kind)?;
    let listed = |column: Column| row[column as usize].contains(&attribute);
    Some(if attribute == "id" || listed(Column::Computed) {
        AttributeKind::Computed
    } else if listed(Column::OptionalComputed) {
        AttributeKind::OptionalComputed
    } else {
        AttributeKind::Argument
    })
}

/// Whether the collection at a dotted path without indexes (`ingress.cidr_blocks`) is a set, so that its order means
/// nothing. `None` where the table cannot tell: an unknown type, or a path more than three names deep.
pub fn is_set(kind: &str, path: &str) -> Option<bool> {
    if path.split('.').count() > 3 {
        return None;
    }
    let row = row(kind)?;
    let listed = row[Column::Sets as usize].contains(&path);
    (listed || !kind.starts_with("data.")).then_some(listed)
}
