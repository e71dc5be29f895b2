//! Which arguments give whom access to what (data/grants.tsv, data/entities.tsv and data/well-known-grants.tsv).

use std::sync::{LazyLock, OnceLock};

use regex::Regex;

use super::table::{ByType, filled, glob, items, rows};

pub(super) const GRANTS_TABLE: &str = include_str!("../../data/grants.tsv");
pub(super) const ENTITIES_TABLE: &str = include_str!("../../data/entities.tsv");
pub(super) const WELL_KNOWN_TABLE: &str = include_str!("../../data/well-known-grants.tsv");

/// `kind:a,b?`: the first of these dotted paths that has a value. A path that starts with a dot is inside the block.
#[derive(Debug)]
pub struct Cell {
    pub kind: &'static str,
    pub paths: Vec<&'static str>,
    /// It may be unset, so a value that a text plan hides does not prove that there is one.
    pub optional: bool,
}

impl Cell {
    fn parse(cell: &'static str) -> Cell {
        let (kind, paths) = cell.split_once(':').unwrap_or(("", cell));
        Cell { kind, paths: items(paths.trim_end_matches('?')).collect(), optional: paths.ends_with('?') }
    }
}

/// What a kind of grant gives. Where it has a text, that is the kind of entity that the grant names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Gives {
    /// An IAM policy about what the entity may do.
    Document,
    /// An IAM policy about who may use the entity. `is_required` where no policy of the caller can stand in for it.
    ResourceDocument {
        is_required: bool,
    },
    /// A list of actions, less those of the argument with `not_` before its name.
    Actions,
    /// A policy or a role, and with it all that it holds.
    Bundle(&'static str),
    Membership(&'static str),
    /// A policy that limits the entity's other grants.
    Boundary,
    /// Something with nothing inside it to compare, such as an access key or an ACL entry.
    Itself,
}

impl Gives {
    fn of(kind: &str) -> Gives {
        match kind {
            "inline policy" | "permissions" => Gives::Document,
            "resource policy" => Gives::ResourceDocument { is_required: false },
            "trust policy" | "key policy" => Gives::ResourceDocument { is_required: true },
            "actions" | "data actions" => Gives::Actions,
            "policy" => Gives::Bundle("policy"),
            "role" => Gives::Bundle("custom role"),
            "permission set" => Gives::Bundle("permission set"),
            "group" => Gives::Membership("group"),
            "Entra group" => Gives::Membership("principal"),
            "directory group" => Gives::Membership("identity"),
            "boundary" => Gives::Boundary,
            _ => Gives::Itself,
        }
    }

    pub fn is_document(self) -> bool {
        matches!(self, Gives::Document | Gives::ResourceDocument { .. } | Gives::Actions)
    }

    pub fn target(self) -> Option<&'static str> {
        match self {
            Gives::Bundle(kind) | Gives::Membership(kind) => Some(kind),
            Gives::Boundary => Some("policy"),
            _ => None,
        }
    }
}

/// Whether entities of this kind are sets of permissions that others hold, and not principals.
pub fn is_bundle(kind: &str) -> bool {
    matches!(kind, "policy" | "custom role" | "permission set")
}

/// What a resource does to the grants that it does not list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exclusivity {
    /// It adds and removes only what it lists.
    Listed,
    /// The provider reads back into it what others added. It changes nothing unless it is written.
    Copy,
    /// Creating it removes the entity's other grants of this kind.
    Entity,
    /// Creating it removes the other entities that have its grant.
    Grant,
    /// Creating it removes every other grant on its target.
    Target,
    /// Its entity has one such policy, so creating it replaces the one that is there.
    Sole,
}

#[derive(Debug)]
pub struct GrantRow {
    /// The path to the blocks that each hold grants.
    pub block: Option<&'static str>,
    pub entity: Cell,
    pub grant: Cell,
    pub gives: Gives,
    /// `*` stands for the arguments that name the object of a `google_*_iam_*` resource.
    pub on: Cell,
    /// Here every path counts.
    pub condition: Cell,
    /// Tells apart two like grants that can exist side by side.
    pub slot: Cell,
    pub claim: Exclusivity,
    /// An argument with the value that switches the grant off.
    pub unless: Option<(&'static str, &'static str)>,
    id: Option<&'static str>,
    id_pattern: OnceLock<Option<Regex>>,
}

