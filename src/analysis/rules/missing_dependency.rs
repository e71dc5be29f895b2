//! A child names its parent by a string or a lookup, so nothing orders them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::merging::merge_instances;
use crate::analysis::order::ReferenceChains;
use crate::analysis::{Analysis, Annotation, Finding, Problem, Severity, names};
use crate::catalog::{self, Handles, Key, Trait};
use crate::model::{InstanceId, Model, NodeId};
use crate::value::{Sameness, Value};

/// One ARN or id is looked for in this many accounts and regions.
const MAX_NAMESAKES: usize = 64;

/// A child whose `argument` equals the parent's `handle`, with no reference between them.
struct Unlinked {
    child: InstanceId,
    argument: &'static str,
    parent: InstanceId,
    handle: &'static str,
    /// False if the string may be about another subscription, or the two may never exist together.
    is_certain: bool,
}

#[derive(Clone, Debug)]
pub struct MissingDependency;

pub fn check(analysis: &Analysis) -> Vec<Finding> {
    merge_instances(unlinked(analysis).iter().map(|found| finding(analysis.model, found)).collect())
}

fn unlinked(analysis: &Analysis) -> Vec<Unlinked> {
    let model = analysis.model;
    let (by_shape, is_ordered) = Default::default();
    let mut search = Search { analysis, by_shape, is_ordered, chains: ReferenceChains::new(&model.graph) };
    let mut found = Vec::new();
    for (id, instance) in model.instances().filter(|(_, instance)| instance.declared.is_some()) {
        let kind = instance.address.kind();
        if let Some(lookup) = catalog::lookup(kind) {
            found.extend(search.unlinked(id, &lookup.by, &lookup.finds));
        } else if names::is_live(instance) {
            for row in catalog::parents(kind) {
                found.extend(row.parents.iter().find_map(|parent| search.unlinked(id, &row.by, parent)));
            }
        }
    }
    // A type's own row and a pattern's may both describe one argument.
    let mut seen = FxHashSet::default();
    found.retain(|found| seen.insert((found.child, found.argument, found.parent)));
    // What takes the name from a lookup is mended with the lookup.
    let mut lookups: FxHashMap<InstanceId, Vec<InstanceId>> = FxHashMap::default();
    for lookup in found.iter().filter(|found| model[found.child].address.is_data()) {
        lookups.entry(lookup.parent).or_default().push(lookup.child);
    }
    found.retain(|found| {
        let mut of_parent = lookups.get(&found.parent).into_iter().flatten().take(16);
        model[found.child].address.is_data() || !of_parent.any(|&lookup| search.is_ordered(found.child, lookup))
    });
    found
}

type Shapes = FxHashMap<String, Vec<(InstanceId, &'static str)>>;

struct Search<'a> {
    analysis: &'a Analysis<'a>,
    /// For each kind of parent, its ARNs and ids without the account, with the attribute that holds them.
    by_shape: FxHashMap<&'static str, Shapes>,
    is_ordered: FxHashMap<(NodeId, NodeId), bool>,
    chains: ReferenceChains<'a>,
}

impl Search<'_> {
    fn unlinked(&mut self, child: InstanceId, by: &Key, handles: &'static Handles) -> Option<Unlinked> {
        let model = self.analysis.model;
        let (argument, instance) = (by.paths().next()?, &model[child]);
        if model.is_written(child, argument) != Some(true) {
            return None;
        }
        for name in names::argument_tuples(model, child, by) {
            let first = name.first()?;
            if names::reference(first).is_some_and(|(address, _)| address.is_managed()) {
                continue;
            }
            let handle = |parent| handles.key.paths().find(|path| names::attribute(model, parent, path) == *first);
            let mut candidates = Vec::new();
            for (parent, sameness) in self.analysis.named_by(child, handles, &name) {
                if let (Some(handle), Sameness::Same) = (handle(parent), sameness) {
                    candidates.push((parent, handle, true));
                }
            }
            candidates.extend(self.by_shape(child, handles, first));
            candidates.retain(|&(parent, ..)| {
                parent != child && !model[parent].guard.excludes(&instance.guard) && self.share_a_region(child, parent)
            });
            if candidates.iter().any(|&(parent, ..)| self.is_ordered(child, parent)) {
                continue;
            }
            if let Some(&(parent, handle, is_own_account)) = candidates.first() {
                let (one, other) = (&model[parent].guard, &instance.guard);
                let is_certain = is_own_account && (one.implies(other) || other.implies(one));
                return Some(Unlinked { child, argument, parent, handle, is_certain });
            }
        }
        None
    }

    /// With one provider configuration, only the `region` argument can put two resources apart.
    fn share_a_region(&self, child: InstanceId, parent: InstanceId) -> bool {
        let region = |id| names::argument(self.analysis.model, id, "region");
        self.analysis.locations.has_several_configurations(child) || region(parent) == region(child)
    }

    /// The parents whose ARN or id a built string spells out, and whether it is surely about their account.
    fn by_shape(
        &mut self,
        child: InstanceId,
        handles: &'static Handles,
        value: &Value,
    ) -> Vec<(InstanceId, &'static str, bool)> {
        let analysis = self.analysis;
        let Some((local, is_own_account)) = without_account(value) else { return Vec::new() };
        let index = self.by_shape.entry(handles.kind).or_insert_with(|| index_by_shape(analysis, handles));
        let mut found = Vec::new();
        for &(parent, handle) in index.get(&local).into_iter().flatten().take(MAX_NAMESAKES) {
            if analysis.locations.of(child).same_location(&analysis.locations.of(parent)) == Sameness::Same {
                found.push((parent, handle, is_own_account));
            }
        }
        found
    }

    /// Either way round counts: where the parent needs the child, a reference would make a cycle.
    fn is_ordered(&mut self, child: InstanceId, parent: InstanceId) -> bool {
        let model = self.analysis.model;
        let Some((child, parent)) = model.node_id(child).zip(model.node_id(parent)) else { return true };
        let mut waits = |from, to| self.chains.depends(from, to);
        let search = || child == parent || waits(child, parent) || waits(parent, child);
        *self.is_ordered.entry((child, parent)).or_insert_with(search)
    }
}

