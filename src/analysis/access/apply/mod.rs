//! Builds the table of grants by playing the apply through, including what it does without a line in the plan.
//!
//! The order of the steps matters. A removal is undone by a later step that writes the same grant, which is why moving
//! an attachment to another resource is no loss.

mod exclusive;
mod hazards;
mod listed;
pub mod namesakes;
mod unknown_values;

use super::entity_index::EntityIndex;
use super::grant_table::GrantTable;
use super::resolved::ResolvedPlan;
use super::source::{GrantSource, SourcesByInstance};

/// The grants before the apply, and those that it really leaves.
pub fn simulate_apply(plan: &ResolvedPlan, entities: &EntityIndex, sources: &[GrantSource]) -> GrantTable {
    let sources_by_instance = SourcesByInstance::new(sources);
    let mut table = listed::existing_grants(plan, sources);

    listed::remove_dropped(&mut table, plan, sources);
    exclusive::remove_unlisted(&mut table, plan, entities, sources);
    exclusive::flag_overwritten_policies(&mut table, plan, entities, sources);
    hazards::remove_lost_with_parents(&mut table, plan, entities, &sources_by_instance);
    listed::add_written(&mut table, plan, sources);
    hazards::remove_cancelled(&mut table, plan, &sources_by_instance);
    hazards::add_defaults_written_by_deletes(&mut table, plan, sources);

    unknown_values::doubt_losses(&mut table, plan.model());
    namesakes::doubt_losses(&mut table);
    table
}

/// The grants before and after a refresh. A refresh only reports what is there, so it has no side effects to add.
pub fn simulate_refresh(plan: &ResolvedPlan, sources: &[GrantSource]) -> GrantTable {
    let mut table = listed::existing_grants(plan, sources);
    listed::remove_dropped(&mut table, plan, sources);
    listed::add_written(&mut table, plan, sources);
    table
}
