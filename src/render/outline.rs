//! Decides what is said once, what is folded and what is merged, for the formats that people read.

use std::collections::hash_map::Entry;

use rustc_hash::{FxHashMap, FxHashSet};

use super::words::distinct;
use crate::report::{Action, Attribute, Cause, Change, DiffLine, Finding, Location, Report, RuleId, Severity};
use crate::value::{Text, strip_keys};

/// The same tag change on this many resources is shown once.
const MIN_SHARED_TAGS: usize = 3;
const TAG_ATTRIBUTES: [&str; 5] = ["tags", "tags_all", "labels", "terraform_labels", "effective_labels"];
/// A sentence that differs from earlier ones only in instance keys is said this often.
const MAX_RETELLINGS: usize = 2;

pub struct Outline<'a> {
    pub blocks: Vec<Block<'a>>,
    pub shared_tags: Vec<SharedTags<'a>>,
    /// Those to show that no block has told already.
    pub findings: Vec<&'a Finding>,
}

/// One change, or several that look the same.
pub struct Block<'a> {
    pub change: &'a Change,
    pub alike: Vec<&'a str>,
    /// Whether it stands under the root cause above it.
    pub follows: bool,
    pub attributes: Vec<&'a Attribute>,
    /// An earlier instance of the same resource. Attributes that it has shown already are left out.
    pub like: Option<&'a str>,
    pub because: Option<&'a str>,
    pub locations: Vec<&'a Location>,
    pub next_step: Option<&'a str>,
    /// The finding that says the same as the cause.
    pub finding: Option<&'a Finding>,
}

pub struct SharedTags<'a> {
    pub attribute: &'a Attribute,
    pub addresses: Vec<&'a str>,
}

impl<'a> Outline<'a> {
    pub fn of(report: &'a Report, min_severity: Severity) -> Outline<'a> {
        let changes = report.plan.as_ref().map_or(&[][..], |plan| &plan.changes);
        let shared_tags = shared_tags(changes);
        let mut blocks = blocks(changes, &shared_tags);
        shorten_siblings(&mut blocks);
        let merged = merge_findings(&mut blocks, &report.findings);
        say_once(&mut blocks);
        let findings = report.findings.iter().zip(merged);
        let findings = findings.filter(|(finding, merged)| !merged && finding.severity >= min_severity);
        Outline { blocks, shared_tags, findings: findings.map(|(finding, _)| finding).collect() }
    }
}

/// Providers repeat the tags in a second attribute, with their defaults added.
pub fn own_attributes(change: &Change) -> impl Iterator<Item = &Attribute> {
    fn unlabelled(attribute: &Attribute) -> impl Iterator<Item = impl PartialEq> {
        attribute.diff.iter().map(|line| {
            let label = line.label.strip_prefix(&attribute.path).filter(|_| line.depth == 0).unwrap_or(&line.label);
            (line.mark, label, &line.before, &line.after)
        })
    }
    let written = change.attributes.iter().find(|attribute| matches!(attribute.path.as_str(), "tags" | "labels"));
    change.attributes.iter().filter(move |attribute| {
        let repeats =
            |written: &Attribute| written.path != attribute.path && unlabelled(written).eq(unlabelled(attribute));
        !(is_tags(attribute) && written.is_some_and(repeats))
    })
}

fn is_tags(attribute: &Attribute) -> bool {
    TAG_ATTRIBUTES.contains(&attribute.path.as_str())
}

fn is_tag_edit(change: &Change, attribute: &Attribute) -> bool {
    change.action == Action::Update
        && is_tags(attribute)
        && matches!(attribute.cause, Cause::Edited | Cause::Unexplained)
}

fn shared_tags(changes: &[Change]) -> Vec<SharedTags<'_>> {
    let (mut groups, mut positions) = (Vec::new(), FxHashMap::default());
    for change in changes {
        for attribute in own_attributes(change).filter(|attribute| is_tag_edit(change, attribute)) {
            let diff = attribute.diff.as_slice();
            let position = *positions.entry(diff).or_insert_with(|| {
                groups.push(SharedTags { attribute, addresses: Vec::new() });
                groups.len() - 1
            });
            if let Some(group) = groups.get_mut(position) {
                group.addresses.push(&change.address);
            }
        }
    }
    groups.retain(|group| group.addresses.len() >= MIN_SHARED_TAGS);
    groups
}

