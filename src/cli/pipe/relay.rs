//! Passes Terraform's own output on, with secrets hidden and no terminal escapes but colours.

use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};

use super::{Event, Feed};
use crate::plan;
use crate::render::{Format, printable};
use crate::value::Secrets;

/// A line that grows past this is written in pieces.
const MAX_PENDING_BYTES: usize = 16 << 20;

pub struct Relay {
    out: Box<dyn Write>,
    has_color: bool,
    pub saw_error: bool,
}

impl Relay {
    /// A report that a program reads keeps standard output to itself.
    pub fn new(format: Format) -> Relay {
        let (out, color): (Box<dyn Write>, _) = match format {
            Format::Text => (Box::new(io::stdout()), AutoStream::choice(&io::stdout())),
            _ => (Box::new(io::stderr()), AutoStream::choice(&io::stderr())),
        };
        Relay { out, has_color: color != ColorChoice::Never, saw_error: false }
    }

    /// A failure to write is ignored, since Terraform must be read to its end all the same.
    pub fn write(&mut self, bytes: &[u8], secrets: &Secrets) {
        let mut shown = String::new();
        for line in String::from_utf8_lossy(bytes).split_inclusive('\n') {
            let (text, end) = line.strip_suffix('\n').map_or((line, ""), |text| (text.trim_end_matches('\r'), "\n"));
            let plain = plan::clean(text);
            self.saw_error |= plan::unwrap(&plain).1.trim_start_matches(['│', ' ']).starts_with("Error: ");
            let redacted = secrets.redact(&plain);
            let safe = redacted.split('\t').map(printable).collect::<Vec<_>>().join("\t");
            shown.push_str(if self.has_color && safe == plain && only_colors(text) { text } else { &safe });
            shown.push_str(end);
        }
        self.out.write_all(shown.as_bytes()).and_then(|()| self.out.flush()).ok();
    }

    /// Writes `pending` and all that follows it, by whole lines so that no secret is split.
    pub fn stream(&mut self, mut pending: Vec<u8>, feed: &Feed, secrets: &Secrets) -> io::Result<()> {
        self.write(&std::mem::take(&mut pending), secrets);
        loop {
            let event = feed.next()?;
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
            self.write(pending.drain(..ready).as_slice(), secrets);
            if matches!(event, Event::End) {
                return Ok(());
            }
        }
    }
}

fn only_colors(text: &str) -> bool {
    let is_color = |escape: &str| {
        let code =
            escape.strip_prefix('[').map(|code| code.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';'));
        code.is_some_and(|rest| rest.starts_with('m'))
    };
    text.split('\x1b').skip(1).all(is_color)
}
