//! Learns from a plan which of the config's values Terraform shows and which it hides.
//!
//! Unlike the catalog, this works for any provider: `token = (sensitive value)` in a plan proves that the `token`
//! argument of that block must be masked.

use aho_corasick::AhoCorasick;
use rustc_hash::{FxHashMap, FxHashSet};

use super::literals::DoubtfulLiteral;
use super::path::PathStep;
use crate::model::{Instance, Model};
use crate::value::{Secret, Text, Value, is_ordinary};

/// Where a block has more hidden paths, the arguments that hold them are masked whole. Each path costs a walk.
const MAX_PATHS: usize = 32;

/// The paths that the plan hides in any changed instance, by the address of the block.
#[derive(Default)]
pub struct HiddenPaths(FxHashMap<Text, FxHashSet<Vec<PathStep>>>);

impl HiddenPaths {
    pub fn in_plan(plan: &Model) -> HiddenPaths {
        let mut blocks: FxHashMap<Text, FxHashSet<Vec<PathStep>>> = FxHashMap::default();
        for (_, instance, _) in plan.changes() {
            for object in [instance.before(), instance.after()] {
                if holds_secret(object) {
                    collect_paths(object, &mut Vec::new(), blocks.entry(instance.address.block_text()).or_default());
                }
            }
        }
        for paths in blocks.values_mut().filter(|paths| paths.len() > MAX_PATHS) {
            *paths = paths.iter().map(|path| path.iter().take(1).cloned().collect()).collect();
        }
        HiddenPaths(blocks)
    }

    /// The hidden paths of a block, given an address without instance keys such as `module.db.aws_db_instance.main`.
    pub fn of(&self, block: &str) -> impl Iterator<Item = &Vec<PathStep>> {
        self.0.get(block).into_iter().flatten()
    }
}

fn holds_secret(value: &Value) -> bool {
    value.any(&mut |part| matches!(part, Value::Secret(_)))
}

/// Adds the path of each secret in a value, which itself lies at `path`. List indexes are left out.
fn collect_paths(value: &Value, path: &mut Vec<PathStep>, paths: &mut FxHashSet<Vec<PathStep>>) {
    match value {
        Value::Secret(_) => {
            paths.insert(path.clone());
        }
        Value::Map(map) => {
            for (key, member) in map.iter() {
                path.push(PathStep::Name(key.clone()));
                collect_paths(member, path, paths);
                path.pop();
            }
        }
        _ => {
            for element in value.children() {
                collect_paths(element, path, paths);
            }
        }
    }
}

/// Adds the values that the config gives where a text plan says only `(sensitive value)`.
pub fn add_unseen_values(plan: &Model, declared: &[Instance], secrets: &mut Vec<Text>) {
    for instance in declared {
        if let Some(id) = plan.find(instance.address.as_str())
            && plan[id].change().is_some()
            && let Some(arguments) = &instance.declared
        {
            add_unseen(plan[id].after(), arguments, secrets);
        }
    }
}

/// Walks a planned value and the config's value for it side by side.
fn add_unseen(planned: &Value, declared: &Value, secrets: &mut Vec<Text>) {
    match planned {
        Value::Secret(Secret::Unseen | Secret::UnseenChanged) => match declared {
            Value::String(text) => secrets.push(text.clone()),
            // A hidden block or map has ordinary members too, such as the name of a setting.
            _ => add_generated_strings(declared, secrets),
        },
        Value::Map(map) => {
            for (key, member) in map.iter() {
                add_unseen(member, declared.get(key), secrets);
            }
        }
        // With several elements, the plan's order need not be the config's.
        Value::List(elements) => {
            if let [planned_element] = &**elements
                && let [declared_element] = declared.items()
            {
                add_unseen(planned_element, declared_element, secrets);
            }
        }
        _ => {}
    }
}

fn add_generated_strings(value: &Value, secrets: &mut Vec<Text>) {
    if let Value::String(text) = value
        && !is_ordinary(text)
    {
        secrets.push(text.clone());
    }
    for child in value.children() {
        add_generated_strings(child, secrets);
    }
}

/// Drops the literals that Terraform prints in the plan, since masking them would hide nothing.
pub fn drop_literals_shown_in_plan(plan: &Model, literals: &mut Vec<DoubtfulLiteral>) {
    if literals.is_empty() {
        return;
    }
    let mut shown_values = FxHashSet::default();
    for (_, instance, _) in plan.changes() {
        collect_texts(instance.after(), &mut shown_values);
    }
    let shown_inside_values = literals_inside(&shown_values, literals);
    literals.retain(|literal| !shown_values.contains(&literal.text) && !shown_inside_values.contains(&literal.text));
}

fn collect_texts(value: &Value, texts: &mut FxHashSet<Text>) {
    if let Some(text) = value.to_text() {
        texts.insert(text);
    }
    for child in value.children() {
        collect_texts(child, texts);
    }
}

/// The literals that are part of one of the values. Ordinary words do not count, since they can be so by chance.
fn literals_inside(values: &FxHashSet<Text>, literals: &[DoubtfulLiteral]) -> FxHashSet<Text> {
    let distinctive: FxHashSet<&Text> =
        literals.iter().map(|literal| &literal.text).filter(|text| !is_ordinary(text)).collect();
    let patterns: Vec<&Text> = distinctive.into_iter().collect();
    let mut contained = FxHashSet::default();
    // One automaton for all literals reads each value only once.
    let Ok(automaton) = AhoCorasick::new(patterns.iter().map(|text| text.as_bytes())) else { return contained };
    for value in values {
        for occurrence in automaton.find_overlapping_iter(value.as_str()) {
            if let Some(&literal) = patterns.get(occurrence.pattern().as_usize()) {
                contained.insert(literal.clone());
            }
        }
    }
    contained
}
