//! `fragile-index`: a literal key into a `for_each` resource, and Terraform's "Invalid index".

use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::{Analysis, Annotation, Finding, Problem, Severity, errors, words};
use crate::model::{Argument, ConfigInfo, Diagnostic, MissingKey, Model, NodeId, NodeKind, Origin, Reference, Supply};
use crate::value::{Key, Value, strip_keys};

const ITERATE: &str = "Loop over the resource instead of naming its keys, or wrap the reference in `try()`.";
const MAX_REFERENCES_SHOWN: usize = 6;

/// The keys that each block asks for in vain.
type Lacking<'a> = FxHashMap<NodeId, Vec<&'a MissingKey>>;

#[derive(Clone, Debug)]
pub struct FragileIndex;

pub fn check(analysis: &Analysis) -> Vec<Finding> {
    let model = analysis.model;
    let (mut findings, mut explained) = (Vec::new(), FxHashSet::default());
    let (places, mut lacking) = (errors::ArgumentFinder::new(model), Lacking::default());
    for missing in model.config.iter().flat_map(|config| &config.missing_keys) {
        lacking.entry(missing.node).or_default().push(missing);
    }
    for error in errors::with_summary(model, &["Invalid index"]) {
        let finding = explain(model, error, &places.arguments(error), &lacking);
        if explained
            .insert(finding.primary().and_then(|annotation| annotation.span).map(|span| (span.file, span.start)))
            || !model.evidence().has_config()
        {
            findings.push(finding);
        }
    }
    let Some(config) = &model.config else { return findings };
    let failed: FxHashSet<_> = findings.iter().filter_map(|finding| finding.primary()?.node).collect();
    let missing: FxHashMap<_, _> = config.missing_keys.iter().map(|it| ((it.node, it.span.start), it)).collect();
    // A module's variable repeats the argument of its call.
    for (id, node) in
        model.graph.nodes().filter(|(id, node)| !matches!(node.kind, NodeKind::Variable(_)) && !failed.contains(id))
    {
        for argument in &node.arguments {
            let fragile: Vec<_> = keyed(config, argument).filter(|it| has(model, it, "for_each")).collect();
            let proved = fragile.iter().find_map(|reference| {
                let missing = missing.get(&(id, reference.span?.start))?;
                // The missing key may belong to a later step, such as one into the instance's tags.
                let is_instance = matches!(&reference.key, Key::Name(name) if missing.key.as_str() == Some(name));
                (is_instance && missing.is_certain && !rests_on_defaults(model, reference.target)).then_some(missing)
            });
            match proved {
                Some(missing) => findings.push(missing_key(model, config, missing, Severity::Warning)),
                None if !fragile.is_empty() => findings.push(in_config(model, id, &fragile)),
                None => {}
            }
        }
    }
    findings
}

/// The references written in an argument that name an instance by a literal key, where a missing one is an error.
fn keyed<'a>(config: &'a ConfigInfo, argument: &'a Argument) -> impl Iterator<Item = &'a Reference> {
    argument.references.iter().filter(|reference| {
        let span = reference
            .span
            .filter(|span| reference.key != Key::None && argument.span.is_some_and(|it| it.contains(*span)));
        span.is_some_and(|span| !config.protected_indexes.contains(&span))
    })
}

fn has(model: &Model, reference: &Reference, repetition: &str) -> bool {
    let target = &model.graph[reference.target];
    target.kind == NodeKind::Resource && target.argument(repetition).is_some()
}

fn in_config(model: &Model, node: NodeId, references: &[&Reference]) -> Finding {
    let mut targets: Vec<_> = references.iter().map(|reference| &model.graph[reference.target].symbol).collect();
    targets.dedup();
    let message = format!(
        "`{}` names instances of {} by literal keys. The plan fails with \"Invalid index\" once a key leaves the `for_each`, \
         and on `plan -refresh-only` while the instance does not exist.",
        model.graph[node].symbol,
        words::list(targets)
    );
    with_references(
        Finding::new(Problem::FragileIndex(FragileIndex), Severity::Note, message, ITERATE),
        model,
        node,
        references,
    )
}

/// A root module's defaults are often only placeholders for what `-var-file` gives.
fn rests_on_defaults(model: &Model, resource: NodeId) -> bool {
    model.graph.trace(resource, "for_each").iter().any(|trail| {
        let leaf = if let Origin::Leaf(node) = trail.origin { Some(node) } else { None };
        let mut nodes = trail.via.iter().copied().chain(leaf).map(|node| &model.graph[node]);
        nodes.any(|node| node.kind == NodeKind::Variable(Supply::Default) && node.module.is_none())
    })
}

