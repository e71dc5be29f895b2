//! What a config puts into the account, as a set of sentences.
//!
//! What AWS and its provider do is spelled out here again, so that a mistake in the catalog or in a rule cannot hide.

use std::collections::BTreeSet;

use super::Files;
use crate::config::{Inputs, testing};
use crate::model::{Instance, Model};
use crate::source::Sources;
use crate::value::{Key, Step, Term, Value};

/// The arguments that hold grants, rules or routes, which a fix may move to other resources.
const MOVABLE: [&str; 6] = ["managed_policy_arns", "policy_arns", "inline_policy", "ingress", "egress", "route"];

pub fn facts(files: &Files, inputs: &Inputs) -> BTreeSet<String> {
    let texts: Vec<(&str, &str)> = files.iter().map(|(name, text)| (name.as_str(), text.as_str())).collect();
    let model = testing::evaluate(&texts, inputs, None).0.model;
    let settings = settings(files);
    let mut facts = BTreeSet::from_iter(overrides_of_nothing(files));
    for (_, instance) in model.instances() {
        if *instance.address.key() == Key::Any {
            facts.insert(format!("Terraform cannot tell the instances of {}", instance.address.block()));
        }
        let arguments = resolved(&model, instance.declared.as_ref().unwrap());
        // A standalone resource is nothing but its members. Any other is an object, and may hold members too.
        let own = standalone(instance.address.catalog_type(), &arguments).unwrap_or_else(|| {
            facts.extend(inline(instance, &arguments).iter().map(|fact| format!("{}: {fact}", instance.provider)));
            vec![object(instance, &arguments)]
        });
        for fact in own {
            facts.insert(format!("{}: {fact}", instance.provider));
            for (_, setting) in settings.iter().filter(|(block, _)| block == instance.address.block()) {
                // The policy that a merge keeps has its own settings, and more statements.
                let subject =
                    if instance.resource_type() == "aws_s3_bucket_policy" { instance.address.as_str() } else { &fact };
                facts.insert(format!("{}: {subject} has {setting}", instance.provider));
            }
        }
    }
    facts
}

/// Terraform refuses an override whose resource is gone.
fn overrides_of_nothing(files: &Files) -> Vec<String> {
    let mut facts = Vec::new();
    for (name, text) in files {
        let Some(stem) = name.strip_suffix("_override.tf") else { continue };
        let primary = &files[&format!("{stem}.tf")];
        let headers = text.lines().filter(|line| line.starts_with("resource "));
        facts.extend(
            headers
                .filter(|header| !primary.contains(header))
                .map(|header| format!("{name} overrides the missing {header}")),
        );
    }
    facts
}

