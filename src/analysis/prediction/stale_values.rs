//! Finds the values in a predicted policy that a provider has planned wrongly.
//!
//! When an `aws_iam_user` is renamed in place, the provider plans its `arn` as unchanged, although the apply changes
//! it. A deferred document that uses the ARN shows the old one in the plan, and will be rendered with the new one.

use aho_corasick::{AhoCorasick, Match};

use super::Uncertainty;
use crate::catalog;
use crate::model::{Action, Instance, Model};
use crate::value::{Text, Value};

/// The values that the plan shows as unchanged, and that the apply will change.
pub(super) struct StaleValues {
    /// Searches for all of them in one pass, since a plan may rename thousands of users. `None` if there are none.
    finder: Option<AhoCorasick>,
    /// One for each pattern of the finder, in the same order.
    uncertainties: Vec<Uncertainty>,
}

impl StaleValues {
    pub fn new(model: &Model) -> StaleValues {
        let mut old_values: Vec<Text> = Vec::new();
        let mut uncertainties = Vec::new();
        for (_, instance, _) in model.changes().filter(|(_, _, planned)| planned.action == Action::Update) {
            for (attribute, mut arguments) in catalog::stale_attributes(instance.resource_type()) {
                let Some(argument) = arguments.find(|name| is_changed(instance, name)) else { continue };
                let Some(old_value) = stale_text(instance, attribute, argument) else { continue };
                // In plan text, several attributes of one instance all fall back on the same old name.
                if old_values.last() != Some(&old_value) {
                    old_values.push(old_value);
                    let instance = instance.address.clone();
                    uncertainties.push(Uncertainty::StaleValue { instance, argument, attribute });
                }
            }
        }
        let finder =
            if old_values.is_empty() { None } else { AhoCorasick::new(old_values.iter().map(Text::as_str)).ok() };
        StaleValues { finder, uncertainties }
    }

    /// Makes each string that contains a stale value unknown, and adds the reason to `uncertainties`.
    pub fn replace_with_unknowns(&self, value: &Value, uncertainties: &mut Vec<Uncertainty>) -> Value {
        let Some(finder) = &self.finder else { return value.clone() };
        let Some(text) = value.as_str() else {
            return value.map_children(|child| self.replace_with_unknowns(child, uncertainties));
        };
        let Some(stale) = finder.find_overlapping_iter(text).find(|hit| is_whole_name(text, hit)) else {
            return value.clone();
        };
        // In a string of JSON, only the strings inside it that contain the stale value become unknown.
        if let Some(document) = value.embedded_json() {
            return Value::Json(self.replace_with_unknowns(&document, uncertainties).into());
        }
        uncertainties.extend(self.uncertainties.get(stale.pattern().as_usize()).cloned());
        Value::after_apply()
    }
}

fn is_changed(instance: &Instance, attribute: &str) -> bool {
    instance.before().get(attribute) != instance.after().get(attribute)
}

/// The text by which to recognise the old value of an `attribute` that a change of `argument` makes stale. `None` if
/// the provider does plan a change of the attribute.
fn stale_text(instance: &Instance, attribute: &str, argument: &str) -> Option<Text> {
    if is_changed(instance, attribute) {
        return None;
    }
    // Plan text hides the unchanged attribute itself, but the object's old name is a part of it.
    let candidates = [attribute, "name", argument, "id"];
    let text = candidates.into_iter().find_map(|name| instance.before().get(name).to_text())?;
    if text.is_empty() { None } else { Some(text) }
}

/// Whether a match is not just a part of a longer name, as `bot` is of `bot-2`.
fn is_whole_name(text: &str, hit: &Match) -> bool {
    let continues_before = text.get(..hit.start()).is_some_and(|before| before.ends_with(is_name_character));
    let continues_after = text.get(hit.end()..).is_some_and(|after| after.starts_with(is_name_character));
    !continues_before && !continues_after
}

fn is_name_character(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '-' | '_')
}
