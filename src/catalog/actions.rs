//! The dated list of AWS IAM actions (data/iam-actions.tsv). Every lookup ignores letter case, as IAM does.

use std::fmt;

use super::table::{glob_by, search_sorted};

pub(super) const TABLE: &str = include_str!("../../data/iam-actions.tsv");

/// AWS's own classification. An action with several has the highest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    List,
    Read,
    Tagging,
    Write,
    Permissions,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Action {
    pub service: &'static str,
    pub name: &'static str,
    pub level: Level,
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.service, self.name)
    }
}

/// The day on which the list was taken, as `2026-10-27`.
pub fn date() -> &'static str {
    TABLE.lines().next().unwrap_or_default().trim_start_matches("# ")
}

/// Every service prefix, sorted.
pub fn services() -> impl Iterator<Item = &'static str> {
    TABLE.lines().filter(|line| !line.starts_with('#')).filter_map(|line| Some(line.split_once('\t')?.0))
}

pub fn is_service(service: &str) -> bool {
    search_sorted(TABLE, &service.to_ascii_lowercase()).is_some()
}

/// The actions of one service prefix, sorted; none for an unknown one.
pub fn of_service(service: &str) -> impl Iterator<Item = Action> + use<> {
    let line = search_sorted(TABLE, &service.to_ascii_lowercase());
    line.into_iter().flat_map(|(service, actions)| actions.split(' ').filter_map(move |word| parse(service, word)))
}

fn parse(service: &'static str, word: &'static str) -> Option<Action> {
    let (letter, name) = word.split_at_checked(2)?;
    let level = match letter {
        "L:" => Level::List,
        "R:" => Level::Read,
        "T:" => Level::Tagging,
        "P:" => Level::Permissions,
        _ => Level::Write,
    };
    Some(Action { service, name, level })
}

/// The action spelled `service:Name`, without wildcards.
pub fn find(action: &str) -> Option<Action> {
    let (service, name) = action.split_once(':')?;
    of_service(service).find(|action| action.name.eq_ignore_ascii_case(name))
}

/// Whether AWS's guides ask for an action that its reference, and so the list, leaves out.
pub fn is_unlisted(action: &str) -> bool {
    action.eq_ignore_ascii_case("glue:ShareResource")
}

/// The actions that a pattern with `*` and `?` covers, sorted. A bare `*` covers all of them.
pub fn expand(pattern: &str) -> impl Iterator<Item = Action> {
    let (service, name) = pattern.split_once(':').unwrap_or(if pattern == "*" { ("*", "*") } else { ("", "") });
    let fits = |pattern: &str, text: &str| glob_by(pattern, text, |wanted, found| wanted.eq_ignore_ascii_case(&found));
    let covered: Vec<&str> = if service.contains(['*', '?']) {
        services().filter(|one| fits(service, one)).collect()
    } else {
        vec![service]
    };
    covered.into_iter().flat_map(of_service).filter(move |action| fits(name, action.name))
}
