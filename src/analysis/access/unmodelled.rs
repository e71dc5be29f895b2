//! Reports the changes that bear on access, and that `data/grants.tsv` does not describe, as not analysed.
//!
//! The catalog cannot model every provider. But a `postgresql_grant`, or a change to the `role` of an
//! `aws_lambda_function`, is plainly about access, and its name also suggests which way the change may go.

use super::arguments::{ChangedArguments, TypeFacts, TypeFactsCache};
use super::not_analysed::{NotAnalysed, Reason, Risk, UnmodelledChange};
use super::resolved::ResolvedPlan;
use super::side::Side;
use crate::analysis::changed::changed;
use crate::catalog::bearing::{ArgumentBearing, TypeBearing};
use crate::catalog::grants::Exclusivity;
use crate::catalog::{self, AttributeKind};
use crate::model::{Action, Instance, InstanceId};
use crate::value::first_name;

pub fn find_changes(plan: &ResolvedPlan, type_facts: &mut TypeFactsCache) -> Vec<NotAnalysed> {
    let mut not_analysed = Vec::new();
    for (id, _, _) in plan.model().changes().filter(|(_, instance, _)| instance.address.is_managed()) {
        let resource = Resource::new(plan, type_facts, id);
        not_analysed.extend(match plan.action(id) {
            Action::Create => resource.judge_create(),
            Action::Delete => resource.judge_delete(),
            Action::Update => resource.judge_changed_arguments(),
            Action::Replace { .. } => resource.judge_replacement(),
            Action::Unrecognised => resource.judge_unrecognised_action(),
            Action::NoOp | Action::Read | Action::Forget => None,
        });
    }
    for lost in plan.analysis.lost_children() {
        not_analysed.extend(Resource::new(plan, type_facts, lost.child).judge_loss_with_parent(lost.parent));
    }
    not_analysed
}

/// One changed resource. Each `judge_` method returns `None` if the change cannot affect access, or if the comparison
/// of grants accounts for all of it.
struct Resource<'p, 'r, 'm> {
    plan: &'p ResolvedPlan<'r, 'm>,
    id: InstanceId,
    instance: &'m Instance,
    facts: &'p TypeFacts,
    bearing: TypeBearing,
}

impl<'p, 'r, 'm> Resource<'p, 'r, 'm> {
    fn new(plan: &'p ResolvedPlan<'r, 'm>, type_facts: &'p mut TypeFactsCache, id: InstanceId) -> Self {
        let instance = &plan.model()[id];
        let facts = type_facts.of(instance);
        Resource { plan, id, instance, facts, bearing: facts.bearing(instance) }
    }

    /// A new resource may give access by its type, as a `postgresql_grant` does, or only by an argument, as an
    /// `aws_lambda_function` does by its `role`.
    fn judge_create(&self) -> Option<NotAnalysed> {
        let arguments = self.really_changed_arguments();
        let giving_paths = paths_that_give_access(&arguments);
        let risk_of_type = self.risk_of_creating_type(&arguments);
        if giving_paths.is_empty() {
            return self.report(UnmodelledChange::Create, risk_of_type?);
        }
        match risk_of_type {
            Some(risk) => self.report(UnmodelledChange::Create, risk.combine(Risk::Gain)),
            None => self.report(UnmodelledChange::CreateWithArguments(giving_paths), Risk::Gain),
        }
    }

    /// What creating a resource may do, judged by the name of its type.
    fn risk_of_creating_type(&self, arguments: &ChangedArguments) -> Option<Risk> {
        if self.facts.is_modelled() {
            return None;
        }
        let may_give = match self.bearing {
            TypeBearing::Principal | TypeBearing::Ordinary | TypeBearing::Unrelated => return None,
            TypeBearing::Grant => return Some(Risk::Gain),
            // A public access block with `block_public_acls = false` lifts the limit that was there by default.
            TypeBearing::Limit => has_switched_off(arguments, ArgumentBearing::Limit, Side::After),
            // A policy may give access, unless it is set to give none, as an ACL is with `acl = "private"`.
            TypeBearing::Policy => !has_switched_off(arguments, ArgumentBearing::Grant, Side::After),
        };
        // A limit or a policy may take access away, unless it is on a new object that nobody has access to yet.
        if self.plan.parents.is_parent_new(self.id, &[]) {
            return if may_give { Some(Risk::Gain) } else { None };
        }
        Some(if may_give { Risk::Either } else { Risk::Loss })
    }

    fn judge_delete(&self) -> Option<NotAnalysed> {
        if self.is_principal_with_unlisted_access() {
            return self.report(UnmodelledChange::Delete, Risk::Loss);
        }
        if self.facts.is_modelled() {
            return None;
        }
        let risk = match self.bearing {
            TypeBearing::Grant => Risk::Loss,
            // Nobody gains access to an object that is deleted too.
            TypeBearing::Limit if self.plan.parents.is_parent_deleted(self.id) => return None,
            TypeBearing::Limit => Risk::Gain,
            // With the object gone, what the policy gave is lost and what it denied no longer matters.
            TypeBearing::Policy if self.plan.parents.is_parent_deleted(self.id) => {
                let old_arguments = self.facts.changed_arguments(self.instance);
                if has_switched_off(&old_arguments, ArgumentBearing::Grant, Side::Before) {
                    return None;
                }
                Risk::Loss
            }
            TypeBearing::Policy => Risk::Either,
            TypeBearing::Principal | TypeBearing::Ordinary | TypeBearing::Unrelated => return None,
        };
        self.report(UnmodelledChange::Delete, risk)
    }

