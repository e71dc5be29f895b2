//! The lines that introduce a resource: `# ADDRESS will be ...`, its remarks, and `~ resource "type" "name" {`.

use super::scalar::{quoted_string, trim_indent};
use crate::model::{Action, Planned, Reason};
use crate::value::{Address, Key, Mode, Text};

const REPLACE: Action = Action::Replace { create_first: false, keeps_old: false };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Change,
    DriftChanged,
    DriftDeleted,
    /// Put off to a later plan.
    Deferred,
}

pub struct Header {
    pub address: Address,
    pub kind: Kind,
    pub planned: Planned,
    /// Whether the remarks are inside the identity of an import, which OpenTofu spreads over several lines.
    in_identity: bool,
}

/// Splits at the first space or colon outside a key.
pub fn split_address(text: &str) -> (&str, &str) {
    let (mut in_string, mut escaped) = (false, false);
    let end = text.bytes().position(|byte| {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b' ' | b':' => return !in_string,
            _ => {}
        }
        false
    });
    text.split_at(end.unwrap_or(text.len()))
}

/// Splits off ` (deposed object KEY)`.
pub fn split_deposed(text: &str) -> (Option<&str>, &str) {
    let parts = text.strip_prefix(" (deposed object ").and_then(|rest| rest.split_once(')'));
    parts.map_or((None, text), |(key, rest)| (Some(key), rest))
}

impl Header {
    pub fn new(address: Address, kind: Kind, planned: Planned) -> Header {
        Header { address, kind, planned, in_identity: false }
    }

    /// Reads `# ADDRESS will be ...`.
    pub fn parse(text: &str) -> Option<Header> {
        let (address, rest) = split_address(text.strip_prefix("# ")?);
        let (deposed, phrase) = split_deposed(rest);
        let phrase = phrase.trim_ascii();
        let is = |start: &str| phrase.starts_with(start);
        let (kind, action, reason) = match phrase {
            "will be created" => (Kind::Change, Action::Create, None),
            "will be updated in-place" => (Kind::Change, Action::Update, None),
            "will be destroyed" => (Kind::Change, Action::Delete, None),
            "will be read during apply" => (Kind::Change, Action::Read, None),
            "will be replaced, as requested" => (Kind::Change, REPLACE, Some(Reason::ReplaceRequested)),
            "will be imported" => (Kind::Change, Action::NoOp, None),
            "has changed" | "has been changed" => (Kind::DriftChanged, Action::Update, None),
            "has been deleted" => (Kind::DriftDeleted, Action::Update, None),
            "was deferred" => (Kind::Deferred, Action::Unrecognised, None),
            _ if is("has moved to ") => (Kind::Change, Action::NoOp, None),
            _ if is("is tainted") => (Kind::Change, REPLACE, Some(Reason::Tainted)),
            _ if is("will be replaced due to") => (Kind::Change, REPLACE, Some(Reason::ReplaceTriggered)),
            _ if is("must be replaced") => {
                let action = Action::Replace { create_first: false, keeps_old: phrase.contains("not be destroyed") };
                (Kind::Change, action, Some(Reason::CannotUpdate))
            }
            _ if is("will no longer be managed") || is("will be removed from") => (Kind::Change, Action::Forget, None),
            _ if is("will ") || is("must ") => (Kind::Change, Action::Unrecognised, None),
            _ => return None,
        };
        let mut planned = Planned { action, reason, deposed: deposed.map(Text::from), ..Planned::default() };
        let mut address = Address::parse(address)?;
        if let Some(new) = phrase.strip_prefix("has moved to ") {
            planned.moved_from = Some(std::mem::replace(&mut address, Address::parse(new)?));
        }
        planned.imported = (phrase == "will be imported").then(Text::default);
        if action == Action::Unrecognised && kind == Kind::Change {
            planned.unread.push(text.into());
        }
        Some(Header::new(address, kind, planned))
    }

    /// For a fragment that starts at the `resource` line. Its module and key are lost.
    pub fn from_opening(opening: &Opening) -> Header {
        let address = Address::new("", opening.mode, &opening.resource_type, &opening.name, Key::None);
        Header::new(address, Kind::Change, Planned { action: opening.action, ..Planned::default() })
    }

