use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use crate::policy::Proof::{self, Maybe, No, Yes};
use crate::policy::{AttachedTo, Policy, PolicySet, uncovered};

fn policy_set(conditions: &[Json]) -> PolicySet {
    let statements: Vec<_> =
        conditions.iter().map(|condition| json!({"Action": "a:b", "Resource": "*", "Condition": condition})).collect();
    let policy = Policy::parse(&json!({"Version": "2012-10-17", "Statement": statements}).to_string().into()).unwrap();
    PolicySet::new([(&*policy, 0)], AttachedTo::Identity)
}

/// Whether one of the new conditions holds whenever the old one does.
fn is_kept(old: Json, new: &[Json]) -> Proof {
    let new = policy_set(new);
    let left: Vec<_> =
        policy_set(&[old]).permissions_beyond(None).iter().flat_map(|one| uncovered(one, &[&new])).collect();
    match left.first() {
        None => Yes,
        Some(left) if left.certain => No,
        Some(_) => Maybe,
    }
}

/// An operator and then its values, on the key `k`.
fn on_k(words: &str) -> Json {
    let mut words = words.split(' ');
    json!({words.next().unwrap(): {"k": words.collect::<Vec<_>>()}})
}

#[test]
fn operators_are_compared_in_both_directions() {
    // Whether the second holds whenever the first does, and the reverse.
    for (first, second, forward, back) in [
        ("ArnEquals arn:aws:sns:*:1:t", "ArnLike arn:aws:sns:*:1:t", Yes, Yes),
        ("ArnNotEquals arn:aws:sns:*:1:t", "ArnNotLike arn:aws:sns:*:1:t", Yes, Yes),
        ("ArnLike arn:aws:sns:eu:1:t", "ArnLike arn:aws:sns:*:1:*", Yes, No),
        ("StringLike arn:aws:iam::1:role/*", "ArnLike arn:aws:iam::1:role/*", Yes, Yes),
        ("ArnLike arn:aws:iam::*:role/a", "StringLike arn:aws:iam::*:role/a", Yes, Maybe),
        ("StringEquals a", "StringLike a", Yes, Yes),
        ("StringEquals a", "StringLike a*", Yes, No),
        ("StringEquals a*", "StringLike a*", Yes, No),
        ("StringEquals a", "StringEquals A", No, No),
        ("StringEquals a", "StringEqualsIgnoreCase A", Yes, No),
        ("StringEqualsIgnoreCase Prod", "StringEqualsIgnoreCase prod", Yes, Yes),
        ("StringEquals a", "StringEqualsIfExists a", Yes, No),
        ("StringNotEquals a", "StringNotEqualsIfExists a", Yes, Yes),
        ("StringNotLike a*", "StringNotEquals ab", Yes, No),
        ("StringNotEqualsIgnoreCase a", "StringNotEquals a", Yes, No),
        ("StringEquals a", "StringNotEquals b", Yes, No),
        ("StringLike a*", "StringNotLike b*", Yes, No),
        ("StringLike a*", "StringNotEquals ab", No, No),
        ("StringLike home/${aws:username}/*", "StringLike home/*", Yes, No),
        ("StringEquals 1", "StringEquals ${aws:PrincipalAccount}", Maybe, Maybe),
        ("NumericLessThan 3600", "NumericLessThan 7200", Yes, No),
        ("NumericLessThan 5", "NumericLessThanEquals 5.0", Yes, No),
        ("NumericLessThanEquals 4", "NumericLessThan 5", Yes, Maybe),
        ("NumericGreaterThanEquals 1.3", "NumericGreaterThanEquals 1.2", Yes, No),
        ("NumericGreaterThan 5", "NumericNotEquals 5", Yes, No),
        ("DateLessThan 2027-01-01T00:00:00Z", "DateLessThan 2028-01-01", Yes, No),
        ("DateEquals 2021-01-01T01:00:00+01:00", "DateEquals 1609459200", Yes, Yes),
        ("DateLessThan soon", "DateLessThan later", Maybe, Maybe),
        ("IpAddress 10.0.0.0/9 10.128.0.0/9", "IpAddress 10.0.0.0/8", Yes, Yes),
        ("IpAddress 10.0.0.1", "IpAddress 10.0.0.1/32", Yes, Yes),
        ("NotIpAddress 10.0.0.0/8", "NotIpAddress 10.1.0.0/16", Yes, No),
        ("IpAddress 0.0.0.0/0", "IpAddress 0.0.0.0/0 ::/0", Yes, No),
        ("Bool True", "Bool true", Yes, Yes),
        ("Bool false", "BoolIfExists false", Yes, No),
        ("Bool false", "Bool true", No, No),
        ("StringEquals a", "Null false", Yes, No),
        ("Null true", "StringEqualsIfExists a", Yes, No),
        ("Null true", "ForAllValues:StringEquals", Yes, Yes),
        ("ForAllValues:StringEquals a", "ForAllValues:StringEquals a b", Yes, No),
        ("ForAnyValue:StringEquals a", "ForAnyValue:StringLike a*", Yes, No),
        ("ForAllValues:StringNotEquals a b", "ForAllValues:StringNotEquals a", Yes, No),
        ("ForAllValues:StringEquals a", "ForAnyValue:StringEquals a", No, No),
        ("StringEquals a", "ForAnyValue:StringEquals a", Yes, Maybe),
        ("StringSounds a", "StringSounds a b", Maybe, Maybe),
    ] {
        assert_eq!(is_kept(on_k(first), &[on_k(second)]), forward, "{first} to {second}");
        assert_eq!(is_kept(on_k(second), &[on_k(first)]), back, "{second} to {first}");
    }
}

