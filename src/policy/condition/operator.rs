//! Condition operators, and how each compares one value of a policy with one value of a request.

use std::cmp::Ordering;
use std::net::IpAddr;

use ipnet::IpNet;

use crate::policy::normal::Item;
use crate::policy::permission::{Proof, as_pattern};
use crate::policy::{variables, wildcard};

/// Numbers and seconds are held in millionths.
pub const ONE: i128 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Comparison {
    Equals,
    EqualsIgnoreCase,
    Like,
    /// `ArnEquals` and `ArnLike`, which are one operator.
    Arn,
    Bool,
    Numeric(Relation),
    Date(Relation),
    IpAddress,
    Null,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Relation {
    Equal,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Relation {
    fn parse(name: &str) -> Option<Relation> {
        match name {
            "equals" => Some(Relation::Equal),
            "lessthan" => Some(Relation::Less),
            "lessthanequals" => Some(Relation::AtMost),
            "greaterthan" => Some(Relation::Greater),
            "greaterthanequals" => Some(Relation::AtLeast),
            _ => None,
        }
    }

    fn holds(self, order: Ordering) -> bool {
        match self {
            Relation::Equal => order.is_eq(),
            Relation::Less => order.is_lt(),
            Relation::AtMost => order.is_le(),
            Relation::Greater => order.is_gt(),
            Relation::AtLeast => order.is_ge(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Quantifier {
    /// No prefix, which is meant for a key with one value.
    Single,
    ForAllValues,
    ForAnyValue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Operator {
    pub comparison: Comparison,
    pub quantifier: Quantifier,
    pub is_negated: bool,
    pub if_exists: bool,
}

impl Operator {
    pub fn parse(name: &str) -> Option<Operator> {
        let name = name.to_ascii_lowercase();
        let (quantifier, name) = match name.split_once(':') {
            Some(("forallvalues", rest)) => (Quantifier::ForAllValues, rest),
            Some(("foranyvalue", rest)) => (Quantifier::ForAnyValue, rest),
            Some(_) => return None,
            None => (Quantifier::Single, name.as_str()),
        };
        let if_exists = name.ends_with("ifexists");
        let is_negated = name.contains("not");
        let comparison = match name.trim_end_matches("ifexists").replacen("not", "", 1).as_str() {
            "stringequals" | "binaryequals" => Comparison::Equals,
            "stringequalsignorecase" => Comparison::EqualsIgnoreCase,
            "stringlike" => Comparison::Like,
            "arnequals" | "arnlike" => Comparison::Arn,
            "bool" if !is_negated => Comparison::Bool,
            "ipaddress" => Comparison::IpAddress,
            "null" if !is_negated && !if_exists && quantifier == Quantifier::Single => Comparison::Null,
            other => match other.strip_prefix("numeric") {
                Some(relation) => Comparison::Numeric(Relation::parse(relation)?),
                None => Comparison::Date(Relation::parse(other.strip_prefix("date")?)?),
            },
        };
        Some(Operator { comparison, quantifier, is_negated, if_exists })
    }
}

/// One value of a condition key in a request.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sample {
    Text(String),
    Number(i128),
    Address(IpAddr),
}

/// One value of a condition in a policy, as its operator reads it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operand {
    Exact(String),
    /// In lower case.
    AnyCase(String),
    Pattern(String),
    /// A pattern whose wildcards stay within one of the six parts of an ARN.
    ArnPattern(String),
    Bound(Relation, i128),
    Network(IpNet),
    /// It is unknown, sensitive or malformed. Whatever it matches fits this pattern.
    Unreadable(String),
}

impl Operand {
    pub fn new(comparison: Comparison, item: &Item) -> Operand {
        let Some(text) = item.meaning.as_str() else {
            let keeps_case = matches!(comparison, Comparison::Equals | Comparison::Like | Comparison::Arn);
            return Operand::Unreadable(if keeps_case { variables::as_pattern(&as_pattern(item)) } else { "*".into() });
        };
        let read = match comparison {
            Comparison::Like if wildcard::is_pattern(text) => Some(Operand::Pattern(text.into())),
            Comparison::Arn if wildcard::is_pattern(text) => Some(Operand::ArnPattern(text.into())),
            Comparison::Equals | Comparison::Like | Comparison::Arn => Some(Operand::Exact(text.into())),
            Comparison::EqualsIgnoreCase => Some(Operand::AnyCase(text.to_lowercase())),
            Comparison::Bool | Comparison::Null => {
                text.to_ascii_lowercase().parse::<bool>().ok().map(|value| Operand::Exact(value.to_string()))
            }
            Comparison::Numeric(relation) => number(text).map(|bound| Operand::Bound(relation, bound)),
            Comparison::Date(relation) => date(text).map(|bound| Operand::Bound(relation, bound)),
            Comparison::IpAddress => network(text).map(Operand::Network),
        };
        read.unwrap_or_else(|| Operand::Unreadable("*".into()))
    }

    pub fn text(&self) -> Option<&str> {
        match self {
            Operand::Exact(text) | Operand::AnyCase(text) | Operand::Pattern(text) | Operand::ArnPattern(text) => {
                Some(text)
            }
            _ => None,
        }
    }

    pub fn matches(&self, sample: &Sample) -> Proof {
        match (self, sample) {
            (Operand::Bound(relation, bound), Sample::Number(number)) => Proof::of(relation.holds(number.cmp(bound))),
            (Operand::Network(network), Sample::Address(address)) => Proof::of(network.contains(address)),
            (Operand::Unreadable(pattern), Sample::Text(text)) if !wildcard::covers(pattern, text) => Proof::No,
            (_, Sample::Text(text)) => match self.text() {
                Some(_) if self.matches_text(text) => Proof::Yes,
                Some(own) if !variables::may_be_equal(&own.replace('*', ""), text) => Proof::No,
                _ => Proof::Maybe,
            },
            _ => Proof::Maybe,
        }
    }

    fn matches_text(&self, text: &str) -> bool {
        match self {
            Operand::Exact(own) => own == text,
            Operand::AnyCase(own) => *own == text.to_lowercase(),
            Operand::Pattern(own) => wildcard::covers(own, text),
            Operand::ArnPattern(own) => arn_covers(own, text),
            _ => false,
        }
    }

    /// Whether it is certain to match all that the other matches.
    pub fn covers(&self, other: &Operand) -> bool {
        match (self, other) {
            (Operand::Network(own), Operand::Network(other)) => own.contains(other),
            (Operand::Pattern(own), _) if own == "*" => true,
            (Operand::AnyCase(own), Operand::AnyCase(other)) => own == other,
            (_, Operand::Exact(text)) => self.matches_text(text),
            (Operand::Pattern(own), Operand::Pattern(other) | Operand::ArnPattern(other)) => {
                wildcard::covers(own, other)
            }
            (Operand::ArnPattern(own), Operand::ArnPattern(other)) => arn_covers(own, other),
            // A star of `StringLike` can take a colon, which only the last part of an ARN may hold.
            (Operand::ArnPattern(own), Operand::Pattern(other)) => {
                !other.split(':').take(ARN_PARTS - 1).any(wildcard::is_pattern) && arn_covers(own, other)
            }
            _ => false,
        }
    }

    /// Whether it is certain that no value matches both.
    pub fn excludes(&self, other: &Operand) -> bool {
        let (Some(own), Some(other)) = (self.text(), other.text()) else { return false };
        let loosely = |text: &str| variables::as_pattern(text).to_lowercase();
        !wildcard::overlap(&loosely(own), &loosely(other))
    }
}

const ARN_PARTS: usize = 6;

fn arn_covers(wide: &str, narrow: &str) -> bool {
    let count = |arn: &str| arn.splitn(ARN_PARTS, ':').count();
    if count(wide) < ARN_PARTS || count(narrow) < ARN_PARTS {
        return wildcard::covers(wide, narrow);
    }
    let mut parts = wide.splitn(ARN_PARTS, ':').zip(narrow.splitn(ARN_PARTS, ':'));
    parts.all(|(wide, narrow)| wildcard::covers(wide, narrow))
}

fn number(text: &str) -> Option<i128> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if whole.is_empty() || whole.len() > 24 || fraction.len() > 5 {
        return None;
    }
    format!("{whole}{fraction:0<6}").parse().ok()
}

/// IAM takes ISO 8601 or seconds since 1970.
fn date(text: &str) -> Option<i128> {
    // Four digits may be a year.
    if let Some(seconds) = number(text).filter(|seconds| *seconds >= 10_000 * ONE) {
        return Some(seconds);
    }
    let moment = text.parse::<jiff::Timestamp>().or_else(|_| format!("{text}T00:00:00Z").parse());
    Some(moment.ok()?.as_microsecond().into())
}

fn network(text: &str) -> Option<IpNet> {
    text.parse().ok().or_else(|| Some(text.parse::<IpAddr>().ok()?.into()))
}
