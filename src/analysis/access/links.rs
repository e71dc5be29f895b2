//! Reads the grants that one resource holds, as data/grants.tsv describes them.

use std::rc::Rc;

use super::document::{actions_as_policy, is_default};
use super::exclusive::Extent;
use super::google;
use super::holders::{Holder, Holders, PER_ACCOUNT, handle};
use super::values::{Pair, Side, Values, hides};
use crate::analysis::changed::is_unknown_block;
use crate::analysis::keys;
use crate::analysis::location::is_qualified;
use crate::catalog::grants::{Cell, Claim, Gives, GrantRow};
use crate::catalog::{self, AttributeKind};
use crate::model::{Action, InstanceId};
use crate::policy::Item;
use crate::value::{SortedMap, Text, Timing, Value, first_name};

/// Lists in several arguments multiply. No real resource comes near this.
const MAX_LINKS: usize = 100_000;

/// Where and when a grant holds. Null stands for everywhere and always.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Scope {
    pub on: Item,
    pub condition: Value,
}

impl Default for Scope {
    fn default() -> Scope {
        Scope { on: handle(&Value::Null), condition: Value::Null }
    }
}

/// One real grant of a holder. Two resources that give equal ones mean the same thing in the cloud.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Grant {
    pub kind: &'static str,
    pub gives: Gives,
    /// Null for a document, which is told apart by its slot.
    pub name: Item,
    pub scope: Scope,
    pub slot: Value,
}

impl Grant {
    /// The policy, role or group that comes with it.
    pub fn target(&self, holder: &Holder) -> Option<Holder> {
        let kind = self.gives.target()?;
        Some(Holder { kind, name: self.name.clone(), account: holder.account.clone().filter(|_| kind == "group") })
    }
}

/// What a resource has of one row, on one side of the apply. The value is the document, or null.
pub type Links = SortedMap<(Holder, Grant), Value>;

pub struct Reader<'q, 'a> {
    values: &'q Values<'q, 'a>,
    holders: &'q Holders<'q, 'a>,
    id: InstanceId,
    row: &'static GrantRow,
    /// The attributes that the row reads.
    object: Pair<Value>,
}

impl<'q, 'a> Reader<'q, 'a> {
    pub fn new(
        values: &'q Values<'q, 'a>,
        holders: &'q Holders<'q, 'a>,
        id: InstanceId,
        row: &'static GrantRow,
    ) -> Self {
        let mut reader = Reader { values, holders, id, row, object: Pair::default() };
        let mut names: Vec<Text> = row.attributes().map(Text::from).collect();
        if row.on.paths == ["*"] {
            names.extend(google::arguments(values.analysis.model, id));
        }
        let pairs: Vec<_> = names.into_iter().map(|name| (reader.attribute(&name), name)).collect();
        reader.object =
            Pair::of(|side| Value::map(pairs.iter().map(|(pair, name)| (name.clone(), pair[side].clone()))));
        reader
    }

    fn attribute(&self, name: &str) -> Pair<Value> {
        let (model, row) = (self.values.analysis.model, self.row);
        let (instance, mut pair) = (&model[self.id], self.values.of(self.id, name));
        if self.values.planned(self.id, name).before.is_hidden()
            && pair.before.as_str().is_none()
            && let Some(part) = self.in_id(name)
        {
            pair = Pair::of(|_| part.into());
        }
        // An update in place is of the same object, however its name is spelled.
        let names_object = row.holder.paths.contains(&name) || row.on.paths.contains(&name);
        let is_slot = row.gives.is_document() || row.grant.paths == ["id"];
        if instance.action() == Action::Update && names_object && is_slot {
            pair.after = pair.before.clone();
        }
        if row.claim == Claim::Copy && name == self.list() && self.is_left_to_provider(name, &pair) {
            pair.after = Value::Null;
        }
        let is_optional = [&row.grant, &row.on].iter().any(|cell| cell.optional && cell.paths.contains(&name));
        let is_computed =
            catalog::attribute_kind(instance.resource_type(), name) == Some(AttributeKind::OptionalComputed);
        if is_optional && is_computed && self.is_left_to_provider(name, &pair) {
            pair.after = Value::Null;
        }
        pair
    }

