//! Everything that one holder has on one side of the apply, through its groups, policies and roles.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::document::Document;
use super::holders::{Holder, handle};
use super::links::{Grant, Scope};
use super::values::Side;
use super::world::World;
use crate::catalog::grants::Gives;
use crate::policy::{AttachedTo, Item, Rules};
use crate::value::Value;

/// Groups in groups are followed this deep.
pub const MAX_DEPTH: usize = 8;
/// More documents than this are indexed as one, so that thousands on one role stay cheap.
const MAX_SEPARATE: usize = 16;

#[derive(Default)]
struct Documents<'w> {
    each: Vec<&'w Document>,
    merged: OnceCell<Rules>,
}

#[derive(Default)]
pub struct Reach<'w> {
    named: FxHashSet<(&'static str, &'w Item, Scope)>,
    /// Whether it has a policy or a group that the input does not name.
    pub is_open: bool,
    /// The policies, roles and groups that it has, whether or not the plan shows what is in them.
    pub targets: Vec<Holder>,
    pub boundaries: Vec<Holder>,
    documents: BTreeMap<Scope, Documents<'w>>,
}

impl<'w> Reach<'w> {
    pub fn new(world: &'w World, holder: &Holder, side: Side) -> Reach<'w> {
        let (mut reach, mut seen) = (Reach::default(), FxHashSet::default());
        reach.is_open = world.hides_members_of.contains(holder.kind);
        let mut pending = vec![(holder.clone(), Scope::default(), 0)];
        while let Some((holder, outer, depth)) = pending.pop() {
            for (grant, entry) in world.holdings.get(&holder).into_iter().flatten() {
                let Some(document) = &entry.held[side] else { continue };
                let scope = within(&outer, grant);
                match grant.gives {
                    Gives::Document | Gives::Actions => reach.documents.entry(scope).or_default().each.push(document),
                    Gives::ResourceDocument { .. } => {}
                    Gives::Boundary => reach.boundaries.extend(grant.target(&holder)),
                    _ => {
                        reach.targets.extend(grant.target(&holder));
                        reach.named.insert((grant.kind, &grant.name, scope.clone()));
                        let is_nameless = grant.gives.target().is_some() && grant.name.written.is_unknown();
                        let target = grant.target(&holder).filter(|target| world.holdings.contains_key(target));
                        reach.is_open |= is_nameless && target.is_none() && scope.on.written.is_null();
                        if let Some(target) =
                            target.filter(|target| depth < MAX_DEPTH && seen.insert((target.clone(), scope.clone())))
                        {
                            pending.push((target, scope, depth + 1));
                        }
                    }
                }
            }
        }
        reach
    }

    pub fn has(&self, grant: &'w Grant, scope: &Scope) -> bool {
        let has = |name: &Item| wider(scope).any(|scope| self.named.contains(&(grant.kind, name, scope)));
        // A permission for all the actions of a service holds for each of them.
        match grant.name.meaning.as_str().and_then(|name| name.split_once(':')) {
            Some((service, _)) if grant.kind == "action" => {
                has(&grant.name) || has(&handle(&format!("{service}:*").into()))
            }
            _ => has(&grant.name),
        }
    }

    /// The policies that hold at least in this scope.
    pub fn rules(&self, scope: &Scope) -> Vec<&Rules> {
        let mut rules = Vec::new();
        for documents in wider(scope).filter_map(|scope| self.documents.get(&scope)) {
            let policies = || documents.each.iter().map(|document| (document.policy(), document.owner));
            match documents.each.len() {
                ..=MAX_SEPARATE => rules.extend(documents.each.iter().map(|document| document.rules())),
                _ => rules.push(documents.merged.get_or_init(|| Rules::new(policies(), AttachedTo::Identity))),
            }
        }
        rules
    }

    pub fn has_named(&self) -> bool {
        !self.named.is_empty()
    }

    pub fn documents(&self) -> impl Iterator<Item = &'w Document> {
        self.documents.values().flat_map(|documents| documents.each.iter().copied())
    }
}

/// A role's permissions hold where the role is assigned.
pub fn within(outer: &Scope, grant: &Grant) -> Scope {
    if grant.scope == Scope::default() { outer } else { &grant.scope }.clone()
}

/// The scope itself, the same without its condition, and each Azure scope that it lies in.
fn wider(scope: &Scope) -> impl Iterator<Item = Scope> {
    let path = scope.on.meaning.as_str().filter(|path| path.starts_with('/')).unwrap_or_default();
    let above = path
        .rmatch_indices('/')
        .take(16)
        .filter_map(|(at, _)| path.get(..at.max(1)))
        .map(|above| handle(&above.into()));
    let conditions =
        || [&scope.condition].into_iter().chain(Some(Value::null()).filter(|_| !scope.condition.is_null()));
    let places = [scope.on.clone()].into_iter().chain(above);
    places.flat_map(move |on| conditions().map(move |condition| Scope { on: on.clone(), condition: condition.clone() }))
}
