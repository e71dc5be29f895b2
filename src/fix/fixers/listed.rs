//! A resource with one instance for each element of a list: `count = length(LIST)` and `LIST[count.index]`.

use rustc_hash::FxHashSet;

use super::expressions::call_arguments;
use crate::analysis::objects;
use crate::fix::Fix;
use crate::fix::site::Site;
use crate::source::Span;
use crate::syntax::{Expr, ExprKind, StepKind, TemplatePart};
use crate::value::{Text, Value};

/// A list is followed through this many locals and module inputs.
const MAX_DEFINITIONS: usize = 8;

pub struct Listed<'a> {
    site: Site<'a>,
    list: &'a Expr,
    /// From `count = condition ? length(LIST) : 0`.
    condition: Option<&'a Expr>,
    /// The expression whose value tells the instances apart, unless that is the element itself.
    key: Option<&'a Expr>,
    /// The elements are strings and their own keys.
    is_set: bool,
}

/// An expression in the block, with the path to the value that it is part of and the fixed text around it there.
struct Candidate<'a> {
    expr: &'a Expr,
    path: Vec<&'a str>,
    around: (&'a str, &'a str),
}

impl<'a> Listed<'a> {
    /// Also gives the key of each slot, which is a module instance with its dot and an index.
    pub fn read(site: Site<'a>, slots: &[(&str, usize)]) -> Option<(Listed<'a>, Vec<Text>)> {
        let count = site.value("count")?.unwrapped();
        let (condition, length) = match &count.kind {
            ExprKind::Conditional(it) if site.text(it.otherwise.span) == "0" => (Some(&it.condition), &it.then),
            _ => (None, count),
        };
        let [list] = call_arguments(length, "length")? else { return None };
        let mut listed = Listed { site, list, condition, key: None, is_set: false };
        let are_distinct =
            |keys: &Vec<Text>| slots.iter().map(|slot| slot.0).zip(keys).collect::<FxHashSet<_>>().len() == keys.len();
        let own = strings(site, list, MAX_DEFINITIONS)
            .and_then(|all| slots.iter().map(|slot| all.get(slot.1).cloned()).collect());
        let keys = own.filter(are_distinct).or_else(|| {
            let with_keys = |it: Candidate<'a>| Some((it.expr, it.keys(site, slots).filter(are_distinct)?));
            let (key, keys) = listed.candidates().into_iter().find_map(with_keys)?;
            listed.key = Some(key).filter(|key| listed.element_in(key) != Some(key.span));
            Some(keys)
        })?;
        listed.is_set = listed.key.is_none() && keys.iter().all(|key| key.parse::<f64>().is_err());
        Some((listed, keys))
    }

