//! How the gates and the formats treat access that is not modelled, not revoked, or changed already.

use serde_json::{Value, json};

use crate::support::{Run, piped, project_root};

fn entry(kind: &str, action: &str, before: &Value, after: &Value) -> Value {
    let change = json!({"actions": [action], "before": before, "after": after});
    json!({"address": format!("{kind}.x"), "mode": "managed", "type": kind, "name": "x", "change": change})
}

fn run(plan: &str, args: &[&str]) -> Run {
    piped(project_root(), &[&["explain", "--no-config"], args].concat(), plan.as_bytes())
}

fn plan(changes: &[Value], drift: &[Value]) -> String {
    json!({"format_version": "1.2", "terraform_version": "1.15.5", "resource_changes": changes, "resource_drift": drift})
        .to_string()
}

/// The exit statuses under `access-loss` and under `access-gain`.
fn gates(plan: &str) -> [i32; 2] {
    ["access-loss", "access-gain"].map(|gate| run(plan, &["--fail-on", gate]).status)
}

#[track_caller]
fn assert_every_format_says(plan: &str, words: &str) {
    for args in [&[][..], &["--format", "markdown"], &["--format", "html"]] {
        let report = run(plan, args).stdout;
        assert!(report.to_lowercase().contains(words), "{args:?}: {report}");
    }
}

#[test]
fn a_grant_that_is_not_modelled_trips_the_gate_of_its_direction() {
    let grant = json!({"role": "app", "privileges": ["SELECT"]});
    let created = plan(&[entry("postgresql_grant", "create", &Value::Null, &grant)], &[]);
    assert_eq!(gates(&created), [0, 2]);
    assert_eq!(run(&created, &["--format", "json"]).json()["not_analysed"][0]["risk"], "gain");
    assert_eq!(gates(&plan(&[entry("postgresql_grant", "delete", &grant, &Value::Null)], &[])), [2, 0]);
}

#[test]
fn a_delete_that_does_not_revoke_says_so() {
    let user = json!({"name": "a", "deletion_policy": "ABANDON"});
    let plan = plan(&[entry("google_sql_user", "delete", &user, &Value::Null)], &[]);
    assert_eq!(gates(&plan), [0, 0]);
    assert_every_format_says(&plan, "access stays as it is");
    assert_eq!(run(&plan, &["--format", "json"]).json()["not_revoked"][0]["address"], "google_sql_user.x");
}

#[test]
fn an_outside_change_trips_the_gates_unless_the_apply_undoes_it() {
    let bare = json!({"name": "app", "managed_policy_arns": []});
    let admin = json!({"name": "app", "managed_policy_arns": ["arn:aws:iam::aws:policy/AdministratorAccess"]});
    let attached = [entry("aws_iam_role", "update", &bare, &admin)];
    let accepted = plan(&[], &attached);
    assert_eq!(gates(&accepted), [0, 2]);
    assert_every_format_says(&accepted, "already happened");
    let row = &run(&accepted, &["--format", "json"]).json()["access"][0];
    assert_eq!((&row["effect"], &row["already_happened"]), (&json!("gains"), &json!(true)));
    assert_eq!(gates(&plan(&[entry("aws_iam_role", "no-op", &admin, &admin)], &attached)), [0, 2]);
    assert_eq!(gates(&plan(&[entry("aws_iam_role", "update", &admin, &bare)], &attached)), [2, 0]);

    let detached = [entry("aws_iam_role", "update", &admin, &bare)];
    assert_eq!(gates(&plan(&[], &detached)), [2, 0]);
    assert_eq!(gates(&plan(&[entry("aws_iam_role", "no-op", &bare, &bare)], &detached)), [0, 0]);
}

#[test]
fn the_text_of_a_refresh_only_plan_shows_an_outside_gain() {
    let text = r#"aws_iam_role.app: Refreshing state... [id=app]

Note: Objects have changed outside of Terraform

Terraform detected the following changes made outside of Terraform since the
last "terraform apply" which may have affected this plan:

  # aws_iam_role.app has changed
  ~ resource "aws_iam_role" "app" {
        id                    = "app"
      ~ managed_policy_arns   = [
          + "arn:aws:iam::aws:policy/AdministratorAccess",
        ]
        name                  = "app"
        # (11 unchanged attributes hidden)
    }


This is a refresh-only plan, so Terraform will not take any actions to undo
these. If you were expecting these changes then you can apply this plan to
record the updated values in the Terraform state without changing any remote
objects.
"#;
    assert_eq!(gates(text), [0, 2]);
    assert!(run(text, &[]).stdout.contains("gained  role app  policy AdministratorAccess"));
}

#[test]
fn an_update_counts_where_text_hides_what_kind_of_object_it_is() {
    let status = |kind: &str| {
        let plan = format!(
            r#"Terraform will perform the following actions:

  # kubernetes_manifest.app will be updated in-place
  ~ resource "kubernetes_manifest" "app" {{
      ~ manifest = {{
          {kind}
          ~ spec = {{
              ~ action = "DENY" -> "ALLOW"
            }}
        }}
    }}

Plan: 0 to add, 1 to change, 0 to destroy.
"#
        );
        let args = ["--no-config", "--fail-on", "access-gain"];
        crate::support::piped(crate::support::project_root(), &args, plan.as_bytes()).status
    };
    assert_eq!(status("  # (3 unchanged attributes hidden)"), 2);
    assert_eq!(status("  kind = \"Deployment\""), 0);
}
