//! Finds what the value of an expression can depend on. It reads the source and not this run's values, so the answer
//! holds for every run: `var.stamp ? a : b` depends on `var.stamp`, `a` and `b`, whatever `var.stamp` is now.

use rustc_hash::FxHashSet;

use super::expressions::{count_or_for_each, first_attribute};
use crate::config::split_reference;
use crate::fix::site::Site;
use crate::syntax::{Expr, Step};

/// The first dependency of each sort that can make a rewrite unsafe, by its name in the source.
#[derive(Default)]
pub struct Origins {
    /// Something that can differ in another run: a root variable, the workspace, a data source or a module's output.
    pub input: Option<String>,
    /// A variable that is marked sensitive, which `for_each` refuses.
    pub sensitive: Option<String>,
    /// A resource's attribute that the config does not set, so that it may be known only after apply.
    pub computed: Option<String>,
}

impl Origins {
    /// Follows locals, module inputs, `each`, `count`, the iterators of `dynamic` blocks and the arguments of
    /// resources.
    pub fn of<'a>(site: Site<'a>, expr: &'a Expr) -> Origins {
        let mut search = Search { origins: Origins::default(), pending: vec![(site, expr)] };
        // Locals can refer to each other in a ring, so an expression is followed once in each call of its module.
        let mut seen = FxHashSet::default();
        while let Some((site, expr)) = search.pending.pop() {
            if seen.insert((site.call, std::ptr::from_ref(expr))) {
                expr.walk(&mut |part| search.follow_reference(site, part));
            }
        }
        search.origins
    }

    /// What decides which instances a block has.
    pub fn of_instances(site: Site) -> Origins {
        count_or_for_each(&site.block.body).map(|expr| Origins::of(site, expr)).unwrap_or_default()
    }
}

struct Search<'a> {
    origins: Origins,
    /// The expressions that are still to be followed, each with the block that it stands in.
    pending: Vec<(Site<'a>, &'a Expr)>,
}

impl<'a> Search<'a> {
    /// Does nothing for an expression that is not a reference.
    fn follow_reference(&mut self, site: Site<'a>, expr: &'a Expr) {
        let Some((name, steps)) = split_reference(expr) else { return };
        if name == "terraform.workspace" {
            self.origins.input.get_or_insert(name);
            return;
        }
        let Some(target) = site.find(&name) else {
            return self.follow_iterator(site, name.split('.').next().unwrap_or_default());
        };
        if let Some(local) = target.local {
            return self.pending.push((target, &local.value));
        }
        match target.block.kind.text.as_str() {
            "variable" => self.follow_variable(target),
            "resource" => self.follow_resource(target, &name, steps),
            _ => {
                self.origins.input.get_or_insert(name);
            }
        }
    }

    /// Follows `each`, `count` or the iterator of a `dynamic` block to the collection that it runs over.
    fn follow_iterator(&mut self, site: Site<'a>, iterator: &str) {
        if iterator == "each" || iterator == "count" {
            return self.follow_later(site, count_or_for_each(&site.block.body));
        }
        for block in site.block.body.blocks_of("dynamic") {
            let own_iterator = block.body.value("iterator").and_then(Expr::as_reference).map(|(name, _)| name);
            if own_iterator.or(block.label(0)) == Some(iterator) {
                self.follow_later(site, block.body.value("for_each"));
            }
        }
    }

    /// A root variable is an input. A variable of a called module leads on to what the call passes for it.
    fn follow_variable(&mut self, variable: Site<'a>) {
        if variable.value("sensitive").is_some_and(|flag| variable.text(flag.span) != "false") {
            self.origins.sensitive.get_or_insert(variable.name());
        }
        let Some(caller) = variable.caller() else {
            self.origins.input.get_or_insert(variable.name());
            return;
        };
        self.follow_later(caller, variable.block.label(0).and_then(|name| caller.value(name)));
    }

    /// An attribute that the block sets leads on to its expression, and any other is computed. What decides the
    /// resource's instances counts in both cases, since it decides what there is to read.
    fn follow_resource(&mut self, resource: Site<'a>, name: &str, steps: &[Step]) {
        self.follow_later(resource, count_or_for_each(&resource.block.body));
        let Some(attribute) = first_attribute(steps) else { return };
        match resource.value(attribute) {
            Some(argument) => self.pending.push((resource, argument)),
            None => {
                self.origins.computed.get_or_insert(format!("{name}.{attribute}"));
            }
        }
    }

    fn follow_later(&mut self, site: Site<'a>, expr: Option<&'a Expr>) {
        if let Some(expr) = expr {
            self.pending.push((site, expr));
        }
    }
}
