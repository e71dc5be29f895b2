//! Recognises credentials in scripts, settings files and source, by the name before them or by their shape.

use std::ops::Range;

use super::looks::{NameHint, is_ordinary, may_hint_at_secret};

/// How far the search looks around a word, which keeps its work linear.
const REACH: usize = 512;
/// What the tokens of well-known services start with. Enough characters must follow, and they must look generated.
const TOKEN_PREFIXES: &str = "AGE-SECRET-KEY- AIza AKIA ASIA GOCSPX- SG. dapi dckr_pat_ dop_v1_ eyJ gho_ ghp_ ghr_ ghs_ \
    ghu_ github_pat_ glpat- glrt- glsa_ hf_ hvb. hvs. npm_ pypi- rk_live_ shpat_ sk- sk_live_ sk_test_ tskey- whsec_ \
    xapp- xoxa- xoxb- xoxp- xoxs- ya29.";
const MIN_TOKEN_LENGTH: usize = 20;
/// The path of a URL at these hosts is the credential.
const WEBHOOKS: [&str; 3] = ["hooks.slack.com/services/", "discord.com/api/webhooks/", "outlook.office.com/webhook/"];
/// Commands that take a password after a flag of one letter.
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
/// Commands that take a password with no flag before it, by their last two words. An empty one stands for any.
const BARE_PASSWORDS: [(&str, &str); 7] = [
    ("", "htpasswd"),
    ("", "ConvertTo-SecureString"),
    ("net", "user"),
    ("vault", "login"),
    ("operator", "unseal"),
    ("rabbitmqctl", "add_user"),
    ("rabbitmqctl", "change_password"),
];
/// Flags that make a command read a password from a pipe.
const STDIN_FLAGS: [&str; 4] = ["--password-stdin", "passwd --stdin", "--with-token", "sudo -S"];
/// What a setting with a secret's name holds when it is a switch or a type.
const KEYWORDS: &str = "any bool disabled enabled false no none null number off on optional required string true yes";
const REFERENCE_STARTS: &str = "$( ${ {{ %{ @( @{ ( [ { ` < / ./ ~/ arn: projects/ http:// https:// var. local. data. module. \
    each. self. ephemeral. os.environ process.env !Ref !Sub";

#[derive(Debug)]
pub struct Credential<'t> {
    pub range: Range<usize>,
    /// The word that gave it away.
    pub name: &'t str,
}

/// In order, and without overlaps.
pub fn find_credentials(text: &str) -> Vec<Credential<'_>> {
    let mut found = Vec::new();
    let mut previous = "";
    let mut at = 0;
    while let Some(offset) = tail(text, at).bytes().position(is_name_byte) {
        let mut start = at + offset;
        // In a JSON string, the `n` of a line break is no part of the next word.
        if head(text, start).ends_with('\\') && tail(text, start).starts_with(['n', 'r', 't']) {
            start += 1;
        }
        let end = start + length_while(tail(text, start), is_name_byte);
        let word = Word { text, start, end, previous };
        at = end;
        // Only a value that counts is read to its end, since the search then goes on behind it.
        let nearby = Word { text: head(text, end + REACH), ..word };
        if let Some(beginning) = nearby.credential().filter(|range| !range.is_empty()) {
            let range = word.credential().unwrap_or(beginning);
            at = at.max(range.end);
            let is_own_name = range.start == start;
            found.push(Credential { range, name: if is_own_name { previous } else { word.spelling() } });
        }
        previous = word.spelling();
    }
    found
}

/// The text with `(sensitive value)` in place of each credential.
pub fn mask_credentials(text: &str) -> String {
    let mut masked = String::with_capacity(text.len());
    let mut done = 0;
    for Credential { range, .. } in find_credentials(text) {
        masked.push_str(text.get(done..range.start).unwrap_or_default());
        masked.push_str(super::Secrets::PLACEHOLDER);
        done = range.end;
    }
    masked + tail(text, done)
}

#[derive(Clone, Copy)]
struct Word<'t> {
    text: &'t str,
    start: usize,
    end: usize,
    previous: &'t str,
}

/// How a name is joined to its value.
#[derive(Clone, Copy, PartialEq)]
enum Joint {
    /// `NAME=value`, as in a shell or a URL.
    Tight,
    /// `name: value` or `name = value`, as in YAML, JSON, INI and HCL.
    Spaced,
    /// `--name value`, or two words of a sentence.
    Blank,
    /// `<name>value</name>`.
    Element,
}

