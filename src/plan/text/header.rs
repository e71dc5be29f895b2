//! Reads the comments above a resource, which say what happens to it and why.
//!
//! ```text
//!   # aws_instance.web[2] will be destroyed
//!   # (because index [2] is out of range for count)
//! ```
//!
//! The first line is the header, and the lines below it are its remarks.

use super::opening::{Opening, split_action_symbol};
use super::tokens::quoted_string;
use crate::model::{Action, Planned, Reason};
use crate::value::{Address, Text};

/// The starts of the remarks that are understood and add nothing to the model.
const IGNORED_REMARKS: [&str; 4] = ["left over from", "destroy = false", "config will be generated", "because "];

/// The starts of the remarks that give the reason for a destroy, or for a read during apply.
const REASON_REMARKS: [(&str, Reason); 8] = [
    ("because resource uses", Reason::WrongRepetition),
    ("because resource does not use", Reason::WrongRepetition),
    ("because index ", Reason::CountIndex),
    ("because key ", Reason::EachKey),
    ("because enabled is false", Reason::Disabled),
    ("config refers to values not yet known", Reason::ConfigUnknown),
    ("depends on a resource or a module", Reason::DependencyPending),
    ("config will be reloaded", Reason::CheckNested),
];

/// What a header announces. Drift and deferred changes are printed in the same form as planned changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HeaderKind {
    Change,
    DriftChanged,
    DriftDeleted,
    /// A change that is put off to a later plan.
    Deferred,
}

/// One resource of the plan. The header and the remarks start `planned`, and the body completes it.
pub struct Header {
    pub address: Address,
    pub kind: HeaderKind,
    pub planned: Planned,
    /// Whether the remarks are inside the identity of an import, which OpenTofu spreads over several lines.
    is_in_import_identity: bool,
}

impl Header {
    pub fn new(address: Address, kind: HeaderKind, planned: Planned) -> Header {
        Header { address, kind, planned, is_in_import_identity: false }
    }

    /// Reads a line such as `# aws_instance.web will be created`.
    pub fn parse(text: &str) -> Option<Header> {
        let (address, rest) = split_address(text.strip_prefix("# ")?);
        let (deposed_key, phrase) = split_deposed_key(rest);
        let phrase = phrase.trim_ascii();
        let (kind, action) = match phrase {
            "has changed" | "has been changed" => (HeaderKind::DriftChanged, Action::Update),
            "has been deleted" => (HeaderKind::DriftDeleted, Action::Update),
            "was deferred" => (HeaderKind::Deferred, Action::Unrecognised),
            _ => (HeaderKind::Change, announced_action(phrase)?),
        };
        let mut address = Address::parse(address)?;
        let reason = replacement_reason(phrase);
        let mut planned = Planned { action, reason, deposed: deposed_key.map(Text::from), ..Planned::default() };
        if let Some(new_address) = phrase.strip_prefix("has moved to ") {
            planned.moved_from = Some(address);
            address = Address::parse(new_address)?;
        }
        if phrase == "will be imported" {
            planned.imported = Some(Text::default());
        }
        if action == Action::Unrecognised && kind == HeaderKind::Change {
            planned.unread.push(text.into());
        }
        Some(Header::new(address, kind, planned))
    }

    /// Stands in for the header of a pasted fragment that starts at the `resource` line.
    pub fn from_opening(opening: &Opening) -> Header {
        Header::new(opening.address(), HeaderKind::Change, Planned { action: opening.action, ..Planned::default() })
    }

    /// Reads a comment between the header and the `resource` line.
    pub fn read_remark(&mut self, line: &str) {
        if self.is_in_import_identity {
            self.is_in_import_identity = line != "# }";
            return;
        }
        let planned = &mut self.planned;
        let remark = without_parentheses(line.trim_start_matches(['#', ' ']));
        if remark.starts_with("imported using resource identity") {
            planned.imported.get_or_insert_default();
            self.is_in_import_identity = remark.ends_with('{');
        } else if let Some(old_address) = remark.strip_prefix("moved from ") {
            planned.moved_from = Address::parse(old_address);
        } else if let Some(quoted_id) = remark.strip_prefix("imported from ") {
            planned.imported = Some(quoted_string(quoted_id).map(|(id, _)| id).unwrap_or_default());
        } else if remark.starts_with("will be imported first")
            || remark.starts_with("Warning: this will destroy the imported")
        {
            planned.imported.get_or_insert_default();
        } else if let Some(reason) = reason_in_remark(remark, &self.address) {
            planned.reason = Some(reason);
            if planned.moved_from.is_none() {
                planned.moved_from = old_address_in_reason(remark);
            }
        } else if !IGNORED_REMARKS.iter().any(|start| remark.starts_with(start)) {
            planned.unread.push(line.into());
        }
    }