fn blocks<'a>(changes: &'a [Change], shared_tags: &[SharedTags<'a>]) -> Vec<Block<'a>> {
    let shared: FxHashSet<&[DiffLine]> = shared_tags.iter().map(|tags| &*tags.attribute.diff).collect();
    let parents: FxHashSet<&str> = changes.iter().filter_map(|change| change.follows.as_deref()).collect();
    let (mut blocks, mut positions) = (Vec::<Block>::new(), FxHashMap::default());
    let mut root = None;
    for change in changes {
        let follows = change.follows.is_some() && root.is_some();
        if !follows {
            root = Some(change.address.as_str());
        }
        let is_shared = |attribute: &&Attribute| is_tag_edit(change, attribute) && shared.contains(&*attribute.diff);
        let attributes: Vec<_> = own_attributes(change).filter(|attribute| !is_shared(attribute)).collect();
        let is_special = change.moved_from.is_some()
            || change.imported.is_some()
            || change.deposed.is_some()
            || !change.unread.is_empty()
            || !follows && parents.contains(change.address.as_str());
        if !is_special {
            if attributes.is_empty()
                && change.warning.is_none()
                && change.attributes.iter().any(|tags| is_shared(&tags))
            {
                continue;
            }
            let diffs: Vec<_> = attributes.iter().map(|attribute| (&attribute.diff, &attribute.predicted)).collect();
            let told =
                (change.cause, change.obvious, without_keys(&change.because), &change.warning, &change.history_note);
            match positions.entry((root.filter(|_| follows), change.action, change.create_before_destroy, told, diffs))
            {
                Entry::Vacant(entry) => drop(entry.insert(blocks.len())),
                Entry::Occupied(entry) => {
                    if let Some(block) = blocks.get_mut(*entry.get()) {
                        block.alike.push(&change.address);
                    }
                    continue;
                }
            }
        }
        blocks.push(Block {
            change,
            alike: Vec::new(),
            follows,
            attributes,
            like: None,
            because: (!change.obvious && !change.because.is_empty()).then_some(&change.because),
            locations: if change.obvious { Vec::new() } else { change.roots.iter().collect() },
            next_step: change.next_step.as_deref(),
            finding: None,
        });
    }
    blocks
}

fn without_keys(sentence: &str) -> String {
    let mut parts = sentence.split('[');
    let first = parts.next();
    first.into_iter().chain(parts.map(|part| part.split_once(']').map_or(part, |(_, rest)| rest))).collect()
}

/// Of the new instances of one resource, the later ones show only how they differ from the first.
fn shorten_siblings(blocks: &mut [Block]) {
    let is_instance = |block: &Block| matches!(block.change.action, Action::Create | Action::Read);
    let are_siblings = |a: &Block, b: &Block| {
        let (left, right) = (a.change, b.change);
        is_instance(a)
            && left.action == right.action
            && left.address.contains('[')
            && a.attributes.iter().map(|own| &own.path).eq(b.attributes.iter().map(|own| &own.path))
            && strip_keys(&left.address) == strip_keys(&right.address)
    };
    for run in blocks.chunk_by_mut(are_siblings) {
        let Some((first, rest)) = run.split_first_mut() else { continue };
        for block in rest {
            let pairs = block.attributes.iter().zip(&first.attributes);
            let differing: Vec<_> = pairs.filter(|(own, first)| own.diff != first.diff).map(|(own, _)| *own).collect();
            if differing.len() + 1 < block.attributes.len() {
                (block.attributes, block.like) = (differing, Some(first.change.address.as_str()));
            }
        }
    }
}

fn cause_of(rule: RuleId) -> Option<Cause> {
    match rule {
        RuleId::TwoOwners => Some(Cause::TwoOwners),
        RuleId::DeferredRead => Some(Cause::Deferred),
        RuleId::VolatileValue => Some(Cause::Volatile),
        RuleId::NeverConverges => Some(Cause::Equivalent),
        RuleId::MissingMove => Some(Cause::Readdressed),
        _ => None,
    }
}

/// Gives each block the finding that repeats its cause. Says for each finding whether a block took it.
fn merge_findings<'a>(blocks: &mut [Block<'a>], findings: &'a [Finding]) -> Vec<bool> {
    let mut merged = vec![false; findings.len()];
    let mut about: FxHashMap<(Cause, Text), Vec<(usize, &Finding)>> = FxHashMap::default();
    for (index, finding) in findings.iter().enumerate() {
        let Some(cause) = cause_of(finding.rule) else { continue };
        for location in &finding.locations {
            about.entry((cause, location.address.as_str().into())).or_default().push((index, finding));
        }
    }
    for block in blocks.iter_mut().filter(|_| !findings.is_empty()) {
        let change = block.change;
        for address in [change.address.as_str()].into_iter().chain(block.alike.clone()) {
            let found = [address.into(), strip_keys(address)].map(|address| about.remove(&(change.cause, address)));
            // A second finding on one resource is about something else, and is shown on its own.
            let is_free = |(index, _): &(usize, &Finding)| merged.get(*index) == Some(&false);
            let candidates = found.into_iter().flatten().flatten().filter(is_free);
            let Some((index, finding)) = candidates.min_by_key(|(_, finding)| std::cmp::Reverse(finding.severity))
            else {
                continue;
            };
            if let Some(merged) = merged.get_mut(index) {
                *merged = true;
            }
            if block.finding.is_none() {
                block.adopt(finding);
            }
        }
    }
    merged
}

