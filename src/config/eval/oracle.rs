//! What a plan of this config settles.

use rustc_hash::FxHashMap;

use super::{Evaluator, Purpose};
use crate::config::module::Item;
use crate::model::{Action, Instance, Model};
use crate::syntax::{self, ExprKind};
use crate::value::{Address, Key, Step, Term, Text, Timing, Value};

/// What the plan says of an attribute.
pub(super) enum Planned {
    Known(Value),
    Unknown(Timing),
}

impl<'a> Evaluator<'a> {
    pub(super) fn planned_variable(&mut self, variable: &Item) -> Option<Value> {
        let variables = match self.setting.purpose {
            Purpose::Comparison(fixed) => fixed,
            Purpose::ThisRun | Purpose::AnyInput => &self.setting.plan?.plan.as_ref()?.variables,
        };
        let value = variables.get(&variable.name)?;
        // Some versions record what `-var` gave as the text that was typed.
        let is_collection = variable.body().value("type").is_some_and(|to| matches!(to.kind, ExprKind::Call(_)));
        match value.as_str().filter(|_| is_collection) {
            Some(text) => {
                let source = self.setting.loader.sources.add(variable.symbol("").as_str().into(), text.to_owned());
                self.eval(&syntax::parse_expression(&source).ok()?, super::Env::of(0)).ok()
            }
            None => Some(value.clone()),
        }
    }

    fn planned(&self, address: &Address) -> Option<&'a Instance> {
        let plan = self.setting.plan?;
        Some(&plan[plan.find(address.as_str())?]).filter(|instance| !instance.after().is_null())
    }

    pub(super) fn planned_attribute(&self, address: &Address, path: &[Step]) -> Option<Planned> {
        let instance = self.planned(address)?;
        let value = instance.after().at(path);
        let is_late = |unknown: &crate::value::Unknown| *unknown.term() == Term::AfterApply;
        Some(match value.as_unknown() {
            // The path may be one that does not exist.
            _ if value.is_null() && path.len() > 1 => return None,
            _ if value.is_known() => Planned::Known(value.clone()),
            Some(unknown) if is_late(unknown) => Planned::Unknown(Timing::Apply),
            _ if value.has_unknown() => Planned::Unknown(Timing::Unclear),
            _ => Planned::Unknown(Timing::Plan),
        })
    }

    /// `None` without a plan that has read this data source or put it off.
    pub(super) fn is_planned_as_deferred(&self, address: &Address) -> Option<bool> {
        let is_whole = self.setting.plan?.evidence().shows_every_change();
        self.planned(address).map(|instance| instance.action() == Action::Read).or(is_whole.then_some(false))
    }

    /// The instance keys of a resource or a module, and whether those are certain to be all.
    pub(super) fn planned_keys(&self, block: &str) -> Option<(Vec<Key>, bool)> {
        let plan = self.setting.plan?;
        let is_whole = plan.evidence().plan_lists_every_instance();
        let keys = self.planned_keys.get_or_init(|| keys_by_block(plan)).get(block)?;
        Some((keys.clone(), is_whole))
    }
}

fn keys_by_block(plan: &Model) -> FxHashMap<Text, Vec<Key>> {
    let mut blocks: FxHashMap<Text, Vec<Key>> = FxHashMap::default();
    for (_, instance) in plan.instances().filter(|(_, it)| !matches!(it.action(), Action::Delete | Action::Forget)) {
        for (block, key) in instance.address.keyed_blocks() {
            blocks.entry(block.into()).or_default().push(key);
        }
    }
    for keys in blocks.values_mut() {
        keys.sort();
        keys.dedup();
    }
    blocks
}
