//! Provider configurations: their arguments, and which one each resource uses.

use rustc_hash::FxHashSet;

use super::Evaluator;
use super::env::Env;
use super::instances::{Each, ModuleInstanceId, ResourceInstanceId};
use super::repetition::{Repetition, each_for_key};
use crate::config::blocks::{block_type, configures_provider, provider_name};
use crate::config::provider_lookup::{UsedProvider, provider_of};
use crate::model::{Action, Instance, Provider, ProviderConfig};
use crate::syntax::Block;
use crate::value::{Map, Text, Value};

impl Evaluator<'_> {
    /// The name of the provider configuration that a resource instance uses, such as `aws.eu` or, in OpenTofu,
    /// `aws.regional["eu"]`. A name that lacks its key stands for any instance of the provider.
    pub(super) fn provider_name_of(&mut self, resource: ResourceInstanceId) -> Text {
        let block = self.resources[resource].block;
        let UsedProvider { name, instance_key } = provider_of(self.context.tree, self.in_call(block));
        let Some(instance_key) = instance_key else { return name };

        // The key may be written in a `module` block further up, where `each` is that of the module instance.
        let mut module = block.module;
        let mut each = &self.resources[resource].each;
        for _ in 0..instance_key.calls_up {
            each = &self.modules[module].each;
            module = self.modules[module].parent.unwrap_or(ModuleInstanceId::ROOT);
        }
        let each = each.clone();
        let key = self.eval_top_level(instance_key.expr, self.node(block), Env::of_instance(module, &each));
        if key.identifies() { format!("{name}[{key}]").into() } else { name }
    }

    /// Records each `provider` block of the root module once, with where its arguments are written.
    pub(super) fn record_root_provider_blocks(&mut self) {
        let root = ModuleInstanceId::ROOT;
        for block in self.call_of(root).module.unnamed_blocks("provider") {
            let arguments = self.eval_provider_arguments(block, Env::of_module(root));
            let attributes =
                block.body.attributes.iter().map(|attribute| (attribute.name.text.clone(), attribute.span));
            let nested_blocks = block.body.blocks.iter().map(|nested| (block_type(nested).into(), nested.span));
            let spans = attributes.chain(nested_blocks).collect();
            self.info.providers.push(Provider { name: provider_name(block), arguments, spans });
        }
    }

    /// Every provider configuration of every module, and those that `instances` use without a block.
    pub(super) fn provider_configs(&mut self, instances: &[Instance]) -> Vec<ProviderConfig> {
        let mut configs = Vec::new();
        let mut seen_calls = FxHashSet::default();
        for module in self.modules.ids() {
            if !seen_calls.insert(self.modules[module].call) {
                continue;
            }
            let has_no_caller = module == ModuleInstanceId::ROOT && !self.info.is_library;
            for block in self.call_of(module).module.unnamed_blocks("provider") {
                if has_no_caller || configures_provider(block) {
                    self.add_configs_of_block(module, block, &mut configs);
                }
            }
        }
        self.add_configs_without_block(instances, &mut configs);
        configs
    }

    /// Adds one configuration, or one for each key of OpenTofu's `for_each`.
    fn add_configs_of_block(&mut self, module: ModuleInstanceId, block: &Block, configs: &mut Vec<ProviderConfig>) {
        let name = format!("{}{}", self.call_of(module).prefix, provider_name(block));
        let Some(for_each) = block.body.attribute("for_each") else {
            let arguments = self.eval_provider_arguments(block, Env::of_module(module));
            configs.push(single_config(&name, arguments));
            return;
        };

        let collection = self.eval(&for_each.value, Env::of_module(module)).unwrap_or_else(|_| Value::opaque());
        let collection = self.module_as_outputs(collection);
        let Some(instances) = self.possible_instances(Repetition::ForEach, &collection, for_each.span) else {
            let each = Each { key: Value::opaque(), value: Value::opaque(), is_representative: true };
            let arguments = self.eval_provider_arguments(block, Env::of_instance(module, &each));
            configs.push(ProviderConfig { is_repeated: true, ..single_config(&name, arguments) });
            return;
        };
        for (key, instance) in instances {
            let each = each_for_key(&key, instance.each_value);
            let arguments = self.eval_provider_arguments(block, Env::of_instance(module, &each));
            configs.push(single_config(&format!("{name}[{}]", each.key), arguments));
        }
    }

    fn add_configs_without_block(&self, instances: &[Instance], configs: &mut Vec<ProviderConfig>) {
        let mut listed: FxHashSet<Text> = configs.iter().map(|config| without_key(&config.name).into()).collect();
        for instance in instances {
            let name = without_key(&instance.provider);
            if listed.contains(name) {
                continue;
            }
            listed.insert(name.into());
            // Terraform makes an empty default configuration. Any other comes from a caller that is not in sight.
            let is_empty_default = !self.info.is_library && !name.contains('.');
            let arguments = if is_empty_default { Value::Map(Map::default()) } else { Value::opaque() };
            configs.push(single_config(name, arguments));
        }
    }

    fn eval_provider_arguments(&mut self, block: &Block, env: Env) -> Value {
        self.eval_body(&block.body, env).unwrap_or_else(|_| Value::opaque())
    }

    /// An instance that the plan deletes is not among those of the config. If its block is still there, this records
    /// the provider configuration of that block.
    pub(super) fn record_providers_of_deleted_instances(&mut self) {
        let Some(plan) = self.context.request.plan else { return };
        let tree = self.context.tree;
        for (_, instance, planned) in plan.changes() {
            if planned.action == Action::Delete
                && let Some(node) = self.context.graph.find(instance.address.block())
                && let Some(block) = tree.locate(node)
            {
                self.info.block_providers.insert(node, provider_of(tree, block).name);
            }
        }
    }
}

fn single_config(name: &str, arguments: Value) -> ProviderConfig {
    ProviderConfig { name: name.into(), arguments, shows_every_argument: true, is_repeated: false }
}

fn without_key(provider_name: &str) -> &str {
    provider_name.split('[').next().unwrap_or(provider_name)
}