    fn in_id(&self, argument: &str) -> Option<&'a str> {
        self.row.in_id(self.values.analysis.model[self.id].before().get("id").as_str()?, argument)
    }

    /// The attribute that holds the grants, as opposed to those that name the resource.
    pub fn list(&self) -> &'static str {
        let own = |cell: &Cell| cell.paths.first().copied();
        let is_by_holder = matches!(self.row.gives, Gives::Membership(_) | Gives::Itself);
        first_name(
            self.row.block.or(own(if is_by_holder { &self.row.holder } else { &self.row.grant })).unwrap_or_default(),
        )
    }

    /// Whether a new object leaves the attribute unwritten, so that it starts without those grants.
    fn is_left_to_provider(&self, name: &str, pair: &Pair<Value>) -> bool {
        let (analysis, instance) = (self.values.analysis, &self.values.analysis.model[self.id]);
        let after = instance.after().get(name);
        let is_open =
            instance.action().creates() && ((after.is_unknown() && !after.is_hidden()) || is_unknown_block(after));
        // Text does not say whether it is written. A policy that the old object had may well be.
        let may_be_written = || {
            self.row.block.is_none()
                && self.row.gives.is_document()
                && !pair.before.is_blank()
                && !is_default(&pair.before)
        };
        is_open
            && analysis.predictions().of_attribute(self.id, name).is_none()
            && !analysis.model.is_written(self.id, name).unwrap_or_else(may_be_written)
    }

    /// Whether a text plan hides who or what some of the grants are for.
    pub fn hides_grants(&self) -> bool {
        let mut lists =
            [&self.row.holder, &self.row.grant].into_iter().flat_map(|cell| &cell.paths).chain(&self.row.block);
        let hides_items = |value: &Value| value.items().iter().any(Value::is_hidden);
        let is_optional = self.row.holder.optional || self.row.grant.optional || self.row.claim == Claim::Copy;
        lists.any(|path| {
            let value = self.object.before.get(first_name(path));
            hides_items(value)
                || value.embedded_json().is_some_and(|json| json.children().any(hides_items))
                || (is_optional && first_name(path) == self.list() && value.is_hidden())
        })
    }

    /// The attribute that lists the new grants, and why it cannot be seen, if it cannot. A document tells that itself.
    pub fn unseen_list(&self) -> Option<(&'static str, &'static str)> {
        let blocks = self.row.block.filter(|_| self.row.gives != Gives::Actions).map(first_name);
        let names =
            [&self.row.holder, &self.row.grant].into_iter().flat_map(|cell| &cell.paths).map(|path| first_name(path));
        blocks.into_iter().chain(names.filter(|_| !self.row.gives.is_document())).find_map(|name| {
            let (before, after) = (self.object.before.get(name), self.object.after.get(name));
            let is_list = Some(name) == blocks || before.as_items().is_some();
            match after {
                _ if before == after => None,
                Value::Secret(_) => Some((name, "is sensitive")),
                Value::Unknown(_) if is_list => Some((name, "is not known until apply")),
                _ => None,
            }
        })
    }

    /// Whether an argument that the row needs is unset, as when a type can give access in a way that the row lacks.
    pub fn lacks_a_part(&self, side: Side) -> bool {
        if self.row.claim != Claim::Listed || self.row.gives.is_document() || self.row.grant.optional {
            return false;
        }
        let is_unset = |path: &&str| {
            let value = self.object[side].get(first_name(path));
            !path.starts_with('.') && (value.is_null() || value.as_str() == Some(""))
        };
        [&self.row.holder, &self.row.grant].iter().any(|cell| !cell.optional && cell.paths.iter().all(is_unset))
    }

    /// Whether a policy changes on an object whose name the input lacks.
    pub fn changes_a_nameless_policy(&self) -> bool {
        let policy = Pair::of(|side| self.object[side].get(self.list()));
        let is_written = |policy: &Value| policy.as_str().is_some_and(|text| !text.is_empty()) && !is_default(policy);
        let is_nameless = |side| self.read(&self.row.holder, side, &self.object[side]).is_empty();
        self.row.gives.is_document()
            && policy.before != policy.after
            && Side::BOTH.into_iter().any(|side| is_written(policy[side]) && is_nameless(side))
    }

    /// Whether the holder or the target is another one after the apply.
    pub fn is_retargeted(&self) -> bool {
        let paths = [&self.row.holder, &self.row.grant, &self.row.on].into_iter().flat_map(|cell| &cell.paths);
        let mut names = paths.map(|path| first_name(path)).filter(|name| *name != self.list());
        names.any(|name| self.object.before.get(name) != self.object.after.get(name))
    }

    pub fn links(&self) -> Pair<Rc<Links>> {
        let before = Rc::new(self.links_on(Side::Before));
        let is_same = self.values.exists(self.id, Side::Before) == self.values.exists(self.id, Side::After)
            && self.object.before == self.object.after;
        Pair { after: if is_same { Rc::clone(&before) } else { Rc::new(self.links_on(Side::After)) }, before }
    }

    fn links_on(&self, side: Side) -> Links {
        let (row, object, mut links) = (self.row, &self.object[side], Vec::new());
        let is_off = row.unless.is_some_and(|(name, off)| object.get(name).as_str() == Some(off));
        if !self.values.exists(self.id, side) || is_off {
            return Links::default();
        }
        let blocks = row.block.map_or_else(|| vec![object.clone()], |path| keys::values_at(object, path));
        if row.gives == Gives::Actions {
            let policy =
                actions_as_policy(&blocks, row.grant.paths.first().map_or("", |path| path.trim_start_matches('.')));
            let grant = self.grant(&Value::Null, Scope::default(), Value::Null);
            return self
                .holders_in(side, object)
                .into_iter()
                .map(|holder| ((holder, grant.clone()), policy.clone()))
                .collect::<Vec<_>>()
                .into();
        }
        for block in blocks.iter().filter(|block| !block.is_hidden()) {
            let scope = self.scope(side, block);
            let holders = self.holders_in(side, block);
            let mut slots = self.read(&row.slot, side, block);
            // A row without a grant lists its slots, and that list may be empty.
            if slots.is_empty() && (row.slot.paths.is_empty() || !row.grant.paths.is_empty()) {
                slots.push(Value::Null);
            }
            let grants =
                if row.grant.paths.is_empty() { vec![Value::Null] } else { self.read(&row.grant, side, block) };
            let pairs = grants.iter().flat_map(|grant| slots.iter().map(move |slot| (grant, slot)));
            let all = pairs.flat_map(|pair| holders.iter().map(move |holder| (holder, pair)));
            let room = MAX_LINKS.saturating_sub(links.len());
            if links.is_empty() {
                links.reserve_exact(holders.len().saturating_mul(grants.len()).saturating_mul(slots.len()).min(room));
            }
            for (holder, (value, slot)) in all.take(room) {
                let (name, document) =
                    if row.gives.is_document() { (Value::null(), value) } else { (value, Value::null()) };
                links.push(((holder.clone(), self.grant(name, scope.clone(), slot.clone())), document.clone()));
            }
        }
        links.into()
    }

    /// The holder, grant and target whose other grants the resource would remove, even where it lists none itself.
    pub fn extent(&self, side: Side) -> Option<Extent> {
        let object = &self.object[side];
        let name =
            if self.row.claim == Claim::Grant { self.read(&self.row.grant, side, object).pop()? } else { Value::Null };
        let holder = matches!(self.row.claim, Claim::Holder | Claim::Copy).then(|| self.holders_in(side, object).pop());
        let scope = if self.row.claim == Claim::Target {
            Scope { on: self.on(side, object), condition: Value::Null }
        } else {
            self.scope(side, object)
        };
        Some((holder.flatten(), self.grant(&name, scope, Value::Null)))
    }

    fn holders_in(&self, side: Side, block: &Value) -> Vec<Holder> {
        let names = self.read(&self.row.holder, side, block);
        names.iter().map(|name| self.in_its_region(self.holders.named(self.row.holder.kind, name, self.id))).collect()
    }

    /// A policy on a repository or a permission on a function holds only for the one in its own account and region.
    fn in_its_region(&self, holder: Holder) -> Holder {
        let analysis = self.values.analysis;
        let is_on_a_resource = matches!(self.row.gives, Gives::ResourceDocument { .. }) || holder.kind == "aws";
        if !is_on_a_resource || PER_ACCOUNT.contains(&holder.kind) {
            return holder;
        }
        let is_regional = catalog::scope(analysis.model[self.id].resource_type()) == catalog::Scope::Region;
        let is_bare = holder.kind == "aws" || holder.name.written.as_str().is_some_and(|name| !is_qualified(name));
        if is_regional && is_bare { Holder { account: self.holders.region_of(self.id), ..holder } } else { holder }
    }

    fn grant(&self, name: &Value, scope: Scope, slot: Value) -> Grant {
        let (kind, gives) = (self.row.grant.kind, self.row.gives);
        let target = gives.target().filter(|_| !name.is_null());
        let name = target.map_or_else(|| handle(name), |target| self.holders.named(target, name, self.id).name);
        Grant { kind, gives, name, scope, slot }
    }

    fn at(&self, path: &str, side: Side, block: &Value) -> Vec<Value> {
        path.strip_prefix('.')
            .map_or_else(|| keys::values_at(&self.object[side], path), |inner| keys::values_at(block, inner))
    }

    /// The values of a cell. One that cannot be seen is a term, and hidden elements of a list are left out.
    fn read(&self, cell: &Cell, side: Side, block: &Value) -> Vec<Value> {
        let found = |side| {
            cell.paths.iter().map(move |path| (*path, self.at(path, side, block))).filter(|(_, all)| !all.is_empty())
        };
        let is_known = |(_, all): &(&str, Vec<Value>)| !all.iter().any(Value::is_unknown);
        // Of a role's name and id, text hides the one that stays and shows the other as unknown.
        let stays = found(side).any(|(_, all)| all.iter().all(Value::is_hidden));
        let chosen = found(side).find(is_known).or_else(|| found(Side::Before).find(is_known).filter(|_| stays));
        let Some((path, all)) = chosen.or_else(|| found(side).next()) else { return Vec::new() };
        let whole = path.strip_prefix('.').map_or_else(|| self.object[side].get(path), |inner| block.get(inner));
        let may_be_empty = cell.optional
            || whole.as_items().is_some()
            || (self.row.claim == Claim::Copy && first_name(path) == self.list());
        let is_document = self.row.gives.is_document() && std::ptr::eq(cell, &self.row.grant);
        let named = |value: Value| match value {
            _ if value.is_hidden() && may_be_empty => None,
            _ if is_document || value.identifies() => Some(value),
            _ if value.is_hidden() => Some(self.values.term(self.id, path.trim_start_matches('.'), Timing::Plan)),
            _ => Some(self.values.term(self.id, path.trim_start_matches('.'), Timing::Apply)),
        };
        all.into_iter().filter_map(named).collect()
    }

    fn scope(&self, side: Side, block: &Value) -> Scope {
        let cell = &self.row.condition;
        let mut parts = Vec::new();
        for path in &cell.paths {
            for value in self.at(path, side, block).iter().filter(|value| !hides(value)) {
                let is_expression = path.contains("condition");
                let name = if is_expression { String::new() } else { format!("{} = ", path.trim_start_matches('.')) };
                let value =
                    if value.as_map().is_some() { keys::plain(value).to_string().into() } else { value.clone() };
                parts.extend([if parts.is_empty() { name } else { format!(" and {name}") }.into(), value]);
            }
        }
        Scope { on: self.on(side, block), condition: if parts.is_empty() { Value::Null } else { Value::concat(parts) } }
    }

    fn on(&self, side: Side, block: &Value) -> Item {
        if self.row.on.paths == ["*"] {
            return handle(&google::object_name(self.values, self.id, &self.object[side], self.in_id("_")));
        }
        let name = self.read(&self.row.on, side, block).pop();
        // An optional scope is the root unless it is set.
        let name = name.filter(|name| !self.row.on.optional || name.as_str() != Some("/"));
        name.map_or_else(|| handle(&Value::Null), |name| self.holders.named(self.row.on.kind, &name, self.id).name)
    }
}
