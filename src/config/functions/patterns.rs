//! Functions that take a regular expression.

use std::sync::{Arc, LazyLock, Mutex, PoisonError};

use regex::{Captures, Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use super::arguments::*;
use crate::value::{Text, Value};

const MAX_CACHED: usize = 1024;

/// Compiling costs far more than matching, and a module uses the same few patterns for every instance.
fn compiled(pattern: &str) -> Outcome<Arc<Regex>> {
    static CACHE: LazyLock<Mutex<FxHashMap<Text, Option<Arc<Regex>>>>> = LazyLock::new(Mutex::default);
    let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    let cached = cache().get(pattern).cloned();
    let regex = cached.unwrap_or_else(|| {
        let regex = RegexBuilder::new(&from_re2(pattern)).size_limit(1 << 20).build().ok().map(Arc::new);
        if cache().len() < MAX_CACHED {
            cache().insert(pattern.into(), regex.clone());
        }
        regex
    });
    // The two dialects differ in corners, so our failure does not prove Terraform's.
    regex.ok_or(Stop::UNSUPPORTED)
}

/// In RE2 the Perl classes are ASCII, a class has no set operators, and a brace that starts no count is literal.
fn from_re2(pattern: &str) -> String {
    let mut out = String::new();
    let mut in_class = false;
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        match character {
            '\\' => match characters.next() {
                Some('d') => out.push_str("[0-9]"),
                Some('D') => out.push_str("[^0-9]"),
                Some('w') => out.push_str("[0-9A-Za-z_]"),
                Some('W') => out.push_str("[^0-9A-Za-z_]"),
                Some('s') => out.push_str(r"[\t\n\f\r ]"),
                Some('S') => out.push_str(r"[^\t\n\f\r ]"),
                Some('b') => out.push_str(r"(?-u:\b)"),
                Some(angle @ ('<' | '>')) => out.push(angle),
                Some(letter @ ('p' | 'P' | 'x')) if characters.as_str().starts_with('{') => {
                    out.extend(['\\', letter]);
                    out.extend(characters.by_ref().take_while(|&c| c != '}').chain(['}']));
                }
                escaped => out.extend(['\\'].into_iter().chain(escaped)),
            },
            '[' if in_class && rest.starts_with(':') && rest.contains(":]") => {
                out.push('[');
                out.extend(characters.by_ref().take_while(|&c| c != ']').chain([']']));
            }
            '[' | '&' | '~' if in_class => out.extend(['\\', character]),
            '-' if in_class && out.ends_with(['-', ']']) => out.push_str(r"\-"),
            '[' => {
                in_class = true;
                out.push('[');
                // A bracket that comes first in a class is a member.
                let opening = ["^]", "]"].into_iter().find(|opening| rest.starts_with(opening)).unwrap_or_default();
                out.extend(characters.by_ref().take(opening.len()));
            }
            '{' if !rest.starts_with(|c: char| c.is_ascii_digit()) => out.push_str(r"\{"),
            _ => {
                in_class &= character != ']';
                out.push(character);
            }
        }
    }
    out
}

/// The whole match, a list of the groups, or a map of the named groups.
fn result(regex: &Regex, captures: &Captures) -> Outcome {
    let group = |index: usize| captures.get(index).map_or(Value::Null, |found| found.as_str().into());
    let named: Vec<_> = regex.capture_names().enumerate().filter_map(|(at, name)| Some((name?, group(at)))).collect();
    match (captures.len() - 1, named.len()) {
        (0, _) => Ok(group(0)),
        (all, 0) => Ok(Value::list((1..=all).map(group))),
        (all, with_name) if all == with_name => Ok(Value::map(named)),
        _ => Err(Stop::Invalid("the pattern mixes named and unnamed groups")),
    }
}

pub fn regex(args: Arguments) -> Outcome {
    let (text, regex) = (args.text(1)?, compiled(&args.text(0)?)?);
    result(&regex, &regex.captures(&text).ok_or(Stop::Invalid("the pattern does not match"))?)
}

pub fn regexall(args: Arguments) -> Outcome {
    let (text, regex) = (args.text(1)?, compiled(&args.text(0)?)?);
    limit_items(regex.find_iter(&text).count().saturating_mul(regex.captures_len()))?;
    regex.captures_iter(&text).map(|captures| result(&regex, &captures)).collect::<Outcome<_>>().map(Value::List)
}

pub fn replace(args: Arguments) -> Outcome {
    let (text, wanted) = (args.text(0)?, args.text(1)?);
    let Some(pattern) = wanted.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) else {
        let replacement = stringish(args.get(2)?)?;
        limit_items(text.matches(&*wanted).count())?;
        return joined(text.split(&*wanted).flat_map(|part| [replacement.clone(), part.into()]).skip(1).collect());
    };
    let (replacement, regex) = (args.text(2)?, compiled(pattern)?);
    let copies = regex.find_iter(&text).count().saturating_mul(replacement.len());
    limit_text(copies.saturating_add(text.len().saturating_mul(1 + replacement.matches('$').count())))?;
    Ok(regex.replace_all(&text, replacement.as_str()).as_ref().into())
}
