//! Predicted policies in place of `(known after apply)`.

use super::{Attribute, Builder, Cause, Detail, Prediction};
use crate::analysis::{Analysis, Basis, Predicted};
use crate::diff::Subject;
use crate::model::InstanceId;
use crate::value::Value;

impl Builder<'_> {
    pub(super) fn prediction(&self, analysis: &Analysis, id: InstanceId, detail: Detail) -> Option<Prediction> {
        let predicted = analysis.predictions().of_document(id)?;
        let (document, doubts) = (self.value(&marked(&predicted.value)), predicted.uncertainties.iter());
        let json = Value::Json(document.clone().into());
        let subject =
            Subject { resource_type: "", attribute: "json", before: Value::null(), after: &json, replace_paths: &[] };
        Some(Prediction {
            shown: Attribute {
                predicted: Some("predicted".into()),
                ..self.attribute(&subject, Cause::Deferred, false, detail)
            },
            document,
            certain: predicted.is_certain(),
            doubts: doubts.map(|doubt| self.text(&doubt.to_string())).collect(),
        })
    }

    /// Shows the difference to the predicted value, if there is one. `after` stays as the plan has it.
    pub(super) fn with_prediction(
        &self,
        analysis: &Analysis,
        id: InstanceId,
        subject: &Subject,
        shown: Attribute,
        detail: Detail,
    ) -> Attribute {
        let Some(predicted) = analysis.predictions().of_attribute(id, subject.attribute) else { return shown };
        let after = marked(&predicted.value);
        let diff = self.attribute(&Subject { after: &after, ..*subject }, shown.cause, false, detail).diff;
        Attribute { predicted: Some(self.text(&how_sure(analysis, predicted))), diff, ..shown }
    }
}

/// Spells out each value that the config names but the plan does not know, so that it cannot be taken for text.
fn marked(value: &Value) -> Value {
    match value {
        Value::Unknown(_) if *value != Value::after_apply() && !value.is_hidden() => {
            format!("{} {}", value.bare(), Value::after_apply()).into()
        }
        _ => value.map_children(marked),
    }
}

fn how_sure(analysis: &Analysis, predicted: &Predicted) -> String {
    let word = if predicted.uncertainties.is_empty() { "predicted" } else { "predicted in part" };
    match (predicted.basis, predicted.source.map(|id| &analysis.model[id].address)) {
        (Basis::Inferred, Some(source)) => format!("{word}; inferred to be {source}"),
        (Basis::Reference, _) => format!("{word}, if the document is passed on as it is"),
        (_, Some(_)) => word.into(),
        (_, None) => format!("{word} from the config"),
    }
}
