#!/usr/bin/env python3
"""Measures whyplan and the peers that are installed, and prints the tables of docs/performance.md."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
CHANGES = 30_000
MAX_GROWTH = 13
EXPLAIN = ["explain", "--no-config", "plan.json"]

# What grows, the generator's shape, the smaller size, and whyplan's arguments.
GROWTH = [
    ("`explain`, mixed changes as JSON", "mixed", CHANGES // 10, EXPLAIN),
    ("`explain`, mixed changes as text", "mixed", CHANGES // 10, ["explain", "--no-config", "plan.txt"]),
    ("`explain`, renames to pair", "renames", 1000, EXPLAIN),
    ("`explain`, claims on one role", "claims", 2000, EXPLAIN),
    ("`explain`, statements in one policy", "statements", 2000, EXPLAIN),
    ("`explain`, links in a chain", "chain", 2000, EXPLAIN),
    ("`explain`, distinct secrets with copies", "secrets", 1000, EXPLAIN),
    ("`explain --previous`, mixed changes", "mixed", CHANGES // 10, [*EXPLAIN, "--previous", "plan.json"]),
    ("`explain` as HTML, mixed changes", "mixed", CHANGES // 10, [*EXPLAIN, "--format", "html"]),
    ("`order`, mixed changes", "mixed", CHANGES // 10, ["order", "plan.json"]),
    ("`order`, links in a chain", "chain", 2000, ["order", "plan.json"]),
    ("`check`, roles with two owners", "fights", 1000, ["check", "."]),
    ("`check`, claims on one role", "one-role", 1000, ["check", "."]),
    ("`check`, locals in a chain", "locals", 2000, ["check", "."]),
    ("`check`, calls of one module", "modules", 1000, ["check", "."]),
    ("`check`, sets of other faults", "traps", 300, ["check", "."]),
    ("`check` as SARIF with fixes, sets of other faults", "traps", 100, ["check", "--format", "sarif", "."]),
    ("`fix --diff`, claims on one role", "one-role", 1000, ["fix", "--diff", "."]),
    ("`fix --diff`, calls of one module", "modules", 1000, ["fix", "--diff", "."]),
    ("`fix --diff`, roles with two owners", "fights", 200, ["fix", "--diff", "."]),
    ("`fix --diff --unsafe`, sets of other faults", "traps", 100, ["fix", "--diff", "--unsafe", "."]),
]


@dataclass
class Cost:
    cpu: float
    wall: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.cpu:.2f} s" if self.cpu >= 0.1 else f"{self.cpu * 1000:.1f} ms"


def measure(command: list[str], folder: Path, runs: int, statuses: tuple[int, ...] = (0, 2)) -> Cost:
    """The run with the least CPU time, user and system together."""
    costs = []
    for _ in range(runs):
        start = time.monotonic()
        child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode not in statuses:
            sys.exit(f"{' '.join(command)} in {folder} exited with {child.returncode}")
        peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
        costs.append(Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - start, peak))
    return min(costs, key=lambda cost: cost.cpu)


def generated(shape: str, size: int, root: Path) -> Path:
    # A child's peak memory starts from its parent's, so this process never holds an input.
    folder = root / f"{shape}-{size}"
    if not folder.exists():
        subprocess.run([sys.executable, HERE / "inputs.py", shape, str(size), folder], check=True)
    return folder


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(*headings: str) -> None:
    print()
    row(*headings)
    row(*["---"] * len(headings))


def compare(work: str, ours: Cost, peer_name: str, peer: Cost | None) -> None:
    beside = (f"{peer_name}: {peer}", f"{ours.cpu / peer.cpu:.3g}") if peer else (f"{peer_name}: not run", "")
    row(work, ours, f"{ours.megabytes:.0f} MB", *beside)


def peer(command: list[str], folder: Path, runs: int, statuses: tuple[int, ...] = (0,)) -> Cost | None:
    return measure(command, folder, runs, statuses) if shutil.which(command[0]) else None


def against_peers(binary: str, root: Path, configs: Path | None) -> None:
    table("work", "CPU time", "peak memory", "beside", "ratio")
    large, small = generated("mixed", CHANGES, root), generated("mixed", 8, root)
    json_size, text_size = (f"{(large / name).stat().st_size / 1e6:.0f} MB" for name in ("plan.json", "plan.txt"))
    from_json = measure([binary, *EXPLAIN], large, 3)
    jq = peer(["jq", "empty", "plan.json"], large, 3)
    compare(f"`explain`, {CHANGES:,} changes in {json_size} of JSON", from_json, "`jq empty`", jq)
    from_text = measure([binary, "explain", "--no-config", "plan.txt"], large, 3)
    compare(f"`explain`, the same plan in {text_size} of text", from_text, "its JSON", from_json)
    version = peer(["terraform", "version"], root, 20)
    compare("`explain`, 8 changes", measure([binary, *EXPLAIN], small, 50), "`terraform version`", version)
    module = generated("fights", 4, root)
    compare("`check`, 8 resources", measure([binary, "check", "."], module, 50), "`terraform version`", version)
    if configs:
        check = measure([binary, "check", "."], configs, 3)
        tflint = peer(["tflint", "--recursive"], configs, 1, (0, 1, 2))
        compare(f"`check`, {configs.name}, {check.cpu / check.wall:.1f} cores busy", check, "`tflint --recursive`", tflint)


def growth(binary: str, root: Path) -> None:
    table("work", "size", "CPU time", "at ten times the size", "time grows", "memory grows")
    for work, shape, size, arguments in GROWTH:
        small, large = (measure([binary, *arguments], generated(shape, n, root), 3) for n in (size, size * 10))
        factors = (large.cpu / small.cpu, large.megabytes / small.megabytes)
        row(work, f"{size:,}", small, large, *(f"{f:.1f}x" + " (too much)" * (f > MAX_GROWTH) for f in factors))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", nargs="?", type=Path, help="a folder of real configs for `check`")
    parser.add_argument("--binary", type=Path, help="measure this build instead of making one")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the generated inputs here, and reuse them")
    options = parser.parse_args()
    if not options.binary:
        subprocess.run(["cargo", "build", "--release", "--quiet"], cwd=HERE.parent, check=True)
    built = Path(os.environ.get("CARGO_TARGET_DIR", HERE.parent / "target")) / "release" / "whyplan"
    binary = str((options.binary or built).resolve())
    # Otherwise `terraform version` asks the network for a newer one.
    os.environ["CHECKPOINT_DISABLE"] = "1"
    with tempfile.TemporaryDirectory() as scratch:
        root = (options.keep or Path(scratch)).resolve()
        against_peers(binary, root, options.configs and options.configs.resolve())
        growth(binary, root)


if __name__ == "__main__":
    main()
