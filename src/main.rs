use std::process::ExitCode;

/// A large plan is millions of small allocations, for which the system's allocator is slow.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const NEVER: std::ffi::c_long = -1;

fn main() -> ExitCode {
    // The analysis takes over the memory of the plan's text, which is slow to give to the system and get back.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, NEVER);
    // A release does not unwind, and its abort would be no exit status that a script expects.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::exit(1)
    }));
    whyplan::run()
}
