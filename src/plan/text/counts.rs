//! Checks the figures of the `Plan:` line against the changes that the text shows.
//!
//! If the line says `3 to destroy` and the text shows two destroys, a part of the plan was lost.

use crate::model::{Action, Incomplete, Instance, Planned};

/// A line without one of these verbs means zero: Terraform leaves out `0 to import`. `forget` is not among them,
/// because only OpenTofu counts it.
const ZERO_IF_ABSENT: [&str; 4] = ["import", "add", "change", "destroy"];
/// Each figure costs a pass over the changes. A real line has six at most.
const MAX_FIGURES: usize = 16;

/// One part of the `Plan:` line, such as `3 to add`.
struct Figure<'a> {
    verb: &'a str,
    count: usize,
}

/// Whether the text is a `Plan:` line whose figures can all be read.
pub fn is_counts_line(text: &str) -> bool {
    parse_figures(text).is_some()
}

/// Reads `Plan: 1 to add, 0 to change, 0 to destroy. Actions: 1 to invoke.`
fn parse_figures(line: &str) -> Option<Vec<Figure<'_>>> {
    let list = line.strip_prefix("Plan: ")?.strip_suffix('.')?;
    let mut figures = Vec::new();
    for part in list.splitn(MAX_FIGURES, [',', '.']) {
        let part = part.trim_ascii();
        let (count, verb) = part.strip_prefix("Actions: ").unwrap_or(part).split_once(" to ")?;
        if !verb.bytes().all(|byte| byte.is_ascii_lowercase()) {
            return None;
        }
        figures.push(Figure { verb, count: count.parse().ok()? });
    }
    Some(figures)
}

/// One reason for each figure that differs from what the text shows. `summary` is Terraform's `Plan:` or `No changes.`
/// line. A plan that ends without a `Plan:` line must show no changes.
pub fn disagreements(summary: Option<&str>, changes: &[Instance], invocations: usize) -> Vec<Incomplete> {
    let mut figures = Vec::new();
    if let Some(line) = summary
        && line.starts_with("Plan: ")
    {
        let Some(parsed) = parse_figures(line) else { return vec![Incomplete::UnreadLines] };
        figures = parsed;
    }
    for verb in ZERO_IF_ABSENT {
        if !figures.iter().any(|figure| figure.verb == verb) {
            figures.push(Figure { verb, count: 0 });
        }
    }

    let mut reasons = Vec::new();
    for Figure { verb, count } in figures {
        let shown = if verb == "invoke" { invocations } else { count_changes(changes, verb) };
        if shown != count {
            reasons.push(Incomplete::Miscounted { verb: verb.into(), counted: count, shown });
        }
    }
    reasons
}

fn count_changes(changes: &[Instance], verb: &str) -> usize {
    let managed = changes.iter().filter(|instance| instance.address.is_managed());
    managed.filter_map(Instance::change).filter(|planned| counts_under(planned, verb)).count()
}

/// A replacement counts under both `add` and `destroy`.
fn counts_under(planned: &Planned, verb: &str) -> bool {
    match verb {
        "import" => planned.imported.is_some(),
        "add" => planned.action.creates(),
        "change" => planned.action == Action::Update,
        "destroy" => planned.action.destroys(),
        "forget" => planned.action.forgets(),
        _ => false,
    }
}
