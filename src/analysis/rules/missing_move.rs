//! A readdressed object will be destroyed and created again.

use std::collections::BTreeMap;

use crate::analysis::data_loss::DataLoss;
use crate::analysis::readdress::{AddressChange, Move, ReaddressedPair};
use crate::analysis::{Analysis, Annotation, Finding, Problem, Severity, location, objects, words};
use crate::catalog::{self, Trait};
use crate::model::Model;
use crate::value::Sameness;

const EXAMPLE_BLOCKS: usize = 4;

const HARMS: [(Trait, &str); 3] = [
    (Trait::Credential, "The credential in use stops working."),
    (Trait::Principal, "What was granted to it outside this config is lost."),
    (Trait::Grant, "The access that it gives is interrupted."),
];

#[derive(Clone, Debug)]
pub struct MissingMove;

pub fn check(analysis: &Analysis) -> Vec<Finding> {
    let (model, readdressing) = (analysis.model, analysis.readdressing());
    let mut shifts: BTreeMap<&str, Vec<ReaddressedPair>> = BTreeMap::new();
    for pair in readdressing.pairs().iter().filter(|pair| pair.kind == AddressChange::Shifted) {
        shifts.entry(model[pair.new].address.block()).or_default().push(*pair);
    }
    let moved = analysis.moves().groups().iter().filter_map(|moves| unmoved(model, moves));
    moved.chain(shifts.values().filter_map(|pairs| shifted(analysis, pairs))).collect()
}

fn unmoved(model: &Model, moves: &[Move]) -> Option<Finding> {
    let pairs: Vec<ReaddressedPair> = moves.iter().flat_map(|one| one.pairs.iter().copied()).collect();
    let (Move { from, to, .. }, first) = (moves.first()?, pairs.first()?);
    let is_proved = pairs.iter().all(|pair| pair.location == Sameness::Same);
    let place = location::namespace_noun(model[first.old].resource_type());
    let message = match (pairs.len(), moves.len()) {
        _ if !is_proved => format!(
            "`{from}` may have become `{to}`, but the input does not show whether they are in the same {place}. If \
             they are, what is there is destroyed and created again."
        ),
        (1, _) => {
            let noun = catalog::noun(model[first.old].resource_type());
            format!("`{from}` is the same {noun} as `{to}`. With no `moved` block it is destroyed and created again.")
        }
        (objects, 1) => format!(
            "`{from}` became `{to}`. With no `moved` block its {objects} objects are destroyed and created again."
        ),
        (objects, _) => format!(
            "{objects} objects only changed their address, such as `{from}` to `{to}`. With no `moved` blocks they are \
             destroyed and created again."
        ),
    };
    let help = match moves.len() {
        _ if !is_proved => format!(
            "`terraform state pull` shows which provider configuration `{from}` has. Move it only within one {place}."
        ),
        1 => "Add this block, and nothing is destroyed.".to_owned(),
        blocks if blocks <= EXAMPLE_BLOCKS => "Add these blocks, and nothing is destroyed.".to_owned(),
        blocks => format!("Add {blocks} blocks like these, and nothing is destroyed."),
    };
    let example: Vec<String> = moves.iter().take(EXAMPLE_BLOCKS).map(Move::hcl).collect();
    Some(Finding { example: Some(example.join("\n")), ..finding(model, &pairs, message, &help, None) })
}

fn shifted(analysis: &Analysis, pairs: &[ReaddressedPair]) -> Option<Finding> {
    let (model, first) = (analysis.model, pairs.first()?);
    let name = |pair: &ReaddressedPair| objects::name(model, pair.old, &objects::before(model, pair.old));
    let names = words::list(pairs.iter().map(name));
    let effect = match (
        pairs.iter().any(|pair| model[pair.old].action().is_replace() || model[pair.new].action().is_replace()),
        pairs.len(),
    ) {
        (true, 1) => "is destroyed and created again at another index",
        (true, _) => "are destroyed and created again at other indexes",
        (false, 1) => "is written over the object at another index",
        (false, _) => "are each written over the object at another index",
    };
    let block = model[first.new].address.block();
    let real = analysis.readdressing().real_change(first.new).map(|text| format!(" {text}")).unwrap_or_default();
    let message = format!("The positions in `{block}` shifted, so {names} {effect}.{real}");
    Some(finding(model, pairs, message, analysis.readdressing().next_step(first.new)?, Some("count")))
}

/// The annotations are each new instance followed by its old one.
fn finding(model: &Model, pairs: &[ReaddressedPair], message: String, help: &str, argument: Option<&str>) -> Finding {
    let is_alone = pairs.len() == 1 && argument.is_none();
    let is_harmed = |wanted| pairs.iter().any(|pair| catalog::has_trait(model[pair.old].resource_type(), wanted));
    let harm = HARMS.iter().find(|(wanted, _)| is_harmed(*wanted));
    let holds_data = pairs.iter().any(|pair| catalog::contents(model[pair.old].resource_type()).is_some());
    let is_proved = pairs.iter().all(|pair| pair.location == Sameness::Same);
    let severity = if is_proved && (holds_data || harm.is_some()) { Severity::Error } else { Severity::Warning };
    let message = match (lost_data(model, pairs, is_alone), harm) {
        _ if !is_proved => message,
        (Some(loss), _) => format!("{message} {loss}"),
        (None, Some((_, harm))) if is_alone => format!("{message} {harm}"),
        (None, _) => message,
    };
    let mut finding = Finding::new(Problem::MissingMove(MissingMove), severity, message, help);
    for pair in pairs {
        finding.annotations.push(Annotation::instance(model, pair.new, argument, "the new address"));
        finding
            .annotations
            .push(Annotation { span: None, ..Annotation::instance(model, pair.old, None, "the old address") });
    }
    finding
}

/// Names the old objects whose data goes. The warning on each change has the details.
fn lost_data(model: &Model, pairs: &[ReaddressedPair], is_alone: bool) -> Option<String> {
    let mut addresses = Vec::new();
    let mut is_guarded = false;
    for pair in pairs {
        if let Some(loss) = DataLoss::of(model, pair.old).filter(|loss| !loss.is_kept()) {
            addresses.push(&model[pair.old].address);
            is_guarded |= loss.safeguard.is_some();
        }
    }
    if addresses.is_empty() {
        return None;
    }
    let whose = if is_alone { "Its data".into() } else { format!("The data in {}", words::list(addresses)) };
    Some(format!("{whose} {}.", if is_guarded { "is not carried over" } else { "is lost" }))
}
