//! A secret that is marked in one place of a plan appears in no output and no error of any command.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

use crate::support::{folder_with, whyplan};

/// Every secret ends in this, which no escaping changes.
const TELLTALE: &str = "zq7telltale9x";

fn change(address: &str, actions: &[&str], before: Value, after: Value) -> Value {
    json!({"address": address, "change": {"actions": actions, "before": before, "after": after}})
}

/// Unmarked copies wherever a report could pick one up.
fn copies(secret: &str) -> Vec<Value> {
    let policy = |action| {
        let condition = json!({"StringEquals": {"aws:Referer": secret}});
        let statement = json!({"Effect": "Allow", "Action": action, "Resource": format!("arn:aws:s3:::{secret}"), "Condition": condition});
        json!({"role": "app", "name": "p", "policy": json!({"Statement": [statement]}).to_string()})
    };
    let script = |line| STANDARD.encode(format!("#!/bin/sh\n{line}\nexport KEY={secret}\n"));
    let long = |fill: &str| format!("{}{secret}{}", fill.repeat(290), fill.repeat(90));
    let attachment = json!({"role": secret, "policy_arn": format!("arn:aws:iam::1:policy/{secret}")});
    let mut imported = change("aws_iam_user.imported", &["no-op"], json!({"name": secret}), json!({"name": secret}));
    imported["change"]["importing"] = json!({"id": secret});
    let mut replaced = change(
        "terraform_data.keys",
        &["delete", "create"],
        json!({"input": {secret: 1}}),
        json!({"input": {secret: 2}}),
    );
    replaced["change"]["replace_paths"] = json!([["input", secret]]);
    vec![
        change("aws_iam_role_policy.p", &["update"], policy("s3:GetObject"), policy("s3:PutObject")),
        change(
            "aws_instance.web",
            &["update"],
            json!({"user_data_base64": script("a")}),
            json!({"user_data_base64": script("b")}),
        ),
        change(
            "aws_instance.new",
            &["create"],
            Value::Null,
            json!({"user_data": script("c"), "tags": {"Key": secret}}),
        ),
        change("terraform_data.long", &["update"], json!({"input": long("a")}), json!({"input": long("b")})),
        change("aws_iam_role_policy_attachment.gone", &["delete"], attachment, Value::Null),
        change(
            &format!("aws_iam_role.keyed[{}]", json!(secret)),
            &["delete"],
            json!({"name": "r", "id": "r"}),
            Value::Null,
        ),
        change("aws_iam_role.renamed", &["create"], Value::Null, json!({"name": "r"})),
        imported,
        replaced,
    ]
}

fn plan(secret: &str, place: usize) -> Value {
    let mut plan = json!({
        "format_version": "1.2",
        "resource_changes": copies(secret),
        "variables": {"key": {"value": secret}},
        "prior_state": {"values": {"root_module": {"resources": [
            {"address": format!("aws_iam_role.keyed[{}]", json!(secret))},
            {"address": "aws_iam_role_policy_attachment.gone", "depends_on": ["aws_iam_role.keyed"]},
        ]}}},
        "output_changes": {"open": {"actions": ["create"], "after": format!("is {secret}")}},
    });
    let held = json!({"a": [{"b": secret}]});
    let marked = |address, actions, values: &Value, mask| {
        let mut entry = change(address, actions, values.clone(), values.clone());
        entry["change"]["before_sensitive"] = mask;
        entry
    };
    let mut add = |entry| plan["resource_changes"].as_array_mut().unwrap().push(entry);
    match place {
        0 => add(marked("a_b.idle", &["no-op"], &held, json!({"a": [{"b": true}]}))),
        1 => add(marked("a_b.whole", &["update"], &held, json!({"a": true}))),
        2 => add(marked("a_b.json", &["update"], &json!({"a": held.to_string()}), json!({"a": true}))),
        3 => add(change("aws_db_instance.unmarked", &["create"], Value::Null, json!({"password": secret}))),
        4 => plan["configuration"] = json!({"root_module": {"variables": {"key": {"sensitive": true}}}}),
        5 => plan["output_changes"]["key"] = json!({"actions": ["no-op"], "after": secret, "after_sensitive": true}),
        6 => plan["resource_drift"] = json!([marked("a_b.drift", &["update"], &held, json!({"a": true}))]),
        _ => {
            let data = json!({"address": "data.a_b.c", "values": held, "sensitive_values": {"a": true}});
            plan["prior_state"]["values"]["root_module"]["resources"].as_array_mut().unwrap().push(data);
        }
    }
    plan
}

fn config(secret: &str) -> String {
    format!(
        r#"
resource "aws_iam_role_policy" "p" {{ name = "p" }}
resource "aws_instance" "web" {{ user_data_base64 = base64encode({secret}) }}
resource "aws_instance" "new" {{ tags = {{ Key = {secret}, At = timestamp() }} }}
resource "aws_iam_role" "renamed" {{
  name = "r" # {secret}
}}
resource "aws_iam_user" "imported" {{ name = {secret} }}
resource "terraform_data" "long" {{ input = {secret} }}
resource "terraform_data" "keys" {{ input = {{ {secret} = 2 }} }}
resource "aws_db_instance" "unmarked" {{ password = {secret} }}
resource "a_b" "whole" {{}}
resource "a_b" "json" {{}}
"#,
        secret = json!(secret)
    )
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 20, ..Config::default() })]

    #[test]
    fn a_planted_secret_is_never_printed(start in r#"[a-zA-Z0-9"\\<>&/ é:*]{1,12}"#, place in 0..8_usize, cut in 0.5..1.0) {
        let secret = format!("s{start}{TELLTALE}");
        let text = plan(&secret, place).to_string();
        let cut_off = &text[..text.floor_char_boundary((text.len() as f64 * cut) as usize)];
        let folder = folder_with(&[("plan", &text), ("cut", cut_off), ("main.tf", &config(&secret))]);
        let explain = ["text", "json", "markdown", "sarif", "github", "html"].map(|format| format!("explain plan --format {format}"));
        let order = ["text", "json", "mermaid", "dot"].map(|format| format!("order plan --format {format}"));
        let others = ["explain plan --no-config --previous plan", "fix --plan plan --diff --unsafe", "explain cut", "order cut"];
        for line in explain.iter().chain(&order).map(String::as_str).chain(others) {
            let run = whyplan(folder.path(), &line.split(' ').collect::<Vec<_>>());
            let said = run.stdout + &run.stderr;
            prop_assert_eq!(run.status == 1, line.ends_with("cut"), "{}: {}", line, said);
            let words = said.split(|c: char| !c.is_ascii_alphanumeric() && !"+/=".contains(c));
            let decoded: Vec<u8> = words.filter_map(|word| STANDARD.decode(word).ok()).flatten().collect();
            let all = said.to_lowercase() + &String::from_utf8_lossy(&decoded);
            prop_assert!(!all.contains(&TELLTALE[..6]) && !all.contains(&TELLTALE[7..]), "{}: {}", line, said);
        }
    }
}
