use std::process::ExitCode;

fn main() -> ExitCode {
    whyplan::run()
}
