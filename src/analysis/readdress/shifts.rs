//! Checks that a pair within one block is really a shift of indexes.
//!
//! A name can pass from one object to another. When a zone leaves a list, `aws_subnet.s[0]` may get the address range
//! that `aws_subnet.s[1]` had, but in another zone. It is then not that subnet, although the range identifies a subnet.

use rustc_hash::FxHashMap;

use super::ReaddressedPair;
use super::list_edit::ListEdit;
use crate::analysis::content;
use crate::analysis::objects;
use crate::model::{Action, InstanceId, Model};
use crate::value::Key;

/// A resource block in one instance of its module. Each such has a `count` of its own.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BlockInModule<'a> {
    module_instance: &'a str,
    block: &'a str,
}

impl BlockInModule<'_> {
    pub fn of(model: &Model, id: InstanceId) -> BlockInModule<'_> {
        let address = &model[id].address;
        BlockInModule { module_instance: address.module(), block: address.block() }
    }
}

/// The changes of one [`BlockInModule`].
#[derive(Default)]
pub struct ChangedBlock {
    pub instances: Vec<InstanceId>,
    /// The edit of the list behind the block's `count`, if its attributes show one.
    pub list_edit: Option<ListEdit>,
}

/// The changes of a plan's managed resources, block by block.
pub struct ChangedBlocks<'a> {
    model: &'a Model,
    blocks: FxHashMap<BlockInModule<'a>, ChangedBlock>,
}

impl<'a> ChangedBlocks<'a> {
    pub fn new(model: &'a Model) -> ChangedBlocks<'a> {
        let mut blocks: FxHashMap<BlockInModule, ChangedBlock> = FxHashMap::default();
        for (id, instance, _) in model.changes() {
            if instance.address.is_managed() && !instance.is_deposed() {
                blocks.entry(BlockInModule::of(model, id)).or_default().instances.push(id);
            }
        }
        for block in blocks.values_mut() {
            block.list_edit = infer_list_edit(model, &block.instances);
        }
        ChangedBlocks { model, blocks }
    }

    /// The blocks, in no fixed order.
    pub fn iter(&self) -> impl Iterator<Item = &ChangedBlock> {
        self.blocks.values()
    }

    /// Whether the two sides of a shifted pair are proved to be one object. If they differ in an attribute that forces
    /// a replacement, the list itself must show that they are one element.
    pub fn proves_shift(&self, pair: &ReaddressedPair) -> bool {
        agree_in_forcing_attributes(self.model, pair) || self.are_one_list_element(pair)
    }

    fn are_one_list_element(&self, pair: &ReaddressedPair) -> bool {
        let block = self.blocks.get(&BlockInModule::of(self.model, pair.new));
        let Some(list_edit) = block.and_then(|block| block.list_edit.as_ref()) else { return false };
        let Key::Index(old_index) = *self.model[pair.old].address.key() else { return false };
        let Key::Index(new_index) = *self.model[pair.new].address.key() else { return false };
        list_edit.moves(old_index as usize, new_index as usize)
    }
}

/// Inferring an edit decodes the whole block, so it is tried only where the changes could be a shift. That takes at
/// least two, of which one is an update or a replacement.
fn infer_list_edit(model: &Model, changed: &[InstanceId]) -> Option<ListEdit> {
    if changed.len() < 2 {
        return None;
    }
    let &id = changed.iter().find(|&&id| matches!(model[id].action(), Action::Update | Action::Replace { .. }))?;
    ListEdit::infer(model, id)
}

/// Whether the old and the new object agree in each attribute that forces the replacement of either instance.
fn agree_in_forcing_attributes(model: &Model, pair: &ReaddressedPair) -> bool {
    let old_object = objects::before(model, pair.old);
    let new_object = objects::after(model, pair.new);
    let mut forcing = forcing_attributes(model, pair.old).chain(forcing_attributes(model, pair.new));
    forcing.all(|attribute| content::agrees(old_object.get(attribute), new_object.get(attribute)))
}

fn forcing_attributes(model: &Model, id: InstanceId) -> impl Iterator<Item = &str> {
    model[id].planned.iter().flat_map(|planned| &planned.replace_paths).filter_map(|path| path.attribute())
}
