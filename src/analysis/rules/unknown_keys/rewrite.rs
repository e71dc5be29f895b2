//! What to write instead: a sentence, and HCL in the user's own names where the config shows enough.

use std::collections::BTreeMap;

use crate::model::{LateKeys, Model, NodeId, NodeKind, Trail};
use crate::value::{Address, AttrPath, Key, Operator, Term, Value, quoted};

const KEYS: &str = "Use a map whose keys come from the config, and read the late values as `each.value`.";
const MOVED: &str = "Instances that already exist need a `moved` block from their old key.";
const FLAG: &str = "Decide with a value that the config gives, such as a boolean variable. `-target` helps only until the next replacement.";
const MAX_ENTRIES_SHOWN: usize = 8;

pub fn in_general(argument: &str) -> (String, String) {
    if argument == "for_each" {
        let example = "# not: for_each = toset([for it in aws_subnet.app : it.id])\nfor_each = { for key, it in aws_subnet.app : key => it.id }";
        (format!("{KEYS} {MOVED}"), example.into())
    } else {
        (FLAG.into(), "# not: count = var.policy_arn == null ? 0 : 1\ncount = var.attach_policy ? 1 : 0".into())
    }
}

pub fn for_config(model: &Model, late: &LateKeys, trail: Option<&Trail>) -> (String, Option<String>) {
    // The variable of the block's own module through which the value comes, if it does.
    let module = model.graph[late.node].module;
    let is_own_variable = |&&node: &&NodeId| {
        matches!(model.graph[node].kind, NodeKind::Variable(_)) && model.graph[node].module == module
    };
    let variable = trail.and_then(|trail| trail.via.iter().find(is_own_variable));
    let variable = variable.and_then(|&node| model.graph[node].symbol.rsplit('.').next());

    match (late.cause.as_call(), late_keys(&late.value)) {
        (Some(_), _) => {
            ("Use `plantimestamp()`, which is known while planning, or a value that the config gives.".into(), None)
        }
        (_, Some(keys)) if late.argument == "for_each" => {
            let example = keyed_map(model, late, &keys, variable).unwrap_or_else(|| in_general("for_each").1);
            (format!("{KEYS} {MOVED}"), Some(example))
        }
        _ if let Some(function) = counted_after(&late.value) => {
            let help = format!(
                "`{function}()` has to look at every value to tell how many are left. Count the list without it."
            );
            (help, None)
        }
        _ => (FLAG.into(), Some(flag(model, late, variable))),
    }
}

/// The keys, if it is they that come late and not a filter or a condition.
fn late_keys(value: &Value) -> Option<Vec<&Value>> {
    let is_late = |key: &&Value| {
        key.any(&mut |part| part.as_unknown().is_some_and(|it| it.timing() == crate::value::Timing::Apply))
    };
    let keys: Vec<&Value> = match (value, value.as_call()) {
        (Value::Set(members), _) => members.iter().collect(),
        (
            _,
            Some((
                Operator::Function("toset" | "distinct" | "compact" | "sort" | "flatten" | "tolist" | "tomap" | "try"),
                [inner, ..],
            )),
        ) => {
            return inner
                .as_items()
                .map(|items| items.iter().collect())
                .or_else(|| late_keys(inner))
                .or(Some(Vec::new()));
        }
        (_, Some((Operator::Filtered, [entries]))) => {
            entries.items().iter().filter_map(|entry| entry.items().first()).collect()
        }
        (_, Some((Operator::For, [_, Value::Null, key, _] | [_, key, _, _]))) if is_late(&key) => vec![key],
        (_, Some((Operator::For, [collection, ..]))) if is_late(&collection) => return Some(Vec::new()),
        (_, Some((Operator::Function("zipmap"), [keys, _]))) => keys.items().iter().collect(),
        (_, Some((Operator::Conditional, [test, arms @ ..]))) if !is_late(&test) => {
            return arms.iter().find_map(late_keys);
        }
        (_, Some((Operator::Conditional | Operator::For, _))) => return None,
        _ => return Some(Vec::new()),
    };
    keys.iter().any(is_late).then_some(keys)
}

/// The function that makes a list's length depend on its values.
fn counted_after(count: &Value) -> Option<&str> {
    match count.as_call()? {
        (Operator::Function("length"), [Value::Set(_)]) => Some("toset"),
        (Operator::Function("length"), [list]) => match list.as_call()? {
            (Operator::Function(function @ ("compact" | "distinct" | "toset")), _) => Some(function),
            _ => None,
        },
        _ => None,
    }
}

