//! Follows Terraform through a pipe: holds the plan back, shows every prompt at once, and streams the apply.

mod feed;
mod held;
mod relay;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use signal_hook::consts::SIGINT;

pub use feed::{Event, Feed};
pub use held::{Held, Turn};
pub use relay::Relay;

use super::input::{self, Explain, LoadedPlan};
use super::{Error, Status};
use crate::model::Incomplete;
use crate::plan::{self, Announced, ReadError};
use crate::render::Format;
use crate::value::Secrets;

pub fn follow(format: Format, secrets: &mut Secrets, explain: &mut Explain<'_>) -> Result<Status, Error> {
    let feed = Feed::new(io::stdin());
    let mut held = Held::default();
    let mut relay = Relay::new(format);
    let interrupt_ends = outlive_one_interrupt();
    let unreadable = |error| input::cannot_read("standard input", &error);
    let mut outcome = Ok(Status::Fine);
    let mut next_plan = None;
    let mut announced = Announced::default();
    let mut note_and_explain = |plans: Vec<LoadedPlan>, secrets: &mut Secrets| {
        for plan in &plans {
            announced.add(&plan.model);
        }
        explain(plans, secrets)
    };
    loop {
        let event = match next_plan.take() {
            Some(start) => Event::Output(start),
            None => feed.next().map_err(unreadable)?,
        };
        match held.take_in(event).map_err(unreadable)? {
            None => {}
            Some(Turn::Question(text)) => relay.write(&text, secrets),
            Some(Turn::End(bytes)) => {
                interrupt_ends.store(true, Ordering::Relaxed);
                outcome = worse(outcome, at_end(bytes, &mut relay, secrets, &mut note_and_explain));
                break;
            }
            Some(Turn::Apply { plan, rest }) => {
                // Whatever goes wrong here, the pipe stays open: closing it would kill Terraform during the apply.
                outcome = worse(outcome, before_apply(plan, &mut relay, secrets, &mut note_and_explain));
                next_plan = relay.stream(rest, &feed, secrets).map_err(unreadable)?;
                if next_plan.is_none() {
                    break;
                }
            }
        }
    }
    if let Some(reason) = announced.check(&relay.applied) {
        let unseen = LoadedPlan { model: plan::absent(reason, secrets), source: None, folder: None };
        outcome = worse(outcome, explain(vec![unseen], secrets));
    }
    if relay.saw_error { worse(outcome, Ok(Status::Failed)) } else { outcome }
}

fn worse(earlier: Result<Status, Error>, later: Result<Status, Error>) -> Result<Status, Error> {
    Ok(earlier?.max(later?))
}

/// Ctrl-C reaches Terraform too, which still has to write its state and release the lock. Were the pipe closed, its
/// next line of output would kill it. Once the returned flag is set, an interrupt ends this process as usual.
fn outlive_one_interrupt() -> Arc<AtomicBool> {
    let ends = Arc::new(AtomicBool::new(false));
    if signal_hook::flag::register_conditional_default(SIGINT, Arc::clone(&ends)).is_ok() {
        signal_hook::flag::register(SIGINT, Arc::clone(&ends)).ok();
    }
    ends
}

fn at_end(
    bytes: Vec<u8>,
    relay: &mut Relay,
    secrets: &mut Secrets,
    explain: &mut Explain<'_>,
) -> Result<Status, Error> {
    let Some(copy) = plain_text(&bytes) else { return explain(input::from_bytes(bytes, None, secrets)?, secrets) };
    let plans = input::from_output(bytes, secrets);
    if matches!(plans, Err(ReadError::NoPlan)) {
        relay.write(&copy, secrets);
    }
    explain(plans?, secrets)
}

/// A copy of output that can be passed on if it turns out to hold no plan. A piece of JSON could hold secrets.
fn plain_text(bytes: &[u8]) -> Option<Vec<u8>> {
    const MAX_BYTES: usize = 4 << 20;
    let text = std::str::from_utf8(bytes).ok().filter(|text| text.len() <= MAX_BYTES)?;
    let is_json = ["\":{", "\":\"", "\":[", "\": "].iter().any(|piece| text.contains(piece));
    (!is_json && !text.contains('\0') && !super::saved::is_saved_plan(bytes)).then(|| bytes.to_vec())
}

fn before_apply(
    plan: Vec<u8>,
    relay: &mut Relay,
    secrets: &mut Secrets,
    explain: &mut Explain<'_>,
) -> Result<Status, Error> {
    let explained = match input::from_output(plan.clone(), secrets) {
        Ok(mut plans) => {
            // A run that has only just started is this apply.
            plans.retain(|plan| !is_unfinished_run(plan));
            explain(plans, secrets)
        }
        // The apply of a saved plan prints none, and no gate can pass on that.
        Err(ReadError::Empty | ReadError::NoPlan | ReadError::NulCharacters) => {
            relay.write(&plan, secrets);
            return explain(Vec::new(), secrets);
        }
        Err(error) => Err(error.into()),
    };
    // Nobody should be asked to approve a plan that they have not seen.
    relay.write(if explained.is_ok() { b"\n" } else { &plan }, secrets);
    explained
}

fn is_unfinished_run(plan: &LoadedPlan) -> bool {
    plan.model.plan.as_ref().is_some_and(|info| info.incomplete == [Incomplete::UnfinishedRun])
}