impl<'a> Block<'a> {
    /// The attributes that change for a reason of their own, each with that reason.
    pub fn asides(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let telling = self.attributes.iter().filter(|own| !matches!(own.cause, Cause::Edited | Cause::Unexplained));
        let mut said = FxHashSet::default();
        telling
            .filter_map(|own| Some((own.path.as_str(), own.because.as_deref()?)))
            .filter(move |(_, because)| said.insert(*because))
    }

    fn adopt(&mut self, finding: &'a Finding) {
        self.finding = Some(finding);
        self.next_step = self.next_step.or(Some(&finding.help));
        self.locations = distinct(finding.locations.iter().chain(self.locations.iter().copied()));
    }
}

fn say_once(blocks: &mut [Block]) {
    let (mut said, mut retold) = (FxHashSet::default(), FxHashMap::default());
    let mut shown = FxHashSet::default();
    let mut last = None;
    for block in blocks {
        if !block.follows {
            shown.clear();
        }
        if let Some(because) = block.because {
            let times: &mut usize = retold.entry(without_keys(because)).or_default();
            *times += 1;
            // Far from where it was said, a sentence is still needed if it points at other lines.
            let is_new =
                said.insert((because, block.locations.first().and_then(|root| Some((root.file.as_ref()?, root.line)))));
            if !is_new || *times > MAX_RETELLINGS && last == Some(strip_keys(&block.change.address)) {
                block.because = None;
                block.locations.clear();
            }
            last = Some(strip_keys(&block.change.address));
        }
        // The root above has shown its own lines, and a bare address adds nothing to the sentence.
        block.locations.retain(|location| match &location.file {
            Some(file) => shown.insert((file, location.line)),
            None => !location.label.is_empty() && block.finding.is_some(),
        });
        block.next_step = block.next_step.filter(|step| said.insert((step, None)));
    }
}
