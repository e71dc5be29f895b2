//! Writes the `moved` blocks that a rename, a new key or a move between modules lacks.

use rustc_hash::FxHashSet;

use super::count_shift;
use crate::analysis::readdress::{AddressChange, Move, ReaddressedPair};
use crate::analysis::{Finding, location};
use crate::fix::root_inputs::RootInputs;
use crate::fix::site::Site;
use crate::fix::{Context, Fix};
use crate::model::InstanceId;
use crate::value::{Key, Sameness, Text, strip_keys};

pub fn fix(cx: Context, finding: &Finding) -> Option<Fix> {
    keep(cx, finding.annotations.get(1)?.instance?)
}

/// Keeps the object of a readdressed instance, and those that go the same way. Other hazards end with it.
pub fn keep(cx: Context, old: InstanceId) -> Option<Fix> {
    let pair = cx.analysis.readdressing().went_to(old)?;
    if pair.kind == AddressChange::Shifted {
        return count_shift::fix(cx, pair);
    }
    let written = &cx.model.config.as_ref()?.moved;
    let sources: FxHashSet<&Text> = written.iter().map(|moved| &moved.from).collect();
    let targets: FxHashSet<&Text> = written.iter().map(|moved| &moved.to).collect();
    let is_written = |one: &Move| sources.contains(&one.from) || sources.contains(&without_module_keys(cx, one));
    let moves: Vec<&Move> = cx.analysis.moves().group_of(old)?.iter().filter(|one| !is_written(one)).collect();
    let Some(first) = moves.first() else { return Some(Fix::already_made()) };
    let (from, to) = (strip_keys(&first.from), strip_keys(&first.to));

    let summary = match moves.len() {
        1 => format!("Move `{}` to `{}`.", first.from, first.to),
        _ if moves.iter().all(|one| is_rename(cx, one)) => format!("Move `{from}` to `{to}`."),
        blocks => format!("Add {blocks} `moved` blocks for `{to}`."),
    };
    let mut fix = Fix::safe(summary, format!("`{to}` as moved, and neither destroyed nor created"));
    if moves.iter().flat_map(|one| &one.pairs).any(|pair| pair.location != Sameness::Same) {
        let place = location::namespace_noun(cx.model[old].resource_type());
        fix.risk(format!("`{from}` may be in another {place} than `{to}`. Moving it would leave it there, unmanaged."));
    }
    // In another state an index may stand for another object. A name or a key stands for its like there, or is absent.
    let mut inputs = RootInputs::default();
    if let Some(pair) = moves.iter().flat_map(|one| &one.pairs).find(|pair| trades_an_index_for_a_key(cx, pair)) {
        inputs = RootInputs::behind(cx.model, cx.model.node_id(pair.new)?, &["count", "for_each"]);
    }
    fix.rely_on_plan(inputs, "move an instance to the key of another object");
    // A rename belongs in its module, where it serves every caller. Keys belong to one caller's state.
    let own = cx.site_of(pair.new).filter(|site| !site.is_installed() && moves.iter().all(|one| is_rename(cx, one)));
    fix.holds_for_any_caller = own.is_some();
    let site = own.or_else(|| in_root(cx, pair.new))?;
    moves.iter().for_each(|one| fix.moved(site, &one.from, &one.to));
    if moves.iter().any(|one| targets.contains(&one.to)) {
        let commands = moves.iter().map(|one| state_mv(&one.from, &one.to)).collect();
        let reason = "Another `moved` block already leads there, and Terraform allows only one.";
        return Some(Fix::manual(fix.summary, reason, commands));
    }
    Some(fix)
}

/// Also where the index is that of a module around the resource.
fn trades_an_index_for_a_key(cx: Context, pair: &ReaddressedPair) -> bool {
    let keys = |id: InstanceId| cx.model[id].address.keyed_blocks().into_iter().map(|(_, key)| key).collect::<Vec<_>>();
    let old = keys(pair.old);
    let new = keys(pair.new);
    old.iter().any(|key| matches!(key, Key::Index(_)) && !new.contains(key))
        && new.iter().any(|key| matches!(key, Key::Name(_)) && !old.contains(key))
}

/// Whether a whole resource gets another name in its module, and nothing else changes.
fn is_rename(cx: Context, one: &Move) -> bool {
    one.pairs.iter().all(|pair| {
        let is_whole = !one.from.ends_with(']') && !one.to.ends_with(']');
        pair.kind == AddressChange::Renamed && is_whole && cx.model.node_id(pair.old).is_none()
    })
}

/// How the model lists a rename that is written inside a module with several instances.
fn without_module_keys(cx: Context, one: &Move) -> Text {
    if is_rename(cx, one) { strip_keys(&one.from) } else { one.from.clone() }
}

/// The block of the root module that declares an instance, or that calls the module which does.
pub fn in_root(cx: Context, id: InstanceId) -> Option<Site> {
    let address = &cx.model[id].address;
    let call = address.block().strip_prefix("module.").and_then(|rest| rest.split('.').next());
    match call {
        Some(name) => cx.site(cx.model.graph.find(&format!("module.{name}"))?),
        None => cx.site_of(id),
    }
}

pub fn state_mv(from: &str, to: &str) -> String {
    format!("terraform state mv {} {}", crate::fix::edit::shell_quoted(from), crate::fix::edit::shell_quoted(to))
}
