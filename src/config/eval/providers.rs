//! Provider configurations: their arguments, and which one each resource uses.

use rustc_hash::FxHashSet;

use super::{Each, Env, Evaluator};
use crate::config::block_type;
use crate::config::module::provider_name;
use crate::model::{Action, Instance, Provider, ProviderConfig};
use crate::syntax::Block;
use crate::value::{Map, Text, Value};

impl Evaluator<'_> {
    /// Records the root module's provider blocks as they are written.
    pub(super) fn root_provider_blocks(&mut self) {
        for block in self.call_of(0).module.settings("provider") {
            let arguments = self.body(&block.body, Env::of(0)).unwrap_or_else(|_| Value::opaque());
            let blocks = block.body.blocks.iter().map(|nested| (block_type(nested).into(), nested.span));
            let spans = block.body.attributes.iter().map(|it| (it.name.text.clone(), it.span)).chain(blocks).collect();
            self.info.providers.push(Provider { name: provider_name(block), arguments, spans });
        }
    }

    /// Every provider configuration of every module, and those that instances use without a block.
    pub(super) fn provider_configs(&mut self, instances: &[Instance]) -> Vec<ProviderConfig> {
        let mut configs = Vec::new();
        let mut calls = FxHashSet::default();
        for scope in 0..self.scopes.len() {
            if !calls.insert(self.scopes[scope].call) {
                continue;
            }
            let is_root_module = scope == 0 && !self.info.is_library;
            for block in self.call_of(scope).module.settings("provider") {
                // In a called module, a block with nothing but an alias only says that the caller passes one.
                if is_root_module || block.body.attributes.iter().any(|it| it.name.text != "alias") {
                    self.add_provider_block(scope, block, &mut configs);
                }
            }
        }

        let mut listed: FxHashSet<Text> = configs.iter().map(|config| without_key(&config.name).into()).collect();
        for instance in instances {
            let name = without_key(&instance.provider);
            if listed.contains(name) {
                continue;
            }
            listed.insert(name.into());
            // A default configuration without a block is empty. Any other comes from a caller that is not in sight.
            let is_empty = !self.info.is_library && !name.contains('.');
            let arguments = if is_empty { Value::Map(Map::default()) } else { Value::opaque() };
            configs.push(ProviderConfig {
                name: name.into(),
                arguments,
                shows_every_argument: true,
                is_repeated: false,
            });
        }
        configs
    }

    fn add_provider_block(&mut self, scope: usize, block: &Block, configs: &mut Vec<ProviderConfig>) {
        let name = format!("{}{}", self.call_of(scope).prefix, provider_name(block));
        let Some(for_each) = block.body.attribute("for_each") else {
            configs.push(self.provider_config(name, block, Env::of(scope)));
            return;
        };
        let collection = self.eval(&for_each.value, Env::of(scope)).unwrap_or_else(|_| Value::opaque());
        let Some(members) = self.for_each_members(collection, for_each.span) else {
            let each = Each { key: Value::opaque(), value: Value::opaque(), is_generic: true };
            let config = self.provider_config(name, block, Env::of(scope).with_each(&each));
            configs.push(ProviderConfig { is_repeated: true, ..config });
            return;
        };
        for each in members {
            configs.push(self.provider_config(format!("{name}[{}]", each.key), block, Env::of(scope).with_each(&each)));
        }
    }

    fn provider_config(&mut self, name: String, block: &Block, env: Env) -> ProviderConfig {
        let arguments = self.body(&block.body, env).unwrap_or_else(|_| Value::opaque());
        ProviderConfig { name: name.into(), arguments, shows_every_argument: true, is_repeated: false }
    }

    /// Records the provider configuration of each block that stays while the plan deletes one of its instances.
    pub(super) fn providers_of_shrinking_blocks(&mut self) {
        let Some(plan) = self.setting.plan else { return };
        for (_, instance, _) in plan.changes().filter(|(_, _, planned)| planned.action == Action::Delete) {
            let Some(node) = self.setting.graph.find(instance.address.block()) else { continue };
            let Some(&(call, item)) = self.setting.tree.places.get(&node) else { continue };
            let resource = &self.setting.tree.calls[call].module.items[item];
            let (name, _) = self.setting.tree.provider_of(call, resource);
            self.info.block_providers.insert(node, name);
        }
    }
}

fn without_key(name: &str) -> &str {
    name.split('[').next().unwrap_or(name)
}