fn index_by_shape(analysis: &Analysis, handles: &Handles) -> Shapes {
    let model = analysis.model;
    let mut index = Shapes::default();
    for id in analysis.names.instances(handles.kind) {
        // Where the id is the ARN, the ARN is the clearer one to refer to.
        for handle in ["arn", "id"] {
            let spelled = names::spelled_out(model, &names::attribute(model, id, handle));
            if let Some((local, _)) = spelled.as_ref().and_then(without_account) {
                index.entry(local).or_default().push((id, handle));
            }
        }
    }
    index
}

/// An ARN or an Azure id without the parts that come from the provider. Also whether the account is provably the
/// provider's own: the catalog's ARN rows all need their parent in the same account, while a scope can be anywhere.
fn without_account(value: &Value) -> Option<(String, bool)> {
    if !value.identifies() || !value.pieces().first()?.as_str()?.starts_with(['a', '/']) {
        return None;
    }
    let text = value.bare();
    if let Some(arn) = text.strip_prefix("arn:") {
        let [_, service, _, account, resource] = arn.splitn(5, ':').collect::<Vec<_>>()[..] else { return None };
        return (account != "aws").then(|| (format!("{service}:{resource}"), true));
    }
    let (_, rest) = text.strip_prefix("/subscriptions/")?.split_once('/')?;
    let source = value.pieces().get(1).and_then(names::reference);
    let is_own = source.is_some_and(|(address, _)| catalog::has_trait(address.kind(), Trait::Constant));
    Some((rest.to_lowercase(), is_own))
}

fn finding(model: &Model, found: &Unlinked) -> Finding {
    let (child, parent, argument) = (&model[found.child].address, &model[found.parent].address, found.argument);
    let noun = catalog::noun(parent.resource_type());
    let local = parent.as_str().trim_start_matches(parent.module()).trim_start_matches('.');
    let through =
        if child.module() == parent.module() { "" } else { ", passed through the modules' inputs and outputs" };
    let (message, help) = if child.is_data() && child.resource_type() != parent.resource_type() {
        let message = format!(
            "`{child}` reads from the {noun} that `{parent}` creates, and names it by a string. The plan fails while \
             that does not exist."
        );
        (message, format!("Take `{argument}` from `{local}.{}`{through}, so that the read waits for it.", found.handle))
    } else if child.is_data() {
        let message = format!(
            "`{child}` looks up the {noun} that `{parent}` creates. The plan fails while that does not exist, and on \
             destroy nothing orders what uses the lookup before the {noun}."
        );
        (message, format!("Delete the data source and refer to `{local}`{through}."))
    } else {
        let message = format!(
            "`{argument}` in `{child}` names `{parent}` without referring to it, so nothing orders them. The first \
             apply may run before the {noun} exists, and a destroy may delete the {noun} first."
        );
        (message, format!("Take `{argument}` from `{local}.{}`{through}.", found.handle))
    };
    let severity = if found.is_certain { Severity::Warning } else { Severity::Note };
    Finding::new(Problem::MissingDependency(MissingDependency), severity, message, help)
        .at(Annotation::instance(model, found.child, Some(argument), format!("names the {noun}")))
        .at(Annotation::instance(model, found.parent, Some(found.handle), "creates it"))
}
