//! Joins the changes, the drift and the prior state into one instance for each object.

use rustc_hash::FxHashMap;

use super::document::{Change, Document, Name, ResourceChange, StateModule, StateResource};
use super::objects::{Objects, decode};
use super::parse_address;
use super::typed::RawValue;
use crate::model::{Action, Drift, Instance, Lazy, Planned, Reason};
use crate::plan::ReadError;
use crate::value::{Address, AttrPath, Key, Mode, Step, Text, Value};

pub fn lower<'a>(document: &Document<'a>, objects: &mut Objects<'a>) -> Result<Vec<Instance>, ReadError> {
    let (mut entries, count) = (Entries::default(), document.resource_changes.as_ref().map_or(0, Vec::len));
    entries.instances.reserve(count);
    entries.live.reserve(count);
    let changes = || document.resource_changes.iter().flatten();
    // Every rule runs through the addresses, which is faster where they were made together and so lie together.
    let addresses: Vec<_> =
        changes().enumerate().map(|(entry, change)| parse_address(&change.address.0, entry)).collect();
    for (address, change) in addresses.into_iter().zip(changes()) {
        let address = address?;
        // OpenTofu 1.11 lists each ephemeral resource, which is opened and closed in every run and changes nothing.
        if address.mode() == Mode::Ephemeral {
            continue;
        }
        let planned = planned(&address, change, objects)?;
        entries.add(address, planned);
    }
    if let Some(state) = &document.prior_state {
        entries.add_state(&state.values.root_module, objects)?;
    }
    for (entry, drift) in document.resource_drift.iter().enumerate() {
        entries.add_drift(parse_address(&drift.address.0, entry)?, drift, objects)?;
    }
    for deferred in document.deferred_changes.iter().map(|deferred| &deferred.resource_change) {
        // Its values are not shown, but copies of its secrets may be.
        if let Some(address) = Address::parse(&deferred.address.0) {
            objects.changed(&address, &deferred.change)?;
        }
    }
    Ok(entries.instances)
}

#[derive(Default)]
struct Entries {
    instances: Vec<Instance>,
    live: FxHashMap<Address, usize>,
    deposed: FxHashMap<(Text, Text), usize>,
}

impl Entries {
    fn add(&mut self, address: Address, planned: Planned) {
        match &planned.deposed {
            Some(key) => self.deposed.insert((address.as_str().into(), key.clone()), self.instances.len()),
            None => self.live.insert(address.clone(), self.instances.len()),
        };
        self.instances.push(Instance::from_plan(address, planned));
    }

    fn find(&mut self, address: &str, deposed: Option<&Name>) -> Option<&mut Planned> {
        let index = match deposed {
            Some(key) => self.deposed.get(&(address.into(), key.0.clone())),
            None => self.live.get(address),
        };
        self.instances.get_mut(*index?)?.planned.as_mut()
    }

    fn add_state<'a>(&mut self, module: &StateModule<'a>, objects: &mut Objects<'a>) -> Result<(), ReadError> {
        for (entry, resource) in module.resources.iter().enumerate() {
            let address = state_address(&module.address.0, resource)?;
            let depends_on = Some(resource.depends_on.iter().map(|name| name.0.clone()).collect());
            if let Some(planned) = self.find(&address, resource.deposed_key.as_ref()) {
                planned.depends_on = depends_on;
                // Terraform gave no reasons before 0.15.
                if resource.tainted && planned.action.is_replace() && planned.reason.is_none() {
                    planned.reason = Some(Reason::Tainted);
                }
                continue;
            }
            let address = parse_address(&address, entry)?;
            let mut object = || objects.resting(&address, resource.values, [resource.sensitive_values, None]);
            let deposed = resource.deposed_key.as_ref().map(|key| key.0.clone());
            let planned = Planned { before: object()?, after: object()?, depends_on, deposed, ..Planned::default() };
            self.add(address, planned);
        }
        module.child_modules.iter().try_for_each(|child| self.add_state(child, objects))
    }

    fn add_drift<'a>(
        &mut self,
        address: Address,
        entry: &ResourceChange<'a>,
        objects: &mut Objects<'a>,
    ) -> Result<(), ReadError> {
        let masks = [entry.change.before_sensitive, entry.change.after_sensitive];
        let mut object = |raw| objects.resting(&address, raw, masks);
        let saved = object(entry.change.before)?;
        let drift = match action(&entry.change) {
            Action::Delete => Some(Drift::Deleted { saved }),
            Action::NoOp => None,
            _ => Some(Drift::Changed { saved }),
        };
        if self.find(address.as_str(), None).is_none() {
            let (before, after) = (object(entry.change.after)?, object(entry.change.after)?);
            self.add(address.clone(), Planned { before, after, ..Planned::default() });
        }
        if let Some(planned) = self.find(address.as_str(), None) {
            planned.drift = drift;
            planned.moved_from = planned.moved_from.take().or_else(|| moved_from(entry));
        }
        Ok(())
    }
}