impl<'t> Word<'t> {
    fn spelling(self) -> &'t str {
        self.text.get(self.start..self.end).unwrap_or_default()
    }

    /// The line up to the word.
    fn before(self) -> &'t str {
        let from = self.text.ceil_char_boundary(self.start.saturating_sub(REACH));
        let near = self.text.get(from..self.start).unwrap_or_default();
        let line = near.rsplit('\n').next().unwrap_or(near);
        line.rsplit("\\n").next().unwrap_or(line)
    }

    /// The line after the word.
    fn after(self) -> &'t str {
        let near = head(tail(self.text, self.end), REACH);
        near.split('\n').next().unwrap_or(near)
    }

    fn credential(self) -> Option<Range<usize>> {
        let word = self.spelling();
        if word == "-----BEGIN" {
            return self.private_key();
        }
        if tail(self.text, self.end).starts_with("://") {
            return self.secret_in_url();
        }
        if is_known_token(word) {
            return Some(self.start..self.end);
        }
        if word == "Bearer" {
            return self.next_argument().filter(|range| !is_ordinary(self.slice(range)));
        }
        if word.eq_ignore_ascii_case("by") && self.previous.eq_ignore_ascii_case("identified") {
            return self.next_argument();
        }
        if word == "echo" && self.after().contains("chpasswd") {
            return self.password_after_user();
        }
        if self.is_user_for_chpasswd() {
            return self.unless_reference(argument_at(self.text, self.end + 1));
        }
        if word == "echo" {
            return self.echoed_secret();
        }
        if BARE_PASSWORDS.iter().any(|&(first, last)| word == last && (first.is_empty() || first == self.previous)) {
            return self.bare_password();
        }
        if matches!(word, "-u" | "--user") && self.before().contains("curl") {
            return self.password_after_user();
        }
        self.after_short_flag().or_else(|| self.named_value())
    }

    fn slice(self, range: &Range<usize>) -> &'t str {
        self.text.get(range.clone()).unwrap_or_default()
    }

    fn private_key(self) -> Option<Range<usize>> {
        let (label, _) = self.after().split_once("-----")?;
        if !label.contains("PRIVATE KEY") {
            return None;
        }
        let start = self.end + label.len() + "-----".len();
        let rest = tail(self.text, start);
        let body = rest.split_once("-----END").map_or(rest, |(body, _)| body);
        Some(trimmed(self.text, start..start + body.len()))
    }

    fn secret_in_url(self) -> Option<Range<usize>> {
        let start = self.end + "://".len();
        let rest = head(tail(self.text, start), REACH);
        let url = head(rest, length_while(rest, |byte| !ends_argument(byte)));
        if let Some(webhook) = WEBHOOKS.iter().find(|webhook| url.starts_with(**webhook)) {
            return self.unless_reference(start + webhook.len()..start + url.len());
        }
        let (user_info, _) = url.rsplit_once('@')?;
        let Some((user, password)) = user_info.split_once(':') else {
            let is_token = !user_info.contains('/') && !is_ordinary(user_info);
            return if is_token { self.unless_reference(start..start + user_info.len()) } else { None };
        };
        let is_port = password.split_once('/').is_some_and(|(port, _)| port.parse::<u16>().is_ok());
        if user.contains('/') || is_port {
            return None;
        }
        self.unless_reference(start + user.len() + 1..start + user_info.len())
    }

    fn after_short_flag(self) -> Option<Range<usize>> {
        let word = self.spelling();
        if !word.starts_with('-') {
            return None;
        }
        let (flag, _) =
            SHORT_FLAGS.iter().find(|(flag, command)| word.starts_with(flag) && self.command().contains(command))?;
        if word == *flag && tail(self.text, self.end).starts_with(' ') {
            return self.next_argument();
        }
        self.unless_reference(argument_at(self.text, self.start + flag.len()))
    }

    /// The command that this word is an argument of, up to the word. Empty where `mysql` would be a folder or an image.
    fn command(self) -> &'t str {
        let command = self.before().rsplit(['|', ';', '&']).next().unwrap_or_default();
        let takes_other_flags = command.contains("docker run") || command.contains("mkdir");
        if takes_other_flags { "" } else { command }
    }

    fn next_argument(self) -> Option<Range<usize>> {
        let blanks = length_while(self.after(), |byte| byte == b' ');
        if blanks == 0 {
            return None;
        }
        self.unless_reference(argument_at(self.text, self.end + blanks))
    }

    /// Whether the word starts a line `user:password` in cloud-init's `chpasswd` list, or in a heredoc for that command.
    fn is_user_for_chpasswd(self) -> bool {
        let Some(password) = tail(self.text, self.end).strip_prefix(':') else { return false };
        if password.starts_with(char::is_whitespace) || !self.before().bytes().all(|byte| b" -\"'".contains(&byte)) {
            return false;
        }
        let above = tail(head(self.text, self.start), self.text.ceil_char_boundary(self.start.saturating_sub(REACH)));
        above.contains("chpasswd:") || above.contains("chpasswd <<")
    }

    /// What `echo` pipes into a login, or writes to a file with a secret's name.
    fn echoed_secret(self) -> Option<Range<usize>> {
        let flag = if self.after().starts_with(" -n ") { " -n".len() } else { 0 };
        let range = Word { end: self.end + flag, ..self }.next_argument()?;
        let rest = Word { end: range.end, ..self }.after().trim_start_matches(['\\', '"', '\'', ' ']);
        if rest.starts_with('|') && STDIN_FLAGS.iter().any(|flag| rest.contains(flag)) {
            return Some(range);
        }
        let path = rest.strip_prefix('>')?.trim_start_matches('>').split_whitespace().next()?;
        let is_secret_file = matches!(NameHint::of(path.rsplit('/').next()?), NameHint::Secret | NameHint::Suspect);
        // A line of settings is left to the search by name, which masks only the value.
        let value = self.slice(&range);
        let is_setting = value.trim_end_matches('=').contains([' ', '=']);
        if is_secret_file && !is_setting && !is_ordinary(value) { Some(range) } else { None }
    }

    /// The first argument of this command that looks generated.
    fn bare_password(self) -> Option<Range<usize>> {
        let line_end = self.end + self.after().len();
        let mut at = self.end;
        while at < line_end && tail(self.text, at).starts_with(' ') {
            let range = argument_at(self.text, at + length_while(tail(self.text, at), |byte| byte == b' '));
            let argument = self.slice(&range);
            if argument.is_empty() || argument.starts_with(['|', '&', ';', '>']) {
                return None;
            }
            if !is_reference(argument) && !is_ordinary(argument) {
                return Some(range);
            }
            at = range.end + opening_quote(tail(self.text, range.end)).map_or(0, str::len);
        }
        None
    }

    /// The second half of `user:password`.
    fn password_after_user(self) -> Option<Range<usize>> {
        let pair = argument_at(self.text, self.end + length_while(self.after(), |byte| byte == b' '));
        let colon = self.slice(&pair).find(':')?;
        self.unless_reference(pair.start + colon + 1..pair.end)
    }

    fn unless_reference(self, range: Range<usize>) -> Option<Range<usize>> {
        if is_reference(self.slice(&range)) { None } else { Some(range) }
    }

    fn named_value(self) -> Option<Range<usize>> {
        let name = self.spelling();
        if name.len() > REACH || !may_hint_at_secret(name) {
            return None;
        }
        let hint = NameHint::of(name);
        if !matches!(hint, NameHint::Secret | NameHint::Suspect) {
            return None;
        }
        let (joint, mut start) = self.joint_of_pair().or_else(|| self.joint())?;
        let is_quoted = opening_quote(tail(self.text, start)).is_some();
        let is_whole_line = joint == Joint::Spaced && self.starts_entry();
        let mut range = match joint {
            Joint::Element => start..start + length_while(tail(self.text, start), |byte| byte != b'<'),
            _ if is_quoted => argument_at(self.text, start),
            _ if is_whole_line => self.rest_of_entry(start),
            _ => self.bare_value(start),
        };
        if let Some(scheme) =
            ["Bearer", "Basic", "Token", "token"].iter().find(|it| self.follows_scheme(range.start, it))
        {
            start = range.start + scheme.len() + 1;
            return self.unless_reference(argument_at(self.text, start));
        }
        if hint == NameHint::Suspect && !is_quoted {
            range = self.bare_value(start);
        }
        let value = self.slice(&range);
        if is_reference(value) || is_keyword(value) || (!is_quoted && is_code(value)) {
            return None;
        }
        let is_assigned = match joint {
            Joint::Tight | Joint::Element => true,
            Joint::Spaced => is_quoted || is_whole_line,
            Joint::Blank => name.starts_with("--") || name == "requirepass" || (is_quoted && name == "PASSWORD"),
        };
        // `secret` alone is as often the name of a secret that is kept elsewhere.
        let is_certain =
            hint == NameHint::Secret && is_assigned && !name.trim_matches('-').eq_ignore_ascii_case("secret");
        let is_flag = joint == Joint::Blank && value.starts_with('-');
        let is_in_prose = joint == Joint::Blank && hint == NameHint::Suspect && !name.starts_with("--");
        if is_flag || is_in_prose || (!is_certain && is_ordinary(value)) { None } else { Some(range) }
    }

    /// Whether the text at a place is the scheme of an `Authorization` header.
    fn follows_scheme(self, at: usize, scheme: &str) -> bool {
        tail(self.text, at).strip_prefix(scheme).is_some_and(|rest| rest.starts_with(' '))
    }

    /// What joins this name to a value, and where that starts.
    fn joint(self) -> Option<(Joint, usize)> {
        let line = self.after();
        let unquoted = line.trim_start_matches(['\\', '"', '\'', ']']);
        let is_quoted = unquoted.len() < line.len();
        let sign = unquoted.trim_start_matches([' ', '\t']);
        let (joint, rest) = if let Some(rest) = sign.strip_prefix("=>").or(sign.strip_prefix(":=")) {
            (Joint::Spaced, rest)
        } else if let Some(rest) = sign.strip_prefix('=') {
            if rest.starts_with(['=', '~']) {
                return None;
            }
            if sign.len() == unquoted.len() {
                return Some((Joint::Tight, self.end + line.len() - rest.len()));
            }
            (Joint::Spaced, rest)
        } else if let Some(rest) = sign.strip_prefix(':') {
            // ARNs and IAM actions have colons without a space, and a conditional has a space before its colon.
            if !is_quoted && (sign.len() < unquoted.len() || !rest.starts_with([' ', '\t'])) {
                return None;
            }
            (Joint::Spaced, rest)
        } else if is_quoted && self.previous == "define" {
            (Joint::Spaced, sign.strip_prefix(',')?)
        } else if line.starts_with('>') && self.before().ends_with('<') {
            (Joint::Element, tail(line, 1))
        } else if !is_quoted && sign.len() < line.len() {
            (Joint::Blank, sign)
        } else {
            return None;
        };
        Some((joint, self.end + line.len() - rest.trim_start_matches([' ', '\t']).len()))
    }

    /// The same for `name: DB_PASSWORD` followed by `value: ...`, as containers list their environment.
    fn joint_of_pair(self) -> Option<(Joint, usize)> {
        if !["name", "key"].iter().any(|label| self.previous.eq_ignore_ascii_case(label)) {
            return None;
        }
        let rest = head(tail(self.text, self.end), REACH);
        let start = self.end + length_while(rest, |byte| byte.is_ascii_whitespace() || b"\\\"',".contains(&byte));
        let end = start + length_while(head(tail(self.text, start), REACH), is_name_byte);
        let next = Word { start, end, ..self };
        if next.spelling().eq_ignore_ascii_case("value") { next.joint() } else { None }
    }

    /// Whether the word is the key of a line or of an entry in braces, and so no word of a sentence.
    fn starts_entry(self) -> bool {
        let before = self.before().trim_end_matches([' ', '\t', '-', '#', '/', '"', '\'', '\\']);
        before.is_empty() || before.ends_with(['{', ',']) || before.ends_with("name:")
    }

    /// An unquoted value of YAML or INI, which may hold spaces or be a block of lines.
    fn rest_of_entry(self, start: usize) -> Range<usize> {
        let rest = tail(self.text, start);
        if self.before().contains('{') {
            return trimmed(self.text, start..start + length_while(rest, |byte| !b",}\"\\\n".contains(&byte)));
        }
        let line = head(rest, length_while(rest, |byte| byte != b'\n'));
        if !matches!(line.trim_end(), "|" | "|-" | "|+" | ">" | ">-" | ">+") {
            // A line break inside a JSON string ends the entry too.
            let line = line.split("\\n").next().unwrap_or(line);
            return trimmed(self.text, start..start + line.len());
        }
        let depth = self.before().len();
        let is_inside = |line: &&str| line.trim().is_empty() || length_while(line, |byte| byte == b' ') > depth;
        let block: usize = tail(rest, line.len()).split_inclusive('\n').take_while(is_inside).map(str::len).sum();
        trimmed(self.text, start + line.len()..start + line.len() + block)
    }

    /// An unquoted value in a command, a query or a connection string.
    fn bare_value(self, start: usize) -> Range<usize> {
        let separator = match head(self.text, self.start).bytes().last() {
            Some(b'?' | b'&') => b'&',
            Some(b';') => b';',
            _ => b' ',
        };
        let rest = tail(self.text, start);
        let value = head(rest, length_while(rest, |byte| !ends_argument(byte) && byte != separator));
        start..start + value.trim_end_matches([';', ',']).len()
    }
}

