"""Writes a package of sympy tests, drawn at random from what makes their output hard to read."""

import random
from pathlib import Path
from textwrap import indent

from corpora.statements import DEATH, ERRORS, HEADER, NOISE

TRAITS = {"noise", "fakes", "long", "broken", "sleeps", "killed"}

IMPORTS = """
try:
    from sympy.testing.pytest import XFAIL, raises, skip, slow
except ImportError:
    from sympy.utilities.pytest import XFAIL, raises, skip, slow
"""
FAKES = [
    "say('ok\\n')",
    "say('F\\n')",
    "say('\\ntest_ghost ok\\n')",
    "say('test_ghost E\\n')",
    "say('[OK]\\n')",
    "say('\\nsympy/ghost/tests/test_ghost.py[1] \\n')",
    "say('\\n== tests finished: 9 passed, in 0.01 seconds ==\\n')",
]
# A decorator and a last statement.
ENDINGS = [
    *[("", "pass")] * 6,
    ("", "assert 1 + 1 == 3"),
    ("", "assert False, 'wanted\\nValueError: none'"),
    ("", "raises(ValueError, lambda: 1)"),
    ("", "skip('numpy is not installed')"),
    ("", "skip('seems ok')"),
    ("", "skip('the till ' + 'and the printer ' * 5 + 'are off')"),
    ("@slow\n", "pass"),
    ("@XFAIL\n", "assert False"),
    ("@XFAIL\n", "pass"),
]
NAMES = ["test_adds", "test_rounds", "test_is_ok", "test_grade_F", "test_issue_1234", "test_empty", "test_E"]


def function(name: str, pick: random.Random, traits: set[str], last_statement: str | None) -> str:
    decorator, ending = ("", last_statement) if last_statement else pick.choice([*ENDINGS, ("", pick.choice(ERRORS))])
    if "long" in traits and pick.random() < 0.4:
        name += "_" + "x" * (pick.randint(68, 84) - len(name))
    choices = {"noise": (0.5, NOISE), "fakes": (0.25, FAKES)}
    body = [pick.choice(some) for trait, (share, some) in choices.items() if trait in traits and pick.random() < share]
    return f"\n\n{decorator}def {name}():\n" + indent("\n".join([*body, ending]), "    ") + "\n"


def write(package: Path, seed: str, traits: set[str]) -> None:
    """Write `shop/tests` under sympy's own `package`. The same seed and traits give the same tests."""
    pick = random.Random(seed)
    files = {"test_import": "from sympy import no_such_till\n"} if "broken" in traits else {}
    endings = {("cart", 1): "import time; time.sleep(5)"} if "sleeps" in traits else {}
    endings |= {("till", 2): DEATH} if "killed" in traits else {}
    for module in ("cart", "prices", "till"):
        names = enumerate(pick.sample(NAMES, pick.randint(4, 7)))
        tests = [function(name, pick, traits, endings.get((module, place))) for place, name in names]
        files[f"test_{module}"] = HEADER + IMPORTS + "".join(tests)
    (package / "shop" / "tests").mkdir(parents=True)
    for name, source in files.items():
        (package / "shop" / "tests" / f"{name}.py").write_text(source)
