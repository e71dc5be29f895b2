//! Reads what the arguments of a provider block show about where it works.
//!
//! `region = "eu-west-1"` names the region, and the ARN in `assume_role` names the account. `profile = "prod"` names
//! neither, but another block with the same arguments works in the same place.

use super::part::{DecidedBy, Level, LocationPart};
use super::qualified_names::account_in;
use crate::analysis::keys;
use crate::catalog::{self, ProviderRow};
use crate::model::ProviderConfig;
use crate::value::{Text, Value};

/// The arguments that Terraform reads itself, and does not pass to the provider.
const META_ARGUMENTS: [&str; 3] = ["alias", "version", "for_each"];

/// The account, region or zone that a provider block points at.
pub fn part_at(configuration: &ProviderConfig, level: Level) -> LocationPart {
    let row = catalog::provider_row(catalog::provider_of(configuration.local_name()));
    if let Some(argument) = naming_argument(configuration, row, level) {
        return part_named_by(argument, level);
    }
    // No argument names it. Equal arguments still prove the same place, but only if all of them can be seen and
    // compared. Otherwise the block is known to agree only with itself.
    let arguments = relevant_arguments(configuration, row, level);
    let decided_by = if configuration.shows_every_argument && arguments.identifies() {
        Some(DecidedBy::ProviderArguments(arguments))
    } else if configuration.is_repeated {
        // Each instance of its `for_each` can point at another place.
        None
    } else {
        Some(DecidedBy::Configuration(configuration.name.clone()))
    };
    LocationPart::new(None, decided_by)
}

/// The value of the first argument that is set among those that can name the level. Returns `None` unless that is a
/// single value that can be compared: `allowed_account_ids` with two accounts names neither.
fn naming_argument(configuration: &ProviderConfig, row: Option<&ProviderRow>, level: Level) -> Option<Value> {
    let paths: &[&str] = match level {
        Level::Account => &row?.settings,
        Level::Region | Level::Zone => &[level.argument()],
    };
    let values =
        paths.iter().map(|path| keys::values_at(&configuration.arguments, path)).find(|values| !values.is_empty())?;
    match values.as_slice() {
        [value] if value.identifies() => Some(value.clone()),
        _ => None,
    }
}

fn part_named_by(argument: Value, level: Level) -> LocationPart {
    let name = match level {
        Level::Account => argument.as_str().and_then(account_in),
        Level::Region | Level::Zone => argument.as_str().map(Text::from),
    };
    // The name stands in for the argument, so that the ARNs of two roles in one account compare as equal.
    let deciding_value = name.clone().map_or(argument, Value::String);
    LocationPart::new(name, Some(DecidedBy::Argument(deciding_value)))
}

/// A map of the arguments that can affect a level. A `profile`, for one, can set the region as well as the account.
fn relevant_arguments(configuration: &ProviderConfig, row: Option<&ProviderRow>, level: Level) -> Value {
    let Some(arguments) = configuration.arguments.as_map() else { return Value::opaque() };
    let mut relevant = Vec::new();
    for (name, value) in arguments.iter() {
        if !value.is_null() && can_affect(name, row, level) {
            relevant.push((name.clone(), value.clone()));
        }
    }
    Value::map(relevant)
}

fn can_affect(argument: &str, row: Option<&ProviderRow>, level: Level) -> bool {
    if META_ARGUMENTS.contains(&argument) {
        return false;
    }
    // Of a provider outside the catalog, it is not even known that an account spans its regions.
    let Some(row) = row else { return true };
    // Two blocks that differ only in `region` or `zone` work in one account.
    let is_within_account = level == Level::Account && matches!(argument, "region" | "zone");
    !is_within_account && !row.is_neutral(argument)
}
