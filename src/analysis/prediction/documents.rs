//! Renders policy documents from the plan's arguments, and from the config where the plan leaves them unknown.

use rustc_hash::FxHashMap;

use super::stale::Stale;
use super::{Basis, Doubt, Predicted};
use crate::analysis::{Analysis, names};
use crate::model::{Action, InstanceId, Origin};
use crate::policy;
use crate::value::{Text, Value};

/// Documents that take in other documents are followed this deep, and may grow this large.
const MAX_CHAIN: usize = 32;
const MAX_STATEMENTS: usize = 20_000;
/// A noncharacter, which stands around the number of an unknown piece while a template is read as JSON.
const HOLE: char = '\u{fdd0}';

pub struct DocumentRenderer<'q, 'a> {
    analysis: &'q Analysis<'a>,
    stale: Option<Stale>,
    /// `None` while a document is being rendered, which ends a cycle.
    rendered: FxHashMap<InstanceId, Option<Predicted>>,
    depth: usize,
    /// The last change of a plan that is not whole.
    cut_at: Option<InstanceId>,
}

/// What was met on the way through a value.
#[derive(Default)]
struct Met {
    source: Option<InstanceId>,
    doubts: Vec<String>,
}

impl<'q, 'a> DocumentRenderer<'q, 'a> {
    pub fn new(analysis: &'q Analysis<'a>) -> Self {
        let evidence = analysis.model.evidence();
        let is_cut = evidence.hides_unchanged() && !evidence.shows_every_change();
        let cut_at = is_cut.then(|| analysis.model.changes().last()).flatten().map(|(last, ..)| last);
        DocumentRenderer { analysis, cut_at, stale: None, rendered: FxHashMap::default(), depth: 0 }
    }

    /// `None` unless the instance is a data source that builds a policy.
    pub(super) fn render(&mut self, id: InstanceId) -> Option<Predicted> {
        let instance = &self.analysis.model[id];
        let render = policy::renderer(instance.address.kind()).filter(|_| self.depth < MAX_CHAIN)?;
        if let Some(known) = self.rendered.get(&id) {
            return known.clone();
        }
        self.rendered.insert(id, None);
        self.depth += 1;
        let mut met = Met::default();
        let declared = instance.declared.as_ref().map(|declared| self.resolve(declared, &mut met));
        let arguments = match (instance.action(), declared) {
            (Action::Read, Some(declared)) => Some(fill_unknowns(instance.after(), &declared)),
            (Action::Read, None) => Some(self.with_referenced_documents(id, &mut met)),
            (_, declared) => declared,
        };
        self.depth -= 1;
        let document = render(&arguments?);
        if document.get("Statement").items().len() > MAX_STATEMENTS {
            return None;
        }
        let has_unread = instance.planned.as_ref().is_some_and(|planned| !planned.unread.is_empty());
        if has_unread || self.cut_at == Some(id) {
            met.doubts.push(format!("Some of the text of `{}` may be missing.", instance.address));
        }
        let predicted = self.finish(document, met);
        self.rendered.insert(id, Some(predicted.clone()));
        Some(predicted)
    }

    /// An attribute's value from its expression. `None` if that shows no policy either.
    pub(super) fn attribute(&mut self, planned: &Value, declared: &Value) -> Option<Predicted> {
        let mut met = Met::default();
        let value = fill_unknowns(planned, &self.resolve(declared, &mut met));
        let policies = |value: &Value| value.any(&mut |part| matches!(part, Value::Json(_)));
        let is_new = policies(&value) || (planned.is_unknown() && policy::Policy::parse(&value).is_some());
        (is_new && value != *planned).then(|| self.finish(value, met))
    }

    /// A value of the config, with what the plan knows and each document in the place of references.
    pub fn resolved(&mut self, declared: &Value) -> Value {
        self.resolve(declared, &mut Met::default())
    }

    fn resolve(&mut self, value: &Value, met: &mut Met) -> Value {
        let model = self.analysis.model;
        if let Some((address, attribute)) = names::reference(value)
            && let Some(id) = model.find(address.as_str())
        {
            let found = names::attribute(model, id, attribute);
            let document = (found.is_unknown() && policy::is_document(attribute)).then(|| self.render(id)).flatten();
            return match document {
                Some(document) => self.take_in(id, document, met),
                None if found.is_null() || found.is_hidden() => value.clone(),
                None => found,
            };
        }
        match value {
            _ if value.pieces().len() > 1 => {
                let joined = Value::concat(value.pieces().iter().map(|piece| self.resolve(piece, met)));
                parse_json_template(&joined).unwrap_or(joined)
            }
            _ => value.map_children(|child| self.resolve(child, met)),
        }
    }

    fn take_in(&self, id: InstanceId, document: Predicted, met: &mut Met) -> Value {
        if self.analysis.model[id].action() == Action::Read {
            met.source.get_or_insert(id);
        }
        // The values that are left open are counted again in the whole.
        met.doubts.extend(document.uncertainties.into_iter().filter_map(|doubt| match doubt {
            Doubt::Source(sentence) => Some(sentence),
            _ => None,
        }));
        Value::Json(document.value.into())
    }

    /// Without the config, an unknown source or override is taken for the deferred document that it refers to.
    fn with_referenced_documents(&mut self, id: InstanceId, met: &mut Met) -> Value {
        let arguments = self.analysis.model[id].after();
        let Some(map) = arguments.as_map() else { return arguments.clone() };
        let mut filled = |(name, value): (&Text, &Value)| {
            let takes_documents = name.starts_with("source_") || name.starts_with("override_");
            let known = (takes_documents && value.has_unknown()).then(|| self.referenced(id, name, value, met));
            (name.clone(), known.flatten().unwrap_or_else(|| value.clone()))
        };
        Value::map(map.iter().map(&mut filled))
    }

