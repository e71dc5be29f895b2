//! Picks names for new blocks and locals, and points references at another block.

use crate::fix::intent::{Change, Fix};
use crate::fix::site::Site;
use crate::syntax::is_identifier;

impl Fix {
    /// Picks and reserves a name that is free in the site's module. `namespace` is a resource type, `local`, `var` or
    /// `output`. The words `app read-only` give `app_read-only`, or `app_read-only_2` if that is taken.
    pub fn fresh_name(&mut self, site: Site, namespace: &str, words: &str) -> String {
        let stem = identifier_from(words);
        let mut name = stem.clone();
        let mut number = 1;
        while self.is_name_taken(site, &format!("{namespace}.{name}")) {
            number += 1;
            name = format!("{stem}_{number}");
        }
        self.new_names.insert(site.symbol(&format!("{namespace}.{name}")).into());
        name
    }

    /// A name that is no longer declared is still taken if the plan has instances of it, or if a block such as `moved`
    /// refers to it. A new resource of that name would inherit the old one's state.
    fn is_name_taken(&self, site: Site, name: &str) -> bool {
        let symbol = site.symbol(name);
        let model = site.cx.this_run;
        self.new_names.contains(symbol.as_str())
            || model.graph.find(&symbol).is_some()
            || !model.of_block(&symbol).is_empty()
            || !site.uses(name).is_empty()
    }

    /// Points the module's references to `old_name` at `new_name`, and declares that they mean the same. References in
    /// the site's own block stay, and so do those in `moved` blocks, which are about past addresses.
    pub fn rename_references(&mut self, site: Site, old_name: &str, new_name: &str) {
        for reference in site.uses(old_name) {
            let block = reference.site.block;
            if block.span != site.block.span && block.kind.text != "moved" {
                self.replace_sharing_block(reference.site, reference.head, new_name);
                self.declare(reference.site, Change::Respells(reference.head));
            }
        }
    }
}

/// Joins the words of a text with underscores. Where that is no identifier, it gives the customary `this`.
fn identifier_from(text: &str) -> String {
    let pieces = text.split(|character: char| !character.is_alphanumeric() && character != '-');
    let words: Vec<&str> = pieces.filter(|word| !word.is_empty()).collect();
    let joined = words.join("_");
    if is_identifier(&joined) { joined } else { "this".to_owned() }
}
