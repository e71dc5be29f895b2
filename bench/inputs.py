"""Generates the benchmark's inputs. Usage: inputs.py SHAPE SIZE FOLDER."""

import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Object = dict[str, Any]
ACCOUNT = "arn:aws:iam::123456789012"
UNKNOWN = "(known after apply)"
HEADERS = {
    "create": ("  +", "will be created"),
    "update": ("  ~", "will be updated in-place"),
    "delete": ("  -", "will be destroyed"),
    "replace": ("-/+", "must be replaced"),
}


@dataclass
class Change:
    type: str
    name: str
    before: Object | None
    after: Object | None
    forced_by: str | None = None
    sensitive: str | None = None
    references: dict[str, str] = field(default_factory=dict)
    key: str | None = None

    @property
    def block(self) -> str:
        return f"{self.type}.{self.name}"

    @property
    def address(self) -> str:
        return self.block if self.key is None else f'{self.block}["{self.key}"]'

    @property
    def action(self) -> str:
        if self.before is None or self.after is None:
            return "create" if self.before is None else "delete"
        if self.before == self.after:
            return "no-op"
        return "replace" if self.forced_by else "update"


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def policy(*statements: tuple[str, list[str], str]) -> str:
    body = [{"Action": actions, "Effect": "Allow", "Resource": arn, "Sid": sid} for sid, actions, arn in statements]
    return compact({"Statement": body, "Version": "2012-10-17"})


def tagged(n: int, **attributes: Any) -> Object:
    tags = {"Environment": "production", "Service": f"service-{n % 97}", "Team": f"team-{n % 13}"}
    tags["Repository"] = "example-org/infrastructure-live"
    return {"tags": tags, "tags_all": tags, **attributes}


def role(n: int, **attributes: Any) -> Object:
    trust = {"Action": "sts:AssumeRole", "Effect": "Allow", "Principal": {"Service": "ec2.amazonaws.com"}}
    document = compact({"Statement": [trust], "Version": "2012-10-17"})
    name = f"role-{n}"
    values = tagged(n, id=name, name=name, arn=f"{ACCOUNT}:role/{name}", assume_role_policy=document, path="/")
    return values | {"max_session_duration": 3600, "unique_id": f"AROA{n:017d}"} | attributes


def attachment(role_name: str, n: int) -> Object:
    return {"id": f"{role_name}-{n:026d}", "role": role_name, "policy_arn": f"{ACCOUNT}:policy/policy-{n}"}


def parameter(n: int) -> Change:
    name = f"/service/{n}/token"
    old = tagged(n, id=name, name=name, type="SecureString", tier="Standard", value=f"old-secret-{n * 7919:020x}")
    new = old | {"value": f"new-secret-{n * 104729:020x}"}
    return Change("aws_ssm_parameter", f"p{n}", old, new, sensitive="value")


