//! Plans from files and through a live pipe.

use std::io::{Read, Write};
use std::process::{Child, ChildStdin};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use crate::support::{command, folder_with, piped, project_root, whyplan};

pub const PLAN: &str = r#"aws_db_instance.main: Refreshing state... [id=main]

Terraform will perform the following actions:

  # aws_db_instance.main will be updated in-place
  ~ resource "aws_db_instance" "main" {
      ~ password = "old-secret" -> "new-secret"
      ~ port     = 5432 -> 5433
    }

Plan: 0 to add, 1 to change, 0 to destroy.
"#;

/// A running whyplan whose input stays open, so that what it prints cannot have waited for the end.
pub struct Live {
    pub child: Child,
    input: Option<ChildStdin>,
    output: Receiver<u8>,
}

impl Live {
    pub fn start(mut command: std::process::Command) -> Live {
        let mut child = command.spawn().unwrap();
        let (stdout, (sender, output)) = (child.stdout.take().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            std::io::BufReader::new(stdout).bytes().try_for_each(|byte| sender.send(byte.unwrap()))
        });
        Live { input: child.stdin.take(), child, output }
    }

    pub fn send(&mut self, text: &str) {
        self.input.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    /// What is printed up to and with the given text.
    #[track_caller]
    pub fn until(&self, end: &str) -> String {
        let mut seen = Vec::new();
        while !seen.ends_with(end.as_bytes()) {
            let byte = self.output.recv_timeout(Duration::from_secs(60));
            seen.push(byte.unwrap_or_else(|_| panic!("no {end:?} in:\n{}", String::from_utf8_lossy(&seen))));
        }
        String::from_utf8(seen).unwrap()
    }

    pub fn finish(mut self) -> Option<i32> {
        self.input = None;
        self.child.wait().unwrap().code()
    }
}

fn live() -> Live {
    Live::start(command(project_root(), &["--no-config"]))
}

#[test]
fn every_prompt_appears_at_once_and_the_apply_streams() {
    for question in ["Do you want to perform these actions?", "Do you really want to destroy all resources?"] {
        let mut run = live();
        run.send("\x1b[1mvar.port\x1b[0m\n  The port\n\n  \x1b[1mEnter a value:\x1b[0m \x1b[0m");
        assert_eq!(run.until("Enter a value: "), "var.port\n  The port\n\n  Enter a value: ");
        run.send(&format!("\n{PLAN}\nWarning: Deprecated\n\n{question}\n  Only 'yes'\n\n  Enter a value: "));
        let report = run.until(question);
        assert!(report.contains("5432 -> 5433") && report.contains("Warning: Deprecated"), "{report}");
        assert_eq!(run.until("Enter a value: "), "\n  Only 'yes'\n\n  Enter a value: ");
        run.send("\naws_db_instance.main: Modifying... [id=new-secret]\x1b]0;title\x07\n");
        assert_eq!(run.until("]\n"), "\naws_db_instance.main: Modifying... [id=(sensitive value)]\n");
        assert_eq!(run.finish(), Some(0));
    }
}

#[test]
fn an_apply_without_a_prompt_streams_and_its_error_fails_the_run() {
    let mut run = live();
    run.send(&format!("{PLAN}aws_db_instance.main: Modifying... [id=main]\n"));
    assert!(run.until("Modifying... [id=main]\n").contains("5432 -> 5433"));
    run.send("│ Error: denied\n");
    assert_eq!(run.until("denied\n"), "│ Error: denied\n");
    assert_eq!(run.finish(), Some(1));
}

#[test]
fn another_program_s_prompt_is_shown_after_a_pause() {
    let mut run = live();
    run.send("Are you sure you want to run 'terragrunt apply' in each folder? (y/n) ");
    run.until("(y/n) ");
    run.send(&format!("\n{PLAN}"));
    assert_eq!(run.finish(), Some(0));
}

