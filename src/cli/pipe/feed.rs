//! Reads a pipe on a thread of its own, so that a pause in the output can be noticed. A pause is often the only sign
//! that the program on the other end waits for an answer.

use std::io::{self, Read};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::Duration;

const CHUNK_BYTES: usize = 256 << 10;
/// The thread reads this far ahead, and then lets the writer wait.
const MAX_QUEUED_CHUNKS: usize = 16;
/// Short enough that a prompt seems to appear at once.
const PAUSE: Duration = Duration::from_millis(150);

pub enum Event {
    Output(Vec<u8>),
    /// Nothing has come for a moment.
    Pause,
    End,
}

pub struct Feed(Receiver<io::Result<Vec<u8>>>);

impl Feed {
    pub fn new(reader: impl Read + Send + 'static) -> Feed {
        let (sender, receiver) = mpsc::sync_channel(MAX_QUEUED_CHUNKS);
        let thread_sender = sender.clone();
        if let Err(error) = std::thread::Builder::new().spawn(move || send_chunks(reader, &thread_sender)) {
            sender.send(Err(error)).ok();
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

/// Runs until the pipe ends, reading fails, or the feed is dropped.
fn send_chunks(mut reader: impl Read, sender: &SyncSender<io::Result<Vec<u8>>>) {
    let mut buffer = vec![0; CHUNK_BYTES];
    loop {
        match reader.read(&mut buffer) {
            Ok(0) => return,
            Ok(length) => {
                if sender.send(Ok(buffer[..length].to_vec())).is_err() {
                    return;
                }
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => {
                sender.send(Err(error)).ok();
                return;
            }
        }
    }
}
