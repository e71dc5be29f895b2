//! Reads plans, as JSON or as text, into the model.

mod error;
mod json;
mod masking;
mod predecessors;
#[cfg(test)]
mod tests;
mod text;

pub use error::ReadError;
pub use predecessors::conceal_predecessors;
pub use text::{Landmark, clean, landmark, unwrap};

use crate::model::Model;
use crate::value::Secrets;

/// One model for each plan in the input, whose kind is told from its content.
pub fn read(text: String, secrets: &mut Secrets) -> Result<Vec<Model>, ReadError> {
    match text.trim_start().bytes().next() {
        None => Err(ReadError::Empty),
        Some(b'{') => json::read(&text, secrets),
        Some(_) => text::read(&text, secrets),
    }
}

fn deferral_gap(address: &str) -> String {
    format!("{address} was deferred to a later plan, so its change is not explained")
}

fn invocation_gap(action: &str) -> String {
    format!("{action} will be invoked, and no plan shows what an action does")
}
