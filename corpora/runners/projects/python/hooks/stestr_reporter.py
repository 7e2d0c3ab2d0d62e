"""Records the outcomes in the subunit stream on standard input."""

import sys

import subunit
import testtools
from outcomes import record

result = testtools.StreamToDict(lambda test: record(test["id"], test["status"]))
result.startTestRun()
subunit.ByteStreamToStreamResult(sys.stdin.buffer, non_subunit_name="stdout").run(result)
result.stopTestRun()
