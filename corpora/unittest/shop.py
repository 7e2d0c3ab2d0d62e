"""Writes a package of `unittest` tests, drawn at random from what makes their output hard to read."""

import random
from pathlib import Path
from textwrap import indent

from corpora.statements import DEATH, ERRORS, HEADER, NOISE

TRAITS = {"docstrings", "noise", "fakes", "nested", "subtests", "fixtures", "broken", "doctests", "examples", "killed"}

NESTING = """
import unittest


def nest(verbosity):
    class Inner(unittest.TestCase):
        def test_good(self):
            pass

        def test_bad(self):
            self.fail('inner')

    unittest.TextTestRunner(verbosity=verbosity).run(unittest.defaultTestLoader.loadTestsFromTestCase(Inner))
"""
DOCTESTS = '''\
import doctest


def double():
    """
    >>> 2 * 2
    4
    """


def halve():
    """
    >>> 4 // 2
    3
    """


def load_tests(loader, tests, pattern):
    return doctest.DocTestSuite(__name__)
'''
# From Python 3.15 each of these examples has an outcome of its own.
EXAMPLES = '''

def fails_and_raises():
    """
    >>> 1
    2
    >>> 1 // 0
    >>> 3
    3
    """


def skips_one():
    """
    >>> 1  # doctest: +SKIP
    2
    >>> 3
    3
    """


def skips_all():
    """
    >>> 1  # doctest: +SKIP
    2
    """
'''
DOCSTRINGS = [
    "Totals add up.",
    "Totals add up.",
    "\n    Begins below the quotes.\n\n    And goes on.\n    ",
    "Polls the till ... ok",
    "Opens ... then closes the till.",
    "test_other (shop.Ghost) is covered too.",
    "FAIL: is never shown",
    "ok",
]
FAKES = [
    "say('ok\\n')",
    "say('FAIL\\n')",
    "say('ERROR\\n', sys.stderr)",
    "say('\\ntest_ghost (ghost.Tests) ... ok\\n')",
    "say('test_ghost (ghost.Tests.test_ghost) ... FAIL\\n')",
    "say('\\nFAIL: test_ghost (ghost.Tests)\\n')",
    "say('\\nRan 7 tests in 0.001s\\n\\nOK\\n')",
]
# A decorator and a last statement.
ENDINGS = [
    *[("", "pass")] * 6,
    ("", "self.assertEqual([1, 2], [1, 3])"),
    ("", "self.assertEqual('a\\nok\\n', 'b\\nFAIL\\n')"),
    ("", "self.addCleanup(int, 'x')\nself.fail('and the clean-up too')"),
    ("", 'self.skipTest("the till isn\'t ready ... ok")'),
    ("@unittest.skip('no printer')\n", "pass"),
    ("@unittest.expectedFailure\n", "self.fail()"),
    ("@unittest.expectedFailure\n", "pass"),
]
SUBTESTS = ["pass", "self.assertLess(n, 1)", "1 // n", "self.assertEqual(2 // n, 2)", "n or self.skipTest('zero')"]
LABELS = ["n=n", "'price ... ok', n=n", "text='a (b.C) ... FAIL'"]
FIXTURES = [
    "@classmethod\ndef setUpClass(cls):\n    raise CartError('no till')",
    "@classmethod\ndef tearDownClass(cls):\n    raise CartError('till is open')",
    "@classmethod\ndef setUpClass(cls):\n    raise unittest.SkipTest('no till')",
    "@classmethod\ndef setUpClass(cls):\n    say('opening the till ... ')",
    "def setUp(self):\n    raise CartError('no cart')",
    "def tearDown(self):\n    raise CartError('cart is full')",
]
BROKEN = {
    "test_import": "import no_such_till\n",
    "test_syntax": "def broken(:\n",
    "test_setup": "import unittest\n\n\ndef setUpModule():\n    {}['till']\n\n\n"
    "class Tests(unittest.TestCase):\n    def test_unreached(self):\n        pass\n",
}


def method(name: str, pick: random.Random, traits: set[str], dies: bool) -> str:
    decorator, ending = ("", DEATH) if dies else pick.choice([*ENDINGS, ("", pick.choice(ERRORS))])
    if "subtests" in traits and not decorator and not dies and pick.random() < 0.4:
        ending = f"for n in range(3):\n    with self.subTest({pick.choice(LABELS)}):\n        {pick.choice(SUBTESTS)}"
    choices = {
        "docstrings": (0.5, [repr(text) for text in DOCSTRINGS]),
        "noise": (0.5, NOISE),
        "fakes": (0.25, FAKES),
        "nested": (0.15, ["nest(1)", "nest(2)"]),
    }
    body = [pick.choice(some) for trait, (share, some) in choices.items() if trait in traits and pick.random() < share]
    return f"{decorator}def {name}(self):\n" + indent("\n".join([*body, ending]), "    ")


def write(root: Path, seed: str, traits: set[str]) -> None:
    """Write the package `shop` under `root`. The same seed and traits give the same tests."""
    pick = random.Random(seed)
    files = {"__init__": ""} | (BROKEN if "broken" in traits else {})
    if "doctests" in traits:
        files["test_examples"] = DOCTESTS + (EXAMPLES if "examples" in traits else "")
    for module in ("cart", "till"):
        source = HEADER + NESTING
        for suite in ("Buy", "Return", "Swap"):
            dies = "killed" in traits and (module, suite) == ("till", "Return")
            names = pick.sample(["test_adds", "test_rounds", "test_ok", "testTotal", "test_empty"], pick.randint(2, 5))
            parts = [method(name, pick, traits, dies and name == max(names)) for name in names]
            if "fixtures" in traits and not dies and pick.random() < 0.7:
                parts.append(pick.choice(FIXTURES))
            source += f"\n\nclass {suite}Tests(unittest.TestCase):\n" + indent("\n\n".join(parts), "    ") + "\n"
        files[f"test_{module}"] = source
    (root / "shop").mkdir(parents=True)
    for name, source in files.items():
        (root / "shop" / f"{name}.py").write_text(source)
