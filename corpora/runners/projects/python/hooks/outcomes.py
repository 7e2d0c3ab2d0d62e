"""Appends `[id, status]` to the file `report`, for each outcome that a runner's own hooks are given."""

import json
import os

REPORT = os.path.abspath("report")


def record(test_id, status):
    with open(REPORT, "a") as report:
        print(json.dumps([test_id, status]), file=report)