def mixed(size: int) -> Iterator[Change]:
    """Policy edits, tags, replacements, rule sets, secrets, creates and deletes in equal parts."""
    for n in range(size):
        kind = n % 8
        if kind == 0:
            old = role(n)
            tags = old["tags"] | {"Team": "platform"}
            yield Change("aws_iam_role", f"r{n}", old, old | {"tags": tags, "tags_all": tags})
        elif kind == 1:
            kept = [(f"Keep{k}", ["sqs:SendMessage"], f"arn:aws:sqs:us-east-1:123456789012:q{n}-{k}") for k in range(4)]
            bucket = f"arn:aws:s3:::bucket-{n}/*"
            old = {"id": f"role-{n - 1}:inline", "name": "inline", "role": f"role-{n - 1}"}
            before = old | {"policy": policy(*kept, ("Objects", ["s3:GetObject", "s3:PutObject"], bucket))}
            after = old | {"policy": policy(*kept, ("Objects", ["s3:GetObject", "s3:DeleteObject"], bucket))}
            yield Change("aws_iam_role_policy", f"p{n}", before, after, references={"role": f"aws_iam_role.r{n - 1}.id"})
        elif kind == 2:
            computed = {"id": f"i-{n:017x}", "private_ip": f"10.{n % 250}.{n // 250 % 250}.4", "public_dns": ""}
            old = tagged(n, ami="ami-0aaaaaaaaaaaaaaaa", instance_type="m5.large", subnet_id=f"subnet-{n % 9:017x}")
            old |= {f"option_{k}": k % 2 == 0 for k in range(30)} | computed
            new = old | {"ami": "ami-0bbbbbbbbbbbbbbbb"} | dict.fromkeys(computed, UNKNOWN)
            yield Change("aws_instance", f"i{n}", old, new, forced_by="ami")
        elif kind == 3:
            old = {"id": f"Z1_host{n}_A", "name": f"host{n}", "type": "A", "zone_id": "Z1", "ttl": 300}
            before = old | {"records": [f"10.{(n - 1) % 250}.{(n - 1) // 250 % 250}.4"]}
            source = {"records": f"aws_instance.i{n - 1}.private_ip"}
            yield Change("aws_route53_record", f"d{n}", before, old | {"records": UNKNOWN}, references=source)
        elif kind == 4:
            rules = [
                {"cidr_blocks": ["10.0.0.0/8"], "from_port": port, "protocol": "tcp", "self": False, "to_port": port}
                for port in (22, 80, 443, 5432, 6379, 8080, 8443)
            ]
            old = tagged(n, id=f"sg-{n:017x}", name=f"group-{n}", vpc_id="vpc-1", ingress=rules[:-1])
            yield Change("aws_security_group", f"g{n}", old, old | {"ingress": rules[1:]})
        elif kind == 5:
            yield parameter(n)
        elif kind == 6:
            new = tagged(n, id=UNKNOWN, arn=UNKNOWN, name=f"queue-{n}", delay_seconds=0, max_message_size=262144)
            yield Change("aws_sqs_queue", f"q{n}", None, new)
        else:
            yield Change("aws_iam_role_policy_attachment", f"a{n}", attachment(f"role-{n - 7}", n), None)


def renames(size: int) -> Iterator[Change]:
    for n in range(size):
        yield Change("aws_iam_role", f"old{n}", role(n), None)
        yield Change("aws_iam_role", f"new{n}", None, role(n, id=UNKNOWN, arn=UNKNOWN, unique_id=UNKNOWN))


def claims(size: int) -> Iterator[Change]:
    arns = [f"{ACCOUNT}:policy/policy-{n}" for n in range(size)]
    yield Change("aws_iam_role", "one", role(0, managed_policy_arns=arns), role(0, managed_policy_arns=arns[:1]))
    for n in range(size):
        values, source = attachment("role-0", n), {"role": "aws_iam_role.one.name"}
        yield Change("aws_iam_role_policy_attachment", f"a{n}", values, values, references=source)


def statements(size: int) -> Iterator[Change]:
    def document(action: str) -> Object:
        parts = [("", ["s3:GetObject", action if n % 2 else "s3:ListBucket"], f"arn:aws:s3:::b{n}/*") for n in range(size)]
        return {"id": "role-0:big", "name": "big", "role": "role-0", "policy": policy(*parts)}

    yield Change("aws_iam_role_policy", "big", document("s3:PutObject"), document("s3:DeleteObject"))


def chain(size: int) -> Iterator[Change]:
    for n in range(size):
        old = {"id": f"id-{n}", "triggers_replace": f"id-{n - 1}"}
        new = {"id": UNKNOWN, "triggers_replace": UNKNOWN if n else "edited"}
        source = {"triggers_replace": f"terraform_data.c{n - 1}.id"} if n else {}
        yield Change("terraform_data", f"c{n}", old, new, forced_by="triggers_replace", references=source)


def secrets(size: int) -> Iterator[Change]:
    for n in range(size):
        secret = parameter(n)
        yield secret
        old, new = ({"id": f"id-{n}", "input": f"https://u:{(side or {})['value']}@host"} for side in (secret.before, secret.after))
        yield Change("terraform_data", f"copy{n}", old, new)


