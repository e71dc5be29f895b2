//! Finds the old value of a rotated secret in a text plan. The config knows only the new one.

use crate::model::{Model, PlanFormat};
use crate::value::{Secrets, Value};

/// JSON inside JSON is as far as a text plan shows a difference.
const MAX_EMBEDDING: usize = 2;

/// Records as secret whatever a known secret takes the place of. JSON needs none of this, as it marks both sides.
pub fn conceal_predecessors(model: &Model, secrets: &mut Secrets) {
    let Some(plan) = model.plan.as_ref().filter(|plan| plan.format != PlanFormat::Json) else { return };
    let mut search = Search { secrets, replaced: Vec::new() };
    for (_, instance, _) in model.changes() {
        search.compare(instance.before(), instance.after(), 0);
    }
    for output in &plan.outputs {
        search.compare(&output.before, &output.after, 0);
    }
    for old in search.replaced {
        secrets.add(&old);
    }
}

struct Search<'a> {
    secrets: &'a Secrets,
    replaced: Vec<String>,
}

impl Search<'_> {
    fn compare(&mut self, before: &Value, after: &Value, embedding: usize) {
        if before == after || !self.holds_secret(after) {
            return;
        }
        if embedding < MAX_EMBEDDING
            && let Some((before, after)) = before.embedded_json().zip(after.embedded_json())
        {
            return self.compare(&before, &after, embedding + 1);
        }
        match (before, after) {
            (Value::Map(old), Value::Map(_)) => {
                old.iter().for_each(|(key, member)| self.compare(member, after.get(key), embedding));
            }
            (Value::String(old), Value::String(new)) if old.contains('\n') || new.contains('\n') => {
                let lines = |text: &str| Value::list(text.lines().map(Value::from));
                self.compare(&lines(old), &lines(new), embedding);
            }
            (Value::String(old), Value::String(new)) => {
                self.replaced.push(replaced_part(old, &self.secrets.redact(new)).to_owned());
            }
            (Value::List(_), _) | (_, Value::List(_)) => {
                for (old, new) in only_in(before, after).into_iter().zip(only_in(after, before)) {
                    self.compare(old, new, embedding);
                }
            }
            _ => {}
        }
    }

    fn holds_secret(&self, value: &Value) -> bool {
        value.any(&mut |part| part.as_str().is_some_and(|text| self.secrets.redact(text) != text))
    }
}

/// The elements of one list that the other lacks. A single value counts as a list of one, as it does in a policy.
fn only_in<'a>(list: &'a Value, other: &Value) -> Vec<&'a Value> {
    fn elements(value: &Value) -> &[Value] {
        value.as_items().unwrap_or(std::slice::from_ref(value))
    }
    let shared: rustc_hash::FxHashSet<_> = elements(other).iter().collect();
    elements(list).iter().filter(|element| !shared.contains(element)).collect()
}

/// The old text without what stands before and after the secrets in the new one.
fn replaced_part<'a>(old: &'a str, redacted_new: &str) -> &'a str {
    let mut around = redacted_new.split(Secrets::PLACEHOLDER);
    let (start, end) = (around.next().unwrap_or_default(), around.last().unwrap_or_default());
    let rest = old.strip_prefix(start).unwrap_or(old);
    rest.strip_suffix(end).unwrap_or(rest)
}
