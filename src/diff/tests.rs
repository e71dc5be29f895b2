use std::io::Write;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::*;
use crate::value::{Step, quoted};

/// JSON in which `"?"` is unknown and `"."` is hidden.
fn value(json: &str) -> Value {
    fn convert(value: &Value) -> Value {
        match value {
            Value::String(text) if text == "?" => Value::after_apply(),
            Value::String(text) if text == "." => Value::hidden().clone(),
            Value::List(items) => Value::list(items.iter().map(convert)),
            Value::Map(map) => Value::map(map.iter().map(|(key, member)| (key.clone(), convert(member)))),
            _ => value.clone(),
        }
    }
    convert(&Value::from_json(json).unwrap())
}

fn subject<'a>(before: &'a Value, after: &'a Value) -> Subject<'a> {
    Subject { resource_type: "", attribute: "a", before, after, replace_paths: &[] }
}

fn shown(lines: &[DiffLine]) -> Vec<String> {
    let show = |line: &DiffLine| {
        let mark = match line.mark {
            Mark::Added => "+",
            Mark::Removed => "-",
            Mark::Changed => "~",
            Mark::Context => "",
            Mark::Note => "#",
        };
        let values = [&line.before, &line.after].into_iter().flatten().cloned().collect::<Vec<_>>().join(" -> ");
        let note = line.note.map(|note| format!("({note})")).unwrap_or_default();
        let parts = [mark, &line.label, &values, &note, if line.forces { "!" } else { "" }];
        "  ".repeat(line.depth.into())
            + &parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    };
    lines.iter().map(show).collect()
}

#[track_caller]
fn check(before: &str, after: &str, want: &[&str]) {
    assert_eq!(shown(&lines(&subject(&value(before), &value(after)), &Secrets::default(), Detail::Compact)), want);
}

#[track_caller]
fn check_text(before: &str, after: &str, want: &[&str]) {
    check(&quoted(before), &quoted(after), want);
}

fn spelling(before: &str, after: &str) -> Option<&'static str> {
    only_spelling(&subject(&before.into(), &after.into()))
}