/// A map with a fixed key for each of the late ones. `None` unless they all come from resources of one module.
fn keyed_map(model: &Model, late: &LateKeys, keys: &[&Value], variable: Option<&str>) -> Option<String> {
    let (mut fixed, mut blocks) = (Vec::new(), BTreeMap::<(&str, &AttrPath), Vec<&Address>>::new());
    for key in keys {
        match key.as_unknown().map(|unknown| unknown.term()) {
            Some(Term::Attribute { instance, path }) => {
                blocks.entry((instance.block(), path)).or_default().push(instance)
            }
            _ => fixed.push(format!("{0} = {0}", hcl_string(key.as_str()?))),
        }
    }
    let home = blocks.values().flatten().next()?.module();
    let own_module =
        late.block.strip_suffix(local_name(&model.graph[late.node].symbol, model, late.node))?.trim_end_matches('.');
    if blocks.values().flatten().any(|instance| instance.module() != home) || (home != own_module && variable.is_none())
    {
        return None;
    }

    let (mut parts, mut names) = (Vec::new(), BTreeMap::<&str, usize>::new());
    blocks
        .values()
        .filter_map(|instances| instances.first())
        .for_each(|first| *names.entry(first.name()).or_default() += 1);
    for ((block, path), instances) in &blocks {
        let first = instances.first()?;
        let reference = local_name(block, model, model.graph.find(block)?);
        // Equal keys would replace each other without a word.
        let name =
            if names.get(first.name()) == Some(&1) { first.name().to_owned() } else { format!("{reference}.{path}") };
        let in_home = model.of_block(block).iter().filter(|&&id| model[id].address.module() == home).count();
        if *first.key() != Key::None && instances.len() >= in_home {
            parts.push(format!("{{ for key, it in {reference} : \"{name}/${{key}}\" => it.{path} }}"));
        } else {
            fixed.extend(instances.iter().map(|instance| {
                let key = match instance.key() {
                    Key::Name(key) => format!("{name}/{key}"),
                    Key::Index(index) => format!("{name}/{index}"),
                    Key::None | Key::Any => name.clone(),
                };
                format!("{} = {reference}{}.{path}", hcl_string(&key), instance.key())
            }));
        }
    }
    if fixed.len() > MAX_ENTRIES_SHOWN {
        fixed.truncate(MAX_ENTRIES_SHOWN);
        fixed.push("# and so on".into());
    }
    let indented = |lines: &[String], end: &str| {
        lines.iter().map(|line| format!("  {}{end}\n", line.replace('\n', "\n  "))).collect::<String>()
    };
    match fixed.as_slice() {
        [] => {}
        [only] => parts.insert(0, format!("{{ {only} }}")),
        _ => parts.insert(0, format!("{{\n{}}}", indented(&fixed, ""))),
    }
    let map = match parts.as_slice() {
        [only] => only.clone(),
        _ => format!("merge(\n{})", indented(&parts, ",")),
    };
    Some(match variable.filter(|_| home != own_module) {
        Some(variable) => format!(
            "# In the call, with the variable's type now map(string):\n{variable} = {map}\n\n# In the module:\nfor_each = var.{variable}"
        ),
        None => format!("for_each = {map}"),
    })
}

fn hcl_string(text: &str) -> String {
    quoted(text).replace("${", "$${").replace("%{", "%%{")
}

/// A symbol as its own module spells it.
fn local_name<'a>(symbol: &'a str, model: &Model, node: NodeId) -> &'a str {
    let prefix = model.graph[node].module.map_or(0, |module| model.graph[module].symbol.len() + 1);
    symbol.get(prefix..).unwrap_or(symbol)
}

fn flag(model: &Model, late: &LateKeys, variable: Option<&str>) -> String {
    let name = model.graph[late.node].symbol.rsplit('.').next().unwrap_or_default();
    let flag = variable.map_or_else(|| format!("create_{name}"), |variable| format!("has_{variable}"));
    let usage = match late.argument.as_str() {
        "for_each" => format!("for_each = {{ for key, it in ... : key => it if var.{flag} }}"),
        "count" => format!("count = var.{flag} ? 1 : 0"),
        argument => format!("{argument} = var.{flag}"),
    };
    let call = if variable.is_some() { format!("\n\n# In the call:\n{flag} = true") } else { String::new() };
    format!("variable \"{flag}\" {{\n  type = bool\n}}\n\n{usage}{call}")
}
