//! Reads a pipe on a thread of its own, so that a pause in the output can be noticed.

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::Duration;

const CHUNK_BYTES: usize = 256 << 10;
const PAUSE: Duration = Duration::from_millis(150);

pub enum Event {
    Output(Vec<u8>),
    /// Nothing has come for a moment.
    Pause,
    End,
}

pub struct Feed(Receiver<io::Result<Vec<u8>>>);

impl Feed {
    pub fn new(mut reader: impl Read + Send + 'static) -> Feed {
        let (sender, receiver) = mpsc::sync_channel(16);
        let failures = sender.clone();
        let spawned = std::thread::Builder::new().spawn(move || {
            let mut buffer = vec![0; CHUNK_BYTES];
            loop {
                let chunk = match reader.read(&mut buffer) {
                    Ok(0) => return,
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                    read => read.map(|length| buffer[..length].to_vec()),
                };
                let failed = chunk.is_err();
                if sender.send(chunk).is_err() || failed {
                    return;
                }
            }
        });
        if let Err(error) = spawned {
            failures.send(Err(error)).ok();
        }
        Feed(receiver)
    }

    pub fn next(&self) -> io::Result<Event> {
        match self.0.recv_timeout(PAUSE) {
            Ok(chunk) => chunk.map(Event::Output),
            Err(RecvTimeoutError::Timeout) => Ok(Event::Pause),
            Err(RecvTimeoutError::Disconnected) => Ok(Event::End),
        }
    }
}