    pub fn text(&self) -> &'a str {
        self.site.text(self.list.span)
    }

    pub fn is_unconditional(&self) -> bool {
        self.condition.is_none()
    }

    /// Rewrites a block that counts over the list, but for the spans that are already rewritten.
    pub fn convert(&self, fix: &mut Fix, site: Site, rewritten: &[Span]) {
        let (list, elements) = (self.text(), self.elements(site));
        let for_each = match self.condition {
            None if self.is_set => format!("toset({list})"),
            Some(condition) if self.is_set => format!("toset({} ? {list} : [])", site.text(condition.span)),
            _ => format!("{{ for item in {list} : {} => item{} }}", self.key_of("item"), self.filter()),
        };
        let Some(count) = site.block.body.attribute("count") else { return };
        fix.replace(site, count.name.span, "for_each");
        fix.replace(site, count.value.span, for_each);
        let element = if self.is_set { "each.key" } else { "each.value" };
        elements.iter().for_each(|&span| fix.replace(site, span, element));
        let is_done = |span: Span| elements.iter().chain(rewritten).any(|done| done.contains(span));
        for found in site.uses_in_block("count.index").iter().filter(|found| !is_done(found.head)) {
            fix.replace(site, found.head, format!("index({list}, {element})"));
        }
        // Such a provisioner may read nothing but `self`, `count.index` and `each.key`.
        if site
            .block
            .body
            .blocks_of("provisioner")
            .any(|block| block.body.value("when").is_some() && site.text(block.span).contains("count.index"))
        {
            fix.refuse("A destroy provisioner reads `count.index`.");
        }
    }

    /// The key of the instance that had this index.
    pub fn key_at(&self, index: &Expr) -> String {
        self.key_of(&format!("{}[{}]", self.site.operand(self.list), self.site.text(index.span)))
    }

    /// The instances as the list that they were, each with these steps after it.
    pub fn in_order(&self, resource: &str, steps: &str) -> String {
        format!("[for item in {} : {resource}[{}]{steps}{}]", self.text(), self.key_of("item"), self.filter())
    }

    fn filter(&self) -> String {
        self.condition.map(|condition| format!(" if {}", self.site.text(condition.span))).unwrap_or_default()
    }

    fn key_of(&self, element: &str) -> String {
        let Some(whole) = self.key.map(|key| key.span) else { return element.to_owned() };
        let (mut text, mut at) = (String::new(), whole.start);
        for span in self.elements(self.site).iter().filter(|span| whole.contains(**span)) {
            text += self.site.text(Span { start: at, end: span.start, ..whole });
            text += element;
            at = span.end;
        }
        text + self.site.text(Span { start: at, ..whole })
    }

    /// Each place in a block that reads the instance's element.
    fn elements(&self, site: Site) -> Vec<Span> {
        let mut elements = Vec::new();
        site.block.body.walk(&mut |expr| elements.extend(self.element_in(expr)));
        elements
    }

    /// The start of an expression, if that is `LIST[count.index]` or `element(LIST, count.index)`.
    fn element_in(&self, expr: &Expr) -> Option<Span> {
        let is_index = |index: &Expr| self.site.text(index.span) == "count.index";
        match &expr.kind {
            ExprKind::Traversal(_, steps) => steps.iter().find_map(|step| {
                let before = self.site.text(Span { end: step.span.start, ..expr.span });
                matches!(&step.kind, StepKind::Index(index) if is_index(index) && before == self.text())
                    .then(|| Span { end: step.span.end, ..expr.span })
            }),
            ExprKind::Call(_) => match call_arguments(expr, "element")? {
                [list, index] if is_index(index) && self.site.text(list.span) == self.text() => Some(expr.span),
                _ => None,
            },
            _ => None,
        }
    }

    /// What could serve as the key: the bare element first, then what names the object, then the shortest.
    fn candidates(&self) -> Vec<Candidate<'a>> {
        let (mut all, elements) = (Vec::new(), self.elements(self.site));
        for attribute in &self.site.block.body.attributes {
            let name = attribute.name.text.as_str();
            match &attribute.value.unwrapped().kind {
                ExprKind::Object(items) => {
                    let named = items.iter().filter_map(|item| Some((item.key.as_str()?, &item.value)));
                    all.extend(named.map(|(key, value)| Candidate::of(value, vec![name, key])));
                }
                _ => all.push(Candidate::of(&attribute.value, vec![name])),
            }
        }
        all.retain(|it| {
            elements.iter().any(|span| it.expr.span.contains(*span)) && self.is_known_early(it.expr, &elements)
        });
        let naming = objects::naming_attributes(self.site.block.label(0).unwrap_or_default());
        let names_it =
            |it: &Candidate| it.path.iter().any(|name| naming.contains(name) || name.eq_ignore_ascii_case("name"));
        all.sort_by_key(|it| (!elements.contains(&it.expr.span), !names_it(it), it.expr.span.range().len()));
        all
    }

    /// A key must not wait for a resource, nor hang on the position that it is to replace.
    fn is_known_early(&self, expr: &Expr, elements: &[Span]) -> bool {
        let mut is_early = !self.site.text(expr.span).contains('\n');
        expr.walk(&mut |part| {
            if let ExprKind::Variable(root) = &part.kind {
                is_early &= matches!(root.as_str(), "var" | "local" | "terraform")
                    || elements.iter().any(|element| element.contains(part.span));
            }
        });
        is_early
    }
}

/// The elements of a list that is written out, or that the plan gives for a variable of the root module.
fn strings<'a>(site: Site<'a>, list: &'a Expr, depth: usize) -> Option<Vec<Text>> {
    if let ExprKind::Tuple(items) = &list.unwrapped().kind {
        return items.iter().map(|item| item.as_str().map(Text::from)).collect();
    }
    if let Some((site, value)) = site.definition(list) {
        return strings(site, value, depth.checked_sub(1)?);
    }
    let (variable, []) = site.target(list.unwrapped()).filter(|(it, _)| it.block.kind.text == "variable")? else {
        return None;
    };
    let model = site.cx.model;
    match model.plan.as_ref()?.variables.get(variable.block.label(0)?).filter(|_| site.call.is_none()) {
        Some(value) => value.as_items()?.iter().map(|item| item.as_str().map(Text::from)).collect(),
        // Only plan JSON shows that nothing on the command line overrode a root module's default.
        None if site.call.is_some() => strings(variable, variable.value("default")?, 0),
        None => None,
    }
}

impl<'a> Candidate<'a> {
    fn keys(&self, site: Site, slots: &[(&str, usize)]) -> Option<Vec<Text>> {
        let model = site.cx.model;
        let at = |object: &Value| self.path.iter().fold(object, |value, name| value.get(name)).to_text();
        let key = |(module, index): &(&str, usize)| {
            let instance = &model[model.find(&format!("{module}{}[{index}]", site.name()))?];
            // The config's spelling comes first, since a provider may normalise what it plans.
            let value = instance.declared.as_ref().and_then(at).or_else(|| at(instance.after()))?;
            Some(Text::from(value.strip_prefix(self.around.0)?.strip_suffix(self.around.1)?))
        };
        slots.iter().map(key).collect()
    }

    fn of(value: &'a Expr, path: Vec<&'a str>) -> Candidate<'a> {
        use TemplatePart::{Interpolation, Literal};
        let value = value.unwrapped();
        let (expr, around) = match &value.kind {
            ExprKind::Template(parts) => match parts.as_slice() {
                [Literal(before), Interpolation(inner)] => (inner, (before.as_str(), "")),
                [Interpolation(inner), Literal(after)] => (inner, ("", after.as_str())),
                [Literal(before), Interpolation(inner), Literal(after)] => (inner, (before.as_str(), after.as_str())),
                _ => (value, ("", "")),
            },
            _ => (value, ("", "")),
        };
        Candidate { expr, path, around }
    }
}
