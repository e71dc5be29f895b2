//! Quotes text for use in new HCL, or in a command that the user is to run.

use crate::syntax::is_identifier;

/// A string as an HCL literal. `${` and `%{` are escaped too, since they would start a template.
pub fn literal(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if matches!(character, '"' | '\\') {
            escaped.push('\\');
            escaped.push(character);
        } else if character == '\n' {
            escaped.push_str("\\n");
        } else if character.is_control() {
            escaped += &format!("\\u{:04x}", u32::from(character));
        } else {
            escaped.push(character);
        }
    }
    format!("\"{}\"", escaped.replace("${", "$${").replace("%{", "%%{"))
}

/// A string as the key in `{ key = value }`, without quotes where it can be. A bare `for` would start a `for`
/// expression.
pub fn object_key(text: &str) -> String {
    if is_identifier(text) && text != "for" { text.to_owned() } else { literal(text) }
}

/// An address such as `aws_subnet.a["x"]` as one word for a POSIX shell.
pub fn shell_quoted(address: &str) -> String {
    format!("'{}'", address.replace('\'', r"'\''"))
}
