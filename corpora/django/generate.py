"""Run generated tests under real releases of Django, and save each log beside its true outcomes.

Run it as `python3 -m corpora.django.generate`. It needs pip, and the Pythons in RELEASES under pyenv.
"""

import random
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from corpora import capture
from corpora.unittest import shop, truth

HERE = Path(__file__).resolve().parent
RELEASES = {
    "1.11.29": "2.7",
    "2.0.13": "3.6",
    "2.2.28": "3.7",
    "3.1.14": "3.8",
    "3.2.25": "3.9",
    "4.1.13": "3.10",
    "4.2.16": "3.11",
    "5.0.9": "3.12",
    "5.2.7": "3.13",
}
# Releases, then words: an option, or a trait of the tests. `-u` is the interpreter's.
CASES = {
    "1.11.29-verbose": "-v2 docstrings noise fixtures broken",
    "2.0.13-subtests": "-v2 subtests docstrings",
    "2.2.28-dots": "-v1 subtests fixtures broken",
    "2.2.28-debug-sql": "-v2 --debug-sql -u noise",
    "3.1.14-nested": "-v2 nested fakes",
    "3.2.25-parallel": "-v2 --parallel=2 docstrings subtests",
    "3.2.25-killed": "-v2 killed docstrings noise",
    "4.1.13-buffered": "-v2 --buffer --timing noise fakes",
    "4.2.16-unbuffered": "-v2 -u noise docstrings subtests fixtures",
    "5.0.9-shuffled": "-v2 --shuffle=1 doctests broken",
    "5.2.7-parallel": "-v2 --parallel=2 noise docstrings",
    "5.2.7-failfast": "-v2 --failfast --durations=2",
}


def mixes(count: int) -> Iterator[tuple[str, str]]:
    for seed in range(count):
        pick = random.Random(seed)
        release = pick.choice(list(RELEASES))
        options = ["", "-u", "-u", "--reverse", "--debug-sql", "--parallel=2"] + ["--buffer"] * (release > "3.1")
        option = pick.choice(options)
        # Workers cannot be killed, and send back neither doctests nor the errors of classes.
        left_out = {"killed", "doctests", "fixtures", "broken"} if option == "--parallel=2" else set()
        traits = sorted(shop.TRAITS - left_out - ({"subtests"} if RELEASES[release] == "2.7" else set()))
        yield f"{release}-mix{seed}", " ".join([pick.choice(["-v2"] * 5 + ["-v1"]), option, *pick.sample(traits, 3)])


def run(name: str, script: str, cache: Path) -> capture.Case:
    release, words = name.partition("-")[0], script.split()
    python, hooks = capture.interpreter(RELEASES[release]), HERE.parent / "unittest" / "suite"
    packages = capture.install(python, [f"django=={release}", "tblib"], cache / release)
    options = [word for word in words if word.startswith("-") and word != "-u"]
    with tempfile.TemporaryDirectory() as scratch:
        root, recorded = Path(scratch, "testbed"), Path(scratch, "truth")
        shutil.copytree(HERE / "suite", root)
        shutil.copytree(hooks, Path(scratch, "hooks"))
        shop.write(root, name, shop.TRAITS.intersection(words))
        variables = {"PYTHONPATH": f"{scratch}/hooks:{packages}", "TRUTH": str(recorded)}
        arguments = ["-u"] * ("-u" in words) + ["manage.py", "test", "--settings=settings", *options]
        log = capture.run(python, arguments, root, variables, packages)
        records = capture.read_records(recorded)
    return log, truth.rows(log, records, RELEASES[release], "-v2" in words, "killed" in words)


if __name__ == "__main__":
    capture.main(__doc__, HERE, CASES, mixes, run)
