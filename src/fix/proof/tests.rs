use std::path::Path;

use crate::analysis::ownership::tests::expand;
use crate::config::{Loader, Role};
use crate::fix::Safety;
use crate::fix::harness::{check, check_with_plan, safeties};
use crate::source::{Memory, Sources};

/// What the comparison says of an edit that declares nothing.
fn undeclared(before: &str, after: &str) -> Vec<String> {
    let sources = Sources::default();
    let [before, after] = [before, after].map(|text| {
        let files = Memory::from_iter([("main.tf", expand(text))]);
        Loader::new(&files, &sources).evaluate_for_any_input(Path::new(""), Role::Root).unwrap()
    });
    let doubts = super::doubts(&before, &after, &[], &|file| file.path.as_path().into());
    doubts.into_iter().map(|doubt| doubt.risk).collect()
}

#[test]
fn every_kind_of_undeclared_change_is_found() {
    for (before, after, risk) in [
        ("a_b.c { x = 1 }", "a_b.c { x = 2 }", "It may also change `x` of `a_b.c`."),
        ("a_b.c { x = 1 }", "a_b.c {}", "It may also change `x` of `a_b.c`."),
        (
            "a_b.c { rule { x = 1 } }",
            "a_b.c { rule { x = 1 }; rule { x = 2 } }",
            "It may also change `rule` of `a_b.c`.",
        ),
        ("a_b.c { count = 1 }", "a_b.c { count = 2 }", "It may also change which instances `a_b.c` has."),
        ("a_b.c {}", "a_b.c { provider = a.eu }", "It may also change `provider` of `a_b.c`."),
        (
            "a_b.c { lifecycle { prevent_destroy = true } }",
            "a_b.c {}",
            "It may also change `lifecycle.prevent_destroy` of `a_b.c`.",
        ),
        (
            "a_b.c { provisioner \"local-exec\" { command = \"x\" } }",
            "a_b.c {}",
            "It may also change `provisioner` of `a_b.c`.",
        ),
        ("a_b.c {}\na_b.d {}", "a_b.c {}", "It also removes `a_b.d`."),
        ("a_b.c {}", "a_b.c {}\na_b.d {}", "It also adds `a_b.d`."),
        ("output \"o\" { value = 1 }", "output \"o\" { value = 2 }", "It may also change `value` of `output.o`."),
        (
            "locals { x = 1 }\nmodule \"m\" { source = \"a/b/c\"; x = local.x }",
            "locals { x = 2 }\nmodule \"m\" { source = \"a/b/c\"; x = local.x }",
            "It may also change `x` of `module.m`.",
        ),
        (
            "provider \"a\" { region = \"x\" }",
            "provider \"a\" { region = \"y\" }",
            "It may also change the configuration of the provider `a`.",
        ),
    ] {
        assert_eq!(undeclared(before, after), [risk], "{after}");
    }
}

#[test]
fn a_provider_block_may_neither_go_nor_come() {
    let without = "a_b.c {}";
    let with = "a_b.c {}\nprovider \"a\" { alias = \"eu\"; region = \"x\" }";
    let risk = "It may also change the configuration of the provider `a.eu`.";
    assert_eq!(undeclared(with, without), [risk]);
    assert_eq!(undeclared(without, with), [risk]);
    // A provider without a block leaves the model with its last resource, and that is no further change.
    assert_eq!(undeclared("a_b.c {}\nx_y.z {}", without), ["It also removes `x_y.z`."]);
}

#[test]
fn defaults_and_the_workspace_prove_nothing() {
    let config = |body: &str| format!("variable \"env\" {{ default = \"dev\" }}\na_b.c {{ {body} }}");
    for (before, after, risk) in [
        ("x = var.env", "x = \"dev\"", "With other values of `var.env`, it may change `x` of `a_b.c`."),
        (
            "x = terraform.workspace",
            "x = \"default\"",
            "With other values of `terraform.workspace`, it may change `x` of `a_b.c`.",
        ),
        (
            "count = var.env == \"dev\" ? 1 : 0",
            "count = 1",
            "With other values of `var.env`, it may change which instances `a_b.c` has.",
        ),
        (
            "for_each = toset(split(\",\", var.env))",
            "for_each = toset(split(\"/\", var.env))",
            "With other values of `var.env`, it may change which instances `a_b.c` has.",
        ),
    ] {
        assert_eq!(undeclared(&config(before), &config(after)), [risk]);
    }
}

#[test]
fn a_refactoring_changes_nothing() {
    let before = "variable \"env\" {}\na_b.c { x = \"app-${var.env}\"; at = timestamp(); text = file(\"absent\") }";
    let after = "variable \"env\" {}\nlocals { x = \"app-${var.env}\" }\n\
                 a_b.c { x = local.x; at = timestamp(); text    = file(\"absent\") }";
    assert_eq!(undeclared(before, after), [""; 0]);
}