fn with_references(mut finding: Finding, model: &Model, node: NodeId, references: &[&Reference]) -> Finding {
    let mut targets = Vec::new();
    for reference in references.iter().take(MAX_REFERENCES_SHOWN) {
        if !targets.contains(&reference.target) {
            targets.push(reference.target);
            finding.annotations.push(
                Annotation::node(model, node, None, format!("names the key {}", reference.key))
                    .with_span(reference.span),
            );
        }
    }
    for &target in &targets {
        let repetition = if model.graph[target].argument("count").is_some() { "count" } else { "for_each" };
        finding.annotations.push(Annotation::node(model, target, Some(repetition), "decides which instances exist"));
    }
    finding.example = references.first().map(|first| {
        let target = &model.graph[first.target];
        let prefix = target.module.map_or(0, |module| model.graph[module].symbol.len() + 1);
        rewrite(target.symbol.get(prefix..).unwrap_or_default(), &first.key, first.attribute.as_deref())
    });
    finding
}

fn rewrite(block: &str, key: &Key, attribute: Option<&str>) -> String {
    let attribute = attribute.map_or_else(String::new, |name| format!(".{name}"));
    match key {
        Key::Index(0) => format!("one({block}[*]{attribute})"),
        Key::Index(_) => format!("try({block}{key}{attribute}, null)"),
        _ => format!(
            "# All of them, whichever exist:\n{{ for key, it in {block} : key => it{attribute} }}\n\n# Or this one, if it exists:\ntry({block}{key}{attribute}, null)"
        ),
    }
}

fn explain(model: &Model, error: &Diagnostic, arguments: &[(NodeId, &Argument)], lacking: &Lacking) -> Finding {
    let Some(config) = &model.config else { return in_general(model, error, None) };
    let line = errors::line_span(model, error);
    let is_here = |span| line.is_none_or(|line| errors::overlap(span, line));
    let mut missing = arguments.iter().filter_map(|(node, _)| lacking.get(node)).flatten();
    if let Some(missing) = missing.find(|missing| is_here(missing.span)) {
        return missing_key(model, config, missing, Severity::Error);
    }
    for &(node, argument) in arguments {
        let references: Vec<_> = keyed(config, argument).filter(|it| it.span.is_some_and(is_here)).collect();
        let Some(first) = references.first() else { continue };
        let (symbol, target) = (&model.graph[node].symbol, &model.graph[first.target].symbol);
        let is_declared = |&id: &crate::model::InstanceId| {
            *model[id].address.key() == first.key && model[id].guard.is_always() && model[id].declared.is_some()
        };
        let why = if model.of_block(target).iter().any(is_declared) {
            "The config declares it, but this run took the instances from the state, where it is not. That happens on \
             `plan -refresh-only`, and in Terraform 0.12 on a destroy once the instances are gone"
        } else {
            "With this run's variables, no such instance exists"
        };
        let message = format!("`{symbol}` names the instance {} of `{target}`. {why}.", first.key);
        let help = if has(model, first, "count") {
            "Use `one()` or `try()`, which give null for a missing instance."
        } else {
            ITERATE
        };
        return with_references(
            Finding::new(Problem::FragileIndex(FragileIndex), Severity::Error, message, help),
            model,
            node,
            &references,
        );
    }
    in_general(model, error, arguments.first().map(|(node, _)| *node))
}

fn missing_key(model: &Model, config: &ConfigInfo, missing: &MissingKey, severity: Severity) -> Finding {
    let holds = match &missing.collection {
        // The keys of a sensitive map are sensitive too.
        Value::Map(_) if missing.collection.any(&mut |part| matches!(part, Value::Secret(_))) => "lacks it".to_owned(),
        Value::Map(map) if !map.is_empty() => format!("has only {}", words::list(map.keys())),
        Value::List(items) if items.len() == 1 => "has one element".to_owned(),
        Value::List(items) if !items.is_empty() => format!("has {} elements", items.len()),
        Value::Map(_) | Value::List(_) => "is empty".to_owned(),
        _ => "lacks it".to_owned(),
    };
    let written = model.graph[missing.node].arguments.iter().flat_map(|argument| &argument.references);
    let reference = written.into_iter().find(|reference| {
        reference.span.is_some_and(|span| span.file == missing.span.file && span.start == missing.span.start)
    });
    let whole = config.text(missing.span).filter(|text| !text.contains('\n'));
    let collection =
        whole.and_then(without_last_step).map_or_else(|| "the collection".to_owned(), |name| format!("`{name}`"));
    let outcome = if severity == Severity::Error { "this plan failed" } else { "every plan fails" };
    let symbol = &model.graph[missing.node].symbol;
    let message = format!(
        "`{symbol}` asks for `{}`, but {collection} {holds}, so {outcome} with \"Invalid index\".",
        missing.key
    );

    let help = "Add the key where the collection is made, or say what stands in for it when it is missing.";
    let finding = Finding::new(Problem::FragileIndex(FragileIndex), severity, message, help);
    match reference {
        Some(reference) if reference.key != Key::None && model.graph[reference.target].is_resource_or_data() => {
            with_references(finding, model, missing.node, &[reference])
        }
        _ => {
            let example =
                reference.and_then(|it| config.text(it.span?)).or(whole).map(|text| format!("try({text}, null)"));
            let here = Annotation::node(model, missing.node, None, format!("asks for {}", missing.key))
                .with_span(Some(missing.span));
            let maker = reference.map(|reference| {
                let target = &model.graph[reference.target];
                let argument = ["value", "for_each", "count"].into_iter().find(|name| target.argument(name).is_some());
                Annotation::node(model, reference.target, argument, "makes the collection")
            });
            Finding { example, annotations: std::iter::once(here).chain(maker).collect(), ..finding }
        }
    }
}

