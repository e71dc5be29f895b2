//! Uses the base to tell a member that was taken off an owner's list from one that someone else added.
//!
//! A plan that takes `ReadOnlyAccess` out of a role's `managed_policy_arns` looks the same either way. If the base
//! lists that policy, the user took it off. If the base does not list it either, it never came from this list.

use rustc_hash::FxHashSet;

use crate::analysis::at_base;
use crate::analysis::ownership::member::Member;
use crate::analysis::ownership::read_members;
use crate::catalog::ClaimRow;
use crate::model::base::Target;
use crate::model::{InstanceId, Model};
use crate::value::{Value, first_name};

/// The members that an owner lists in the base.
pub struct ListedAtBase {
    members: FxHashSet<Member>,
    /// Those that it lists today.
    members_now: FxHashSet<Member>,
    /// Whether the base writes the list, and it is known what all of it was at the last apply.
    is_whole_list: bool,
}

impl ListedAtBase {
    /// `None` without a base, or if the owner is not in it.
    pub fn read(model: &Model, id: InstanceId, row: &ClaimRow) -> Option<ListedAtBase> {
        let base = model.base.as_deref()?;
        let lists_then = lists_in(model, row, at_base::declared_then(model, id)?);
        let lists_now = lists_in(model, row, at_base::declared_now(model, id)?);
        let is_written = lists_then.children().any(|list| !list.is_null());
        // The base was evaluated with today's value of a variable that is given from outside.
        let may_come_from_input = targets(row).any(|target| !base.inputs_behind(id, &target).list.is_empty());
        Some(ListedAtBase {
            members: read_members::in_object(model, id, row, &lists_then).into_iter().collect(),
            members_now: read_members::in_object(model, id, row, &lists_now).into_iter().collect(),
            is_whole_list: is_written && lists_then.is_known() && !may_come_from_input,
        })
    }

    pub fn contains(&self, member: &Member) -> bool {
        self.members.contains(member)
    }

    /// Whether the removed members that it does not contain are proved not to be on the base's list.
    ///
    /// The provider may spell a member otherwise than the config does. So each one that left the list has to be found
    /// among the removed, or it could be any of them.
    pub fn rules_out_the_rest(&self, removed: &[Member]) -> bool {
        let removed: FxHashSet<&Member> = removed.iter().collect();
        self.is_whole_list
            && removed.iter().all(|member| member.is_known())
            && self.members.difference(&self.members_now).all(|member| removed.contains(member))
    }
}

/// Whether an edit since the base is proved to change the list.
pub fn is_list_edited(model: &Model, id: InstanceId, row: &ClaimRow) -> bool {
    targets(row).any(|target| at_base::has_proved_edit(model, id, &target))
}

fn targets(row: &ClaimRow) -> impl Iterator<Item = Target> {
    listing_arguments(row).into_iter().map(|name| Target::Attribute(name.into()))
}

/// The top-level arguments that the members are read from.
fn listing_arguments(row: &ClaimRow) -> Vec<&str> {
    match row.member.block {
        Some(block) => vec![first_name(block)],
        None => row.member.paths().map(first_name).collect(),
    }
}

/// An object with only the arguments that list members, in which references have the values that the state has.
fn lists_in(model: &Model, row: &ClaimRow, declared: &Value) -> Value {
    let arguments = listing_arguments(row).into_iter();
    Value::map(arguments.map(|name| (name, at_base::with_values_from_state(model, declared.get(name)))))
}
