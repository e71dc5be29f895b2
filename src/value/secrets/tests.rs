use super::spellings::{from_base64, to_base64};
use super::*;

fn secrets(plain: &[&str]) -> Secrets {
    let mut secrets = Secrets::default();
    plain.iter().for_each(|text| secrets.add(text));
    secrets
}

#[track_caller]
fn check(plain: &[&str], text: &str, want: &str) {
    assert_eq!(secrets(plain).redact(text), want.replace('█', "(sensitive value)"));
}

#[test]
fn hides_copies_in_every_spelling() {
    check(&["hunter2!"], "xhunter2!y and hunter2%21", "x█y and █");
    check(&["a\"b<c>d"], r#"{"p":"a\"b\u003cc\u003ed","q":"a\"b<c>d"}"#, r#"{"p":"█","q":"█"}"#);
    check(&["s3cr3t-value\n"], "s3cr3t-value", "█");
    check(&["abc12345", "12345xyz"], "<abc12345xyz>", "<█>");
    for prefix in ["", "a", "ab"] {
        let encoded = format!("auth: {}", to_base64(&format!("{prefix}correct-horse-9 and more")));
        assert!(secrets(&["correct-horse-9"]).redact(&encoded).contains("(sensitive value)"));
    }
}

#[test]
fn finds_a_secret_of_any_length_at_any_place() {
    for secret in (6..=20).map(|length| &"k3Y_9q-Zt0w8L2mN5vXc"[..length]) {
        for (before, after) in
            (0..20).flat_map(|before| (0..10).map(move |after| (" ".repeat(before), " ".repeat(after))))
        {
            check(&[secret], &format!("{before}{secret}{after}"), &format!("{before}█{after}"));
        }
    }
}

#[test]
fn hides_a_copy_on_either_side_of_a_change() {
    let copies = secrets(&["first-secret"]).copies();
    let objects = ["null", r#"{"a":"x"}"#, r#"{"a":"first-secret"}"#, r#"{"a":"x","b":[{"first-secret":1}]}"#];
    let objects = objects.map(|json| Value::from_json(json).unwrap());
    for (old, new) in objects.iter().flat_map(|old| objects.iter().map(move |new| (old, new))) {
        let (mut before, mut after) = (old.clone(), new.clone());
        copies.hide_both(&mut before, &mut after);
        assert_eq!([before, after], [old, new].map(|object| copies.hide(object.clone())));
    }
}

#[test]
fn short_and_common_secrets_do_not_shred_the_report() {
    check(&["1", "true", "Allow"], "1 to add, true, Allow", "1 to add, true, Allow");
    check(&["admin"], r#"aws_iam_role.admin admin-role "admin" //admin:"#, r#"aws_iam_role.admin admin-role "█" //█:"#);
}

#[test]
fn a_sensitive_document_spreads_only_what_could_be_secret() {
    let policy = r#"{"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"sts:AssumeRole",
        "Principal":{"AWS":"arn:aws:iam::1:root"},"Condition":{"StringEquals":{"sts:ExternalId":"tiger"}}}]}"#;
    let public = "2012-10-17 Allow sts:AssumeRole arn:aws:iam::1:root";
    check(&[policy], &format!("{public} tiger"), &format!("{public} █"));
    check(&[r#"{"engine":"postgres","key":"k-81f2a7"}"#], "postgres k-81f2a7", "postgres █");
}

#[test]
fn different_secrets_stay_different_inside_strings() {
    let mut secrets = secrets(&["first-secret", "second-secret"]);
    let copies = secrets.copies();
    let hide = |text: &str| copies.hide(text.into());
    assert_eq!(hide("first-secret"), secrets.conceal(&"first-secret".into()));
    assert_ne!(hide("a first-secret"), hide("a second-secret"));
    assert_eq!(secrets.redact(hide("a first-secret").as_str().unwrap()), "a (sensitive value)");
    let script = from_base64(hide(&to_base64("export KEY=first-secret\n")).as_str().unwrap()).unwrap();
    assert_eq!(Secrets::default().redact(&script), "export KEY=(sensitive value)\n");
}

#[test]
fn hides_keys_numbers_and_whole_collections() {
    let mut secrets = secrets(&["first-secret", "4321"]);
    let value = |json| Value::from_json(json).unwrap();
    secrets.conceal(&value(r#"["tiger"]"#));
    let hidden = secrets.copies().hide(value(r#"{"a":{"first-secret":1},"b":4321,"c":["tiger"]}"#));
    let want = r#"{"a":{"█":1},"b":"█","c":"█"}"#.replace('█', "(sensitive value)");
    assert_eq!(Secrets::default().redact(&hidden.to_json()), want);
}

#[test]
fn a_text_made_to_be_slow_is_hidden_whole() {
    let needles: Vec<String> = (10..400).map(|length| format!("{}b{}", "a".repeat(length), "a".repeat(4))).collect();
    check(&needles.iter().map(String::as_str).collect::<Vec<_>>(), &"a".repeat(100_000), "█");
}