#[test]
fn a_machine_readable_report_keeps_standard_output_to_itself() {
    let input = format!("{PLAN}\nDo you want to perform these actions?\n  Enter a value: \nApply complete!\n");
    let run = piped(project_root(), &["--no-config", "--format", "json"], input.as_bytes());
    assert_eq!((run.status, &run.json()["complete"]), (0, &true.into()));
    assert!(run.stderr.ends_with("Enter a value: \nApply complete!\n"), "{}", run.stderr);
}

#[test]
fn the_prompt_survives_a_report_that_cannot_be_made() {
    let input = format!("{PLAN}Do you want to perform these actions?\n  Enter a value: \nApply complete!\n");
    let run = piped(project_root(), &["--config", "no-such-folder"], input.as_bytes());
    assert_eq!(
        (run.status, run.stdout),
        (1, input.replace("old-secret", "█").replace("new-secret", "█").replace('█', "(sensitive value)"))
    );
}

#[test]
fn what_is_not_a_plan_never_looks_like_no_changes() {
    let failed = format!("{PLAN}\nError: No credentials\n");
    for (input, cause) in [
        ("", "2>&1"),
        ("{\"resource_changes\": [{\"address\": \"top-secret", "cut off"),
        ("top-secret\"}},\"after\":{\"a\":1}}]}", "holds no plan"),
        (r#"{"version": 4, "serial": 1, "outputs": "top-secret"}"#, "a state, not a plan"),
        (r#"{"@level": "info", "@message": "top-secret"}"#, "plan -json"),
        ("PK\x03\x04top-secret", "damaged"),
        ("aws_vpc.main: Refreshing state... [id=1]\n", "2>&1"),
        (&failed, "No credentials"),
    ] {
        let run = piped(project_root(), &["--no-config"], input.as_bytes());
        let said = run.stdout + &run.stderr;
        assert_eq!(run.status, 1, "{said}");
        assert!(said.contains(cause) && !said.contains("top-secret") && !said.contains("No changes"), "{said}");
    }
}

#[test]
fn other_output_is_passed_on() {
    let run = piped(project_root(), &[], b"Success! The configuration is valid.\n");
    assert_eq!((run.status, run.stdout.as_str()), (1, "Success! The configuration is valid.\n"));
}

#[test]
fn the_encoding_makes_no_difference() {
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    for name in ["1.15.txt", "1.15.json"] {
        let text = std::fs::read_to_string(project_root().join("tests/plans/shapes").join(name)).unwrap();
        let explain = |bytes: &[u8]| piped(project_root(), &["--no-config"], bytes).stdout;
        let (want, windows) = (explain(text.as_bytes()), format!("\u{feff}{}", text.replace('\n', "\r\n")));
        assert!(want.contains("terraform_data.scalars"));
        assert_eq!([windows.as_bytes(), &utf16(&windows)].map(explain), [want.as_str(); 2]);
        let unmarked = piped(project_root(), &["--no-config"], &utf16(&text));
        assert_eq!((unmarked.status, unmarked.stdout.as_str()), (1, ""));
        assert!(unmarked.stderr.contains("UTF-16 without a byte order mark"), "{}", unmarked.stderr);
        let appended = piped(project_root(), &["--no-config"], &[text.as_bytes(), &utf16(&text)].concat());
        assert_eq!((appended.status, appended.stderr), (1, unmarked.stderr));
    }
    let run = piped(project_root(), &["--no-config", "--format", "json"], &[b"caf\xE9\n", PLAN.as_bytes()].concat());
    assert_eq!(
        run.json()["gaps"][0],
        "some characters of the plan are lost, since it is not valid UTF-8 text (first on line 1)"
    );
}

#[test]
fn several_files_are_reported_by_name() {
    let folder = folder_with(&[("a.json", PLAN), ("b", &PLAN.replace("main", "other"))]);
    let report = whyplan(folder.path(), &["a.json", "b", "--format", "json"]).json();
    assert_eq!([&report["units"][0]["unit"], &report["units"][1]["unit"]], ["a.json", "b"]);
    assert_eq!(report["changes"][1]["address"], "aws_db_instance.other");
    let missing = whyplan(folder.path(), &["a.json", "c"]);
    assert!(missing.status == 1 && missing.stderr.starts_with("whyplan: cannot read c: "));
}
