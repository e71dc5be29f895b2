//! Renders the `json` of an `aws_iam_policy_document` data source. Each detail here was observed in the real provider:
//! see lab/policy-documents.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::values::{argument, as_string, non_null_items, null_if_blank, object_without_nulls, sorted_descending};
use crate::value::{Term, Text, Value};

const DEFAULT_VERSION: &str = "2012-10-17";

/// Merges the source documents, the `statement` blocks and the override documents, in that order.
///
/// An unknown or sensitive argument stays in its place, and one that hides whole statements stands among the statements.
pub fn render(arguments: &Value) -> Value {
    let mut document = MergedDocument::default();
    document.add_documents(argument(arguments, "source_json"));
    document.add_documents(argument(arguments, "source_policy_documents"));

    let version = argument(arguments, "version");
    document.keep_latest_version(if version.is_blank() { DEFAULT_VERSION.into() } else { version.clone() });
    document.set_id(argument(arguments, "policy_id"));
    for block in non_null_items(argument(arguments, "statement")) {
        document.add_statement(statement_from_block(block));
    }

    document.add_documents(argument(arguments, "override_policy_documents"));
    document.add_documents(argument(arguments, "override_json"));
    object_without_nulls([
        ("Version", document.version),
        ("Id", document.id),
        ("Statement", null_if_blank(&Value::list(document.statements))),
    ])
}

#[derive(Default)]
struct MergedDocument {
    version: Value,
    id: Value,
    statements: Vec<Value>,
    position_by_sid: FxHashMap<Text, usize>,
}

impl MergedDocument {
    /// Adds a string of JSON, or a list of them.
    fn add_documents(&mut self, sources: &Value) {
        for source in non_null_items(sources).filter(|source| !source.is_blank()) {
            match source.embedded_json() {
                Some(document) => self.add_document(&document),
                None if source.as_str().is_some() => self.add_statement(Value::opaque()),
                None => self.add_statement(source.clone()),
            }
        }
    }

    fn add_document(&mut self, document: &Value) {
        self.keep_latest_version(field(document, "Version").clone());
        self.set_id(field(document, "Id"));
        for statement in non_null_items(field(document, "Statement")) {
            self.add_statement(statement_from_json(statement));
        }
    }

    fn keep_latest_version(&mut self, version: Value) {
        if version > self.version {
            self.version = version;
        }
    }

    fn set_id(&mut self, id: &Value) {
        if !id.is_blank() {
            self.id = id.clone();
        }
    }

    /// A statement takes the place of an earlier one with its Sid.
    fn add_statement(&mut self, statement: Value) {
        let end = self.statements.len();
        let position = match statement.get("Sid").as_str() {
            Some(sid) => *self.position_by_sid.entry(sid.into()).or_insert(end),
            None => end,
        };
        match self.statements.get_mut(position) {
            Some(earlier) => *earlier = statement,
            None => self.statements.push(statement),
        }
    }
}

/// A block that is unknown or sensitive as a whole stands for its statement.
fn statement_from_block(block: &Value) -> Value {
    if block.as_map().is_none() {
        return block.clone();
    }
    let effect = argument(block, "effect");
    object_without_nulls([
        ("Sid", null_if_blank(argument(block, "sid"))),
        ("Effect", if effect.is_blank() { "Allow".into() } else { effect.clone() }),
        ("Action", string_set(argument(block, "actions"), Value::clone)),
        ("NotAction", string_set(argument(block, "not_actions"), Value::clone)),
        ("Resource", string_set(argument(block, "resources"), with_policy_variables)),
        ("NotResource", string_set(argument(block, "not_resources"), with_policy_variables)),
        ("Principal", principals_from_blocks(argument(block, "principals"))),
        ("NotPrincipal", principals_from_blocks(argument(block, "not_principals"))),
        ("Condition", conditions_from_blocks(argument(block, "condition"))),
    ])
}

/// The provider sorts a set first, and rewrites each of its strings afterwards.
fn string_set(set: &Value, rewrite: fn(&Value) -> Value) -> Value {
    let items = sorted_descending(non_null_items(set).cloned());
    if items.is_empty() { Value::Null } else { single_or_list(items.iter().map(rewrite).collect()) }
}

/// Blocks of one type are joined. The provider's order among such blocks follows a hash, and is not reproduced.
fn principals_from_blocks(blocks: &Value) -> Value {
    let mut by_type: BTreeMap<Text, Vec<Value>> = BTreeMap::new();
    for block in non_null_items(blocks) {
        let Some(principal_type) = block.get("type").to_text() else { return unreadable_element(block) };
        let identifiers = non_null_items(argument(block, "identifiers")).map(with_policy_variables);
        by_type.entry(principal_type).or_default().extend(sorted_descending(identifiers));
    }
    principal_element(by_type.into_iter().map(|(name, identifiers)| (name, single_or_list(identifiers))).collect())
}

