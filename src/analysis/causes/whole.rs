//! The causes of changes that no attribute explains: a resource that comes, goes or is replaced as a whole.

use super::{Cause, Diagnosis, deferred, drift, lookup};
use crate::analysis::changed::ChangedAttribute;
use crate::analysis::{Analysis, Annotation, words};
use crate::model::{Action, InstanceId, Model, Origin, Planned, Reason};
use crate::value::Key;

pub(super) fn explain(analysis: &Analysis, id: InstanceId, planned: &Planned) -> Option<Diagnosis> {
    let model = analysis.model;
    Some(match planned.action {
        Action::Read => deferred::explain(analysis, id, planned),
        Action::Create => {
            drift::recreated(model, id).or_else(|| keyed_by_others(analysis, id)).unwrap_or_else(|| created(model, id))
        }
        Action::Delete if planned.deposed.is_some() => Diagnosis::new(
            Cause::Cascade,
            "This is the old object of an earlier replacement that did not finish. The current one stays.",
        ),
        Action::Delete if matches!(planned.reason, Some(Reason::EachKey | Reason::CountIndex)) => {
            let mut why = keyed_by_others(analysis, id).unwrap_or_else(|| deleted(model, id, planned));
            // The last index goes, whichever element left the list.
            if let Some(real) = analysis.readdressing().real_change(id) {
                why.reason = format!("{} {real}", why.reason);
            }
            why
        }
        Action::Delete => deleted(model, id, planned),
        Action::Forget => Diagnosis::new(
            Cause::Edited,
            "The config tells Terraform to stop managing it. The real object stays as it is.",
        ),
        Action::Replace { .. } if planned.reason == Some(Reason::ReplaceTriggered) => triggered(analysis, id, planned),
        Action::NoOp => match &planned.moved_from {
            Some(old) => {
                Diagnosis::new(Cause::Readdressed, format!("It was `{old}`. Only the address changes.")).obvious()
            }
            None => Diagnosis::new(
                Cause::Imported,
                "An `import` block brings it into the state, and it matches the config.",
            )
            .obvious(),
        },
        Action::Unrecognised => Diagnosis::new(Cause::Unexplained, "This version of whyplan does not know the action.")
            .then("Read this change in Terraform's own output."),
        Action::Update | Action::Replace { .. } => return None,
    })
}

fn repeater(model: &Model, id: InstanceId) -> &'static str {
    if matches!(model[id].address.key(), Key::Index(_)) { "count" } else { "for_each" }
}

fn repetition(model: &Model, id: InstanceId, label: &str) -> Option<Annotation> {
    Some(Annotation::instance(model, id, Some(repeater(model, id)), label))
        .filter(|annotation| annotation.span.is_some())
}

/// An instance that comes or goes while its siblings stay, in a block whose keys come wholly from other blocks.
fn keyed_by_others(analysis: &Analysis, id: InstanceId) -> Option<Diagnosis> {
    const MAX_SIBLINGS: usize = 64;
    let (model, argument) = (analysis.model, repeater(analysis.model, id));
    let (address, action) = (&model[id].address, model[id].action());
    let stays = |&sibling: &InstanceId| model[sibling].planned.is_some() && model[sibling].action() != action;
    model.of_block(address.block()).iter().take(MAX_SIBLINGS).find(|sibling| stays(sibling))?;
    let trails = analysis.trails(id, argument);
    if trails.iter().any(|trail| matches!(trail.origin, Origin::Leaf(_) | Origin::Unseen(_))) {
        return None;
    }
    let sources = analysis.sources(id, &trails);
    let twin = sources
        .iter()
        .map(|source| source.instance)
        .find(|&other| model[other].address.key() == address.key() && model[other].action() == action);
    let why = match (twin, sources.as_slice()) {
        (Some(twin), _) => {
            let because = format!(
                "Its `{argument}` follows `{}`, which {}.",
                model[twin].address,
                words::action_phrase(&model[twin])
            );
            Diagnosis::new(Cause::Cascade, because).following(twin)
        }
        (None, [source, ..]) if sources.iter().all(|source| lookup::is_lookup(&model[source.instance])) => {
            let because = format!(
                "Its `{argument}` comes from `{}`, which is looked up on every plan and now gives something else.",
                source.name(model)
            );
            Diagnosis::new(Cause::Lookup, because).at([Annotation::instance(
                model,
                source.instance,
                None,
                "gives the value",
            )])
        }
        _ => return None,
    };
    Some(why.at(repetition(model, id, "refers to it")))
}

fn created(model: &Model, id: InstanceId) -> Diagnosis {
    Diagnosis::new(Cause::Edited, "The config declares it, and it is not in the state yet.")
        .at(repetition(model, id, ""))
        .obvious()
}

