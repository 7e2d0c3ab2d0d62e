"""Finishes a run as the real swebench does, for official.rs: each report.json, and then the run's summary.

It works in the current folder, on tasks.jsonl, predictions.jsonl and logs/run_evaluation/RUN.
"""

import json
import sys
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from swebench.harness.grading import get_eval_report
from swebench.harness.reporting import make_run_report


def rows(path: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def main(run: str) -> None:
    tasks = rows("tasks.jsonl")
    predictions = {row["instance_id"]: row for row in rows("predictions.jsonl")}
    for task in tasks:
        for log in Path("logs/run_evaluation", run).glob(f"*/{task['instance_id']}/test_output.txt"):
            # run_instance raises after it has written this line, and so grades nothing.
            if not log.read_text().endswith(" seconds exceeded."):
                spec = SimpleNamespace(version="1", eval_type="pass_and_fail", **task)
                report = get_eval_report(spec, predictions[task["instance_id"]], log, True)
                log.with_name("report.json").write_text(json.dumps(report))
    make_run_report(predictions, tasks, run)


if __name__ == "__main__":
    if version("swebench") != "5.0.2":
        sys.exit(f"the oracle is swebench 5.0.2, and this is {version('swebench')}")
    main(sys.argv[1])
