//! Renders policy data sources from their arguments. Each rule for AWS was observed: see lab/policy-documents.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::normal::one_or_many;
use crate::value::{Term, Text, Value};

const DEFAULT_VERSION: &str = "2012-10-17";

/// How a data source builds a policy from its arguments, if it does.
pub fn renderer(data_source: &str) -> Option<fn(&Value) -> Value> {
    match data_source {
        "data.aws_iam_policy_document" => Some(render_document),
        "data.google_iam_policy" => Some(render_bindings),
        _ => None,
    }
}

/// Whether this attribute of such a data source holds the policy.
pub fn is_document(attribute: &str) -> bool {
    matches!(attribute, "json" | "minified_json" | "policy_data")
}

/// Google's policy. Its audit settings grant nothing, and stand as an unknown where there are any.
fn render_bindings(arguments: &Value) -> Value {
    let binding = |block: &Value| {
        let condition = present(argument(block, "condition")).next().map_or(Value::Null, |condition| {
            without_nulls(
                ["description", "expression", "title"].map(|name| (name, unless_blank(argument(condition, name)))),
            )
        });
        let mut members = descending(present(argument(block, "members")).cloned());
        members.reverse();
        without_nulls([
            ("role", block.get("role").clone()),
            ("members", Value::list(members)),
            ("condition", condition),
        ])
    };
    let mut bindings: Vec<_> = present(argument(arguments, "binding")).map(binding).collect();
    bindings.sort_by(|a, b| a.get("role").cmp(b.get("role")));
    let audit = present(argument(arguments, "audit_config")).next().map_or(Value::Null, |_| Value::after_apply());
    without_nulls([("bindings", unless_blank(&Value::list(bindings))), ("auditConfigs", audit)])
}

/// The document that the data source's `json` will hold. An unknown or sensitive argument stays in its place, and
/// one that hides whole statements stands among the statements.
pub(super) fn render_document(arguments: &Value) -> Value {
    let documents = |names: [&'static str; 2]| names.into_iter().flat_map(|name| present(argument(arguments, name)));
    let mut merged = Merged::default();
    documents(["source_json", "source_policy_documents"]).for_each(|source| merged.add_document(source));

    let version = argument(arguments, "version");
    merged.add_version(if version.is_blank() { DEFAULT_VERSION.into() } else { version.clone() });
    merged.set_id(argument(arguments, "policy_id"));
    for block in present(argument(arguments, "statement")) {
        merged.add_statement(if block.as_map().is_some() { own_statement(block) } else { block.clone() });
    }

    documents(["override_policy_documents", "override_json"]).for_each(|source| merged.add_document(source));
    let statements = if merged.statements.is_empty() { Value::Null } else { Value::list(merged.statements) };
    without_nulls([("Version", merged.version), ("Id", merged.id), ("Statement", statements)])
}

#[derive(Default)]
struct Merged {
    version: Value,
    id: Value,
    statements: Vec<Value>,
    by_sid: FxHashMap<Text, usize>,
}

impl Merged {
    fn add_document(&mut self, source: &Value) {
        if source.is_blank() {
            return;
        }
        let Some(document) = source.embedded_json() else {
            return self.add_statement(if source.as_str().is_some() { Value::opaque() } else { source.clone() });
        };
        self.add_version(field(&document, "Version").clone());
        self.set_id(field(&document, "Id"));
        for statement in present(field(&document, "Statement")) {
            self.add_statement(if statement.as_map().is_some() {
                copied_statement(statement)
            } else {
                statement.clone()
            });
        }
    }

    /// The latest version wins.
    fn add_version(&mut self, version: Value) {
        self.version = version.max(std::mem::take(&mut self.version));
    }

    fn set_id(&mut self, id: &Value) {
        if !id.is_blank() {
            self.id = id.clone();
        }
    }

    /// A statement takes the place of an earlier one with its Sid.
    fn add_statement(&mut self, statement: Value) {
        let next = self.statements.len();
        let sid = statement.get("Sid").as_str();
        let index = sid.map_or(next, |sid| *self.by_sid.entry(sid.into()).or_insert(next));
        match self.statements.get_mut(index) {
            Some(earlier) => *earlier = statement,
            None => self.statements.push(statement),
        }
    }
}

fn own_statement(block: &Value) -> Value {
    let get = |name| argument(block, name);
    let set = |name, replace: fn(&Value) -> Value| match descending(present(get(name)).cloned()) {
        items if items.is_empty() => Value::Null,
        items => one_as_string(items.iter().map(replace).collect()),
    };
    without_nulls([
        ("Sid", unless_blank(get("sid"))),
        ("Effect", if get("effect").is_blank() { "Allow".into() } else { get("effect").clone() }),
        ("Action", set("actions", Value::clone)),
        ("NotAction", set("not_actions", Value::clone)),
        ("Resource", set("resources", with_variables)),
        ("NotResource", set("not_resources", with_variables)),
        ("Principal", own_principals(get("principals"))),
        ("NotPrincipal", own_principals(get("not_principals"))),
        ("Condition", own_conditions(get("condition"))),
    ])
}

/// Blocks of one type are joined. The provider's order among such blocks follows a hash, and is not reproduced.
fn own_principals(blocks: &Value) -> Value {
    let mut types: BTreeMap<Text, Vec<Value>> = BTreeMap::new();
    for block in present(blocks) {
        let Some(kind) = block.get("type").to_text() else { return unseen_part(block) };
        let identifiers = descending(present(argument(block, "identifiers")).map(with_variables));
        types.entry(kind).or_default().extend(identifiers);
    }
    principals(types.into_iter().map(|(kind, identifiers)| (kind, one_as_string(identifiers))).collect())
}

fn principals(types: Vec<(Text, Value)>) -> Value {
    match types.as_slice() {
        [] => Value::Null,
        [(kind, anyone)] if kind == "*" && anyone.as_str() == Some("*") => anyone.clone(),
        _ => Value::map(types),
    }
}

fn own_conditions(blocks: &Value) -> Value {
    let mut conditions = Conditions::default();
    for block in present(blocks) {
        let (Some(test), Some(key)) = (block.get("test").to_text(), block.get("variable").to_text()) else {
            return unseen_part(block);
        };
        conditions.add(test, key, present(argument(block, "values")).map(with_variables));
    }
    conditions.render()
}

#[derive(Default)]
struct Conditions(BTreeMap<Text, BTreeMap<Text, Vec<Value>>>);

impl Conditions {
    fn add(&mut self, test: Text, key: Text, values: impl Iterator<Item = Value>) {
        self.0.entry(test).or_default().entry(key).or_default().extend(values);
    }

    fn render(self) -> Value {
        let keys = |keys: BTreeMap<_, _>| Value::map(keys.into_iter().map(|(key, all)| (key, one_as_string(all))));
        unless_blank(&Value::map(self.0.into_iter().map(|(test, by_key)| (test, keys(by_key)))))
    }
}

/// A statement of a source or override document. Keys that the provider does not know are dropped.
fn copied_statement(statement: &Value) -> Value {
    let get = |name| field(statement, name);
    let texts = ["Sid", "Effect"].map(|name| (name, unless_blank(get(name))));
    let lists = ["Action", "NotAction", "Resource", "NotResource"].map(|name| (name, get(name).clone()));
    let principals = ["Principal", "NotPrincipal"].map(|name| (name, copied_principals(get(name))));
    let conditions = [("Condition", copied_conditions(get("Condition")))];
    without_nulls(texts.into_iter().chain(lists).chain(principals).chain(conditions))
}

fn copied_principals(value: &Value) -> Value {
    let Some(types) = value.as_map() else { return value.clone() };
    let sorted = |ids: &Value| ids.as_items().map_or(ids.clone(), |ids| Value::list(descending(ids.iter().cloned())));
    principals(types.iter().map(|(kind, identifiers)| (kind.clone(), sorted(identifiers))).collect())
}

fn copied_conditions(value: &Value) -> Value {
    let Some(tests) = value.as_map() else { return value.clone() };
    let mut conditions = Conditions::default();
    for (test, keys) in tests.iter() {
        let Some(keys) = keys.as_map() else { return value.clone() };
        // The provider silently drops a condition whose value is a bare number.
        for (key, values) in keys.iter().filter(|(_, values)| !matches!(values, Value::Number(_))) {
            conditions.add(test.clone(), key.clone(), present(values).map(as_string));
        }
    }
    conditions.render()
}

/// A text plan hides nothing of a data source but empty strings.
fn argument<'a>(block: &'a Value, name: &str) -> &'a Value {
    Some(block.get(name)).filter(|value| !value.is_hidden()).unwrap_or(Value::null())
}

