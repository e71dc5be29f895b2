//! The three things that a statement lists: actions, resources and principals. Most comparisons treat them alike.

use std::ops::{Index, IndexMut};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dimension {
    Action,
    Resource,
    Principal,
}

impl Dimension {
    pub const ALL: [Dimension; 3] = [Dimension::Action, Dimension::Resource, Dimension::Principal];
}

/// One value for each [`Dimension`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct PerDimension<T> {
    pub action: T,
    pub resource: T,
    pub principal: T,
}

impl<T> PerDimension<T> {
    pub fn from_fn(value_of: impl FnMut(Dimension) -> T) -> PerDimension<T> {
        let [action, resource, principal] = Dimension::ALL.map(value_of);
        PerDimension { action, resource, principal }
    }
}

impl<T: Clone> PerDimension<Vec<T>> {
    pub fn count_combinations(&self) -> usize {
        self.action.len().saturating_mul(self.resource.len()).saturating_mul(self.principal.len())
    }

    /// Every way to pick one value from each list.
    pub fn combinations(&self) -> Vec<PerDimension<T>> {
        let mut combinations = Vec::new();
        for principal in &self.principal {
            for resource in &self.resource {
                for action in &self.action {
                    combinations.push(PerDimension {
                        action: action.clone(),
                        resource: resource.clone(),
                        principal: principal.clone(),
                    });
                }
            }
        }
        combinations
    }
}

impl<T> Index<Dimension> for PerDimension<T> {
    type Output = T;

    fn index(&self, dimension: Dimension) -> &T {
        match dimension {
            Dimension::Action => &self.action,
            Dimension::Resource => &self.resource,
            Dimension::Principal => &self.principal,
        }
    }
}

impl<T> IndexMut<Dimension> for PerDimension<T> {
    fn index_mut(&mut self, dimension: Dimension) -> &mut T {
        match dimension {
            Dimension::Action => &mut self.action,
            Dimension::Resource => &mut self.resource,
            Dimension::Principal => &mut self.principal,
        }
    }
}