#[test]
fn what_cannot_be_evaluated_is_the_same_only_if_its_sources_are() {
    let config = |name: &str| format!("locals {{ name = \"{name}\" }}\na_b.c {{ text = file(local.name) }}");
    assert_eq!(undeclared(&config("absent"), &config("missing")), ["It may also change `text` of `a_b.c`."]);
}

#[track_caller]
fn only_safety(main: &str) -> Safety {
    match &safeties(&[("main.tf", &expand(main))])[..] {
        [only] => only.clone(),
        all => panic!("{all:?}"),
    }
}

#[track_caller]
fn assert_risks(main: &str, words: &str) {
    let safety = only_safety(main);
    assert!(matches!(&safety, Safety::Unsafe(risk) if risk.contains(words)), "{safety:?}");
}

const ENV: &str = "variable \"env\" { default = \"dev\" }\n";

#[test]
fn a_name_that_matches_only_by_a_default_is_not_made_a_reference() {
    let config = |role: &str, named: &str| {
        format!(
            "{ENV}aws_iam_role.app {{ name = {role} }}\n\
             aws_iam_role_policy_attachment.admin {{ role = {named}; policy_arn = \"x\" }}"
        )
    };
    assert_risks(&config("\"app-${var.env}\"", "\"app-dev\""), "this run's value of `var.env`");
    assert_risks(&config("\"dev\"", "var.env"), "this run's value of `var.env`");
    assert_eq!(only_safety(&config("\"app-${var.env}\"", "\"app-${var.env}\"")), Safety::Safe);
}

#[test]
fn rules_whose_direction_is_an_input_are_not_inlined() {
    let config = |direction: &str| {
        format!(
            r#"variable "rules" {{ default = {{ ssh = {{ type = "ingress", port = 22 }} }} }}
            aws_security_group.db {{ ingress {{ protocol = "tcp"; from_port = 1; to_port = 1; self = true }} }}
            aws_security_group_rule.extra {{ for_each = var.rules; security_group_id = aws_security_group.db.id; type = {direction}; protocol = "tcp"; from_port = each.value.port; to_port = each.value.port; cidr_blocks = ["10.0.0.0/8"] }}"#
        )
    };
    assert_risks(&config("each.value.type"), "`var.rules`");
    assert_eq!(only_safety(&config("\"ingress\"")), Safety::Safe);
}

#[test]
fn policies_of_buckets_that_may_differ_are_not_merged() {
    let config = |other: &str| {
        let policy = |action: &str| format!("jsonencode({{ Statement = [{{ Action = \"{action}\" }}] }})");
        format!(
            "{ENV}variable \"other\" {{ default = \"dev\" }}\n\
             aws_s3_bucket_policy.a {{ bucket = var.env; policy = {} }}\n\
             aws_s3_bucket_policy.b {{ bucket = {other}; policy = {} }}",
            policy("s3:GetObject"),
            policy("s3:PutObject")
        )
    };
    assert_risks(&config("var.other"), "`var.env` and `var.other`");
    assert_eq!(only_safety(&config("var.env")), Safety::Safe);
}

#[test]
fn a_value_is_not_ignored_where_its_autoscaler_may_be_absent() {
    let config = |count: &str| {
        format!(
            r#"{ENV}aws_ecs_service.app {{ name = "app"; cluster = "main"; desired_count = 2 }}
            aws_appautoscaling_target.app {{ count = {count}; resource_id = "service/main/${{aws_ecs_service.app.name}}"; scalable_dimension = "ecs:service:DesiredCount"; min_capacity = 1; max_capacity = 4 }}"#
        )
    };
    assert_risks(&config("var.env == \"dev\" ? 1 : 0"), "`var.env`");
    assert_eq!(only_safety(&config("1")), Safety::Safe);
}

#[test]
fn a_list_from_a_variable_is_rewritten_for_any_list() {
    let main =
        "variable \"users\" { default = [\"a\"] }\naws_iam_group_membership.m { group = \"g\"; users = var.users }";
    let shown = check(&[("main.tf", &expand(main))]);
    assert!(shown.starts_with("safe:") && shown.contains("for_each = toset(coalesce(var.users, []))"), "{shown}");
}

#[test]
fn a_grant_that_is_declared_elsewhere_only_by_default_is_kept() {
    let main = format!(
        r#"{ENV}aws_iam_group_membership.m {{ group = "g"; users = ["dev", "b"] }}
        aws_iam_user_group_membership.other {{ user = var.env; groups = ["g"] }}"#
    );
    let shown = check(&[("main.tf", &expand(&main))]);
    assert!(shown.starts_with("safe:") && shown.contains("user   = \"dev\""), "{shown}");
}

