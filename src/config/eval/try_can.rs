//! `try` and `can`.
//!
//! Whether `try(var.settings.port, 443)` takes its fallback depends on a value that may be unknown, and picking either
//! side would invent a fact. So while an argument of `try` is evaluated, every operation notes what must hold for it to
//! succeed, and the result is a choice on that condition.

use super::env::Env;
use super::{Evaluation, Evaluator, Failure};
use crate::config::after_apply::cause_of_unknown_part;
use crate::config::symbolic::{and, conditional, digest, is_symbolic, or};
use crate::source::Span;
use crate::syntax::Expr;
use crate::value::Value;

/// A larger test is kept only as a digest, since one `try` may loop over thousands of unknown values.
const MAX_TEST_SIZE: usize = 64;
/// How much of a value's size is searched in one step for a part that is known after apply.
const SEARCHED_SIZE_PER_STEP: usize = 16;

/// What must hold for an expression to give a value and not an error.
pub(super) struct SuccessCondition {
    pub test: Value,
    /// Whether the test is made only of conditions that the config itself writes, such as `var.on`, so that a guard can
    /// decide it. Otherwise it has a part such as `can(var.settings["port"])` that only names the doubt.
    pub is_exact: bool,
}

impl SuccessCondition {
    fn always() -> SuccessCondition {
        SuccessCondition { test: Value::Bool(true), is_exact: true }
    }

    fn never() -> SuccessCondition {
        SuccessCondition { test: Value::Bool(false), is_exact: true }
    }
}

/// The result of an expression, with the condition under which Terraform gets that result too.
pub(super) struct Attempt {
    pub result: Evaluation,
    pub succeeds_if: SuccessCondition,
}

/// An argument of `try` that does not fail for certain.
struct Alternative {
    value: Value,
    succeeds_if: SuccessCondition,
}

impl Evaluator<'_> {
    pub(super) fn is_inside_try(&self) -> bool {
        self.success_condition.is_some()
    }

    /// Notes that the current expression fails unless a condition holds. Outside `try` and `can` it does nothing.
    pub(super) fn note_fails_unless(&mut self, needed: SuccessCondition) {
        let Some(condition) = &mut self.success_condition else { return };
        let test = and(&condition.test, &needed.test);
        if test.own_size() <= MAX_TEST_SIZE {
            condition.test = test;
            condition.is_exact &= needed.is_exact;
        } else {
            condition.test = digest(&test);
            condition.is_exact = false;
        }
    }

    /// Notes that an operation on unknown values may turn out to be an error. Its term is built only if it is needed.
    pub(super) fn note_may_fail(&mut self, operation: impl FnOnce() -> Value) {
        if self.is_inside_try() {
            self.note_fails_unless(SuccessCondition { test: Value::call("can", vec![operation()]), is_exact: false });
        }
    }

    /// Evaluates one arm of a choice. What the arm needs to succeed is returned and not noted, because it matters only
    /// if that arm is picked.
    pub(super) fn attempt_arm(&mut self, evaluate: impl FnOnce(&mut Self) -> Evaluation) -> Attempt {
        let enclosing = self.success_condition.take();
        if enclosing.is_some() {
            self.success_condition = Some(SuccessCondition::always());
        }
        let result = evaluate(self);
        self.finish_attempt(result, enclosing)
    }

    /// Evaluates an argument of `try` or `can`.
    fn attempt(&mut self, expr: &Expr, env: Env) -> Attempt {
        let enclosing = self.success_condition.replace(SuccessCondition::always());
        let result = self.eval(expr, env);
        self.finish_attempt(result, enclosing)
    }

    /// Takes what was noted during an attempt, and puts back the condition of whatever encloses it.
    fn finish_attempt(&mut self, result: Evaluation, enclosing: Option<SuccessCondition>) -> Attempt {
        let noted = std::mem::replace(&mut self.success_condition, enclosing);
        let succeeds_if = match result {
            Ok(_) => noted.unwrap_or_else(SuccessCondition::always),
            Err(_) => SuccessCondition::never(),
        };
        Attempt { result, succeeds_if }
    }

    pub(super) fn eval_try(&mut self, arguments: &[Expr], span: Span, env: Env) -> Evaluation {
        let mut alternatives = self.possible_alternatives(arguments, env);
        let last = alternatives.pop().ok_or_else(|| Failure::at(span, "every argument of `try` fails"))?;

        // An enclosing `try` needs to know that this one succeeds if any of its arguments does.
        let mut any_succeeds = last.succeeds_if;
        for alternative in &alternatives {
            any_succeeds.test = or(&alternative.succeeds_if.test, &any_succeeds.test);
            any_succeeds.is_exact &= alternative.succeeds_if.is_exact;
        }
        self.note_fails_unless(any_succeeds);

        let mut result = last.value;
        for Alternative { value, succeeds_if } in alternatives.into_iter().rev() {
            result = if succeeds_if.is_exact {
                conditional(&succeeds_if.test, value, result)
            } else {
                // Two expressions with one value may differ in what can go wrong, so that is part of the term.
                Value::call("try", vec![value, result, digest(&succeeds_if.test)])
            };
        }
        Ok(result)
    }

    /// The arguments that may give the result of a `try`, up to the first that is certain to succeed.
    fn possible_alternatives(&mut self, arguments: &[Expr], env: Env) -> Vec<Alternative> {
        let mut alternatives = Vec::new();
        for argument in arguments {
            let Attempt { result: Ok(mut value), succeeds_if } = self.attempt(argument, env) else { continue };
            // Terraform's `try` makes a collection wholly unknown while any part of it is. A term with one operand
            // records that.
            if !is_symbolic(&value) && self.has_part_known_after_apply(&value) {
                value = Value::call("try", vec![value]);
            }
            let is_certain = succeeds_if.test == Value::Bool(true);
            alternatives.push(Alternative { value, succeeds_if });
            if is_certain {
                break;
            }
        }
        alternatives
    }

    pub(super) fn eval_can(&mut self, expr: &Expr, env: Env) -> Value {
        let Attempt { result, succeeds_if } = self.attempt(expr, env);
        match result {
            // Terraform's `can` is unknown while any part of the value is, even if nothing can fail.
            Ok(value) if self.has_part_known_after_apply(&value) => {
                Value::call("can", vec![value, digest(&succeeds_if.test)])
            }
            _ => succeeds_if.test,
        }
    }

    fn has_part_known_after_apply(&mut self, value: &Value) -> bool {
        let measurement = self.measure(value);
        if !measurement.has_known_after_apply {
            return false;
        }
        self.steps += measurement.size / SEARCHED_SIZE_PER_STEP;
        cause_of_unknown_part(value).is_some()
    }
}
