//! What an emulator can apply is also tested in lab/tests/access.

mod aws;
mod azure;
mod deletes;
mod drift;
mod google;
mod iam_rules;
mod sameness;
mod unmodelled;

use super::{AccessChange, Effect};
use crate::analysis::{Analysis, sketch};
use crate::model::Model;
use crate::policy::Proof;

/// `-` is a loss, `?` a possible one and `+` a gain. A principal outside the state ends in `!`.
fn describe(change: &AccessChange) -> String {
    let sign = match change.effect {
        Effect::Loses => '-',
        Effect::MayLose => '?',
        Effect::Gains => '+',
    };
    let outside = if change.is_managed == Proof::No { "!" } else { "" };
    let mut text = format!("{sign} {}{outside}: {}", change.principal, change.grant);
    for (word, part) in [("on", &change.on), ("when", &change.condition), ("via", &change.via)] {
        text.extend(part.iter().map(|part| format!(" {word} {part}")));
    }
    text.extend(change.callouts.iter().map(|callout| format!(" {callout:?}")));
    text
}

#[track_caller]
fn check_model(model: &Model, want: &[&str]) {
    let access = Analysis::new(model).access();
    let not_analysed =
        access.not_analysed.iter().map(|entry| format!("{}: {}", model[entry.through].address.name(), entry.message()));
    assert_eq!(access.changes.iter().map(describe).chain(not_analysed).collect::<Vec<_>>(), want);
}

#[track_caller]
fn check(plan: &str, want: &[&str]) {
    check_model(&sketch::model(plan), want);
}
