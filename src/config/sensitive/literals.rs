//! Collects the literals that secrets are made of, and decides for each whether it is masked.

use rustc_hash::FxHashSet;

use super::secrecy::Secrecy;
use crate::source::Span;
use crate::syntax::{Expr, ExprKind};
use crate::value::{Text, is_ordinary};

/// A literal that may be a secret. It is masked unless the plan shows it.
pub struct DoubtfulLiteral {
    pub span: Span,
    pub text: Text,
}

/// The source text that flows into places that are or may be secret.
#[derive(Default)]
pub struct SensitiveLiterals {
    /// The source that is masked in any case.
    pub spans: Vec<Span>,
    pub doubtful: Vec<DoubtfulLiteral>,
    /// The masked texts that are distinctive enough to be searched for everywhere.
    pub secrets: Vec<Text>,
    /// The keys of objects that the config calls sensitive.
    pub marked_keys: FxHashSet<Text>,
    /// The keys of objects that are passed to `nonsensitive()`.
    pub released_keys: FxHashSet<Text>,
}

impl SensitiveLiterals {
    /// Masks all of an expression whose whole value is secret, unless it consists only of references.
    pub fn add_secret_expression(&mut self, expr: &Expr) {
        if !self.is_just_masked(expr.span) && holds_literal(expr) {
            self.spans.push(expr.span);
        }
    }

    pub fn add_literal(&mut self, span: Span, text: &Text, secrecy: Secrecy) {
        if text.trim().is_empty() {
            return;
        }
        if secrecy.is_certain() {
            if !self.is_just_masked(span) {
                self.spans.push(span);
            }
            self.add_secret_text(text);
        } else if is_doubtful(text, secrecy) {
            self.doubtful.push(DoubtfulLiteral { span, text: text.clone() });
        }
    }

    /// Has a text hidden wherever it turns up, unless it is an ordinary word that could do so by chance.
    pub fn add_secret_text(&mut self, text: &Text) {
        if !is_ordinary(text) {
            self.secrets.push(text.clone());
        }
    }

    /// Whether the latest span covers this one. An expression is visited right before its parts, so that is enough.
    fn is_just_masked(&self, span: Span) -> bool {
        self.spans.last().is_some_and(|latest| latest.contains(span))
    }
}

fn is_doubtful(text: &str, secrecy: Secrecy) -> bool {
    match secrecy {
        Secrecy::Unproven => !is_ordinary(text),
        Secrecy::Suspect => !text.starts_with("arn:"),
        Secrecy::Hidden | Secrecy::Marked | Secrecy::Released => false,
    }
}

/// Whether an expression spells out any of its value. A reference does not, and the reader needs it to follow a trace.
fn holds_literal(expr: &Expr) -> bool {
    let expr = expr.unwrapped();
    match &expr.kind {
        ExprKind::String(text) => !text.is_empty(),
        ExprKind::Number(_) | ExprKind::Template(_) => true,
        ExprKind::Traversal(base, _) => holds_literal(base),
        _ => {
            let mut child_holds_literal = false;
            expr.for_each_child(&mut |child| child_holds_literal = child_holds_literal || holds_literal(child));
            child_holds_literal
        }
    }
}
