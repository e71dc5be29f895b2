//! The net difference for each principal. What it has on one side of the apply is looked for on the other, so
//! losses and gains are one search in two directions.

mod boundary;
mod denies;
mod organization;
mod replaced;
mod resource_policy;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use denies::Allows;
use resource_policy::{Resource, rules_of};

use super::Access;
use super::document::Document;
use super::holders::{Holder, Holders};
use super::links::{Grant, Scope};
use super::reach::{MAX_DEPTH, Reach, within};
use super::rows::{Missing, Rows, Subject};
use super::values::{Pair, Side, Values};
use super::world::{Entry, World};
use crate::catalog::grants::{self, Gives};
use crate::catalog::iam::Controls;
use crate::policy::{self, Permission, Rules, Uncovered};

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

    let mut search = Search {
        values,
        world,
        holders,
        affected: &affected,
        rows: Rows::new(values, holders, world),
        changed: FxHashMap::default(),
        reaches: BTreeMap::new(),
        named_by_resources: OnceCell::new(),
        full_access: organization::full_access(),
    };
    in_order.retain(|holder| search.controls(holder) != Some(Controls::Nothing));
    for &holder in &in_order {
        let seen = held_by.get(holder).into_iter().flatten().filter(|(_, entry)| entry.held.before.is_some()).count();
        let Some(subject) = search.rows.subject(holder, seen) else { continue };
        search.principal(holder, &subject);
    }
    search.replaced_principals();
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

/// Whether it has a document, and each one can be read in full and is small enough to compare.
fn has_readable_documents(reach: &Reach) -> bool {
    reach.documents().next().is_some()
        && reach.documents().all(|document| document.is_plain() && document.rules().size() <= MAX_PERMISSIONS)
}

/// How the search got to a holder.
#[derive(Clone)]
struct Path<'p, 'w> {
    subject: &'p Subject,
    principal: &'p Holder,
    reach: &'p Pair<Reach<'w>>,
    /// For each side, whether its policies are all that allow the principal something.
    allows: &'p Pair<Allows>,
    /// The side whose grants are looked for on the other.
    side: Side,
    scope: Scope,
    via: Option<Holder>,
    /// The kind of limit that it led through, such as a permissions boundary.
    limit: Option<&'static str>,
}

struct Search<'q, 'a, 'w> {
    values: &'q Values<'q, 'a>,
    world: &'w World,
    holders: &'q Holders<'q, 'a>,
    affected: &'w FxHashSet<&'w Holder>,
    rows: Rows<'q, 'a>,
    /// What each document has beyond its other version. Every holder of a policy asks for the same.
    changed: FxHashMap<(*const Document, bool), Rc<[Permission]>>,
    /// Of the principals that resource policies name.
    reaches: BTreeMap<Holder, Rc<Pair<Reach<'w>>>>,
    named_by_resources: OnceCell<FxHashSet<Holder>>,
    /// The content of AWS's own organization policies.
    full_access: Rc<Document>,
}

