use super::arguments::is_concrete;
use super::encoding::json_text;
use super::*;
use crate::config::{Inputs, testing};
use crate::value::Timing;

const RESOURCES: &str =
    "resource \"terraform_data\" \"a\" {}\nresource \"terraform_data\" \"b\" {}\nvariable \"unset\" {}\n";

fn evaluate(expression: &str, files: &[(&str, &str)]) -> Value {
    let main = format!("{RESOURCES}resource \"result\" \"r\" {{\n value = [{expression}]\n}}\n");
    let model = testing::evaluate(&[files, &[("main.tf", &main)]].concat(), &Inputs::default(), None).0.model;
    model[model.find("result.r").unwrap()].desired("value").items()[0].clone()
}

/// `lab/record-console` records these.
#[test]
fn results_are_those_of_terraform_console() {
    let tables = [
        include_str!("../../../tests/console/collections.tsv"),
        include_str!("../../../tests/console/strings.tsv"),
        include_str!("../../../tests/console/templates.tsv"),
        include_str!("../../../tests/console/unknowns.tsv"),
    ];
    let mut wrong = Vec::new();
    for (expression, expected) in tables.iter().flat_map(|table| table.lines()).map(|row| row.split_once('\t').unwrap())
    {
        let result = match evaluate(&format!("try({}\n, \"error\")", expression.replace('¶', "\n")), &[]) {
            value if value.as_str() == Some("error") => "error".to_owned(),
            value if is_concrete(&value) => json_text(&value).ok().unwrap(),
            _ => "unknown".to_owned(),
        };
        wrong.extend((result != expected).then(|| format!("{expression} gives {result}, not {expected}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn known_text_survives_beside_an_unknown() {
    for (expression, expected) in [
        (r#"format("%s-%02d", var.unset, 7)"#, r#""${var.unset}-07""#),
        (r#"join("/", ["a", var.unset])"#, r#""a/${var.unset}""#),
        (r#"lower("APP-${var.unset}")"#, r#""app-${lower(var.unset)}""#),
        (r#"replace("a-ENV", "ENV", var.unset)"#, r#""a-${var.unset}""#),
        (r#"jsondecode(jsonencode({ a = var.unset, b = 1 })).b"#, "1"),
    ] {
        assert_eq!(evaluate(expression, &[]).to_string(), expected);
    }
}

#[test]
fn keys_can_be_known_before_values() {
    let timing = |expression: &str| evaluate(expression, &[]).as_unknown().unwrap().timing();
    assert_eq!(timing("keys(merge(var.unset, { a = terraform_data.a.id }))"), Timing::Plan);
    assert_eq!(timing("length(concat(var.unset, [terraform_data.a.id]))"), Timing::Plan);
    assert_eq!(timing("keys(zipmap([terraform_data.a.id], var.unset))"), Timing::Apply);
}

#[test]
fn files_are_read_through_the_host() {
    let files = [("data/a.yaml", "n: 1"), ("data/deep/b.yaml", ""), ("data/c.txt", "${x}!")];
    for (expression, expected) in [
        (r#"fileset(path.module, "data/*.yaml")"#, r#"["data/a.yaml"]"#),
        (r#"fileset("data", "**/*.{yaml,yml}")"#, r#"["a.yaml", "deep/b.yaml"]"#),
        (r#"file("${abspath(path.module)}/data/a.yaml")"#, r#""n: 1""#),
        (r#"filebase64("data/a.yaml")"#, r#""bjogMQ==""#),
        (r#"templatefile("data/c.txt", { x = "hi" })"#, r#""hi!""#),
    ] {
        assert_eq!(evaluate(expression, &files).to_string(), expected);
    }
}

#[test]
fn huge_results_stay_unknown() {
    let aliases: String = (1..40).map(|n| format!("a{n}: &a{n} [*a{0}, *a{0}]\\n", n - 1)).collect();
    for expression in [
        "setproduct(range(1000), range(1000), range(1000))",
        r#"format("%999999999999s", "a")"#,
        r#"indent(999999999999, "a\nb")"#,
        r#"replace(format("%99999s", ""), " ", format("%99999s", ""))"#,
        &format!("yamldecode(\"a0: &a0 x\\n{aliases}\")"),
    ] {
        assert!(evaluate(&format!("try({expression}, 0)"), &[]).is_unknown(), "{expression}");
    }
}
