//! Pairs an unknown attribute with the deferred document that it comes from, where the config is not there to show it.
//!
//! Plan JSON lists what each argument refers to, which is often enough. Otherwise the document is guessed from its
//! similarity to the attribute's old value.

use rustc_hash::FxHashMap;

use super::similarity::{DocumentIndex, Fingerprint, WantedPolicy};
use super::{Basis, InstanceAttribute, PolicyAttribute, Predicted};
use crate::analysis::Analysis;
use crate::analysis::upstream::has_lost_trail;
use crate::catalog::{self, AttributeKind};
use crate::model::{Action, Instance, InstanceId, Model};
use crate::value::Value;

/// The score that a guess needs. A document with the resource's own name reaches it even without an old value.
const MIN_SCORE: f64 = 0.3;

/// The score that a guess needs if the attribute may not be written at all, which a name alone does not reach.
const MIN_SCORE_IF_MAYBE_COMPUTED: f64 = 2.0 * MIN_SCORE;

/// A document may feed many attributes. But a guess is dropped if the document is this much more similar to another
/// attribute's old value.
const MAX_SIMILARITY_GAP: f64 = 0.3;

/// A place that will hold one policy: a whole attribute, or a member of one of its nested blocks.
struct UnknownPolicy<'a> {
    attribute: InstanceAttribute<'a>,
    in_block: Option<BlockMember>,
    old_value: &'a Value,
}

/// A member of one nested block, such as the `policy` of a role's second `inline_policy`.
#[derive(Clone, Copy)]
struct BlockMember {
    block_index: usize,
    name: &'static str,
}

/// An unknown policy, with the document that was found for it.
struct Pairing<'a> {
    policy: UnknownPolicy<'a>,
    document: InstanceId,
    basis: Basis,
    /// How much the document has in common with the policy's old value, from 0 to 1.
    similarity: f64,
}

/// Predicts those of the `attributes` for which one of the rendered `documents` is found.
pub(super) fn pair_with_documents<'a>(
    analysis: &Analysis<'a>,
    documents: &FxHashMap<InstanceId, Predicted>,
    attributes: &[InstanceAttribute<'a>],
) -> Vec<(InstanceAttribute<'a>, Predicted)> {
    if documents.is_empty() {
        return Vec::new();
    }
    let index = DocumentIndex::new(analysis.model, documents);
    let mut pairings = Vec::new();
    for &attribute in attributes {
        for policy in unknown_policies(&analysis.model[attribute.id], attribute) {
            pairings.extend(find_document(analysis, &index, policy));
        }
    }
    drop_weak_guesses(&mut pairings);

    let by_attribute = pairings.chunk_by(|left, right| left.policy.attribute == right.policy.attribute);
    by_attribute.filter_map(|pairings| predict_attribute(analysis.model, documents, pairings)).collect()
}

/// The places in an attribute where an unknown policy may be.
fn unknown_policies<'a>(instance: &'a Instance, attribute: InstanceAttribute<'a>) -> Vec<UnknownPolicy<'a>> {
    let before = instance.before().get(attribute.name);
    let after = instance.after().get(attribute.name);
    let block_member = PolicyAttribute::of(instance, attribute.name).and_then(|known| known.block_member);
    let Some(member) = block_member else {
        if !after.is_unknown() {
            return Vec::new();
        }
        return vec![UnknownPolicy { attribute, in_block: None, old_value: before }];
    };

    // The blocks are a set, whose order changes with their contents, so old and new ones are matched by their `name`.
    let old_policies: FxHashMap<&Value, &Value> =
        before.items().iter().map(|block| (block.get("name"), block.get(member))).collect();
    let mut policies = Vec::new();
    for (block_index, block) in after.items().iter().enumerate() {
        if block.as_map().is_some() && block.get(member).has_unknown() {
            let old_value = old_policies.get(block.get("name")).copied().unwrap_or(Value::null());
            let in_block = Some(BlockMember { block_index, name: member });
            policies.push(UnknownPolicy { attribute, in_block, old_value });
        }
    }
    policies
}

/// Finds a policy's document by the argument's references where plan JSON shows them all, and by a guess otherwise.
fn find_document<'a>(
    analysis: &Analysis<'a>,
    index: &DocumentIndex<'a>,
    policy: UnknownPolicy<'a>,
) -> Option<Pairing<'a>> {
    let InstanceAttribute { id, name } = policy.attribute;
    let instance = &analysis.model[id];
    let wanted = WantedPolicy {
        address: &instance.address,
        old_fingerprint: Fingerprint::of(policy.old_value),
        names_principals: PolicyAttribute::of(instance, name).map(|known| known.names_principals),
    };

    let (document, basis) = match references_of(analysis, index, policy.attribute) {
        References::OnlyDocument(document) => (document, Basis::Reference),
        // The references prove that it is one of these, so the best needs no minimum score.
        References::Documents(documents) => (index.best(&wanted, documents, 0.0)?, Basis::Inferred),
        References::NotShown => {
            let min_score = min_score_for_guess(analysis.model, &policy, &wanted)?;
            (index.best(&wanted, index.candidates(&wanted), min_score)?, Basis::Inferred)
        }
    };
    Some(Pairing { policy, document, basis, similarity: index.similarity(&wanted, document) })
}

