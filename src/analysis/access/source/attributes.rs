//! Collects the attributes of a resource that one row of `data/grants.tsv` reads, and corrects those for which the
//! plan's value would mislead.

use super::google;
use crate::analysis::access::document::is_aws_default_policy;
use crate::analysis::access::resolved::ResolvedPlan;
use crate::analysis::access::side::BeforeAfter;
use crate::analysis::changed::is_unknown_block;
use crate::catalog::grants::{Cell, Exclusivity, Gives, GrantRow};
use crate::catalog::{self, AttributeKind};
use crate::model::{Action, Instance, InstanceId};
use crate::value::{Text, Value, first_name};

/// An object for each side of the apply, with only the attributes that the row reads.
pub fn read_row_attributes(plan: &ResolvedPlan, id: InstanceId, row: &GrantRow) -> BeforeAfter<Value> {
    let mut names: Vec<Text> = row.attributes().map(Text::from).collect();
    if google::is_on_google_object(row) {
        names.extend(google::naming_arguments(plan.model(), id));
    }
    let mut before = Vec::new();
    let mut after = Vec::new();
    for name in names {
        let values = read_attribute(plan, id, row, &name);
        before.push((name.clone(), values.before));
        after.push((name, values.after));
    }
    BeforeAfter { before: Value::map(before), after: Value::map(after) }
}

/// The attribute that lists the row's grants, such as `policy_arns`, as opposed to those that say whose they are.
pub fn list_attribute(row: &GrantRow) -> &'static str {
    // A membership resource lists the members of one group, where an attachment lists the policies of one principal.
    // A grant that names no policy or role to look into (`Itself`) is also written as a list of who has it.
    let lists_entities = matches!(row.gives, Gives::Membership(_) | Gives::Itself);
    let cell = if lists_entities { &row.entity } else { &row.grant };
    // A nested block holds the grants if the row names one. A row that names no attribute gives a name that none has.
    first_name(row.block.or(cell.paths.first().copied()).unwrap_or_default())
}

/// An argument as the resource's id spells it. Plan text always shows the id, such as `ci:deploy` for the inline policy
/// `deploy` of role `ci`.
pub fn argument_in_id<'m>(instance: &'m Instance, row: &GrantRow, argument: &str) -> Option<&'m str> {
    row.in_id(instance.before().get("id").as_str()?, argument)
}

fn read_attribute(plan: &ResolvedPlan, id: InstanceId, row: &GrantRow, name: &str) -> BeforeAfter<Value> {
    let instance = &plan.model()[id];
    let mut values = plan.attribute(id, name);

    // The plan alone hides the value, and filling it in from the config gave no string either. The id may spell it out.
    let is_still_hidden = plan.planned_attribute(id, name).before.is_hidden() && values.before.as_str().is_none();
    if is_still_hidden && let Some(value) = argument_in_id(instance, row, name) {
        values = BeforeAfter::unchanged(value.into());
    }
    // A policy or a key that is updated in place stays on the same object, even if that object is renamed.
    if instance.action() == Action::Update && names_object_of_policy_or_key(row, name) {
        values.after = values.before.clone();
    }
    // A new role shows `managed_policy_arns = (known after apply)`, but starts with none unless the config sets some.
    if may_be_filled_by_provider(instance, row, name) && is_unset_on_new_object(plan, id, row, name, &values.before) {
        values.after = Value::Null;
    }
    values
}

/// Whether the attribute says what a policy document is on, or whose key the resource is.
fn names_object_of_policy_or_key(row: &GrantRow, name: &str) -> bool {
    // A grant that is named by its resource's own `id` is a key, such as an `aws_iam_access_key`.
    let is_policy_or_key = row.gives.is_document() || row.grant.paths == ["id"];
    is_policy_or_key && (row.entity.paths.contains(&name) || row.on.paths.contains(&name))
}

/// Whether the provider reads a value back into the attribute when the config leaves it unset.
fn may_be_filled_by_provider(instance: &Instance, row: &GrantRow, name: &str) -> bool {
    // Such a list, like `managed_policy_arns`, is by its row one that the provider fills with what others attached.
    if row.claim == Exclusivity::Copy && name == list_attribute(row) {
        return true;
    }
    // Only what is granted and where can be left out. Who gets it always has to be written.
    let is_optional_in = |cell: &Cell| cell.optional && cell.paths.contains(&name);
    (is_optional_in(&row.grant) || is_optional_in(&row.on))
        && catalog::attribute_kind(instance.resource_type(), name) == Some(AttributeKind::OptionalComputed)
}

/// Whether an attribute of a new object is known after apply only because the config does not set it.
fn is_unset_on_new_object(plan: &ResolvedPlan, id: InstanceId, row: &GrantRow, name: &str, old_value: &Value) -> bool {
    let instance = &plan.model()[id];
    let new_value = instance.after().get(name);
    let is_known_after_apply = (new_value.is_unknown() && !new_value.is_hidden()) || is_unknown_block(new_value);
    if !instance.action().creates() || !is_known_after_apply {
        return false;
    }
    // A prediction shows that the config does set it, from a deferred policy document.
    if plan.analysis.predictions().of_attribute(id, name).is_some() {
        return false;
    }
    if let Some(is_written) = plan.model().is_written(id, name) {
        return !is_written;
    }
    // Plan text alone does not say whether the config sets it. It may well, if the replaced object had a policy.
    let is_policy_argument = row.block.is_none() && row.gives.is_document();
    let had_own_policy = is_policy_argument && !old_value.is_blank() && !is_aws_default_policy(old_value);
    !had_own_policy
}
