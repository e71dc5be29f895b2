//! Words for what the search finds.

use rustc_hash::FxHashSet;

use super::cloud::account_of;
use super::holders::{Holder, Holders};
use super::links::{Grant, Scope};
use super::namespace::{self, Namespace};
use super::values::{Side, Values};
use super::world::{Entry, World};
use super::{Access, Callout, Effect, Gap, Risk, Row, Why};
use crate::analysis::names;
use crate::catalog::actions::{self, Level};
use crate::catalog::grants::{self, Gives};
use crate::model::InstanceId;
use crate::policy::{HIDDEN, Permission, Proof, Uncovered};
use crate::value::{Timing, Value};

/// Past this many rows the comparison stops, and says so.
const MAX_ROWS: usize = 500_000;

/// The principal whose grants are compared.
#[derive(Clone)]
pub struct Subject {
    name: String,
    kind: &'static str,
    account: Option<String>,
    managed: Proof,
    /// The side of the apply on which it does not exist, so that nothing there can be denied to it.
    absent: Option<Side>,
    callout: Option<Callout>,
    /// Where the objects of its grants are, if it has grants in several accounts or regions.
    place: Option<String>,
}

/// Something that one side of the apply has and the other lacks.
#[derive(Clone, Copy)]
pub struct Missing<'m> {
    pub subject: &'m Subject,
    /// The side that has it.
    pub side: Side,
    pub entry: &'m Entry,
    pub scope: &'m Scope,
    pub via: Option<&'m Holder>,
    /// The kind of limit that it is part of, such as a permissions boundary. A limit gives nothing by itself.
    pub limit: Option<&'static str>,
    /// Whether the other side has a policy or a group that cannot be named, and so may give it.
    pub is_open: bool,
    /// Takes the place of the usual explanation.
    pub note: Option<&'static str>,
}

impl<'m> Missing<'m> {
    pub fn new(subject: &'m Subject, side: Side, entry: &'m Entry, scope: &'m Scope) -> Missing<'m> {
        Missing { subject, side, entry, scope, via: None, limit: None, is_open: false, note: None }
    }
}

pub struct Rows<'q, 'a> {
    values: &'q Values<'q, 'a>,
    holders: &'q Holders<'q, 'a>,
    /// The holders that share a name with one in another account or region.
    ambiguous: FxHashSet<Holder>,
    access: Access,
}

impl<'q, 'a> Rows<'q, 'a> {
    pub fn new(values: &'q Values<'q, 'a>, holders: &'q Holders<'q, 'a>, world: &World) -> Self {
        Rows { values, holders, ambiguous: namespace::ambiguous(world), access: Access::default() }
    }

    pub fn is_full(&self) -> bool {
        self.access.rows.len() >= MAX_ROWS
    }

    pub fn finish(mut self) -> Access {
        // Where a name is hidden, the resource is all that a reader can go by.
        for row in self.access.rows.iter_mut().filter(|row| row.has_hidden_name() && row.via.is_none()) {
            row.via = Some(self.values.analysis.model[row.through].address.to_string());
        }
        if let Some(last) = self.access.rows.last().filter(|_| self.is_full()) {
            let reason = format!("the comparison stops after {MAX_ROWS} grants");
            self.access.gaps.push(Gap::new(last.through, reason));
        }
        self.access
    }

    /// A policy or a custom role stands for those of its holders that the plan does not show. `seen` counts the others.
    pub fn subject(&self, holder: &Holder, seen: usize) -> Option<Subject> {
        let absent = Side::BOTH.into_iter().find(|&side| self.holders.is_absent(holder, side));
        if grants::is_bundle(holder.kind) {
            let managed = self.holders.managed(holder).into_iter().find(|managed| managed.side == Side::Before);
            let count =
                managed.and_then(|managed| self.values.planned(managed.id, "attachment_count").before.to_text());
            let count = count.and_then(|count| count.parse::<usize>().ok());
            let has_others = absent != Some(Side::Before) && count.map_or(seen == 0, |count| count > seen);
            let name =
                format!("{}holders of {} {}", if seen > 0 { "other " } else { "" }, holder.kind, self.name(holder));
            return has_others.then_some(Subject {
                name,
                kind: "holders",
                account: None,
                managed: if count.is_some() && self.holders.sees_every_grant() { Proof::No } else { Proof::Maybe },
                absent,
                callout: None,
                place: None,
            });
        }
        if holder.kind == "aws" {
            let named = self.in_policy(&holder.name.written, self.name(holder));
            return Some(Subject { place: self.place(holder), ..named });
        }
        let is_anyone = matches!(holder.name.meaning.as_str(), Some("allusers" | "allauthenticatedusers"));
        let (managed, callout) = (self.holders.is_managed(holder), is_anyone.then_some(Callout::Anyone));
        let account = holder.account.as_ref().map(|account| account.label.to_string());
        Some(Subject { name: self.name(holder), kind: holder.kind, account, managed, absent, callout, place: None })
    }

