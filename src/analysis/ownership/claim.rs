//! Turns an instance and a catalog row into claims.

use smallvec::smallvec;

use super::member::{Member, Members};
use super::wording::Advice;
use crate::analysis::keys::{self, Tuple};
use crate::analysis::{Analysis, names};
use crate::catalog::{self, AttributeKind, ClaimRow, Handles, Mode, Part, When};
use crate::model::{Guard, InstanceId, Model};
use crate::value::{Address, AttrPath, Operator, Term, Text, Value, first_name};

/// Arguments that put a resource in another region or project than its provider's.
const PLACE_ARGUMENTS: [&str; 2] = ["region", "project"];

/// One set of one real object.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Target {
    set: (&'static str, &'static str),
    /// The account and the region, for a name that is unique only there.
    pub place: Vec<Value>,
    pub name: Tuple,
}

impl Target {
    pub fn identifies(&self) -> bool {
        self.name.iter().chain(&self.place).all(Value::identifies)
    }

    /// Whether the name means this object in any root module.
    pub fn is_global(&self) -> bool {
        self.place.is_empty() && !self.name.is_empty() && self.name.iter().all(Value::is_known)
    }
}

/// What one row claims for one instance, before its members are worked out.
pub struct Stake {
    pub id: InstanceId,
    pub row: &'static ClaimRow,
    /// Each with the resource in this model that it is.
    pub targets: Vec<(Target, Option<InstanceId>)>,
    is_certain: bool,
}

impl Stake {
    pub fn new(analysis: &Analysis, id: InstanceId, row: &'static ClaimRow) -> Option<Stake> {
        let model = analysis.model;
        let is_certain = holds(model, id, row)?;
        let target = |name: Tuple| {
            let (name, creator) = match name.first().and_then(Value::as_map) {
                _ if row.on_itself => (name, Some(id)),
                Some(_) => canonical_family(analysis, id, name),
                None => canonical(analysis, id, row, name),
            };
            (Target { set: (row.provider(), row.set), place: place(analysis, id, row, &name), name }, creator)
        };
        Some(Stake { id, row, targets: target_names(analysis, id, row).into_iter().map(target).collect(), is_certain })
    }
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub id: InstanceId,
    pub address: Address,
    /// Tells root modules apart when their claims are compared; 0 otherwise.
    pub root: usize,
    pub guard: Guard,
    pub row: &'static ClaimRow,
    pub target: Target,
    /// The resource in this model that is the target.
    pub creator: Option<InstanceId>,
    /// What it lists or adds. A slot has one: its value.
    pub members: Members,
    /// False if the claiming argument may turn out null, or its condition is not known.
    pub is_certain: bool,
    /// False if the list as a whole is unknown, and not just some of its entries.
    pub is_enumerated: bool,
    /// The claiming attributes that have a value.
    lists: Vec<&'static str>,
}

impl Claim {
    /// One claim for each of the targets.
    pub fn all(model: &Model, Stake { id, row, targets, is_certain }: Stake) -> Vec<Claim> {
        let instance = &model[id];
        // Parsing every policy of a large plan is slow, so a slot's value waits for a rival: see `read_slot`.
        let waits = row.mode == Mode::Slot && model.evidence().has_plan();
        let members = Members::new(if waits { Vec::new() } else { members(model, id, row) });
        if members.all().is_empty() && matches!(row.mode, Mode::Additive | Mode::Adjusts) {
            return Vec::new();
        }
        let is_enumerated = claiming_attributes(row).iter().all(|name| !names::argument(model, id, name).is_unknown());
        let lists = filled_attributes(model, id, row);
        let claim = |(target, creator)| {
            let (address, guard) = (instance.address.clone(), instance.guard.clone());
            Claim {
                id,
                address,
                root: 0,
                guard,
                row,
                target,
                creator,
                members: members.clone(),
                is_certain,
                is_enumerated,
                lists: lists.clone(),
            }
        };
        targets.into_iter().map(claim).collect()
    }

    pub fn read_slot(&mut self, model: &Model) {
        if self.row.mode == Mode::Slot && self.members.all().is_empty() {
            self.members = Members::new(members(model, self.id, self.row));
        }
    }

    /// The same claim as another root module sees it.
    pub fn without_terms(&self) -> Claim {
        Claim { members: Members::new(self.members.all().iter().map(Member::without_terms).collect()), ..self.clone() }
    }

    /// Whether one of the two exists whenever the other does.
    pub fn meets(&self, other: &Claim) -> bool {
        self.guard.implies(&other.guard) || other.guard.implies(&self.guard)
    }

    /// The argument that makes the claim, or else the one that lists the members.
    pub fn argument(&self) -> Option<&'static str> {
        self.lists.first().copied().or_else(|| claiming_attributes(self.row).first().copied())
    }

    pub fn advice(&self) -> Advice<'_> {
        Advice { row: self.row, kind: self.address.resource_type(), lists: &self.lists }
    }
}

/// The top-level attributes whose diff would show a fight. None for a slot that the whole resource fills.
pub fn claiming_attributes(row: &ClaimRow) -> names::Attributes {
    match row.attribute {
        Some(path) => smallvec![first_name(path)],
        None => names::attributes_of(&row.member),
    }
}

