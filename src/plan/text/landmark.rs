//! Recognises the single lines that give a run its structure.

use super::embedded;
use super::header::{Header, Opening, split_address, split_deposed};
use super::scalar::trim_indent;
use crate::plan::applied::{Operation, Step};
use crate::value::Address;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Landmark<'a> {
    /// An object is refreshed or a data source read. `id` is empty where the line gives none.
    Refresh {
        address: &'a str,
        id: &'a str,
        is_deposed: bool,
    },
    /// An apply works on an object.
    Applying,
    DriftSection,
    /// The legend of symbols follows.
    Legend,
    Actions,
    /// Terraform says that planning failed.
    Failure,
    Outputs,
    /// The `Plan:` line.
    Counts,
    NoChanges,
    /// The end of a plan that changes only outputs.
    OnlyOutputs,
    /// The end of a refresh-only plan that found changes.
    RefreshOnly,
    /// Terraform says that it leaves changes to a later plan.
    Deferral,
    /// A wrapper says that Terraform ended with the status of an error.
    ErrorStatus,
    Crash,
    Interrupt,
    /// Atlantis or a CI system says that it left output out.
    Truncation,
    /// The question before an apply.
    Approval {
        is_destroy: bool,
    },
    /// The first line of a warning or an error, or the top of its box.
    Diagnostic,
}

const APPLY_VERBS: [&str; 14] = [
    "Creating...",
    "Creation complete",
    "Destroying...",
    "Destruction complete",
    "Import complete",
    "Importing...",
    "Modifications complete",
    "Modifying...",
    "Provisioning with",
    "Still creating",
    "Still destroying",
    "Still modifying",
    "Forgetting...",
    "Removing...",
];

const REFRESH_VERBS: [&str; 13] = [
    "Refreshing state...",
    "Reading...",
    "Read complete",
    "Still reading",
    "Preparing import",
    "Refresh complete",
    "Refreshing...",
    "Drift detected",
    "Opening",
    "Open complete",
    "Closing",
    "Close complete",
    "Renew",
];

/// What follows `No changes. `. Other programs start a line with those words too.
const NO_CHANGES: [&str; 4] = [
    "Your infrastructure matches the configuration.",
    "Your infrastructure still matches the configuration.",
    "No objects need to be destroyed.",
    "Infrastructure is up-to-date.",
];

/// The words of Atlantis, GitLab and GitHub.
const TRUNCATIONS: [&str; 3] = [
    "**Warning**: Command output is larger than the maximum number of comments",
    "Job's log exceeded limit of",
    "This step has been truncated due to its large size",
];