fn is_known_token(word: &str) -> bool {
    word.len() >= MIN_TOKEN_LENGTH
        && TOKEN_PREFIXES.split(' ').any(|prefix| word.starts_with(prefix))
        // Any JSON in base64 starts like a web token, which has three parts.
        && (!word.starts_with("eyJ") || word.matches('.').count() == 2)
        && (word.starts_with("AKIA") || !is_ordinary(word))
}

/// Whether a value only says where the secret is kept.
fn is_reference(value: &str) -> bool {
    let is_variable = value.strip_prefix('$').is_some_and(|name| {
        !name.starts_with(|c: char| c.is_ascii_digit()) && name.bytes().all(|byte| is_name_byte(byte) || byte == b':')
    });
    let Some(start) = REFERENCE_STARTS.split(' ').find(|start| value.starts_with(start)) else { return is_variable };
    // A generated password can start with a slash or a bracket too.
    start.len() > 1 || is_ordinary(value)
}

fn is_keyword(value: &str) -> bool {
    KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(value))
}

/// Whether an unquoted value is a call, or a reference to a resource such as `random_password.db.result`.
fn is_code(value: &str) -> bool {
    let length = length_while(value, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'_');
    let (name, rest) = value.split_at(length);
    !name.is_empty() && is_ordinary(name) && (rest.starts_with('(') || (rest.starts_with('.') && name.contains('_')))
}

