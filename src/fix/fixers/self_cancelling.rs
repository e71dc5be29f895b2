//! Lets a resource leave the state without revoking the grant that another resource now declares, by writing a
//! `removed` block with `destroy = false`.

use rustc_hash::FxHashSet;

use super::missing_move::{block_in_root_module, keep_readdressed_object};
use super::state_commands::state_rm;
use crate::analysis::hazards::{Cancellation, CancellationCertainty};
use crate::analysis::rules::self_cancelling::SelfCancelling;
use crate::catalog::{self, Trait};
use crate::fix::edit::shell_quoted;
use crate::fix::root_inputs::RootInputs;
use crate::fix::{Context, Fix};
use crate::model::{Action, Instance, InstanceId, Model};

/// The remover is the instance whose destruction revokes the grant, and the declarer is the one that still wants it.
pub fn fix(cx: Context, problem: &SelfCancelling) -> Option<Fix> {
    let model = cx.model;
    // The remover only changed its address, so a `moved` block keeps it from being destroyed.
    if problem.is_readdressed {
        return keep_readdressed_object(cx, problem.cancellation.remover);
    }
    let remover = &model[problem.cancellation.remover];
    let block = remover.address.block();
    if model.config.as_ref()?.removed.iter().any(|removed| removed.from == block && !removed.destroy) {
        return Some(Fix::already_made());
    }
    // A `removed` block is for a resource that has left the config. One that is updated or replaced is still in it, and
    // a deposed object is left over from a replacement.
    if remover.action() != Action::Delete || remover.is_deposed() {
        return None;
    }

    let is_by_block = |cancellation: &&Cancellation| model[cancellation.remover].address.block() == block;
    let cancellations: Vec<&Cancellation> = cx.analysis.cancellations().iter().filter(is_by_block).collect();
    // Forgetting a grant in another account would call off a revocation that the user asked for.
    if cancellations.iter().any(|cancellation| cancellation.certainty == CancellationCertainty::IfSameLocation) {
        return None;
    }
    forget_by_hand(model, block, &cancellations).or_else(|| write_removed_block(cx, remover, cancellations.first()?))
}

fn summary(block: &str) -> String {
    format!("Forget `{block}` instead of destroying it.")
}

/// The state commands to run where a `removed` block is not enough, or `None` if it is.
fn forget_by_hand(model: &Model, block: &str, cancellations: &[&Cancellation]) -> Option<Fix> {
    let removers: FxHashSet<InstanceId> = cancellations.iter().map(|cancellation| cancellation.remover).collect();
    let instances = model.of_block(block);
    let mut commands = Vec::new();
    for id in instances {
        if removers.contains(id) && model[*id].action() == Action::Delete {
            commands.push(state_rm(model[*id].address.as_str()));
        }
    }

    let mut declarers = cancellations.iter().map(|cancellation| &model[cancellation.declarer]);
    if let Some(declarer) = declarers.find(|declarer| fails_if_grant_exists(declarer)) {
        commands.push(format!("terraform import {} ID", shell_quoted(declarer.address.as_str())));
        let reason = "The provider refuses to create a grant that exists, so the new resource must be imported.";
        return Some(Fix::manual(summary(block), reason, commands));
    }
    if !cancellations.first()?.can_be_forgotten(model) || removers.len() < instances.len() {
        let reason = "A `removed` block takes a whole resource, and only some of its instances are to be forgotten.";
        return Some(Fix::manual(summary(block), reason, commands));
    }
    None
}

fn fails_if_grant_exists(declarer: &Instance) -> bool {
    declarer.action().creates() && !catalog::has_trait(declarer.resource_type(), Trait::Idempotent)
}

/// The block goes into the root module, since the remover's address is whole and its own module may be gone.
fn write_removed_block(cx: Context, remover: &Instance, cancellation: &Cancellation) -> Option<Fix> {
    let block = remover.address.block();
    let mut fix = Fix::safe(summary(block), format!("`{block}` as no longer managed, and not destroyed"));
    if cx.model.config.as_ref()?.removed.iter().any(|removed| removed.from == block) {
        fix.refuse("A `removed` block already asks for it to be destroyed. Set `destroy = false` there.");
    }
    // The old block is gone from the config, so only this plan shows that the new one declares the same grants.
    let outcome = format!("forget a grant of `{block}` that nothing declares, which is then never revoked");
    fix.rely_on_plan(RootInputs::behind_claim(cx.model, cancellation.declarer), &outcome);
    fix.forget(block_in_root_module(cx, cancellation.declarer)?, block);

    // A resource such as `aws_iam_policy_attachment` may list more principals than the new resources do.
    let owns_whole_set =
        catalog::claims_of(remover.resource_type()).any(|row| row.mode == catalog::Mode::Exclusive && !row.on_itself);
    if owns_whole_set {
        let note = format!("Whoever else `{block}` lists keeps their access, and no resource manages it any more.");
        fix.notes.push(note);
    }
    Some(fix)
}
