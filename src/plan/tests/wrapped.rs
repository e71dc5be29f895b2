//! A plan in a log, a comment or a paste reads the same as a clean one.

use super::*;

fn each_line(text: &str, wrap: impl Fn(&str) -> String) -> String {
    text.lines().map(|line| wrap(line) + "\n").collect()
}

/// Atlantis moves markers to the first column, so that a forge colours the lines.
fn as_diff(line: &str) -> String {
    let text = line.trim_start();
    match text.split_once(' ') {
        Some((mark @ ("+" | "-" | "~"), rest)) if rest.contains(['=', '{']) => {
            format!("{} {}{rest}", mark.replace('~', "!"), &line[..line.len() - text.len()])
        }
        _ => line.into(),
    }
}

fn wrappings(text: &str) -> Vec<(&'static str, String)> {
    let prefixed = |prefix: &str| each_line(text, |line| format!("{prefix}{line}"));
    let atlantis = format!(
        "Ran Plan for dir: `.` workspace: `default`\n\n<details><summary>Show Output</summary>\n\n```diff\n{}```\n\n\
         * :arrow_forward: To **apply** this plan, comment:\n  ```shell\n  atlantis apply -d .\n  ```\n</details>\n",
        each_line(text, as_diff)
    );
    vec![
        ("CRLF", text.replace('\n', "\r\n")),
        ("CR", text.replace('\n', "\r")),
        ("colours", each_line(text, |line| format!("\x1b[0m\x1b[1m{line}\x1b[0m"))),
        ("indented", prefixed("      ")),
        ("tabs", prefixed("\t")),
        ("quoted", prefixed("> ")),
        ("browser", each_line(text, |line| "\u{a0}".repeat(line.len() - line.trim_start().len()) + line.trim_start())),
        ("stray space", text.replace("Plan: ", "Plan:\u{a0}")),
        ("shell", format!("me@host:~/infra$ terraform plan\n{text}me@host:~/infra$\n")),
        ("PowerShell", format!("PS C:\\infra> terraform plan -out=x\n{text}")),
        ("fence", format!("```hcl\n{text}```\n")),
        ("GitHub", prefixed("2026-01-02T03:04:05.6789012Z ")),
        ("gh run view", prefixed("plan\tRun terraform plan\t2026-01-02T03:04:05.6789012Z ")),
        ("GitLab", format!("section_start:1:step_script\r\x1b[0K\n{}", prefixed("2026-01-02T03:04:05.678901Z 01O "))),
        ("Jenkins", format!("[Pipeline] sh\n+ terraform plan\n{}", prefixed("[2026-01-02T03:04:05.678Z] "))),
        ("Buildkite", prefixed("\x1b_bk;t=1700000000000\x07")),
        ("Jenkins console", prefixed("\x1b[8mha:////4Ka+\x1b[0m03:04:05  ")),
        ("dated", prefixed("2026-01-02 03:04:05 ")),
        ("Terragrunt", prefixed("08:53:53.521 STDOUT terraform: ")),
        ("Atlantis", atlantis),
    ]
}

fn meaning(model: &Model) -> String {
    let complete = info(model).is_complete();
    let PlanInfo { summary, outputs, diagnostics, .. } = info(model);
    let diagnostics: Vec<_> = diagnostics.iter().map(|diagnostic| &diagnostic.summary).collect();
    let instances: Vec<_> = model.instances().collect();
    format!("{instances:#?} {complete} {summary:?} {outputs:#?} {diagnostics:?} {:?}", unread(model))
}

#[test]
fn wrapped_text_reads_the_same() {
    let paths = ["shapes/1.15", "lifecycle/tofu", "blocks/0.12"].map(|name| format!("tests/plans/{name}.txt"));
    for path in paths.iter().map(String::as_str).chain(["scenarios/key-new-pgp-key-011/plan.txt"]) {
        let text = fixture(path);
        let want = meaning(&read_one(&text));
        for (name, wrapped) in wrappings(&text) {
            let got = meaning(&read_one(&wrapped));
            assert_eq!(got.lines().zip(want.lines()).find(|(got, want)| got != want), None, "{path}: {name}");
        }
    }
}

#[test]
fn a_paste_without_indentation_keeps_its_values() {
    let text = fixture("tests/plans/blocks/1.15.txt");
    let flat = read_one(&each_line(&text, |line| line.trim().into()));
    let spaceless = |model| changes(model).concat().replace(' ', "");
    assert_eq!(spaceless(&flat), spaceless(&read_one(&text)));
}

#[test]
fn json_is_found_in_a_log() {
    let json = fixture("tests/plans/lifecycle/1.5.json");
    let pretty = serde_json::to_string_pretty(&serde_json::from_str::<serde_json::Value>(&json).unwrap()).unwrap();
    for wrapped in [
        format!("[command]/bin/terraform show -json tfplan\n{json}\n::debug::exitcode: 0\n"),
        format!("2026-01-02T03:04:05.6789012Z {json}"),
        format!("```json\n{pretty}\n```"),
    ] {
        assert_eq!(changes(&read_one(&wrapped)), changes(&read_one(&json)));
    }
    assert_eq!(read_all(&json.repeat(2)).unwrap().len(), 2);
}

#[test]
fn interleaved_units_are_read_one_by_one() {
    let texts = ["blocks", "lifecycle"].map(|name| fixture(&format!("tests/plans/{name}/1.5.txt")));
    let mut lines = Vec::new();
    for (unit, text) in ["db", "app"].iter().zip(&texts) {
        let filled = text.lines().filter(|line| !line.is_empty());
        lines.extend(filled.map(|line| format!("08:53:53.521 STDOUT [{unit}] tofu: {line}\n")).enumerate());
    }
    lines.sort_by_key(|(position, _)| *position);
    let log: String = lines.into_iter().map(|(_, line)| line).collect();
    let failure =
        "08:53:54.000 STDERR [net] tofu: │ Error: No\n08:53:54.000 INFO   [net] Done\n08:53:55.000 ERROR  1 failed\n";
    let models = read_all(&(log + failure)).unwrap();
    let states: Vec<_> =
        models.iter().map(info).map(|info| (info.unit.as_deref().unwrap(), info.is_complete())).collect();
    assert_eq!(states, [("app", true), ("db", true), ("net", false)]);
    assert_eq!(
        (changes(&models[0]), changes(&models[1])),
        (changes(&read_one(&texts[1])), changes(&read_one(&texts[0])))
    );
    let errors: Vec<_> = info(&models[2]).diagnostics.iter().map(|error| error.summary.as_str()).collect();
    assert_eq!(errors, ["No", "1 failed"]);
}

#[test]
fn plans_in_a_row_are_told_apart() {
    let names = ["lifecycle/1.5-refresh-only", "shapes/1.5", "blocks/0.12", "lifecycle/1.15", "blocks/tofu"];
    let mut texts = names.map(|name| fixture(&format!("tests/plans/{name}.txt"))).to_vec();
    texts.insert(2, "No changes. Your infrastructure matches the configuration.\n".into());
    let together: Vec<_> = read_all(&texts.concat()).unwrap().iter().map(meaning).collect();
    assert_eq!(together, texts.iter().map(|text| meaning(&read_one(text))).collect::<Vec<_>>());
}
