//! Writes one resource for each member of a list, whatever repeats the block that held the list.

use super::source::{Bindings, Repetition, loop_variable};
use crate::fix::Fix;
use crate::fix::fixers::expressions::without_values;
use crate::fix::intent::Change;
use crate::fix::site::Site;
use crate::source::Span;
use crate::syntax::{Attribute, Expr, ExprKind, For};

/// Where the members are written.
pub enum Members<'a> {
    /// An element of a literal list, with a name for its resource.
    One { value: &'a Expr, name: String },
    /// A nested block, whose arguments the resource takes over.
    Block { arguments: &'a [Attribute], name: String },
    /// Any other list.
    List { list: &'a Expr, keys: Keys<'a>, may_be_null: bool, may_have_blanks: bool },
    /// A dynamic block. `key` is the argument that tells its elements apart.
    Dynamic { collection: &'a Expr, iterator: &'a str, arguments: &'a [Attribute], key: &'a Expr },
}

/// What tells the resources for a list's elements apart.
#[derive(Clone, Copy)]
pub enum Keys<'a> {
    /// The elements themselves, which must be known while planning.
    Values,
    /// The list is a `for` over a resource, whose instance keys are taken.
    Instances(&'a For),
    /// The list is a `for` whose variable picks a resource's instance, and is taken as the key.
    Names(&'a For),
    /// The list is a splat that reads `attribute` from each instance of `resource`.
    Splat { resource: Span, attribute: Span },
    /// The positions in the list, which shift when it changes.
    Positions,
}

/// The resources to write.
pub struct Spread<'a, 's> {
    pub site: Site<'a>,
    pub kind: &'s str,
    /// The argument that takes a member.
    pub argument: &'s str,
    /// The lines that every one of them has. It is given the bindings for copied code, and the index of the old block.
    pub common: &'s dyn Fn(&Bindings, &str) -> String,
}

impl Spread<'_, '_> {
    /// Adds the resource below the site, and gives its address.
    pub fn write(&self, fix: &mut Fix, members: &Members) -> String {
        let (site, label) = (self.site, self.site.block.label(1).unwrap_or_default());
        let (wish, body) = match members {
            Members::One { value, name } => (
                name.as_str(),
                self.single(format!("{} = {}{}\n", self.argument, site.text(value.span), remark(site, value))),
            ),
            Members::Block { arguments, name } => {
                (name.as_str(), self.single(arguments.iter().map(|it| format!("{}\n", site.text(it.span))).collect()))
            }
            Members::List { .. } | Members::Dynamic { .. } => ("", self.looped(members)),
        };
        let is_looped = matches!(members, Members::List { .. } | Members::Dynamic { .. });
        fix.writes_for_each |= is_looped || matches!(Repetition::of(site), Repetition::ForEach(_));
        let name = fix.fresh_name(site, self.kind, &format!("{label} {wish}"));
        fix.add_after(site, &format!("resource \"{}\" \"{name}\" {{\n{body}}}", self.kind));
        let address = format!("{}.{name}", self.kind);
        fix.declare_for_block(site, &address, Change::Adds);
        address
    }

    fn single(&self, own: String) -> String {
        let repetition = Repetition::of(self.site);
        let index = match repetition {
            Repetition::Once => "",
            Repetition::Count(_) => "[count.index]",
            Repetition::ForEach(_) => "[each.key]",
        };
        format!("{}{}", repetition.line(self.site), self.arranged((self.common)(&Bindings::default(), index), own))
    }

    /// Arguments go before the nested blocks of the common part.
    fn arranged(&self, common: String, own: String) -> String {
        match common.split_once("\n\n") {
            Some((arguments, blocks)) => format!("{arguments}\n{own}\n{blocks}"),
            None => common + &own,
        }
    }

    fn looped(&self, members: &Members) -> String {
        let (site, repetition) = (self.site, Repetition::of(self.site));
        let [key, value, index, item] = ["key", "value", "index", "item"].map(|wish| loop_variable(site, wish));
        let outer = repetition.bindings(&key, &value);
        let mut filter = String::new();
        let (head, name, fields): (String, String, Vec<(&str, String)>) = match *members {
            Members::List { list, keys, may_be_null, may_have_blanks } => {
                let mut list = outer.expr(site, list);
                if may_be_null {
                    list = format!("coalesce({list}, [])");
                }
                if may_have_blanks {
                    list = format!("compact({list})");
                }
                if matches!((keys, repetition), (Keys::Values, Repetition::Once)) {
                    let own = format!("{} = each.value\n", self.argument);
                    return format!("for_each = toset({list})\n\n{}", self.arranged((self.common)(&outer, ""), own));
                }
                let own_key =
                    if matches!(repetition, Repetition::Once) { key.clone() } else { loop_variable(site, "name") };
                let (head, name, member) = match keys {
                    Keys::Values => (format!("{item} in toset({list})"), item.clone(), item),
                    Keys::Positions => (format!("{index}, {item} in {list}"), index, item),
                    Keys::Splat { resource, attribute } => {
                        let member = format!("{item}{}", site.text(attribute));
                        (format!("{own_key}, {item} in {}", site.text(resource)), own_key, member)
                    }
                    Keys::Instances(it) => {
                        let index = it.key_name.as_ref().map_or(own_key, |name| name.text.to_string());
                        let collection = outer.expr(site, without_values(&it.collection));
                        (format!("{index}, {} in {collection}", it.value_name.text), index, outer.expr(site, &it.value))
                    }
                    Keys::Names(it) => {
                        let name = it.value_name.text.to_string();
                        let head = format!("{name} in toset({})", outer.expr(site, &it.collection));
                        (head, name, outer.expr(site, &it.value))
                    }
                };
                if let Keys::Instances(For { condition: Some(condition), .. })
                | Keys::Names(For { condition: Some(condition), .. }) = keys
                {
                    filter = format!(" if {}", outer.expr(site, condition));
                }
                (head, name, vec![(self.argument, member)])
            }
            Members::Dynamic { collection, iterator, arguments, key } => {
                let inner =
                    outer.clone().with(format!("{iterator}.key"), &index).with(format!("{iterator}.value"), &item);
                let fields = arguments.iter().map(|it| (it.name.text.as_str(), inner.expr(site, &it.value))).collect();
                (format!("{index}, {item} in {}", outer.expr(site, collection)), inner.expr(site, key), fields)
            }
            Members::One { .. } | Members::Block { .. } => return String::new(),
        };
        let is_template = matches!(members, Members::Dynamic { key, .. } if matches!(key.kind, ExprKind::String(_) | ExprKind::Template(_)));
        let own: String = fields.iter().map(|(name, _)| format!("{name} = each.value.{name}\n")).collect();
        let mut object: String = fields.iter().map(|(name, code)| format!("{name} = {code}\n")).collect();
        let Some(collection) = repetition.collection(site) else {
            let body = self.arranged((self.common)(&outer, ""), own);
            return format!("for_each = {{\nfor {head} : {name} => {{\n{object}}}{filter}\n}}\n\n{body}");
        };
        let common =
            (self.common)(&repetition.bindings("each.value.parent", "each.value.settings"), "[each.value.parent]");
        object += &format!("parent = {key}\n");
        if common.contains("each.value.settings") {
            object += &format!("settings = {value}\n");
        }
        // A quoted name is a template already.
        let name = name
            .strip_prefix('"')
            .and_then(|it| it.strip_suffix('"'))
            .filter(|_| is_template)
            .map_or(format!("${{{name}}}"), str::to_owned);
        let variables =
            if matches!(repetition, Repetition::Count(_)) { key.clone() } else { format!("{key}, {value}") };
        format!(
            "for_each = merge([\nfor {variables} in {collection} : {{\nfor {head} : \"${{{key}}}/{name}\" => {{\n{object}}}{filter}\n}}\n]...)\n\n{}",
            self.arranged(common, own),
        )
    }
}

/// The comment that follows a list's element on its line, with a space in front.
fn remark(site: Site, element: &Expr) -> String {
    let rest = site.text(Span { start: element.span.end, ..site.block.span }).lines().next().unwrap_or_default();
    let rest = rest.trim_start_matches([',', ' ', '\t']);
    if rest.starts_with('#') || rest.starts_with("//") { format!(" {rest}") } else { String::new() }
}
