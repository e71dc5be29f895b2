use super::*;
use crate::model::{Drift, PlanFormat};

#[track_caller]
fn check_body(body: &str, want: &str) -> Model {
    let model =
        read_one(&format!("  # a_b.c will be updated in-place\n  ~ resource \"a_b\" \"c\" {{\n{body}\n    }}\n"));
    assert_eq!(changes(&model), [format!("a_b.c Update: {want}")]);
    model
}

fn forcing(model: &Model, address: &str) -> Vec<String> {
    planned(model, address).replace_paths.iter().map(ToString::to_string).collect()
}

#[test]
fn hidden_is_not_null() {
    check_body(
        "+ new = 1\n- old = 2 -> null\n# (3 unchanged attributes hidden)",
        "{ new = null, old = 2, ... } -> { new = 1, old = null, ... }",
    );
    check_body(
        "~ a = [\n# (2 unchanged elements hidden)\n+ 3,\n]",
        "{ a = [(unchanged), (unchanged)] } -> { a = [(unchanged), (unchanged), 3] }",
    );
    check_body(
        "- rule {\n- n = 1\n}\n# (4 unchanged blocks hidden)",
        "{ rule = [{ n = 1 }, (unchanged)], ... } -> { rule = [(unchanged)], ... }",
    );
}

