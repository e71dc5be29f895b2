//! What an object itself says about where it is.

use super::{Level, Moment};
use crate::analysis::names;
use crate::catalog::{self, Trait};
use crate::model::{InstanceId, Model};
use crate::value::{Text, Value};

/// The account of an ARN or an account id.
pub fn account_of(principal: &str) -> Option<&str> {
    let account = if principal.starts_with("arn:") { principal.split(':').nth(4)? } else { principal };
    (account.len() == 12 && account.bytes().all(|byte| byte.is_ascii_digit())).then_some(account)
}

/// Whether a name says by itself where its object is, as a full ARN, a URL, a cloud's path or an email address does.
pub fn is_qualified(name: &str) -> bool {
    const STARTS: [&str; 6] = ["https://", "http://", "/subscriptions/", "projects/", "organizations/", "folders/"];
    if name.starts_with("arn:") {
        return account_of(name).is_some();
    }
    STARTS.iter().any(|start| name.starts_with(start)) || name.ends_with(".gserviceaccount.com")
}

/// The account in an ARN, an Azure id or a Google path. A plain word is the account itself.
pub fn account_in(text: &str) -> Option<Text> {
    let account = if text.starts_with("arn:") {
        account_of(text)?
    } else if text.contains('/') {
        let path = text.strip_prefix("/subscriptions/").or_else(|| text.strip_prefix("projects/"))?;
        path.split('/').next()?
    } else {
        text
    };
    (!account.is_empty()).then(|| account.to_lowercase().into())
}

/// The account, region or zone that the object's attributes or its identity name.
pub fn own_name(model: &Model, id: InstanceId, moment: Moment, level: Level) -> Option<Text> {
    let instance = &model[id];
    let kind = instance.resource_type();
    let attribute = |name: &str| match moment {
        Moment::BeforeApply if !instance.before().get(name).is_hidden() => instance.before().get(name).clone(),
        _ => names::attribute(model, id, name),
    };
    let has_identity = moment == Moment::BeforeApply || !instance.action().creates();
    let identity = match &instance.planned {
        Some(planned) if has_identity => &planned.identity,
        _ => Value::null(),
    };
    // The attributes of a data source describe what it found, which can be anywhere.
    let handles = if instance.address.is_managed() { catalog::account_attributes(kind) } else { &[] };

    if level == Level::Account {
        if catalog::has_trait(instance.address.kind(), Trait::Constant) {
            return attribute("account_id").as_str().and_then(account_of).map(Text::from);
        }
        // An id that is a plain word says nothing about the account.
        let in_handle = |name: &&str| {
            let value = attribute(name);
            let text = value.as_str()?;
            if *name == level.argument() || text.contains(['/', ':']) { account_in(text) } else { None }
        };
        let in_identity = || identity.get("account_id").as_str().and_then(account_of).map(Text::from);
        return handles.iter().find_map(in_handle).or_else(in_identity);
    }

    let last_segment = |value: &Value| {
        let name = value.as_str()?.rsplit('/').next()?;
        (!name.is_empty()).then(|| Text::from(name))
    };
    let in_arn = |name: &&str| {
        let value = attribute(name);
        let region = value.as_str()?.strip_prefix("arn:")?.split(':').nth(2)?;
        (level == Level::Region && !region.is_empty()).then(|| Text::from(region))
    };
    last_segment(&attribute(level.argument()))
        .or_else(|| last_segment(identity.get(level.argument())))
        .or_else(|| handles.iter().find_map(in_arn))
}

/// Whether a resource chooses its account by an argument, as Google's do.
pub fn takes_project(resource_type: &str) -> bool {
    catalog::account_attributes(resource_type).contains(&Level::Account.argument())
}

/// The argument by which the resource overrides its provider configuration, if the config writes it.
pub fn written(model: &Model, id: InstanceId, level: Level) -> Option<Value> {
    let instance = &model[id];
    let is_location = level != Level::Account || takes_project(instance.resource_type());
    if !is_location || model.is_written(id, level.argument()) != Some(true) {
        return None;
    }
    Some(names::attribute(model, id, level.argument()))
}
