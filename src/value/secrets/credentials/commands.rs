//! Passwords that a script passes to a well-known command, as in `mysql -phunter2` or `echo root:hunter2 | chpasswd`.

use std::ops::Range;

use super::references::is_reference;
use super::scanning::{argument_at, leading_spaces, opening_quote, tail};
use super::word::Word;
use crate::value::secrets::looks::{NameHint, is_ordinary};

/// Flags of one letter that take a password, each with a piece of the command in which it does.
const SHORT_FLAGS: [(&str, &str); 12] = [
    ("-p", "mysql"),
    ("-p", "mariadb"),
    ("-p", "mongo"),
    ("-p", "sshpass"),
    ("-p", " login"),
    ("-a", "redis-cli"),
    ("-P", "sqlcmd"),
    ("-P", "mosquitto_"),
    ("-w", "ldap"),
    ("-p", "useradd"),
    ("-p", "usermod"),
    ("-P", "ipmitool"),
];
/// Flags that make a command read a password from a pipe.
const STDIN_FLAGS: [&str; 4] = ["--password-stdin", "passwd --stdin", "--with-token", "sudo -S"];

/// The password after a flag such as `-p`, with or without a space between them.
pub fn password_after_short_flag(word: Word) -> Option<Range<usize>> {
    let spelling = word.as_str();
    if !spelling.starts_with('-') {
        return None;
    }
    let (flag, _) =
        SHORT_FLAGS.iter().find(|(flag, command)| spelling.starts_with(flag) && is_argument_of(word, command))?;
    if spelling == *flag && word.text_after().starts_with(' ') {
        return word.next_argument();
    }
    word.argument_unless_reference(word.start + flag.len())
}

fn is_argument_of(word: Word, command: &str) -> bool {
    let command_line = word.line_before().rsplit(['|', ';', '&']).next().unwrap_or_default();
    // These two have a `-p` of their own, and `mysql` after them is an image or a folder.
    let has_own_flags = command_line.contains("docker run") || command_line.contains("mkdir");
    !has_own_flags && command_line.contains(command)
}

/// Whether the word ends the name of a command that takes a password with no flag before it.
pub fn takes_positional_password(word: Word) -> bool {
    match word.as_str() {
        "htpasswd" | "ConvertTo-SecureString" => true,
        "user" => word.previous == "net",
        "login" => word.previous == "vault",
        "unseal" => word.previous == "operator",
        "add_user" | "change_password" => word.previous == "rabbitmqctl",
        _ => false,
    }
}

/// The first argument of a command that looks generated.
pub fn positional_password(command: Word) -> Option<Range<usize>> {
    let text = command.text;
    let line_end = command.end + command.line_after().len();
    let mut position = command.end;
    while position < line_end && tail(text, position).starts_with(' ') {
        let range = argument_at(text, position + leading_spaces(tail(text, position)));
        let argument = command.text_in(&range);
        let ends_command = argument.is_empty() || argument.starts_with(['|', '&', ';', '>']);
        if ends_command {
            return None;
        }
        if !is_reference(argument) && !is_ordinary(argument) {
            return Some(range);
        }
        let closing_quote = opening_quote(tail(text, range.end)).unwrap_or_default();
        position = range.end + closing_quote.len();
    }
    None
}

/// The password in the argument `user:password` that follows the word.
pub fn password_after_user(word: Word) -> Option<Range<usize>> {
    let argument = argument_at(word.text, word.end + leading_spaces(word.line_after()));
    let colon = word.text_in(&argument).find(':')?;
    word.unless_reference(argument.start + colon + 1..argument.end)
}

/// Whether the word starts a line `user:password` in cloud-init's `chpasswd` list, or in a heredoc for that command.
pub fn is_user_for_chpasswd(word: Word) -> bool {
    let Some(password) = word.text_after().strip_prefix(':') else { return false };
    if password.starts_with(char::is_whitespace) {
        return false;
    }
    let starts_line = word.line_before().bytes().all(|byte| b" -\"'".contains(&byte));
    let context = word.context_before();
    starts_line && (context.contains("chpasswd:") || context.contains("chpasswd <<"))
}

/// What `echo` pipes into a login, or writes to a file with a secret's name.
pub fn echoed_secret(echo: Word) -> Option<Range<usize>> {
    let flag_length = if echo.line_after().starts_with(" -n ") { " -n".len() } else { 0 };
    let range = Word { end: echo.end + flag_length, ..echo }.next_argument()?;
    let redirection = Word { end: range.end, ..echo }.line_after().trim_start_matches(['\\', '"', '\'', ' ']);
    if redirection.starts_with('|') && STDIN_FLAGS.iter().any(|flag| redirection.contains(flag)) {
        return Some(range);
    }
    let path = redirection.strip_prefix('>')?.trim_start_matches('>').split_whitespace().next()?;
    let file_name = path.rsplit('/').next()?;
    let echoed = echo.text_in(&range);
    // A line of settings is left to the search by name, which masks only the value.
    let is_setting = echoed.trim_end_matches('=').contains([' ', '=']);
    if NameHint::of(file_name).suggests_secret() && !is_setting && !is_ordinary(echoed) { Some(range) } else { None }
}
