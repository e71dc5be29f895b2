//! Grants that an apply removes although the config still declares them.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::holdings::{self, Holding};
use crate::analysis::objects::{self, LOCATION_ARGUMENTS, Name};
use crate::analysis::order::Operation;
use crate::analysis::{Analysis, names};
use crate::catalog::{self, ClaimRow, Mode, Trait};
use crate::model::{Action, InstanceId, Model, Reason};
use crate::value::Sameness;

/// One grant is held against this many resources that remove it.
const MAX_REMOVERS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum CancellationCertainty {
    Certain,
    /// Nothing orders the removal before the write.
    Race,
    /// A value that is read during apply has to come back as it was, which is usual.
    IfUnchanged,
    /// The two have one name, and the input does not show whether they are in one account and region.
    IfSameLocation,
}

/// The apply removes each grant that `remover` holds now and `declarer` still asks for.
#[derive(Clone, Debug)]
pub struct Cancellation {
    pub remover: InstanceId,
    /// The same instance under `create_before_destroy`.
    pub declarer: InstanceId,
    pub certainty: CancellationCertainty,
    /// The declarer's argument that lists the grant.
    pub argument: Option<&'static str>,
    /// What names the first such grant, such as a role and a policy.
    pub grant: Vec<String>,
}

impl Cancellation {
    /// Whether a `removed` block can name the remover. It takes no keys, so the whole block must be gone.
    pub fn can_be_forgotten(&self, model: &Model) -> bool {
        let remover = &model[self.remover];
        let reason = remover.planned.as_ref().and_then(|planned| planned.reason.as_ref());
        let is_gone = match !model.evidence().shows_references() {
            true => reason == Some(&Reason::NoResourceConfig),
            false => model.node_id(self.remover).is_none(),
        };
        is_gone && remover.action() == Action::Delete && !remover.is_deposed()
    }
}

struct Removal {
    id: InstanceId,
    held: Vec<Holding>,
}

type Rows<'a> = FxHashMap<&'a str, Vec<&'static ClaimRow>>;

pub fn cancellations(analysis: &Analysis) -> Vec<Cancellation> {
    let model = analysis.model;
    let mut rows = Rows::default();
    let removals: Vec<Removal> = model.changes().filter_map(|(id, ..)| removal(analysis, id, &mut rows)).collect();
    let mut found: Vec<Cancellation> = model.changes().filter_map(|(id, ..)| own_twin(analysis, id)).collect();
    if removals.is_empty() {
        return found;
    }
    let mut index: FxHashMap<(&str, u64), Vec<(&Removal, &Holding)>> = FxHashMap::default();
    for removal in &removals {
        removal.held.iter().for_each(|holding| index.entry(holding.rough()).or_default().push((removal, holding)));
    }
    let types: FxHashSet<&str> = removals.iter().map(|removal| model[removal.id].resource_type()).collect();
    let sets: FxHashSet<&str> = index.keys().map(|(set, _)| *set).collect();
    let judge = Judge { analysis, updated: OnceCell::new() };

    let mut seen: FxHashSet<_> = found.iter().map(|pair| (pair.remover, pair.declarer)).collect();
    for (id, instance) in model.instances().filter(|(_, instance)| names::is_live(instance)) {
        let kind = instance.resource_type();
        let rows = rows.entry(kind).or_insert_with(|| holdings::rows(kind));
        if !types.contains(kind) && !rows.iter().any(|row| sets.contains(row.set)) {
            continue;
        }
        let creates = instance.action().creates();
        let Some(object) = objects::staying(model, id).or_else(|| creates.then(|| objects::after(model, id))) else {
            continue;
        };
        let mut declared = holdings::holdings(model, id, rows, &object);
        declared.extend(
            holdings::by_id(kind, &object).filter(|_| declared.is_empty() && instance.action() == Action::NoOp),
        );
        for wanted in &declared {
            for &(removal, held) in index.get(&wanted.rough()).into_iter().flatten().take(MAX_REMOVERS) {
                if !held.is_same(wanted) || seen.contains(&(removal.id, id)) {
                    continue;
                }
                let location =
                    analysis.locations.before(removal.id).resolves(held.target(), &analysis.locations.of(id));
                let certainty = match (location, judge.certainty(removal, id, rows, wanted)) {
                    (Sameness::Different, _) | (_, None) => continue,
                    (Sameness::Unknown, Some(_)) => CancellationCertainty::IfSameLocation,
                    (Sameness::Same, Some(certainty)) => certainty,
                };
                seen.insert((removal.id, id));
                let argument = wanted.argument;
                found.push(Cancellation {
                    remover: removal.id,
                    declarer: id,
                    certainty,
                    argument,
                    grant: held.words(),
                });
            }
        }
    }
    // Where a grant is surely declared again, its namesakes in other provider configurations add nothing.
    let is_doubtful = |pair: &Cancellation| pair.certainty == CancellationCertainty::IfSameLocation;
    let proved: FxHashSet<InstanceId> =
        found.iter().filter(|pair| !is_doubtful(pair)).map(|pair| pair.remover).collect();
    found.retain(|pair| !is_doubtful(pair) || !proved.contains(&pair.remover));
    found.sort_by_key(|pair| (pair.remover, pair.declarer));
    found
}

