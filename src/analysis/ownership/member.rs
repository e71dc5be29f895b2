//! The members of a set, and when two of them are provably the same or different.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashSet;

use super::claim::Target;
use super::fight::Verdict;
use super::wording::short_name;
use crate::analysis::keys::Tuple;
use crate::analysis::{names, words};
use crate::catalog::{self, AttributeKind, ClaimRow};
use crate::model::Model;
use crate::policy::Policy;
use crate::value::{Sameness, Value};

/// A member is compared with this many symbolic entries of a list. Past that, the answer is "unknown".
const MAX_COMPARISONS: usize = 256;

/// A claim's members, indexed so that thousands of rivals can be held against them. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Members(Arc<Listing>);

#[derive(Debug)]
struct Listing {
    all: Vec<Member>,
    /// Those that `==` can find, and those that are not known. Most claims never meet a rival.
    index: OnceLock<(FxHashSet<Member>, Vec<Member>)>,
}

impl Members {
    pub fn new(all: Vec<Member>) -> Members {
        Members(Arc::new(Listing { all, index: OnceLock::new() }))
    }

    pub fn all(&self) -> &[Member] {
        &self.0.all
    }

    /// `Agree` if it is listed, `Disagree` if it is provably left out.
    pub fn judge(&self, member: &Member) -> Verdict {
        let such = |test: fn(&Member) -> bool| self.0.all.iter().filter(move |member| test(member)).cloned();
        let (exact, symbolic) =
            self.0.index.get_or_init(|| (such(Member::identifies).collect(), such(|it| !it.is_known()).collect()));
        if exact.contains(member) {
            return Verdict::Agree;
        }
        let candidates = if member.is_known() { symbolic } else { &self.0.all };
        let verdict = |listed: &Member| match listed.compare(member) {
            Sameness::Same => Verdict::Agree,
            Sameness::Unknown => Verdict::Unproven,
            Sameness::Different => Verdict::Disagree,
        };
        let unseen = if candidates.len() > MAX_COMPARISONS { Verdict::Unproven } else { Verdict::Disagree };
        candidates.iter().take(MAX_COMPARISONS).map(verdict).fold(unseen, Verdict::min)
    }
}

/// One member of a set, or the value in a slot.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Member(Vec<Field>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Field {
    value: Value,
    /// The id or ARN of a resource that this config creates, which no other object has.
    is_own_id: bool,
    /// The text that such an id will have, where the catalog knows its shape.
    spelled: Option<Value>,
}

impl Member {
    /// `kind` and `row` say which spellings mean the same, such as the protocols `6` and `tcp`.
    pub fn new(model: &Model, kind: &str, row: &ClaimRow, mut tuple: Tuple) -> Member {
        clear_unused_ports(kind, row, &mut tuple);
        let spellings: Vec<_> = catalog::spellings(kind).collect();
        let field = |(index, value): (usize, Value)| {
            let path = row.member.parts.get(index).and_then(|part| part.paths().next()).unwrap_or_default();
            let normal = value.as_str().filter(|_| !spellings.is_empty()).and_then(|text| {
                let path = row.member.block.map_or_else(|| path.to_owned(), |block| format!("{block}.{path}"));
                spellings.iter().filter(|spelling| spelling.covers(&path)).find_map(|spelling| spelling.normal(text))
            });
            let is_own_id = names::reference(&value).is_some_and(|(address, name)| {
                let is_computed =
                    catalog::attribute_kind(address.resource_type(), name) != Some(AttributeKind::Argument);
                address.is_managed() && is_computed && !name.contains("cidr") && !name.ends_with("_ip")
            });
            Field { spelled: names::spelled_out(model, &value), value: normal.map_or(value, Value::from), is_own_id }
        };
        Member(tuple.into_iter().enumerate().map(field).collect())
    }

    /// A member that the catalog cannot tell from any other.
    pub fn opaque() -> Member {
        Member(Vec::new())
    }

    pub fn values(&self) -> impl Iterator<Item = &Value> {
        self.0.iter().map(|field| &field.value)
    }

    /// Whether `==` proves that two members are the same.
    pub fn identifies(&self) -> bool {
        !self.0.is_empty() && self.values().all(Value::identifies)
    }

    /// Whether `!=` proves that it differs from another such member.
    pub fn is_known(&self) -> bool {
        !self.0.is_empty() && self.values().all(|value| value.is_known() && !matches!(value, Value::Secret(_)))
    }

    pub fn compare(&self, other: &Member) -> Sameness {
        if self.0.is_empty() || self.0.len() != other.0.len() {
            return Sameness::Unknown;
        }
        Sameness::all(self.0.iter().zip(&other.0).map(|(one, other)| one.compare(other)))
    }

