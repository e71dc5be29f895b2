//! Reads what an Atlantis comment says around its plans, and notices the plans that it lacks.
//!
//! A comment that starts with `Ran Plan for 3 projects:` and holds two plans must not pass as complete.

use crate::model::{Incomplete, Runner};

const FAILURE_TITLES: [&str; 4] = ["Plan Error", "Plan Failed", "Apply Error", "Apply Failed"];

/// The Atlantis command that a comment answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Command {
    #[default]
    Plan,
    /// The comment of an apply or of a policy check lists projects, but has no plans.
    Other,
}

/// A line that Atlantis itself writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line<'a> {
    /// `Ran Plan for 3 projects:`, or the same with the folder of the only project in place of their number.
    Opening {
        command: Command,
        projects: Option<usize>,
        folder: Option<&'a str>,
    },
    /// ``### 1. dir: `d` workspace: `w` ``, which heads a project's output.
    Heading {
        folder: &'a str,
    },
    /// The same words without the `###`, as in the list at the top of a comment.
    Listed {
        folder: &'a str,
    },
    /// `**Plan Error**`, or `**Plan Failed**:` and a reason.
    Failure,
    /// `3 projects, 1 with changes, 1 with no changes, 1 failed`.
    Totals {
        with_changes: usize,
        failed: usize,
    },
    /// The output is too long for one comment, and goes on in the next.
    ContinuesInNext,
    ContinuesPrevious,
}

impl Line<'_> {
    pub fn parse(text: &str) -> Option<Line<'_>> {
        if let Some(opening) = parse_opening(text) {
            return Some(opening);
        }
        if let Some(folder) = project_folder(text) {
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
        parse_totals(text)
    }
}

fn parse_opening(text: &str) -> Option<Line<'_>> {
    let (command, rest) = text.strip_prefix("Ran ")?.split_once(" for ")?;
    let projects = rest.split_once(" project").and_then(|(count, _)| count.parse().ok());
    let folder = project_folder(rest);
    if projects.is_none() && folder.is_none() {
        return None;
    }
    let command = if command == "Plan" { Command::Plan } else { Command::Other };
    Some(Line::Opening { command, projects, folder })
}

/// The folder in ``dir: `network` workspace: `default` ``.
fn project_folder(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once("dir: `")?;
    let (folder, rest) = rest.split_once('`')?;
    if rest.contains("workspace: `") { Some(folder) } else { None }
}

/// The asterisks are optional, because a copy of the rendered comment has none.
fn is_failure(text: &str) -> bool {
    let title = text.split(':').next().unwrap_or(text).trim_matches('*');
    FAILURE_TITLES.contains(&title)
}

fn parse_totals(text: &str) -> Option<Line<'_>> {
    let (rest, failed) = text.strip_suffix(" failed")?.split_once(" with no changes, ")?;
    let (rest, _without_changes) = rest.split_once(" with changes, ")?;
    let (_, with_changes) = rest.rsplit_once(' ')?;
    Some(Line::Totals { with_changes: with_changes.parse().ok()?, failed: failed.parse().ok()? })
}

/// Under which of a comment's totals Atlantis counts a plan.
#[derive(Clone, Copy)]
pub enum Outcome {
    Changes,
    NoChanges,
    Failed,
}

/// What has been read of one comment, together with its continuations.
#[derive(Default)]
pub struct Comment {
    command: Command,
    /// How many plans the comment must hold, if it says so.
    expected_plans: Option<usize>,
    headings: usize,
    plans: usize,
    plans_with_changes: usize,
    has_failed_plan: bool,
    /// Whether no plan has followed the last heading yet.
    pub awaits_plan: bool,
    /// Whether the comment has announced a continuation that has not begun yet.
    pub awaits_continuation: bool,
}

impl Comment {
    pub fn new(command: Command, projects: Option<usize>) -> Comment {
        let expected_plans = if command == Command::Plan { projects } else { None };
        Comment { command, expected_plans, ..Comment::default() }
    }

    pub fn add_heading(&mut self) {
        self.headings += 1;
        self.awaits_plan = self.command == Command::Plan;
    }

    pub fn add_plan(&mut self, outcome: Outcome) {
        self.plans += 1;
        self.awaits_plan = false;
        match outcome {
            Outcome::Changes => self.plans_with_changes += 1,
            Outcome::Failed => self.has_failed_plan = true,
            Outcome::NoChanges => {}
        }
    }

    /// Compares the totals at the end of the comment with its plans. Returns a reason if they count a failure that no
    /// plan showed.
    pub fn check_totals(&mut self, with_changes: usize, failed: usize) -> Option<Incomplete> {
        if failed > 0 && !self.has_failed_plan {
            return Some(Incomplete::RunFailed(Runner::Atlantis));
        }
        // Atlantis can be set to leave out the projects without changes, so its totals overrule its first line.
        if self.plans_with_changes >= with_changes {
            self.expected_plans = None;
        } else if self.expected_plans.is_none() {
            self.expected_plans = Some(with_changes);
        }
        None
    }

    /// Returns a reason if the comment has fewer projects than it announced.
    pub fn missing_plans(&self) -> Option<Incomplete> {
        let expected = self.expected_plans?;
        // A heading without a plan is reported by itself, so here it counts as present.
        let found = if self.headings > 0 { self.headings } else { self.plans };
        if found < expected {
            Some(Incomplete::MissingPlans { runner: Runner::Atlantis, expected, found })
        } else {
            None
        }
    }
}
