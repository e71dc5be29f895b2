//! Secrets as opaque tokens, and the table that finds their copies in other text.

use std::borrow::Cow;

/// Stands for a sensitive value. It holds nothing of the value, so it cannot be printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Secret {
    /// Equal exactly when the values are.
    Token(u64),
    /// A text plan's `(sensitive value)`, which never showed the value.
    Unseen,
    /// The same, on the new side of a change.
    UnseenChanged,
}

impl Secret {
    pub fn is_comparable(self) -> bool {
        matches!(self, Secret::Token(_))
    }
}

/// Every secret string of one run.
#[derive(Default)]
pub struct Secrets {
    plain: Vec<String>,
}

impl Secrets {
    pub fn add(&mut self, plain: &str) {
        if !plain.is_empty() {
            self.plain.push(plain.to_owned());
        }
    }

    /// The text with each secret in it replaced by `(sensitive value)`.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        self.plain.iter().fold(text.into(), |text, plain| text.replace(plain, "(sensitive value)").into())
    }
}
