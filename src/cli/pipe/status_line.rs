//! One line on standard error, such as `Refreshing (12) aws_iam_role.app`, that shows that Terraform is still working
//! while its output is held back. It is drawn over, and only at a terminal.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use anstream::AutoStream;

use crate::render::printable;

/// Drawing more often would only slow a large refresh down.
const REDRAW_INTERVAL: Duration = Duration::from_millis(80);
const DEFAULT_WIDTH: usize = 80;
const CLEAR_LINE: &str = "\r\x1b[K";

/// Dropping it clears the line.
#[derive(Default)]
pub struct StatusLine {
    undrawn_text: Option<String>,
    last_drawn: Option<Instant>,
}

impl StatusLine {
    /// The text is shown by the next [`StatusLine::draw`] that is due.
    pub fn set(&mut self, text: String) {
        self.undrawn_text = Some(text);
    }

    pub fn draw(&mut self) {
        if self.last_drawn.is_some_and(|drawn| drawn.elapsed() < REDRAW_INTERVAL) {
            return;
        }
        let Some(text) = self.undrawn_text.take() else { return };
        if !io::stderr().is_terminal() || std::env::var_os("TERM").is_some_and(|name| name == "dumb") {
            return;
        }
        let width = terminal_size::terminal_size_of(io::stderr()).map_or(DEFAULT_WIDTH, |(width, _)| width.0.into());
        let shown: String = printable(&text).chars().take(width.saturating_sub(1)).collect();
        // The cursor goes back to the start, so that an error from Terraform begins on a line of its own.
        write!(AutoStream::always(io::stderr()), "{CLEAR_LINE}{shown}\r").ok();
        self.last_drawn = Some(Instant::now());
    }
}

impl Drop for StatusLine {
    fn drop(&mut self) {
        if self.last_drawn.is_some() {
            write!(AutoStream::always(io::stderr()), "{CLEAR_LINE}").ok();
        }
    }
}
