//! Which resources claim which sets and slots (data/ownership.tsv).

use std::sync::LazyLock;

use super::key::Key;
use super::parents::Handles;
use super::table::{ByType, filled, rows};

pub(super) const TABLE: &str = include_str!("../../data/ownership.tsv");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Owns the whole set and removes the members that it does not list.
    Exclusive,
    /// Owns only the members that it adds.
    Additive,
    /// Writes one whole value, so the last writer wins.
    Slot,
    /// Changes a slot's value at run time, as an autoscaler does.
    Adjusts,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum When {
    /// Even if the claiming attribute is left out.
    Always,
    /// If the claiming attribute is written and not null. `[]` counts.
    Set,
    /// If this attribute has a value.
    Has(&'static str),
    Is(&'static str, &'static str),
    IsNot(&'static str, &'static str),
}

#[derive(Debug)]
pub struct ClaimRow {
    /// What is claimed, fit for a sentence: "managed policies of a role".
    pub set: &'static str,
    /// A type or a pattern.
    pub kind: &'static str,
    /// The attribute that claims; `None` for the whole resource.
    pub attribute: Option<&'static str>,
    pub mode: Mode,
    /// Names the object that has the set. No parts: the provider's account.
    pub target: Key,
    /// The claimant is itself that object.
    pub on_itself: bool,
    /// The types that the target's first part can name.
    pub parents: Vec<Handles>,
    /// The target's name means the same object in every account and provider configuration.
    pub global: bool,
    /// Names each member, or a slot's value. No parts: the members cannot be told apart.
    pub member: Key,
    pub when: When,
    /// A way out that whyplan cannot see, as a clause for the message.
    pub unless: Option<&'static str>,
}

impl ClaimRow {
    fn parse(
        [set, kind, attribute, mode, target, parent, scope, member, when, unless]: [&'static str; 10],
    ) -> Option<ClaimRow> {
        let mode = match mode {
            "exclusive" => Mode::Exclusive,
            "additive" => Mode::Additive,
            "slot" => Mode::Slot,
            "adjusts" => Mode::Adjusts,
            _ => return None,
        };
        let when = match (when, when.split_once('=')) {
            ("always", _) => When::Always,
            ("set", _) => When::Set,
            (_, Some((path, "*"))) => When::Has(path),
            (_, Some((path, value))) => path.strip_suffix('!').map_or(When::Is(path, value), |p| When::IsNot(p, value)),
            (_, None) => return None,
        };
        Some(ClaimRow {
            set,
            kind,
            attribute: filled(attribute),
            mode,
            target: Key::parse(target.trim_start_matches("self:")),
            on_itself: target.starts_with("self:"),
            parents: Handles::parse(parent),
            global: scope == "global",
            member: Key::parse(member),
            when,
            unless: filled(unless),
        })
    }

    /// Two providers may use the same words for different sets.
    pub fn provider(&self) -> &'static str {
        self.kind.split('_').next().unwrap_or_default()
    }
}

pub(super) static ROWS: LazyLock<Vec<ClaimRow>> = LazyLock::new(|| rows(TABLE).filter_map(ClaimRow::parse).collect());
static BY_TYPE: LazyLock<ByType<&ClaimRow>> = LazyLock::new(|| ROWS.iter().map(|row| (row.kind, row)).collect());

/// The claims that a managed type can make.
pub fn claims_of(kind: &str) -> impl Iterator<Item = &'static ClaimRow> {
    BY_TYPE.get(kind).copied()
}

/// Every row of the same set, this one included.
pub fn conflicting_rows(row: &'static ClaimRow) -> impl Iterator<Item = &'static ClaimRow> {
    ROWS.iter().filter(move |other| other.set == row.set && other.provider() == row.provider())
}
