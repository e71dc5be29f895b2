//! Values that a provider plans wrongly: a user renamed in place keeps its old `arn` until the apply.

use aho_corasick::AhoCorasick;

use crate::catalog;
use crate::model::{Action, Model};
use crate::value::{Text, Value};

#[derive(Default)]
pub struct Stale {
    old_values: Option<AhoCorasick>,
    /// One for each old value.
    doubts: Vec<String>,
}

impl Stale {
    pub fn new(model: &Model) -> Stale {
        let (mut old_values, mut doubts) = (Vec::<Text>::new(), Vec::new());
        for (_, instance, _) in model.changes().filter(|(_, _, planned)| planned.action == Action::Update) {
            for (attribute, mut arguments) in catalog::stale_attributes(instance.resource_type()) {
                let (before, after) = (instance.before(), instance.after());
                let Some(argument) = arguments.find(|name| before.get(name) != after.get(name)) else { continue };
                // Text hides the attribute itself, but the old name is a part of it.
                let shown = [attribute, "name", argument, "id"].into_iter().find_map(|name| before.get(name).to_text());
                let is_kept = before.get(attribute) == after.get(attribute);
                if let Some(old) =
                    shown.filter(|old| is_kept && !old.is_empty() && !old_values.ends_with(std::slice::from_ref(old)))
                {
                    old_values.push(old);
                    doubts.push(format!(
                        "`{}` changes its `{argument}`, and the provider still plans its old `{attribute}`.",
                        instance.address
                    ));
                }
            }
        }
        let finder = (!old_values.is_empty()).then(|| AhoCorasick::new(old_values.iter().map(Text::as_str)).ok());
        Stale { old_values: finder.flatten(), doubts }
    }

    /// Makes each string unknown that holds a stale value, and says why.
    pub fn mark(&self, value: &Value, doubts: &mut Vec<String>) -> Value {
        let Some(finder) = &self.old_values else { return value.clone() };
        let Some(text) = value.as_str() else { return value.map_children(|child| self.mark(child, doubts)) };
        let is_in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
        let mut whole_words = finder.find_overlapping_iter(text).filter(|found| {
            let (head, tail) = (text.get(..found.start()), text.get(found.end()..));
            !head.is_some_and(|head| head.ends_with(is_in_name))
                && !tail.is_some_and(|tail| tail.starts_with(is_in_name))
        });
        match (whole_words.next(), value.embedded_json()) {
            (None, _) => value.clone(),
            (Some(_), Some(document)) => Value::Json(self.mark(&document, doubts).into()),
            (Some(found), None) => {
                doubts.extend(self.doubts.get(found.pattern().as_usize()).cloned());
                Value::after_apply()
            }
        }
    }
}
