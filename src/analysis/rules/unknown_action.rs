//! `unknown-action`: an IAM action that AWS does not have. IAM accepts it, and it allows or denies nothing.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::keys::values_at;
use crate::analysis::prediction::as_json;
use crate::analysis::{Analysis, Finding, Party, RuleId, Severity, words};
use crate::catalog::{self, actions};
use crate::model::{Action, Instance, InstanceId, Model};
use crate::value::{Text, Value};

const DOCUMENT: &str = "data.aws_iam_policy_document";
/// No real action is longer, and measuring the distance to longer text would be slow.
const MAX_LENGTH: usize = 128;
const MIN_SIMILARITY: f64 = 0.6;

/// A statement, with the argument that holds it and its place among the blocks of that name.
struct Written {
    argument: &'static str,
    block: Option<(usize, usize)>,
    actions: Vec<Value>,
    restricts: bool,
}

pub fn check(analysis: &Analysis) -> Vec<Finding> {
    let model = analysis.model;
    let (mut is_real, mut nearest) = (FxHashMap::<Text, bool>::default(), FxHashMap::<Text, Vec<String>>::default());
    let (mut reported, mut findings) = (FxHashSet::default(), Vec::new());
    for (id, instance) in model.instances() {
        for statement in statements(model, instance) {
            let names = statement.actions.iter().filter_map(Value::as_str).filter(|name| name.len() <= MAX_LENGTH);
            let mut is_new = |name: &&str| {
                !*is_real.entry((*name).into()).or_insert_with(|| exists(name))
                    && reported.insert((instance.address.block(), Text::from(*name)))
            };
            for name in names.filter(&mut is_new) {
                let nearest = nearest.entry(name.into()).or_insert_with(|| nearest_to(name));
                findings.push(finding(name, nearest, statement.restricts).at(party(model, id, &statement, name)));
            }
        }
    }
    findings
}

/// With a plan, those that it writes. With the config alone, all.
fn statements(model: &Model, instance: &Instance) -> Vec<Written> {
    let kind = instance.address.kind();
    if kind != DOCUMENT && (instance.address.is_data() || catalog::policy_attributes(kind).next().is_none()) {
        return Vec::new();
    }
    let object = match (&model.plan, instance.action()) {
        (None, _) => instance.declared.as_ref().unwrap_or(Value::null()),
        (_, Action::NoOp) => return Vec::new(),
        _ => instance.after(),
    };
    let written = |argument, block, statement: &Value, [effect, listed, excepted]: [&str; 3]| {
        let denies = statement.get(effect).as_str() == Some("Deny");
        [(listed, denies), (excepted, !denies)]
            .map(|(key, restricts)| Written { argument, block, actions: values_at(statement, key), restricts })
    };
    let own = object.get("statement").items();
    let in_block = |(at, block)| written("statement", Some((at, own.len())), block, ["effect", "actions", "not_actions"]);
    let mut all: Vec<_> = own.iter().enumerate().filter(|_| kind == DOCUMENT).flat_map(in_block).collect();
    let paths: BTreeSet<_> = match kind {
        DOCUMENT => ["source_policy_documents", "override_policy_documents", "source_json", "override_json"].into(),
        _ => catalog::policy_attributes(kind).map(|(path, _)| path).collect(),
    };
    for path in paths {
        let argument = path.split('.').next().unwrap_or(path);
        let is_kept = instance.action() == Action::Update && instance.before().get(argument) == object.get(argument);
        let declared = instance.declared.as_ref().filter(|_| object.get(argument).is_unknown());
        for policy in values_at(declared.unwrap_or(object), path).iter().filter(|_| !is_kept) {
            let statements = values_at(&as_json(policy).unwrap_or_else(|| policy.clone()), "Statement");
            all.extend(statements.iter().flat_map(|one| written(argument, None, one, ["Effect", "Action", "NotAction"])));
        }
    }
    all
}

/// Text that is no action at all, such as a placeholder or a masked secret, is left to IAM, which refuses it.
fn exists(name: &str) -> bool {
    let is_action = name.contains(':') && name.chars().all(|c| c.is_ascii_alphanumeric() || ":-_*? ".contains(c));
    !is_action || actions::expand(name).next().is_some()
}

