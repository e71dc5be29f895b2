//! Turns a `for_each` over computed ids into a map whose keys come from the config and whose values are the ids.
//!
//! `toset([aws_subnet.a.id, aws_subnet.b.id])` becomes `{ a = aws_subnet.a.id, b = aws_subnet.b.id }`. The block's
//! `each.key` becomes `each.value`, and with plan JSON each existing instance gets a `moved` block.

mod computed;
mod map_builder;
mod moved_blocks;
mod new_keys;

use super::for_each::{destroy_provisioner_reads, keys_are_read_elsewhere, spans_reading};
use crate::analysis::rules::unknown_keys::UnknownKeys;
use crate::fix::intent::Change;
use crate::fix::{Context, Fix};
use map_builder::{NewForEach, build_for_each};
use moved_blocks::move_existing_instances;
use new_keys::block_listed_twice;

/// Gives `None` if the `for_each` cannot be written as a map with the same values.
pub fn fix(cx: Context, problem: &UnknownKeys) -> Option<Fix> {
    let site = cx.site(problem.node()?)?;
    let for_each = site.value("for_each")?;
    let name = site.name();
    let summary = format!("Give `{name}` keys that come from the config, with the ids as values.");
    let mut fix = Fix::safe(summary, format!("every instance of `{name}`, without `-target`"));

    let NewForEach { map, old_key, sources } = build_for_each(&mut fix, site, for_each)?;
    fix.replace(site, for_each.span, map);
    for span in spans_reading(site, "each.key") {
        fix.replace(site, span, old_key.as_str());
    }
    if keys_are_read_elsewhere(site) {
        fix.refuse(format!("Other code reads the keys of `{name}`, and must change with them."));
    }
    if destroy_provisioner_reads(site, "each.key") {
        fix.refuse("A destroy provisioner reads `each.key`, and may not read `each.value`.");
    }
    if let Some(block) = block_listed_twice(&sources) {
        fix.risk(format!("`{block}` is listed twice. The set holds an id once, and the map would hold it twice."));
    }
    fix.declare(site, Change::Rekeys);
    move_existing_instances(&mut fix, site, &sources);
    Some(fix)
}
