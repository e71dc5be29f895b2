//! What a plan shows of the config's values and what it hides. This holds for any provider.

use aho_corasick::AhoCorasick;
use rustc_hash::{FxHashMap, FxHashSet};

use super::flow::{Doubtful, Part};
use crate::model::{Instance, Model};
use crate::value::{Secret, Text, Value, is_ordinary};

/// A block with more hidden parts has the arguments that hold them hidden whole.
const MAX_PATHS: usize = 32;

/// The paths that the plan hides in any changed instance, by the address of the block.
#[derive(Default)]
pub struct HiddenPaths(FxHashMap<Text, FxHashSet<Vec<Part>>>);

impl HiddenPaths {
    pub fn in_plan(plan: &Model) -> HiddenPaths {
        let mut blocks: FxHashMap<Text, FxHashSet<Vec<Part>>> = FxHashMap::default();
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

    pub fn of(&self, block: &str) -> impl Iterator<Item = &Vec<Part>> {
        self.0.get(block).into_iter().flatten()
    }
}

fn holds_secret(value: &Value) -> bool {
    value.any(&mut |part| matches!(part, Value::Secret(_)))
}

fn collect_paths(value: &Value, path: &mut Vec<Part>, paths: &mut FxHashSet<Vec<Part>>) {
    match value {
        Value::Secret(_) => {
            paths.insert(path.clone());
        }
        Value::Map(map) => {
            for (key, member) in map.iter() {
                path.push(Part::Name(key.clone()));
                collect_paths(member, path, paths);
                path.pop();
            }
        }
        _ => value.children().for_each(|child| collect_paths(child, path, paths)),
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

fn add_unseen(planned: &Value, declared: &Value, secrets: &mut Vec<Text>) {
    match (planned, declared) {
        (Value::Secret(Secret::Unseen | Secret::UnseenChanged), Value::String(text)) => secrets.push(text.clone()),
        // A hidden block or map has ordinary members too, such as the name of a setting.
        (Value::Secret(Secret::Unseen | Secret::UnseenChanged), _) => {
            declared.any(&mut |part| {
                if let Value::String(text) = part
                    && !is_ordinary(text)
                {
                    secrets.push(text.clone());
                }
                false
            });
        }
        (Value::Map(map), _) => map.iter().for_each(|(key, member)| add_unseen(member, declared.get(key), secrets)),
        // With several elements, the plan's order need not be the config's.
        (Value::List(items), _) => {
            if let ([planned], [declared]) = (&**items, declared.items()) {
                add_unseen(planned, declared, secrets);
            }
        }
        _ => {}
    }
}

/// Drops the literals that Terraform prints in the plan: any as a whole value, and a distinct one as part of a value.
pub fn drop_shown(plan: &Model, literals: &mut Vec<Doubtful>) {
    if literals.is_empty() {
        return;
    }
    let mut shown: FxHashSet<Text> = FxHashSet::default();
    for (_, instance, _) in plan.changes() {
        instance.after().any(&mut |part| {
            shown.extend(part.to_text());
            false
        });
    }
    let distinct: FxHashSet<&Text> = literals.iter().map(|it| &it.text).filter(|text| !is_ordinary(text)).collect();
    let distinct: Vec<&Text> = distinct.into_iter().collect();
    let mut shown_inside = FxHashSet::default();
    if let Ok(finder) = AhoCorasick::new(distinct.iter().map(|text| text.as_bytes())) {
        for found in shown.iter().flat_map(|text| finder.find_overlapping_iter(text.as_str())) {
            shown_inside.insert(distinct[found.pattern().as_usize()].clone());
        }
    }
    literals.retain(|literal| !shown.contains(&literal.text) && !shown_inside.contains(&literal.text));
}
