//! Credentials that the name of their setting gives away, as in `DB_PASSWORD=hunter2` or `"apiKey": "hunter2"`.
//!
//! The language of the text is not known, so the separator after the name decides how far the value goes.

use std::ops::Range;

use super::references::{is_code, is_keyword, is_reference};
use super::scanning::{
    argument_at, ends_argument, head, is_name_byte, leading_spaces, length_while, opening_quote, tail, trimmed,
};
use super::word::{MAX_CONTEXT, Word};
use crate::value::secrets::looks::{NameHint, is_ordinary, may_hint_at_secret};

/// The words that come before the credential in an `Authorization` header, each with its space.
const AUTHORIZATION_SCHEMES: [&str; 4] = ["Bearer ", "Basic ", "Token ", "token "];

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq)]
enum Separator {
    /// `NAME=value`, as in a shell or a URL.
    TightEquals,
    /// `name: value` or `name = value`, as in YAML, JSON, INI and HCL.
    KeyValue,
    /// `--name value`, or two words of a sentence.
    Whitespace,
    /// `<name>value</name>`.
    XmlTag,
}

/// A name that suggests a secret, and the start of the value that follows it.
struct Setting<'t> {
    name: Word<'t>,
    hint: NameHint,
    separator: Separator,
    /// This is the position of the opening quote, if the value has one.
    value_start: usize,
}

/// The value that follows a name, if the two together look like a credential.
pub fn secret_value(name: Word) -> Option<Range<usize>> {
    let setting = Setting::named(name)?;
    let mut range = setting.value_range();
    let value_onwards = tail(name.text, range.start);
    if let Some(scheme) = AUTHORIZATION_SCHEMES.iter().find(|scheme| value_onwards.starts_with(**scheme)) {
        return name.argument_unless_reference(range.start + scheme.len());
    }
    // A name that only may mean a secret is not reason enough to mask the rest of the line.
    if setting.hint == NameHint::Suspect && !setting.is_quoted() {
        range = setting.single_word_value();
    }
    if setting.is_credential(name.text_in(&range)) { Some(range) } else { None }
}

impl<'t> Setting<'t> {
    fn named(name: Word<'t>) -> Option<Setting<'t>> {
        if name.as_str().len() > MAX_CONTEXT || !may_hint_at_secret(name.as_str()) {
            return None;
        }
        let hint = NameHint::of(name.as_str());
        if !hint.suggests_secret() {
            return None;
        }
        let (separator, value_start) = separator_in_name_value_pair(name).or_else(|| separator_after(name))?;
        Some(Setting { name, hint, separator, value_start })
    }

    fn is_credential(&self, value: &str) -> bool {
        if is_reference(value) || is_keyword(value) || (!self.is_quoted() && is_code(value)) {
            return false;
        }
        let name = self.name.as_str();
        if self.separator == Separator::Whitespace {
            let is_next_flag = value.starts_with('-');
            let is_prose = self.hint == NameHint::Suspect && !name.starts_with("--");
            if is_next_flag || is_prose {
                return false;
            }
        }
        // `secret` alone is as often the name of a secret that is kept elsewhere.
        let name_is_certain = self.hint == NameHint::Secret && !name.trim_matches('-').eq_ignore_ascii_case("secret");
        (name_is_certain && self.is_assignment()) || !is_ordinary(value)
    }

    /// Whether the syntax shows that the name is given this value, and is not just mentioned in a sentence.
    fn is_assignment(&self) -> bool {
        let name = self.name.as_str();
        match self.separator {
            Separator::TightEquals | Separator::XmlTag => true,
            Separator::KeyValue => self.is_quoted() || self.is_whole_entry(),
            // Besides flags, Redis has `requirepass hunter2` and SQL has `PASSWORD 'hunter2'`.
            Separator::Whitespace => {
                name.starts_with("--") || name == "requirepass" || (self.is_quoted() && name == "PASSWORD")
            }
        }
    }

    fn value_onwards(&self) -> &'t str {
        tail(self.name.text, self.value_start)
    }

    fn is_quoted(&self) -> bool {
        opening_quote(self.value_onwards()).is_some()
    }

    /// Whether the name is the key of a line or of an entry in braces, and so no word of a sentence.
    fn is_whole_entry(&self) -> bool {
        if self.separator != Separator::KeyValue {
            return false;
        }
        let before = self.name.line_before().trim_end_matches([' ', '\t', '-', '#', '/', '"', '\'', '\\']);
        before.is_empty() || before.ends_with(['{', ',']) || before.ends_with("name:")
    }

    fn value_range(&self) -> Range<usize> {
        let start = self.value_start;
        if self.separator == Separator::XmlTag {
            start..start + length_while(self.value_onwards(), |byte| byte != b'<')
        } else if self.is_quoted() {
            argument_at(self.name.text, start)
        } else if self.is_whole_entry() {
            trimmed(self.name.text, self.rest_of_entry())
        } else {
            self.single_word_value()
        }
    }

