//! Writes the resource blocks that take over an owner's members.
//!
//! The new block must have one instance for each member of each instance of the owner. So if the owner has a
//! `for_each` and its list is computed, two loops are needed:
//!
//! ```hcl
//! resource "aws_iam_role_policy_attachment" "app" {
//!   for_each = merge([
//!     for key, value in var.roles : {
//!       for item in toset(value.policies) : "${key}/${item}" => {
//!         policy_arn = item
//!         parent     = key
//!       }
//!     }
//!   ]...)
//!
//!   role       = aws_iam_role.app[each.value.parent].name
//!   policy_arn = each.value.policy_arn
//! }
//! ```
//!
//! The code is written without indentation, which is added when the edit is applied.

use super::copying::{Repetition, Substitutions, loop_variable};
use super::member_source::{ComputedList, DynamicBlock, Keys, MemberSource};
use crate::fix::Fix;
use crate::fix::fixers::expressions::without_values;
use crate::fix::fixers::origins::Origins;
use crate::fix::intent::Change;
use crate::fix::site::Site;
use crate::source::Span;
use crate::syntax::{Expr, ExprKind, For};

/// With two loops, these take the place of the owner's own `each.key` and `each.value` in the new block.
const OWNER_KEY: &str = "each.value.parent";
const OWNER_VALUE: &str = "each.value.settings";

/// What all the new resources for one owner have in common.
pub struct NewResources<'a, 's> {
    /// The owner's block.
    pub site: Site<'a>,
    pub resource_type: &'s str,
    /// The argument that takes a member, such as `policy_arn`.
    pub member_argument: &'s str,
    /// Writes the lines that do not depend on the member. It is given the substitutions for code that it copies from
    /// the owner, and the index that picks the owner's instance, such as `[each.key]`.
    pub shared_lines: &'s dyn Fn(&Substitutions, &str) -> String,
}

/// The parts of `for HEADER : KEY => { ARGUMENTS } if CONDITION`, which has one entry for each member.
struct MemberLoop<'s> {
    header: String,
    key: String,
    /// Whether the key is a string or a template, so that its text can go into a longer template as it is.
    is_key_text: bool,
    /// The new resource's arguments that differ by member, each with its code.
    arguments: Vec<(&'s str, String)>,
    condition: Option<String>,
}

/// The loop over the owner's instances. It is written only if the owner has `count` or `for_each`.
struct OwnerLoop<'a> {
    repetition: Repetition<'a>,
    key_variable: String,
    value_variable: String,
    /// Puts the two variables into the code that is copied into the loop.
    substitutions: Substitutions,
}

