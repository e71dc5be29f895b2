//! How the formats show reasons: the list, a short plan, several plans, no base, and strangers' text.

use std::path::Path;
use std::process::Command;

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use crate::support::{folder_with, whyplan};

const HOSTILE_SUBJECT: &str = "`EVIL` **b** <img src=x> [l](http://e.x) @me #1 | \x1b[2J ##[error]";

fn config(queues: usize, owner: &str) -> String {
    format!(
        "locals {{\n  owner = \"{owner}\"\n}}\n\nresource \"aws_sqs_queue\" \"q\" {{\n  count = {queues}\n  \
         name = \"q${{count.index}}\"\n  kms_master_key_id = local.owner\n}}\n"
    )
}

fn plan(queues: usize, owner: &str) -> String {
    let mut changes = Vec::new();
    for index in 0..queues {
        let name = format!("q{index}");
        changes.push(json!({
            "address": format!("aws_sqs_queue.q[{index}]"), "mode": "managed", "type": "aws_sqs_queue", "name": "q",
            "index": index,
            "change": {
                "actions": ["update"],
                "before": {"name": name, "kms_master_key_id": "old"},
                "after": {"name": name, "kms_master_key_id": owner},
                "after_unknown": {},
            },
        }));
    }
    json!({"format_version": "1.2", "terraform_version": "1.15.5", "planned_values": {}, "resource_changes": changes})
        .to_string()
}

fn git(folder: &Path, args: &[&str]) {
    let mut command = Command::new("git");
    command.args(["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"]);
    command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
    let output = command.args(args).current_dir(folder).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

/// A repository in which `local.owner` was edited after the last apply, and committed if there is a subject.
fn edited(queues: usize, owner: &str, subject: Option<&str>) -> tempfile::TempDir {
    let folder = folder_with(&[("main.tf", &config(queues, "old")), ("plan.json", &plan(queues, owner))]);
    git(folder.path(), &["init", "-q"]);
    git(folder.path(), &["add", "main.tf"]);
    git(folder.path(), &["commit", "-qm", "Add the queues"]);
    std::fs::write(folder.path().join("main.tf"), config(queues, owner)).unwrap();
    if let Some(subject) = subject {
        git(folder.path(), &["commit", "-qam", subject]);
    }
    folder
}

fn explain(folder: &tempfile::TempDir, args: &[&str]) -> String {
    let run = whyplan(folder.path(), &[&["explain", "plan.json"], args].concat());
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    run.stdout
}

#[test]
fn a_report_starts_with_the_edit_and_its_commit() {
    let folder = edited(3, "new", Some("Use the new key"));
    let text = explain(&folder, &[]);
    assert!(text.starts_with("3 changes have 1 reason. Compared with "), "{text}");
    for part in ["1  main.tf:2", "owner = \"old\" -> \"new\"", "Use the new key", "updates 3", "reason 1  edited"] {
        assert!(text.contains(part), "no {part} in:\n{text}");
    }
    for format in ["markdown", "html"] {
        let report = explain(&folder, &["--format", format]);
        for part in ["3 changes have 1 reason", "main.tf:2", "Use the new key"] {
            assert!(report.contains(part), "no {part} in:\n{report}");
        }
    }
    assert!(!explain(&folder, &["--no-base"]).contains("reason"));
}

#[test]
fn a_short_plan_shows_the_edit_with_its_change() {
    let folder = edited(1, "new", None);
    for format in ["text", "markdown", "html"] {
        let report = explain(&folder, &["--format", format]);
        assert!(report.contains("main.tf:2") && report.contains("not committed"), "{report}");
        assert!(!report.contains("1 reason") && !report.contains("reason 1"), "{report}");
    }
}

#[test]
fn several_plans_have_one_total_in_which_a_shared_edit_counts_once() {
    let folder = edited(3, "new", None);
    std::fs::copy(folder.path().join("plan.json"), folder.path().join("other.json")).unwrap();
    let text = explain(&folder, &["other.json"]);
    assert!(text.contains("In all, 6 changes have 1 reason."), "{text}");

    let report: Value = serde_json::from_str(&explain(&folder, &["other.json", "--format", "json"])).unwrap();
    assert_eq!(report["reasons"][1]["unit"], report["units"][1]["unit"]);
    assert_eq!(report["units"][1]["base"]["found"], "matched");
}

#[test]
fn the_lack_of_a_base_is_one_quiet_line() {
    let folder = folder_with(&[("main.tf", &config(3, "new")), ("plan.json", &plan(3, "new"))]);
    let text = explain(&folder, &[]);
    assert!(text.contains("current folder. Changes are not traced to edits") && !text.contains("Note:"), "{text}");
    assert!(explain(&folder, &["--format", "json"]).contains("not traced"));
    for format in ["sarif", "github"] {
        assert!(!explain(&folder, &["--format", format]).contains("not traced to edits"), "{format}");
    }
    for format in ["text", "markdown", "html"] {
        assert!(!explain(&folder, &["--no-config", "--format", format]).contains("not traced"), "{format}");
    }
}

#[test]
fn commit_subjects_and_edited_source_stay_text() {
    for queues in [1, 3] {
        let folder = edited(queues, "<img src=x> | [l](x) @me", Some(HOSTILE_SUBJECT));
        let text = explain(&folder, &[]);
        assert!(text.contains("EVIL") && !text.contains('\x1b') && !text.contains("##["), "{text}");

        let html = explain(&folder, &["--format", "html"]);
        assert!(html.contains("`EVIL`") && !html.contains("<img"), "{html}");
        assert!(!html.contains('\x1b') && !html.contains("##["), "{html}");

        let markdown = explain(&folder, &["--format", "markdown"]);
        assert!(markdown.contains("&#96;EVIL&#96;") && !markdown.contains("##["), "{markdown}");
        for event in Parser::new_ext(&markdown, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Link { .. } | Tag::Image { .. }) => panic!("a link in:\n{markdown}"),
                Event::Code(code) => assert!(!code.contains("EVIL"), "{markdown}"),
                Event::Html(html) | Event::InlineHtml(html) => assert!(!html.contains("<img"), "{markdown}"),
                _ => {}
            }
        }
        assert!(markdown.contains("@&#8203;me #&#8203;1"), "{markdown}");
    }
}
