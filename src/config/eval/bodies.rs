//! Evaluates nested blocks, including those that `dynamic` makes.
//!
//! They get the form that they have in a plan: all `ingress { .. }` blocks of a body become one list of maps.

use std::collections::BTreeMap;

use super::env::{Env, LoopVariable};
use super::loops::LoopResult;
use super::{Evaluation, Evaluator, Failure};
use crate::config::blocks::block_type;
use crate::config::references::static_name;
use crate::config::symbolic::{Element, is_symbolic};
use crate::syntax::{Block, Body};
use crate::value::{Text, Value};

impl Evaluator<'_> {
    /// The attributes and nested blocks of a nested block or a provider, as one map.
    pub(super) fn eval_body(&mut self, body: &Body, env: Env) -> Evaluation {
        let mut blocks_by_type: BTreeMap<&str, Vec<&Block>> = BTreeMap::new();
        for block in &body.blocks {
            blocks_by_type.entry(block_type(block)).or_default().push(block);
        }

        let mut entries = Vec::with_capacity(body.attributes.len() + blocks_by_type.len());
        for attribute in &body.attributes {
            entries.push((attribute.name.text.clone(), self.eval(&attribute.value, env)?));
        }
        for (name, blocks) in blocks_by_type {
            let list = self.eval_blocks(&blocks, env)?;
            if !list.is_null() {
                entries.push((name.into(), list));
            }
        }
        Ok(self.limit_size(Value::Map(entries.into()), body.span))
    }

    /// Nested blocks of one type as a list. If they make no block at all it is null, since to the provider that is the
    /// same as writing none.
    pub(super) fn eval_blocks(&mut self, blocks: &[&Block], env: Env) -> Evaluation {
        let Some(first) = blocks.first() else { return Ok(Value::Null) };
        let mut lists = Vec::with_capacity(blocks.len());
        for block in blocks {
            if block.kind.text == "dynamic" {
                lists.push(self.eval_dynamic_block(block, env)?);
            } else {
                lists.push(Value::list([self.eval_body(&block.body, env)?]));
            }
        }
        let Value::List(lists) = self.limit_size(Value::list(lists), first.span) else { return Ok(Value::opaque()) };
        self.apply_across_branches(&lists, &mut |_, lists| Ok(concat_block_lists(lists)))
    }

    /// The list of the blocks that one `dynamic` block makes.
    fn eval_dynamic_block(&mut self, block: &Block, env: Env) -> Evaluation {
        let (Some(for_each), Some(content)) = (block.body.value("for_each"), block.body.blocks_of("content").next())
        else {
            return Err(Failure::at(block.header(), "a dynamic block needs `for_each` and `content`"));
        };
        let iterator_name: Text =
            block.body.value("iterator").and_then(static_name).unwrap_or_else(|| block_type(block).into());
        let collection = self.eval(for_each, env)?;
        self.run_loop(&collection, LoopResult::List, for_each.span, env, &mut |evaluator, key, value, env| {
            let iterator = Value::map([("key", key.clone()), ("value", value.clone())]);
            let variable = LoopVariable { name: &iterator_name, value: &iterator, outer: env.innermost_loop_variable };
            let made_block = evaluator.eval_body(&content.body, env.with_loop_variable(&variable))?;
            Ok(Some(Element::certain(Value::Null, made_block)))
        })
    }
}

fn concat_block_lists(lists: &[Value]) -> Value {
    if lists.iter().all(Value::is_blank) {
        Value::Null
    } else if let [only] = lists {
        only.clone()
    } else if lists.iter().any(is_symbolic) {
        Value::call("concat", lists.to_vec())
    } else {
        Value::list(lists.iter().flat_map(Value::items).cloned())
    }
}
