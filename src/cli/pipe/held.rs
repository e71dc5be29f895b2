//! Holds Terraform's output back until it ends, asks for input, or starts to apply. The report takes the place of the
//! plan's text, so that text is not passed on, but a prompt must never be kept from the user.

use std::io;

use super::PROMPT;
use super::feed::Event;
use super::status_line::StatusLine;
use crate::cli::input::{MAX_PLAN_BYTES, saved, too_large};
use crate::plan::{self, Landmark};
use crate::value::strip_keys;

/// No prompt or progress line is longer.
const MAX_LINE_BYTES: usize = 4096;
/// The `{` that starts plan JSON is looked for this far.
const MAX_LEADING_SPACE: usize = 64;
/// How the prompts of other programs end, such as those of `ssh` and `aws-vault`.
const PROMPT_ENDINGS: [&str; 4] = [": ", "? ", ") ", "] "];
const PROMPT_WORDS: [&str; 6] = ["?", "y/n", "enter ", "password", "passphrase", "code"];

/// All the output that was held back, and why it cannot wait any longer.
pub enum Release {
    /// Something asks for input before the plan is made, such as the value of a variable.
    Prompt(Vec<u8>),
    /// The plan is over. `rest` starts with the request for approval, or with the apply's first line.
    PlanBeforeApply { plan: Vec<u8>, rest: Vec<u8> },
    /// The pipe was closed.
    End(Vec<u8>),
}

#[derive(Default)]
pub struct HeldOutput {
    bytes: Vec<u8>,
    /// Where the line starts that has no end yet.
    line_start: usize,
    /// How far the search for the end of that line has come, so that a very long line is searched only once.
    searched_to: usize,
    /// Where the request for approval starts, once it has come.
    approval_start: Option<usize>,
    has_plan_started: bool,
    /// Whether Terragrunt listed its units, whose plans are then read together.
    has_terragrunt_queue: bool,
    refreshed_count: usize,
    status_line: StatusLine,
}

impl HeldOutput {
    /// After a release it is empty again, and ready for another plan.
    pub fn receive(&mut self, event: Event) -> io::Result<Option<Release>> {
        let release = match event {
            Event::Output(chunk) => self.receive_output(&chunk)?,
            Event::Pause => self.release_at_pause(),
            Event::End => Some(Release::End(std::mem::take(&mut self.bytes))),
        };
        match release {
            // This also clears the status line.
            Some(_) => *self = HeldOutput::default(),
            None => self.status_line.draw(),
        }
        Ok(release)
    }

    fn receive_output(&mut self, chunk: &[u8]) -> io::Result<Option<Release>> {
        if self.bytes.len() + chunk.len() > MAX_PLAN_BYTES {
            return Err(too_large());
        }
        self.bytes.try_reserve(chunk.len())?;
        self.bytes.extend_from_slice(chunk);
        if !self.is_text() {
            return Ok(None);
        }
        if let Some(plan_end) = self.read_new_lines() {
            return Ok(Some(self.release_plan(plan_end)));
        }
        if self.unfinished_line().is_some_and(|line| is_terraform_prompt(&line)) {
            return Ok(Some(self.release_at_terraform_prompt()));
        }
        Ok(None)
    }

    /// JSON and saved plans have no prompts, and are simply read to their end.
    fn is_text(&self) -> bool {
        let first_byte = self.bytes.iter().take(MAX_LEADING_SPACE).find(|byte| !byte.is_ascii_whitespace());
        first_byte != Some(&b'{') && !saved::is_saved_plan(&self.bytes)
    }

    /// Reads each line that was just completed. If one shows that the plan is over, returns where the plan ends.
    fn read_new_lines(&mut self) -> Option<usize> {
        while let Some(distance) = memchr::memchr(b'\n', self.bytes.get(self.searched_to..)?) {
            let start = self.line_start;
            let end = self.searched_to + distance;
            self.line_start = end + 1;
            self.searched_to = end + 1;
            let line = self.bytes.get(start..end)?;
            // An indented line belongs to a resource, whose values may hold any text.
            if line.starts_with(b"    ") || line.len() > MAX_LINE_BYTES {
                continue;
            }
            if let Some(plan_end) = self.read_line(&clean_text(line), start) {
                return Some(plan_end);
            }
        }
        self.searched_to = self.bytes.len();
        None
    }