def as_json(changes: list[Change]) -> str:
    entries, planned, state, blocks = [], [], [], {}
    for change in changes:
        names = {"address": change.address, "mode": "managed", "type": change.type, "name": change.name}
        common = names | {"provider_name": "registry.terraform.io/hashicorp/aws"}
        if change.key is not None:
            common["index"] = change.key
        mask: Object = {"tags": {}, "tags_all": {}} | ({change.sensitive: True} if change.sensitive else {})
        # Terraform sorts an object's attributes.
        before = change.before and dict(sorted(change.before.items()))
        after = change.after and {key: value for key, value in sorted(change.after.items()) if value != UNKNOWN}
        detail = {
            "actions": ["delete", "create"] if change.action == "replace" else [change.action],
            "before": before,
            "after": after,
            "after_unknown": {key: True for key, value in (change.after or {}).items() if value == UNKNOWN},
            "before_sensitive": mask,
            "after_sensitive": mask,
            "replace_paths": [[change.forced_by]] if change.forced_by else None,
        }
        entries.append(common | {"change": detail})
        targets = {key: text.rsplit(".", 1)[0] for key, text in change.references.items()}
        # A real state lists indirect dependencies too, which would make a chain an input of quadratic size.
        if change.before:
            saved = {"values": before, "sensitive_values": mask, "depends_on": list(targets.values())}
            state.append(common | saved)
        if after is not None:
            planned.append(common | {"values": after, "sensitive_values": mask})
            written = {key: {"constant_value": value} for key, value in after.items() if key not in ("id", "arn", "tags_all")}
            written |= {key: {"references": [change.references[key], target]} for key, target in targets.items()}
            blocks[change.block] = names | {"address": change.block, "provider_config_key": "aws", "expressions": written}
    return compact(
        {
            "format_version": "1.2",
            "terraform_version": "1.15.5",
            "planned_values": {"root_module": {"resources": planned}},
            "resource_changes": entries,
            "prior_state": {"values": {"root_module": {"resources": state}}},
            "configuration": {"root_module": {"resources": list(blocks.values())}},
        }
    )


def value_lines(old: Any, new: Any, indent: str) -> str:
    """A value as Terraform's text shows it. None stands for the side that lacks it."""
    shown = new if old is None else old
    if new == UNKNOWN:
        return UNKNOWN if old is None else f"{value_lines(old, None, indent)} -> {UNKNOWN}"
    inner = indent + "    "
    if isinstance(shown, str) and shown.startswith("{"):
        body = value_lines(old and json.loads(old), new and json.loads(new), inner)
        return f"jsonencode(\n{inner}{'~' if old and new else ' '} {body}\n{indent}  )"
    if isinstance(shown, dict):
        return f"{{\n{member_lines(old or {}, new or {}, inner)}{indent}  }}"
    if isinstance(shown, list):
        olds, news = old or [], new or []
        pairs = list(zip(olds, news, strict=True)) if len(olds) == len(news) and olds[:1] == news[:1] else []
        pairs = pairs or [(x, x if x in news else None) for x in olds] + [(None, x) for x in news if x not in olds]
        return "[\n" + "".join(f"{inner}{mark(a, b)} {value_lines(a, b, inner)},\n" for a, b in pairs) + f"{indent}  ]"
    return compact(shown) if old is None or new in (None, old) else f"{compact(old)} -> {compact(new)}"


def mark(old: Any, new: Any) -> str:
    return "+" if old is None else "-" if new is None else " " if old == new else "~"


def member_lines(old: Object, new: Object, indent: str, sensitive: str | None = None) -> str:
    keys = sorted(old | new)
    shown = [key for key in keys if old.get(key) != new.get(key) or key in ("id", "name") or old == new]
    width, lines = max(map(len, keys), default=0), []
    for key in shown:
        text = "(sensitive value)" if key == sensitive else value_lines(old.get(key), new.get(key), indent)
        lines.append(f"{indent}{mark(old.get(key), new.get(key))} {key:{width}} = {text}\n")
    hidden = len(keys) - len(shown)
    return "".join(lines) + (f"{indent}  # ({hidden} unchanged attributes hidden)\n" if hidden else "")