fn deleted(model: &Model, id: InstanceId, planned: &Planned) -> Diagnosis {
    let address = &model[id].address;
    let why = |because: String| Diagnosis::new(Cause::Edited, because);
    let gone = |what: &str| {
        why(format!("{what} is no longer in the config."))
            .then("If the object should stay, add a `removed` block with `destroy = false`.")
    };
    match &planned.reason {
        Some(Reason::NoResourceConfig) => gone("Its block"),
        Some(Reason::NoModule) => gone(&format!("`{}`", address.module())),
        Some(Reason::CountIndex) => {
            why("Its `count` no longer reaches this index.".into()).at(repetition(model, id, "leaves it out"))
        }
        Some(Reason::EachKey) => {
            why("Its `for_each` no longer has this key.".into()).at(repetition(model, id, "leaves it out"))
        }
        Some(Reason::Disabled) => why("Its `enabled` is now false.".into()),
        Some(Reason::WrongRepetition) => {
            why("The block changed between `count`, `for_each` and neither, so this address no longer exists.".into())
                .then("To keep the object, add a `moved` block to its new address.")
        }
        Some(Reason::NoMoveTarget) => why("A `moved` block sends it to an address that is not in the config.".into())
            .then("Correct the `to` of that block."),
        _ if !model.evidence().shows_references()
            && !model.evidence().shows_every_change()
            && model.changes().take(64).all(|(_, _, other)| other.action == Action::Delete) =>
        {
            Diagnosis::new(
                Cause::Unexplained,
                "It left the config or this is a destroy plan; this part of the plan does not tell which.",
            )
            .then("Pass the whole plan, or `--config`.")
        }
        _ => why("The config no longer declares it.".into()),
    }
}

/// Terraform does not say which entry of `replace_triggered_by` fired.
fn triggered(analysis: &Analysis, id: InstanceId, planned: &Planned) -> Diagnosis {
    let model = analysis.model;
    let entries = model.node(id).into_iter().flat_map(|node| &node.lifecycle.replace_triggered_by);
    let is_pending = |other: &InstanceId| model[*other].action() != Action::NoOp;
    let named = entries
        .filter_map(|entry| Some((analysis.instances_meant(id, entry).into_iter().find(is_pending)?, entry.span)))
        .next();
    let dependencies =
        planned.depends_on.iter().flatten().flat_map(|block| analysis.pending().of_block(analysis.model, block));
    let only_dependency =
        <[&InstanceId; 1]>::try_from(dependencies.take(2).collect::<Vec<_>>()).ok().map(|[only]| (*only, None));
    match named.or(only_dependency) {
        Some((trigger, span)) => {
            let fate = words::action_phrase(&model[trigger]);
            let entry = span.map(|_| Annotation::instance(model, id, None, "names it").with_span(span));
            Diagnosis::new(
                Cause::Cascade,
                format!("Its `replace_triggered_by` fires because `{}` {fate}.", model[trigger].address),
            )
            .following(trigger)
            .at([Annotation::instance(model, trigger, None, fate)])
            .at(entry)
        }
        None => {
            Diagnosis::new(Cause::Cascade, "Something in its `replace_triggered_by` changes. The config shows what.")
        }
    }
}

/// An update or a replacement in which no attribute really differs, or none is marked as forcing it.
pub(super) fn without_attributes(
    analysis: &Analysis,
    id: InstanceId,
    planned: &Planned,
    noise: &[ChangedAttribute],
) -> Diagnosis {
    let names = words::list(noise.iter().map(|attribute| attribute.name));
    let unexplained = |because: String| Diagnosis::new(Cause::Unexplained, because);
    if planned.action.is_replace() {
        unexplained("No attribute is marked as forcing the replacement. It may be tainted, or named in `-replace` or `replace_triggered_by`.".into())
    } else if !planned.unread.is_empty() {
        unexplained("Its lines could not be read as a diff.".into())
            .then("Plan JSON would tell: `terraform show -json PLANFILE | whyplan`.")
    } else if noise.iter().any(|attribute| attribute.after.has_unknown()) {
        let is_unwritten = analysis.model.node(id).is_some();
        let who = if is_unwritten {
            "The config sets none of that, so the provider plans it by itself."
        } else {
            "The input does not show whether the config or the provider is behind that."
        };
        unexplained(format!("Only {names} will be worked out again. {who}"))
    } else if !noise.is_empty() {
        Diagnosis::new(Cause::Equivalent, format!("Only one kind of empty value turns into another, in {names}."))
    } else if analysis.model[id].after().is_known() {
        Diagnosis::new(
            Cause::Equivalent,
            "No value changes. Terraform plans this when a value becomes sensitive, or stops being so.",
        )
    } else {
        unexplained("The plan shows no attribute that changes.".into())
            .then("Plan JSON would tell: `terraform show -json PLANFILE | whyplan`.")
    }
}