impl<'a> NewResources<'a, '_> {
    /// Adds the resource block for one source below the owner, and gives its address.
    pub fn write(&self, fix: &mut Fix, source: &MemberSource<'a>) -> String {
        let site = self.site;
        check_for_each_keys(fix, site, source);
        let (body, member_name) = match source {
            MemberSource::Element { value, name } => {
                let line =
                    format!("{} = {}{}\n", self.member_argument, site.text(value.span), comment_after(site, value));
                (self.body_for_one_member(line), name.as_str())
            }
            MemberSource::Block { arguments, name } => {
                let lines = arguments.iter().map(|argument| format!("{}\n", site.text(argument.span))).collect();
                (self.body_for_one_member(lines), name.as_str())
            }
            MemberSource::List(list) => (self.body_for_list(list), ""),
            MemberSource::Dynamic(block) => (self.body_for_dynamic_block(block), ""),
        };
        fix.writes_for_each |= matches!(source, MemberSource::List(_) | MemberSource::Dynamic(_))
            || matches!(Repetition::of(site), Repetition::ForEach(_));

        let resource_type = self.resource_type;
        let owner_name = site.block.label(1).unwrap_or_default();
        let name = fix.fresh_name(site, resource_type, &format!("{owner_name} {member_name}"));
        fix.add_after(site, &format!("resource \"{resource_type}\" \"{name}\" {{\n{body}}}"));
        let address = format!("{resource_type}.{name}");
        fix.declare_for_block(site, &address, Change::Adds);
        address
    }

    /// The new block is repeated just as the owner is, so `count` and `each` keep their meaning.
    fn body_for_one_member(&self, member_lines: String) -> String {
        let repetition = Repetition::of(self.site);
        let owner_index = match repetition {
            Repetition::Once => "",
            Repetition::Count(_) => "[count.index]",
            Repetition::ForEach(_) => "[each.key]",
        };
        let shared_lines = (self.shared_lines)(&Substitutions::default(), owner_index);
        repetition.meta_argument(self.site) + &join_lines(&shared_lines, &member_lines)
    }

    fn body_for_list(&self, list: &ComputedList) -> String {
        let owner_loop = OwnerLoop::new(self.site);
        let mut code = owner_loop.substitutions.copy_expr(self.site, list.expr);
        if list.may_be_null {
            code = format!("coalesce({code}, [])");
        }
        if list.may_have_blanks {
            code = format!("compact({code})");
        }
        // With one owner and elements that are their own keys, a plain set does, and no loop is needed.
        if matches!(list.keys, Keys::Elements) && owner_loop.repetition.is_once() {
            let shared_lines = (self.shared_lines)(&owner_loop.substitutions, "");
            let member_line = format!("{} = each.value\n", self.member_argument);
            return format!("for_each = toset({code})\n\n{}", join_lines(&shared_lines, &member_line));
        }
        self.body_with_loops(&owner_loop, &self.loop_over_list(&owner_loop, &code, list.keys))
    }

    /// The loop that gives each member of the list its key. `list` is the code of the list.
    fn loop_over_list(&self, owner_loop: &OwnerLoop, list: &str, keys: Keys) -> MemberLoop<'_> {
        let site = self.site;
        let item = loop_variable(site, "item");
        // `key` is taken if there is a loop over the owner's instances.
        let instance_key = loop_variable(site, if owner_loop.repetition.is_once() { "key" } else { "name" });
        match keys {
            Keys::Elements => self.member_loop(format!("{item} in toset({list})"), item.clone(), item),
            Keys::Positions => {
                let index = loop_variable(site, "index");
                self.member_loop(format!("{index}, {item} in {list}"), index, item)
            }
            Keys::OfSplatResource { resource, attribute } => {
                let header = format!("{instance_key}, {item} in {}", site.text(resource));
                self.member_loop(header, instance_key, format!("{item}{}", site.text(attribute)))
            }
            Keys::OfLoopedResource(for_expr) => {
                let key = for_expr.key_name.as_ref().map_or(instance_key, |name| name.text.to_string());
                let resource = owner_loop.substitutions.copy_expr(site, without_values(&for_expr.collection));
                let header = format!("{key}, {} in {resource}", for_expr.value_name.text);
                self.rewritten_loop(owner_loop, for_expr, header, key)
            }
            Keys::LoopVariable(for_expr) => {
                let key = for_expr.value_name.text.to_string();
                let header =
                    format!("{key} in toset({})", owner_loop.substitutions.copy_expr(site, &for_expr.collection));
                self.rewritten_loop(owner_loop, for_expr, header, key)
            }
        }
    }

    fn member_loop(&self, header: String, key: String, member: String) -> MemberLoop<'_> {
        MemberLoop { header, key, is_key_text: false, arguments: vec![(self.member_argument, member)], condition: None }
    }

    /// The list's own `for` expression with a new header and a key. Its value and its condition stay.
    fn rewritten_loop(&self, owner_loop: &OwnerLoop, for_expr: &For, header: String, key: String) -> MemberLoop<'_> {
        let substitutions = &owner_loop.substitutions;
        let member = substitutions.copy_expr(self.site, &for_expr.value);
        let condition = for_expr.condition.as_ref().map(|condition| substitutions.copy_expr(self.site, condition));
        MemberLoop { condition, ..self.member_loop(header, key, member) }
    }

    /// A loop takes the place of the block's iterator. Each member is keyed by its name and not by its position, so
    /// that it keeps its address when the others change.
    fn body_for_dynamic_block(&self, block: &DynamicBlock) -> String {
        let site = self.site;
        let owner_loop = OwnerLoop::new(site);
        let index = loop_variable(site, "index");
        let item = loop_variable(site, "item");
        let iterator = block.iterator;
        let in_content = owner_loop
            .substitutions
            .clone()
            .with(format!("{iterator}.key"), &index)
            .with(format!("{iterator}.value"), &item);
        let mut arguments = Vec::new();
        for argument in block.arguments {
            arguments.push((argument.name.text.as_str(), in_content.copy_expr(site, &argument.value)));
        }
        let member_loop = MemberLoop {
            header: format!("{index}, {item} in {}", owner_loop.substitutions.copy_expr(site, block.collection)),
            key: in_content.copy_expr(site, block.member_name),
            is_key_text: matches!(block.member_name.kind, ExprKind::String(_) | ExprKind::Template(_)),
            arguments,
            condition: None,
        };
        self.body_with_loops(&owner_loop, &member_loop)
    }

    /// A body whose `for_each` is a map with an object for each member, from which the arguments then read.
    fn body_with_loops(&self, owner_loop: &OwnerLoop, member_loop: &MemberLoop) -> String {
        let member_lines: String =
            member_loop.arguments.iter().map(|(name, _)| format!("{name} = each.value.{name}\n")).collect();
        let Some(owner_instances) = owner_loop.repetition.collection(self.site) else {
            let shared_lines = (self.shared_lines)(&owner_loop.substitutions, "");
            let map = member_loop.map_code(&member_loop.key, "");
            return format!("for_each = {map}\n\n{}", join_lines(&shared_lines, &member_lines));
        };

        // The shared lines stand outside the loops, so each object must carry what they need of the owner's instance.
        let OwnerLoop { repetition, key_variable, value_variable, .. } = owner_loop;
        let shared_lines =
            (self.shared_lines)(&repetition.substitutions(OWNER_KEY, OWNER_VALUE), &format!("[{OWNER_KEY}]"));
        let mut owner_fields = format!("parent = {key_variable}\n");
        if shared_lines.contains(OWNER_VALUE) {
            owner_fields += &format!("settings = {value_variable}\n");
        }
        let key = format!("\"${{{key_variable}}}/{}\"", member_loop.key_inside_template());
        format!(
            "for_each = merge([\nfor {} in {owner_instances} : {}\n]...)\n\n{}",
            owner_loop.variables(),
            member_loop.map_code(&key, &owner_fields),
            join_lines(&shared_lines, &member_lines),
        )
    }
}

