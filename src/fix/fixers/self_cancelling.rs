//! Lets a resource leave the state without revoking the grant that another one now declares.

use rustc_hash::FxHashSet;

use super::missing_move;
use crate::analysis::Finding;
use crate::analysis::hazards::CancellationCertainty;
use crate::catalog::{self, Trait};
use crate::fix::edit::shell_quoted;
use crate::fix::root_inputs::RootInputs;
use crate::fix::{Context, Fix};
use crate::model::{Action, InstanceId};

pub fn fix(cx: Context, finding: &Finding) -> Option<Fix> {
    let (model, remover) = (cx.model, finding.annotations.first()?.instance?);
    if cx.analysis.readdressing().went_to(remover).is_some() {
        return missing_move::keep(cx, remover);
    }
    let block = model[remover].address.block();
    let is_written = model.config.as_ref()?.removed.iter().any(|removed| removed.from == block && !removed.destroy);
    if is_written {
        return Some(Fix::already_made());
    } else if model[remover].action() != Action::Delete || model[remover].is_deposed() {
        return None;
    }
    let pairs: Vec<_> =
        cx.analysis.cancellations().iter().filter(|it| model[it.remover].address.block() == block).collect();
    // Forgetting a grant in another account would call off the revocation that the user asked for.
    if pairs.iter().any(|pair| pair.certainty == CancellationCertainty::IfSameLocation) {
        return None;
    }
    let (first, cancelled) = (pairs.first()?, pairs.iter().map(|pair| pair.remover).collect::<FxHashSet<_>>());
    let summary = format!("Forget `{block}` instead of destroying it.");
    let instances = model.of_block(block);
    let command = |id: &InstanceId| format!("terraform state rm {}", shell_quoted(model[*id].address.as_str()));
    let mut commands: Vec<String> = instances
        .iter()
        .filter(|id| cancelled.contains(id) && model[**id].action() == Action::Delete)
        .map(command)
        .collect();

    let is_refused = |id: InstanceId| {
        model[id].action().creates() && !catalog::has_trait(model[id].resource_type(), Trait::Idempotent)
    };
    if let Some(pair) = pairs.iter().find(|pair| is_refused(pair.declarer)) {
        commands.push(format!("terraform import {} ID", shell_quoted(model[pair.declarer].address.as_str())));
        let reason = "The provider refuses to create a grant that exists, so the new resource must be imported.";
        return Some(Fix::manual(summary, reason, commands));
    }
    if !first.can_be_forgotten(model) || cancelled.len() < instances.len() {
        let reason = "A `removed` block takes a whole resource, and only some of its instances are to be forgotten.";
        return Some(Fix::manual(summary, reason, commands));
    }
    let mut fix = Fix::safe(summary, format!("`{block}` as no longer managed, and not destroyed"));
    if model.config.as_ref()?.removed.iter().any(|removed| removed.from == block) {
        fix.refuse("A `removed` block already asks for it to be destroyed. Set `destroy = false` there.");
    }
    // The old block is gone from the config, so only this plan shows that the new one declares the same grants.
    let inputs = RootInputs::behind_claim(model, first.declarer);
    fix.rely_on_plan(
        inputs,
        &format!("forget a grant of `{block}` that nothing declares, which is then never revoked"),
    );
    fix.forget(missing_move::in_root(cx, first.declarer)?, block);
    if catalog::claims_of(model[remover].resource_type())
        .any(|row| row.mode == catalog::Mode::Exclusive && !row.on_itself)
    {
        fix.notes
            .push(format!("Whoever else `{block}` lists keeps their access, and no resource manages it any more."));
    }
    Some(fix)
}
