//! The module instances and resource instances that an evaluation has made so far.
//!
//! Both lists grow while expressions are evaluated, so their elements are named by ids and not by references.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;

use crate::config::module::DeclarationId;
use crate::config::tree::CallId;
use crate::model::Guard;
use crate::value::{Address, Text, Timing, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ModuleInstanceId(usize);

impl ModuleInstanceId {
    pub const ROOT: ModuleInstanceId = ModuleInstanceId(0);
}

#[derive(Clone, Copy)]
pub(super) struct ResourceInstanceId(usize);

#[derive(Clone, Copy)]
pub(super) enum InstanceId {
    Module(ModuleInstanceId),
    Resource(ResourceInstanceId),
}

/// A declaration in one instance of its module, such as `local.name` in `module.app["eu"]`. It has exactly one value.
#[derive(Clone, Copy)]
pub(super) struct DeclarationInInstance {
    pub module: ModuleInstanceId,
    pub declaration: DeclarationId,
}

/// A value that is evaluated on first use.
#[derive(Clone)]
pub(super) enum LazyValue {
    NotStarted,
    /// Whoever finds a value in this state has followed a cycle of references.
    InProgress,
    Evaluated(Value),
}

/// What `each` and `count` mean in one instance of a block.
#[derive(Clone, Default)]
pub(super) struct Each {
    /// `each.key` or `count.index`.
    pub key: Value,
    pub value: Value,
    /// Whether the keys are unknown, so that this one instance stands for all.
    pub is_representative: bool,
}

/// One instance of a module call, such as `module.app["eu"]`, or the root module.
pub(super) struct ModuleInstance {
    pub call: CallId,
    /// Empty for the root module.
    pub address: Text,
    pub parent: Option<ModuleInstanceId>,
    /// What `each` and `count` mean in the arguments of the `module` block.
    pub each: Each,
    pub guard: Guard,
    /// The value of each of the module's declarations.
    pub values: Vec<LazyValue>,
}

/// One instance of a `resource`, `data` or `ephemeral` block, such as `aws_subnet.private[0]`.
pub(super) struct ResourceInstance {
    pub address: Address,
    pub block: DeclarationInInstance,
    pub each: Each,
    pub guard: Guard,
    /// The value of each attribute, and after those of each nested block. All nested blocks of one type form one list,
    /// which is kept at the position of the first.
    pub arguments: Vec<LazyValue>,
    /// For a data source, when Terraform reads it. `None` until somebody asks.
    pub read_timing: Option<Timing>,
}

#[derive(Default)]
pub(super) struct ModuleInstances {
    instances: Vec<ModuleInstance>,
    ids_by_address: FxHashMap<Text, ModuleInstanceId>,
}

impl ModuleInstances {
    pub fn add(&mut self, instance: ModuleInstance) {
        self.ids_by_address.insert(instance.address.clone(), ModuleInstanceId(self.instances.len()));
        self.instances.push(instance);
    }

    pub fn find(&self, address: &str) -> Option<ModuleInstanceId> {
        self.ids_by_address.get(address).copied()
    }

    pub fn count(&self) -> usize {
        self.instances.len()
    }

    /// The instances that exist now, in the order in which they were made.
    pub fn ids(&self) -> impl Iterator<Item = ModuleInstanceId> + use<> {
        (0..self.instances.len()).map(ModuleInstanceId)
    }

    /// The instance that was made after this one, for walking the list while it grows.
    pub fn after(&self, id: ModuleInstanceId) -> Option<ModuleInstanceId> {
        let next = id.0 + 1;
        if next < self.instances.len() { Some(ModuleInstanceId(next)) } else { None }
    }
}

impl Index<ModuleInstanceId> for ModuleInstances {
    type Output = ModuleInstance;

    fn index(&self, id: ModuleInstanceId) -> &ModuleInstance {
        &self.instances[id.0]
    }
}

impl IndexMut<ModuleInstanceId> for ModuleInstances {
    fn index_mut(&mut self, id: ModuleInstanceId) -> &mut ModuleInstance {
        &mut self.instances[id.0]
    }
}

#[derive(Default)]
pub(super) struct ResourceInstances {
    instances: Vec<ResourceInstance>,
    ids_by_address: FxHashMap<Address, ResourceInstanceId>,
}

impl ResourceInstances {
    pub fn add(&mut self, instance: ResourceInstance) {
        self.ids_by_address.insert(instance.address.clone(), ResourceInstanceId(self.instances.len()));
        self.instances.push(instance);
    }

    pub fn find(&self, address: &Address) -> Option<ResourceInstanceId> {
        self.ids_by_address.get(address).copied()
    }

    pub fn count(&self) -> usize {
        self.instances.len()
    }

    /// The instances that exist now, in the order in which they were made.
    pub fn ids(&self) -> impl Iterator<Item = ResourceInstanceId> + use<> {
        (0..self.instances.len()).map(ResourceInstanceId)
    }
}

impl Index<ResourceInstanceId> for ResourceInstances {
    type Output = ResourceInstance;

    fn index(&self, id: ResourceInstanceId) -> &ResourceInstance {
        &self.instances[id.0]
    }
}

impl IndexMut<ResourceInstanceId> for ResourceInstances {
    fn index_mut(&mut self, id: ResourceInstanceId) -> &mut ResourceInstance {
        &mut self.instances[id.0]
    }
}