def as_text(changes: list[Change]) -> str:
    parts = [f"{c.address}: Refreshing state... [id={c.before['id']}]\n" for c in changes if c.before]
    parts.append("\nTerraform will perform the following actions:\n\n")
    for change in changes:
        symbol, phrase = HEADERS[change.action]
        lines = member_lines(change.before or {}, change.after or {}, " " * 6, change.sensitive).splitlines()
        body = "".join(f"{line}{' # forces replacement' * (f'~ {change.forced_by} ' in line)}\n" for line in lines)
        parts.append(f'  # {change.address} {phrase}\n{symbol} resource "{change.type}" "{change.name}" {{\n{body}    }}\n\n')
    add, edit, destroy = (sum(c.action in kinds for c in changes) for kinds in ("create replace", "update", "delete replace"))
    return "".join(parts) + f"Plan: {add} to add, {edit} to change, {destroy} to destroy.\n"


def fighting_role(name: str, label: str) -> str:
    return f"""
resource "aws_iam_role" "{label}" {{
  name                = {name}
  assume_role_policy  = "{{}}"
  managed_policy_arns = ["{ACCOUNT}:policy/base"]
}}
"""


def attaching(label: str, n: int) -> str:
    return f"""
resource "aws_iam_role_policy_attachment" "a{n}" {{
  role       = aws_iam_role.{label}.name
  policy_arn = "{ACCOUNT}:policy/policy-{n}"
}}
"""


def traps(n: int) -> str:
    """One fault each for the other rules that have a fix."""
    return f"""
resource "aws_iam_role" "r{n}" {{
  name = "role-{n}"
}}
resource "aws_iam_policy_attachment" "exclusive{n}" {{
  name       = "exclusive-{n}"
  roles      = [aws_iam_role.r{n}.name]
  policy_arn = "{ACCOUNT}:policy/policy-{n}"
}}
resource "aws_iam_policy" "p{n}" {{
  name = "own-{n}"
  tags = {{ At = timestamp() }}
}}
data "aws_iam_role" "r{n}" {{
  name = "role-{n}"
}}
resource "aws_iam_role_policy_attachment" "keys{n}" {{
  for_each   = toset([aws_iam_policy.p{n}.arn])
  role       = data.aws_iam_role.r{n}.name
  policy_arn = each.value
}}
data "aws_iam_policy_document" "d{n}" {{
  statement {{
    actions   = ["iam:PassRole"]
    resources = [aws_iam_role.r{n}.arn]
  }}
}}
resource "aws_iam_policy" "deferred{n}" {{
  name   = "deferred-{n}"
  policy = data.aws_iam_policy_document.d{n}.json
}}
"""


def config(shape: str, size: int) -> dict[str, str]:
    if shape == "traps":
        return {"main.tf": "".join(map(traps, range(size)))}
    if shape in ("fights", "files", "roots"):
        fights = [fighting_role(f'"role-{n}"', f"r{n}") + attaching(f"r{n}", n) for n in range(size)]
        if shape == "fights":
            return {"main.tf": "".join(fights)}
        return {f"r{n}.tf" if shape == "files" else f"r{n}/main.tf": fight for n, fight in enumerate(fights)}
    if shape == "one-role":
        return {"main.tf": fighting_role('"one"', "one") + "".join(attaching("one", n) for n in range(size))}
    if shape == "locals":
        steps = "".join(f"  l{n + 1} = lower(local.l{n})\n" for n in range(size))
        return {"main.tf": f'locals {{\n  l0 = "x"\n{steps}}}\n' + fighting_role(f"local.l{size}", "r") + attaching("r", 0)}
    calls = "".join(f'module "m{n}" {{\n  source = "./role"\n  name   = "role-{n}"\n}}\n' for n in range(size))
    return {"main.tf": calls, "role/main.tf": 'variable "name" {}\n' + fighting_role("var.name", "r") + attaching("r", 0)}


PLANS: dict[str, Callable[[int], Iterator[Change]]] = {
    shape.__name__: shape for shape in (mixed, renames, claims, statements, chain, secrets)
}


def main(shape: str, size: int, folder: Path) -> None:
    if shape in PLANS:
        changes = list(PLANS[shape](size))
        files = {"plan.json": as_json(changes)} | ({"plan.txt": as_text(changes)} if shape == "mixed" else {})
    else:
        files = config(shape, size)
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]), Path(sys.argv[3]))
