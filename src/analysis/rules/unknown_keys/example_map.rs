//! Writes an example `for_each` map in the user's own names, with a fixed key for each id that is known only after
//! apply. For `toset([aws_subnet.a.id, "fixed"])` it is `{ "fixed" = "fixed", "a" = aws_subnet.a.id }`.

use std::collections::BTreeMap;

use crate::analysis::rules::local_names::local_symbol;
use crate::model::{KeysAfterApply, Model};
use crate::value::{Address, AttrPath, Key, Term, Value, quoted};

/// This many entries are enough to show their pattern.
const MAX_ENTRIES_SHOWN: usize = 8;

/// The instances whose attributes are keys now, by their block and that attribute.
type SourcesByBlock<'a> = BTreeMap<(&'a str, &'a AttrPath), Vec<&'a Address>>;

/// The parts of the new map, as HCL.
#[derive(Default)]
struct MapParts {
    /// Entries of the form `"key" = value`.
    entries: Vec<String>,
    /// A `for` expression for each block that has all its instances among the keys.
    loops: Vec<String>,
}

/// HCL for a map that can replace the block's `for_each`, whose present `keys` are known only after apply.
///
/// `None` unless every key is a string or an attribute of an instance, and those instances are all in one module, since
/// one expression can name only the resources of its own module. If that is not the block's own module, the map is
/// written in the module call and passed in through `variable`.
pub fn example_map(model: &Model, block: &KeysAfterApply, keys: &[&Value], variable: Option<&str>) -> Option<String> {
    let mut parts = MapParts::default();
    let mut sources = SourcesByBlock::new();
    for key in keys {
        if let Some(Term::Attribute { instance, path }) = key.as_unknown().map(|unknown| unknown.term()) {
            sources.entry((instance.block(), path)).or_default().push(instance);
        } else {
            // A known string stays its own key, so its instance keeps its address.
            let literal = hcl_string(key.as_str()?);
            parts.entries.push(format!("{literal} = {literal}"));
        }
    }
    // With no instance among the keys, there is nothing to build fixed keys from.
    let source_module = sources.values().flatten().next()?.module();
    if sources.values().flatten().any(|instance| instance.module() != source_module) {
        return None;
    }
    parts.add_sources(model, &sources)?;
    let map = parts.into_hcl();

    // The block's address minus its own name is its module instance: `module.app[0].aws_route.r` minus `aws_route.r`
    // gives `module.app[0]`. The graph cannot give this, because its symbols lack the instance keys that
    // `source_module` has.
    let own_module = block.block.strip_suffix(local_symbol(model, block.node))?.trim_end_matches('.');
    if source_module == own_module {
        return Some(format!("for_each = {map}"));
    }
    let variable = variable?;
    Some(format!(
        "# In the call, with the variable's type now map(string):\n{variable} = {map}\n\n\
         # In the module:\nfor_each = var.{variable}"
    ))
}

impl MapParts {
    /// Gives each source a key made from its resource's name, such as `"a"` for `aws_subnet.a.id`. `None` if a source's
    /// block is not in the config, so that its name cannot be written.
    fn add_sources(&mut self, model: &Model, sources: &SourcesByBlock) -> Option<()> {
        let mut name_counts: BTreeMap<&str, usize> = BTreeMap::new();
        for instances in sources.values() {
            *name_counts.entry(instances.first()?.name()).or_default() += 1;
        }
        for (&(block, attribute), instances) in sources {
            let name = instances.first()?.name();
            let resource = local_symbol(model, model.graph.find(block)?);
            // Equal keys would silently replace each other, so a name that two sources share is spelled out.
            let is_name_unique = name_counts.get(name) == Some(&1);
            let prefix = if is_name_unique { name.to_owned() } else { format!("{resource}.{attribute}") };

            // A loop stays right when the block gains or loses instances, which a list of entries would not.
            if are_all_instances_of_block(model, instances) {
                self.loops.push(format!("{{ for key, it in {resource} : \"{prefix}/${{key}}\" => it.{attribute} }}"));
                continue;
            }
            for instance in instances {
                let key = hcl_string(&key_for_instance(&prefix, instance));
                self.entries.push(format!("{key} = {resource}{}.{attribute}", instance.key()));
            }
        }
        Some(())
    }

    /// One map, or a `merge()` of the literal entries and the loops if there are several.
    fn into_hcl(self) -> String {
        let MapParts { mut entries, loops } = self;
        if entries.len() > MAX_ENTRIES_SHOWN {
            entries.truncate(MAX_ENTRIES_SHOWN);
            entries.push("# and so on".into());
        }
        let mut maps = match entries.as_slice() {
            [] => Vec::new(),
            [only] => vec![format!("{{ {only} }}")],
            _ => vec![format!("{{\n{}}}", indented_lines(&entries, ""))],
        };
        maps.extend(loops);
        match maps.as_slice() {
            [only] => only.clone(),
            _ => format!("merge(\n{})", indented_lines(&maps, ",")),
        }
    }
}

/// Whether the block has `count` or `for_each`, and these are all of its instances in their module.
fn are_all_instances_of_block(model: &Model, instances: &[&Address]) -> bool {
    let Some(first) = instances.first() else { return false };
    let in_module = model.of_block(first.block()).iter().filter(|&&id| model[id].address.module() == first.module());
    *first.key() != Key::None && instances.len() >= in_module.count()
}

fn key_for_instance(prefix: &str, instance: &Address) -> String {
    match instance.key() {
        Key::Name(name) => format!("{prefix}/{name}"),
        Key::Index(index) => format!("{prefix}/{index}"),
        Key::None | Key::Any => prefix.to_owned(),
    }
}

/// Each item on its own lines, indented by one level and followed by the separator.
fn indented_lines(items: &[String], separator: &str) -> String {
    items.iter().map(|item| format!("  {}{separator}\n", item.replace('\n', "\n  "))).collect()
}

/// A quoted string in which `${` and `%{` are escaped, since HCL would read them as the start of a template.
fn hcl_string(text: &str) -> String {
    quoted(text).replace("${", "$${").replace("%{", "%%{")
}
