use super::{addresses, declared, evaluate, model_of};
use crate::config::Inputs;
use crate::config::testing::model;
use crate::value::{Sameness, Secrets, Timing};

#[test]
fn count_for_each_and_enabled_make_instances() {
    let model = model(
        r#"
        variable "names" {}
        resource "x" "none" { count = 0 }
        resource "x" "two" { count = 2 }
        resource "x" "keyed" {
          for_each = { a = 1 }
          value    = "${each.key}${each.value}"
        }
        resource "x" "open" { for_each = var.names }
        resource "x" "off" {
          lifecycle { enabled = false }
        }"#,
    );
    assert_eq!(addresses(&model), ["x.two[0]", "x.two[1]", "x.keyed[\"a\"]", "x.open[*]"]);
    assert_eq!(declared(&model, "x.keyed[\"a\"]", "value").as_str(), Some("a1"));
}

#[test]
fn opposite_conditions_exclude_each_other() {
    for (first, second, excludes) in [
        ("var.a ? 1 : 0", "var.a ? 0 : 1", true),
        ("var.a && var.b ? 1 : 0", "!var.b ? 1 : 0", true),
        ("var.a == \"x\" ? 1 : 0", "\"x\" != var.a ? 1 : 0", true),
        ("length(var.a) > 0 ? 1 : 0", "length(var.a) == 0 ? 1 : 0", true),
        ("{ p = true, q = false }[var.a] ? 1 : 0", "{ p = 0, q = 1 }[var.a]", true),
        ("var.a || var.b ? 1 : 0", "var.a ? 0 : 1", false),
    ] {
        let model = model(&format!(
            "variable \"a\" {{}}\nvariable \"b\" {{}}\nresource \"x\" \"a\" {{ count = {first} }}\nresource \"x\" \"b\" {{ count = {second} }}"
        ));
        let guard = |address| &model[model.find(address).unwrap()].guard;
        assert_eq!(guard("x.a[0]").excludes(guard("x.b[0]")), excludes, "{first} and {second}");
    }
}

#[test]
fn blocks_over_one_unknown_collection_share_their_element() {
    let model = model(
        r#"
        variable "apps" {}
        variable "others" {}
        resource "aws_iam_role" "app" {
          for_each = var.apps
          name     = "app-${each.key}"
        }
        resource "x" "by_key" {
          for_each = var.apps
          role     = aws_iam_role.app[each.key].name
        }
        resource "x" "chained" {
          for_each = aws_iam_role.app
          role     = each.value.name
        }
        resource "x" "other" {
          for_each = var.others
          role     = "app-${each.key}"
        }"#,
    );
    let same = |address| declared(&model, address, "role").compare(declared(&model, "aws_iam_role.app[*]", "name"));
    assert_eq!(
        ["x.by_key[*]", "x.chained[*]", "x.other[*]"].map(same),
        [Sameness::Same, Sameness::Same, Sameness::Unknown]
    );
}

#[test]
fn dynamic_blocks_join_the_written_ones() {
    let model = model(
        r#"resource "x" "y" {
        rule { port = 1 }
        dynamic "rule" {
          for_each = [2]
          iterator = it
          content { port = it.value }
        }
        dynamic "never" {
          for_each = []
          content {}
        }
    }"#,
    );
    assert_eq!(
        model[model.find("x.y").unwrap()].declared.as_ref().unwrap().to_string(),
        "{ rule = [{ port = 1 }, { port = 2 }] }"
    );
}

#[test]
fn modules_pass_values_and_providers_without_false_cycles() {
    let model = model_of(&[
        (
            "main.tf",
            r#"module "m" {
            source    = "./m"
            for_each  = toset(["a"])
            providers = { aws = aws.eu[each.key] }
            name      = each.key
            size      = null
            echo      = module.m["a"].name
        }"#,
        ),
        (
            "m/main.tf",
            r#"
            variable "name" {}
            variable "echo" {}
            variable "size" {
              default  = 3
              nullable = false
            }
            output "name" { value = var.name }
            resource "aws_vpc" "v" { all = [var.echo, var.size, path.module] }"#,
        ),
    ]);
    let address = "module.m[\"a\"].aws_vpc.v";
    assert_eq!(declared(&model, address, "all").to_string(), r#"["a", 3, "m"]"#);
    assert_eq!((model[model.find(address).unwrap()].provider.as_str(), model.gaps.len()), ("aws.eu[\"a\"]", 0));
}

#[test]
fn a_data_source_is_read_during_apply_only_while_it_waits() {
    let model = model(
        r#"
        resource "aws_vpc" "new" {}
        locals { id = aws_vpc.new.id }
        data "aws_subnets" "old" { name = "a" }
        data "aws_subnets" "new" { vpc = local.id }
        resource "x" "y" {
          old = data.aws_subnets.old.ids
          new = data.aws_subnets.new.ids
        }"#,
    );
    let timing = |argument| declared(&model, "x.y", argument).as_unknown().unwrap().timing();
    assert_eq!(["old", "new"].map(timing), [Timing::Plan, Timing::Apply]);
}

#[test]
fn a_plan_supplies_variables_attributes_and_keys() {
    let change = |address: &str, after: &str, unknown: &str| {
        let address = serde_json::to_string(address).unwrap();
        format!(
            r#"{{"address": {address}, "change": {{"actions": ["create"], "before": null, "after": {after}, "after_unknown": {unknown}}}}}"#
        )
    };
    let changes =
        [change("aws_vpc.v", r#"{"cidr_block": "10/8"}"#, r#"{"id": true}"#), change("x.y[\"k\"]", "{}", "{}")]
            .join(",");
    let json = format!(
        r#"{{"format_version": "1.2", "variables": {{"env": {{"value": "prod"}}}}, "resource_changes": [{changes}]}}"#
    );
    let plan = crate::plan::read(json, &mut Secrets::default()).unwrap().remove(0);
    let main = r#"
        variable "env" { default = "dev" }
        data "x" "keys" {}
        resource "aws_vpc" "v" {}
        resource "x" "y" {
          for_each = toset(data.x.keys.all)
          all      = [var.env, each.value, aws_vpc.v.cidr_block, aws_vpc.v.id]
        }"#;
    let model = evaluate(&[("main.tf", main)], &Inputs::default(), Some(&plan)).0.model;
    assert_eq!(declared(&model, "x.y[\"k\"]", "all").to_string(), r#"["prod", "k", "10/8", aws_vpc.v.id]"#);
}
