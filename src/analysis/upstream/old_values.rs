//! Guesses the source of an unknown value from what the value is now, for inputs that show no references.
//!
//! If a subnet's `vpc_id` goes from `vpc-123` to `(known after apply)`, and so does the `id` of a replaced VPC, then
//! that VPC is the source.

use rustc_hash::FxHashSet;

use super::ValueSource;
use super::pending::{RecomputedIdentifier, VERSION};
use crate::analysis::Analysis;
use crate::analysis::changed::leaves;
use crate::model::{InstanceId, Model};
use crate::value::Text;

/// How many trailing segments may follow an identifier, as in `<arn>/*` or `<arn>:log-stream:*`.
const MAX_TRAILING_SEGMENTS: usize = 2;

impl Analysis<'_> {
    /// The changing instances whose id or ARN the argument contains now, and does not keep.
    pub(in crate::analysis) fn sources_by_old_value(&self, id: InstanceId, argument: &str) -> Vec<ValueSource> {
        let instance = &self.model[id];
        let kept: FxHashSet<Text> = leaves(instance.after().get(argument)).into_iter().collect();
        let mut sources = Vec::new();
        for leaf in leaves(instance.before().get(argument)) {
            if kept.contains(&leaf) {
                continue;
            }
            let identifier = possible_identifiers_in(&leaf).find_map(|text| {
                let candidates = self.pending_changes().identifiers_with_old_value(text);
                likeliest_source(self.model, id, argument, candidates)
            });
            if let Some(identifier) = identifier {
                sources.push(ValueSource::inferred(identifier.instance, identifier.attribute.clone()));
            }
        }
        sources
    }
}

/// The parts of a string that may be another object's identifier, the likeliest first: all of it, then without its
/// trailing segments, then a random suffix such as the `3f9a` of `logs-3f9a`.
fn possible_identifiers_in(text: &str) -> impl Iterator<Item = &str> {
    let separators = text.rmatch_indices(['/', ':']).take(MAX_TRAILING_SEGMENTS);
    let prefixes = separators.filter_map(|(position, _)| text.get(..position));
    let last_word = text.rsplit(|c: char| !c.is_alphanumeric()).next();
    let random_suffix = last_word.filter(|word| word.contains(|c: char| c.is_ascii_digit()));
    std::iter::once(text).chain(prefixes).chain(random_suffix)
}

/// Picks the identifier that an argument of the instance `id` most likely refers to, among those with its old value.
fn likeliest_source<'a>(
    model: &Model,
    id: InstanceId,
    argument: &str,
    candidates: &'a [RecomputedIdentifier],
) -> Option<&'a RecomputedIdentifier> {
    // A bucket and its settings all have the bucket's name as their id. If the instance is one of them, it may only
    // follow one that comes before it, or else they would be found to follow each other.
    let has_same_identifier = candidates.iter().any(|candidate| candidate.instance == id);
    let possible = candidates.iter().filter(|candidate| {
        let may_follow_this_instance = has_same_identifier
            && candidate.repeats_argument
            && parent_first_order(model, candidate.instance) > parent_first_order(model, id);
        let is_chance_version = candidate.attribute == VERSION && !argument.ends_with(VERSION);
        candidate.instance != id && !may_follow_this_instance && !is_chance_version
    });
    possible.min_by_key(|candidate| Unlikeliness {
        is_named_differently: !argument.ends_with(candidate.attribute.as_str()),
        is_plain_id: candidate.attribute == "id",
        repeats_argument: candidate.repeats_argument.then(|| parent_first_order(model, candidate.instance)),
    })
}

/// What speaks against a candidate, with the weightiest field first. The least of these wins.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Unlikeliness {
    /// An argument such as `role_arn` most likely reads an attribute named `arn`.
    is_named_differently: bool,
    /// An `id` often repeats the `name` or the `arn`, which a config is more likely to refer to.
    is_plain_id: bool,
    /// `None` for an identifier at which the value starts. Those that only repeat it come after, parents first.
    repeats_argument: Option<(usize, InstanceId)>,
}

/// Sorts a parent such as `aws_s3_bucket` before its children such as `aws_s3_bucket_policy`, by its shorter type.
fn parent_first_order(model: &Model, id: InstanceId) -> (usize, InstanceId) {
    (model[id].resource_type().len(), id)
}
