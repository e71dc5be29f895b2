//! A variable's value: from the caller, the plan, the command line, a file or its default.

use super::{Env, Evaluator, Purpose};
use crate::config::inputs::Written;
use crate::config::limits::MAX_VALUE_SIZE;
use crate::config::module::flag;
use crate::config::sensitive::conceal;
use crate::config::symbolic::{input, under};
use crate::value::{Timing, Value};

impl Evaluator<'_> {
    pub(super) fn variable(&mut self, scope: usize, index: usize) -> Value {
        let (item, node) = (self.item(scope, index), self.call_of(scope).nodes[index]);
        let is_open = scope == 0 && (self.info.is_library || matches!(self.setting.purpose, Purpose::AnyInput));
        let default = if is_open { None } else { item.body().value("default") };
        let given = if scope == 0 { self.given(index) } else { self.passed(scope, &item.name) };
        self.settle(node, Env::of(scope), |it, env| {
            let value = match (given, default) {
                (Some(given), Some(default)) if flag(item.body(), "nullable") == Some(false) => {
                    it.or_default(&given, default, env)?
                }
                (Some(given), _) => given,
                (None, Some(default)) => it.eval(default, env)?,
                (None, None) => input(it.setting.graph[node].symbol.clone(), Timing::Plan),
            };
            item.body().value("type").map_or_else(|| Ok(value.clone()), |to| it.convert(&value, to, env))
        })
    }

    fn passed(&mut self, scope: usize, name: &str) -> Option<Value> {
        let (call, parent) = (self.scopes[scope].call, self.scopes[scope].parent?);
        let expr = self.setting.tree.passed(call, name)?;
        let (_, block) = self.setting.tree.calls[call].caller?;
        let (each, node) = (self.scopes[scope].each.clone(), self.call_of(parent).nodes[block]);
        let value = self.settle(node, Env::of(parent).with_each(&each), |it, env| it.eval(expr, env));
        Some(self.simplified(value, |it| &it.scopes[scope].guard))
    }

    /// The value as it is whenever the instance exists.
    pub(super) fn simplified(&mut self, value: Value, guard: impl Fn(&Self) -> &crate::model::Guard) -> Value {
        let extent = self.measure(&value);
        if guard(self).is_always() || !extent.has_unknown || self.is_spent() {
            return value;
        }
        self.steps += extent.size.min(MAX_VALUE_SIZE) / 64;
        under(&value, guard(self)).unwrap_or(value)
    }

    fn given(&mut self, index: usize) -> Option<Value> {
        let (item, node) = (self.item(0, index), self.call_of(0).nodes[index]);
        let mut last = None;
        for assignment in self.setting.given.all(&item.name) {
            let value = match &assignment.value {
                Written::Text(text) => text.clone(),
                Written::Expression(expr) => self.settle(node, Env::of(0), |it, env| it.eval(expr, env)),
            };
            if item.is_sensitive() {
                conceal(&value, &mut self.secrets);
            }
            last = Some(value);
        }
        self.planned_variable(item).or(last)
    }
}
