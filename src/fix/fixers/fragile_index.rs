//! Turns two parallel lists, of labels and of literally indexed instances, into one map that loops over the resources.
//!
//! ```hcl
//! locals { ids = [aws_subnet.app["a"].id, aws_subnet.app["b"].id] }
//! resource "aws_route_table_association" "app" { for_each = zipmap(["app-a", "app-b"], local.ids) }
//! ```
//!
//! Here `local.ids` becomes `{ for key, item in aws_subnet.app : "app-${key}" => item.id }`, and is the new `for_each`.

use std::collections::BTreeSet;

use super::expressions::{call_arguments, index_of};
use super::for_each::{keys_are_read_elsewhere, merge_maps, object_of, spans_reading};
use super::origins::Origins;
use crate::analysis::rules::fragile_index::FragileIndex;
use crate::fix::edit::{literal, object_key};
use crate::fix::site::{Site, Use};
use crate::fix::{Context, Fix};
use crate::model::Instance;
use crate::source::Span;
use crate::syntax::{Expr, ExprKind};
use crate::value::Key;

/// Gives `None` unless the literal indexes are in one of two parallel lists, as in the example above.
pub fn fix(cx: Context, problem: &FragileIndex) -> Option<Fix> {
    let lists = ParallelLists::read(cx.site(problem.node()?)?)?;
    let ParallelLists { values_local, consumer, .. } = lists;
    let name = values_local.name();
    let summary = format!("Make `{name}` one map, built by iterating over the resources.");
    let mut fix = Fix::safe(summary, "0 to add, 0 to change, 0 to destroy");

    let map = lists.as_one_map(&mut fix);
    fix.replace(values_local, values_local.local?.value.span, map);
    fix.replace(consumer, lists.for_each.span, name.as_str());
    for &lookup in &lists.lookups {
        fix.replace(consumer, lookup, "each.value");
    }
    for span in lists.labels_read_as_each_value() {
        fix.replace(consumer, span, "each.key");
    }
    // The list of labels goes if nothing but the `for_each` and the lookups read it.
    if let Some(labels_local) = lists.labels_local
        && labels_local.uses(&labels_local.name()).len() == lists.lookups.len() + 1
    {
        fix.remove_local(labels_local);
    }
    Some(fix)
}

/// A local list of values and a list of their labels, which one block joins in one of two ways:
/// `for_each = zipmap(labels, values)`, or `for_each = toset(labels)` with `values[index(labels, each.key)]`.
struct ParallelLists<'a> {
    values_local: Site<'a>,
    /// `None` if the labels are not in a local.
    labels_local: Option<Site<'a>>,
    /// Each label with its value, in order.
    entries: Vec<(&'a str, &'a Expr)>,
    /// The block that joins the lists.
    consumer: Site<'a>,
    for_each: &'a Expr,
    /// Each `values[index(labels, each.key)]` in that block. There are none with `zipmap`.
    lookups: Vec<Span>,
}

