//! The engine's own promises, shown with whichever fixer is simplest.

use super::Safety;
use super::callers::MAX_FOLDERS;
use super::harness::{analyse, check, is_formatted, safeties};
use crate::source::{Disk, Memory, Sources};

const TAG_FIX: &str = "safe: Ignore changes to `tags[\"At\"]` of `aws_vpc.a`.\n--- main.tf\n";

#[track_caller]
fn check_tag_fix(before: &str, expected: &str) {
    assert_eq!(check(&[("main.tf", before)]), format!("{TAG_FIX}{expected}"));
}

#[test]
fn line_ends_and_a_byte_order_mark_survive() {
    check_tag_fix(
        "\u{feff}resource \"aws_vpc\" \"a\" {\r\n  tags = { At = timestamp() }\r\n}",
        "+\r\n+  lifecycle {\r\n+    ignore_changes = [tags[\"At\"]]\r\n+  }\r\n",
    );
}

#[test]
fn a_block_on_one_line_is_opened() {
    check_tag_fix(
        "resource \"aws_vpc\" \"a\" { tags = { At = timestamp() } }\n",
        r#"-resource "aws_vpc" "a" { tags = { At = timestamp() } }
+resource "aws_vpc" "a" {
+  tags = { At = timestamp() }
+
+  lifecycle {
+    ignore_changes = [tags["At"]]
+  }
+}
"#,
    );
}

#[test]
fn lists_grow_in_their_own_style() {
    let block = |lifecycle: &str| {
        format!("resource \"aws_vpc\" \"a\" {{\n  tags = {{ At = timestamp() }}\n  lifecycle {lifecycle}\n}}\n")
    };
    check_tag_fix(&block("{\n    ignore_changes = [\n      a, # why\n    ]\n  }"), "+      tags[\"At\"],\n");
    check_tag_fix(
        &block("{\n    ignore_changes = [a]\n  }"),
        "-    ignore_changes = [a]\n+    ignore_changes = [a, tags[\"At\"]]\n",
    );
    check_tag_fix(
        &block("{\n    ignore_changes = [\n      a\n    ]\n  }"),
        "-      a\n+      a,\n+      tags[\"At\"],\n",
    );
    check_tag_fix(&block("{}"), "-  lifecycle {}\n+  lifecycle {\n+    ignore_changes = [tags[\"At\"]]\n+  }\n");
    check_tag_fix(&block("{\n    create_before_destroy = true\n  }"), "+    ignore_changes        = [tags[\"At\"]]\n");
}

#[test]
fn neighbours_are_realigned_only_if_they_were_aligned() {
    let fixed = |ami: &str| {
        let main = format!("resource \"aws_instance\" \"a\" {{\n{ami}\n  security_groups = [\"sg-1\"] # keep\n}}\n");
        check(&[("main.tf", &main)]).lines().filter(|line| line.starts_with('+')).collect::<Vec<_>>().join("\n")
    };
    let renamed = "+  vpc_security_group_ids = [\"sg-1\"] # keep";
    assert_eq!(fixed("  ami             = \"x\""), format!("+  ami                    = \"x\"\n{renamed}"));
    assert!(!fixed("\tami=\"x\"").contains("ami"));
}

#[test]
fn comments_outlive_the_code_they_were_in() {
    let main = "resource \"aws_vpc\" \"a\" {}\n\nmodule \"m\" {\n  source = \"./m\"\n\n  depends_on = [\n    aws_vpc.a, # first\n  ]\n}\n";
    let module = "data \"aws_region\" \"r\" {}\nresource \"aws_sns_topic\" \"t\" { name = data.aws_region.r.name }\n";
    assert_eq!(
        check(&[("main.tf", main), ("m/main.tf", module)]),
        "unsafe: Drop `depends_on` from `module.m`.\n--- main.tf\n-  depends_on = [\n-    aws_vpc.a, # first\n-  ]\n+  # first\n"
    );
}

#[test]
fn a_shared_module_is_edited_only_for_all_its_callers() {
    let module = "variable \"tags\" {}\nresource \"aws_vpc\" \"a\" {\n  tags = var.tags\n}\n";
    let call =
        |name: &str, at: &str| format!("module \"{name}\" {{\n  source = \"./m\"\n  tags   = {{ At = {at} }}\n}}\n");
    let fixed =
        |other: &str| check(&[("main.tf", &(call("x", "timestamp()") + &call("y", other))), ("m/main.tf", module)]);
    assert_eq!(fixed("timestamp()").matches("ignore_changes").count(), 1);
    assert!(fixed("\"fixed\"").ends_with("this fix does not hold for `module.y` in the current folder.\n"));

    let unused = call("x", "timestamp()") + "module \"y\" {\n  source = \"./m\"\n  count  = 0\n}\n";
    assert!(check(&[("main.tf", &unused), ("m/main.tf", module)]).contains("+    ignore_changes"));

    let elsewhere = "module \"z\" {\n  source = \"../m\"\n}\n";
    let shown = check(&[("main.tf", &call("x", "timestamp()")), ("m/main.tf", module), ("dev/main.tf", elsewhere)]);
    assert!(shown.contains("The file is shared with dev.") && !shown.contains("---"), "{shown}");
}

