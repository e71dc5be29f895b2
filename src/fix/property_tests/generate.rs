//! Configs with one trap that `whyplan fix` knows, and around it whatever could make the fix wrong.
//!
//! Each is valid in every environment and names its objects after its seed, so that several can be applied together.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

use super::Files;

pub const SHARED: &str = r#"provider "aws" {
  region            = "us-east-1"
  s3_use_path_style = true
}

provider "aws" {
  alias  = "other"
  region = "us-east-1"

  assume_role {
    role_arn = "arn:aws:iam::210987654321:role/deployer"
  }
}

variable "env" { default = "dev" }
variable "on" { default = true }
variable "protocol" { default = "tcp" }

variable "numbers" {
  type    = list(string)
  default = ["1", "2"]
}

locals {
  trust = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
  read = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
}
"#;

type Trap = fn(&mut Generator);

pub const TRAPS: [(&str, Trap); 13] = [
    ("managed policies", managed_policies),
    ("inline policies", inline_policies),
    ("exclusive list", exclusive_list),
    ("exclusive attachment", exclusive_attachment),
    ("security group rules", security_group_rules),
    ("routes", routes),
    ("bucket policies", bucket_policies),
    ("lookup", lookup),
    ("parent by name", parent_by_name),
    ("NAT gateway", nat_gateway),
    ("volatile tag", volatile_tag),
    ("deferred read", deferred_read),
    ("parallel lists", parallel_lists),
];

const CONDITIONS: [&str; 6] = [
    "var.on",
    "!var.on",
    r#"var.env == "prod""#,
    r#"var.env != "prod""#,
    r#"terraform.workspace == "default""#,
    r#"contains(var.numbers, "1")"#,
];

const SQS: &str = r#""arn:aws:iam::aws:policy/AmazonSQSReadOnlyAccess""#;
const SNS: &str = r#""arn:aws:iam::aws:policy/AmazonSNSReadOnlyAccess""#;
const S3: &str = r#""arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess""#;
const ADMIN: &str = r#""arn:aws:iam::aws:policy/AdministratorAccess""#;

pub struct Case {
    pub trap: &'static str,
    pub files: Files,
    pub has_alias: bool,
    /// Whether a variable or the workspace is read.
    pub has_input: bool,
}

impl Case {
    pub fn from_seed(seed: usize) -> Case {
        let mut bytes = [0; 32];
        bytes[..8].copy_from_slice(&(seed as u64).to_le_bytes());
        let random = TestRng::from_seed(RngAlgorithm::ChaCha, &bytes);
        let mut generator = Generator {
            random,
            seed,
            main: String::new(),
            overrides: String::new(),
            all_in_alias: false,
            has_alias: false,
        };
        generator.all_in_alias = generator.one_in(8);
        let (trap, write) = TRAPS[seed % TRAPS.len()];
        write(&mut generator);

        let Generator { main, overrides, has_alias, .. } = generator;
        let has_input = main.contains("var.") || main.contains("terraform.workspace");
        let mut files = Files::from([(format!("case{seed}.tf"), main)]);
        if !overrides.is_empty() {
            files.insert(format!("case{seed}_override.tf"), overrides);
        }
        Case { trap, files, has_alias, has_input }
    }
}

pub struct Generator {
    random: TestRng,
    seed: usize,
    main: String,
    overrides: String,
    all_in_alias: bool,
    has_alias: bool,
}

/// How a block repeats.
struct Repeats {
    line: String,
    /// A piece of a template that gives each instance a number of its own.
    number: &'static str,
}

