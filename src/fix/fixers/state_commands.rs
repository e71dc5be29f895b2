//! The commands that a fix leaves to the user, where no `moved` or `removed` block can do the job.

use crate::fix::edit::shell_quoted;

pub fn state_mv(from: &str, to: &str) -> String {
    format!("terraform state mv {} {}", shell_quoted(from), shell_quoted(to))
}

pub fn state_rm(address: &str) -> String {
    format!("terraform state rm {}", shell_quoted(address))
}
