"""Turns each runner's own report into ids and statuses. Nothing here looks at a log."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

Rows = Iterator[tuple[str, str]]
WORDS = {"pass": "passed", "ok": "passed", "fail": "failed", "skip": "skipped", "ignored": "skipped"}
WORDS |= {"pending": "skipped", "todo": "skipped", "xfail": "xfailed"}


def status(word: str) -> str:
    return WORDS.get(word, word)


def lines(folder: Path) -> Rows:
    """For runners without a report, a hook in the toy project writes `[id, status]` lines."""
    for test_id, word in map(json.loads, (folder / "report").read_text().splitlines()):
        yield test_id, status(word)


def python_hooks(folder: Path) -> Rows:
    """A test may have several outcomes, of which a failure counts. What did not load or set up is no test."""
    tests: dict[str, str] = {}
    for test_id, word in lines(folder):
        if not test_id.endswith((".test_import", ")")) and tests.get(test_id) != "failed":
            tests[test_id] = word
    return iter(tests.items())


def stestr(folder: Path) -> Rows:
    """Its console prints an expected failure as a pass, and an unexpected success as a failure."""
    words = {"success": "passed", "xfailed": "passed", "uxsuccess": "failed"}
    return ((test_id, words.get(word, word)) for test_id, word in python_hooks(folder))


def exunit(folder: Path) -> Rows:
    words = {"excluded": "skipped", "invalid": "error"}
    return ((test_id, words.get(word, word)) for test_id, word in lines(folder))


def exunit_dots(folder: Path) -> Rows:
    """Dots do not name the tests whose `setup_all` failed."""
    return ((test_id, word) for test_id, word in exunit(folder) if word != "error")


def nothing(folder: Path) -> Rows:
    """For a suite that does not load."""
    return iter(())


def mocha_titles(folder: Path) -> Rows:
    return ((test_id.replace(" > ", " "), word) for test_id, word in lines(folder))


def mocha_first_lines(folder: Path) -> Rows:
    """Mocha's log does not tell the rest of a passing test's title from what the next test printed."""
    return ((test_id if word == "failed" else test_id.splitlines()[0], word) for test_id, word in lines(folder))


def pytest_ctrf(folder: Path) -> Rows:
    """CTRF has no word for an error. An expected failure keeps its own in `rawStatus`."""
    return ((test_id, {"error": "failed"}.get(word, word)) for test_id, word in lines(folder))


def mocha_full_titles(folder: Path) -> Rows:
    """Mocha's JSON names the file, and joins a test's suites with spaces."""
    files = map(json.loads, (folder / "files").read_text().splitlines())
    for file, (test_id, word) in zip(files, lines(folder), strict=True):
        *suites, title = test_id.split(" > ")
        yield " > ".join(filter(None, [file, " ".join(suites), title])), word


def go(folder: Path) -> Rows:
    """Under `-count`, a test that failed once has failed."""
    tests: dict[str, str] = {}
    for line in (folder / "report").read_text().splitlines():
        event = json.loads(line) if line.startswith("{") else {}
        if "Test" in event and event["Action"] in WORDS:
            test_id = f"{event['Package']} > {event['Test']}"
            tests[test_id] = "failed" if tests.get(test_id) == "failed" else status(event["Action"])
    return iter(tests.items())


def cargo(folder: Path) -> Rows:
    scope = ""
    for line in (folder / "report").read_text().splitlines():
        if binary := re.search(r"Running .*deps/(\w+)-|Doc-tests (\w+)", line):
            scope = f"{binary[1] or binary[2]} > "
        event = json.loads(line[line.index("{ ") :]) if '{ "type"' in line else {}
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
    """CTest's XML has a test whose program is missing as skipped, though it fails the run."""
    missing = ElementTree.parse(folder / "report").iterfind(".//skipped[@message='Unable to find executable']/..")
    errors = {case.get("name") for case in missing}
    return ((name, "error" if name in errors else word) for _, name, word in cases(folder))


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
        owner, method, data = re.findall(r"(\w+)Test::test(\w+)(.*)", test_id.split(" (attempt ")[0])[0]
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


def jest_paths(folder: Path) -> Rows:
    return ((f"{folder}/{test_id}", word) for test_id, word in jest(folder))


def jest_ctrf(folder: Path) -> Rows:
    """The reporter's suite starts with the file's name, and its name is Jest's full name."""
    for file, titles, word in assertions(folder):
        yield " > ".join([Path(file).name, *titles[:-1], " ".join(titles)]), word


def vitest_project(folder: Path) -> Rows:
    return ((test_id.replace("workspace/", "|unit| "), word) for test_id, word in jest(folder))


def nextest(folder: Path) -> Rows:
    for binary, name, word in cases(folder, "target/nextest/default/junit.xml"):
        yield f"{binary} > {name}", word


def nextest_xml(folder: Path) -> Rows:
    return ((test_id.replace(" > ", "#"), word) for test_id, word in nextest(folder))


def phpunit_xml(folder: Path) -> Rows:
    return ((f"{owner}#{name}", word) for owner, name, word in cases(folder))


def ant(folder: Path) -> Rows:
    """A formatter is not told of ignored tests."""
    return ((f"{name}({owner})", word) for owner, name, word in cases(folder, "TEST-*.xml") if word != "skipped")


def doctest(folder: Path) -> Rows:
    """The JUnit report names each innermost subcase. A case has failed if anything in it has."""
    tests = dict.fromkeys(re.findall(r'"(.*)" \* doctest::skip', (folder / "cart_test.cc").read_text()), "skipped")
    for _, name, word in cases(folder):
        path = name.split("/")
        for depth in range(1, len(path) + 1):
            test_id = " > ".join(path[:depth])
            tests[test_id] = "passed" if word == tests.get(test_id, "passed") == "passed" else "failed"
    return iter(tests.items())


def micropython(folder: Path) -> Rows:
    """The driver's report lists only failures. A file skips itself by printing SKIP."""
    failed = json.loads((folder / "tests/results/_results.json").read_text())["failed_tests"]
    for file in sorted(folder.glob("*.py")):
        name = f"shop/{file.name}"
        yield name, "failed" if name in failed else "skipped" if "SKIP" in file.read_text() else "passed"
