//! Whether a setting such as `force_destroy` is on when an object is deleted.
//!
//! A provider's delete sees only the state, so a value that the same plan sets for the new object does not count.

use crate::analysis::{Analysis, keys, objects};
use crate::catalog::{self, SetIn, Switch, SwitchEffect};
use crate::model::InstanceId;
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Position {
    On,
    Off,
    /// The input does not show this setting.
    Unseen(&'static str),
}

/// Whether any of the type's switches with this effect is on.
pub fn position(analysis: &Analysis, id: InstanceId, effect: SwitchEffect) -> Position {
    let mut found = Position::Off;
    for switch in catalog::switches(analysis.model[id].resource_type()).filter(|switch| switch.effect == effect) {
        let position = match switch.set_in {
            SetIn::State => read(switch, &objects::before(analysis.model, id)),
            SetIn::Provider => in_provider(analysis, id, switch),
        };
        match position {
            Position::On => return Position::On,
            Position::Unseen(_) => found = position,
            Position::Off => {}
        }
    }
    found
}

/// A deleted resource may have had any of the provider's configurations, so they must all agree.
fn in_provider(analysis: &Analysis, id: InstanceId, switch: &Switch) -> Position {
    let configs = analysis.locations.possible_configurations(id);
    let mut positions = configs.iter().map(|config| read(switch, &config.arguments));
    match positions.next() {
        Some(first) if positions.all(|position| position == first) => first,
        _ => Position::Unseen(switch.name()),
    }
}

fn read(switch: &Switch, object: &Value) -> Position {
    match keys::values_at(object, switch.path).first().map(Value::to_text) {
        Some(Some(text)) if text == switch.value => Position::On,
        Some(Some(_)) | None => Position::Off,
        Some(None) => Position::Unseen(switch.name()),
    }
}
