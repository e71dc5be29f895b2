//! What a configuration says as a whole.

use std::path::PathBuf;

use crate::source::Span;
use crate::value::Text;

#[derive(Debug, Default)]
pub struct ConfigInfo {
    pub root: PathBuf,
    /// A module that nobody calls, evaluated with unknown inputs.
    pub is_library: bool,
    pub required_version: Vec<Text>,
    pub moved: Vec<Moved>,
    pub removed: Vec<Removed>,
    /// Expressions whose source is never shown, because their value is sensitive.
    pub sensitive_spans: Vec<Span>,
}

/// Addresses are absolute, with the enclosing modules' names.
#[derive(Debug)]
pub struct Moved {
    pub from: Text,
    pub to: Text,
    pub span: Span,
}

#[derive(Debug)]
pub struct Removed {
    pub from: Text,
    pub destroy: bool,
    pub span: Span,
}
