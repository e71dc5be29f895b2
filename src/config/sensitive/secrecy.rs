//! How sure it is that a value is a secret, judged by where the value ends up.

use crate::syntax::Expr;
use crate::value::NameHint;

/// What is known of the place that a value ends up in. It decides which of the value's literals are masked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Secrecy {
    /// Nothing shows that Terraform would print it, as in a `provider` block. Text that looks generated is masked,
    /// unless the plan shows it.
    Unproven,
    /// It is unproven and its name suggests a secret. Any text but an ARN is masked, unless the plan shows it.
    Suspect,
    /// Terraform hides it, or its name says that it is a secret. It is always masked.
    Hidden,
    /// The config calls it sensitive. It is always masked, and so are its keys.
    Marked,
    /// It is inside `nonsensitive()`, so its keys may be in addresses that Terraform prints.
    Released,
}

impl Secrecy {
    /// Whether the value is masked whatever it looks like.
    pub fn is_certain(self) -> bool {
        matches!(self, Secrecy::Hidden | Secrecy::Marked)
    }

    /// The secrecy of a named member. `None` for a literal whose name shows it to be harmless, like `tenant_id`.
    pub fn of_member(self, name: &str, value: &Expr) -> Option<Secrecy> {
        if !matches!(self, Secrecy::Unproven | Secrecy::Suspect) {
            return Some(self);
        }
        match NameHint::of(name) {
            NameHint::Secret => Some(Secrecy::Hidden),
            NameHint::Suspect => Some(Secrecy::Suspect),
            // Vault's `secret_id` is a credential, although it is named like an identifier.
            NameHint::Describes if value.as_str().is_some() && name != "secret_id" => None,
            NameHint::Describes => Some(Secrecy::Unproven),
            NameHint::Neutral => Some(self),
        }
    }

    /// The secrecy of the arguments in a block or a resource with this name.
    pub fn inside(self, name: &str) -> Secrecy {
        if self == Secrecy::Unproven && NameHint::of(name).suggests_secret() { Secrecy::Suspect } else { self }
    }
}
