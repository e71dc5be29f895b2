//! Values on one line, for messages and diffs.

use std::fmt;

use super::{Operator, Term, Value, quoted};

impl Value {
    /// Like `to_string`, but a string has no quotes.
    pub fn bare(&self) -> String {
        match self {
            Value::String(text) => text.to_string(),
            _ if self.pieces().len() > 1 => self.pieces().iter().map(interpolated).collect(),
            _ => self.to_string(),
        }
    }
}

fn interpolated(piece: &Value) -> String {
    piece.as_str().map_or_else(|| format!("${{{piece}}}"), str::to_owned)
}

fn write_joined(f: &mut fmt::Formatter<'_>, items: &[Value]) -> fmt::Result {
    items.iter().enumerate().try_for_each(|(index, item)| write!(f, "{}{item}", if index > 0 { ", " } else { "" }))
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Null => f.write_str("null"),
            Value::Bool(value) => write!(f, "{value}"),
            Value::Number(number) => write!(f, "{number}"),
            Value::String(text) => f.write_str(&quoted(text)),
            Value::List(items) | Value::Set(items) => {
                f.write_str("[")?;
                write_joined(f, items)?;
                f.write_str("]")
            }
            Value::Map(map) if map.is_empty() => f.write_str(if map.is_partial() { "{ ... }" } else { "{}" }),
            Value::Map(map) => {
                for (index, (key, value)) in map.iter().enumerate() {
                    write!(f, "{}{key} = {value}", if index > 0 { ", " } else { "{ " })?;
                }
                f.write_str(if map.is_partial() { ", ... }" } else { " }" })
            }
            Value::Json(inner) => write!(f, "jsonencode({inner})"),
            Value::Secret(_) => f.write_str("(sensitive value)"),
            Value::Unknown(unknown) => match unknown.term() {
                Term::AfterApply => f.write_str("(known after apply)"),
                Term::Hidden => f.write_str("(unchanged)"),
                Term::Opaque => f.write_str("(unknown)"),
                Term::Input(name) => f.write_str(name),
                Term::Attribute { instance, path } if path.0.is_empty() => write!(f, "{instance}"),
                Term::Attribute { instance, path } => write!(f, "{instance}.{path}"),
                Term::Concat(_) => write!(f, "\"{}\"", self.bare()),
                Term::Call { operator, args } => write_call(f, operator.borrowed(), args, unknown.size()),
            },
        }
    }
}

/// The evaluator keeps the language's own constructs as calls. They are shown as a config would write them.
fn write_call(f: &mut fmt::Formatter<'_>, operator: Operator<&str>, args: &[Value], size: usize) -> fmt::Result {
    /// A larger term would bury the sentence that quotes it.
    const MAX_SHOWN_SIZE: usize = 24;
    let is_large = size > MAX_SHOWN_SIZE;
    match (operator, args) {
        (Operator::Function("sensitive"), _) => f.write_str("(sensitive value)"),
        (Operator::Function("try"), [value, fallback, _]) if !is_large => write!(f, "try({value}, {fallback})"),
        (Operator::Function(name), _) => write_function(f, name, args, is_large),
        (Operator::ExpandedFunction(name), _) => write_function(f, &format!("{name}..."), args, is_large),
        (Operator::ElementKey, _) => f.write_str("each.key"),
        (Operator::ElementValue, _) => f.write_str("each.value"),
        (Operator::Instances, [instance, _]) => write!(f, "{instance}"),
        (Operator::For | Operator::Filtered | Operator::Grouped, _) => f.write_str("[for ...]"),
        (Operator::Digest, _) => f.write_str("(unknown)"),
        (Operator::Index, [Value::Map(_), key]) if is_large => write!(f, "{{ ... }}[{key}]"),
        _ if is_large => f.write_str("(...)"),
        (Operator::Index, [collection, key]) => write!(f, "{collection}[{key}]"),
        (Operator::Conditional, [test, then, otherwise]) => write!(f, "({test} ? {then} : {otherwise})"),
        (Operator::Not, [test]) => write!(f, "!{test}"),
        (_, [left, right]) if let Some(symbol) = operator.infix_symbol() => write!(f, "({left} {symbol} {right})"),
        _ => f.write_str("(unknown)"),
    }
}

fn write_function(f: &mut fmt::Formatter<'_>, name: &str, args: &[Value], is_large: bool) -> fmt::Result {
    if is_large {
        return write!(f, "{name}(...)");
    }
    write!(f, "{name}(")?;
    write_joined(f, args)?;
    f.write_str(")")
}
