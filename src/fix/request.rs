//! What the driver asks a session to fix.

use super::callers::Callers;
use crate::analysis::Finding;
use crate::config::{Evaluated, Loader, RootModule};

/// The position of a root module in [`FixRequest::root_modules`].
pub type RootIndex = usize;

pub struct FixRequest<'a> {
    /// Reads the files as they are before any fix.
    pub loader: &'a Loader<'a>,
    /// The root modules to fix. An edit to a file that several of them load is checked for each of them.
    pub root_modules: &'a [RootModule],
    /// Keeps those of a root module's findings that are to be fixed, and drops the silenced and unwanted ones.
    pub select: &'a (dyn Fn(&Evaluated, &mut Vec<Finding>) + Sync),
    pub allows_unsafe: bool,
    /// Finds the folders that load an edited file and are not among the root modules.
    pub callers: &'a Callers<'a>,
}
