//! The policy behind a grant, which is read only when it is needed.

use std::cell::OnceCell;
use std::sync::Arc;

use crate::catalog::grants::{self, Gives};
use crate::policy::{AttachedTo, Policy, Rules};
use crate::value::Value;

pub struct Document {
    pub value: Value,
    /// Which resource it comes from, as a number.
    pub owner: usize,
    policy: OnceCell<Arc<Policy>>,
    rules: OnceCell<Rules>,
    resource_rules: OnceCell<Rules>,
}

impl Document {
    pub fn new(value: &Value, owner: usize) -> Document {
        Document {
            value: value.clone(),
            owner,
            policy: OnceCell::new(),
            rules: OnceCell::new(),
            resource_rules: OnceCell::new(),
        }
    }

    pub fn policy(&self) -> &Policy {
        self.policy.get_or_init(|| {
            Policy::parse(&self.value).unwrap_or_else(|| {
                let is_empty = self.value.is_null() || self.value.embedded_json().is_some_and(|json| json.is_known());
                Policy::unseen(if is_empty { Vec::new() } else { vec![self.value.clone()] }).into()
            })
        })
    }

    pub fn rules(&self) -> &Rules {
        self.rules.get_or_init(|| Rules::new([(self.policy(), self.owner)], AttachedTo::Identity))
    }

    pub fn resource_rules(&self) -> &Rules {
        self.resource_rules.get_or_init(|| Rules::new([(self.policy(), self.owner)], AttachedTo::Resource))
    }

    pub fn rules_as(&self, gives: Gives) -> &Rules {
        if matches!(gives, Gives::ResourceDocument { .. }) { self.resource_rules() } else { self.rules() }
    }

    /// Whether all its statements can be seen.
    pub fn is_plain(&self) -> bool {
        !self.value.is_null() && self.policy().unseen.is_empty() && self.policy().hidden == 0
    }
}

/// Whether a policy is the one that AWS gives a new object.
pub fn is_default(document: &Value) -> bool {
    document.embedded_json().is_some_and(|policy| policy.get("Id").as_str().is_some_and(grants::is_default_policy))
}

/// A custom role as a policy, with one statement for each block. `Resource` keeps actions and data actions apart.
pub fn actions_as_policy(blocks: &[Value], argument: &str) -> Value {
    let statement = |block: &Value| {
        let except = Some(block.get(&format!("not_{argument}"))).filter(|except| !except.is_hidden());
        match block.get(argument) {
            _ if block.as_map().is_none() => block.clone(),
            none if none.is_blank() => Value::Null,
            actions => Value::map([
                ("Effect", "Allow".into()),
                ("Action", actions.clone()),
                ("NotAction", except.cloned().unwrap_or_default()),
                ("Resource", argument.into()),
            ]),
        }
    };
    Value::map([("Statement", Value::list(blocks.iter().map(statement)))])
}
