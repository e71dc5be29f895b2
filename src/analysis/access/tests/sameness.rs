//! When two grants are the same one.

use serde_json::{Value, json};

use super::check;

const ECR: &str = "aws_ecr_repository_policy";

fn policy(action: &str) -> String {
    json!({"Statement": [{"Effect": "Allow", "Principal": {"Service": "x.amazonaws.com"}, "Action": action}]})
        .to_string()
}

fn lambda(region: &str) -> Value {
    json!({"statement_id": "s", "function_name": "f", "action": "lambda:Invoke", "principal": "222222222222", "region": region})
}

#[test]
fn an_account_is_its_root_and_a_wildcard_includes_its_actions() {
    let replaced = format!("-/+ aws_lambda_permission.p {}", lambda("us-east-1"));
    check(&format!(r#"{replaced} {{"principal": "arn:aws:iam::222222222222:root"}}"#), &[]);
    check(&format!(r#"{replaced} {{"action": "lambda:*"}}"#), &["+ 222222222222: lambda:* on f"]);
}

#[test]
fn one_name_in_two_regions_is_two_objects() {
    let [us, eu] =
        ["us-east-1", "eu-west-1"].map(|it| json!({"repository": "r", "region": it, "policy": policy("a:b")}));
    check(
        &format!("- {ECR}.us {us}\n- {ECR}.eu {eu}"),
        &["- x.amazonaws.com: a:b on repository r in eu-west-1", "- x.amazonaws.com: a:b on repository r in us-east-1"],
    );
    check(
        &format!(
            "- aws_lambda_permission.us {}\n+ aws_lambda_permission.eu {}",
            lambda("us-east-1"),
            lambda("eu-west-1")
        ),
        &["- 222222222222: lambda:Invoke on f in us-east-1", "+ 222222222222: lambda:Invoke on f in eu-west-1"],
    );
}

#[test]
fn a_moved_grant_must_agree_in_what_is_not_modelled() {
    let access = |project| json!({"dataset_id": "d", "project": project, "role": "READER", "user_by_email": "a"});
    check(
        &format!(
            "- google_bigquery_dataset_access.a {}\n+ google_bigquery_dataset_access.b {}",
            access("p"),
            access("q")
        ),
        &[
            "a: `google_bigquery_dataset_access.b` has the same grant, but not in the same project",
            "b: `google_bigquery_dataset_access.a` has the same grant, but not in the same project",
        ],
    );
    check(
        &format!(
            "= google_bigquery_dataset_access.a {}\n+ google_bigquery_dataset_access.b {}",
            access("p"),
            access("q")
        ),
        &["b: `google_bigquery_dataset_access.a` has the same grant, but not in the same project"],
    );
    let entry = |kind| json!({"cluster_name": "c", "principal_arn": "arn:aws:iam::111111111111:role/a", "type": kind});
    check(
        &format!("- aws_eks_access_entry.a {}\n+ aws_eks_access_entry.b {}", entry("EC2_LINUX"), entry("STANDARD")),
        &[
            "a: `aws_eks_access_entry.b` has the same grant, but with another `type`",
            "b: `aws_eks_access_entry.a` has the same grant, but with another `type`",
        ],
    );
}

#[test]
fn kubernetes_tells_case_and_kinds_of_role_apart() {
    let binding = json!({
        "metadata": [{"namespace": "n"}],
        "role_ref": [{"kind": "Role", "name": "r"}],
        "subject": [{"name": "ada"}],
    });
    let lost = "- ada!: r on n when role_ref.kind = Role";
    check(
        &format!("~ kubernetes_role_binding.b {binding} {}", json!({"subject": [{"name": "Ada"}]})),
        &[lost, "+ Ada!: r on n when role_ref.kind = Role"],
    );
    check(
        &format!(
            "-/+ kubernetes_role_binding.b {binding} {}",
            json!({"role_ref": [{"kind": "ClusterRole", "name": "r"}]})
        ),
        &[lost, "+ ada!: r on n when role_ref.kind = ClusterRole"],
    );
}

#[test]
fn a_grant_counts_without_the_names_that_the_provider_gives() {
    check(
        &format!("~ aws_sqs_queue.q {} {}", json!({"policy": policy("a:b")}), json!({"policy": policy("a:c")})),
        &["q: it is not clear from its arguments what its policy is on"],
    );
    check(
        r#"- aws_lambda_permission.p {"function_name": "f", "action": "lambda:Invoke", "principal": "222222222222"}"#,
        &["- 222222222222: lambda:Invoke on f"],
    );
}
