//! Equality, comparison and arithmetic. Numbers are exact, and a result that cannot be stays symbolic.

use super::symbolic::{is_symbolic, logical, not};
use crate::syntax::BinaryOp;
use crate::value::{Arithmetic, Number, Operator, Sameness, Term, Value};

/// Functions whose result may be null. Terraform knows of every other that it is not, even while it is unknown.
const MAY_GIVE_NULL: [&str; 15] = [
    "try",
    "lookup",
    "element",
    "one",
    "jsondecode",
    "yamldecode",
    "convert",
    "tobool",
    "tolist",
    "tomap",
    "tonumber",
    "toset",
    "tostring",
    "sensitive",
    "nonsensitive",
];

pub fn apply(operator: BinaryOp, left: &Value, right: &Value) -> Result<Value, &'static str> {
    let symbolic = || symbolic(operator, left, right);
    let (a, b) = match operator {
        BinaryOp::Equal => return Ok(equal(left, right)),
        BinaryOp::NotEqual => return Ok(not(&equal(left, right))),
        BinaryOp::And | BinaryOp::Or => return Ok(logical(operator == BinaryOp::Or, &truth(left)?, &truth(right)?)),
        _ => match (number(left)?, number(right)?) {
            (Some(a), Some(b)) => (a, b),
            _ => return Ok(symbolic()),
        },
    };
    Ok(match operator {
        BinaryOp::Less => (a < b).into(),
        BinaryOp::LessOrEqual => (a <= b).into(),
        BinaryOp::Greater => (a > b).into(),
        BinaryOp::GreaterOrEqual => (a >= b).into(),
        _ => arithmetic(operator, &a, &b).map_or_else(symbolic, Value::Number),
    })
}

/// The term for an operation on numbers that are not both known, or whose result is not exact.
pub fn symbolic(operator: BinaryOp, left: &Value, right: &Value) -> Value {
    let arithmetic = |kind| Value::apply(Operator::Arithmetic(kind), vec![left.clone(), right.clone()]);
    match operator {
        BinaryOp::Equal => equal(left, right),
        BinaryOp::NotEqual => not(&equal(left, right)),
        BinaryOp::And => logical(false, left, right),
        BinaryOp::Or => logical(true, left, right),
        BinaryOp::Greater => greater(left, right),
        BinaryOp::Less => greater(right, left),
        BinaryOp::LessOrEqual => not(&greater(left, right)),
        BinaryOp::GreaterOrEqual => not(&greater(right, left)),
        BinaryOp::Add => arithmetic(Arithmetic::Add),
        BinaryOp::Subtract => arithmetic(Arithmetic::Subtract),
        BinaryOp::Multiply => arithmetic(Arithmetic::Multiply),
        BinaryOp::Divide => arithmetic(Arithmetic::Divide),
        BinaryOp::Modulo => arithmetic(Arithmetic::Modulo),
    }
}

/// `length(x) > 0` is written as `length(x) != 0`, so that both spellings share a term.
fn greater(left: &Value, right: &Value) -> Value {
    match left.as_call() {
        Some((Operator::Function("length"), _)) if *right == Value::from(0) => not(&equal(left, right)),
        _ => Value::apply(Operator::Greater, vec![left.clone(), right.clone()]),
    }
}

/// A boolean, or something unknown that stands for one.
pub fn truth(value: &Value) -> Result<Value, &'static str> {
    match (value, value.as_str()) {
        (_, Some("true" | "1")) => Ok(true.into()),
        (_, Some("false" | "0")) => Ok(false.into()),
        (Value::Bool(_) | Value::Unknown(_) | Value::Secret(_), _) => Ok(value.clone()),
        _ => Err("true or false is required"),
    }
}

/// `None` where the value is not known.
pub fn number(value: &Value) -> Result<Option<Number>, &'static str> {
    match value {
        Value::Number(number) => Ok(Some(number.clone())),
        Value::String(text) => Number::parse(text).map(Some).ok_or("a number is required"),
        _ if is_symbolic(value) => Ok(None),
        _ => Err("a number is required"),
    }
}