/// Of the lists that an exclusive resource has, those that it uses or that the plan empties.
pub fn filled_attributes(model: &Model, id: InstanceId, row: &ClaimRow) -> Vec<&'static str> {
    let is_filled = |value: &Value| !value.is_blank() && !value.is_hidden();
    let is_used = |name: &&str| is_filled(&names::argument(model, id, name)) || is_filled(model[id].before().get(name));
    if row.mode == Mode::Exclusive {
        claiming_attributes(row).into_iter().filter(is_used).collect()
    } else {
        Vec::new()
    }
}

/// What can be told without reading a planned value.
pub fn may_claim(model: &Model, id: InstanceId, row: &ClaimRow) -> bool {
    let Some(attribute) = matches!(row.when, When::Set).then(|| claiming_attributes(row).first().copied()).flatten()
    else {
        return true;
    };
    match model.is_written(id, attribute) {
        Some(true) => true,
        // Plan JSON leaves dynamic blocks out and text has no config, but a change to the attribute gives it away.
        _ => model[id].declared.is_none() && model[id].change().is_some(),
    }
}

/// `None` if the row makes no claim for this instance, else whether it is certain to.
fn holds(model: &Model, id: InstanceId, row: &ClaimRow) -> Option<bool> {
    let instance = &model[id];
    if row.mode != Mode::Additive && is_ignored(model, id, row) {
        return None;
    }
    let at = |path: &str| {
        let first = first_name(path);
        let value = names::argument(model, id, first);
        (keys::values_at(&Value::map([(first, value.clone())]), path).first().map(keys::plain), value)
    };
    let is = |path, wanted: &str| match at(path).0 {
        Some(value) if value.is_unknown() => None,
        value => Some(value.is_some_and(|value| value.as_str().is_some_and(|text| catalog::glob(wanted, text)))),
    };
    let verdict = match row.when {
        When::Always => Some(true),
        When::Is(path, wanted) => is(path, wanted),
        When::IsNot(path, wanted) => is(path, wanted).map(|is| !is),
        When::Has(path) => at(path).0.map_or(Some(false), |value| (!may_be_null(&value)).then_some(true)),
        When::Set => {
            let attribute = claiming_attributes(row).first().copied()?;
            let (before, after) = (instance.before().get(attribute), instance.after().get(attribute));
            // A new object starts without the blocks that the provider had read back, whatever the config says.
            let is_reset = instance.action().creates() && after.is_blank();
            let is_changed = before != after && !after.is_unknown() && !after.is_null() && !is_reset;
            match (&instance.declared, model.is_written(id, attribute)) {
                (Some(_), _) => (!may_be_null(&at(attribute).1)).then_some(true),
                (None, _) if is_changed && !(before.is_null() && after.is_blank()) => Some(true),
                (None, Some(true)) => model.node(id)?.argument(attribute)?.is_literal.then_some(true),
                (None, _) => Some(false),
            }
        }
    };
    (verdict != Some(false)).then_some(verdict.is_some())
}

/// A term from a variable or a condition may be null; one that is built or read from a resource is not.
fn may_be_null(value: &Value) -> bool {
    value.as_unknown().is_some_and(|unknown| match unknown.term() {
        Term::Concat(_) | Term::Attribute { .. } | Term::AfterApply => false,
        Term::Call { operator, .. } => {
            !matches!(operator.borrowed(), Operator::Function("jsonencode" | "templatefile" | "format" | "concat"))
        }
        Term::Hidden | Term::Opaque | Term::Input(_) => true,
    })
}

fn is_ignored(model: &Model, id: InstanceId, row: &ClaimRow) -> bool {
    let lifecycle = model.node(id).map(|node| &node.lifecycle);
    let Some(lifecycle) = lifecycle.filter(|lifecycle| !lifecycle.ignore_changes.is_empty()) else { return false };
    let paths = row.attribute.map_or_else(|| claiming_attributes(row), |path| smallvec![path]);
    lifecycle.ignores(&AttrPath::default())
        || (!paths.is_empty() && paths.iter().all(|path| lifecycle.ignores_some_of(path)))
}

fn target_names(analysis: &Analysis, id: InstanceId, row: &ClaimRow) -> Vec<Tuple> {
    let model = analysis.model;
    match row.target.parts.as_slice() {
        // A template holds its parent's plain name, however the argument spells it.
        [Part::Template(pieces)] => {
            let part = |name: &str| {
                let (tuple, _) = canonical(analysis, id, row, vec![names::attribute(model, id, name)]);
                tuple.into_iter().next().unwrap_or_default()
            };
            keys::fill(pieces, part, |_| None).map(|name| vec![name]).into_iter().collect()
        }
        _ if row.on_itself => names::handle_tuples(model, id, &row.target),
        _ => names::argument_tuples(model, id, &row.target),
    }
}

