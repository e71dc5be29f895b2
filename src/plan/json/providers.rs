//! Lowers the plan's `provider_config`. It shows `region = "eu-west-1"` as a constant, and of `region = var.region`
//! only the reference.

use super::document::{Document, decode};
use crate::model::ProviderConfig;
use crate::plan::ReadError;
use crate::value::{Map, Text, Value};

pub fn lower(document: &Document<'_>) -> Result<Vec<ProviderConfig>, ReadError> {
    let mut configs = Vec::new();
    for (key, block) in document.provider_blocks() {
        let expressions = decode(block.expressions)?;
        // A module's entry without arguments only says that it needs the provider.
        if is_in_child_module(key) && expressions.is_blank() {
            continue;
        }
        configs.push(ProviderConfig {
            name: name(key),
            arguments: block_value(&expressions),
            shows_every_argument: false,
            is_repeated: expressions.any(&mut refers_to_each),
        });
    }
    Ok(configs)
}

/// Whether the key of a provider configuration is like `module.app:aws`.
pub fn is_in_child_module(key: &str) -> bool {
    key.contains(':')
}

/// The name that a config gives the same provider configuration: `module.app.aws` for `module.app:aws`.
pub fn name(key: &str) -> Text {
    key.replace(':', ".").into()
}

/// OpenTofu allows `for_each` on a provider. The plan shows that only through references to `each`.
fn refers_to_each(expression: &Value) -> bool {
    let mut references = expression.get("references").items().iter().filter_map(Value::as_str);
    references.any(|reference| reference.starts_with("each."))
}

fn block_value(expressions: &Value) -> Value {
    let arguments = expressions.as_map().into_iter().flat_map(Map::iter);
    Value::map(arguments.map(|(name, expression)| (name.clone(), argument_value(expression))))
}

/// Whatever is not a constant or a nested block is unknown.
fn argument_value(expression: &Value) -> Value {
    if let Some(blocks) = expression.as_items() {
        return Value::list(blocks.iter().map(block_value));
    }
    let constant = expression.as_map().and_then(|fields| fields.get("constant_value"));
    constant.cloned().unwrap_or_else(Value::opaque)
}
