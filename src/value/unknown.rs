//! Values that are not known, kept as terms so that two of them can still be proved the same.

use std::sync::{Arc, LazyLock};

use super::{Address, AttrPath, Text, Value};

/// Functions that give another result on every run.
const VOLATILE_FUNCTIONS: [&str; 3] = ["timestamp", "uuid", "bcrypt"];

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
        function: Text,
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

    pub fn is_volatile_function(name: &str) -> bool {
        VOLATILE_FUNCTIONS.contains(&name)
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

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
struct Symbol {
    term: Term,
    timing: Timing,
    volatile: bool,
    /// Whether two equal terms are certain to stand for one value.
    identifies: bool,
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
        self.0.term == Term::Hidden
    }

    pub(super) fn identifies(&self) -> bool {
        self.0.identifies
    }
}

impl Value {
    /// `timing` is the term's own; a later one among its operands wins.
    pub fn unknown(term: Term, timing: Timing) -> Value {
        let volatile = matches!(&term, Term::Call { function, .. } if Term::is_volatile_function(function));
        let mut timing = if volatile { Timing::Apply } else { timing };
        let mut identifies = !volatile && !matches!(term, Term::AfterApply | Term::Hidden | Term::Opaque);
        let mut volatile = volatile;
        for operand in term.operands() {
            operand.any(&mut |part| {
                identifies &= part.identifies_shallowly();
                if let Value::Unknown(unknown) = part {
                    timing = timing.max(unknown.timing());
                    volatile |= unknown.is_volatile();
                }
                false
            });
        }
        Value::Unknown(Unknown(Arc::new(Symbol { term, timing, volatile, identifies })))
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

    pub fn call(function: &str, args: Vec<Value>) -> Value {
        Value::unknown(Term::Call { function: function.into(), args }, Timing::Plan)
    }

    /// Joins strings. Known neighbours are merged, so that one string has one term however it was built.
    pub fn concat(parts: impl IntoIterator<Item = Value>) -> Value {
        let (mut joined, mut known) = (Vec::new(), String::new());
        for part in parts {
            for piece in part.pieces() {
                match piece.to_text() {
                    Some(text) => known.push_str(&text),
                    None => {
                        joined.extend((!known.is_empty()).then(|| std::mem::take(&mut known).into()));
                        joined.push(piece.clone());
                    }
                }
            }
        }
        joined.extend((!known.is_empty() || joined.is_empty()).then(|| known.into()));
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
