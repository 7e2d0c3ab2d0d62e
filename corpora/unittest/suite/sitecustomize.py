"""Writes each outcome that the outermost run reports to the file in $TRUTH."""

import json
import os
import unittest

TRUTH = os.environ.pop("TRUTH", None)
PROCESS = os.getpid()
outermost = []


def record(test, status, error=None):
    parent = getattr(test, "test_case", None)
    row = {
        "test_id": (parent or test).id(),
        "status": status,
        "exception": error[0].__name__ if error else None,
        "subtest": parent is not None,
    }
    with open(TRUTH, "a") as truth:
        truth.write(json.dumps(row) + "\n")


def watch(name, note):
    original = getattr(unittest.TextTestResult, name, None)

    def watched(self, *args):
        outermost[:] = outermost or [self]
        if outermost == [self] and os.getpid() == PROCESS:
            note(*args)
        return original(self, *args)

    if TRUTH and original:
        setattr(unittest.TextTestResult, name, watched)


def subtest(test, part, error):
    if error:
        record(part, "failed" if issubclass(error[0], test.failureException) else "error", error)


watch("startTest", lambda test: record(test, "started"))
watch("stopTest", lambda test: record(test, "stopped"))
watch("addSuccess", lambda test: record(test, "passed"))
watch("addFailure", lambda test, error: record(test, "failed", error))
watch("addError", lambda test, error: record(test, "error", error))
watch("addSkip", lambda test, reason: record(test, "skipped"))
watch("addExpectedFailure", lambda test, error: record(test, "xfailed"))
watch("addUnexpectedSuccess", lambda test: record(test, "xpassed"))
watch("addSubTest", subtest)
