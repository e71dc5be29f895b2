//! Keeps an object that is replaced only because import could not read an argument, or because its whitespace changed.
//!
//! These are causes and no rule finds them, so they come to `fix` as findings of their own.

use crate::analysis::rules::never_converges::NeverConverges;
use crate::analysis::{Analysis, Annotation, Cause, Finding, Problem, Severity};
use crate::fix::intent::Change;
use crate::fix::root_inputs::RootInputs;
use crate::fix::{Context, Fix};
use crate::model::InstanceId;
use crate::value::{AttrPath, Value};

const IMPORTED: &str = "is not in the imported state";
const REWRAPPED: &str = "differs only in whitespace";

pub fn findings(analysis: &Analysis) -> Vec<Finding> {
    let model = analysis.model;
    let mut found = Vec::new();
    for (id, instance, planned) in model.changes().filter(|(_, instance, _)| instance.action().is_replace()) {
        let explanation = analysis.explain(id, planned);
        if !matches!(explanation.headline.cause, Cause::Imported | Cause::Equivalent) {
            continue;
        }
        for (attribute, why) in explanation.attributes.iter().filter(|(attribute, _)| attribute.forces_replacement) {
            let (label, why) = match why {
                Some(why) if why.cause == Cause::Imported => (IMPORTED, why),
                Some(why) if why.cause == Cause::Equivalent && is_rewrapped(attribute.before, attribute.after) => {
                    (REWRAPPED, why)
                }
                _ => continue,
            };
            let message = format!("`{}` is replaced. {}", instance.address, why.reason);
            let finding = Finding::new(
                Problem::NeverConverges(NeverConverges),
                Severity::Warning,
                message,
                why.next_step.clone().unwrap_or_default(),
            );
            found.push(finding.at(Annotation::instance(model, id, Some(attribute.name), label)));
        }
    }
    found
}

fn stripped(value: &Value) -> Option<String> {
    value.as_str().map(|text| text.split_ascii_whitespace().collect())
}

fn is_rewrapped(before: &Value, after: &Value) -> bool {
    stripped(before).is_some() && stripped(before) == stripped(after)
}

pub fn fix(cx: Context, finding: &Finding) -> Option<Fix> {
    let annotation =
        finding.annotations.first().filter(|annotation| [IMPORTED, REWRAPPED].contains(&annotation.label.as_str()))?;
    let (site, argument, node) =
        (cx.site_of_annotation(annotation)?, annotation.argument.as_deref()?, &cx.model.graph[annotation.node?]);
    let value = site.value(argument)?;
    if node.lifecycle.ignores(&AttrPath::of(argument)) || site.text(value.span).ends_with(STRIP_ARGUMENTS) {
        return Some(Fix::already_made());
    }
    let next_plan = format!("no replacement of `{}`", node.symbol);
    // Stripping helps only where every instance's state holds the stripped form.
    let holds_it_stripped = |&id: &InstanceId| {
        let before = cx.model[id].before();
        before.is_null() || before.get(argument).as_str().is_some_and(|text| !text.contains(char::is_whitespace))
    };
    if annotation.label == REWRAPPED && cx.model.of_block(&node.symbol).iter().all(holds_it_stripped) {
        let mut fix = Fix::safe(format!("Strip the whitespace from `{argument}` of `{}`.", site.name()), next_plan);
        // A heredoc's end marker must stand alone on its line.
        let text = site.text(value.span);
        let line_end = if text.starts_with("<<") { "\n" } else { "" };
        fix.replace(site, value.span, format!("replace({}{line_end}{STRIP_ARGUMENTS}", text.trim_end()));
        fix.declare(site, Change::Respells(value.span));
        let inputs = RootInputs::behind(cx.model, annotation.node?, &[argument]);
        fix.rely_on_plan(inputs, "replace an object whose state holds the whitespace");
        return Some(fix);
    }
    let mut fix = Fix::safe(format!("Ignore changes to `{argument}` of `{}`.", site.name()), next_plan);
    fix.add_to_lifecycle(site, "ignore_changes", &[argument.to_owned()]);
    fix.risk(format!("A later edit of `{argument}` will do nothing until you pass `-replace`."));
    Some(fix)
}

const STRIP_ARGUMENTS: &str = r#", "/\\s/", "")"#;
