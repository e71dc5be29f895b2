//! Reads what a policy says outside its statements, and decides what a merge of several policies must say there.
//!
//! The `Version` matters: under `2012-10-17`, `${aws:username}` is a policy variable. Under the older version, which is
//! the default, it is plain text. So a statement can change its meaning when it moves into another policy.

use crate::analysis::{keys, names};
use crate::fix::Fix;
use crate::fix::edit::literal;
use crate::fix::fixers::expressions::call_arguments;
use crate::fix::fixers::origins::Origins;
use crate::fix::site::Site;
use crate::model::Model;
use crate::syntax::{Expr, ExprKind, ObjectItem};
use crate::value::{Text, Value};

const CURRENT_VERSION: &str = "2012-10-17";

/// Stands for each unknown value in a heredoc, so that the rest of it can be parsed as JSON.
const UNKNOWN_MARKER: &str = "\u{fffd}";

/// The `Version` and the `Id` of a policy.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Header {
    version: Option<Text>,
    id: Option<Text>,
}

/// What a merge needs to know of the policy in one resource block.
pub struct PolicyDocument {
    block_name: String,
    /// It is `None` unless it is the same in every instance and in every run.
    pub header: Option<Header>,
    /// Whether a statement may contain `${`.
    may_have_policy_variables: bool,
    /// The `Sid` of each statement, in all instances.
    pub sids: Vec<Value>,
}

impl PolicyDocument {
    /// Reads the argument of this name, whose expression is `policy`.
    pub fn read<'a>(site: Site<'a>, argument: &str, policy: &'a Expr) -> PolicyDocument {
        let model = site.cx.model;
        let instances = model.of_block(&site.symbol(&site.name()));
        let declared = instances.iter().filter_map(|&id| model[id].declared.as_ref());
        let values: Vec<&Value> = declared.map(|arguments| arguments.get(argument)).collect();

        let is_constant = is_same_in_every_run(site, policy);
        let header =
            if is_constant || has_constant_header(site, policy) { common_header(model, &values) } else { None };
        PolicyDocument {
            block_name: site.name(),
            header,
            may_have_policy_variables: !is_constant || values.iter().any(|value| may_have_variable(model, value)),
            sids: values.iter().flat_map(|value| sids(model, value)).collect(),
        }
    }
}

impl Header {
    fn has_current_version(&self) -> bool {
        self.version.as_deref() == Some(CURRENT_VERSION)
    }

    /// The header for the merge of the documents, of which the first takes precedence. This makes the fix unsafe where
    /// a statement may change its meaning under it.
    pub fn merged(fix: &mut Fix, documents: &[PolicyDocument]) -> Header {
        // The current version is needed if any policy has it, or its variables would turn into plain text. A policy
        // whose header is not known may have it.
        let needs_current_version =
            documents.iter().any(|document| document.header.as_ref().is_none_or(Header::has_current_version));
        let mut merged = Header::default();
        for document in documents {
            let name = &document.block_name;
            let Some(header) = &document.header else {
                fix.risk(format!("The `Version` and `Id` in `{name}` are not certain, and the merge sets its own."));
                continue;
            };
            if needs_current_version && !header.has_current_version() && document.may_have_policy_variables {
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
        if needs_current_version {
            merged.version = Some(CURRENT_VERSION.into());
        }
        merged
    }

    /// The header as the first lines of the object in `jsonencode`.
    pub fn lines(&self) -> String {
        let mut lines = String::new();
        if let Some(version) = &self.version {
            lines += &format!("Version = {}\n", literal(version));
        }
        if let Some(id) = &self.id {
            lines += &format!("Id = {}\n", literal(id));
        }
        lines
    }
}

/// The items of the object in `jsonencode({ ... })`.
pub fn encoded_object(policy: &Expr) -> Option<&[ObjectItem]> {
    match call_arguments(policy, "jsonencode")? {
        [Expr { kind: ExprKind::Object(items), .. }] => Some(items),
        _ => None,
    }
}

/// The header, if it is known and all the policies have the same.
fn common_header(model: &Model, policies: &[&Value]) -> Option<Header> {
    let (first, rest) = policies.split_first()?;
    let header = header_of(model, first)?;
    let is_common = rest.iter().all(|policy| header_of(model, policy).as_ref() == Some(&header));
    is_common.then_some(header)
}

/// Gives `None` if the header is not known.
fn header_of(model: &Model, policy: &Value) -> Option<Header> {
    if let Some(arguments) = data_source_arguments(model, policy) {
        let mut header = header_from(arguments.get("version"), arguments.get("policy_id"))?;
        // Unlike IAM, the data source has the current version as its default.
        header.version.get_or_insert(CURRENT_VERSION.into());
        return Some(header);
    }
    let document = decoded(policy)?;
    header_from(document.get("Version"), document.get("Id"))
}

/// Gives `None` unless each of the two is null or known.
fn header_from(version: &Value, id: &Value) -> Option<Header> {
    let mut header = Header::default();
    if !version.is_null() {
        header.version = Some(version.to_text()?);
    }
    if !id.is_null() {
        header.id = Some(id.to_text()?);
    }
    Some(header)
}

/// The arguments of the `aws_iam_policy_document` that a policy comes from.
fn data_source_arguments<'a>(model: &'a Model, policy: &Value) -> Option<&'a Value> {
    let (address, _) = names::reference(policy)?;
    if address.catalog_type() != "data.aws_iam_policy_document" {
        return None;
    }
    model[model.find(address.as_str())?].declared.as_ref()
}

