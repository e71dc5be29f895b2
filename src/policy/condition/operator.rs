//! Reads the names of condition operators, such as `ForAnyValue:StringNotLikeIfExists`, into their parts.

use std::cmp::Ordering;

/// How an operator compares one value of a request with one value of the policy.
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
    /// Asks only whether the request has the key.
    Null,
}

/// How the number or the date of a request must stand to that of the policy.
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

    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Relation::Equal => order.is_eq(),
            Relation::Less => order.is_lt(),
            Relation::AtMost => order.is_le(),
            Relation::Greater => order.is_gt(),
            Relation::AtLeast => order.is_ge(),
        }
    }
}

/// The prefix of an operator, which says how many of the values in a request must match.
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
    /// Whether it also holds for a request that lacks the key.
    pub if_exists: bool,
}

impl Operator {
    /// `None` for a name that IAM does not define.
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
            base => match base.strip_prefix("numeric") {
                Some(relation) => Comparison::Numeric(Relation::parse(relation)?),
                None => Comparison::Date(Relation::parse(base.strip_prefix("date")?)?),
            },
        };
        Some(Operator { comparison, quantifier, is_negated, if_exists })
    }
}
