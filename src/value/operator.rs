//! What a symbolic term applies to its operands: a Terraform function, or one of the language's own constructs.

use super::Text;

/// A term owns its function's name. [`Value::as_call`](super::Value::as_call) lends it as a `&str`, so that a pattern
/// can name a function: `Operator::Function("merge")`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operator<Name = Text> {
    Not,
    And,
    Or,
    Equal,
    /// Every ordering is written with `>` and `!`, so that a test and its opposite share a term.
    Greater,
    Arithmetic(Arithmetic),
    /// `(test, then, otherwise)`.
    Conditional,
    /// `(collection, key)`, where at least one of them is unknown.
    Index,
    /// `(collection, key, value, test)`: a `for` over an unknown collection. The last three are evaluated for one
    /// element that stands for all. The key is null where the result is a list.
    For,
    /// `([[key, value, test], ...])`: a collection of known elements whose keys or filters are unknown.
    Filtered,
    /// `(values)`: what `...` gathers under one key of a `for`.
    Grouped,
    /// `(instance, key)`: all instances of a block whose `count` or `for_each` is unknown, as one that stands for all.
    Instances,
    /// `(hash of the collection)`: the key of the element that stands for all of an unknown collection.
    ElementKey,
    /// `(hash of the collection)`: the value of that element.
    ElementValue,
    /// A hash that stands for a term which grew too large to keep.
    Digest,
    Function(Name),
    /// A function whose last argument is an unknown list followed by `...`.
    ExpandedFunction(Name),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

impl Operator {
    pub fn borrowed(&self) -> Operator<&str> {
        self.map_name(Text::as_str)
    }
}

impl Operator<&str> {
    pub fn owned(self) -> Operator {
        self.map_name(|name| Text::from(*name))
    }

    /// Whether it gives another result on every run.
    pub fn is_volatile(self) -> bool {
        matches!(self, Operator::Function("timestamp" | "plantimestamp" | "uuid" | "bcrypt"))
    }

    /// How a config writes it, if it stands between two operands.
    pub fn infix_symbol(self) -> Option<&'static str> {
        Some(match self {
            Operator::And => "&&",
            Operator::Or => "||",
            Operator::Equal => "==",
            Operator::Greater => ">",
            Operator::Arithmetic(Arithmetic::Add) => "+",
            Operator::Arithmetic(Arithmetic::Subtract) => "-",
            Operator::Arithmetic(Arithmetic::Multiply) => "*",
            Operator::Arithmetic(Arithmetic::Divide) => "/",
            Operator::Arithmetic(Arithmetic::Modulo) => "%",
            _ => return None,
        })
    }
}

impl<Name> Operator<Name> {
    fn map_name<'a, Other>(&'a self, convert: impl FnOnce(&'a Name) -> Other) -> Operator<Other> {
        match self {
            Operator::Not => Operator::Not,
            Operator::And => Operator::And,
            Operator::Or => Operator::Or,
            Operator::Equal => Operator::Equal,
            Operator::Greater => Operator::Greater,
            Operator::Arithmetic(arithmetic) => Operator::Arithmetic(*arithmetic),
            Operator::Conditional => Operator::Conditional,
            Operator::Index => Operator::Index,
            Operator::For => Operator::For,
            Operator::Filtered => Operator::Filtered,
            Operator::Grouped => Operator::Grouped,
            Operator::Instances => Operator::Instances,
            Operator::ElementKey => Operator::ElementKey,
            Operator::ElementValue => Operator::ElementValue,
            Operator::Digest => Operator::Digest,
            Operator::Function(name) => Operator::Function(convert(name)),
            Operator::ExpandedFunction(name) => Operator::ExpandedFunction(convert(name)),
        }
    }
}
