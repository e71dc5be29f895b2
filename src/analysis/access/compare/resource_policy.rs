//! The statements of a resource policy, and when the caller's own policies stand in for one.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use super::Search;
use super::denies::Allows;
use crate::analysis::access::cloud::account_of;
use crate::analysis::access::holders::Holder;
use crate::analysis::access::reach::Reach;
use crate::analysis::access::rows::Missing;
use crate::analysis::access::values::{Pair, Side};
use crate::analysis::access::world::Entry;
use crate::catalog::grants::Gives;
use crate::catalog::iam;
use crate::policy::{self, Permission, Proof, Rules, Uncovered};
use crate::value::{Text, Value};

/// The object that carries a policy.
#[derive(Clone, Copy)]
pub(super) struct Resource<'r> {
    pub holder: &'r Holder,
    /// Whether its policy must allow a request by itself, as a key policy and a trust policy must.
    pub is_required: bool,
}

pub(super) fn rules_of(entry: &Entry, side: Side) -> Vec<&Rules> {
    entry.held[side].iter().map(|document| document.resource_rules()).collect()
}

impl<'w> Search<'_, '_, 'w> {
    /// Reports what one side's policy has and the other's lacks.
    pub(super) fn in_resource_policy(&mut self, left: &Uncovered, resource: Resource, missing: &Missing) {
        let permission = &left.permission;
        // AWS reads a principal back as its unique id only once it has been deleted.
        let is_unique_id = permission.principal().pattern.written.as_str().is_some_and(iam::is_unique_id);
        if is_unique_id && missing.side == Side::Before {
            return;
        }
        let others = rules_of(missing.entry, missing.side.other());
        let for_account = permission.for_account();
        let names_its_account = for_account.as_ref().is_some_and(|wider| policy::uncovered(wider, &others).is_empty());
        if permission.denies {
            // A Deny for an account holds for all of its roles and users.
            if !names_its_account {
                let is_for_all = permission.principal().pattern.written.as_str() == Some("*");
                let allows = if resource.is_required && is_for_all { Allows::AllSeen } else { Allows::Elsewhere };
                self.deny(left, &others, allows, missing, Some(resource.holder));
            }
            return;
        }

        let caller = self.holders.with_arn(&permission.principal().pattern.written);
        let reach = caller.as_ref().map(|caller| self.reach_of(caller));
        let mut own = rules_of(missing.entry, missing.side);
        own.extend(reach.iter().flat_map(|reach| reach[missing.side].rules(missing.scope)));
        if policy::is_denied(permission, &own) || for_account.is_some_and(|wider| policy::is_denied(&wider, &own)) {
            return;
        }

        let caller = caller.as_ref().zip(reach.as_ref().map(|reach| &reach[missing.side.other()]));
        if names_its_account && missing.side == Side::Before {
            return self.left_to_account(left, caller, resource, missing);
        }
        match caller {
            Some((caller, reach)) if !resource.is_required => self.stand_in(left, caller, reach, resource, missing),
            _ => self.rows.permission(left, missing, Some(resource.holder)),
        }
    }

    /// An Allow for a whole account leaves it to that account's policies which of its roles and users have it.
    fn left_to_account(
        &mut self,
        left: &Uncovered,
        caller: Option<(&Holder, &Reach)>,
        resource: Resource,
        missing: &Missing,
    ) {
        let has_none = caller.is_some_and(|(caller, reach)| {
            let lacking = policy::uncovered(&self.on_itself(left, resource, missing), &reach.rules(missing.scope));
            self.allows_of(caller, reach) == Allows::AllSeen && lacking.iter().any(|part| part.certain)
        });
        if has_none {
            self.rows.permission(left, missing, Some(resource.holder));
        } else {
            self.in_doubt(left, resource, missing, "its account keeps it, so it depends on its own policies");
        }
    }

    /// Within one account either policy is enough. Across accounts both must allow the request.
    fn stand_in(&mut self, left: &Uncovered, caller: &Holder, reach: &Reach, resource: Resource, missing: &Missing) {
        let shares_account = self.shares_account(&left.permission, caller, resource, missing);
        if shares_account == Proof::No {
            return self.rows.permission(left, missing, Some(resource.holder));
        }
        let permission = self.on_itself(left, resource, missing);
        let own_policies = reach.rules(missing.scope);
        let lacking = policy::uncovered(&permission, &own_policies);
        let doubt = if shares_account == Proof::Maybe {
            Some("its own policy gives it, which is enough only within one account")
        } else if !policy::opposed(&permission, &own_policies).parts.is_empty() {
            Some("its own policy gives it, but has a Deny too")
        } else if !self.is_within_boundary(caller, &permission, missing) {
            Some("its own policy gives it, if its permissions boundary allows that")
        } else {
            None
        };
        match doubt {
            Some(doubt) if lacking.is_empty() => self.in_doubt(left, resource, missing, doubt),
            Some(_) => {
                let certain = left.certain && lacking.iter().any(|part| part.certain);
                self.rows.permission(&Uncovered { certain, ..left.clone() }, missing, Some(resource.holder));
            }
            None => {
                for part in lacking {
                    let is_whole = part.permission == permission;
                    let part = Uncovered {
                        permission: if is_whole { left.permission.clone() } else { part.permission },
                        certain: left.certain && part.certain,
                        rest: left.rest.clone().or(part.rest),
                    };
                    self.rows.permission(&part, missing, Some(resource.holder));
                }
            }
        }
    }