impl<'w> Search<'_, '_, 'w> {
    fn principal(&mut self, principal: &Holder, subject: &Subject) {
        let reach = Pair::of(|side| Reach::new(self.world, principal, side));
        let allows = Pair::of(|side| self.allows_of(principal, &reach[side]));
        let limit = self.controls(principal).map(organization::noun);
        for side in Side::BOTH {
            let scope = Scope::default();
            let path = Path { subject, principal, reach: &reach, allows: &allows, side, scope, via: None, limit };
            self.walk(principal, &path, &mut FxHashSet::default(), 0);
        }
        if principal.kind == organization::TARGET {
            self.organization_policies(principal, subject);
        }
    }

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
                limit: path.limit,
                note: None,
                is_open: path.reach[path.side.other()].is_open,
            };
            let stays = || entry.held[path.side.other()].is_some() || path.reach[path.side.other()].has(grant, &scope);
            match grant.gives {
                _ if organization::is_attachment(holder, grant) => {}
                _ if grant.gives.is_document() && !entry.is_changed() => {}
                _ if grant.gives.is_document() => self.document(holder, grant, document, &missing, path),
                _ if !stays() => self.named(grant, target.as_ref(), &missing, path),
                _ => {
                    let Some(target) = target.filter(|target| depth < MAX_DEPTH && self.affected.contains(target))
                    else {
                        continue;
                    };
                    if seen.insert((target.clone(), scope.clone())) {
                        let via = path.via.clone().or(Some(target.clone()));
                        let limit = if grant.gives == Gives::Boundary { Some(grant.kind) } else { path.limit };
                        self.walk(&target, &Path { scope, via, limit, ..path.clone() }, seen, depth + 1);
                    }
                }
            }
        }
    }

    /// A policy, role, group or key that the other side lacks. Other policies may still give what is in it.
    fn named(&mut self, grant: &Grant, target: Option<&Holder>, missing: &Missing, path: &Path) {
        if grant.gives == Gives::Boundary && target.is_some_and(|it| self.holds_back_no_more(it, missing, path)) {
            return;
        }
        let Some(target) =
            target.filter(|target| grant.gives != Gives::Boundary && self.world.holdings.contains_key(target))
        else {
            return self.rows.named(grant, missing, None, &[]);
        };
        let inside = Reach::new(self.world, target, path.side);
        let permissions: Vec<_> = inside
            .documents()
            .flat_map(|document| self.beyond(Gives::Document, document, None, missing).to_vec())
            .collect();
        let others = path.reach[path.side.other()].rules(missing.scope);
        let left: Vec<_> = permissions.iter().flat_map(|permission| policy::uncovered(permission, &others)).collect();
        let allowed = |permission: &&Permission| !permission.denies;
        let is_readable =
            matches!(grant.gives, Gives::Bundle(_)) && has_readable_documents(&inside) && !inside.has_named();
        let is_all_of_it =
            permissions.iter().filter(allowed).eq(left.iter().map(|left| &left.permission).filter(allowed));
        let is_some_of_it = left.iter().any(|left| !left.permission.denies);

        if !is_readable || is_some_of_it {
            let note = (is_readable && !is_all_of_it).then_some("in part: other policies overlap it");
            self.rows.named(grant, missing, note, if is_readable { &left } else { &[] });
        }
        let missing = Missing { via: missing.via.or(Some(target)), ..*missing };
        for left in left.iter().filter(|left| left.permission.denies || (is_readable && !is_all_of_it)) {
            self.in_own_policy(left, &others, &missing, path);
        }
    }

    /// Reports a statement of one of the principal's own policies, which the `others` lack.
    fn in_own_policy(&mut self, left: &Uncovered, others: &[&Rules], missing: &Missing, path: &Path) {
        if !left.permission.denies {
            return self.rows.permission(left, missing, None);
        }
        let allows = match path.allows[path.side.other()] {
            _ if path.limit.is_some() => Allows::Elsewhere,
            Allows::AllSeen if self.is_named_by_a_resource(path.principal) => Allows::SomeSeen,
            allows => allows,
        };
        self.deny(left, others, allows, missing, None);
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
        let permissions = self.beyond(grant.gives, document, other, missing);
        if let Gives::ResourceDocument { is_required } = grant.gives {
            let others = rules_of(missing.entry, path.side.other());
            for left in permissions.iter().flat_map(|permission| policy::uncovered(permission, &others)) {
                self.in_resource_policy(&left, Resource { holder, is_required }, missing);
            }
            return;
        }
        let rules = Pair::of(|side| match path.limit {
            Some(_) => missing.entry.held[side].iter().map(|document| document.rules()).collect(),
            None => path.reach[side].rules(missing.scope),
        });
        let others = &rules[path.side.other()];
        for left in permissions.iter().flat_map(|permission| policy::uncovered(permission, others)) {
            if !policy::is_denied(&left.permission, &rules[path.side]) {
                self.in_own_policy(&left, others, missing, path);
            }
        }
    }

    /// The permissions of a document that its other version does not cover.
    fn beyond(
        &mut self,
        gives: Gives,
        document: &Document,
        other: Option<&Document>,
        missing: &Missing,
    ) -> Rc<[Permission]> {
        let rules = document.rules_as(gives);
        if rules.size() > MAX_PERMISSIONS {
            self.rows.gap(missing.entry, missing.side, "its policy is too large to compare");
            return Rc::default();
        }
        let other = other.map(|other| other.rules_as(gives));
        let work_out = || {
            let mut permissions = rules.permissions_beyond(other);
            if let Some(other) = other {
                permissions.retain(|permission| !policy::uncovered(permission, &[other]).is_empty());
            }
            permissions.into()
        };
        self.changed.entry((std::ptr::from_ref(document), other.is_some())).or_insert_with(work_out).clone()
    }
}
