//! Reads a resource in the text of Terraform 0.11 and earlier, which prints each value on a flat line of its own.
//!
//! ```text
//! -/+ aws_instance.web (new resource required)
//!       ami:       "ami-1" => "ami-2" (forces new resource)
//!       tags.%:    "1" => "1"
//!       tags.Name: "a" => "b"
//! ```

mod flat_line;
mod nesting;

use super::cursor::Cursor;
use super::header::{Header, HeaderKind, split_address};
use super::opening::split_action_symbol;
use super::sides::{Sides, ValuePair};
use crate::model::{Action, Planned, Reason};
use crate::value::Address;
use flat_line::FlatLine;
use nesting::Shown;

/// Reads a line such as `-/+ aws_instance.web (tainted) (new resource required)`.
pub fn parse_header(text: &str) -> Option<Header> {
    let (action, rest) = split_action_symbol(text);
    let (address, notes) = split_address(rest);
    if action == Action::NoOp || !(notes.is_empty() || notes.starts_with(" (")) {
        return None;
    }
    let address = parse_address(address)?;
    // An item of a list such as `- main.tf` has the same form. A real resource type has an underscore.
    if !address.is_data() && !address.resource_type().contains('_') {
        return None;
    }
    let mut planned = Planned { action, ..Planned::default() };
    if action.is_replace() {
        planned.reason = Some(if notes.contains("(tainted)") { Reason::Tainted } else { Reason::CannotUpdate });
    }
    if notes.contains("(deposed)") {
        // These versions print no key for a deposed object.
        planned.deposed = Some("0".into());
    }
    Some(Header::new(address, HeaderKind::Change, planned))
}

/// Before 0.10, `aws_instance.web[0]` was written `aws_instance.web.0`.
fn parse_address(text: &str) -> Option<Address> {
    if let Some((resource, index)) = text.rsplit_once('.')
        && index.parse::<u32>().is_ok()
        && let Some(address) = Address::parse(&format!("{resource}[{index}]"))
    {
        return Some(address);
    }
    Address::parse(text)
}

/// Reads the lines below a header, and fills in the objects before and after and the paths that force a replacement.
pub fn read_attributes(cursor: &mut Cursor<'_>, planned: &mut Planned) {
    let mut lines = Vec::new();
    while let Some(text) = cursor.peek().map(str::trim_ascii)
        && let Some((key, values)) = flat_line::split_key(text)
    {
        cursor.advance();
        let Some(line) = FlatLine::parse(key, values) else {
            planned.unread.push(text.into());
            continue;
        };
        // The id is marked on every replacement, whatever forced it.
        if line.forces_replacement && key != "id" {
            planned.replace_paths.push(flat_line::attribute_path(key));
        }
        lines.push(line);
    }
    planned.replace_paths.dedup();

    let is_new = matches!(planned.action, Action::Create | Action::Read);
    let shown = if is_new { Shown::Everything } else { Shown::OnlyChanges };
    let sides = Sides { before: !is_new, after: planned.action != Action::Delete };
    let ValuePair { before, after } = nesting::build_object(&mut lines, shown).only_on(sides);
    planned.before = before.into();
    planned.after = after.into();
}