/// The provider writes `{"*": "*"}` as `"*"`.
fn principal_element(by_type: Vec<(Text, Value)>) -> Value {
    match by_type.as_slice() {
        [] => Value::Null,
        [(principal_type, anyone)] if principal_type == "*" && anyone.as_str() == Some("*") => anyone.clone(),
        _ => Value::map(by_type),
    }
}

fn conditions_from_blocks(blocks: &Value) -> Value {
    let mut conditions = ConditionElement::default();
    for block in non_null_items(blocks) {
        let (Some(test), Some(key)) = (block.get("test").to_text(), block.get("variable").to_text()) else {
            return unreadable_element(block);
        };
        conditions.add(test, key, non_null_items(argument(block, "values")).map(with_policy_variables));
    }
    conditions.render()
}

/// The values of a statement's conditions, by test and then by key.
#[derive(Default)]
struct ConditionElement(BTreeMap<Text, BTreeMap<Text, Vec<Value>>>);

impl ConditionElement {
    fn add(&mut self, test: Text, key: Text, values: impl Iterator<Item = Value>) {
        self.0.entry(test).or_default().entry(key).or_default().extend(values);
    }

    fn render(self) -> Value {
        let mut by_test = Vec::new();
        for (test, by_key) in self.0 {
            by_test.push((test, Value::map(by_key.into_iter().map(|(key, values)| (key, single_or_list(values))))));
        }
        null_if_blank(&Value::map(by_test))
    }
}

/// A statement of a source or override document. Keys that the provider does not know are dropped.
fn statement_from_json(statement: &Value) -> Value {
    if statement.as_map().is_none() {
        return statement.clone();
    }
    object_without_nulls([
        ("Sid", null_if_blank(field(statement, "Sid"))),
        ("Effect", null_if_blank(field(statement, "Effect"))),
        ("Action", field(statement, "Action").clone()),
        ("NotAction", field(statement, "NotAction").clone()),
        ("Resource", field(statement, "Resource").clone()),
        ("NotResource", field(statement, "NotResource").clone()),
        ("Principal", principals_from_json(field(statement, "Principal"))),
        ("NotPrincipal", principals_from_json(field(statement, "NotPrincipal"))),
        ("Condition", conditions_from_json(field(statement, "Condition"))),
    ])
}

fn principals_from_json(element: &Value) -> Value {
    let Some(written) = element.as_map() else { return element.clone() };
    let mut by_type = Vec::new();
    for (principal_type, identifiers) in written.iter() {
        let sorted = match identifiers.as_items() {
            Some(items) => Value::list(sorted_descending(items.iter().cloned())),
            None => identifiers.clone(),
        };
        by_type.push((principal_type.clone(), sorted));
    }
    principal_element(by_type)
}

fn conditions_from_json(element: &Value) -> Value {
    let Some(by_test) = element.as_map() else { return element.clone() };
    let mut conditions = ConditionElement::default();
    for (test, by_key) in by_test.iter() {
        let Some(by_key) = by_key.as_map() else { return element.clone() };
        // The provider silently drops a condition whose value is a bare number.
        for (key, values) in by_key.iter().filter(|(_, values)| !matches!(values, Value::Number(_))) {
            conditions.add(test.clone(), key.clone(), non_null_items(values).map(as_string));
        }
    }
    conditions.render()
}

/// The provider reads a document's keys in any case.
fn field<'a>(object: &'a Value, name: &str) -> &'a Value {
    let entry = object.as_map().and_then(|map| map.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)));
    entry.map_or(Value::null(), |(_, value)| value)
}

/// What stands for an element whose keys cannot be seen: the secret that hides them, or else an unknown.
fn unreadable_element(block: &Value) -> Value {
    let secret = std::iter::once(block).chain(block.children()).find(|part| matches!(part, Value::Secret(_)));
    secret.cloned().unwrap_or_else(Value::after_apply)
}

/// The provider writes a list of one as its only element.
fn single_or_list(items: Vec<Value>) -> Value {
    match items.as_slice() {
        [only] => only.clone(),
        _ => Value::list(items),
    }
}

/// `&{` is the data source's spelling of a policy variable, since `${` is taken by HCL.
fn with_policy_variables(value: &Value) -> Value {
    if let Some(Term::Concat(pieces)) = value.as_unknown().map(|unknown| unknown.term()) {
        return Value::concat(pieces.iter().map(with_policy_variables));
    }
    value.to_text().map_or_else(|| value.clone(), |text| text.replace("&{", "${").into())
}