    /// A principal as an AWS policy spells it.
    fn in_policy(&self, principal: &Value, name: String) -> Subject {
        let (text, managed) = (principal.as_str().unwrap_or_default(), self.holders.with_arn(principal));
        let is_own = account_of(text).and_then(|account| self.values.cloud.is_own_account(account));
        let is_account = account_of(text).is_some() && (!text.starts_with("arn:") || text.ends_with(":root"));
        let (kind, is_managed) = match text {
            "*" => ("anyone", Proof::No),
            _ if text.ends_with(".amazonaws.com") && !text.starts_with("arn:") => ("service", Proof::Yes),
            _ if is_account => ("account", is_own.map_or(Proof::Maybe, Proof::of)),
            _ => {
                let named = |kind| Holder { kind, name: super::holders::handle(principal), account: None };
                let managed =
                    Proof::any(["role", "user", "provider"].map(|kind| self.holders.is_managed(&named(kind))));
                let managed =
                    if managed == Proof::No && self.holders.may_hide_arn(text) { Proof::Maybe } else { managed };
                ("principal", if is_own == Some(false) && managed != Proof::Yes { Proof::No } else { managed })
            }
        };
        let absent =
            managed.and_then(|managed| Side::BOTH.into_iter().find(|&side| self.holders.is_absent(&managed, side)));
        let callout = if text == "*" {
            Some(Callout::Anyone)
        } else {
            (is_own == Some(false)).then_some(Callout::OutsideAccount)
        };
        Subject { name, kind, account: None, managed: is_managed, absent, callout, place: None }
    }

    fn place(&self, holder: &Holder) -> Option<String> {
        if self.ambiguous.contains(holder) { holder.account.as_ref().map(Namespace::place) } else { None }
    }

    fn name(&self, holder: &Holder) -> String {
        let name = shown(&holder.name.written);
        self.holders.label(holder).map_or(name.clone(), |label| format!("{label} ({name})"))
    }

    /// A policy, role, group, key or boundary. `left` is what is known to go with it.
    pub fn named(&mut self, grant: &Grant, missing: &Missing, note: Option<&str>, left: &[Uncovered]) {
        let is_boundary = grant.gives == Gives::Boundary;
        let name = match grant.gives.target() {
            Some(kind) => self.name(&Holder { kind, name: grant.name.clone(), account: None }),
            None if names::reference(&grant.name.written).is_some_and(|(_, name)| name == "id") => "(new)".into(),
            None if grant.gives.is_document() && grant.slot.is_null() => grant.kind.into(),
            None => shown(if grant.gives.is_document() { &grant.slot } else { &grant.name.written }),
        };
        let note = match (is_boundary, missing.side) {
            (true, Side::After) => Some("what this new boundary does not allow"),
            (true, Side::Before) => Some("what this boundary held back"),
            (false, _) => note,
        };
        let is_certain = !is_boundary && (left.is_empty() || left.iter().any(|left| left.certain));
        let Some(mut row) = self.row(missing, missing.subject, is_boundary, is_certain) else { return };
        let manages =
            || grants::manages_permissions(&name) || left.iter().any(|left| manages_permissions(&left.permission));
        row.callouts
            .extend((row.effect == Effect::Gains && !is_boundary && manages()).then_some(Callout::ManagesPermissions));
        let note = note.map(String::from).or(row.note);
        let name = if row.on.is_none() { located(name, missing.subject.place.as_deref()) } else { name };
        self.access.rows.push(Row { grant: name, grant_kind: grant.kind, note, ..row });
    }

    /// An organization policy as a whole. What the accounts below it lose depends on policies that they hold themselves.
    pub fn organization_policy(&mut self, policy: &Holder, missing: &Missing, restricts: bool, note: &str) {
        let Some(row) = self.row(missing, missing.subject, restricts, false) else { return };
        let grant_kind = missing.limit.unwrap_or(policy.kind);
        self.access.rows.push(Row { grant: self.name(policy), grant_kind, via: None, note: Some(note.into()), ..row });
    }

