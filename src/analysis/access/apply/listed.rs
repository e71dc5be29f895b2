//! The steps of an apply that the plan shows: each resource removes the grants that it stops listing, and writes those
//! that it lists anew.

use crate::analysis::Basis;
use crate::analysis::access::document::is_aws_default_policy;
use crate::analysis::access::grant_table::{Caveat, GrantTable};
use crate::analysis::access::not_analysed::{Reason, Risk};
use crate::analysis::access::resolved::ResolvedPlan;
use crate::analysis::access::side::{BeforeAfter, Side};
use crate::analysis::access::source::GrantSource;
use crate::catalog::grants::{Exclusivity, Gives};
use crate::model::Action;
use crate::value::Value;

/// A table of the grants that exist now, each as if the apply left it alone.
pub fn existing_grants(plan: &ResolvedPlan, sources: &[GrantSource]) -> GrantTable {
    let mut table = GrantTable::default();
    for source in sources {
        let is_unchanged = plan.action(source.id) == Action::NoOp;
        for (grant, document) in source.grants.before.with_documents() {
            // A group has a member whose name the input does not show, so any user may have that group's access.
            if matches!(grant.privilege.gives, Gives::Membership(_)) && grant.entity.name.written.is_unknown() {
                table.kinds_with_unnamed_members.insert(grant.entity.kind);
            }
            // A bucket and its `aws_s3_bucket_policy` both show the same policy, perhaps spelled differently. The copy
            // in the resource that edits it is preferred, because its old and new text can be compared most exactly.
            let edits_document = !is_unchanged && source.grants.after.document_of(grant) != Some(document);
            let state = table.state_mut(grant);
            let is_best_copy = match &state.document.before {
                None => true,
                Some(recorded) => has_content(document) && (edits_document || !has_content(&recorded.value)),
            };
            if is_best_copy {
                state.document = BeforeAfter::unchanged(Some(source.document(document)));
            }
        }
    }
    table
}

fn has_content(document: &Value) -> bool {
    !document.is_null() && !document.is_hidden()
}

/// Removes all the grants of each destroyed resource, and those that an updated resource no longer lists.
pub fn remove_dropped(table: &mut GrantTable, plan: &ResolvedPlan, sources: &[GrantSource]) {
    for source in sources {
        let action = plan.action(source.id);
        if action.destroys() || action == Action::Update {
            remove_dropped_by(table, source, action);
        }
        if action.destroys() {
            flag_unreadable_losses(table, source, action);
        }
        if action == Action::Unrecognised {
            table.mark_not_analysed(source.id, Reason::UnrecognisedAction, Risk::Either);
        }
        if source.reader.changes_policy_on_unnamed_object() {
            table.mark_not_analysed(source.id, Reason::PolicyOnUnnamedObject, Risk::Either);
        }
    }
}

fn remove_dropped_by(table: &mut GrantTable, source: &GrantSource, action: Action) {
    // The provider reads grants back into such an attribute, as it does into a role's `managed_policy_arns`.
    let is_copy = source.row.claim == Exclusivity::Copy;
    for (grant, document) in source.grants.before.with_documents() {
        if !action.destroys() && source.grants.after.contains(grant) {
            continue;
        }
        let state = table.state_mut(grant);
        if is_copy && action.destroys() && is_aws_default_policy(document) {
            // Nobody granted the policy that AWS gives each new topic or key, so nobody loses it with the object.
            state.document = BeforeAfter::default();
            continue;
        }
        // The report should name the attachment that is deleted, and not the role that has a copy of it.
        let is_removed_by_own_resource = is_copy && state.removed_by.is_some();
        if !is_removed_by_own_resource {
            table.remove(grant, source.id, None);
        }
    }
}

/// Flags a destroyed resource whose old grants cannot all be read.
fn flag_unreadable_losses(table: &mut GrantTable, source: &GrantSource, action: Action) {
    // A replacement for the same entity writes the hidden grants again.
    let loses_hidden_grants = action == Action::Delete || source.reader.is_retargeted();
    if loses_hidden_grants && source.reader.hides_old_grants() {
        table.mark_not_analysed(source.id, Reason::HiddenGrants, Risk::Either);
    }
    // No grant could be read from it, yet it gave access in some way that its row does not describe.
    if source.grants.before.is_empty() && source.reader.lacks_required_argument(Side::Before) {
        table.mark_not_analysed(source.id, Reason::UnclearLoss, Risk::Loss);
    }
}

/// Adds the grants of each created resource, and the new and edited grants of each updated one.
pub fn add_written(table: &mut GrantTable, plan: &ResolvedPlan, sources: &[GrantSource]) {
    for source in sources {
        let action = plan.action(source.id);
        if !action.creates() && action != Action::Update {
            continue;
        }
        let mut caveat = None;
        if has_inferred_document(plan, source) {
            table.mark_not_analysed(source.id, Reason::InferredPolicy, Risk::Either);
            caveat = Some(Caveat::InferredDocument);
        }
        flag_unreadable_new_grants(table, source, action);
        add_written_by(table, source, action, caveat);
    }
}

fn add_written_by(table: &mut GrantTable, source: &GrantSource, action: Action, caveat: Option<Caveat>) {
    for (grant, document) in source.grants.after.with_documents() {
        // An update sends only what differs, so it does not put back a grant that an earlier step removed.
        let is_untouched = action == Action::Update && source.grants.before.document_of(grant) == Some(document);
        // `aws_iam_role_policies_exclusive` names the inline policies to keep, and writes none.
        let is_only_named = grant.privilege.gives.is_document() && document.is_null();
        if is_untouched || is_only_named {
            continue;
        }
        let state = table.state_mut(grant);
        // Plan text hides a document only if it stays the same.
        let writes_old_document = document.is_hidden() && source.grants.before.contains(grant);
        state.document.after =
            if writes_old_document { state.document.before.clone() } else { Some(source.document(document)) };
        state.written_by = Some(source.id);
        state.caveat = caveat;
    }
}

/// Whether the new policy is known after apply, and was predicted from a document that merely resembles the old one.
fn has_inferred_document(plan: &ResolvedPlan, source: &GrantSource) -> bool {
    let mut arguments = source.row.block.iter().chain(&source.row.grant.paths);
    arguments.any(|argument| {
        let prediction = plan.analysis.predictions().of_attribute(source.id, argument);
        prediction.is_some_and(|prediction| prediction.basis == Basis::Inferred)
    })
}

/// Flags a created or updated resource whose new grants cannot all be read.
fn flag_unreadable_new_grants(table: &mut GrantTable, source: &GrantSource, action: Action) {
    if let Some(reason) = source.reader.unreadable_new_list() {
        table.mark_not_analysed(source.id, reason, Risk::Either);
        // The new list may still have any of the old grants.
        for grant in source.grants.before.iter() {
            table.state_mut(grant).caveat.get_or_insert(Caveat::UnknownValueMayMatch);
        }
    }
    // No grant can be read from it, yet it may give access in some way that its row does not describe.
    if action.creates() && source.grants.after.is_empty() && source.reader.lacks_required_argument(Side::After) {
        table.mark_not_analysed(source.id, Reason::UnclearGain, Risk::Gain);
    }
}