    /// An unquoted value of YAML or INI, which may hold spaces or be a block of lines.
    fn rest_of_entry(&self) -> Range<usize> {
        let start = self.value_start;
        let rest = self.value_onwards();
        let is_in_braces = self.name.line_before().contains('{');
        if is_in_braces {
            return start..start + length_while(rest, |byte| !b",}\"\\\n".contains(&byte));
        }
        let line = head(rest, length_while(rest, |byte| byte != b'\n'));
        let starts_yaml_block = matches!(line.trim_end(), "|" | "|-" | "|+" | ">" | ">-" | ">+");
        if starts_yaml_block {
            let block_start = start + line.len();
            let key_column = self.name.line_before().len();
            return block_start..block_start + yaml_block_length(tail(rest, line.len()), key_column);
        }
        // An escaped line break in a JSON string ends the entry too.
        start..start + line.find("\\n").unwrap_or(line.len())
    }

    /// An unquoted value in a command, a query or a connection string.
    fn single_word_value(&self) -> Range<usize> {
        // What separates this setting from the one before also separates it from the next.
        let delimiter = match head(self.name.text, self.name.start).bytes().last() {
            Some(b'?' | b'&') => b'&',
            Some(b';') => b';',
            _ => b' ',
        };
        let rest = self.value_onwards();
        let value = head(rest, length_while(rest, |byte| !ends_argument(byte) && byte != delimiter));
        self.value_start..self.value_start + value.trim_end_matches([';', ',']).len()
    }
}

/// The length of the lines at the start of a text that are blank or indented further than their key.
fn yaml_block_length(text: &str, key_column: usize) -> usize {
    let lines = text.split_inclusive('\n');
    lines.take_while(|line| line.trim().is_empty() || leading_spaces(line) > key_column).map(str::len).sum()
}

/// The separator that follows a name, and the position where the value starts.
fn separator_after(name: Word) -> Option<(Separator, usize)> {
    let (separator, mut rest_of_line) = strip_separator(name)?;
    // In a shell, `PASSWORD= next` gives the variable an empty value.
    if separator != Separator::TightEquals {
        rest_of_line = rest_of_line.trim_start_matches([' ', '\t']);
    }
    Some((separator, name.end + name.line_after().len() - rest_of_line.len()))
}

/// The separator that follows a name, and the rest of the line after it.
fn strip_separator(name: Word<'_>) -> Option<(Separator, &str)> {
    let line = name.line_after();
    let after_quote = line.trim_start_matches(['\\', '"', '\'', ']']);
    let after_space = after_quote.trim_start_matches([' ', '\t']);
    let name_is_quoted = after_quote.len() < line.len();
    let has_space = after_space.len() < after_quote.len();

    if let Some(rest) = after_space.strip_prefix("=>").or(after_space.strip_prefix(":=")) {
        return Some((Separator::KeyValue, rest));
    }
    if let Some(rest) = after_space.strip_prefix('=') {
        let is_comparison = rest.starts_with(['=', '~']);
        let separator = if has_space { Separator::KeyValue } else { Separator::TightEquals };
        return if is_comparison { None } else { Some((separator, rest)) };
    }
    if let Some(rest) = after_space.strip_prefix(':') {
        // ARNs and IAM actions have colons without a space, and a conditional has a space before its colon.
        let is_key = name_is_quoted || (!has_space && rest.starts_with([' ', '\t']));
        return if is_key { Some((Separator::KeyValue, rest)) } else { None };
    }
    // PHP has `define('DB_PASSWORD', 'hunter2')`.
    if name_is_quoted && name.previous == "define" {
        return Some((Separator::KeyValue, after_space.strip_prefix(',')?));
    }
    if line.starts_with('>') && name.line_before().ends_with('<') {
        return Some((Separator::XmlTag, tail(line, 1)));
    }
    if !name_is_quoted && has_space { Some((Separator::Whitespace, after_space)) } else { None }
}

/// [`separator_after`] for `name: DB_PASSWORD` followed by `value: ...`, as containers list their environment.
fn separator_in_name_value_pair(name: Word) -> Option<(Separator, usize)> {
    if !["name", "key"].iter().any(|label| name.previous.eq_ignore_ascii_case(label)) {
        return None;
    }
    let rest = head(name.text_after(), MAX_CONTEXT);
    let start = name.end + length_while(rest, |byte| byte.is_ascii_whitespace() || b"\\\"',".contains(&byte));
    let end = start + length_while(head(tail(name.text, start), MAX_CONTEXT), is_name_byte);
    let next_word = Word { start, end, ..name };
    if next_word.as_str().eq_ignore_ascii_case("value") { separator_after(next_word) } else { None }
}
