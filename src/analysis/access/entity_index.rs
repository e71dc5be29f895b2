//! Finds the resource of this state that an entity is, by any of its names.
//!
//! One grant may name a role as `ci` and another as `arn:aws:iam::111111111111:role/ci`. If the state has that
//! `aws_iam_role`, both are read as the same entity. `data/entities.tsv` lists the naming attributes of each type.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::entity::{AWS_PRINCIPAL, Entity, KUBERNETES_SUBJECT, comparable_name, is_named_per_account};
use super::namespace::Namespace;
use super::resolved::ResolvedPlan;
use super::side::{BeforeAfter, Side};
use crate::analysis::{Analysis, keys};
use crate::catalog::grants::{self, EntityRow};
use crate::model::{Action, Instance, InstanceId, Model};
use crate::policy::{Item, Proof};
use crate::value::{Sameness, Text, Timing, Value, first_name};

/// The kinds of entity that the `Principal` of an AWS policy can name by an ARN.
const KINDS_WITH_PRINCIPAL_ARN: [&str; 3] = ["role", "user", "provider"];
/// A look-up tries this many resources of one name, so that thousands of them do not make it quadratic.
const MAX_NAMESAKES: usize = 128;

pub struct EntityIndex<'r, 'm> {
    plan: &'r ResolvedPlan<'r, 'm>,
    instances_by_kind: FxHashMap<&'static str, Vec<(InstanceId, &'static EntityRow)>>,
    /// Each kind is indexed on first use, since that has to resolve the names of all its instances.
    names_by_kind: RefCell<FxHashMap<&'static str, Rc<NameIndex>>>,
    /// Whether the input mentions every resource in the state.
    lists_whole_state: bool,
    /// Whether resources name different regions in their own `region` arguments.
    has_several_region_arguments: bool,
}

/// A resource of this state that has some name on one side of the apply.
#[derive(Clone, Debug)]
pub struct NamedInstance {
    pub id: InstanceId,
    pub side: Side,
    /// The name by which grants are compared, such as a role's `name` as opposed to its `arn`.
    usual_name: Value,
}

/// The resources of one kind of entity.
#[derive(Default)]
struct NameIndex {
    by_name: FxHashMap<Item, Vec<NamedInstance>>,
    /// Whether plan text hides the name of some existing resource, which could then be any entity of the kind.
    has_hidden_name: bool,
}

impl<'r, 'm> EntityIndex<'r, 'm> {
    pub fn new(plan: &'r ResolvedPlan<'r, 'm>) -> Self {
        EntityIndex {
            plan,
            instances_by_kind: group_by_entity_kind(plan.model()),
            names_by_kind: RefCell::default(),
            lists_whole_state: lists_whole_state(plan.analysis),
            has_several_region_arguments: has_several_region_arguments(plan.model()),
        }
    }

    /// The entity that the resource `named_by` means by a name. It has its usual name, where that is known.
    pub fn resolve(&self, kind: &'static str, name: &Value, named_by: InstanceId) -> Entity {
        let namespace =
            if is_named_per_account(kind) { Namespace::of_account(self.plan.analysis, named_by) } else { None };
        let comparable = match kind {
            AWS_PRINCIPAL => Item::aws_principal(name),
            // Kubernetes tells `ada` from `Ada`.
            KUBERNETES_SUBJECT => Item::exact(name),
            _ => comparable_name(name),
        };
        let mut entity = Entity { kind, name: comparable, namespace };
        if let Some(usual_name) = self.usual_name(&entity)
            && usual_name != *name
        {
            entity.name = comparable_name(&usual_name);
        }
        entity
    }

    fn usual_name(&self, entity: &Entity) -> Option<Value> {
        if let Some(instance) = self.first_instance(entity) {
            return Some(instance.usual_name);
        }
        // A built-in Azure role is in no state, and can be named by its id too.
        entity.name.meaning.as_str().and_then(grants::role_with_id).map(Value::from)
    }

    /// The role, user or identity provider of this state that has the ARN.
    pub fn principal_with_arn(&self, arn: &Value) -> Option<Entity> {
        KINDS_WITH_PRINCIPAL_ARN.into_iter().find_map(|kind| {
            let instance = self.first_instance(&Entity::anywhere(kind, arn))?;
            Some(self.resolve(kind, &instance.usual_name, instance.id))
        })
    }

