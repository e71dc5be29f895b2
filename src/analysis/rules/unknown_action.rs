//! `unknown-action`: an IAM action that AWS does not have. IAM accepts it, and it allows or denies nothing.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::keys::values_at;
use crate::analysis::prediction::parse_json_template;
use crate::analysis::{Analysis, Annotation, Finding, Problem, Severity, words};
use crate::catalog::{self, actions};
use crate::model::{Action, Instance, InstanceId, Model};
use crate::value::{Text, Value, first_name};

const DOCUMENT: &str = "data.aws_iam_policy_document";
/// No real action is longer, and measuring the distance to longer text would be slow.
const MAX_LENGTH: usize = 128;
const MAX_ADVISED: usize = 8;
const MAX_MEASURED: usize = 16;
const MIN_SIMILARITY: f64 = 0.6;

/// A statement, with the argument that holds it and its place among the blocks of that name.
struct Written {
    argument: &'static str,
    block: Option<(usize, usize)>,
    actions: Vec<Value>,
    restricts: bool,
}

#[derive(Clone, Debug)]
pub struct UnknownAction;

pub fn check(analysis: &Analysis) -> Vec<Finding> {
    let model = analysis.model;
    let mut is_real = FxHashMap::<Text, bool>::default();
    let (mut reported, mut findings) = (FxHashSet::default(), Vec::new());
    for (id, instance) in model.instances() {
        let (mut first, mut unknown) = (None, Vec::new());
        for statement in statements(model, instance) {
            for name in statement.actions.iter().filter_map(Value::to_text).filter(|name| name.len() <= MAX_LENGTH) {
                let exists = *is_real.entry(name.clone()).or_insert_with(|| exists(&name));
                if !exists && reported.insert((instance.address.block(), name.clone())) {
                    first.get_or_insert_with(|| {
                        annotation(model, id, &statement).narrowed(model, &format!("\"{name}\""))
                    });
                    unknown.push((name, statement.restricts));
                }
            }
        }
        findings.extend(first.map(|annotation| finding(&unknown).at(annotation)));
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
        [(listed, denies), (excepted, !denies)].map(|(key, restricts)| Written {
            argument,
            block,
            actions: values_at(statement, key),
            restricts,
        })
    };
    let own = object.get("statement").items();
    let in_block =
        |(at, block)| written("statement", Some((at, own.len())), block, ["effect", "actions", "not_actions"]);
    let mut all: Vec<_> = own.iter().enumerate().filter(|_| kind == DOCUMENT).flat_map(in_block).collect();
    let paths: BTreeSet<_> = match kind {
        DOCUMENT => ["source_policy_documents", "override_policy_documents", "source_json", "override_json"].into(),
        _ => catalog::policy_attributes(kind).map(|(path, _)| path).collect(),
    };
    for path in paths {
        let argument = first_name(path);
        if instance.action() == Action::Update && instance.before().get(argument) == object.get(argument) {
            continue;
        }
        let declared = instance.declared.as_ref().filter(|_| object.get(argument).is_unknown());
        for policy in &values_at(declared.unwrap_or(object), path) {
            let statements = values_at(&parse_json_template(policy).unwrap_or_else(|| policy.clone()), "Statement");
            all.extend(
                statements.iter().flat_map(|one| written(argument, None, one, ["Effect", "Action", "NotAction"])),
            );
        }
    }
    all
}

/// Text that is no action at all, such as a placeholder or a masked secret, is left to IAM, which refuses it.
fn exists(name: &str) -> bool {
    let is_action = name.contains(':') && name.chars().all(|c| c.is_ascii_alphanumeric() || ":-_*? ".contains(c));
    !is_action || actions::is_unlisted(name) || actions::expand(name).next().is_some()
}

/// The same name under a like prefix, or else the most alike names of the service.
fn nearest_to(action: &str) -> Vec<String> {
    let Some((service, written)) = action.split_once(':') else { return Vec::new() };
    let (service, name) = (&*service.to_ascii_lowercase(), written.to_ascii_lowercase());
    let is_like = |other: &&str| {
        let mut letters = other.chars();
        // `efs` is short for `elasticfilesystem`.
        let is_short_for =
            other.get(..1) == service.get(..1) && service.chars().all(|c| letters.any(|letter| letter == c));
        let (typos, letters_lacking) = (service.len() / 4, service.chars().filter(|c| !other.contains(*c)).count());
        // Measuring is slow, and each typo accounts for one letter at most.
        let is_misspelled = || {
            letters_lacking.max(other.len().abs_diff(service.len())) <= typos
                && strsim::osa_distance(other, service) <= typos
        };
        *other != service && (is_short_for || service.starts_with(other) || is_misspelled())
    };
    let is_pattern = name.contains(['*', '?']);
    let others = actions::services().filter(is_like).filter(|_| !is_pattern || !actions::is_service(service));
    let elsewhere = others.map(|other| format!("{other}:{written}")).filter(|other| exists(other));
    let similarity = |other: &actions::Action| {
        let (name, other) = (name.trim_matches('*'), other.name.to_ascii_lowercase());
        let spelled_alike = 1.0 - strsim::osa_distance(name, &other) as f64 / name.len().max(other.len()) as f64;
        spelled_alike.max(strsim::sorensen_dice(name, &other))
    };
    // Measuring is slow and a service has hundreds of actions, so only those that share the most pairs of letters are.
    let pairs: FxHashSet<&[u8; 2]> = name.as_bytes().array_windows().collect();
    let mut candidates: Vec<_> = actions::of_service(service).iter().collect();
    candidates.sort_by_cached_key(|other| {
        let own = other.name.as_bytes().array_windows::<2>();
        let shared = own.filter(|pair| pairs.contains(&pair.map(|byte| byte.to_ascii_lowercase()))).count();
        std::cmp::Reverse(1000 * shared / (name.len() + other.name.len()))
    });
    candidates.truncate(MAX_MEASURED);
    let mut alike: Vec<_> = candidates.into_iter().map(|other| (similarity(other), other)).collect();
    alike.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    // With nothing close, the nearest two still show how the service names its actions.
    let close = alike.iter().take_while(|(similarity, _)| *similarity >= MIN_SIMILARITY).count().max(2);
    elsewhere.chain(alike.into_iter().take(close).map(|(_, other)| other.to_string())).take(3).collect()
}

