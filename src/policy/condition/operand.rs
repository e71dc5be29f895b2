//! The values on both sides of a condition: an [`Operand`] from the policy, and a [`Sample`] from a request.

use std::net::IpAddr;

use ipnet::IpNet;

use super::operator::{Comparison, Relation};
use crate::policy::item::Item;
use crate::policy::matching::as_pattern;
use crate::policy::proof::Proof;
use crate::policy::{variables, wildcard};

/// Numbers and seconds are held in millionths, so that they compare exactly.
pub const ONE: i128 = 1_000_000;
/// One digit fewer than is held, so that a sample fits between any two numbers of a policy.
const MAX_FRACTION_DIGITS: usize = 5;
/// Keeps every number and its neighbours far within an `i128`.
const MAX_WHOLE_DIGITS: usize = 24;
/// `arn:partition:service:region:account:resource`
const ARN_PARTS: usize = 6;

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
    /// A number or a date, and how that of a request must stand to it.
    Bound(Relation, i128),
    Network(IpNet),
    /// It is unknown, sensitive or malformed. Whatever it matches fits this pattern.
    Unreadable(String),
}

impl Operand {
    pub fn new(comparison: Comparison, item: &Item) -> Operand {
        if let Some(text) = item.meaning.as_str() {
            return Operand::parse(comparison, text).unwrap_or_else(|| Operand::Unreadable("*".into()));
        }
        // Of `"arn:aws:iam::${var.account}:root"`, the known text still limits what can match, where case counts.
        match comparison {
            Comparison::Equals | Comparison::Like | Comparison::Arn => {
                Operand::Unreadable(variables::as_pattern(&as_pattern(item)))
            }
            _ => Operand::Unreadable("*".into()),
        }
    }

    fn parse(comparison: Comparison, text: &str) -> Option<Operand> {
        Some(match comparison {
            Comparison::Like if wildcard::is_pattern(text) => Operand::Pattern(text.into()),
            Comparison::Arn if wildcard::is_pattern(text) => Operand::ArnPattern(text.into()),
            Comparison::Equals | Comparison::Like | Comparison::Arn => Operand::Exact(text.into()),
            Comparison::EqualsIgnoreCase => Operand::AnyCase(text.to_lowercase()),
            Comparison::Bool | Comparison::Null => {
                let value: bool = text.to_ascii_lowercase().parse().ok()?;
                Operand::Exact(value.to_string())
            }
            Comparison::Numeric(relation) => Operand::Bound(relation, parse_number(text)?),
            Comparison::Date(relation) => Operand::Bound(relation, parse_date(text)?),
            Comparison::IpAddress => Operand::Network(parse_network(text)?),
        })
    }

    fn text(&self) -> Option<&str> {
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
            (Operand::Unreadable(pattern), Sample::Text(text)) => Proof::maybe_if(wildcard::covers(pattern, text)),
            (_, Sample::Text(text)) => {
                let Some(own) = self.text() else { return Proof::Maybe };
                if self.matches_text(text) {
                    return Proof::Yes;
                }
                // A policy variable in either may make them equal for some caller.
                Proof::maybe_if(variables::may_be_equal(&own.replace('*', ""), text))
            }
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

    /// Whether it is certain to match all that `narrower` matches.
    pub fn covers(&self, narrower: &Operand) -> bool {
        match (self, narrower) {
            (Operand::Network(wide), Operand::Network(narrow)) => wide.contains(narrow),
            (Operand::Pattern(wide), _) if wide == "*" => true,
            (Operand::AnyCase(wide), Operand::AnyCase(narrow)) => wide == narrow,
            (_, Operand::Exact(text)) => self.matches_text(text),
            (Operand::Pattern(wide), Operand::Pattern(narrow) | Operand::ArnPattern(narrow)) => {
                wildcard::covers(wide, narrow)
            }
            (Operand::ArnPattern(wide), Operand::ArnPattern(narrow)) => arn_covers(wide, narrow),
            // A star of `StringLike` can take a colon, which only the last part of an ARN may hold.
            (Operand::ArnPattern(wide), Operand::Pattern(narrow)) => {
                !narrow.split(':').take(ARN_PARTS - 1).any(wildcard::is_pattern) && arn_covers(wide, narrow)
            }
            _ => false,
        }
    }

    /// Whether it is certain that no value matches both, whatever its case and whatever the policy variables are.
    pub fn excludes(&self, other: &Operand) -> bool {
        let (Some(left), Some(right)) = (self.text(), other.text()) else { return false };
        !wildcard::overlap(&variables::as_pattern(left).to_lowercase(), &variables::as_pattern(right).to_lowercase())
    }
}

/// Compares part by part, if both are whole ARNs.
fn arn_covers(wide: &str, narrow: &str) -> bool {
    let wide_parts = wide.splitn(ARN_PARTS, ':');
    let narrow_parts = narrow.splitn(ARN_PARTS, ':');
    if wide_parts.clone().count() < ARN_PARTS || narrow_parts.clone().count() < ARN_PARTS {
        return wildcard::covers(wide, narrow);
    }
    wide_parts.zip(narrow_parts).all(|(wide, narrow)| wildcard::covers(wide, narrow))
}

/// A decimal number, in millionths.
fn parse_number(text: &str) -> Option<i128> {
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    if whole.is_empty() || whole.len() > MAX_WHOLE_DIGITS || fraction.len() > MAX_FRACTION_DIGITS {
        return None;
    }
    format!("{whole}{fraction:0<6}").parse().ok()
}

/// IAM takes ISO 8601 or seconds since 1970. The result is in millionths of a second.
fn parse_date(text: &str) -> Option<i128> {
    // Four digits may be a year.
    if let Some(seconds) = parse_number(text).filter(|seconds| *seconds >= 10_000 * ONE) {
        return Some(seconds);
    }
    let timestamp = text.parse::<jiff::Timestamp>().or_else(|_| format!("{text}T00:00:00Z").parse());
    Some(timestamp.ok()?.as_microsecond().into())
}

/// A CIDR block, or a single address.
fn parse_network(text: &str) -> Option<IpNet> {
    text.parse().ok().or_else(|| text.parse::<IpAddr>().ok().map(IpNet::from))
}
