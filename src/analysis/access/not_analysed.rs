//! A change that may alter who has access but cannot be compared, and the reasons for that.
//!
//! An example is an `aws_iam_role_policy` whose new `policy` is known only after apply. The access gates trip on such
//! a change, unless its [`Risk`] shows that it can only go the other way.

use std::collections::BTreeMap;

use serde::Serialize;

use super::entity::Entity;
use super::grant::GrantPattern;
use super::side::Side;
use crate::analysis::words;
use crate::model::InstanceId;
use crate::policy::Flaw;
use crate::value::Address;

/// A message names this many arguments, and counts the others.
const MAX_NAMED_ARGUMENTS: usize = 4;

#[derive(Clone, Debug)]
pub struct NotAnalysed {
    /// The resource whose change it is.
    pub through: InstanceId,
    pub reason: Reason,
    pub risk: Risk,
}

/// Which way a change that was not analysed may go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Risk {
    Loss,
    Gain,
    Either,
}

impl Risk {
    /// The risk of two changes together.
    pub fn combine(self, other: Risk) -> Risk {
        if self == other { self } else { Risk::Either }
    }
}

/// Why a change cannot be compared. [`NotAnalysed::message`] has the sentence for each.
#[derive(Clone, Debug)]
pub enum Reason {
    // The catalog does not describe the change.
    Unmodelled(UnmodelledChange),
    UnrecognisedAction,

