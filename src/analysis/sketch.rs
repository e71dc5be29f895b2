//! Builds plan JSON for tests from a short notation, with one line for each instance:
//!
//! ```text
//! + aws_sqs_queue.jobs {"name":"jobs","arn":"?"}
//! -/+ aws_iam_role.app {"name":"old"} {"name":"new"} needs aws_sqs_queue.jobs
//! ```
//!
//! A line is `ACTION ADDRESS [OBJECT [EDITS]] [needs BLOCK...]`.
//!
//! - `ACTION` is Terraform's symbol, or `=` for a no-op.
//! - An update or a replacement gives the old object, and then the attributes that differ in the new one. In a
//!   replacement, all of those but `id` force it.
//! - `"?"` is a value that is known after apply.
//! - `needs` lists the dependencies that the state records.

use serde_json::{Map, Value, json};

use crate::model::Model;
use crate::value::{Address, Secrets};

type Object = Map<String, Value>;

pub fn model(lines: &str) -> Model {
    crate::plan::read(json(lines), &mut Secrets::default()).unwrap().remove(0)
}

pub fn json(lines: &str) -> String {
    let lines: Vec<Line> = lines.lines().map(str::trim).filter(|line| !line.is_empty()).map(Line::parse).collect();
    let changes: Vec<Value> = lines.iter().map(Line::resource_change).collect();
    let state: Vec<Value> = lines.iter().filter(|line| line.is_in_state()).map(Line::state_resource).collect();
    let plan = json!({
        "format_version": "1.2",
        "terraform_version": "1.15.5",
        "resource_changes": changes,
        "prior_state": { "values": { "root_module": { "resources": state } } },
    });
    plan.to_string()
}

struct Line<'a> {
    actions: &'static [&'static str],
    address: Address,
    object: Object,
    edits: Object,
    dependencies: Vec<&'a str>,
}

impl<'a> Line<'a> {
    fn parse(line: &'a str) -> Line<'a> {
        let (line, dependencies) = line.split_once(" needs ").unwrap_or((line, ""));
        let mut fields = line.splitn(3, ' ');
        let actions: &[&str] = match fields.next().unwrap() {
            "+" => &["create"],
            "-" => &["delete"],
            "~" => &["update"],
            "-/+" => &["delete", "create"],
            "+/-" => &["create", "delete"],
            "<=" => &["read"],
            _ => &["no-op"],
        };
        let address = Address::parse(fields.next().unwrap()).unwrap();
        let mut objects =
            serde_json::Deserializer::from_str(fields.next().unwrap_or("{}")).into_iter().map(Result::unwrap);
        let object: Object = objects.next().unwrap();
        let edits = objects.next().unwrap_or_default();
        Line { actions, address, object, edits, dependencies: dependencies.split_whitespace().collect() }
    }

    fn is_in_state(&self) -> bool {
        !matches!(self.actions, ["create" | "read"])
    }

    /// The fields that an entry of the state and an entry of `resource_changes` have in common.
    fn header(&self) -> Value {
        json!({
            "address": self.address.as_str(),
            "mode": if self.address.is_data() { "data" } else { "managed" },
            "type": self.address.resource_type(),
            "name": self.address.name(),
        })
    }

    fn state_resource(&self) -> Value {
        let mut resource = self.header();
        resource["values"] = json!(self.object);
        resource["depends_on"] = json!(self.dependencies);
        resource
    }

    fn resource_change(&self) -> Value {
        let mut after = self.object.clone();
        after.extend(self.edits.clone());
        let unknown: Object =
            after.iter().filter(|(_, value)| *value == "?").map(|(name, _)| (name.clone(), json!(true))).collect();
        after.retain(|name, _| !unknown.contains_key(name));

        let is_replacement = self.actions.len() == 2;
        let forcing = self.edits.keys().filter(|name| is_replacement && *name != "id");
        let replace_paths: Vec<_> = forcing.map(|name| [name]).collect();

        let mut entry = self.header();
        entry["change"] = json!({
            "actions": self.actions,
            "before": if self.is_in_state() { json!(self.object) } else { Value::Null },
            "after": if self.actions == ["delete"] { Value::Null } else { json!(after) },
            "after_unknown": unknown,
            "replace_paths": replace_paths,
        });
        entry
    }
}
