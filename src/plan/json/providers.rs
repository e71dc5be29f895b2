//! Lowers the plan's `provider_config`. It shows constants, and of any other expression only the references.

use super::document::Document;
use super::objects::decode;
use crate::model::ProviderConfig;
use crate::plan::ReadError;
use crate::value::{Map, Text, Value};

pub fn lower(document: &Document<'_>) -> Result<Vec<ProviderConfig>, ReadError> {
    let mut configs = Vec::new();
    for (key, block) in document.configuration.iter().flat_map(|configuration| &configuration.provider_config) {
        let expressions = decode(block.expressions)?;
        // A module's entry without arguments only says that it needs the provider.
        if key.0.contains(':') && expressions.is_blank() {
            continue;
        }
        let is_repeated = expressions.any(&mut |part| {
            part.get("references")
                .items()
                .iter()
                .any(|name| name.as_str().is_some_and(|name| name.starts_with("each.")))
        });
        let arguments = arguments(&expressions);
        configs.push(ProviderConfig { name: name(&key.0), arguments, shows_every_argument: false, is_repeated });
    }
    Ok(configs)
}

/// The name that a config gives the same provider configuration: `module.app.aws` for `module.app:aws`.
pub fn name(key: &str) -> Text {
    key.replace(':', ".").into()
}

fn arguments(expressions: &Value) -> Value {
    let members = expressions.as_map().into_iter().flat_map(Map::iter);
    Value::map(members.map(|(name, expression)| (name.clone(), argument(expression))))
}

fn argument(expression: &Value) -> Value {
    if let Some(blocks) = expression.as_items() {
        return Value::list(blocks.iter().map(arguments));
    }
    let constant = expression.as_map().and_then(|members| members.get("constant_value"));
    constant.cloned().unwrap_or_else(Value::opaque)
}