/// What an argument's references say about its document.
enum References {
    /// It refers to this deferred document and to nothing else.
    OnlyDocument(InstanceId),
    /// All that it refers to is known, and these are the deferred documents among that. There may be none.
    Documents(Vec<InstanceId>),
    /// The input does not show the argument, or a reference is lost in a local.
    NotShown,
}

fn references_of(analysis: &Analysis, index: &DocumentIndex, attribute: InstanceAttribute) -> References {
    let InstanceAttribute { id, name } = attribute;
    if analysis.model.is_written(id, name) != Some(true) {
        return References::NotShown;
    }
    let trails = analysis.trails(id, name);
    let instances = analysis.sources(id, &trails).into_iter().map(|source| source.instance);
    let documents: Vec<InstanceId> = instances.filter(|&instance| index.contains(instance)).collect();
    if trails.len() == 1
        && let [document] = documents[..]
    {
        return References::OnlyDocument(document);
    }
    if has_lost_trail(&trails) { References::NotShown } else { References::Documents(documents) }
}

/// The score that a document needs to be guessed as this policy's. `None` if there is no reason to think that the
/// config gives the attribute a policy at all.
fn min_score_for_guess(model: &Model, policy: &UnknownPolicy, wanted: &WantedPolicy) -> Option<f64> {
    let InstanceAttribute { id, name } = policy.attribute;
    let instance = &model[id];
    let schema_kind = catalog::attribute_kind(instance.resource_type(), name);
    let had_policy = !wanted.old_fingerprint.is_empty();
    // `names_principals` is set for just those attributes that the catalog lists as holding a policy.
    let holds_policy = had_policy || wanted.names_principals.is_some();
    if !holds_policy || schema_kind == Some(AttributeKind::Computed) {
        return None;
    }
    // Plan JSON leaves dynamic blocks out of its `configuration`, so it does not show that a block is not written.
    if policy.in_block.is_some() {
        return Some(MIN_SCORE);
    }
    match model.is_written(id, name) {
        Some(false) => None,
        // For a new object, the provider computes an attribute such as a queue's `policy` unless the config sets it.
        None if instance.action() != Action::Update && schema_kind == Some(AttributeKind::OptionalComputed) => {
            had_policy.then_some(MIN_SCORE_IF_MAYBE_COMPUTED)
        }
        Some(true) | None => Some(MIN_SCORE),
    }
}

/// Drops each guess whose document clearly belongs to another policy.
fn drop_weak_guesses(pairings: &mut Vec<Pairing>) {
    let mut best_similarity: FxHashMap<InstanceId, f64> = FxHashMap::default();
    for pairing in pairings.iter() {
        let best = best_similarity.entry(pairing.document).or_insert(pairing.similarity);
        *best = best.max(pairing.similarity);
    }
    pairings.retain(|pairing| {
        let fits_another_better =
            best_similarity.get(&pairing.document).is_some_and(|best| best - pairing.similarity > MAX_SIMILARITY_GAP);
        pairing.basis != Basis::Inferred || !fits_another_better
    });
}

/// Puts the documents of one attribute's pairings into its planned value. The prediction gets the least reliable
/// basis among them.
fn predict_attribute<'a>(
    model: &Model,
    documents: &FxHashMap<InstanceId, Predicted>,
    pairings: &[Pairing<'a>],
) -> Option<(InstanceAttribute<'a>, Predicted)> {
    let first = pairings.first()?;
    let attribute = first.policy.attribute;
    let mut predicted = Predicted {
        value: model[attribute.id].after().get(attribute.name).clone(),
        source: Some(first.document),
        basis: first.basis,
        uncertainties: Vec::new(),
    };
    for pairing in pairings {
        let document = documents.get(&pairing.document)?;
        let policy = Value::Json(document.value.clone().into());
        predicted.value = match pairing.policy.in_block {
            Some(member) => with_block_member(&predicted.value, member, policy),
            None => policy,
        };
        predicted.basis = predicted.basis.max(pairing.basis);
        predicted.uncertainties.extend_from_slice(&document.uncertainties);
    }
    Some((attribute, predicted))
}

/// A list of nested blocks, with one member of one block set to a value.
fn with_block_member(blocks: &Value, member: BlockMember, value: Value) -> Value {
    let mut blocks = blocks.items().to_vec();
    if let Some(block) = blocks.get_mut(member.block_index)
        && let Some(members) = block.as_map()
    {
        *block = Value::map(members.entries().iter().cloned().chain([(member.name.into(), value)]));
    }
    Value::list(blocks)
}
