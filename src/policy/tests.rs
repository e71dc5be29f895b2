use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::value::{Map, Value};

fn policy(statements: serde_json::Value) -> Policy {
    let parsed = Policy::parse(&json!({"Version": "2012-10-17", "Statement": statements}).to_string().into());
    Policy::clone(&parsed.unwrap())
}

fn render_document(arguments: &Value) -> Value {
    renderer("data.aws_iam_policy_document").unwrap()(arguments)
}

fn describe(diff: &PolicyDiff) -> Vec<String> {
    let element = |change: &ElementChange| {
        let signed = |sign, values: &[Value]| values.iter().map(|v| format!(" {sign}{}", v.bare())).collect::<String>();
        format!("{}{}{}", change.element, signed('-', &change.removed), signed('+', &change.added))
    };
    let statement = |change: &StatementChange| match change.status {
        StatementStatus::Changed => {
            format!("{}: {}", change.label, change.elements.iter().map(element).collect::<Vec<_>>().join("; "))
        }
        status => format!("{status:?} {}", change.label),
    };
    diff.header.iter().map(element).chain(diff.statements.iter().map(statement)).collect()
}

#[track_caller]
fn check(before: serde_json::Value, after: serde_json::Value, want: &[&str]) {
    assert_eq!(describe(&PolicyDiff::new(&policy(before), &policy(after))), want);
}

#[test]
fn spelling_is_no_change() {
    check(
        json!([
            {"Sid": "", "Action": ["S3:GetObject"], "Principal": "*", "Condition": {"Bool": {"aws:Secure": true}}},
            {"Action": ["a:b", "a:c"], "Principal": {"AWS": "123456789012"}},
        ]),
        json!([
            {"Action": ["a:c", "a:b", "a:b"], "Principal": {"AWS": ["arn:aws:iam::123456789012:root"]}},
            {"Action": "s3:getobject", "Principal": {"AWS": "*"}, "Condition": {"Bool": {"AWS:secure": ["true"]}}},
        ]),
        &[],
    );
}

#[test]
fn what_changes_the_meaning_is_no_spelling() {
    check(json!({"Sid": "A"}), json!({"Sid": "A", "NotResource": []}), &["A: NotResource +[]"]);
    let trusting = |principal| policy(json!({"Action": "sts:AssumeRole", "Principal": principal}));
    assert_ne!(trusting(json!("*")), trusting(json!({"AWS": "*"})));
    assert_eq!(trusting(json!({"AWS": [], "Service": "s"})), trusting(json!({"Service": "s"})));

    let in_version = |version| Policy::parse(&json!({"Version": version, "Statement": []}).to_string().into());
    assert_eq!(in_version(None), in_version(Some("2008-10-17")));
    assert_ne!(in_version(None), in_version(Some("2012-10-17")));
}

#[test]
fn the_case_of_a_resource_is_a_change() {
    check(json!({"Sid": "A", "Resource": "b/X"}), json!({"Sid": "A", "Resource": "b/x"}), &["A: Resource -b/X +b/x"]);
}

#[test]
fn statements_pair_by_sid_and_then_by_similarity() {
    let allow = |actions: &[&str], on: &str| json!({"Effect": "Allow", "Action": actions, "Resource": on});
    check(
        json!([allow(&["q:Send", "q:Get"], "q"), {"Sid": "S", "Action": "a:a"}, allow(&["old:x"], "*")]),
        json!([{"Sid": "S", "Action": "a:b"}, allow(&["new:y"], "*"), allow(&["q:Get"], "q")]),
        &["Removed Allow old:x", "S: Action -a:a +a:b", "Added Allow new:y", "Allow q:Get: Action -q:Send"],
    );
}

#[test]
fn thousands_of_like_statements_pair_up() {
    let statements = |action: &str| {
        policy((0..3000).map(|n| json!({"Action": ["s3:Get", action], "Resource": format!("b{n}")})).collect())
    };
    let diff = PolicyDiff::new(&statements("s3:Put"), &statements("s3:Zap"));
    assert_eq!(describe(&diff), vec!["statement with s3:Get, ...: Action -s3:Put +s3:Zap"; 3000]);
}

