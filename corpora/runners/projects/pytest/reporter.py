import json

statuses = {}


def pytest_runtest_logreport(report):
    if (report.when == "call" or not report.passed) and statuses.get(report.nodeid) != "failed":
        status = "error" if report.failed and report.when != "call" else report.outcome
        statuses[report.nodeid] = "xfailed" if hasattr(report, "wasxfail") else status


def pytest_sessionfinish():
    with open("report", "w") as file:
        file.writelines(json.dumps(row) + "\n" for row in statuses.items())
