//! The report of `whyplan order`.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

pub use super::order_verdict::Verdict;
use super::order_verdict::doubts;
use super::{Builder, FORMAT_VERSION, Finding, Location};
use crate::analysis::order::{Basis, Edge, Link, Order, ReferenceChains};
use crate::analysis::{Analysis, Annotation, unordered_destroy};
use crate::model::{Gap, GapKind, InstanceId, Model};

/// Past this many pairs of instances in all, the largest edges name blocks instead.
const MAX_PAIRS: usize = 20_000;
/// Edges between blocks, beyond a few for each destroy.
const MAX_EDGES: usize = 100_000;
/// An edge with no more pairs than this is always spelled out.
const FEW_PAIRS: usize = 16;

#[derive(Debug, Serialize)]
pub struct OrderReport {
    pub format_version: u32,
    pub complete: bool,
    pub unit: Option<String>,
    pub config: Option<String>,
    pub steps: Vec<Vec<String>>,
    /// `reasons`, instance by instance.
    pub edges: Vec<Pair>,
    pub create_before_destroy: Vec<Late>,
    pub findings: Vec<Finding>,
    pub gaps: Vec<String>,
    pub verdict: Verdict,
    /// What keeps the order from being called right, besides `findings`.
    pub doubts: Vec<String>,
    /// The same as `steps`, block by block.
    #[serde(skip)]
    pub stages: Vec<Vec<Group>>,
    #[serde(skip)]
    pub reasons: Vec<Reason>,
    /// Pairs of blocks that should be ordered and are not.
    #[serde(skip)]
    pub missing: Vec<(String, String)>,
}

/// The instances of a block that are in one step.
#[derive(Debug)]
pub struct Group {
    pub block: String,
    pub addresses: Vec<String>,
    pub is_replaced: bool,
}

#[derive(Debug, Serialize)]
pub struct Pair {
    pub first: String,
    pub then: String,
    pub because: String,
}

/// Why one block is destroyed before another.
#[derive(Debug)]
pub struct Reason {
    pub first: String,
    pub then: String,
    pub because: String,
    /// The same in a few words, where the two blocks are already named.
    pub source: String,
    /// The argument that starts the chain, or another word for an arrow.
    pub label: String,
    pub chain: Vec<Location>,
}

/// A block whose old objects go only after the new ones are there.
#[derive(Debug, Serialize)]
pub struct Late {
    pub address: String,
    pub because: String,
}