#[test]
fn no_fix_is_safe_if_the_search_for_callers_stops_at_its_limit() {
    let safety_among = |folders: usize| {
        // The search also visits the top folder and the module's.
        let fillers: Vec<String> = (2..folders).map(|number| format!("filler{number}/notes.txt")).collect();
        let mut files = vec![
            ("main.tf", "module \"x\" {\n  source = \"./m\"\n}\n"),
            ("m/main.tf", "resource \"aws_vpc\" \"a\" {\n  tags = { At = timestamp() }\n}\n"),
        ];
        files.extend(fillers.iter().map(|path| (path.as_str(), "")));
        safeties(&files)
    };
    assert_eq!(safety_among(MAX_FOLDERS), [Safety::Safe]);
    let past_limit = safety_among(MAX_FOLDERS + 1);
    assert!(matches!(&past_limit[..], [Safety::Unsafe(risk)] if risk.contains("stopped looking")), "{past_limit:?}");
}

#[test]
fn one_refused_fix_does_not_hold_up_the_rest_of_its_batch() {
    let vpc = |name: &str| format!("resource \"aws_vpc\" \"{name}\" {{\n  tags = {{ At = timestamp() }}\n}}\n");
    let main = ["a", "b", "c"].map(vpc).concat()
        + "module \"x\" {\n  source = \"./m\"\n  tags   = { At = timestamp() }\n}\nmodule \"y\" {\n  source = \"./m\"\n}\n";
    let module = "variable \"tags\" { default = {} }\nresource \"aws_vpc\" \"a\" { tags = var.tags }\n";
    let shown = check(&[("main.tf", &main), ("m/main.tf", module)]);
    assert_eq!(["safe:", "manual:", "+  lifecycle"].map(|text| shown.matches(text).count()), [3, 1, 3], "{shown}");
}

#[test]
fn a_result_that_drops_a_member_is_refused() {
    let config = |text: String| Memory::from_iter([("main.tf", text)]);
    let exclusive = "resource \"aws_iam_policy_attachment\" \"x\" {\nname = \"x\"\nroles = [\"a\", \"b\"]\npolicy_arn = \"arn:aws:iam::aws:policy/P\"\n}\n";
    let additive = |role: &&str| {
        format!(
            "resource \"aws_iam_role_policy_attachment\" \"{role}\" {{\nrole = \"{role}\"\npolicy_arn = \"arn:aws:iam::aws:policy/P\"\n}}\n"
        )
    };
    let before = analyse(&config(exclusive.to_owned()), &[]);
    let sets = Vec::from_iter(before.proposals[0].fix.moved_sets());
    let regression = |roles: &[&str]| {
        let after = analyse(&config(roles.iter().map(additive).collect()), &sets);
        let fixed = &before.proposals[0];
        after.snapshot.regression_since(&before.snapshot, &[(&fixed.identity, &fixed.fix)])
    };
    assert_eq!(regression(&["a", "b"]), None);
    assert_eq!(regression(&["a"]).unwrap(), "it no longer declares everything that the config declares now");
}

#[test]
fn a_new_gap_is_not_offset_by_the_end_of_one_of_another_kind() {
    let snapshot = |main: &str| analyse(&Memory::from_iter([("main.tf", main)]), &[]).snapshot;
    let before = snapshot("resource \"aws_vpc\" \"a\" {\n  cidr_block = cidrsubnet(\"no network\", 8, 1)\n}\n");
    let after = snapshot("module \"m\" {\n  source = \"a/b/c\"\n}\n");
    assert_eq!(before.regression_since(&snapshot(""), &[]).unwrap(), "part of it cannot be evaluated");
    assert_eq!(after.regression_since(&before, &[]).unwrap(), "part of it cannot be evaluated");
    assert_eq!(after.regression_since(&after, &[]), None);
}

#[test]
fn installed_modules_and_json_are_left_alone() {
    let shown = check(&[
        ("main.tf", "module \"m\" {\n  source = \"a/b/c\"\n}\n"),
        ("vpc.tf.json", r#"{"resource": {"aws_vpc": {"b": {"tags": {"At": "${timestamp()}"}}}}}"#),
        (".terraform/modules/modules.json", r#"{"Modules": [{"Key": "m", "Dir": ".terraform/modules/m"}]}"#),
        (".terraform/modules/m/main.tf", "resource \"aws_vpc\" \"a\" {\n  tags = { At = timestamp() }\n}\n"),
    ]);
    assert!(
        shown.contains("installed from elsewhere") && shown.contains("JSON syntax") && !shown.contains("---"),
        "{shown}"
    );
}

/// Set `WHYPLAN_CORPUS` to a folder to read other files that `terraform fmt` has formatted.
#[test]
fn the_layout_is_that_of_terraform_fmt() {
    let corpus = std::env::var("WHYPLAN_CORPUS").unwrap_or("scenarios".into());
    let paths = ignore::Walk::new(corpus).map(|entry| entry.unwrap().into_path());
    let files = paths.filter(|path| path.extension().is_some_and(|extension| extension == "tf"));
    let (same, different): (Vec<_>, Vec<_>) =
        files.partition(|path| is_formatted(&Sources::default().load(&Disk, path).unwrap().text));
    assert!(same.len() > 100 && different.is_empty(), "{} agree, but not {different:#?}", same.len());
}
