//! What a name or a text suggests where nothing marks a value as sensitive.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

/// How strongly a name says that its value is a secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NameHint {
    /// It ends in a word for a secret, like `db_password` or `apiKey`.
    Secret,
    /// It holds such a word, or one that often stands for a secret, like `password_prod` or `routing_key`.
    Suspect,
    /// It ends in a word for something about a value, like `secret_name` or `token_ttl`.
    Describes,
    Neutral,
}

/// These also count at the end of a longer word, as in `PGPASSWORD`.
const SECRET_ENDINGS: &str = "accesskey apikey authkey licensekey masterauth masterkey passphrase passwd password \
    privatekey requirepass secret secretkey token";
const SECRET_WORDS: &str = "authorization credential pass psk pw pwd";
/// The words that make the `key` after them a secret.
const SECRET_KEYS: &str = "access account admin api app application auth client encryption license master preshared \
    private secret service shared signing subscription";
const PUBLIC_KEYS: &str =
    "cache hash host idempotency kms object partition primary public range routing s3 sort ssh tag";
const PUBLIC_TOKENS: &str = "continuation creation idempotency next page";
const SUSPECT_WORDS: &str = "auth cookie credentials creds dsn license passwords pepper pin salt sas secrets secure seed \
    sensitive signature tokens webhook";
/// These say in what form the value is, and leave open what it is.
const FORM_WORDS: &str = "b64 base base64 data hash json pem plain plaintext string text value wo";
const DESCRIBING_WORDS: &str = "algorithm alias arn arns count days description dir enabled endpoint file \
    id ids length location method mode name names namespace path policy port prefix profile project region repository \
    role scope size source ttl type user username version zone";

/// Nearly every word lacks all of these, and then needs no closer look.
static STEMS: LazyLock<Option<AhoCorasick>> = LazyLock::new(|| {
    let stems = [SECRET_ENDINGS, SECRET_WORDS, SUSPECT_WORDS, "key connection"];
    AhoCorasick::builder().ascii_case_insensitive(true).build(stems.iter().flat_map(|list| list.split(' '))).ok()
});

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// Whether [`NameHint::of`] could find the name secret or suspect. It is much quicker.
pub fn may_hint_at_secret(name: &str) -> bool {
    STEMS.as_ref().is_none_or(|stems| stems.is_match(name))
}

impl NameHint {
    pub fn of(name: &str) -> NameHint {
        let all_words = words(name);
        let mut words: Vec<&str> = all_words.iter().map(String::as_str).collect();
        if words.ends_with(&["connection", "string"]) {
            return NameHint::Secret;
        }
        while words.len() > 1 && words.last().is_some_and(|last| is_among(last, FORM_WORDS)) {
            words.pop();
        }
        let (previous, last) = match words.as_slice() {
            [] => return NameHint::Neutral,
            [only] => ("", *only),
            [.., previous, last] => (*previous, *last),
        };
        match last {
            "token" if is_among(previous, PUBLIC_TOKENS) => NameHint::Neutral,
            "key" | "keys" if is_among(previous, SECRET_KEYS) => NameHint::Secret,
            "key" | "keys" if previous.is_empty() || is_among(previous, PUBLIC_KEYS) => NameHint::Neutral,
            "key" | "keys" => NameHint::Suspect,
            _ if is_secret_word(last) => NameHint::Secret,
            _ if is_among(last, DESCRIBING_WORDS) => NameHint::Describes,
            _ if words.iter().any(|word| is_secret_word(word) || is_among(word, SUSPECT_WORDS)) => NameHint::Suspect,
            _ => NameHint::Neutral,
        }
    }
}

fn is_secret_word(word: &str) -> bool {
    is_among(word, SECRET_WORDS) || SECRET_ENDINGS.split(' ').any(|ending| word.ends_with(ending))
}

/// The words of a name in any case convention, in lower case. The number in `password2` is dropped.
fn words(name: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(name.len() + 4);
    let mut follows_lower_case = false;
    for character in name.chars() {
        if character.is_ascii_uppercase() && follows_lower_case {
            spaced.push(' ');
        }
        follows_lower_case = character.is_ascii_lowercase();
        spaced.push(if character.is_ascii_alphanumeric() { character.to_ascii_lowercase() } else { ' ' });
    }
    let mut words = Vec::new();
    for word in spaced.split(' ') {
        let is_listed = is_among(word, FORM_WORDS) || is_among(word, PUBLIC_KEYS);
        let word = if is_listed { word } else { word.trim_end_matches(|c: char| c.is_ascii_digit()) };
        if !word.is_empty() {
            words.push(word.to_owned());
        }
    }
    words
}

