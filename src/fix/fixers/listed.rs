//! A resource with one instance for each element of a list: `count = length(LIST)` and `LIST[count.index]`.

use rustc_hash::FxHashSet;

use crate::analysis::objects;
use crate::fix::Fix;
use crate::fix::site::Site;
use crate::model::InstanceId;
use crate::source::Span;
use crate::syntax::{Expr, ExprKind, StepKind, TemplatePart};
use crate::value::{Text, Value};

pub struct Listed<'a> {
    site: Site<'a>,
    list: &'a Expr,
    /// From `count = condition ? length(LIST) : 0`.
    condition: Option<&'a Expr>,
    /// Each place in the block that reads the instance's element.
    elements: Vec<Span>,
    /// The expression whose value tells the instances apart.
    key: &'a Expr,
    /// The elements are strings and their own keys.
    is_set: bool,
}

/// An expression in the block, with the path to the value that it is part of and the fixed text around it there.
struct Candidate<'a> {
    expr: &'a Expr,
    path: Vec<&'a str>,
    around: (&'a str, &'a str),
}

/// The arguments of a call of this function.
pub fn call<'a>(expr: &'a Expr, function: &str) -> Option<&'a [Expr]> {
    match &expr.unwrapped().kind {
        ExprKind::Call(call) if call.name.text == function && !call.expand_last => Some(&call.arguments),
        _ => None,
    }
}

impl<'a> Listed<'a> {
    /// Also gives each instance's key.
    pub fn read(site: Site<'a>, instances: &[InstanceId]) -> Option<(Listed<'a>, Vec<Text>)> {
        let count = site.value("count")?.unwrapped();
        let (condition, length) = match &count.kind {
            ExprKind::Conditional(it) if site.text(it.otherwise.span) == "0" => (Some(&it.condition), &it.then),
            _ => (None, count),
        };
        let [list] = call(length, "length")? else { return None };
        let mut listed = Listed { site, list, condition, elements: Vec::new(), key: list, is_set: false };
        let mut elements = Vec::new();
        site.block.body.walk(&mut |expr| elements.extend(listed.element_in(expr)));
        listed.elements = elements;
        let (candidate, keys) = listed.candidates().into_iter().find_map(|it| {
            let keys = listed.keys(&it, instances)?;
            Some((it, keys))
        })?;
        listed.key = candidate.expr;
        listed.is_set =
            listed.elements.contains(&candidate.expr.span) && keys.iter().all(|key| key.parse::<f64>().is_err());
        Some((listed, keys))
    }

    pub fn text(&self) -> &'a str {
        self.site.text(self.list.span)
    }

    pub fn is_unconditional(&self) -> bool {
        self.condition.is_none()
    }

    /// Rewrites the block itself.
    pub fn convert(&self, fix: &mut Fix) {
        let (site, list) = (self.site, self.text());
        let for_each = match self.condition {
            None if self.is_set => format!("toset({list})"),
            Some(condition) if self.is_set => format!("toset({} ? {list} : [])", site.text(condition.span)),
            _ => format!("{{ for item in {list} : {} => item{} }}", self.key_of("item"), self.filter()),
        };
        let Some(count) = site.block.body.attribute("count") else { return };
        fix.replace(site, count.name.span, "for_each");
        fix.replace(site, count.value.span, for_each);
        let element = if self.is_set { "each.key" } else { "each.value" };
        self.elements.iter().for_each(|&span| fix.replace(site, span, element));
        for found in site.uses_in_block("count.index").iter().filter(|found| !self.is_in_element(found.head)) {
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
        match call(index, "index") {
            Some([list, element]) if self.site.text(list.span) == self.text() => {
                self.key_of(self.site.text(element.span))
            }
            _ => self.key_of(&format!("{}[{}]", self.site.operand(self.list), self.site.text(index.span))),
        }
    }

    /// The instances as the list that they were, each with these steps after it.
    pub fn in_order(&self, resource: &str, steps: &str) -> String {
        format!("[for item in {} : {resource}[{}]{steps}{}]", self.text(), self.key_of("item"), self.filter())
    }

    fn filter(&self) -> String {
        self.condition.map(|condition| format!(" if {}", self.site.text(condition.span))).unwrap_or_default()
    }

    fn key_of(&self, element: &str) -> String {
        let (whole, mut text) = (self.key.span, String::new());
        let mut at = whole.start;
        for span in self.elements.iter().filter(|span| whole.contains(**span)) {
            text += self.site.text(Span { start: at, end: span.start, ..whole });
            text += element;
            at = span.end;
        }
        text + self.site.text(Span { start: at, ..whole })
    }

    fn is_in_element(&self, span: Span) -> bool {
        self.elements.iter().any(|element| element.contains(span))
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
            ExprKind::Call(_) => match call(expr, "element")? {
                [list, index] if is_index(index) && self.site.text(list.span) == self.text() => Some(expr.span),
                _ => None,
            },
            _ => None,
        }
    }

    /// What could serve as the key: the bare element first, then what names the object, then the shortest.
    fn candidates(&self) -> Vec<Candidate<'a>> {
        let mut all = Vec::new();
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
        all.retain(|it| self.elements.iter().any(|span| it.expr.span.contains(*span)) && self.is_known_early(it.expr));
        let naming = objects::naming_attributes(self.site.block.label(0).unwrap_or_default());
        let names_it =
            |it: &Candidate| it.path.iter().any(|name| naming.contains(name) || name.eq_ignore_ascii_case("name"));
        all.sort_by_key(|it| (!self.elements.contains(&it.expr.span), !names_it(it), it.expr.span.range().len()));
        all
    }

    /// A key must not wait for a resource, nor hang on the position that it is to replace.
    fn is_known_early(&self, expr: &Expr) -> bool {
        let mut is_early = !self.site.text(expr.span).contains('\n');
        expr.walk(&mut |part| {
            if let ExprKind::Variable(root) = &part.kind {
                is_early &= matches!(root.as_str(), "var" | "local" | "terraform") || self.is_in_element(part.span);
            }
        });
        is_early
    }

    /// `None` unless every instance has one, and no two in a module share it.
    fn keys(&self, candidate: &Candidate, instances: &[InstanceId]) -> Option<Vec<Text>> {
        let (model, mut seen) = (self.site.cx.model, FxHashSet::default());
        let key = |&id: &InstanceId| {
            // The config's spelling comes first, since a provider may normalise what it plans.
            let at = |object: &Value| candidate.path.iter().fold(object, |value, name| value.get(name)).to_text();
            let value = model[id].declared.as_ref().and_then(at).or_else(|| at(model[id].after()))?;
            let key = Text::from(value.strip_prefix(candidate.around.0)?.strip_suffix(candidate.around.1)?);
            seen.insert((model[id].address.module(), key.clone())).then_some(key)
        };
        instances.iter().map(key).collect()
    }
}

impl<'a> Candidate<'a> {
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
