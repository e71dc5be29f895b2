//! Rewrites in which the old and the new form only look alike.

use crate::analysis::RuleId;
use crate::analysis::ownership::tests::expand;
use crate::fix::harness::{check, check_all};

/// What the harness shows, with each run of spaces as one.
fn fixed(config: &str) -> String {
    squeezed(&check(&[("main.tf", &expand(config))]))
}

fn fixed_for(rule: RuleId, config: &str) -> String {
    squeezed(&check_all(&[("main.tf", &expand(config))], None, Some(rule)))
}

fn squeezed(shown: &str) -> String {
    shown.lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[track_caller]
fn assert_shows(shown: &str, level: &str, lines: &[&str]) {
    assert!(shown.starts_with(&format!("{level}:")), "{shown}");
    for line in lines {
        assert!(shown.contains(line), "no `{line}` in:\n{shown}");
    }
}

const GROUP: &str =
    r#"aws_security_group.g { name = "g"; ingress { protocol = "tcp"; from_port = 1; to_port = 1; self = true } }"#;

fn with_rule(arguments: &str) -> String {
    let rule =
        format!("aws_vpc_security_group_ingress_rule.r {{ security_group_id = aws_security_group.g.id; {arguments} }}");
    fixed(&format!("variable \"p\" {{ default = \"tcp\" }}\n{GROUP}\n{rule}"))
}

#[test]
fn an_inline_rule_gets_the_ports_that_mean_the_same() {
    for (arguments, from, to) in [
        (r#"ip_protocol = "-1"; from_port = -1; to_port = -1"#, 0, 0),
        (r#"ip_protocol = -1"#, 0, 0),
        (r#"ip_protocol = "ALL"; from_port = 0; to_port = 65535"#, 0, 0),
        (r#"ip_protocol = "50"; from_port = 0; to_port = 65535"#, 0, 0),
        (r#"ip_protocol = "icmpv6"; from_port = -1; to_port = -1"#, -1, -1),
        (r#"ip_protocol = "icmp"; from_port = 8; to_port = -1"#, 8, -1),
    ] {
        let shown = with_rule(&format!("{arguments}; cidr_ipv6 = \"::/0\""));
        assert_shows(&shown, "safe", &[&format!("+ from_port = {from}\n"), &format!("+ to_port = {to}\n")]);
    }
}

#[test]
fn a_rule_for_every_icmpv6_type_stays_one() {
    for protocol in ["icmpv6", "58"] {
        let shown = with_rule(&format!("ip_protocol = \"{protocol}\"; cidr_ipv6 = \"::/0\""));
        assert_shows(&shown, "unsafe", &["+ from_port = -1\n", "+ to_port = -1\n"]);
    }
}

#[test]
fn the_ports_follow_a_protocol_that_can_vary() {
    let shown = with_rule(r#"ip_protocol = var.p; from_port = 80; to_port = 80; cidr_ipv4 = "10.0.0.0/8""#);
    assert!(shown.contains(r#""58"], lower(var.p)) ? 80 : 0"#), "{shown}");
    let each = r#"for_each = { a = "tcp", b = "udp" }; ip_protocol = each.value; from_port = 80; to_port = 80"#;
    assert_shows(&with_rule(&format!("{each}; cidr_ipv4 = \"10.0.0.0/8\"")), "safe", &["+ from_port = 80\n"]);
}

#[test]
fn only_the_groups_own_id_as_a_source_becomes_self() {
    let ports = r#"ip_protocol = "tcp"; from_port = 80; to_port = 80"#;
    let shown = with_rule(&format!("{ports}; referenced_security_group_id = aws_security_group.g.id"));
    assert_shows(&shown, "safe", &["+ self = true"]);
    let shown = with_rule(&format!("{ports}; cidr_ipv4 = \"10.0.0.0/8\"; description = aws_security_group.g.name"));
    assert_shows(&shown, "unsafe", &["Ignore changes"]);
}

#[test]
fn what_the_inline_form_cannot_say_is_a_risk() {
    let rule = r#"ip_protocol = "tcp"; from_port = 80; to_port = 80; cidr_ipv4 = "10.0.0.0/8""#;
    assert_shows(&with_rule(rule), "safe", &[]);
    assert_shows(&with_rule(&format!("{rule}; tags = {{ a = 1 }}")), "unsafe", &["Move"]);
    let shown = fixed(
        r#"aws_rds_cluster.c { iam_roles = ["a"] }
        aws_rds_cluster_role_association.r { db_cluster_identifier = aws_rds_cluster.c.id; role_arn = "b"; feature_name = "s3Import" }"#,
    );
    assert_shows(&shown, "unsafe", &["Move"]);
    let shown = fixed(
        r#"aws_vpc.v { cidr_block = "10.0.0.0/8" }
        aws_route_table.t { route { cidr_block = "10.1.0.0/16"; gateway_id = "igw-1" } }
        aws_route.r { route_table_id = aws_route_table.t.id; destination_cidr_block = "0.0.0.0/0"; gateway_id = "igw-1"; depends_on = [aws_vpc.v] }"#,
    );
    assert_shows(&shown, "unsafe", &["Move"]);
}

#[test]
fn a_group_that_may_list_no_rules_does_not_start_to_own_them() {
    let with = |ports: &str| {
        fixed(&format!(
            r#"variable "ports" {{ default = [1] }}
            aws_security_group.g {{ dynamic "ingress" {{ for_each = {ports}; content {{ protocol = "tcp"; from_port = ingress.value; to_port = 9; self = true }} }} }}
            aws_security_group_rule.r {{ security_group_id = aws_security_group.g.id; type = "ingress"; protocol = "udp"; from_port = 2; to_port = 2; self = true }}"#
        ))
    };
    assert_shows(&with("[1]"), "safe", &["Move"]);
    assert_shows(&with("var.ports"), "unsafe", &["Move"]);
}

fn with_policies(list: &str) -> String {
    fixed(&format!(
        r#"variable "secret" {{ default = ["s"]; sensitive = true }}
        variable "on" {{ default = true }}
        aws_iam_policy.p {{ for_each = toset(["a", "b"]); name = each.key }}
        aws_iam_role.r {{ name = "r"; managed_policy_arns = {list} }}
        aws_iam_role_policy_attachment.x {{ role = aws_iam_role.r.name; policy_arn = "arn:aws:iam::aws:policy/X" }}"#
    ))
}

#[test]
fn attachments_take_the_keys_of_their_policies() {
    for (list, head) in [
        ("[for p in aws_iam_policy.p : p.arn]", "for key, p in aws_iam_policy.p : key =>"),
        ("[for p in values(aws_iam_policy.p) : p.arn]", "for key, p in aws_iam_policy.p : key =>"),
        ("values(aws_iam_policy.p)[*].arn", "for key, item in aws_iam_policy.p : key =>"),
        (r#"[for n in ["a", "b"] : aws_iam_policy.p[n].arn if n != "b"]"#, r#"for n in toset(["a", "b"]) : n =>"#),
    ] {
        assert_shows(&with_policies(list), "safe", &[head]);
    }
    assert_shows(&with_policies(r#"concat(["y"], values(aws_iam_policy.p)[*].arn)"#), "unsafe", &["Replace"]);
}

#[test]
fn a_list_that_for_each_would_refuse() {
    assert!(!with_policies("var.secret").starts_with("safe"));
    assert_shows(&with_policies(r#"var.on ? ["y"] : [aws_iam_policy.p["a"].arn]"#), "unsafe", &["Replace"]);
    assert!(with_policies(r#"[var.on ? "y" : ""]"#).contains("toset(compact("));
    assert!(with_policies(r#"var.on ? ["y"] : null"#).contains("toset(coalesce("));
}

#[test]
fn a_lookup_gives_way_only_to_an_attribute_with_the_same_value() {
    let reading = |kind: &str, named: &str, by: &str, attribute: &str| {
        fixed(&format!(
            "{kind}.x {{ {named} = \"x\" }}\ndata \"{kind}\" \"x\" {{ {by} }}\noutput \"o\" {{ value = data.{kind}.x.{attribute} }}"
        ))
    };
    let user = reading("aws_iam_user", "name", "user_name = \"x\"", "id");
    assert_shows(&user, "safe", &["value = aws_iam_user.x.unique_id"]);
    let database = reading("aws_db_instance", "identifier", "db_instance_identifier = \"x\"", "id");
    assert_shows(&database, "safe", &["value = aws_db_instance.x.identifier"]);
    assert_shows(&reading("aws_iam_role", "name", "name = \"x\"", "id"), "safe", &["value = aws_iam_role.x.id"]);
    assert_shows(&reading("aws_iam_role", "name", "name = \"x\"", "create_date"), "unsafe", &[]);
    let version = reading("aws_lambda_function", "function_name", "function_name = \"x\"; qualifier = \"3\"", "arn");
    assert_shows(&version, "unsafe", &[]);
}

#[test]
fn a_list_of_names_is_not_replaced_by_one_reference() {
    for names in ["local.names", "[for name in local.names : name]"] {
        let shown = fixed(&format!(
            r#"locals {{ names = ["g", "other"] }}
            aws_iam_group.g {{ name = "g" }}
            aws_iam_user_group_membership.m {{ user = "u"; groups = {names} }}"#
        ));
        assert!(!shown.contains("--- main.tf"), "{shown}");
    }
}

fn merged(first: &str, second: &str) -> String {
    let policy = |name, code| format!("aws_s3_bucket_policy.{name} {{ bucket = aws_s3_bucket.b.id; policy = {code} }}");
    let bucket = "variable \"policy\" {}\naws_s3_bucket.b { bucket = \"b\" }";
    fixed(&format!("{bucket}\n{}\n{}", policy("one", first), policy("two", second)))
}

#[test]
fn a_merge_keeps_what_each_statement_means() {
    let document = |header: &str, resource: &str| {
        format!(
            r#"jsonencode({{ {header} Statement = [{{ Effect = "Allow", Action = "s3:*", Resource = "{resource}" }}] }})"#
        )
    };
    let current = r#"Version = "2012-10-17","#;
    let own = "$${aws:username}";
    let shown = merged(&document("", "a"), &document(current, own));
    assert_shows(&shown, "safe", &[r#"+ Version = "2012-10-17""#]);
    assert_shows(&merged(&document(current, "a"), &document("", own)), "unsafe", &["Merge"]);

    let lone = r#"jsonencode({ Id = "two", Statement = { Effect = "Deny", Action = "s3:*", Resource = "b" } })"#;
    let shown = merged(&document("", own), lone);
    assert_shows(&shown, "safe", &[r#"+ Id = "two""#, r#"Effect = "Deny""#]);
    assert!(!shown.contains("2012-10-17"), "{shown}");

    assert_shows(&merged(&document(current, "a"), "var.policy"), "unsafe", &["Merge"]);
}

#[test]
fn only_a_nat_gateway_moves_to_its_own_argument() {
    let gateways = "variable \"id\" { default = \"nat-1\" }\naws_internet_gateway.i { tags = {} }\naws_nat_gateway.n { tags = {} }";
    let shown = |routes: &str| fixed_for(RuleId::NeverConverges, &format!("{gateways}\n{routes}"));
    let table = shown(
        "aws_route_table.t { route { gateway_id = aws_internet_gateway.i.id }; route { gateway_id = aws_nat_gateway.n.id } }",
    );
    assert_shows(&table, "safe", &["nat_gateway_id = aws_nat_gateway.n.id"]);
    assert!(!table.contains("aws_internet_gateway"), "{table}");

    let each = shown(
        "aws_route.r { count = 2; gateway_id = count.index == 0 ? aws_internet_gateway.i.id : aws_nat_gateway.n.id }",
    );
    let lines = [
        "gateway_id = count.index == 0 ? aws_internet_gateway.i.id : null",
        "nat_gateway_id = count.index == 0 ? null : aws_nat_gateway.n.id",
    ];
    assert_shows(&each, "safe", &lines);

    let mixed = shown(r#"aws_route.r { for_each = { a = "igw-1", b = "nat-1" }; gateway_id = each.value }"#);
    assert!(!mixed.contains("--- main.tf"), "{mixed}");
    assert_shows(&shown("aws_route.r { gateway_id = var.id }"), "unsafe", &[]);
    let names = shown(r#"aws_instance.i { security_groups = ["default", "sg-1"] }"#);
    assert!(!names.contains("--- main.tf"), "{names}");
}

#[test]
fn a_map_does_not_drop_what_a_set_would() {
    let level = |ids: &str| {
        let shown = fixed(&format!(
            r#"aws_vpc.v {{ cidr_block = "10.0.0.0/8" }}
            aws_subnet.s {{ count = 2; vpc_id = aws_vpc.v.id }}
            data "aws_x" "x" {{ for_each = toset({ids}); id = each.key }}"#
        ));
        shown.split(':').next().unwrap().to_owned()
    };
    assert_eq!(level("aws_subnet.s[*].id"), "safe");
    assert_eq!(level("aws_subnet.s[*].vpc_id"), "unsafe");
    assert_eq!(level("concat(aws_subnet.s[*].id, [aws_subnet.s[0].id])"), "unsafe");
    assert_eq!(level("slice(aws_subnet.s[*].id, 0, 1)"), "unsafe");
}
