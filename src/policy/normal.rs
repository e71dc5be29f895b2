//! The normal form of a policy, in which order, action case and a string versus a list of one are gone.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::items::Items;
use super::permission::Proof;
use crate::value::{Map, SortedMap, Text, Value};

/// The version of a policy that states none. It has no policy variables.
const OLD_VERSION: &str = "2008-10-17";

/// A value as it was written, which compares by what it means.
#[derive(Clone, Debug)]
pub struct Item {
    pub written: Value,
    pub meaning: Value,
}

impl Item {
    fn new(written: &Value, canonical: impl Fn(Text) -> Text) -> Item {
        let meaning = written.to_text().map_or_else(|| written.clone(), |text| Value::String(canonical(text)));
        Item { written: written.clone(), meaning }
    }

    /// An account's id and the ARN of its root are one principal.
    pub fn aws_principal(written: &Value) -> Item {
        Item::new(written, account_of_root)
    }

    pub fn exact(written: &Value) -> Item {
        Item::new(written, |text| text)
    }

    pub fn caseless(written: &Value) -> Item {
        Item::new(written, |text| match text.bytes().any(|byte| byte.is_ascii_uppercase()) {
            true => smol_str::StrExt::to_ascii_lowercase_smolstr(text.as_str()),
            false => text,
        })
    }
}

impl PartialEq for Item {
    fn eq(&self, other: &Item) -> bool {
        self.meaning == other.meaning
    }
}

impl Eq for Item {}

impl Hash for Item {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.meaning.hash(state);
    }
}

impl Ord for Item {
    fn cmp(&self, other: &Item) -> Ordering {
        self.meaning.cmp(&other.meaning)
    }
}

impl PartialOrd for Item {
    fn partial_cmp(&self, other: &Item) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A part of a statement that holds a set of values, in the order in which they are shown.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Element {
    Sid,
    Effect,
    /// With its type, such as `AWS` or `Service`. The type is empty where the policy shows none.
    Principal(Text),
    NotPrincipal(Text),
    Action,
    NotAction,
    Resource,
    NotResource,
    Condition {
        test: Text,
        /// Boxed, since most elements are no condition and would be as large.
        key: Box<Item>,
    },
    /// `Version` and `Id`, a key that IAM does not define, or a part of `Condition` whose keys cannot be seen.
    Other(Text),
}

impl Element {
    pub(super) fn is_condition(&self) -> bool {
        match self {
            Element::Condition { .. } => true,
            Element::Other(name) => name.starts_with("Condition"),
            _ => false,
        }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let gap = |kind: &str| if kind.is_empty() { "" } else { " " };
        match self {
            Element::Principal(kind) => write!(f, "Principal{}{kind}", gap(kind)),
            Element::NotPrincipal(kind) => write!(f, "NotPrincipal{}{kind}", gap(kind)),
            Element::Condition { test, key } => write!(f, "Condition {test} {}", key.written.bare()),
            Element::Other(name) => f.write_str(name),
            plain => write!(f, "{plain:?}"),
        }
    }
}

pub(super) type Elements = SortedMap<Element, Items>;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Statement {
    /// An empty set is an empty list, which matches nothing. Elements that a text plan hides within a list are one hidden item.
    pub elements: Elements,
    /// Set where a text plan hides some of the statement: its rank among such statements. The plan shows the old and
    /// the new one together, so the rank pairs them.
    pub partial: Option<usize>,
}

/// The elements of a statement while they are read.
struct Draft(Vec<(Element, Items)>);

impl Draft {
    fn of_statement(map: &Map) -> Draft {
        let mut statement = Draft(Vec::with_capacity(map.len()));
        for (name, value) in map.iter() {
            match name.as_str() {
                "Sid" if value.is_blank() => {}
                "Sid" => statement.add(Element::Sid, value, Item::exact),
                "Effect" => statement.add(Element::Effect, value, Item::exact),
                "Action" => statement.add(Element::Action, value, Item::caseless),
                "NotAction" => statement.add(Element::NotAction, value, Item::caseless),
                "Resource" => statement.add(Element::Resource, value, Item::exact),
                "NotResource" => statement.add(Element::NotResource, value, Item::exact),
                "Principal" | "NotPrincipal" => {}
                "Condition" => statement.add_conditions(value),
                _ => statement.add(Element::Other(name.clone()), value, Item::exact),
            }
        }
        let is_trust = is_trust(statement.0.iter().map(|(element, items)| (element, items)), map.is_partial());
        for (name, element) in
            [("Principal", Element::Principal as fn(_) -> _), ("NotPrincipal", Element::NotPrincipal)]
        {
            if let Some(value) = map.get(name) {
                statement.add_principals(element, value, is_trust);
            }
        }
        statement
    }

