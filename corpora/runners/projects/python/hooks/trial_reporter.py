"""Runs trial, and records what its reporter is told."""

from outcomes import record
from twisted.scripts import trial
from twisted.trial.reporter import TestResult


def watch(name, status):
    original = getattr(TestResult, name)

    def watched(self, test, *details):
        record(test.id(), status)
        return original(self, test, *details)

    setattr(TestResult, name, watched)


watch("addSuccess", "passed")
watch("addFailure", "failed")
watch("addError", "error")
watch("addSkip", "skipped")
watch("addExpectedFailure", "xfailed")
watch("addUnexpectedSuccess", "xpassed")
trial.run()
