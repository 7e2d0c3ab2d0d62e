"""Run the suite in suite/ under real releases of pytest, and save each log beside its true outcomes.

Run it as `python3 -m corpora.pytest.generate`. It needs pip, and the Pythons in RELEASES under pyenv.
"""

import random
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from corpora import capture
from corpora.capture import Row

HERE = Path(__file__).resolve().parent
# Each release's Python, and what is installed beside it.
RELEASES = {
    "3.3.1": ("3.6", "attrs<19"),
    "3.10.1": ("3.6", "pytest-xdist==1.27.0 pytest-forked==1.0.2 pytest-rerunfailures==7.0"),
    "4.6.11": ("2.7", ""),
    "5.4.3": ("3.8", "pytest-xdist==1.34.0 pytest-rerunfailures==9.1.1 pytest-subtests==0.3.2 setuptools<70"),
    "6.2.5": ("3.9", "pytest-xdist==2.5.0 pytest-rerunfailures==10.3 pytest-subtests==0.5.0"),
    "7.4.4": ("3.11", "pytest-xdist==3.5.0 pytest-rerunfailures==13.0 pytest-subtests==0.11.0"),
    "8.3.5": ("3.12", "pytest-xdist==3.6.1 pytest-rerunfailures==15.0 pytest-subtests==0.14.1"),
    "9.0.2": ("3.13", "pytest-xdist==3.8.0 pytest-rerunfailures==16.1"),
    "9.2.0": ("3.13", "pytest-xdist==3.8.0 pytest-rerunfailures==16.1"),
    "9.2.0+plugins": ("3.13", "pytest-sugar==1.1.1 pytest-instafail==0.5.0 pytest-rerunfailures==16.7"),
}
# Releases, then words: an option, a file of tests/ by its last word, or a variable. `;` starts another session.
CASES = {
    "3.3.1-classic": "-vv -o console_output_style=classic --tb=short outcomes",
    "3.3.1-quoted-count": "-rap -s --tb=no nested reasons",
    "3.3.1-printed-summary": "-rap --tb=short noise",
    "3.3.1-quiet-printed-summary": "-q -rap --tb=short noise",
    "3.3.1-no-capture": "-v -s --tb=no noise",
    "3.10.1-dots": "outcomes more",
    "3.10.1-summary": "-rap --tb=line outcomes",
    "4.6.11-python2": "-rA --tb=short ids noise",
    "5.4.3-reruns": "-v -rA --tb=short reruns",
    "5.4.3-quoted-counts": "-rA -s --tb=no subtests nested reasons",
    "5.4.3-killed": "DEATH=kill -v more death",
    "6.2.5-live-log": "-v -o log_cli=true --tb=short noise",
    "6.2.5-doctests": "-rA --doctest-modules --continue-on-collection-errors --tb=short shop broken",
    "6.2.5-subtests": "-rA --tb=short subtests",
    "7.4.4-colour": "-rA --color=yes --durations=0 -vv --tb=short more reruns",
    "7.4.4-no-capture": "-v -s --tb=no noise ids",
    "7.4.4-nested": "-rA --tb=short nested",
    "7.4.4-nested-no-capture": "-v -s --tb=short nested",
    "7.4.4-segfault": "DEATH=segfault -v death",
    "7.4.4-subtests": "-v -rA --tb=short subtests",
    "7.4.4-xdist": "DEATH=kill -v -n2 --tb=short more death",
    "8.3.5-quiet": "-q -rA --tb=line outcomes",
    "8.3.5-whole-messages": "CI=true -rA --tb=native outcomes",
    "8.3.5-collection-errors": "--tb=short broken more",
    "8.3.5-interrupted": "DEATH=interrupt -v --tb=short death",
    "8.3.5-sessions": "-rA --tb=no more ; -q -rA --tb=no reruns ; -v --tb=no noise",
    "9.0.2-subtests": "-v -rA --tb=short subtests",
    "9.0.2-long": "-rA outcomes more",
    "9.0.2-ids": "-rA --tb=no ids",
    "9.2.0-wrapped-reasons": "-vv -rA --tb=short outcomes ids",
    "9.2.0-quoted-counts": "-q -rA --tb=no reasons",
    "9.2.0-unfolded-skips": "-rA --tb=no --no-fold-skipped reasons",
    "9.2.0-outside-rootdir": "-rA --tb=short -c ci/pytest.ini reasons",
    "9.2.0-outside-rootdir-verbose": "-v --tb=short -c ci/pytest.ini reasons",
    "9.2.0-quiet-subtests": "-q -rA --tb=short subtests",
    "9.2.0-setup-show": "-v --setup-show --tb=short outcomes",
    "9.2.0+plugins-sugar": "--force-sugar -rA --tb=short outcomes",
    "9.2.0+plugins-sugar-verbose": "--force-sugar -v --tb=short reasons reruns",
    "9.2.0+plugins-sugar-broken": "--force-sugar -rA --continue-on-collection-errors --tb=short broken more",
    "9.2.0+plugins-instafail": "--instafail -rA --tb=short outcomes",
}
ASKS_FOR = {"passed": "pA", "failed": "faA", "error": "EaA", "xfailed": "xaA", "xpassed": "XaA", "skipped": ""}