impl Builder<'_> {
    /// Empty unless the plan shows the whole order.
    pub(super) fn destroy_order(&self, analysis: &Analysis) -> Vec<Vec<String>> {
        let model = analysis.model;
        let destroys = model.instances().filter(|(_, instance)| instance.action().destroys()).count();
        let is_known = || destroys == 1 || analysis.order().destroyed().all(|id| analysis.order().knows(id));
        match destroys {
            0 => Vec::new(),
            _ if is_known() && !analysis.order().has_cycle() => self.steps(model, &analysis.order().steps()),
            _ => Vec::new(),
        }
    }

    pub fn order(&self, analysis: &Analysis) -> OrderReport {
        let (model, order) = (analysis.model, analysis.order());
        let (steps, mut edges, mut gaps) = (order.steps(), order.edges(), model.gaps.clone());
        if edges.len() > MAX_EDGES + 4 * order.destroyed().count() {
            gaps.push(Gap::new(
                GapKind::PastLimit,
                format!("the {} edges between the destroyed blocks are too many to list", edges.len()),
            ));
            edges.clear();
        }
        let mut chains = ReferenceChains::new(&model.graph);
        let reasons: Vec<Reason> = edges.iter().map(|edge| self.reason(model, &mut chains, edge)).collect();
        let found = unordered_destroy::check(analysis);
        let findings = found.iter().map(|found| self.finding(model, found)).collect();
        let block = |id: InstanceId| self.text(model[id].address.block());
        let mut missing: Vec<_> =
            analysis.unordered_destroys().iter().map(|pair| (block(pair.first), block(pair.then))).collect();
        missing.sort();
        missing.dedup();

        let unseen: Vec<InstanceId> = order.destroyed().filter(|&id| !order.knows(id)).collect();
        let is_known = unseen.is_empty() || order.destroyed().nth(1).is_none();
        if !is_known {
            let addresses = crate::analysis::words::list(unseen.iter().map(|&id| &model[id].address));
            gaps.push(Gap::new(
                GapKind::UnknownOrder,
                format!("the dependencies of {addresses} are only in the state, which this plan does not show"),
            ));
        }
        if order.has_cycle() {
            gaps.push(Gap::new(
                GapKind::UnknownOrder,
                "some destroys wait for each other, so the order of the last step is not known",
            ));
        }
        let doubts = doubts(analysis, !gaps.is_empty());
        let plain = self.report(findings, &gaps);
        let edges = self.pairs(model, &edges, &reasons);
        let mut told = FxHashSet::default();
        OrderReport {
            format_version: FORMAT_VERSION,
            complete: model.evidence().shows_every_change(),
            unit: model.plan.as_ref().and_then(|plan| plan.unit.as_deref()).map(|unit| self.text(unit)),
            config: model.config.as_ref().map(|config| self.path(&config.root)),
            stages: steps.iter().map(|step| self.groups(model, step)).collect(),
            steps: self.steps(model, &steps),
            edges,
            create_before_destroy: self.late(model, order),
            findings: plain.findings,
            gaps: plain.gaps,
            reasons: reasons.into_iter().filter(|one| told.insert((one.first.clone(), one.then.clone()))).collect(),
            missing,
            verdict: Verdict::of(&found, &doubts),
            doubts: doubts.iter().map(|doubt| self.text(doubt)).collect(),
        }
    }

    fn steps(&self, model: &Model, steps: &[Vec<InstanceId>]) -> Vec<Vec<String>> {
        steps.iter().map(|step| step.iter().map(|&id| self.destroyed_address(model, id)).collect()).collect()
    }

    /// A leftover object shares its address with the live one.
    fn destroyed_address(&self, model: &Model, id: InstanceId) -> String {
        let address = &model[id].address;
        match model[id].planned.as_ref().and_then(|planned| planned.deposed.as_ref()) {
            Some(key) => self.text(&format!("{address} (deposed {key})")),
            None => self.text(address.as_str()),
        }
    }

    fn groups(&self, model: &Model, step: &[InstanceId]) -> Vec<Group> {
        let mut groups: BTreeMap<(&str, bool), Vec<String>> = BTreeMap::new();
        for &id in step {
            let key = (model[id].address.block(), model[id].action().is_replace());
            groups.entry(key).or_default().push(self.destroyed_address(model, id));
        }
        let group = |((block, is_replaced), addresses)| Group { block: self.text(block), addresses, is_replaced };
        groups.into_iter().map(group).collect()
    }

    fn reason(&self, model: &Model, chains: &mut ReferenceChains, edge: &Edge) -> Reason {
        let (first, then) = (edge.first[0], edge.then[0]);
        let (child, parent) = (model[first].address.block(), model[then].address.block());
        let nodes = model.node_id(first).zip(model.node_id(then)).filter(|_| edge.basis != Basis::CreateFirst);
        let links = nodes.and_then(|(from, to)| chains.between(from, to)).unwrap_or_default();
        let via: Vec<&str> = links.iter().skip(1).map(|link| model.graph[link.from].symbol.as_str()).collect();
        let through = if via.is_empty() { String::new() } else { format!(" through `{}`", via.join("`, then `")) };
        let argument = links.first().and_then(|link| link.argument);
        let because = match (edge.basis, argument) {
            (Basis::CreateFirst, _) => {
                format!(
                    "`{parent}` is under `create_before_destroy`, and waits for a create or update that follows `{child}`."
                )
            }
            (_, Some("depends_on")) => format!("`depends_on` in `{child}` names `{parent}`{through}."),
            (_, Some(argument)) => format!("`{argument}` in `{child}` refers to `{parent}`{through}."),
            (_, None) if !links.is_empty() => format!("`{child}` depends on `{parent}`{through}."),
            (_, None) => format!("The state records that `{child}` depends on `{parent}`."),
        };
        let source = match (edge.basis, argument) {
            (Basis::CreateFirst, _) => "(by way of a create or update that it waits for)".to_owned(),
            (_, Some(argument)) => format!("(by its `{argument}`{through})"),
            (_, None) if !links.is_empty() => format!("({})", through.trim_start()),
            (_, None) => "(recorded in the state)".to_owned(),
        };
        let label = match edge.basis {
            Basis::CreateFirst => "create_before_destroy",
            _ => argument.unwrap_or(if links.is_empty() { "state" } else { "module" }),
        };
        let location = |link: &Link| {
            let node = &model.graph[link.from];
            let label = if node.is_resource_or_data() { String::new() } else { format!("in {}", node.symbol) };
            self.location(model, &Annotation::node(model, link.from, link.argument, label).with_span(link.span))
        };
        let chain = links.iter().map(location).filter(|location| location.file.is_some()).collect();
        Reason {
            first: self.text(child),
            then: self.text(parent),
            because: self.text(&because),
            source: self.text(&source),
            label: self.text(label),
            chain,
        }
    }

    fn pairs(&self, model: &Model, edges: &[Edge], reasons: &[Reason]) -> Vec<Pair> {
        let scope = |edge: &Edge, id: InstanceId| if edge.within_module { model[id].address.module() } else { "" };
        let (mut pairs, mut room) = (Vec::new(), MAX_PAIRS);
        for (edge, reason) in edges.iter().zip(reasons) {
            let mut later: FxHashMap<&str, Vec<InstanceId>> = FxHashMap::default();
            edge.then.iter().for_each(|&id| later.entry(scope(edge, id)).or_default().push(id));
            let after = |first| later.get(scope(edge, first)).map_or(&[][..], Vec::as_slice);
            let count: usize = edge.first.iter().map(|&first| after(first).len()).sum();
            let pair = |first, then| Pair { first, then, because: reason.because.clone() };
            // An edge with one instance on either side is no longer than the plan.
            if count > room.max(FEW_PAIRS).max(edge.first.len() + edge.then.len()) {
                pairs.push(pair(format!("{}[*]", reason.first), format!("{}[*]", reason.then)));
                continue;
            }
            room = room.saturating_sub(count);
            let address = |id| self.destroyed_address(model, id);
            for &first in &edge.first {
                pairs.extend(after(first).iter().map(|&then| pair(address(first), address(then))));
            }
        }
        pairs
    }

    fn late(&self, model: &Model, order: Order) -> Vec<Late> {
        // With nothing to create or update, the setting changes nothing.
        let writes = model.changes().any(|(_, instance, _)| !instance.after().is_null());
        let mut seen = FxHashSet::default();
        let late: Vec<InstanceId> = order
            .destroyed()
            .filter(|&id| writes && order.destroys_after_writes(id) && !model[id].is_deposed())
            .filter(|&id| seen.insert(model[id].address.block()))
            .collect();
        let sources = if late.is_empty() { FxHashMap::default() } else { order.create_first_sources() };
        let entry = |id: InstanceId| {
            let (block, node) = (model[id].address.block(), model.node_id(id));
            let why = match node.and_then(|node| sources.get(&node)) {
                Some(&source) if Some(source) == node => "sets `create_before_destroy`".to_owned(),
                Some(&source) => {
                    format!(
                        "inherits `create_before_destroy` from `{}`, which depends on it",
                        model.graph[source].symbol
                    )
                }
                None => "has `create_before_destroy`, its own or a dependent's".to_owned(),
            };
            let until = match model[id].action().is_replace() {
                true => "its replacement is created and what depends on it is updated",
                false => "what depends on it is updated",
            };
            let because = self.text(&format!("`{block}` {why}. The old object stays until {until}."));
            Late { address: self.text(block), because }
        };
        late.into_iter().map(entry).collect()
    }
}
