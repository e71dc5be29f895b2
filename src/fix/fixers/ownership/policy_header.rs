//! What a policy says outside its statements, and what the merge of several policies must say there.

use crate::analysis::{keys, names};
use crate::fix::Fix;
use crate::fix::edit::literal;
use crate::fix::fixers::origins::Origins;
use crate::fix::site::Site;
use crate::model::Model;
use crate::syntax::{Expr, ExprKind};
use crate::value::{Text, Value};

/// The only version in which `${aws:username}` is a variable. In the older one, which is the default, it is text.
pub const CURRENT_VERSION: &str = "2012-10-17";

#[derive(Clone, PartialEq, Eq)]
pub struct Header {
    pub version: Option<Text>,
    pub id: Option<Text>,
}

/// One block's policy.
pub struct Document {
    /// The block's name.
    name: String,
    /// `None` unless it is the same for every instance and in every run.
    pub header: Option<Header>,
    /// Whether its statements may hold `${`.
    may_have_variables: bool,
    /// Those of all its instances.
    pub sids: Vec<Value>,
}

impl Document {
    pub fn read<'a>(site: Site<'a>, argument: &str, policy: &'a Expr) -> Document {
        let model = site.cx.model;
        let instances = model.of_block(&site.symbol(&site.name())).iter();
        let values: Vec<&Value> =
            instances.filter_map(|&id| Some(model[id].declared.as_ref()?.get(argument))).collect();
        let headers: Vec<Option<Header>> = values.iter().map(|value| header(model, value)).collect();
        let is_constant = Origins::of(site, policy).input.is_none();
        let is_alike = headers.windows(2).all(|pair| pair.first() == pair.last());
        let mut header = None;
        if is_alike && (is_constant || has_fixed_header(site, policy)) {
            header = headers.into_iter().next().flatten();
        }
        let has_variable = |value: &&Value| data_source(model, value).is_some() || holds_variable(value);
        Document {
            name: site.name(),
            header,
            may_have_variables: !is_constant || values.iter().any(has_variable),
            sids: values.iter().flat_map(|value| sids(model, value)).collect(),
        }
    }
}

impl Header {
    fn is_current(&self) -> bool {
        self.version.as_deref() == Some(CURRENT_VERSION)
    }

    /// The header under which every statement means what it did. The policy that is kept comes first.
    pub fn merged(fix: &mut Fix, documents: &[Document]) -> Header {
        let is_current = documents.iter().any(|document| document.header.as_ref().is_none_or(Header::is_current));
        let mut merged = Header { version: None, id: None };
        for Document { name, header, may_have_variables, .. } in documents {
            let Some(header) = header else {
                fix.risk(format!("The `Version` and `Id` in `{name}` are not certain, and the merge sets its own."));
                continue;
            };
            if is_current && !header.is_current() && *may_have_variables {
                fix.risk(format!(
                    "`{name}` has an older `Version`, in which `${{...}}` is plain text. The merge makes it a variable."
                ));
            }
            if merged.id.is_some() && header.id.is_some() && merged.id != header.id {
                fix.notes.push(format!("A policy has one `Id`, so that of `{name}` is dropped. It grants nothing."));
            }
            merged.version = merged.version.or(header.version.clone());
            merged.id = merged.id.or(header.id.clone());
        }
        if is_current {
            merged.version = Some(CURRENT_VERSION.into());
        }
        merged
    }

    /// As the first lines of the object in `jsonencode`.
    pub fn lines(&self) -> String {
        let line = |name: &str, value: &Option<Text>| {
            value.as_ref().map(|value| format!("{name} = {}\n", literal(value))).unwrap_or_default()
        };
        line("Version", &self.version) + &line("Id", &self.id)
    }
}

/// The arguments of the `aws_iam_policy_document` that a policy comes from.
fn data_source<'a>(model: &'a Model, policy: &Value) -> Option<&'a Value> {
    let (address, _) = names::reference(policy)?;
    let arguments = model[model.find(address.as_str())?].declared.as_ref()?;
    (address.kind() == "data.aws_iam_policy_document").then_some(arguments)
}

fn header(model: &Model, policy: &Value) -> Option<Header> {
    let optional = |value: &Value| if value.is_null() { Some(None) } else { value.to_text().map(Some) };
    if let Some(arguments) = data_source(model, policy) {
        let version = optional(arguments.get("version"))?.or(Some(CURRENT_VERSION.into()));
        return Some(Header { version, id: optional(arguments.get("policy_id"))? });
    }
    let document = decoded(policy)?;
    Some(Header { version: optional(document.get("Version"))?, id: optional(document.get("Id"))? })
}

/// A policy's object. In a heredoc, a stand-in takes the place of each value that is not known.
fn decoded(policy: &Value) -> Option<Value> {
    const STAND_IN: &str = "\u{fffd}";
    if policy.pieces().len() < 2 {
        return policy.embedded_json().filter(|document| document.as_map().is_some());
    }
    let text: String = policy.pieces().iter().map(|piece| piece.as_str().unwrap_or(STAND_IN)).collect();
    let document = Value::from_json(&text)?;
    let is_unknown = |name| document.get(name).as_str().is_some_and(|text| text.contains(STAND_IN));
    (!is_unknown("Version") && !is_unknown("Id")).then_some(document)
}

fn holds_variable(policy: &Value) -> bool {
    let has_marker = &mut |part: &Value| part.pieces().iter().filter_map(Value::as_str).any(|text| text.contains("${"));
    decoded(policy).is_none_or(|document| document.any(has_marker))
}

/// Whether no input can change the header, although one reaches the statements.
fn has_fixed_header<'a>(site: Site<'a>, policy: &'a Expr) -> bool {
    let is_constant = |site: Site<'a>, value: &'a Expr| Origins::of(site, value).input.is_none();
    let (site, policy) = site.definition(policy).unwrap_or((site, policy));
    if let Some(items) = super::merge::encoded_object(policy) {
        return items.iter().all(|item| match item.key.as_str() {
            Some(name) => name == "Statement" || is_constant(site, &item.value),
            None => false,
        });
    }
    match site.target(policy.unwrapped()) {
        Some((source, _)) if source.block.label(0) == Some("aws_iam_policy_document") => {
            let mut written = ["version", "policy_id"].into_iter().filter_map(|name| source.value(name));
            written.all(|value| is_constant(source, value))
        }
        // A template spells its version out, if it has the current one.
        _ => {
            matches!(policy.unwrapped().kind, ExprKind::Template(_))
                && site.text(policy.span).contains(CURRENT_VERSION)
                && !site.text(policy.span).contains("\"Id\"")
        }
    }
}

fn sids(model: &Model, policy: &Value) -> Vec<Value> {
    match data_source(model, policy) {
        Some(arguments) => keys::values_at(arguments, "statement.sid"),
        None => keys::values_at(&decoded(policy).unwrap_or_default(), "Statement.Sid"),
    }
}
