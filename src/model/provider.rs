//! A provider configuration, from the config or from plan JSON.

use crate::value::{Text, Value};

#[derive(Clone, Debug)]
pub struct ProviderConfig {
    /// As an instance names it: `aws`, `aws.eu`, `module.app.aws`, or `aws.regions["eu"]` with OpenTofu's `for_each`.
    pub name: Text,
    /// A nested block is a list of maps.
    pub arguments: Value,
    /// False for plan JSON, which leaves out `dynamic` blocks.
    pub shows_every_argument: bool,
    /// Whether it stands for all the instances of a `for_each` whose keys are not known.
    pub is_repeated: bool,
}

impl ProviderConfig {
    /// Such as `aws.eu`, without the modules that it is in.
    pub fn local_name(&self) -> &str {
        let mut rest = self.name.as_str();
        while let Some((_, inner)) = rest.strip_prefix("module.").and_then(|call| call.split_once('.')) {
            rest = inner;
        }
        rest
    }
}
