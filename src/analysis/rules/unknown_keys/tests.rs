use crate::analysis::rules::testing::{explained, findings};
use crate::analysis::{RuleId, Severity};

const RESOURCES: &str = r#"
    variable "unknown" {}
    resource "aws_vpc" "main" { cidr_block = "10.0.0.0/16" }
    resource "aws_subnet" "app" {
      for_each   = toset(["a", "b"])
      cidr_block = each.key
    }
    resource "aws_subnet" "many" { for_each = var.unknown }
    resource "aws_acm_certificate" "site" {}
    data "aws_subnets" "old" { tags = { Tier = "app" } }
    data "aws_subnets" "new" { tags = { Vpc = aws_vpc.main.id } }
    module "away" { source = "a/b/aws" }
    locals { ids = [for it in aws_subnet.app : it.id] }
"#;

fn with(repetition: &str) -> String {
    format!("{RESOURCES}resource \"x\" \"y\" {{\n  {repetition}\n}}\n")
}

#[test]
fn keys_known_after_apply_are_found() {
    for repetition in [
        "for_each = toset(local.ids)",
        "for_each = toset([aws_vpc.main.id])",
        "for_each = toset([\"vpc/${aws_vpc.main.id}\"])",
        "for_each = toset(concat(var.unknown, local.ids))",
        "for_each = toset([for it in aws_subnet.many : it.id])",
        "for_each = { for it in aws_subnet.app : it.id => it }",
        "for_each = { for key, it in aws_subnet.many : it.arn => key }",
        "for_each = { (aws_vpc.main.id) = 1 }",
        "for_each = { for key, it in aws_subnet.app : key => it if it.id != \"\" }",
        "for_each = try({ a = aws_vpc.main.id }, {})",
        "for_each = zipmap(local.ids, [1, 2])",
        "for_each = var.unknown ? toset(local.ids) : []",
        "for_each = toset(data.aws_subnets.new.ids)",
        "count = aws_vpc.main.id == null ? 0 : 1",
        "count = length(aws_vpc.main.arn) > 0 ? 1 : 0",
        "count = length(compact(local.ids))",
        "count = length(distinct(local.ids))",
        "count = length(toset(local.ids))",
    ] {
        let found = findings(RuleId::UnknownKeys, &with(repetition));
        assert_eq!(
            found.iter().map(|finding| finding.severity).collect::<Vec<_>>(),
            [Severity::Warning],
            "{repetition}"
        );
    }
}

#[test]
fn unknown_values_under_known_keys_are_fine() {
    for repetition in [
        "for_each = aws_subnet.app",
        "for_each = aws_subnet.many",
        "for_each = toset(keys(aws_subnet.app))",
        "for_each = { for it in aws_subnet.app : it.cidr_block => it.id }",
        "for_each = { for at, id in local.ids : at => id }",
        "for_each = { for key, it in aws_subnet.many : key => it.id }",
        "for_each = zipmap([\"a\", \"b\"], local.ids)",
        "for_each = merge(var.unknown, { a = aws_vpc.main.id })",
        "for_each = merge([for key in var.unknown : { (key) = aws_vpc.main.id }]...)",
        "for_each = { for it in flatten([for key in var.unknown : [{ key = key, id = aws_vpc.main.id }]]) : it.key => it }",
        "for_each = { for it in aws_acm_certificate.site.domain_validation_options : it.domain_name => it }",
        "for_each = toset(data.aws_subnets.old.ids)",
        "for_each = toset(module.away.ids)",
        "count = length(local.ids)",
        "count = length(concat(var.unknown, local.ids))",
        "count = length(flatten([local.ids, [aws_vpc.main.id]]))",
        "count = length(var.unknown ? local.ids : [])",
        "count = aws_vpc.main.cidr_block == null ? 0 : 1",
        "count = \"vpc/${aws_vpc.main.id}\" == null ? 0 : 1",
        "count = local.ids == null ? 0 : 1",
    ] {
        assert_eq!(findings(RuleId::UnknownKeys, &with(repetition)).len(), 0, "{repetition}");
    }
}

#[test]
fn the_rewrite_uses_the_configs_names() {
    let found = findings(RuleId::UnknownKeys, &with("for_each = toset(concat(local.ids, [aws_vpc.main.id, \"old\"]))"));
    let want = r#"for_each = merge(
  {
    "old" = "old"
    "main" = aws_vpc.main.id
  },
  { for key, it in aws_subnet.app : "app/${key}" => it.id },
)"#;
    assert_eq!(found[0].example.as_deref(), Some(want));
}

#[test]
fn terraforms_error_is_explained_however_it_was_pasted() {
    let (main, line) = (with("for_each = toset(local.ids)"), RESOURCES.lines().count() + 2);
    let error = |path: &str, margin: &str, detail: &str| {
        let lines = [
            "Error: Invalid for_each argument",
            "",
            &format!("on {path} line {line}, in resource \"x\" \"y\":"),
            "",
            detail,
        ];
        lines.map(|text| format!("{margin}{text}\n")).concat()
    };
    let detail = "The \"for_each\" set includes values that cannot be determined until apply.";
    for text in [
        error("main.tf", "", detail),
        error("C:\\work\\infra\\main.tf", "│ ", detail),
        error("renamed.tf", "  ", detail),
    ] {
        let found = explained(RuleId::UnknownKeys, &text, Some(&main));
        assert!(found.len() == 1 && found[0].severity == Severity::Error, "{text}");
        assert!(found[0].message.contains("`aws_subnet.app[\"a\"].id`"), "{}", found[0].message);
    }
    assert!(
        explained(RuleId::UnknownKeys, &error("main.tf", "", detail), None)[0].message.contains("`x.y` at main.tf:")
    );
    assert!(
        explained(RuleId::UnknownKeys, &error("main.tf", "", "The given value is unsuitable: a list."), None)
            .is_empty()
    );
}
