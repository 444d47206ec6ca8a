#!/usr/bin/python3
"""Compares the program's results with those pinned in results/, or rewrites them.

    tests/pinned/pin.py [--write] [CASE...]

A case is a file of deployments/, or a small run of another command. Each result is kept as one line for each value, so
that a change of the model shows as a readable diff.
"""
import argparse
import json
import math
import subprocess
import sys
from pathlib import Path
from typing import Iterator

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
QUESTION = "tests/released/1/inputs/question.yaml"
CASES = {
    **{f"run-{path.stem}": ["run", f"deployments/{path.name}"] for path in sorted(ROOT.glob("deployments/*.yaml"))},
    "plan": ["plan", QUESTION, "--seeds", "2"],
    "capacity": ["capacity", QUESTION, "--seeds", "1"],
    "sweep": ["sweep", QUESTION],
    "explain-dense": ["explain", "deployments/quickstart.yaml", "--prefill", "512@256", "--decode", "16x2000"],
    "explain-experts": ["explain", "deployments/latent-attention.yaml"],
    "collective": ["collective", "deployments/quickstart.yaml", "--factor", "64"],
}
DIGITS = 7
TOLERANCE = 2e-6  # the rounding, and what compilers may differ by
OF_THE_MACHINE = "provenance.simgrid"


def leaves(value: object, key: str = "") -> Iterator[tuple[str, object]]:
    if isinstance(value, (dict, list)) and value:
        for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, f"{key}.{name}" if key else str(name))
    elif OF_THE_MACHINE not in key:
        yield key, float(f"{value:.{DIGITS}g}") if isinstance(value, float) else value


def result(program: Path, case: str) -> dict[str, object]:
    done = subprocess.run([program, *CASES[case], "--json"], cwd=ROOT, capture_output=True, text=True)
    return dict(leaves(json.loads(done.stdout)))


def path_of(case: str) -> Path:
    return HERE / "results" / f"{case}.txt"


def pinned(case: str) -> dict[str, object]:
    lines = path_of(case).read_text().splitlines() if path_of(case).exists() else []
    return {key: json.loads(text) for key, text in (line.split(" = ", 1) for line in lines)}


def same(old: object, new: object) -> bool:
    if isinstance(old, (int, float)) and isinstance(new, (int, float)):
        return math.isclose(old, new, rel_tol=TOLERANCE, abs_tol=1e-9)
    return old == new


def differences(old: dict[str, object], new: dict[str, object]) -> list[str]:
    absent = "(absent)"
    return [f"{key}: {old.get(key, absent)} -> {new.get(key, absent)}" for key in {**old, **new}
            if not same(old.get(key, absent), new.get(key, absent))]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help="all by default: " + ", ".join(CASES))
    parser.add_argument("--write", action="store_true", help="pin the present results")
    parser.add_argument("--program", type=Path, default=ROOT / "build/kernelsight")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(sorted(unknown))}")
    moved = False
    for case in arguments.cases or CASES:
        new = result(arguments.program.resolve(), case)
        if changes := differences(pinned(case), new):
            moved = True
            print(f"{case}: {len(changes)} values differ", *changes[:5], sep="\n  ")
            if arguments.write:
                path_of(case).write_text("".join(f"{key} = {json.dumps(value)}\n" for key, value in new.items()))
    return 1 if moved and not arguments.write else 0


if __name__ == "__main__":
    sys.exit(main())
