"""Measures the CPU time of one call of `testsift.grade`, beside swebench's `get_eval_report`.

Both get the same file and the same `TestSpec`. A log without markers is given them first, in a temporary copy,
since the official grader would reject it unread.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from swebench.harness.grading import get_eval_report
from swebench.types import TestSpec

import testsift

START, END = b">>>>> Start Test Output", b">>>>> End Test Output"


def marked(log: bytes) -> bytes:
    if START in log:
        return log
    _, applied, tail = log.rpartition(b">>>>> Applied Patch")
    return b"\n".join([START, tail.partition(b"\n")[2] if applied else log, END, b""])


def trials(logs: list[Path], datasets: list[Path], folder: Path) -> list[tuple[str, Any]]:
    """Each plain log that the official grader has a task and a parser for, with that task."""
    store = testsift.ingest(logs, dataset=datasets, store=folder / "store").store
    specs = {}
    for task in store.sql("SELECT instance_id, log_parser FROM tasks"):
        specs[task["instance_id"]] = TestSpec(
            task["instance_id"], "", [], "", "", [], [], task["log_parser"], "pass_and_fail"
        )
    for listed in store.sql("SELECT instance_id, test_group, name FROM expected"):
        getattr(specs[listed["instance_id"]], listed["test_group"]).append(listed["name"])
    found: list[tuple[str, Any]] = []
    for attempt in store.sql(
        "SELECT path, a.instance_id FROM attempts a JOIN verdicts USING (attempt_id)"
        " WHERE has_test_output AND swebench_resolved IS NOT NULL ORDER BY path"
    ):
        path, copy = Path(attempt["path"]), folder / f"{len(found)}.txt"
        if path.suffix in (".txt", ".log") and path.is_file():
            copy.write_bytes(marked(path.read_bytes()))
            found.append((str(copy), specs[attempt["instance_id"]]))
    return found


def official(path: str, spec: Any) -> bool:
    report = get_eval_report(spec, {"instance_id": spec.instance_id, "model_patch": ""}, path, True)
    return bool(report[spec.instance_id]["resolved"])


def ours(path: str, spec: Any) -> bool:
    return bool(testsift.grade(Path(path), spec).swebench_resolved)


def seconds(grader: Callable[[str, Any], bool], path: str, spec: Any) -> float:
    start = time.process_time()
    grader(path, spec)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path, help="folders of logs")
    parser.add_argument("--dataset", action="append", type=Path, required=True, help="may be repeated")
    parser.add_argument("--rounds", type=int, default=5, help="each log counts with its median over this many calls")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        found = trials(args.logs, args.dataset, Path(folder))
        if not found:
            parser.error("no log is of a task in these datasets")
        agreeing = sum(official(*trial) == ours(*trial) for trial in found)
        megabytes = sum(Path(path).stat().st_size for path, _ in found) / 1e6
        print(f"{len(found)} logs, {megabytes:.0f} MB; the official verdict is reproduced on {agreeing}")
        for name, grader in (("get_eval_report", official), ("testsift.grade", ours)):
            rounds = [[seconds(grader, *trial) for trial in found] for _ in range(args.rounds)]
            calls = sorted(statistics.median(times) * 1e6 for times in zip(*rounds, strict=True))
            median, mean, p99 = statistics.median(calls), statistics.mean(calls), calls[len(calls) * 99 // 100]
            print(f"{name:16} median {median:6.0f} µs   mean {mean:6.0f} µs   99th percentile {p99:6.0f} µs")


if __name__ == "__main__":
    main()