#[test]
fn a_block_with_more_than_its_grants_is_not_dropped_as_safe() {
    for (extra, named) in [
        ("lifecycle { prevent_destroy = true }", "`prevent_destroy`"),
        ("lifecycle { ignore_changes = [name] }", "`ignore_changes`"),
        ("lifecycle { precondition { condition = true } }", "`precondition`"),
        ("provisioner \"local-exec\" { command = \"x\" }", "`provisioner`"),
        ("timeouts { create = \"1m\" }", "`timeouts`"),
        ("added_later = true", "`added_later`"),
    ] {
        assert_risks(&format!("aws_iam_group_membership.m {{ group = \"g\"; users = [\"u\"]; {extra} }}"), named);
    }
}

#[test]
fn a_block_that_an_override_file_changes_is_left_alone() {
    let main = expand("aws_iam_group_membership.m { group = \"g\"; users = [\"u\", \"intern\"] }");
    for name in ["override.tf", "local_override.tf"] {
        let shown = check(&[("main.tf", &main), (name, &expand("aws_iam_group_membership.m { users = [\"u\"] }"))]);
        assert!(
            shown.starts_with("manual:") && shown.contains("An override file") && !shown.contains("---"),
            "{shown}"
        );
    }
}

#[test]
fn a_pinned_version_that_is_too_old_gets_state_commands() {
    let main = expand("aws_iam_group_membership.m { group = \"g\"; users = [\"u\"] }");
    let shown = check(&[("main.tf", &main), (".terraform-version", "1.5.7\n")]);
    assert!(shown.contains("`.terraform-version` pins an older version.\n  terraform state rm"), "{shown}");
    assert!(check(&[("main.tf", &main), (".opentofu-version", "1.9.1")]).starts_with("manual:"));
    assert!(check(&[("main.tf", &main), (".terraform-version", "1.9.1")]).starts_with("safe:"));

    let oldest = format!("terraform {{\n  required_version = \">= 1.3\"\n}}\n{main}");
    assert!(check(&[("main.tf", &oldest), (".terraform-version", "min-required")]).starts_with("manual:"));
}

const NAMES_ITS_ROLE: &str = "variable \"name\" {}\naws_iam_role.app { name = var.name }\n\
                              aws_iam_role_policy_attachment.admin { role = \"app\"; policy_arn = \"x\" }";

/// The one fix in a module that is called with some inputs, and with others where `var.more` is set.
#[track_caller]
fn safety_with_idle_call(module: &str, inputs: &str, idle_inputs: &str) -> Safety {
    let main = format!(
        "variable \"more\" {{ default = false }}\nvariable \"secret\" {{ sensitive = true }}\n\
         aws_iam_role.new {{ name_prefix = \"n\" }}\nmodule \"a\" {{ source = \"./m\"; {inputs} }}\n\
         module \"b\" {{ source = \"./m\"; count = var.more ? 1 : 0; {idle_inputs} }}"
    );
    match &safeties(&[("main.tf", &expand(&main)), ("m/main.tf", &expand(module))])[..] {
        [only] => only.clone(),
        all => panic!("{all:?}"),
    }
}

#[test]
fn a_call_that_is_switched_off_in_this_run_counts() {
    let risk = "With other values of `var.more`, it may change `module.b` in the current folder, \
                for which the fix is not proved.";
    assert_eq!(
        safety_with_idle_call(NAMES_ITS_ROLE, "name = \"app\"", "name = \"other\""),
        Safety::Unsafe(risk.into())
    );

    let alike = NAMES_ITS_ROLE.replace("role = \"app\"", "role = var.name");
    assert_eq!(safety_with_idle_call(&alike, "name = \"app\"", "name = \"other\""), Safety::Safe);
}

#[test]
fn a_new_for_each_must_work_in_every_call() {
    let module = "variable \"users\" {}\nvariable \"group\" {}\n\
                  aws_iam_group_membership.m { group = var.group; users = var.users }";
    let safety = |users: &str| {
        safety_with_idle_call(module, "group = \"a\"; users = [\"a\"]", &format!("group = \"b\"; users = {users}"))
    };
    let refused = |reason: &str| {
        Safety::Unsafe(format!(
            "Terraform may refuse the new `for_each` of `module.b.aws_iam_user_group_membership.m`, since {reason}."
        ))
    };
    assert_eq!(safety("[aws_iam_role.new.name]"), refused("its keys may be known only after apply"));
    assert_eq!(safety("var.secret"), refused("`var.secret` is sensitive"));
    assert_eq!(safety("[\"b\"]"), Safety::Safe);
}

