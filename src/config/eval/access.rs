//! References, attributes, indexes and splats.

use std::path::Path;

use super::attempts::Success;
use super::{Env, Evaluation, Evaluator, Failure, failure};
use crate::config::module::ItemKind;
use crate::config::operators::number;
use crate::config::references::{resolve, step_name};
use crate::config::symbolic::{Branches, entries, generic, input, is_symbolic};
use crate::source::Span;
use crate::syntax::{Step, StepKind};
use crate::value::{self, Key, Operator, Term, Text, Timing, Value};

impl Evaluator<'_> {
    pub(super) fn reference(&mut self, root: &str, steps: &[Step], span: Span, env: Env) -> Evaluation {
        let bound = std::iter::successors(env.bound, |binding| binding.outer).find(|binding| binding.name == root);
        let (base, rest) = if let Some(binding) = bound {
            let (base, rest) = known_member(binding.value, steps).unwrap_or((binding.value, steps));
            (base.clone(), rest)
        } else if let Some(variables) = env.template_variables {
            (self.index(variables, &root.into(), span)?, steps)
        } else if let Some((item, rest)) = resolve(&self.call_of(env.scope).module, root, steps) {
            (self.value_of(env.scope, item), rest)
        } else if let Some((first, rest)) = steps.split_first()
            && let Some(value) = step_name(first).and_then(|name| self.built_in(root, name, env))
        {
            (value, rest)
        } else {
            // No `try` catches this. It is what a syntax error in the declaration, or a generated file, leaves behind.
            let length = if matches!(root, "data" | "ephemeral") { 2 } else { 1 };
            let names: Vec<_> =
                std::iter::once(root).chain(steps.iter().take(length).map_while(Step::as_attribute)).collect();
            return Ok(self.give_up(span, &format!("`{}` is not declared", names.join("."))));
        };
        self.follow(base, rest, span, env)
    }

    fn built_in(&self, root: &str, name: &str, env: Env) -> Option<Value> {
        Some(match (root, name) {
            ("each", "key") | ("count", "index") => env.each?.key.clone(),
            ("each", "value") => env.each?.value.clone(),
            ("path", "root") => ".".into(),
            ("path", "module") => relative(&self.call_of(env.scope).module.dir, &self.info.root).into(),
            ("path", "cwd") => match &self.call_of(0).module.real_dir {
                real if real.is_absolute() => real.to_string_lossy().replace('\\', "/").into(),
                _ => input("path.cwd", Timing::Plan),
            },
            ("terraform" | "tofu", "workspace" | "env") => {
                self.setting.workspace.map_or_else(|| input("terraform.workspace", Timing::Plan), Value::from)
            }
            ("terraform" | "tofu", "applying") | ("self", _) => Value::opaque(),
            _ => return None,
        })
    }

    /// `span` is that of the whole traversal.
    pub(super) fn follow(&mut self, mut value: Value, mut steps: &[Step], span: Span, env: Env) -> Evaluation {
        while let Some((step, rest)) = steps.split_first() {
            if let Some((member, rest)) = known_member(&value, steps) {
                (value, steps) = (member.clone(), rest);
                continue;
            }
            let span = Span { end: step.span.end, ..span };
            steps = rest;
            value = match &step.kind {
                StepKind::Attribute(name) => self.index(&value, &Value::String(name.clone()), span)?,
                StepKind::Index(key) => self.eval(key, env).and_then(|key| self.index(&value, &key, span))?,
                StepKind::Splat(each) => self.splat(&value, each, span, env)?,
            };
        }
        Ok(value)
    }

    fn splat(&mut self, value: &Value, each: &[Step], span: Span, env: Env) -> Evaluation {
        if let Some(branches) = Branches::of(value) {
            return self.each_arm(&branches, &mut |it, arm| it.splat(branches.arms[arm], each, span, env));
        }
        let elements = match value {
            Value::Null => &[],
            Value::List(items) | Value::Set(items) => items.as_ref(),
            _ if is_symbolic(value) && !self.is_handle(value) => {
                let element = generic(value, env.generic_loops);
                let picked = self.follow(element.value, each, span, env)?;
                return Ok(Value::apply(Operator::For, vec![value.clone(), Value::Null, picked, element.test]));
            }
            single => std::slice::from_ref(single),
        };
        self.steps += elements.len();
        elements
            .iter()
            .map(|element| self.follow(element.clone(), each, span, env))
            .collect::<Evaluation<_>>()
            .map(Value::List)
    }

    /// Whether the value is a whole resource or module instance. Their parts are evaluated only when asked for.
    pub(super) fn is_handle(&self, value: &Value) -> bool {
        match value.as_unknown().map(|unknown| unknown.term()) {
            Some(Term::Attribute { path, .. }) => path.0.is_empty(),
            Some(Term::Input(name)) => self.scope_by_address.contains_key(name),
            _ => false,
        }
    }

    /// A module instance as the object of its outputs, and anything else as it is.
    pub(super) fn opened(&mut self, value: Value) -> Value {
        let Some(Term::Input(name)) = value.as_unknown().map(|unknown| unknown.term()) else { return value };
        let Some(&scope) = self.scope_by_address.get(name) else { return value };
        let outputs = self.call_of(scope).module.items_of(ItemKind::Output);
        Value::map(outputs.map(|(index, output)| (output.name.clone(), self.value_of(scope, index))))
    }

    pub(super) fn index(&mut self, base: &Value, key: &Value, span: Span) -> Evaluation {
        let missing = || {
            let missing = Some((base.clone(), key.clone()));
            Box::new(Failure { span, reason: "the key or attribute is not there".into(), missing })
        };
        if key.is_null() || key.as_items().is_some() || key.as_map().is_some() {
            return Err(failure(span, "a key must be a string or a number"));
        } else if let Some(branches) = Branches::of(base) {
            let question = (base.clone(), key.clone());
            if let Some(answer) = self.indexed.get(&question).filter(|_| self.success.is_none()) {
                return Ok(answer.clone());
            }
            let answer = self.each_arm(&branches, &mut |it, arm| it.index(branches.arms[arm], key, span))?;
            self.indexed.insert(question, answer.clone());
            return Ok(answer);
        } else if is_symbolic(key) {
            return self.index_by_unknown(base, key, span).ok_or_else(missing);
        }
        let position = || usize::try_from(number(key).ok()??.as_i64()?).ok();
        match base {
            Value::Map(map) => match key.to_text().and_then(|name| map.get(&name)) {
                Some(found) => Ok(found.clone()),
                None if map.is_partial() => Ok(self.unclear_index(base, key)),
                None => Err(missing()),
            },
            Value::List(items) => position().and_then(|position| items.get(position)).cloned().ok_or_else(missing),
            Value::Unknown(unknown) => {
                let step = match key {
                    Value::Number(_) => value::Step::Index(position().ok_or_else(missing)?),
                    _ => value::Step::Name(key.to_text().unwrap_or_default()),
                };
                self.index_unknown(base, unknown, key, step, span).ok_or_else(missing)
            }
            Value::Secret(_) => Ok(self.unclear_index(base, key)),
            Value::Null => Err(failure(span, "it reads an attribute or an element of null")),
            _ => Err(failure(span, "it reads an attribute or an element of a value that has none")),
        }
    }

    fn unclear_index(&mut self, base: &Value, key: &Value) -> Value {
        self.may_miss(base, key);
        Value::apply(Operator::Index, vec![base.clone(), key.clone()])
    }

    /// Only the keys of a known map bear on it.
    fn may_miss(&mut self, base: &Value, key: &Value) {
        let keys = || base.as_map().map(|map| Value::set(map.keys().cloned().map(Value::String)));
        self.may_fail(|| Value::apply(Operator::Index, vec![keys().unwrap_or_else(|| base.clone()), key.clone()]));
    }

    fn index_by_unknown(&mut self, base: &Value, key: &Value, span: Span) -> Option<Value> {
        if let Some(branches) = Branches::of(key) {
            return self.each_arm(&branches, &mut |it, arm| it.index(base, branches.arms[arm], span)).ok();
        } else if !is_symbolic(base) && base.children().next().is_none() {
            return None;
        } else if let Some((Operator::Instances | Operator::For, _)) = base.as_call()
            && let element = generic(base, 0)
            && element.key == *key
        {
            self.may_miss(base, key);
            return Some(element.value);
        }
        self.may_miss(base, key);
        let Some(map) = base.as_map() else {
            return Some(Value::apply(Operator::Index, vec![base.clone(), key.clone()]));
        };
        let (_, chosen) = self.choices.entry((map.entries().as_ptr() as usize, key.clone())).or_insert_with(|| {
            let arms = Branches::of_map(base, key);
            let chosen = arms.and_then(|it| it.with(it.arms.iter().map(|arm| Some((*arm).clone())).collect()));
            (base.clone(), chosen.unwrap_or_else(|| Value::apply(Operator::Index, vec![base.clone(), key.clone()])))
        });
        Some(chosen.clone())
    }

    /// `None` where the key is certain to be missing.
    fn index_unknown(
        &mut self,
        base: &Value,
        unknown: &value::Unknown,
        key: &Value,
        step: value::Step,
        span: Span,
    ) -> Option<Value> {
        match (unknown.term(), &step) {
            (Term::Attribute { instance, path }, value::Step::Name(_)) if path.0.is_empty() => {
                return Some(self.attribute(instance, path.then(step)));
            }
            (Term::Attribute { path, .. }, _) if path.0.is_empty() => return None,
            (Term::Attribute { instance, path }, _) => {
                self.may_miss(base, key);
                return Some(self.attribute(instance, path.then(step)));
            }
            (Term::Input(name), _) => {
                if let Some(&scope) = self.scope_by_address.get(name) {
                    let output = self.call_of(scope).module.find(ItemKind::Output, "", &key.to_text()?)?;
                    return Some(self.value_of(scope, output));
                }
                self.may_miss(base, key);
                return Some(input(step.after(name), unknown.timing()));
            }
            _ => {}
        }
        match base.as_call() {
            Some((Operator::Instances, [instance, _])) => {
                self.may_miss(base, key);
                let key = match step {
                    value::Step::Index(index) => Key::Index(index as u64),
                    value::Step::Name(name) => Key::Name(name),
                };
                Some(with_key(instance, key))
            }
            // A `try` that cannot fail is there only to say that Terraform sees no part of its result.
            Some((Operator::Function("try"), [only])) => self.index(only, key, span).ok(),
            Some((Operator::Filtered, [written])) if entries(written).all(|entry| entry.key.as_str().is_some()) => {
                self.steps += written.items().len() / 8;
                let entry = entries(written).find(|entry| entry.key.to_text() == key.to_text())?;
                self.fails_unless(Success { test: entry.test.clone(), is_plain: true });
                Some(entry.value.clone())
            }
            _ => Some(self.unclear_index(base, key)),
        }
    }
}

