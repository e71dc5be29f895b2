//! Hostile and oversized configs, checked under a cap on memory and CPU time.
#![cfg(unix)]

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::folder_with;

/// Most of the address space goes to the workers' stacks. The time allows for a build without optimisation.
const CAPPED: &str = "ulimit -v 2500000; ulimit -t 120; exec \"$0\" \"$@\"";

fn check_in(folder: &Path) -> Value {
    capped(folder, &["check", "--format", "json"])
}

pub fn capped(folder: &Path, args: &[&str]) -> Value {
    let mut command = Command::new("sh");
    command
        .args(["-c", CAPPED, env!("CARGO_BIN_EXE_whyplan")])
        .args(args)
        .current_dir(folder)
        .env("RAYON_NUM_THREADS", "2");
    let output = command.output().unwrap();
    assert!(
        matches!(output.status.code(), Some(0 | 2)),
        "{}: {}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
fn assert_gap(report: &Value, words: &str) {
    assert!(report["gaps"].to_string().contains(words), "no gap says {words:?}: {}", report["gaps"]);
}

fn uses(value: &str) -> String {
    format!("resource \"x\" \"y\" {{\n  value = {value}\n}}\n")
}

/// `local.v0` is `first`, and each later one is `next` with `@` for the one before. A resource uses the last.
fn chain(first: &str, next: &str, length: usize) -> String {
    let link = |at: usize| format!("  v{} = {}\n", at + 1, next.replace('@', &format!("local.v{at}")));
    let locals: String = (0..length).map(link).collect();
    format!("variable \"open\" {{}}\nlocals {{\n  v0 = {first}\n{locals}}}\n{}", uses(&format!("local.v{length}")))
}

fn check(main: &str) -> Value {
    check_in(folder_with(&[("main.tf", main)]).path())
}

#[test]
fn values_that_double_become_unknown() {
    for (first, next) in
        [("\"ab\"", "\"${@}${@}\""), ("1", "[@, @]"), ("1", "{ a = @, b = @ }"), ("[1]", "concat(@, @)")]
    {
        let report = check(&chain(first, next, 100));
        assert!(["too large", "beyond what"].iter().any(|words| report["gaps"].to_string().contains(words)), "{next}");
    }
    assert_gap(&check(&chain("1", "[@]", 1000)), "nested too deeply");
}

#[test]
fn terms_that_double_stay_small() {
    for next in ["\"${@}-${@}\"", "max(@, @)", "@ == 1 ? @ + 1 : @ + 2", "try(@.a, @.b)", "[for it in @ : [it, @]]"] {
        assert_eq!(check(&chain("var.open", next, 300))["findings"], Value::Array(Vec::new()), "{next}");
    }
}

#[test]
fn a_long_chain_is_followed_and_an_endless_one_is_a_gap() {
    assert_eq!(check(&chain("timestamp()", "@", 10_000))["findings"][0]["rule"], "volatile-value");
    assert_gap(&check(&chain("1", "try(coalesce([for it in [1] : @]...), 0)", 20_000)), "too long");
    assert_gap(&check(&chain("local.v50", "@", 50)), "depends on itself");
}

#[test]
fn huge_counts_and_functions_are_gaps() {
    assert_gap(&check("resource \"x\" \"y\" { count = 1e12 }"), "too many instances");
    for call in [
        "setproduct(range(1000), range(1000), range(1000))",
        "format(\"%999999999s\", \"\")",
        "indent(999999999, \"a\\nb\")",
    ] {
        assert_gap(&check(&uses(call)), "main.tf:2: a value is unknown");
    }
}

#[test]
fn endless_work_stops() {
    let loops = "[for a in local.n : [for b in local.n : [for c in local.n : [for d in local.n : d if false] if false] if length([for e in local.n : e if false]) > 0] if length([for f in local.n : 1 if length([for g in local.n : g if false]) > 0]) > 0]";
    assert_gap(&check(&format!("locals {{ n = range(1000) }}\n{}", uses(loops))), "steps");
}

#[test]
fn module_calls_are_bounded() {
    let call = |name: &str, source: &str| format!("module \"{name}\" {{ source = \"{source}\" }}\n");
    let ring =
        folder_with(&[("main.tf", &call("a", "./a")), ("a/main.tf", &(call("up", "../") + &call("link", "./link")))]);
    symlink(".", ring.path().join("a/link")).unwrap();
    assert_gap(&check_in(ring.path()), "`module.link` in a calls a module that it is itself part of");

    let level = |at: usize| {
        let next = format!("{}m{}", if at == 0 { "./" } else { "../" }, at + 1);
        let padding: String = (0..100).map(|local| format!("  v{local} = 1\n")).collect();
        (
            if at == 0 { "main.tf".into() } else { format!("m{at}/main.tf") },
            format!("{}{}locals {{\n{padding}}}", call("a", &next), call("b", &next)),
        )
    };
    let levels: Vec<(String, String)> = (0..40).map(level).collect();
    let doubling = folder_with(&levels.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect::<Vec<_>>());
    assert_gap(&check_in(doubling.path()), "past the limit");
}

#[test]
fn a_module_called_thousands_of_times_has_one_finding() {
    let calls: String = (0..3000).map(|at| format!("module \"m{at}\" {{ source = \"./m\" }}\n")).collect();
    let report = check_in(folder_with(&[("main.tf", &calls), ("m/main.tf", &uses("uuid()"))]).path());
    assert_eq!(report["findings"].as_array().unwrap().len(), 1);
}

#[test]
fn files_outside_the_repository_are_not_read() {
    let reads = ["../secret", "link", ".git/config", "pipe"].map(|path| format!("file(\"{path}\")")).join(", ");
    let main = format!(
        "resource \"x\" \"y\" {{\n  for_each = toset([{reads}])\n  value = uuid()\n  again = templatefile(\"self.tpl\", {{}})\n}}"
    );
    let folder = folder_with(&[
        ("secret", "PRIVATE ("),
        ("repo/.git/config", "PRIVATE"),
        ("repo/main.tf", &main),
        ("repo/self.tpl", "a${templatefile(\"self.tpl\", {})}"),
    ]);
    let repo = folder.path().join("repo");
    for (target, name) in [("../secret", "link"), ("../secret", "stolen.tf"), ("loop.tf", "loop.tf"), (".", "again")] {
        symlink(target, repo.join(name)).unwrap();
    }
    assert!(Command::new("mkfifo").arg(repo.join("pipe")).status().unwrap().success());
    std::fs::write(repo.join("binary.tf"), b"a = \"\xff\xfe\xfd\"").unwrap();
    let report = check_in(&repo);
    assert!(!report.to_string().contains("PRIVATE"));
    for words in [
        "3 values from here on are unknown: it reads a file outside",
        "not a regular file",
        "too long",
        "stolen.tf",
        "loop.tf",
        "binary.tf",
    ] {
        assert_gap(&report, words);
    }
}
