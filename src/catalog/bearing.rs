//! Which types and arguments bear on access, by the words of their names (data/access-types.tsv and
//! data/access-arguments.tsv). Names are all that is known of a provider that has no other row in the catalog.

use std::sync::LazyLock;

use super::table::{Requirement, glob, items, rows};
use crate::value::Value;

pub(super) const TYPES_TABLE: &str = include_str!("../../data/access-types.tsv");
pub(super) const ARGUMENTS_TABLE: &str = include_str!("../../data/access-arguments.tsv");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TypeBearing {
    /// Creating it gives access, and deleting it takes that away.
    Grant,
    /// Creating it holds access back, and deleting it lifts that.
    Limit,
    /// It may allow, deny, or replace what was there.
    Policy,
    /// A new one has no access yet. Deleting it ends all that it has.
    Principal,
    /// Only some of its arguments may bear on access.
    Ordinary,
    /// None of its arguments do, whatever they are called.
    Unrelated,
}

impl TypeBearing {
    pub(super) fn parse(name: &str) -> Option<TypeBearing> {
        Some(match name {
            "grant" => TypeBearing::Grant,
            "limit" => TypeBearing::Limit,
            "policy" => TypeBearing::Policy,
            "principal" => TypeBearing::Principal,
            "ordinary" => TypeBearing::Ordinary,
            "unrelated" => TypeBearing::Unrelated,
            _ => return None,
        })
    }

    pub fn is_about_access(self) -> bool {
        !matches!(self, TypeBearing::Ordinary | TypeBearing::Unrelated)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentBearing {
    /// Setting it gives access, on a new object too.
    Grant,
    /// Turning it on gives access. It is often on by default, so it does not count on a new object.
    Switch,
    /// Turning it on holds access back.
    Limit,
    /// It gives access on a new object, and a change may go either way.
    Policy,
    /// A change may go either way. It does not count on a new object.
    Setting,
    /// Neither it nor anything in it counts for its name. It still counts in a type that is about access.
    Other,
    /// It never counts.
    Label,
}

impl ArgumentBearing {
    pub(super) fn parse(name: &str) -> Option<ArgumentBearing> {
        Some(match name {
            "grant" => ArgumentBearing::Grant,
            "switch" => ArgumentBearing::Switch,
            "limit" => ArgumentBearing::Limit,
            "policy" => ArgumentBearing::Policy,
            "setting" => ArgumentBearing::Setting,
            "other" => ArgumentBearing::Other,
            "label" => ArgumentBearing::Label,
            _ => return None,
        })
    }
}

/// Patterns of whole words. `^` and `$` tie one to the start and the end of a name.
struct Names(Vec<String>);

impl Names {
    fn parse(cell: &'static str) -> Names {
        let as_glob = |words: &str| {
            let start = if words.starts_with('^') { "_" } else { "*_" };
            let end = if words.ends_with('$') { "_" } else { "_*" };
            format!("{start}{}{end}", words.trim_matches(['^', '$']))
        };
        Names(items(cell).map(as_glob).collect())
    }

    fn fit(&self, name: &Name) -> bool {
        self.0.iter().any(|pattern| glob(pattern, &name.0))
    }
}

/// A name with an underscore on each side of every word, and without a version such as `_v1` at its end.
struct Name(String);

impl Name {
    fn new(name: &str) -> Name {
        match name.rsplit_once("_v") {
            Some((stem, version))
                if version.starts_with(|first: char| first.is_ascii_digit()) && !version.contains('_') =>
            {
                Name(format!("_{stem}_"))
            }
            _ => Name(format!("_{name}_")),
        }
    }
}

struct TypeRow {
    bearing: TypeBearing,
    names: Names,
    when: Option<Requirement>,
}

pub struct ArgumentRow {
    pub bearing: ArgumentBearing,
    /// Without any, the row is for every type.
    types: Names,
    names: Names,
    neutral: Vec<&'static str>,
}

impl ArgumentRow {
    /// Whether the value is written to say that the argument gives or limits nothing, as `acl = "private"` does.
    pub fn is_neutral(&self, value: &Value) -> bool {
        value.to_text().is_some_and(|text| text == "false" || self.neutral.contains(&text.as_str()))
    }
}

static TYPES: LazyLock<Vec<TypeRow>> = LazyLock::new(|| {
    let row = |[bearing, names, when]: [&'static str; 3]| {
        Some(TypeRow {
            bearing: TypeBearing::parse(bearing)?,
            names: Names::parse(names),
            when: Requirement::parse(when),
        })
    };
    rows(TYPES_TABLE).filter_map(row).collect()
});

static ARGUMENTS: LazyLock<Vec<ArgumentRow>> = LazyLock::new(|| {
    let row = |[bearing, types, names, neutral]: [&'static str; 4]| {
        Some(ArgumentRow {
            bearing: ArgumentBearing::parse(bearing)?,
            types: Names::parse(types),
            names: Names::parse(names),
            neutral: items(neutral).collect(),
        })
    };
    rows(ARGUMENTS_TABLE).filter_map(row).collect()
});

/// The rows that fit one resource type. Finding them is slow enough to be done once for each type.
pub struct Bearings {
    conditional: Vec<(Requirement, TypeBearing)>,
    otherwise: TypeBearing,
    arguments: Vec<&'static ArgumentRow>,
}

impl Bearings {
    pub fn of(resource_type: &str) -> Bearings {
        let name = Name::new(resource_type);
        let arguments = ARGUMENTS.iter().filter(|row| row.types.0.is_empty() || row.types.fit(&name)).collect();
        let mut bearings = Bearings { conditional: Vec::new(), otherwise: TypeBearing::Ordinary, arguments };
        for row in TYPES.iter().filter(|row| row.names.fit(&name)) {
            let Some(when) = row.when else {
                bearings.otherwise = row.bearing;
                break;
            };
            bearings.conditional.push((when, row.bearing));
        }
        bearings
    }

    /// The bearing of an object of this type, given what it is before and after a change.
    pub fn of_object(&self, before: &Value, after: &Value) -> TypeBearing {
        if let Some((_, bearing)) = self.conditional.iter().find(|(when, _)| when.holds(before) || when.holds(after)) {
            return *bearing;
        }
        // Text hides what an update leaves as it is, such as the `kind` of a manifest, which may then be any.
        let is_hidden = |(when, _): &(Requirement, TypeBearing)| when.is_hidden(before) && when.is_hidden(after);
        let may_be_special = !self.conditional.is_empty() && self.conditional.iter().all(is_hidden);
        if may_be_special && before != after { TypeBearing::Policy } else { self.otherwise }
    }

    /// The row for an argument at any depth.
    pub fn of_argument(&self, argument: &str) -> Option<&'static ArgumentRow> {
        let name = Name::new(argument);
        self.arguments.iter().copied().find(|row| row.names.fit(&name))
    }
}