impl<'a> ParallelLists<'a> {
    /// `None` unless the site is a local list, and nothing else uses it than a block that joins it with distinct
    /// labels.
    fn read(values_local: Site<'a>) -> Option<ParallelLists<'a>> {
        let values = list_elements(&values_local.local?.value)?;
        let uses = values_local.uses(&values_local.name());
        let consumer = uses.first()?.site;
        let for_each = consumer.value("for_each")?;

        let mut lookups = Vec::new();
        let label_list = match call_arguments(for_each, "zipmap") {
            Some([label_list, zipped]) if uses.iter().all(|usage| usage.expr.span == zipped.span) => label_list,
            _ => {
                let [label_list] = call_arguments(for_each, "toset")? else { return None };
                for &usage in &uses {
                    lookups.push(lookup_by_label(usage, consumer, label_list)?);
                }
                label_list
            }
        };
        let in_local = values_local.definition(label_list).filter(|(site, _)| site.local.is_some());
        let written_labels = list_elements(in_local.map_or(label_list, |(_, definition)| definition))?;
        let labels: Vec<&str> = written_labels.into_iter().map(Expr::as_str).collect::<Option<_>>()?;
        // A map needs one label for each value, and holds each label once.
        if labels.len() != values.len() || BTreeSet::from_iter(&labels).len() != labels.len() {
            return None;
        }
        let entries = labels.into_iter().zip(values).collect();
        let labels_local = in_local.map(|(site, _)| site);
        Some(ParallelLists { values_local, labels_local, entries, consumer, for_each, lookups })
    }

    /// The places where the consumer reads a name such as `each.key`. Those in a lookup are replaced along with it.
    fn spans_outside_lookups(&self, name: &str) -> Vec<Span> {
        let mut spans = spans_reading(self.consumer, name);
        spans.retain(|span| !self.lookups.iter().any(|lookup| lookup.contains(*span)));
        spans
    }

    /// Over `toset(labels)`, `each.value` is the label. Over the new map, the label is `each.key`.
    fn labels_read_as_each_value(&self) -> Vec<Span> {
        if self.lookups.is_empty() { Vec::new() } else { self.spans_outside_lookups("each.value") }
    }

    /// The consumer's instances can get other keys if nothing reads the keys, and `moved` blocks can be written for
    /// them.
    fn can_change_keys(&self) -> bool {
        self.labels_read_as_each_value().is_empty()
            && self.spans_outside_lookups("each.key").is_empty()
            && !keys_are_read_elsewhere(self.consumer)
            && self.consumer.block.kind.text == "resource"
            && self.consumer.cx.model.evidence().has_plan()
    }

    /// HCL for the new map. Any `moved` blocks that its keys call for are added to the fix.
    fn as_one_map(&self, fix: &mut Fix) -> String {
        let (groups, other_entries) = self.group_by_resource();
        let can_change_keys = self.can_change_keys();
        let mut maps = Vec::new();
        if !other_entries.is_empty() {
            maps.push(object_of(&other_entries));
        }
        // A loop over the whole resource is best, since it follows instances that come and go. It needs every instance
        // to be listed, and labels that either follow from the keys or may be changed.
        for group in groups {
            if !group.has_every_instance() {
                maps.push(group.map_of_listed_instances());
            } else if let Some(prefix) = group.shared_label_prefix() {
                maps.push(group.map_of_all_instances(fix, self.consumer, prefix));
            } else if can_change_keys {
                let prefix = format!("{}/", group.resource.block.labels.last().map_or("", |label| &label.text));
                group.move_consumer_instances(fix, self.consumer, &prefix);
                maps.push(group.map_of_all_instances(fix, self.consumer, &prefix));
            } else {
                maps.push(group.map_of_listed_instances());
            }
        }
        merge_maps(maps)
    }

    /// The values that name an instance by a literal key, and HCL entries for all others under their old labels.
    fn group_by_resource(&self) -> (Vec<ResourceGroup<'a>>, Vec<String>) {
        let mut groups: Vec<ResourceGroup> = Vec::new();
        let mut other_entries = Vec::new();
        for &(label, value) in &self.entries {
            let Some(single) = ResourceGroup::of_one(self.values_local, label, value) else {
                other_entries.push(format!("{} = {}", object_key(label), self.values_local.text(value.span)));
                continue;
            };
            match groups.iter_mut().find(|group| group.reads_same_as(&single)) {
                Some(group) => group.instances.extend(single.instances),
                None => groups.push(single),
            }
        }
        (groups, other_entries)
    }
}

/// The elements of a list that is written out, perhaps as a `concat` of several.
fn list_elements(list: &Expr) -> Option<Vec<&Expr>> {
    if let ExprKind::Tuple(items) = &list.unwrapped().kind {
        return Some(items.iter().collect());
    }
    let mut elements = Vec::new();
    for part in call_arguments(list, "concat")? {
        elements.extend(list_elements(part)?);
    }
    Some(elements)
}

/// The span of `values[index(labels, each.key)]`, if that is what this use of the values is.
fn lookup_by_label(usage: Use, consumer: Site, label_list: &Expr) -> Option<Span> {
    if usage.site.block.span != consumer.block.span {
        return None;
    }
    let step = usage.steps.first()?;
    let [searched_list, searched_label] = call_arguments(index_of(step)?, "index")? else { return None };
    let searches_labels = consumer.text(searched_list.span) == consumer.text(label_list.span);
    let searches_own_label = matches!(consumer.text(searched_label.span), "each.key" | "each.value");
    if searches_labels && searches_own_label { Some(usage.head.to(step.span)) } else { None }
}

/// The values that read the same thing from instances of one `for_each` resource.
struct ResourceGroup<'a> {
    resource: Site<'a>,
    /// The source that follows the index, such as `.id`.
    after_index: &'a str,
    instances: Vec<LabelledInstance<'a>>,
}