/// What a change takes away. What goes with its parent is another hazard.
fn removal<'a>(analysis: &Analysis<'a>, id: InstanceId, rows: &mut Rows<'a>) -> Option<Removal> {
    let (model, instance) = (analysis.model, &analysis.model[id]);
    let (kind, destroys) = (instance.resource_type(), instance.action().destroys());
    if !(destroys || instance.action() == Action::Update) || !catalog::has_trait(kind, Trait::Grant) {
        return None;
    }
    let rows = rows.entry(kind).or_insert_with(|| holdings::rows(kind));
    // An exclusive list that drops another resource's member is a fight between two owners.
    let only_adds = !rows.is_empty() && catalog::claims_of(kind).all(|row| row.mode == Mode::Additive);
    if !(destroys || only_adds) || analysis.kinship().loses_a_parent(id) {
        return None;
    }
    let object = objects::before(model, id);
    let mut held = holdings::holdings(model, id, rows, &object);
    if destroys {
        let id_text = object.get("id").as_str().unwrap_or_default();
        let is_in_id = |holding: &Holding| holding.words().iter().all(|word| id_text.contains(word));
        held.extend(holdings::by_id(kind, &object).filter(|_| held.iter().all(is_in_id)));
    } else {
        let after = objects::after(model, id);
        let kept = holdings::holdings(model, id, rows, &after);
        let kept: FxHashSet<_> = kept.iter().map(Holding::rough).collect();
        held.retain(|holding| {
            !kept.contains(&holding.rough()) && holding.argument.is_some_and(|_| !after.has_unknown())
        });
    }
    (!held.is_empty()).then_some(Removal { id, held })
}

/// A replacement under `create_before_destroy` whose old and new object are one grant.
fn own_twin(analysis: &Analysis, id: InstanceId) -> Option<Cancellation> {
    let (model, instance) = (analysis.model, &analysis.model[id]);
    let (kind, planned) = (instance.resource_type(), instance.planned.as_ref()?);
    let creates_first = planned.action == Action::Replace { create_first: true, keeps_old: false };
    let is_shared = || [Trait::Grant, Trait::Idempotent].iter().all(|&wanted| catalog::has_trait(kind, wanted));
    if !creates_first || !is_shared() || analysis.kinship().loses_a_parent(id) {
        return None;
    }
    // Whatever names a grant forces its replacement when it changes, so text need not show the rest.
    let only_waits = |name: &str| {
        let sources = analysis.unknown_sources(id, name, &analysis.trails(id, name));
        !sources.is_empty() && sources.iter().all(|source| model[source.instance].action() == Action::Read)
    };
    let (before, after) = (objects::before(model, id), objects::after(model, id));
    let may_come_back = |name: &str| {
        instance.after().get(name).has_unknown()
            && before.get(name).compare(after.get(name)) != Sameness::Different
            && only_waits(name)
    };
    let forcing: Vec<&str> = planned.replace_paths.iter().filter_map(|path| path.attribute()).collect();
    let is_generated = |name: &&str| !forcing.contains(name) && instance.after().get(name).has_unknown();
    let certainty = match forcing.as_slice() {
        _ if objects::naming_attributes(kind)
            .iter()
            .any(|name| is_generated(name) && !LOCATION_ARGUMENTS.contains(name)) =>
        {
            return None;
        }
        [] => CancellationCertainty::Certain,
        names => names.iter().all(|name| may_come_back(name)).then_some(CancellationCertainty::IfUnchanged)?,
    };
    let grant = Name::identities(kind, &before).first()?.words();
    Some(Cancellation { remover: id, declarer: id, certainty, argument: None, grant })
}

fn updated_ids(model: &Model) -> FxHashSet<&str> {
    let updated = model.changes().filter(|(_, instance, _)| instance.action() == Action::Update);
    updated.filter_map(|(_, instance, _)| instance.before().get("id").as_str()).collect()
}

struct Judge<'a> {
    analysis: &'a Analysis<'a>,
    updated: OnceCell<FxHashSet<&'a str>>,
}

impl Judge<'_> {
    /// `None` where the grant is there after the apply.
    fn certainty(
        &self,
        removal: &Removal,
        declarer: InstanceId,
        rows: &[&'static ClaimRow],
        wanted: &Holding,
    ) -> Option<CancellationCertainty> {
        let (model, order) = (self.analysis.model, self.analysis.order());
        let instance = &model[declarer];
        let removes = if model[removal.id].action().destroys() { Operation::Destroy } else { Operation::Write };
        let (removal_op, write) = (removes(removal.id), Operation::Write(declarer));

        // An update sends only what differs from the refreshed state, which still has the grant.
        let is_rewritten =
            || wanted.argument.is_some_and(|name| instance.before().get(name) != instance.after().get(name));
        let had_it = || {
            let before = holdings::holdings(model, declarer, rows, &objects::before(model, declarer));
            before.iter().any(|held| held.is_same(wanted))
        };
        match instance.action() {
            Action::NoOp => return Some(CancellationCertainty::Certain),
            Action::Update if !is_rewritten() => return Some(CancellationCertainty::Certain),
            Action::Update if !wanted.is_slot && had_it() => return Some(CancellationCertainty::Race),
            _ => {}
        }
        if order.precedes(removal_op, write) {
            return None;
        }
        if order.precedes(write, removal_op) {
            // Any other create is refused as a duplicate, and the apply stops before the destroy.
            let succeeds =
                catalog::has_trait(instance.resource_type(), Trait::Idempotent) || instance.action() == Action::Update;
            return succeeds.then_some(CancellationCertainty::Certain);
        }
        // Where the dependencies are not shown, an update of what both refer to is what would order them.
        let is_seen = order.knows(removal.id) && order.knows(declarer);
        let has_go_between = || {
            wanted.words().iter().any(|word| self.updated.get_or_init(|| updated_ids(model)).contains(word.as_str()))
        };
        (is_seen || !has_go_between()).then_some(CancellationCertainty::Race)
    }
}
