"""Run generated tests under real releases of sympy, and save each log beside its true outcomes.

Run it as `python3 -m corpora.sympy.generate`. It needs pip, and the Pythons in RELEASES under pyenv.
"""

import random
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from corpora import capture
from corpora.capture import Row
from corpora.sympy import shop

HERE = Path(__file__).resolve().parent
RELEASES = {"1.1.1": "2.7", "1.4": "3.6", "1.6.2": "3.8", "1.9": "3.9", "1.12": "3.11", "1.14.0": "3.13"}
# Releases, then words: an option of bin/test, or a trait of the tests.
CASES = {
    "1.1.1-verbose": "--verbose noise broken",
    "1.1.1-dots": "broken",
    "1.4-long-names": "--verbose long",
    "1.6.2-killed": "--verbose killed noise",
    "1.6.2-timeout": "--verbose --timeout=1 sleeps",
    "1.9-colour": "--verbose --force-colors long broken",
    "1.9-fakes": "--verbose fakes",
    "1.12-dots": "noise",
    "1.12-no-tracebacks": "--verbose --tb=no broken",
    "1.14.0-verbose": "--verbose noise long broken",
    "1.14.0-fakes": "--verbose fakes noise",
}


def mixes(count: int) -> Iterator[tuple[str, str]]:
    for seed in range(count):
        pick = random.Random(seed)
        option = pick.choice(["", "", "--force-colors", "--tb=no", "--rerun=1"])
        words = [pick.choice(["--verbose"] * 4 + [""]), option, *pick.sample(sorted(shop.TRAITS - {"sleeps"}), 2)]
        yield f"{pick.choice(list(RELEASES))}-mix{seed}", " ".join(words)


def outcomes(records: list[Row], words: list[str]) -> list[Row]:
    """One row per test. `visible` is false where these options do not tie the outcome to the test's name."""
    has_tracebacks = "killed" not in words and "--tb=no" not in words
    rows: dict[str, Row] = {}
    for record in records:
        test_id, status = "::".join(filter(None, [record["path"], record["name"]])), record["status"]
        row = rows[test_id] = {"test_id": test_id, "status": "error" if status == "started" else status}
        if record["exception"]:
            row |= {"exception": record["exception"]} | ({} if has_tracebacks else {"exception_visible": False})
        is_reported = has_tracebacks and record["exception"] or status == "xpassed" and "killed" not in words
        if not record["name"]:
            row["kind"] = "collection"
        elif status == "started" or "--verbose" not in words and not is_reported:
            row["visible"] = False
    return list(rows.values())


def run(name: str, script: str, cache: Path) -> capture.Case:
    release, words = name.partition("-")[0], script.split()
    python = capture.interpreter(RELEASES[release])
    # sympy runs only the tests in its own folder, so the installed copy is the checkout.
    root = capture.install(python, [f"sympy=={release}"], cache / release / "testbed")
    shutil.copytree(HERE / "suite", root / "bin", dirs_exist_ok=True)
    shutil.rmtree(root / "sympy" / "shop", ignore_errors=True)
    shop.write(root / "sympy", name, shop.TRAITS.intersection(words))
    with tempfile.TemporaryDirectory() as scratch:
        recorded = Path(scratch, "truth")
        arguments = ["bin/test", "sympy/shop", *(word for word in words if word.startswith("-"))]
        variables = {"PYTHONPATH": str(root), "TRUTH": str(recorded), "TERM": "xterm"}
        log = capture.run(python, arguments, root, variables, root / "bin")
        return log, outcomes(capture.read_records(recorded), words)


if __name__ == "__main__":
    capture.main(__doc__, HERE, CASES, mixes, run)