impl MemberLoop<'_> {
    /// The whole `for` expression, with this key and with more lines in each object.
    fn map_code(&self, key: &str, more_fields: &str) -> String {
        let fields: String = self.arguments.iter().map(|(name, code)| format!("{name} = {code}\n")).collect();
        let condition = self.condition.as_ref().map(|condition| format!(" if {condition}")).unwrap_or_default();
        format!("{{\nfor {} : {key} => {{\n{fields}{more_fields}}}{condition}\n}}", self.header)
    }

    /// The key as a part of a quoted template.
    fn key_inside_template(&self) -> String {
        if self.is_key_text
            && let Some(unquoted) = self.key.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'))
        {
            return unquoted.to_owned();
        }
        format!("${{{}}}", self.key)
    }
}

impl<'a> OwnerLoop<'a> {
    fn new(site: Site<'a>) -> OwnerLoop<'a> {
        let repetition = Repetition::of(site);
        let key_variable = loop_variable(site, "key");
        let value_variable = loop_variable(site, "value");
        let substitutions = repetition.substitutions(&key_variable, &value_variable);
        OwnerLoop { repetition, key_variable, value_variable, substitutions }
    }

    /// What stands between `for` and `in`. A loop over `range(count)` needs only one variable.
    fn variables(&self) -> String {
        match self.repetition {
            Repetition::Count(_) => self.key_variable.clone(),
            Repetition::Once | Repetition::ForEach(_) => format!("{}, {}", self.key_variable, self.value_variable),
        }
    }
}

/// Puts the member's lines after the shared arguments, and before whatever follows those after an empty line.
fn join_lines(shared_lines: &str, member_lines: &str) -> String {
    match shared_lines.split_once("\n\n") {
        Some((arguments, blocks)) => format!("{arguments}\n{member_lines}\n{blocks}"),
        None => format!("{shared_lines}{member_lines}"),
    }
}

/// The comment that follows a list's element on its line, with a space in front. It is empty if there is none.
fn comment_after(site: Site, element: &Expr) -> String {
    let rest_of_block = site.text(Span { start: element.span.end, ..site.block.span });
    let rest_of_line = rest_of_block.lines().next().unwrap_or_default().trim_start_matches([',', ' ', '\t']);
    if rest_of_line.starts_with('#') || rest_of_line.starts_with("//") {
        format!(" {rest_of_line}")
    } else {
        String::new()
    }
}

/// Makes the fix unsafe if the keys of the new `for_each` can shift, be unknown or be sensitive.
fn check_for_each_keys<'a>(fix: &mut Fix, site: Site<'a>, source: &MemberSource<'a>) {
    let sensitive_variable = match source {
        // These at most repeat the owner's own `count` or `for_each`, which Terraform accepts already.
        MemberSource::Element { .. } | MemberSource::Block { .. } => return,
        MemberSource::List(ComputedList { keys: Keys::Positions, .. }) => {
            fix.risk(
                "Some entries are known only after apply, so the new resources are keyed by position. \
                 Removing or inserting an entry then takes the later ones away for a moment.",
            );
            return;
        }
        MemberSource::List(list) => Origins::of(site, list.expr).sensitive,
        MemberSource::Dynamic(block) => {
            let name_origins = Origins::of(site, block.member_name);
            if let Some(computed) = name_origins.computed {
                fix.risk(format!("The new `for_each` fails while `{computed}` is not known."));
            }
            Origins::of(site, block.collection).sensitive.or(name_origins.sensitive)
        }
    };
    if let Some(variable) = sensitive_variable {
        fix.risk(format!("`{variable}` is sensitive, and Terraform refuses such a value in `for_each`."));
    }
}
