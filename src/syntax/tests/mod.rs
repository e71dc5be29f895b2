mod oracle;

use proptest::prelude::*;

use super::*;
use crate::source::Sources;

fn file(text: &str) -> std::sync::Arc<SourceFile> {
    Sources::default().add("test.tf".into(), text.to_owned())
}

fn joined<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(" ")
}

/// The tree in a form that makes its structure plain.
fn show(expr: &Expr) -> String {
    let or_blank = |expr: &Option<Expr>| expr.as_ref().map_or("_".to_owned(), show);
    match &expr.kind {
        ExprKind::Null => "null".to_owned(),
        ExprKind::Bool(it) => it.to_string(),
        ExprKind::Number(text) | ExprKind::Variable(text) => text.to_string(),
        ExprKind::String(text) => format!("{text:?}"),
        ExprKind::Template(parts) => format!("<{}>", show_parts(parts)),
        ExprKind::Tuple(items) => format!("[{}]", joined(items, show)),
        ExprKind::Object(items) => format!("{{{}}}", joined(items, |it| show(&it.key) + "=" + &show(&it.value))),
        ExprKind::Traversal(base, steps) => show(base) + &show_steps(steps),
        ExprKind::Call(it) => {
            format!("{}({}{})", it.name.text, joined(&it.arguments, show), if it.expand_last { "..." } else { "" })
        }
        ExprKind::Unary(op, inner) => format!("({op:?} {})", show(inner)),
        ExprKind::Binary(op, left, right) => format!("({} {} {})", show(left), op.symbol(), show(right)),
        ExprKind::Conditional(it) => format!("(if {})", joined([&it.condition, &it.then, &it.otherwise], show)),
        ExprKind::For(it) => {
            let names = joined(it.key_name.iter().chain([&it.value_name]), |name| name.text.to_string());
            let value = show(&it.value) + if it.grouped { "..." } else { "" };
            format!(
                "(for {names} in {} {} {value} {})",
                show(&it.collection),
                or_blank(&it.key),
                or_blank(&it.condition)
            )
        }
        ExprKind::Parens(inner) => show(inner),
    }
}

fn show_steps(steps: &[Step]) -> String {
    let step = |step: &Step| match &step.kind {
        StepKind::Attribute(name) => format!(".{name}"),
        StepKind::Index(key) => format!("[{}]", show(key)),
        StepKind::Splat(each) => format!("*({})", show_steps(each)),
    };
    steps.iter().map(step).collect()
}

fn show_parts(parts: &[TemplatePart]) -> String {
    joined(parts, |part| match part {
        TemplatePart::Literal(text) => format!("{text:?}"),
        TemplatePart::Interpolation(expr) => show(expr),
        TemplatePart::If(it) => {
            format!("if {} <{}> <{}>", show(&it.condition), show_parts(&it.then), show_parts(&it.otherwise))
        }
        TemplatePart::For(it) => {
            format!("for {} {} <{}>", it.value_name.text, show(&it.collection), show_parts(&it.body))
        }
    })
}

fn show_body(body: &Body) -> String {
    let attributes = body.attributes.iter().map(|it| format!("{}={}", it.name.text, show(&it.value)));
    let blocks = body.blocks.iter().map(|it| {
        let header = joined([&it.kind].into_iter().chain(&it.labels), |name| name.text.to_string());
        format!("{header} {{{}}}", show_body(&it.body))
    });
    joined(attributes.chain(blocks), |item| item)
}

fn show_document(file: &SourceFile, document: &Document) -> String {
    let errors = document.errors.iter().map(|error| format!("\n{}: {error}", file.line_of(error.span.start)));
    show_body(&document.body) + &errors.collect::<String>()
}

#[track_caller]
fn check_file(text: &str, expected: &str) {
    let file = file(text);
    assert_eq!(show_document(&file, &parse(&file)), expected);
}