    /// A Deny that an unknown value may repeat is not shown to end.
    pub fn deny_may_stay(&mut self, missing: &Missing) {
        let is_reported = missing.entry.held.after.as_ref().is_some_and(|new| !new.policy().unseen.is_empty());
        if !is_reported && missing.subject.absent != Some(Side::After) {
            self.gap(
                missing.entry,
                Side::Before,
                "whether a Deny stays depends on a value that the plan does not show",
            );
        }
    }

    /// One action. `resource` carries the policy, where that names its own principals.
    pub fn permission(&mut self, left: &Uncovered, missing: &Missing, resource: Option<&Holder>) {
        let permission = &left.permission;
        let subject = match resource {
            Some(_) => {
                let named = self.in_policy(&permission.principal().pattern.written, permission.principal().to_string());
                Subject { absent: missing.subject.absent.or(named.absent), ..named }
            }
            None => missing.subject.clone(),
        };
        let Some(mut row) = self.row(missing, &subject, permission.denies, left.certain && missing.limit.is_none())
        else {
            return;
        };
        let is_whole = permission.resource().is_everything() || permission.resource().pattern.written.is_hidden();
        let is_custom_role =
            matches!(permission.resource().pattern.written.as_str(), Some("actions" | "data_actions" | "permissions"));
        match resource {
            Some(resource) if is_whole => {
                let name = format!("{} {}", resource.kind, self.name(resource));
                row.on = Some(located(name, self.place(resource).as_deref()));
            }
            _ if is_custom_role => {}
            _ => row.on = Some(permission.resource().to_string()),
        }
        row.condition =
            row.condition.or((!permission.conditions.is_empty()).then(|| permission.conditions.to_string()));
        row.note = note(left, missing, &row);
        let is_new_power = row.effect == Effect::Gains && !permission.denies && missing.limit.is_none();
        row.callouts.retain(|_| !permission.denies);
        row.callouts.extend((is_new_power && manages_permissions(permission)).then_some(Callout::ManagesPermissions));
        let level = permission.action().pattern.written.as_str().and_then(actions::find).map(|action| action.level);
        self.access.rows.push(Row { grant: permission.action().to_string(), grant_kind: "action", level, ..row });
    }

    /// `restricts` for a Deny or a boundary, which is a loss where it is new.
    fn row(&self, missing: &Missing, subject: &Subject, restricts: bool, is_certain: bool) -> Option<Row> {
        let Missing { side, entry, scope, .. } = *missing;
        if restricts && subject.absent == Some(side.other()) {
            return None;
        }
        let why = entry.why.filter(|why| (side == Side::Before) != restricts || *why == Why::Unknown);
        let effect = match (side == Side::Before) == restricts {
            true => Effect::Gains,
            false if is_certain && (restricts || !missing.is_open) && why.is_none_or(Why::is_certain) => Effect::Loses,
            false => Effect::MayLose,
        };
        let text = |value: &Value| (!value.is_null()).then(|| shown(value));
        let via_kind = |via: &Holder| {
            if let Some(limit) = missing.limit {
                limit
            } else if grants::is_bundle(via.kind) {
                via.kind
            } else {
                "group"
            }
        };
        Some(Row {
            effect,
            principal: subject.name.clone(),
            principal_kind: subject.kind,
            account: subject.account.clone(),
            on: text(&scope.on.written).map(|on| located(on, subject.place.as_deref())),
            condition: text(&scope.condition),
            grant_kind: "",
            grant: String::new(),
            through: through(entry, side)?,
            via: missing.via.map(|via| format!("{} {}", via_kind(via), self.name(via))),
            note: why.map(|why| why.words().into()),
            managed: subject.managed,
            callouts: subject.callout.filter(|_| effect == Effect::Gains).into_iter().collect(),
            level: None,
        })
    }

    /// Says what cannot be seen of a document that changes.
    pub fn unreadable(&mut self, grant: &Grant, entry: &Entry) {
        for side in Side::BOTH {
            let Some(document) = &entry.held[side] else { continue };
            let (policy, is_new) = (document.policy(), side == Side::After);
            let what = if grant.kind.ends_with("policy") { grant.kind } else { "policy" };
            let (age, part) =
                (if is_new { "new" } else { "old" }, if policy.statements.is_empty() { "" } else { "part of " });
            let reason = match policy.unseen.first() {
                Some(hidden) if hidden.is_hidden() => format!("the text hides the {what}"),
                Some(Value::Secret(_)) => format!("{part}the {what} is sensitive"),
                Some(Value::Unknown(_)) if is_new => format!("{part}the new {what} is not known until apply"),
                Some(_) => format!("{part}the {age} {what} cannot be read as a policy"),
                None if document.value.any(&mut |part| matches!(part, Value::Secret(_))) => {
                    format!("part of the {what} is sensitive")
                }
                None if policy.statements.iter().any(|one| one.partial.is_some() && one.effect().is_none()) => {
                    "the text hides whether a changed statement allows or denies, and it is read as Allow".into()
                }
                None => continue,
            };
            self.gap(entry, side, &reason);
        }
        self.doubtful_statements(grant, entry);
    }