#[test]
fn json_is_a_string_only_when_it_is_whole() {
    check_body("~ p = jsonencode(\n~ {\n~ a = 1 -> 2\n}\n)", r#"{ p = "{\"a\":1}" } -> { p = "{\"a\":2}" }"#);
    let hidden = "~ p = jsonencode(\n~ {\n~ a = 1 -> 2\n# (1 unchanged attribute hidden)\n}\n)";
    check_body(hidden, "{ p = jsonencode({ a = 1, ... }) } -> { p = jsonencode({ a = 2, ... }) }");
}

#[test]
fn a_sensitive_value_changes_unless_the_text_says_otherwise() {
    let body = "~ a = (sensitive)\n# Warning: this attribute value will be marked as sensitive and will not\n\
        # display in UI output after applying this change. The value is unchanged.\n~ b = (sensitive value)\n\
        ~ set {\n# At least one attribute in this block is (or was) sensitive,\n# so its contents will not be displayed.\n}";
    let all = "{ a = (sensitive value), b = (sensitive value), set = [(sensitive value)] }";
    let model = check_body(body, &format!("{all} -> {all}"));
    let change = planned(&model, "a_b.c");
    assert_eq!(["a", "b", "set"].map(|name| change.before.get(name) == change.after.get(name)), [false, true, false]);
    assert!(unread(&model).is_empty());
}

#[test]
fn replacement_paths_stop_where_a_plan_can_point() {
    let body = "~ net {\n~ id = 1 -> 2 # forces replacement\n}\n+ disk { # forces replacement\n+ gb = 1 # forces replacement\n}\n\
        ~ doc = jsonencode(\n~ [\n~ 1 -> 2,\n] # forces replacement\n)";
    let model = read_one(&format!("# a_b.c must be replaced\n-/+ resource \"a_b\" \"c\" {{\n{body}\n}}"));
    assert_eq!(forcing(&model, "a_b.c"), ["net[0].id", "disk", "doc"]);
}

#[test]
fn lines_that_are_not_understood_are_passed_on() {
    let model = check_body(
        "~ a = ???\n... cut ...\n~ b = 1 -> 2\nodd one (\ninside\n)",
        "{ a = (unknown), b = 1, ... } -> { a = (unknown), b = 2, ... }",
    );
    assert_eq!(unread(&model), ["~ a = ???", "... cut ...", "odd one (", "inside", ")"]);
    assert_eq!(unread(&read_one("hello\n# a_b.c will be destroyed\nbye")), ["hello", "bye"]);
}

#[test]
fn a_fragment_is_read_but_is_not_complete() {
    let resource = "  # a_b.c will be created\n  + resource \"a_b\" \"c\" {\n      + n = 1\n";
    let header = "Terraform will perform the following actions:\n";
    let counts = |add| format!("    }}\nPlan: {add} to add, 0 to change, 0 to destroy.\n");
    for (text, complete, cut_short) in [
        (format!("{header}{resource}{}", counts(1)), true, false),
        (format!("{header}{resource}{}", counts(2)), false, false),
        (format!("{resource}{}", counts(1)), false, false),
        (resource.into(), false, false),
        (format!("{header}{resource}"), false, true),
        ("a_b.c: Refreshing state... [id=1]\n".into(), false, true),
        ("No changes. Your infrastructure matches the configuration.\n".into(), true, false),
    ] {
        let model = read_one(&text);
        assert_eq!((info(&model).is_complete(), info(&model).is_cut_short()), (complete, cut_short), "{text}");
    }
    assert_eq!(changes(&read_one("+ resource \"a_b\" \"c\" {\n+ n = 1\n}")), ["a_b.c Create: null -> { n = 1 }"]);
}

#[test]
fn refresh_lines_give_ids_and_show_what_was_deleted_outside() {
    let model = read_one(
        "data.a_b.d: Reading...\ndata.a_b.d: Read complete after 0s [id=7]\na_b.c[\"x: y\"]: Refreshing state... [id=a]b]\n\
         a_b.gone: Refreshing state... [id=2]\n# a_b.gone will be created\n+ resource \"a_b\" \"gone\" {}",
    );
    assert_eq!(planned(&model, "data.a_b.d").after.to_string(), r#"{ id = "7", ... }"#);
    assert_eq!(planned(&model, "a_b.c[\"x: y\"]").before.to_string(), r#"{ id = "a]b", ... }"#);
    assert!(matches!(planned(&model, "a_b.gone").drift, Some(Drift::Deleted { .. })));
}

#[test]
fn flat_attributes_are_nested_again() {
    let model = read_one(
        r#"
-/+ module.m.aws_security_group.web.1 (new resource required)
      id:                          "sg-1" => <computed> (forces new resource)
      ingress.#:                   "2" => "1"
      ingress.11.cidr_blocks.#:    "1" => "0"
      ingress.11.cidr_blocks.0:    "10.0.0.0/8" => ""
      ingress.11.port:             "80" => "0"
      ingress.22.port:             "443" => "443"
      policy:                      "${aws:username}" => "arn:${aws_x.y.arn}"
      secret:                      <sensitive> => <sensitive> (attribute changed)
      tags.%:                      "2" => "3"
      tags.kubernetes.io/role: x:  "" => "a: \"b\"" (forces new resource)

  - aws_iam_user.old
"#,
    );
    let before = r#"{ id = "sg-1", ingress = [{ cidr_blocks = ["10.0.0.0/8"], port = "80", ... }, { port = "443", ... }], policy = "${aws:username}", secret = (sensitive value), tags = { kubernetes.io/role: x = null, ... }, ... }"#;
    let after = r#"{ id = (known after apply), ingress = [{ port = "443", ... }], policy = (known after apply), secret = (sensitive value), tags = { kubernetes.io/role: x = "a: \"b\"", ... }, ... }"#;
    let address = "module.m.aws_security_group.web[1]";
    let web = planned(&model, address);
    assert_eq!((web.before.to_string(), web.after.to_string()), (before.into(), after.into()));
    assert_eq!(forcing(&model, address), [r#"tags["kubernetes.io/role: x"]"#]);
    assert_eq!(changes(&model)[1], "aws_iam_user.old Delete: { ... } -> null");
    assert_eq!(info(&model).format, PlanFormat::LegacyText);
}

#[test]
fn diagnostics_read_the_same_however_they_are_pasted() {
    let plain =
        "Error: Invalid index\n\n  on modules\\a\\main.tf line 9, in locals:\n   9: a = b[1]\n\nThe key is wrong.\n";
    let boxed = format!("╷\n{}╵\n", plain.lines().map(|line| format!("│ {line}\n")).collect::<String>());
    let flat: String = plain.lines().map(|line| format!("{}\n", line.trim())).collect();
    let garbled = boxed.replace('│', "Γöé").replace('╷', "Γò╖").replace('╵', "Γò╡");
    for text in [plain, &boxed, &boxed.replace(['╷', '╵'], ""), &flat, &garbled] {
        let model = read_one(&format!("Warning: First\n\nbody\n{text}"));
        let [warning, error] = info(&model).diagnostics.as_slice() else { panic!("{text}") };
        assert_eq!((warning.is_error, warning.body.last().unwrap().as_str()), (false, "body"));
        assert_eq!((error.summary.as_str(), error.file.as_deref()), ("Invalid index", Some("modules/a/main.tf")));
        assert_eq!((error.line, error.context.as_deref(), error.body.len()), (Some(9), Some("locals"), 5));
        assert!(info(&model).has_failed() && unread(&model).is_empty());
    }
}

#[test]
fn what_providers_call_sensitive_is_hidden_with_its_copies() {
    let text = "  + aws_db_instance.main\n      password: \"first-secret\"\n      note: \"is first-secret\"\n\n\
        api_token = \"second-secret\"\nError: Bad\n  3: password = \"third-secret\"\n  4: token = var.token";
    let mut secrets = Secrets::default();
    let model = read(text, &mut secrets).unwrap().remove(0);
    assert!(!format!("{model:?}").contains("-secret"));
    assert_eq!(info(&model).diagnostics[0].body[1], "  4: token = var.token");
    assert_eq!(secrets.redact("third-secret"), "(sensitive value)");
    assert!(!format!("{:?}", read_one(&fixture("tests/plans/shapes/1.15.txt"))).contains("planted-secret"));
}

#[test]
fn deep_nesting_is_refused() {
    for opener in ["{\n+ a = ", "[\n", "jsonencode(\n", "jsonencode("] {
        let text = format!("+ resource \"a_b\" \"c\" {{\n+ a = {}", opener.repeat(300));
        let reader = std::thread::Builder::new().stack_size(64 << 20).spawn(move || read_all(&text).err());
        assert_eq!(reader.unwrap().join().unwrap(), Some(ReadError::BadValue), "{opener}");
    }
}
