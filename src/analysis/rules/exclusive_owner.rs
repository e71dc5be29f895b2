//! A resource claims a whole set on an object that this config does not create.

use super::merging::merge_instances;
use crate::analysis::ownership::wording::{self, set_name};
use crate::analysis::ownership::{Claim, OtherWriter, describe_members};
use crate::analysis::{Analysis, Annotation, Finding, Problem, Severity, names};
use crate::catalog::{self, Mode, Part, Trait};
use crate::model::{Action, NodeKind, Origin};
use crate::value::{Term, Value};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Maker {
    ThisConfig,
    SomeoneElse,
    /// The target comes from a module that could not be read, or from a caller that is not known.
    Unseen,
}

#[derive(Clone, Debug)]
pub struct ExclusiveOwner;

pub fn check(analysis: &Analysis) -> Vec<Finding> {
    let claims = analysis.ownership().claims();
    let whole_sets =
        claims.filter(|claim| claim.row.mode == Mode::Exclusive && !claim.row.on_itself && claim.is_certain);
    let mut findings: Vec<Finding> = whole_sets.filter_map(|claim| finding(analysis, claim)).collect();
    findings.retain(|finding| finding.severity > Severity::Note || analysis.model.evidence().has_config());
    merge_instances(findings)
}

fn finding(analysis: &Analysis, claim: &Claim) -> Option<Finding> {
    let (model, address) = (analysis.model, &claim.address);
    let is_deliberate = catalog::has_trait(address.resource_type(), Trait::DeleteKeeps);
    let owns = format!("`{address}` owns all {}{}", set_name(claim.row), target_name(claim));
    let evicted = evicted(analysis, claim);
    let when = if is_deliberate { "Every apply" } else { "The second apply, or a destroy," };
    let (severity, message) = match (evicted, maker(analysis, claim)) {
        (Some(evicted), _) => {
            (Severity::Error, format!("{owns}, and this plan removes {evicted}, added outside this state."))
        }
        // Saying "exclusive" about one's own object is just what these types are for.
        (None, Maker::ThisConfig | Maker::Unseen) if is_deliberate => return None,
        (None, Maker::ThisConfig) => (Severity::Note, format!("{owns}. {when} removes any that are added elsewhere.")),
        (None, Maker::Unseen) => {
            (Severity::Note, format!("{owns}, which others may use too. {when} removes any that they add."))
        }
        (None, Maker::SomeoneElse) => (
            Severity::Warning,
            format!(
                "{owns}, which this config does not create. {when} removes any that another state or a person has added."
            ),
        ),
    };
    let help = claim.advice().share();
    let argument = names::attributes_of(&claim.row.target).first().copied();
    let annotation = Annotation::instance(model, claim.id, argument, "claims the whole set here");
    Some(Finding::new(Problem::ExclusiveOwner(ExclusiveOwner), severity, message, help).at(annotation))
}

/// The outsiders that this plan provably removes.
fn evicted(analysis: &Analysis, claim: &Claim) -> Option<String> {
    let attributes = names::attributes_of(&claim.row.member);
    let is_update = analysis.model[claim.id].action() == Action::Update;
    let contest = analysis.conflict_behind_change(claim.id, attributes.first().filter(|_| is_update)?)?;
    describe_members(&contest.members).filter(|_| contest.other_writer == OtherWriter::Outside)
}

/// The target in brackets, where it has a short name.
fn target_name(claim: &Claim) -> String {
    let words = |value: &Value| -> Vec<String> {
        let parts = value.as_map().map_or_else(
            || vec![value],
            |map| {
                map.iter()
                    .filter(|(key, _)| !["", "location", "region", "zone"].contains(&key.as_str()))
                    .map(|(_, v)| v)
                    .collect()
            },
        );
        parts.into_iter().filter_map(Value::as_str).map(|text| format!("`{}`", wording::short_name(text))).collect()
    };
    let names: Vec<String> = claim.target.name.iter().take(2).flat_map(words).collect();
    if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) }
}

fn maker(analysis: &Analysis, claim: &Claim) -> Maker {
    let (model, instance) = (analysis.model, &analysis.model[claim.id]);
    let is_family = claim.row.target.parts.first() == Some(&Part::Family);
    let Some(name) = claim.target.name.first().filter(|name| !name.is_null()) else { return Maker::Unseen };
    let arguments: Vec<&str> = match name.as_map().filter(|_| is_family) {
        Some(map) => map.keys().map(|key| key.as_str()).collect(),
        None => claim.row.target.parts.first().into_iter().flat_map(Part::paths).collect(),
    };
    let names_parent = |row: &catalog::Parent| {
        let tuples = || names::argument_tuples(model, claim.id, &row.by);
        row.by.paths().any(|path| arguments.contains(&path))
            && tuples()
                .iter()
                .any(|name| row.parents.iter().any(|parent| !analysis.named_by(claim.id, parent, name).is_empty()))
    };
    // Nobody else is likely to grant a role that this config defines.
    let is_own = |value: &Value| names::reference(value).is_some_and(|(address, _)| address.is_managed());
    let has_own_role = is_family && claim.target.name.iter().skip(1).any(is_own);
    if claim.creator.is_some() || has_own_role || catalog::parents(instance.resource_type()).any(names_parent) {
        return Maker::ThisConfig;
    }
    let mut found = Maker::SomeoneElse;
    // Of a family's several arguments, the project is the least specific.
    let specific = arguments.iter().filter(|name| **name != "project" || arguments.len() <= 2);
    let trails = model
        .node_id(claim.id)
        .into_iter()
        .flat_map(|node| specific.clone().flat_map(move |name| model.graph.trace(node, name)));
    for trail in trails {
        match trail.origin {
            Origin::Block(reference) if model.graph[reference.target].kind == NodeKind::Resource => {
                // A trace cannot tell which part of a value is used, but a name that is plain text came from no id.
                let is_named_by_catalog = !claim.row.parents.is_empty() && name.is_known();
                if !is_named_by_catalog {
                    return Maker::ThisConfig;
                }
            }
            Origin::Unseen(_) if !name.is_known() => found = Maker::Unseen,
            _ => {}
        }
    }
    let is_library = model.evidence().hides_callers();
    let is_open = |part: &Value| match part.as_unknown().map(|unknown| unknown.term()) {
        Some(Term::Input(_)) => is_library,
        Some(Term::Opaque | Term::Hidden | Term::AfterApply) => true,
        _ => false,
    };
    // Text shows only part of the state, so it cannot show that the object is not in it.
    let is_partial = instance.declared.is_none() && !model.evidence().shows_references();
    if is_partial || name.any_operand(&mut |part| is_open(part)) { Maker::Unseen } else { found }
}
