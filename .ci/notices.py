"""Prints the licences and notices of the crates that a build links, as those crates ship them.

    python .ci/notices.py [OPTIONS FOR cargo metadata] > THIRD-PARTY-NOTICES.txt

It covers the package in the current folder on every platform. It includes the `NOTICE` files, which the
Apache licence of Arrow and DataFusion requires, and the licences of the C libraries inside `-sys` crates.
"""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Any

LEGAL = re.compile(r"(licen[cs]e|copying|copyright|notice|unlicense)(?!.*\.(rs|py|sh|c|h)$)", re.IGNORECASE)


def linked(metadata: dict[str, Any]) -> list[dict[str, Any]]:
    """The third-party packages that the root package depends on, other than for its tests or its build."""
    nodes = {node["id"]: node for node in metadata["resolve"]["nodes"]}
    reached, pending = set(), [metadata["resolve"]["root"]]
    while pending:
        package = pending.pop()
        if package not in reached:
            reached.add(package)
            dependencies = nodes[package]["deps"]
            pending += [it["pkg"] for it in dependencies if any(kind["kind"] is None for kind in it["dep_kinds"])]
    return [package for package in metadata["packages"] if package["id"] in reached and package["source"]]


def licence_of_rules() -> str:
    rules = Path(__file__).parents[1] / "crates/analysis/src/secrets/gitleaks.toml"
    comment = rules.read_text(encoding="utf-8").split("\n\n")[0]
    return "\n".join(line.lstrip("# ") for line in comment.splitlines()[2:])


def main() -> None:
    command = ["cargo", "metadata", "--locked", "--format-version", "1", *sys.argv[1:]]
    users: dict[str, list[str]] = defaultdict(list)
    for package in linked(json.loads(subprocess.check_output(command))):
        folder, name = Path(package["manifest_path"]).parent, f"{package['name']} {package['version']}"
        files = sorted(file for file in folder.rglob("*") if LEGAL.match(file.name) and file.is_file())
        for file in files:
            text = file.read_text(encoding="utf-8", errors="replace").strip()
            users[text].append(f"{name} ({package['license']}): {file.relative_to(folder).as_posix()}")
        if not files:
            authors = ", ".join(package["authors"]) or "its authors"
            users[f"Licensed by {authors} under {package['license']}. See {package['repository']}."].append(name)
    users[licence_of_rules()].append("gitleaks (MIT), whose rules for finding secrets are built in")
    sections = ["\n".join(["=" * 80, *names, "-" * 80, text]) for text, names in users.items()]
    sys.stdout.buffer.write("\n\n".join(["testsift includes the following software.", *sections, ""]).encode())


if __name__ == "__main__":
    main()
