//! Copies source code from one block into another, where `each` and `count` mean something else.

use crate::config::split_reference;
use crate::fix::fixers::origins::Origins;
use crate::fix::site::Site;
use crate::source::Span;
use crate::syntax::{Block, Expr, ExprKind};

/// Arguments that belong to Terraform, not to the provider.
pub const META_ARGUMENTS: [&str; 4] = ["count", "for_each", "provider", "depends_on"];

/// References such as `each.key`, each with the code that takes its place.
#[derive(Clone, Default)]
pub struct Bindings(pub Vec<(String, String)>);

impl Bindings {
    pub fn with(mut self, name: impl Into<String>, code: impl Into<String>) -> Bindings {
        self.0.push((name.into(), code.into()));
        self
    }

    pub fn expr(&self, site: Site, expr: &Expr) -> String {
        self.copy(site, expr.span, |visit| expr.walk(visit))
    }

    pub fn block(&self, site: Site, block: &Block) -> String {
        self.copy(site, block.span, |visit| block.body.walk(visit))
    }

    fn copy<'a>(&self, site: Site, span: Span, walk: impl FnOnce(&mut dyn FnMut(&'a Expr))) -> String {
        let mut found = Vec::new();
        walk(&mut |part| {
            let Some((name, steps)) = split_reference(part) else { return };
            let end = steps.first().map_or(part.span.end, |step| step.span.start);
            found.extend(self.0.iter().find(|(old, _)| *old == name).map(|(_, code)| (part.span.start, end, code)));
        });
        found.sort();
        let (mut out, mut at) = (String::new(), span.start);
        for (start, end, code) in found {
            out += site.text(Span { start: at, end: start, ..span });
            out += code;
            at = end;
        }
        out + site.text(Span { start: at, ..span })
    }
}

#[derive(Clone, Copy)]
pub enum Repetition<'a> {
    Once,
    Count(&'a Expr),
    ForEach(&'a Expr),
}

impl<'a> Repetition<'a> {
    pub fn of(site: Site<'a>) -> Repetition<'a> {
        let count = site.value("count").map(Repetition::Count);
        count.or(site.value("for_each").map(Repetition::ForEach)).unwrap_or(Repetition::Once)
    }

    /// The line that repeats another block in the same way.
    pub fn line(self, site: Site) -> String {
        match self {
            Repetition::Once => String::new(),
            Repetition::Count(count) => format!("count = {}\n\n", site.text(count.span)),
            Repetition::ForEach(each) => format!("for_each = {}\n\n", site.text(each.span)),
        }
    }

    /// What to loop over for its instances.
    pub fn collection(self, site: Site) -> Option<String> {
        match self {
            Repetition::Once => None,
            Repetition::Count(count) => Some(format!("range({})", site.text(count.span))),
            Repetition::ForEach(each) => Some(site.operand(each)),
        }
    }

    /// `count.index` and `each` in terms of a loop's key and value.
    pub fn bindings(self, key: &str, value: &str) -> Bindings {
        match self {
            Repetition::Once => Bindings::default(),
            Repetition::Count(_) => Bindings::default().with("count.index", key),
            Repetition::ForEach(_) => Bindings::default().with("each.key", key).with("each.value", value),
        }
    }
}

/// A name for a loop variable that none of the block's own `for` expressions binds.
pub fn loop_variable(site: Site, wish: &str) -> String {
    let text = site.text(site.block.span);
    let words: Vec<&str> = text.split(|c: char| !c.is_alphanumeric() && !"_.".contains(c)).collect();
    let is_bound = |name: &String| {
        let mut words = words.iter().filter(|word| !word.is_empty()).map(|word| word.split('.').next().unwrap_or(word));
        text.contains("for ") && words.any(|word| word == name)
    };
    let names = std::iter::once(wish.to_owned()).chain((2..).map(|number| format!("{wish}_{number}")));
    names.into_iter().find(|name| !is_bound(name)).unwrap_or_default()
}

/// The input through which a list could be null in another run.
pub fn may_be_null_through<'a>(site: Site<'a>, list: &'a Expr) -> Option<String> {
    if is_never_null(site, list, MAX_DEFINITIONS) { None } else { Origins::of(site, list).input }
}

/// Locals can refer to each other in a ring.
const MAX_DEFINITIONS: u32 = 2;

fn is_never_null<'a>(site: Site<'a>, list: &'a Expr, definitions: u32) -> bool {
    let list = list.unwrapped();
    match &list.kind {
        ExprKind::Tuple(_) | ExprKind::For(_) => true,
        ExprKind::Conditional(it) => {
            is_never_null(site, &it.then, definitions) && is_never_null(site, &it.otherwise, definitions)
        }
        ExprKind::Call(call) => {
            let builds_a_list = ["coalesce", "compact", "concat", "distinct", "flatten", "keys", "setunion", "values"];
            builds_a_list.contains(&call.name.text.as_str())
        }
        _ => match site.target(list) {
            Some((target, [])) => match target.local {
                Some(local) => definitions > 0 && is_never_null(target, &local.value, definitions - 1),
                None => target.value("nullable").is_some_and(|it| matches!(it.kind, ExprKind::Bool(false))),
            },
            Some((target, _)) => target.block.kind.text == "resource",
            None => false,
        },
    }
}