#[test]
fn quotes_appear_only_where_they_tell_something() {
    check(r#""t3.micro""#, r#""t3.large""#, &["~ a t3.micro -> t3.large"]);
    check("1", r#""1""#, &[r#"~ a 1 -> "1""#]);
    check_text("x", "x ", &[r#"~ a x -> "x " (whitespace only)"#]);
}

#[test]
fn one_nested_change_is_a_path() {
    check(
        r#"[{"size":8,"tags":null,"type":"gp3"}]"#,
        r#"[{"size":20,"tags":null,"type":"gp3"}]"#,
        &["~ a.size 8 -> 20"],
    );
    check(
        r#"[{"arn":"x","id":"y","size":8}]"#,
        r#"[{"arn":"?","id":"?","size":9}]"#,
        &["a", "  ~ size 8 -> 9", "  # known after apply: arn, id"],
    );
}

#[test]
fn empty_values_are_shown() {
    check(r#"{"b":null}"#, r#"{"b":[]}"#, &["~ a.b null -> []"]);
    check(r#"{"port":1}"#, r#"{"port":2,"selector":{}}"#, &["a", "  ~ port 1 -> 2", "  + selector {}"]);
    check(r#"{"b":"","c":1}"#, r#"{"c":1}"#, &[r#"- a.b """#]);
    check("[]", r#"[{"selector":{},"unset":null}]"#, &["+ a { selector = {} }"]);
}

#[test]
fn a_change_of_type_is_shown_in_a_list() {
    check(r#"[1,"x"]"#, r#"["1","x"]"#, &[r#"~ a[0] 1 -> "1""#]);
}

#[test]
fn a_long_list_says_which_element_moves() {
    let rules: Vec<String> = (0..20).map(|n| quoted(&format!("rule-{n}"))).collect();
    let mut moved = rules.clone();
    moved.rotate_right(1);
    let list = |items: &[String]| format!("[{}]", items.join(","));
    check(&list(&rules), &list(&moved), &["a", "  [19] moves to [0]", "    rule-19"]);
}

#[test]
fn a_long_line_keeps_every_part_that_changes() {
    let line = |version: &str, host: &str| format!("{version} {0}{host} {0}{version}", "same words here ".repeat(20));
    let shown = |version: &str, host: &str| {
        format!("{version} same words here... same words here {host} same words here... same words here {version}")
    };
    let want = format!("~ a {} -> {}", shown("v1", "good"), shown("v2", "evil"));
    check_text(&line("v1", "good"), &line("v2", "evil"), &[&want]);
}

#[test]
fn the_full_diff_has_what_stays() {
    let before = value(r#"{"list":["x","y"],"same":1,"text":"1\n2\n3\n4\n5\n"}"#);
    let after = value(r#"{"list":["x","z"],"same":1,"text":"1\n2\n3\n4\n6\n"}"#);
    let got = shown(&lines(&subject(&before, &after), &Secrets::default(), Detail::Full));
    let got: Vec<&str> = got.iter().map(|line| line.trim()).collect();
    assert_eq!(got, ["a", "list", "- y", "+ z", "x", "same 1", "text", "1", "2", "3", "4", "- 5", "+ 6"]);
}

#[test]
fn elements_pair_by_name_then_by_likeness() {
    check(
        r#"[{"name":"A","value":"1"},{"name":"B","value":"2"}]"#,
        r#"[{"name":"B","value":"3"},{"name":"C","value":"1"}]"#,
        &["a", "  ~ [B].value 2 -> 3", "  - { name = A, value = 1 }", "  + { name = C, value = 1 }"],
    );
    check(
        r#"[{"cidr":"a","port":22,"protocol":"tcp"},{"cidr":"b","port":80,"protocol":"tcp"}]"#,
        r#"[{"cidr":"c","port":80,"protocol":"tcp"},{"cidr":"a","port":22,"protocol":"tcp"}]"#,
        &["a[0]", "  ~ cidr b -> c", "  # where port = 80, protocol = tcp"],
    );
}

#[test]
fn what_a_text_plan_has_paired_stays_paired() {
    let partial = |json| Value::Map(value(json).as_map().unwrap().clone().with_partial(true));
    let before = Value::list([value(r#"{"keys":["Get"],"who":"a"}"#), partial(r#"{"keys":["Get","List"]}"#)]);
    let after = Value::list([partial(r#"{"keys":["Get"]}"#)]);
    let want = ["a", "  [0].keys", "    - List", "  - { keys = [Get], who = a }"];
    assert_eq!(shown(&lines(&subject(&before, &after), &Secrets::default(), Detail::Compact)), want);
}

#[test]
fn lists_show_only_what_comes_and_goes() {
    check(r#"[".","x","y"]"#, r#"[".","y","z"]"#, &["a", "  - x", "  + z"]);
    check(r#"["x","y"]"#, r#"["y","x"]"#, &["a", "  ~ [x, y] -> [y, x] (only the order changes)"]);
}

#[test]
fn the_part_that_forces_a_replacement_is_marked_and_first() {
    let (before, after) = (value(r#"[{"size":8,"zone":"a"}]"#), value(r#"[{"size":9,"zone":"b"}]"#));
    let paths = [AttrPath::of("a").then(Step::Index(0)).then(Step::Name("zone".into()))];
    let subject = Subject { replace_paths: &paths, ..subject(&before, &after) };
    assert_eq!(
        shown(&lines(&subject, &Secrets::default(), Detail::Compact)),
        ["a", "  ~ zone a -> b !", "  ~ size 8 -> 9"]
    );
}

#[test]
fn long_values_are_cut_around_the_difference() {
    let table = "arn:aws:dynamodb:eu-west-1:123456789012:table/carts";
    check_text(table, &format!("{table}-v2"), &["~ a ...:table/carts -> ...:table/carts-v2"]);
    let (head, tail) = ("é".repeat(500), "ü".repeat(500));
    let cut = |middle: &str| format!("...{}{middle}{}...", "é".repeat(10), "ü".repeat(10));
    check_text(&format!("{head}1{tail}"), &format!("{head}2{tail}"), &[&format!("~ a {} -> {}", cut("1"), cut("2"))]);
}

#[test]
fn json_and_yaml_are_compared_by_structure() {
    check_text(r#"[{"name":"app","image":"v1"}]"#, r#"[ {"image":"v2", "name":"app"} ]"#, &["~ a.image v1 -> v2"]);
    check_text(r#"{"b":null}"#, r#"{"b":[]}"#, &["~ a.b null -> []"]);
    check_text("b:\n  c: 1\n  d: x\n", "b: {d: x, c: 2}\n\ne: yes\n", &["a", "  ~ b.c 1 -> 2", "  + e yes"]);
}

#[test]
fn empty_lists_that_leave_a_document_fold_to_a_line() {
    let padded = r#"{"image": "a", "mounts": [], "ports": []}"#;
    check_text(padded, r#"{"image": "b"}"#, &["a", "  ~ image a -> b", "  # empty, and now left out: mounts, ports"]);
}

#[test]
fn a_changed_yaml_comment_is_not_lost() {
    check_text(
        "#cloud-config\nb: 1\n",
        "b: 2\nc: 3\n",
        &["a", "  - #cloud-config", "  - b: 1", "  + b: 2", "  + c: 3"],
    );
}

#[test]
fn text_is_compared_by_line_with_context() {
    let script = |word: &str| format!("1\n2\n3\n4\n{word}\n6\n7\n8\n");
    let want = ["a", "  # 2 lines unchanged", "  3", "  4", "  - x", "  + y", "  6", "  7", "  8"];
    check_text(&script("x"), &script("y"), &want);
    check_text("b\n c\n", "b\n\tc\n", &["a (whitespace only)", "  b", "  - ·c", "  + →c"]);
    check_text("b\r\nc\r\n", "b\nc\n", &["~ a (the line ends change from CRLF to LF)"]);
}

#[test]
fn base64_and_gzip_are_decoded() {
    let zipped = |text: &str| {
        let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
        encoder.write_all(text.as_bytes()).unwrap();
        STANDARD.encode(encoder.finish().unwrap())
    };
    let want = ["a (decoded from base64 and gzip)", "  #!/bin/sh", "  - echo 1", "  + echo 2"];
    check_text(&zipped("#!/bin/sh\necho 1\n"), &zipped("#!/bin/sh\necho 2\n"), &want);
    let bomb = zipped(&" ".repeat(2 << 20));
    let lines = lines(&subject(Value::null(), &bomb.as_str().into()), &Secrets::default(), Detail::Compact);
    assert!(matches!(lines.as_slice(), [DiffLine { note: None, .. }]));
}

#[test]
fn a_secret_that_decoding_uncovers_stays_hidden() {
    let mut secrets = Secrets::default();
    secrets.add("first-secret-line\nsecond-secret-line");
    let script = STANDARD.encode("#!/bin/sh\ncat <<E\nfirst-secret-line\nsecond-secret-line\nE\n");
    let json = r#"{"key":"first-secret-line\u000asecond-secret-line"}"#;
    for encoded in [script.as_str(), json] {
        let text = shown(&lines(&subject(Value::null(), &encoded.into()), &secrets, Detail::Compact)).concat();
        assert!(text.contains("(sensitive value)") && !text.contains("secret-line"), "{text}");
    }
}

const POLICY: &str = r#"{"Version":"2012-10-17","Statement":[
    {"Sid":"Read","Effect":"Allow","Action":["s3:GetObject","s3:ListBucket"],"Resource":"*"},
    {"Effect":"Deny","Action":"s3:DeleteObject","Resource":"*"}]}"#;

#[test]
fn policies_are_compared_by_statement() {
    let narrower = POLICY.replace(r#"["s3:GetObject","s3:ListBucket"]"#, r#""S3:getobject""#);
    check_text(POLICY, &narrower, &["a", "  - Read  Action s3:ListBucket", "  # 1 statement unchanged"]);
    let created = [
        "+ a",
        "  + Allow  Read",
        "    + Action s3:GetObject, s3:ListBucket",
        "    + Resource *",
        "  + Deny",
        "    + Action s3:DeleteObject",
        "    + Resource *",
    ];
    check("null", &quoted(POLICY), &created);
}

#[test]
fn only_spelling_needs_proof() {
    let reordered = POLICY.replace(r#""s3:GetObject","s3:ListBucket""#, r#""s3:ListBucket","s3:GetObject""#);
    assert_eq!(spelling(POLICY, &reordered), Some("the order and spelling of its statements"));
    assert_eq!(spelling(r#"{"a":1,"b":2}"#, r#"{ "b": 2, "a": 1 }"#), Some("the layout of its JSON"));
    assert_eq!(spelling("a: x\nb: [1]\n", "\"a\": \"x\"\n\"b\":\n- 1\n"), Some("the layout of its YAML"));
    let (line, more) = ("QUJD".repeat(16), "REVG".repeat(16));
    assert_eq!(spelling(&format!("{line}{more}"), &format!("{line}\n{more}\n")), Some("the line breaks in its base64"));
    for (before, after) in [
        ("[1,2]", "[2,1]"),
        ("x", "x\n"),
        ("a: yes\nb: 1\n", "a: \"yes\"\nb: 1\n"),
        ("a: 1.10\nb: 1\n", "a: 1.1\nb: 1\n"),
        (r#"{"a":"(sensitive value)"}"#, r#"{"a": "(sensitive value)"}"#),
    ] {
        assert_eq!(spelling(before, after), None, "{before}");
    }
}

#[test]
fn huge_values_are_shown_whole() {
    let text = |prefix: &str| (0..50_000).map(|n| format!("{prefix}{n}\n")).collect::<String>().into();
    let list = |from: i64| Value::list((from..from + 20_000).map(|n| Value::map([("port", n.into())])));
    for (before, after) in [(text("a"), text("b")), (list(0), list(20_000))] {
        let lines = lines(&subject(&before, &after), &Secrets::default(), Detail::Compact);
        let last = lines.last().and_then(|line| line.after.as_deref()).unwrap();
        assert!(lines.len() > 40_000 && (last == "b49999" || last == "{ port = 39999 }"), "{last}");
    }
}