    /// The resources of this state that are the entity, once for each side of the apply on which they have its name.
    pub fn instances(&self, entity: &Entity) -> Vec<NamedInstance> {
        let names = self.names_of_kind(entity.kind);
        let namesakes = names.by_name.get(&entity.name).into_iter().flatten().take(MAX_NAMESAKES);
        namesakes.filter(|instance| self.compare_namespace(instance.id, entity) == Sameness::Same).cloned().collect()
    }

    pub fn first_instance(&self, entity: &Entity) -> Option<NamedInstance> {
        self.instances(entity).into_iter().next()
    }

    /// The resource of this state that is the entity on one side of the apply.
    pub fn instance_on(&self, entity: &Entity, side: Side) -> Option<InstanceId> {
        self.instances(entity).iter().find(|instance| instance.side == side).map(|instance| instance.id)
    }

    /// Whether the plan shows that the entity does not exist on that side of the apply.
    pub fn is_absent(&self, entity: &Entity, side: Side) -> bool {
        let instances = self.instances(entity);
        !instances.is_empty() && instances.iter().all(|instance| instance.side != side)
    }

    /// `Before` for an entity that the plan creates, and `After` for one that it deletes.
    pub fn absent_side(&self, entity: &Entity) -> Option<Side> {
        Side::BOTH.into_iter().find(|&side| self.is_absent(entity, side))
    }

    /// Whether some resource of this state is the entity.
    pub fn is_managed(&self, entity: &Entity) -> Proof {
        if !self.instances(entity).is_empty() {
            return Proof::Yes;
        }
        if self.has_namesake_in_unknown_namespace(entity) {
            return Proof::Maybe;
        }
        // Absence proves something only if every name in the state is known, and so is the entity's own.
        let knows_every_name = self.lists_whole_state && !self.names_of_kind(entity.kind).has_hidden_name;
        if knows_every_name && entity.name.meaning.as_str().is_some() { Proof::No } else { Proof::Maybe }
    }

    /// Whether some role, user or identity provider of this state has the ARN.
    pub fn is_arn_managed(&self, arn: &Value) -> Proof {
        let is_managed = Proof::any(KINDS_WITH_PRINCIPAL_ARN.map(|kind| self.is_managed(&Entity::anywhere(kind, arn))));
        if is_managed == Proof::No && self.has_namesake_with_hidden_arn(arn.as_str().unwrap_or_default()) {
            return Proof::Maybe;
        }
        is_managed
    }

    /// What people call an entity whose name is an opaque id, such as the `display_name` of an Entra group.
    pub fn label(&self, entity: &Entity) -> Option<Text> {
        let instance = self.first_instance(entity)?;
        let row = grants::entity_row(self.plan.model()[instance.id].resource_type())?;
        self.plan.attribute(instance.id, row.label?)[instance.side].to_text()
    }

    /// Where the name of a regional resource is unique. `None` if the config works in only one account and region.
    pub fn regional_namespace(&self, id: InstanceId) -> Option<Namespace> {
        let configured = Namespace::of_account_and_region(self.plan.analysis, id);
        if configured.is_some() || !self.has_several_region_arguments {
            return configured;
        }
        region_argument(&self.plan.model()[id]).map(Namespace::of_region_argument)
    }

    /// Whether a resource is in the entity's account and region. Without a namespace there is only one of each.
    fn compare_namespace(&self, id: InstanceId, entity: &Entity) -> Sameness {
        let Some(wanted) = &entity.namespace else { return Sameness::Same };
        match Namespace::of_account_and_region(self.plan.analysis, id) {
            Some(actual) => actual.compare(wanted),
            None => Sameness::Same,
        }
    }

    /// Whether this state has a resource of the entity's name that is not known to be in another account or region.
    fn has_namesake_in_unknown_namespace(&self, entity: &Entity) -> bool {
        if entity.namespace.is_none() {
            return false;
        }
        let namesakes = self.instances(&Entity { namespace: None, ..entity.clone() });
        namesakes.iter().any(|namesake| self.compare_namespace(namesake.id, entity) != Sameness::Different)
    }

    /// Whether this state has a role or user with the name at the end of the ARN, whose own ARN plan text hides.
    fn has_namesake_with_hidden_arn(&self, arn: &str) -> bool {
        let name = Value::from(arn.rsplit('/').next().unwrap_or(arn));
        let kinds = ["role", "user"].into_iter().filter(|kind| arn.contains(&format!(":{kind}/")));
        let mut namesakes = kinds.flat_map(|kind| self.instances(&Entity::anywhere(kind, &name)));
        namesakes.any(|namesake| self.plan.model()[namesake.id].before().get("arn").is_hidden())
    }

