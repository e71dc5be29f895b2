//! Names the list elements whose removal shifted a `count`, from the edits since the base.
//!
//! With `name = "${var.teams[count.index]}-${count.index}"`, no value passes from one instance to the next, so the plan
//! does not show which team left the list. The edit does.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::changed::leaves;
use crate::analysis::words;
use crate::model::base::{Base, Edit, EditKind, Source};
use crate::model::{Action, InstanceId, Model};
use crate::value::Key;

/// A longer element does not fit into a sentence.
const MAX_ELEMENT_BYTES: usize = 80;

/// The edits that take an element out of a list before its end, and so delete one numbered instance and change others.
#[derive(Debug, Default)]
pub struct RemovedElements {
    /// By the position of the edit: the element, or `None` if it may not be quoted.
    by_edit: FxHashMap<usize, Option<String>>,
}

impl RemovedElements {
    pub fn new(model: &Model) -> RemovedElements {
        let mut removed = RemovedElements::default();
        let Some(base) = model.base.as_deref() else { return removed };
        let mut deleting: FxHashSet<(usize, &str)> = FxHashSet::default();
        let mut changed: FxHashMap<(usize, &str), Vec<InstanceId>> = FxHashMap::default();
        for (id, instance, planned) in model.changes() {
            for edit in removals_behind(model, base, id) {
                let edit_in_block = (edit, instance.address.block());
                match planned.action {
                    Action::Delete => {
                        deleting.insert(edit_in_block);
                    }
                    Action::Update | Action::Replace { .. } => changed.entry(edit_in_block).or_default().push(id),
                    _ => {}
                }
            }
        }
        for (edit_in_block @ (position, _), instances) in changed {
            let Some(edit) = base.edits.get(position) else { continue };
            if deleting.contains(&edit_in_block) && has_later_element(base, edit) {
                let element = removed.by_edit.entry(position).or_default();
                *element = element.take().or_else(|| quotable_element(model, base, edit, &instances));
            }
        }
        removed
    }

    /// A sentence on the removals behind an instance's change, if there are any.
    pub fn describe(&self, model: &Model, id: InstanceId) -> Option<String> {
        let edits = removals_behind(model, model.base.as_deref()?, id);
        let elements: Vec<&Option<String>> = edits.iter().filter_map(|edit| self.by_edit.get(edit)).collect();
        let names: Option<Vec<&String>> = elements.iter().map(|element| element.as_ref()).collect();
        let subject = match (elements.len(), names) {
            (0, _) => return None,
            (1, Some(names)) => format!("{} was", words::list(names)),
            (_, Some(names)) => format!("{} were", words::list(names)),
            (1, None) => "An element was".to_owned(),
            (count, None) => format!("{count} elements were"),
        };
        Some(format!("{subject} taken out of the list behind `count`, so later elements move to a lower index."))
    }
}

/// The positions of the edits that remove a list element and are proved to reach an instance that has an index.
fn removals_behind(model: &Model, base: &Base, id: InstanceId) -> BTreeSet<usize> {
    let mut positions = BTreeSet::new();
    for effect in base.effects_on(id).iter().filter(|effect| effect.is_proved) {
        if let Source::Edit(position) = effect.source
            && base.edits.get(position).is_some_and(|edit| edit.kind == EditKind::Element && edit.new.is_none())
            && model[id].address.keyed_blocks().iter().any(|(_, key)| matches!(key, Key::Index(_)))
        {
            positions.insert(position);
        }
    }
    positions
}

/// Whether the base's list goes on after the removed element. Removing the last one shifts nothing.
fn has_later_element(base: &Base, edit: &Edit) -> bool {
    let Some(span) = edit.old else { return false };
    let Some((_, file)) = base.then.config.as_ref().and_then(|config| config.files.get(&span.file)) else {
        return false;
    };
    let lines = file.text.get(span.end as usize..).unwrap_or_default().lines();
    let mut code = lines.map(|line| line.trim_start_matches([' ', '\t', ',']));
    code.find(|line| !line.is_empty() && !line.starts_with(['#', '/'])).is_some_and(|line| !line.starts_with(']'))
}

/// The element's text, if it is a plain string and no secret. The plan must show it in the open in one of the changed
/// instances, since only the plan knows which arguments a provider treats as sensitive.
fn quotable_element(model: &Model, base: &Base, edit: &Edit, changed: &[InstanceId]) -> Option<String> {
    // Nothing marks the secrets in a data file, so none of its text is quoted.
    if edit.is_in_data_file {
        return None;
    }
    let source = base.then.config.as_ref()?.text(edit.old?)?;
    let text = source.strip_prefix('"')?.strip_suffix('"')?;
    if text.is_empty() || text.len() > MAX_ELEMENT_BYTES {
        return None;
    }
    let is_shown = changed.iter().any(|&id| leaves(model[id].before()).iter().any(|leaf| leaf.contains(text)));
    if is_shown { Some(text.to_owned()) } else { None }
}
