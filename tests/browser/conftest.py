"""The demo, with 70 more runs and one whose every text is markup, as a report and in the viewer.

TESTSIFT names the command, and TESTSIFT_CHROMIUM the browser if it is not on PATH. With TESTSIFT_SCREENSHOTS, each
test leaves a picture of its page in that folder.
"""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

DEMO = Path(__file__).parents[2] / "corpora/demo"
MARKUP = "\"'><img src=x onerror=alert(1)><script>alert(2)"


def testsift(folder, *arguments):
    command = [os.environ["TESTSIFT"], *arguments, "--store", "store"]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def write_attempt(folder, test, message):
    folder.mkdir(parents=True)
    (folder / "patch.diff").write_text(f"--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-old\n+{message}\n")
    (folder / "test_output.txt").write_text(
        "==== test session starts ====\ncollected 1 item\n\nt.py F [100%]\n\n==== short test summary info ====\n"
        f"FAILED {test} - KeyError: {message}\n==== 1 failed in 0.10s ====\n"
    )


@pytest.fixture(scope="session")
def markup():
    return MARKUP


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    folder, test = tmp_path_factory.mktemp("store"), f"t.py::test_a[{MARKUP}]"
    write_attempt(folder / "logs" / MARKUP / "model/markup-1", test, f"</pre></template></script>{MARKUP}")
    for number in range(70):
        write_attempt(folder / f"logs/sweep-{number:02}/model/sweep-1", "t.py::test_a", "'tax'")
    tasks = [
        {"instance_id": "markup-1", "FAIL_TO_PASS": [test], "problem_statement": MARKUP, "patch": MARKUP},
        {"instance_id": "sweep-1", "FAIL_TO_PASS": ["t.py::test_a"]},
    ]
    (folder / "tasks.json").write_text(json.dumps([{**task, "PASS_TO_PASS": []} for task in tasks]))
    testsift(folder, "ingest", DEMO / "logs", "logs", "--dataset", DEMO / "tasks.jsonl", "--dataset", "tasks.json")
    return folder


@pytest.fixture(scope="session")
def id_of(folder):
    rows = json.loads(testsift(folder, "sql", "SELECT attempt_id, run, instance_id FROM attempts", "--format", "json"))
    return {(row["run"], row["instance_id"]): row["attempt_id"] for row in rows}


@pytest.fixture(scope="session")
def report(folder):
    testsift(folder, "report", "--out", "report.html")
    return (folder / "report.html").as_uri()


@pytest.fixture(scope="session")
def printed_address(folder):
    command = [os.environ["TESTSIFT"], "view", "--store", "store", "--port", "0", "--no-open"]
    environment = {**os.environ, "XDG_STATE_HOME": str(folder / "state")}
    with subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.PIPE, text=True) as server:
        yield server.stdout.readline().strip()
        server.terminate()


@pytest.fixture
def viewer(page, printed_address):
    """The viewer's origin, for a page that has its cookie."""
    page.goto(printed_address)
    return printed_address.partition("/?")[0]


@pytest.fixture(params=["report", "viewer"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=os.environ.get("TESTSIFT_CHROMIUM") or shutil.which("chromium")
        )


@pytest.fixture
def page(browser, request):
    """A page that must run no script from a log, break no policy, and fetch nothing from elsewhere."""
    page, faults = browser.new_page(), []
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", faults.append)
    page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
    page.on("request", lambda sent: sent.url.startswith(("file:", "http://127.0.0.1:")) or faults.append(sent.url))
    yield page
    if pictures := os.environ.get("TESTSIFT_SCREENSHOTS"):
        page.screenshot(path=Path(pictures, f"{request.node.name.replace('/', '_')}.png"))
    page.close()
    assert not faults
