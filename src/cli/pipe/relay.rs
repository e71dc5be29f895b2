//! Passes Terraform's own output on, with secrets hidden and no terminal escapes but colours.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};

use super::held::ASKS;
use super::{Event, Feed};
use crate::plan::{self, Landmark, Step};
use crate::render::{Format, printable};
use crate::value::Secrets;

/// A line that grows past this is written in pieces.
const MAX_PENDING_BYTES: usize = 16 << 20;

pub struct Relay {
    out: Box<dyn Write>,
    has_color: bool,
    pub saw_error: bool,
    /// What the applies that were passed on did.
    pub applied: Vec<Step>,
}

impl Relay {
    /// A report that a program reads keeps standard output to itself.
    pub fn new(format: Format) -> Relay {
        let (out, color): (Box<dyn Write>, _) = match format {
            Format::Text => (Box::new(io::stdout()), AutoStream::choice(&io::stdout())),
            _ => (Box::new(io::stderr()), AutoStream::choice(&io::stderr())),
        };
        Relay { out, has_color: color != ColorChoice::Never, saw_error: false, applied: Vec::new() }
    }

    /// A failure to write is ignored, since Terraform must be read to its end all the same.
    pub fn write(&mut self, bytes: &[u8], secrets: &Secrets) {
        let mut shown = String::new();
        for line in String::from_utf8_lossy(bytes).split_inclusive('\n') {
            let (text, end) = line.strip_suffix('\n').map_or((line, ""), |text| (text.trim_end_matches('\r'), "\n"));
            let plain = plan::clean(text);
            self.saw_error |= plan::is_failure(&plain);
            let redacted = secrets.redact(&plain);
            let safe = redacted.split('\t').map(printable).collect::<Vec<_>>().join("\t");
            shown.push_str(if self.has_color && safe == plain && only_colors(text) { text } else { &safe });
            shown.push_str(end);
        }
        self.out.write_all(shown.as_bytes()).and_then(|()| self.out.flush()).ok();
    }

    /// Writes `pending` and all that follows it, by whole lines so that no secret is split. If another plan starts, it
    /// stops there and returns what it has of that plan.
    pub fn stream(&mut self, mut pending: Vec<u8>, feed: &Feed, secrets: &Secrets) -> io::Result<Option<Vec<u8>>> {
        let mut apply = Apply::default();
        let mut event = Event::Output(std::mem::take(&mut pending));
        loop {
            let ready = match &event {
                Event::Output(chunk) if pending.len() < MAX_PENDING_BYTES => {
                    let lines_end = memchr::memrchr(b'\n', chunk).map(|at| pending.len() + at + 1);
                    pending.extend_from_slice(chunk);
                    lines_end.unwrap_or(0)
                }
                Event::Output(chunk) => {
                    pending.extend_from_slice(chunk);
                    pending.len()
                }
                Event::Pause | Event::End => pending.len(),
            };
            if let Some(start) = apply.find_next_plan(&pending[..ready], &mut self.applied) {
                let next_plan = pending.split_off(start);
                self.write(&pending, secrets);
                return Ok(Some(next_plan));
            }
            self.write(pending.drain(..ready).as_slice(), secrets);
            if matches!(event, Event::End) {
                return Ok(None);
            }
            event = feed.next()?;
        }
    }
}

/// How far the output after a plan has come.
#[derive(Default)]
struct Apply {
    /// Whether it is past the prompt or the first action. What comes before those still belongs to the last plan.
    has_started: bool,
    in_heredoc: bool,
}

impl Apply {
    /// The offset of the line where another plan starts. The steps before it are added to `applied`.
    fn find_next_plan(&mut self, lines: &[u8], applied: &mut Vec<Step>) -> Option<usize> {
        let mut offset = 0;
        for bytes in lines.split_inclusive(|&byte| byte == b'\n') {
            let raw = String::from_utf8_lossy(bytes.trim_ascii_end());
            let line = plan::clean(&raw);
            let text = plan::unwrap(&line).1.trim_ascii();
            if self.in_heredoc {
                self.in_heredoc = text != "EOT";
            } else if self.has_started && plan::starts_plan(&line) {
                return Some(offset);
            } else {
                applied.extend(plan::applied_step(text));
                // The value of an output may hold any line at all.
                self.in_heredoc = text.ends_with(" = <<EOT");
                self.has_started |= text.contains(ASKS) || plan::landmark(text) == Some(Landmark::Applying);
            }
            offset += bytes.len();
        }
        None
    }
}

fn only_colors(text: &str) -> bool {
    let is_color = |escape: &str| {
        let code =
            escape.strip_prefix('[').map(|code| code.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';'));
        code.is_some_and(|rest| rest.starts_with('m'))
    };
    let has_other_controls = text.contains(|c: char| c.is_control() && !matches!(c, '\x1b' | '\t'));
    !has_other_controls && text.split('\x1b').skip(1).all(is_color)
}
