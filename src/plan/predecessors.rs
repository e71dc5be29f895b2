//! Finds the old value of a rotated secret in a text plan.
//!
//! In `~ url = "https://me:old@db" -> "https://me:new@db"`, the config may show that `new` is a secret. Nothing says so
//! of `old`, its predecessor, except that it stands in the same place.

use rustc_hash::FxHashSet;

use crate::model::Model;
use crate::value::{Secrets, Value};

/// JSON inside JSON is as far as a text plan shows a difference.
const MAX_JSON_DEPTH: usize = 2;

/// Records as a secret whatever a known secret takes the place of.
pub fn conceal_predecessors(model: &Model, secrets: &mut Secrets) {
    if !model.evidence().may_show_unmarked_secrets() {
        return;
    }
    let mut search = Search { secrets, predecessors: Vec::new() };
    for (_, instance, _) in model.changes() {
        search.compare(instance.before(), instance.after(), 0);
    }
    for output in model.plan.iter().flat_map(|plan| &plan.outputs) {
        search.compare(&output.before, &output.after, 0);
    }
    for predecessor in search.predecessors {
        secrets.add(&predecessor);
    }
}

struct Search<'a> {
    secrets: &'a Secrets,
    predecessors: Vec<String>,
}

impl Search<'_> {
    /// Walks both values in step, down to the strings that change and hold a secret afterwards.
    fn compare(&mut self, before: &Value, after: &Value, json_depth: usize) {
        if before == after || !self.holds_secret(after) {
            return;
        }
        if json_depth < MAX_JSON_DEPTH
            && let Some(old_document) = before.embedded_json()
            && let Some(new_document) = after.embedded_json()
        {
            self.compare(&old_document, &new_document, json_depth + 1);
            return;
        }
        match (before, after) {
            (Value::Map(old_members), Value::Map(_)) => {
                for (key, old_member) in old_members.iter() {
                    self.compare(old_member, after.get(key), json_depth);
                }
            }
            (Value::String(old), Value::String(new)) => self.compare_strings(old, new, json_depth),
            (Value::List(_), _) | (_, Value::List(_)) => {
                let removed = elements_only_in(before, after);
                let added = elements_only_in(after, before);
                for (old_element, new_element) in removed.into_iter().zip(added) {
                    self.compare(old_element, new_element, json_depth);
                }
            }
            _ => {}
        }
    }

    fn compare_strings(&mut self, old: &str, new: &str, json_depth: usize) {
        if old.contains('\n') || new.contains('\n') {
            self.compare(&list_of_lines(old), &list_of_lines(new), json_depth);
        } else {
            self.predecessors.push(replaced_part(old, &self.secrets.redact(new)).to_owned());
        }
    }

    fn holds_secret(&self, value: &Value) -> bool {
        value.any(&mut |part| part.as_str().is_some_and(|text| self.secrets.redact(text) != text))
    }
}

fn list_of_lines(text: &str) -> Value {
    Value::list(text.lines().map(Value::from))
}

/// The elements of `list` that `other_list` lacks.
fn elements_only_in<'a>(list: &'a Value, other_list: &Value) -> Vec<&'a Value> {
    let other_elements: FxHashSet<&Value> = elements(other_list).iter().collect();
    elements(list).iter().filter(|element| !other_elements.contains(element)).collect()
}

/// A single value counts as a list of one, as it does in a policy.
fn elements(value: &Value) -> &[Value] {
    value.as_items().unwrap_or(std::slice::from_ref(value))
}

/// The old string without the text that the new one has before its first secret and after its last.
fn replaced_part<'a>(old: &'a str, redacted_new: &str) -> &'a str {
    let mut around_secrets = redacted_new.split(Secrets::PLACEHOLDER);
    let prefix = around_secrets.next().unwrap_or_default();
    let suffix = around_secrets.last().unwrap_or_default();
    let rest = old.strip_prefix(prefix).unwrap_or(old);
    rest.strip_suffix(suffix).unwrap_or(rest)
}
