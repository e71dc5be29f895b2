//! Configs with very many fixes, or with fixes that are costly to lay out, under a cap on memory and CPU time.

use std::collections::BTreeMap;

use crate::limits::{capped, repeated};
use crate::support::folder_with;

/// More than the batches that one rule gets, so these pass only if the fixes are settled together.
const MANY: usize = 250;

/// How many fixes were applied, and how many were left for each reason.
fn tally(files: &[(&str, &str)]) -> Vec<(String, usize)> {
    let report = capped(folder_with(files).path(), &["fix", "--diff", "--unsafe", "--format", "json"]);
    let mut counts = BTreeMap::new();
    for fix in report["fixes"].as_array().unwrap() {
        let verdict = if fix["applied"] == true { "applied" } else { fix["caveat"].as_str().unwrap() };
        *counts.entry(verdict.split([',', '.']).next().unwrap().to_owned()).or_default() += 1;
    }
    counts.into_iter().collect()
}

/// How many findings SARIF has, and how many of them with edits.
fn sarif_edits(main: &str) -> (usize, usize) {
    let report = capped(folder_with(&[("main.tf", main)]).path(), &["check", "--format", "sarif"]);
    let results = report["runs"][0]["results"].as_array().unwrap();
    (results.len(), results.iter().filter(|result| result["fixes"][0].is_object()).count())
}

const TAGGED: &str = "resource \"aws_vpc\" \"v@\" {\n  tags = { At = timestamp() }\n}\n";
const LOOKUP: &str =
    "resource \"aws_iam_role\" \"r@\" {\n  name = \"r@\"\n}\ndata \"aws_iam_role\" \"r@\" {\n  name = \"r@\"\n}\n";

fn lookups_in_one_block(count: usize, padding: usize) -> String {
    let uses = repeated(count, "    data.aws_iam_role.r@.arn,\n");
    format!("{}locals {{\n  a = \"{}\"\n  b = [\n{uses}  ]\n}}\n", repeated(count, LOOKUP), "x".repeat(padding))
}

#[test]
fn fixes_that_rename_within_one_block_go_together() {
    assert_eq!(tally(&[("main.tf", &lookups_in_one_block(MANY, 0))]), [("applied".into(), MANY)]);
}

#[test]
fn a_syntax_error_refuses_all_fixes_at_once() {
    let main = repeated(MANY, TAGGED);
    let elsewhere = tally(&[("main.tf", &main), ("other.tf", "oops {\n")]);
    assert!(elsewhere.contains(&("The config has a syntax error".into(), MANY)), "{elsewhere:?}");
    let within = tally(&[("main.tf", &(main + "oops {\n"))]);
    assert!(within.contains(&("The file has a syntax error".into(), MANY)), "{within:?}");
}

#[test]
fn another_caller_refuses_all_fixes_at_once() {
    let main =
        "module \"x\" {\n  source = \"./m\"\n  tags = { At = timestamp() }\n}\nmodule \"y\" { source = \"./m\" }\n";
    let module =
        repeated(MANY, "resource \"aws_vpc\" \"v@\" { tags = var.tags }\n") + "variable \"tags\" { default = {} }\n";
    assert_eq!(tally(&[("main.tf", main), ("m/main.tf", &module)]), [("The file is shared".into(), MANY)]);
}

#[test]
fn fixes_that_each_need_a_batch_of_their_own_are_limited() {
    let main = format!("resource \"aws_vpc\" \"v\" {{\n{}}}\n", repeated(203, "  k@ = timestamp()\n"));
    let left = "Too many of this rule's fixes depend on each other or fail the check";
    assert_eq!(tally(&[("main.tf", &main)]), [(left.into(), 3), ("applied".into(), 200)]);
}

#[test]
fn one_long_name_cannot_pad_every_line() {
    let lines = format!("  {} = 1\n{}", "k".repeat(200_000), repeated(20_000, "  a@ = 1\n"));
    let main = format!("{}locals {{\n{lines}}}\n", repeated(1, TAGGED));
    assert_eq!(sarif_edits(&main), (1, 0));
    assert_eq!(tally(&[("main.tf", &main)]), [("The edits do not fit the file".into(), 1)]);
}

#[test]
fn a_report_stops_showing_edits_to_a_huge_block() {
    assert_eq!(sarif_edits(&lookups_in_one_block(20, 100_000)), (20, 20));
    assert_eq!(sarif_edits(&lookups_in_one_block(20, 2_000_000)), (20, 8));
}

#[test]
fn the_owners_of_one_policy_are_fixed_together() {
    let owner = |policy: &str| {
        format!("resource \"aws_iam_policy_attachment\" \"a@\" {{\n  roles = [\"r@\"]\n  policy_arn = {policy}\n}}\n")
    };
    let shared = repeated(MANY, &owner("\"arn:aws:iam::aws:policy/P\""));
    assert_eq!(tally(&[("main.tf", &shared)]), [("applied".into(), MANY)]);
    let own = "resource \"aws_iam_policy\" \"p\" {}\n".to_owned() + &repeated(MANY, &owner("aws_iam_policy.p.arn"));
    assert_eq!(tally(&[("main.tf", &own)]), [("applied".into(), MANY)]);
}

#[test]
fn fixes_that_change_something_else_are_found_together() {
    let owner = "resource \"aws_iam_role\" \"r@\" {\n  managed_policy_arns = [\"a\"]\n}\n\
                 resource \"aws_iam_role_policy_attachment\" \"r@\" {\n  role = aws_iam_role.r@.name\n  policy_arn = \"b\"\n}\n\
                 output \"r@\" {\n  value = [for role in [aws_iam_role.r@] : role.managed_policy_arns]\n}\n";
    let report = capped(folder_with(&[("main.tf", &repeated(MANY, owner))]).path(), &["fix", "--format", "json"]);
    let fixes = report["fixes"].as_array().unwrap();
    assert_eq!(fixes.iter().filter(|fix| fix["fix"] == "unsafe" && fix["applied"] == false).count(), MANY);
    assert_eq!(fixes[0]["caveat"], "It may also change `value` of `output.r0`.");
}