#[test]
fn the_variables_that_join_two_providers_are_named() {
    let main = r#"variable "main" { default = "arn:aws:iam::111111111111:role/x" }
        variable "audit" { default = "arn:aws:iam::111111111111:role/x" }
        provider "aws" { assume_role { role_arn = var.main } }
        provider "aws" { alias = "audit"; assume_role { role_arn = var.audit } }
        aws_iam_role.app { name = "app" }
        aws_iam_role_policy_attachment.admin { provider = aws.audit; role = "app"; policy_arn = "x" }"#;
    assert_risks(main, "this run's value of `var.audit` and `var.main`");
}

#[test]
fn a_plan_does_not_vouch_for_providers_that_agree_by_default() {
    let plan = r#"{"format_version": "1.2", "terraform_version": "1.9.0", "resource_changes": [
        {"address": "aws_iam_role.old", "mode": "managed", "type": "aws_iam_role", "name": "old",
         "action_reason": "delete_because_no_resource_config",
         "change": {"actions": ["delete"], "before": {"name": "app"}, "after": null}},
        {"address": "aws_iam_role.new", "mode": "managed", "type": "aws_iam_role", "name": "new",
         "change": {"actions": ["create"], "before": null, "after": {"name": "app"}}}]}"#;
    let fixed = |other: &str| {
        let main = format!(
            r#"variable "main" {{ default = "p" }}
            variable "audit" {{ default = "p" }}
            provider "aws" {{ profile = var.main }}
            provider "aws" {{ alias = "other"; profile = {other}; region = "us-east-1" }}
            aws_iam_role.new {{ name = "app" }}"#
        );
        check_with_plan(&[("main.tf", &expand(&main))], plan)
    };
    assert!(fixed("var.audit").starts_with("unsafe: Move"), "{}", fixed("var.audit"));
    assert!(fixed("var.main").starts_with("safe: Move"), "{}", fixed("var.main"));
}

#[test]
fn an_exclusive_resource_lists_the_grants_of_any_list() {
    let main = r#"variable "arns" { default = ["b"] }
        aws_iam_role.app { name = "app" }
        aws_iam_role_policy_attachments_exclusive.all { role_name = aws_iam_role.app.name; policy_arns = ["a"] }
        aws_iam_role_policy_attachment.more { for_each = toset(var.arns); role = ROLE; policy_arn = each.value }
        variable "role" { default = null }"#;
    assert_eq!(only_safety(&main.replace("ROLE", "aws_iam_role.app.name")), Safety::Safe);
    assert_risks(&main.replace("ROLE", "coalesce(var.role, aws_iam_role.app.name)"), "`var.role`");
}

#[test]
fn a_tag_that_is_fixed_in_some_environment_is_not_ignored() {
    let config = |otherwise: &str| {
        format!("{ENV}aws_vpc.a {{ tags = {{ At = var.env == \"dev\" ? timestamp() : {otherwise} }} }}")
    };
    assert_risks(&config("\"v1\""), "this run's value of `var.env`");
    assert_eq!(only_safety(&config("null")), Safety::Safe);
}

#[test]
fn an_inline_policy_that_may_be_blank_gets_no_resource() {
    let main = r#"variable "on" { default = true }
        aws_iam_role.app { name = "app"; inline_policy { name = var.on ? "a" : null; policy = var.on ? "{}" : null } }
        aws_iam_role_policy.b { role = aws_iam_role.app.name; name = "b"; policy = "{}" }"#;
    assert_risks(main, "may be left blank");
}

#[test]
fn a_parent_that_may_be_absent_is_the_reason() {
    let main = r#"variable "on" { default = true }
        aws_iam_role.app { count = var.on ? 1 : 0; name = "app" }
        aws_iam_role_policy_attachment.admin { role = "app"; policy_arn = "x" }"#;
    assert!(
        matches!(only_safety(main), Safety::Manual(reason) if reason.contains("`aws_iam_role.app[0]` exists whenever"))
    );
}

#[test]
fn an_argument_that_two_rows_describe_is_fixed() {
    let main = "variable \"p\" {}\ngoogle_storage_bucket.b { name = \"${var.p}-lib\" }\n\
                google_storage_bucket_object.o { name = \"o\"; bucket = \"${var.p}-lib\" }";
    assert_eq!(only_safety(main), Safety::Safe);
}

#[test]
fn a_volatile_tag_that_a_variable_can_override_is_not_ignored_as_safe() {
    let config = |maps: &str| format!("variable \"tags\" {{ default = {{}} }}\naws_vpc.a {{ tags = merge({maps}) }}");
    assert_risks(&config("{ At = timestamp() }, var.tags"), "`var.tags`");
    assert_eq!(only_safety(&config("var.tags, { At = timestamp() }")), Safety::Safe);
}