/// `text` has no indentation.
pub fn landmark(text: &str) -> Option<Landmark<'_>> {
    let is = |start: &str| text.starts_with(start);
    let tool_says = |start: &str| {
        text.strip_prefix("Terraform ")
            .or_else(|| text.strip_prefix("OpenTofu "))
            .is_some_and(|rest| rest.starts_with(start))
    };
    // The wrapper that GitHub's setup actions install. Statuses 2 and 3 are those of `-detailed-exitcode` and `fmt`.
    if text.ends_with("Terraform exited with code 1.") || text.ends_with("OpenTofu exited with code 1.") {
        return Some(Landmark::ErrorStatus);
    }
    Some(match text.bytes().next()? {
        b'#' | b'+' | b'-' | b'~' => return None,
        _ if is("Plan: ") && text.contains(" to destroy") && text.ends_with('.') => Landmark::Counts,
        _ if text.strip_prefix("No changes. ").is_some_and(|rest| NO_CHANGES.contains(&rest)) => Landmark::NoChanges,
        _ if is("This plan does nothing.") => Landmark::NoChanges,
        _ if is("Note: Objects have changed outside of") => Landmark::DriftSection,
        _ if tool_says("used the selected providers") || is("An execution plan has been") => Landmark::Legend,
        _ if tool_says("will perform the following actions") => Landmark::Actions,
        _ if tool_says("planned the following actions, but") || is("Planning failed.") => Landmark::Failure,
        _ if is("Changes to Outputs:") => Landmark::Outputs,
        _ if is("You can apply this plan to save") => Landmark::OnlyOutputs,
        _ if is("This is a refresh-only plan") => Landmark::RefreshOnly,
        _ if is("No current changes.") || is("Note: This is a partial plan") => Landmark::Deferral,
        _ if is("panic: ") || is("fatal error: runtime") || (is("!!!!") && text.contains(" CRASH ")) => Landmark::Crash,
        _ if is("Interrupt received.") || is("Two interrupts received.") => Landmark::Interrupt,
        _ if TRUNCATIONS.into_iter().any(is) => Landmark::Truncation,
        _ if is("Do you really want to destroy") => Landmark::Approval { is_destroy: true },
        _ if is("Do you want to perform these actions") || is("Would you like to update the") => {
            Landmark::Approval { is_destroy: false }
        }
        _ if is("Apply complete!") || is("Destroy complete!") => Landmark::Applying,
        // GitHub's runner reports a step's exit status in the same words.
        _ if is("Error: Process completed") => return None,
        _ if is("Error: Terraform exited with") || is("Error: OpenTofu exited with") => return None,
        _ if ["╷", "│ Error: ", "│ Warning: ", "| Error: ", "Error: ", "Warning: "].into_iter().any(is) => {
            Landmark::Diagnostic
        }
        _ => return progress(text),
    })
}

fn progress(text: &str) -> Option<Landmark<'_>> {
    let (address, rest) = split_address(text);
    let (deposed, rest) = split_deposed(rest);
    let verb = rest.strip_prefix(": ").filter(|_| address.contains('.'))?;
    if !REFRESH_VERBS.iter().any(|known| verb.starts_with(known)) {
        return APPLY_VERBS.iter().any(|known| verb.starts_with(known)).then_some(Landmark::Applying);
    }
    let between = |open, close| verb.split_once(open)?.1.strip_suffix(close);
    // Terraform 0.11 cuts the middle out of a long id.
    let id = between("[id=", ']').or_else(|| between("(ID: ", ')').filter(|id| !id.contains("...")));
    Some(Landmark::Refresh { address, id: id.unwrap_or_default(), is_deposed: deposed.is_some() })
}

/// The step that a line of an apply starts. `text` has no indentation.
pub fn applied_step(text: &str) -> Option<Step> {
    let (address, rest) = split_address(text);
    let (verb, _) = split_deposed(rest).1.strip_prefix(": ")?.split_once("...")?;
    let operation = match verb {
        "Creating" => Operation::Create,
        "Modifying" => Operation::Update,
        "Destroying" => Operation::Destroy,
        _ => return None,
    };
    let address = Address::parse(address).filter(Address::is_managed)?;
    Some(Step { address, operation })
}

/// Whether Terraform prints this line on its way to a plan.
pub fn starts_run(text: &str) -> bool {
    text == "Initializing the backend..." || text.starts_with("Acquiring state lock.")
}

/// Whether the line shows that a run was for something else than a plan.
pub fn ends_other_run(text: &str) -> bool {
    text.starts_with("Success! The configuration is valid") || text.starts_with("Releasing state lock.")
}

/// Whether the line cannot be part of a resource's body, so that a body which reaches it was cut.
pub fn ends_resource(line: &str) -> bool {
    let text = trim_indent(line);
    match text.as_bytes() {
        [b'#', b' ', b'(', ..] => false,
        [b'#', ..] => Header::parse(text.trim_ascii_end()).is_some(),
        [b'`', b'`', b'`', ..] => true,
        [b'{', b'"', ..] => embedded::is_from_terraform(text),
        [b'A'..=b'Z' | 0x80.., ..] => !text.contains(" = ") && landmark(text.trim_ascii_end()).is_some(),
        [.., b'"', b' ', b'{'] => Opening::parse(text).is_some(),
        _ => false,
    }
}
