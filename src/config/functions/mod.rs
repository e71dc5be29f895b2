//! Terraform's functions, over values that may be partly unknown.
//!
//! A function keeps what it can know: `join("/", ["a", var.unset])` gives `"a/${var.unset}"`. Otherwise its result is
//! the call itself, as a term. `try`, `can` and the functions about sensitivity need more than values, so they belong
//! to the evaluator.

mod arguments;
mod cidr;
mod collections;
mod conversions;
mod dates;
mod encoding;
mod files;
mod format;
mod numbers;
mod patterns;
mod sets;
mod shape;
mod strings;
#[cfg(test)]
mod tests;
mod yaml;

use crate::value::Value;
use arguments::{Arguments, Outcome, Stop};
use numbers::Rounding;

/// Why a call has no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum FunctionError {
    /// Terraform fails too, so `try` and `can` may fall back. The text never quotes an argument.
    Invalid(String),
    /// Terraform may well succeed, so the result is unknown.
    Unsupported,
}

/// What functions need from outside. Paths are as the config wrote them.
pub trait Host {
    /// `None` if there is no such file.
    fn read(&self, path: &str) -> Result<Option<Vec<u8>>, FunctionError>;

    /// Every file below a folder, relative to it, with `/` between names.
    fn list(&self, dir: &str) -> Result<Vec<String>, FunctionError>;

    /// Evaluates a template file, as `templatefile` does.
    fn render(&self, path: &str, variables: &Value) -> Result<Value, FunctionError>;
}

/// Calls the function with this name on arguments that are already evaluated.
pub fn call(name: &str, values: &[Value], host: &dyn Host) -> Result<Value, FunctionError> {
    let name = name.strip_prefix("core::").unwrap_or(name);
    match dispatch(name, Arguments(values), host) {
        Ok(value) => Ok(value),
        Err(Stop::Symbolic) => Ok(Value::call(name, values.to_vec())),
        Err(Stop::Invalid(reason)) => Err(FunctionError::Invalid(format!("{name}: {reason}"))),
        Err(Stop::Failed(error)) => Err(error),
    }
}