/// `a.b` of `a.b[c[0]]`.
fn without_last_step(reference: &str) -> Option<&str> {
    let mut depth = 0;
    let start = reference.char_indices().rev().find(|&(_, character)| {
        depth += i32::from(character == ']') - i32::from(character == '[');
        depth == 0 && matches!(character, '[' | '.')
    });
    reference.get(..start?.0)
}

/// From the error's own words, such as "aws_subnet.app is object with no attributes".
fn in_general(model: &Model, error: &Diagnostic, node: Option<NodeId>) -> Finding {
    let described = error.body.iter().filter_map(|line| line.trim_start_matches(['│', '|', ' ']).split_once(" is "));
    let mut collections = described.filter(|(name, state)| {
        !name.contains(' ') && ["object", "tuple", "list", "map"].iter().any(|kind| state.contains(kind))
    });
    let (name, state) = collections.next().map_or((None, ""), |(name, state)| (Some(name), state.trim()));
    let is_resource = name.is_some_and(|name| crate::value::Address::parse(&strip_keys(name)).is_some());
    let why = match (is_resource, state) {
        (true, "object with no attributes") => {
            " It has no instances in this run: its `for_each` is empty, or the run took them from the state, as \
             `plan -refresh-only` and a destroy in Terraform 0.12 do."
        }
        (true, "empty tuple") => " Its `count` is 0 in this run.",
        _ => "",
    };
    let collection = name.map_or_else(|| "a collection".to_owned(), |name| format!("`{name}`"));
    let hint = if !model.evidence().has_config() { " With `--config DIR`, whyplan names the key." } else { "" };
    let message = format!(
        "An expression{} asks for a key that {collection} does not have.{why}{hint}",
        errors::at_file_and_line(error)
    );
    let key = if state.contains("tuple") || state.contains("list") { Key::Index(0) } else { Key::Name("KEY".into()) };
    let help = "Loop over the collection instead of naming its keys, or wrap the reference in `try()`.";
    let annotation = match node {
        Some(node) => {
            Some(Annotation::node(model, node, None, "asks for the key").with_span(errors::line_span(model, error)))
        }
        None => (errors::block_name(error).or(name.map(str::to_owned)))
            .map(|address| Annotation { address: address.into(), ..Annotation::default() }),
    };
    let example = name.map(|name| rewrite(name, &key, None));
    Finding {
        example,
        annotations: annotation.into_iter().collect(),
        ..Finding::new(Problem::FragileIndex(FragileIndex), Severity::Error, message, help)
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::{explained, findings};
    use super::*;

    fn config(keys: &str, value: &str) -> String {
        format!(
            "variable \"keys\" {{ default = [\"a\"] }}\nresource \"x\" \"app\" {{ for_each = toset({keys}) }}\nlocals {{ sizes = {{ small = 1 }} }}\noutput \"it\" {{ value = {value} }}\n"
        )
    }

    #[test]
    fn a_literal_key_is_a_note_until_it_is_proved_missing() {
        for (keys, value, want) in [
            ("[\"a\"]", "x.app[\"a\"].id", &[Severity::Note][..]),
            ("[\"a\"]", "x.app[\"b\"].id", &[Severity::Warning]),
            ("var.keys", "x.app[\"b\"].id", &[Severity::Note]),
            ("[\"a\"]", "try(x.app[\"b\"].id, null)", &[]),
            ("[\"a\"]", "[for key in var.keys : x.app[key].id]", &[]),
        ] {
            let found = findings(crate::analysis::RuleId::FragileIndex, &config(keys, value));
            assert_eq!(found.iter().map(|it| it.severity).collect::<Vec<_>>(), want, "{value}");
        }
    }

    #[test]
    fn terraforms_error_is_explained_down_to_the_key() {
        let error = "Error: Invalid index\n\n  on main.tf line 4, in output \"it\":\n    |----------------\n    | x.app is object with no attributes\n";
        for (value, words) in [
            (Some("x.app[\"b\"].id"), "asks for `\"b\"`, but `x.app` has only `a`"),
            (Some("local.sizes[var.keys[0]]"), "asks for `\"a\"`, but `local.sizes` has only `small`"),
            (Some("x.app[\"a\"].id"), "took the instances from the state"),
            (None, "at main.tf:4 asks for a key that `x.app` does not have"),
        ] {
            let found = explained(
                crate::analysis::RuleId::FragileIndex,
                error,
                value.map(|value| config("[\"a\"]", value)).as_deref(),
            );
            assert!(
                found.len() == 1 && found[0].severity == Severity::Error && found[0].message.contains(words),
                "{found:?}"
            );
        }
    }
}
