//! Turns a `for_each` over computed ids into a map whose keys come from the config and whose values are the ids.

use rustc_hash::{FxHashMap, FxHashSet};

use super::expressions::{is_indexed_by, last_attribute, without_values};
use super::keyed::{each_uses, keys_are_read_elsewhere, merged, objects};
use crate::analysis::Finding;
use crate::analysis::objects::naming_attributes;
use crate::config::split_reference;
use crate::fix::edit::{literal, object_key};
use crate::fix::intent::Change;
use crate::fix::site::Site;
use crate::fix::{Context, Fix};
use crate::model::{NodeKind, Origin, Trail};
use crate::syntax::{Block, Expr, ExprKind, For, StepKind};
use crate::value::{Key, Value};

/// Locals can refer to each other in a ring.
const MAX_DEFINITIONS: u32 = 32;

pub fn fix(cx: Context, finding: &Finding) -> Option<Fix> {
    let site = cx.site_of_annotation(finding.annotations.first()?)?;
    let for_each = site.value("for_each")?;
    let summary = format!("Give `{}` keys that come from the config, with the ids as values.", site.name());
    let fix = Fix::safe(summary, format!("every instance of `{}`, without `-target`", site.name()));
    let mut rewrite =
        Rewrite { fix, sources: Vec::new(), keys: Vec::new(), definitions: 0, old_key: "each.value".into() };

    let map = rewrite.whole(site, for_each)?;
    let Rewrite { mut fix, sources, old_key, .. } = rewrite;
    fix.replace(site, for_each.span, map);
    each_uses(site, "each.key").for_each(|span| fix.replace(site, span, old_key.as_str()));
    if keys_are_read_elsewhere(site) {
        fix.refuse(format!("Other code reads the keys of `{}`, and must change with them.", site.name()));
    }
    let is_on_destroy = |block: &&Block| block.body.value("when").is_some();
    if site.block.body.blocks_of("provisioner").filter(is_on_destroy).any(|it| site.text(it.span).contains("each.key"))
    {
        fix.refuse("A destroy provisioner reads `each.key`, and may not read `each.value`.");
    }
    if let Some(block) = listed_twice(&sources) {
        fix.risk(format!("`{block}` is listed twice. The set holds an id once, and the map would hold it twice."));
    }
    fix.declare(site, Change::Rekeys);
    move_instances(&mut fix, site, &sources);
    Some(fix)
}

/// A block whose instances reach the set by two ways.
fn listed_twice(sources: &[Source]) -> Option<&str> {
    let mut instances: FxHashMap<&str, FxHashSet<Option<&str>>> = FxHashMap::default();
    for source in sources.iter().filter(|source| source.is_resource) {
        let seen = instances.entry(&source.block).or_default();
        let overlaps = seen.contains(&None) || (source.instance.is_none() && !seen.is_empty());
        if overlaps || !seen.insert(source.instance.as_deref()) {
            return Some(&source.block);
        }
    }
    None
}

/// Where some of the ids come from, and the keys that they get.
struct Source {
    /// The symbol of a block.
    block: String,
    /// The whole key, or for an iteration what precedes each instance's own key.
    key: String,
    iterated: bool,
    is_resource: bool,
    /// Which instance, where one is named by a literal.
    instance: Option<String>,
}

struct Rewrite {
    fix: Fix,
    sources: Vec<Source>,
    /// Equal keys would collide silently in a `merge`.
    keys: Vec<String>,
    definitions: u32,
    /// What `each.key` used to be.
    old_key: String,
}

