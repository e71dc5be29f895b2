//! Holds what an apply does against the plans of the same input. A saved plan is applied without being printed.

use rustc_hash::FxHashSet;

use crate::model::{Action, Incomplete, Model, PlanFormat};
use crate::value::{Address, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Create,
    Update,
    Destroy,
}

/// What a line of an apply says that it starts to do.
#[derive(Clone, Debug)]
pub struct Step {
    pub address: Address,
    pub operation: Operation,
}

/// The steps that the plans so far have announced. They are kept by block, since a key may be masked in a plan.
#[derive(Default)]
pub struct Announced {
    steps: FxHashSet<(Text, Operation)>,
    has_plan: bool,
    /// A part of a plan says too little, and Terraform 0.11 spells an address differently in its apply.
    is_uncertain: bool,
}

impl Announced {
    pub fn add(&mut self, model: &Model) {
        let Some(info) = &model.plan else { return };
        self.has_plan = true;
        self.is_uncertain |= !info.is_complete() || info.format == PlanFormat::LegacyText;
        for (_, instance, planned) in model.changes() {
            let block = instance.address.block_text();
            if planned.action.creates() {
                self.steps.insert((block.clone(), Operation::Create));
            }
            if planned.action.destroys() {
                self.steps.insert((block.clone(), Operation::Destroy));
            }
            if planned.action == Action::Update {
                self.steps.insert((block, Operation::Update));
            }
        }
    }

    /// Why the input is not whole, if one of the steps is in none of its plans.
    pub fn check(&self, steps: &[Step]) -> Option<Incomplete> {
        if !self.has_plan || self.is_uncertain {
            return None;
        }
        let step = steps.iter().find(|step| !self.steps.contains(&(step.address.block_text(), step.operation)))?;
        Some(Incomplete::UnplannedApply(step.address.block().to_owned()))
    }
}
