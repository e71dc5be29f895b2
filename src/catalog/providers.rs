//! What says which account a provider works in (data/providers.tsv), and where names are unique (data/scopes.tsv).

use std::sync::LazyLock;

use super::schema::{AttributeKind, attribute_kind};
use super::table::{ByType, glob, items, rows};

pub(super) const PROVIDERS_TABLE: &str = include_str!("../../data/providers.tsv");
pub(super) const SCOPES_TABLE: &str = include_str!("../../data/scopes.tsv");

#[derive(Debug)]
pub struct ProviderRow {
    name: &'static str,
    /// What the provider calls an account, such as "subscription".
    pub noun: &'static str,
    /// The paths in a provider block that name the account. The first that is set counts.
    pub settings: Vec<&'static str>,
    /// The attributes of a resource that name the account it is in.
    pub attributes: Vec<&'static str>,
    neutral: Vec<&'static str>,
}

impl ProviderRow {
    /// Whether an argument of the provider block has no bearing on which account it works in.
    pub fn is_neutral(&self, argument: &str) -> bool {
        self.neutral.iter().any(|pattern| glob(pattern, argument))
    }
}

static PROVIDERS: LazyLock<Vec<ProviderRow>> = LazyLock::new(|| {
    let row = |[name, noun, settings, attributes, neutral]: [&'static str; 5]| ProviderRow {
        name,
        noun,
        settings: items(settings).collect(),
        attributes: items(attributes).collect(),
        neutral: items(neutral).collect(),
    };
    rows(PROVIDERS_TABLE).map(row).collect()
});

/// The provider that a resource type or a provider's local name belongs to: `google` for `google-beta` too.
pub fn provider_of(name: &str) -> &str {
    let name = name.strip_prefix("data.").unwrap_or(name);
    name.split(['_', '-', '.', '[']).next().unwrap_or(name)
}

pub fn provider_row(provider: &str) -> Option<&'static ProviderRow> {
    PROVIDERS.iter().find(|row| row.name == provider)
}

/// How far the name of an object is unique.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// In one region of one account, as a queue's.
    Region,
    /// In one account, as a role's.
    Account,
    /// Everywhere, as a bucket's. The object still lives in one account.
    World,
    /// Its arguments say where it is, and every provider configuration reaches the same object.
    Anywhere,
}

impl Scope {
    pub(super) fn parse(word: &str) -> Option<Scope> {
        match word {
            "region" => Some(Scope::Region),
            "account" => Some(Scope::Account),
            "world" => Some(Scope::World),
            "anywhere" => Some(Scope::Anywhere),
            _ => None,
        }
    }
}

struct ScopeRow {
    scope: Scope,
    attributes: Vec<&'static str>,
}

static SCOPES: LazyLock<ByType<ScopeRow>> = LazyLock::new(|| {
    let row = |[kind, scope, attributes]: [&'static str; 3]| {
        Some((kind, ScopeRow { scope: Scope::parse(scope)?, attributes: items(attributes).collect() }))
    };
    rows(SCOPES_TABLE).filter_map(row).collect()
});

pub fn scope(resource_type: &str) -> Scope {
    match SCOPES.get(resource_type).next() {
        Some(row) => row.scope,
        None if is_regional(resource_type) => Scope::Region,
        None => Scope::Account,
    }
}

/// Whether an object takes its region from its provider. One of a type that has no schema here may well do so.
pub fn is_regional(resource_type: &str) -> bool {
    let is_global = SCOPES.get(resource_type).next().is_some_and(|row| row.scope == Scope::Account);
    !is_global && attribute_kind(resource_type, "region") != Some(AttributeKind::Argument)
}

/// The attributes of a managed resource that name the account which it is in.
pub fn account_attributes(resource_type: &str) -> &'static [&'static str] {
    match SCOPES.get(resource_type).next() {
        Some(row) => &row.attributes,
        None => provider_row(provider_of(resource_type)).map_or(&[], |row| &row.attributes),
    }
}
