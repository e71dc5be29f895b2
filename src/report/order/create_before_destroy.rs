//! Lists the destroyed blocks that are under `create_before_destroy`, and says where each has the setting from.
//!
//! Terraform passes the setting on to all that a block depends on. So a security group whose block does not have it
//! is still created first, if a launch template that uses the group sets `create_before_destroy`.

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::analysis::order::Order;
use crate::model::{InstanceId, Model, NodeId};
use crate::report::Builder;

/// A block whose old objects are destroyed only after the new ones are there.
#[derive(Debug, Serialize)]
pub struct CreateBeforeDestroy {
    pub address: String,
    pub because: String,
}

impl Builder<'_> {
    pub(super) fn create_before_destroy_blocks(&self, model: &Model, order: Order) -> Vec<CreateBeforeDestroy> {
        // With nothing to create or update, the setting changes nothing.
        if model.changes().all(|(_, instance, _)| instance.after().is_null()) {
            return Vec::new();
        }
        let setters = order.create_before_destroy_setters();
        let mut listed_blocks = FxHashSet::default();
        let mut blocks = Vec::new();
        for id in order.destroyed() {
            let block = model[id].address.block();
            // A deposed object is always destroyed last, whatever its block sets now.
            if order.destroys_after_writes(id) && !model[id].is_deposed() && listed_blocks.insert(block) {
                let because = self.text(&explain(model, id, &setters));
                blocks.push(CreateBeforeDestroy { address: self.text(block), because });
            }
        }
        blocks
    }
}

/// `setters` maps each block that has the setting to the block that sets it.
fn explain(model: &Model, id: InstanceId, setters: &FxHashMap<NodeId, NodeId>) -> String {
    let block = model[id].address.block();
    let node = model.node_id(id);
    let has_setting = match node.and_then(|node| setters.get(&node)) {
        Some(&setter) if Some(setter) == node => "sets `create_before_destroy`".to_owned(),
        Some(&setter) => {
            format!("inherits `create_before_destroy` from `{}`, which depends on it", model.graph[setter].symbol)
        }
        None => "has `create_before_destroy`, its own or a dependent's".to_owned(),
    };
    let until = if model[id].action().is_replace() {
        "its replacement is created and what depends on it is updated"
    } else {
        "what depends on it is updated"
    };
    format!("`{block}` {has_setting}. The old object stays until {until}.")
}