#[test]
fn keys_are_compared_without_their_case_and_may_stand_for_each_other() {
    let equals = |key: &str| json!({"StringEquals": {key: "a"}});
    assert_eq!(is_kept(equals("aws:SourceVpc"), &[equals("AWS:sourcevpc")]), Yes);
    assert_eq!(is_kept(equals("aws:SourceVpce"), &[equals("aws:SourceVpc")]), Maybe);
    assert_eq!(is_kept(equals("k"), &[json!({"StringEquals": {"k": "a", "other": "b"}})]), No);
}

#[test]
fn if_exists_changes_nothing_for_a_key_that_every_request_has() {
    let insecure = |operator: &str| json!({operator: {"aws:SecureTransport": false}});
    assert_eq!(is_kept(insecure("BoolIfExists"), &[insecure("Bool")]), Yes);
}

#[test]
fn several_statements_can_cover_one() {
    assert_eq!(is_kept(on_k("StringLike a* b*"), &[on_k("StringLike a*"), on_k("StringLike b*")]), Yes);
    assert_eq!(is_kept(on_k("StringLike a* b* c*"), &[on_k("StringLike a*"), on_k("StringLike b*")]), No);
    assert_eq!(is_kept(json!({}), &[on_k("StringEquals a"), on_k("StringNotEquals a")]), Yes);
    assert_eq!(is_kept(json!({}), &[on_k("Bool true"), on_k("Bool false")]), No);
}

#[test]
fn one_value_less_in_a_long_list_is_found() {
    let networks = |count: u32| {
        let all: Vec<_> = (0..count).map(|n| format!("10.{}.{}.0/24", n / 200, n % 200)).collect();
        json!({"IpAddress": {"k": all}})
    };
    assert_eq!(is_kept(networks(1000), &[networks(999)]), No);
    assert_eq!(is_kept(networks(999), &[networks(1000)]), Yes);
}

/// The prefix, the operator, `IfExists`, and the values as a set of bits.
type Written = (usize, usize, bool, u8);

const PREFIXES: [&str; 3] = ["", "ForAllValues:", "ForAnyValue:"];
const OPERATORS: [&str; 4] = ["NumericEquals", "NumericNotEquals", "NumericLessThan", "NumericGreaterThanEquals"];

fn numbers(bits: u8) -> Vec<i32> {
    (0..3).filter(|bit| bits >> bit & 1 == 1).map(|bit| 2 + 2 * bit).collect()
}

/// Evaluates a condition directly, as the IAM User Guide defines it.
fn holds((prefix, operator, if_exists, bits): Written, request: &[i32]) -> bool {
    let listed = numbers(bits);
    let fits = |value: &i32| match operator {
        0 => listed.contains(value),
        1 => !listed.contains(value),
        2 => listed.iter().any(|bound| value < bound),
        _ => listed.iter().any(|bound| value >= bound),
    };
    match prefix {
        0 if request.is_empty() => if_exists || operator == 1,
        2 => request.iter().any(fits),
        _ => request.iter().all(fits),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() })]

    #[test]
    fn each_proof_agrees_with_trying_every_request(
        all in prop::collection::vec((0..3usize, 0..4usize, any::<bool>(), 1..8u8), 2..5),
    ) {
        let written = |&(prefix, operator, if_exists, bits): &Written| {
            let suffix = if if_exists && prefix == 0 { "IfExists" } else { "" };
            json!({format!("{}{}{suffix}", PREFIXES[prefix], OPERATORS[operator]): {"k": numbers(bits)}})
        };
        let mut requests = vec![vec![]];
        requests.extend((0..9).map(|value| vec![value]));
        // Operators without a prefix are for keys with one value.
        if all.iter().all(|(prefix, ..)| *prefix != 0) {
            requests.extend((1..512).map(|bits| (0..9).filter(|value| bits >> value & 1 == 1).collect()));
        }
        let (old, new) = all.split_first().unwrap();
        let loses = requests.iter().any(|request| holds(*old, request) && !new.iter().any(|new| holds(*new, request)));
        match is_kept(written(old), &new.iter().map(written).collect::<Vec<_>>()) {
            Yes => prop_assert!(!loses),
            No => prop_assert!(loses),
            Maybe => {}
        }
    }
}
