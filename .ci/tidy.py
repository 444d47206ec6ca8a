"""Runs clang-tidy on the given sources, skipping those that were clean with the same text, headers and checks."""
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "kernelsight" / "tidy"
DATABASE = ROOT / "build" / "lint"
TIDY = "clang-tidy-19"
INCLUDE = re.compile(r'^#include ["<]([^">]+)[">]', re.MULTILINE)


def project_files(source: Path, seen: dict[Path, str]) -> dict[Path, str]:
    """The text of a source and of every header of the project that it reaches."""
    if source not in seen and source.is_file():
        seen[source] = source.read_text()
        for name in INCLUDE.findall(seen[source]):
            for folder in (ROOT, ROOT / "plugin" / "include", source.parent):
                project_files(folder / name, seen)
    return seen


def is_clean(source: Path, settings: str, compiled: set[str]) -> bool:
    stamp = CACHE / hashlib.sha256("\0".join([settings, *project_files(source, {}).values()]).encode()).hexdigest()
    if stamp.exists():
        return True
    # The fuzzers are built apart, by clang, so the build's database has no command for them.
    flags = [] if str(source) in compiled else ["--", "-std=c++20", f"-I{ROOT}", f"-I{ROOT}/plugin/include"]
    command = [TIDY, "--quiet", "-p", str(DATABASE), "--extra-arg=-w", str(source), *flags]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        print(done.stdout or done.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    CACHE.mkdir(parents=True, exist_ok=True)
    settings = subprocess.check_output([TIDY, "--version"], text=True) + (ROOT / ".clang-tidy").read_text()
    compiled = {entry["file"] for entry in json.loads((DATABASE / "compile_commands.json").read_text())}
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda name: is_clean(ROOT / name, settings, compiled), sys.argv[1:]))
    print(f"clang-tidy: {sum(results)} of {len(results)} files clean")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
