//! Moves the instances that exist already from their old keys, which are ids, to their new keys.
//!
//! The state shows which resource has each id: the instance `["subnet-123"]` moves to `["app"]` if `aws_subnet.app` has
//! the id `subnet-123`.

use super::new_keys::{IdSource, Selection};
use crate::fix::Fix;
use crate::fix::site::Site;
use crate::model::{Instance, Model};
use crate::value::{Address, Key};

/// Writes a `moved` block for each instance whose new key the state shows. Any other would be destroyed and created
/// again, so it makes the fix unsafe.
pub fn move_existing_instances(fix: &mut Fix, site: Site, sources: &[IdSource]) {
    let model = site.cx.model;
    // A data source is read anew in each run, so it has nothing to move.
    if site.block.kind.text == "data" {
        return;
    }
    // The old keys and the ids belong to resources that the plan leaves alone, which only plan JSON shows. The
    // instances of a module call are not looked up at all.
    if !model.evidence().shows_unchanged() || site.block.kind.text == "module" {
        return fix.risk(
            "Instances that already exist have ids as keys, and would be destroyed and created again. With `--plan` \
             and a plan as JSON, whyplan adds `moved` blocks for a resource's instances.",
        );
    }
    fix.rely_on_state(site.cx, "destroy and create the instances of another state, whose keys are other ids");

    let mut destinations: Vec<Address> = Vec::new();
    for instance in instances_in_state(model, &site.symbol(&site.name())) {
        let old = &instance.address;
        let Key::Name(id) = old.key() else { continue };
        let Some(new_key) = sources.iter().find_map(|source| new_key_for_id(model, source, id)) else {
            fix.risk(format!("`{old}` is destroyed and created again if its key is a computed id."));
            continue;
        };
        let new = old.with_key(Key::Name(new_key.into()));
        // A `moved` block in a module applies to all of the module's instances, and each of those has other ids. And
        // Terraform refuses two moves to one address.
        let is_in_repeated_module = old.module().contains('[');
        if is_in_repeated_module || destinations.contains(&new) {
            fix.risk(format!("`{old}` would be destroyed and created again as `{new}`."));
        } else {
            fix.moved(site, old.as_str(), new.as_str());
            destinations.push(new);
        }
    }
}

fn instances_in_state<'a>(model: &'a Model, block: &str) -> impl Iterator<Item = &'a Instance> + use<'a> {
    model.of_block(block).iter().map(|&id| &model[id]).filter(|instance| !instance.before().is_null())
}

/// The key under which this source gives the id. `None` unless just one of its instances has the id as an attribute.
fn new_key_for_id(model: &Model, source: &IdSource, id: &str) -> Option<String> {
    let has_id = |instance: &&Instance| instance.before().children().any(|attribute| attribute.as_str() == Some(id));
    let mut instances_with_id = instances_in_state(model, &source.block).filter(has_id);
    let instance = instances_with_id.next()?;
    if instances_with_id.next().is_some() {
        return None;
    }
    let instance_key = match instance.address.key() {
        Key::Name(name) => Some(name.to_string()),
        Key::Index(index) => Some(index.to_string()),
        Key::None | Key::Any => None,
    };
    match &source.selection {
        Selection::Loop => Some(format!("{}/{}", source.key, instance_key?)),
        Selection::Instance(index) if instance_key.as_ref() == Some(index) => Some(source.key.clone()),
        Selection::Unindexed if instance_key.is_none() => Some(source.key.clone()),
        Selection::Instance(_) | Selection::Unindexed => None,
    }
}
