"""Records each test's true outcome from pytest's hooks, in the file that TRUTH names."""

import json
import os

import pytest

pytest_plugins = ["pytester"]


def record(**row):
    with open(os.environ["TRUTH"], "a") as file:
        file.write(json.dumps(row) + "\n")


@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_runtest_makereport(call):
    report = (yield).get_result()
    if call.excinfo and "XPASS(strict)" not in str(call.excinfo.value):
        record(test_id=report.nodeid, when=call.when, raised=call.excinfo.typename)


def pytest_runtest_logreport(report):
    if "PYTEST_XDIST_WORKER" not in os.environ:
        record(
            test_id=report.nodeid,
            when=report.when,
            outcome=report.outcome,
            expected_to_fail=hasattr(report, "wasxfail"),
            subtest="subtest" in type(report).__name__.lower(),
        )


def pytest_collectreport(report):
    if report.failed:
        record(test_id=report.nodeid, when="collect", outcome="failed")
