"""What the scripts that run Python's test runners share: installing a release, running it, and saving a case."""

import argparse
import json
import os
import subprocess
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

PYENV = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv")) / "versions"

Row = dict[str, Any]
# A log, and the true outcome of each test in it.
Case = tuple[bytes, list[Row]]


def interpreter(series: str) -> Path:
    """The newest Python of a series, such as `3.9`, that pyenv has."""
    return max(PYENV.glob(f"{series}.*")) / "bin" / "python"


def install(python: Path, requirements: list[str], packages: Path) -> Path:
    if not packages.exists():
        subprocess.run([str(python), "-m", "pip", "install", "-q", "-t", str(packages), *requirements], check=True)
    return packages


def run(python: Path, arguments: list[str], root: Path, variables: Mapping[str, str], packages: Path) -> bytes:
    """Run Python in `root`, and give both its streams as one, with no path of this machine in them."""
    environment = {"TMPDIR": str(root.parent), "USER": "ci", "LANG": "C.UTF-8", **variables}
    command = [str(python), *arguments]
    log = subprocess.run(command, cwd=root, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout
    places = {root: "/testbed", root.parent: "/tmp", packages: "/opt/site-packages", python.parents[1]: "/opt/python"}
    for path, neutral in places.items():
        for spelling in (os.path.relpath(path, root), str(path)):
            log = log.replace(spelling.encode(), neutral.encode()) if len(spelling) > 2 else log
    return log


def read_records(path: Path) -> list[Row]:
    """What a runner's hooks wrote, which is nothing if it died first."""
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def main(
    description: str | None,
    folder: Path,
    cases: Mapping[str, str],
    mixes: Callable[[int], Iterable[tuple[str, str]]],
    capture: Callable[[str, str, Path], Case],
) -> None:
    """Save each case, or each of some random mixes. `capture` takes its name, its words and where to install."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--out", type=Path, default=folder)
    parser.add_argument("--mixes", type=int, default=0, help="instead write this many random mixes of options")
    parser.add_argument("--only", default="", help="write only the cases with this text in their name")
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "testsift-corpora", help="for pip")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    for name, words in mixes(args.mixes) if args.mixes else cases.items():
        if args.only in name:
            print(name, words, flush=True)
            log, rows = capture(name, words, args.cache / folder.name)
            (args.out / f"{name}.log").write_bytes(log)
            (args.out / f"{name}.truth.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
