//! Reads plans, as JSON or as text, into the model.

mod error;
mod json;
mod masking;

pub use error::ReadError;

use crate::model::Model;
use crate::value::Secrets;

/// One model for each plan in the input, whose kind is told from its content.
pub fn read(text: String, secrets: &mut Secrets) -> Result<Vec<Model>, ReadError> {
    match text.trim_start().bytes().next() {
        None => Err(ReadError::Empty),
        Some(b'{') => json::read(text, secrets),
        Some(_) => Err(ReadError::NoPlan),
    }
}

fn invocation_gap(action: &str) -> String {
    format!("{action} will be invoked, and no plan shows what an action does")
}
