//! Reads what an object itself shows about its location: its ARN or id, its `project`, `region` and `zone`, and the
//! resource identity that newer providers put in a plan.

use super::part::Level;
use super::qualified_names::{account_in, account_of, region_of};
use crate::analysis::names;
use crate::catalog::{self, Trait};
use crate::model::{InstanceId, Model};
use crate::value::{Text, Value};

/// Whether the object before the apply is meant, or the one after it. A replacement can be in another place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PlanSide {
    Before,
    After,
}

/// The name of the object's account, region or zone, if its attributes or its identity show it.
pub fn name_at(model: &Model, id: InstanceId, side: PlanSide, level: Level) -> Option<Text> {
    let object = Object { model, id, side };
    match level {
        Level::Account => object.account(),
        Level::Region => object.named_in_argument(level).or_else(|| object.region_in_arn()),
        Level::Zone => object.named_in_argument(level),
    }
}

/// Whether a resource chooses its account by a `project` argument, as Google's do.
pub fn takes_project(resource_type: &str) -> bool {
    catalog::account_attributes(resource_type).contains(&Level::Account.argument())
}

/// The value of the `project`, `region` or `zone` that the resource block writes to override its provider block.
pub fn overriding_argument(model: &Model, id: InstanceId, level: Level) -> Option<Value> {
    // For other providers, an argument named `project` has nothing to do with the account.
    if level == Level::Account && !takes_project(model[id].resource_type()) {
        return None;
    }
    if model.is_written(id, level.argument()) != Some(true) {
        return None;
    }
    Some(names::attribute(model, id, level.argument()))
}

/// An instance's object on one side of the apply.
struct Object<'a> {
    model: &'a Model,
    id: InstanceId,
    side: PlanSide,
}

impl Object<'_> {
    fn account(&self) -> Option<Text> {
        // A data source such as `aws_caller_identity` describes its provider configuration.
        if catalog::has_trait(self.model[self.id].address.catalog_type(), Trait::Constant) {
            return aws_account(&self.attribute("account_id"));
        }
        let in_attributes = self.locating_attributes().iter().find_map(|name| self.account_in_attribute(name));
        in_attributes.or_else(|| aws_account(self.identity().get("account_id")))
    }

    fn account_in_attribute(&self, name: &str) -> Option<Text> {
        let value = self.attribute(name);
        let text = value.as_str()?;
        // A plain word is an account in `project`, but not in `id`.
        if name == Level::Account.argument() || text.contains(['/', ':']) { account_in(text) } else { None }
    }

    /// The region or zone in the attribute of that name, or else in the identity.
    fn named_in_argument(&self, level: Level) -> Option<Text> {
        last_segment(&self.attribute(level.argument())).or_else(|| last_segment(self.identity().get(level.argument())))
    }

    fn region_in_arn(&self) -> Option<Text> {
        self.locating_attributes().iter().find_map(|name| region_of(self.attribute(name).as_str()?).map(Text::from))
    }

    /// The attributes that contain the object's own account, such as `arn`. A data source has none, because its
    /// attributes describe what it found, which can be anywhere.
    fn locating_attributes(&self) -> &'static [&'static str] {
        let instance = &self.model[self.id];
        if instance.address.is_managed() { catalog::account_attributes(instance.resource_type()) } else { &[] }
    }

    /// A value that plan text hides is unchanged, so the value after the apply serves for both sides.
    fn attribute(&self, name: &str) -> Value {
        if self.side == PlanSide::Before {
            let before = self.model[self.id].before().get(name);
            if !before.is_hidden() {
                return before.clone();
            }
        }
        names::attribute(self.model, self.id, name)
    }

    /// The identity in a plan is that of the existing object, so it says nothing about a newly created one.
    fn identity(&self) -> &Value {
        let instance = &self.model[self.id];
        if self.side == PlanSide::After && instance.action().creates() {
            return Value::null();
        }
        instance.planned.as_ref().map_or(Value::null(), |planned| &planned.identity)
    }
}

fn aws_account(value: &Value) -> Option<Text> {
    account_of(value.as_str()?).map(Text::from)
}

/// Google may read a region or a zone back as a URL that ends in its name.
fn last_segment(value: &Value) -> Option<Text> {
    value.as_str()?.rsplit('/').next().filter(|name| !name.is_empty()).map(Text::from)
}