    fn referenced(&mut self, id: InstanceId, argument: &str, value: &Value, met: &mut Met) -> Option<Value> {
        let (analysis, model) = (self.analysis, self.analysis.model);
        let trails = analysis.trails(id, argument);
        if trails.iter().any(|trail| matches!(trail.origin, Origin::Unseen(_))) {
            return None;
        }
        let sources = analysis.sources(id, &trails).into_iter().map(|source| source.instance);
        let deferred: Vec<_> = sources.filter(|&source| model[source].action() == Action::Read).collect();
        let documents: Vec<_> = deferred.iter().map(|&source| self.render(source)).collect::<Option<_>>()?;
        let listed = value.as_items().unwrap_or(std::slice::from_ref(value));
        if listed.iter().filter(|item| item.is_unknown()).count() != documents.len() {
            return None;
        }
        met.doubts.push(format!(
            "Plan JSON does not show how `{argument}` uses {}.",
            crate::analysis::words::list(deferred.iter().map(|&source| &model[source].address))
        ));
        let mut documents = deferred.into_iter().zip(documents).map(|(id, document)| self.take_in(id, document, met));
        let mut fill = |item: &Value| item.is_unknown().then(|| documents.next()).flatten().unwrap_or(item.clone());
        Some(Value::list(listed.iter().map(&mut fill)))
    }

    fn finish(&mut self, value: Value, Met { source, mut doubts }: Met) -> Predicted {
        let (mut unknown, mut secret) = (0, false);
        value.any(&mut |part| {
            unknown += usize::from(part.is_unknown() && !part.is_hidden());
            secret |= matches!(part, Value::Secret(_));
            false
        });
        let model = self.analysis.model;
        let value = self.stale.get_or_insert_with(|| Stale::new(model)).mark(&value, &mut doubts);
        let mut doubts: Vec<_> = doubts.into_iter().map(Doubt::Source).collect();
        doubts.extend((unknown > 0).then_some(Doubt::UnknownValues(unknown)));
        doubts.extend(secret.then_some(Doubt::Sensitive));
        doubts.sort();
        doubts.dedup();
        Predicted { value, source, basis: Basis::Evaluated, uncertainties: doubts }
    }
}

/// The plan's value, with the config's in the places where the plan has none.
pub fn fill_unknowns(planned: &Value, declared: &Value) -> Value {
    match (planned, declared.as_items()) {
        _ if declared.is_null() || !planned.has_unknown() => planned.clone(),
        (Value::Unknown(_), _) => declared.clone(),
        (Value::Map(map), _) if declared.as_map().is_some() => {
            Value::map(map.iter().map(|(name, value)| (name.clone(), fill_unknowns(value, declared.get(name)))))
        }
        (Value::List(items), Some(written)) => Value::list(refine_items(items, written)),
        _ => planned.clone(),
    }
}

/// Blocks in the same order go one by one. The plan sorts a set, so there each open element is matched with a written
/// one that nothing else accounts for.
fn refine_items(planned: &[Value], written: &[Value]) -> Vec<Value> {
    let is_same_block = |(a, b): (&Value, &Value)| a.as_map().is_some() && !contradicts(a, b);
    if planned.len() == written.len() && planned.iter().zip(written).all(is_same_block) {
        return planned.iter().zip(written).map(|(a, b)| fill_unknowns(a, b)).collect();
    }
    let (open, known): (Vec<_>, Vec<_>) = planned.iter().partition(|item| item.has_unknown());
    let shown: rustc_hash::FxHashSet<_> = known.into_iter().collect();
    let is_spare = |item: &&Value| if item.as_map().is_some() { item.has_unknown() } else { !shown.contains(item) };
    let spare: Vec<_> = written.iter().filter(is_spare).collect();
    if spare.len() != open.len() {
        return planned.to_vec();
    }
    let mut spare = spare.into_iter();
    planned.iter().map(|item| item.has_unknown().then(|| spare.next()).flatten().unwrap_or(item).clone()).collect()
}

/// Whether two blocks differ in a plain argument.
fn contradicts(planned: &Value, written: &Value) -> bool {
    let differ = |a: &Value, b: &Value| matches!((a.to_text(), b.to_text()), (Some(a), Some(b)) if a != b);
    let mut arguments = planned.as_map().into_iter().flat_map(|map| map.iter());
    arguments.any(|(name, value)| differ(value, written.get(name)))
}

/// Reads a template of JSON, such as a heredoc, whose unknown pieces all stand inside strings.
pub fn parse_json_template(template: &Value) -> Option<Value> {
    let pieces = template.pieces();
    pieces.first()?.as_str().filter(|first| pieces.len() > 1 && first.trim_start().starts_with('{'))?;
    let text = pieces.iter().enumerate().map(|(index, piece)| match piece.as_str() {
        Some(text) => (!text.contains(HOLE)).then(|| text.to_owned()),
        None => Some(format!("{HOLE}{index}{HOLE}")),
    });
    fn fill(value: &Value, pieces: &[Value]) -> Value {
        let Some(text) = value.as_str() else { return value.map_children(|child| fill(child, pieces)) };
        let piece = |number: &str| pieces.get(number.parse::<usize>().ok()?).cloned();
        let parts = text.split(HOLE).enumerate();
        Value::concat(parts.map(|(at, part)| (at % 2 == 1).then(|| piece(part)).flatten().unwrap_or(part.into())))
    }
    let document = Value::from_json(&text.collect::<Option<String>>()?)?;
    let key_is_open = |part: &Value| part.as_map().is_some_and(|map| map.keys().any(|key| key.contains(HOLE)));
    (!document.any(&mut |part| key_is_open(part))).then(|| Value::Json(fill(&document, pieces).into()))
}