impl GrantRow {
    /// The top-level attributes that it reads, but for those behind a `*`.
    pub fn attributes(&self) -> impl Iterator<Item = &'static str> {
        let cells = [&self.entity, &self.grant, &self.on, &self.condition, &self.slot];
        let paths = cells.into_iter().flat_map(|cell| cell.paths.iter().copied());
        let paths = paths.chain(self.block).chain(self.unless.map(|(name, _)| name));
        paths.filter_map(|path| path.split('.').next()).filter(|name| !matches!(*name, "" | "*"))
    }

    /// The dotted paths of the values that it reads, but for those behind a `*`.
    pub fn paths(&self) -> Vec<String> {
        let mut paths = Vec::from_iter(self.unless.map(|(name, _)| name.to_owned()));
        for cell in [&self.entity, &self.grant, &self.on, &self.condition, &self.slot] {
            for path in &cell.paths {
                match self.block {
                    Some(block) if path.starts_with('.') => paths.push(format!("{block}{path}")),
                    _ => paths.push((*path).to_owned()),
                }
            }
        }
        paths
    }

    /// An argument as the resource's id spells it, for a text plan that shows little else.
    pub fn in_id<'a>(&self, id: &'a str, argument: &str) -> Option<&'a str> {
        let pattern = self.id.filter(|pattern| pattern.contains(&format!("<{argument}>")))?;
        let pattern = self.id_pattern.get_or_init(|| Regex::new(pattern).ok()).as_ref()?;
        Some(pattern.captures(id)?.name(argument)?.as_str())
    }
}

static GRANTS: LazyLock<ByType<GrantRow>> = LazyLock::new(|| {
    let row = |[kind, block, entity, grant, on, condition, slot, claim, unless, id]: [&'static str; 10]| {
        let claim = match claim {
            "-" => Exclusivity::Listed,
            "copy" => Exclusivity::Copy,
            "entity" => Exclusivity::Entity,
            "grant" => Exclusivity::Grant,
            "target" => Exclusivity::Target,
            "sole" => Exclusivity::Sole,
            _ => return None,
        };
        let [entity, grant, on, condition, slot] = [entity, grant, on, condition, slot].map(Cell::parse);
        let (block, gives, unless, id) = (filled(block), Gives::of(grant.kind), unless.split_once('='), filled(id));
        let id_pattern = OnceLock::new();
        Some((kind, GrantRow { block, entity, grant, gives, on, condition, slot, claim, unless, id, id_pattern }))
    };
    rows(GRANTS_TABLE).filter_map(row).collect()
});

pub fn grants_of(kind: &str) -> impl Iterator<Item = &'static GrantRow> {
    GRANTS.get(kind)
}

/// A type whose objects are named by grants.
#[derive(Debug)]
pub struct EntityRow {
    pub kind: &'static str,
    /// The attributes that name it, the usual one first.
    pub handles: Vec<&'static str>,
    /// What people call it, where its handle is an opaque id.
    pub label: Option<&'static str>,
}

static ENTITIES: LazyLock<ByType<EntityRow>> = LazyLock::new(|| {
    let row = |[resource_type, kind, handles, label]: [&'static str; 4]| {
        (resource_type, EntityRow { kind, handles: items(handles).collect(), label: filled(label) })
    };
    rows(ENTITIES_TABLE).map(row).collect()
});

pub fn entity_row(resource_type: &str) -> Option<&'static EntityRow> {
    ENTITIES.get(resource_type).next()
}

static WELL_KNOWN: LazyLock<Vec<[&str; 3]>> = LazyLock::new(|| rows(WELL_KNOWN_TABLE).collect());

/// The name of a built-in Azure role.
pub fn role_with_id(id: &str) -> Option<&'static str> {
    WELL_KNOWN.iter().find(|[_, known, _]| *known != "-" && known.eq_ignore_ascii_case(id)).map(|[name, ..]| *name)
}

/// Whether a role, a policy or a pattern of Azure or Google actions lets its entity change who has access.
pub fn manages_permissions(grant: &str) -> bool {
    let grant = grant.to_ascii_lowercase();
    let mut names =
        WELL_KNOWN.iter().filter(|[.., manages]| *manages == "yes").map(|[name, ..]| name.to_ascii_lowercase());
    names.any(|name| glob(&name, &grant) || glob(&grant, &name))
}

/// Whether a resource policy is the one that AWS gives a new topic or key.
pub fn is_default_policy(policy_id: &str) -> bool {
    matches!(policy_id, "__default_policy_ID" | "key-default-1")
}
