//! Reads the line that opens a block in a plan, such as `-/+ resource "aws_instance" "web" {`.

use super::tokens::{quoted_string, trim_indent};
use crate::model::Action;
use crate::value::{Address, Key, Mode, Text};

/// The line that opens a resource, a data source or an ephemeral resource.
pub struct Opening {
    /// What the symbol at the start of the line stands for.
    pub action: Action,
    mode: Mode,
    resource_type: Text,
    name: Text,
    /// Whether the line ends in `{}`, so that no body follows.
    pub has_empty_body: bool,
}

impl Opening {
    pub fn parse(text: &str) -> Option<Opening> {
        let (action, rest) = split_action_symbol(text);
        let (keyword, rest) = rest.split_once(' ')?;
        let mode = match keyword {
            "resource" => Mode::Managed,
            "data" => Mode::Data,
            "ephemeral" => Mode::Ephemeral,
            _ => return None,
        };
        let (resource_type, rest) = quoted_string(rest)?;
        let (name, rest) = quoted_string(trim_indent(rest))?;
        let has_empty_body = trim_indent(rest).strip_prefix('{')?.starts_with('}');
        Some(Opening { action, mode, resource_type, name, has_empty_body })
    }

    /// The address as far as this line shows it, which is without a module and without an instance key.
    pub fn address(&self) -> Address {
        Address::new("", self.mode, &self.resource_type, &self.name, Key::None)
    }
}

/// Splits a symbol such as `+` or `-/+` off a line. A line without one is returned whole, with `Action::NoOp`.
pub fn split_action_symbol(text: &str) -> (Action, &str) {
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

/// Reads `action "aws_lambda_invoke" "notify" {`, and returns the address of the action that the apply invokes.
pub fn parse_invoked_action(text: &str) -> Option<String> {
    let (action_type, rest) = quoted_string(text.strip_prefix("action ")?)?;
    let (name, rest) = quoted_string(trim_indent(rest))?;
    if trim_indent(rest).starts_with('{') { Some(format!("action.{action_type}.{name}")) } else { None }
}
