"""Turns each runner's own report into ids and statuses. Nothing here looks at a log."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

Rows = Iterator[tuple[str, str]]
WORDS = {"pass": "passed", "ok": "passed", "fail": "failed", "skip": "skipped", "ignored": "skipped"}
WORDS |= {"pending": "skipped", "xfail": "xfailed"}


def status(word: str) -> str:
    return WORDS.get(word, word)


def lines(folder: Path) -> Rows:
    """For runners without a report, a hook in the toy project writes `[id, status]` lines."""
    for test_id, word in map(json.loads, (folder / "report").read_text().splitlines()):
        yield test_id, status(word)


def mocha_titles(folder: Path) -> Rows:
    return ((test_id.replace(" > ", " "), word) for test_id, word in lines(folder))


def go(folder: Path) -> Rows:
    for line in (folder / "report").read_text().splitlines():
        event = json.loads(line) if line.startswith("{") else {}
        if "Test" in event and event["Action"] in WORDS:
            yield f"{event['Package']} > {event['Test']}", status(event["Action"])


def cargo(folder: Path) -> Rows:
    scope = ""
    for line in (folder / "report").read_text().splitlines():
        if binary := re.search(r"Running .*deps/(\w+)-|Doc-tests (\w+)", line):
            scope = f"{binary[1] or binary[2]} > "
        event = json.loads(line) if line.startswith("{") else {}
        if event.get("type") == "test" and event["event"] != "started":
            yield scope + event["name"], status(event["event"])


def assertions(folder: Path) -> Iterator[tuple[str, list[str], str]]:
    for file in json.loads((folder / "report").read_text())["testResults"]:
        for test in file["assertionResults"]:
            titles = [*test["ancestorTitles"], test["title"]]
            yield str(Path(file["name"]).relative_to(folder)), titles, status(test["status"])


def jest(folder: Path) -> Rows:
    return ((" > ".join([file, *titles]), word) for file, titles, word in assertions(folder))


def jest_titles(folder: Path) -> Rows:
    return ((" > ".join(titles), word) for _, titles, word in assertions(folder))


def jest_full_names(folder: Path) -> Rows:
    return ((" ".join(titles), word) for _, titles, word in assertions(folder))


def xml_status(case: ElementTree.Element) -> str:
    words = {"failure": "failed", "error": "error", "skipped": "skipped"}
    return next((words[child.tag] for child in case if child.tag in words), "passed")


def cases(folder: Path, pattern: str = "report") -> Iterator[tuple[str, str, str]]:
    for report in sorted(folder.glob(pattern)):
        for case in ElementTree.parse(report).iter("testcase"):
            if case.get("status") != "disabled":
                yield case.get("classname", ""), case.attrib["name"], xml_status(case)


def node(folder: Path) -> Rows:
    def walk(suite: ElementTree.Element, scope: str) -> Rows:
        for child in suite:
            if child.tag == "testsuite":
                yield from walk(child, f"{scope}{child.get('name')} > ")
            elif child.tag == "testcase":
                is_todo = child.find("skipped[@type='todo']") is not None
                yield scope + child.attrib["name"], "xfailed" if is_todo else xml_status(child)

    return walk(ElementTree.parse(folder / "report").getroot(), "")


def surefire(folder: Path) -> Rows:
    return ((f"{owner}#{name}", word) for owner, name, word in cases(folder, "target/surefire-reports/*.xml"))


def gradle(folder: Path) -> Rows:
    for owner, name, word in cases(folder, "build/test-results/test/*.xml"):
        yield f"{owner.rpartition('.')[2]} > {name}", word


def gtest(folder: Path, report: str = "report") -> Rows:
    return ((f"{suite}.{name}", word) for suite, name, word in cases(folder, report) if "DISABLED_" not in name)


def ctest(folder: Path) -> Rows:
    return ((name, word) for _, name, word in cases(folder))


def both(folder: Path) -> Rows:
    yield from gtest(folder, "inner")
    yield from ctest(folder)


def phpunit(folder: Path) -> Rows:
    for case in ElementTree.parse(folder / "report").iter("testcase"):
        # PHPUnit 9 files a risky test under errors, though it does not fail the run.
        is_risky = any("Risky" in child.get("type", "") for child in case)
        yield f"{case.get('class')}::{case.get('name')}", "passed" if is_risky else xml_status(case)


def testdox(folder: Path) -> Rows:
    """TestDox spells `Shop\\CartTest::testAddsItems` as `Cart` and `Adds items`, and marks errors as failures."""
    for test_id, word in phpunit(folder):
        owner, method, data = re.findall(r"(\w+)Test::test(\w+)(.*)", test_id)[0]
        title = re.sub(r"(?<=.)([A-Z])", r" \1", method).capitalize()
        yield f"{owner} > {title}{data}", "failed" if word == "error" else word


def rspec(folder: Path) -> Rows:
    for example in json.loads((folder / "report").read_text())["examples"]:
        yield example["full_description"], status(example["status"])


def rspec_titles(folder: Path) -> Rows:
    for example in json.loads((folder / "report").read_text())["examples"]:
        yield example["description"], status(example["status"])


def automake(folder: Path) -> Rows:
    for report in sorted(folder.glob("*.trs")):
        yield report.stem, status(re.findall(r":test-result: (\w+)", report.read_text())[0].lower())
