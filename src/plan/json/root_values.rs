//! Reads the root module's variables and outputs, and conceals the sensitive ones.

use super::document::{Change, Document, decode};
use super::objects::{decode_after, marks_something};
use crate::model::OutputChange;
use crate::plan::ReadError;
use crate::value::{Secrets, Text, Value};

/// The values of variables carry no mask. Only the configuration says which of them are sensitive.
pub fn variables(document: &Document<'_>, secrets: &mut Secrets) -> Result<Vec<(Text, Value)>, ReadError> {
    let mut variables = Vec::new();
    for (name, variable) in &document.variables {
        let mut value = decode(variable.value)?;
        let declaration = document.root_module().and_then(|module| module.variables.get(name));
        if declaration.is_some_and(|declaration| declaration.sensitive) {
            value = secrets.conceal(&value);
        }
        variables.push((name.clone(), value));
    }
    Ok(variables)
}

/// Sensitive outputs that do not change are concealed too, so that their copies in resources are recognised.
pub fn changed_outputs(document: &Document<'_>, secrets: &mut Secrets) -> Result<Vec<OutputChange>, ReadError> {
    if let Some(state) = &document.prior_state {
        for output in state.values.outputs.values().filter(|output| output.sensitive) {
            secrets.conceal(&decode(output.value)?);
        }
    }
    let mut outputs = Vec::new();
    for (name, change) in &document.output_changes {
        let mut before = decode(change.before)?;
        let mut after = decode_after(change)?;
        if is_sensitive_output(document, name, change) {
            before = secrets.conceal(&before);
            after = secrets.conceal(&after);
        }
        if !change.is_no_op() {
            outputs.push(OutputChange { name: name.clone(), before, after });
        }
    }
    Ok(outputs)
}

/// Old versions have no masks, and a removed output has no declaration, so any of three places may say so.
fn is_sensitive_output(document: &Document<'_>, name: &str, change: &Change<'_>) -> bool {
    let declaration = document.root_module().and_then(|module| module.outputs.get(name));
    let in_state = document.prior_state.as_ref().and_then(|state| state.values.outputs.get(name));
    marks_something(change.before_sensitive)
        || marks_something(change.after_sensitive)
        || declaration.is_some_and(|output| output.sensitive)
        || in_state.is_some_and(|output| output.sensitive)
}