/// Each lifecycle setting and provisioner with its resource, those in override files too.
fn settings(files: &Files) -> Vec<(String, String)> {
    let mut settings = Vec::new();
    for (name, text) in files {
        let file = Sources::default().add(name.into(), text.clone());
        for resource in crate::syntax::parse(&file).body.blocks_of("resource") {
            let mut spans: Vec<_> = resource.body.blocks_of("provisioner").map(|block| block.span).collect();
            for lifecycle in resource.body.blocks_of("lifecycle") {
                spans.extend(lifecycle.body.attributes.iter().map(|attribute| attribute.span));
                spans.extend(lifecycle.body.blocks.iter().map(|block| block.span));
            }
            let address = format!("{}.{}", resource.label(0).unwrap(), resource.label(1).unwrap());
            for span in spans {
                settings.push((address.clone(), file.slice(span).split_whitespace().collect::<Vec<_>>().join(" ")));
            }
        }
    }
    // This one is the fix for the tag that changes on every run.
    settings.retain(|(_, setting)| setting != r#"ignore_changes = [tags["Built"]]"#);
    settings
}

/// A value with each reference replaced by words for the real thing, whichever way it was reached.
fn resolved(model: &Model, value: &Value) -> Value {
    let Some(unknown) = value.as_unknown() else { return value.map_children(|child| resolved(model, child)) };
    let Term::Attribute { instance: address, path } = unknown.term() else { return value.to_string().into() };
    let (Some(id), [Step::Name(attribute)]) = (model.find(address.as_str()), path.0.as_slice()) else {
        return value.to_string().into();
    };
    let resource_type = address.resource_type();
    if !["aws_iam_user", "aws_iam_group", "aws_iam_role", "aws_s3_bucket"].contains(&resource_type) {
        return format!("{address}.{attribute}").into();
    }
    let arguments = model[id].declared.as_ref().unwrap();
    let names = ["name", "user_name", "group_name", "bucket"];
    let name = text(names.iter().map(|name| arguments.get(name)).find(|name| !name.is_null()).unwrap());
    match attribute.as_str() {
        "id" if address.is_data() => {
            format!("the unique_id of {resource_type} {name} in {}", model[id].provider).into()
        }
        attribute if attribute == "id" || names.contains(&attribute) => name.into(),
        attribute => format!("the {attribute} of {resource_type} {name} in {}", model[id].provider).into(),
    }
}

fn text(value: &Value) -> String {
    match value.to_text() {
        Some(text) => text.to_string(),
        None if value.is_null() => String::new(),
        None => value.to_string(),
    }
}

/// The entries of a list. Anything else but null is kept whole, so that it shows as a difference.
fn entries(list: &Value) -> Vec<&Value> {
    match list.as_items() {
        Some(items) => items.iter().filter(|item| !item.is_blank()).collect(),
        None if list.is_null() => Vec::new(),
        None => vec![list],
    }
}

fn object(instance: &Instance, arguments: &Value) -> String {
    let all = arguments.as_map().unwrap().iter();
    let kept = all.filter(|(name, value)| !MOVABLE.contains(&name.as_str()) && !value.is_null());
    format!("{} {:?}", instance.address, kept.map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>())
}

fn standalone(resource_type: &str, arguments: &Value) -> Option<Vec<String>> {
    let attached_to_each = |principal_type: &str, list: &str| -> Vec<String> {
        entries(arguments.get(list))
            .into_iter()
            .map(|principal| attached(principal_type, principal, arguments.get("policy_arn")))
            .collect()
    };
    Some(
        match resource_type {
            // A lookup deploys nothing. What is read from it shows where it is used.
            "data.aws_iam_user" | "data.aws_iam_group" => Vec::new(),
            "aws_iam_role_policy_attachment" => {
                vec![attached("role", arguments.get("role"), arguments.get("policy_arn"))]
            }
            "aws_iam_user_policy_attachment" => {
                vec![attached("user", arguments.get("user"), arguments.get("policy_arn"))]
            }
            "aws_iam_policy_attachment" => {
                [attached_to_each("role", "roles"), attached_to_each("user", "users")].concat()
            }
            "aws_iam_role_policy" => vec![inline_policy(arguments.get("role"), arguments)],
            "aws_security_group_rule" => {
                rules(&text(arguments.get("security_group_id")), &text(arguments.get("type")), arguments)
            }
            "aws_vpc_security_group_ingress_rule" => {
                rules(&text(arguments.get("security_group_id")), "ingress", arguments)
            }
            "aws_route" => {
                vec![route(&text(arguments.get("route_table_id")), arguments.get("destination_cidr_block"), arguments)]
            }
            "aws_s3_bucket_policy" => statements(arguments),
            _ => return None,
        }
        .into_iter()
        .map(|fact| {
            if arguments.get("timeouts").is_blank() {
                fact
            } else {
                format!("{fact} within {}", arguments.get("timeouts"))
            }
        })
        .collect(),
    )
}

fn inline(instance: &Instance, arguments: &Value) -> Vec<String> {
    let id = format!("{}.id", instance.address);
    let mut facts = Vec::new();
    for arn in entries(arguments.get("managed_policy_arns")) {
        facts.push(attached("role", arguments.get("name"), arn));
    }
    for arn in entries(arguments.get("policy_arns")) {
        facts.push(attached("role", arguments.get("role_name"), arn));
    }
    for policy in entries(arguments.get("inline_policy")) {
        facts.push(inline_policy(arguments.get("name"), policy));
    }
    for direction in ["ingress", "egress"] {
        for rule in entries(arguments.get(direction)) {
            facts.extend(rules(&id, direction, rule));
            let ports = [text(rule.get("from_port")), text(rule.get("to_port"))];
            if ports.contains(&String::new()) || (protocol(rule) == "-1" && ports != ["0", "0"]) {
                facts.push(format!("the provider refuses the ports of {rule}"));
            }
        }
    }
    for block in entries(arguments.get("route")) {
        facts.push(route(&id, block.get("cidr_block"), block));
    }
    facts
}

fn attached(principal_type: &str, principal: &Value, arn: &Value) -> String {
    format!("{principal_type} {} has {}", text(principal), text(arn))
}

fn inline_policy(role: &Value, policy: &Value) -> String {
    format!("role {} has {} as {}", text(role), text(policy.get("policy")), text(policy.get("name")))
}

fn protocol(rule: &Value) -> String {
    (text(rule.get("protocol")) + &text(rule.get("ip_protocol"))).replace("all", "-1")
}

fn rules(group: &str, direction: &str, rule: &Value) -> Vec<String> {
    let protocol = protocol(rule);
    let ports = match (protocol.as_str(), rule.get("from_port")) {
        ("-1", _) => "any".to_owned(),
        ("icmpv6", Value::Null) => "-1 to -1".to_owned(),
        (_, from) => format!("{} to {}", text(from), text(rule.get("to_port"))),
    };
    let lists = ["cidr_blocks", "cidr_ipv4", "security_groups", "source_security_group_id"];
    let mut peers: Vec<String> = lists.iter().flat_map(|name| entries(rule.get(name))).map(text).collect();
    if rule.get("self").as_bool() == Some(true) {
        peers.push(group.to_owned());
    }
    let description = text(rule.get("description"));
    peers
        .iter()
        .map(|peer| format!("{group} allows {direction} {protocol} {ports} for {peer} ({description})"))
        .collect()
}

/// `gateway_id` takes either kind of gateway, and `nat_gateway_id` only its own.
fn route(table: &str, destination: &Value, route: &Value) -> String {
    let gateway = text(route.get("gateway_id"));
    let nat = text(route.get("nat_gateway_id"));
    if !nat.is_empty() && !nat.starts_with("aws_nat_gateway.") {
        return format!("AWS refuses {nat} as a NAT gateway");
    }
    format!("{table} sends {} to {gateway}{nat}", text(destination))
}

fn statements(resource: &Value) -> Vec<String> {
    let policy = resource.get("policy");
    let Some(document) = policy.embedded_json() else { return vec![format!("a bucket has {policy}")] };
    let has_variables = document.get("Version").as_str() == Some("2012-10-17");
    let fact = |statement: &Value| {
        let json = statement.to_json();
        let meant = if has_variables { json.replace("${aws:username}", "the caller's name") } else { json };
        format!("bucket {} has {meant}", text(resource.get("bucket")))
    };
    entries(document.get("Statement")).into_iter().map(fact).collect()
}
