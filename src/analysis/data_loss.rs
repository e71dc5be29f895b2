//! What becomes of the data in an object that the apply destroys.

use super::{keys, objects};
use crate::catalog::{self, Contents, OnDelete, Protection, Safeguard, Wanted};
use crate::model::{InstanceId, Model};
use crate::value::{Value, first_name};

pub struct DataLoss {
    pub contents: Contents,
    on_delete: OnDelete,
    /// The strongest that the input proves.
    pub safeguard: Option<&'static Safeguard>,
}

impl DataLoss {
    /// `None` unless the plan destroys or replaces an object that holds data.
    pub fn of(model: &Model, id: InstanceId) -> Option<DataLoss> {
        let instance = &model[id];
        if !instance.action().destroys() {
            return None;
        }
        let contents = catalog::contents(instance.resource_type())?;
        // A delete goes by the state, so a safeguard that the same plan lifts still applies.
        let object = objects::before(model, id);
        let applying = catalog::safeguards(instance.resource_type()).filter(|safeguard| applies(safeguard, &object));
        let on_delete = catalog::on_delete(instance.resource_type(), &object);
        Some(DataLoss { contents, on_delete, safeguard: applying.min_by_key(|safeguard| safeguard.protection) })
    }

    pub fn is_kept(&self) -> bool {
        matches!(self.on_delete, OnDelete::Keeps { .. })
    }

    /// Why the provider only drops the object from the state, if it does.
    fn why_kept(&self) -> Option<String> {
        match self.on_delete {
            OnDelete::Keeps { when: Some(when) } => Some(format!("`{}` is `{}`", when.path, when.pattern)),
            OnDelete::Keeps { when: None } => Some("The provider deletes nothing".into()),
            OnDelete::Removes | OnDelete::Resets { .. } => None,
        }
    }

    /// What a delete does to the data of the object with this name.
    pub fn of_delete(&self, name: &str) -> String {
        let Contents { noun, data } = self.contents;
        if let Some(why) = self.why_kept() {
            return format!("{why}, so the {noun} `{name}` only leaves the state, and keeps its data.");
        }
        let Some(Safeguard { protection, words, .. }) = self.safeguard else {
            return format!("This deletes the {noun} `{name}`, and {data} is lost.");
        };
        match protection {
            Protection::Fails => format!("Deleting the {noun} `{name}` would destroy {data}. {words}."),
            Protection::Restorable => format!("This deletes the {noun} `{name}`, and {data} goes with it. {words}."),
        }
    }

    /// The same for a replacement. `lead` says what forces it.
    pub fn of_replacement(&self, lead: &str) -> String {
        let loss = format!("{lead}, and the data in the old one is not carried over.");
        if let Some(why) = self.why_kept() {
            return format!("{loss} {why}, so the old one stays, outside the state.");
        }
        match self.safeguard {
            Some(safeguard) => format!("{loss} {}.", safeguard.words),
            None => loss,
        }
    }
}

fn applies(safeguard: &Safeguard, object: &Value) -> bool {
    safeguard.when.iter().all(|&(path, wanted)| {
        let text = keys::values_at(object, path).first().and_then(Value::to_text);
        match wanted {
            Wanted::Is(value) => text.is_some_and(|text| text == value),
            Wanted::Set => text.is_some_and(|text| text != "0"),
            Wanted::Unset => object.get(first_name(path)).is_blank(),
        }
    })
}
