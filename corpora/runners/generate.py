"""Runs the real test runners on the toy projects, and saves each log beside its truth.

    python3 -m corpora.runners.generate [CASE_PREFIX...]

The tools must be on PATH, and NODE_PATH must name the node_modules that holds the JavaScript ones:

    apt-get install golang-go ruby-rspec ruby-minitest-reporters ruby-test-unit phpunit cmake g++ libgtest-dev \\
        automake jq maven libsurefire-java libmaven-compiler-plugin-java libmaven-resources-plugin-java junit4
    npm install jest@29 jest-junit vitest@3 mocha@10 tape qunit@2
    npm install --legacy-peer-deps karma@6 karma-mocha karma-mocha-reporter karma-jsdom-launcher jsdom@22
    micromamba install -c conda-forge gradle
    pip install pytest
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from corpora.runners import reports

HERE = Path(__file__).resolve().parent


@dataclass
class Case:
    """`command` prints the log. It, or else `report`, leaves the files that `truth` reads."""

    name: str
    project: str
    command: str
    truth: Callable[[Path], Iterable[tuple[str, str]]]
    report: str = ""


def go(name: str, arguments: str) -> Case:
    return Case(name, "go", f"go test -vet=off {arguments}", reports.go, f"go test -vet=off -json {arguments} >report")


def cargo(name: str, arguments: str) -> Case:
    command = f"cargo test --no-fail-fast {arguments}"
    report = f"RUSTC_BOOTSTRAP=1 {command} -Zunstable-options --format=json >report 2>&1"
    return Case(name, "cargo", command, reports.cargo, report)


JEST = "jest -i --json --outputFile=report"
JEST_JQ = """.testResults[].assertionResults[]
    | "[" + (.status | ascii_upcase) + "] " + (.ancestorTitles + [.title] | join(" > "))"""
VITEST = "vitest run --globals --no-file-parallelism --reporter=json --outputFile=report unit broken"
MOCHA_REPORT = "mocha -R ./mocha-reporter.js"
MAVEN = "mvn -B -o -Dmaven.repo.local=../maven test"
GRADLE = "gradle --offline --no-daemon --console=plain -g ../gradle test"
BREAK_JAVA = "sed -i 's/counts() {}/counts() { missing(); }/' src/test/java/shop/StockTest.java"
GTEST = "g++ cart_test.cc -o cart_test -lgtest -lgtest_main -pthread"
CTEST = f"{GTEST} && cmake -B build >/dev/null && ctest --test-dir build --output-junit ../report"
PHPUNIT = "phpunit --do-not-cache-result --log-junit report"
RSPEC = "rspec -f json -o report"
RSPEC_JQ = r'.examples[] | "\(.description) - \(.status)"'

CASES = [
    go("go-verbose", "-v ./cart ./stock ./broken"),
    go("go-terse", "./cart ./stock"),
    go("go-panic", "-v ./panics ./stock"),
    cargo("cargo-default", "--"),
    cargo("cargo-nocapture", "--test stock -- --nocapture --test-threads=1"),
    cargo("cargo-terse", "--lib -q --"),
    cargo("cargo-broken", "--features broken --"),
    Case("jest-verbose", "js", f"{JEST} --verbose unit broken", reports.jest),
    Case("jest-terse", "js", f"{JEST} unit", reports.jest),
    Case("jest-jq", "js", f"{JEST} --silent unit; jq -r '{JEST_JQ}' report", reports.jest_titles),
    Case("vitest-verbose", "js", f"{VITEST} --reporter=verbose", reports.jest),
    Case("vitest-terse", "js", f"{VITEST} --reporter=default", reports.jest),
    Case("mocha-spec", "js", "mocha unit", reports.lines, f"{MOCHA_REPORT} unit"),
    Case("mocha-hook", "js", "mocha hooks", reports.lines, f"{MOCHA_REPORT} hooks"),
    Case("mocha-dots", "js", "mocha -R dot unit", reports.lines, f"{MOCHA_REPORT} unit"),
    Case("tap-mocha", "js", "mocha -R tap unit", reports.mocha_titles, f"{MOCHA_REPORT} unit"),
    Case(
        "tap-node",
        "js",
        "node --test --test-reporter=tap tap/node.js",
        reports.node,
        "node --test --test-reporter=junit tap/node.js >report",
    ),
    Case("tap-tape", "js", "tape tap/tape.js", reports.lines, "node tape-reporter.js"),
    Case("tap-qunit", "js", "qunit --require ./qunit-reporter.js tap/qunit.js", reports.lines),
    Case("surefire-plain", "java", f"{MAVEN} -Dsurefire.reportFormat=plain -Dsurefire.useFile=false", reports.surefire),
    Case("surefire-terse", "java", MAVEN, reports.surefire),
    Case(
        "surefire-selected",
        "java",
        f"set -x; {MAVEN} -Dtest=shop.StockTest#adds && {MAVEN} -Dtest=shop.CartTest#rounds",
        reports.surefire,
    ),
    Case("surefire-broken", "java", f"{BREAK_JAVA}; {MAVEN}", reports.surefire),
    Case("gradle-broken", "java", f"{BREAK_JAVA}; {GRADLE}", reports.gradle),
    Case("gradle-named", "java", f"{GRADLE} -Pnamed", reports.gradle),
    Case("gradle-terse", "java", GRADLE, reports.gradle),
    Case("gtest-default", "cpp", f"{GTEST} && ./cart_test --gtest_output=xml:report", reports.gtest),
    Case(
        "gtest-crash",
        "cpp",
        f"{GTEST} && CRASH=1 ./cart_test",
        reports.gtest,
        "./cart_test --gtest_output=xml:report --gtest_filter='Cart.*'",
    ),
    Case("ctest-default", "cpp", CTEST, reports.ctest),
    Case("gtest-in-ctest", "cpp", f"GTEST_OUTPUT=xml:$PWD/inner; export GTEST_OUTPUT; {CTEST} -V", reports.both),
    Case("phpunit-testdox", "php", f"{PHPUNIT} --testdox .", reports.testdox),
    Case("phpunit-terse", "php", f"{PHPUNIT} .", reports.phpunit),
    Case("rspec-documentation", "ruby", "rspec -r ./rspec_reporter -f documentation", reports.lines),
    Case("rspec-terse", "ruby", f"{RSPEC} -f progress", reports.rspec),
    Case("rspec-broken", "ruby", f"{RSPEC} -f documentation broken", reports.rspec),
    Case("rspec-jq", "ruby", f"{RSPEC} >/dev/null; jq -r '{RSPEC_JQ}' report", reports.rspec_titles),
    Case("minitest-verbose", "ruby", "ruby -r ./minitest_reporter cart_minitest.rb -v --seed 1", reports.lines),
    Case(
        "minitest-reporters",
        "ruby",
        "ruby -r ./minitest_reporters_style cart_minitest.rb -v --seed 1",
        reports.lines,
        "ruby -r ./minitest_reporter cart_minitest.rb",
    ),
    Case("karma-mocha", "js", "karma start --single-run --no-colors", reports.lines),
    Case("test-unit-verbose", "ruby", "ruby -r ./test_unit_reporter cart_test_unit.rb -v", reports.lines),
    Case("automake-check", "automake", "(autoreconf -i && ./configure) >/dev/null 2>&1; make check", reports.automake),
    Case(
        "junit-pytest",
        "pytest",
        "pytest --continue-on-collection-errors -o junit_logging=all --junitxml=xml -p reporter >/dev/null; cat xml",
        reports.lines,
    ),
    Case("junit-surefire", "java", f"{MAVEN} >/dev/null; cat target/surefire-reports/*.xml", reports.surefire),
    Case(
        "junit-jest",
        "js",
        f"{JEST} unit --reporters=$NODE_PATH/jest-junit >/dev/null 2>&1; cat junit.xml",
        reports.jest_full_names,
    ),
]


def run(command: str, folder: Path) -> str:
    environment = os.environ | {"NO_COLOR": "1", "LC_ALL": "C.UTF-8", "PYTHONPATH": ".", "CARGO_TARGET_DIR": "target"}
    environment.pop("RUST_BACKTRACE", None)
    shell = ["bash", "-c", command]
    done = subprocess.run(shell, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    return done.stdout.decode()


def without_this_machine(log: str, scratch: Path) -> str:
    log = re.sub(r"(?s)<properties>.*?</properties>", "<properties/>", log)
    log = re.sub(r'hostname="[^"]*"', 'hostname="ci"', log)
    log = re.sub(r"(?:\.\./)+[^\s()]*?/node_modules", "node_modules", log)
    places = {os.environ["NODE_PATH"]: "/srv/shop/node_modules", str(scratch): "/srv", sys.base_prefix: "/opt/python"}
    for place, stand_in in (places | {str(Path.home()): "/home/ci"}).items():
        log = log.replace(place, stand_in)
    return log


def generate(case: Case, scratch: Path) -> None:
    folder = scratch / "shop"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(HERE / "projects" / case.project, folder)
    if case.project == "java" and not (scratch / "maven").exists():
        run("cp -rL /usr/share/maven-repo maven", scratch)
    log = run(case.command, folder)
    run(case.report, folder)
    (HERE / f"{case.name}.log").write_text(without_this_machine(log, scratch))
    seen: Counter[str] = Counter()
    with (HERE / f"{case.name}.truth.jsonl").open("w") as truth:
        for test_id, status in case.truth(folder):
            seen[test_id] += 1
            row = {"test_id": test_id if seen[test_id] == 1 else f"{test_id} (#{seen[test_id]})", "status": status}
            print(json.dumps(row, ensure_ascii=False), file=truth)
    print(f"{case.name}: {seen.total()} tests", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        for wanted in CASES:
            if wanted.name.startswith(tuple(sys.argv[1:]) or ""):
                generate(wanted, Path(temporary))
