"""The demo evaluation, and ways to look at a store made from it."""

import functools
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
LOGS = ROOT / "corpora/demo/logs"
DATASET = ROOT / "corpora/demo/tasks.jsonl"
TASKS = {task["instance_id"]: task for task in map(json.loads, DATASET.read_text().splitlines())}
# Six tasks in each of seven runs.
ATTEMPTS = 42
CASES = sorted((ROOT / "crates/grade/tests/cases").iterdir())
COMMAND = Path(sys.executable).with_name("testsift")


def log(run, instance):
    (path,) = LOGS.glob(f"{run}/*/{instance}/test_output.txt")
    return path


def copy_logs(folder):
    return Path(shutil.copytree(LOGS, folder / "logs"))


def command(*args, **options):
    return subprocess.run([COMMAND, *args], capture_output=True, text=True, **options)


@functools.cache
def table_names():
    """The public tables, as the command lists them."""
    refusal = command("export", "--out=unused", "--table=unknown").stderr
    return sorted(re.search(r"possible values: (.*?)]", refusal)[1].split(", "))


def in_order(rows):
    return sorted(rows, key=repr)


def contents(store):
    """Every row of every table."""
    tables = {name: in_order(store.sql(f"SELECT * FROM {name}")) for name in table_names()}
    assert all(tables[name] for name in ("attempts", "results", "failures", "checks", "verdicts", "tasks"))
    return tables
