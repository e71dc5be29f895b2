//! What a shift of indexes is really about: the objects that go and those that are new.

use rustc_hash::{FxHashMap, FxHashSet};

use super::list_edit::ListEdit;
use super::{AddressChange, ReaddressedPair, content, matching};
use crate::analysis::objects::{self, Name};
use crate::analysis::words;
use crate::model::{Action, InstanceId, Model};
use crate::value::{Key, Value};

/// A resource block in one instance of its module.
type Block<'a> = (&'a str, &'a str);

#[derive(Debug, Default)]
pub struct Shifts {
    /// For each changed instance of a block that shifts, its place in `sentences`.
    block_of: FxHashMap<InstanceId, usize>,
    sentences: Vec<String>,
}

impl Shifts {
    /// Also takes out of `pairs` the shifts that are not proved.
    pub fn find(model: &Model, pairs: &mut Vec<ReaddressedPair>) -> Shifts {
        let mut blocks: FxHashMap<Block, Vec<InstanceId>> = FxHashMap::default();
        for (id, instance, _) in model.changes() {
            if instance.address.is_managed() && !instance.is_deposed() {
                blocks.entry(block(model, id)).or_default().push(id);
            }
        }
        let mut edits: FxHashMap<Block, ListEdit> = FxHashMap::default();
        for (&block, changed) in &blocks {
            let is_rewritten =
                |id: &&InstanceId| matches!(model[**id].action(), Action::Update | Action::Replace { .. });
            if changed.len() > 1
                && let Some(&id) = changed.iter().find(is_rewritten)
                && let Some(edit) = ListEdit::of(model, id)
            {
                edits.insert(block, edit);
            }
        }
        pairs.retain(|pair| {
            pair.kind != AddressChange::Shifted || is_proved(model, pair, edits.get(&block(model, pair.new)))
        });

        let sides = Sides::of(model, pairs);
        let mut shifts = Shifts::default();
        for (block, changed) in &blocks {
            let sentence = if changed.iter().any(|id| sides.shifted.contains(id)) {
                sides.what_comes_and_goes(model, changed)
            } else {
                None
            };
            if let Some(sentence) = sentence.or_else(|| what_left_the_list(edits.get(block)?)) {
                shifts.block_of.extend(changed.iter().map(|&id| (id, shifts.sentences.len())));
                shifts.sentences.push(sentence);
            }
        }
        shifts
    }

    pub fn real_change(&self, id: InstanceId) -> Option<&str> {
        self.sentences.get(*self.block_of.get(&id)?).map(String::as_str)
    }
}

fn block(model: &Model, id: InstanceId) -> Block<'_> {
    (model[id].address.module(), model[id].address.block())
}

/// What names an object can pass to another, as a range does to the subnet of another zone. So where the two differ in
/// something that forces a replacement, the list itself must show that they are one element.
fn is_proved(model: &Model, pair: &ReaddressedPair, edit: Option<&ListEdit>) -> bool {
    let old = objects::before(model, pair.old);
    let new = objects::after(model, pair.new);
    let planned = [pair.old, pair.new].into_iter().filter_map(|id| model[id].planned.as_ref());
    let mut forcing = planned.flat_map(|planned| &planned.replace_paths).filter_map(|path| path.attribute());
    if forcing.all(|name| content::agrees(old.get(name), new.get(name))) {
        return true;
    }
    match (edit, model[pair.old].address.key(), model[pair.new].address.key()) {
        (Some(edit), Key::Index(old), Key::Index(new)) => {
            edit.old_index.get(*new as usize) == Some(&Some(*old as usize))
        }
        _ => false,
    }
}

fn what_left_the_list(edit: &ListEdit) -> Option<String> {
    let verb = match edit.gone.len() {
        0 => return None,
        1 => "goes",
        _ => "go",
    };
    let gone = words::list(&edit.gone);
    Some(format!("Of the values of `{}`, {gone} {verb} away, and later ones move to a lower index.", edit.attribute))
}

/// The instances that are in a pair.
#[derive(Default)]
struct Sides {
    olds: FxHashSet<InstanceId>,
    news: FxHashSet<InstanceId>,
    /// Those in a shift within one instance of a module.
    shifted: FxHashSet<InstanceId>,
}

impl Sides {
    fn of(model: &Model, pairs: &[ReaddressedPair]) -> Sides {
        let mut sides = Sides::default();
        for pair in pairs {
            sides.olds.insert(pair.old);
            sides.news.insert(pair.new);
            if pair.kind == AddressChange::Shifted && block(model, pair.old) == block(model, pair.new) {
                sides.shifted.extend([pair.old, pair.new]);
            }
        }
        sides
    }

    /// Accounts for every changed instance of the block, since "only" speaks for them all.
    fn what_comes_and_goes(&self, model: &Model, changed: &[InstanceId]) -> Option<String> {
        let mut dropped = Vec::new();
        let mut added = Vec::new();
        for &id in changed {
            let action = model[id].action();
            if matches!(action, Action::NoOp | Action::Forget) || matching::keeps_its_object(model, id) {
                continue;
            }
            if action != Action::Create && !self.olds.contains(&id) {
                dropped.push((id, objects::before(model, id)));
            }
            if action != Action::Delete && !self.news.contains(&id) {
                added.push((id, objects::after(model, id)));
            }
        }
        let (is, goes) = (plural(&added, "is", "are"), plural(&dropped, "goes", "go"));
        match (described(model, &dropped), described(model, &added)) {
            (Some(old), Some(new)) if are_other_objects(model, &dropped, &added) => {
                Some(format!("Only {old} really {goes}, and only {new} {is} new."))
            }
            (Some(old), None) => Some(format!("Only {old} really {goes} away.")),
            (None, Some(new)) => Some(format!("Only {new} {is} really new.")),
            _ => None,
        }
    }
}

type Object = (InstanceId, Value);

fn plural(objects: &[Object], one: &'static str, several: &'static str) -> &'static str {
    if objects.len() == 1 { one } else { several }
}

/// "user `ana`", or "`ana` and `cho`".
fn described(model: &Model, objects: &[Object]) -> Option<String> {
    match objects {
        [] => None,
        [(id, object)] => Some(objects::describe(model, *id, object)),
        _ => Some(words::list(objects.iter().map(|(id, object)| objects::name(model, *id, object)))),
    }
}

/// An object that was edited as it moved finds no partner, and would pass for one that goes and one that is new.
fn are_other_objects(model: &Model, dropped: &[Object], added: &[Object]) -> bool {
    let mut names = FxHashSet::default();
    dropped.iter().chain(added).all(|(id, object)| {
        let kind = model[*id].resource_type();
        let identities = Name::identities(kind, object);
        let is_named = !identities.is_empty() && identities.iter().all(Name::is_known);
        is_named && names.insert(objects::name(model, *id, object))
    })
}
