//! `for` expressions, `for` in templates, and bodies with their `dynamic` blocks.

use std::collections::BTreeMap;

use super::{Binding, Env, Evaluation, Evaluator, failure};
use crate::config::block_type;
use crate::config::references::static_name;
use crate::config::symbolic::{Branches, conditional, entries, generic, is_symbolic, logical};
use crate::source::Span;
use crate::syntax::{Block, Body, For, TemplateFor};
use crate::value::{Operator, Text, Value};

/// An element of a collection, or what a loop made of it. It is there only if `test` holds.
struct Element {
    key: Value,
    value: Value,
    test: Value,
}

impl Element {
    fn always(key: Value, value: Value) -> Element {
        Element { key, value, test: true.into() }
    }
}

/// `None` for a collection that is not known, whose one generic element stands for all.
fn elements(collection: &Value, span: Span) -> Evaluation<Option<Vec<Element>>> {
    Ok(Some(match (collection, collection.as_call()) {
        (Value::List(items), _) => {
            (0..).zip(items.iter()).map(|(at, item): (i64, _)| Element::always(at.into(), item.clone())).collect()
        }
        (Value::Set(items), _) if items.len() < 2 || !items.iter().any(is_symbolic) => {
            items.iter().map(|item| Element::always(item.clone(), item.clone())).collect()
        }
        (Value::Map(map), _) if !map.is_partial() => {
            map.iter().map(|(key, value)| Element::always(Value::String(key.clone()), value.clone())).collect()
        }
        (_, Some((Operator::Filtered, [written]))) if entries(written).all(|entry| entry.key.as_str().is_some()) => {
            let copy = |it: crate::config::symbolic::Entry| Element {
                key: it.key.clone(),
                value: it.value.clone(),
                test: it.test.clone(),
            };
            let mut all: Vec<_> = entries(written).map(copy).collect();
            all.sort_by(|a, b| a.key.cmp(&b.key));
            all
        }
        (Value::Null, _) => return Err(failure(span, "it loops over null")),
        (Value::String(_) | Value::Number(_) | Value::Bool(_), _) => {
            return Err(failure(span, "a collection is required"));
        }
        _ => return Ok(None),
    }))
}

/// Makes an element of the result from a key and a value, or leaves it out.
type Maker<'m, 'a> = dyn FnMut(&mut Evaluator<'a>, &Value, &Value, Env) -> Evaluation<Option<Element>> + 'm;

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    List,
    Map,
    Groups,
}

impl<'a> Evaluator<'a> {
    fn repeat(
        &mut self,
        collection: &Value,
        shape: Shape,
        span: Span,
        env: Env,
        make: &mut Maker<'_, 'a>,
    ) -> Evaluation {
        if let Some(branches) = Branches::of(collection) {
            return self.each_arm(&branches, &mut |it, arm| it.repeat(branches.arms[arm], shape, span, env, make));
        }
        let collection = self.opened(collection.clone());
        let Some(known) = elements(&collection, span)? else {
            let element = generic(&collection, env.generic_loops);
            let inside = Env { generic_loops: env.generic_loops + 1, ..env };
            let made = make(self, &element.key, &element.value, inside);
            self.may_fail(|| Value::call("keys", vec![collection.clone()]));
            // The collection may be empty, so an error for its element need not be one for the loop.
            let Ok(made) = made else { return Ok(self.unseen()) };
            let Some(made) = made else { return gather(Vec::new(), shape, span) };
            let value =
                if shape == Shape::Groups { Value::apply(Operator::Grouped, vec![made.value]) } else { made.value };
            return Ok(Value::apply(
                Operator::For,
                vec![collection, made.key, value, logical(false, &element.test, &made.test)],
            ));
        };
        self.steps += known.len();
        let mut made = Vec::with_capacity(known.len());
        for element in known {
            if self.is_spent() {
                return Ok(self.unseen());
            }
            match make(self, &element.key, &element.value, env) {
                Err(_) if element.test.is_unknown() => self.may_fail(Value::opaque),
                result => {
                    made.extend(result?.map(|it| Element { test: logical(false, &element.test, &it.test), ..it }))
                }
            }
        }
        // Terms walk their operands when they are made, so these must be measured first.
        let whole = Value::list(
            made.iter()
                .flat_map(|it| [&it.key, &it.value, &it.test])
                .filter(|it| it.children().next().is_some())
                .cloned(),
        );
        // Unknown keys may turn out equal.
        if made.iter().any(|it| is_symbolic(&it.key)) {
            self.may_fail(|| Value::list(made.iter().map(|it| it.key.clone())));
        }
        match self.within_limits(whole, span) {
            unknown @ Value::Unknown(_) => Ok(unknown),
            _ => gather(made, shape, span),
        }
    }

    pub(super) fn for_expression(&mut self, written: &For, env: Env) -> Evaluation {
        let collection = self.eval(&written.collection, env)?;
        let shape = match (&written.key, written.grouped) {
            (None, _) => Shape::List,
            (_, false) => Shape::Map,
            (_, true) => Shape::Groups,
        };
        self.repeat(&collection, shape, written.collection.span, env, &mut |it, key, value, env| {
            let key =
                Binding { name: written.key_name.as_ref().map_or("", |name| &name.text), value: key, outer: env.bound };
            let value = Binding { name: &written.value_name.text, value, outer: Some(&key) };
            let env = env.with(&value);
            let test = written.condition.as_ref().map_or(Ok(true.into()), |test| it.test(test, env))?;
            if test == Value::Bool(false) {
                return Ok(None);
            }
            let key = written.key.as_ref().map_or(Ok(Value::Null), |key| it.text(key, env));
            match key.and_then(|key| Ok((key, it.eval(&written.value, env)?))) {
                Ok((key, value)) => Ok(Some(Element { key, value, test })),
                // Such an element must be one that the filter leaves out.
                Err(_) if is_symbolic(&test) => {
                    it.may_fail(Value::opaque);
                    Ok(None)
                }
                Err(error) => Err(error),
            }
        })
    }

