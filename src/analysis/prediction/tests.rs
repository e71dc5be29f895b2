use serde_json::json;

use super::Basis;
use crate::analysis::{Analysis, sketch};
use crate::config::{Inputs, testing};
use crate::model::Model;

const PENDING: &str = r#"+ aws_sqs_queue.q {"name":"q","arn":"?"}
    + aws_iam_policy.p {"name":"p","policy":"?"}
"#;
const QUEUE: &str = "resource \"aws_sqs_queue\" \"q\" { name = \"q\" }\n";

fn joined(plan: &str, config: &str) -> Model {
    let plan = sketch::model(plan);
    let (evaluated, _) = testing::evaluate(&[("main.tf", config)], &Inputs::default(), Some(&plan));
    plan.with_config(evaluated.model)
}

/// The statements that are predicted for a resource's `policy`, how, and the uncertainties.
fn predicted(model: &Model, address: &str) -> Option<(String, Basis, String)> {
    let analysis = Analysis::new(model);
    let predicted = analysis.predictions().of_attribute(model.find(address).unwrap(), "policy")?;
    let statements = predicted.value.embedded_json().unwrap().get("Statement").to_json().replace('"', "");
    Some((statements, predicted.basis, predicted.uncertainties.iter().map(ToString::to_string).collect()))
}

fn with_policy(expression: &str, plan: &str, config: &str) -> Option<(String, Basis, String)> {
    let policy = format!("resource \"aws_iam_policy\" \"p\" {{\nname = \"p\"\npolicy = {expression}\n}}\n");
    predicted(&joined(&[PENDING, plan].concat(), &[QUEUE, &policy, config].concat()), "aws_iam_policy.p")
}

#[test]
fn the_config_shows_what_stands_around_an_unknown_value() {
    let want =
        ("[{Resource:${aws_sqs_queue.q.arn}/*}]".into(), Basis::Evaluated, "1 value is not known until apply.".into());
    let encoded = r#"jsonencode({ Statement = [{ Resource = "${aws_sqs_queue.q.arn}/*" }] })"#;
    let heredoc = "<<J\n{\"Statement\": [{\"Resource\": \"${aws_sqs_queue.q.arn}/*\"}]}\nJ";
    assert_eq!(with_policy(encoded, "", ""), Some(want.clone()));
    assert_eq!(with_policy(heredoc, "", ""), Some(want));
}

const CHAIN_PLAN: &str = r#"<= data.aws_iam_policy_document.base {"json":"?","statement":[{"sid":"A","actions":["a:a"]},{"actions":["a:b"]}]}
    <= data.aws_iam_policy_document.top {"json":"?","source_policy_documents":"?","statement":[{"sid":"A","actions":["a:c"]}]}"#;
const CHAIN: &str = r#"
data "aws_iam_policy_document" "base" {
  depends_on = [aws_sqs_queue.q]
}
data "aws_iam_policy_document" "top" {
  source_policy_documents = [data.aws_iam_policy_document.base.json]
}"#;

#[test]
fn a_chain_of_deferred_documents_is_followed() {
    let statements = "[{Action:a:c,Effect:Allow,Sid:A},{Action:a:b,Effect:Allow}]".into();
    let prediction = with_policy("data.aws_iam_policy_document.top.json", CHAIN_PLAN, CHAIN);
    assert_eq!(prediction, Some((statements, Basis::Evaluated, String::new())));
}

#[test]
fn an_expression_that_changes_the_document_is_not_predicted() {
    assert_eq!(with_policy(r#"replace(data.aws_iam_policy_document.top.json, "a", "b")"#, CHAIN_PLAN, CHAIN), None);
}

#[test]
fn without_references_documents_pair_by_similarity_or_not_at_all() {
    let document = |name: &str, actions: &[&str]| {
        format!(
            "<= data.aws_iam_policy_document.{name} {}\n",
            json!({"json": "?", "statement": [{"actions": actions}]})
        )
    };
    let user = |name: &str, actions: &[&str]| {
        let old = json!({"policy": json!({"Statement": [{"Action": actions}]}).to_string()});
        format!("~ aws_iam_policy.{name} {old} {{\"policy\":\"?\"}}\n")
    };
    let plan = [
        document("x", &["a:a", "a:b"]),
        document("y", &["b:a", "b:b"]),
        user("like_y", &["b:a"]),
        user("like_both", &["a:a", "b:b"]),
        user("like_none", &["c:a"]),
    ];
    let model = sketch::model(&plan.concat());
    let want = ("[{Action:[b:b,b:a],Effect:Allow}]".into(), Basis::Inferred, String::new());
    assert_eq!(predicted(&model, "aws_iam_policy.like_y"), Some(want));
    assert_eq!(predicted(&model, "aws_iam_policy.like_both"), None);
    assert_eq!(predicted(&model, "aws_iam_policy.like_none"), None);
}

#[test]
fn only_the_stale_name_becomes_unknown() {
    let model = sketch::model(
        r#"~ aws_iam_user.u {"name":"bot","arn":"user/bot"} {"name":"robot"}
           <= data.aws_iam_policy_document.d {"json":"?","statement":[{"resources":["user/bot","user/bot-2"]}]}"#,
    );
    let analysis = Analysis::new(&model);
    let predicted = analysis.predictions().of_document(model.find("data.aws_iam_policy_document.d").unwrap()).unwrap();
    assert_eq!(
        predicted.value.get("Statement").items()[0].get("Resource").to_string(),
        r#"["user/bot-2", (known after apply)]"#
    );
    assert!(!predicted.is_certain());
}
