//! Detects that the grants which were read from a resource may not be all that it has.
//!
//! A resource whose `members` are sensitive cannot be compared member by member. That must not pass for "no change", so
//! the callers of these checks report the resource as not analysed.

use super::attributes::list_attribute;
use super::reader::GrantReader;
use crate::analysis::access::document::is_aws_default_policy;
use crate::analysis::access::not_analysed::Reason;
use crate::analysis::access::side::Side;
use crate::catalog::grants::{Cell, Exclusivity, Gives};
use crate::value::{Value, first_name};

impl GrantReader<'_, '_> {
    /// Whether plan text hides some of the grants that the resource has before the apply.
    pub fn hides_old_grants(&self) -> bool {
        let row = self.row;
        let may_list_nothing = row.entity.optional || row.grant.optional || row.claim == Exclusivity::Copy;
        for name in attributes_of(&[&row.entity, &row.grant]).into_iter().chain(row.block.map(first_name)) {
            let value = self.object.before.get(name);
            // A hidden value that must be set is read as one grant with a hidden name, so nothing is missed there.
            let is_hidden_list = may_list_nothing && name == list_attribute(row) && value.is_hidden();
            let json_has_hidden_elements =
                value.embedded_json().is_some_and(|json| json.children().any(has_hidden_elements));
            if is_hidden_list || has_hidden_elements(value) || json_has_hidden_elements {
                return true;
            }
        }
        false
    }

    /// Says so if an argument that lists grants changes to a sensitive value, or to a list that is known after apply.
    /// Policy documents are left out, since they are checked when they are compared.
    pub fn unreadable_new_list(&self) -> Option<Reason> {
        let row = self.row;
        // The blocks of a custom role are read as one policy document, so they are left out too.
        let block_attribute = if row.gives == Gives::Actions { None } else { row.block.map(first_name) };
        let mut arguments = Vec::from_iter(block_attribute);
        if !row.gives.is_document() {
            arguments.extend(attributes_of(&[&row.entity, &row.grant]));
        }
        for argument in arguments {
            let before = self.object.before.get(argument);
            let after = self.object.after.get(argument);
            if before == after {
                continue;
            }
            // A single unknown name is read as one grant, but an unknown list may stand for any number of them.
            let is_list = Some(argument) == block_attribute || before.as_items().is_some();
            match after {
                Value::Secret(_) => return Some(Reason::SensitiveList { argument }),
                Value::Unknown(_) if is_list => return Some(Reason::UnknownList { argument }),
                _ => {}
            }
        }
        None
    }

    /// Whether an argument that the row needs is unset. The resource may then give access in a way that the row does
    /// not describe, as a `google_bigquery_dataset_access` does with a `view` in the place of a member.
    pub fn lacks_required_argument(&self, side: Side) -> bool {
        let row = self.row;
        // For any other row an unset argument is normal: an empty exclusive list, no policy, or no boundary.
        if row.claim != Exclusivity::Listed || row.gives.is_document() || row.grant.optional {
            return false;
        }
        [&row.entity, &row.grant].into_iter().any(|cell| !cell.optional && is_unset(cell, &self.object[side]))
    }

    /// Whether a policy changes, and the arguments do not name the object that it is on.
    pub fn changes_policy_on_unnamed_object(&self) -> bool {
        let argument = list_attribute(self.row);
        if !self.row.gives.is_document() || self.object.before.get(argument) == self.object.after.get(argument) {
            return false;
        }
        Side::BOTH.into_iter().any(|side| is_own_policy(self.object[side].get(argument)) && !self.names_an_entity(side))
    }

    /// Whether the resource is about another entity, privilege or scope after the apply, apart from what it lists. Even
    /// the grants that plan text hides as unchanged are then different grants.
    pub fn is_retargeted(&self) -> bool {
        let row = self.row;
        attributes_of(&[&row.entity, &row.grant, &row.on])
            .into_iter()
            .any(|name| name != list_attribute(row) && self.object.before.get(name) != self.object.after.get(name))
    }
}

/// The top-level attributes that the cells read.
fn attributes_of(cells: &[&Cell]) -> Vec<&'static str> {
    cells.iter().flat_map(|cell| &cell.paths).map(|&path| first_name(path)).collect()
}

fn has_hidden_elements(value: &Value) -> bool {
    value.items().iter().any(Value::is_hidden)
}

/// Whether every alternative of the cell is null or empty. A path inside a block never counts as unset, since having no
/// blocks is a valid way to list no grants.
fn is_unset(cell: &Cell, object: &Value) -> bool {
    cell.paths.iter().all(|path| {
        let value = object.get(first_name(path));
        !path.starts_with('.') && (value.is_null() || value.as_str() == Some(""))
    })
}

/// Whether the value is the text of a policy that somebody wrote.
fn is_own_policy(value: &Value) -> bool {
    value.as_str().is_some_and(|text| !text.is_empty()) && !is_aws_default_policy(value)
}