    fn add(&mut self, element: Element, value: &Value, item: impl Fn(&Value) -> Item) {
        if value.is_null() {
            return;
        }
        let values = one_or_many(value);
        let items: Items = match values.iter().any(Value::is_null) {
            true => values.iter().filter(|value| !value.is_null()).map(item).collect(),
            // With its length known, this takes one allocation.
            false => values.iter().map(item).collect(),
        };
        self.0.push((element, items));
    }

    fn finish(self) -> Elements {
        SortedMap::merging(self.0, |later, earlier| *earlier = earlier.iter().chain(later.iter()).cloned().collect())
    }

    fn add_principals(&mut self, element: fn(Text) -> Element, value: &Value, is_trust: Proof) {
        let Some(types) = value.as_map() else {
            // Only a trust policy tells `"*"` from `{"AWS": "*"}`.
            let kind = if value.as_str() == Some("*") && is_trust == Proof::No { "AWS" } else { "" };
            return self.add(element(kind.into()), value, Item::exact);
        };
        let names_nobody = |identifiers: &Value| one_or_many(identifiers).iter().all(Value::is_null);
        if types.values().all(names_nobody) && !types.is_partial() {
            let kind = types.keys().next().cloned().unwrap_or_default();
            return self.add(element(kind), &Value::list([]), Item::exact);
        }
        for (kind, identifiers) in types.iter().filter(|(_, identifiers)| !names_nobody(identifiers)) {
            match kind.as_str() {
                "AWS" | "*" => self.add(element("AWS".into()), identifiers, Item::aws_principal),
                _ => self.add(element(kind.clone()), identifiers, Item::exact),
            }
        }
    }

    fn add_conditions(&mut self, value: &Value) {
        if value.is_blank() {
            return;
        }
        let Some(tests) = value.as_map() else {
            return self.add(Element::Other("Condition".into()), value, Item::exact);
        };
        for (test, keys) in tests.iter() {
            let Some(keys) = keys.as_map() else {
                self.add(Element::Other(format!("Condition {test}").into()), keys, Item::exact);
                continue;
            };
            for (key, values) in keys.iter() {
                let key = Box::new(Item::caseless(&key.as_str().into()));
                self.add(Element::Condition { test: test.clone(), key }, values, Item::exact);
            }
        }
    }
}

/// A statement of a trust policy has actions of STS and no resource.
fn is_trust<'e>(elements: impl Iterator<Item = (&'e Element, &'e Items)>, is_partial: bool) -> Proof {
    let mut is_trust = if is_partial { Proof::Maybe } else { Proof::No };
    for (element, items) in elements {
        match element {
            Element::Resource | Element::NotResource => return Proof::No,
            Element::Action => {
                let of_sts = |action: &Item| action.meaning.as_str().map(|name| name.starts_with("sts:"));
                is_trust = Proof::any(items.iter().map(|action| of_sts(action).map_or(Proof::Maybe, Proof::of)));
            }
            _ => {}
        }
    }
    is_trust
}

impl Statement {
    pub(super) fn is_trust(&self) -> Proof {
        is_trust(self.elements.iter(), self.partial.is_some())
    }

    pub fn items(&self, element: &Element) -> impl Iterator<Item = &Item> {
        self.elements.get(element).into_iter().flatten()
    }

    /// The values by which a statement can be recognised after an edit.
    pub fn telling_values(&self) -> impl Iterator<Item = (&Element, &Item)> {
        let elements = self.elements.iter().filter(|(element, _)| **element != Element::Effect);
        let values = elements.flat_map(|(element, items)| items.iter().map(move |item| (element, item)));
        values.filter(|(_, item)| item.meaning.as_str().is_some_and(|text| text != "*"))
    }

    /// `None` where it is hidden or unknown.
    pub fn effect(&self) -> Option<&str> {
        self.items(&Element::Effect).next()?.written.as_str()
    }

    pub fn sid(&self) -> Option<&str> {
        self.items(&Element::Sid).next()?.written.as_str()
    }
}

#[derive(Clone, Debug, Default)]
pub struct Policy {
    /// `Version`, `Id` and whatever else stands beside the statements.
    pub(super) header: Elements,
    /// Whether a text plan hides some of the header.
    hides_header: bool,
    /// In the order written.
    pub statements: Vec<Statement>,
    /// How many places in the list of statements a text plan hides because they do not change.
    pub hidden: usize,
    /// What stands in the place of statements that are unknown or sensitive.
    pub unseen: Vec<Value>,
}