/// The same name under a like prefix, or else the most alike names of the service.
fn nearest_to(action: &str) -> Vec<String> {
    let action = action.to_ascii_lowercase();
    let Some((service, name)) = action.split_once(':') else { return Vec::new() };
    let is_like = |other: &&str| {
        *other != service && (other.starts_with(service) || service.starts_with(other) || strsim::osa_distance(other, service) <= 2)
    };
    let elsewhere = actions::services().filter(is_like).filter_map(|other| match name.contains(['*', '?']) {
        true => actions::expand(&format!("{other}:{name}")).next().map(|_| format!("{other}:{}", name)).filter(|_| !actions::is_service(service)),
        false => actions::find(&format!("{other}:{name}")).map(|action| action.to_string()),
    });
    let similarity = |other: &actions::Action| {
        let (name, other) = (name.trim_matches('*'), other.name.to_ascii_lowercase());
        strsim::normalized_damerau_levenshtein(name, &other).max(strsim::sorensen_dice(name, &other))
    };
    let mut alike: Vec<_> = actions::of_service(service).map(|other| (similarity(&other), other.to_string())).collect();
    alike.sort_by(|a, b| b.0.total_cmp(&a.0));
    // With nothing close, the nearest two still show how the service names its actions.
    let close = alike.iter().take_while(|(similarity, _)| *similarity >= MIN_SIMILARITY).count().max(2);
    elsewhere.chain(alike.into_iter().take(close).map(|(_, other)| other)).take(3).collect()
}

fn finding(name: &str, nearest: &[String], restricts: bool) -> Finding {
    let service = name.split(':').next().unwrap_or(name);
    let what = match (actions::is_service(service) || service.contains('*'), name.contains(['*', '?'])) {
        (false, _) => format!("`{name}` names a service that is not"),
        (true, true) => format!("`{name}` matches no action"),
        (true, false) => format!("`{name}` is not"),
    };
    let message = format!(
        "{what} in the list of IAM actions of {}. Unless it is newer than that, it {} nothing, and IAM accepts it without a word.",
        actions::date(),
        if restricts { "holds back" } else { "allows" },
    );
    match nearest {
        // A service like no other may well be new.
        [] => Finding::new(RuleId::UnknownAction, Severity::Note, message, "Check the service's prefix."),
        _ => {
            let help = format!("Remove it, or use a real one. Nearest: {}.", words::list(nearest));
            Finding::new(RuleId::UnknownAction, Severity::Warning, message, help)
        }
    }
}

fn party(model: &Model, id: InstanceId, statement: &Written, name: &str) -> Party {
    let blocks = model.node(id).into_iter().flat_map(|node| &node.arguments).filter(|one| one.name == statement.argument);
    let blocks: Vec<_> = blocks.collect();
    // With a `dynamic` block among them, the statements no longer line up with their source.
    let span = statement.block.filter(|(_, count)| *count == blocks.len()).and_then(|(at, _)| blocks.get(at)?.span);
    Party::instance(model, id, Some(statement.argument), format!("names {name}")).with_span(span)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The severity, the start of the message and the help of each finding.
    fn found(config: &str) -> Vec<String> {
        let model = crate::config::testing::model(config);
        let describe = |finding: &Finding| {
            let start = finding.message.split(" in the list").next().unwrap();
            format!("{} {start}. {}", finding.severity, finding.help.rsplit(". ").next().unwrap())
        };
        check(&Analysis::new(&model)).iter().map(describe).collect()
    }

    fn in_document(actions: &str) -> Vec<String> {
        found(&format!("data \"aws_iam_policy_document\" \"a\" {{\ncount = 2\nstatement {{ actions = {actions} }}\n}}"))
    }

    #[test]
    fn real_actions_and_patterns_pass_in_any_case() {
        assert_eq!(in_document(r#"["*", "S3:getobject", "s3:Get*", "sqs:*", "s3:${timestamp()}"]"#), [""; 0]);
    }

    #[test]
    fn a_wrong_name_is_reported_once_with_the_nearest() {
        let [typo] = &in_document(r#"["sqs:RecieveMessage"]"#)[..] else { panic!() };
        assert!(typo.starts_with("warning `sqs:RecieveMessage` is not. Nearest: `sqs:ReceiveMessage`"), "{typo}");
        assert_eq!(
            in_document(r#"["secretmanager:GetSecretValue", "zzzzzzzz:Launch"]"#),
            [
                "warning `secretmanager:GetSecretValue` names a service that is not. Nearest: `secretsmanager:GetSecretValue`.",
                "note `zzzzzzzz:Launch` names a service that is not. Check the service's prefix."
            ]
        );
    }

    #[test]
    fn a_heredoc_is_read_around_its_unknown_parts() {
        let config = r#"
resource "aws_sqs_queue" "q" {}
resource "aws_iam_policy" "a" {
  policy = <<-JSON
    {"Statement": {"Effect": "Deny", "Action": "sqs:Zap*", "Resource": "${aws_sqs_queue.q.arn}"}}
  JSON
}"#;
        assert!(found(config)[0].starts_with("warning `sqs:Zap*` matches no action."));
    }
}