    /// Whether a slot's value is a JSON document or plain text, which two types spell alike.
    pub fn is_document(&self) -> bool {
        self.values().all(|value| !value.is_unknown() && value.items().iter().all(|item| item.as_map().is_none()))
            && !self.0.is_empty()
    }

    /// Compares the values of a slot. The order of a list means nothing there, nor does a list of one.
    pub fn compare_value(&self, other: &Member) -> Sameness {
        let (Some(one), Some(other)) = (self.values().next(), other.values().next()) else { return Sameness::Unknown };
        if Policy::parse(one).is_some_and(|policy| !policy.has_unknown() && Policy::parse(other) == Some(policy)) {
            return Sameness::Same;
        }
        unordered(one).compare(&unordered(other))
    }

    /// The same member with any mention of the set's own object as `true`, which is how `self` says it inline.
    pub fn with_target_as_self(&self, target: &Target) -> Member {
        let mut member = self.clone();
        for field in &mut member.0 {
            if target.name.first() == Some(&field.value) {
                *field = Field { value: "true".into(), is_own_id: false, spelled: None };
            }
        }
        member
    }

    /// The same member as another root module sees it, where this one's terms mean nothing.
    pub fn without_terms(&self) -> Member {
        let known = |value: &Value| if value.is_known() { value.clone() } else { Value::opaque() };
        Member(self.values().map(|value| Field { value: known(value), is_own_id: false, spelled: None }).collect())
    }
}

/// Two rules for a protocol without ports are one rule, whatever ports they name.
fn clear_unused_ports(kind: &str, row: &ClaimRow, tuple: &mut Tuple) {
    let Some(ports) = catalog::ports(kind) else { return };
    let position = |name: &str| row.member.parts.iter().position(|part| part.paths().any(|path| path == name));
    let protocol = position(ports.protocol).and_then(|index| tuple.get(index)?.as_str());
    if protocol.is_none_or(|protocol| ports.apply_to(protocol)) {
        return;
    }
    for index in ports.arguments().filter_map(position) {
        if let Some(port) = tuple.get_mut(index) {
            *port = Value::from(catalog::Ports::NONE);
        }
    }
}

impl Field {
    fn compare(&self, other: &Field) -> Sameness {
        let plain = self.value.compare(&other.value);
        match (self.is_own_id, other.is_own_id) {
            _ if plain != Sameness::Unknown => plain,
            (true, true) => {
                let owner = |field: &'_ Field| names::reference(&field.value).map(|(address, _)| address.clone());
                if owner(self) == owner(other) { Sameness::Unknown } else { Sameness::Different }
            }
            (false, true) => other.compare(self),
            // Text in the config cannot foresee a generated id, unless it follows from a name that is written too.
            (true, false) if other.value.is_known() => match &self.spelled {
                Some(spelled) if !spelled.any_operand(&mut |part| names::reference(part).is_some()) => {
                    spelled.compare(&other.value)
                }
                _ => Sameness::Different,
            },
            (true, false) => self.spelled.as_ref().map_or(plain, |spelled| spelled.compare(&other.value)),
            (false, false) => plain,
        }
    }
}

fn unordered(value: &Value) -> Value {
    match value {
        Value::List(items) | Value::Set(items) => match &**items {
            [only] => unordered(only),
            _ => {
                let mut items: Vec<Value> = items.iter().map(unordered).collect();
                items.sort();
                Value::list(items)
            }
        },
        Value::Map(map) if !map.is_partial() => {
            Value::map(map.iter().map(|(key, item)| (key.clone(), unordered(item))))
        }
        _ => value.clone(),
    }
}

/// Up to three members for a sentence, or `None` if they have no names.
pub fn describe_members<'a>(members: impl IntoIterator<Item = &'a Member>) -> Option<String> {
    let mut seen = FxHashSet::default();
    let names: Vec<String> = members.into_iter().filter_map(name).filter(|name| seen.insert(name.clone())).collect();
    (!names.is_empty()).then(|| words::list(names))
}

fn name(member: &Member) -> Option<String> {
    let word = |field: &Field| {
        let text = field.spelled.as_ref().filter(|_| field.is_own_id).unwrap_or(&field.value).bare();
        match short_name(&text) {
            "true" => "self".to_owned(),
            short if short.len() < text.len() => short.to_owned(),
            _ => field.value.bare(),
        }
    };
    let is_shown = |field: &&Field| !field.value.is_null() && !field.value.is_hidden();
    let mut words: Vec<String> = member.0.iter().filter(is_shown).map(word).collect();
    words.dedup();
    Some(words.join(" ")).filter(|text| !text.is_empty() && text.len() < 200)
}
