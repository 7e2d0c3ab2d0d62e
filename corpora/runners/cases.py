"""The commands that print the logs. A tool with a version in its name is a newer release, beside the older one."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from corpora.runners import reports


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


def nose2(name: str, arguments: str) -> Case:
    command = f"export PYTHONPATH=.:hooks; set -x; nose2 --plugin nose2_reporter {arguments}"
    return Case(name, "python", command, reports.python_hooks)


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
JEST_30 = JEST.replace("jest", "jest-30")
JEST_JUNIT_30 = "--reporters=$CURRENT/jest-junit >/dev/null 2>&1; cat junit.xml"
VITEST_4 = "vitest-4 run --globals --no-file-parallelism --reporter=json --outputFile.json=report"
PROJECTS = "run --root workspace -c projects.mjs --reporter=verbose --reporter=json --outputFile=../report"
MOCHA_12_REPORT = "mocha-12 -R ./mocha-final-reporter.js"
TO_LOG = "--test-reporter-destination=stdout"
NODE_24 = f"node-24 --test --test-reporter=./node-reporter.js {TO_LOG}"
NEXTEST = "cargo nextest run --config-file nextest.toml"
PYTEST = "pytest --continue-on-collection-errors -p reporter"
JSON_REPORT = "--json-report >/dev/null; cat .report.json"
XML_REPORT = "--junitxml=xml >/dev/null; cat xml"
RERUN = f"{MAVEN} -Dsurefire.rerunFailingTestsCount=2"
SUREFIRE_3 = "-Dsurefire=3.5.6 -Dmaven.repo.local=../maven-3"
PLAIN = "-Dsurefire.reportFormat=plain -Dsurefire.useFile=false"
CTEST_4 = "cmake -B build >/dev/null && ctest --test-dir build --output-junit ../report"
GTEST_RUN = f"{GTEST} && ./cart_test --gtest_output=xml:report"
PHPUNIT_11 = PHPUNIT.replace("phpunit", "phpunit-11")
PHPUNIT_13 = "phpunit-13 --log-junit report"
DOCTEST = "g++ cart_test.cc -o cart_test && ./cart_test"
REDIS = """cp -r $REDIS_SOURCE/{tests,runtest} . && cp cart.tcl tests/unit
    mkdir src && ln -s $(which redis-server) src
    TERM=dumb ./runtest --durable --clients 1 --single unit/cart --skiptest 'DEL ships'"""
MICROPYTHON = """cp -r $MICROPYTHON_SOURCE/tests . && mkdir tests/shop && cp *.py tests/shop && cd tests
    MICROPY_MICROPYTHON=$(which micropython) python3 run-tests.py -j1 -d shop"""
TRIAL = "PYTHONPATH=.:hooks python3 -m trial_reporter"
STESTR = "stestr --top-dir . --test-path"
STESTR_REPORT = "stestr last --subunit | PYTHONPATH=hooks python3 -m stestr_reporter"
PROVE = "PERL5OPT='-Ilib -MReporter' prove"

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
    Case("vitest-default", "js", f"{VITEST} --reporter=default", reports.jest),
    Case("vitest-terse", "js", f"{VITEST_4} --reporter=default unit retries", reports.jest),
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
    go("go-count", "-v -count=2 ./flaky"),
    Case("go-json-events", "go", "go test -vet=off -json ./cart ./stock ./broken | tee report", reports.go),
    Case("go-json-panic", "go", "go test -vet=off -json ./panics ./stock | tee report", reports.go),
    Case("go-json-count", "go", "go test -vet=off -json -count=2 ./flaky | tee report", reports.go),
    replace(cargo("cargo-child-output", "--lib -- --test-threads=1"), project="cargo-output", truth=reports.cargo),
    Case("nextest-default", "nextest", NEXTEST, reports.nextest),
    Case("nextest-retries", "nextest", f"{NEXTEST} --retries 1", reports.nextest),
    Case("nextest-uncaptured", "nextest", f"{NEXTEST} --no-capture -E 'not test(releases)'", reports.nextest),
    Case("jest-30", "js", f"{JEST_30} --verbose unit broken", reports.jest),
    Case("jest-retries", "js", f"{JEST_30} --verbose retries", reports.jest),
    Case("jest-titles", "js", f"{JEST_30} --verbose titles", reports.jest),
    Case("jest-json-printed", "js", "jest-30 -i --json unit broken retries | tee report", reports.jest_paths),
    Case("vitest-json", "js", f"{VITEST_4} unit broken >/dev/null 2>&1; jq . report", reports.jest_paths),
    Case("vitest-4", "js", f"{VITEST_4} --reporter=verbose --retry=2 unit broken retries", reports.jest),
    Case("vitest-titles", "js", f"{VITEST_4} --reporter=verbose titles", reports.jest),
    Case("vitest-projects", "js", f"vitest {PROJECTS} --logHeapUsage", reports.vitest_project),
    Case("vitest-colour", "js", f"unset NO_COLOR; FORCE_COLOR=1 vitest-4 {PROJECTS}", reports.vitest_project),
    Case("vitest-tree", "js", f"{VITEST_4} --reporter=tree unit retries", reports.jest),
    Case("tap-vitest", "js", f"{VITEST_4} --reporter=tap unit retries", reports.jest),
    Case("tap-vitest-flat", "js", f"{VITEST_4} --reporter=tap-flat unit retries", reports.jest),
    Case("tap-node-24", "js", f"{NODE_24} --test-reporter=tap {TO_LOG} tap/node.js node/subtests.js", reports.lines),
    Case("node-suites", "js", f"{NODE_24} --test-reporter=spec {TO_LOG} tap/node.js", reports.lines),
    Case("node-subtests", "js", f"{NODE_24} --test-reporter=spec {TO_LOG} node/subtests.js", reports.lines),
    Case("node-20", "js", f"{NODE_24.replace('-24', '')} --test-reporter=spec {TO_LOG} tap/node.js", reports.lines),
    Case("mocha-late", "js", "mocha-12 late", reports.lines, f"{MOCHA_12_REPORT} late"),
    Case("mocha-titles", "js", "mocha-12 titles", reports.mocha_first_lines, f"{MOCHA_12_REPORT} titles"),
    Case(
        "mocha-json-report",
        "js",
        "mocha-12 -R json --retries 2 unit retries hooks",
        reports.mocha_full_titles,
        f"{MOCHA_12_REPORT} --retries 2 unit retries hooks",
    ),
    Case("mocha-json-late", "js", "mocha-12 -R json late", reports.mocha_full_titles, f"{MOCHA_12_REPORT} late"),
    Case(
        "ctrf-jest",
        "js",
        f"{JEST_30} unit retries --reporters=$CURRENT/jest-ctrf-json-reporter >/dev/null 2>&1; cat ctrf/*.json",
        reports.jest_ctrf,
    ),
    Case("ctrf-pytest", "pytest", f"{PYTEST} --ctrf json >/dev/null; cat json", reports.pytest_ctrf),
    Case("pytest-json-report", "pytest", f"{PYTEST} {JSON_REPORT}", reports.lines),
    Case("pytest-json-retries", "pytest-retries", f"{PYTEST} --reruns 2 test_lock.py {JSON_REPORT}", reports.lines),
    Case("junit-pytest-retries", "pytest-retries", f"{PYTEST} --reruns 2 test_lock.py {XML_REPORT}", reports.lines),
    Case("junit-pytest-subtests", "pytest-retries", f"{PYTEST} test_sizes.py {XML_REPORT}", reports.lines),
    Case("junit-node", "js", f"{NODE_24} --test-reporter=junit {TO_LOG} tap/node.js", reports.lines),
    Case("junit-jest-todo", "js", f"{JEST_30} retries {JEST_JUNIT_30}", reports.jest_full_names),
    Case(
        "junit-nextest", "nextest", f"{NEXTEST} --retries 1 2>/dev/null; cat target/*/*/junit.xml", reports.nextest_xml
    ),
    Case("junit-phpunit", "php-current", f"{PHPUNIT_13} CartTest.php >/dev/null; cat report", reports.phpunit_xml),
    Case(
        "junit-surefire-retries", "java-retries", f"{RERUN} >/dev/null; cat target/surefire-*/*.xml", reports.surefire
    ),
    Case("surefire-retries", "java-retries", f"{RERUN} {PLAIN}", reports.surefire),
    Case("surefire-3-retries", "java-retries", f"{RERUN} {PLAIN} {SUREFIRE_3}", reports.surefire),
    Case("surefire-3-retries-terse", "java-retries", f"{RERUN} {SUREFIRE_3}", reports.surefire),
    Case(
        "surefire-3-selected",
        "java-retries",
        f"set -x; {RERUN} {SUREFIRE_3} -Dtest=LockTest#acquires",
        reports.surefire,
    ),
    Case(
        "surefire-traced-late",
        "java",
        f"(set -x; {MAVEN} -Dtest=StockTest#adds; {MAVEN} -Dtest=StockTest#counts) 2>trace; cat trace",
        reports.surefire,
        f"{MAVEN} -Dtest=StockTest",
    ),
    Case(
        "junit-surefire-3",
        "java-retries",
        f"{RERUN} {SUREFIRE_3} >/dev/null; cat target/surefire-*/*.xml",
        reports.surefire,
    ),
    Case("ctest-aborts", "repeat", CTEST_4, reports.ctest),
    Case("ctest-until-pass", "repeat", f"{CTEST_4} --repeat until-pass:3", reports.ctest),
    Case("ctest-until-fail", "repeat", f"{CTEST_4} --repeat until-fail:3 -j2", reports.ctest),
    Case("gtest-without-times", "cpp", f"{GTEST_RUN} --gtest_print_time=0", reports.gtest),
    Case("gtest-brief-terse", "cpp", f"{GTEST_RUN} --gtest_brief=1", reports.gtest),
    Case("phpunit-11-testdox", "php-current", f"{PHPUNIT_11} --testdox --display-warnings .", reports.testdox),
    Case("phpunit-11-terse", "php-current", f"{PHPUNIT_11} --display-skipped .", reports.phpunit),
    Case("phpunit-13-testdox", "php-current", f"{PHPUNIT_13} --testdox --testdox-summary .", reports.testdox),
    Case("phpunit-13-terse", "php-current", f"{PHPUNIT_13} .", reports.phpunit),
    Case(
        "phpunit-13-retries",
        "php-current",
        f"{PHPUNIT_13} --testdox --colors=always --retry 2 LockTest.php",
        reports.testdox,
    ),
    Case("phpunit-13-compact-terse", "php-current", f"{PHPUNIT_13} --compact .", reports.phpunit),
    Case(
        "minitest-parallel",
        "ruby",
        "MT_CPU=3 ruby -r ./minitest_reporter parallel_minitest.rb -v --seed 1",
        reports.lines,
    ),
    Case("doctest-xml", "doctest", f"{DOCTEST} -s -r=xml", reports.doctest, "./cart_test -r=junit -o=report"),
    Case("ant-verdicts", "ant", "ant", reports.ant),
    Case("redis-durable", "redis", REDIS, reports.lines),
    Case("micropython-files", "micropython", MICROPYTHON, reports.micropython),
    Case("cucumber-named", "cucumber", "cucumber --format progress --no-color", reports.lines),
    nose2("nose2-verbose", "-v shop broken"),
    nose2("nose2-functions", "-v plain"),
    nose2("nose2-layers", "-v --plugin nose2.plugins.layers --layer-reporter layered plain"),
    nose2("nose2-dots", "plain shop"),
    nose2("nose2-killed", "-v plain.test_functions.test_adds plain.test_functions.test_ships killed"),
    Case("trial-tree", "python", f"{TRIAL} shop.test_cart deferred broken", reports.python_hooks),
    Case("trial-flat", "python", f"{TRIAL} --reporter=timing shop.test_cart deferred", reports.python_hooks),
    Case("trial-workers", "python", f"{TRIAL} -j2 shop.test_cart layered", reports.python_hooks),
    Case("trial-dots", "python", f"{TRIAL} --reporter=text layered", reports.python_hooks),
    Case("trial-killed", "python", f"{TRIAL} killed", reports.python_hooks),
    Case("stestr-workers", "python", f"{STESTR} shop run --concurrency 2 --slowest", reports.stestr, STESTR_REPORT),
    Case("stestr-fixture", "python", f"{STESTR} broken run -n broken.test_setup", reports.stestr, STESTR_REPORT),
    Case("stestr-broken", "python", f"{STESTR} broken run", reports.nothing),
    Case("stestr-killed", "python", f"{STESTR} killed run --serial", reports.stestr, STESTR_REPORT),
    Case("exunit-trace", "elixir", "mix test --trace --seed 0 --slowest 2", reports.exunit),
    Case("exunit-dots", "elixir", "mix test --seed 0", reports.exunit_dots),
    Case("exunit-19-trace", "elixir", "mix-19 test --trace --seed 0", reports.exunit),
    Case("exunit-19-dots", "elixir", "mix-19 test --seed 0", reports.exunit_dots),
    Case("exunit-19-broken", "elixir", "TESTS=broken mix-19 test --trace", reports.nothing),
    Case("exunit-19-killed", "elixir", "TESTS=killed mix-19 test --trace --seed 0", reports.exunit),
    Case("prove-verbose", "perl", f"{PROVE} -v t broken/compiles.t broken/dies.t", reports.lines),
    Case("prove-parallel", "perl", f"{PROVE} -v -j2 --timer --merge t", reports.lines),
    Case("prove-forged", "perl", f"{PROVE} -v t/stock.t broken/forges.t", reports.lines),
    Case("prove-files", "perl", "prove t broken", reports.lines, "perl files.pl t/*.t broken/*.t >report"),
    Case("prove-bails", "perl", f"{PROVE} -v t/stock.t killed/bails.t", reports.lines),
    Case("prove-killed", "perl", f"{PROVE} -v t/stock.t killed/till.t", reports.lines, "sed -i /killed/d report"),
]
