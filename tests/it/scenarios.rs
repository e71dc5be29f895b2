//! Every recorded scenario against its `expect.json`.

use std::path::Path;

use serde_json::Value;

use crate::support::{piped, scenarios, whyplan};

/// Causes that need the state before refresh or a lookup's result, which plan text leaves out.
const HIDDEN_IN_TEXT: [&str; 2] = ["drift", "lookup"];

/// Runs a check on every scenario and fails with all the misses at once. The check returns `None` to skip one.
fn on_every_scenario(check: impl Fn(&Path, &Value) -> Option<Vec<String>>) {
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

fn wrong_causes(expect: &Value, report: &Value, is_excused: impl Fn(&str, &str) -> bool) -> Option<Vec<String>> {
    let miss = |(address, want): (&String, &Value)| {
        let change = items(&report["changes"]).find(|change| change["address"] == **address);
        let got = change.and_then(|change| change["cause"].as_str()).unwrap_or("no change");
        (want != got && !is_excused(want.as_str().unwrap(), got)).then(|| format!("{address} is {got}, not {want}"))
    };
    Some(expect["explain"]["causes"].as_object()?.iter().filter_map(miss).collect())
}

fn is_loud(finding: &Value) -> bool {
    finding["severity"] != "note"
}

fn is_at(finding: &Value, want: &Value) -> bool {
    let without_keys = |address: &str| regex::Regex::new(r"\[[^\]]*\]").unwrap().replace_all(address, "").into_owned();
    let names = |at: &Value| {
        at["address"] == want["address"] || want["address"] == without_keys(at["address"].as_str().unwrap())
    };
    finding["rule"] == want["rule"] && items(&finding["locations"]).any(names)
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

#[test]
fn causes_from_json_and_config() {
    on_every_scenario(|folder, expect| {
        expect["explain"]["causes"].as_object()?;
        wrong_causes(expect, &with_config(folder), |_, _| false)
    });
}

#[test]
fn causes_from_json_alone() {
    on_every_scenario(|folder, expect| {
        let report = folder.join("plan.json").exists().then(|| explain(folder, &["plan.json", "--no-config"]))?;
        wrong_causes(expect, &report, |_, _| false)
    });
}

#[test]
fn causes_from_text_piped_in_the_configs_folder() {
    on_every_scenario(|folder, expect| {
        let text = std::fs::read(folder.join("plan.txt")).ok()?;
        let report = piped(&folder.join("config"), &["--format", "json"], &text).json();
        wrong_causes(expect, &report, |want, _| HIDDEN_IN_TEXT.contains(&want))
    });
}

/// `edited` claims only that the config asks for another value, which is all that text can show of a hidden cause.
#[test]
fn text_alone_gives_no_wrong_cause() {
    on_every_scenario(|folder, expect| {
        let report = folder.join("plan.txt").exists().then(|| explain(folder, &["plan.txt", "--no-config"]))?;
        let is_vaguer =
            |want: &str, got: &str| matches!((want, got), (_, "edited" | "unexplained") | ("two-owners", "drift"));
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
        for (address, applied) in expect["explain"]["predicts"].as_object()? {
            let applied = applied
                .as_str()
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
        let check = expect.get("check")?;
        let report = whyplan(folder, &["check", "config", "--format", "json"]).json();
        let counts = |finding: &&Value| {
            is_loud(finding) || ["deferred-read", "fragile-index"].iter().any(|rule| finding["rule"] == *rule)
        };
        let findings: Vec<&Value> = items(&report["findings"]).filter(counts).collect();
        let missed = items(&check["finds"]).filter(|want| !findings.iter().any(|finding| is_at(finding, want)));
        let is_false = |finding: &&&Value| {
            let is_unexpected =
                check["finds"].is_array() && !items(&check["finds"]).any(|want| want["rule"] == finding["rule"]);
            items(&check["silent"]).any(|rule| *rule == finding["rule"]) || (is_loud(finding) && is_unexpected)
        };
        let false_alarms =
            findings.iter().filter(is_false).map(|finding| format!("false alarm: {}", finding["message"]));
        Some(missed.map(|want| format!("missed {want}")).chain(false_alarms).collect())
    });
}

#[test]
fn a_failed_plan_is_explained_and_exits_1() {
    on_every_scenario(|folder, expect| {
        let run = folder
            .join("error.txt")
            .exists()
            .then(|| whyplan(folder, &["error.txt", "--config", "config", "--format", "json"]))?;
        assert_eq!(run.status, 1);
        let report = run.json();
        let missed = items(&expect["check"]["finds"])
            .filter(|want| !items(&report["findings"]).any(|finding| is_at(finding, want)));
        Some(missed.map(|want| format!("missed {want}")).collect())
    });
}

#[test]
fn losses_are_named_and_none_is_invented() {
    on_every_scenario(|folder, expect| {
        let loses = expect["explain"]["loses"].as_array()?;
        let report = with_config(folder);
        let is_lost = |want: &Value| {
            items(&report["access"]).any(|row| {
                let holds = |field: &str| row[field].as_str().unwrap().contains(want[field].as_str().unwrap());
                let is_marked = want.get("outside_state").is_none_or(|outside| *outside == row["outside_state"]);
                row["effect"] != "gains" && holds("principal") && holds("grant") && is_marked
            })
        };
        let missed = loses.iter().filter(|want| !is_lost(want)).map(|want| format!("missed the loss {want}"));
        let certain = items(&report["access"]).filter(|row| loses.is_empty() && row["effect"] == "loses");
        let invented = items(&expect["explain"]["keeps"]).filter(|want| is_lost(want)).chain(certain);
        Some(missed.chain(invented.map(|row| format!("invented the loss {row}"))).collect())
    });
}

#[test]
fn hazards_fire_only_where_they_should() {
    on_every_scenario(|folder, expect| {
        let hazards = expect["explain"]["hazards"].as_object()?;
        let report = with_config(folder);
        let fired = |rule: &str| items(&report["findings"]).any(|finding| finding["rule"] == rule && is_loud(finding));
        let wrong = hazards.iter().filter(|(rule, fires)| **fires != fired(rule));
        Some(wrong.map(|(rule, fires)| format!("{rule} should be {fires}")).collect())
    });
}