/// Takes the leading steps that only name members of known maps, if there are any. Gives the steps that are left too.
fn known_member<'v, 's>(value: &'v Value, steps: &'s [Step]) -> Option<(&'v Value, &'s [Step])> {
    let step = |&(value, steps): &(&'v Value, &'s [Step])| {
        let (first, rest) = steps.split_first()?;
        Some((value.as_map()?.get(first.as_attribute()?)?, rest))
    };
    std::iter::successors(step(&(value, steps)), step).last()
}

/// Another instance of the block that this generic one belongs to.
fn with_key(generic: &Value, key: Key) -> Value {
    match generic.as_unknown().map(|unknown| unknown.term()) {
        Some(Term::Attribute { instance, .. }) => super::resources::handle(instance.with_key(key)),
        Some(Term::Input(name)) => module_handle(format!("{}{key}", name.trim_end_matches("[*]")).into()),
        _ => Value::opaque(),
    }
}

pub(super) fn module_handle(address: Text) -> Value {
    input(address, Timing::Unclear)
}

/// The way from the root module's folder to another, as `path.module` spells it.
fn relative(dir: &Path, root: &Path) -> String {
    let shared = dir.iter().zip(root).take_while(|(a, b)| a == b).count();
    if dir.is_absolute() != root.is_absolute() {
        return dir.to_string_lossy().into_owned();
    }
    let up = root.iter().skip(shared).map(|_| "..".into());
    let parts: Vec<_> = up.chain(dir.iter().skip(shared).map(|part| part.to_string_lossy())).collect();
    if parts.is_empty() { ".".into() } else { parts.join("/") }
}
