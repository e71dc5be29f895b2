//! The section on what was changed outside Terraform.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::piped;

const ADMIN: &str = "arn:aws:iam::aws:policy/AdministratorAccess";

fn entry(kind: &str, action: &str, before: &Value, after: &Value) -> Value {
    let change = json!({ "actions": [action], "before": before, "after": after, "after_unknown": {} });
    json!({ "address": format!("{kind}.it"), "mode": "managed", "type": kind, "name": "it", "change": change })
}

fn untouched(kind: &str, object: &Value) -> Value {
    entry(kind, "no-op", object, object)
}

fn drifted(input: &str) -> Vec<String> {
    let report = piped(Path::new("."), &["--no-config", "--format=json"], input.as_bytes()).json();
    let attributes = report["drift"].as_array().unwrap().iter().flat_map(|it| it["attributes"].as_array().unwrap());
    attributes.map(|attribute| attribute["path"].as_str().unwrap().to_owned()).collect()
}

fn drifted_in(drift: Value, changes: &[Value]) -> Vec<String> {
    drifted(&json!({ "format_version": "1.2", "resource_drift": [drift], "resource_changes": changes }).to_string())
}

fn role(policies: &[&str]) -> Value {
    json!({ "id": "app", "name": "app", "managed_policy_arns": policies })
}

#[test]
fn a_policy_that_an_outsider_attached_is_shown_in_any_plan() {
    let found = role(&[ADMIN]);
    let drift = || entry("aws_iam_role", "update", &role(&[]), &found);
    let mut described = found.clone();
    described["description"] = "new".into();
    let attachment =
        |role: &str| untouched("aws_iam_role_policy_attachment", &json!({"role": role, "policy_arn": ADMIN}));

    assert_eq!(drifted_in(drift(), &[untouched("aws_iam_role", &found)]), ["managed_policy_arns"]);
    assert_eq!(drifted_in(drift(), &[entry("aws_iam_role", "update", &found, &described)]), ["managed_policy_arns"]);
    assert_eq!(drifted_in(drift(), &[untouched("aws_iam_role", &found), attachment("other")]), ["managed_policy_arns"]);
    assert!(drifted_in(drift(), &[untouched("aws_iam_role", &found), attachment("app")]).is_empty());
}

#[test]
fn a_policy_that_is_gone_may_be_the_last_applys_doing() {
    let drift = entry("aws_iam_role", "update", &role(&[ADMIN]), &role(&[]));
    assert!(drifted_in(drift, &[untouched("aws_iam_role", &role(&[]))]).is_empty());
}

#[test]
fn a_firewall_rule_is_shown_unless_this_state_made_it() {
    let ssh = json!({ "protocol": "tcp", "from_port": 22, "to_port": 22, "cidr_blocks": ["0.0.0.0/0"], "self": false });
    let found = json!({ "id": "sg-1", "ingress": [ssh] });
    let with_rule = |direction: &str| {
        let mut rule = ssh.clone();
        rule["security_group_id"] = "sg-1".into();
        rule["type"] = direction.into();
        let drift = entry("aws_security_group", "update", &json!({ "id": "sg-1", "ingress": [] }), &found);
        drifted_in(drift, &[untouched("aws_security_group", &found), untouched("aws_security_group_rule", &rule)])
    };
    assert_eq!(with_rule("egress"), ["ingress"]);
    assert!(with_rule("ingress").is_empty());
}

#[test]
fn a_bucket_policy_is_shown_unless_this_state_wrote_it() {
    let found = json!({ "id": "logs", "bucket": "logs", "policy": r#"{"Statement":[]}"# });
    let drift = || entry("aws_s3_bucket", "update", &json!({ "id": "logs", "bucket": "logs", "policy": "" }), &found);
    let bucket = || untouched("aws_s3_bucket", &found);
    assert_eq!(drifted_in(drift(), &[bucket()]), ["policy"]);
    assert!(drifted_in(drift(), &[bucket(), untouched("aws_s3_bucket_policy", &found)]).is_empty());
}

const NOTE: &str = r#"Note: Objects have changed outside of Terraform

  # aws_iam_role.it has changed
  ~ resource "aws_iam_role" "it" {
        id                  = "app"
      ~ managed_policy_arns = [
          + "arn:aws:iam::aws:policy/AdministratorAccess",
        ]
      ~ unique_id           = "A" -> "B"
        # (11 unchanged attributes hidden)
    }

"#;

#[test]
fn a_refresh_only_plan_shows_all_that_terraform_does() {
    let text = format!("{NOTE}This is a refresh-only plan, so Terraform will not take any actions to undo\n");
    assert_eq!(drifted(&text), ["managed_policy_arns", "unique_id"]);
}

#[test]
fn an_update_in_text_does_not_hide_the_outside_change() {
    let update = r#"Terraform will perform the following actions:

  # aws_iam_role.it will be updated in-place
  ~ resource "aws_iam_role" "it" {
      ~ description = "a" -> "b"
        id          = "app"
        # (12 unchanged attributes hidden)
    }

Plan: 0 to add, 1 to change, 0 to destroy.
"#;
    assert_eq!(drifted(&format!("{NOTE}{update}")), ["managed_policy_arns"]);
    let attachment = format!("aws_iam_role_policy_attachment.it: Refreshing state... [id=app/{ADMIN}]\n");
    assert!(drifted(&format!("{attachment}{NOTE}{update}")).is_empty());
}
