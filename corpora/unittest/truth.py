"""Folds what suite/sitecustomize.py recorded into one row per test."""

import re

from corpora.capture import Row

OUTSIDE_TESTS = re.compile(r"(?:setUp|tearDown)(?:Class|Module) \((.*)\)|unittest\.loader\.\w+\.(.*)")
# Of a test's outcomes, the first in this list is its status.
RANKS = ["failed", "error", "xpassed", "xfailed", "skipped", "passed"]


def rows(log: bytes, records: list[Row], python: str, verbose: bool, killed: bool) -> list[Row]:
    """`visible` is false where a run like this one does not tie the outcome to the test's name."""
    names_parts = int(python.split(".")[1]) >= 11
    by_test: dict[str, list[Row]] = {}
    for record in records:
        # A doctest that skips some of its examples still passes.
        if record["subtest"] and record["status"] == "skipped" and ".test_examples." in record["test_id"]:
            continue
        by_test.setdefault(record["test_id"], []).append(record)
    folded = []
    for test_id, events in by_test.items():
        outcomes = [event for event in events if event["status"] in RANKS]
        deciding = min(outcomes, key=lambda event: RANKS.index(event["status"]), default={"status": "error"})
        row = {"test_id": test_id, "status": deciding["status"]}
        fails = row["status"] in ("failed", "error")
        visible = verbose or not killed and (fails or names_parts and row["status"] == "xpassed")
        if outside := OUTSIDE_TESTS.fullmatch(test_id):
            if not fails:
                continue
            row |= {"test_id": outside[1] or outside[2], "kind": "collection"}
            visible &= not killed or names_parts or not outside[1]
        elif events[-1]["status"] != "stopped":
            visible = False
        elif events[0]["status"] != "started":
            # Python 3.12.1 does not start a test that a decorator skips, and may not name it.
            visible &= f"({test_id})".encode() in log
        elif any(event["subtest"] for event in outcomes):
            visible &= fails and (names_parts or not killed)
        # The loader wraps whatever an import raised in an ImportError.
        if fails and outcomes and not (outside and outside[2]):
            row |= {"exception": deciding["exception"]} | ({"exception_visible": False} if killed else {})
        folded.append(row if visible else row | {"visible": False})
    return folded
