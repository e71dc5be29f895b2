//! Checks that a grant which moves from one resource to another really stays the same.
//!
//! If one `aws_lambda_permission` is deleted and another is created for the same principal, action and function, the
//! comparison finds no change. That is true only if both are in the same account and region, and agree in the arguments
//! that `data/grants.tsv` does not read, such as `event_source_token`. Otherwise the move is reported as not analysed.

use rustc_hash::{FxHashMap, FxHashSet};

use super::arguments::TypeFactsCache;
use super::entity::Entity;
use super::grant::{Grant, Scope};
use super::not_analysed::{Mismatch, NotAnalysed, Reason, Risk};
use super::resolved::ResolvedPlan;
use super::side::{BeforeAfter, Side};
use super::source::GrantSource;
use crate::analysis::location::{is_qualified, namespace_noun};
use crate::catalog::{self, AttributeKind};
use crate::model::{Action, Instance, InstanceId};
use crate::policy::Item;
use crate::value::{Sameness, first_name};

/// A grant that `source` lists on only one side of the apply, and that `counterpart` lists on the opposite side.
struct Move<'s> {
    grant: &'s Grant,
    source: InstanceId,
    counterpart: InstanceId,
}

/// A grant without its slot. A permission under another `statement_id` still gives the same access.
#[derive(PartialEq, Eq, Hash)]
struct GrantInAnySlot<'g> {
    entity: &'g Entity,
    kind: &'static str,
    name: &'g Item,
    scope: &'g Scope,
}

impl<'g> GrantInAnySlot<'g> {
    fn new(Grant { entity, privilege }: &'g Grant) -> Self {
        GrantInAnySlot { entity, kind: privilege.kind, name: &privilege.name, scope: &privilege.scope }
    }
}

pub fn find_inexact_moves(
    plan: &ResolvedPlan,
    type_facts: &mut TypeFactsCache,
    sources: &[GrantSource],
) -> Vec<NotAnalysed> {
    let mut not_analysed = Vec::new();
    for (side, risk) in [(Side::Before, Risk::Loss), (Side::After, Risk::Gain)] {
        for moved in find_moves(plan, sources, side) {
            let source = &plan.model()[moved.source];
            let counterpart = &plan.model()[moved.counterpart];
            let instances = match side {
                Side::Before => BeforeAfter { before: source, after: counterpart },
                Side::After => BeforeAfter { before: counterpart, after: source },
            };
            let mismatch = location_mismatch(plan, &moved).or_else(|| argument_mismatch(type_facts, instances));
            if let Some(mismatch) = mismatch {
                let reason = Reason::InexactMove { counterpart: counterpart.address.clone(), mismatch };
                not_analysed.push(NotAnalysed { through: moved.source, reason, risk });
            }
        }
    }
    not_analysed
}

/// The moves of grants that their sources list only on `side`, with one move for each pair of resources.
fn find_moves<'s>(plan: &ResolvedPlan, sources: &'s [GrantSource], side: Side) -> Vec<Move<'s>> {
    let mut counterparts = FxHashMap::default();
    for source in sources {
        for grant in source.grants[side.opposite()].iter() {
            counterparts.entry(GrantInAnySlot::new(grant)).or_insert(source);
        }
    }

    let mut moves = Vec::new();
    let mut seen_pairs = FxHashSet::default();
    for source in sources.iter().filter(|source| plan.action(source.id) != Action::NoOp) {
        for grant in source.grants[side].iter().filter(|grant| !source.grants[side.opposite()].contains(grant)) {
            let Some(counterpart) = counterparts.get(&GrantInAnySlot::new(grant)) else { continue };
            // Removing a grant that another resource merely keeps is reported as a loss already.
            let is_reported_as_loss = side == Side::Before && counterpart.grants.before.contains(grant);
            if !is_reported_as_loss && counterpart.id != source.id && seen_pairs.insert((source.id, counterpart.id)) {
                moves.push(Move { grant, source: source.id, counterpart: counterpart.id });
            }
        }
    }
    moves
}

fn location_mismatch(plan: &ResolvedPlan, moved: &Move) -> Option<Mismatch> {
    if names_its_location(moved.grant) {
        return None;
    }
    let locations = &plan.analysis.locations;
    let noun = namespace_noun(plan.model()[moved.source].resource_type());
    match locations.of(moved.source).same_namespace(&locations.of(moved.counterpart)) {
        Sameness::Same => None,
        Sameness::Different => Some(Mismatch::Location(noun)),
        Sameness::Unknown => Some(Mismatch::PerhapsLocation(noun)),
    }
}

/// Whether the grant itself says where it is, as by an ARN, so that an equal grant is in the same place.
fn names_its_location(Grant { entity, privilege }: &Grant) -> bool {
    let has_qualified_scope = privilege.scope.on.written.as_str().is_some_and(is_qualified);
    let is_policy_of_qualified_entity =
        privilege.gives.is_document() && entity.name.written.as_str().is_some_and(is_qualified);
    entity.namespace.is_some() || has_qualified_scope || is_policy_of_qualified_entity
}

/// Compares the unmodelled arguments of the resource that had the grant with those of the one that has it afterwards.
fn argument_mismatch(type_facts: &mut TypeFactsCache, instances: BeforeAfter<&Instance>) -> Option<Mismatch> {
    let BeforeAfter { before: old, after: new } = instances;
    let resource_type = old.resource_type();
    // The arguments of two different types cannot be matched by their names.
    if new.resource_type() != resource_type {
        return None;
    }
    let mut paths = Vec::new();
    for (path, argument) in type_facts.of(old).differences(BeforeAfter { before: old.before(), after: new.after() }) {
        let is_computed = catalog::attribute_kind(resource_type, first_name(&path)) == Some(AttributeKind::Computed);
        if !is_computed && argument.is_known_on_both_sides() && argument.risk(resource_type, &path).is_some() {
            paths.push(path);
        }
    }
    if paths.is_empty() { None } else { Some(Mismatch::Arguments(paths)) }
}
