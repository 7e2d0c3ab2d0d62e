"""What a type checker must accept and infer. check.sh gives this file to mypy, and nothing runs it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, assert_type

import testsift


@dataclass
class Spec:
    FAIL_TO_PASS: list[str]
    PASS_TO_PASS: list[str]


def use(row: dict[str, Any], spec: Spec) -> None:
    assert_type(testsift.parse(Path("a.log")).results[0].exception, str | None)
    assert_type(testsift.grade(b"", row).checks[0].ok, bool)
    assert_type(float(testsift.grade("", spec)), float)
    assert_type(testsift.swebench.parse_log_sphinx("", spec), dict[str, str])
    store = testsift.ingest([Path("logs"), "s3://bucket/logs"], dataset="verified", phase="gold").store
    assert_type(list(store.sql("SELECT $n", n=1)), list[dict[str, Any]])
    assert_type(store.scores("seed-*", out_of="dataset")[0]["rate"], float | None)
    assert_type(store.compare("a", "b")["summary"]["gained"], int)
    assert_type(store.explain("acme__shop-12")[0]["excerpts"][0]["lines"], list[str])
    assert_type(testsift.to_latex(store.system_scores({"mine": "seed-*"}, k=3)), str)
    store.sql("SELECT * FROM mine, cost", mine=store.sql("SELECT 1"), cost=Path("cost.csv"))
    testsift.grade(None, row)  # type: ignore[arg-type]
    testsift.ingest("logs", phase="golden")  # type: ignore[arg-type]
