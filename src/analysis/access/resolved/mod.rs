//! The plan as the access analysis reads it: with as little as possible left hidden or unknown, and with the action
//! that each real object undergoes.
//!
//! Plan text may show only `policy_arn` changing in an attachment, and hide its `role`. The config still says which
//! role it is. A plan may show `role = (known after apply)`, where the config says `aws_iam_role.ci.id`, which is `ci`.

pub mod accounts;
mod parents;
pub mod unhide;

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::side::{BeforeAfter, Side};
use crate::analysis::prediction::{DocumentRenderer, fill_unknowns};
use crate::analysis::upstream::ValueSource;
use crate::analysis::{Analysis, names};
use crate::catalog::{self, AttributeKind, OnDelete};
use crate::model::{Action, InstanceId, Model, Origin};
use crate::value::{AttrPath, Term, Timing, Value};
use accounts::Accounts;
pub use parents::Parents;
use unhide::{fill_hidden_parts, has_hidden_part, hidden_as_unset};

pub struct ResolvedPlan<'r, 'm> {
    pub analysis: &'r Analysis<'m>,
    pub accounts: Accounts<'r, 'm>,
    pub parents: Parents<'r, 'm>,
    /// The deletes that keep their object or reset it to a default, instead of removing it.
    unusual_deletes: FxHashMap<InstanceId, OnDelete>,
    /// Renders the `aws_iam_policy_document` data sources that arguments refer to, each one once.
    policy_documents: RefCell<DocumentRenderer<'r, 'm>>,
}

impl<'r, 'm> ResolvedPlan<'r, 'm> {
    pub fn new(analysis: &'r Analysis<'m>) -> Self {
        let mut plan = ResolvedPlan::of_refresh(analysis);
        for (id, instance, _) in analysis.model.changes().filter(|(_, instance, _)| instance.action().destroys()) {
            let on_delete = catalog::on_delete(instance.resource_type(), instance.before());
            // What a delete keeps or resets does not matter if the parent goes too, as a key does with its policy.
            if on_delete != OnDelete::Removes && !plan.parents.is_parent_deleted(id) {
                plan.unusual_deletes.insert(id, on_delete);
            }
        }
        plan
    }

    /// For a plan that describes what a refresh found. An object that it found deleted is really gone, whatever the
    /// provider's own delete would have done.
    pub fn of_refresh(analysis: &'r Analysis<'m>) -> Self {
        ResolvedPlan {
            analysis,
            accounts: Accounts::new(analysis),
            parents: Parents::new(analysis),
            unusual_deletes: FxHashMap::default(),
            policy_documents: RefCell::new(DocumentRenderer::new(analysis)),
        }
    }