impl Rewrite {
    fn whole<'a>(&mut self, site: Site<'a>, expr: &'a Expr) -> Option<String> {
        match &expr.unwrapped().kind {
            ExprKind::For(it) if it.key.is_some() => self.rekeyed(site, it),
            _ => self.parts(site, expr).map(merged),
        }
    }

    /// `{ for x in xs : x.id => x }`, where the old key can still be had from the value.
    fn rekeyed<'a>(&mut self, site: Site<'a>, it: &'a For) -> Option<String> {
        let (key, value) = (site.text(it.key.as_ref()?.span), site.text(it.value.span));
        match key.strip_prefix(value).filter(|rest| rest.is_empty() || rest.starts_with('.')) {
            Some(rest) if !it.grouped => self.old_key += rest,
            _ if !it.grouped && each_uses(site, "each.key").next().is_none() => {}
            _ => return None,
        }
        self.iteration(site, it)
    }

    /// Maps that together hold the elements of a list or a set.
    fn parts<'a>(&mut self, site: Site<'a>, expr: &'a Expr) -> Option<Vec<String>> {
        let expr = expr.unwrapped();
        Some(match &expr.kind {
            ExprKind::Call(call) if !call.expand_last => match (call.name.text.as_str(), call.arguments.as_slice()) {
                ("toset" | "tolist" | "distinct" | "sort", [list]) => self.parts(site, list)?,
                ("concat" | "setunion", lists) => self.all_parts(site, lists)?,
                ("flatten", [Expr { kind: ExprKind::Tuple(lists), .. }]) if lists.iter().all(is_plainly_a_list) => {
                    self.all_parts(site, lists)?
                }
                ("compact", [Expr { kind: ExprKind::Tuple(ids), .. }])
                    if ids.iter().all(|id| is_attribute(site, id)) =>
                {
                    vec![self.object(site, ids)]
                }
                ("compact", _) => return None,
                _ => vec![self.by_position(site, expr)],
            },
            ExprKind::Tuple(items) => vec![self.object(site, items)],
            ExprKind::For(it) if it.key.is_none() => vec![self.iteration(site, it)?],
            ExprKind::Conditional(it) => {
                let (then, otherwise) = (self.parts(site, &it.then)?, self.parts(site, &it.otherwise)?);
                vec![format!("{} ? {} : {}", site.text(it.condition.span), merged(then), merged(otherwise))]
            }
            _ => match site.definition(expr) {
                Some(definition) => self.through(site, expr, definition)?,
                None => vec![self.splat(site, expr).unwrap_or_else(|| self.by_position(site, expr))],
            },
        })
    }

    fn all_parts<'a>(&mut self, site: Site<'a>, lists: &'a [Expr]) -> Option<Vec<String>> {
        lists.iter().map(|list| self.parts(site, list)).collect::<Option<Vec<_>>>().map(|parts| parts.concat())
    }

    /// A local or a module input is rewritten where it is defined, if nothing else reads it.
    fn through<'a>(
        &mut self,
        site: Site<'a>,
        name: &'a Expr,
        (home, value): (Site<'a>, &'a Expr),
    ) -> Option<Vec<String>> {
        self.definitions = Some(self.definitions + 1).filter(|&count| count <= MAX_DEFINITIONS)?;
        let (declared, _) = site.target(name)?;
        let is_shared = site.uses(&declared.name()).len() > 1;
        if !is_computed(site, name) || (is_shared && declared.local.is_none()) {
            return Some(vec![self.by_position(site, name)]);
        } else if is_shared {
            return self.parts(home, value);
        }
        let map = merged(self.parts(home, value)?);
        self.fix.replace_sharing_block(home, value.span, map);
        if declared.local.is_none() {
            self.retype(declared)?;
        }
        Some(vec![site.text(name.span).to_owned()])
    }

    fn retype(&mut self, variable: Site) -> Option<()> {
        if let Some(ExprKind::Call(collection)) = variable.value("type").map(|it| &it.kind) {
            self.fix.replace(variable, collection.name.span, "map");
        }
        match variable.value("default").map(|default| (default.span, &default.kind)) {
            Some((span, ExprKind::Tuple(items))) if items.is_empty() => self.fix.replace(variable, span, "{}"),
            None | Some((_, ExprKind::Null)) => {}
            Some(_) => return None,
        }
        Some(())
    }

    fn object<'a>(&mut self, site: Site<'a>, items: &'a [Expr]) -> String {
        let mut entries = Vec::new();
        for item in items {
            let key = if is_computed(site, item) {
                self.weigh_repeats(site, item, item);
                let instance = split_reference(item.unwrapped()).and_then(|(_, steps)| match &steps.first()?.kind {
                    StepKind::Index(key) => Some(site.text(key.span).trim_matches('"').to_owned()),
                    _ => None,
                });
                let wish = instance.iter().fold(name_for(site, item), |name, key| format!("{name}/{key}"));
                object_key(&self.key(site, item, wish, false, instance))
            } else if let Some(text) = item.as_str() {
                // A known member keeps its key, and so its instance.
                self.keys.push(text.to_owned());
                object_key(text)
            } else {
                format!("({})", site.text(item.span))
            };
            entries.push(format!("{key} = {}", site.text(item.span)));
        }
        objects(&entries)
    }

    fn iteration<'a>(&mut self, site: Site<'a>, it: &'a For) -> Option<String> {
        let collection = if it.key_name.is_some() { &it.collection } else { without_values(&it.collection) };
        let is_taken = |name: &str| {
            site.text(it.value_name.span.to(it.condition.as_ref().unwrap_or(&it.value).span)).contains(name)
        };
        let unused = || ["key", "position", "entry_key"].into_iter().find(|name| !is_taken(name));
        let key_name = it.key_name.as_ref().map(|name| name.text.as_str()).or_else(unused)?;
        let filter = it.condition.as_ref().map(|condition| format!(" if {}", site.text(condition.span)));
        // In `for name in var.names : group[name].id` the name is a better key than its position.
        let is_by_name =
            it.key_name.is_none() && !is_computed(site, collection) && is_indexed_by(&it.value, &it.value_name.text);
        let (names, key, source) = match is_by_name {
            true => (it.value_name.text.to_string(), it.value_name.text.as_str(), &it.value),
            false => (format!("{key_name}, {}", it.value_name.text), key_name, collection),
        };
        self.weigh_repeats(site, source, it.key.as_ref().unwrap_or(&it.value));
        let key = self.key_template(site, source, key);
        let (collection, value) = (site.text(collection.span), site.text(it.value.span));
        Some(format!("{{ for {names} in {collection} : {key} => {value}{} }}", filter.unwrap_or_default()))
    }

    /// `group[*].id` or `values(group)[*].id`.
    fn splat<'a>(&mut self, site: Site<'a>, expr: &'a Expr) -> Option<String> {
        let ExprKind::Traversal(base, steps) = &expr.kind else { return None };
        let (last, before) = steps.split_last()?;
        let StepKind::Splat(each) = &last.kind else { return None };
        let rest = site.text(each.first()?.span.to(each.last()?.span));
        let (source, collection) = match before.last() {
            Some(step) => (expr, expr.span.to(step.span)),
            None => (without_values(base), without_values(base).span),
        };
        // A splat wraps a single object in a list, which a `for` does not.
        let is_single =
            |(block, _): (Site, _)| block.local.is_none() && block.value("count").or(block.value("for_each")).is_none();
        if before.len() == 1 && site.target(expr).is_some_and(is_single) {
            return None;
        }
        self.weigh_repeats(site, source, expr);
        let key = self.key_template(site, source, "key");
        Some(format!("{{ for key, item in {} : {key} => item{rest} }}", site.text(collection)))
    }

    /// A set drops equal values and a map does not. Several subnets can have one `vpc_id`, which is not their own.
    fn weigh_repeats<'a>(&mut self, site: Site<'a>, source: &'a Expr, element: &Expr) {
        let Some((resource, _)) = site.target(source.unwrapped()) else { return };
        let Some(attribute) = last_attribute(element.unwrapped()) else { return };
        let is_written = resource.block.kind.text == "resource" && resource.value(attribute).is_some();
        let names_it = *naming_attributes(resource.block.label(0).unwrap_or_default()) == [attribute];
        if is_written && !names_it {
            self.fix.risk(format!("Where several have the same `{attribute}`, the map makes an instance for each."));
        }
    }

    fn by_position<'a>(&mut self, site: Site<'a>, list: &'a Expr) -> String {
        let text = site.text(list.span);
        if !is_computed(site, list) {
            return format!("{{ for id in toset({text}) : id => id }}");
        }
        self.fix.risk(format!(
            "The keys from `{text}` are positions, so removing or inserting an element changes the later instances."
        ));
        format!("{{ for index, id in {text} : {} => id }}", self.key_template(site, list, "index"))
    }

    fn key_template<'a>(&mut self, site: Site<'a>, source: &'a Expr, variable: &str) -> String {
        let prefix = literal(&self.key(site, source, name_for(site, source), true, None));
        format!("{}/${{{variable}}}\"", prefix.trim_end_matches('"'))
    }

    fn key<'a>(
        &mut self,
        site: Site<'a>,
        source: &'a Expr,
        wish: String,
        iterated: bool,
        instance: Option<String>,
    ) -> String {
        let clashes = |key: &String| {
            self.keys.iter().any(|taken| {
                taken == key || taken.starts_with(&format!("{key}/")) || key.starts_with(&format!("{taken}/"))
            })
        };
        let mut candidates = std::iter::once(wish.clone()).chain((2..).map(|number| format!("{number}-{wish}")));
        let key = candidates.find(|key| !clashes(key)).unwrap_or_default();
        self.keys.push(key.clone());
        if let Some((name, _)) = split_reference(source.unwrapped()) {
            let is_resource = is_attribute(site, source.unwrapped());
            self.sources.push(Source { block: site.symbol(&name), key: key.clone(), iterated, is_resource, instance });
        }
        key
    }
}