    /// Notes how far Terraform has come. If the line shows that the plan is over, returns where the plan ends.
    fn read_line(&mut self, line: &str, start: usize) -> Option<usize> {
        let (unit, text) = plan::unwrap(line);
        match plan::landmark(text.trim_ascii()) {
            Some(Landmark::Refresh { address, .. }) => {
                self.refreshed_count += 1;
                // A key could be the copy of a secret that is only recognised later.
                self.status_line.set(format!("Refreshing ({}) {}", self.refreshed_count, strip_keys(address)));
            }
            Some(Landmark::Legend | Landmark::Actions | Landmark::DriftSection) => self.has_plan_started = true,
            Some(Landmark::Approval { .. }) => self.approval_start = Some(start),
            Some(Landmark::Applying) => {
                // Behind a prefix, this is a log or one unit of several, and more plans may follow.
                let has_prefix = unit.is_some() || text.len() != line.trim_end_matches('\r').len();
                if !has_prefix && !self.has_terragrunt_queue {
                    return Some(self.approval_start.unwrap_or(start));
                }
            }
            landmark => {
                if text.trim_ascii().starts_with(PROMPT) && self.approval_start.is_some() {
                    return self.approval_start;
                }
                if text.starts_with("Acquiring state lock") {
                    self.status_line.set("Acquiring the state lock".into());
                } else if landmark.is_none() {
                    self.has_terragrunt_queue |= plan::is_queue_line(line);
                }
            }
        }
        None
    }

    /// The last line so far, which may be a prompt, since a prompt has no line end.
    fn unfinished_line(&self) -> Option<String> {
        let line = self.bytes.get(self.line_start..)?;
        if line.len() <= MAX_LINE_BYTES && self.is_text() { Some(clean_text(line)) } else { None }
    }

    fn is_before_plan(&self) -> bool {
        !self.has_plan_started && self.refreshed_count == 0
    }

    fn release_at_terraform_prompt(&mut self) -> Release {
        if let Some(approval_start) = self.approval_start {
            return self.release_plan(approval_start);
        }
        if self.is_before_plan() {
            return Release::Prompt(std::mem::take(&mut self.bytes));
        }
        // A policy check may ask for an override between the plan and its approval.
        self.release_plan(self.start_of_paragraph_before_prompt())
    }

    /// Terraform's prompt is known by its words, and that of any other program only by the pause after it.
    fn release_at_pause(&mut self) -> Option<Release> {
        let line = self.unfinished_line()?;
        if self.approval_start.is_some() || is_terraform_prompt(&line) {
            return Some(self.release_at_terraform_prompt());
        }
        if self.is_before_plan() && looks_like_prompt(&line) {
            return Some(Release::Prompt(std::mem::take(&mut self.bytes)));
        }
        None
    }

    /// That paragraph says what the prompt asks for, so it is shown with the prompt.
    fn start_of_paragraph_before_prompt(&self) -> usize {
        let before_prompt = self.bytes.get(..self.line_start).unwrap_or_default().trim_ascii_end();
        memchr::memmem::rfind(before_prompt, b"\n\n").map_or(self.line_start, |blank_line| blank_line + 2)
    }

    fn release_plan(&mut self, plan_end: usize) -> Release {
        let rest = self.bytes.split_off(plan_end);
        Release::PlanBeforeApply { plan: std::mem::take(&mut self.bytes), rest }
    }
}

fn clean_text(line: &[u8]) -> String {
    plan::clean(&String::from_utf8_lossy(line)).into_owned()
}

fn is_terraform_prompt(line: &str) -> bool {
    line.trim_ascii_end().ends_with(PROMPT)
}

/// A slow writer can also stop in the middle of an ordinary line, so the ending alone is not enough.
fn looks_like_prompt(line: &str) -> bool {
    let line = line.to_ascii_lowercase();
    PROMPT_ENDINGS.iter().any(|ending| line.ends_with(ending)) && PROMPT_WORDS.iter().any(|word| line.contains(word))
}
