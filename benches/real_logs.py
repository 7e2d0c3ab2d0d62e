"""The real logs and tasks that the benchmarks are given."""

import json
from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace

import pyarrow.parquet

START, END = b">>>>> Start Test Output", b">>>>> End Test Output"
# A global, so that forked workers have it without pickling.
TASKS: dict[str, SimpleNamespace] = {}


def load_tasks(dataset: Path) -> None:
    if dataset.suffix == ".parquet":
        rows = pyarrow.parquet.read_table(dataset).to_pylist()
    else:
        rows = [json.loads(line) for line in dataset.read_text().splitlines()]
    for row in rows:
        lists = {key: json.loads(row[key]) for key in ("FAIL_TO_PASS", "PASS_TO_PASS") if isinstance(row[key], str)}
        TASKS[row["instance_id"]] = SimpleNamespace(**(row | lists))


def logs_in(folders: list[Path]) -> Iterator[tuple[str, bytes]]:
    """Each log of a known task, with the markers that swebench 5 needs."""
    for path in sorted(path for folder in folders for path in folder.rglob("*")):
        instance = path.parent.name if path.name == "test_output.txt" else path.name.partition(".")[0]
        if instance in TASKS and path.name.endswith(("test_output.txt", ".eval.log")):
            log = path.read_bytes()
            if START not in log:
                _, applied, after = log.rpartition(b">>>>> Applied Patch")
                log = b"%s\n%s\n%s\n" % (START, after.partition(b"\n")[2] if applied else log, END)
            yield instance, log