    pub fn model(&self) -> &'m Model {
        self.analysis.model
    }

    /// What the provider does to the real object when it deletes this instance.
    pub fn on_delete(&self, id: InstanceId) -> OnDelete {
        self.unusual_deletes.get(&id).copied().unwrap_or(OnDelete::Removes)
    }

    /// What happens to the real object. A delete that keeps it, as with `skip_destroy = true`, only forgets it.
    pub fn action(&self, id: InstanceId) -> Action {
        let keeps_object = matches!(self.on_delete(id), OnDelete::Keeps { .. });
        match self.model()[id].action() {
            Action::Delete if keeps_object => Action::Forget,
            Action::Replace { create_first, .. } if keeps_object => Action::Replace { create_first, keeps_old: true },
            action => action,
        }
    }

    /// Whether the real object exists on that side of the apply. A forgotten one stays.
    pub fn exists(&self, id: InstanceId, side: Side) -> bool {
        match self.action(id) {
            Action::Create => side == Side::After,
            Action::Delete => side == Side::Before,
            _ => true,
        }
    }

    /// An attribute of the real object, from the plan alone.
    pub fn planned_attribute(&self, id: InstanceId, name: &str) -> BeforeAfter<Value> {
        let instance = &self.model()[id];
        // Plan text may not mention an unchanged resource at all, which hides all its attributes.
        if instance.planned.is_none() {
            return BeforeAfter::unchanged(Value::hidden().clone());
        }
        let old_object = instance.before();
        let before = old_object.get(name);
        let after = instance.after().get(name);
        match self.action(id) {
            // The plan shows a delete, but the object stays as it was.
            Action::Forget if instance.action() == Action::Delete => BeforeAfter::unchanged(hidden_as_unset(before)),
            Action::NoOp | Action::Forget | Action::Read => {
                // A data source can have its values only on the "after" side.
                BeforeAfter::unchanged(if old_object.is_null() { after.clone() } else { before.clone() })
            }
            // Terraform 0.11 lists no attributes of what it deletes, so at most the id is known.
            Action::Delete if old_object.as_map().is_none_or(|attributes| attributes.len() <= 1) => {
                let before = if old_object.is_null() { Value::hidden().clone() } else { before.clone() };
                BeforeAfter { before, after: Value::Null }
            }
            // Of an object that is created or deleted, plan text leaves out only the empty attributes.
            Action::Create | Action::Delete => {
                BeforeAfter { before: hidden_as_unset(before), after: hidden_as_unset(after) }
            }
            _ => BeforeAfter { before: before.clone(), after: after.clone() },
        }
    }

    /// An attribute of the real object, filled in from the config and from the rest of the plan. What cannot be filled
    /// in stays hidden, or becomes a term that says where the unknown value comes from.
    pub fn attribute(&self, id: InstanceId, name: &str) -> BeforeAfter<Value> {
        let mut values = self.planned_attribute(id, name);
        let is_partly_hidden = has_hidden_part(&values.after);
        let is_partly_unknown = values.after.has_unknown();
        if !is_partly_hidden && !is_partly_unknown {
            return values;
        }
        let configured = self.configured_value(id, name);
        if is_partly_hidden {
            values = self.resolve_hidden(id, name, values, configured.as_ref());
        }
        if is_partly_unknown {
            values.after = self.resolve_unknown(id, name, &values, configured.as_ref());
        }
        values
    }

    /// An unknown value that stands for this attribute, and equals every reference to it. The timing is `Plan` for a
    /// value that plan text hides, and `Apply` for one that is known after apply.
    pub fn term(&self, id: InstanceId, name: &str, timing: Timing) -> Value {
        let instance = self.model()[id].address.clone();
        Value::unknown(Term::Attribute { instance, path: AttrPath::of(name) }, timing)
    }

    /// The argument as the config writes it, if it does.
    fn configured_value(&self, id: InstanceId, name: &str) -> Option<Value> {
        let value = self.model()[id].declared.as_ref()?.get(name);
        if value.is_null() {
            return None;
        }
        Some(self.policy_documents.borrow_mut().resolved(value))
    }

    fn resolve_hidden(
        &self,
        id: InstanceId,
        name: &str,
        planned: BeforeAfter<Value>,
        configured: Option<&Value>,
    ) -> BeforeAfter<Value> {
        let Some(complete) = self.complete_new_value(id, name, configured) else { return planned };
        // An unknown expression is of no use as a name. Left hidden, the value may still be read out of the id.
        let is_opaque = complete.is_unknown() && names::reference(&complete).is_none();
        if planned.after.is_hidden() && is_opaque {
            return planned;
        }
        fill_hidden_parts(&planned, &complete)
    }

    /// The new value of an attribute with nothing hidden, where something other than the plan gives it.
    fn complete_new_value(&self, id: InstanceId, name: &str, configured: Option<&Value>) -> Option<Value> {
        if let Some(configured) = configured {
            return Some(self.accounts.resolve_references(configured));
        }
        let instance = &self.model()[id];
        let is_argument =
            catalog::attribute_kind(instance.address.catalog_type(), name) == Some(AttributeKind::Argument);
        if instance.declared.is_some() && is_argument {
            // The config does not set it, and the provider does not fill it in.
            return Some(Value::Null);
        }
        let computed = self.accounts.resolve_references(&names::attribute(self.model(), id, name));
        if computed.as_str().is_some() { Some(computed) } else { None }
    }

    /// The best that can be said of a new value that is wholly or partly known after apply.
    fn resolve_unknown(
        &self,
        id: InstanceId,
        name: &str,
        planned: &BeforeAfter<Value>,
        configured: Option<&Value>,
    ) -> Value {
        let mut value = if let Some(prediction) = self.analysis.predictions().of_attribute(id, name) {
            prediction.value.clone()
        } else if let Some(configured) = configured {
            fill_unknowns(&planned.after, configured)
        } else {
            self.resolve_from_plan_references(id, name, planned).unwrap_or_else(|| planned.after.clone())
        };
        // A bare unknown could not be told from any other. As a term, it equals the references to this attribute.
        if value.is_unknown() && !value.identifies() {
            value = self.term(id, name, Timing::Apply);
        }
        self.accounts.resolve_references(&value)
    }

    /// Without the config, replaces each unknown name in an argument with the attribute that it refers to. `None`
    /// unless the plan shows exactly one such attribute for each.
    fn resolve_from_plan_references(&self, id: InstanceId, name: &str, planned: &BeforeAfter<Value>) -> Option<Value> {
        let model = self.model();
        let is_computed =
            catalog::attribute_kind(model[id].address.catalog_type(), name) == Some(AttributeKind::Computed);
        // An attribute that the provider computes has no references to follow.
        if is_computed || model.is_written(id, name) == Some(false) {
            return None;
        }
        let sources = self.sources_of_unknown(id, name, &planned.after);
        let old_elements: FxHashSet<&Value> = elements(&planned.before).iter().collect();
        let new_elements = elements(&planned.after);
        let unknown_count = new_elements.iter().filter(|element| element.has_unknown()).count();
        let are_plain_references = sources.iter().all(|source| is_plain_reference(model, source, &old_elements));
        if unknown_count != sources.len() || !are_plain_references {
            return None;
        }

        let mut sources = sources.iter();
        let mut resolved = Vec::new();
        for element in new_elements {
            if !element.has_unknown() {
                resolved.push(element.clone());
            } else if element.is_unknown() {
                let source = sources.next()?;
                resolved.push(names::attribute(model, source.instance, source.attribute.as_ref()?));
            } else {
                // A block with an unknown attribute is not a name.
                return None;
            }
        }
        if planned.after.is_unknown() { resolved.into_iter().next() } else { Some(Value::list(resolved)) }
    }

    /// The attributes of other instances that make an argument unknown.
    fn sources_of_unknown(&self, id: InstanceId, name: &str, new_value: &Value) -> Vec<ValueSource> {
        let model = self.model();
        let trails = self.analysis.trails(id, name);
        let mut sources = self.analysis.unknown_sources(id, name, &trails);
        // Of `aws_iam_role.this[each.key].name`, plan JSON gives only the block, so each of its instances is a source.
        // The one with the same key as this instance is meant, and it comes first.
        let refers_to_one_block = matches!(trails.as_slice(), [trail] if matches!(trail.origin, Origin::Block(_)));
        let first_has_same_key =
            sources.first().is_some_and(|source| model[source.instance].address.key() == model[id].address.key());
        if refers_to_one_block && new_value.is_unknown() && first_has_same_key {
            sources.truncate(1);
        }
        sources
    }
}

/// Whether an argument can be taken to be the source's attribute itself, and not a text such as `"${x.arn}/*"`, which
/// plan JSON does not show. An old value that equals the source's old value shows that. A new source has no old value,
/// so a reference to it has to do.
fn is_plain_reference(model: &Model, source: &ValueSource, old_elements: &FxHashSet<&Value>) -> bool {
    let instance = &model[source.instance];
    old_elements.contains(source.part(instance.before())) || (!source.inferred && instance.action() == Action::Create)
}

/// The elements of a list or a set. Any other value counts as a list of one.
pub fn elements(value: &Value) -> &[Value] {
    value.as_items().unwrap_or(std::slice::from_ref(value))
}
