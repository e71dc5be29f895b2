//! Terraform's functions that read files, such as `file` and `fileset`. The [`Host`] does the reading.

use super::Host;
use super::arguments::{Arguments, Outcome, Stop, limit_text, text};
use crate::value::{Operator, Term, Text, Value};

/// The first argument as a path.
pub fn path(args: Arguments) -> Outcome<Text> {
    let mut path = String::new();
    for piece in args.get(0)?.pieces() {
        path.push_str(&path_piece(piece)?);
    }
    Ok(path.into())
}

/// The result of `abspath` is not known, but its argument names the same file.
fn path_piece(piece: &Value) -> Outcome<Text> {
    if let Some(unknown) = piece.as_unknown()
        && let Term::Call { operator, args } = unknown.term()
        && operator.borrowed() == Operator::Function("abspath")
    {
        return Arguments(args).text(0);
    }
    text(piece)
}

/// The content of the file that the first argument names.
pub fn read(args: Arguments, host: &dyn Host) -> Outcome<Vec<u8>> {
    let bytes = host.read(&path(args)?)?.ok_or(Stop::Invalid("there is no such file"))?;
    limit_text(bytes.len())?;
    Ok(bytes)
}

pub fn fileset(args: Arguments, host: &dyn Host) -> Outcome {
    let base = path(args)?;
    let pattern = args.text(1)?;
    // Only the folder that the pattern names is listed, which may also lie above the base.
    let (folder, glob) = split_literal_folder(pattern.trim_start_matches("./").trim_start_matches('/'));
    let glob = globset::GlobBuilder::new(glob).literal_separator(true).build().map_err(|_| Stop::UNSUPPORTED)?;
    let matcher = globset::GlobSet::builder().add(glob).build().map_err(|_| Stop::UNSUPPORTED)?;
    let names = host.list(&format!("{}/{folder}", if base.is_empty() { "." } else { &base }))?;
    Ok(Value::set(names.iter().filter(|name| matcher.is_match(name)).map(|name| format!("{folder}{name}").into())))
}

/// Splits a pattern before the first name with a wildcard: `data/v*/a.yaml` gives `data/` and `v*/a.yaml`.
fn split_literal_folder(pattern: &str) -> (&str, &str) {
    let before_wildcard = pattern.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
    pattern.split_at(before_wildcard.trim_end_matches(|c| c != '/').len())
}
