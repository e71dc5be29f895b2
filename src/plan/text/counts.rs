//! Holds the figures of the `Plan:` line against what the text shows.

use crate::model::{Action, Incomplete, Instance, Planned};

/// Terraform leaves out the figures for imports and actions when they are zero. Only OpenTofu has one to forget.
const ZERO_IF_ABSENT: [&str; 4] = ["import", "add", "change", "destroy"];
/// A real line has six at most.
const MAX_FIGURES: usize = 16;

/// The figures of `Plan: 1 to add, 0 to change, 0 to destroy. Actions: 1 to invoke.`, each with its verb.
pub fn figures(line: &str) -> Option<Vec<(&str, usize)>> {
    let mut figures = Vec::new();
    for part in line.strip_prefix("Plan: ")?.strip_suffix('.')?.splitn(MAX_FIGURES, [',', '.']) {
        let part = part.trim_ascii();
        let (count, verb) = part.strip_prefix("Actions: ").unwrap_or(part).split_once(" to ")?;
        if !verb.bytes().all(|byte| byte.is_ascii_lowercase()) {
            return None;
        }
        figures.push((verb, count.parse().ok()?));
    }
    Some(figures)
}

/// Every figure that is not what the text shows. A plan that ends without a `Plan:` line counts nothing.
pub fn disagreements(summary: Option<&str>, changes: &[Instance], invocations: usize) -> Vec<Incomplete> {
    let mut figures = match summary {
        Some(line) if line.starts_with("Plan: ") => match figures(line) {
            Some(figures) => figures,
            None => return vec![Incomplete::UnreadLines],
        },
        _ => Vec::new(),
    };
    for verb in ZERO_IF_ABSENT {
        if !figures.iter().any(|(known, _)| *known == verb) {
            figures.push((verb, 0));
        }
    }
    let mut found = Vec::new();
    for (verb, counted) in figures {
        let shown = if verb == "invoke" { invocations } else { count(changes, verb) };
        if shown != counted {
            found.push(Incomplete::Miscounted { verb: verb.into(), counted, shown });
        }
    }
    found
}

fn count(changes: &[Instance], verb: &str) -> usize {
    let managed = changes.iter().filter(|instance| instance.address.is_managed());
    managed.filter_map(Instance::change).filter(|planned| is_counted(planned, verb)).count()
}

fn is_counted(planned: &Planned, verb: &str) -> bool {
    match verb {
        "import" => planned.imported.is_some(),
        "add" => planned.action.creates(),
        "change" => planned.action == Action::Update,
        "destroy" => planned.action.destroys(),
        "forget" => planned.action.forgets(),
        _ => false,
    }
}
