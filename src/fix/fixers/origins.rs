//! What an expression draws on, read from the source and so true for every run and not just for this one.

use rustc_hash::FxHashSet;

use super::expressions::first_attribute;
use crate::config::split_reference;
use crate::fix::site::Site;
use crate::syntax::Expr;

#[derive(Default)]
pub struct Origins {
    /// Something that can be otherwise in another run: a root variable, the workspace, a data source or a module's output.
    pub input: Option<String>,
    /// A variable that is marked sensitive, which `for_each` refuses.
    pub sensitive: Option<String>,
    /// A resource's attribute that the config does not write, and that may so be known only after apply.
    pub computed: Option<String>,
}

impl Origins {
    /// Follows locals, module inputs, `each`, `count`, iterators and the arguments that other resources write.
    pub fn of<'a>(site: Site<'a>, expr: &'a Expr) -> Origins {
        let mut origins = Origins::default();
        let mut seen = FxHashSet::default();
        let mut pending = vec![(site, expr)];
        while let Some((site, expr)) = pending.pop() {
            if seen.insert((site.call, std::ptr::from_ref(expr))) {
                expr.walk(&mut |part| origins.follow(site, part, &mut pending));
            }
        }
        origins
    }

    /// What decides which instances a block has.
    pub fn of_instances(site: Site) -> Origins {
        repetition(site).map(|it| Origins::of(site, it)).unwrap_or_default()
    }

    fn follow<'a>(&mut self, site: Site<'a>, part: &'a Expr, pending: &mut Vec<(Site<'a>, &'a Expr)>) {
        let Some((name, steps)) = split_reference(part) else { return };
        if name == "terraform.workspace" {
            self.input.get_or_insert(name);
            return;
        }
        let Some(target) = site.find(&name) else {
            let root = name.split('.').next().unwrap_or_default();
            pending.extend(collections_behind(site, root).into_iter().map(|collection| (site, collection)));
            return;
        };
        if let Some(local) = target.local {
            pending.push((target, &local.value));
            return;
        }
        match target.block.kind.text.as_str() {
            "variable" => self.follow_variable(target, pending),
            "resource" => {
                pending.extend(repetition(target).map(|it| (target, it)));
                let Some(attribute) = first_attribute(steps) else { return };
                match target.value(attribute) {
                    Some(written) => pending.push((target, written)),
                    None => drop(self.computed.get_or_insert(format!("{name}.{attribute}"))),
                }
            }
            _ => drop(self.input.get_or_insert(name)),
        }
    }

    fn follow_variable<'a>(&mut self, variable: Site<'a>, pending: &mut Vec<(Site<'a>, &'a Expr)>) {
        if variable.value("sensitive").is_some_and(|it| variable.text(it.span) != "false") {
            self.sensitive.get_or_insert(variable.name());
        }
        match variable.caller() {
            Some(caller) => {
                let passed = variable.block.label(0).and_then(|name| caller.value(name));
                pending.extend(passed.map(|value| (caller, value)));
            }
            None => drop(self.input.get_or_insert(variable.name())),
        }
    }
}

fn repetition(site: Site<'_>) -> Option<&Expr> {
    site.value("count").or(site.value("for_each"))
}

/// What `each`, `count` or the iterator of a `dynamic` block runs over.
fn collections_behind<'a>(site: Site<'a>, root: &str) -> Vec<&'a Expr> {
    if root == "each" || root == "count" {
        return Vec::from_iter(repetition(site));
    }
    let mut collections = Vec::new();
    for block in site.block.body.blocks_of("dynamic") {
        let iterator = block.body.value("iterator").and_then(Expr::as_reference).map(|(name, _)| name);
        if iterator.or(block.label(0)) == Some(root) {
            collections.extend(block.body.value("for_each"));
        }
    }
    collections
}