    /// Adds what the symbol on the `resource` line says. Only the symbol shows in which order a replacement happens.
    pub fn add_opening(&mut self, opening: &Opening) {
        // If the header announces something harmless and the symbol a destroy, neither line is believed.
        let is_harmless = matches!(self.planned.action, Action::NoOp | Action::Create | Action::Update);
        if self.kind == HeaderKind::Change && is_harmless && opening.action.destroys() {
            self.planned.action = Action::Unrecognised;
        }
        if let Action::Replace { keeps_old: header_keeps_old, .. } = self.planned.action
            && let Action::Replace { create_first, keeps_old } = opening.action
        {
            self.planned.action = Action::Replace { create_first, keeps_old: keeps_old || header_keeps_old };
        }
    }
}

/// The action in the words that follow a header's address. Returns `None` if they announce no action at all.
fn announced_action(phrase: &str) -> Option<Action> {
    match phrase {
        "will be created" => return Some(Action::Create),
        "will be updated in-place" => return Some(Action::Update),
        "will be destroyed" => return Some(Action::Delete),
        "will be read during apply" => return Some(Action::Read),
        "will be imported" => return Some(Action::NoOp),
        _ => {}
    }
    if let Some(reason) = replacement_reason(phrase) {
        let keeps_old = reason == Reason::CannotUpdate && phrase.contains("not be destroyed");
        Some(Action::Replace { create_first: false, keeps_old })
    } else if phrase.starts_with("has moved to ") {
        Some(Action::NoOp)
    } else if phrase.starts_with("will no longer be managed") || phrase.starts_with("will be removed from") {
        Some(Action::Forget)
    } else if phrase.starts_with("will ") || phrase.starts_with("must ") {
        Some(Action::Unrecognised)
    } else {
        None
    }
}

/// The reason for a replacement, if the words that follow a header's address announce one.
fn replacement_reason(phrase: &str) -> Option<Reason> {
    if phrase == "will be replaced, as requested" {
        Some(Reason::ReplaceRequested)
    } else if phrase.starts_with("is tainted") {
        Some(Reason::Tainted)
    } else if phrase.starts_with("will be replaced due to") {
        Some(Reason::ReplaceTriggered)
    } else if phrase.starts_with("must be replaced") {
        Some(Reason::CannotUpdate)
    } else {
        None
    }
}

fn without_parentheses(remark: &str) -> &str {
    remark.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(remark)
}

fn reason_in_remark(remark: &str, address: &Address) -> Option<Reason> {
    let missing = remark.strip_prefix("because ").and_then(|rest| rest.strip_suffix(" is not in configuration"));
    let Some(missing) = missing else {
        return REASON_REMARKS.iter().find(|(start, _)| remark.starts_with(start)).map(|(_, reason)| reason.clone());
    };
    if missing.contains(" was moved to ") {
        Some(Reason::NoMoveTarget)
    } else if missing.starts_with("module.") && address.module().starts_with(missing) {
        Some(Reason::NoModule)
    } else {
        Some(Reason::NoResourceConfig)
    }
}

/// The first address in `because aws_vpc.a was moved to aws_vpc.b, which is not in configuration`.
fn old_address_in_reason(remark: &str) -> Option<Address> {
    let (old_address, _) = remark.strip_prefix("because ")?.split_once(" was moved to ")?;
    Address::parse(old_address)
}

/// Splits the text after the address that it starts with. That ends at the first space or colon outside a quoted key.
pub fn split_address(text: &str) -> (&str, &str) {
    let mut is_in_key = false;
    let mut is_escaped = false;
    for (position, byte) in text.bytes().enumerate() {
        if is_escaped {
            is_escaped = false;
        } else if byte == b'\\' {
            is_escaped = true;
        } else if byte == b'"' {
            is_in_key = !is_in_key;
        } else if !is_in_key && matches!(byte, b' ' | b':') {
            return text.split_at_checked(position).unwrap_or((text, ""));
        }
    }
    (text, "")
}

/// Splits ` (deposed object KEY)` off the text that follows an address.
pub fn split_deposed_key(text: &str) -> (Option<&str>, &str) {
    match text.strip_prefix(" (deposed object ").and_then(|rest| rest.split_once(')')) {
        Some((key, rest)) => (Some(key), rest),
        None => (None, text),
    }
}

/// Whether a line that was not understood has the form of a header, of a `resource` line or of a changed attribute.
pub fn looks_like_a_change(text: &str) -> bool {
    if let Some(comment) = text.strip_prefix("# ") {
        let (address, _) = split_address(comment);
        return is_resource_address(address);
    }
    let is_opening = text.contains("resource \"") && text.ends_with(['{', '}']);
    let (action, _) = split_action_symbol(text);
    let is_changed_attribute = action != Action::NoOp && text.contains(" = ");
    is_opening || is_changed_attribute
}

/// A file name such as `main.tf` parses as an address too. A real resource type has an underscore after its provider.
pub fn is_resource_address(text: &str) -> bool {
    Address::parse(text).is_some_and(|address| address.resource_type().contains('_'))
}
