//! The fixes that need only the config, or a plan in which nothing changes.

use insta::assert_snapshot;

use crate::analysis::RuleId;
use crate::fix::harness::{check, check_all, check_with_plan};

fn main_only(rule: RuleId, main: &str) -> String {
    check_all(&[("main.tf", main)], None, Some(rule))
}

/// Plan JSON for instances that exist and do not change, each with its `id`.
fn unchanged(version: &str, instances: &[(&str, &str)]) -> String {
    let entry = |&(address, id): &(&str, &str)| {
        let change = serde_json::json!({"actions": ["no-op"], "before": {"id": id}, "after": {"id": id}});
        serde_json::json!({"address": address, "mode": "managed", "change": change})
    };
    let changes: Vec<_> = instances.iter().map(entry).collect();
    serde_json::json!({"format_version": "1.2", "terraform_version": version, "resource_changes": changes}).to_string()
}

#[test]
fn deferred_reads_go_through_locals_and_leave_indexes_behind() {
    let shown = main_only(
        RuleId::DeferredRead,
        r#"locals {
  jobs_arn = "taken"
}
resource "aws_sqs_queue" "jobs" {}
resource "aws_sns_topic" "alerts" { count = 1 }
resource "aws_iam_user" "sync" { name = "sync" }

# Who may send.
data "aws_iam_policy_document" "send" {
  statement {
    resources = ["${aws_sqs_queue.jobs.arn}/*", aws_sqs_queue.jobs.arn, aws_sns_topic.alerts[0].arn]
  }
}

data "aws_iam_policy_document" "again" {
  statement { resources = [aws_sqs_queue.jobs.arn] }
}

data "aws_iam_policy_document" "stale" {
  statement { resources = [aws_iam_user.sync.arn] }
}
"#,
    );
    assert_snapshot!(shown);
}

#[test]
fn only_a_volatile_tag_is_safe_to_ignore() {
    let shown = main_only(
        RuleId::VolatileValue,
        r#"variable "tags" {}

resource "aws_vpc" "a" {
  tags = merge(var.tags, { "Made at" = timestamp() })
}

resource "aws_sns_topic" "b" {
  name = "alerts-${uuid()}"
}

resource "aws_lambda_function" "c" {
  environment {
    variables = { MODE = "on", BUILT = timestamp() }
  }
}
"#,
    );
    assert_snapshot!(shown);
}

#[test]
fn spellings_change_where_the_value_is_written() {
    let main = r#"resource "aws_kms_key" "k" {}

locals {
  shared = aws_kms_key.k.arn
}

output "arn" { value = local.shared }
resource "aws_kms_key_policy" "a" { key_id = local.shared }
resource "aws_kms_key_policy" "b" { key_id = "arn:aws:kms:us-east-1:123456789012:key/1234" }
resource "aws_kms_key" "other" {}
data "aws_kms_key" "found" { key_id = "alias/found" }
resource "aws_kms_key_policy" "d" { key_id = data.aws_kms_key.found.arn }

module "m" {
  source = "./m"
  key    = aws_kms_key.other.arn
}
"#;
    let module = "variable \"key\" {}\nresource \"aws_kms_key_policy\" \"c\" { key_id = var.key }\n";
    let shown = check_all(&[("main.tf", main), ("m/main.tf", module)], None, Some(RuleId::NeverConverges));
    assert_snapshot!(shown);
}

const GROUPS: &str = r#"resource "aws_vpc" "shared" {}
resource "aws_vpc" "app" { for_each = toset(["north", "west"]) }
resource "aws_vpc" "spare" { count = 2 }
"#;

#[test]
fn computed_ids_get_keys_from_the_config() {
    let flow_log = |for_each: &str| {
        let main = format!(
            "{GROUPS}resource \"aws_flow_log\" \"all\" {{\n  for_each = {for_each}\n  vpc_id   = each.key\n}}\n"
        );
        check(&[("main.tf", &main)])
    };
    let shown = [
        r#"toset([aws_vpc.shared.id, aws_vpc.spare[0].id, "vpc-1"])"#,
        "toset(concat(aws_vpc.spare[*].id, values(aws_vpc.app)[*].id))",
        r#"toset([for name in ["north"] : aws_vpc.app[name].id])"#,
        "{ for vpc in aws_vpc.spare : vpc.id => vpc }",
    ]
    .map(flow_log)
    .join("\n");
    assert_snapshot!(shown);
}

