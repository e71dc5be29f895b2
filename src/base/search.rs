//! Finds the commit that was last applied: the newest that agrees best with the state.

use super::agreement::{Agreement, State};
use super::history::History;
use super::instances::Instances;
use super::snapshot::{Run, Snapshot};
use super::version_files::VersionFiles;
use super::{MAX_COMMITS, NoBase};
use crate::model::base::Commit;
use crate::source::Files;

/// The search stops after this many commits in a row that are older than the state, as the edits since them that are
/// already applied show. The base is then among the newer commits.
const MAX_OLDER_THAN_STATE: usize = 10;

/// The commit that is taken as the base, with its config evaluated.
pub struct Match {
    pub commit: Commit,
    pub snapshot: Snapshot,
}

/// The best commit so far.
struct Candidate {
    commit: Commit,
    snapshot: Snapshot,
    agreement: Agreement,
}

/// Walks back from `HEAD`, and scores each commit that touches the config against the state. Of equally good commits
/// the newest wins. The error says why none can be trusted to be the base.
pub fn newest_match(
    run: Run,
    disk: &dyn Files,
    history: &dyn History,
    today: &Snapshot,
    state: &State,
) -> Result<Match, NoBase> {
    let mut seen = 0;
    let mut oldest_with_config = None;
    let mut best: Option<Candidate> = None;
    let mut older_than_state = 0;
    // Whether a commit older than the best was seen to be older than the state too. If so, no better one is hidden
    // where the history is cut off.
    let mut has_passed_state = false;

    for commit in history.commits(&today.paths()).take(MAX_COMMITS) {
        let files = VersionFiles::new(history.files_at(&commit.hash), disk);
        seen += 1;
        let snapshot = Snapshot::read(run, &files);
        // A config with a file missing from this clone would be scored wrongly.
        if history.has_missed_a_file() {
            break;
        }
        // A config that Terraform cannot read was never applied.
        let Some(snapshot) = snapshot.ok().filter(|snapshot| !snapshot.has_syntax_errors()) else { continue };
        oldest_with_config = Some(commit.hash.clone());
        let agreement = state.agreement(&Instances::of(&snapshot.evaluated));
        match &best {
            Some(best) if agreement.rank() >= best.agreement.rank() => {
                let is_older = agreement.already_applied > best.agreement.already_applied;
                has_passed_state |= is_older;
                older_than_state = if is_older { older_than_state + 1 } else { 0 };
            }
            _ => {
                best = Some(Candidate { commit: commit.clone(), snapshot, agreement });
                has_passed_state = false;
                older_than_state = 0;
            }
        }
        // No older commit can beat one that accounts for everything.
        if agreement.rank() == (0, 0) || older_than_state == MAX_OLDER_THAN_STATE {
            break;
        }
    }

    let Some(best) = best else { return Err(why_cut(history, seen, None).unwrap_or(NoBase::NotCommitted)) };
    // What is left unexplained may be an edit from before the oldest commit that was seen.
    if best.agreement.mismatches() > 0
        && !has_passed_state
        && let Some(cut) = why_cut(history, seen, oldest_with_config.as_deref())
    {
        return Err(cut);
    }
    if !fits(best.agreement, state.agreement(&Instances::of(&today.evaluated))) {
        return Err(NoBase::NoCommitFits);
    }
    Ok(Match { commit: best.commit, snapshot: best.snapshot })
}

/// Why there may be older commits than those that were seen.
fn why_cut(history: &dyn History, seen: usize, oldest: Option<&str>) -> Option<NoBase> {
    if history.has_missed_a_file() {
        Some(NoBase::FilteredClone)
    } else if seen == MAX_COMMITS {
        Some(NoBase::PastLimit)
    } else if history.is_shallow() {
        Some(NoBase::ShallowClone)
    } else if oldest.is_some_and(|commit| history.deletes_config(commit)) {
        Some(NoBase::Moved)
    } else {
        None
    }
}

/// The state may be behind in part, after `-target` or a failed apply, so the best commit need not explain everything.
/// It must explain something, unless all that is left could be drift.
fn fits(best: Agreement, working_tree: Agreement) -> bool {
    // If today's files match the state better than any commit, what was applied was never committed.
    let was_applied_uncommitted = working_tree.mismatches() < best.mismatches();
    let is_another_config = best.explained == 0 && best.unexplained_instances + best.already_applied > 0;
    !was_applied_uncommitted && !is_another_config
}
