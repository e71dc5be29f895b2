//! Reads what an Atlantis comment says around its plans, and notices the plans that it lacks.

use crate::model::{Incomplete, Runner};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line<'a> {
    /// `Ran Plan for 3 projects:`, or the same for another command.
    Opening {
        is_plan: bool,
        projects: Option<usize>,
        folder: Option<&'a str>,
    },
    /// ``### 1. dir: `d` workspace: `w` ``, which heads a project's output.
    Heading {
        folder: &'a str,
    },
    /// The same words without the heading's mark, as in the list at the top of a comment.
    Listed {
        folder: &'a str,
    },
    /// `**Plan Error**` or `**Plan Failed**: why`.
    Failure,
    /// `3 projects, 1 with changes, 1 with no changes, 1 failed`.
    Totals {
        with_changes: usize,
        failed: usize,
    },
    ContinuesInNext,
    ContinuesPrevious,
}

impl Line<'_> {
    pub fn parse(text: &str) -> Option<Line<'_>> {
        if let Some((command, rest)) = text.strip_prefix("Ran ").and_then(|rest| rest.split_once(" for ")) {
            let projects = rest.split_once(" project").and_then(|(count, _)| count.parse().ok());
            let folder = folder(rest);
            if projects.is_some() || folder.is_some() {
                return Some(Line::Opening { is_plan: command == "Plan", projects, folder });
            }
        }
        if let Some(folder) = folder(text) {
            return Some(if text.starts_with('#') { Line::Heading { folder } } else { Line::Listed { folder } });
        }
        if is_failure(text) {
            return Some(Line::Failure);
        }
        if text.ends_with("Continued in next comment.") {
            return Some(Line::ContinuesInNext);
        }
        if text.starts_with("Continued ") && text.ends_with(" from previous comment.") {
            return Some(Line::ContinuesPrevious);
        }
        totals(text)
    }
}

fn folder(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once("dir: `")?;
    let (folder, rest) = rest.split_once('`')?;
    rest.contains("workspace: `").then_some(folder)
}

/// A copy of the rendered comment has no asterisks.
fn is_failure(text: &str) -> bool {
    let title = text.split(':').next().unwrap_or(text).trim_matches('*');
    ["Plan Error", "Plan Failed", "Apply Error", "Apply Failed"].contains(&title)
}

fn totals(text: &str) -> Option<Line<'_>> {
    let (before, failed) = text.strip_suffix(" failed")?.split_once(" with no changes, ")?;
    let (_, with_changes) = before.split_once(" with changes, ")?.0.rsplit_once(' ')?;
    Some(Line::Totals { with_changes: with_changes.parse().ok()?, failed: failed.parse().ok()? })
}

/// What has been read of one comment, which may go on in the next.
#[derive(Default)]
pub struct Comment {
    /// The comment of an apply or of a policy check has projects and no plans.
    is_of_other_command: bool,
    announced: Option<usize>,
    headings: usize,
    plans: usize,
    plans_with_changes: usize,
    has_failure: bool,
    /// Whether the last heading still waits for its plan.
    pub awaits_plan: bool,
    pub awaits_continuation: bool,
}

impl Comment {
    pub fn new(is_plan: bool, projects: Option<usize>) -> Comment {
        let announced = if is_plan { projects } else { None };
        Comment { is_of_other_command: !is_plan, announced, ..Comment::default() }
    }

    pub fn add_heading(&mut self) {
        self.headings += 1;
        self.awaits_plan = !self.is_of_other_command;
    }

    pub fn add_plan(&mut self, has_changes: bool, has_failed: bool) {
        self.plans += 1;
        self.plans_with_changes += usize::from(has_changes && !has_failed);
        self.has_failure |= has_failed;
        self.awaits_plan = false;
    }

    /// Atlantis can be told to leave out the projects without changes, so its totals overrule its first line.
    pub fn check_totals(&mut self, with_changes: usize, failed: usize) -> Option<Incomplete> {
        if failed > 0 && !self.has_failure {
            return Some(Incomplete::RunFailed(Runner::Atlantis));
        }
        if self.plans_with_changes >= with_changes {
            self.announced = None;
        } else {
            self.announced.get_or_insert(with_changes);
        }
        None
    }

    pub fn missing_plans(&self) -> Option<Incomplete> {
        let expected = self.announced?;
        let found = if self.headings > 0 { self.headings } else { self.plans };
        (found < expected).then_some(Incomplete::MissingPlans { runner: Runner::Atlantis, expected, found })
    }
}