#[track_caller]
fn check(expression: &str, expected: &str) {
    check_file(&format!("a = {expression}\n"), &format!("a={expected}"));
}

#[test]
fn operators_bind_by_precedence() {
    check("1 + 2 * 3 - 4", "((1 + (2 * 3)) - 4)");
    check("!a.b || c && d == -e < f", "((Not a.b) || (c && (d == ((Negate e) < f))))");
    check("a ? b : c ? d : e", "(if a b (if c d e))");
    check("a-1 - 1", "(a-1 - 1)");
}

#[test]
fn numbers_keep_their_digits() {
    check("[1.e3, 1e400, 0.50, 1E-2, a.01, f(1...)]", "[1.e3 1e400 0.50 1E-2 a[01] f(1...)]");
}

#[test]
fn splats_take_the_right_steps() {
    check("a[*].b[0].c", "a*(.b[0].c)");
    check("a.*.b.0[1].c", "a*(.b[0])[1].c");
    check("a[*].b[*].c", "a*(.b*(.c))");
}

#[test]
fn line_ends_matter_only_in_bodies_and_objects() {
    check("[for x in y :\n x\n ? 1\n : 2]", "(for x in y _ (if x 1 2) _)");
    check("{\n for k, v in m :\n k => v...\n if v\n}", "(for k v in m k v... v)");
    check("{ a = 1, b : 2\n (c) = 3 # note\n null = 4, a = 5 }", r#"{"a"=1 "b"=2 c=3 "null"=4 "a"=5}"#);
    check("(a\n.b)", "a.b");
    check("provider::aws::arn_parse(\n größe,\n)", "provider::aws::arn_parse(größe)");
}

#[test]
fn strings_resolve_escapes_and_strip_markers() {
    check(r#""a\n\"\u00e9\U0001F600 $${x} %%{y} $ % $$""#, r#""a\n\"é😀 ${x} %{y} $ % $$""#);
    check(r#""a ${~ b ~} c""#, r#"<"a" b "c">"#);
    check(r#""${b ~} ""#, r#"<b "">"#);
    check(r#""%{ if a }x%{ else }${"y"}%{ endif }""#, r#"<if a <"x"> <"y">>"#);
}

#[test]
fn heredocs_keep_every_character() {
    check("<<-EOF\n    curl\n\n      ${x}\n  EOF", r#"<"curl\n\n  " x "\n">"#);
    check("<<-EOF\n  ${x}  y\n  z\nEOF", r#"<x "  y\nz\n">"#);
    check("<<-EOF\n  a\n${x}\nEOF", r#"<"  a\n" x "\n">"#);
    check("<<EOF\nEOF\"\n\\n${x}EOF\nEOF", r#"<"EOF\"\n\\n" x "EOF\n">"#);
    check("<<EOF\n%{ for x in y ~}\n  ${x}\n%{ endfor ~}\nEOF", r#"<for x y <"  " x "\n">>"#);
    check_file("a = <<EOF\nEOF\nb = 1\n", r#"a="" b=1"#);
    check_file("a = <<-EOF\r\n  x\r\n  EOF\r\nb {\r\n}\r\n", r#"a="x\r\n" b {}"#);
}

#[test]
fn spans_cover_exactly_their_text() {
    let file = file("# é\r\nb \"l\" { /* c */\n  k = f( a.b[*].c , 1 ) ? x : y // d\n}\n");
    let document = parse(&file);
    let block = &document.body.blocks[0];
    let mut texts = vec![file.slice(block.header()), file.slice(block.body.attributes[0].span)];
    block.body.walk(&mut |expr| texts.push(file.slice(expr.span)));
    texts.extend(document.comments.iter().map(|&span| file.slice(span)));
    let expected = "b \"l\"|k = f( a.b[*].c , 1 ) ? x : y|f( a.b[*].c , 1 ) ? x : y|f( a.b[*].c , 1 )|a.b[*].c|a|1|x|y";
    assert_eq!(texts.join("|"), format!("{expected}|# é|/* c */|// d"));
}

#[test]
fn an_error_loses_only_its_block() {
    check_file("a {}\nb {\n  x = \n}\nc {}\n", "a {} c {}\n3: expected an expression, but the line ends here");
    check_file("a {\n  x = 1\nb \"l\" {\n}\n", "b l {}\n1: this block is never closed");
    check_file("a = \"x\nb = 1\n", "b=1\n1: this string is not closed on its line");
    check_file("a = <<E\nb {}\n", "b {}\n1: this heredoc is never closed");
    check_file("a = 1\na = 2\n", "a=1\n2: this argument is set twice");
    check_file("a = 'x'\n", "\n1: strings take double quotes, not single ones");
    check_file("a = \"%{ if x }\"\n", "\n1: this `if` has no `endif`");
}

#[test]
fn no_tree_is_too_deep_to_walk() {
    let nestings = ["(", "[", "{a=", "-", "f(", "\"${", "1+", "a?b:", "a[", "[for a in ", "(1+1+1+1+1+1+1+1)*"];
    let mut texts = nestings.map(|open| format!("a = {}1", open.repeat(50_000))).to_vec();
    texts.push(format!("a = b{}", "[*]".repeat(50_000)));
    texts.push(format!("a = \"{}\"", "%{if a}".repeat(50_000)));
    texts.push(format!("a = {}1{}", "(".repeat(100), "+1+1+1+1)".repeat(100)));
    texts.push("a {\n".repeat(50_000));
    for text in texts {
        assert!(parse(&file(&text)).errors[0].message.contains("levels deep"), "{}", &text[..20]);
    }
    assert!(parse(&file(&format!("a = [{}]", "a.b + 1,".repeat(50_000)))).errors.is_empty());
}

fn shape(parents: &[&str], key: &str) -> JsonShape {
    match (parents, key) {
        ([], "resource") => JsonShape::Block { labels: 2 },
        (["resource"], "lifecycle") => JsonShape::Block { labels: 0 },
        (_, "depends_on") => JsonShape::Expression,
        (_, "default") => JsonShape::Literal,
        _ => JsonShape::Template,
    }
}

#[test]
fn json_lowers_to_the_same_tree() {
    let check = |text: &str, expected: &str| {
        let file = file(text);
        assert_eq!(show_document(&file, &parse_json(&file, &shape)), expected);
    };
    check(
        r#"{"//": "x", "resource": {"t": [{"a": {"n": "p-${v[\"k\"]}", "depends_on": ["t.b"], "lifecycle": [{}]}},
            {"b": {"default": "${x}", "o": {"${k}": -1.5, "z": null}}}]}}"#,
        r#"resource t a {n=<"p-" v["k"]> depends_on=[t.b] lifecycle {}} resource t b {default="${x}" o={<k>=(Negate 1.5) "z"=null}}"#,
    );
    check("{\"a\": 1,\n}", "\n2: expected a property name in quotes");
    check(r#"{"resource": {"t": 1}, "a": true}"#, "a=true\n1: expected a JSON object");
}

proptest! {
    #[test]
    fn any_text_gives_spans_within_it(text in r#"(a|for |in |if |1|é| |\n|\r\n|<<-E\n|E\n|\$\{|%\{|~|/\*|\*/|[-=.,:?*"\\#(){}\[\]]){0,40}"#) {
        let file = file(&format!("a = {text}"));
        let document = parse(&file);
        let mut spans: Vec<_> = document.errors.iter().map(|error| error.span).collect();
        document.body.walk(&mut |expr| spans.push(expr.span));
        spans.extend(parse_template(&file).err().map(|error| error.span));
        prop_assert!(spans.iter().all(|span| file.text.get(span.range()).is_some()));
        let json = self::file(&format!("{{\"a\": \"{text}\"}}"));
        prop_assert!(parse_json(&json, &shape).errors.iter().all(|error| error.span.end as usize <= json.text.len()));
    }
}