fn is_plainly_a_list(expr: &Expr) -> bool {
    match &expr.kind {
        ExprKind::Tuple(_) | ExprKind::For(_) => true,
        ExprKind::Traversal(_, steps) => steps.iter().any(|step| matches!(step.kind, StepKind::Splat(_))),
        _ => false,
    }
}

fn is_attribute<'a>(site: Site<'a>, expr: &'a Expr) -> bool {
    site.target(expr).is_some_and(|(target, _)| target.block.kind.text == "resource")
}

/// Whether an expression draws on a resource or a module. What a data source gives is known while planning.
fn is_computed<'a>(site: Site<'a>, expr: &'a Expr) -> bool {
    let graph = &site.cx.model.graph;
    let is_late = |trail: &Trail| match trail.origin {
        Origin::Block(reference) => graph[reference.target].kind == NodeKind::Resource,
        Origin::Unseen(_) => true,
        Origin::Call { .. } | Origin::Leaf(_) => false,
    };
    let mut found = false;
    expr.walk(&mut |part| {
        let Some((target, _)) = site.target(part) else { return };
        found |= match target.block.kind.text.as_str() {
            "resource" | "module" => true,
            "data" => false,
            _ => target.node().is_some_and(|node| graph.trace(node, "value").iter().any(is_late)),
        };
    });
    found
}

