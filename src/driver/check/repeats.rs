//! Reports each mistake in the source once, however many instances and root modules repeat it.
//!
//! A mistake in a block with `count = 50` gives 50 findings. They become one, which lists the addresses of all.

use std::cmp::Reverse;
use std::collections::hash_map::Entry;
use std::path::PathBuf;

use rustc_hash::FxHashMap;

use super::real_paths::RealPaths;
use crate::analysis::{Finding, RuleId};
use crate::driver::Driver;
use crate::driver::reported_findings::ReportedFindings;
use crate::model::Model;
use crate::report::{self, Builder};

/// Repeats stop adding their locations to a finding that has this many, since nobody reads more.
const MAX_LOCATIONS: usize = 100;

/// A rule and the code that its finding points at. Findings with the same key are repeats of one mistake.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SourceKey {
    rule: RuleId,
    /// The file and the byte offset of each identifying annotation. Links are resolved, so that a file that several
    /// root modules link to counts once.
    places: Vec<(PathBuf, u32)>,
}

/// The findings of one analysis, sorted into first occurrences, their repeats, and silenced ones.
#[derive(Default)]
pub struct GroupedFindings {
    /// The most severe finding for each key.
    pub first_occurrences: Vec<Finding>,
    /// The key of each of the first occurrences.
    keys: Vec<SourceKey>,
    /// Each with the position of its first occurrence.
    repeats: Vec<(usize, Finding)>,
    silenced: Vec<SourceKey>,
}

/// The findings of one analysis as the report will hold them, one for each key.
#[derive(Default)]
pub struct DistinctFindings {
    pub reported: ReportedFindings,
    /// The key of each of the reported findings.
    pub keys: Vec<SourceKey>,
    pub silenced: Vec<SourceKey>,
}

impl GroupedFindings {
    pub fn of(driver: &Driver, mut findings: Vec<Finding>, is_silenced: impl Fn(&Finding) -> bool) -> GroupedFindings {
        findings.sort_by_key(|finding| Reverse(finding.severity));
        let mut real_paths = RealPaths::new(driver);
        let mut position_by_key: FxHashMap<SourceKey, usize> = FxHashMap::default();
        let mut grouped = GroupedFindings::default();
        for finding in findings {
            let key = SourceKey::of(&finding, &mut real_paths);
            if is_silenced(&finding) {
                grouped.silenced.push(key);
                continue;
            }
            match position_by_key.entry(key) {
                Entry::Occupied(first) => grouped.repeats.push((*first.get(), finding)),
                Entry::Vacant(vacant) => {
                    grouped.keys.push(vacant.key().clone());
                    vacant.insert(grouped.first_occurrences.len());
                    grouped.first_occurrences.push(finding);
                }
            }
        }
        grouped
    }

    /// Adds the locations of the repeats to `reported`, which was made from the first occurrences.
    pub fn fold_into(self, mut reported: ReportedFindings, model: &Model, builder: Builder) -> DistinctFindings {
        for (position, repeat) in &self.repeats {
            if let Some(first) = reported.findings.get_mut(*position) {
                add_locations(first, repeat, model, builder);
            }
        }
        DistinctFindings { reported, keys: self.keys, silenced: self.silenced }
    }
}

fn add_locations(first: &mut report::Finding, repeat: &Finding, model: &Model, builder: Builder) {
    let room = MAX_LOCATIONS.saturating_sub(first.locations.len());
    for annotation in repeat.annotations.iter().take(room) {
        let location = builder.location(model, annotation);
        if !first.locations.contains(&location) {
            first.locations.push(location);
        }
    }
}

impl SourceKey {
    fn of(finding: &Finding, real_paths: &mut RealPaths) -> SourceKey {
        let spans = finding.identifying_annotations().filter_map(|annotation| annotation.span);
        let places = spans.map(|span| (real_paths.of(span.file), span.start)).collect();
        SourceKey { rule: finding.rule(), places }
    }
}
