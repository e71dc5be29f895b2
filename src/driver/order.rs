//! The driver of `whyplan order`: in what order a plan destroys, and why.

use super::plan_config::{ConfigChoice, LoadedPlan};
use super::{Driver, Error};
use crate::analysis::Analysis;
use crate::report::order::OrderReport;
use crate::value::Secrets;

impl Driver<'_> {
    /// Fails where the order would be a guess. `secrets` holds those that were met while the plan was read.
    pub fn order(&self, plan: LoadedPlan, config: ConfigChoice, secrets: &mut Secrets) -> Result<OrderReport, Error> {
        let plan = self.prepare_plan(plan, config, secrets)?;
        if plan.model().evidence().plan_is_broken() {
            return Err(Error::BrokenPlanHasNoOrder);
        }
        let analysis = Analysis::new(plan.model());
        let order = analysis.order();
        if let Some(gap) = order.gap() {
            return Err(Error::UnknownOrder(gap.message));
        }
        // Without any dependencies, the report would claim that everything is destroyed at once.
        let destroys_several = order.destroyed().nth(1).is_some();
        if destroys_several && !order.destroyed().any(|id| order.knows(id)) {
            return Err(Error::UnknownDependencies);
        }
        Ok(self.report_builder(secrets).order(&analysis))
    }
}
