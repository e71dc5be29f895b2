//! Recognises the three forms of a line in a map or a block: an attribute, a nested block, and a count of what is
//! hidden.
//!
//! Each function takes the text that follows the line's mark.

use crate::plan::text::tokens::{quoted_string, trim_indent};
use crate::value::Text;

/// Splits `name = value` or `"key" = value` into the name and the text of the value.
pub fn split_attribute(text: &str) -> Option<(Text, &str)> {
    if text.starts_with('"') {
        let (key, rest) = quoted_string(text)?;
        return Some((key, trim_indent(rest).strip_prefix('=')?));
    }
    // Inside JSON, Terraform 0.12 leaves every key without quotes. So a name may hold any character, even `=`.
    for equals_sign in memchr::memchr_iter(b'=', text.as_bytes()) {
        let name = text.get(..equals_sign)?;
        if name.ends_with(' ') {
            return Some((name.trim_ascii_end().into(), text.get(equals_sign + 1..)?));
        }
    }
    None
}

/// Splits `type {`, `type "label" {` or `type (known after apply)` into the block's type and the text of its body.
pub fn split_block(text: &str) -> Option<(&str, &str)> {
    let (block_type, rest) = text.split_once(' ')?;
    let after_label = quoted_string(rest).map_or(rest, |(_label, after_label)| after_label);
    let body = trim_indent(after_label);
    let is_identifier = block_type.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
    let is_body = body.starts_with('{') || body.starts_with("(known after apply)");
    if is_identifier && is_body { Some((block_type, body)) } else { None }
}

/// A comment such as `# (3 unchanged attributes hidden)`.
pub struct HiddenCount {
    pub count: usize,
    /// Whether it counts nested blocks, and not attributes or elements.
    pub counts_blocks: bool,
}

impl HiddenCount {
    pub fn parse(comment: &str) -> Option<HiddenCount> {
        let (count, rest) = comment.strip_prefix("# (")?.split_once(' ')?;
        let noun = rest.strip_prefix("unchanged ")?;
        Some(HiddenCount { count: count.parse().ok()?, counts_blocks: noun.starts_with("block") })
    }
}