fn equal(left: &Value, right: &Value) -> Value {
    let (first, second) = if left <= right { (left, right) } else { (right, left) };
    let is_collection = |value: &Value| matches!(value, Value::List(_) | Value::Set(_) | Value::Map(_));
    let sameness = match (first, second) {
        (Value::Null, other) if !may_be_null(other) => Sameness::Different,
        // Only strings that are not empty become secrets.
        (Value::String(text), Value::Secret(secret)) if text.is_empty() && secret.is_comparable() => {
            Sameness::Different
        }
        // Equal elements are not enough: a list is never equal to a tuple, and the two are not told apart here.
        _ if is_collection(first) && is_collection(second) => match first.compare(second) {
            Sameness::Different => Sameness::Different,
            _ => Sameness::Unknown,
        },
        _ if is_symbolic(first) || is_symbolic(second) => first.compare(second),
        _ => Sameness::of(first == second),
    };
    match (sameness, first) {
        (Sameness::Unknown, Value::Bool(wanted)) if is_boolean(second) => {
            if *wanted {
                second.clone()
            } else {
                not(second)
            }
        }
        (Sameness::Unknown, _) => Value::apply(Operator::Equal, vec![second.clone(), first.clone()]),
        (known, _) => (known == Sameness::Same).into(),
    }
}

fn is_boolean(value: &Value) -> bool {
    matches!(
        value.as_call(),
        Some((
            Operator::Equal
                | Operator::Not
                | Operator::And
                | Operator::Or
                | Operator::Greater
                | Operator::Function("can" | "contains"),
            _
        ))
    )
}

pub fn may_be_null(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Secret(secret) => !secret.is_comparable(),
        Value::Unknown(unknown) => match unknown.term() {
            Term::Concat(_) => false,
            Term::Attribute { path, .. } => !path.0.is_empty(),
            Term::Call { operator, .. } => match operator.borrowed() {
                Operator::Digest | Operator::Conditional | Operator::Index | Operator::ElementValue => true,
                Operator::Function(name) => MAY_GIVE_NULL.contains(&name) || name.contains("::"),
                Operator::ExpandedFunction(name) => name.contains("::"),
                _ => false,
            },
            _ => true,
        },
        _ => false,
    }
}

fn arithmetic(operator: BinaryOp, left: &Number, right: &Number) -> Option<Number> {
    let (a, b, decimals) = scaled(left, right)?;
    let (digits, decimals) = match operator {
        BinaryOp::Add => (a.checked_add(b)?, decimals),
        BinaryOp::Subtract => (a.checked_sub(b)?, decimals),
        BinaryOp::Multiply => (a.checked_mul(b)?, decimals * 2),
        BinaryOp::Modulo => (a.checked_rem(b)?, decimals),
        _ => (0..20).find_map(|shift| {
            let shifted = a.checked_mul(10_i128.pow(shift))?;
            (shifted.checked_rem(b)? == 0).then(|| (shifted / b, shift as usize))
        })?,
    };
    match (i64::try_from(digits), decimals) {
        (Ok(whole), 0) => Some(whole.into()),
        _ => Number::parse(&format!("{digits}e-{decimals}")),
    }
}

/// Both as whole multiples of one power of ten, and how many decimals that is.
fn scaled(left: &Number, right: &Number) -> Option<(i128, i128, usize)> {
    if let (Some(a), Some(b)) = (left.as_i64(), right.as_i64()) {
        return Some((a.into(), b.into(), 0));
    }
    let [a, b] = [left, right].map(|number| number.as_str().split_once('.').unwrap_or((number.as_str(), "")));
    let decimals = a.1.len().max(b.1.len());
    let scale = |(whole, fraction): (&str, &str)| {
        (decimals < 38).then(|| format!("{whole}{fraction:0<decimals$}").parse().ok())?
    };
    Some((scale(a)?, scale(b)?, decimals))
}

/// `floor` or `ceil` of a quotient whose digits never end.
pub fn round_quotient(quotient: &Value, up: bool) -> Option<Value> {
    let (Operator::Arithmetic(Arithmetic::Divide), [Value::Number(left), Value::Number(right)]) = quotient.as_call()?
    else {
        return None;
    };
    let (a, b, _) = scaled(left, right)?;
    let floor = a.checked_mul(b.signum())?.checked_div_euclid(b.checked_abs()?)?;
    i64::try_from(floor + i128::from(up && a % b != 0)).ok().map(Value::from)
}
