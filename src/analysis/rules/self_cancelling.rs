//! The apply removes a real grant that the config still declares.

use super::merging::merge_instances;
use crate::analysis::hazards::{Cancellation, CancellationCertainty};
use crate::analysis::{Analysis, Annotation, Finding, Problem, Severity, location, words};
use crate::catalog;
use crate::model::Action;

#[derive(Clone, Debug)]
pub struct SelfCancelling;

pub fn check(analysis: &Analysis) -> Vec<Finding> {
    merge_instances(analysis.cancellations().iter().map(|pair| finding(analysis, pair)).collect())
}

fn finding(analysis: &Analysis, pair: &Cancellation) -> Finding {
    let model = analysis.model;
    let (remover, declarer) = (&model[pair.remover], &model[pair.declarer]);
    let (old, new) = (&remover.address, &declarer.address);
    let grant = format!("the {} of {}", catalog::noun(remover.resource_type()), words::list(&pair.grant));
    let removing = if remover.action().destroys() { "Destroying" } else { "Updating" };
    let message = match pair.certainty {
        CancellationCertainty::IfUnchanged => format!(
            "`{old}` is created and then destroyed. If the value that is read during apply comes back the same, both are \
             {grant}, so the destroy removes it until the next apply."
        ),
        CancellationCertainty::Certain if pair.remover == pair.declarer => format!(
            "`{old}` is created and then destroyed, and both are {grant}. The destroy removes it until the next apply."
        ),
        CancellationCertainty::Certain => {
            format!(
                "{removing} `{old}` removes {grant}, although `{new}` still declares it. Only the next apply restores it."
            )
        }
        CancellationCertainty::IfSameLocation => format!(
            "{removing} `{old}` removes {grant}. `{new}` declares one of that name, and the input does not show whether \
             the two are in the same {}. If they are, it is missing until the next apply.",
            location::namespace_noun(remover.resource_type())
        ),
        CancellationCertainty::Race => format!(
            "{removing} `{old}` removes {grant}, which `{new}` declares too. Nothing orders the two, so if the removal \
             ends last, the grant is missing until the next apply."
        ),
    };
    let is_readdressed = analysis.readdressing().went_to(pair.remover).is_some();
    let mut example = None;
    let help = match remover.action() {
        _ if pair.certainty == CancellationCertainty::IfUnchanged => {
            "Let the data source be read while planning, and the replacement goes away.".to_owned()
        }
        _ if pair.certainty == CancellationCertainty::IfSameLocation => format!(
            "`terraform state pull` shows which provider configuration `{old}` has. If it points elsewhere than that of \
             `{new}`, there is nothing to do."
        ),
        _ if is_readdressed => analysis.readdressing().next_step(pair.remover).unwrap_or_default().to_owned(),
        _ if pair.remover == pair.declarer => {
            "Take `create_before_destroy` off this block and off those that depend on it, or apply twice.".to_owned()
        }
        Action::Delete if pair.can_be_forgotten(model) => {
            let lifecycle = "lifecycle {\n    destroy = false\n  }";
            example = Some(format!("removed {{\n  from = {}\n\n  {lifecycle}\n}}\n", old.block()));
            "Let the old resource leave the state without being destroyed.".to_owned()
        }
        Action::Delete if !remover.is_deposed() => format!("Run `terraform state rm '{old}'` before the apply."),
        _ => "Apply twice in a row, and expect the grant to be missing in between.".to_owned(),
    };
    let severity = if pair.certainty == CancellationCertainty::Certain { Severity::Error } else { Severity::Warning };
    let finding = Finding { example, ..Finding::new(Problem::SelfCancelling(SelfCancelling), severity, message, help) }
        .at(Annotation::instance(model, pair.remover, None, "removes the grant"));
    if pair.remover == pair.declarer {
        return finding;
    }
    finding.at(Annotation::instance(model, pair.declarer, pair.argument, "still declares it"))
}