    /// The resource is deleted along with its parent, and the plan has no line for that.
    fn judge_loss_with_parent(&self, parent: InstanceId) -> Option<NotAnalysed> {
        if self.facts.is_modelled() {
            return None;
        }
        let risk = match self.bearing {
            TypeBearing::Grant | TypeBearing::Principal => Risk::Loss,
            TypeBearing::Limit => Risk::Gain,
            TypeBearing::Policy => Risk::Either,
            TypeBearing::Ordinary | TypeBearing::Unrelated => return None,
        };
        self.report(UnmodelledChange::LostWithParent(self.plan.model()[parent].address.clone()), risk)
    }

    fn judge_changed_arguments(&self) -> Option<NotAnalysed> {
        let mut paths = Vec::new();
        let mut risks = Vec::new();
        for (path, argument) in self.really_changed_arguments() {
            if let Some(risk) = argument.risk(self.instance.resource_type(), &path) {
                paths.push(path);
                risks.push(risk);
            }
        }
        let risk = risks.into_iter().reduce(Risk::combine)?;
        self.report(UnmodelledChange::EditArguments(paths), risk)
    }

    fn judge_replacement(&self) -> Option<NotAnalysed> {
        // The new principal has a new id, and starts without what the old one was given.
        if self.is_principal_with_unlisted_access() {
            let gives_access = !paths_that_give_access(&self.really_changed_arguments()).is_empty();
            let risk = if gives_access { Risk::Either } else { Risk::Loss };
            return self.report(UnmodelledChange::Replace, risk);
        }
        let gives_or_limits = matches!(self.bearing, TypeBearing::Grant | TypeBearing::Limit | TypeBearing::Policy);
        if gives_or_limits && !self.facts.is_modelled() {
            return self.report(UnmodelledChange::Replace, Risk::Either);
        }
        self.judge_changed_arguments()
    }

    fn judge_unrecognised_action(&self) -> Option<NotAnalysed> {
        if self.bearing.is_about_access() && !self.facts.is_modelled() {
            return self.report(UnmodelledChange::UnrecognisedAction, Risk::Either);
        }
        self.judge_changed_arguments()
    }

    /// Whether it is a principal whose own attributes do not list what it has. An `aws_iam_role` lists its policies,
    /// but an `aws_iam_user` does not, and may have been given anything outside this state.
    fn is_principal_with_unlisted_access(&self) -> bool {
        let lists_access =
            self.facts.grant_rows.iter().any(|row| row.claim == Exclusivity::Copy || row.gives.is_document());
        self.bearing == TypeBearing::Principal && !lists_access
    }

    /// The changed arguments, without those that differ only because the provider computes them again.
    fn really_changed_arguments(&self) -> ChangedArguments {
        let mut arguments = self.facts.changed_arguments(self.instance);
        if arguments.is_empty() {
            return arguments;
        }
        let real_changes = changed(self.plan.model(), self.id).real;
        arguments.retain(|path, _| {
            let name = first_name(path);
            let is_computed =
                catalog::attribute_kind(self.instance.resource_type(), name) == Some(AttributeKind::Computed);
            real_changes.iter().any(|attribute| attribute.name == name) && !is_computed && !self.is_read_back(name)
        });
        arguments
    }

    /// Whether an unknown attribute of a new object is one that the provider reads back from other resources, as the
    /// `grant` of a bucket is. Plan text alone does not say whether the config sets it, so it is taken to be unset.
    fn is_read_back(&self, name: &str) -> bool {
        self.instance.action().creates()
            && self.instance.after().get(name).is_unknown()
            && self.plan.model().is_written(self.id, name).is_none()
            && catalog::claims_of(self.instance.resource_type()).any(|claim| claim.attribute == Some(name))
    }

    fn report(&self, change: UnmodelledChange, risk: Risk) -> Option<NotAnalysed> {
        Some(NotAnalysed { through: self.id, reason: Reason::Unmodelled(change), risk })
    }
}

/// Whether some argument with this bearing is set so as to have no effect.
fn has_switched_off(arguments: &ChangedArguments, bearing: ArgumentBearing, side: Side) -> bool {
    arguments.values().any(|argument| argument.bearing() == bearing && argument.is_switched_off(side))
}

fn paths_that_give_access(arguments: &ChangedArguments) -> Vec<String> {
    let giving = arguments.iter().filter(|(path, argument)| argument.gives_access(path));
    giving.map(|(path, _)| path.clone()).collect()
}
