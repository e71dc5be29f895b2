#!/usr/bin/env python3
"""Runs two builds on the same inputs, and shows how their output differs.

    scripts/compare-builds.py OLD NEW [FOLDER...]

The scenarios are always among the inputs. In each FOLDER, every plan is explained and ordered, and the configs are
checked and their fixes previewed. Nothing is written. The exit status is 1 if any run differs.
"""

import argparse
import difflib
import os
import re
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

SCENARIOS = Path(__file__).resolve().parent.parent / "scenarios"
FORMATS = ["text", "json", "markdown", "sarif", "github", "html"]
PLAN_SUFFIXES = {".json", ".txt", ".log", ".md", ".tfplan"}
# A repository holds many files with those suffixes, and few of them are plans.
SIGNS_OF_A_PLAN = re.compile(
    rb'"(resource_changes|planned_values)"|(Terraform|OpenTofu) will perform|Plan:.*to destroy|No changes\.|Error: |^PK'
)
ENVIRONMENT = {"PATH": os.environ.get("PATH", ""), "NO_COLOR": "1", "COLUMNS": "100"}
TIMEOUT_SECONDS = 300


@dataclass(frozen=True)
class Run:
    folder: Path
    arguments: list[str]

    def __str__(self) -> str:
        return f"cd {shlex.quote(str(self.folder))} && whyplan {shlex.join(self.arguments)}"

    def output(self, binary: Path) -> list[str]:
        try:
            done = subprocess.run(
                [binary, *self.arguments],
                cwd=self.folder,
                env=ENVIRONMENT,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=TIMEOUT_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return [f"{binary} gave no answer in {TIMEOUT_SECONDS} s"]
        lines = done.stdout.decode(errors="replace").splitlines()
        lines += [f"stderr: {line}" for line in done.stderr.decode(errors="replace").splitlines()]
        return [*lines, f"exit status {done.returncode}"]


def plans_in(folder: Path) -> Iterator[Path]:
    for path in sorted(folder.rglob("*")):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if is_hidden or path.suffix not in PLAN_SUFFIXES or path.name == "README.md" or not path.is_file():
            continue
        if SIGNS_OF_A_PLAN.search(path.read_bytes()):
            yield path


def plan_runs(plan: Path, formats: list[str]) -> Iterator[Run]:
    configs = ["--no-config"]
    for name in ("config", "."):
        if any((plan.parent / name).glob("*.tf")):
            configs.append(f"--config={name}")
            yield Run(plan.parent, ["fix", name, "--plan", plan.name, "--diff", "--unsafe"])
    for config in configs:
        yield Run(plan.parent, ["order", plan.name, config])
        for form in formats:
            yield Run(plan.parent, ["explain", plan.name, config, "--format", form])


def config_runs(folder: Path, formats: list[str]) -> Iterator[Run]:
    for form in formats:
        yield Run(folder, ["check", "--min-severity", "note", "--format", form])
    yield Run(folder, ["fix", "--diff"])
    yield Run(folder, ["fix", "--diff", "--unsafe", "--min-severity", "note"])


def all_runs(folders: list[Path], formats: list[str]) -> Iterator[Run]:
    for config in sorted(SCENARIOS.glob("*/config")):
        yield from config_runs(config, formats)
    for folder in folders:
        if any(folder.rglob("*.tf")):
            yield from config_runs(folder, formats)
    for folder in [SCENARIOS, *folders]:
        for plan in plans_in(folder):
            yield from plan_runs(plan, formats)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("old", type=Path, help="the build to compare with")
    parser.add_argument("new", type=Path)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER", help="real configs and plans")
    parser.add_argument("--format", action="append", choices=FORMATS, help="only these formats; may be repeated")
    parser.add_argument("--only", default="", metavar="REGEX", help="only the runs whose command matches")
    parser.add_argument("--lines", type=int, default=40, help="how much of each difference to show (default: 40)")
    options = parser.parse_args()
    for path in [options.old, options.new, *options.folders]:
        if not path.exists():
            parser.error(f"{path} does not exist")
    old, new = options.old.resolve(), options.new.resolve()
    runs = [run for run in all_runs(options.folders, options.format or FORMATS) if re.search(options.only, str(run))]

    def difference(run: Run) -> list[str]:
        lines = difflib.unified_diff(run.output(old), run.output(new), n=2, lineterm="")
        # The first two lines would only name the sides.
        return list(lines)[2:]

    differing = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for run, lines in zip(runs, pool.map(difference, runs), strict=True):
            if not lines:
                continue
            differing += 1
            print(f"$ {run}", *lines[: options.lines], sep="\n")
            if len(lines) > options.lines:
                print(f"({len(lines) - options.lines} more lines)")
            print(flush=True)
    print(f"{differing} of {len(runs)} runs differ.")
    return int(differing > 0)


if __name__ == "__main__":
    sys.exit(main())
