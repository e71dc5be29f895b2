//! The fixes that need a plan.

use crate::analysis::sketch;
use crate::fix::harness::check_with_plan;

#[track_caller]
fn check(config: &str, plan: &str) -> String {
    check_with_plan(&[("main.tf", config)], &sketch::json(plan))
}

const QUEUE: &str = "resource \"aws_sqs_queue\" \"new\" {\n  name = \"q\"\n}\n";

#[test]
fn a_rename_is_recorded_in_its_module_once() {
    let root = "module \"m\" {\n  source = \"./m\"\n  count  = 2\n}\n";
    let plan = |n| {
        format!(
            "- module.m[{n}].aws_sqs_queue.old {{\"name\":\"q{n}\"}}\n+ module.m[{n}].aws_sqs_queue.new {{\"name\":\"q{n}\"}}\n"
        )
    };
    insta::assert_snapshot!(check_with_plan(&[("main.tf", root), ("m/main.tf", QUEUE)], &sketch::json(&(plan(0) + &plan(1)))), @r#"
    safe: Move `module.m.aws_sqs_queue.old` to `module.m.aws_sqs_queue.new`.
    --- m/main.tf
    +
    +moved {
    +  from = aws_sqs_queue.old
    +  to   = aws_sqs_queue.new
    +}
    "#);
}

#[test]
fn a_move_into_a_module_is_recorded_in_the_root() {
    let files = [("main.tf", "module \"m\" {\n  source = \"./m\"\n}\n"), ("m/main.tf", QUEUE)];
    let plan =
        |old| sketch::json(&format!("- {old} {{\"name\":\"q\"}}\n+ module.m.aws_sqs_queue.new {{\"name\":\"q\"}}"));
    insta::assert_snapshot!(check_with_plan(&files, &plan("aws_sqs_queue.old")), @r#"
    safe: Move `aws_sqs_queue.old` to `module.m.aws_sqs_queue.new`.
    --- main.tf
    +
    +moved {
    +  from = aws_sqs_queue.old
    +  to   = module.m.aws_sqs_queue.new
    +}
    "#);
    insta::assert_snapshot!(check_with_plan(&files, &plan("module.gone.aws_sqs_queue.new")), @r#"
    safe: Move `module.gone` to `module.m`.
    --- main.tf
    +
    +moved {
    +  from = module.gone
    +  to   = module.m
    +}
    "#);
}

#[test]
fn a_move_that_is_already_written_is_not_asked_for_again() {
    let config = format!("{QUEUE}\nmoved {{\n  from = aws_sqs_queue.old\n  to   = aws_sqs_queue.new\n}}\n");
    assert_eq!(check(&config, "- aws_sqs_queue.old {\"name\":\"q\"}\n+ aws_sqs_queue.new {\"name\":\"q\"}"), "");
}

#[test]
fn an_old_terraform_gets_state_commands() {
    let plan = sketch::json("- aws_sqs_queue.old {\"name\":\"q\"}\n+ aws_sqs_queue.new {\"name\":\"q\"}");
    insta::assert_snapshot!(check_with_plan(&[("main.tf", QUEUE)], &plan.replace("1.15.5", "1.0.11")), @r#"
    manual: Move `aws_sqs_queue.old` to `aws_sqs_queue.new`. `moved` needs Terraform 1.1, and this config uses an older version.
      terraform state mv 'aws_sqs_queue.old' 'aws_sqs_queue.new'
    "#);
}

const SHIFT: &str = r#"= aws_sqs_queue.q[0] {"name":"a"}
    -/+ aws_sqs_queue.q[1] {"name":"b"} {"name":"c"}
    - aws_sqs_queue.q[2] {"name":"c"}"#;

#[test]
fn references_keep_their_values_after_a_shift() {
    let config = r#"variable "names" {
  default = ["a", "c"]
}

resource "aws_sqs_queue" "q" {
  count         = length(var.names)
  name          = element(var.names, count.index)
  delay_seconds = count.index
}

output "all" {
  value      = [aws_sqs_queue.q[*].arn, aws_sqs_queue.q[0].id, length(aws_sqs_queue.q), aws_sqs_queue.q]
  depends_on = [aws_sqs_queue.q[0]]
}
"#;
    insta::assert_snapshot!(check(config, SHIFT), @r#"
    unsafe: Key `aws_sqs_queue.q` by name with `for_each`, and move each instance that stays.
    --- main.tf
    -  count         = length(var.names)
    -  name          = element(var.names, count.index)
    -  delay_seconds = count.index
    +  for_each      = toset(var.names)
    +  name          = each.key
    +  delay_seconds = index(var.names, each.key)
    +}
    +
    +moved {
    +  from = aws_sqs_queue.q[0]
    +  to   = aws_sqs_queue.q["a"]
    +}
    +
    +moved {
    +  from = aws_sqs_queue.q[2]
    +  to   = aws_sqs_queue.q["c"]
    -  value      = [aws_sqs_queue.q[*].arn, aws_sqs_queue.q[0].id, length(aws_sqs_queue.q), aws_sqs_queue.q]
    -  depends_on = [aws_sqs_queue.q[0]]
    +  value      = [[for item in var.names : aws_sqs_queue.q[item].arn], aws_sqs_queue.q[var.names[0]].id, length(var.names), [for item in var.names : aws_sqs_queue.q[item]]]
    +  depends_on = [aws_sqs_queue.q]
    "#);
}

#[test]
fn objects_are_keyed_by_what_names_them() {
    let config = r#"locals {
  on     = true
  queues = [{ name = "a", delay = 1 }, { name = "c", delay = 2 }]
}

resource "aws_sqs_queue" "q" {
  count         = local.on ? length(local.queues) : 0
  delay_seconds = local.queues[count.index].delay
  name          = local.queues[count.index].name
}
"#;
    insta::assert_snapshot!(check(config, SHIFT), @r#"
    unsafe: Key `aws_sqs_queue.q` by name with `for_each`, and move each instance that stays.
    --- main.tf
    -  count         = local.on ? length(local.queues) : 0
    -  delay_seconds = local.queues[count.index].delay
    -  name          = local.queues[count.index].name
    +  for_each      = { for item in local.queues : item.name => item if local.on }
    +  delay_seconds = each.value.delay
    +  name          = each.value.name
    +}
    +
    +moved {
    +  from = aws_sqs_queue.q[0]
    +  to   = aws_sqs_queue.q["a"]
    +}
    +
    +moved {
    +  from = aws_sqs_queue.q[2]
    +  to   = aws_sqs_queue.q["c"]
    "#);
}

#[test]
fn a_module_and_the_blocks_beside_it_are_converted_together() {
    let root = r#"locals {
  names = ["a", "c"]
}

module "m" {
  source = "./m"
  count  = length(local.names)
  name   = local.names[count.index]
}

resource "terraform_data" "beside" {
  count = length(module.m)
  input = module.m[count.index].url
}
"#;
    let inner = "variable \"name\" {}\nresource \"aws_sqs_queue\" \"q\" { name = var.name }\noutput \"url\" { value = aws_sqs_queue.q.url }\n";
    let plan = SHIFT.replace("aws_sqs_queue.q", "module.m").replace("] ", "].aws_sqs_queue.q ");
    insta::assert_snapshot!(check_with_plan(&[("main.tf", root), ("m/main.tf", inner)], &sketch::json(&plan)), @r#"
    unsafe: Key `module.m` and `terraform_data.beside` by name with `for_each`, and move each instance that stays.
    --- main.tf
    -  source = "./m"
    -  count  = length(local.names)
    -  name   = local.names[count.index]
    +  source   = "./m"
    +  for_each = toset(local.names)
    +  name     = each.key
    +}
    +
    +moved {
    +  from = module.m[0]
    +  to   = module.m["a"]
    +}
    +
    +moved {
    +  from = module.m[2]
    +  to   = module.m["c"]
    -  count = length(module.m)
    -  input = module.m[count.index].url
    +  for_each = toset(local.names)
    +  input    = module.m[each.key].url
    +}
    +
    +moved {
    +  from = terraform_data.beside[0]
    +  to   = terraform_data.beside["a"]
    +}
    +
    +moved {
    +  from = terraform_data.beside[2]
    +  to   = terraform_data.beside["c"]
    "#);
}

#[test]
fn another_kind_of_count_gets_state_commands() {
    let config = "resource \"aws_sqs_queue\" \"q\" {\n  count = 2\n  name  = [\"a\", \"c\"][count.index]\n}\n";
    let plan = sketch::model(SHIFT);
    let evaluated = crate::config::testing::evaluate(&[("main.tf", config)], &Default::default(), Some(&plan)).0;
    let model = plan.with_config(evaluated.model);
    let analysis = crate::analysis::Analysis::new(&model);
    let fix = crate::fix::propose(
        crate::fix::Context::new(&analysis, &evaluated.tree, &Default::default()),
        &analysis.findings()[0],
    )
    .unwrap();
    insta::assert_snapshot!(fix.steps.join("\n"), @r#"
    terraform state mv 'aws_sqs_queue.q[1]' 'aws_sqs_queue.q_dropped[1]'
    terraform state mv 'aws_sqs_queue.q[2]' 'aws_sqs_queue.q_moving[2]'
    terraform state mv 'aws_sqs_queue.q_moving[2]' 'aws_sqs_queue.q[1]'
    "#);
}

#[test]
fn a_child_is_replaced_with_its_own_parent() {
    let config = r#"resource "aws_s3_bucket" "b" {
  count  = 2
  bucket = "b${count.index}"
}

resource "aws_s3_bucket_policy" "p" {
  count  = 2
  bucket = aws_s3_bucket.b[count.index].bucket
  policy = "{}"
}
"#;
    let plan = r#"-/+ aws_s3_bucket.b[0] {"id":"b0","bucket":"b0"} {"id":"?"}
        = aws_s3_bucket_policy.p[0] {"bucket":"b0"} needs aws_s3_bucket.b"#;
    insta::assert_snapshot!(check(config, plan), @r#"
    safe: Replace `aws_s3_bucket_policy.p` whenever `aws_s3_bucket.b` is replaced.
    --- main.tf
    +
    +  lifecycle {
    +    replace_triggered_by = [aws_s3_bucket.b[count.index].id]
    +  }
    "#);
}

#[test]
fn only_a_whole_resource_is_forgotten_by_a_block() {
    let config =
        "resource \"aws_iam_user_policy_attachment\" \"kept\" {\n  user       = \"ci\"\n  policy_arn = \"a\"\n}\n";
    let plan = r#"= aws_iam_user_policy_attachment.kept {"user":"ci","policy_arn":"a"}
        - module.old.aws_iam_user_policy_attachment.twin[0] {"user":"ci","policy_arn":"a"}"#;
    insta::assert_snapshot!(check(config, plan), @r#"
    safe: Forget `module.old.aws_iam_user_policy_attachment.twin` instead of destroying it.
    --- main.tf
    +
    +removed {
    +  from = module.old.aws_iam_user_policy_attachment.twin
    +
    +  lifecycle {
    +    destroy = false
    +  }
    +}
    "#);
    let meant = r#"- module.old.aws_iam_user_policy_attachment.twin[1] {"user":"ci","policy_arn":"b"}"#;
    insta::assert_snapshot!(check(config, &format!("{plan}\n{meant}")), @"manual: Forget `module.old.aws_iam_user_policy_attachment.twin` instead of destroying it. A `removed` block takes a whole resource, and only some of its instances are to be forgotten.");
}

#[test]
fn an_access_key_is_kept() {
    let config =
        "variable \"key\" {}\n\nresource \"aws_iam_access_key\" \"k\" {\n  user    = \"ci\"\n  pgp_key = var.key\n}\n";
    let plan = |old: &str, new: &str| {
        format!(r#"-/+ aws_iam_access_key.k {{"user":"ci","pgp_key":{old}}} {{"pgp_key":"{new}"}}"#)
    };
    insta::assert_snapshot!(check(config, &plan(r#""abcd""#, r"ab\ncd")), @r#"
    unsafe: Strip the whitespace from `pgp_key` of `aws_iam_access_key.k`.
    --- main.tf
    -  pgp_key = var.key
    +  pgp_key = replace(var.key, "/\\s/", "")
    "#);
    insta::assert_snapshot!(check(config, &plan(r#""ab\ncd""#, "abcd")), @r#"
    unsafe: Ignore changes to `pgp_key` of `aws_iam_access_key.k`.
    --- main.tf
    +
    +  lifecycle {
    +    ignore_changes = [pgp_key]
    +  }
    "#);
    insta::assert_snapshot!(check(config, &plan("null", "abcd")), @r#"
    unsafe: Ignore changes to `pgp_key` of `aws_iam_access_key.k`.
    --- main.tf
    +
    +  lifecycle {
    +    ignore_changes = [pgp_key]
    +  }
    "#);
    assert_eq!(check(config, &plan(r#""abcd""#, "efgh")), "");
}
