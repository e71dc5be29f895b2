//! Reads the grants that each resource lists, as the rows of `data/grants.tsv` describe them.
//!
//! The row of `aws_iam_role_policy_attachment` says that the entity is the role named in `role`, and that the privilege
//! is the policy named in `policy_arn`. A type can have several rows: an `aws_iam_role` lists managed policies, inline
//! policies, a trust policy and a boundary.

mod attributes;
mod blind_spots;
pub mod google;
mod reader;

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::document::Document;
use super::entity_index::EntityIndex;
use super::resolved::ResolvedPlan;
use super::side::BeforeAfter;
use crate::analysis::objects;
use crate::catalog::grants::{self, GrantRow};
use crate::model::{Action, Instance, InstanceId, Model};
use crate::value::Value;
pub use attributes::list_attribute;
pub use reader::{GrantReader, ListedGrants};

/// One resource instance, read by one row of the catalog.
pub struct GrantSource<'r, 'm> {
    pub id: InstanceId,
    pub row: &'static GrantRow,
    /// The two sides share one value if the resource does not change, as most do not.
    pub grants: BeforeAfter<Rc<ListedGrants>>,
    pub reader: GrantReader<'r, 'm>,
}

impl GrantSource<'_, '_> {
    /// Whether it writes a policy on an object that this plan creates, so that it cannot replace or deny anything.
    pub fn is_policy_on_new_object(&self, plan: &ResolvedPlan) -> bool {
        self.row.gives.is_document()
            && plan.action(self.id).creates()
            && plan.parents.is_parent_new(self.id, &self.row.entity.paths)
    }

    /// Wraps the value of one of its grants, to be parsed on first use.
    pub fn document(&self, value: &Value) -> Rc<Document> {
        Rc::new(Document::new(value, self.id.index()))
    }
}

/// The sources of each instance, one for each row of its type.
pub struct SourcesByInstance<'s, 'r, 'm>(FxHashMap<InstanceId, Vec<&'s GrantSource<'r, 'm>>>);

impl<'s, 'r, 'm> SourcesByInstance<'s, 'r, 'm> {
    pub fn new(sources: &'s [GrantSource<'r, 'm>]) -> Self {
        let mut by_instance = FxHashMap::<_, Vec<_>>::default();
        for source in sources {
            by_instance.entry(source.id).or_default().push(source);
        }
        SourcesByInstance(by_instance)
    }

    pub fn get(&self, id: InstanceId) -> &[&'s GrantSource<'r, 'm>] {
        self.0.get(&id).map(Vec::as_slice).unwrap_or_default()
    }
}

/// Remembers the catalog's rows for each type. A look-up matches wildcards, which is too slow to do for each instance.
#[derive(Default)]
pub struct RowCache<'m>(FxHashMap<&'m str, Vec<&'static GrantRow>>);

impl<'m> RowCache<'m> {
    /// The type of a data source starts with `data.`.
    pub fn rows_of(&mut self, resource_type: &'m str) -> &[&'static GrantRow] {
        self.0.entry(resource_type).or_insert_with(|| grants::grants_of(resource_type).collect())
    }
}

/// Whether the apply may change any grant that the catalog describes. If not, no grant has to be read at all.
pub fn plan_touches_grants(plan: &ResolvedPlan) -> bool {
    let mut row_cache = RowCache::default();
    for (_, instance, _) in plan.model().changes().filter(|(_, instance, _)| instance.address.is_managed()) {
        if change_touches_grants(instance, row_cache.rows_of(instance.resource_type())) {
            return true;
        }
    }
    // A grant can also go with its parent, although no resource that lists grants changes.
    !plan.analysis.lost_children().is_empty()
}

fn change_touches_grants(instance: &Instance, rows: &[&GrantRow]) -> bool {
    match instance.action() {
        Action::NoOp | Action::Forget => false,
        Action::Update => {
            let mut attributes = rows.iter().flat_map(|row| row.attributes());
            attributes.any(|name| instance.before().get(name) != instance.after().get(name))
        }
        _ => !rows.is_empty(),
    }
}

/// Reads every resource that lists grants. The unchanged ones count too, since they may keep what another one drops.
pub fn read_all<'r, 'm>(plan: &'r ResolvedPlan<'r, 'm>, entities: &'r EntityIndex<'r, 'm>) -> Vec<GrantSource<'r, 'm>> {
    let model = plan.model();
    let mut row_cache = RowCache::default();
    let mut sources = Vec::new();
    for (id, instance) in model.instances() {
        let rows = row_cache.rows_of(instance.address.catalog_type());
        // A data source that is read during apply shows nothing of its object yet.
        if rows.is_empty() || instance.action() == Action::Read || !is_in_plan_or_state(model, id) {
            continue;
        }
        for &row in rows {
            let reader = GrantReader::new(plan, entities, id, row);
            sources.push(GrantSource { id, row, grants: reader.listed_grants(), reader });
        }
    }
    sources
}

/// Plan text without its refresh lines does not mention the resources that stay as they are. The config does.
fn is_in_plan_or_state(model: &Model, id: InstanceId) -> bool {
    model[id].planned.is_some() || (model.evidence().hides_unchanged() && objects::staying(model, id).is_some())
}
