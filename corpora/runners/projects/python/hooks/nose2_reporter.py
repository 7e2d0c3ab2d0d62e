from nose2.events import Plugin
from outcomes import record

EXPECTED = {"failed": "xfailed", "error": "xfailed"}


class Reporter(Plugin):
    alwaysOn = True

    def testOutcome(self, event):
        test, status = getattr(event.test, "test_case", event.test), event.outcome
        if status == "subtest":
            if not event.exc_info:
                return
            status = "failed" if issubclass(event.exc_info[0], AssertionError) else "error"
        elif event.expected:
            status = EXPECTED.get(status, status)
        elif status == "passed":
            status = "xpassed"
        record(test.id().splitlines()[0], status)
