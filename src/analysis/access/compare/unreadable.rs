//! Reports the changed policy documents that cannot be compared in full as not analysed.
//!
//! The comparison goes through the statements that it can read. If a policy is sensitive, or known only after apply, it
//! finds nothing, and that must not pass for "no change".

use super::Comparison;
use crate::analysis::access::document::Document;
use crate::analysis::access::entity::Entity;
use crate::analysis::access::grant::Privilege;
use crate::analysis::access::grant_table::GrantState;
use crate::analysis::access::not_analysed::{Obstacle, Reason};
use crate::analysis::access::side::Side;
use crate::policy::Policy;
use crate::value::Value;

impl Comparison<'_, '_, '_> {
    pub(super) fn flag_unreadable_documents(&mut self, entity: &Entity) {
        for (privilege, state) in self.table.grants_of(entity) {
            if !privilege.gives.is_document() || !state.is_changed() {
                continue;
            }
            for side in Side::BOTH {
                if let Some(document) = &state.document[side]
                    && let Some(reason) = reason_if_unreadable(document, privilege.kind, side)
                {
                    self.recorder.not_analysed(state, side, reason);
                }
            }
            self.flag_doubtful_statements(privilege, state);
        }
    }

    /// Flags the changed statements that can be read, but of which it is not certain what AWS makes.
    fn flag_doubtful_statements(&mut self, privilege: &Privilege, state: &GrantState) {
        let Some(new) = &state.document.after else { return };
        let new_policy_set = new.policy_set_for(privilege.gives);
        let old_policy_set = state.document.before.as_ref().map(|old| old.policy_set_for(privilege.gives));
        for flaw in new_policy_set.flaws_beyond(old_policy_set) {
            self.recorder.not_analysed(state, Side::After, Reason::FlawedNewStatement(flaw));
        }
        // AWS accepted the old statement, so it may have given something that no reported change accounts for.
        if old_policy_set.is_some_and(|old_policy_set| !old_policy_set.flaws_beyond(Some(new_policy_set)).is_empty()) {
            self.recorder.not_analysed(state, Side::Before, Reason::FlawedOldStatement);
        }
        if let Some(old) = &state.document.before
            && version_may_change_hidden_statements(old.policy(), new.policy())
        {
            self.recorder.not_analysed(state, Side::After, Reason::VersionChangesHiddenStatements);
        }
    }
}

/// Why a document cannot be compared in full: whole statements cannot be read, a value in one is sensitive, or plan
/// text hides whether a changed statement allows or denies.
fn reason_if_unreadable(document: &Document, policy_kind: &'static str, side: Side) -> Option<Reason> {
    let policy = document.policy();
    if let Some(unseen) = policy.unseen.first() {
        let is_partly_readable = !policy.statements.is_empty();
        return Some(Reason::UnreadablePolicy { policy_kind, obstacle: obstacle_of(unseen, side), is_partly_readable });
    }
    if document.value.any(&mut |part| matches!(part, Value::Secret(_))) {
        return Some(Reason::UnreadablePolicy { policy_kind, obstacle: Obstacle::Sensitive, is_partly_readable: true });
    }
    let hides_effect =
        policy.statements.iter().any(|statement| statement.partial.is_some() && statement.effect().is_none());
    if hides_effect { Some(Reason::HiddenEffect) } else { None }
}

/// Classifies a value that stands in the place of statements.
fn obstacle_of(unseen: &Value, side: Side) -> Obstacle {
    if unseen.is_hidden() {
        return Obstacle::Hidden;
    }
    match unseen {
        Value::Secret(_) => Obstacle::Sensitive,
        Value::Unknown(_) if side == Side::After => Obstacle::KnownAfterApply,
        _ => Obstacle::NotAPolicy(side),
    }
}

/// The `Version` of a policy decides whether `${aws:username}` is a variable or plain text. So a new version can change
/// the meaning of statements that plan text hides as unchanged.
fn version_may_change_hidden_statements(old: &Policy, new: &Policy) -> bool {
    let hides_statements = new.hidden > 0 || new.statements.iter().any(|statement| statement.partial.is_some());
    // An old policy that cannot be read does not show its `Version`, and is reported as unreadable already.
    hides_statements && old.unseen.is_empty() && old.reads_variables() != new.reads_variables()
}
