//! The net difference for each principal. What it has on one side of the apply is looked for on the other, so
//! losses and gains are one search in two directions.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Access;
use super::document::Document;
use super::holders::{Holder, Holders};
use super::links::{Grant, Scope};
use super::reach::{MAX_DEPTH, Reach, within};
use super::rows::{Missing, Rows, Subject};
use super::values::{Pair, Side, Values};
use super::world::{Entry, World};
use crate::catalog::grants::{self, Gives};
use crate::policy::{self, Permission, Rules};
use crate::value::Value;

/// A policy whose statements multiply out to more permissions is not compared.
const MAX_PERMISSIONS: usize = 200_000;

pub fn compare<'q, 'a>(values: &'q Values<'q, 'a>, holders: &'q Holders<'q, 'a>, world: &World) -> Access {
    let mut held_by = FxHashMap::<Holder, Vec<(&Holder, &Entry)>>::default();
    let mut pending = Vec::new();
    for (holder, grants) in &world.holdings {
        for (grant, entry) in grants {
            pending.extend(entry.is_changed().then_some(holder));
            grant
                .target(holder)
                .into_iter()
                .for_each(|target| held_by.entry(target).or_default().push((holder, entry)));
        }
    }
    let mut affected = FxHashSet::default();
    while let Some(holder) = pending.pop() {
        if affected.insert(holder) {
            pending.extend(held_by.get(holder).into_iter().flatten().map(|(above, _)| *above));
        }
    }

    let mut in_order: Vec<&Holder> = affected.iter().copied().collect();
    in_order.sort_unstable();

    let rows = Rows::new(values, holders);
    let mut search =
        Search { world, holders, affected: &affected, rows, changed: FxHashMap::default(), reaches: BTreeMap::new() };
    for &holder in &in_order {
        let seen = held_by.get(holder).into_iter().flatten().filter(|(_, entry)| entry.held.before.is_some()).count();
        let Some(subject) = search.rows.subject(holder, seen) else { continue };
        let reach = Pair::of(|side| Reach::new(world, holder, side));
        for side in Side::BOTH {
            let path =
                Path { subject: &subject, reach: &reach, side, scope: Scope::default(), via: None, is_limit: false };
            search.walk(holder, &path, &mut FxHashSet::default(), 0);
        }
    }
    // A policy that nobody is seen to hold may be unreadable all the same.
    for (holder, grants) in in_order.iter().filter_map(|&holder| Some((holder, world.holdings.get(holder)?))) {
        let is_held =
            !grants::is_bundle(holder.kind) || held_by.contains_key(holder) || !holders.is_absent(holder, Side::Before);
        let documents =
            grants.iter().filter(|(grant, entry)| is_held && grant.gives.is_document() && entry.is_changed());
        documents.for_each(|(grant, entry)| search.rows.unreadable(grant, entry));
    }
    search.rows.finish()
}

/// How the search got to a holder.
#[derive(Clone)]
struct Path<'p, 'w> {
    subject: &'p Subject,
    reach: &'p Pair<Reach<'w>>,
    /// The side whose grants are looked for on the other.
    side: Side,
    scope: Scope,
    via: Option<Holder>,
    /// Whether it led through a permissions boundary.
    is_limit: bool,
}

struct Search<'q, 'a, 'w> {
    world: &'w World,
    holders: &'q Holders<'q, 'a>,
    affected: &'w FxHashSet<&'w Holder>,
    rows: Rows<'q, 'a>,
    /// What each document has beyond its other version. Every holder of a policy asks for the same.
    changed: FxHashMap<(*const Document, bool), Rc<[Permission]>>,
    /// Of the principals that resource policies name.
    reaches: BTreeMap<Holder, Rc<Pair<Reach<'w>>>>,
}

impl<'w> Search<'_, '_, 'w> {
    fn walk(&mut self, holder: &Holder, path: &Path<'_, 'w>, seen: &mut FxHashSet<(Holder, Scope)>, depth: usize) {
        for (grant, entry) in self.world.holdings.get(holder).into_iter().flatten() {
            let Some(document) = entry.held[path.side].as_ref().filter(|_| !self.rows.is_full()) else { continue };
            let (scope, target) = (within(&path.scope, grant), grant.target(holder));
            let missing = Missing {
                subject: path.subject,
                side: path.side,
                entry,
                scope: &scope,
                via: path.via.as_ref(),
                is_limit: path.is_limit,
                is_open: path.reach[path.side.other()].is_open,
            };
            let stays = || entry.held[path.side.other()].is_some() || path.reach[path.side.other()].has(grant, &scope);
            match grant.gives {
                _ if grant.gives.is_document() && !entry.is_changed() => {}
                _ if grant.gives.is_document() => self.document(holder, grant, document, &missing, path),
                _ if !stays() => self.named(grant, target.as_ref(), &missing, path),
                _ => {
                    let Some(target) = target.filter(|target| depth < MAX_DEPTH && self.affected.contains(target))
                    else {
                        continue;
                    };
                    if seen.insert((target.clone(), scope.clone())) {
                        let (via, is_limit) = (
                            path.via.clone().or(Some(target.clone())),
                            path.is_limit || grant.gives == Gives::Boundary,
                        );
                        self.walk(&target, &Path { scope, via, is_limit, ..path.clone() }, seen, depth + 1);
                    }
                }
            }
        }
    }