    fn names_of_kind(&self, kind: &'static str) -> Rc<NameIndex> {
        let mut names_by_kind = self.names_by_kind.borrow_mut();
        let names = names_by_kind.entry(kind).or_insert_with(|| {
            let mut names = NameIndex::default();
            for &(id, row) in self.instances_by_kind.get(kind).into_iter().flatten() {
                names.add(self.plan, id, row);
            }
            Rc::new(names)
        });
        Rc::clone(names)
    }
}

impl NameIndex {
    /// Lists a resource under each of its names, for each side of the apply on which it exists.
    fn add(&mut self, plan: &ResolvedPlan, id: InstanceId, row: &EntityRow) {
        let names_by_attribute: Vec<_> = row.handles.iter().map(|path| names_at(plan, id, path)).collect();
        // The catalog lists the usual name first, such as a role's `name` before its `arn`.
        let Some(usual_names) = names_by_attribute.first() else { return };
        // An IAM user that is renamed in place keeps its grants, so it goes by its old name on both sides. That does
        // not hold if it takes over the name of another instance, as after a shift in a `count`.
        let keeps_identity =
            plan.model()[id].action() == Action::Update && plan.analysis.readdressing().came_from(id).is_none();

        for side in Side::BOTH.into_iter().filter(|&side| plan.exists(id, side)) {
            let naming_side = if keeps_identity { Side::Before } else { side };
            let Some(usual_name) = usual_names[naming_side].first() else { continue };
            if side == Side::Before && usual_name.is_unknown() {
                self.has_hidden_name = true;
            }
            for name in names_by_attribute.iter().flat_map(|names| &names[side]) {
                let instance = NamedInstance { id, side, usual_name: usual_name.clone() };
                self.by_name.entry(comparable_name(name)).or_default().push(instance);
            }
        }
    }
}

/// The names at a dotted path of a resource, such as `metadata.name`. A hidden one becomes a term, so that it still
/// equals a reference to it.
fn names_at(plan: &ResolvedPlan, id: InstanceId, path: &str) -> BeforeAfter<Vec<Value>> {
    let attribute = first_name(path);
    let values = plan.attribute(id, attribute);
    BeforeAfter::from_fn(|side| {
        let object = Value::map([(attribute, values[side].clone())]);
        let mut names = Vec::new();
        for value in keys::values_at(&object, path) {
            let name = if value.is_hidden() { plan.term(id, path, Timing::Plan) } else { value };
            if name.identifies() {
                names.push(name);
            }
        }
        names
    })
}

fn group_by_entity_kind(model: &Model) -> FxHashMap<&'static str, Vec<(InstanceId, &'static EntityRow)>> {
    let mut by_kind = FxHashMap::<_, Vec<_>>::default();
    // A look-up in the catalog matches wildcards, so it is done once for each type.
    let mut row_by_type = FxHashMap::default();
    for (id, instance) in model.instances().filter(|(_, instance)| instance.address.is_managed()) {
        let resource_type = instance.resource_type();
        if let Some(row) = *row_by_type.entry(resource_type).or_insert_with(|| grants::entity_row(resource_type)) {
            by_kind.entry(row.kind).or_default().push((id, row));
        }
    }
    by_kind
}

/// Whether the input mentions every resource in the state, so that one it lacks is not managed here.
///
/// Plan text mentions an unchanged resource only in its `Refreshing state...` line, which is often cut off. An
/// unchanged instance shows that those lines are there. A destroy plan needs none, since it lists everything as a
/// delete.
fn lists_whole_state(analysis: &Analysis) -> bool {
    let evidence = analysis.model.evidence();
    if evidence.shows_unchanged_resources() {
        return true;
    }
    let has_refresh_lines = analysis.model.instances().any(|(_, instance)| {
        instance.address.is_managed() && instance.planned.is_some() && instance.action() == Action::NoOp
    });
    evidence.shows_every_change() && (has_refresh_lines || analysis.is_destroy_plan())
}

fn has_several_region_arguments(model: &Model) -> bool {
    let mut regions = model.instances().filter_map(|(_, instance)| region_argument(instance));
    let Some(first_region) = regions.next() else { return false };
    regions.any(|region| region != first_region)
}

fn region_argument(instance: &Instance) -> Option<&str> {
    let object = if instance.after().is_null() { instance.before() } else { instance.after() };
    object.get("region").as_str()
}
