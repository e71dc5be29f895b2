//! How a change relates to an earlier plan.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::{Cause, Explanation};
use crate::analysis::changed::{ChangedAttribute, changed};
use crate::model::{Action, InstanceId, Model};
use crate::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum History {
    /// The previous plan had the same change.
    CameBack,
    /// It undoes the previous plan's change.
    Flipped,
    /// The same attributes changed there too, to other values.
    ChangedAgain,
}

pub struct Recurrence {
    pub history: History,
    pub sentence: String,
}

impl Explanation<'_> {
    /// Nothing shows whether the earlier plan was applied, so the sentences leave that open.
    pub fn recurrence(&self, model: &Model, id: InstanceId, previous: &Model) -> Option<Recurrence> {
        let found = |history, sentence: &str| Some(Recurrence { history, sentence: sentence.into() });
        let earlier =
            |address: &str| previous.find(address).filter(|&earlier| previous[earlier].action() != Action::NoOp);
        let Some(earlier_id) = earlier(model[id].address.as_str()) else {
            // Two owners take turns, so the other one's change is in the other plan.
            let rival = self.headline.annotations.iter().find(|root| earlier(&root.address).is_some())?;
            let sentence =
                format!("It undoes what `{}` did in the previous plan. The two will keep taking turns.", rival.address);
            return found(History::Flipped, &sentence).filter(|_| self.headline.cause == Cause::TwoOwners);
        };
        const CAME_BACK: &str =
            "The previous plan had this same change. If that one was applied, applying does not settle it.";
        match (previous[earlier_id].action(), model[id].action()) {
            (Action::Create, Action::Delete) => {
                return found(History::Flipped, "The previous plan created what this one destroys.");
            }
            (Action::Delete, Action::Create) => {
                return found(History::Flipped, "The previous plan destroyed what this one creates.");
            }
            (Action::Create, Action::Create) | (Action::Delete, Action::Delete) => {
                return found(History::CameBack, CAME_BACK);
            }
            (Action::Read, Action::Read) => {
                return found(History::CameBack, "The previous plan put this read off too.");
            }
            (Action::Update | Action::Replace { .. }, Action::Update | Action::Replace { .. }) => {}
            _ => return None,
        }

        let then = changed(previous, earlier_id).real;
        let then: FxHashMap<_, _> = then.iter().map(|then| (then.name, then)).collect();
        let pairs: Vec<_> = self.attributes.iter().filter_map(|(now, _)| Some((*then.get(now.name)?, now))).collect();
        let is_seen = |value: &Value| !matches!(value, Value::Secret(secret) if !secret.is_comparable());
        let any = |test: &dyn Fn(&ChangedAttribute, &ChangedAttribute) -> bool| {
            pairs.iter().find(|(then, now)| is_seen(now.after) && test(then, now)).map(|(_, now)| now.name)
        };
        if let Some(name) = any(&|then, now| then.before == now.after && then.after == now.before) {
            found(
                History::Flipped,
                &format!("The previous plan changed `{name}` the other way, so something keeps changing it back."),
            )
        } else if let Some(name) =
            any(&|then, now| then.after == now.after && (then.before == now.before || now.after.has_unknown()))
        {
            found(
                History::CameBack,
                &if pairs.len() == self.attributes.len() {
                    CAME_BACK.into()
                } else {
                    CAME_BACK.replace("change.", &format!("change to `{name}`."))
                },
            )
        } else if let Some(name) = any(&|then, now| then.after == now.after) {
            found(
                History::CameBack,
                &format!(
                    "The previous plan set `{name}` to this same value. If that one was applied, something has changed it since."
                ),
            )
        } else {
            let (_, now) = pairs.first()?;
            found(
                History::ChangedAgain,
                &format!(
                    "`{}` changed in the previous plan too. If nobody edited it since, its value differs from run to run.",
                    now.name
                ),
            )
        }
    }
}
