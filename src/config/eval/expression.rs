//! Literals, operators, conditionals and templates.

use super::attempts::Success;
use super::{Env, Evaluation, Evaluator, failure};
use crate::config::limits::MAX_VALUE_SIZE;
use crate::config::operators::{self, truth};
use crate::config::symbolic::{Branches, conditional, is_symbolic, not};
use crate::source::Span;
use crate::syntax::{BinaryOp, Conditional, Expr, ExprKind, ObjectItem, StepKind, TemplatePart, UnaryOp};
use crate::value::{Number, Operator, Sameness, Text, Value};

impl Evaluator<'_> {
    pub(super) fn expression(&mut self, expr: &Expr, env: Env) -> Evaluation {
        let span = expr.span;
        let built = match &expr.kind {
            ExprKind::Null => return Ok(Value::Null),
            ExprKind::Bool(value) => return Ok((*value).into()),
            ExprKind::Number(digits) => return Ok(Number::parse(digits).map_or_else(Value::opaque, Value::Number)),
            ExprKind::String(text) => return Ok(Value::String(text.clone())),
            ExprKind::Parens(inner) => return self.eval(inner, env),
            ExprKind::Variable(name) => return self.reference(name, &[], span, env),
            ExprKind::Traversal(base, steps) => match &base.kind {
                ExprKind::Variable(name) => self.reference(name, steps, span, env),
                _ => self.eval(base, env).and_then(|base| self.follow(base, steps, span, env)),
            },
            ExprKind::Template(parts) => match parts.as_slice() {
                [TemplatePart::Interpolation(only)] => return self.eval(only, env),
                _ => self.template(parts, span, env),
            },
            ExprKind::Tuple(items) => self.eval_all(items, env).map(Value::list),
            ExprKind::Object(items) => self.object(items, env),
            ExprKind::Call(call) => self.function(call, span, env),
            ExprKind::Unary(operator, operand) => self.unary(*operator, operand, env),
            ExprKind::Binary(operator, left, right) => self.binary(*operator, left, right, env),
            ExprKind::Conditional(choice) => self.conditional(choice, env),
            ExprKind::For(written) => self.for_expression(written, env),
        }?;
        // A part of a value is within the limits as the whole was.
        let is_part = matches!(&expr.kind, ExprKind::Traversal(_, steps) if !steps.iter().any(|step| matches!(step.kind, StepKind::Splat(_))));
        Ok(if is_part && !built.is_unknown() { built } else { self.within_limits(built, span) })
    }

    pub(super) fn eval_all(&mut self, exprs: &[Expr], env: Env) -> Evaluation<Vec<Value>> {
        let mut values = Vec::with_capacity(exprs.len());
        for expr in exprs {
            values.push(self.eval(expr, env)?);
        }
        Ok(values)
    }

    /// A condition: true, false or unknown.
    pub(super) fn test(&mut self, expr: &Expr, env: Env) -> Evaluation {
        truth(&self.eval(expr, env)?).map_err(|reason| failure(expr.span, reason))
    }

    /// A string, or something unknown that stands for one.
    pub(super) fn text(&mut self, expr: &Expr, env: Env) -> Evaluation {
        match self.eval(expr, env)? {
            value if is_symbolic(&value) => Ok(value),
            value @ Value::String(_) => Ok(value),
            value => value.to_text().map(Value::String).ok_or_else(|| failure(expr.span, "a string is required")),
        }
    }

    fn object(&mut self, items: &[ObjectItem], env: Env) -> Evaluation {
        let mut entries = Vec::with_capacity(items.len());
        for item in items {
            entries.push((self.text(&item.key, env)?, self.eval(&item.value, env)?));
        }
        if entries.iter().any(|(key, _)| is_symbolic(key)) {
            let written = entries.into_iter().map(|(key, value)| Value::list([key, value, true.into()]));
            return Ok(Value::apply(Operator::Filtered, vec![Value::list(written)]));
        }
        let name = |key| if let Value::String(name) = key { name } else { Text::default() };
        // Collecting would take the vector over and then shrink it, which is slower than making another.
        let mut named = Vec::with_capacity(entries.len());
        named.extend(entries.into_iter().map(|(key, value)| (name(key), value)));
        Ok(Value::Map(named.into()))
    }

    fn unary(&mut self, operator: UnaryOp, operand: &Expr, env: Env) -> Evaluation {
        match operator {
            UnaryOp::Not => Ok(not(&self.test(operand, env)?)),
            UnaryOp::Negate => operators::apply(BinaryOp::Subtract, &0.into(), &self.eval(operand, env)?)
                .map_err(|reason| failure(operand.span, reason)),
        }
    }

    fn binary(&mut self, operator: BinaryOp, left: &Expr, right: &Expr, env: Env) -> Evaluation {
        let span = left.span.to(right.span);
        let first = self.eval(left, env)?;
        if let BinaryOp::And | BinaryOp::Or = operator {
            // Current versions stop at a left side that decides. Older ones would fail on the right, but only where
            // the config could not have been used at all.
            if first == Value::Bool(operator == BinaryOp::Or) {
                return Ok(first);
            }
            let second = match self.eval(right, env) {
                Err(_) if is_symbolic(&first) => {
                    self.may_fail(Value::opaque);
                    return Ok(first);
                }
                second => second?,
            };
            return operators::apply(operator, &first, &second).map_err(|reason| failure(span, reason));
        }
        let second = self.eval(right, env)?;
        let is_equality = matches!(operator, BinaryOp::Equal | BinaryOp::NotEqual);
        if is_equality {
            self.steps += self.measure(&first).size / 8;
            let is_written_out = |expr: &Expr| matches!(expr.kind, ExprKind::Tuple(_) | ExprKind::Object(_));
            if is_written_out(left) && is_written_out(right) && first.is_known() && second.is_known() {
                let same = first == second && first.compare(&second) == Sameness::Same;
                return Ok((same == (operator == BinaryOp::Equal)).into());
            }
        } else if is_symbolic(&first) || is_symbolic(&second) {
            self.may_fail(|| operators::symbolic(operator, &first, &second));
        }
        self.across_branches(&[first, second], &mut |_, operands| match operands {
            [first, second] => operators::apply(operator, first, second).map_err(|reason| failure(span, reason)),
            _ => Ok(Value::opaque()),
        })
    }

    fn conditional(&mut self, written: &Conditional, env: Env) -> Evaluation {
        let test = self.test(&written.condition, env)?;
        // The two arms are converted to one type, which shows where one is a number and the other a string.
        let is_string = |expr: &Expr| matches!(expr.unwrapped().kind, ExprKind::String(_) | ExprKind::Template(_));
        let gives_string = is_string(&written.then) || is_string(&written.otherwise);
        self.either(&test, &mut |it, holds| {
            let value = it.eval(if holds { &written.then } else { &written.otherwise }, env)?;
            Ok(value.to_text().filter(|_| gives_string).map_or(value, Value::String))
        })
    }

    /// Evaluates the arm that a test picks, or both. An arm that fails cannot be the one that is taken.
    fn either(&mut self, test: &Value, arm: &mut dyn FnMut(&mut Self, bool) -> Evaluation) -> Evaluation {
        if let Some(holds) = test.as_bool() {
            return arm(self, holds);
        }
        let ((then, first), (otherwise, second)) = (self.apart(|it| arm(it, true)), self.apart(|it| arm(it, false)));
        if self.success.is_some() {
            let is_plain = first.is_plain && second.is_plain;
            self.fails_unless(Success { test: conditional(test, first.test, second.test), is_plain });
        }
        match (then, otherwise) {
            (Ok(then), Ok(otherwise)) => Ok(conditional(test, then, otherwise)),
            (then, otherwise) => then.or(otherwise),
        }
    }

    /// Applies an operation to each arm, if the operands that branch all do so together.
    pub(super) fn across_branches(
        &mut self,
        operands: &[Value],
        apply: &mut dyn FnMut(&mut Self, &[Value]) -> Evaluation,
    ) -> Evaluation {
        let Some(lead) = operands.iter().find_map(Branches::of) else { return apply(self, operands) };
        let all: Vec<_> = operands.iter().map(Branches::of).collect();
        if !all.iter().flatten().all(|other| std::ptr::eq(other.selector, lead.selector) || other.goes_with(&lead)) {
            return apply(self, operands);
        }
        self.each_arm(&lead, &mut |it, arm| {
            let pick = |(operand, branches): (&Value, &Option<Branches>)| {
                branches.as_ref().and_then(|branches| branches.arms.get(arm).copied()).unwrap_or(operand).clone()
            };
            it.across_branches(&operands.iter().zip(&all).map(pick).collect::<Vec<_>>(), apply)
        })
    }

    pub(super) fn each_arm(
        &mut self,
        branches: &Branches,
        apply: &mut dyn FnMut(&mut Self, usize) -> Evaluation,
    ) -> Evaluation {
        self.steps += branches.arms.len();
        if self.is_spent() {
            return Ok(self.unseen());
        } else if branches.is_conditional() {
            return self.either(branches.selector, &mut |it, holds| apply(it, usize::from(!holds)));
        }
        let (results, needs): (Vec<_>, Vec<_>) =
            (0..branches.arms.len()).map(|arm| self.apart(|it| apply(it, arm))).unzip();
        if self.success.is_some() {
            let is_plain = needs.iter().all(|need| need.is_plain);
            let test = branches.with(needs.into_iter().map(|need| Some(need.test)).collect());
            self.fails_unless(Success { test: test.unwrap_or_else(Value::opaque), is_plain });
        }
        let mut error = None;
        let arms = results.into_iter().map(|result| result.map_err(|it| error = Some(it)).ok()).collect();
        branches.with(arms).map_or_else(|| error.map_or_else(|| Ok(Value::opaque()), Err), Ok)
    }

    pub(super) fn template(&mut self, parts: &[TemplatePart], span: Span, env: Env) -> Evaluation {
        let mut pieces = Vec::with_capacity(parts.len());
        for part in parts {
            pieces.push(match part {
                TemplatePart::Literal(text) => Value::String(text.clone()),
                TemplatePart::Interpolation(expr) => self.text(expr, env)?,
                TemplatePart::If(it) => {
                    let test = self.test(&it.condition, env)?;
                    self.either(&test, &mut |this, holds| {
                        this.template(if holds { &it.then } else { &it.otherwise }, span, env)
                    })?
                }
                TemplatePart::For(it) => self.template_for(it, span, env)?,
            });
        }
        // An unknown piece may turn out null, which is an error.
        for piece in pieces.iter().filter(|piece| may_be_null_text(piece)) {
            self.may_fail(|| Value::call("tostring", vec![piece.clone()]));
        }
        Ok(self.join(pieces, span))
    }

    pub(super) fn join(&mut self, pieces: Vec<Value>, span: Span) -> Value {
        let parts = pieces.iter().flat_map(Value::pieces);
        let size: usize = parts.map(|piece| piece.own_size()).sum();
        self.steps += size;
        if size > MAX_VALUE_SIZE { self.give_up(span, "it is too large") } else { Value::concat(pieces) }
    }
}

/// A resource's computed attribute is taken to be set, as a variable is not.
fn may_be_null_text(piece: &Value) -> bool {
    let is_attribute = piece.as_unknown().is_some_and(|it| matches!(it.term(), crate::value::Term::Attribute { .. }));
    match piece.as_call() {
        Some((Operator::Conditional, [_, arms @ ..])) => arms.iter().any(|arm| arm.is_null() || may_be_null_text(arm)),
        _ => piece.is_unknown() && !is_attribute && operators::may_be_null(piece),
    }
}
