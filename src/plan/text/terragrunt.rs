//! Reads what Terragrunt says around Terraform's lines, and notices the units that failed or have no plan.

use std::collections::{BTreeMap, BTreeSet};

use super::prose::is_rule;
use super::wrapping::{self, Line, Speaker};
use crate::model::{Diagnostic, Incomplete, Runner};

const FAILED: Incomplete = Incomplete::RunFailed(Runner::Terragrunt);

/// A block of lines without a prefix.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Block<'a> {
    #[default]
    None,
    Queue,
    Summary,
    /// The list of causes below an error of this unit.
    Causes(Option<&'a str>),
}

#[derive(Default)]
pub struct Run<'a> {
    block: Block<'a>,
    queued: BTreeSet<&'a str>,
    started: BTreeSet<&'a str>,
    skipped: BTreeSet<&'a str>,
    /// The lines of each unit's errors. Those without a unit are about the whole run.
    errors: BTreeMap<Option<&'a str>, Vec<&'a str>>,
    /// The number of units that the run summary says succeeded.
    succeeded: Option<usize>,
    pub warnings: Vec<&'a str>,
}

/// Something wrong with a unit, or without one with the run as a whole.
pub struct Fault<'a> {
    pub unit: Option<&'a str>,
    pub reason: Incomplete,
    pub error: Option<Diagnostic>,
}

/// Terragrunt writes the same unit as `./app` and as `app`.
pub fn plain_name(unit: &str) -> &str {
    unit.strip_prefix("./").unwrap_or(unit)
}

/// The unit in a line of the queue that Terragrunt prints before it runs several.
fn queued_unit(text: &str) -> Option<&str> {
    text.strip_prefix("- Unit ").or_else(|| text.strip_prefix("- Module "))
}

/// Whether a line, with its prefixes, says that several plans will follow.
pub fn is_queue_line(line: &str) -> bool {
    queued_unit(wrapping::parse(line).text).is_some()
}

impl<'a> Run<'a> {
    /// Whether the line is Terragrunt's own, and so no part of a plan.
    pub fn takes(&mut self, line: &Line<'a>) -> bool {
        let unit = line.unit.map(plain_name);
        match line.speaker {
            Speaker::Unknown => return line.unit.is_none() && self.takes_unprefixed(line.text),
            Speaker::Terraform => {
                self.started.extend(unit);
                return false;
            }
            Speaker::Chatter if line.text.starts_with("Skipping terragrunt") => self.skipped.extend(unit),
            Speaker::Chatter => {
                self.started.extend(unit);
                self.block = if line.text.starts_with("- Unit ") { Block::Queue } else { Block::None };
                self.takes_unprefixed(line.text);
            }
            Speaker::Warning => self.warnings.push(line.text),
            Speaker::Error => {
                self.errors.entry(unit).or_default().push(line.text);
                self.block = Block::Causes(unit);
            }
        }
        true
    }

    fn takes_unprefixed(&mut self, line: &'a str) -> bool {
        // Most of a plan's lines are indented like this, and none of Terragrunt's that opens a block.
        if self.block == Block::None && line.starts_with("  ") {
            return false;
        }
        let text = line.trim_ascii();
        if text.starts_with("❯❯ Run Summary") {
            self.block = Block::Summary;
            self.succeeded.get_or_insert(0);
            return true;
        }
        if text.contains(" will be processed ") && text.ends_with(':') {
            self.block = Block::Queue;
            return true;
        }
        let is_taken = match self.block {
            Block::None => false,
            Block::Queue => self.takes_queue_line(text),
            Block::Summary => self.takes_summary_line(text),
            Block::Causes(unit) if text.starts_with("* ") => {
                self.errors.entry(unit).or_default().push(text);
                true
            }
            Block::Causes(_) => text.is_empty() || text.starts_with("exit status "),
        };
        if !is_taken {
            self.block = Block::None;
        }
        is_taken
    }

    fn takes_queue_line(&mut self, text: &'a str) -> bool {
        match queued_unit(text) {
            Some(unit) => {
                self.queued.insert(plain_name(unit));
                true
            }
            None => text.is_empty() || text.starts_with("Group "),
        }
    }