#[test]
fn a_module_input_becomes_a_map() {
    let main = format!("{GROUPS}module \"m\" {{\n  source = \"./m\"\n  ids    = aws_vpc.spare[*].id\n}}\n");
    let module = r#"variable "ids" {
  type    = set(string)
  default = []
}

resource "aws_flow_log" "all" {
  for_each = var.ids
  vpc_id   = each.value
}
"#;
    let shown = check(&[("main.tf", &main), ("m/main.tf", module)]);
    assert_snapshot!(shown);
}

#[test]
fn instances_keyed_by_id_are_moved() {
    let main = r#"resource "aws_vpc" "app" { count = 2 }

resource "aws_flow_log" "all" {
  for_each = toset(aws_vpc.app[*].id)
  vpc_id   = each.value
}
"#;
    let plan = |version| unchanged(version, &[("aws_vpc.app[0]", "vpc-0"), ("aws_flow_log.all[\"vpc-0\"]", "fl-0")]);
    let shown = ["1.5.7", "1.0.11"].map(|version| check_with_plan(&[("main.tf", main)], &plan(version))).join("\n");
    assert_snapshot!(shown);
}

#[test]
fn parallel_lists_become_one_map() {
    let fixed = |(labels, plan): (&str, bool)| {
        let main = format!(
            r#"{GROUPS}
locals {{
  labels = {labels}
  vpcs   = [aws_vpc.shared, aws_vpc.app["north"], aws_vpc.app["west"]]
}}

resource "aws_flow_log" "all" {{
  for_each = toset(local.labels)
  vpc_id   = local.vpcs[index(local.labels, each.key)].id
}}
"#
        );
        let plan = plan.then(|| unchanged("1.15.5", &[("aws_vpc.shared", "vpc-0")]));
        check_all(&[("main.tf", &main)], plan.as_deref(), Some(RuleId::FragileIndex))
    };
    let (numbered, named) = (r#"["shared", "app-0", "app-1"]"#, r#"["shared", "in-north", "in-west"]"#);
    let shown = [(named, false), (numbered, false), (numbered, true)].map(fixed).join("\n");
    assert_snapshot!(shown);
}

#[test]
fn names_and_lookups_become_references() {
    let shown = main_only(
        RuleId::MissingDependency,
        r#"resource "aws_iam_role" "worker" { name = "worker" }

data "aws_iam_role" "worker" {
  name = "worker"
}

resource "aws_iam_role_policy" "looked_up" { role = data.aws_iam_role.worker.name }

resource "aws_secretsmanager_secret" "key" { name = "key" }
data "aws_secretsmanager_secret_version" "key" { secret_id = "key" }

resource "aws_ssm_parameter" "set_outside" { name = "/id" }
data "aws_ssm_parameter" "set_outside" { name = "/id" }
output "id" { value = data.aws_ssm_parameter.set_outside.value }

resource "aws_iam_user" "team" {
  for_each = toset(["a", "b"])
  name     = "team-${each.key}"
}

resource "aws_iam_user_policy" "team" {
  for_each = toset(["a", "b"])
  user     = "team-${each.key}"
}
"#,
    );
    assert_snapshot!(shown);
}

#[test]
fn a_reference_crosses_modules() {
    let shown = check(&[
        (
            "main.tf",
            "module \"role\" {\n  source = \"./role\"\n}\n\nmodule \"grant\" {\n  source = \"./grant\"\n  role   = \"worker\"\n}\n",
        ),
        ("role/main.tf", "resource \"aws_iam_role\" \"this\" { name = \"worker\" }\n"),
        ("grant/main.tf", "variable \"role\" {}\nresource \"aws_iam_role_policy\" \"this\" { role = var.role }\n"),
    ]);
    assert_snapshot!(shown);
}

#[test]
fn a_module_that_a_data_source_waits_for_keeps_its_own_depends_on() {
    let main = r#"resource "aws_sqs_queue" "jobs" {}
module "network" {
  source     = "acme/network/aws"
  depends_on = [aws_sqs_queue.jobs]
}
data "aws_vpc" "main" {
  depends_on = [module.network]
}
"#;
    let shown = main_only(RuleId::DeferredRead, main);
    assert!(shown.starts_with("manual: Remove `depends_on`, unless") && !shown.contains("Drop"), "{shown}");
}