#[test]
fn statements_that_a_text_plan_shows_in_part_pair_by_rank() {
    let document = |actions: [&str; 2]| {
        let partial = |action: &str| {
            let actions = Value::list([action.into(), Value::hidden().clone()]);
            Value::Map(Map::from(vec![("Action".into(), actions)]).with_partial(true))
        };
        let statements = [Value::hidden().clone()].into_iter().chain(actions.map(partial));
        Policy::parse(&Value::map([("Statement", Value::list(statements))])).unwrap()
    };
    let diff = PolicyDiff::new(&document(["a:a", "b:b"]), &document(["b:b", "a:a"]));
    assert_eq!(describe(&diff), ["statement with b:b: Action -a:a +b:b", "statement with a:a: Action -b:b +a:a"]);
    assert_eq!(diff.unchanged, 1);
}

#[test]
fn other_json_is_no_policy() {
    for text in ["", "Statement", r#"{"Statement": "balance"}"#, r#"["Statement"]"#, r#"{"a": "Statement"}"#] {
        assert!(Policy::parse(&text.into()).is_none(), "{text}");
    }
}

#[test]
fn documents_render_as_the_real_provider_rendered_them() {
    let cases = include_str!("../../tests/fixtures/policy-documents.jsonl").lines();
    assert!(cases.clone().count() >= 25);
    for case in cases.map(|line| Value::from_json(line).unwrap()) {
        let (name, want) = (case.get("name").bare(), case.get("rendered"));
        let got = render_document(case.get("arguments"));
        // Provider 2 writes an empty Sid, and blocks of one type are joined in the order of a hash.
        if name.starts_with("unordered") || name.ends_with("_json") {
            assert_eq!(Policy::parse(&got).unwrap(), Policy::parse(want).unwrap(), "{name}");
        } else {
            assert_eq!(got.to_json(), want.to_json(), "{name}");
        }
    }
}

#[test]
fn unknown_arguments_stay_marked() {
    let resources = Value::list([Value::after_apply(), "b".into(), Value::after_apply()]);
    let statement = Value::map([("resources", resources), ("principals", Value::after_apply())]);
    let sources = Value::list([Value::after_apply()]);
    let arguments = Value::map([("statement", Value::list([statement])), ("source_policy_documents", sources)]);
    assert_eq!(
        render_document(&arguments).get("Statement").to_json().replace("(known after apply)", "?"),
        r#"["?",{"Effect":"Allow","Principal":"?","Resource":["b","?","?"]}]"#
    );
}

/// Statements that leave out `Resource` are on everything.
fn policy_set(statements: serde_json::Value) -> PolicySet {
    let mut statements = statements.as_array().cloned().unwrap_or_else(|| vec![statements]);
    for statement in statements.iter_mut().filter(|statement| statement.get("NotResource").is_none()) {
        statement.as_object_mut().unwrap().entry("Resource").or_insert("*".into());
    }
    PolicySet::new([(&policy(statements.into()), 0)], AttachedTo::Identity)
}

/// What the first policy gives and the second does not.
fn left(before: serde_json::Value, after: serde_json::Value) -> Vec<String> {
    let (before, after) = (policy_set(before), policy_set(after));
    let describe = |left: Uncovered| {
        let rest = left.covered_part.map_or(String::new(), |rest| format!(" but {rest}"));
        format!("{} on {}{rest}", left.permission.action(), left.permission.resource())
    };
    before.permissions_beyond(Some(&after)).iter().flat_map(|one| uncovered(one, &[&after])).map(describe).collect()
}

#[test]
fn a_wider_statement_covers_a_narrower_one() {
    let narrow = json!({"Action": "s3:GetObject", "Resource": "b/logs/*", "Condition": {"Bool": {"k": true}}});
    let wide = json!({"Action": "S3:Get*", "Resource": "b/*"});
    assert_eq!(left(narrow, wide), [""; 0]);
}

#[test]
fn a_wildcard_that_is_covered_in_part_is_spelled_out() {
    let lost = left(json!({"Action": "sqs:*Message"}), json!({"Action": ["sqs:Send*", "sqs:ReceiveMessage"]}));
    assert_eq!(lost, ["sqs:DeleteMessage on *"]);
    let lost = left(json!({"Action": "*"}), json!({"Action": ["sqs:*", "sns:Publish"]}));
    let has = |action: &str| lost.contains(&format!("{action} on *"));
    assert!(has("s3:*") && has("sns:Subscribe") && !has("sns:Publish") && !has("sqs:*"));
}

