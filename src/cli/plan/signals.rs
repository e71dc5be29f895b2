//! Holds off Ctrl-C and `kill` while Terraform runs, so that it can release the state lock and the saved plan can be
//! deleted before this process ends.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::TERM_SIGNALS;

#[cfg(unix)]
const HANGUP_SIGNALS: &[i32] = &[signal_hook::consts::SIGHUP];
#[cfg(not(unix))]
const HANGUP_SIGNALS: &[i32] = &[];

/// Notes the signals that would end this process, until it is released.
#[derive(Default)]
pub struct Signals {
    is_released: Arc<AtomicBool>,
    has_new: Arc<AtomicBool>,
    has_any: Arc<AtomicBool>,
}

impl Signals {
    pub fn catch() -> Signals {
        let signals = Signals::default();
        for &signal in TERM_SIGNALS.iter().chain(HANGUP_SIGNALS) {
            signal_hook::flag::register_conditional_default(signal, Arc::clone(&signals.is_released)).ok();
            signal_hook::flag::register(signal, Arc::clone(&signals.has_new)).ok();
            signal_hook::flag::register(signal, Arc::clone(&signals.has_any)).ok();
        }
        signals
    }

    /// Whether one arrived since the last call.
    pub fn take_new(&self) -> bool {
        self.has_new.swap(false, Ordering::Relaxed)
    }

    pub fn any_arrived(&self) -> bool {
        self.has_any.load(Ordering::Relaxed)
    }

    /// Lets signals end the process again.
    pub fn release(&self) {
        self.is_released.store(true, Ordering::Relaxed);
    }
}
