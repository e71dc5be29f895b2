//! Every recorded scenario against its `expect.json`.

use std::path::Path;

use serde_json::Value;

use crate::expect::{Expect, Found, Grant};
use crate::support::{piped, scenarios, whyplan};

/// Causes that need the state before refresh or a lookup's result, which plan text leaves out.
const HIDDEN_IN_TEXT: [&str; 2] = ["drift", "lookup"];

/// Runs a check on every scenario and fails with all the misses at once. The check returns `None` to skip one.
fn on_every_scenario(check: impl Fn(&Path, &Expect) -> Option<Vec<String>>) {
    let (mut checked, mut misses) = (0, Vec::new());
    for (folder, expect) in scenarios() {
        let Some(found) = check(&folder, &expect) else { continue };
        checked += 1;
        misses.extend(found.iter().map(|miss| format!("{}: {miss}", folder.file_name().unwrap().display())));
    }
    assert!(checked > 0);
    assert!(misses.is_empty(), "{}", misses.join("\n"));
}

fn explain(folder: &Path, args: &[&str]) -> Value {
    whyplan(folder, &[&["explain", "--format", "json"], args].concat()).json()
}

fn with_config(folder: &Path) -> Value {
    let plan = if folder.join("plan.json").exists() { "plan.json" } else { "plan.txt" };
    explain(folder, &[plan, "--config", "config"])
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn wrong_causes(expect: &Expect, report: &Value, is_excused: impl Fn(&str, &str) -> bool) -> Option<Vec<String>> {
    let mut misses = Vec::new();
    for (address, want) in &expect.explain.as_ref()?.causes {
        let change = items(&report["changes"]).find(|change| change["address"] == **address);
        let got = change.and_then(|change| change["cause"].as_str()).unwrap_or("no change");
        if want.0 != got && !is_excused(&want.0, got) {
            misses.push(format!("{address} is {got}, not {}", want.0));
        }
    }
    Some(misses)
}

fn is_loud(finding: &Value) -> bool {
    finding["severity"] != "note"
}

fn is_at(finding: &Value, want: &Found) -> bool {
    let keys = regex::Regex::new(r"\[[^\]]*\]").unwrap();
    let mut addresses = items(&finding["locations"]).map(|at| at["address"].as_str().unwrap());
    finding["rule"] == want.rule.0
        && addresses.any(|address| address == want.address || keys.replace_all(address, "") == want.address)
}

fn missed_findings(expect: &Expect, findings: &[&Value]) -> Vec<String> {
    let wanted = expect.check.iter().flat_map(|check| &check.finds).flatten();
    let missed = wanted.filter(|want| !findings.iter().any(|finding| is_at(finding, want)));
    missed.map(|want| format!("missed {} at {}", want.rule.0, want.address)).collect()
}

#[test]
fn text_and_json_list_the_same_changes() {
    on_every_scenario(|folder, _| {
        let changes = |plan| {
            let report = explain(folder, &[plan, "--no-config"]);
            let mut changes: Vec<_> =
                items(&report["changes"]).map(|change| format!("{} {}", change["address"], change["action"])).collect();
            changes.sort();
            (changes, report["summary"].clone())
        };
        let (json, text) = folder.join("plan.json").exists().then(|| (changes("plan.json"), changes("plan.txt")))?;
        Some((json != text).then(|| format!("{json:?} against {text:?}")).into_iter().collect())
    });
}

fn is_edit_without_base(want: &str, got: &str) -> bool {
    (want, got) == ("edited", "differs")
}

#[test]
fn causes_with_the_config_that_was_applied() {
    on_every_scenario(|folder, expect| {
        if expect.explain.is_none() || !folder.join("before").exists() {
            return None;
        }
        let plan = if folder.join("plan.json").exists() { "plan.json" } else { "plan.txt" };
        wrong_causes(expect, &explain(folder, &[plan, "--config", "config", "--base", "before"]), |_, _| false)
    });
}

#[test]
fn causes_from_json_and_config() {
    on_every_scenario(|folder, expect| {
        expect.explain.as_ref()?;
        wrong_causes(expect, &with_config(folder), is_edit_without_base)
    });
}

#[test]
fn causes_from_json_alone() {
    on_every_scenario(|folder, expect| {
        let report = folder.join("plan.json").exists().then(|| explain(folder, &["plan.json", "--no-config"]))?;
        wrong_causes(expect, &report, is_edit_without_base)
    });
}

#[test]
fn causes_from_text_piped_in_the_configs_folder() {
    on_every_scenario(|folder, expect| {
        let text = std::fs::read(folder.join("plan.txt")).ok()?;
        let report = piped(&folder.join("config"), &["--format", "json"], &text).json();
        wrong_causes(expect, &report, |want, got| HIDDEN_IN_TEXT.contains(&want) || is_edit_without_base(want, got))
    });
}

/// `differs` claims only that the config and the state disagree, which is all that text can show of a hidden cause.
#[test]
fn text_alone_gives_no_wrong_cause() {
    on_every_scenario(|folder, expect| {
        let report = folder.join("plan.txt").exists().then(|| explain(folder, &["plan.txt", "--no-config"]))?;
        let is_vaguer = |want: &str, got: &str| {
            matches!((want, got), (_, "edited" | "differs" | "unexplained") | ("two-owners", "drift"))
        };
        wrong_causes(expect, &report, is_vaguer)
    });
}

#[test]
fn text_alone_gives_no_attribute_a_cause_that_the_config_denies() {
    let causes = |report: Value| -> Vec<String> {
        let of_change = |change: &Value| -> Vec<String> {
            let told = items(&change["attributes"]).filter(|it| it["cause"] == "volatile" || it["cause"] == "deferred");
            told.map(|it| format!("{} {} {}", change["address"], it["path"], it["cause"])).collect()
        };
        items(&report["changes"]).flat_map(of_change).collect()
    };
    on_every_scenario(|folder, _| {
        let names = ["plan.txt", "plan.012.txt", "plan.tofu.txt"].into_iter();
        let texts: Vec<&str> = names.filter(|name| folder.join(name).exists()).collect();
        let known = causes(texts.first().map(|_| with_config(folder))?);
        let guessed = texts.iter().flat_map(|name| causes(explain(folder, &[name, "--no-config"])));
        Some(guessed.filter(|guess| !known.contains(guess)).collect())
    });
}

#[test]
fn deferred_documents_are_predicted() {
    on_every_scenario(|folder, expect| {
        let mut misses = Vec::new();
        for (address, applied) in &expect.explain.as_ref()?.predicts {
            let applied = applied
                .as_ref()
                .map(|name| serde_json::from_slice::<Value>(&std::fs::read(folder.join(name)).unwrap()).unwrap());
            for plan in ["plan.json", "plan.txt"] {
                let report = explain(folder, &[plan, "--no-config"]);
                let got =
                    &items(&report["changes"]).find(|change| change["address"] == *address).unwrap()["prediction"];
                if got["certain"] != applied.is_some()
                    || applied.as_ref().is_some_and(|applied| *applied != got["document"])
                {
                    misses.push(format!("{plan} predicts {address} as {got}"));
                }
            }
        }
        Some(misses)
    });
}

#[test]
fn check_finds_each_trap_and_nothing_else() {
    on_every_scenario(|folder, expect| {
        let check = expect.check.as_ref()?;
        let report = whyplan(folder, &["check", "config", "--format", "json"]).json();
        let counts = |finding: &&Value| {
            is_loud(finding) || ["deferred-read", "fragile-index"].iter().any(|rule| finding["rule"] == *rule)
        };
        let findings: Vec<&Value> = items(&report["findings"]).filter(counts).collect();
        let mut misses = missed_findings(expect, &findings);
        for finding in findings {
            let must_be_silent = check.silent.iter().any(|rule| finding["rule"] == rule.0);
            let is_unexpected =
                check.finds.as_ref().is_some_and(|finds| finds.iter().all(|want| finding["rule"] != want.rule.0));
            if must_be_silent || (is_loud(finding) && is_unexpected) {
                misses.push(format!("false alarm: {}", finding["message"]));
            }
        }
        Some(misses)
    });
}

#[test]
fn a_failed_plan_is_explained_and_exits_1() {
    on_every_scenario(|folder, expect| {
        if !folder.join("error.txt").exists() {
            return None;
        }
        let run = whyplan(folder, &["error.txt", "--config", "config", "--format", "json"]);
        assert_eq!(run.status, 1);
        Some(missed_findings(expect, &items(&run.json()["findings"]).collect::<Vec<_>>()))
    });
}

fn is_lost(want: &Grant, report: &Value) -> bool {
    items(&report["access"]).any(|row| {
        row["effect"] != "gains"
            && row["principal"].as_str().unwrap().contains(&want.principal)
            && row["grant"].as_str().unwrap().contains(&want.grant)
            && want.outside_state.is_none_or(|outside| row["outside_state"] == outside)
    })
}

#[test]
fn losses_are_named_and_none_is_invented() {
    on_every_scenario(|folder, expect| {
        let explain = expect.explain.as_ref()?;
        if explain.loses.is_none() && explain.keeps.is_empty() {
            return None;
        }
        let report = with_config(folder);
        let mut misses = Vec::new();
        for want in explain.loses.iter().flatten().filter(|want| !is_lost(want, &report)) {
            misses.push(format!("missed the loss {want:?}"));
        }
        for want in explain.keeps.iter().filter(|want| is_lost(want, &report)) {
            misses.push(format!("invented the loss {want:?}"));
        }
        if explain.loses.as_ref().is_some_and(Vec::is_empty) {
            let certain = items(&report["access"]).filter(|row| row["effect"] == "loses");
            misses.extend(certain.map(|row| format!("invented the loss {row}")));
        }
        Some(misses)
    });
}

#[test]
fn hazards_fire_only_where_they_should() {
    on_every_scenario(|folder, expect| {
        let hazards = &expect.explain.as_ref()?.hazards;
        if hazards.is_empty() {
            return None;
        }
        let report = with_config(folder);
        let fired = |rule: &str| items(&report["findings"]).any(|finding| finding["rule"] == rule && is_loud(finding));
        let wrong = hazards.iter().filter(|(rule, fires)| **fires != fired(&rule.0));
        Some(wrong.map(|(rule, fires)| format!("{} should be {fires}", rule.0)).collect())
    });
}

#[test]
fn no_format_prints_the_secret() {
    on_every_scenario(|folder, expect| {
        let secret = expect.never_prints.as_ref()?;
        let plan = std::fs::read_to_string(folder.join("plan.json")).unwrap();
        assert!(plan.contains(secret), "the plan does not hold the secret, so this would prove nothing");
        let mut leaks = Vec::new();
        for format in ["text", "json", "markdown", "sarif", "github", "html"] {
            for config in ["--no-config", "--config=config"] {
                let run = whyplan(folder, &["plan.json", config, "--format", format]);
                assert_eq!(run.status, 0, "{}", run.stderr);
                if run.stdout.contains(secret) || run.stderr.contains(secret) {
                    leaks.push(format!("--format {format} {config} prints the secret"));
                }
            }
        }
        Some(leaks)
    });
}
