//! How one object names another: a child its parent (data/parents.tsv), a data source what it finds (data/lookups.tsv).

use std::sync::LazyLock;

use super::key::Key;
use super::schema::{AttributeKind, attribute_kind};
use super::shapes::alias;
use super::table::{ByType, filled, glob, items, rows};

pub(super) const PARENTS_TABLE: &str = include_str!("../../data/parents.tsv");
pub(super) const SWITCHES_TABLE: &str = include_str!("../../data/switches.tsv");
pub(super) const LOOKUPS_TABLE: &str = include_str!("../../data/lookups.tsv");

/// A type, and the attributes by which others name an object of it. `name,arn` gives two keys for one object.
#[derive(Debug)]
pub struct Handles {
    /// A type or a pattern.
    pub kind: &'static str,
    pub key: Key,
}

impl Handles {
    pub(super) fn parse(cell: &'static str) -> Vec<Handles> {
        let types = filled(cell).into_iter().flat_map(|cell| cell.split(';')).filter_map(|one| one.split_once(':'));
        types.map(|(kind, key)| Handles { kind, key: Key::parse(key) }).collect()
    }

    pub fn fits(&self, kind: &str) -> bool {
        glob(self.kind, kind)
    }

    /// Whether the cloud makes up every one of them, as it does a VPC's id, so that no two accounts share one.
    pub fn are_generated(&self) -> bool {
        let is_generated = |path| attribute_kind(self.kind, path) == Some(AttributeKind::Computed);
        self.key.paths().all(|path| is_generated(alias(self.kind, path).unwrap_or(path)))
    }
}

/// What deleting or replacing the parent does to the real child.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    /// It disappears, and does not come back with a new parent of the same name.
    Gone,
    /// The parent's delete is refused while the child exists.
    Blocks,
    /// It blocks, unless a [`Switch`] such as `force_destroy` is on. Then it is gone.
    Forced,
    /// It stays, and names something that is no longer there.
    Stays,
}

#[derive(Debug)]
pub struct Parent {
    /// The child's arguments that hold the parent's handle, part for part.
    pub by: Key,
    pub parents: Vec<Handles>,
    pub fate: Fate,
}

static PARENTS: LazyLock<ByType<Parent>> = LazyLock::new(|| {
    let row = |[child, by, parent, fate]: [&'static str; 4]| {
        let fate = match fate {
            "gone" => Fate::Gone,
            "blocks" => Fate::Blocks,
            "forced" => Fate::Forced,
            "stays" => Fate::Stays,
            _ => return None,
        };
        Some((child, Parent { by: Key::parse(by), parents: Handles::parse(parent), fate }))
    };
    rows(PARENTS_TABLE).filter_map(row).collect()
});

/// The ways in which a type can name a parent. A pattern's row applies only if the instance has its arguments.
pub fn parents(child: &str) -> impl Iterator<Item = &'static Parent> {
    PARENTS.get(child)
}

/// What a setting of the parent does to its delete.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SwitchEffect {
    /// The children that would block the delete go with it.
    Forces,
    /// The delete fails, so no child goes.
    Refuses,
    /// The delete is soft, and a new parent of the same name can bring the children back.
    Recovers,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SetIn {
    State,
    /// The provider block, as azurerm's `features`.
    Provider,
}

/// A setting of a parent that changes the fate of its children (data/switches.tsv).
#[derive(Debug)]
pub struct Switch {
    pub set_in: SetIn,
    pub path: &'static str,
    /// The value that turns it on. Left out, it is off.
    pub value: &'static str,
    pub effect: SwitchEffect,
}

impl Switch {
    /// The argument's own name, without the blocks around it.
    pub fn name(&self) -> &'static str {
        self.path.rsplit('.').next().unwrap_or(self.path)
    }
}

static SWITCHES: LazyLock<ByType<Switch>> = LazyLock::new(|| {
    let row = |[kind, set_in, path, value, effect]: [&'static str; 5]| {
        let set_in = match set_in {
            "state" => SetIn::State,
            "provider" => SetIn::Provider,
            _ => return None,
        };
        let effect = match effect {
            "forces" => SwitchEffect::Forces,
            "refuses" => SwitchEffect::Refuses,
            "recovers" => SwitchEffect::Recovers,
            _ => return None,
        };
        Some((kind, Switch { set_in, path, value, effect }))
    };
    rows(SWITCHES_TABLE).filter_map(row).collect()
});

pub fn switches(parent: &str) -> impl Iterator<Item = &'static Switch> {
    SWITCHES.get(parent)
}

#[derive(Debug)]
pub struct Lookup {
    /// The data source's arguments, part for part with the managed type's key.
    pub by: Key,
    pub finds: Handles,
    same: &'static str,
}

impl Lookup {
    /// The resource's attribute that is known to hold the same value as this attribute of the data source.
    pub fn same_as(&self, attribute: &str) -> Option<&'static str> {
        let mut pairs = items(self.same).map(|item| item.split_once('=').unwrap_or((item, item)));
        pairs.find(|(of_data, _)| *of_data == attribute).map(|(_, of_resource)| of_resource)
    }
}

static LOOKUPS: LazyLock<ByType<Lookup>> = LazyLock::new(|| {
    let row = |[data, by, kind, key, same]: [&'static str; 5]| {
        (data, Lookup { by: Key::parse(by), finds: Handles { kind, key: Key::parse(key) }, same })
    };
    rows(LOOKUPS_TABLE).map(row).collect()
});

/// The managed type that a data source (`data.aws_iam_role`) finds by name.
pub fn lookup(data: &str) -> Option<&'static Lookup> {
    LOOKUPS.get(data).next()
}
