//! `try` and `can`. Taking the fallback for something that is merely unknown would invent facts, so an attempt keeps
//! track of what must hold for it to succeed.

use super::{Env, Evaluation, Evaluator, failure};
use crate::config::symbolic::{conditional, digest, is_symbolic, logical};
use crate::config::timing::holds_back_part;
use crate::source::Span;
use crate::syntax::Expr;
use crate::value::Value;

/// A longer test is kept only as a digest, since one attempt may loop over thousands of unknown values.
const MAX_TEST_SIZE: usize = 64;

/// The condition under which the attempt in hand succeeds.
#[derive(Clone)]
pub(super) struct Success {
    pub test: Value,
    /// Whether it is made only of the config's own conditions, which guards can be held against.
    pub is_plain: bool,
}

impl Success {
    fn certain() -> Success {
        Success { test: true.into(), is_plain: true }
    }
}

impl Evaluator<'_> {
    /// Notes that the expression in hand fails unless a test holds. Outside an attempt nobody asks.
    pub(super) fn fails_unless(&mut self, needed: Success) {
        if let Some(success) = &mut self.success {
            let test = logical(false, &success.test, &needed.test);
            let is_short = test.own_size() <= MAX_TEST_SIZE;
            success.is_plain &= needed.is_plain && is_short;
            success.test = if is_short { test } else { digest(&test) };
        }
    }

    /// Notes that an operation on unknown values may turn out to be an error.
    pub(super) fn may_fail(&mut self, operation: impl FnOnce() -> Value) {
        if self.success.is_some() {
            self.fails_unless(Success { test: Value::call("can", vec![operation()]), is_plain: false });
        }
    }

    /// Evaluates one arm of a choice, and tells apart what that arm needs to succeed.
    pub(super) fn apart(&mut self, evaluate: impl FnOnce(&mut Self) -> Evaluation) -> (Evaluation, Success) {
        let outer = self.success.take();
        self.success = outer.as_ref().map(|_| Success::certain());
        let result = evaluate(self);
        let own = std::mem::replace(&mut self.success, outer).unwrap_or_else(Success::certain);
        let success = if result.is_ok() { own } else { Success { test: false.into(), is_plain: true } };
        (result, success)
    }

    fn attempt(&mut self, expr: &Expr, env: Env) -> (Evaluation, Success) {
        let outer = self.success.replace(Success::certain());
        let attempted = self.apart(|it| it.eval(expr, env));
        self.success = outer;
        attempted
    }

    pub(super) fn first_that_works(&mut self, options: &[Expr], span: Span, env: Env) -> Evaluation {
        let mut open = Vec::new();
        for option in options {
            if let (Ok(value), success) = self.attempt(option, env) {
                let is_certain = success.test == Value::Bool(true);
                open.push((self.as_try_gives(value), success));
                if is_certain {
                    break;
                }
            }
        }
        let (last, needed) = open.pop().ok_or_else(|| failure(span, "every argument of `try` fails"))?;
        self.fails_unless(open.iter().fold(needed, |any, (_, success)| Success {
            test: logical(true, &success.test, &any.test),
            is_plain: any.is_plain && success.is_plain,
        }));
        Ok(open.into_iter().rfold(last, |fallback, (value, success)| {
            // Two attempts with one value may differ in what can go wrong, so that is part of the term.
            if success.is_plain {
                conditional(&success.test, value, fallback)
            } else {
                Value::call("try", vec![value, fallback, digest(&success.test)])
            }
        }))
    }

    pub(super) fn can(&mut self, attempt: &Expr, env: Env) -> Value {
        match self.attempt(attempt, env) {
            (Ok(value), success) if self.is_late(&value) => Value::call("can", vec![value, digest(&success.test)]),
            (_, success) => success.test,
        }
    }

    /// Terraform's `try` makes a collection wholly unknown while any part of it is.
    fn as_try_gives(&mut self, value: Value) -> Value {
        if !is_symbolic(&value) && self.is_late(&value) { Value::call("try", vec![value]) } else { value }
    }

    fn is_late(&mut self, value: &Value) -> bool {
        let extent = self.measure(value);
        extent.has_late && {
            self.steps += extent.size / 16;
            holds_back_part(value).is_some()
        }
    }
}
