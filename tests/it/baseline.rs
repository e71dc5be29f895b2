//! `check --baseline` and `--write-baseline`.

use std::fs;

use crate::support::{folder_with, whyplan};

fn trap(name: &str) -> String {
    format!("resource \"aws_s3_bucket\" \"{name}\" {{\n  bucket = \"{name}-${{timestamp()}}\"\n}}\n")
}

#[test]
fn only_new_findings_fail_wherever_the_old_ones_move() {
    let folder = folder_with(&[("app/main.tf", &trap("old"))]);
    let (root, app) = (folder.path(), folder.path().join("app"));
    assert_eq!(whyplan(root, &["check"]).status, 2);
    let written = whyplan(root, &["check", "--write-baseline"]);
    assert_eq!((written.status, written.stderr.as_str()), (0, "Wrote 1 finding to whyplan-baseline.json.\n"));

    fs::write(app.join("main.tf"), "").unwrap();
    fs::write(app.join("buckets.tf"), format!("# Moved.\n\n{}", trap("old"))).unwrap();
    let args = ["check", "--baseline", "../whyplan-baseline.json", "--format", "json"];
    let moved = whyplan(&app, &args);
    assert_eq!((moved.status, &moved.json()["checked"]["silenced"]), (0, &1.into()));

    fs::write(app.join("main.tf"), trap("new")).unwrap();
    let grown = whyplan(&app, &args);
    let findings = grown.json()["findings"].as_array().unwrap().clone();
    assert_eq!((grown.status, findings.len()), (2, 1));
    assert_eq!(findings[0]["locations"][0]["address"], "aws_s3_bucket.new");
}

#[test]
fn a_file_that_is_no_baseline_is_refused_and_kept() {
    let config = trap("a");
    let folder = folder_with(&[("main.tf", &config), ("later.json", r#"{"version": 2, "findings": {}}"#)]);
    for (flag, file, cause) in [
        ("--baseline", "missing.json", "`--write-baseline` makes one"),
        ("--baseline", "later.json", "its version is 2"),
        ("--write-baseline", "main.tf", "It is left as it is"),
    ] {
        let run = whyplan(folder.path(), &["check", flag, file]);
        assert!(run.status == 1 && run.stderr.contains(cause), "{}", run.stderr);
    }
    assert_eq!(fs::read_to_string(folder.path().join("main.tf")).unwrap(), config);
}
