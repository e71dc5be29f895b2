//! What an apply does that its plan does not show.

mod cancellation;
mod destroy_risks;
mod holdings;
mod kinship;
mod lost_children;
mod switches;
#[cfg(test)]
mod tests;
mod unordered;

use std::sync::OnceLock;

pub use cancellation::{Cancellation, CancellationCertainty};
pub use destroy_risks::{DestroyRisk, DestroyRiskKind};
use kinship::Kinship;
pub use lost_children::{LossCondition, LostChild};
pub use unordered::{ReasonToOrder, UnorderedPair};

use super::Analysis;

#[derive(Default)]
pub struct Hazards {
    kinship: OnceLock<Kinship>,
    cancellations: OnceLock<Vec<Cancellation>>,
    lost_children: OnceLock<Vec<LostChild>>,
}

impl Analysis<'_> {
    pub fn cancellations(&self) -> &[Cancellation] {
        self.facts.hazards.cancellations.get_or_init(|| cancellation::cancellations(self))
    }

    pub fn lost_children(&self) -> &[LostChild] {
        self.facts.hazards.lost_children.get_or_init(|| lost_children::lost_children(self))
    }

    pub fn unordered_destroys(&self) -> Vec<UnorderedPair> {
        unordered::unordered(self)
    }

    pub fn destroy_risks(&self) -> Vec<DestroyRisk> {
        destroy_risks::destroy_risks(self)
    }

    /// False if a limit was hit while the children of the destroyed objects were looked for.
    pub fn has_checked_every_parent(&self) -> bool {
        !self.kinship().is_cut
    }

    fn kinship(&self) -> &Kinship {
        self.facts.hazards.kinship.get_or_init(|| Kinship::new(self))
    }
}
