//! The shape of `terraform show -json`. Values stay raw, since most of them are never needed.

use std::collections::BTreeMap;

use serde::de::{IgnoredAny, Visitor};
use serde::{Deserialize, Deserializer};

use super::typed::RawValue;
use crate::plan::ReadError;
use crate::value::Text;

pub type Raw<'a> = Option<RawValue<'a>>;

/// A string that is stored inline when it is short.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name(pub Text);

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Name, D::Error> {
        struct AnyString;
        impl Visitor<'_> for AnyString {
            type Value = Name;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("a string")
            }

            fn visit_str<E>(self, text: &str) -> Result<Name, E> {
                Ok(Name(text.into()))
            }
        }
        deserializer.deserialize_str(AnyString)
    }
}

/// Go writes an empty list or map as null.
fn nullable<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(deserializer: D) -> Result<T, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Document<'a> {
    pub terraform_version: Option<Name>,
    #[serde(borrow, deserialize_with = "nullable")]
    pub variables: BTreeMap<Name, Variable<'a>>,
    pub resource_changes: Option<Vec<ResourceChange<'a>>>,
    #[serde(deserialize_with = "nullable")]
    pub resource_drift: Vec<ResourceChange<'a>>,
    #[serde(deserialize_with = "nullable")]
    pub deferred_changes: Vec<DeferredChange<'a>>,
    #[serde(deserialize_with = "nullable")]
    pub action_invocations: Vec<Invocation>,
    #[serde(deserialize_with = "nullable")]
    pub output_changes: BTreeMap<Name, Change<'a>>,
    pub prior_state: Option<State<'a>>,
    pub configuration: Option<Configuration<'a>>,
    #[serde(deserialize_with = "nullable")]
    pub checks: Vec<Check>,
    pub errored: Option<bool>,
    pub complete: Option<bool>,
    pub applyable: Option<bool>,
    #[serde(deserialize_with = "nullable")]
    pub deferred_action_invocations: Vec<IgnoredAny>,
    pub format_version: Raw<'a>,
    pub planned_values: Raw<'a>,
    // The rest only tell what kind of document this is.
    values: Option<IgnoredAny>,
    lineage: Option<IgnoredAny>,
    serial: Option<IgnoredAny>,
    encrypted_data: Option<IgnoredAny>,
    remote_plan_format: Option<IgnoredAny>,
    provider_schemas: Option<IgnoredAny>,
    valid: Option<IgnoredAny>,
    #[serde(rename = "@level")]
    level: Raw<'a>,
    #[serde(rename = "type")]
    event_type: Raw<'a>,
}

impl Document<'_> {
    /// Whether this line of an event stream tells of a plan or of an error.
    pub fn is_event_of_a_plan(&self) -> bool {
        const PLAN_EVENTS: [&str; 4] = ["refresh_start", "resource_drift", "planned_change", "change_summary"];
        let event_type = self.event_type.map_or("", |raw| raw.get().trim_matches('"'));
        PLAN_EVENTS.contains(&event_type)
            || (event_type == "diagnostic" && self.level.is_some_and(|level| level.get() == "\"error\""))
    }

    pub fn must_be_a_plan(&self) -> Result<(), ReadError> {
        let is_plan = self.resource_changes.is_some() || self.planned_values.is_some() || self.errored.is_some();
        Err(match () {
            () if is_plan => return Ok(()),
            () if self.level.is_some() => ReadError::EventStream,
            () if self.lineage.is_some() || self.serial.is_some() || self.values.is_some() => ReadError::State,
            () if self.encrypted_data.is_some() => ReadError::Encrypted,
            () if self.remote_plan_format.is_some() => ReadError::Bookmark,
            () if self.provider_schemas.is_some() || self.valid.is_some() => ReadError::OtherJson,
            // An empty state is shown as nothing but its format's version.
            () if self.format_version.is_some() && self.configuration.is_none() => ReadError::State,
            () => ReadError::OtherJson,
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Variable<'a> {
    #[serde(borrow)]
    pub value: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ResourceChange<'a> {
    pub address: Name,
    pub previous_address: Option<Name>,
    pub deposed: Option<Name>,
    pub action_reason: Option<Name>,
    pub provider_name: Raw<'a>,
    #[serde(borrow)]
    pub change: Change<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Change<'a> {
    #[serde(deserialize_with = "nullable")]
    pub actions: Vec<Name>,
    #[serde(borrow)]
    pub before: Raw<'a>,
    pub after: Raw<'a>,
    pub after_unknown: Raw<'a>,
    pub before_sensitive: Raw<'a>,
    pub after_sensitive: Raw<'a>,
    pub before_identity: Raw<'a>,
    pub replace_paths: Raw<'a>,
    pub importing: Option<Importing>,
}

impl Change<'_> {
    pub fn is_no_op(&self) -> bool {
        self.actions.iter().all(|action| action.0 == "no-op")
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Importing {
    pub id: Option<Name>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct DeferredChange<'a> {
    #[serde(borrow)]
    pub resource_change: ResourceChange<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Invocation {
    pub address: Name,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Check {
    pub address: CheckAddress,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct CheckAddress {
    pub to_display: Name,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct State<'a> {
    #[serde(borrow, deserialize_with = "nullable")]
    pub values: StateValues<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StateValues<'a> {
    #[serde(borrow, deserialize_with = "nullable")]
    pub outputs: BTreeMap<Name, StateOutput<'a>>,
    #[serde(deserialize_with = "nullable")]
    pub root_module: StateModule<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StateOutput<'a> {
    pub sensitive: bool,
    #[serde(borrow)]
    pub value: Raw<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StateModule<'a> {
    pub address: Name,
    #[serde(borrow, deserialize_with = "nullable")]
    pub resources: Vec<StateResource<'a>>,
    #[serde(deserialize_with = "nullable")]
    pub child_modules: Vec<StateModule<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct StateResource<'a> {
    pub address: Name,
    #[serde(borrow)]
    pub index: Raw<'a>,
    pub values: Raw<'a>,
    pub sensitive_values: Raw<'a>,
    #[serde(deserialize_with = "nullable")]
    pub depends_on: Vec<Name>,
    pub deposed_key: Option<Name>,
    pub tainted: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Configuration<'a> {
    #[serde(borrow, deserialize_with = "nullable")]
    pub root_module: Module<'a>,
    #[serde(deserialize_with = "nullable")]
    pub provider_config: BTreeMap<Name, Block<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Module<'a> {
    #[serde(borrow, deserialize_with = "nullable")]
    pub resources: Vec<Block<'a>>,
    #[serde(deserialize_with = "nullable")]
    pub module_calls: BTreeMap<Name, Block<'a>>,
    #[serde(deserialize_with = "nullable")]
    pub variables: BTreeMap<Name, Declaration<'a>>,
    #[serde(deserialize_with = "nullable")]
    pub outputs: BTreeMap<Name, Declaration<'a>>,
}

/// A resource, a data source, a module call or a provider configuration.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Block<'a> {
    pub address: Name,
    pub provider_config_key: Name,
    #[serde(borrow)]
    pub expressions: Raw<'a>,
    pub count_expression: Raw<'a>,
    pub for_each_expression: Raw<'a>,
    #[serde(deserialize_with = "nullable")]
    pub depends_on: Vec<Name>,
    pub module: Option<Box<Module<'a>>>,
}

/// A variable or an output.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Declaration<'a> {
    pub sensitive: bool,
    #[serde(borrow)]
    pub default: Raw<'a>,
    pub expression: Raw<'a>,
    #[serde(deserialize_with = "nullable")]
    pub depends_on: Vec<Name>,
}