/// In 0.12, the address of a resource in the state lacks its module and its key.
fn state_address(module: &str, resource: &StateResource<'_>) -> Result<Text, ReadError> {
    let address = &resource.address.0;
    let lacks_module = !module.is_empty() && !address.starts_with("module.");
    let key = match decode(resource.index.filter(|_| !address.ends_with(']')))? {
        Value::String(name) => Key::Name(name),
        Value::Number(index) => index.as_str().parse().map_or(Key::None, Key::Index),
        _ if !lacks_module => return Ok(address.clone()),
        _ => Key::None,
    };
    Ok(if lacks_module { format!("{module}.{address}{key}") } else { format!("{address}{key}") }.into())
}

fn planned<'a>(address: &Address, entry: &ResourceChange<'a>, objects: &mut Objects<'a>) -> Result<Planned, ReadError> {
    let change = &entry.change;
    let action = action(change);
    let (before, after) = if action == Action::NoOp {
        let mut object = |raw| objects.resting(address, raw, [change.before_sensitive, change.after_sensitive]);
        (object(change.before)?, object(change.after)?)
    } else {
        objects.changed(address, change)?
    };
    Ok(Planned {
        action,
        reason: entry.action_reason.as_ref().map(|name| reason(&name.0)),
        before,
        after,
        identity: identity(change),
        replace_paths: decode(change.replace_paths)?.items().iter().map(path).collect(),
        moved_from: moved_from(entry),
        imported: change.importing.as_ref().map(|import| import.id.as_ref().map(|id| id.0.clone()).unwrap_or_default()),
        deposed: entry.deposed.as_ref().map(|key| key.0.clone()).filter(|key| !key.is_empty()),
        ..Planned::default()
    })
}

fn identity(change: &Change<'_>) -> Lazy {
    let Some(raw) = change.before_identity else { return Lazy::default() };
    let text = raw.get().to_owned();
    Lazy::later(move || Value::from_json(&text).unwrap_or_default())
}

fn moved_from(entry: &ResourceChange<'_>) -> Option<Address> {
    Address::parse(&entry.previous_address.as_ref().filter(|previous| **previous != entry.address)?.0)
}

fn path(steps: &Value) -> AttrPath {
    let step = |step: &Value| match (step, step.bare().parse()) {
        (Value::Number(_), Ok(index)) => Step::Index(index),
        _ => Step::Name(step.bare().into()),
    };
    // An element of a set is named by its whole value, which may hold a secret and is no place to point at.
    AttrPath(steps.items().iter().take_while(|step| step.to_text().is_some()).map(step).collect())
}

fn action(change: &Change<'_>) -> Action {
    let word = |index: usize| change.actions.get(index).map(|name| name.0.as_str());
    match (word(0).unwrap_or_default(), word(1), word(2)) {
        ("no-op", None, _) => Action::NoOp,
        ("", None, _) if is_shown_unchanged(change) => Action::NoOp,
        ("create", None, _) => Action::Create,
        ("update", None, _) => Action::Update,
        ("delete", None, _) => Action::Delete,
        ("read", None, _) => Action::Read,
        ("forget", None, _) => Action::Forget,
        ("create", Some(old @ ("delete" | "forget")), None) => {
            Action::Replace { create_first: true, keeps_old: old == "forget" }
        }
        (old @ ("delete" | "forget"), Some("create"), None) => {
            Action::Replace { create_first: false, keeps_old: old == "forget" }
        }
        _ => Action::Unrecognised,
    }
}

fn is_shown_unchanged(change: &Change<'_>) -> bool {
    change.before.is_some() && change.before.map(RawValue::get) == change.after.map(RawValue::get)
}

fn reason(name: &Text) -> Reason {
    match name.as_str() {
        "replace_because_cannot_update" => Reason::CannotUpdate,
        "replace_because_tainted" => Reason::Tainted,
        "replace_by_request" => Reason::ReplaceRequested,
        "replace_by_triggers" => Reason::ReplaceTriggered,
        "delete_because_no_resource_config" => Reason::NoResourceConfig,
        "delete_because_no_module" => Reason::NoModule,
        "delete_because_wrong_repetition" => Reason::WrongRepetition,
        "delete_because_count_index" => Reason::CountIndex,
        "delete_because_each_key" => Reason::EachKey,
        "delete_because_no_move_target" => Reason::NoMoveTarget,
        "delete_because_enabled_false" => Reason::Disabled,
        "read_because_config_unknown" => Reason::ConfigUnknown,
        "read_because_dependency_pending" => Reason::DependencyPending,
        "read_because_check_nested" => Reason::CheckNested,
        _ => Reason::Other(name.clone()),
    }
}