    fn doubtful_statements(&mut self, grant: &Grant, entry: &Entry) {
        let Some(new) = &entry.held.after else { return };
        let old = entry.held.before.as_deref();
        for flaw in new.rules_as(grant.gives).flaws_beyond(old.map(|old| old.rules_as(grant.gives))) {
            self.gap(entry, Side::After, &flaw.to_string());
        }
        let Some(old) = old else { return };
        // AWS took the old statement, so it may have given something that no row accounts for.
        if !old.rules_as(grant.gives).flaws_beyond(Some(new.rules_as(grant.gives))).is_empty() {
            self.gap(entry, Side::Before, "it is not certain what AWS made of a statement of the old policy");
        }
        let (old, new) = (old.policy(), new.policy());
        let hides_statements = new.hidden > 0 || new.statements.iter().any(|statement| statement.partial.is_some());
        if hides_statements && old.unseen.is_empty() && old.reads_variables() != new.reads_variables() {
            self.gap(entry, Side::After, "its `Version` changes, and the text hides whether it has policy variables");
        }
    }

    pub fn may_take_away(&mut self, through: InstanceId, reason: String) {
        self.access.gaps.push(Gap { through, reason, risk: Risk::Loss });
    }

    pub fn gap(&mut self, entry: &Entry, side: Side, reason: &str) {
        self.access.gaps.extend(through(entry, side).map(|through| Gap::new(through, reason)));
    }
}

/// How an action goes or comes, or else why that is not certain.
fn note(left: &Uncovered, missing: &Missing, row: &Row) -> Option<String> {
    let permission = &left.permission;
    if let Some(note) = missing.note {
        return Some(note.into());
    }
    let how = match (permission.denies, missing.side, &left.rest) {
        (true, Side::After, _) if left.certain => Some("by a new Deny".into()),
        (true, Side::After, _) => Some("by a Deny that may be new".into()),
        (true, Side::Before, _) if left.certain => Some("a Deny is lifted".into()),
        (true, Side::Before, _) => Some("a Deny may be lifted".into()),
        (false, Side::Before, Some(rest)) => Some(format!("keeps it {rest}")),
        (false, Side::After, Some(rest)) if left.certain => Some(format!("had it only {rest}")),
        (false, Side::After, Some(rest)) => Some(format!("had it {rest}")),
        (false, _, None) => row.note.clone(),
    };
    let is_certain = left.certain && row.effect != Effect::MayLose;
    if how.is_some() || is_certain || missing.limit.is_some() {
        return how;
    }
    let doubt = match row.effect {
        _ if permission.is_partial() => "the text hides part of the policy",
        Effect::Gains => "unless it had it already",
        _ => "unless a value that the plan does not show gives it",
    };
    Some(doubt.into())
}

fn located(name: String, place: Option<&str>) -> String {
    match place {
        Some(place) => format!("{name} in {place}"),
        None => name,
    }
}

fn through(entry: &Entry, side: Side) -> Option<InstanceId> {
    entry.through[side].or(entry.through[side.other()])
}

/// A name, or the attribute that stands for one that cannot be seen.
fn shown(value: &Value) -> String {
    match value.as_unknown().filter(|_| names::reference(value).is_some()).map(|unknown| unknown.timing()) {
        Some(Timing::Apply) => format!("{value} {}", Value::after_apply()),
        Some(Timing::Plan) => HIDDEN.into(),
        _ => value.bare(),
    }
}

fn manages_permissions(permission: &Permission) -> bool {
    let range = permission.action();
    let Some(pattern) = range.pattern.written.as_str().filter(|_| !permission.denies) else { return false };
    let is_excepted = |action: &str| {
        range.except.iter().any(|except| crate::catalog::glob(&except.meaning.bare(), &action.to_ascii_lowercase()))
    };
    match pattern.contains(':') {
        true => actions::expand(pattern)
            .any(|action| action.level == Level::Permissions && !is_excepted(&action.to_string())),
        false => grants::manages_permissions(pattern) && !is_excepted("Microsoft.Authorization/roleAssignments/write"),
    }
}
