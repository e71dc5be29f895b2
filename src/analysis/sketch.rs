//! Plan JSON from one line for each instance, for tests.
//!
//! A line is `ACTION ADDRESS [OBJECT [OBJECT]] [needs BLOCK...]`. The actions are Terraform's symbols and `=` for a
//! no-op. An update or a replacement gives the old object and then what differs in the new one; in a replacement, all
//! of that but the id forces it. `"?"` is a value that is known after apply.

use serde_json::{Map, Value, json};

use crate::model::Model;
use crate::value::{Address, Secrets};

pub fn model(lines: &str) -> Model {
    crate::plan::read(json(lines), &mut Secrets::default()).unwrap().remove(0)
}

pub fn json(lines: &str) -> String {
    let (mut changes, mut state) = (Vec::new(), Vec::new());
    for line in lines.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (line, needs) = line.split_once(" needs ").unwrap_or((line, ""));
        let mut words = line.splitn(3, ' ');
        let (symbol, address) = (words.next().unwrap(), Address::parse(words.next().unwrap()).unwrap());
        let mut objects =
            serde_json::Deserializer::from_str(words.next().unwrap_or("{}")).into_iter().map(Result::unwrap);
        let before: Map<String, Value> = objects.next().unwrap();
        let edits = objects.next().unwrap_or_default();
        let actions = match symbol {
            "+" => vec!["create"],
            "-" => vec!["delete"],
            "~" => vec!["update"],
            "-/+" => vec!["delete", "create"],
            "+/-" => vec!["create", "delete"],
            "<=" => vec!["read"],
            _ => vec!["no-op"],
        };
        let forcing: Vec<_> =
            edits.keys().filter(|name| actions.len() == 2 && *name != "id").map(|name| [name]).collect();
        let (unknown, after): (Map<_, _>, Map<_, _>) = Map::from_iter(before.clone().into_iter().chain(edits.clone()))
            .into_iter()
            .partition(|(_, value)| value == "?");
        let is_new = matches!(symbol, "+" | "<=");
        let mut entry = json!({
            "address": address.as_str(),
            "mode": if address.is_data() { "data" } else { "managed" },
            "type": address.resource_type(),
            "name": address.name(),
        });
        if !is_new {
            let mut resource = entry.clone();
            (resource["values"], resource["depends_on"]) =
                (json!(before), json!(Vec::from_iter(needs.split_whitespace())));
            state.push(resource);
        }
        entry["change"] = json!({
            "actions": actions,
            "before": (!is_new).then_some(&before),
            "after": (symbol != "-").then_some(after),
            "after_unknown": Map::from_iter(unknown.into_iter().map(|(name, _)| (name, json!(true)))),
            "replace_paths": forcing,
        });
        changes.push(entry);
    }
    let prior_state = json!({ "values": { "root_module": { "resources": state } } });
    json!({ "format_version": "1.2", "terraform_version": "1.15.5", "resource_changes": changes, "prior_state": prior_state }).to_string()
}
