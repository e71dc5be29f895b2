//! Folds changes that look the same, and leaves out what another change has shown.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Block, SharedTags, without_keys};
use crate::report::{Action, Attribute, Cause, Change, Detail, DiffLine, strip_keys};

/// The same tag change on this many resources is shown once.
const MIN_SHARED_TAGS: usize = 3;
const TAG_ATTRIBUTES: [&str; 5] = ["tags", "tags_all", "labels", "terraform_labels", "effective_labels"];

/// The attributes worth showing. A predicted document stands for its arguments. Providers repeat the tags in a second
/// attribute, with their defaults added.
pub fn own_attributes(change: &Change, detail: Detail) -> Vec<&Attribute> {
    let predicted = change.prediction.as_ref().map(|prediction| &prediction.shown);
    let all = change.attributes.iter().chain(&change.minor.attributes);
    if detail == Detail::Full {
        return all.chain(predicted).collect();
    }
    if let Some(predicted) = predicted {
        return vec![predicted];
    }
    let tags = all.clone().find(|attribute| matches!(attribute.path.as_str(), "tags" | "labels"));
    all.filter(|attribute| !tags.is_some_and(|tags| repeats(attribute, tags))).collect()
}

fn repeats(attribute: &Attribute, tags: &Attribute) -> bool {
    fn unlabelled(attribute: &Attribute) -> impl Iterator<Item = impl PartialEq> {
        attribute.diff.iter().map(|line| {
            let label = line.label.strip_prefix(&attribute.path).filter(|_| line.depth == 0).unwrap_or(&line.label);
            (line.mark, label, &line.before, &line.after)
        })
    }
    is_tags(attribute) && attribute.path != tags.path && unlabelled(attribute).eq(unlabelled(tags))
}

fn is_tags(attribute: &Attribute) -> bool {
    TAG_ATTRIBUTES.contains(&attribute.path.as_str())
}

fn is_tag_edit(change: &Change, attribute: &Attribute) -> bool {
    change.action == Action::Update
        && is_tags(attribute)
        && matches!(attribute.cause, Cause::Edited | Cause::Differs | Cause::Unexplained)
}

pub fn shared_tags(changes: &[Change]) -> Vec<SharedTags<'_>> {
    let (mut groups, mut positions) = (Vec::new(), FxHashMap::default());
    for change in changes {
        for attribute in
            own_attributes(change, Detail::Compact).into_iter().filter(|attribute| is_tag_edit(change, attribute))
        {
            let diff = attribute.diff.as_slice();
            let position = *positions.entry(diff).or_insert_with(|| {
                groups.push(SharedTags { attribute, addresses: Vec::new() });
                groups.len() - 1
            });
            if let Some(group) = groups.get_mut(position) {
                group.addresses.push(&change.address);
            }
        }
    }
    groups.retain(|group| group.addresses.len() >= MIN_SHARED_TAGS);
    groups
}