    pub(super) fn template_for(&mut self, written: &TemplateFor, span: Span, env: Env) -> Evaluation {
        let collection = self.eval(&written.collection, env)?;
        let pieces = self.repeat(&collection, Shape::List, span, env, &mut |it, key, value, env| {
            let key =
                Binding { name: written.key_name.as_ref().map_or("", |name| &name.text), value: key, outer: env.bound };
            let value = Binding { name: &written.value_name.text, value, outer: Some(&key) };
            Ok(Some(Element::always(Value::Null, it.template(&written.body, span, env.with(&value))?)))
        })?;
        Ok(match pieces.as_items() {
            Some(pieces) => self.join(pieces.to_vec(), span),
            None => Value::call("join", vec!["".into(), pieces]),
        })
    }

    /// The arguments and nested blocks of a nested block or a provider, as one map.
    pub(super) fn body(&mut self, body: &Body, env: Env) -> Evaluation {
        let mut entries = Vec::with_capacity(body.attributes.len() + body.blocks.len().min(4));
        for attribute in &body.attributes {
            entries.push((attribute.name.text.clone(), self.eval(&attribute.value, env)?));
        }
        for (name, blocks) in by_type(body.blocks.iter()) {
            entries.extend(Some((name.into(), self.blocks(&blocks, env)?)).filter(|(_, list)| !list.is_null()));
        }
        Ok(self.within_limits(Value::Map(entries.into()), body.span))
    }

    /// Nested blocks of one type as a list. Without any it is null, since the provider cannot tell that from none.
    pub(super) fn blocks(&mut self, blocks: &[&Block], env: Env) -> Evaluation {
        let mut lists = Vec::with_capacity(blocks.len());
        for block in blocks {
            lists.push(match block.kind.text.as_str() {
                "dynamic" => self.dynamic(block, env)?,
                _ => Value::list([self.body(&block.body, env)?]),
            });
        }
        let Some(span) = blocks.first().map(|block| block.span) else { return Ok(Value::Null) };
        let Value::List(lists) = self.within_limits(Value::list(lists), span) else { return Ok(Value::opaque()) };
        self.across_branches(&lists, &mut |_, lists| {
            Ok(match lists {
                _ if lists.iter().all(Value::is_blank) => Value::Null,
                [only] => only.clone(),
                _ if lists.iter().any(is_symbolic) => Value::call("concat", lists.to_vec()),
                _ => Value::list(lists.iter().flat_map(Value::items).cloned()),
            })
        })
    }

    fn dynamic(&mut self, block: &Block, env: Env) -> Evaluation {
        let (Some(for_each), Some(content)) = (block.body.value("for_each"), block.body.blocks_of("content").next())
        else {
            return Err(failure(block.header(), "a dynamic block needs `for_each` and `content`"));
        };
        let name: Text = block.body.value("iterator").and_then(static_name).unwrap_or_else(|| block_type(block).into());
        let collection = self.eval(for_each, env)?;
        self.repeat(&collection, Shape::List, for_each.span, env, &mut |it, key, value, env| {
            let iterator = Value::map([("key", key.clone()), ("value", value.clone())]);
            let binding = Binding { name: &name, value: &iterator, outer: env.bound };
            Ok(Some(Element::always(Value::Null, it.body(&content.body, env.with(&binding))?)))
        })
    }
}

fn by_type<'b>(blocks: impl Iterator<Item = &'b Block>) -> BTreeMap<&'b str, Vec<&'b Block>> {
    let mut types: BTreeMap<_, Vec<_>> = BTreeMap::new();
    blocks.for_each(|block| types.entry(block_type(block)).or_default().push(block));
    types
}

fn gather(made: Vec<Element>, shape: Shape, span: Span) -> Evaluation {
    let open = made.iter().map(|element| &element.test).find(|test| is_symbolic(test)).cloned();
    let has_one_test = made.iter().all(|it| !is_symbolic(&it.test) || Some(&it.test) == open.as_ref());
    if made.iter().any(|element| is_symbolic(&element.key)) || !has_one_test {
        let written = Value::list(made.into_iter().map(|it| Value::list([it.key, it.value, it.test])));
        let selected = Value::apply(Operator::Filtered, vec![written]);
        return Ok(if shape == Shape::Groups { Value::apply(Operator::Grouped, vec![selected]) } else { selected });
    }
    match open {
        None => collect(made.iter(), shape, span),
        Some(test) => {
            let without = collect(made.iter().filter(|element| !is_symbolic(&element.test)), shape, span)?;
            Ok(conditional(&test, collect(made.iter(), shape, span).unwrap_or_else(|_| Value::opaque()), without))
        }
    }
}

fn collect<'e>(made: impl Iterator<Item = &'e Element>, shape: Shape, span: Span) -> Evaluation {
    let entry = |element: &Element| (element.key.to_text().unwrap_or_default(), element.value.clone());
    match shape {
        Shape::List => Ok(Value::list(made.map(|element| element.value.clone()))),
        Shape::Map => {
            let entries: Vec<_> = made.map(entry).collect();
            let (count, map) = (entries.len(), crate::value::Map::from(entries));
            if map.len() == count { Ok(Value::Map(map)) } else { Err(failure(span, "two elements have the same key")) }
        }
        Shape::Groups => {
            let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
            made.map(entry).for_each(|(key, value)| groups.entry(key).or_default().push(value));
            Ok(Value::map(groups.into_iter().map(|(key, values)| (key, Value::list(values)))))
        }
    }
}
