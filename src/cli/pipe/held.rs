//! Holds Terraform's output back until it ends, asks something, or starts to apply.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use super::Event;
use crate::cli::input::{MAX_PLAN_BYTES, too_large};
use crate::cli::saved;
use crate::plan::{self, Landmark};
use crate::render::printable;

pub const ASKS: &str = "Enter a value:";
/// No prompt or progress line is longer.
const MAX_LINE_BYTES: usize = 4096;
const REDRAW: Duration = Duration::from_millis(80);

pub enum Turn {
    /// Something asks for input before the plan is made, such as the value of a variable.
    Question(Vec<u8>),
    /// The plan is over. `rest` starts with the request for approval, or with the apply's first line.
    Apply {
        plan: Vec<u8>,
        rest: Vec<u8>,
    },
    End(Vec<u8>),
}

#[derive(Default)]
pub struct Held {
    bytes: Vec<u8>,
    line_start: usize,
    /// How far the search for the end of the current line has come.
    searched: usize,
    /// Where the request for approval starts.
    approval: Option<usize>,
    in_plan: bool,
    /// Whether Terragrunt listed its units, whose plans are then read together.
    has_queue: bool,
    progress: Progress,
}

impl Held {
    pub fn take_in(&mut self, event: Event) -> io::Result<Option<Turn>> {
        let turn = match event {
            Event::Output(chunk) if self.bytes.len() + chunk.len() > MAX_PLAN_BYTES => return Err(too_large()),
            Event::Output(chunk) => {
                self.bytes.try_reserve(chunk.len())?;
                self.bytes.extend_from_slice(&chunk);
                if self.is_text() { self.read_lines().or_else(|| self.prompt(false)) } else { None }
            }
            Event::Pause => self.prompt(true),
            Event::End => Some(Turn::End(std::mem::take(&mut self.bytes))),
        };
        match turn {
            // This also clears the progress line.
            Some(_) => *self = Held::default(),
            None => self.progress.draw(),
        }
        Ok(turn)
    }

    fn is_text(&self) -> bool {
        !saved::is_saved_plan(&self.bytes)
            && self.bytes.iter().take(64).find(|byte| !byte.is_ascii_whitespace()) != Some(&b'{')
    }

    fn read_lines(&mut self) -> Option<Turn> {
        while let Some(at) = memchr::memchr(b'\n', &self.bytes[self.searched..]) {
            let line = self.line_start..self.searched + at;
            (self.line_start, self.searched) = (line.end + 1, line.end + 1);
            let bytes = &self.bytes[line.clone()];
            if bytes.starts_with(b"    ") || bytes.len() > MAX_LINE_BYTES {
                continue;
            }
            let raw = String::from_utf8_lossy(bytes);
            let clean = plan::clean(&raw);
            let (unit, text) = plan::unwrap(&clean);
            match plan::landmark(text.trim_ascii()) {
                Some(Landmark::Refresh { address, .. }) => self.progress.refreshing(address),
                Some(Landmark::Legend | Landmark::Actions | Landmark::DriftSection) => self.in_plan = true,
                Some(Landmark::Approval { .. }) => self.approval = Some(line.start),
                Some(Landmark::Applying) if self.has_queue => {}
                // Behind a prefix, this is a log or one unit of several, and more plans may follow.
                Some(Landmark::Applying) if unit.is_none() && text.len() == clean.trim_end_matches('\r').len() => {
                    return Some(self.split(self.approval.unwrap_or(line.start)));
                }
                _ if text.trim_ascii().starts_with(ASKS) && self.approval.is_some() => {
                    return self.approval.map(|at| self.split(at));
                }
                _ if text.starts_with("Acquiring state lock") => self.progress.text = "Acquiring the state lock".into(),
                None => self.has_queue |= plan::is_queue_line(&clean),
                _ => {}
            }
        }
        self.searched = self.bytes.len();
        None
    }

    /// A prompt has no newline. Terraform's is known by its words, and any other by the pause after it.
    fn prompt(&mut self, has_paused: bool) -> Option<Turn> {
        let unfinished =
            self.bytes.get(self.line_start..).filter(|line| line.len() <= MAX_LINE_BYTES && self.is_text())?;
        let raw = String::from_utf8_lossy(unfinished);
        let text = plan::clean(&raw);
        let asks = text.trim_ascii_end().ends_with(ASKS);
        let seems_to_ask = has_paused && [": ", "? ", ") ", "] "].iter().any(|ending| text.ends_with(ending));
        match self.approval {
            Some(at) if asks || has_paused => Some(self.split(at)),
            // A policy check may ask for an override between the plan and its approval.
            None if asks && self.in_plan => Some(self.split(self.paragraph_before_prompt())),
            None if asks && !self.progress.has_refreshed() => Some(Turn::Question(std::mem::take(&mut self.bytes))),
            None if seems_to_ask && !self.in_plan && !self.progress.has_refreshed() && is_question(&text) => {
                Some(Turn::Question(std::mem::take(&mut self.bytes)))
            }
            None if asks => Some(self.split(self.paragraph_before_prompt())),
            _ => None,
        }
    }

    fn paragraph_before_prompt(&self) -> usize {
        let question = self.bytes[..self.line_start].trim_ascii_end();
        memchr::memmem::rfind(question, b"\n\n").map_or(self.line_start, |at| at + 2)
    }

    fn split(&mut self, at: usize) -> Turn {
        let rest = self.bytes.split_off(at);
        Turn::Apply { plan: std::mem::take(&mut self.bytes), rest }
    }
}

/// A slow writer can also stop in the middle of an ordinary line.
fn is_question(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["?", "y/n", "enter ", "password", "passphrase", "code"].iter().any(|word| text.contains(word))
}

/// One line on standard error that is drawn over, and only at a terminal.
#[derive(Default)]
struct Progress {
    text: String,
    lines: usize,
    drawn: Option<Instant>,
}

impl Progress {
    fn refreshing(&mut self, address: &str) {
        self.lines += 1;
        // A key could be the copy of a secret that is only recognised later.
        self.text = format!("Refreshing ({}) {}", self.lines, crate::value::strip_keys(address));
    }

    fn has_refreshed(&self) -> bool {
        self.lines > 0
    }

    fn draw(&mut self) {
        if self.text.is_empty() || self.drawn.is_some_and(|drawn| drawn.elapsed() < REDRAW) {
            return;
        }
        let text = std::mem::take(&mut self.text);
        if io::stderr().is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb") {
            let width = terminal_size::terminal_size_of(io::stderr()).map_or(80, |(width, _)| usize::from(width.0));
            let shown: String = printable(&text).chars().take(width.saturating_sub(1)).collect();
            // The cursor goes back to the start, so that an error from Terraform begins on a line of its own.
            write!(anstream::AutoStream::always(io::stderr()), "\r\x1b[K{shown}\r").ok();
            self.drawn = Some(Instant::now());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.drawn.is_some() {
            write!(anstream::AutoStream::always(io::stderr()), "\r\x1b[K").ok();
        }
    }
}
