#!/usr/bin/python3
"""Records what a release offers to programs: run `surface.py PROGRAM` in the release's folder here."""
import csv
import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Iterator

HEADERS = Path(__file__).resolve().parents[2] / "plugin/include/kernelsight"


def keys(value: object, path: str) -> Iterator[str]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield f"{path}.{name}"
            yield from keys(inner, f"{path}.{name}")
    elif isinstance(value, list):
        for inner in value:
            yield from keys(inner, f"{path}[]")


def declarations(folder: Path) -> Iterator[str]:
    """Each public statement of the headers, without comments and whatever its layout."""
    for header in folder.iterdir():
        text = re.sub(r"//.*|^#.*|(?s:/\*.*?\*/)|(?s:private:.*?(?=^};))", "", header.read_text(), flags=re.MULTILINE)
        for statement in re.split(r"[;{}]", text):
            if words := statement.replace("public:", "").split():
                yield f"declaration {header.name} {' '.join(words)}"


def surface(program: Path, folder: Path) -> set[str]:
    """Runs the folder's commands in it. Returns the declarations, flags, keys printed, and files with their columns."""
    def output(*arguments: str) -> str:
        return subprocess.run([program, *arguments], cwd=folder, capture_output=True, text=True, check=True).stdout

    found = set(declarations(HEADERS))
    for name in re.findall(r"^  ([a-z]+)  ", output("--help"), re.MULTILINE):
        flags = re.findall(r"^  (--[a-z-]+)", output(name, "--help"), re.MULTILINE)
        found |= {f"flag {name} {flag}" for flag in flags}
    (folder / "stored").mkdir()
    for line in (folder / "commands.txt").read_text().splitlines():
        if not line.startswith("#"):
            found.update(keys(json.loads(output(*line.split(), "--json")), f"key {line.split()[0]}"))
    for path in (folder / "stored").rglob("*.*"):
        name = path.relative_to(folder / "stored")
        found.add(f"file {name}")
        if path.suffix == ".csv":
            found |= {f"column {name} {column}" for column in next(csv.reader(path.read_text().splitlines()))}
    return found


if __name__ == "__main__":
    Path("surface.txt").write_text("\n".join(sorted(surface(Path(sys.argv[1]).resolve(), Path.cwd()))) + "\n")
    for report in Path("stored").rglob("*.html"):
        report.unlink()