    /// A policy, role, group or key that the other side lacks. Other policies may still give what is in it.
    fn named(&mut self, grant: &Grant, target: Option<&Holder>, missing: &Missing, path: &Path) {
        let Some(target) =
            target.filter(|target| grant.gives != Gives::Boundary && self.world.holdings.contains_key(target))
        else {
            return self.rows.named(grant, missing, None, &[]);
        };
        let inside = Reach::new(self.world, target, path.side);
        let permissions: Vec<_> =
            inside.documents().flat_map(|document| self.beyond(document, None, missing).to_vec()).collect();
        let others = path.reach[path.side.other()].rules(missing.scope);
        let left: Vec<_> = permissions.iter().flat_map(|permission| policy::uncovered(permission, &others)).collect();
        let allowed = |permission: &&Permission| !permission.denies;
        let is_readable = matches!(grant.gives, Gives::Bundle(_))
            && inside.documents().next().is_some()
            && inside.documents().all(|document| document.is_plain() && document.rules().size() <= MAX_PERMISSIONS)
            && !inside.has_named();
        let is_all_of_it =
            permissions.iter().filter(allowed).eq(left.iter().map(|left| &left.permission).filter(allowed));
        let is_some_of_it = left.iter().any(|left| !left.permission.denies);

        if !is_readable || is_some_of_it {
            let note = (is_readable && !is_all_of_it).then_some("in part: other policies overlap it");
            self.rows.named(grant, missing, note, if is_readable { &left } else { &[] });
        }
        let missing = Missing { via: missing.via.or(Some(target)), ..*missing };
        for left in left.iter().filter(|left| left.permission.denies || (is_readable && !is_all_of_it)) {
            self.rows.permission(left, &missing, None);
        }
    }

    fn document(&mut self, holder: &Holder, grant: &Grant, document: &Document, missing: &Missing, path: &Path) {
        let other = missing.entry.held[path.side.other()].as_deref();
        if other.is_none()
            && grant.gives == Gives::Document
            && document.policy().statements.is_empty()
            && !document.is_plain()
        {
            // Text hides a document that stays the same, so one that only gets another name is no change.
            let mut others = self.world.holdings.get(holder).into_iter().flat_map(BTreeMap::values);
            let holds_it = |entry: &Entry| {
                entry.held[path.side.other()]
                    .as_ref()
                    .is_some_and(|it| it.owner == document.owner && it.value.is_hidden())
            };
            if !(document.value.is_hidden() && others.any(holds_it)) {
                self.rows.named(grant, missing, None, &[]);
            }
            return;
        }
        for permission in self.beyond(document, other, missing).iter() {
            let reach = self.reach_of(grant, permission);
            let rules = |side: Side| -> Vec<&Rules> {
                match grant.gives {
                    Gives::ResourceDocument { .. } => {
                        let own = missing.entry.held[side].iter().map(|document| document.rules());
                        own.chain(reach.iter().flat_map(|reach| reach[side].rules(missing.scope))).collect()
                    }
                    _ if path.is_limit => missing.entry.held[side].iter().map(|document| document.rules()).collect(),
                    _ => path.reach[side].rules(missing.scope),
                }
            };
            let (own, others) = (rules(path.side), rules(path.side.other()));
            let resource = matches!(grant.gives, Gives::ResourceDocument { .. }).then_some(holder);
            for left in
                policy::uncovered(permission, &others).iter().filter(|left| !policy::is_denied(&left.permission, &own))
            {
                self.rows.permission(left, missing, resource);
            }
        }
    }

    /// The policies of a principal that a resource policy names, where they can stand in for it.
    fn reach_of(&mut self, grant: &Grant, permission: &Permission) -> Option<Rc<Pair<Reach<'w>>>> {
        let may_stand_in = grant.gives == Gives::ResourceDocument { is_required: false } && !permission.denies;
        let name: &Value = &permission.principal().pattern.written;
        let principal = may_stand_in.then(|| self.holders.with_arn(name)).flatten()?;
        let reach = |principal: &Holder| Rc::new(Pair::of(|side| Reach::new(self.world, principal, side)));
        Some(self.reaches.entry(principal).or_insert_with_key(reach).clone())
    }

    fn beyond(&mut self, document: &Document, other: Option<&Document>, missing: &Missing) -> Rc<[Permission]> {
        if document.rules().size() > MAX_PERMISSIONS {
            self.rows.gap(missing.entry, missing.side, "its policy is too large to compare");
            return Rc::default();
        }
        let work_out = || {
            let (other, mut permissions) = (other.map(Document::rules), Vec::new());
            permissions.extend(document.rules().permissions_beyond(other));
            permissions
                .retain(|permission| other.is_none_or(|other| !policy::uncovered(permission, &[other]).is_empty()));
            permissions.into()
        };
        self.changed.entry((std::ptr::from_ref(document), other.is_some())).or_insert_with(work_out).clone()
    }
}