fn opening_quote(text: &str) -> Option<&'static str> {
    ["\"", "'", "\\\""].into_iter().find(|quote| text.starts_with(quote))
}

/// One argument of a command: what is inside its quotes, or else all up to the next space.
fn argument_at(text: &str, start: usize) -> Range<usize> {
    let rest = tail(text, start);
    let Some(quote) = opening_quote(rest) else {
        return start..start + length_while(rest, |byte| !ends_argument(byte));
    };
    let inside = rest.as_bytes().get(quote.len()..).unwrap_or_default();
    let mut length = 0;
    while let Some(remaining @ [next, ..]) = inside.get(length..) {
        if remaining.starts_with(quote.as_bytes()) || *next == b'\n' {
            break;
        }
        length += if *next == b'\\' && quote != "'" { 2 } else { 1 };
    }
    let start = start + quote.len();
    start..text.ceil_char_boundary(start + length.min(inside.len()))
}

fn ends_argument(byte: u8) -> bool {
    byte.is_ascii_whitespace() || matches!(byte, b'"' | b'\'' | b'\\')
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn length_while(text: &str, test: impl Fn(u8) -> bool) -> usize {
    text.bytes().position(|byte| !test(byte)).unwrap_or(text.len())
}

fn head(text: &str, length: usize) -> &str {
    text.get(..text.floor_char_boundary(length)).unwrap_or_default()
}

fn tail(text: &str, start: usize) -> &str {
    text.get(start..).unwrap_or_default()
}

fn trimmed(text: &str, range: Range<usize>) -> Range<usize> {
    let inner = text.get(range.clone()).unwrap_or_default();
    let start = range.end - inner.trim_start().len();
    start..start + inner.trim().len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn found(text: &str) -> Vec<&str> {
        find_credentials(text).into_iter().map(|credential| &text[credential.range]).collect()
    }

    #[test]
    fn finds_what_stands_between_the_marks() {
        for marked in [
            "export DB_PASSWORD=\"«two words»\" PORT=5432",
            "PGPASSWORD=«pw» psql; ADMIN_PASS=«1234»;",
            "db:\n  password: «two words»\n  host: h",
            "[db]\nclient_secret = «tiger»\nuser = me",
            "{user: me, password: «tiger», port: 1}",
            r#"{"apiKey":"«a\"b»","pin_password":«1234»,"b":"x\nTOKEN=«t»\nexport A_SECRET=\"«s»\""}"#,
            r#"[{"name":"DB_PASSWORD","value":"«tiger»"},{"name":"HOST","value":"h"}]"#,
            "- name: API_TOKEN\n  value: «tiger»\n- name: B",
            "private_key: |\n  «one\n  two»\nnext: 1",
            "join --token «abc.def» --api-key=«k» --password-stdin --name n",
            "mysql -u root -p«tiger» db && docker login -u me -p «lion» registry",
            "postgres://me:«p@ss/w»@host:5432/db https://h/x?token=«t»&page=2",
            "Server=h;Password=«tiger»;User=me",
            "curl -H 'Authorization: Bearer «tiger»' -u me:«lion» h",
            "echo 'root:«tiger»' | chpasswd",
            "CREATE USER a IDENTIFIED BY '«tiger»'; ALTER ROLE b PASSWORD '«lion»';",
            "<password>«tiger»</password> define('DB_PASSWORD', '«lion»');",
            "-----BEGIN RSA PRIVATE KEY-----\n«abc\ndef»\n-----END RSA PRIVATE KEY-----",
            "use «ghp_madeUp0Token1For2Tests3» and «AKIAMADEUPMADEUPMADE»",
            "https://hooks.slack.com/services/«T0/B0/madeup»",
            "DD_KEY=«9f8e7d6c5b4a» aws configure set aws_secret_access_key «wJ4lr9XUt2nF»",
            "# password = \"«tiger»\"",
            "chpasswd:\n  expire: false\n  list: |\n    root:«tiger»\n    me:«lion»\nruncmd:\n  - ls",
            "tailscale up --authkey=«tiger»; ldapadd -x -w «lion»",
            "echo \"«tiger»\" | docker login --password-stdin\necho -n «Zq7k2Lm9x» > /etc/app/secret_key",
            "net user admin «Zq7k2Lm9x» /add\n$p = ConvertTo-SecureString -String \"«Zq7k2Lm9x»\" -AsPlainText",
            "htpasswd -b /etc/users 'bob' «Zq7k2Lm9x» && vault login «Zq7k2Lm9x»",
        ] {
            let wanted: Vec<&str> = marked.split(['«', '»']).skip(1).step_by(2).collect();
            assert_eq!(found(&marked.replace(['«', '»'], "")), wanted, "{marked}");
        }
    }

    #[test]
    fn leaves_references_switches_and_prose() {
        for text in [
            "PASSWORD=$(aws ssm get-parameter) TOKEN=$TOKEN SECRET=\"${x}\" PASSWORD= next",
            "password = var.password\ntoken = random_password.a.result\nsecret_key = file(\"a\")\npassword = string",
            "PASSWORD_FILE=/run/secrets/db SECRET_NAME=prod-db secret: db-login",
            "arn:aws:secretsmanager:us-east-1:1:secret:prod/db-Ab3dE9 secretsmanager:GetSecretValue",
            r#"{"name":"DB_PASSWORD","valueFrom":"arn:aws:ssm:::parameter/db"}"#,
            "echo \"Could not get token: access denied\" # the password is rotated daily",
            "PasswordAuthentication no\nlock_passwd: true\nproxy_pass http://app;",
            "https://host:8080/@scope/x ssh://git@host/x mkdir -p /var/lib/mysql -p",
            "echo $TOKEN | docker login --password-stdin\necho Zq7k2Lm9x > /etc/build_id\nvault login -method=aws",
            "resource \"aws_secretsmanager_secret\" \"db\" {",
            "-----BEGIN CERTIFICATE-----\nabc\n-----END CERTIFICATE-----",
        ] {
            assert_eq!(found(text), [""; 0], "{text}");
        }
    }

    proptest! {
        #[test]
        fn ranges_are_ordered_slices(text in r#"(password|name|value|-p|mysql|a://|[ =:"'\\\n@|é<>{]){0,16}"#) {
            let mut end = 0;
            for Credential { range, .. } in find_credentials(&text) {
                prop_assert!(end <= range.start && text.get(range.clone()).is_some());
                end = range.end;
            }
        }
    }
}
