//! Predicted policies in place of `(known after apply)`.

use super::{Attribute, Builder, Prediction};
use crate::analysis::{Analysis, Basis, Predicted};
use crate::diff::{self, Subject};
use crate::model::InstanceId;

impl Builder<'_> {
    pub(super) fn prediction(&self, analysis: &Analysis, id: InstanceId) -> Option<Prediction> {
        let predicted = analysis.predictions().of_document(id)?;
        let (document, doubts) = (self.value(&predicted.value), predicted.doubts.iter());
        Some(Prediction { document, certain: predicted.is_certain(), doubts: doubts.map(|doubt| self.text(&doubt.to_string())).collect() })
    }

    /// Shows the difference to the predicted value, if there is one. `after` stays as the plan has it.
    pub(super) fn with_prediction(&self, analysis: &Analysis, id: InstanceId, subject: &Subject, shown: Attribute) -> Attribute {
        let Some(predicted) = analysis.predictions().of_attribute(id, subject.attribute) else { return shown };
        let diff = diff::lines_hiding(&Subject { after: &predicted.value, ..*subject }, self.secrets);
        Attribute { predicted: Some(self.text(&how_sure(analysis, predicted))), diff, ..shown }
    }
}

fn how_sure(analysis: &Analysis, predicted: &Predicted) -> String {
    let word = if predicted.doubts.is_empty() { "predicted" } else { "predicted in part" };
    match (predicted.basis, predicted.source.map(|id| &analysis.model[id].address)) {
        (Basis::Inferred, Some(source)) => format!("{word}; inferred to be {source}"),
        (Basis::Reference, _) => format!("{word}, if the document is passed on as it is"),
        (_, Some(_)) => word.into(),
        (_, None) => format!("{word} from the config"),
    }
}
