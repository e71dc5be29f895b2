//! The configs in tests/ownership/ are also applied, fixed and applied again by lab/tests/ownership-fixes.

use insta::assert_snapshot;

use crate::analysis::ownership::tests::expand;
use crate::fix::harness::check;

macro_rules! fixed {
    ($name:literal) => {
        assert_snapshot!(
            $name,
            check(&[("main.tf", include_str!(concat!("../../../../tests/ownership/", $name, ".tf")))])
        )
    };
}

#[test]
fn aws() {
    fixed!("lists");
    fixed!("holders");
    fixed!("network");
    fixed!("slots");
}

fn short(files: &[(&str, &str)]) -> String {
    let files: Vec<_> = files.iter().map(|(name, text)| (*name, expand(text))).collect();
    check(&files.iter().map(|(name, text)| (*name, text.as_str())).collect::<Vec<_>>())
}

#[test]
fn google_and_azure() {
    assert_snapshot!(short(&[(
        "main.tf",
        r#"google_project_iam_binding.b { for_each = { viewer = ["user:a", "user:b"] }; project = "p"; role = "roles/${each.key}"; members = each.value; condition { title = each.key; expression = "true" } }
        azuread_group.g { members = ["1"] }
        azuread_group_member.m { count = 2; group_object_id = azuread_group.g.object_id; member_object_id = "id-${count.index}" }
        azuread_application.app { display_name = "app" }
        azuread_application_owner.o { application_id = azuread_application.app.id; owner_object_id = "1" }"#,
    )]));
}

const MODULE: &str = r#"variable "arns" { default = [] }
    aws_iam_role.this { name_prefix = "r"; managed_policy_arns = var.arns }
    output "name" { value = aws_iam_role.this.name }"#;
const ATTACHMENT: &str = r#"aws_iam_role_policy_attachment.a { role = module.m.name; policy_arn = "x" }"#;

#[test]
fn an_empty_input_becomes_null_and_a_full_one_becomes_attachments() {
    let call = |input: &str| format!("module \"m\" {{ source = \"./m\"{input} }}\n{ATTACHMENT}");
    let empty = short(&[("main.tf", &call("")), ("m/main.tf", MODULE)]);
    assert!(empty.starts_with("safe: Pass `arns = null`") && !empty.contains("m/main.tf"), "{empty}");
    let full = short(&[("main.tf", &call(r#"; arns = ["y"]"#)), ("m/main.tf", MODULE)]);
    assert!(full.starts_with("safe:") && full.contains("for_each = toset(coalesce(var.arns, []))"), "{full}");
}

#[test]
fn a_rule_that_would_make_a_cycle_is_not_moved() {
    let shown = short(&[(
        "main.tf",
        r#"aws_security_group.a { ingress { protocol = "tcp"; from_port = 1; to_port = 1; self = true } }
        aws_security_group.b { egress { protocol = "tcp"; from_port = 2; to_port = 2; security_groups = [aws_security_group.a.id] } }
        aws_security_group_rule.r { security_group_id = aws_security_group.a.id; type = "ingress"; protocol = "tcp"; from_port = 2; to_port = 2; source_security_group_id = aws_security_group.b.id }"#,
    )]);
    assert!(shown.starts_with("unsafe: Ignore changes to `ingress`"), "{shown}");
}

#[test]
fn only_the_conflicting_tag_is_ignored() {
    let with = |key: &str| {
        let tag = format!("aws_ec2_tag.t {{ resource_id = aws_subnet.s.id; key = {key} }}");
        short(&[("main.tf", &format!("aws_subnet.s {{ tags = {{ Name = 1 }} }}\n{tag}"))])
    };
    let shown = with(r#""team""#);
    assert!(shown.starts_with("safe:") && shown.contains(r#"ignore_changes = [tags["team"]]"#), "{shown}");
    assert!(with(r#"lower("T")"#).starts_with("unsafe:"));
}

#[test]
fn a_resource_whose_attributes_are_read_is_left_to_the_user() {
    let shown = short(&[(
        "main.tf",
        r#"aws_iam_group_membership.m { group = "g"; users = ["u"] }
        output "users" { value = aws_iam_group_membership.m.users }"#,
    )]);
    assert!(shown.starts_with("manual:") && !shown.contains("--- main.tf"), "{shown}");
}
