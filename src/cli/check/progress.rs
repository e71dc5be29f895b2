//! A line on standard error that counts the modules checked. It shows only at a terminal, and only on long work.

use std::io::{IsTerminal, Write, stderr};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

const QUIET_START: Duration = Duration::from_millis(500);
const INTERVAL: Duration = Duration::from_millis(100);

pub struct Progress {
    /// When the line is next due, and how wide it was. `None` where nobody is watching.
    line: Option<Mutex<(Instant, usize)>>,
}

impl Progress {
    pub fn start() -> Progress {
        Progress { line: stderr().is_terminal().then(|| Mutex::new((Instant::now() + QUIET_START, 0))) }
    }

    pub fn show(&self, done: usize, total: usize) {
        let Some(line) = &self.line else { return };
        let mut line = line.lock().unwrap_or_else(PoisonError::into_inner);
        if Instant::now() >= line.0 {
            let text = format!("Checking module {done} of {total}");
            write!(stderr(), "\r{text}").ok();
            *line = (Instant::now() + INTERVAL, text.len().max(line.1));
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        let width = self.line.take().and_then(|line| line.into_inner().ok()).map_or(0, |(_, width)| width);
        if width > 0 {
            write!(stderr(), "\r{:width$}\r", "").ok();
        }
    }
}