pub fn blocks<'a>(changes: &'a [Change], shared_tags: &[SharedTags<'a>], detail: Detail) -> Vec<Block<'a>> {
    let shared: FxHashSet<&[DiffLine]> = shared_tags.iter().map(|tags| &*tags.attribute.diff).collect();
    // For each change that others follow, whether one of them shows its predicted value.
    let mut parents: FxHashMap<&str, bool> = FxHashMap::default();
    for (change, parent) in changes.iter().filter_map(|change| Some((change, change.follows.as_deref()?))) {
        *parents.entry(parent).or_default() |= change.attributes.iter().any(|own| own.predicted.is_some());
    }
    let mut blocks = Vec::<Block>::with_capacity(changes.len());
    // Growing would hash every diff again.
    let mut positions = FxHashMap::with_capacity_and_hasher(changes.len(), Default::default());
    let mut ancestors: Vec<&Change> = Vec::new();
    for change in changes {
        while ancestors.last().is_some_and(|last| Some(&last.address) != change.follows.as_ref()) {
            ancestors.pop();
        }
        let mut block = Block::of(change, ancestors.last().copied(), ancestors.len(), detail);
        let root = ancestors.first().map(|root| &root.address);
        ancestors.push(change);

        if detail == Detail::Full {
            blocks.push(block);
            continue;
        }
        let as_parent = parents.get(change.address.as_str());
        if change.prediction.is_some() && as_parent == Some(&true) {
            block.attributes.clear();
        }
        let own = block.attributes.len();
        block.attributes.retain(|own| !(is_tag_edit(change, own) && shared.contains(&*own.diff)));
        if as_parent.is_none() && is_ordinary(change) {
            if block.attributes.is_empty() && own > 0 && change.warning.is_none() && change.minor.recomputed.is_empty()
            {
                continue;
            }
            match positions.entry((root, block.depth, block.looks())) {
                Entry::Vacant(entry) => drop(entry.insert(blocks.len())),
                Entry::Occupied(entry) => {
                    blocks.get_mut(*entry.get()).into_iter().for_each(|first| first.alike.push(&change.address));
                    continue;
                }
            }
        }
        blocks.push(block);
    }
    blocks
}

/// Whether its heading has nothing of its own but the address.
fn is_ordinary(change: &Change) -> bool {
    change.moved_from.is_none() && change.imported.is_none() && change.deposed.is_none() && change.unread.is_empty()
}

impl<'a> Block<'a> {
    fn of(change: &'a Change, parent: Option<&Change>, depth: usize, detail: Detail) -> Block<'a> {
        let is_half = |change: &Change, action| change.action == action && change.cause == Cause::Readdressed;
        // The new address has told all there is to tell about the old one.
        let is_old_address = is_half(change, Action::Delete) && parent.is_some_and(|new| is_half(new, Action::Create));
        let is_told = !change.obvious && !is_old_address;
        let mut attributes = own_attributes(change, detail);
        if is_old_address && detail == Detail::Compact {
            attributes.clear();
        }
        Block {
            change,
            alike: Vec::new(),
            depth,
            attributes,
            like: None,
            because: Some(change.because.as_str()).filter(|_| is_told),
            locations: change.roots.iter().filter(|_| is_told).collect(),
            next_step: change.next_step.as_deref().filter(|_| !is_old_address),
            finding: None,
        }
    }

    /// Equal for two blocks that would be printed alike but for their addresses.
    fn looks(&self) -> impl Eq + std::hash::Hash + use<'a> {
        let Change { action, create_before_destroy, cause, warning, kept, history_note, minor, .. } = self.change;
        let diffs: Vec<_> =
            self.attributes.iter().map(|own| (&own.diff, &own.predicted, own.forces_replacement, own.cause)).collect();
        let doubts = self.change.prediction.as_ref().map(|prediction| &prediction.doubts);
        let sentences = (warning, kept, history_note, doubts, self.because.map(without_keys));
        (action, create_before_destroy, cause, sentences, diffs, &minor.recomputed, &minor.empty)
    }
}

/// Of the new instances of one resource, the later ones show only how they differ from the first.
pub fn shorten_siblings(blocks: &mut [Block]) {
    let is_instance = |block: &Block| matches!(block.change.action, Action::Create | Action::Read);
    let are_siblings = |a: &Block, b: &Block| {
        let (left, right) = (a.change, b.change);
        is_instance(a)
            && left.action == right.action
            && left.address.contains('[')
            && a.attributes.iter().map(|own| &own.path).eq(b.attributes.iter().map(|own| &own.path))
            && strip_keys(&left.address) == strip_keys(&right.address)
    };
    for run in blocks.chunk_by_mut(are_siblings) {
        let Some((first, rest)) = run.split_first_mut() else { continue };
        for block in rest {
            let pairs = block.attributes.iter().zip(&first.attributes);
            let differing: Vec<_> = pairs.filter(|(own, first)| own.diff != first.diff).map(|(own, _)| *own).collect();
            if !differing.is_empty() && differing.len() + 1 < block.attributes.len() {
                (block.attributes, block.like) = (differing, Some(first.change.address.as_str()));
            }
        }
    }
}
