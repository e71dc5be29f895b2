use std::process::ExitCode;

/// A large plan is millions of small allocations, for which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Memory that goes back to the system is slow to get again, so it is kept for longer than a run takes.
const KEEP_FREED_MILLISECONDS: std::ffi::c_long = 10_000;

fn main() -> ExitCode {
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, KEEP_FREED_MILLISECONDS);
    whyplan::run()
}
