//! The two ways in which an expression can end without a value.
//!
//! A [`Failure`] is an error that Terraform would give too, such as `{}["a"]`, and `try` catches it. Where whyplan
//! merely cannot evaluate something, it *gives up*: the result is unknown, and `try` must not take its fallback.

use std::borrow::Cow;

use super::Evaluator;
use super::env::Env;
use crate::model::{MissingKey, NodeId};
use crate::source::Span;
use crate::syntax::Expr;
use crate::value::Value;

/// The failure is boxed to keep the common result small.
pub(super) type Evaluation<T = Value> = Result<T, Box<Failure>>;

pub(super) struct Failure {
    span: Span,
    /// It never quotes a value, which may be a secret.
    pub reason: Cow<'static, str>,
    failed_lookup: Option<FailedLookup>,
}

struct FailedLookup {
    collection: Value,
    key: Value,
}

impl Failure {
    pub fn at(span: Span, reason: impl Into<Cow<'static, str>>) -> Box<Failure> {
        Box::new(Failure { span, reason: reason.into(), failed_lookup: None })
    }

    pub fn missing_key(span: Span, collection: &Value, key: &Value) -> Box<Failure> {
        let failed_lookup = Some(FailedLookup { collection: collection.clone(), key: key.clone() });
        Box::new(Failure { span, reason: "the key or attribute is not there".into(), failed_lookup })
    }
}

impl Evaluator<'_> {
    /// Evaluates the whole expression of an argument, a local or an output. See [`Evaluator::report_failure_of`].
    pub(super) fn eval_top_level(&mut self, expr: &Expr, node: NodeId, env: Env) -> Value {
        self.report_failure_of(node, env, |evaluator| evaluator.eval(expr, env))
    }

    /// Runs the evaluation of a whole argument or definition of `node`. If it fails, that is reported as a gap and the
    /// value is unknown.
    ///
    /// As in Terraform, a failure goes no further: `try(local.broken, 1)` does not catch an error inside that local.
    pub(super) fn report_failure_of(
        &mut self,
        node: NodeId,
        env: Env,
        evaluate: impl FnOnce(&mut Self) -> Evaluation,
    ) -> Value {
        let enclosing_try = self.success_condition.take();
        let result = evaluate(self);
        self.success_condition = enclosing_try;
        result.unwrap_or_else(|failure| {
            self.report_failure(*failure, node, env);
            Value::opaque()
        })
    }

    fn report_failure(&mut self, failure: Failure, node: NodeId, env: Env) {
        let Failure { span, reason, failed_lookup } = failure;
        // An expression fails once for each instance, and only the first time is recorded.
        if let Some(FailedLookup { collection, key }) = failed_lookup
            && !self.gaps.has(span)
        {
            let is_certain = self.modules[env.module].guard.is_always() && !self.info.is_library;
            self.info.missing_keys.push(MissingKey { node, span, collection, key, is_certain });
        }
        self.gaps.add(span, &reason);
    }

    /// Terraform refuses a cycle before it evaluates anything, so this is no failure that `try` could catch.
    pub(super) fn report_cycle(&mut self, span: Span) -> Value {
        self.gaps.add(span, "it depends on itself");
        Value::opaque()
    }

    /// Reports a gap, and returns an unknown value.
    pub(super) fn give_up(&mut self, span: Span, reason: &str) -> Value {
        self.gaps.add(span, reason);
        self.unevaluated()
    }

    /// The value of something that was not evaluated. For all that is known, it may be an error.
    pub(super) fn unevaluated(&mut self) -> Value {
        self.note_may_fail(Value::opaque);
        Value::opaque()
    }
}
