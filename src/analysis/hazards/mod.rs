//! What an apply does that its plan does not show.

mod cancellation;
mod holdings;
mod kinship;
mod obstacles;
mod orphans;
mod switches;
#[cfg(test)]
mod tests;
mod unordered;

use std::sync::OnceLock;

pub use cancellation::{Cancellation, Outcome};
use kinship::Kinship;
pub use obstacles::{Obstacle, ObstacleKind};
pub use orphans::{Orphan, Proviso};
pub use unordered::{Unordered, Want};

use super::Analysis;

#[derive(Default)]
pub struct Hazards {
    kinship: OnceLock<Kinship>,
    cancellations: OnceLock<Vec<Cancellation>>,
    orphans: OnceLock<Vec<Orphan>>,
}

impl Analysis<'_> {
    pub fn cancellations(&self) -> &[Cancellation] {
        self.facts.hazards.cancellations.get_or_init(|| cancellation::cancellations(self))
    }

    pub fn orphans(&self) -> &[Orphan] {
        self.facts.hazards.orphans.get_or_init(|| orphans::orphans(self))
    }

    pub fn unordered(&self) -> Vec<Unordered> {
        unordered::unordered(self)
    }

    pub fn obstacles(&self) -> Vec<Obstacle> {
        obstacles::obstacles(self)
    }

    /// False if a limit was hit while the children of the destroyed objects were looked for.
    pub fn has_checked_every_parent(&self) -> bool {
        !self.kinship().is_cut
    }

    fn kinship(&self) -> &Kinship {
        self.facts.hazards.kinship.get_or_init(|| Kinship::new(self))
    }
}
