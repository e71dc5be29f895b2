//! Judges single lines of a run that is still going on, for the pipe that passes an apply through.

use super::landmark::{Landmark, landmark};
use super::wrapping::{self, Speaker};
use super::{atlantis, embedded};
use crate::value::Address;

/// Whether a line that follows an apply belongs to another plan. It still has its prefixes.
pub fn starts_plan(line: &str) -> bool {
    let text = wrapping::unwrap(line).1;
    if embedded::has_plan_key(text) || embedded::quotes_plan_text(text) || text.starts_with("{\"format_version\"") {
        return true;
    }
    match landmark(text.trim_ascii()) {
        // An apply reads data sources too.
        Some(Landmark::Refresh { address, .. }) => {
            text.contains(": Refreshing state") && Address::parse(address).is_some_and(|address| address.is_managed())
        }
        Some(Landmark::DriftSection | Landmark::Legend | Landmark::Actions | Landmark::Failure) => true,
        Some(Landmark::Outputs | Landmark::Counts | Landmark::NoChanges) => true,
        _ => false,
    }
}

/// Whether a line says that Terraform, or the program that ran it, failed. It still has its prefixes.
pub fn is_failure(line: &str) -> bool {
    let line = wrapping::parse(line);
    let text = line.text.trim_start_matches(['│', ' ']);
    line.speaker == Speaker::Error
        || (text.starts_with("Error: ") && landmark(text).is_some())
        || matches!(
            landmark(text),
            Some(Landmark::Failure | Landmark::ErrorStatus | Landmark::Crash | Landmark::Interrupt)
        )
        || atlantis::Line::parse(text) == Some(atlantis::Line::Failure)
}
