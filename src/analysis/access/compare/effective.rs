//! Gathers everything that an entity has on one side of the apply, directly and through its groups, policies and roles.
//!
//! A user that loses an inline policy has lost nothing if one of its groups has a policy with the same statements.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::MAX_PERMISSIONS;
use crate::analysis::access::change::ACTION_GRANT;
use crate::analysis::access::document::{Document, merge_identity_policies};
use crate::analysis::access::entity::{Entity, comparable_name};
use crate::analysis::access::grant::{Privilege, Scope};
use crate::analysis::access::grant_table::GrantTable;
use crate::analysis::access::side::Side;
use crate::catalog::grants::Gives;
use crate::policy::{Item, PolicySet};
use crate::value::Value;

/// Groups in groups are followed this deep, which is more than real directories need.
pub const MAX_NESTING: usize = 8;
/// More documents than this in one scope are indexed as one, so that thousands on one role stay cheap to search.
const MAX_SEPARATE_DOCUMENTS: usize = 16;
/// This many Azure scopes above a scope are looked at. A real resource id has fewer segments.
const MAX_ENCLOSING_SCOPES: usize = 16;

#[derive(Default)]
pub struct EffectiveGrants<'t> {
    /// The privileges that are not documents, such as attached policies, roles, groups and keys.
    named: FxHashSet<NamedPrivilege<'t>>,
    documents_by_scope: BTreeMap<Scope, Documents<'t>>,
    /// The policies, roles and groups that it has, whether or not the plan shows what is in them.
    pub targets: Vec<Entity>,
    pub boundaries: Vec<Entity>,
    /// Whether it has, or may have, a policy or a group that the input does not name. That one could give anything.
    pub has_unnamed_target: bool,
}

#[derive(PartialEq, Eq, Hash)]
struct NamedPrivilege<'t> {
    kind: &'static str,
    name: &'t Item,
    scope: Scope,
}

#[derive(Default)]
struct Documents<'t> {
    list: Vec<&'t Document>,
    /// Built on first use, and only for a long list.
    merged: OnceCell<PolicySet>,
}

impl<'t> EffectiveGrants<'t> {
    pub fn new(table: &'t GrantTable, entity: &Entity, side: Side) -> EffectiveGrants<'t> {
        let has_unnamed_target = table.kinds_with_unnamed_members.contains(entity.kind);
        let mut effective = EffectiveGrants { has_unnamed_target, ..EffectiveGrants::default() };
        let mut visited = FxHashSet::default();
        let mut pending = vec![Visit { entity: entity.clone(), scope: Scope::default(), depth: 0 }];
        while let Some(visit) = pending.pop() {
            for (privilege, state) in table.grants_of(&visit.entity) {
                let Some(document) = &state.document[side] else { continue };
                let scope = privilege.scope_within(&visit.scope);
                match privilege.gives {
                    Gives::Document | Gives::Actions => {
                        effective.documents_by_scope.entry(scope).or_default().list.push(document);
                    }
                    // A role's trust policy says what others may do with the role, and gives the role nothing.
                    Gives::ResourceDocument { .. } => {}
                    Gives::Boundary => effective.boundaries.extend(privilege.target(&visit.entity)),
                    Gives::Bundle(_) | Gives::Membership(_) | Gives::Itself => {
                        let Some(target) = effective.add_named(table, &visit.entity, privilege, &scope) else {
                            continue;
                        };
                        if visit.depth < MAX_NESTING && visited.insert((target.clone(), scope.clone())) {
                            pending.push(Visit { entity: target, scope, depth: visit.depth + 1 });
                        }
                    }
                }
            }
        }
        effective
    }

    /// Adds a privilege that is not a document. Returns its policy, role or group if the table has grants of that.
    fn add_named(
        &mut self,
        table: &GrantTable,
        entity: &Entity,
        privilege: &'t Privilege,
        scope: &Scope,
    ) -> Option<Entity> {
        self.named.insert(NamedPrivilege { kind: privilege.kind, name: &privilege.name, scope: scope.clone() });
        let target = privilege.target(entity)?;
        self.targets.push(target.clone());
        if table.has_grants_of(&target) {
            return Some(target);
        }
        // An unknown policy that applies everywhere could give anything. One that is on a single resource or scope does
        // not cast doubt on all the entity's access.
        if privilege.name.written.is_unknown() && scope.on.written.is_null() {
            self.has_unnamed_target = true;
        }
        None
    }

    /// Whether it has the privilege in this scope or in a wider one.
    pub fn has(&self, privilege: &Privilege, scope: &Scope) -> bool {
        if self.has_name(privilege.kind, &privilege.name, scope) {
            return true;
        }
        // A Lambda permission for `lambda:*` includes one for `lambda:InvokeFunction`.
        if privilege.kind == ACTION_GRANT
            && let Some((service, _)) = privilege.name.meaning.as_str().and_then(|action| action.split_once(':'))
        {
            return self.has_name(privilege.kind, &comparable_name(&format!("{service}:*").into()), scope);
        }
        false
    }

    fn has_name(&self, kind: &'static str, name: &Item, scope: &Scope) -> bool {
        this_and_wider_scopes(scope).into_iter().any(|scope| self.named.contains(&NamedPrivilege { kind, name, scope }))
    }

    pub fn has_named_privileges(&self) -> bool {
        !self.named.is_empty()
    }

    /// The policies that apply in this scope, including those of wider scopes.
    pub fn policies_in(&self, scope: &Scope) -> Vec<&PolicySet> {
        let mut policies = Vec::new();
        for scope in this_and_wider_scopes(scope) {
            let Some(documents) = self.documents_by_scope.get(&scope) else { continue };
            if documents.list.len() <= MAX_SEPARATE_DOCUMENTS {
                policies.extend(documents.list.iter().map(|document| document.as_identity_policy()));
            } else {
                policies.push(documents.merged.get_or_init(|| merge_identity_policies(documents.list.iter().copied())));
            }
        }
        policies
    }

    pub fn documents(&self) -> impl Iterator<Item = &'t Document> {
        self.documents_by_scope.values().flat_map(|documents| documents.list.iter().copied())
    }

    /// Whether it has a document, and each one can be read in full and is small enough to compare.
    pub fn has_only_readable_documents(&self) -> bool {
        let is_readable = |document: &Document| {
            document.shows_every_statement() && document.as_identity_policy().count_permissions() <= MAX_PERMISSIONS
        };
        self.documents().next().is_some() && self.documents().all(is_readable)
    }
}

/// An entity whose grants are yet to be gathered.
struct Visit {
    entity: Entity,
    /// The scope of the grant that led to it.
    scope: Scope,
    depth: usize,
}

/// The scope itself and each Azure scope that it lies in, such as its resource group and its subscription. If the scope
/// has a condition, each comes both with and without that.
fn this_and_wider_scopes(scope: &Scope) -> Vec<Scope> {
    let mut places = vec![scope.on.clone()];
    if let Some(path) = scope.on.meaning.as_str().filter(|path| path.starts_with('/')) {
        for (slash, _) in path.rmatch_indices('/').take(MAX_ENCLOSING_SCOPES) {
            // The root scope is the first slash itself.
            let enclosing_path = path.get(..slash.max(1));
            places.extend(enclosing_path.map(|path| comparable_name(&Value::from(path))));
        }
    }
    let mut scopes = Vec::new();
    for on in places {
        if !scope.condition.is_null() {
            scopes.push(Scope { on: on.clone(), condition: scope.condition.clone() });
        }
        scopes.push(Scope::unconditional(on));
    }
    scopes
}
