//! `deferred`: a data source whose read is put off to apply.

use super::{Cause, Diagnosis};
use crate::analysis::deferral::{Deferral, WaitReason};
use crate::analysis::{Analysis, Annotation, words};
use crate::model::{InstanceId, Planned, Reason};

pub(super) fn explain(analysis: &Analysis, id: InstanceId, planned: &Planned) -> Diagnosis {
    let model = analysis.model;
    let why = |because: String| Diagnosis::new(Cause::Deferred, because);
    let culprit = |on: InstanceId| [Annotation::instance(model, on, None, words::action_phrase(&model[on]))];
    // The policy that the document is about to replace still holds the old value of what is now unknown.
    let through_its_user = || {
        let (user, attribute) =
            analysis.predictions().user_of(id).filter(|_| model[id].after().get("statement").has_unknown())?;
        Some(Deferral::Inferred(analysis.sources_by_old_value(*user, attribute).first()?.instance))
    };
    let deferral = match analysis.deferral(id) {
        Deferral::Unseen => through_its_user().unwrap_or(Deferral::Unseen),
        deferral => deferral,
    };
    match deferral {
        Deferral::Unknown { argument, source } => {
            let because = format!("Its `{argument}` needs `{}`, which is not known until apply.", source.name(model));
            why(because).following(source.instance).at(culprit(source.instance))
        }
        Deferral::Waits { on, reason: through } => {
            let pending = format!("`{}`, which {}", model[on].address, words::action_phrase(&model[on]));
            let because = match &through {
                WaitReason::Reference(_) => {
                    format!("It refers directly to {pending}, so Terraform waits until apply to read it.")
                }
                WaitReason::DependsOn => format!("Its `depends_on` makes it wait for {pending}."),
                WaitReason::Module(module) => format!(
                    "`depends_on` on `{}` makes every data source in it wait for {pending}.",
                    model.graph[*module].symbol
                ),
                WaitReason::Condition => format!(
                    "It has a precondition or postcondition, so it waits for everything upstream, and that includes {pending}."
                ),
            };
            let place = Some(through.annotation(model, id, model.node_id(on))).filter(|place| place.span.is_some());
            why(because).following(on).at(place).at(culprit(on))
        }
        Deferral::Inferred(on) => {
            let because = format!(
                "It seems to wait for `{}`, which {}. That is inferred: the input does not show what it refers to.",
                model[on].address,
                words::action_phrase(&model[on])
            );
            why(because).following(on).at(culprit(on))
        }
        Deferral::Check => {
            why("It is inside a `check` block, so Terraform reads it again after every apply.".into()).obvious()
        }
        Deferral::Unseen => {
            let reason = match planned.reason {
                Some(Reason::DependencyPending) => "It waits for a resource with a pending change",
                _ => "It waits for a value that is not known until apply, or for a resource with a pending change",
            };
            let why = why(format!("{reason}, and the input does not show which."));
            if model.evidence().has_config() {
                why
            } else {
                why.then("Run whyplan in the config's folder, or pass `--config`.")
            }
        }
    }
}