/// A policy's JSON as a value. It may have unknown parts, but not in the header of a heredoc.
fn decoded(policy: &Value) -> Option<Value> {
    let is_template = policy.pieces().len() > 1;
    if !is_template {
        return policy.embedded_json().filter(|document| document.as_map().is_some());
    }
    let text: String = policy.pieces().iter().map(|piece| piece.as_str().unwrap_or(UNKNOWN_MARKER)).collect();
    let document = Value::from_json(&text)?;
    let mut header_texts = ["Version", "Id"].into_iter().filter_map(|name| document.get(name).as_str());
    if header_texts.any(|text| text.contains(UNKNOWN_MARKER)) {
        return None;
    }
    Some(document)
}

/// Whether the policy contains `${`, or cannot be searched for it.
fn may_have_variable(model: &Model, policy: &Value) -> bool {
    // The JSON of an `aws_iam_policy_document` is not at hand here, only its arguments.
    if data_source_arguments(model, policy).is_some() {
        return true;
    }
    let Some(document) = decoded(policy) else { return true };
    document.any(&mut |part| part.pieces().iter().filter_map(Value::as_str).any(|text| text.contains("${")))
}

fn is_same_in_every_run<'a>(site: Site<'a>, expr: &'a Expr) -> bool {
    Origins::of(site, expr).input.is_none()
}

/// Whether no input can change the header, even if one changes the statements.
fn has_constant_header<'a>(site: Site<'a>, policy: &'a Expr) -> bool {
    let (site, policy) = site.definition(policy).unwrap_or((site, policy));
    if let Some(items) = encoded_object(policy) {
        return items.iter().all(|item| {
            item.key.as_str().is_some_and(|name| name == "Statement" || is_same_in_every_run(site, &item.value))
        });
    }
    if let Some((data_source, _)) = site.target(policy.unwrapped())
        && data_source.block.label(0) == Some("aws_iam_policy_document")
    {
        let mut header_arguments = ["version", "policy_id"].into_iter().filter_map(|name| data_source.value(name));
        return header_arguments.all(|value| is_same_in_every_run(data_source, value));
    }
    // The header of a template is taken for constant if it spells out the current version and has no `Id`.
    let code = site.text(policy.span);
    matches!(policy.unwrapped().kind, ExprKind::Template(_))
        && code.contains(CURRENT_VERSION)
        && !code.contains("\"Id\"")
}

/// The `Sid` of each statement, whether the policy is JSON or an `aws_iam_policy_document`.
fn sids(model: &Model, policy: &Value) -> Vec<Value> {
    match data_source_arguments(model, policy) {
        Some(arguments) => keys::values_at(arguments, "statement.sid"),
        None => keys::values_at(&decoded(policy).unwrap_or_default(), "Statement.Sid"),
    }
}