#[test]
fn exceptions_are_what_is_left() {
    let all_but = |actions: &[&str]| json!({"NotAction": actions});
    assert_eq!(left(all_but(&["iam:*"]), all_but(&["iam:*", "kms:*"])), ["kms:* on *"]);
    assert_eq!(left(all_but(&["iam:*", "kms:*"]), all_but(&["iam:*"])), [""; 0]);
    assert_eq!(left(json!({"Action": "iam:GetRole"}), all_but(&["iam:*"])), ["iam:GetRole on *"]);
    assert_eq!(left(all_but(&["iam:*"]), json!([])), ["* except iam:* on *"]);
    assert_eq!(left(json!({"Action": "a:b"}), json!({"Action": "a:b", "NotResource": "x/*"})), ["a:b on x/*"]);
}

#[test]
fn a_narrower_resource_or_condition_is_named() {
    assert_eq!(left(json!({"Action": "a:b"}), json!({"Action": "a:b", "Resource": "x"})), ["a:b on * but on x"]);
    let when = |test: &str, values: &[&str]| json!({"Action": "a:b", "Condition": {test: {"k": values}}});
    assert_eq!(left(when("IpAddress", &["10.1.0.0/16", "10.2.0.1"]), when("IpAddress", &["10.0.0.0/8"])), [""; 0]);
    assert_eq!(left(when("StringNotEquals", &["a", "b"]), when("StringNotEquals", &["a"])), [""; 0]);
    let lost = left(when("StringEquals", &["a", "b"]), when("StringEquals", &["a"]));
    assert_eq!(lost, ["a:b on * but when k StringEquals a"]);
}

#[test]
fn thousands_of_statements_are_each_compared() {
    let on = |suffix: &str| (0..3000).map(|n| json!({"Action": "a:b", "Resource": format!("b{n}/{suffix}")})).collect();
    assert_eq!(left(on("logs/*"), on("*")), [""; 0]);
    assert_eq!(left(on("logs/*"), on("data/*")).len(), 3000);
}

/// Sid, effect, and the actions, resources and condition values as sets of bits.
type Meaning = (u8, bool, u8, u8, u8);

/// Writes statements out in one of many spellings.
fn spell(statements: &[Meaning], mut style: u64) -> Policy {
    let mut flip = || {
        style = style.rotate_right(1);
        style & 1 == 1
    };
    let mut written = Vec::new();
    for &(sid, allows, actions, resources, values) in statements {
        let mut set = |bits: u8, prefix: &str| {
            let mut items: Vec<_> = (0..2).filter(|bit| bits >> bit & 1 == 1).map(|n| format!("{prefix}{n}")).collect();
            items.rotate_left(usize::from(bits != 0 && flip()));
            if items.len() == 1 && flip() { json!(items[0]) } else { json!(items) }
        };
        written.push(json!({
            "Sid": (["", "A", "B"][usize::from(sid)]),
            "Effect": if allows { "Allow" } else { "Deny" },
            "Action": set(actions, if resources % 2 == 0 { "s3:Get" } else { "S3:get" }),
            "Resource": set(resources, "bucket"),
            "Condition": {"StringEquals": {"key": set(values, "value")}},
        }));
    }
    if flip() {
        written.reverse();
    }
    policy(json!(written))
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_diff_is_empty_exactly_when_the_normal_forms_are_equal(
        before in prop::collection::vec((0..3u8, any::<bool>(), 0..4u8, 0..4u8, 0..4u8), 0..5),
        (keeps_all, place, bit) in (any::<bool>(), 0..5usize, 0..6u8),
        styles in any::<(u64, u64)>(),
    ) {
        let mut after = before.clone();
        if let Some(statement) = after.get_mut(place).filter(|_| !keeps_all) {
            match bit {
                0 => statement.0 = (statement.0 + 1) % 3,
                1 => statement.1 ^= true,
                2 => statement.2 ^= 1,
                3 => statement.3 ^= 2,
                4 => statement.4 ^= 1,
                _ => _ = after.remove(place),
            }
        }
        let as_set = |statements: &[Meaning]| statements.iter().copied().collect::<std::collections::BTreeSet<_>>();
        let same = as_set(&before) == as_set(&after);
        let (before, after) = (spell(&before, styles.0), spell(&after, styles.1));
        prop_assert_eq!(before == after, same);
        prop_assert_eq!(PolicyDiff::new(&before, &after).is_empty(), same);
    }
}
