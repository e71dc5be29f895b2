//! Gives each reference to a converted block the value that it had. The block was a list and is now a map, so
//! `aws_iam_user.app[*].arn` becomes `[for item in var.users : aws_iam_user.app[item].arn]`.

use super::keyed_list::KeyedList;
use crate::fix::Fix;
use crate::fix::fixers::expressions::{call_arguments, index_of};
use crate::fix::site::{Site, Use};
use crate::source::Span;
use crate::syntax::{Expr, StepKind};

/// Returns the spans in which a `count.index` was rewritten, so that converting the blocks leaves those alone.
pub fn update_references(fix: &mut Fix, list: &KeyedList, converted_blocks: &[Site]) -> Vec<Span> {
    let mut rewritten = Vec::new();
    for usage in converted_blocks.iter().flat_map(|block| block.uses(&block.name())) {
        let site = usage.site;
        let is_in_converted_block = converted_blocks.iter().any(|block| block.block.span == site.block.span);
        // A `moved` block names the past, and the `count` of a converted block is replaced as a whole.
        if site.block.kind.text == "moved" || (is_in_converted_block && is_within(usage, site.value("count"))) {
            continue;
        }
        let first_step = usage.steps.first();
        if is_within(usage, site.value("depends_on")) {
            // `depends_on` takes no computed key, and Terraform waits for the whole block in any case.
            if first_step.is_some() {
                fix.replace(site, usage.expr.span, site.text(usage.head));
            }
            continue;
        }

        // Only in a converted block does `count.index` go away.
        let index = first_step.and_then(index_of).map(|index| site.text(index.span));
        let uses_own_index = is_in_converted_block && index.is_some_and(|source| source.contains("count.index"));
        // Converted blocks all get the same keys, so `other[count.index]` becomes `other[each.key]`. An index such as
        // `count.index + 1` has no such counterpart.
        if let Some(step) = first_step
            && uses_own_index
            && index == Some("count.index")
        {
            fix.replace(site, step.span, "[each.key]");
            rewritten.push(step.span);
        } else if is_trigger(usage) || site.block.kind.text == "import" {
            keep_static_reference(fix, usage);
        } else if uses_own_index {
            fix.refuse(format!("`{}` computes with the position.", site.text(usage.expr.span)));
        } else {
            replace_with_expression(fix, list, usage);
        }
    }
    rewritten
}

/// A trigger and an `import` block take no expression that could compute a key. A trigger on the whole block needs
/// none.
fn keep_static_reference(fix: &mut Fix, usage: Use) {
    if !(is_trigger(usage) && usage.steps.is_empty()) {
        let source = usage.site.text(usage.expr.span);
        fix.refuse(format!("`{source}` names an instance where no expression may stand."));
    }
}

/// Rewrites a reference that treats the block as a list, so that it finds the same instances in the map.
fn replace_with_expression(fix: &mut Fix, list: &KeyedList, usage: Use) {
    let site = usage.site;
    let block_name = site.text(usage.head);
    let Some(step) = usage.steps.first() else {
        // `length(block)` is the length of the list itself, unless a condition can switch the block off.
        if list.counted.condition.is_none() && is_argument_of_length(usage) {
            return fix.replace(site, usage.head, list.counted.source());
        }
        return fix.replace(site, usage.head, list.instances_in_order(block_name, ""));
    };
    match &step.kind {
        StepKind::Index(index) => fix.replace(site, step.span, format!("[{}]", list.key_at_index(index))),
        StepKind::Splat(inner_steps) => {
            let steps =
                inner_steps.first().map_or("", |first| site.text(Span { start: first.span.start, ..step.span }));
            fix.replace(site, usage.head.to(step.span), list.instances_in_order(block_name, steps));
        }
        StepKind::Attribute(_) => fix.replace(site, usage.head, list.instances_in_order(block_name, "")),
    }
}

fn is_within(usage: Use, argument: Option<&Expr>) -> bool {
    argument.is_some_and(|value| value.span.contains(usage.expr.span))
}

/// Whether the reference stands in `replace_triggered_by`.
fn is_trigger(usage: Use) -> bool {
    let mut lifecycles = usage.site.block.body.blocks_of("lifecycle");
    lifecycles.any(|lifecycle| is_within(usage, lifecycle.body.value("replace_triggered_by")))
}

fn is_argument_of_length(usage: Use) -> bool {
    let mut is_argument = false;
    usage.site.block.body.walk(&mut |expr| {
        let arguments = call_arguments(expr, "length").unwrap_or_default();
        is_argument |= arguments.iter().any(|argument| argument.span == usage.expr.span);
    });
    is_argument
}
