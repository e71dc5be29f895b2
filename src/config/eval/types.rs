//! Converts a variable's value to its type, which is read straight from the syntax.

use super::{Env, Evaluation, Evaluator, failure};
use crate::config::operators::{number, truth};
use crate::config::symbolic::{Branches, entries, is_symbolic};
use crate::syntax::{Expr, ExprKind, ObjectItem};
use crate::value::{Operator, Value};

/// The constructor and its arguments: `list(string)` is `("list", [string])`, and `string` has none.
fn constructor(written: &Expr) -> (&str, &[Expr]) {
    match &written.unwrapped().kind {
        ExprKind::Variable(name) | ExprKind::String(name) => (name, &[]),
        ExprKind::Call(call) => (&call.name.text, &call.arguments),
        _ => ("any", &[]),
    }
}

impl Evaluator<'_> {
    pub(super) fn convert(&mut self, value: &Value, to: &Expr, env: Env) -> Evaluation {
        self.steps += 1;
        let (name, arguments) = constructor(to);
        let mismatch = || failure(to.span, "it does not have the variable's type");
        if value.is_null() || name == "any" {
            return Ok(value.clone());
        } else if self.is_spent() {
            return Ok(Value::opaque());
        } else if let Some(branches) = Branches::of(value) {
            return self.each_arm(&branches, &mut |it, arm| it.convert(branches.arms[arm], to, env));
        }
        let value = if arguments.is_empty() { value.clone() } else { self.opened(value.clone()) };
        if is_symbolic(&value) {
            return self.convert_unknown(value, to, env);
        }
        let converted = match (name, arguments, &value) {
            ("string", ..) => value.to_text().map(Value::String).ok_or_else(mismatch)?,
            ("number", ..) => number(&value).ok().flatten().map(Value::Number).ok_or_else(mismatch)?,
            ("bool", ..) => truth(&value).map_err(|_| mismatch())?,
            ("list", [_], Value::Set(members)) if members.len() > 1 && members.iter().any(is_symbolic) => {
                Value::call("tolist", vec![value.clone()])
            }
            ("list" | "set", [element], Value::List(items) | Value::Set(items)) => {
                let items =
                    items.iter().map(|item| self.convert(item, element, env)).collect::<Evaluation<Vec<_>>>()?;
                if name == "set" { Value::set(items) } else { Value::list(items) }
            }
            ("map", [element], Value::Map(map)) => {
                let entries = map.iter().map(|(key, part)| Ok((key.clone(), self.convert(part, element, env)?)));
                Value::map(entries.collect::<Evaluation<Vec<_>>>()?)
            }
            ("object", [Expr { kind: ExprKind::Object(fields), .. }], Value::Map(_)) => {
                self.convert_object(&value, fields, env)?
            }
            ("tuple", [Expr { kind: ExprKind::Tuple(types), .. }], Value::List(items))
                if types.len() == items.len() =>
            {
                Value::List(
                    items.iter().zip(types).map(|(item, to)| self.convert(item, to, env)).collect::<Evaluation<_>>()?,
                )
            }
            ("list" | "set" | "map" | "object" | "tuple", [_], _) => return Err(mismatch()),
            _ => return Ok(value),
        };
        // Defaults can make a value far larger than it was.
        Ok(self.within_limits(converted, to.span))
    }

    fn convert_object(&mut self, object: &Value, fields: &[ObjectItem], env: Env) -> Evaluation {
        let mut entries = Vec::with_capacity(fields.len());
        for field in fields {
            let name = field.key.as_str().unwrap_or_default();
            let (to, default) = match constructor(&field.value) {
                ("optional", [to, default @ ..]) => (to, default.first()),
                _ => (&field.value, None),
            };
            let given = match object.as_map().and_then(|map| map.get(name)) {
                Some(given) => given.clone(),
                None if self.is_handle(object) => self.index(object, &name.into(), field.key.span)?,
                None if std::ptr::eq(to, &field.value) => {
                    return Err(failure(field.key.span, "it lacks a required attribute"));
                }
                None => Value::Null,
            };
            let given = match default {
                Some(default) => self.or_default(&given, default, env)?,
                None => given,
            };
            entries.push((name.into(), self.convert(&given, to, env)?));
        }
        Ok(Value::Map(entries.into()))
    }

    /// The default in place of null.
    pub(super) fn or_default(&mut self, value: &Value, default: &Expr, env: Env) -> Evaluation {
        match Branches::of(value) {
            Some(branches) => self.each_arm(&branches, &mut |it, arm| it.or_default(branches.arms[arm], default, env)),
            None if value.is_null() => self.eval(default, env),
            None => Ok(value.clone()),
        }
    }

    /// An unknown value stays itself, apart from the elements that can be seen.
    fn convert_unknown(&mut self, value: Value, to: &Expr, env: Env) -> Evaluation {
        let (name, arguments) = constructor(to);
        let converted = match (name, arguments, value.as_call()) {
            ("object", [Expr { kind: ExprKind::Object(fields), .. }], _) if self.is_handle(&value) => {
                self.convert_object(&value, fields, env)?
            }
            ("list" | "set" | "map", [element], Some((Operator::For, [collection, key, part, test]))) => {
                let part = self.convert(part, element, env).unwrap_or_else(|_| Value::opaque());
                Value::apply(Operator::For, vec![collection.clone(), key.clone(), part, test.clone()])
            }
            ("list" | "set" | "map", [element], Some((Operator::Filtered, [written]))) => {
                let converted = entries(written).map(|entry| {
                    let part = self.convert(entry.value, element, env).unwrap_or_else(|_| Value::opaque());
                    Value::list([entry.key.clone(), part, entry.test.clone()])
                });
                let written = Value::list(converted);
                Value::apply(Operator::Filtered, vec![self.within_limits(written, to.span)])
            }
            // What shows through this wrapper would lack its defaults.
            (_, [_], Some((Operator::Function("try"), [only]))) => {
                Value::call("try", vec![self.convert(only, to, env)?])
            }
            _ => value,
        };
        let is_set = matches!(converted.as_call(), Some((Operator::Function("toset"), _)));
        Ok(if name == "set" && !is_set { Value::call("toset", vec![converted]) } else { converted })
    }
}
