//! Terraform's functions that take a regular expression: `regex`, `regexall` and `replace`.
//!
//! Terraform's patterns are in Go's RE2 syntax, which is translated to that of the `regex` crate.

use std::str::Chars;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use regex::{Captures, Regex, RegexBuilder};
use rustc_hash::FxHashMap;

use super::arguments::{Arguments, Outcome, Stop, joined, limit_items, limit_text, require, string_or_symbolic};
use crate::value::{Text, Value};

const MAX_CACHED_PATTERNS: usize = 1024;
/// A pattern that compiles to more is left unknown, so that it cannot take long to build.
const MAX_COMPILED_BYTES: usize = 1 << 20;

/// The compiled patterns, with `None` for one that does not compile.
type Cache = FxHashMap<Text, Option<Arc<Regex>>>;

/// Compiling costs far more than matching, and a module uses the same few patterns for every instance.
fn lock_cache() -> MutexGuard<'static, Cache> {
    static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);
    CACHE.lock().unwrap_or_else(PoisonError::into_inner)
}

fn compile_and_cache(pattern: &str) -> Option<Arc<Regex>> {
    let regex = RegexBuilder::new(&from_re2(pattern)).size_limit(MAX_COMPILED_BYTES).build().ok().map(Arc::new);
    let mut cache = lock_cache();
    if cache.len() < MAX_CACHED_PATTERNS {
        cache.insert(pattern.into(), regex.clone());
    }
    regex
}

fn compiled(pattern: &str) -> Outcome<Arc<Regex>> {
    let cached = lock_cache().get(pattern).cloned();
    let regex = cached.unwrap_or_else(|| compile_and_cache(pattern));
    // The two dialects differ in corners, so our failure does not prove Terraform's.
    regex.ok_or(Stop::UNSUPPORTED)
}

/// Translates a pattern. In RE2 a class has no nested classes or set operators, and a brace that starts no count is
/// literal, so these characters are escaped.
fn from_re2(pattern: &str) -> String {
    let mut translated = String::new();
    let mut in_class = false;
    let mut characters = pattern.chars();
    while let Some(character) = characters.next() {
        let rest = characters.as_str();
        match character {
            '\\' => translate_escape(&mut characters, &mut translated),
            // A named class such as `[:alpha:]` is the same in both dialects.
            '[' if in_class && rest.starts_with(':') && rest.contains(":]") => {
                translated.push('[');
                copy_through(']', &mut characters, &mut translated);
            }
            '[' | '&' | '~' if in_class => translated.extend(['\\', character]),
            '-' if in_class && translated.ends_with(['-', ']']) => translated.push_str(r"\-"),
            '[' => {
                in_class = true;
                translated.push('[');
                // A bracket that comes first in a class is a member, and does not close it.
                if rest.starts_with(']') || rest.starts_with("^]") {
                    copy_through(']', &mut characters, &mut translated);
                }
            }
            ']' => {
                in_class = false;
                translated.push(']');
            }
            '{' if !rest.starts_with(|c: char| c.is_ascii_digit()) => translated.push_str(r"\{"),
            _ => translated.push(character),
        }
    }
    translated
}

/// Translates what follows a backslash. In RE2 the Perl classes are ASCII only, and `\<` is no word boundary.
fn translate_escape(characters: &mut Chars, translated: &mut String) {
    match characters.next() {
        Some('d') => translated.push_str("[0-9]"),
        Some('D') => translated.push_str("[^0-9]"),
        Some('w') => translated.push_str("[0-9A-Za-z_]"),
        Some('W') => translated.push_str("[^0-9A-Za-z_]"),
        Some('s') => translated.push_str(r"[\t\n\f\r ]"),
        Some('S') => translated.push_str(r"[^\t\n\f\r ]"),
        Some('b') => translated.push_str(r"(?-u:\b)"),
        Some(angle @ ('<' | '>')) => translated.push(angle),
        Some(letter @ ('p' | 'P' | 'x')) if characters.as_str().starts_with('{') => {
            translated.extend(['\\', letter]);
            copy_through('}', characters, translated);
        }
        Some(escaped) => translated.extend(['\\', escaped]),
        None => translated.push('\\'),
    }
}

/// Copies the characters up to the closing one, and then writes that.
fn copy_through(closing: char, characters: &mut Chars, translated: &mut String) {
    translated.extend(characters.take_while(|&character| character != closing));
    translated.push(closing);
}

/// What Terraform gives for one match: the matched text, a list of the groups, or a map of the named groups.
fn match_value(regex: &Regex, captures: &Captures) -> Outcome {
    let group_count = captures.len() - 1;
    if group_count == 0 {
        return Ok(group_value(captures, 0));
    }
    let mut named_groups = Vec::new();
    for (index, name) in regex.capture_names().enumerate() {
        if let Some(name) = name {
            named_groups.push((name, group_value(captures, index)));
        }
    }
    if named_groups.is_empty() {
        return Ok(Value::list((1..=group_count).map(|index| group_value(captures, index))));
    }
    require(named_groups.len() == group_count, "the pattern mixes named and unnamed groups")?;
    Ok(Value::map(named_groups))
}

/// A group that took no part in the match is null.
fn group_value(captures: &Captures, index: usize) -> Value {
    captures.get(index).map_or(Value::Null, |group| group.as_str().into())
}

pub fn regex(args: Arguments) -> Outcome {
    let text = args.text(1)?;
    let regex = compiled(&args.text(0)?)?;
    let captures = regex.captures(&text).ok_or(Stop::Invalid("the pattern does not match"))?;
    match_value(&regex, &captures)
}

pub fn regexall(args: Arguments) -> Outcome {
    let text = args.text(1)?;
    let regex = compiled(&args.text(0)?)?;
    limit_items(regex.find_iter(&text).count().saturating_mul(regex.captures_len()))?;
    regex.captures_iter(&text).map(|captures| match_value(&regex, &captures)).collect::<Outcome<_>>().map(Value::List)
}

/// The second argument is a pattern if it stands between slashes, and otherwise a plain substring.
pub fn replace(args: Arguments) -> Outcome {
    let text = args.text(0)?;
    let search = args.text(1)?;
    match search.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
        Some(pattern) => replace_pattern(&text, pattern, &args.text(2)?),
        None => replace_substring(&text, &search, &string_or_symbolic(args.get(2)?)?),
    }
}

/// The replacement may be unknown, and the text around it then stays known.
fn replace_substring(text: &str, substring: &str, replacement: &Value) -> Outcome {
    limit_items(text.matches(substring).count())?;
    let mut pieces = Vec::new();
    for part in text.split(substring) {
        if !pieces.is_empty() {
            pieces.push(replacement.clone());
        }
        pieces.push(Value::from(part));
    }
    joined(pieces)
}

fn replace_pattern(text: &str, pattern: &str, replacement: &str) -> Outcome {
    let regex = compiled(pattern)?;
    let replacement_bytes = regex.find_iter(text).count().saturating_mul(replacement.len());
    // Over all matches, each `$1` in the replacement can copy the whole text once more.
    let copied_bytes = text.len().saturating_mul(1 + replacement.matches('$').count());
    limit_text(replacement_bytes.saturating_add(copied_bytes))?;
    Ok(regex.replace_all(text, replacement).as_ref().into())
}
