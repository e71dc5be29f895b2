//! Rewrites an expression that gives a list or a set of ids as HCL for a map with the same ids as its values.
//!
//! Each part of the list becomes one map, and those are merged. In `concat([aws_subnet.a.id], aws_subnet.b[*].id)` the
//! first part becomes `{ a = aws_subnet.a.id }`, and the second
//! `{ for key, item in aws_subnet.b : "b/${key}" => item.id }`.

use super::computed::{is_computed, refers_to_resource};
use super::new_keys::{IdSource, NewKeys};
use crate::analysis::objects::naming_attributes;
use crate::fix::Fix;
use crate::fix::edit::object_key;
use crate::fix::fixers::expressions::{count_or_for_each, is_indexed_by, last_attribute, without_values};
use crate::fix::fixers::for_each::{merge_maps, object_of, spans_reading};
use crate::fix::site::Site;
use crate::syntax::{Call, Expr, ExprKind, For, StepKind};

/// This many locals and module inputs are followed in all, since locals can refer to each other in a ring.
const MAX_DEFINITIONS: u32 = 32;
/// The names to try for a key variable that is added to a `for` expression.
const KEY_VARIABLE_NAMES: [&str; 3] = ["key", "position", "entry_key"];

pub struct NewForEach {
    /// HCL for the map.
    pub map: String,
    /// HCL that gives what `each.key` used to be, such as `each.value`.
    pub old_key: String,
    pub sources: Vec<IdSource>,
}

/// `None` if the `for_each` has no such rewrite. The fix gets its risks, and any edits to locals and module inputs.
pub fn build_for_each<'a>(fix: &mut Fix, site: Site<'a>, for_each: &'a Expr) -> Option<NewForEach> {
    let mut builder = MapBuilder { fix, keys: NewKeys::default(), definitions_followed: 0 };
    // A `for` expression with keys gives a map already, so only its keys change. Anything else is a set of ids, in
    // which `each.key` was the id.
    if let ExprKind::For(for_expr) = &for_each.unwrapped().kind
        && for_expr.key.is_some()
    {
        let old_key = old_key_of_map(site, for_expr)?;
        let map = builder.map_for_loop(site, for_expr)?;
        return Some(NewForEach { map, old_key, sources: builder.keys.sources });
    }
    let map = merge_maps(builder.maps_for_list(site, for_each)?);
    Some(NewForEach { map, old_key: "each.value".to_owned(), sources: builder.keys.sources })
}

/// For `{ for subnet in subnets : subnet.id => subnet }`, the old key is `each.value.id`. `None` if the block reads its
/// key and the value does not hold it, or if `...` groups the values by key.
fn old_key_of_map(site: Site, for_expr: &For) -> Option<String> {
    if for_expr.grouped {
        return None;
    }
    let key = site.text(for_expr.key.as_ref()?.span);
    let value = site.text(for_expr.value.span);
    if let Some(steps) = key.strip_prefix(value).filter(|steps| steps.is_empty() || steps.starts_with('.')) {
        return Some(format!("each.value{steps}"));
    }
    let is_key_unused = spans_reading(site, "each.key").is_empty();
    if is_key_unused { Some("each.value".to_owned()) } else { None }
}

/// Each method returns HCL, and `None` where the expression cannot be rewritten with the same values.
struct MapBuilder<'f> {
    fix: &'f mut Fix,
    keys: NewKeys,
    definitions_followed: u32,
}