/// Whether a text is made of words, numbers and cloud identifiers, as names and prose are and generated secrets are not.
pub fn is_ordinary(text: &str) -> bool {
    text.split_whitespace().all(is_ordinary_term)
}

fn is_ordinary_term(term: &str) -> bool {
    let term = term.trim_matches(|c: char| !c.is_alphanumeric());
    if ["arn:", "subscriptions/", "projects/"].iter().any(|start| term.starts_with(start)) || is_aws_id(term) {
        return true;
    }
    let has_password_symbols = term.contains(['!', '#', '^', '$', '%', '&']) && !term.contains(['{', '/']);
    let mut runs = term.split(|c: char| !c.is_ascii_alphanumeric());
    let mixed_runs = runs.clone().filter(|run| run.len() >= 4 && digit_boundaries(run) >= 2).count();
    !has_password_symbols && mixed_runs < 2 && runs.all(is_ordinary_run)
}

/// Such as `ami-0abcdef1234567890`.
fn is_aws_id(term: &str) -> bool {
    let Some((kind, number)) = term.rsplit_once('-') else { return false };
    kind.len() <= 12
        && kind.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
        && matches!(number.len(), 8 | 17)
        && number.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn is_ordinary_run(run: &str) -> bool {
    /// An account number has twelve digits, and few words have more letters than this.
    const MAX_DIGITS: usize = 13;
    const MAX_WORD: usize = 24;
    const MAX_ACRONYM: usize = 5;
    let count = |test: fn(&u8) -> bool| run.bytes().filter(test).count();
    let digits = count(u8::is_ascii_digit);
    let upper = count(u8::is_ascii_uppercase);
    let lower = count(u8::is_ascii_lowercase);
    if run.len() < 7 || (digits == run.len() && digits <= MAX_DIGITS) {
        return true;
    }
    if digit_boundaries(run) > 2 || digits > 2 {
        return false;
    }
    if upper == 0 || lower == 0 {
        return run.len() <= MAX_WORD;
    }
    // A name in camel case has few capitals, but for short acronyms.
    let capitals = || run.split(|c: char| !c.is_ascii_uppercase()).filter(|capitals| !capitals.is_empty());
    capitals().count() * 2 <= lower && capitals().all(|capitals| capitals.len() <= MAX_ACRONYM)
}

/// How often a letter and a digit stand side by side.
fn digit_boundaries(run: &str) -> usize {
    run.as_bytes().array_windows().filter(|[left, right]| left.is_ascii_digit() != right.is_ascii_digit()).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_judged_by_their_words() {
        for (hint, names) in [
            (NameHint::Secret, "DB_PASSWORD PGPASSWORD apiKey secret_string_wo SECRET_KEY_BASE _authToken password2"),
            (NameHint::Suspect, "password_prod pagerduty_key secrets slack_webhook set_sensitive"),
            (NameHint::Describes, "secret_name secretArn token_ttl password_wo_version PASSWORD_FILE"),
            (NameHint::Neutral, "key kms_key s3_key bypass secretary creation_token value"),
        ] {
            for name in names.split(' ') {
                assert_eq!(NameHint::of(name), hint, "{name}");
            }
        }
    }

    #[test]
    fn names_and_identifiers_are_ordinary_and_generated_text_is_not() {
        let ordinary = "us-east-1 db.t3.micro 10.0.0.0/16 123456789012 ami-0abcdef1234567890 route53zone ReadOnlyAccess \
            arn:aws:iam::aws:policy/AmazonS3FullAccess https://example.com/a?b=c&d=e DB_HOST m5.2xlarge done!";
        for text in ordinary.split(' ') {
            assert!(is_ordinary(text), "{text}");
        }
        for text in ["e93facc04764012d", "Old-7hG2kq91x", "P@ssw0rd!x", "xKqPzRtWmB", "3f2a-9c1d-77b0-e4a1"] {
            assert!(!is_ordinary(text), "{text}");
        }
    }
}
