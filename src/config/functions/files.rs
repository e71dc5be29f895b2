//! Functions that read files, through the host.

use super::Host;
use super::arguments::*;
use crate::value::{Operator, Term, Text, Value};

/// The first argument as a path. `abspath` gives another spelling of the same file.
pub fn path(args: Arguments) -> Outcome<Text> {
    let direct = |piece: &Value| match piece.as_unknown().map(|unknown| unknown.term()) {
        Some(Term::Call { operator, args }) if operator.borrowed() == Operator::Function("abspath") => {
            Arguments(args).text(0)
        }
        _ => text(piece),
    };
    Ok(args.get(0)?.pieces().iter().map(direct).collect::<Outcome<Vec<_>>>()?.concat().into())
}

pub fn read(args: Arguments, host: &dyn Host) -> Outcome<Vec<u8>> {
    let bytes = host.read(&path(args)?)?.ok_or(Stop::Invalid("there is no such file"))?;
    limit_text(bytes.len())?;
    Ok(bytes)
}

pub fn fileset(args: Arguments, host: &dyn Host) -> Outcome {
    let (dir, pattern) = (path(args)?, args.text(1)?);
    let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
    // Only the folder that the pattern names is listed, which may also lie above `dir`.
    let literal = pattern.split(['*', '?', '[', '{', '\\']).next().unwrap_or_default();
    let (folder, rest) = pattern.split_at(literal.trim_end_matches(|c| c != '/').len());
    let glob = globset::GlobBuilder::new(rest).literal_separator(true).build().map_err(|_| Stop::UNSUPPORTED)?;
    let matcher = globset::GlobSet::builder().add(glob).build().map_err(|_| Stop::UNSUPPORTED)?;
    let names = host.list(&format!("{}/{folder}", if dir.is_empty() { "." } else { &dir }))?;
    Ok(Value::set(names.iter().filter(|name| matcher.is_match(name)).map(|name| format!("{folder}{name}").into())))
}
