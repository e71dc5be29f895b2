//! A scenario's `expect.json`. A field that is misspelled or malformed is an error, since it would check nothing.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use serde::Deserialize;

use crate::support::project_root;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Expect {
    pub check: Option<Check>,
    pub explain: Option<Explain>,
    pub fix: Option<Fix>,
    /// A secret in the plan, which no report may hold.
    pub never_prints: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Check {
    /// If this is given, a warning or an error of any other rule is a false alarm.
    pub finds: Option<Vec<Found>>,
    #[serde(default)]
    pub silent: Vec<Rule>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Found {
    pub rule: Rule,
    pub address: String,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Explain {
    /// By address.
    pub causes: BTreeMap<String, Cause>,
    /// By address, the file with the document that the apply gave. Null where no prediction can be certain.
    #[serde(default)]
    pub predicts: BTreeMap<String, Option<String>>,
    /// An empty list means that nobody loses anything.
    pub loses: Option<Vec<Grant>>,
    #[serde(default)]
    pub keeps: Vec<Grant>,
    /// Whether each rule must fire.
    #[serde(default)]
    pub hazards: BTreeMap<Rule, bool>,
}

/// A row of the Access section holds these texts.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    pub principal: String,
    pub grant: String,
    pub outside_state: Option<bool>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fix {
    pub level: Level,
    pub rule: Option<Rule>,
    /// Patterns that the replay of the fixed config must show. `lab/tests/scenario-fixes` checks them.
    #[serde(default)]
    pub prints: Vec<String>,
    /// Patterns that it must not show.
    #[serde(default)]
    pub never: Vec<String>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// The fix is written without `--unsafe`.
    Safe,
    Any,
    /// Nothing may change, even with `--unsafe`.
    None,
}

#[derive(Debug, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
#[serde(try_from = "String")]
pub struct Rule(pub String);

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Cause(pub String);

fn has_page(folder: &str, id: &str) -> bool {
    project_root().join(format!("docs/{folder}/{id}.md")).exists()
}

impl TryFrom<String> for Rule {
    type Error = String;

    fn try_from(id: String) -> Result<Rule, String> {
        if has_page("rules", &id) { Ok(Rule(id)) } else { Err(format!("`{id}` is not a rule")) }
    }
}

impl TryFrom<String> for Cause {
    type Error = String;

    fn try_from(id: String) -> Result<Cause, String> {
        // This cause shares its page with the rule of the same name.
        if has_page("causes", &id) || id == "two-owners" {
            Ok(Cause(id))
        } else {
            Err(format!("`{id}` is not a cause"))
        }
    }
}

impl Expect {
    pub fn read(path: &Path) -> Result<Expect, Box<dyn Error>> {
        Expect::parse(&std::fs::read_to_string(path)?)
    }

    fn parse(text: &str) -> Result<Expect, Box<dyn Error>> {
        let expect: Expect = serde_json::from_str(text)?;
        for pattern in expect.fix.iter().flat_map(|fix| fix.prints.iter().chain(&fix.never)) {
            regex::Regex::new(pattern)?;
        }
        Ok(expect)
    }
}

#[test]
fn a_mistake_in_an_expectation_is_an_error() {
    for (text, error) in [
        (r#"{"chek": {}}"#, "unknown field `chek`"),
        (r#"{"check": {"silent": "two-owners"}}"#, "expected a sequence"),
        (r#"{"check": {"silent": ["two-owner"]}}"#, "`two-owner` is not a rule"),
        (r#"{"check": {"finds": [{"rule": "two-owners"}]}}"#, "missing field `address`"),
        (r#"{"explain": {"causes": {"a.b": "edit"}}}"#, "`edit` is not a cause"),
        (r#"{"explain": {"causes": {}, "hazards": {"missing-move": "yes"}}}"#, "expected a boolean"),
        (r#"{"fix": {"level": "sure"}}"#, "unknown variant `sure`"),
        (r#"{"fix": {"level": "any", "prints": ["("]}}"#, "unclosed group"),
        (r#"{"fix": {"level": "any"},}"#, "trailing comma"),
    ] {
        let message = Expect::parse(text).unwrap_err().to_string();
        assert!(message.contains(error), "{text}: {message}");
    }
}
