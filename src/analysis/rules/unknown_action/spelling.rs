//! A spelling checker for IAM actions. It offers `sqs:ReceiveMessage` for `sqs:RecieveMessage`, and
//! `elasticfilesystem:Backup` for `efs:Backup`.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use crate::catalog::actions::{self, Action};

const MAX_SUGGESTIONS: usize = 3;
/// With nothing similar, the nearest two actions still show how the service names its actions.
const MIN_SUGGESTIONS_IN_SERVICE: usize = 2;
/// From 0 to 1. Below this, two names have little more in common than a verb.
const MIN_SIMILARITY: f64 = 0.6;
/// Edit distances are slow and a service has hundreds of actions, so only this many likely ones are measured.
const MAX_ACTIONS_MEASURED: usize = 16;
/// A service's prefix may have one typo in this many letters.
const LETTERS_PER_TYPO: usize = 4;

/// Whether a name or a pattern matches no action. Text that is no action at all, such as a placeholder or a masked
/// secret, is left to IAM, which refuses it.
pub fn is_unknown_action(name: &str) -> bool {
    let has_form_of_action =
        name.contains(':') && name.chars().all(|letter| letter.is_ascii_alphanumeric() || ":-_*? ".contains(letter));
    // A few real actions, such as `glue:ShareResource`, are missing from AWS's own list.
    has_form_of_action && !actions::is_unlisted(name) && actions::expand(name).next().is_none()
}

/// The same name in a service with a similar prefix, and then the most similar names in the service that is written.
pub fn nearest_actions(action: &str) -> Vec<String> {
    let Some((service, name)) = action.split_once(':') else { return Vec::new() };
    let service = service.to_ascii_lowercase();

    let mut nearest = same_name_in_similar_services(&service, name);
    nearest.extend(similar_names_in_service(&service, &name.to_ascii_lowercase()));
    nearest.truncate(MAX_SUGGESTIONS);
    nearest
}

fn same_name_in_similar_services(service: &str, name: &str) -> Vec<String> {
    // A pattern such as `Get*` matches in nearly every service, so it is no reason to doubt a prefix that exists.
    if name.contains(['*', '?']) && actions::is_service(service) {
        return Vec::new();
    }
    let similar_services = actions::services().filter(|real| is_similar_service(service, real));
    let candidates = similar_services.map(|real| format!("{real}:{name}"));
    candidates.filter(|candidate| !is_unknown_action(candidate)).take(MAX_SUGGESTIONS).collect()
}

fn is_similar_service(written: &str, real: &str) -> bool {
    written != real && (is_abbreviation(written, real) || written.starts_with(real) || is_misspelling(written, real))
}

/// Whether the real prefix starts with the same letter and has the others in order, as `elasticfilesystem` has `efs`.
fn is_abbreviation(written: &str, real: &str) -> bool {
    let mut real_letters = real.chars();
    written.get(..1) == real.get(..1)
        && written.chars().all(|letter| real_letters.any(|real_letter| real_letter == letter))
}

fn is_misspelling(written: &str, real: &str) -> bool {
    let max_typos = written.len() / LETTERS_PER_TYPO;
    // One typo explains at most one foreign letter and one letter of length. That spares most services the slow test.
    let foreign_letters = written.chars().filter(|letter| !real.contains(*letter)).count();
    foreign_letters <= max_typos
        && real.len().abs_diff(written.len()) <= max_typos
        && strsim::osa_distance(real, written) <= max_typos
}

/// The most similar comes first. `name` is in lower case.
fn similar_names_in_service(service: &str, name: &str) -> Vec<String> {
    let mut scored: Vec<(f64, &Action)> =
        likely_actions(service, name).into_iter().map(|action| (similarity(name, action), action)).collect();
    scored.sort_by(|(left_score, left), (right_score, right)| right_score.total_cmp(left_score).then(left.cmp(right)));

    let similar_count = scored.iter().take_while(|(score, _)| *score >= MIN_SIMILARITY).count();
    scored.truncate(similar_count.max(MIN_SUGGESTIONS_IN_SERVICE));
    scored.into_iter().map(|(_, action)| action.to_string()).collect()
}

/// The actions that share the most pairs of adjacent letters with the name, for their length.
fn likely_actions(service: &str, name: &str) -> Vec<&'static Action> {
    let letter_pairs: FxHashSet<&[u8; 2]> = name.as_bytes().array_windows().collect();
    let mut likely: Vec<&Action> = actions::of_service(service).iter().collect();
    likely.sort_by_cached_key(|action| {
        let pairs = action.name.as_bytes().array_windows::<2>().map(|pair| pair.map(|byte| byte.to_ascii_lowercase()));
        let shared_pairs = pairs.filter(|pair| letter_pairs.contains(pair)).count();
        let shared_per_thousand_letters = 1000 * shared_pairs / (name.len() + action.name.len());
        Reverse(shared_per_thousand_letters)
    });
    likely.truncate(MAX_ACTIONS_MEASURED);
    likely
}

/// From 0 to 1. The edit distance finds typos, and the shared pairs of letters find words in another order.
fn similarity(name: &str, action: &Action) -> f64 {
    let written = name.trim_matches('*');
    let real = action.name.to_ascii_lowercase();
    let by_edit_distance = 1.0 - strsim::osa_distance(written, &real) as f64 / written.len().max(real.len()) as f64;
    by_edit_distance.max(strsim::sorensen_dice(written, &real))
}
