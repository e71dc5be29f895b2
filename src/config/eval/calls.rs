//! Function calls, and those functions that need more than their arguments' values.

use std::borrow::Cow;

use super::host::FileHost;
use super::{Env, Evaluation, Evaluator, failure};
use crate::config::functions::{self, FunctionError};
use crate::config::limits::MAX_VALUE_SIZE;
use crate::config::operators::round_quotient;
use crate::config::sensitive::conceal;
use crate::config::symbolic::{generic, is_symbolic};
use crate::source::Span;
use crate::syntax::Call;
use crate::value::{Operator, Value};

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
                arguments.push(last);
                // For these two, what is known of the list still tells what is known of the result.
                let result = match name {
                    "merge" | "concat" => Value::call(name, vec![Value::call("flatten", vec![Value::list(arguments)])]),
                    _ => Value::apply(Operator::ExpandedFunction(name), arguments),
                };
                self.may_fail(|| result.clone());
                return Ok(result);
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
                if matches!(list.as_call(), Some((Operator::For | Operator::Instances, _)))
                    && generic(list, 0).key == *key =>
            {
                return self.index(list, key, span);
            }
            _ => {}
        }
        let arguments: Cow<[Value]> = match arguments.iter().any(|argument| self.is_handle(argument)) {
            true => arguments.iter().map(|argument| self.opened(argument.clone())).collect(),
            false => arguments.into(),
        };
        let size = arguments.iter().fold(0, |size: usize, argument| size.saturating_add(self.measure(argument).size));
        if size > MAX_VALUE_SIZE {
            return Ok(self.give_up(span, "it is too large"));
        }
        let result = functions::call(name, &arguments, &FileHost::new(self, span, env));
        let is_open = result.as_ref().is_ok_and(is_symbolic);
        self.steps += match name {
            _ if is_open || !STRUCTURAL.contains(&name) => size / 16,
            "lookup" | "element" | "length" => 0,
            "merge" | "concat" | "keys" | "values" => {
                arguments.iter().map(|it| it.children().count()).sum::<usize>() / 4
            }
            _ => size / 16,
        };
        match result {
            Ok(value) => {
                self.steps += value.as_str().map_or(0, str::len) / 32;
                let is_picked =
                    || matches!(name, "lookup" | "element" | "one") && !arguments.iter().take(2).any(is_symbolic);
                if is_open && !Operator::Function(name).is_volatile() && !is_picked() {
                    self.may_fail(|| Value::call(name, arguments.into_owned()));
                }
                Ok(value)
            }
            Err(FunctionError::Invalid(reason)) => Err(failure(span, reason)),
            Err(FunctionError::Unsupported) => {
                Ok(self.give_up(span, &format!("this call of `{name}` is beyond what whyplan evaluates")))
            }
        }
    }
}
