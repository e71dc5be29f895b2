//! Joins `resource_changes`, `prior_state` and `resource_drift` into one instance for each object.

use rustc_hash::FxHashMap;
use serde_json::value::RawValue;

use super::document::{Change, Document, ResourceChange, StateModule, StateResource, decode, parse_address};
use super::objects::ObjectDecoder;
use crate::model::{Action, Drift, Instance, Lazy, Planned, Reason};
use crate::plan::ReadError;
use crate::value::{Address, AttrPath, Key, Mode, Step, Text, Value};

pub fn lower<'a>(document: &Document<'a>, decoder: &mut ObjectDecoder<'a>) -> Result<Vec<Instance>, ReadError> {
    let mut instances = Instances::with_capacity(document.resource_changes().len());
    for (position, entry) in document.resource_changes().iter().enumerate() {
        let address = parse_address(&entry.address, position)?;
        // OpenTofu 1.11 lists each ephemeral resource, which is opened and closed in every run and changes nothing.
        if address.mode() == Mode::Ephemeral {
            continue;
        }
        let planned = planned_change(&address, entry, decoder)?;
        instances.add(address, planned);
    }
    if let Some(state) = &document.prior_state {
        instances.add_state(&state.values.root_module, decoder)?;
    }
    for (position, entry) in document.resource_drift.iter().enumerate() {
        instances.add_drift(&parse_address(&entry.address, position)?, entry, decoder)?;
    }
    // The values of a deferred change are not shown. It is decoded only to learn its secrets, whose copies may be.
    for deferred in &document.deferred_changes {
        if let Some(address) = Address::parse(&deferred.resource_change.address) {
            decoder.decode_change(&address, &deferred.resource_change.change)?;
        }
    }
    Ok(instances.all)
}

/// The instances so far, indexed so that the state and the drift can be joined to them in linear time.
struct Instances {
    all: Vec<Instance>,
    /// Positions in `all` of the objects that are not deposed.
    current: FxHashMap<Address, usize>,
    /// Positions in `all`, by address and deposed key.
    deposed: FxHashMap<(Text, Text), usize>,
}

impl Instances {
    fn with_capacity(capacity: usize) -> Instances {
        Instances { all: Vec::with_capacity(capacity), current: FxHashMap::default(), deposed: FxHashMap::default() }
    }

    fn add(&mut self, address: Address, planned: Planned) {
        match &planned.deposed {
            Some(key) => self.deposed.insert((address.as_str().into(), key.clone()), self.all.len()),
            None => self.current.insert(address.clone(), self.all.len()),
        };
        self.all.push(Instance::from_plan(address, planned));
    }

    fn find(&mut self, address: &str, deposed_key: Option<&Text>) -> Option<&mut Planned> {
        let position = match deposed_key {
            Some(key) => self.deposed.get(&(address.into(), key.clone())),
            None => self.current.get(address),
        };
        self.all.get_mut(*position?)?.planned.as_mut()
    }

    /// Gives each change what only the state has, and adds the objects that have no entry among the changes, such as
    /// data sources that were already read.
    fn add_state<'a>(&mut self, module: &StateModule<'a>, decoder: &mut ObjectDecoder<'a>) -> Result<(), ReadError> {
        for (position, resource) in module.resources.iter().enumerate() {
            let address = full_state_address(&module.address, resource)?;
            let depends_on = Some(resource.depends_on.to_vec());
            if let Some(planned) = self.find(&address, resource.deposed_key.as_ref()) {
                planned.depends_on = depends_on;
                // Terraform gave no reasons before 0.15.
                if resource.tainted && planned.action.is_replace() && planned.reason.is_none() {
                    planned.reason = Some(Reason::Tainted);
                }
                continue;
            }
            let address = parse_address(&address, position)?;
            let unchanged = Planned {
                before: decoder.decode_lazily(&address, resource.values, &[resource.sensitive_values])?,
                after: decoder.decode_lazily(&address, resource.values, &[resource.sensitive_values])?,
                depends_on,
                deposed: resource.deposed_key.clone(),
                ..Planned::default()
            };
            self.add(address, unchanged);
        }
        for child in &module.child_modules {
            self.add_state(child, decoder)?;
        }
        Ok(())
    }

    /// In an entry of `resource_drift`, `before` is the object as the last apply saved it, and `after` as it is now.
    fn add_drift<'a>(
        &mut self,
        address: &Address,
        entry: &ResourceChange<'a>,
        decoder: &mut ObjectDecoder<'a>,
    ) -> Result<(), ReadError> {
        let change = &entry.change;
        let masks = [change.before_sensitive, change.after_sensitive];
        let saved = decoder.decode_lazily(address, change.before, &masks)?;
        let drift = match action(change) {
            Action::Delete => Some(Drift::Deleted { saved }),
            Action::NoOp => None,
            _ => Some(Drift::Changed { saved }),
        };
        if !self.current.contains_key(address) {
            let before = decoder.decode_lazily(address, change.after, &masks)?;
            let after = decoder.decode_lazily(address, change.after, &masks)?;
            self.add(address.clone(), Planned { before, after, ..Planned::default() });
        }
        if let Some(planned) = self.find(address.as_str(), None) {
            planned.drift = drift;
            if planned.moved_from.is_none() {
                planned.moved_from = moved_from(entry);
            }
        }
        Ok(())
    }
}