    fn in_doubt(&mut self, left: &Uncovered, resource: Resource, missing: &Missing, why: &'static str) {
        let note = if missing.side == Side::Before { missing.note.or(Some(why)) } else { None };
        let left = Uncovered { certain: false, ..left.clone() };
        self.rows.permission(&left, &Missing { note, ..*missing }, Some(resource.holder));
    }

    /// In a resource policy, `*` means the resource itself.
    fn on_itself(&self, left: &Uncovered, resource: Resource, missing: &Missing) -> Permission {
        if left.permission.resource().is_everything()
            && let Some(arn) = self.arn_of(resource, missing)
            && let Some(narrowed) = left.permission.on(&Value::String(arn))
        {
            return narrowed;
        }
        left.permission.clone()
    }

    fn arn_of(&self, resource: Resource, missing: &Missing) -> Option<Text> {
        if let Some(name) = resource.holder.name.written.as_str().filter(|name| name.starts_with("arn:")) {
            return Some(name.into());
        }
        let managed = self.holders.managed(resource.holder).into_iter().find(|managed| managed.side == missing.side)?;
        self.values.of(managed.id, "arn")[missing.side].to_text()
    }

    fn shares_account(&self, permission: &Permission, caller: &Holder, resource: Resource, missing: &Missing) -> Proof {
        let locations = &self.values.analysis.locations;
        let callers = permission.principal().pattern.written.as_str().and_then(account_of);
        if let (Some(callers), Some(owners)) = (callers, self.account_in_names(permission, resource, missing)) {
            return Proof::of(callers == owners);
        }
        let instance = |holder| self.holders.managed(holder).first().map(|managed| managed.id);
        let through = missing.entry.through[missing.side].or(missing.entry.through[missing.side.other()]);
        let (Some(caller), Some(resource)) = (instance(caller), instance(resource.holder).or(through)) else {
            return Proof::Maybe;
        };
        // A replaced caller says nothing of where the resource is, and nor does a provider with several accounts.
        if caller == resource || self.values.cloud.facts(resource, "account").count() > 1 {
            return Proof::Maybe;
        }
        locations.same_account(caller, resource).into()
    }

    fn account_in_names(&self, permission: &Permission, resource: Resource, missing: &Missing) -> Option<Text> {
        let arn = self.arn_of(resource, missing);
        let in_policy = permission.resource().pattern.written.as_str();
        // The URL of a queue has its account too.
        let url = resource.holder.name.written.as_str().filter(|name| name.starts_with("https://"));
        let names = [arn.as_deref(), url.and_then(|url| url.split('/').nth(3)), in_policy];
        names.into_iter().flatten().find_map(account_of).map(Text::from)
    }

    /// Whether the caller has no permissions boundary, or one that is seen to allow it.
    fn is_within_boundary(&self, caller: &Holder, permission: &Permission, missing: &Missing) -> bool {
        let side = missing.side.other();
        let Some(reach) = self.reaches.get(caller) else { return false };
        reach[side].boundaries.iter().all(|boundary| {
            let boundary = Reach::new(self.world, boundary, side);
            let rules = boundary.rules(missing.scope);
            policy::uncovered(permission, &rules).is_empty() && policy::opposed(permission, &rules).parts.is_empty()
        })
    }

    fn reach_of(&mut self, principal: &Holder) -> Rc<Pair<Reach<'w>>> {
        let reach = || Rc::new(Pair::of(|side| Reach::new(self.world, principal, side)));
        self.reaches.entry(principal.clone()).or_insert_with(reach).clone()
    }

    /// Whether some resource policy in the plan names the role or user.
    pub(super) fn is_named_by_a_resource(&self, principal: &Holder) -> bool {
        let named = self.named_by_resources.get_or_init(|| {
            let mut named = FxHashSet::default();
            for (holder, grants) in &self.world.holdings {
                if holder.kind == "aws" {
                    named.extend(self.holders.with_arn(&holder.name.written));
                }
                let policies = grants.iter().filter(|(grant, _)| matches!(grant.gives, Gives::ResourceDocument { .. }));
                for rules in policies.flat_map(|(_, entry)| Side::BOTH.map(|side| rules_of(entry, side))).flatten() {
                    named.extend(rules.principals().filter_map(|name| self.holders.with_arn(name)));
                }
            }
            named
        });
        named.contains(principal)
    }
}
