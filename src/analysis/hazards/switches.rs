//! Reads the switches of an object: the settings, such as `force_destroy`, that change what its delete does.
//!
//! A provider's delete sees only the state, so a value that the same plan sets for the new object does not count.

use crate::analysis::{Analysis, keys, objects};
use crate::catalog::{self, SetIn, Switch, SwitchEffect};
use crate::model::InstanceId;
use crate::value::Value;

/// How a switch is set at the time of the delete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SwitchState {
    On,
    Off,
    /// The input does not show the value of the argument with this name.
    Unknown(&'static str),
}

/// Whether the instance has a switch with this effect that is on. A type without such a switch counts as `Off`.
pub fn state(analysis: &Analysis, id: InstanceId, effect: SwitchEffect) -> SwitchState {
    let mut combined = SwitchState::Off;
    for switch in catalog::switches(analysis.model[id].resource_type()).filter(|switch| switch.effect == effect) {
        let state = match switch.set_in {
            SetIn::State => state_in_object(switch, &objects::before(analysis.model, id)),
            SetIn::Provider => state_in_provider(analysis, id, switch),
        };
        match state {
            SwitchState::On => return SwitchState::On,
            SwitchState::Unknown(_) => combined = state,
            SwitchState::Off => {}
        }
    }
    combined
}

/// Reads a switch that the provider block sets, as azurerm's `features` do.
///
/// A plan does not say which of the provider's configurations a deleted resource had, so they must all agree.
fn state_in_provider(analysis: &Analysis, id: InstanceId, switch: &Switch) -> SwitchState {
    let configurations = analysis.locations.possible_configurations(id);
    let mut states = configurations.iter().map(|configuration| state_in_object(switch, &configuration.arguments));
    if let Some(first) = states.next()
        && states.all(|state| state == first)
    {
        return first;
    }
    SwitchState::Unknown(switch.name())
}

fn state_in_object(switch: &Switch, object: &Value) -> SwitchState {
    let values = keys::values_at(object, switch.path);
    let Some(value) = values.first() else { return SwitchState::Off };
    let Some(text) = value.to_text() else { return SwitchState::Unknown(switch.name()) };
    if text == switch.value { SwitchState::On } else { SwitchState::Off }
}
