"""Run generated tests under the `unittest` of each Python, and save each log beside its true outcomes.

Run it as `python3 -m corpora.unittest.generate`. It needs these Pythons under pyenv.
"""

import random
import tempfile
from collections.abc import Iterator
from pathlib import Path

from corpora import capture
from corpora.unittest import shop, truth

HERE = Path(__file__).resolve().parent
PYTHONS = ["2.7", "3.6", "3.7", "3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.15"]
# Python's version, then words: an option, or a trait of the tests. `-u` is the interpreter's.
CASES = {
    "2.7-verbose": "-v docstrings noise fixtures broken",
    "2.7-dots": "noise doctests",
    "3.6-subtests": "-v subtests docstrings",
    "3.7-doctests": "-v doctests broken",
    "3.8-nested": "-v nested docstrings",
    "3.9-fakes": "-v -u fakes noise",
    "3.9-killed": "-v killed docstrings",
    "3.10-fixtures": "-v fixtures subtests",
    "3.10-buffered": "-v -b noise fakes",
    "3.11-subtests": "-v subtests docstrings fixtures",
    "3.11-dots": "subtests fixtures broken",
    "3.12-fakes": "-v -u fakes nested docstrings",
    "3.12-killed": "-v killed subtests noise",
    "3.13-locals": "-v --locals --durations=3 noise doctests broken",
    "3.13-quiet": "-q nested",
    "3.15-examples": "-v doctests examples subtests",
    "3.15-examples-dots": "doctests examples",
}


def mixes(count: int) -> Iterator[tuple[str, str]]:
    for seed in range(count):
        pick = random.Random(seed)
        python = pick.choice(PYTHONS)
        traits = sorted(shop.TRAITS - ({"subtests"} if python == "2.7" else set()))
        options = ["-u", "-u", "-b", "", ""] + ["--locals"] * (python != "2.7")
        words = [pick.choice(["-v", "-v", "-v", "-v", "", "-q"]), pick.choice(options), *pick.sample(traits, 4)]
        yield f"{python}-mix{seed}", " ".join(words)


def run(name: str, script: str, cache: Path) -> capture.Case:
    series, words = name.partition("-")[0], script.split()
    options = [word for word in words if word.startswith("-") and word != "-u"]
    with tempfile.TemporaryDirectory() as scratch:
        root, recorded = Path(scratch, "testbed"), Path(scratch, "truth")
        shop.write(root, name, shop.TRAITS.intersection(words))
        variables = {"PYTHONPATH": str(HERE / "suite"), "TRUTH": str(recorded), "PYTHONDONTWRITEBYTECODE": "1"}
        arguments = ["-u"] * ("-u" in words) + ["-m", "unittest", "discover", *options]
        log = capture.run(capture.interpreter(series), arguments, root, variables, HERE / "suite")
        return log, truth.rows(log, capture.read_records(recorded), series, "-v" in words, "killed" in words)


if __name__ == "__main__":
    capture.main(__doc__, HERE, CASES, mixes, run)
