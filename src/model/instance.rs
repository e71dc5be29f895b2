//! One resource instance, as the config declares it and as the plan changes it.

use super::{Action, Planned};
use crate::value::{Address, Text, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstanceId(pub(super) u32);

impl InstanceId {
    /// Its place among the instances that the model was made from.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug)]
pub struct Instance {
    pub address: Address,
    /// The provider configuration after following module calls, such as `aws` or `aws.eu`. Empty if not known.
    pub provider: Text,
    pub guard: Guard,
    /// The arguments that the config writes, evaluated. A nested block is a list of maps.
    pub declared: Option<Value>,
    /// Absent without a plan, and where the plan does not mention the instance.
    pub planned: Option<Planned>,
}

impl Instance {
    pub fn from_plan(address: Address, planned: Planned) -> Instance {
        Instance { address, provider: Text::default(), guard: Guard::default(), declared: None, planned: Some(planned) }
    }

    pub fn resource_type(&self) -> &str {
        self.address.resource_type()
    }

    pub fn action(&self) -> Action {
        self.planned.as_ref().map_or(Action::NoOp, |planned| planned.action)
    }

    /// The plan's entry, unless it does nothing at all.
    pub fn change(&self) -> Option<&Planned> {
        self.planned.as_ref().filter(|p| p.action != Action::NoOp || p.moved_from.is_some() || p.imported.is_some())
    }

    pub fn is_deposed(&self) -> bool {
        self.planned.as_ref().is_some_and(|planned| planned.deposed.is_some())
    }

    /// The refreshed object, or null.
    pub fn before(&self) -> &Value {
        self.planned.as_ref().map_or(Value::null(), |planned| &planned.before)
    }

    /// The planned object, or null.
    pub fn after(&self) -> &Value {
        self.planned.as_ref().map_or(Value::null(), |planned| &planned.after)
    }

    /// What an attribute is meant to be after the apply. The plan wins wherever it knows the value.
    pub fn desired(&self, attribute: &str) -> &Value {
        let declared = self.declared.as_ref().map_or(Value::null(), |declared| declared.get(attribute));
        let planned = self.after().get(attribute);
        if self.after().is_null() || (!declared.is_null() && !planned.is_known()) { declared } else { planned }
    }
}

/// The conditions under which an instance exists, from `count = condition ? 1 : 0` and its kind. All must hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Guard(pub Vec<(Value, bool)>);

impl Guard {
    pub fn is_always(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the other holds whenever this one does.
    pub fn implies(&self, other: &Guard) -> bool {
        other.0.iter().all(|condition| condition.0.identifies() && self.0.contains(condition))
    }

    /// Whether the two can never hold together.
    pub fn excludes(&self, other: &Guard) -> bool {
        self.0.iter().any(|(test, holds)| test.identifies() && other.0.iter().any(|(t, h)| t == test && h != holds))
    }
}
