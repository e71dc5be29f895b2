//! What the fixers that change a `for_each` share.

use crate::fix::site::Site;
use crate::source::Span;
use crate::syntax::ExprKind;

/// One map from several.
pub fn merged(maps: Vec<String>) -> String {
    match <[String; 1]>::try_from(maps) {
        Ok([only]) => only,
        Err(maps) => format!("merge(\n{})", maps.iter().map(|map| format!("{map},\n")).collect::<String>()),
    }
}

/// An object from its `key = value` entries.
pub fn objects(entries: &[String]) -> String {
    match entries {
        [] => "{}".to_owned(),
        [only] => format!("{{ {only} }}"),
        _ => format!("{{\n{}\n}}", entries.join("\n")),
    }
}

/// Where the site's block says `each.key` or `each.value`.
pub fn each_uses(site: Site, name: &str) -> impl Iterator<Item = Span> {
    site.uses_in_block(name).into_iter().map(|found| found.head)
}

/// Whether the module uses the site's block in any way that could notice other instance keys.
pub fn keys_are_read_elsewhere(site: Site) -> bool {
    site.uses(&site.name()).into_iter().filter(|found| found.site.block.kind.text != "moved").any(|found| {
        let span = found.expr.span;
        let is_blind = found.is_in_depends_on()
            || found.parent.is_some_and(|around| match &around.kind {
                ExprKind::For(it) => it.key_name.is_none() && it.collection.span == span,
                ExprKind::Call(call) if matches!(call.name.text.as_str(), "values" | "length") => {
                    call.arguments.first().is_some_and(|first| first.span == span)
                }
                _ => false,
            });
        !is_blind || !found.steps.is_empty()
    })
}