/// In 0.12, the address of a resource in the state lacks its module and its key.
fn full_state_address(module: &str, resource: &StateResource<'_>) -> Result<Text, ReadError> {
    let mut address = resource.address.clone();
    if !module.is_empty() && !address.starts_with("module.") {
        address = format!("{module}.{address}").into();
    }
    if address.ends_with(']') {
        return Ok(address);
    }
    let key = match decode(resource.index)? {
        Value::String(name) => Key::Name(name),
        Value::Number(index) => index.as_str().parse().map_or(Key::None, Key::Index),
        _ => return Ok(address),
    };
    Ok(format!("{address}{key}").into())
}

fn planned_change<'a>(
    address: &Address,
    entry: &ResourceChange<'a>,
    decoder: &mut ObjectDecoder<'a>,
) -> Result<Planned, ReadError> {
    let change = &entry.change;
    let action = action(change);
    let (before, after) = if action == Action::NoOp {
        let masks = [change.before_sensitive, change.after_sensitive];
        (decoder.decode_lazily(address, change.before, &masks)?, decoder.decode_lazily(address, change.after, &masks)?)
    } else {
        decoder.decode_change(address, change)?
    };
    Ok(Planned {
        action,
        reason: entry.action_reason.as_ref().map(reason),
        before,
        after,
        identity: identity(change),
        replace_paths: decode(change.replace_paths)?.items().iter().map(replace_path).collect(),
        moved_from: moved_from(entry),
        imported: change.importing.as_ref().map(|import| import.id.clone().unwrap_or_default()),
        deposed: entry.deposed.clone().filter(|key| !key.is_empty()),
        ..Planned::default()
    })
}

/// The resource identity, which providers report since Terraform 1.12.
fn identity(change: &Change<'_>) -> Lazy {
    let Some(raw) = change.before_identity else { return Lazy::default() };
    let text = raw.get().to_owned();
    Lazy::later(move || Value::from_json(&text).unwrap_or_default())
}

fn moved_from(entry: &ResourceChange<'_>) -> Option<Address> {
    let previous = entry.previous_address.as_ref()?;
    if *previous == entry.address { None } else { Address::parse(previous) }
}

/// Reads one of `replace_paths`, such as `["ebs_block_device", 0, "volume_size"]`.
fn replace_path(steps: &Value) -> AttrPath {
    let mut path = Vec::new();
    for step in steps.items() {
        // An element of a set is named by its whole value, which may hold a secret and is no place to point at.
        if step.to_text().is_none() {
            break;
        }
        let text = step.bare();
        path.push(match text.parse() {
            Ok(index) if matches!(step, Value::Number(_)) => Step::Index(index),
            _ => Step::Name(text.into()),
        });
    }
    AttrPath(path)
}

fn action(change: &Change<'_>) -> Action {
    let words: Vec<&str> = change.actions.iter().map(Text::as_str).collect();
    match words[..] {
        ["no-op"] => Action::NoOp,
        [] | [""] if has_equal_sides(change) => Action::NoOp,
        ["create"] => Action::Create,
        ["update"] => Action::Update,
        ["delete"] => Action::Delete,
        ["read"] => Action::Read,
        ["forget"] => Action::Forget,
        ["create", "delete"] => Action::Replace { create_first: true, keeps_old: false },
        ["create", "forget"] => Action::Replace { create_first: true, keeps_old: true },
        ["delete", "create"] => Action::Replace { create_first: false, keeps_old: false },
        ["forget", "create"] => Action::Replace { create_first: false, keeps_old: true },
        _ => Action::Unrecognised,
    }
}

fn has_equal_sides(change: &Change<'_>) -> bool {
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
