//! Makes up the keys of the new map, and remembers which block's ids each stands for.
//!
//! A key is the name of the block that gives the id, with the key of its instance: `aws_subnet.app["a"].id` gets
//! `app/a`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::computed::refers_to_resource;
use crate::config::split_reference;
use crate::fix::edit::literal;
use crate::fix::fixers::expressions::index_of;
use crate::fix::site::Site;
use crate::syntax::Expr;

/// A block that some of the ids come from.
pub struct IdSource {
    /// The symbol of a resource, or of a local, a variable or a module call that gives ids.
    pub block: String,
    pub is_resource: bool,
    pub selection: Selection,
    /// The whole key for one id, and what stands before the slash for a loop.
    pub key: String,
}

/// Which of a block's instances give ids.
#[derive(PartialEq, Eq)]
pub enum Selection {
    /// A reference without an index.
    Unindexed,
    /// A reference with this index, without its quotes.
    Instance(String),
    /// A loop over all of them.
    Loop,
}

#[derive(Default)]
pub struct NewKeys {
    /// The keys so far, and the prefixes of loops. Equal keys would silently replace each other in a `merge`.
    taken: Vec<String>,
    pub sources: Vec<IdSource>,
}

impl NewKeys {
    /// Keeps a key that the old `for_each` had from being given to anything else.
    pub fn reserve(&mut self, key: &str) {
        self.taken.push(key.to_owned());
    }

    /// The key for an expression that gives one id.
    pub fn key_for_id<'a>(&mut self, site: Site<'a>, id: &'a Expr) -> String {
        let name = first_referenced_name(site, id);
        let index = split_reference(id.unwrapped()).and_then(|(_, steps)| index_of(steps.first()?));
        match index.map(|index| site.text(index.span).trim_matches('"')) {
            Some(index) => self.add(site, id, &format!("{name}/{index}"), Selection::Instance(index.to_owned())),
            None => self.add(site, id, &name, Selection::Unindexed),
        }
    }

    /// HCL for the key in a loop over `source`, such as `"app/${key}"` where the loop's variable is `key`.
    pub fn key_template_for_loop<'a>(&mut self, site: Site<'a>, source: &'a Expr, variable: &str) -> String {
        let prefix = self.add(site, source, &first_referenced_name(site, source), Selection::Loop);
        format!("{}/${{{variable}}}\"", literal(&prefix).trim_end_matches('"'))
    }

    /// Takes the wanted key, or the first of `2-wanted`, `3-wanted` and so on that is free.
    fn add<'a>(&mut self, site: Site<'a>, source: &'a Expr, wanted: &str, selection: Selection) -> String {
        let mut key = wanted.to_owned();
        let mut number = 1;
        while self.taken.iter().any(|taken| can_collide(taken, &key)) {
            number += 1;
            key = format!("{number}-{wanted}");
        }
        self.reserve(&key);

        if let Some((name, _)) = split_reference(source.unwrapped()) {
            let is_resource = refers_to_resource(site, source.unwrapped());
            self.sources.push(IdSource { block: site.symbol(&name), is_resource, selection, key: key.clone() });
        }
        key
    }
}

/// `app` and `app/a` can collide too, because `app` may be the prefix of a loop.
fn can_collide(taken: &str, key: &str) -> bool {
    taken == key || taken.starts_with(&format!("{key}/")) || key.starts_with(&format!("{taken}/"))
}

/// The last part of the name of the first thing that an expression refers to: `app` for `aws_subnet.app[0].id`.
fn first_referenced_name<'a>(site: Site<'a>, expr: &'a Expr) -> String {
    let mut first_name = None;
    expr.walk(&mut |part| {
        if first_name.is_none() {
            first_name = site.target(part).map(|(target, _)| target.name());
        }
    });
    first_name.as_deref().and_then(|name| name.rsplit('.').next()).unwrap_or("id").to_owned()
}

/// A resource with an instance that two of the sources may both give.
pub fn block_listed_twice(sources: &[IdSource]) -> Option<&str> {
    let mut listed_whole: FxHashSet<&str> = FxHashSet::default();
    let mut listed_indexes: FxHashMap<&str, FxHashSet<&str>> = FxHashMap::default();
    for source in sources.iter().filter(|source| source.is_resource) {
        let block = source.block.as_str();
        let is_repeat = match &source.selection {
            Selection::Instance(index) => {
                listed_whole.contains(block) || !listed_indexes.entry(block).or_default().insert(index)
            }
            Selection::Unindexed | Selection::Loop => listed_indexes.contains_key(block) || !listed_whole.insert(block),
        };
        if is_repeat {
            return Some(block);
        }
    }
    None
}
