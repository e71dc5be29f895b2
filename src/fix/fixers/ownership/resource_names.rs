//! Names a new resource after the member that it adds.
//!
//! The attachment of `"arn:aws:iam::aws:policy/AmazonSNSRead"` is named after `amazon_sns_read`, and that of
//! `aws_iam_policy.deploy.arn` after `deploy`.

use crate::analysis::ownership::short_name;
use crate::config::split_reference;
use crate::syntax::{Expr, StepKind};

/// A few words in snake case. It is empty if the expression suggests none.
pub fn name_for_member(member: &Expr) -> String {
    match member.as_str() {
        Some(text) => snake_case(name_in_text(text)),
        None => snake_case(&name_in_reference(member).unwrap_or_default()),
    }
}

/// The end of an ARN, or `jane` of `user:jane@example.com`.
fn name_in_text(text: &str) -> &str {
    let name = short_name(text);
    let name = name.rsplit_once(':').map_or(name, |(_, after)| after);
    name.split_once('@').map_or(name, |(before, _)| before)
}

/// The literal key in a reference such as `aws_iam_policy.all["deploy"].arn`, or else the name that it refers to.
fn name_in_reference(expr: &Expr) -> Option<String> {
    let (name, steps) = split_reference(expr)?;
    if let Some(StepKind::Index(key)) = steps.first().map(|step| &step.kind)
        && let Some(key) = key.as_str()
    {
        return Some(key.to_owned());
    }
    // The `key` or `value` of `each.value` says nothing about the member.
    if name.starts_with("each.") {
        return None;
    }
    name.rsplit('.').next().map(str::to_owned)
}

/// Turns `AmazonSNSRead` into `_amazon_sns_read`. `Fix::fresh_name` later drops the underscores that are too many.
fn snake_case(text: &str) -> String {
    let mut snake = String::new();
    let mut follows_uppercase = false;
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let precedes_lowercase = letters.peek().is_some_and(|next| next.is_lowercase());
        let starts_word = letter.is_uppercase() && (!follows_uppercase || precedes_lowercase);
        if starts_word || letter == '-' {
            snake.push('_');
        }
        if letter != '-' {
            snake.extend(letter.to_lowercase());
        }
        follows_uppercase = letter.is_uppercase();
    }
    snake
}
