//! Recognises nested blocks in a plan's values. A plan has no schema, and shows each kind of block as a list of maps.

use crate::value::Value;

/// Whether this is a list with at least one nested block in it.
pub fn has_blocks(value: &Value) -> bool {
    value.items().iter().any(|item| item.as_map().is_some())
}

/// Whether this is a list of nothing but nested blocks. An empty list is one.
pub(super) fn is_block_list(value: &Value) -> bool {
    value.as_items().is_some_and(|items| items.iter().all(|item| item.as_map().is_some()))
}

/// Like [`is_block_list`], but allows for plan text, which hides the old blocks when the new ones are unknown.
pub(super) fn may_be_block_list(value: &Value) -> bool {
    value.as_items().is_some_and(|items| items.iter().all(|item| item.as_map().is_some() || item.is_hidden()))
}

/// Whether this is a list of one block in which every member is unknown. That is how older versions of Terraform print
/// a list of blocks that is unknown as a whole.
pub fn is_unknown_block(value: &Value) -> bool {
    let [block] = value.items() else { return false };
    block.as_map().is_some()
        && block.children().next().is_some()
        && block.children().all(|member| member.is_unknown() || is_unknown_block(member))
}
