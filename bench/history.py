"""Generates a repository with a long history, and the plan for its last edits. Usage: history.py FOLDER.

The root module is in `stack`, and the tag `applied` marks the commit that the state comes from.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from inputs import Change, Object, as_json, compact

COMMITS = 10_000
# Each team has a log group and a queue for each service, which makes 1,000 instances.
TEAMS = 20
SERVICES = [f"service-{n}" for n in range(25)]
# Every team makes one edit that is applied, and then one that is not. All other commits are to other folders.
COMMITS_PER_EDIT = COMMITS // (2 * TEAMS)
# The value of a team's setting, by how often it has been edited.
VALUES = (7, 14, 30)


def setting(team: int, edits: int) -> int:
    """A team's setting after so many edits by all teams, which take turns."""
    return VALUES[(edits + TEAMS - 1 - team) // TEAMS]


def retention_source(team: int) -> str | None:
    """Where a team's setting is. Without a variable or a local, it is written in the team's first queue."""
    return (f"var.retention_{team}", f"local.retention_{team}", None)[team % 3]


def retention(team: int, edits: int) -> int:
    return setting(team, edits) if retention_source(team) else 90


def delay(team: int, queue: int, edits: int) -> int:
    return setting(team, edits) if queue == 0 and not retention_source(team) else 0


def team_file(team: int, edits: int) -> str:
    blocks = [f"""
resource "aws_cloudwatch_log_group" "team{team}" {{
  for_each          = toset(var.services)
  name              = "/team-{team}/${{each.key}}"
  retention_in_days = {retention_source(team) or retention(team, edits)}
  tags              = local.tags
}}
"""]
    blocks += [f"""
resource "aws_sqs_queue" "team{team}_{queue}" {{
  name          = "team-{team}-{service}"
  delay_seconds = {delay(team, queue, edits)}
  tags          = local.tags
}}
""" for queue, service in enumerate(SERVICES)]
    return "".join(blocks)


def settings(prefix: str, edits: int) -> dict[str, int]:
    teams = [team for team in range(TEAMS) if (retention_source(team) or "").startswith(prefix)]
    return {f"retention_{team}": setting(team, edits) for team in teams}


def variables(edits: int) -> Object:
    return {"services": SERVICES, **settings("var.", edits)}


def config(edits: int) -> dict[str, str]:
    local_lines = "".join(f"  {name} = {value}\n" for name, value in settings("local.", edits).items())
    return {
        "variables.tf": "".join(f'variable "{name}" {{}}\n' for name in variables(edits)),
        "terraform.tfvars": "".join(f"{name} = {compact(value)}\n" for name, value in variables(edits).items()),
        "locals.tf": f'locals {{\n  tags = {{ Environment = "production" }}\n{local_lines}}}\n',
        **{f"team{team}.tf": team_file(team, edits) for team in range(TEAMS)},
    }


def changes() -> Iterator[Change]:
    for team in range(TEAMS):
        for queue, service in enumerate(SERVICES):
            group = named(f"/team-{team}/{service}")
            before, after = (group | {"retention_in_days": retention(team, edits)} for edits in (TEAMS, 2 * TEAMS))
            yield Change("aws_cloudwatch_log_group", f"team{team}", before, after, key=service)
            values = named(f"team-{team}-{service}")
            before, after = (values | {"delay_seconds": delay(team, queue, edits)} for edits in (TEAMS, 2 * TEAMS))
            yield Change("aws_sqs_queue", f"team{team}_{queue}", before, after)


def named(name: str) -> Object:
    tags = {"Environment": "production"}
    return {"id": name, "name": name, "tags": tags, "tags_all": tags}


def plan() -> str:
    document = json.loads(as_json(list(changes())))
    document["variables"] = {name: {"value": value} for name, value in variables(2 * TEAMS).items()}
    root = document["configuration"]["root_module"]
    root["variables"] = {name: {} for name in document["variables"]}
    for block in root["resources"]:
        block["expressions"]["tags"] = {"references": ["local.tags"]}
        if block["type"] == "aws_cloudwatch_log_group":
            block["for_each_expression"] = {"references": ["var.services"]}
            block["expressions"]["name"] = {"references": ["each.key"]}
            if source := retention_source(int(block["name"].removeprefix("team"))):
                block["expressions"]["retention_in_days"] = {"references": [source]}
    return compact(document)


def commit(number: int, files: dict[str, str]) -> str:
    """A commit in the language of `git fast-import`. All text is ASCII, so its length is its size in bytes."""
    message = f"Make change {number}"
    author = f"committer Bench <bench@example.com> {1_600_000_000 + number * 600} +0000"
    contents = "".join(f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    return f"commit refs/heads/main\nmark :{number}\n{author}\ndata {len(message)}\n{message}\n{contents}\n"


def history() -> Iterator[str]:
    for number in range(1, COMMITS + 1):
        if number == 1 or number % COMMITS_PER_EDIT == 0:
            yield commit(number, {f"stack/{name}": text for name, text in config(number // COMMITS_PER_EDIT).items()})
        else:
            yield commit(number, {f"apps/app{number % 40}/file{number % 23}.txt": f"{number}\n"})
    yield f"reset refs/tags/applied\nfrom :{TEAMS * COMMITS_PER_EDIT}\n\n"


def main(folder: Path) -> None:
    subprocess.run(["git", "init", "--quiet", "--initial-branch=main", folder], check=True)
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input="".join(history()).encode(), check=True)
    subprocess.run(["git", "checkout", "--quiet", "--force", "main"], cwd=folder, check=True)
    (folder / "plan.json").write_text(plan())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
