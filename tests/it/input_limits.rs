//! Hostile and oversized plans get a clear answer under a cap on memory and CPU time.

use std::path::Path;
use std::process::Command;

use crate::support::project_root;
use crate::terraform_runs::zip_of;

const OPENING: &str = "~ resource \"a_b\" \"c\" {\n";

/// The stacks of the threads count towards the cap on memory, so their number is fixed.
fn capped(args: &[&str], input: &Path) -> (Option<i32>, String) {
    let mut shell = Command::new("sh");
    shell.args(["-c", "ulimit -v 2000000; ulimit -t 60; exec \"$@\"", "sh", env!("CARGO_BIN_EXE_whyplan")]);
    let output =
        shell.args(args).arg(input).env("RAYON_NUM_THREADS", "2").env("MALLOC_ARENA_MAX", "2").output().unwrap();
    (output.status.code(), String::from_utf8(output.stderr).unwrap())
}

#[track_caller]
fn check(input: impl AsRef<[u8]>, status: i32, message: &str) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, input).unwrap();
    let (got, said) = capped(&["explain", "--no-config"], file.path());
    assert!(got == Some(status) && said.contains(message), "{got:?}: {said}");
}

fn created(after: &str) -> String {
    format!(
        r#"{{"resource_changes": [{{"address": "a_b.c", "change": {{"actions": ["create"], "after": {{"a": {after}}}}}}}]}}"#
    )
}

#[test]
fn a_huge_file_is_refused_unread() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(5 << 30).unwrap();
    let (status, said) = capped(&[], file.path());
    assert!(status == Some(1) && said.contains("larger than 1 GB"), "{said}");
    check("\n".repeat(20_000_001) + "x", 1, "more than 20000000 lines");
}

#[test]
fn deep_nesting_is_refused_and_what_is_within_the_limit_is_explained() {
    let nested = |depth| created(&("[".repeat(depth) + &"]".repeat(depth)));
    check(nested(1_000_000), 1, "nested too deeply");
    check(nested(190), 0, "");
    check(created("1e999999999"), 1, "not valid");
    check(format!("{OPENING}{}", "~ a = {\n".repeat(100_000)), 1, "nested too deeply");
    check(format!("{OPENING}{}", "~ a {\n".repeat(190)), 0, "");
    let ends = "}".repeat(3 * 10_000 + 2);
    let modules = r#"{"module_calls": {"m": {"module": "#.repeat(10_000);
    check(
        format!(r#"{{"errored": false, "configuration": {{"root_module": {modules}{{}}{ends}"#),
        1,
        "nested too deeply",
    );
}

#[test]
fn a_short_text_cannot_ask_for_much_memory() {
    check(format!("{OPENING}~ a = [\n{}]\n}}", "# (99999999999 unchanged elements hidden)\n".repeat(1000)), 0, "");
    check(
        format!("  ~ a_b.c\n    a{}: \"1\" => \"2\"\n    b.#: \"1\" => \"99999999999\"", ".0.a".repeat(100_000)),
        0,
        "",
    );
    check(created(&format!("[{}1]", "1e4000,".repeat(2000))), 0, "");
}

#[test]
fn a_zip_bomb_is_refused_before_terraform_sees_it() {
    let mut zip = zip_of(&[("tfplan", b"0")]);
    let size = zip.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap() + 24;
    zip[size..size + 4].copy_from_slice(&(3_u32 << 30).to_le_bytes());
    check(zip, 1, "unpacks to more than 1 GB");
    check(zip_of(&[("photo.jpg", b"0")]), 1, "not a saved plan");
}

#[test]
fn what_cannot_be_read_is_named() {
    check([0xFF, 0x00, 0xC3, 0x28].repeat(1000), 1, "holds no plan");
    let folder = tempfile::tempdir().unwrap();
    std::os::unix::fs::symlink("loop", folder.path().join("loop")).unwrap();
    for (path, cause) in [(folder.path().join("loop"), "symbolic links"), (folder.path().into(), "it is a folder")] {
        let (status, said) = capped(&[], &path);
        assert!(status == Some(1) && said.contains(cause), "{said}");
    }
}

/// Inputs that can cause a panic or a hang. A folder is a config.
#[test]
fn known_troublemakers_get_an_answer() {
    for entry in std::fs::read_dir(project_root().join("tests/crashes")).unwrap() {
        let path = entry.unwrap().path();
        let command = if path.is_dir() { &["check"][..] } else { &["explain", "--no-config"] };
        let reports = ["text", "json", "markdown", "sarif", "github", "html"]
            .map(|format| [command, &["--format", format]].concat());
        for args in reports.into_iter().chain(path.is_dir().then(|| vec!["fix", "--diff", "--unsafe"])) {
            let (status, said) = capped(&args, &path);
            assert!(
                status.is_some_and(|status| status <= 2) && !said.contains("panicked"),
                "{}: {said}",
                path.display()
            );
        }
    }
}