/// A parent has several handles, such as an id and an ARN. Its first stands for all of them.
fn canonical(analysis: &Analysis, id: InstanceId, row: &ClaimRow, name: Tuple) -> (Tuple, Option<InstanceId>) {
    let found = row.parents.iter().find_map(|handles| {
        let &(parent, _) = analysis.named_by(id, handles, &name).first()?;
        Some((vec![names::attribute(analysis.model, parent, handles.key.paths().next()?)], Some(parent)))
    });
    found.unwrap_or((name, None))
}

/// The same for a `google_*_iam_*` resource, whose family's arguments may name the parent by its name or its id.
fn canonical_family(analysis: &Analysis, id: InstanceId, mut name: Tuple) -> (Tuple, Option<InstanceId>) {
    let model = analysis.model;
    let parent = |(family, row): (&Value, &catalog::Parent)| {
        let (argument, given) = row.by.single().map(|argument| (argument, family.get(argument)))?;
        let named = |handles: &Handles| {
            let &(parent, _) = analysis.named_by(id, handles, std::slice::from_ref(given)).first()?;
            Some((parent, handles.key.paths().next()?))
        };
        let (parent, handle) = row.parents.iter().find_map(named)?;
        let entries = family.as_map()?.iter().map(|(key, value)| (key.as_str(), value.clone()));
        Some((Value::map(entries.chain([(argument, names::attribute(model, parent, handle))])), parent))
    };
    let found = name
        .first()
        .and_then(|family| catalog::parents(model[id].resource_type()).find_map(|row| parent((family, row))));
    let creator = found.map(|(family, parent)| {
        name.splice(..1, [family]);
        parent
    });
    (name, creator)
}

fn place(analysis: &Analysis, id: InstanceId, row: &ClaimRow, name: &[Value]) -> Vec<Value> {
    let model = analysis.model;
    let instance = &model[id];
    let is_generated = |value: &Value| names::reference(value).is_some_and(|(address, _)| address.is_managed());
    let has_account = |value: &Value| {
        let account = value.as_str().filter(|text| text.starts_with("arn:")).and_then(|arn| arn.split(':').nth(4));
        account.is_some_and(|account| account.len() == 12)
    };
    let is_whole_family = |value: &Value| {
        let takes_project = catalog::attribute_kind(instance.resource_type(), "project");
        row.target.parts.first() == Some(&Part::Family)
            && value.as_map().is_some_and(|map| {
                takes_project != Some(AttributeKind::OptionalComputed) || map.get("project").is_some()
            })
    };
    let is_unique = |value: &Value| is_generated(value) || has_account(value) || is_whole_family(value);
    if row.global || name.first().is_some_and(is_unique) {
        return Vec::new();
    }
    if analysis.locations.has_several_configurations(id) {
        return analysis.locations.of(id).key();
    }
    let written = |name| Some(names::argument(model, id, name)).filter(|value| !value.is_hidden()).unwrap_or_default();
    PLACE_ARGUMENTS.map(written).into()
}

fn members(model: &Model, id: InstanceId, row: &ClaimRow) -> Vec<Member> {
    let member = |tuple| Member::new(model, model[id].resource_type(), row, tuple);
    let argument = |name| names::argument(model, id, name);
    match row.mode {
        // Its key is the range that it scales in. A range of one value moves nothing.
        Mode::Adjusts => match names::argument_tuples(model, id, &row.member).first().map(Vec::as_slice) {
            Some([least, most]) if least == most && least.identifies() => Vec::new(),
            _ => vec![Member::opaque()],
        },
        Mode::Slot => vec![member(vec![slot_value(model, id, row)])],
        Mode::Exclusive | Mode::Additive if row.member.parts.is_empty() => {
            let lists_nothing = |path: &str| {
                let object = Value::map(claiming_attributes(row).into_iter().map(|name| (name, argument(name))));
                keys::values_at(&object, path).is_empty()
            };
            if row.attribute.is_some_and(lists_nothing) { Vec::new() } else { vec![Member::opaque()] }
        }
        Mode::Exclusive | Mode::Additive => {
            let mut tuples = names::argument_tuples(model, id, &row.member);
            // The provider generates a name or id that the config leaves out.
            if tuples.is_empty() && row.mode == Mode::Additive {
                tuples = names::handle_tuples(model, id, &row.member);
            }
            tuples.into_iter().map(member).collect()
        }
    }
}

/// What a slot's writer puts there: its value argument, or all its arguments but those that name the target.
fn slot_value(model: &Model, id: InstanceId, row: &ClaimRow) -> Value {
    if let [name] = claiming_attributes(row).as_slice() {
        let value = names::argument(model, id, name);
        return keys::plain(&value.embedded_json().unwrap_or(value));
    }
    let instance = &model[id];
    let Some(object) = instance.declared.as_ref().unwrap_or(instance.after()).as_map() else { return Value::opaque() };
    let is_value = |name: &&Text| {
        row.target.paths().all(|path| path != name.as_str())
            && catalog::attribute_kind(instance.resource_type(), name) != Some(AttributeKind::Computed)
    };
    let entries = object.keys().filter(is_value).map(|name| (name.clone(), names::argument(model, id, name)));
    keys::plain(&Value::Map(entries.collect::<crate::value::Map>().with_partial(object.is_partial())))
}