def mixes(count: int) -> Iterator[tuple[str, str]]:
    for seed in range(count):
        pick = random.Random(seed)
        release = pick.choice(list(RELEASES))
        major, plugins = int(release[0]), RELEASES[release][1]
        files = ["outcomes", "ids", "noise", "nested", "more", "broken", "shop --doctest-modules"]
        files += ["reruns"] * ("rerun" in plugins) + ["subtests"] * (major > 4)
        extras = ["-s", "-s", "--color=yes", "CI=true", "-l", "--durations=3", "COLUMNS=120"]
        extras += ["-n2"] * ("xdist" in plugins) + ["-o log_cli=true", "-o console_output_style=count"] * (
            release != "3.3.1"
        )
        words = [
            pick.choice(["", "-v", "-v", "-vv", "-q"]),
            pick.choice(["", "-rA" if major > 3 else "-rap", "-rA" if major > 3 else "-rfp", "-ra"]),
            f"--tb={pick.choice(['auto', 'long', 'short', 'line', 'native', 'no'])} --continue-on-collection-errors",
            *pick.sample(extras, pick.randint(0, 2)),
            *pick.sample(files, 3),
        ]
        words += pick.choice([[], [], [], ["DEATH=kill", "death"], ["reasons"]])
        words += ["--force-sugar"] * ("sugar" in plugins)
        yield f"{release}-mix{seed}", " ".join(words)


def outcomes(records: list[Row]) -> dict[str, Row]:
    """Fold the reports of each phase into one row per test."""
    rows: dict[str, Row] = {}
    raised: dict[tuple[str, str], str] = {}
    for record in records:
        test_id, when, outcome = record["test_id"].replace("::()", ""), record["when"], record.get("outcome")
        if "raised" in record:
            raised[test_id, when] = record["raised"]
        elif when == "collect":
            rows[test_id] = {"test_id": test_id, "status": "error", "kind": "collection"}
        elif outcome == "failed":
            status = "error" if when in ("setup", "teardown") else "failed"
            exception = "AssertionError" if record["subtest"] else raised.get((test_id, when))
            if rows.get(test_id, {}).get("status") != "failed":
                rows[test_id] = {"test_id": test_id, "status": status, "exception": exception}
        elif not record["subtest"] and (outcome == "skipped" or outcome == "passed" and when == "call"):
            status = {"passed": "xpassed", "skipped": "xfailed"}[outcome] if record["expected_to_fail"] else outcome
            rows.setdefault(test_id, {"test_id": test_id, "status": status})
    return rows


def mark_hidden(row: Row, words: list[str], release: str, log: str) -> Row:
    """Flag what these options keep out of the log."""
    asked = next((word[2:] for word in words if word.startswith("-r")), "fE" if release >= "5.4" else "")
    verbose = "-v" in words or "-vv" in words or "log_cli=true" in words and "-q" not in words and "-n2" not in words
    # These name a skipped test that has no line of its own.
    verbose |= row["status"] == "skipped" and "A" in asked and bool({"--no-fold-skipped", "--force-sugar"} & set(words))
    if "kind" not in row and not verbose and not set(asked) & set(ASKS_FOR[row["status"]]):
        row["visible"] = False
    elif row.get("exception") and {"--tb=no", "--tb=line", "DEATH=kill"} & set(words):
        if not re.search(rf"{re.escape(row['test_id'])} - [\w.]*{row['exception']}:", log):
            row["exception_visible"] = False
    return row


def session(release: str, words: list[str], cache: Path) -> capture.Case:
    series, plugins = RELEASES[release]
    python = capture.interpreter(series)
    packages = capture.install(python, [f"pytest=={release.partition('+')[0]}", *plugins.split()], cache / release)
    with tempfile.TemporaryDirectory() as scratch:
        root, truth = Path(scratch, "testbed"), Path(scratch, "truth")
        shutil.copytree(HERE / "suite", root)
        files = {re.split("[_.-]", path.name)[1]: str(path.relative_to(root)) for path in root.glob("tests/**/*.py")}
        (root / "ci").mkdir()
        (root / "ci" / "pytest.ini").write_text("[pytest]\naddopts = --confcutdir=.\n")
        variables = dict(word.split("=") for word in words if word[0].isupper())
        variables |= {"PYTHONPATH": str(packages), "TRUTH": str(truth)}
        arguments = ["-m", "pytest", *(files.get(word, word) for word in words if not word[0].isupper())]
        log = capture.run(python, arguments, root, variables, packages)
        rows = outcomes(capture.read_records(truth))
    if "ci/pytest.ini" in words:
        # The hooks see `::test_a`, and pytest prints that relative to where it was started.
        rows = {test_id: row | {"test_id": "ci" + test_id} for test_id, row in rows.items()}
    return log, [mark_hidden(row, words, release, log.decode(errors="replace")) for row in rows.values()]


def run(name: str, script: str, cache: Path) -> capture.Case:
    sessions = [session(name.partition("-")[0], words.split(), cache) for words in script.split(";")]
    return b"".join(log for log, _ in sessions), [row for _, rows in sessions for row in rows]


if __name__ == "__main__":
    capture.main(__doc__, HERE, CASES, mixes, run)
