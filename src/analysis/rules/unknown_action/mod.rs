//! `unknown-action`: a policy names an IAM action that AWS does not have, such as `sqs:RecieveMessage`.
//!
//! IAM accepts such a name without complaint, and the statement then allows or denies nothing.

mod action_lists;
mod spelling;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Analysis, Annotation, Finding, Problem, Severity, words};
use crate::catalog::actions;
use crate::model::{InstanceId, Model};
use crate::value::{Text, Value};
use action_lists::{ActionList, action_lists};
use spelling::{is_unknown_action, nearest_actions};

/// No real action is longer, and measuring the edit distance to longer text would be slow.
const MAX_ACTION_LENGTH: usize = 128;
/// The nearest real actions are searched for this many names of one finding, since each search is slow.
const MAX_NAMES_WITH_SUGGESTIONS: usize = 8;

/// The names in one instance's policies that match no action.
struct UnknownAction {
    names: Vec<Text>,
    /// Whether one of them was meant to hold something back, as the `Action` of a `Deny` is.
    restricts: bool,
    suggestions: Vec<Suggestion>,
}

/// The real actions that an unknown name may have been meant as.
struct Suggestion {
    name: Text,
    /// Not empty.
    nearest: Vec<String>,
}

pub fn check(analysis: &Analysis) -> Vec<Finding> {
    let model = analysis.model;
    let mut checker = Checker { model, is_unknown: FxHashMap::default(), reported: FxHashSet::default() };
    model.instances().filter_map(|(id, _)| checker.check_instance(id)).collect()
}

struct Checker<'a> {
    model: &'a Model,
    /// The names that were looked up so far. A pattern is matched against many actions, and policies repeat each other.
    is_unknown: FxHashMap<Text, bool>,
    /// Each name is reported once for a block, however many instances and statements have it.
    reported: FxHashSet<(&'a str, Text)>,
}

impl Checker<'_> {
    fn check_instance(&mut self, id: InstanceId) -> Option<Finding> {
        let model = self.model;
        let mut names = Vec::new();
        let mut restricts = false;
        let mut first_annotation = None;
        for list in action_lists(model, &model[id]) {
            for name in list.actions.iter().filter_map(Value::to_text) {
                if self.is_unknown(&name) && self.reported.insert((model[id].address.block(), name.clone())) {
                    first_annotation.get_or_insert_with(|| annotation(model, id, &list, &name));
                    restricts |= list.restricts;
                    names.push(name);
                }
            }
        }
        let annotation = first_annotation?;
        let problem = UnknownAction { suggestions: suggestions(&names), names, restricts };
        Some(problem.into_finding(annotation))
    }

    fn is_unknown(&mut self, name: &Text) -> bool {
        name.len() <= MAX_ACTION_LENGTH
            && *self.is_unknown.entry(name.clone()).or_insert_with(|| is_unknown_action(name))
    }
}

fn suggestions(names: &[Text]) -> Vec<Suggestion> {
    let mut suggestions = Vec::new();
    for name in names.iter().take(MAX_NAMES_WITH_SUGGESTIONS) {
        let nearest = nearest_actions(name);
        if !nearest.is_empty() {
            suggestions.push(Suggestion { name: name.clone(), nearest });
        }
    }
    suggestions
}

/// Points at the name in the source, or else at its `statement` block, or else at the argument that holds the policy.
fn annotation(model: &Model, id: InstanceId, list: &ActionList, name: &str) -> Annotation {
    Annotation::instance(model, id, Some(list.argument), "names an action that does not exist")
        .with_span(list.block_span(model, id))
        .narrowed(model, &format!("\"{name}\""))
}

impl UnknownAction {
    fn into_finding(self, annotation: Annotation) -> Finding {
        Finding {
            // Only a service that resembles no known one gets no suggestion, and it may well be new.
            severity: if self.suggestions.is_empty() { Severity::Note } else { Severity::Warning },
            message: self.message(),
            help: self.help(),
            example: None,
            annotations: vec![annotation],
            problem: Problem::UnknownAction,
        }
    }

    fn message(&self) -> String {
        let is_singular = self.names.len() == 1;
        let matches = if is_singular { "matches" } else { "match" };
        let it_is = if is_singular { "it is" } else { "they are" };
        let purpose = if self.restricts { "hold back" } else { "allow" };
        format!(
            "{} {matches} nothing in the list of IAM actions of {}. IAM accepts any name, so unless {it_is} newer than \
             that, the policy does not {purpose} what it was meant to.",
            words::list(&self.names),
            actions::date(),
        )
    }

    fn help(&self) -> String {
        if self.suggestions.is_empty() {
            return "Check the prefix of the service.".to_owned();
        }
        let mut help = "Remove or correct it.".to_owned();
        for Suggestion { name, nearest } in &self.suggestions {
            help.push_str(&format!(" Nearest to `{name}`: {}.", words::list(nearest)));
        }
        help
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The severity, the actions and the help of each finding.
    fn described_findings(config: &str) -> Vec<String> {
        let model = crate::config::testing::model(config);
        let describe = |finding: &Finding| {
            let names = finding.message.split(" match").next().unwrap();
            format!("{} {names}. {}", finding.severity, finding.help.trim_start_matches("Remove or correct it. "))
        };
        check(&Analysis::new(&model)).iter().map(describe).collect()
    }

    fn in_document(actions: &str) -> Vec<String> {
        described_findings(&format!(
            "data \"aws_iam_policy_document\" \"a\" {{\ncount = 2\nstatement {{ actions = {actions} }}\n}}"
        ))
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
        assert!(described_findings(config)[0].starts_with("warning `sqs:Zap*`."));
    }
}