/// The provider reads a document's keys in any case.
fn field<'a>(document: &'a Value, name: &str) -> &'a Value {
    let entry = document.as_map().and_then(|map| map.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)));
    entry.map_or(Value::null(), |(_, value)| value)
}

fn present(value: &Value) -> impl Iterator<Item = &Value> {
    one_or_many(value).iter().filter(|item| !item.is_null())
}

fn unless_blank(value: &Value) -> Value {
    if value.is_blank() { Value::Null } else { value.clone() }
}

fn without_nulls<'a>(entries: impl IntoIterator<Item = (&'a str, Value)>) -> Value {
    Value::map(entries.into_iter().filter(|(_, value)| !value.is_null()))
}

/// What stands for an element whose keys are not known.
fn unseen_part(block: &Value) -> Value {
    let secret = std::iter::once(block).chain(block.children()).find(|part| matches!(part, Value::Secret(_)));
    secret.cloned().unwrap_or_else(Value::after_apply)
}

fn as_string(value: &Value) -> Value {
    value.to_text().map_or_else(|| value.clone(), Value::String)
}

/// A set's strings from last to first, and then what is not known.
fn descending(items: impl Iterator<Item = Value>) -> Vec<Value> {
    let mut items: Vec<_> = items.map(|item| as_string(&item)).collect();
    items.sort_by(|a, b| b.as_str().cmp(&a.as_str()));
    items.dedup_by(|a, b| a == b && a.identifies());
    items
}

fn one_as_string(items: Vec<Value>) -> Value {
    <[Value; 1]>::try_from(items).map_or_else(Value::list, |[only]| only)
}

/// `&{` is the data source's spelling of a policy variable, since `${` is taken by HCL.
fn with_variables(value: &Value) -> Value {
    match value.as_unknown().map(|unknown| unknown.term()) {
        Some(Term::Concat(pieces)) => Value::concat(pieces.iter().map(with_variables)),
        _ => value.to_text().map_or_else(|| value.clone(), |text| text.replace("&{", "${").into()),
    }
}
