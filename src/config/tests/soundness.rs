//! Whatever the evaluator claims while variables are unknown must hold for every value that they can take.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed};

use super::{declared, model_of};
use crate::value::Sameness;

/// Few letters, so that strings which were built in different ways often turn out equal.
const WORDS: &[&str] = &["\"\"", "\"a\"", "\"b\"", "\"A\"", "\"ab\"", "\"a-\"", "\"-b\""];
const TESTS: &[&str] = &[
    "var.p",
    "!var.p",
    "var.q",
    "var.p && var.q",
    "var.p || !var.q",
    "var.s == var.t",
    "var.s != \"a\"",
    "var.s == \"a\"",
    "length(var.l) > 0",
    "length(var.l) == 0",
    "length(var.l) >= 2",
    "length(var.l) < 2",
    "contains(var.l, var.s)",
    "can(var.l[1])",
    "can({ a = 1 }[var.s])",
    "can({ a = 1 }[var.t])",
    "{ a = true, b = false }[var.t]",
];
/// `X` and `Y` are strings and `C` is a test.
const FORMS: &[&str] = &[
    "\"${X}${Y}\"",
    "\"${X}-${Y}\"",
    "\"a${X}\"",
    "(C ? X : Y)",
    "(X == Y ? \"a\" : \"b\")",
    "lower(X)",
    "upper(X)",
    "join(\"-\", [X, Y])",
    "format(\"%s%s\", X, Y)",
    "coalesce(X, Y, \"a\")",
    "try(var.l[0], X)",
    "trimprefix(X, \"a\")",
    "try({ a = X, b = \"b\" }[Y], \"a\")",
    "try({ a = X }[var.s], Y)",
    "lookup({ a = X }, Y, \"b\")",
    "{ a = X, b = Y }[var.t]",
    "try((C ? [X] : [])[0], Y)",
    "element(concat(C ? [X] : [], [Y]), 0)",
    "join(\"\", [for it in [X, Y] : it if C])",
    "join(\"\", [for it in var.l : \"${it}${X}\"])",
    "join(\"\", toset([X, Y]))",
    "\"%{ if C }${X}%{ endif }b\"",
    "join(\"\", [for u in var.l : join(\"\", [for v in var.l : u == v ? X : Y])])",
    "try({ for it in [X, Y] : it => \"b\" }.a, \"a\")",
];

fn string() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![select(WORDS), select(&["var.s", "var.t"][..])].prop_map(str::to_owned);
    leaf.prop_recursive(3, 8, 2, |inner| {
        (select(FORMS), inner.clone(), inner, select(TESTS)).prop_map(|(form, x, y, test)| {
            let fill = |character| match character {
                'X' => x.clone(),
                'Y' => y.clone(),
                'C' => format!("({test})"),
                other => other.to_string(),
            };
            form.chars().map(fill).collect()
        })
    })
}

fn values() -> impl Strategy<Value = String> {
    let list = prop::collection::vec(select(WORDS), 0..3);
    (select(WORDS), select(WORDS), any::<bool>(), any::<bool>(), list)
        .prop_map(|(s, t, p, q, list)| format!("s = {s}\nt = {t}\np = {p}\nq = {q}\nl = [{}]\n", list.join(", ")))
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Config::default() })]

    #[test]
    fn same_and_different_hold_for_any_values(
        strings in prop::collection::vec(string(), 6),
        tests in prop::collection::vec(select(TESTS), 3),
        runs in prop::collection::vec(values(), 6),
    ) {
        let mut main = ["s", "t", "p", "q", "l"].map(|name| format!("variable \"{name}\" {{}}\n")).concat();
        main.extend(strings.iter().enumerate().map(|(at, it)| format!("resource \"v\" \"n{at}\" {{\n value = {it}\n}}\n")));
        main.extend(tests.iter().enumerate().map(|(at, it)| format!("resource \"g\" \"n{at}\" {{\n count = ({it}) ? 1 : 0\n}}\n")));
        let open = model_of(&[("main.tf", &main)]);
        for run in &runs {
            let known = model_of(&[("main.tf", &main), ("terraform.tfvars", run)]);
            let value = |model, at: usize| declared(model, &format!("v.n{at}"), "value");
            // An expression that fails with these values has no result to compare.
            let results: Vec<usize> = (0..strings.len()).filter(|&at| value(&known, at).is_known()).collect();
            for &a in &results {
                prop_assert_ne!(value(&open, a).compare(value(&known, a)), Sameness::Different, "{} with {}", strings[a], run);
                for &b in &results {
                    let (claim, truth) = (value(&open, a).compare(value(&open, b)), value(&known, a).compare(value(&known, b)));
                    prop_assert!(claim == Sameness::Unknown || claim == truth, "{} and {} with {}", strings[a], strings[b], run);
                }
            }
            let made = known.instances().filter(|(_, it)| it.address.resource_type() == "g" && it.address.key() == &crate::value::Key::Index(0));
            let guards: Vec<_> = made.map(|(_, it)| &open[open.find(it.address.as_str()).unwrap()].guard).collect();
            prop_assert!(!guards.iter().any(|a| guards.iter().any(|b| a.excludes(b))), "{:?} with {}", tests, run);
        }
    }
}
