//! How AWS evaluates policies: accounts, Denies, principals, versions and organization policies.

use serde_json::{Value as Json, json};

use super::check;

const APP: &str = "arn:aws:iam::111111111111:role/app";
const ROLE: &str = r#"= aws_iam_role.app {"name":"app","arn":"arn:aws:iam::111111111111:role/app"}"#;

fn policy(statements: Json) -> String {
    json!({"Version": "2012-10-17", "Statement": statements}).to_string()
}

fn allow(action: &str, resource: &str) -> Json {
    json!({"Effect": "Allow", "Action": action, "Resource": resource})
}

fn deny(action: &str, resource: &str) -> Json {
    json!({"Effect": "Deny", "Action": action, "Resource": resource})
}

fn with(mut statement: Json, element: &str, value: Json) -> Json {
    statement[element] = value;
    statement
}

fn without(mut statement: Json, element: &str) -> Json {
    statement.as_object_mut().unwrap().remove(element);
    statement
}

fn to(principal: &str, statement: Json) -> Json {
    with(statement, "Principal", json!({"AWS": principal}))
}

fn edit(address: &str, object: Json, attribute: &str, before: String, after: String) -> String {
    format!("~ {address} {} {}\n", with(object, attribute, before.into()), json!({attribute: after}))
}

fn inline_text(before: String, after: String) -> String {
    format!("{ROLE}\n{}", edit("aws_iam_role_policy.p", json!({"role": "app", "name": "p"}), "policy", before, after))
}

fn inline(before: Json, after: Json) -> String {
    inline_text(policy(before), policy(after))
}

fn bucket(before: Json, after: Json) -> String {
    edit("aws_s3_bucket_policy.p", json!({"bucket": "b"}), "policy", policy(before), policy(after))
}

fn trust(before: Json, after: Json) -> String {
    let statement = |principal| policy(json!({"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": principal}));
    edit("aws_iam_role.r", json!({"name": "r"}), "assume_role_policy", statement(before), statement(after))
}

fn own_policy(statements: Json) -> String {
    format!("= aws_iam_role_policy.own {}\n", json!({"role": "app", "name": "own", "policy": policy(statements)}))
}

#[test]
fn an_empty_list_matches_nothing() {
    let read = allow("s3:GetObject", "b");
    for (element, empty) in
        [("Resource", json!([])), ("Action", json!([])), ("Condition", json!({"ForAnyValue:StringEquals": {"k": []}}))]
    {
        check(&inline(read.clone(), with(read.clone(), element, empty)), &["- app: s3:GetObject on b"]);
    }
    for nobody in [json!({"AWS": []}), json!({})] {
        let plan = bucket(to("222222222222", read.clone()), with(read.clone(), "Principal", nobody));
        check(&plan, &["- 222222222222: s3:GetObject on b"]);
    }
    check(&inline(read.clone(), with(read, "Condition", json!({"StringEquals": {}}))), &[]);
}

#[test]
fn an_empty_list_of_exceptions_is_not_analysed() {
    let all_but = |except: Json| json!({"Effect": "Allow", "Action": "a:b", "NotResource": except});
    check(
        &inline(allow("a:b", "*"), all_but(json!([]))),
        &[
            "? app: a:b on *",
            "p: a statement has an empty `NotAction`, `NotResource` or `NotPrincipal`, which may match all or nothing",
        ],
    );
}

#[test]
fn a_missing_element_opens_nothing() {
    let read = allow("s3:GetObject", "b");
    check(
        &inline(read.clone(), without(read.clone(), "Resource")),
        &["- app: s3:GetObject on b", "p: a statement has no `Resource`, which AWS refuses"],
    );
    check(
        &bucket(to("222222222222", read.clone()), read),
        &["- 222222222222: s3:GetObject on b", "p: a statement has no `Principal`, which AWS refuses"],
    );
}

#[test]
fn variables_need_the_current_version() {
    let home = allow("s3:GetObject", "b/${aws:username}/*");
    let plain = "app: s3:GetObject on b/${aws:username}/* (plain text without Version 2012-10-17)";
    let old = json!({"Version": "2008-10-17", "Statement": home}).to_string();
    let absent = json!({"Statement": home}).to_string();
    for other in [&old, &absent] {
        let variable = "app: s3:GetObject on b/${aws:username}/*";
        check(&inline_text(policy(home.clone()), other.clone()), &[&format!("- {variable}"), &format!("+ {plain}")]);
        check(&inline_text(other.clone(), policy(home.clone())), &[&format!("- {plain}"), &format!("+ {variable}")]);
    }
    check(&inline_text(old, absent), &[]);
    check(&inline_text(policy(allow("a:b", "b")), json!({"Statement": allow("a:b", "b")}).to_string()), &[]);
}

