//! Recognises values that stand where a credential would but are none, such as `$DB_PASSWORD` or `var.password`.

use super::scanning::{is_name_byte, length_while};
use crate::value::secrets::looks::is_ordinary;

/// What a setting with a secret's name holds when it is a switch or a type.
const KEYWORDS: &str = "any bool disabled enabled false no none null number off on optional required string true yes";
/// How substitutions, paths, cloud identifiers and references start in shells, templates, HCL and other languages.
const REFERENCE_STARTS: &str = "$( ${ {{ %{ @( @{ ( [ { ` < / ./ ~/ arn: projects/ http:// https:// var. local. data. module. \
    each. self. ephemeral. os.environ process.env !Ref !Sub";

/// Whether a value only says where the secret is kept.
pub fn is_reference(value: &str) -> bool {
    match REFERENCE_STARTS.split(' ').find(|start| value.starts_with(start)) {
        // One character proves little, since a generated password can start with a slash or a bracket too.
        Some(start) => start.len() > 1 || is_ordinary(value),
        None => is_shell_variable(value),
    }
}

/// Whether a value is like `$TOKEN` or PowerShell's `$env:TOKEN`. A password hash such as `$6$...` is not.
fn is_shell_variable(value: &str) -> bool {
    let Some(name) = value.strip_prefix('$') else { return false };
    !name.starts_with(|c: char| c.is_ascii_digit()) && name.bytes().all(|byte| is_name_byte(byte) || byte == b':')
}

pub fn is_keyword(value: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(value))
}

/// Whether an unquoted value is a call, or a reference to a resource such as `random_password.db.result`.
pub fn is_code(value: &str) -> bool {
    let length = length_while(value, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_');
    let (name, rest) = value.split_at(length);
    let is_call = rest.starts_with('(');
    let is_resource_reference = rest.starts_with('.') && name.contains('_');
    !name.is_empty() && is_ordinary(name) && (is_call || is_resource_reference)
}
