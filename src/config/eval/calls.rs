//! Function calls, and those functions that need more than their arguments' values.

use super::host::FileHost;
use super::{Env, Evaluation, Evaluator, Risk, failure};
use crate::config::functions::{self, FunctionError};
use crate::config::operators::round_quotient;
use crate::config::sensitive::conceal;
use crate::config::symbolic::{FOR, INSTANCES, conditional, generic, is_symbolic};
use crate::config::timing::holds_back_part;
use crate::source::Span;
use crate::syntax::{Call, Expr};
use crate::value::{Term, Value};

/// Functions that are worth applying to each arm of a conditional, because they take a collection apart.
const STRUCTURAL: [&str; 19] = [
    "coalesce",
    "coalescelist",
    "compact",
    "concat",
    "contains",
    "distinct",
    "element",
    "flatten",
    "join",
    "keys",
    "length",
    "lookup",
    "merge",
    "one",
    "slice",
    "tolist",
    "tomap",
    "toset",
    "values",
];

impl Evaluator<'_> {
    pub(super) fn function(&mut self, call: &Call, span: Span, env: Env) -> Evaluation {
        let name = call.name.text.strip_prefix("core::").unwrap_or(&call.name.text);
        match (name, call.arguments.as_slice()) {
            ("try", options) if !call.expand_last => return self.first_that_works(options, span, env),
            ("can", [attempt]) => return Ok(self.can(attempt, env)),
            _ => {}
        }
        let mut arguments = self.eval_all(&call.arguments, env)?;
        if call.expand_last
            && let Some(last) = arguments.pop()
        {
            if is_symbolic(&last) {
                self.risk = Risk::Unclear;
                arguments.push(last);
                // For these two, what is known of the list still tells what is known of the result.
                return Ok(match name {
                    "merge" | "concat" => Value::call(name, vec![Value::call("flatten", vec![Value::list(arguments)])]),
                    _ => Value::call(&format!("{name}..."), arguments),
                });
            }
            arguments.extend_from_slice(last.as_items().ok_or_else(|| failure(span, "only a list can be expanded"))?);
        }
        let mut apply = |it: &mut Self, arguments: &[Value]| it.apply(name, arguments, span, env);
        if STRUCTURAL.contains(&name) { self.across_branches(&arguments, &mut apply) } else { apply(self, &arguments) }
    }

    fn apply(&mut self, name: &str, arguments: &[Value], span: Span, env: Env) -> Evaluation {
        match (name, arguments) {
            ("sensitive", [value]) => return Ok(conceal(value, &mut self.secrets)),
            ("nonsensitive" | "ephemeralasnull", [value]) => return Ok(value.clone()),
            ("issensitive", _) => return Ok(Value::call(name, arguments.to_vec())),
            ("floor" | "ceil", [value]) if let Some(rounded) = round_quotient(value, name == "ceil") => {
                return Ok(rounded);
            }
            ("templatestring", [Value::String(template), variables]) => {
                return self.render_text(template, variables, span, env);
            }
            ("lookup", [object, key @ Value::String(_), fallback @ ..]) if self.is_handle(object) => {
                return self.index(object, key, span).or_else(|error| fallback.first().cloned().ok_or(error));
            }
            ("element", [list, key])
                if matches!(list.as_call(), Some((FOR | INSTANCES, _))) && generic(list, 0).key == *key =>
            {
                return self.index(list, key, span);
            }
            _ => {}
        }
        let arguments: Vec<Value> = arguments.iter().map(|argument| self.opened(argument.clone())).collect();
        let size: usize = arguments.iter().map(|argument| self.scales.measure(argument, &mut self.steps).size).sum();
        if size > crate::config::limits::MAX_VALUE_SIZE {
            return Ok(self.give_up(span, "it is too large"));
        } else if !matches!(name, "lookup" | "element" | "length") || arguments.iter().take(2).any(is_symbolic) {
            self.steps += size / 8;
        }
        let result = functions::call(name, &arguments, &FileHost::new(self, span, env));
        match result {
            Ok(value) => {
                self.steps += value.own_size();
                let is_total = Term::is_volatile_function(name);
                if !is_total
                    && is_symbolic(&value)
                    && !arguments.iter().any(|it| it.children().any(|part| *part == value))
                {
                    self.risk = Risk::Unclear;
                }
                Ok(value)
            }
            Err(FunctionError::Invalid(reason)) => Err(failure(span, format!("of an error in {reason}"))),
            Err(FunctionError::Unsupported) => {
                Ok(self.give_up(span, &format!("this call of `{name}` is beyond what whyplan evaluates")))
            }
        }
    }

    /// The result, and what it hangs on that it is no error.
    fn attempt(&mut self, expr: &Expr, env: Env) -> (Evaluation, Risk) {
        let outer = std::mem::take(&mut self.risk);
        let result = self.eval(expr, env);
        (result, std::mem::replace(&mut self.risk, outer))
    }

    /// Taking the fallback for something that is merely unknown would invent facts.
    fn first_that_works(&mut self, options: &[Expr], span: Span, env: Env) -> Evaluation {
        let mut open = Vec::new();
        let mut last = None;
        for option in options {
            match self.attempt(option, env) {
                (Ok(value), Risk::None) => {
                    last = Some(as_try_gives(value));
                    break;
                }
                (Ok(value), risk) => open.push((value, risk)),
                (Err(_), _) => {}
            }
        }
        if last.is_none() {
            self.risk = Risk::Unclear;
            last = open.pop().map(|(value, _)| value);
        }
        let last = last.ok_or_else(|| failure(span, "every argument of `try` fails"))?;
        Ok(open.into_iter().rfold(last, |fallback, (value, risk)| match risk {
            Risk::Unless(test) => conditional(&test, as_try_gives(value), fallback),
            _ => Value::call("try", vec![value, fallback]),
        }))
    }

    fn can(&mut self, attempt: &Expr, env: Env) -> Value {
        match self.attempt(attempt, env) {
            (Err(_), _) => false.into(),
            (Ok(value), _) if holds_back_part(&value).is_some() => Value::call("can", vec![value]),
            (Ok(_), Risk::None) => true.into(),
            (Ok(_), Risk::Unless(test)) => test,
            // A known value does not tell what could have gone wrong, so two such attempts are never the same.
            (Ok(value), Risk::Unclear) if !value.is_unknown() => Value::call("can", vec![value, Value::opaque()]),
            (Ok(value), Risk::Unclear) => Value::call("can", vec![value]),
        }
    }
}

/// Terraform's `try` makes a collection wholly unknown while any part of it is.
fn as_try_gives(value: Value) -> Value {
    if !is_symbolic(&value) && holds_back_part(&value).is_some() { Value::call("try", vec![value]) } else { value }
}
