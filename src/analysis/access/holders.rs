//! The principals, policies and resources that grants name, and which of them this state manages.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::namespace::Namespace;
use super::values::{Pair, Side, Values};
use crate::analysis::keys;
use crate::catalog::grants::{self, HolderRow};
use crate::model::{Action, Instance, InstanceId};
use crate::policy::{Item, Proof};
use crate::value::{Sameness, Text, Timing, Value, first_name};

/// Kinds whose names repeat from one AWS account to the next.
pub const PER_ACCOUNT: [&str; 3] = ["role", "user", "group"];
/// Objects that share a name are tried this far.
const MAX_NAMESAKES: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Holder {
    pub kind: &'static str,
    pub name: Item,
    pub account: Option<Namespace>,
}

#[derive(Clone, Debug)]
pub struct Managed {
    pub id: InstanceId,
    pub side: Side,
    /// Its usual name.
    name: Value,
}

#[derive(Default)]
struct Index {
    by_handle: FxHashMap<Item, Vec<Managed>>,
    /// Whether a text plan hides the name of some object.
    has_nameless: bool,
}

/// Each kind is indexed when it is first asked for.
pub struct Holders<'q, 'a> {
    values: &'q Values<'q, 'a>,
    by_kind: FxHashMap<&'static str, Vec<(InstanceId, &'static HolderRow)>>,
    indexes: RefCell<FxHashMap<&'static str, Rc<Index>>>,
    /// Whether the input lists everything in the state. A fragment does not, nor does text without its refresh lines.
    sees_whole_state: bool,
    /// Whether resources name different regions in their own arguments.
    spans_regions: bool,
}