struct LabelledInstance<'a> {
    label: &'a str,
    key: &'a str,
}

impl<'a> ResourceGroup<'a> {
    /// `None` unless the value has the form `resource["key"]...`.
    fn of_one(site: Site<'a>, label: &'a str, value: &'a Expr) -> Option<ResourceGroup<'a>> {
        let (resource, steps) = site.target(value).filter(|(target, _)| target.value("for_each").is_some())?;
        let step = steps.first()?;
        let key = index_of(step)?.as_str()?;
        let after_index = site.text(Span { start: step.span.end, ..value.span });
        Some(ResourceGroup { resource, after_index, instances: vec![LabelledInstance { label, key }] })
    }

    fn reads_same_as(&self, group: &ResourceGroup) -> bool {
        self.resource.block.span == group.resource.block.span && self.after_index == group.after_index
    }

    /// Whether the list names every instance of the resource, with any inputs. If not, a loop would add the others.
    fn has_every_instance(&self) -> bool {
        let declared = declared_instances(self.resource);
        let is_listed = |key: &Key| self.instances.iter().any(|listed| *key == Key::Name(listed.key.into()));
        declared.len() == self.instances.len()
            && declared.iter().all(|instance| is_listed(instance.address.key()))
            && Origins::of_instances(self.resource).input.is_none()
    }

    /// The text that every label has in front of its instance's key. With it, a loop gives the same labels as before.
    fn shared_label_prefix(&self) -> Option<&'a str> {
        let mut prefixes = self.instances.iter().map(|listed| listed.label.strip_suffix(listed.key));
        let first = prefixes.next()??;
        if prefixes.all(|prefix| prefix == Some(first)) { Some(first) } else { None }
    }

    /// A map with the old labels, which leaves out an instance that is missing instead of failing.
    fn map_of_listed_instances(&self) -> String {
        let name = self.resource.name();
        let entry = |listed: &LabelledInstance| format!("{} = {}", object_key(listed.label), literal(listed.key));
        let keys_by_label = self.instances.iter().map(entry).collect::<Vec<_>>().join(", ");
        format!(
            "{{\nfor label, key in {{ {keys_by_label} }} :\nlabel => {name}[key]{} if contains(keys({name}), key)\n}}",
            self.after_index
        )
    }

    /// A loop over the resource, whose labels are the prefix and each instance's key.
    fn map_of_all_instances(&self, fix: &mut Fix, consumer: Site, prefix: &str) -> String {
        let name = self.resource.name();
        fix.notes.push(format!("A new instance of `{name}` now gets its own `{}` too.", consumer.name()));
        let label = if prefix.is_empty() {
            "key".to_owned()
        } else {
            let quoted_prefix = literal(prefix);
            format!("{}${{key}}\"", quoted_prefix.strip_suffix('"').unwrap_or_default())
        };
        format!("{{ for key, item in {name} : {label} => item{} }}", self.after_index)
    }

    /// Writes a `moved` block for each instance of the consumer, from its old label to the prefix and the key.
    fn move_consumer_instances(&self, fix: &mut Fix, consumer: Site, prefix: &str) {
        for instance in declared_instances(consumer) {
            let old = &instance.address;
            if let Some(listed) = self.instances.iter().find(|listed| *old.key() == Key::Name(listed.label.into())) {
                let new = old.with_key(Key::Name(format!("{prefix}{}", listed.key).into()));
                fix.moved(consumer, old.as_str(), new.as_str());
            }
        }
    }
}

/// The instances that the config gives a block in this run.
fn declared_instances<'a>(site: Site<'a>) -> Vec<&'a Instance> {
    let model = site.cx.model;
    let instances = model.of_block(&site.symbol(&site.name())).iter().map(|&id| &model[id]);
    instances.filter(|instance| instance.declared.is_some()).collect()
}
