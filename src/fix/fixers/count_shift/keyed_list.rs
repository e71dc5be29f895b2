//! Writes the HCL for a counted list once its keys are chosen: the new `for_each`, and expressions that find an
//! instance by its old index.

use super::counted_list::CountedList;
use super::key_choice::{KeyChoice, choose_keys};
use super::positions::Position;
use crate::fix::Fix;
use crate::fix::fixers::for_each::destroy_provisioner_reads;
use crate::fix::site::Site;
use crate::source::Span;
use crate::syntax::Expr;
use crate::value::Text;

/// A counted list with a key for each of its elements.
pub struct KeyedList<'a> {
    pub counted: CountedList<'a>,
    choice: KeyChoice<'a>,
    /// Whether the elements are strings and their own keys, so that `toset` can give the instances.
    is_set: bool,
}

impl<'a> KeyedList<'a> {
    /// `None` unless the block counts over a list, and keys can be found for the elements at these positions.
    pub fn read(site: Site<'a>, positions: &[Position]) -> Option<KeyedList<'a>> {
        let counted = CountedList::read(site)?;
        let choice = choose_keys(&counted, positions)?;
        // A key that looks like a number may be one, and `for_each` refuses a set of numbers.
        let is_set = choice.expr.is_none() && choice.keys.iter().all(|key| key.parse::<f64>().is_err());
        Some(KeyedList { counted, choice, is_set })
    }

    /// The key for each position, in their order.
    pub fn keys(&self) -> &[Text] {
        &self.choice.keys
    }

    /// Replaces a block's `count` with `for_each`, and its uses of `count.index` but for those in `rewritten`.
    pub fn convert_block(&self, fix: &mut Fix, site: Site, rewritten: &[Span]) {
        let Some(count) = site.block.body.attribute("count") else { return };
        fix.replace(site, count.name.span, "for_each");
        fix.replace(site, count.value.span, self.for_each_value());

        let element = if self.is_set { "each.key" } else { "each.value" };
        let element_reads = self.counted.element_reads(site);
        for &span in &element_reads {
            fix.replace(site, span, element);
        }
        for usage in site.uses_in_block("count.index") {
            if !element_reads.iter().chain(rewritten).any(|span| span.contains(usage.head)) {
                fix.replace(site, usage.head, format!("index({}, {element})", self.counted.source()));
            }
        }
        // Such a provisioner may read nothing but `self`, `count.index` and `each.key`.
        if destroy_provisioner_reads(site, "count.index") {
            fix.refuse("A destroy provisioner reads `count.index`.");
        }
    }

    /// HCL for the key of the instance that had this index.
    pub fn key_at_index(&self, index: &Expr) -> String {
        let site = self.counted.site;
        self.key_of_element(&format!("{}[{}]", site.operand(self.counted.list), site.text(index.span)))
    }

    /// HCL for a resource's instances as the list that they were, each followed by `steps`, such as `.arn`.
    pub fn instances_in_order(&self, resource: &str, steps: &str) -> String {
        let key = self.key_of_element("item");
        format!("[for item in {} : {resource}[{key}]{steps}{}]", self.counted.source(), self.if_clause())
    }

    fn for_each_value(&self) -> String {
        let list = self.counted.source();
        if !self.is_set {
            return format!("{{ for item in {list} : {} => item{} }}", self.key_of_element("item"), self.if_clause());
        }
        match self.condition_source() {
            Some(condition) => format!("toset({condition} ? {list} : [])"),
            None => format!("toset({list})"),
        }
    }

    fn condition_source(&self) -> Option<&'a str> {
        self.counted.condition.map(|condition| self.counted.site.text(condition.span))
    }

    /// The end of a `for` expression that applies the condition of the `count`, if that has one.
    fn if_clause(&self) -> String {
        self.condition_source().map(|condition| format!(" if {condition}")).unwrap_or_default()
    }

    /// The source of the key, with this text in place of each `LIST[count.index]`.
    fn key_of_element(&self, element: &str) -> String {
        let Some(key) = self.choice.expr else { return element.to_owned() };
        let site = self.counted.site;
        let mut source = String::new();
        let mut copied_up_to = key.span.start;
        for read in self.counted.element_reads(site).into_iter().filter(|read| key.span.contains(*read)) {
            source += site.text(Span { start: copied_up_to, end: read.start, ..key.span });
            source += element;
            copied_up_to = read.end;
        }
        source + site.text(Span { start: copied_up_to, ..key.span })
    }
}