    /// Reads a comment between the header and the `resource` line.
    pub fn remark(&mut self, text: &str) {
        let planned = &mut self.planned;
        let remark = text.trim_start_matches(['#', ' ']);
        let remark = remark.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).unwrap_or(remark);
        let is = |start: &str| remark.starts_with(start);
        if self.in_identity {
            self.in_identity = text != "# }";
        } else if is("imported using resource identity") {
            planned.imported.get_or_insert_default();
            self.in_identity = remark.ends_with('{');
        } else if let Some(old) = remark.strip_prefix("moved from ") {
            planned.moved_from = Address::parse(old);
        } else if let Some(id) = remark.strip_prefix("imported from ") {
            planned.imported = Some(quoted_string(id).map(|(id, _)| id).unwrap_or_default());
        } else if is("will be imported first") || is("Warning: this will destroy the imported") {
            planned.imported.get_or_insert_default();
        } else if let Some(reason) = reason(remark, &self.address) {
            planned.reason = Some(reason);
            let moved = remark.strip_prefix("because ").and_then(|rest| rest.split_once(" was moved to "));
            planned.moved_from = planned.moved_from.take().or_else(|| Address::parse(moved?.0));
        } else if !["left over from", "destroy = false", "config will be generated", "because "].into_iter().any(is) {
            planned.unread.push(text.into());
        }
    }

    /// Only the symbol tells in which order a replacement happens.
    pub fn open(&mut self, opening: &Opening) {
        // The two lines contradict each other, so neither is believed.
        let is_harmless = matches!(self.planned.action, Action::NoOp | Action::Create | Action::Update);
        if self.kind == Kind::Change && is_harmless && opening.action.destroys() {
            self.planned.action = Action::Unrecognised;
        }
        if let (
            Action::Replace { create_first, keeps_old },
            Action::Replace { create_first: first, keeps_old: keeps },
        ) = (&mut self.planned.action, opening.action)
        {
            (*create_first, *keeps_old) = (first, *keeps_old || keeps);
        }
    }
}

fn reason(remark: &str, address: &Address) -> Option<Reason> {
    let is = |start: &str| remark.starts_with(start);
    Some(match remark.strip_prefix("because ").and_then(|rest| rest.strip_suffix(" is not in configuration")) {
        Some(missing) if missing.contains(" was moved to ") => Reason::NoMoveTarget,
        Some(missing) if missing.starts_with("module.") && address.module().starts_with(missing) => Reason::NoModule,
        Some(_) => Reason::NoResourceConfig,
        None if is("because resource uses") || is("because resource does not use") => Reason::WrongRepetition,
        None if is("because index ") => Reason::CountIndex,
        None if is("because key ") => Reason::EachKey,
        None if is("because enabled is false") => Reason::Disabled,
        None if is("config refers to values not yet known") => Reason::ConfigUnknown,
        None if is("depends on a resource or a module") => Reason::DependencyPending,
        None if is("config will be reloaded") => Reason::CheckNested,
        None => return None,
    })
}

/// Splits the symbol of an action off a line.
pub fn split_symbol(text: &str) -> (Action, &str) {
    let Some((symbol, rest)) = text.split_once(' ') else { return (Action::NoOp, text) };
    let action = match symbol {
        "+" => Action::Create,
        "-" => Action::Delete,
        "~" | "!" => Action::Update,
        "<=" => Action::Read,
        "." => Action::Forget,
        "-/+" | "+/-" | "./+" | "+/." => {
            Action::Replace { create_first: symbol.starts_with('+'), keeps_old: symbol.contains('.') }
        }
        _ => return (Action::NoOp, text),
    };
    (action, trim_indent(rest))
}

pub struct Opening {
    pub action: Action,
    mode: Mode,
    resource_type: Text,
    name: Text,
    pub is_empty: bool,
}

impl Opening {
    /// Reads `~ resource "type" "name" {`.
    pub fn parse(text: &str) -> Option<Opening> {
        let (action, rest) = split_symbol(text);
        let (mode, rest) = match rest.split_once(' ')? {
            ("resource", rest) => (Mode::Managed, rest),
            ("data", rest) => (Mode::Data, rest),
            ("ephemeral", rest) => (Mode::Ephemeral, rest),
            _ => return None,
        };
        let (resource_type, rest) = quoted_string(rest)?;
        let (name, rest) = quoted_string(trim_indent(rest))?;
        let is_empty = trim_indent(rest).strip_prefix('{')?.starts_with('}');
        Some(Opening { action, mode, resource_type, name, is_empty })
    }
}

/// The address of the action in `action "type" "name" {`.
pub fn action_opening(text: &str) -> Option<String> {
    let (action_type, rest) = quoted_string(text.strip_prefix("action ")?)?;
    let (name, rest) = quoted_string(trim_indent(rest))?;
    trim_indent(rest).starts_with('{').then(|| format!("action.{action_type}.{name}"))
}

/// Whether a line that was not understood has the form of a header, of a resource's first line or of an attribute.
pub fn looks_like_a_change(text: &str) -> bool {
    if let Some(rest) = text.strip_prefix("# ") {
        return Address::parse(split_address(rest).0).is_some_and(|address| address.resource_type().contains('_'));
    }
    let is_opening = text.contains("resource \"") && text.ends_with(['{', '}']);
    let is_attribute = split_symbol(text).0 != Action::NoOp && text.contains(" = ");
    is_opening || is_attribute
}