/// The name of the first thing that an expression refers to.
fn name_for<'a>(site: Site<'a>, expr: &'a Expr) -> String {
    let mut name = None;
    expr.walk(&mut |part| name = name.take().or_else(|| Some(site.target(part)?.0.name())));
    name.as_deref().and_then(|name| name.rsplit('.').next()).unwrap_or("id").to_owned()
}

/// An existing instance has an id as its key. The instance that has this id tells the new key.
fn move_instances(fix: &mut Fix, site: Site, sources: &[Source]) {
    let model = site.cx.model;
    if !model.evidence().shows_unchanged() || site.block.kind.text == "module" {
        if site.block.kind.text != "data" {
            fix.risk(
                "Instances that already exist have ids as keys, and would be destroyed and created again. \
                 With `--plan` and a plan as JSON, whyplan adds `moved` blocks for a resource's instances.",
            );
        }
        return;
    }
    if site.block.kind.text != "data" {
        fix.rely_on_state(site.cx, "destroy and create the instances of another state, whose keys are other ids");
    }
    let existing = |block: &str| model.of_block(block).iter().map(|&id| &model[id]).filter(|it| !it.before().is_null());
    let new_key = |id: &str| {
        sources.iter().find_map(|source| {
            let has_id = |value: &Value| value.as_str() == Some(id);
            let mut owners = existing(&source.block).filter(|owner| owner.before().children().any(has_id));
            let own_key = match owners.next().filter(|_| owners.next().is_none())?.address.key() {
                Key::Name(name) => Some(name.to_string()),
                Key::Index(index) => Some(index.to_string()),
                Key::None | Key::Any => None,
            };
            match source.iterated {
                true => Some(format!("{}/{}", source.key, own_key?)),
                false => (source.instance == own_key).then(|| source.key.clone()),
            }
        })
    };
    let mut targets = Vec::new();
    for instance in existing(&site.symbol(&site.name())).filter(|it| it.address.is_managed()) {
        let Key::Name(old) = instance.address.key() else { continue };
        match new_key(old).map(|new| instance.address.with_key(Key::Name(new.into()))) {
            Some(new) if instance.address.module().contains('[') || targets.contains(&new) => {
                fix.risk(format!("`{}` would be destroyed and created again as `{new}`.", instance.address));
            }
            Some(new) => {
                fix.moved(site, instance.address.as_str(), new.as_str());
                targets.push(new);
            }
            None => {
                fix.risk(format!("`{}` is destroyed and created again if its key is a computed id.", instance.address))
            }
        }
    }
}