impl MapBuilder<'_> {
    /// Maps that together hold the elements of a list or a set.
    fn maps_for_list<'a>(&mut self, site: Site<'a>, list: &'a Expr) -> Option<Vec<String>> {
        let list = list.unwrapped();
        match &list.kind {
            ExprKind::Call(call) if !call.expand_last => self.maps_for_call(site, list, call),
            ExprKind::Tuple(ids) => Some(vec![self.map_for_tuple(site, ids)]),
            ExprKind::For(for_expr) if for_expr.key.is_none() => Some(vec![self.map_for_loop(site, for_expr)?]),
            ExprKind::Conditional(conditional) => {
                let then = merge_maps(self.maps_for_list(site, &conditional.then)?);
                let otherwise = merge_maps(self.maps_for_list(site, &conditional.otherwise)?);
                Some(vec![format!("{} ? {then} : {otherwise}", site.text(conditional.condition.span))])
            }
            _ if site.definition(list).is_some() => self.maps_for_definition(site, list),
            _ => Some(vec![self.map_for_splat(site, list).unwrap_or_else(|| self.map_for_any_list(site, list))]),
        }
    }

    fn maps_for_call<'a>(&mut self, site: Site<'a>, whole_call: &'a Expr, call: &'a Call) -> Option<Vec<String>> {
        match (call.name.text.as_str(), call.arguments.as_slice()) {
            ("toset" | "tolist" | "distinct" | "sort", [list]) => self.maps_for_list(site, list),
            ("concat" | "setunion", lists) => self.maps_for_lists(site, lists),
            ("flatten", [Expr { kind: ExprKind::Tuple(lists), .. }]) if lists.iter().all(is_written_as_list) => {
                self.maps_for_lists(site, lists)
            }
            // `compact` drops nothing from the ids of resources. It may drop anything else, which the map would keep.
            ("compact", [Expr { kind: ExprKind::Tuple(ids), .. }])
                if ids.iter().all(|id| refers_to_resource(site, id)) =>
            {
                Some(vec![self.map_for_tuple(site, ids)])
            }
            ("compact", _) => None,
            _ => Some(vec![self.map_for_any_list(site, whole_call)]),
        }
    }

    fn maps_for_lists<'a>(&mut self, site: Site<'a>, lists: &'a [Expr]) -> Option<Vec<String>> {
        let mut maps = Vec::new();
        for list in lists {
            maps.extend(self.maps_for_list(site, list)?);
        }
        Some(maps)
    }

    /// A local or a module input becomes a map where it is defined, if nothing else reads it. If something does, a
    /// local's definition is rewritten as a copy, and a module input is treated as any list.
    fn maps_for_definition<'a>(&mut self, site: Site<'a>, reference: &'a Expr) -> Option<Vec<String>> {
        self.definitions_followed += 1;
        if self.definitions_followed > MAX_DEFINITIONS {
            return None;
        }
        let (definition_site, definition) = site.definition(reference)?;
        let (target, _) = site.target(reference)?;
        let is_variable = target.local.is_none();
        let has_other_readers = site.uses(&target.name()).len() > 1;
        // A list that is known while planning is not the trouble, so its definition is left alone.
        if !is_computed(site, reference) || (has_other_readers && is_variable) {
            return Some(vec![self.map_for_any_list(site, reference)]);
        }

        let maps = self.maps_for_list(definition_site, definition)?;
        if has_other_readers {
            return Some(maps);
        }
        self.fix.replace_sharing_block(definition_site, definition.span, merge_maps(maps));
        if is_variable {
            self.declare_variable_as_map(target)?;
        }
        Some(vec![site.text(reference.span).to_owned()])
    }

    /// Changes a variable's `type` and `default` to those of a map. `None` for a default that has elements.
    fn declare_variable_as_map(&mut self, variable: Site) -> Option<()> {
        if let Some(Expr { kind: ExprKind::Call(collection_type), .. }) = variable.value("type") {
            self.fix.replace(variable, collection_type.name.span, "map");
        }
        let Some(default) = variable.value("default") else { return Some(()) };
        match &default.kind {
            ExprKind::Tuple(elements) if elements.is_empty() => self.fix.replace(variable, default.span, "{}"),
            ExprKind::Null => {}
            _ => return None,
        }
        Some(())
    }

    /// An element that is known while planning stays its own key, so that its instance keeps its address.
    fn map_for_tuple<'a>(&mut self, site: Site<'a>, ids: &'a [Expr]) -> String {
        let mut entries = Vec::new();
        for id in ids {
            let source = site.text(id.span);
            let key = if is_computed(site, id) {
                self.note_risk_of_equal_values(site, id, id);
                object_key(&self.keys.key_for_id(site, id))
            } else if let Some(text) = id.as_str() {
                self.keys.reserve(text);
                object_key(text)
            } else {
                format!("({source})")
            };
            entries.push(format!("{key} = {source}"));
        }
        object_of(&entries)
    }

    /// Keeps a `for` expression's values and filter, and takes its keys from the collection that it runs over.
    fn map_for_loop<'a>(&mut self, site: Site<'a>, for_expr: &'a For) -> Option<String> {
        let value_variable = for_expr.value_name.text.as_str();
        let key_variable = key_variable(site, for_expr)?;
        // Without `values()` the loop sees the collection's own keys. A key variable that is there expects positions.
        let has_key_variable = for_expr.key_name.is_some();
        let collection = if has_key_variable { &for_expr.collection } else { without_values(&for_expr.collection) };
        let element = for_expr.key.as_ref().unwrap_or(&for_expr.value);

        // In `for name in var.names : aws_subnet.app[name].id`, the name is a better key than its position.
        let runs_over_names =
            !has_key_variable && !is_computed(site, collection) && is_indexed_by(&for_expr.value, value_variable);
        let mut variables = value_variable.to_owned();
        let key = if runs_over_names {
            self.loop_key(site, &for_expr.value, element, value_variable)
        } else {
            variables = format!("{key_variable}, {value_variable}");
            self.loop_key(site, collection, element, key_variable)
        };
        let filter = for_expr.condition.as_ref().map(|condition| format!(" if {}", site.text(condition.span)));
        Some(format!(
            "{{ for {variables} in {} : {key} => {}{} }}",
            site.text(collection.span),
            site.text(for_expr.value.span),
            filter.unwrap_or_default()
        ))
    }

    /// Rewrites `aws_subnet.app[*].id` or `values(aws_subnet.app)[*].id`.
    fn map_for_splat<'a>(&mut self, site: Site<'a>, splat: &'a Expr) -> Option<String> {
        let ExprKind::Traversal(base, steps) = &splat.kind else { return None };
        let (last_step, steps_before) = steps.split_last()?;
        let StepKind::Splat(inner_steps) = &last_step.kind else { return None };
        let read_from_each = site.text(inner_steps.first()?.span.to(inner_steps.last()?.span));
        // A splat wraps a single object in a list, which a `for` does not.
        if steps_before.len() == 1
            && let Some((target, _)) = site.target(splat)
            && target.local.is_none()
            && count_or_for_each(&target.block.body).is_none()
        {
            return None;
        }
        let (source, collection_span) = match steps_before.last() {
            Some(step) => (splat, splat.span.to(step.span)),
            None => (without_values(base), without_values(base).span),
        };
        let key = self.loop_key(site, source, splat, "key");
        Some(format!("{{ for key, item in {} : {key} => item{read_from_each} }}", site.text(collection_span)))
    }

    /// The last resort, for a list whose parts do not show. Known elements are their own keys, and others get
    /// positions.
    fn map_for_any_list<'a>(&mut self, site: Site<'a>, list: &'a Expr) -> String {
        let source = site.text(list.span);
        if !is_computed(site, list) {
            return format!("{{ for id in toset({source}) : id => id }}");
        }
        self.fix.risk(format!(
            "The keys from `{source}` are positions, so removing or inserting an element changes the later instances."
        ));
        format!("{{ for index, id in {source} : {} => id }}", self.keys.key_template_for_loop(site, list, "index"))
    }

    /// The key in a loop that reads `element` from each instance of `source`. `variable` is the part that varies.
    fn loop_key<'a>(&mut self, site: Site<'a>, source: &'a Expr, element: &Expr, variable: &str) -> String {
        self.note_risk_of_equal_values(site, source, element);
        self.keys.key_template_for_loop(site, source, variable)
    }

    /// A set drops equal values and a map does not. That matters for an argument that does not name the resource
    /// itself, since several subnets can have the same `vpc_id`.
    fn note_risk_of_equal_values<'a>(&mut self, site: Site<'a>, source: &'a Expr, element: &Expr) {
        let Some((resource, _)) = site.target(source.unwrapped()) else { return };
        let Some(attribute) = last_attribute(element.unwrapped()) else { return };
        let is_argument = resource.block.kind.text == "resource" && resource.value(attribute).is_some();
        let names_resource = *naming_attributes(resource.block.label(0).unwrap_or_default()) == [attribute];
        if is_argument && !names_resource {
            self.fix.risk(format!("Where several have the same `{attribute}`, the map makes an instance for each."));
        }
    }
}

/// The loop's own key variable, or else a name that nothing in the loop has.
fn key_variable<'a>(site: Site, for_expr: &'a For) -> Option<&'a str> {
    if let Some(name) = &for_expr.key_name {
        return Some(name.text.as_str());
    }
    let last_part = for_expr.condition.as_ref().unwrap_or(&for_expr.value);
    let loop_source = site.text(for_expr.value_name.span.to(last_part.span));
    KEY_VARIABLE_NAMES.into_iter().find(|name| !loop_source.contains(name))
}

/// Whether the syntax alone shows that the expression is a list, and not a single element that `flatten` lets through.
fn is_written_as_list(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Tuple(_) | ExprKind::For(_) => true,
        ExprKind::Traversal(_, steps) => steps.iter().any(|step| matches!(step.kind, StepKind::Splat(_))),
        _ => false,
    }
}