    // The grants of a resource cannot be read from its arguments.
    PolicyOnUnnamedObject,
    HiddenGrants,
    UnclearLoss,
    UnclearGain,
    SensitiveList { argument: &'static str },
    UnknownList { argument: &'static str },

    // The apply removes or writes more than the plan shows.
    RemovesUnseenGrants(Box<GrantPattern>),
    ReplacesUnseenPolicy { policy_kind: &'static str, resource: Box<Entity> },
    DeleteWritesDefault,
    InexactMove { counterpart: Address, mismatch: Mismatch },

    // A policy cannot be read in full, or its meaning is not certain.
    InferredPolicy,
    UnreadablePolicy { policy_kind: &'static str, obstacle: Obstacle, is_partly_readable: bool },
    UnreadableOrganizationPolicy,
    HiddenEffect,
    FlawedNewStatement(Flaw),
    FlawedOldStatement,
    VersionChangesHiddenStatements,
    DenyMayStay,

    // A role or a user is replaced, and policies that name it keep the old one's unique id.
    HiddenPolicyMayNameReplaced { hidden_in: Address },
    NotPrincipalNamesReplaced { resource: Box<Entity> },

    // A limit on the work was reached.
    PolicyTooLarge,
    TooManyChanges { limit: usize },
}

/// What happens to a resource that bears on access in a way that `data/grants.tsv` does not describe.
#[derive(Clone, Debug)]
pub enum UnmodelledChange {
    Create,
    /// It is created with these arguments, which give access although its type as such does not.
    CreateWithArguments(Vec<String>),
    EditArguments(Vec<String>),
    Replace,
    Delete,
    LostWithParent(Address),
    UnrecognisedAction,
}

/// How two resources that list the same grant differ.
#[derive(Clone, Debug)]
pub enum Mismatch {
    /// The text is the provider's word for the place, such as `account`.
    Location(String),
    PerhapsLocation(String),
    Arguments(Vec<String>),
}

/// What keeps a policy from being read.
#[derive(Clone, Copy, Debug)]
pub enum Obstacle {
    Hidden,
    Sensitive,
    KnownAfterApply,
    /// The value on this side of the apply does not have the form of a policy.
    NotAPolicy(Side),
}

impl NotAnalysed {
    /// The sentence for the report, in which "it" is the resource.
    pub fn message(&self) -> String {
        match &self.reason {
            Reason::Unmodelled(change) => describe_unmodelled(change, self.risk),
            Reason::UnrecognisedAction => "whyplan does not know what this action does".into(),
            Reason::PolicyOnUnnamedObject => "it is not clear from its arguments what its policy is on".into(),
            Reason::HiddenGrants => "the text hides some of its grants".into(),
            Reason::UnclearLoss => "it is not clear from its arguments who loses what".into(),
            Reason::UnclearGain => "it is not clear from its arguments who gains what".into(),
            Reason::SensitiveList { argument } => format!("its new `{argument}` is sensitive"),
            Reason::UnknownList { argument } => format!("its new `{argument}` is not known until apply"),
            Reason::RemovesUnseenGrants(pattern) => {
                format!("it removes {}, and the plan does not show what is there now", describe_pattern(pattern))
            }
            Reason::ReplacesUnseenPolicy { policy_kind, resource } => {
                let resource = describe_resource(resource);
                format!("it replaces any {policy_kind} that {resource} has now, which the plan does not show")
            }
            Reason::DeleteWritesDefault => "the default that its delete writes may give access".into(),
            Reason::InexactMove { counterpart, mismatch } => {
                format!("`{counterpart}` has the same grant, but {}", describe_mismatch(mismatch))
            }
            Reason::InferredPolicy => {
                "its new policy is inferred, since the plan does not link it to a document".into()
            }
            Reason::UnreadablePolicy { policy_kind, obstacle, is_partly_readable } => {
                let part = if *is_partly_readable { "part of " } else { "" };
                describe_obstacle(*obstacle, part, policy_kind)
            }
            Reason::UnreadableOrganizationPolicy => "the plan does not show what the policy allows and denies".into(),
            Reason::HiddenEffect => {
                "the text hides whether a changed statement allows or denies, and it is read as Allow".into()
            }
            Reason::FlawedNewStatement(flaw) => flaw.to_string(),
            Reason::FlawedOldStatement => "it is not certain what AWS made of a statement of the old policy".into(),
            Reason::VersionChangesHiddenStatements => {
                "its `Version` changes, and the text hides whether it has policy variables".into()
            }
            Reason::DenyMayStay => "whether a Deny stays depends on a value that the plan does not show".into(),
            Reason::HiddenPolicyMayNameReplaced { hidden_in } => {
                format!("it gets a new unique id, and policies that the input hides, as in `{hidden_in}`, may name it")
            }
            Reason::NotPrincipalNamesReplaced { resource } => {
                let name = resource.name.written.bare();
                format!("it gets a new unique id, so the `NotPrincipal` on {} {name} no longer means it", resource.kind)
            }
            Reason::PolicyTooLarge => "its policy is too large to compare".into(),
            Reason::TooManyChanges { limit } => format!("the comparison stops after {limit} grants"),
        }
    }
}

/// Lists the entries by resource and then alphabetically, and drops those that would print the same line again.
pub fn sort_and_deduplicate(entries: &mut Vec<NotAnalysed>) {
    let mut by_printed_line = BTreeMap::new();
    for entry in entries.drain(..) {
        by_printed_line.entry((entry.through, entry.message(), entry.risk)).or_insert(entry);
    }
    entries.extend(by_printed_line.into_values());
}

fn describe_unmodelled(change: &UnmodelledChange, risk: Risk) -> String {
    let subject = match change {
        UnmodelledChange::Create => "creating it".into(),
        UnmodelledChange::CreateWithArguments(paths) => format!("its {}", list_arguments(paths)),
        UnmodelledChange::EditArguments(paths) => format!("the change to {}", list_arguments(paths)),
        UnmodelledChange::Replace => "replacing it".into(),
        UnmodelledChange::Delete => "deleting it".into(),
        UnmodelledChange::LostWithParent(parent) => format!("losing it with the old `{parent}`"),
        UnmodelledChange::UnrecognisedAction => "its action".into(),
    };
    let effect = match risk {
        Risk::Loss => "take access away",
        Risk::Gain => "give access",
        Risk::Either => "give access or take it away",
    };
    format!("{subject} may {effect}")
}

fn describe_pattern(pattern: &GrantPattern) -> String {
    let privilege = &pattern.privilege;
    if let Some(entity) = &pattern.entity {
        return format!("every other {} of {} `{}`", privilege.kind, entity.kind, entity.name.written.bare());
    }
    let on = privilege.scope.on.written.bare();
    if privilege.name.written.is_null() {
        format!("every other grant on {on}")
    } else {
        format!("every other member of `{}` on {on}", privilege.name.written.bare())
    }
}

fn describe_resource(resource: &Entity) -> String {
    match resource.name.written.as_str() {
        Some(name) => format!("{} `{name}`", resource.kind),
        None => format!("its {}", resource.kind),
    }
}

fn describe_mismatch(mismatch: &Mismatch) -> String {
    match mismatch {
        Mismatch::Location(noun) => format!("not in the same {noun}"),
        Mismatch::PerhapsLocation(noun) => format!("perhaps not in the same {noun}"),
        Mismatch::Arguments(paths) => format!("with another {}", list_arguments(paths)),
    }
}

fn describe_obstacle(obstacle: Obstacle, part: &str, policy_kind: &str) -> String {
    // The catalog also has kinds such as `permissions` and `actions`, which would not read well here.
    let policy = if policy_kind.ends_with("policy") { policy_kind } else { "policy" };
    match obstacle {
        Obstacle::Hidden => format!("the text hides the {policy}"),
        Obstacle::Sensitive => format!("{part}the {policy} is sensitive"),
        Obstacle::KnownAfterApply => format!("{part}the new {policy} is not known until apply"),
        Obstacle::NotAPolicy(Side::Before) => format!("{part}the old {policy} cannot be read as a policy"),
        Obstacle::NotAPolicy(Side::After) => format!("{part}the new {policy} cannot be read as a policy"),
    }
}

/// Such as "`acl`, `grant` and `policy`".
fn list_arguments(paths: &[String]) -> String {
    words::list_up_to(MAX_NAMED_ARGUMENTS, paths)
}