impl Generator {
    fn one_in(&mut self, chances: u32) -> bool {
        self.random.next_u32().is_multiple_of(chances)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.next_u32() as usize % choices.len()].clone()
    }

    fn condition(&mut self) -> &'static str {
        self.pick(&CONDITIONS)
    }

    /// Mostly the first value, and at times either, by a condition.
    fn varying(&mut self, usual: &str, other: &str) -> String {
        if self.one_in(3) { format!("{} ? {usual} : {other}", self.condition()) } else { usual.to_owned() }
    }

    fn repeats(&mut self) -> Repeats {
        let optional = format!("count = {} ? 1 : 0", self.condition());
        let (line, number) = self.pick(&[
            ("", "0"),
            ("", "0"),
            ("", "0"),
            (optional.as_str(), "0"),
            ("count = 2", "${count.index}"),
            ("count = length(var.numbers)", "${var.numbers[count.index]}"),
            (r#"for_each = { a = "1", b = "2" }"#, "${each.value}"),
            ("for_each = toset(var.numbers)", "${each.key}"),
        ]);
        Repeats { line: line.to_owned(), number }
    }

    /// `@` stands for the case's name, in labels and in the names of objects.
    fn named(&self, code: &str) -> String {
        code.replace('@', &format!("case{}", self.seed))
    }

    fn code(&mut self, code: &str) {
        self.main += &self.named(&format!("{code}\n\n"));
    }

    fn block(&mut self, header: &str, body: &str, in_alias: bool) {
        self.has_alias |= in_alias;
        let provider = if in_alias { "provider = aws.other\n" } else { "" };
        self.code(&format!("{header} {{\n{provider}{}\n}}", body.trim()));
    }

    /// A resource that the trap only needs.
    fn plain(&mut self, resource_type: &str, name: &str, body: &str) {
        self.block(&format!("resource \"{resource_type}\" \"{name}\""), body, self.all_in_alias);
    }

    /// A resource that a fix may rewrite or remove. An override file may set `overridden`.
    fn rewritable(&mut self, resource_type: &str, name: &str, body: &str, overridden: &str) {
        let header = format!("resource \"{resource_type}\" \"{name}\"");
        let mut body = body.to_owned();
        if self.one_in(8) {
            body += self.pick(&[
                "\nlifecycle {\nprevent_destroy = true\n}",
                "\nlifecycle {\ncreate_before_destroy = true\n}",
                "\nlifecycle {\nprecondition {\ncondition = var.env != \"test\"\nerror_message = \"Not there.\"\n}\n}",
                "\nprovisioner \"local-exec\" {\ncommand = \"true\"\n}",
            ]);
        }
        let in_alias = self.all_in_alias != self.one_in(16);
        self.block(&header, &body, in_alias);
        if self.one_in(12) {
            let setting = self.pick(&[overridden, overridden, "lifecycle {\nprevent_destroy = true\n}"]);
            self.overrides += &self.named(&format!("{header} {{\n{setting}\n}}\n"));
        }
    }

    fn role(&mut self, name: &str) {
        self.plain("aws_iam_role", name, &format!("name = \"{name}\"\nassume_role_policy = local.trust"));
    }

    fn network(&mut self) {
        self.plain("aws_vpc", "@", r#"cidr_block = "10.0.0.0/16""#);
        self.plain("aws_internet_gateway", "@", "vpc_id = aws_vpc.@.id");
    }

    /// A standalone attachment to the role `@`, or in some environments to another.
    fn attachment(&mut self) {
        self.role("@_spare");
        let role = self.varying("aws_iam_role.@.name", "aws_iam_role.@_spare.name");
        let arn = self.varying(S3, ADMIN);
        let count = if self.one_in(3) { format!("count = {} ? 1 : 0", self.condition()) } else { String::new() };
        let body = format!("{count}\nrole = {role}\npolicy_arn = {arn}");
        self.rewritable("aws_iam_role_policy_attachment", "@", &body, &format!("policy_arn = {ADMIN}"));
    }
}

fn managed_policies(generator: &mut Generator) {
    let condition = generator.condition();
    let list = generator.pick(&[
        "[]".to_owned(),
        format!("[{SQS}]"),
        format!("[{SQS}, {SNS}]"),
        format!("[{SQS}, {condition} ? {SNS} : {ADMIN}]"),
        format!("{condition} ? [{SQS}] : []"),
        format!("{condition} ? [{SQS}] : null"),
        format!("concat([{SQS}], {condition} ? [{ADMIN}] : [])"),
        "[for policy in aws_iam_policy.@ : policy.arn]".to_owned(),
        "values(aws_iam_policy.@)[*].arn".to_owned(),
    ]);
    generator.plain(
        "aws_iam_policy",
        "@",
        "for_each = toset(var.numbers)\nname = \"@-${each.key}\"\npolicy = local.read",
    );
    let body = format!("name = \"@\"\nassume_role_policy = local.trust\nmanaged_policy_arns = {list}");
    generator.rewritable("aws_iam_role", "@", &body, &format!("managed_policy_arns = [{SNS}]"));
    generator.attachment();
    // An attachment that repeats an entry of the list makes a new resource for that entry needless, where it exists.
    if generator.one_in(3) {
        let count = generator.varying("1", "0");
        let body = format!("count = {count}\nrole = aws_iam_role.@.name\npolicy_arn = {SQS}");
        generator.plain("aws_iam_role_policy_attachment", "@_again", &body);
    }
}

fn inline_policies(generator: &mut Generator) {
    let name = generator.varying(r#""own""#, r#""other""#);
    let inline = generator.pick(&[
        format!("inline_policy {{\nname = {name}\npolicy = local.read\n}}"),
        "dynamic \"inline_policy\" {\nfor_each = var.numbers\ncontent {\nname = \"own-${inline_policy.value}\"\npolicy = local.read\n}\n}".to_owned(),
    ]);
    let body = format!("name = \"@\"\nassume_role_policy = local.trust\n{inline}");
    generator.rewritable("aws_iam_role", "@", &body, "inline_policy {\nname = \"overridden\"\npolicy = local.read\n}");
    let Repeats { line, number } = generator.repeats();
    let body = format!("{line}\nname = \"extra-{number}\"\nrole = aws_iam_role.@.id\npolicy = local.read");
    generator.rewritable("aws_iam_role_policy", "@", &body, r#"policy = replace(local.read, "Get", "Put")"#);
}

fn exclusive_list(generator: &mut Generator) {
    generator.role("@");
    let list = generator.varying(&format!("[{SQS}]"), &format!("[{SNS}]"));
    let body = format!("role_name = aws_iam_role.@.name\npolicy_arns = {list}");
    generator.rewritable("aws_iam_role_policy_attachments_exclusive", "@", &body, &format!("policy_arns = [{SNS}]"));
    generator.attachment();
}

fn exclusive_attachment(generator: &mut Generator) {
    generator.plain("aws_iam_user", "@", r#"name = "@""#);
    generator.plain("aws_iam_user", "@_team", "for_each = toset(var.numbers)\nname = \"@-${each.key}\"");
    generator.role("@");
    let condition = generator.condition();
    let principals = generator.pick(&[
        "users = [aws_iam_user.@.name]".to_owned(),
        "users = [aws_iam_user.@.name]\nroles = [aws_iam_role.@.name]".to_owned(),
        "users = [for user in aws_iam_user.@_team : user.name]\nroles = [aws_iam_role.@.name]".to_owned(),
        format!("users = [aws_iam_user.@.name]\nroles = {condition} ? [aws_iam_role.@.name] : []"),
        format!("users = [aws_iam_user.@.name]\nroles = {condition} ? null : [aws_iam_role.@.name]"),
    ]);
    let count = if generator.one_in(3) { format!("count = {} ? 1 : 0", generator.condition()) } else { String::new() };
    // Two of these on one policy would undo each other.
    let services = ["Route53", "DynamoDB", "Kinesis", "RDS", "SES", "VPC", "EC2", "Redshift", "Glacier", "SSM"];
    let service = services[generator.seed / TRAPS.len() % services.len()];
    let arn = format!("arn:aws:iam::aws:policy/Amazon{service}ReadOnlyAccess");
    let body = format!("{count}\nname = \"@\"\npolicy_arn = \"{arn}\"\n{principals}");
    generator.rewritable("aws_iam_policy_attachment", "@", &body, "roles = []");
}

fn security_group_rules(generator: &mut Generator) {
    let inline = "ingress {\nprotocol = \"tcp\"\nfrom_port = 22\nto_port = 22\ncidr_blocks = [\"10.0.0.0/8\"]\n}";
    generator.rewritable("aws_security_group", "@", &format!("name = \"@\"\n{inline}"), &inline.replace("22", "23"));
    generator.plain("aws_security_group", "@_spare", r#"name = "@-spare""#);
    let group = if generator.one_in(2) {
        "aws_security_group.@.id".to_owned()
    } else {
        generator.varying("aws_security_group.@.id", "aws_security_group.@_spare.id")
    };
    let Repeats { line, number } = generator.repeats();
    let cidr = generator.varying(&format!("\"192.168.{number}.0/24\""), &format!("\"172.16.{number}.0/24\""));
    let description = generator.pick(&["", "description = \"for ${var.env}\"", "description = \"office\""]);
    let common = format!("{line}\nsecurity_group_id = {group}\n{description}");
    if generator.one_in(2) {
        let (protocol, from, to) = generator.pick(&[
            (r#""tcp""#, 443, 443),
            (r#""-1""#, 0, 65535),
            (r#""all""#, -1, -1),
            (r#""icmp""#, 8, -1),
            ("var.protocol", 80, 81),
        ]);
        let direction = if generator.one_in(2) {
            generator.varying(r#""ingress""#, r#""egress""#)
        } else {
            r#""ingress""#.to_owned()
        };
        let source = match line.is_empty() && generator.one_in(3) {
            true => "source_security_group_id = aws_security_group.@.id".to_owned(),
            false => format!("cidr_blocks = [{cidr}]"),
        };
        let body = format!(
            "{common}\ntype = {direction}\nprotocol = {protocol}\nfrom_port = {from}\nto_port = {to}\n{source}"
        );
        generator.rewritable("aws_security_group_rule", "@", &body, r#"description = "overridden""#);
    } else {
        let traffic = generator.pick(&[
            "ip_protocol = \"udp\"\nfrom_port = 53\nto_port = 53",
            "ip_protocol = \"tcp\"\nfrom_port = var.on ? 80 : 8080\nto_port = 8080",
            "ip_protocol = \"-1\"",
            "ip_protocol = \"-1\"\nfrom_port = -1\nto_port = -1",
            "ip_protocol = \"icmpv6\"",
        ]);
        let body = format!("{common}\n{traffic}\ncidr_ipv4 = {cidr}");
        generator.rewritable("aws_vpc_security_group_ingress_rule", "@", &body, r#"description = "overridden""#);
    }
}

fn routes(generator: &mut Generator) {
    generator.network();
    let inline = "route {\ncidr_block = \"192.0.2.0/24\"\ngateway_id = aws_internet_gateway.@.id\n}";
    generator.rewritable(
        "aws_route_table",
        "@",
        &format!("vpc_id = aws_vpc.@.id\n{inline}"),
        &inline.replace("192.0.2", "192.0.3"),
    );
    generator.plain("aws_route_table", "@_spare", "vpc_id = aws_vpc.@.id");
    let table = generator.varying("aws_route_table.@.id", "aws_route_table.@_spare.id");
    let Repeats { line, number } = generator.repeats();
    let cidr = generator.varying(&format!("\"172.16.{number}.0/24\""), &format!("\"172.17.{number}.0/24\""));
    let body = format!(
        "{line}\nroute_table_id = {table}\ndestination_cidr_block = {cidr}\ngateway_id = aws_internet_gateway.@.id"
    );
    generator.rewritable("aws_route", "@", &body, "timeouts {\ncreate = \"9m\"\n}");
}

fn bucket_policies(generator: &mut Generator) {
    generator.plain("aws_s3_bucket", "@", r#"bucket = "@""#);
    generator.plain("aws_s3_bucket", "@_spare", r#"bucket = "@-spare""#);
    for name in ["one", "two"] {
        let current = r#"Version = "2012-10-17""#;
        let header = generator.pick(&[current, current, current, "", r#"Version = "2008-10-17""#]);
        let folder = generator.pick(&[name, name, "${var.env}", "$${aws:username}"]);
        let mut statement = format!(
            "{{\nSid = \"{name}\"\nEffect = \"Allow\"\nPrincipal = {{ AWS = \"arn:aws:iam::123456789012:root\" }}\n\
             Action = \"s3:GetObject\"\nResource = \"arn:aws:s3:::@/{folder}/*\"\n}}"
        );
        if !generator.one_in(4) {
            statement = format!("[{statement}]");
        }
        let mut policy = format!("jsonencode({{\n{header}\nStatement = {statement}\n}})");
        if generator.one_in(4) {
            generator.code(&format!("locals {{\n@_{name} = {policy}\n}}"));
            policy = format!("local.@_{name}");
        }
        let bucket = if generator.one_in(3) {
            generator.varying("aws_s3_bucket.@.id", "aws_s3_bucket.@_spare.id")
        } else {
            "aws_s3_bucket.@.id".into()
        };
        let count =
            if generator.one_in(8) { format!("count = {} ? 1 : 0", generator.condition()) } else { String::new() };
        let body = format!("{count}\nbucket = {bucket}\npolicy = {policy}");
        generator.rewritable("aws_s3_bucket_policy", &format!("@_{name}"), &body, "bucket = aws_s3_bucket.@_spare.id");
    }
}

fn lookup(generator: &mut Generator) {
    let (resource_type, by) = generator.pick(&[("aws_iam_user", "user_name"), ("aws_iam_group", "group_name")]);
    generator.plain(resource_type, "@_spare", r#"name = "@-spare""#);
    let name = generator.pick(&[r#""@""#, r#""@-${var.env}""#]);
    generator.rewritable(resource_type, "@", &format!("name = {name}"), r#"path = "/overridden/""#);
    let wanted = generator.varying(name, r#""@-spare""#);
    let in_alias = generator.all_in_alias != generator.one_in(16);
    generator.block(&format!("data \"{resource_type}\" \"@\""), &format!("{by} = {wanted}"), in_alias);
    let attribute = generator.pick(&["id", "arn", by]);
    generator.plain(
        "aws_ssm_parameter",
        "@",
        &format!("name = \"@\"\ntype = \"String\"\nvalue = data.{resource_type}.@.{attribute}"),
    );
}

fn parent_by_name(generator: &mut Generator) {
    let name = generator.pick(&[r#""@-dev""#, r#""@-${var.env}""#]);
    generator.rewritable(
        "aws_iam_role",
        "@",
        &format!("name = {name}\nassume_role_policy = local.trust"),
        r#"path = "/a/""#,
    );
    generator.role("@_spare");
    let written = generator.pick(&[name, name, r#""@-dev""#, r#""@-${var.env}""#]);
    let role = generator.varying(written, r#""@_spare""#);
    let body = format!("role = {role}\npolicy_arn = {ADMIN}");
    generator.rewritable("aws_iam_role_policy_attachment", "@", &body, "role = aws_iam_role.@_spare.name");
}

fn nat_gateway(generator: &mut Generator) {
    generator.network();
    generator.plain("aws_subnet", "@", "vpc_id = aws_vpc.@.id\ncidr_block = \"10.0.1.0/24\"");
    generator.plain("aws_nat_gateway", "@", "subnet_id = aws_subnet.@.id\nconnectivity_type = \"private\"");
    let (nat, internet) = ("aws_nat_gateway.@.id", "aws_internet_gateway.@.id");
    let mut gateway = generator.varying(nat, internet);
    if generator.one_in(4) {
        generator.code(&format!("locals {{\n@ = {{ dev = {nat}, prod = {internet} }}\n}}"));
        gateway = "local.@[var.env]".to_owned();
    }
    if generator.one_in(2) {
        generator.plain("aws_route_table", "@", "vpc_id = aws_vpc.@.id");
        let Repeats { line, number } = generator.repeats();
        let destination = format!("destination_cidr_block = \"172.16.{number}.0/24\"");
        let body = format!("{line}\nroute_table_id = aws_route_table.@.id\n{destination}\ngateway_id = {gateway}");
        generator.rewritable("aws_route", "@", &body, &format!("gateway_id = {nat}"));
    } else {
        let route =
            |cidr: &str, gateway: &str| format!("route {{\ncidr_block = \"{cidr}\"\ngateway_id = {gateway}\n}}");
        let routes = [route("0.0.0.0/0", internet), route("172.16.0.0/12", &gateway)].join("\n");
        generator.rewritable(
            "aws_route_table",
            "@",
            &format!("vpc_id = aws_vpc.@.id\n{routes}"),
            &route("0.0.0.0/0", nat),
        );
    }
}

fn volatile_tag(generator: &mut Generator) {
    let Repeats { line, number } = generator.repeats();
    let tags = generator.pick(&["{ Built = timestamp() }", "merge({ Env = var.env }, { Built = timestamp() })"]);
    generator.rewritable(
        "aws_iam_user",
        "@",
        &format!("{line}\nname = \"@-{number}\"\ntags = {tags}"),
        r#"path = "/a/""#,
    );
}

fn deferred_read(generator: &mut Generator) {
    generator.rewritable("aws_sns_topic", "@", r#"name = "@-${var.env}""#, r#"display_name = "overridden""#);
    generator.plain("aws_sns_topic", "@_more", "count = length(var.numbers)\nname = \"@-${count.index}\"");
    let resources =
        generator.pick(&["[aws_sns_topic.@.arn]", "concat([aws_sns_topic.@.arn], aws_sns_topic.@_more[*].arn)"]);
    let resources = generator.varying(resources, r#"["*"]"#);
    let statement = format!("statement {{\nactions = [\"sns:Publish\"]\nresources = {resources}\n}}");
    generator.block("data \"aws_iam_policy_document\" \"@\"", &statement, generator.all_in_alias);
    generator.plain("aws_iam_policy", "@", "name = \"@\"\npolicy = data.aws_iam_policy_document.@.json");
}

fn parallel_lists(generator: &mut Generator) {
    let keys = generator.pick(&[r#"["1", "2"]"#, r#"concat(["1", "2"], var.numbers)"#]);
    generator.plain("aws_iam_user", "@", &format!("for_each = toset({keys})\nname = \"@-${{each.key}}\""));
    let labels = generator.pick(&[r#"["user-1", "user-2"]"#, r#"["first", "second"]"#]);
    generator
        .code(&format!("locals {{\n@_labels = {labels}\n@_users = [aws_iam_user.@[\"1\"], aws_iam_user.@[\"2\"]]\n}}"));
    let user = "local.@_users[index(local.@_labels, each.key)].name";
    let body = format!("for_each = toset(local.@_labels)\nuser = {user}\npolicy_arn = {ADMIN}");
    generator.rewritable("aws_iam_user_policy_attachment", "@", &body, &format!("policy_arn = {S3}"));
}
