//! Evaluates something once for each arm of an unknown choice, and puts the results together as the same choice.
//!
//! `(var.on ? ["a"] : ["b"])[0]` thus becomes `var.on ? "a" : "b"`. An arm that fails is taken not to be the one
//! picked, since the config would not work otherwise. Inside `try`, that is recorded as a condition of success.

use super::try_can::{Attempt, SuccessCondition};
use super::{Evaluation, Evaluator};
use crate::config::symbolic::{Branches, conditional};
use crate::value::Value;

impl Evaluator<'_> {
    /// Evaluates the arm that a test picks, or both if the test is unknown. `eval_arm` is given the test's outcome.
    pub(super) fn branch_on(
        &mut self,
        test: &Value,
        eval_arm: &mut dyn FnMut(&mut Self, bool) -> Evaluation,
    ) -> Evaluation {
        if let Some(outcome) = test.as_bool() {
            return eval_arm(self, outcome);
        }
        let then = self.attempt_arm(|evaluator| eval_arm(evaluator, true));
        let otherwise = self.attempt_arm(|evaluator| eval_arm(evaluator, false));
        if self.is_inside_try() {
            self.note_fails_unless(SuccessCondition {
                is_exact: then.succeeds_if.is_exact && otherwise.succeeds_if.is_exact,
                test: conditional(test, then.succeeds_if.test, otherwise.succeeds_if.test),
            });
        }
        match (then.result, otherwise.result) {
            (Ok(then), Ok(otherwise)) => Ok(conditional(test, then, otherwise)),
            (Ok(only), Err(_)) | (Err(_), Ok(only)) => Ok(only),
            (Err(_), Err(failure)) => Err(failure),
        }
    }

    /// Applies an operation to the value of each arm.
    pub(super) fn map_arms(
        &mut self,
        branches: &Branches,
        apply: &mut dyn FnMut(&mut Self, &Value) -> Evaluation,
    ) -> Evaluation {
        self.map_arm_positions(branches, &mut |evaluator, position| apply(evaluator, branches.arms[position]))
    }

    /// Applies an operation with several operands to each arm, provided that all the operands which branch do so on the
    /// same selector. Otherwise the combinations would multiply, so it is applied once to the operands as they are.
    pub(super) fn apply_across_branches(
        &mut self,
        operands: &[Value],
        apply: &mut dyn FnMut(&mut Self, &[Value]) -> Evaluation,
    ) -> Evaluation {
        let Some(first) = operands.iter().find_map(Branches::of) else { return apply(self, operands) };
        let branches_by_operand: Vec<Option<Branches>> = operands.iter().map(Branches::of).collect();
        // A selector that cannot be compared is not even the same as itself, hence the test of the pointers.
        let all_branch_together = branches_by_operand
            .iter()
            .flatten()
            .all(|branches| std::ptr::eq(branches.selector, first.selector) || branches.picks_same_arm_as(&first));
        if !all_branch_together {
            return apply(self, operands);
        }
        self.map_arm_positions(&first, &mut |evaluator, position| {
            let mut picked = Vec::with_capacity(operands.len());
            for (operand, branches) in operands.iter().zip(&branches_by_operand) {
                let arm = branches.as_ref().and_then(|branches| branches.arms.get(position).copied());
                picked.push(arm.unwrap_or(operand).clone());
            }
            evaluator.apply_across_branches(&picked, apply)
        })
    }

    /// `eval_arm` is given each position in `branches.arms`.
    fn map_arm_positions(
        &mut self,
        branches: &Branches,
        eval_arm: &mut dyn FnMut(&mut Self, usize) -> Evaluation,
    ) -> Evaluation {
        self.steps += branches.arms.len();
        if self.is_out_of_steps() {
            return Ok(self.unevaluated());
        }
        if branches.is_conditional() {
            return self.branch_on(branches.selector, &mut |evaluator, outcome| {
                eval_arm(evaluator, if outcome { 0 } else { 1 })
            });
        }
        let mut attempts = Vec::with_capacity(branches.arms.len());
        for position in 0..branches.arms.len() {
            attempts.push(self.attempt_arm(|evaluator| eval_arm(evaluator, position)));
        }
        if self.is_inside_try() {
            self.note_fails_unless(success_of_picked_arm(branches, &attempts));
        }
        choice_between_results(branches, attempts)
    }
}

fn success_of_picked_arm(branches: &Branches, attempts: &[Attempt]) -> SuccessCondition {
    let tests = attempts.iter().map(|attempt| Some(attempt.succeeds_if.test.clone())).collect();
    SuccessCondition {
        test: branches.with_arms(tests).unwrap_or_else(Value::opaque),
        is_exact: attempts.iter().all(|attempt| attempt.succeeds_if.is_exact),
    }
}

/// The choice between the arms that succeeded. It fails only if they all did.
fn choice_between_results(branches: &Branches, attempts: Vec<Attempt>) -> Evaluation {
    let mut arms = Vec::with_capacity(attempts.len());
    let mut last_failure = None;
    for attempt in attempts {
        match attempt.result {
            Ok(value) => arms.push(Some(value)),
            Err(failure) => {
                arms.push(None);
                last_failure = Some(failure);
            }
        }
    }
    if let Some(choice) = branches.with_arms(arms) {
        return Ok(choice);
    }
    match last_failure {
        Some(failure) => Err(failure),
        None => Ok(Value::opaque()),
    }
}
