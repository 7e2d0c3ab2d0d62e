import json

statuses = {}


def pytest_runtest_logreport(report):
    if report.when == "call" and report.outcome != "rerun" and statuses.get(report.nodeid) != "failed":
        statuses[report.nodeid] = report.outcome


def pytest_sessionfinish():
    with open("report", "w") as file:
        file.writelines(json.dumps(row) + "\n" for row in statuses.items())
