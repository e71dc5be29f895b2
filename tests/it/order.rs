//! `whyplan order`, and the hazards of a plan that has them all.

use std::path::Path;

use serde_json::{Value, json};

use crate::support::{folder_with, project_root, scenario, scenarios, whyplan};

const INPUTS: [&[&str]; 3] =
    [&["plan.json", "--no-config"], &["plan.json", "--config", "config"], &["plan.txt", "--config", "config"]];

fn report(folder: &Path, command: &str, input: &[&str]) -> Value {
    whyplan(folder, &[&[command, "--format", "json"], input].concat()).json()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

/// A recorded step is the deletes that start before any of them has ended.
fn recorded_steps(log: &str) -> Vec<Vec<&str>> {
    let (mut steps, mut is_open): (Vec<Vec<&str>>, bool) = (Vec::new(), false);
    for line in log.lines() {
        let started = line.strip_prefix("start delete ");
        if started.is_some() && !is_open {
            steps.push(Vec::new());
        }
        steps.last_mut().unwrap().extend(started);
        is_open = started.is_some();
    }
    steps.iter_mut().for_each(|step| step.sort_unstable());
    steps
}

#[test]
fn the_order_is_the_recorded_one() {
    let mut checked = 0;
    for (folder, _) in scenarios() {
        let Ok(log) = std::fs::read_to_string(folder.join("destroy-order.txt")) else { continue };
        // Text cannot show that the state is behind the config.
        let is_stale = folder.ends_with("order-stale-state");
        for input in INPUTS.iter().filter(|input| !(is_stale && input[0] == "plan.txt")) {
            let order = report(&folder, "order", input);
            assert_eq!(order["steps"], json!(recorded_steps(&log)), "{} {input:?}", folder.display());
            let at = |event: &str, address: &Value| {
                log.find(&format!("{event} delete {}\n", address.as_str().unwrap())).unwrap()
            };
            assert!(items(&order["edges"]).all(|edge| at("complete", &edge["first"]) < at("start", &edge["then"])));
            checked += 1;
        }
    }
    assert_eq!(checked, 14);
}

#[test]
fn a_right_order_is_called_right_and_traced_through_locals() {
    let folder = scenario("order-azure-through-locals");
    let text = whyplan(&folder, &["order", "plan.json", "--config", "config"]).stdout;
    assert!(text.contains("config/access.tf:4 ") && text.contains("in local.groups"), "{text}");
    assert!(text.ends_with("The order is right: 10 destroys in 2 steps, each before what it depends on.\n"), "{text}");
    let order = report(&folder, "order", INPUTS[1]);
    assert_eq!(items(&order["edges"]).count(), 25);
    assert!(items(&order["edges"]).all(|edge| edge["because"].as_str().unwrap().ends_with("through `local.groups`.")));
}

#[test]
fn an_inherited_create_before_destroy_names_its_source() {
    let order = report(&scenario("wild-attach-then-detach"), "order", INPUTS[1]);
    assert!(
        order["create_before_destroy"][0]["because"]
            .as_str()
            .unwrap()
            .contains("from `module.nodes.terraform_data.pool`")
    );
}

#[test]
fn text_alone_is_refused_and_not_guessed() {
    let run = whyplan(&scenario("order-data-lookup"), &["order", "plan.txt", "--no-config"]);
    assert_eq!((run.status, run.stdout.as_str()), (1, ""));
    assert!(run.stderr.contains("terraform plan -out"), "{}", run.stderr);
}

#[test]
fn diagrams_show_a_missing_edge() {
    let draw = |format| whyplan(&scenario("order-data-lookup"), &["order", "plan.json", "--format", format]).stdout;
    assert!(draw("mermaid").ends_with("  n1 -.-x|\"unordered\"| n0\n"), "{}", draw("mermaid"));
    assert!(draw("dot").contains("n1 -> n0 [label=\"unordered\", style=dashed"), "{}", draw("dot"));
}

#[test]
fn a_key_stays_text_in_diagrams() {
    let address = format!("x_y.a[{}]", json!("\"]-->x<b>&`\\N"));
    let change = json!({ "address": address, "change": { "actions": ["delete"], "before": {} } });
    let folder =
        folder_with(&[("plan.json", &json!({ "format_version": "1.2", "resource_changes": [change] }).to_string())]);
    let draw = |format| whyplan(folder.path(), &["order", "plan.json", "--format", format]).stdout;
    let label = "x_y.a#91;#34;#92;#34;#93;--#62;x#60;b#62;#38;#96;#92;#92;N#34;#93;";
    assert!(draw("mermaid").contains(&format!("n0[\"{label}\"]\n")), "{}", draw("mermaid"));
    assert!(draw("dot").contains(r#"n0 [label="x_y.a[\"\\\"]-->x<b>&amp;`\\\\N\"]"]"#), "{}", draw("dot"));
}

#[test]
fn every_hazard_is_found_in_json_and_in_text() {
    for input in &INPUTS[1..] {
        let explained = report(&project_root().join("tests/hazards"), "explain", input);
        let line = |found: &Value| {
            format!("{} {}", found["rule"].as_str().unwrap(), found["locations"][0]["address"].as_str().unwrap())
        };
        let mut found: Vec<String> = items(&explained["findings"]).map(line).collect();
        found.sort();
        let want = [
            "lost-with-parent aws_ecr_repository_policy.images",
            "lost-with-parent aws_iam_role_policy_attachment.job[\"daily\"]",
            "missing-move aws_iam_group_policy_attachment.team[\"red\"]",
            "missing-move aws_iam_policy.team[\"red\"]",
            "missing-move aws_iam_role_policy_attachment.audit",
            "missing-move aws_iam_user.person[1]",
            "missing-move aws_iam_user_policy_attachment.person[1]",
            "missing-move module.network.aws_route_table.this",
            "self-cancelling aws_iam_group_membership.oncall",
            "self-cancelling aws_iam_user_policy_attachment.twin",
        ];
        assert_eq!(found, want, "{input:?}");
    }
}
