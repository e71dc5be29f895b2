//! What an emulator can apply is also tested in lab/tests/access.

mod aws;
mod azure;
mod deletes;
mod google;
mod iam_rules;
mod outside;
mod sameness;
mod unmodelled;

use super::{Effect, Row};
use crate::analysis::{Analysis, sketch};
use crate::model::Model;
use crate::policy::Proof;

/// `-` is a loss, `?` a possible one and `+` a gain. A principal outside the state ends in `!`.
fn describe(row: &Row) -> String {
    let sign = match row.effect {
        Effect::Loses => '-',
        Effect::MayLose => '?',
        Effect::Gains => '+',
    };
    let outside = if row.managed == Proof::No { "!" } else { "" };
    let mut text = format!("{sign} {}{outside}: {}", row.principal, row.grant);
    for (word, part) in [("on", &row.on), ("when", &row.condition), ("via", &row.via)] {
        text.extend(part.iter().map(|part| format!(" {word} {part}")));
    }
    text.extend(row.callouts.iter().map(|callout| format!(" {callout:?}")));
    text
}

#[track_caller]
fn check_model(model: &Model, want: &[&str]) {
    let access = Analysis::new(model).access();
    let gaps = access.gaps.iter().map(|gap| format!("{}: {}", model[gap.through].address.name(), gap.reason));
    assert_eq!(access.rows.iter().map(describe).chain(gaps).collect::<Vec<_>>(), want);
}

#[track_caller]
fn check(plan: &str, want: &[&str]) {
    check_model(&sketch::model(plan), want);
}
