//! The text and the JSON of one real plan must agree wherever the text shows a value.

use super::*;
use crate::model::{Action, Drift};
use crate::value::Value;

/// Whether a value from text says nothing that the JSON contradicts, and leaves out nothing without saying so.
fn agrees(text: &Value, json: &Value) -> bool {
    let is_empty = |value: &Value| value.is_blank() || matches!(value.bare().as_str(), "false" | "0");
    match (text, json) {
        _ if text.is_hidden() || (text.is_blank() && json.is_blank()) => true,
        (_, Value::Secret(_)) | (Value::Secret(_), Value::Unknown(_)) => true,
        (Value::Secret(_), _) => json.is_blank(),
        (Value::Json(_) | Value::String(_), Value::String(plain)) => {
            match (text.embedded_json(), json.embedded_json()) {
                (Some(text), Some(json)) => agrees(&text, &json),
                _ => text.bare().trim() == plain.trim() || !plain.is_ascii(),
            }
        }
        (Value::Map(a), Value::Map(b)) => a.keys_of_both(b).all(|key| agrees(text.get(key), json.get(key))),
        // Text does not tell a single block from a list of one.
        (Value::List(blocks), Value::Map(_)) => blocks.first().is_some_and(|block| agrees(block, json)),
        (Value::List(a), Value::List(b)) => {
            let shown: Vec<_> = a.iter().filter(|item| !item.is_hidden()).collect();
            (a.len() == b.len() || shown.len() < a.len())
                && shown.iter().all(|item| b.iter().any(|other| agrees(item, other)))
        }
        // Older versions show an unknown block as a block of unknowns.
        (Value::List(_), Value::Unknown(_)) => text.has_unknown() || text.is_blank(),
        // Terraform 1.5 rounds long numbers in its text.
        (Value::Number(a), Value::Number(b)) => a.as_str().parse::<f64>() == b.as_str().parse(),
        (Value::Null, _) => is_empty(json),
        _ => text == json,
    }
}

fn forcing(planned: &Planned) -> Vec<&str> {
    let mut names: Vec<_> = planned.replace_paths.iter().filter_map(|path| path.attribute()).collect();
    names.sort_unstable();
    names.dedup();
    names
}

fn differences(text: &Model, json: &Model) -> Vec<String> {
    let mut found = Vec::new();
    let mut expect = |holds: bool, what: String| found.extend((!holds).then_some(what));
    let has_reasons = !info(json).version.as_deref().unwrap_or_default().starts_with("0.");
    let shown = |model: &Model| {
        let changes = model.changes().map(|(_, i, p)| format!("{} {:?} {:?}", i.address, p.deposed, p.action));
        changes.collect::<std::collections::BTreeSet<_>>()
    };
    expect(shown(text) == shown(json), format!("{:?}", shown(text).symmetric_difference(&shown(json))));
    for (_, instance) in text.instances() {
        let (address, a) = (&instance.address, instance.planned.as_ref().unwrap());
        let twins = json.instances().filter(|(_, twin)| twin.address == *address);
        let Some(b) = twins.filter_map(|(_, twin)| twin.planned.as_ref()).find(|b| b.deposed == a.deposed) else {
            expect(address.is_data(), format!("{address} is not in the JSON"));
            continue;
        };
        let mut sides = vec![("after", &a.after, &b.after)];
        sides.extend((a.action != Action::Read).then_some(("before", &a.before, &b.before)));
        match (&a.drift, &b.drift) {
            (Some(Drift::Changed { saved: a }), Some(Drift::Changed { saved: b }))
            | (Some(Drift::Deleted { saved: a }), Some(Drift::Deleted { saved: b })) => sides.push(("saved", a, b)),
            (drift, _) => expect(drift.is_none(), format!("{address} drifts only in the text")),
        }
        for (side, a, b) in sides {
            expect(agrees(a, b), format!("{address} {side}:\n  {a:?}\n  {b:?}"));
        }
        expect(a.moved_from == b.moved_from && a.imported.is_some() == b.imported.is_some(), format!("{address} move"));
        if has_reasons && a.action != Action::Forget {
            expect(a.reason == b.reason, format!("{address}: {:?} against {:?}", a.reason, b.reason));
            // Terraform marks no heredoc of a dynamic type, and no block that is hidden.
            let is_part = forcing(a).iter().all(|name| forcing(b).contains(name));
            expect(is_part, format!("{address}: forced by {:?} against {:?}", forcing(a), forcing(b)));
            expect(
                forcing(a).is_empty() == forcing(b).is_empty() || forcing(b) == ["triggers_replace"],
                format!("{address} is not forced"),
            );
        }
    }
    for (a, b) in info(text).outputs.iter().zip(&info(json).outputs) {
        expect(a.name == b.name && agrees(&a.before, &b.before) && agrees(&a.after, &b.after), format!("{a:?}\n{b:?}"));
    }
    expect(info(text).outputs.len() == info(json).outputs.len(), "outputs".into());
    found
}

#[test]
fn text_and_json_agree() {
    let mut failures = Vec::new();
    for path in recorded() {
        let text = read_one(&std::fs::read_to_string(&path).unwrap());
        let mut found: Vec<_> = unread(&text).iter().map(|line| format!("unread: {line}")).collect();
        found.extend((!info(&text).is_complete()).then(|| "not complete".into()));
        if let Ok(json) = std::fs::read_to_string(path.with_extension("json")) {
            found.extend(differences(&text, &read_one(&json)));
        }
        failures.extend(found.iter().map(|failure| format!("{}: {failure}", path.display())));
    }
    assert!(recorded().len() > 50);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
