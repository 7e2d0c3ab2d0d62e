"""Grades each trial on standard input with the real swebench, for differential.rs."""

import contextlib
import io
import json
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from swebench.harness.grading import get_eval_report, get_logs_eval

START, END = b">>>>> Start Test Output", b">>>>> End Test Output"
GROUPS = ("FAIL_TO_PASS", "PASS_TO_PASS")


def marked(log: bytes) -> bytes:
    """Gives a log that has no start marker the markers that testsift assumes."""
    if START in log:
        return log
    _, applied, tail = log.rpartition(b">>>>> Applied Patch")
    body = tail.partition(b"\n")[2] if applied else log
    return START + b"\n" + body + b"\n" + END + b"\n"


def answer(trial: dict[str, Any], path: Path) -> dict[str, Any]:
    path.write_bytes(marked(bytes(trial["log"], "latin-1")))
    spec = SimpleNamespace(**trial["task"])
    try:
        # Some parsers print warnings.
        with contextlib.redirect_stdout(io.StringIO()):
            statuses = get_logs_eval(spec, path)[0]
            report = get_eval_report(spec, {"instance_id": "task", "model_patch": ""}, path, True)["task"]
    except (AttributeError, LookupError, SyntaxError, TypeError, ValueError):
        statuses, report = {}, {}
    lists = report.get("tests_status", {})
    return {
        "statuses": list(statuses.items()),
        "applied": report.get("patch_successfully_applied", False),
        "resolved": report.get("resolved", False),
        **{mark: [name for g in GROUPS if lists for name in lists[g][mark]] for mark in ("success", "failure")},
    }


if __name__ == "__main__":
    if version("swebench") != "5.0.2":
        sys.exit(f"the oracle is swebench 5.0.2, and this is {version('swebench')}")
    with tempfile.TemporaryDirectory() as folder:
        for line in sys.stdin:
            print(json.dumps(answer(json.loads(line), Path(folder, "test_output.txt"))), flush=True)