impl Policy {
    /// The principals that a Deny leaves out with `NotPrincipal`.
    pub fn spared_principals(&self) -> impl Iterator<Item = &Value> {
        let denies = self.statements.iter().filter(|statement| statement.effect() != Some("Allow"));
        let elements = denies.flat_map(|statement| statement.elements.iter());
        let lists = elements.filter(|(element, _)| matches!(element, Element::NotPrincipal(_)));
        lists.flat_map(|(_, items)| items.iter()).map(|item| &item.written)
    }

    /// Reads a document, or a string of JSON that holds one. Anything else is no policy.
    pub fn parse(value: &Value) -> Option<Arc<Policy>> {
        if value.as_str().is_some_and(|text| !text.contains("Statement")) {
            return None;
        }
        let decoded = value.embedded_json();
        let document = decoded.as_ref().unwrap_or(value).as_map()?;
        let statements = one_or_many(document.get("Statement")?);
        Policy::new(document, statements).map(Arc::new)
    }

    fn new(document: &Map, statements: &[Value]) -> Option<Policy> {
        let (mut policy, mut partials) = (Policy::default(), 0..);
        policy.statements.reserve_exact(statements.len());
        for entry in statements {
            match entry {
                Value::Map(map) => {
                    let mut hides = |part: &Value| part.is_hidden() || part.as_map().is_some_and(Map::is_partial);
                    let partial = entry.any(&mut hides).then(|| partials.next()).flatten();
                    policy.statements.push(Statement { partial, elements: Draft::of_statement(map).finish() });
                }
                Value::Null => {}
                _ if entry.is_hidden() => policy.hidden += 1,
                Value::Unknown(_) | Value::Secret(_) => policy.unseen.push(entry.clone()),
                _ => return None,
            }
        }
        let mut header = Draft(Vec::with_capacity(document.len().saturating_sub(1)));
        for (name, value) in document.iter().filter(|(name, value)| *name != "Statement" && !value.is_blank()) {
            header.add(Element::Other(name.clone()), value, Item::exact);
        }
        Some(Policy { header: header.finish(), hides_header: document.is_partial(), ..policy })
    }

    /// A policy of which no statement can be seen.
    pub fn unseen(unseen: Vec<Value>) -> Policy {
        Policy { unseen, ..Policy::default() }
    }

    /// Whether `${...}` is a variable in it. A version that cannot be seen is taken for the current one.
    pub fn reads_variables(&self) -> bool {
        match self.header.get(&Element::Other("Version".into())).and_then(|items| items.first()) {
            Some(version) => version.meaning.as_str() != Some(OLD_VERSION),
            None => self.hides_header,
        }
    }

    /// The header without a `Version` that goes without saying.
    fn telling_header(&self) -> impl Iterator<Item = (&Element, &Items)> {
        let is_default = !self.reads_variables();
        self.header.iter().filter(move |(element, _)| !(is_default && **element == Element::Other("Version".into())))
    }

    /// Whether some value is not known until apply. Two such policies may differ although their forms are equal.
    pub fn has_unknown(&self) -> bool {
        let elements = self.statements.iter().map(|statement| &statement.elements).chain([&self.header]);
        let items = elements.flat_map(SortedMap::values).flatten().map(|item| &item.written);
        items.chain(&self.unseen).any(Value::has_unknown)
    }
}

/// Whether the normal forms are equal. Like `==` on values, it takes two unknowns for equal.
impl PartialEq for Policy {
    fn eq(&self, other: &Policy) -> bool {
        fn same_set<T: Ord>(a: &[T], b: &[T]) -> bool {
            let shared = a.iter().zip(b).take_while(|(a, b)| a == b).count();
            // Where the two first part is nearly always a real edit, which is found without sorting.
            a.get(shared).is_none_or(|first| b.contains(first)) && BTreeSet::from_iter(a) == BTreeSet::from_iter(b)
        }
        self.telling_header().eq(other.telling_header())
            && same_set(&self.statements, &other.statements)
            && same_set(&self.unseen, &other.unseen)
    }
}

pub(super) fn one_or_many(value: &Value) -> &[Value] {
    value.as_items().unwrap_or(std::slice::from_ref(value))
}

/// IAM reads an account id back as the ARN of its root.
fn account_of_root(principal: Text) -> Text {
    match principal.split(':').collect::<Vec<_>>()[..] {
        ["arn", _, "iam", "", account, "root"] if account.bytes().all(|byte| byte.is_ascii_digit()) => account.into(),
        _ => principal,
    }
}