impl<'q, 'a> Holders<'q, 'a> {
    pub fn new(values: &'q Values<'q, 'a>) -> Self {
        let model = values.analysis.model;
        let (mut by_kind, mut rows) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::default());
        for (id, instance) in model.instances().filter(|(_, instance)| instance.address.is_managed()) {
            let kind = instance.resource_type();
            if let Some(row) = *rows.entry(kind).or_insert_with(|| grants::holder_row(kind)) {
                by_kind.entry(row.kind).or_default().push((id, row));
            }
        }
        let was_refreshed = || {
            model.instances().any(|(_, instance)| {
                instance.address.is_managed() && instance.planned.is_some() && instance.action() == Action::NoOp
            })
        };
        let evidence = model.evidence();
        let sees_whole_state = evidence.shows_unchanged_resources()
            || (evidence.shows_every_change() && (was_refreshed() || values.analysis.is_destroy_plan()));
        let mut regions = model.instances().filter_map(|(_, instance)| written_region(instance));
        let spans_regions = regions.next().is_some_and(|first| regions.any(|other| other != first));
        Holders { values, by_kind, indexes: RefCell::default(), sees_whole_state, spans_regions }
    }

    /// Where a regional object's name is unique. One provider configuration can reach several regions too.
    pub fn region_of(&self, id: InstanceId) -> Option<Namespace> {
        let analysis = self.values.analysis;
        let configured = Namespace::of_region(analysis, id);
        if configured.is_some() || !self.spans_regions {
            return configured;
        }
        written_region(&analysis.model[id]).map(Namespace::of_written_region)
    }

    /// The holder that an instance means by a name, under its usual name.
    pub fn named(&self, kind: &'static str, name: &Value, by: InstanceId) -> Holder {
        let account = if PER_ACCOUNT.contains(&kind) { Namespace::of_account(self.values.analysis, by) } else { None };
        let item = match kind {
            "aws" => Item::aws_principal(name),
            // Kubernetes tells `ada` from `Ada`.
            "subject" => Item::exact(name),
            _ => handle(name),
        };
        let holder = Holder { kind, name: item, account };
        let usual = match self.managed(&holder).first() {
            Some(managed) => Some(managed.name.clone()),
            None => holder.name.meaning.as_str().and_then(grants::role_with_id).map(Value::from),
        };
        match usual.filter(|usual| usual != name) {
            Some(usual) => Holder { name: handle(&usual), ..holder },
            None => holder,
        }
    }

    /// The role or user of this state that has this ARN.
    pub fn with_arn(&self, arn: &Value) -> Option<Holder> {
        ["role", "user", "provider"].into_iter().find_map(|kind| {
            let found = self.managed(&Holder { kind, name: handle(arn), account: None });
            found.first().map(|managed| self.named(kind, &managed.name, managed.id))
        })
    }

    /// Whether this state has a role or user of the ARN's name, whose own ARN a text plan does not show.
    pub fn may_hide_arn(&self, arn: &str) -> bool {
        let name = handle(&arn.rsplit('/').next().unwrap_or(arn).into());
        let kinds = ["role", "user"].into_iter().filter(|kind| arn.contains(&format!(":{kind}/")));
        let mut namesakes = kinds.flat_map(|kind| self.managed(&Holder { kind, name: name.clone(), account: None }));
        namesakes.any(|namesake| self.values.analysis.model[namesake.id].before().get("arn").is_hidden())
    }

    /// One entry for each side of the apply on which a resource of this state has the name.
    pub fn managed(&self, holder: &Holder) -> Vec<Managed> {
        let index = self.index(holder.kind);
        let is_here = |managed: &&Managed| {
            let Some(wanted) = &holder.account else { return true };
            Namespace::of_region(self.values.analysis, managed.id)
                .is_none_or(|own| own.compare(wanted) == Sameness::Same)
        };
        index.by_handle.get(&holder.name).into_iter().flatten().take(MAX_NAMESAKES).filter(is_here).cloned().collect()
    }

    /// Whether the plan shows that the holder is not there on that side of the apply.
    pub fn is_absent(&self, holder: &Holder, side: Side) -> bool {
        let managed = self.managed(holder);
        !managed.is_empty() && managed.iter().all(|managed| managed.side != side)
    }

    /// Whether some resource of this state is the holder.
    pub fn is_managed(&self, holder: &Holder) -> Proof {
        let sees_all = self.sees_whole_state && !self.index(holder.kind).has_nameless;
        match self.managed(holder).is_empty() {
            false => Proof::Yes,
            true if self.has_namesake_nearby(holder) => Proof::Maybe,
            true if sees_all && holder.name.meaning.as_str().is_some() => Proof::No,
            true => Proof::Maybe,
        }
    }

    /// Whether this state has an object of the holder's name that is not known to be in another account or region.
    fn has_namesake_nearby(&self, holder: &Holder) -> bool {
        let Some(wanted) = &holder.account else { return false };
        self.managed(&Holder { account: None, ..holder.clone() }).iter().any(|managed| {
            let own = Namespace::of_region(self.values.analysis, managed.id);
            own.is_none_or(|own| own.compare(wanted) != Sameness::Different)
        })
    }

    /// Text does not show what the resources that it leaves alone grant.
    pub fn sees_every_grant(&self) -> bool {
        self.values.analysis.model.evidence().shows_unchanged_resources()
    }

    /// What people call a holder whose name is an opaque id.
    pub fn label(&self, holder: &Holder) -> Option<Text> {
        let managed = self.managed(holder).into_iter().next()?;
        let row = grants::holder_row(self.values.analysis.model[managed.id].resource_type())?;
        self.values.of(managed.id, row.label?)[managed.side].to_text()
    }

    fn index(&self, kind: &'static str) -> Rc<Index> {
        let build = || {
            let mut index = Index::default();
            self.by_kind.get(kind).into_iter().flatten().for_each(|&(id, row)| self.add(&mut index, id, row));
            Rc::new(index)
        };
        self.indexes.borrow_mut().entry(kind).or_insert_with(build).clone()
    }

    fn add(&self, index: &mut Index, id: InstanceId, row: &HolderRow) {
        let handles: Vec<Pair<Vec<Value>>> = row.handles.iter().map(|path| self.handles_at(id, path)).collect();
        let analysis = self.values.analysis;
        // What is renamed in place keeps its grants, so it goes by one name, unless it takes another object's.
        let is_the_same =
            analysis.model[id].action() == Action::Update && analysis.readdressing().came_from(id).is_none();
        for side in Side::BOTH.into_iter().filter(|&side| self.values.exists(id, side)) {
            let usual_side = if is_the_same { Side::Before } else { side };
            let Some(name) = handles.first().and_then(|usual| usual[usual_side].first()) else { continue };
            index.has_nameless |= side == Side::Before && name.is_unknown();
            for value in handles.iter().flat_map(|pair| &pair[side]) {
                index.by_handle.entry(handle(value)).or_default().push(Managed { id, side, name: name.clone() });
            }
        }
    }

    fn handles_at(&self, id: InstanceId, path: &str) -> Pair<Vec<Value>> {
        let name = first_name(path);
        let pair = self.values.of(id, name);
        let named = |value: Value| if value.is_hidden() { self.values.term(id, path, Timing::Plan) } else { value };
        Pair::of(|side| {
            let found = keys::values_at(&Value::map([(name, pair[side].clone())]), path);
            found.into_iter().map(named).filter(Value::identifies).collect()
        })
    }
}

fn written_region(instance: &Instance) -> Option<&str> {
    let object = if instance.after().is_null() { instance.before() } else { instance.after() };
    object.get("region").as_str()
}

/// Names compare without their case in all three clouds. One Azure role has several paths, which end in the same id.
pub fn handle(name: &Value) -> Item {
    const ROLES: &[u8] = b"/roledefinitions";
    let is_of_roles = |path: &str| {
        path.bytes().rev().map(|byte| byte.to_ascii_lowercase()).take(ROLES.len()).eq(ROLES.iter().rev().copied())
    };
    let long = name.as_str().filter(|text| text.len() > ROLES.len());
    match long.and_then(|text| text.rsplit_once('/')).filter(|(path, _)| is_of_roles(path)) {
        Some((_, id)) => Item { written: name.clone(), ..Item::caseless(&id.into()) },
        None => Item::caseless(name),
    }
}