#[test]
fn one_type_of_principal_never_matches_another() {
    let refused = "a principal has a wildcard in its name or the wrong type, which AWS refuses";
    let provider = "arn:aws:iam::111111111111:oidc-provider/id";
    check(
        &trust(json!({"Federated": provider}), json!({"AWS": provider})),
        &[&format!("- {provider}!: sts:AssumeRole on role r"), &format!("r: {refused}")],
    );
    check(
        &trust(json!({"Service": "ec2.amazonaws.com"}), json!({"AWS": "*"})),
        &["- ec2.amazonaws.com: sts:AssumeRole on role r", "+ *!: sts:AssumeRole on role r Anyone"],
    );
    check(&trust(json!({"AWS": "222222222222"}), json!({"AWS": "arn:aws:iam::222222222222:root"})), &[]);
    check(
        &trust(json!({"AWS": APP}), json!({"AWS": format!("{APP}*")})),
        &[&format!("- {APP}!: sts:AssumeRole on role r"), &format!("r: {refused}")],
    );
    let service = with(allow("s3:GetObject", "b"), "Principal", json!({"Service": "logs.amazonaws.com"}));
    check(&bucket(service, to("*", allow("s3:GetObject", "b"))), &["+ *!: s3:GetObject on b Anyone"]);
}

#[test]
fn an_account_takes_in_its_roles_only_in_a_deny() {
    let plan = bucket(to(APP, allow("a:b", "b")), to("111111111111", allow("a:b", "b")));
    check(&plan, &[&format!("? {APP}!: a:b on b"), "+ 111111111111: a:b on b"]);
    check(&format!("{ROLE}\n{plan}"), &[&format!("- {APP}: a:b on b"), "+ 111111111111: a:b on b"]);
    check(&bucket(to(APP, deny("a:b", "b")), to("111111111111", deny("a:b", "b"))), &["- 111111111111: a:b on b"]);
}

