//! Values that are not known, kept as terms so that two of them can still be proved the same.

use std::cmp::Ordering;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock};

use super::{Address, AttrPath, Operator, Text, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Term {
    /// A plan's `(known after apply)`.
    AfterApply,
    /// Unchanged, and so left out of a text plan.
    Hidden,
    /// Something that could not be evaluated.
    Opaque,
    /// One value for the whole run that the config does not give, such as `var.env` or `terraform.workspace`.
    Input(Text),
    Attribute {
        instance: Address,
        path: AttrPath,
    },
    /// Strings joined end to end. Made by [`Value::concat`].
    Concat(Vec<Value>),
    /// A function or an operator with an operand that is not known.
    Call {
        operator: Operator,
        args: Vec<Value>,
    },
}

impl Term {
    pub fn operands(&self) -> &[Value] {
        match self {
            Term::Concat(operands) | Term::Call { args: operands, .. } => operands,
            _ => &[],
        }
    }
}

/// When Terraform learns a value that whyplan does not know. A term has the latest timing of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Timing {
    /// While planning, like a variable or a lookup.
    Plan,
    Unclear,
    /// Only during apply, at least while the resource it comes from is new.
    Apply,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Unknown(Arc<Symbol>);

#[derive(Debug)]
struct Symbol {
    term: Term,
    timing: Timing,
    volatile: bool,
    /// Whether two equal terms are certain to stand for one value.
    identifies: bool,
    /// Terms share their operands, so these three are kept and not found by a walk.
    hash: u64,
    size: usize,
    depth: usize,
}

impl Symbol {
    fn include_operand(&mut self, operand: &Value, depth: usize) {
        self.identifies &= operand.identifies_shallowly();
        self.size = self.size.saturating_add(operand.own_size());
        self.depth = self.depth.max(depth + operand.as_unknown().map_or(0, Unknown::depth));
        if let Value::Unknown(unknown) = operand {
            self.timing = self.timing.max(unknown.timing());
            self.volatile |= unknown.is_volatile();
        }
        for child in operand.children() {
            self.include_operand(child, depth + 1);
        }
    }
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Symbol) -> bool {
        self.hash == other.hash && self.timing == other.timing && self.term == other.term
    }
}

impl Eq for Symbol {}

impl Hash for Symbol {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl Ord for Symbol {
    fn cmp(&self, other: &Symbol) -> Ordering {
        if std::ptr::eq(self, other) {
            Ordering::Equal
        } else {
            (&self.term, self.timing).cmp(&(&other.term, other.timing))
        }
    }
}

impl PartialOrd for Symbol {
    fn partial_cmp(&self, other: &Symbol) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Unknown {
    pub fn term(&self) -> &Term {
        &self.0.term
    }

    pub fn timing(&self) -> Timing {
        self.0.timing
    }

    /// Whether it comes from `timestamp()` or its kind.
    pub fn is_volatile(&self) -> bool {
        self.0.volatile
    }

    pub fn is_hidden(&self) -> bool {
        matches!(self.0.term, Term::Hidden)
    }

    /// Of the term when written out, in the units of [`Value::own_size`].
    pub fn size(&self) -> usize {
        self.0.size
    }

    pub fn depth(&self) -> usize {
        self.0.depth
    }

    pub(super) fn identifies(&self) -> bool {
        self.0.identifies
    }
}

impl Value {
    /// `timing` is the term's own; a later one among its operands wins.
    pub fn unknown(term: Term, timing: Timing) -> Value {
        let operator = match &term {
            Term::Call { operator, .. } => Some(operator.borrowed()),
            _ => None,
        };
        let volatile = operator.is_some_and(Operator::is_volatile);
        let is_known_after_apply = volatile && operator != Some(Operator::Function("plantimestamp"));
        let timing = if is_known_after_apply { Timing::Apply } else { timing };
        let identifies = !volatile && !matches!(term, Term::AfterApply | Term::Hidden | Term::Opaque);
        let hash = rustc_hash::FxBuildHasher.hash_one(&term);
        let mut symbol = Symbol { term: Term::Opaque, timing, volatile, identifies, hash, size: 1, depth: 0 };
        for operand in term.operands() {
            symbol.include_operand(operand, 1);
        }
        Value::Unknown(Unknown(Arc::new(Symbol { term, ..symbol })))
    }

    /// The function or operator of a symbolic call, and its operands.
    pub fn as_call(&self) -> Option<(Operator<&str>, &[Value])> {
        match self.as_unknown()?.term() {
            Term::Call { operator, args } => Some((operator.borrowed(), args)),
            _ => None,
        }
    }

    /// What a value weighs without its children: one, and one more for each 32 bytes of text.
    pub fn own_size(&self) -> usize {
        match self {
            Value::String(text) => 1 + text.len() / 32,
            Value::Number(number) => 1 + number.as_str().len() / 32,
            Value::Map(map) => 1 + map.keys().map(Text::len).sum::<usize>() / 32,
            Value::Unknown(unknown) => unknown.size(),
            _ => 1,
        }
    }

    pub fn after_apply() -> Value {
        static AFTER_APPLY: LazyLock<Value> = LazyLock::new(|| Value::unknown(Term::AfterApply, Timing::Apply));
        AFTER_APPLY.clone()
    }

    pub fn hidden() -> &'static Value {
        static HIDDEN: LazyLock<Value> = LazyLock::new(|| Value::unknown(Term::Hidden, Timing::Plan));
        &HIDDEN
    }

    pub fn opaque() -> Value {
        static OPAQUE: LazyLock<Value> = LazyLock::new(|| Value::unknown(Term::Opaque, Timing::Unclear));
        OPAQUE.clone()
    }

    /// A call of a Terraform function that could not be evaluated.
    pub fn call(function: &str, args: Vec<Value>) -> Value {
        Value::apply(Operator::Function(function), args)
    }

    pub fn apply(operator: Operator<&str>, args: Vec<Value>) -> Value {
        Value::unknown(Term::Call { operator: operator.owned(), args }, Timing::Plan)
    }

    /// Joins strings. Known neighbours are merged, so that one string has one term however it was built.
    pub fn concat(parts: impl IntoIterator<Item = Value>) -> Value {
        let mut joined = Vec::new();
        let mut known = String::new();
        for part in parts {
            for piece in part.pieces() {
                if let Some(text) = piece.as_str() {
                    known.push_str(text);
                } else if let Some(text) = piece.to_text() {
                    known.push_str(&text);
                } else {
                    if !known.is_empty() {
                        joined.push(known.as_str().into());
                    }
                    joined.push(piece.clone());
                    known.clear();
                }
            }
        }
        if joined.is_empty() {
            return known.into();
        }
        if !known.is_empty() {
            joined.push(known.into());
        }
        match <[Value; 1]>::try_from(joined) {
            Ok([only]) => only,
            Err(joined) => Value::unknown(Term::Concat(joined), Timing::Plan),
        }
    }

    /// The parts of a concatenation, or else the value itself.
    pub fn pieces(&self) -> &[Value] {
        match self.as_unknown().map(Unknown::term) {
            Some(Term::Concat(parts)) => parts,
            _ => std::slice::from_ref(self),
        }
    }
}