/// The table of all functions. One that takes a single line is written here.
fn dispatch(name: &str, args: Arguments, host: &dyn Host) -> Outcome {
    match name {
        "alltrue" => collections::alltrue(args),
        "anytrue" => collections::anytrue(args),
        "chunklist" => collections::chunklist(args),
        "coalesce" => collections::coalesce(args),
        "coalescelist" => collections::coalescelist(args),
        "compact" => collections::compact(args),
        "concat" => collections::concat(args),
        "contains" => collections::contains(args),
        "element" => collections::element(args),
        "flatten" => collections::flatten(args),
        "index" => collections::index(args),
        "keys" => collections::keys(args),
        "length" => collections::length(args),
        "lookup" => collections::lookup(args),
        "matchkeys" => collections::matchkeys(args),
        "merge" => collections::merge(args),
        "one" => collections::one(args),
        "reverse" => Ok(Value::list(args.sequence(0)?.iter().rev().cloned())),
        "slice" => collections::slice(args),
        "sort" => collections::sort(args),
        "transpose" => collections::transpose(args),
        "values" => Ok(Value::list(args.map(0)?.values().cloned())),
        "zipmap" => collections::zipmap(args),

        "distinct" => sets::distinct(args),
        "setintersection" => sets::setintersection(args),
        "setproduct" => sets::setproduct(args),
        "setsubtract" => sets::setsubtract(args),
        "setunion" => sets::setunion(args),

        "tobool" => conversions::unless_null(args, conversions::tobool),
        "tolist" => conversions::unless_null(args, conversions::tolist),
        "tomap" => conversions::unless_null(args, conversions::tomap),
        "tonumber" => conversions::unless_null(args, conversions::tonumber),
        "toset" => conversions::unless_null(args, conversions::toset),
        "tostring" => conversions::unless_null(args, conversions::tostring),

        "basename" => Ok(strings::basename(&args.text(0)?).into()),
        "chomp" => Ok(args.text(0)?.trim_end_matches(['\r', '\n']).into()),
        "dirname" => Ok(strings::dirname(&args.text(0)?).into()),
        "endswith" => Ok(args.text(0)?.ends_with(&*args.text(1)?).into()),
        "format" => format::format(args),
        "formatlist" => format::formatlist(args),
        "indent" => strings::indent(args),
        "join" => strings::join(args),
        "lower" => strings::change_case(args, name, strings::lower),
        "regex" => patterns::regex(args),
        "regexall" => patterns::regexall(args),
        "replace" => patterns::replace(args),
        "split" => strings::split(args),
        "startswith" => Ok(args.text(0)?.starts_with(&*args.text(1)?).into()),
        "strcontains" => Ok(args.text(0)?.contains(&*args.text(1)?).into()),
        "strrev" => Ok(strings::reversed(&args.text(0)?).into()),
        "substr" => strings::substr(args),
        "title" => Ok(strings::title(&args.text(0)?).into()),
        "trim" => strings::trim_with(args, |text, set| text.trim_matches(|c| set.contains(c))),
        "trimprefix" => strings::trim_with(args, |text, prefix| text.strip_prefix(prefix).unwrap_or(text)),
        "trimspace" => strings::trimspace(args),
        "trimsuffix" => strings::trim_with(args, |text, suffix| text.strip_suffix(suffix).unwrap_or(text)),
        "upper" => strings::change_case(args, name, strings::upper),

        "abs" => numbers::abs(args),
        "ceil" => numbers::round(args, Rounding::Up),
        "floor" => numbers::round(args, Rounding::Down),
        "log" => numbers::with_floats(args, |number, base| number.ln() / base.ln()),
        "max" => numbers::extreme(args, Ord::max),
        "min" => numbers::extreme(args, Ord::min),
        "parseint" => numbers::parseint(args),
        "pow" => numbers::with_floats(args, f64::powf),
        "range" => numbers::range(args),
        "signum" => Ok(args.integer(0)?.signum().into()),
        "sum" => numbers::sum(args),

        "base64decode" => encoding::base64decode(args),
        "base64encode" => Ok(encoding::base64(args.text(0)?.as_bytes()).into()),
        "base64sha256" | "base64sha512" | "md5" | "sha1" | "sha256" | "sha512" => {
            encoding::digest(name, args.text(0)?.as_bytes())
        }
        "csvdecode" => encoding::csvdecode(args),
        "jsondecode" => encoding::jsondecode(args),
        "jsonencode" => encoding::jsonencode(args),
        "urlencode" => Ok(encoding::urlencode(&args.text(0)?).into()),
        "yamldecode" => yaml::decode(&args.text(0)?),
        "yamlencode" => yaml::encode(args.get(0)?),

        "cidrhost" => cidr::cidrhost(args),
        "cidrnetmask" => cidr::cidrnetmask(args),
        "cidrsubnet" => cidr::cidrsubnet(args),
        "cidrsubnets" => cidr::cidrsubnets(args),

        "formatdate" => dates::formatdate(args),
        "timeadd" => dates::timeadd(args),
        "timecmp" => dates::timecmp(args),

        "file" => encoding::utf8(files::read(args, host)?),
        "filebase64" => Ok(encoding::base64(&files::read(args, host)?).into()),
        "filebase64sha256" | "filebase64sha512" | "filemd5" | "filesha1" | "filesha256" | "filesha512" => {
            encoding::digest(name.trim_start_matches("file"), &files::read(args, host)?)
        }
        "fileexists" => Ok(host.read(&files::path(args)?)?.is_some().into()),
        "fileset" => files::fileset(args, host),
        "pathexpand" if !args.text(0)?.starts_with('~') => Ok(args.text(0)?.as_str().into()),
        "templatefile" => Ok(host.render(&files::path(args)?, args.get(1)?)?),

        // These depend on the machine or the moment, or give bytes that nothing is ever compared with.
        "abspath" | "base64gzip" | "bcrypt" | "pathexpand" | "plantimestamp" | "rsadecrypt" | "templatestring"
        | "textdecodebase64" | "textencodebase64" | "timestamp" | "uuid" | "uuidv5" => Err(Stop::Symbolic),
        _ if name.starts_with("provider::") => Err(Stop::Symbolic),
        _ => Err(Stop::UNSUPPORTED),
    }
}