/// Each action comes with whether it was meant to hold something back.
fn finding(unknown: &[(Text, bool)]) -> Finding {
    let (verb, they) = if unknown.len() == 1 { ("matches", "it is") } else { ("match", "they are") };
    let harm = match unknown.iter().any(|(_, restricts)| *restricts) {
        true => "the policy does not hold back what it was meant to",
        false => "the policy does not allow what it was meant to",
    };
    let names = words::list(unknown.iter().map(|(name, _)| name));
    let message = format!(
        "{names} {verb} nothing in the list of IAM actions of {}. IAM accepts any name, so unless {they} newer than that, {harm}.",
        actions::date(),
    );
    let advice = |(name, _): &(Text, bool)| {
        let nearest = Some(nearest_to(name)).filter(|nearest| !nearest.is_empty())?;
        Some(format!("Nearest to `{name}`: {}.", words::list(nearest)))
    };
    let advice: Vec<_> = unknown.iter().take(MAX_ADVISED).filter_map(advice).collect();
    match advice.is_empty() {
        // A service like no other may well be new.
        true => Finding::new(
            Problem::UnknownAction(UnknownAction),
            Severity::Note,
            message,
            "Check the prefix of the service.",
        ),
        false => Finding::new(
            Problem::UnknownAction(UnknownAction),
            Severity::Warning,
            message,
            format!("Remove or correct it. {}", advice.join(" ")),
        ),
    }
}

fn annotation(model: &Model, id: InstanceId, statement: &Written) -> Annotation {
    let blocks =
        model.node(id).into_iter().flat_map(|node| &node.arguments).filter(|one| one.name == statement.argument);
    let blocks: Vec<_> = blocks.collect();
    // With a `dynamic` block among them, the statements no longer line up with their source.
    let span = statement.block.filter(|(_, count)| *count == blocks.len()).and_then(|(at, _)| blocks.get(at)?.span);
    Annotation::instance(model, id, Some(statement.argument), "names an action that does not exist").with_span(span)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The severity, the actions and the help of each finding.
    fn found(config: &str) -> Vec<String> {
        let model = crate::config::testing::model(config);
        let describe = |finding: &Finding| {
            let names = finding.message.split(" match").next().unwrap();
            format!("{} {names}. {}", finding.severity, finding.help.trim_start_matches("Remove or correct it. "))
        };
        check(&Analysis::new(&model)).iter().map(describe).collect()
    }

    fn in_document(actions: &str) -> Vec<String> {
        found(&format!("data \"aws_iam_policy_document\" \"a\" {{\ncount = 2\nstatement {{ actions = {actions} }}\n}}"))
    }

    #[test]
    fn real_actions_and_patterns_pass_in_any_case() {
        assert_eq!(
            in_document(r#"["*", "S3:getobject", "s3:Get*", "glue:ShareResource", "s3:${timestamp()}"]"#),
            [""; 0]
        );
    }

    #[test]
    fn a_wrong_name_is_reported_once_with_the_nearest() {
        let [typo] = &in_document(r#"["sqs:RecieveMessage"]"#)[..] else { panic!() };
        assert!(
            typo.starts_with("warning `sqs:RecieveMessage`. Nearest to `sqs:RecieveMessage`: `sqs:ReceiveMessage`"),
            "{typo}"
        );
    }

    #[test]
    fn a_service_like_no_other_is_only_a_note() {
        assert_eq!(in_document(r#"["zzzzzzzz:Launch"]"#), ["note `zzzzzzzz:Launch`. Check the prefix of the service."]);
        for (wrong, right) in [("secretmanager:GetSecretValue", "secretsmanager"), ("efs:Backup", "elasticfilesystem")]
        {
            let found = in_document(&format!("[\"{wrong}\"]")).concat();
            assert!(found.starts_with("warning") && found.contains(&format!("`{right}:")), "{found}");
        }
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
        assert!(found(config)[0].starts_with("warning `sqs:Zap*`."));
    }
}
