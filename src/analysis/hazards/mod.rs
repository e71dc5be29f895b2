//! Finds what an apply does that its plan does not show.
//!
//! - `lost_children`: a bucket is replaced, and its policy disappears although the plan leaves the policy alone.
//! - `cancellation`: one attachment is deleted, which detaches a policy that another attachment still declares.
//! - `unordered_destroys`: a role and its inline policy are both destroyed, and neither waits for the other.
//! - `destroy_risks`: weaker signs that a destroy may fail, which keep `whyplan order` from calling an order right.
//!
//! All four use `children`, which pairs each destroyed object with the objects that live in it or on it.

mod cancellation;
mod children;
mod destroy_risks;
mod grant_identity;
mod lost_children;
mod parent_lookup;
mod switches;
#[cfg(test)]
mod tests;
mod unordered_destroys;

use std::sync::OnceLock;

pub use cancellation::{Cancellation, CancellationCertainty};
use children::ChildrenOfDestroyed;
pub use destroy_risks::{DestroyRisk, DestroyRiskKind};
pub use lost_children::{LossCondition, LostChild};
pub use unordered_destroys::{ReasonToOrder, UnorderedPair};

use super::Analysis;

/// The results that several rules, fixers and reports ask for. Each is computed on first use.
#[derive(Default)]
pub struct Hazards {
    children_of_destroyed: OnceLock<ChildrenOfDestroyed>,
    cancellations: OnceLock<Vec<Cancellation>>,
    lost_children: OnceLock<Vec<LostChild>>,
}

impl Analysis<'_> {
    /// The grants that the apply removes although the config still declares them.
    pub fn cancellations(&self) -> &[Cancellation] {
        self.facts.hazards.cancellations.get_or_init(|| cancellation::find(self))
    }

    /// The children that the plan does not destroy, but that disappear with their parent.
    pub fn lost_children(&self) -> &[LostChild] {
        self.facts.hazards.lost_children.get_or_init(|| lost_children::find(self))
    }

    /// The pairs of destroys that should run one after the other, and can run at the same time.
    pub fn unordered_destroys(&self) -> Vec<UnorderedPair> {
        unordered_destroys::find(self)
    }

    /// The signs that a destroy may fail, apart from the missing dependencies in [`Self::unordered_destroys`].
    pub fn destroy_risks(&self) -> Vec<DestroyRisk> {
        destroy_risks::find(self)
    }

    /// Returns false if so many objects share a name that the search for some child's parent was given up.
    pub fn has_checked_every_parent(&self) -> bool {
        !self.children_of_destroyed().is_past_limit()
    }

    fn children_of_destroyed(&self) -> &ChildrenOfDestroyed {
        self.facts.hazards.children_of_destroyed.get_or_init(|| ChildrenOfDestroyed::find(self))
    }
}