#[test]
fn a_callers_own_policy_counts_only_where_it_is_proved_to() {
    let plan = |account: &str, role: &str, own: Json| {
        let arn = format!("arn:aws:sqs:eu:{account}:q");
        let queue = json!({"url": "u", "arn": arn});
        let queue = edit("aws_sqs_queue.q", queue, "policy", policy(to(APP, allow("a:b", "*"))), policy(json!([])));
        format!("{role}\n{}{queue}", own_policy(own))
    };
    let lost = format!("- {APP}: a:b on queue u");
    let in_doubt = format!("? {APP}: a:b on queue u");
    let own = allow("a:b", "arn:aws:sqs:eu:*:q");
    check(&plan("111111111111", ROLE, own.clone()), &[]);
    check(&plan("222222222222", ROLE, own.clone()), &[&lost]);
    check(&plan("111111111111", ROLE, with(own.clone(), "Condition", json!({"Bool": {"k": true}}))), &[&lost]);
    let sometimes = with(deny("a:*", "*"), "Condition", json!({"Bool": {"k": true}}));
    check(&plan("111111111111", ROLE, json!([own, sometimes])), &[&in_doubt]);

    let bounded = ROLE.replace('}', r#","permissions_boundary":"B"}"#);
    check(&plan("111111111111", &bounded, own.clone()), &[&in_doubt]);
    let boundary = json!({"arn": "B", "policy": policy(allow("a:*", "*"))});
    check(&plan("111111111111", &format!("{bounded}\n= aws_iam_policy.b {boundary}"), own), &[]);
}

#[test]
fn a_bucket_among_several_accounts_is_not_taken_for_the_callers() {
    let other = r#"= aws_iam_role.other {"name":"other","arn":"arn:aws:iam::222222222222:role/other"}"#;
    let rest = own_policy(allow("a:b", "b")) + &bucket(to(APP, allow("a:b", "b")), json!([]));
    check(&format!("{ROLE}\n{rest}"), &[]);
    check(&format!("{ROLE}\n{other}\n{rest}"), &[&format!("? {APP}: a:b on b")]);
}

#[test]
fn a_deny_changes_only_what_is_allowed() {
    let read = allow("s3:GetObject", "b/*");
    let guarded = json!([read, deny("*", "b/secret")]);
    check(&inline(guarded.clone(), read.clone()), &["+ app: s3:GetObject on b/secret"]);
    check(&inline(read.clone(), guarded), &["- app: s3:GetObject on b/secret"]);

    let unrelated = json!([read, deny("iam:*", "*")]);
    check(&inline(unrelated.clone(), read.clone()), &[]);
    check(&inline(read.clone(), unrelated.clone()), &[]);
    let managed = r#"= aws_iam_role_policy_attachment.a {"role":"app","policy_arn":"arn:aws:iam::aws:policy/X"}"#;
    check(&(inline(unrelated.clone(), read.clone()) + managed), &["+ app: iam:* on *"]);
    check(&(inline(read, unrelated) + managed), &["? app: iam:* on *"]);
}

#[test]
fn a_wider_condition_in_a_deny_is_a_loss() {
    let older_than = |age: u32| {
        json!([allow("a:b", "*"), with(deny("a:b", "*"), "Condition", json!({"NumericGreaterThan": {"age": age}}))])
    };
    check(&inline(older_than(9), older_than(5)), &["- app: a:b on * when age NumericGreaterThan 5"]);
    check(&inline(older_than(5), older_than(9)), &["+ app: a:b on * when age NumericGreaterThan 5"]);
}

#[test]
fn whoever_leaves_a_group_gains_nothing_by_its_deny() {
    let guard = json!({"group": "staff", "name": "mfa", "policy": policy(deny("*", "*"))});
    let plan = format!(
        r#"= aws_iam_user.u {{"name":"u"}}
           = aws_iam_group.g {{"name":"staff"}}
           = aws_iam_group_policy.p {guard}
           - aws_iam_user_group_membership.m {{"user":"u","groups":["staff"]}}"#
    );
    check(&plan, &["- u: staff"]);
    let own = json!({"user": "u", "name": "own", "policy": policy(allow("a:b", "*"))});
    check(&format!("{plan}\n= aws_iam_user_policy.own {own}"), &["- u: staff", "+ u: a:b on * via group staff"]);
}

#[test]
fn an_unknown_policy_lifts_no_deny() {
    let plan = edit(
        "aws_s3_bucket_policy.p",
        json!({"bucket": "b"}),
        "policy",
        policy(to("*", deny("s3:*", "b"))),
        "?".into(),
    );
    check(&plan, &["p: the new resource policy is not known until apply"]);
}

#[test]
fn a_boundary_is_compared_with_the_one_that_it_replaces() {
    let plan = |old: Json, new: Json| {
        format!(
            "= aws_iam_policy.a {}\n= aws_iam_policy.b {}\n{}",
            json!({"arn": "A", "policy": policy(old)}),
            json!({"arn": "B", "policy": policy(new)}),
            edit("aws_iam_user.u", json!({"name": "u"}), "permissions_boundary", "A".into(), "B".into())
        )
    };
    check(&plan(allow("a:b", "*"), allow("a:b", "*")), &[]);
    check(&plan(allow("a:b", "*"), allow("a:*", "*")), &["+ u: A"]);
    check(&plan(allow("a:*", "*"), json!([allow("a:*", "*"), deny("a:b", "*")])), &["? u: B"]);
}

#[test]
fn a_deleted_role_that_is_left_as_an_id_loses_nothing() {
    let plan = trust(json!({"AWS": "AROA1234567890EXAMPLE"}), json!({"AWS": APP}));
    check(&format!("{ROLE}\n{plan}"), &[&format!("+ {APP}: sts:AssumeRole on role r")]);
}

#[test]
fn a_trust_policy_tells_the_two_stars_apart() {
    let refused = r#"r: a trust policy takes `{"AWS": "*"}`, and AWS may refuse `"Principal": "*"`"#;
    check(&trust(json!({"AWS": "*"}), json!("*")), &[refused]);
}

fn attachment(sign: &str, id: &str) -> String {
    format!("{sign} aws_organizations_policy_attachment.{id} {}\n", json!({"policy_id": id, "target_id": "ou"}))
}

fn organization_policy(id: &str, kind: &str, statements: Json) -> String {
    format!(
        "= aws_organizations_policy.{id} {}\n",
        json!({"id": id, "name": "n", "type": kind, "content": policy(statements)})
    )
}

#[test]
fn service_control_policies_add_up() {
    let scp = |statements| organization_policy("p", "SERVICE_CONTROL_POLICY", statements);
    let full = |sign| attachment(sign, "p-FullAWSAccess");
    let s3_only = scp(allow("s3:*", "*"));
    check(&(s3_only.clone() + &attachment("=", "p") + &full("-")), &["? ou!: p-FullAWSAccess"]);
    check(&(s3_only.clone() + &attachment("=", "p") + &full("+")), &["+ ou!: p-FullAWSAccess"]);
    check(&(s3_only.clone() + &attachment("-", "p") + &full("=")), &[]);
    check(&(s3_only + &attachment("+", "p") + &full("=")), &[]);

    let guard = scp(deny("a:b", "*"));
    check(&(guard.clone() + &attachment("+", "p")), &["? ou!: a:b on * via service control policy n (p)"]);
    check(&(guard + &attachment("-", "p")), &["+ ou!: a:b on * via service control policy n (p)"]);
}

#[test]
fn an_edited_organization_policy_is_compared_with_the_others_there() {
    let object = json!({"id": "p", "name": "n", "type": "SERVICE_CONTROL_POLICY"});
    let edited = edit("aws_organizations_policy.p", object, "content", policy(allow("a:b", "*")), policy(json!([])));
    check(&edited, &["? holders of policy n (p): a:b on *"]);
    let attached = edited + &attachment("=", "p");
    check(&attached, &["? ou!: a:b on * via service control policy n (p)"]);
    check(&(attached + &attachment("=", "p-FullAWSAccess")), &[]);
}

#[test]
fn the_type_of_an_organization_policy_decides() {
    check(&(organization_policy("p", "TAG_POLICY", json!([])) + &attachment("+", "p")), &[]);
    check(&(organization_policy("p", "BACKUP_POLICY", json!([])) + &attachment("-", "p")), &[]);
    let rcp = organization_policy("p", "RESOURCE_CONTROL_POLICY", with(deny("a:b", "*"), "Principal", "*".into()));
    check(&(rcp + &attachment("+", "p")), &["? ou!: a:b on * via resource control policy n (p)"]);
    check(&attachment("-", "p"), &["? ou!: p", "p: the plan does not show what the policy allows and denies"]);
}

#[test]
fn a_replaced_role_loses_what_names_its_arn() {
    let replaced = format!("-/+ aws_iam_role.app {} {{}}\n", json!({"name": "app", "arn": APP}));
    let named = to(APP, allow("a:b", "b"));
    let object = json!({"bucket": "b", "policy": policy(named.clone())});
    check(&format!("{replaced}= aws_s3_bucket_policy.p {object}"), &[&format!("- {APP}: a:b on b")]);
    check(&format!("{ROLE}\n= aws_s3_bucket_policy.p {object}\n- aws_iam_role.other {{\"name\":\"other\"}}"), &[]);
    check(&format!("{replaced}-/+ aws_s3_bucket_policy.p {object} {{}}"), &[&format!("? {APP}: a:b on b")]);

    let by_condition = with(to("*", allow("a:b", "b")), "Condition", json!({"ArnEquals": {"aws:PrincipalArn": APP}}));
    check(
        &format!("{replaced}= aws_s3_bucket_policy.p {}", json!({"bucket": "b", "policy": policy(by_condition)})),
        &[],
    );

    let permission = json!({"statement_id": "s", "function_name": "f", "action": "lambda:Invoke", "principal": APP});
    check(&format!("{replaced}= aws_lambda_permission.p {permission}"), &[&format!("- {APP}: lambda:Invoke on f")]);
}

#[test]
fn a_deny_no_longer_spares_a_replaced_role() {
    let deny = json!({"Effect": "Deny", "NotPrincipal": {"AWS": APP}, "Action": "a:b", "Resource": "b"});
    let role = json!({"name": "app", "arn": APP});
    check(
        &format!(
            "-/+ aws_iam_role.app {role} {{}}\n= aws_s3_bucket_policy.p {}",
            json!({"bucket": "b", "policy": policy(deny)})
        ),
        &["app: it gets a new unique id, so the `NotPrincipal` on bucket b no longer means it"],
    );
}

#[test]
fn a_policy_that_text_hides_may_name_a_replaced_role() {
    let text = format!(
        r#"aws_s3_bucket_policy.p: Refreshing state... [id=b]

Terraform will perform the following actions:

  # aws_iam_role.app is tainted, so must be replaced
-/+ resource "aws_iam_role" "app" {{
      ~ arn  = "{APP}" -> (known after apply)
      ~ id   = "app" -> (known after apply)
        name = "app"
    }}

Plan: 1 to add, 0 to change, 1 to destroy.
"#
    );
    let model = crate::plan::read(text, &mut crate::value::Secrets::default()).unwrap().remove(0);
    super::check_model(
        &model,
        &[
            "app: it gets a new unique id, and policies that the input hides, as in `aws_s3_bucket_policy.p`, may name it",
        ],
    );
}