    /// Reads `Failed  1`, `Failed: 1` and `Failed (1)`.
    fn takes_summary_line(&mut self, text: &'a str) -> bool {
        let (label, count) = text.rsplit_once(' ').unwrap_or_default();
        let count = count.trim_matches(['(', ')']).parse::<usize>();
        match (label.trim_end_matches([' ', ':']), count) {
            ("Succeeded", Ok(count)) => self.succeeded = self.succeeded.max(Some(count)),
            ("Failed" | "Early Exits", Ok(1..)) => self.errors.entry(None).or_default().push(text),
            ("Failed" | "Early Exits" | "Excluded" | "Units" | "Duration", _) => {}
            // The duration of one unit follows a row of dots, or in older versions a colon.
            _ => return is_rule(text) || (text.ends_with('s') && label.ends_with(['.', ':'])),
        }
        true
    }

    /// `planned` has the unit of each plan in the input. JSON and forwarded text come without one.
    pub fn faults(&self, planned: &[Option<&str>]) -> Vec<Fault<'a>> {
        let mut faults = self.units_without_plan(planned);
        // The run's own errors sum up those of its units, so they come last.
        let of_units = self.errors.iter().filter(|(unit, _)| unit.is_some());
        for (&unit, lines) in of_units.chain(self.errors.get_key_value(&None)) {
            faults.push(Fault { unit, reason: FAILED, error: diagnostic(lines) });
        }
        faults
    }

    fn units_without_plan(&self, planned: &[Option<&str>]) -> Vec<Fault<'a>> {
        let named: BTreeSet<&str> = planned.iter().flatten().map(|unit| plain_name(unit)).collect();
        let unnamed = planned.iter().filter(|unit| unit.is_none()).count();
        let found = named.len() + unnamed;
        let promised = self.succeeded.unwrap_or(0).saturating_sub(self.skipped.len());
        if self.succeeded.is_some() && found >= promised && self.errors.is_empty() {
            return Vec::new();
        }
        let mut silent = self.expected_units(!named.is_empty());
        silent.retain(|unit| {
            !endings(unit).any(|name| {
                named.contains(name) || self.skipped.contains(name) || self.errors.contains_key(&Some(name))
            })
        });
        if unnamed == 0 && !silent.is_empty() {
            let reason = Incomplete::NeverPlanned(Runner::Terragrunt);
            return silent
                .iter()
                .map(|&unit| Fault { unit: Some(unit), reason: reason.clone(), error: None })
                .collect();
        }
        let expected = promised.max(named.len() + silent.len());
        if found >= expected {
            return Vec::new();
        }
        let reason = Incomplete::MissingPlans { runner: Runner::Terragrunt, expected, found };
        vec![Fault { unit: None, reason, error: None }]
    }

    /// Terragrunt also enters a unit only to read its outputs, so its queue is believed before what it starts.
    fn expected_units(&self, has_named_plans: bool) -> Vec<&'a str> {
        if !self.queued.is_empty() {
            return self.queued.iter().copied().collect();
        }
        if !has_named_plans {
            return Vec::new();
        }
        self.started.iter().copied().filter(|unit| !unit.starts_with("..")).collect()
    }
}

/// The names that a unit may have in a prefix. Older versions list the queue by absolute path.
fn endings(unit: &str) -> impl Iterator<Item = &str> {
    const MAX_FOLDERS: usize = 32;
    let folders = if unit.starts_with('/') { MAX_FOLDERS } else { 0 };
    let shorter = unit.rmatch_indices('/').take(folders).filter_map(|(at, _)| unit.get(at + 1..));
    std::iter::once(unit).chain(shorter)
}

fn diagnostic(lines: &[&str]) -> Option<Diagnostic> {
    let (first, rest) = lines.split_first()?;
    let mut seen = BTreeSet::new();
    Some(Diagnostic {
        is_error: true,
        summary: first.strip_prefix("Error: ").unwrap_or(first).into(),
        body: rest.iter().filter(|line| seen.insert(**line)).map(|line| (*line).into()).collect(),
        ..Diagnostic::default()
    })
}
