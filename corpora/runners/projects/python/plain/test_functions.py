import unittest

from nose2.tools import params


def test_adds():
    pass


def test_documented():
    """Totals add up."""


def test_rounds():
    assert round(2.5) == 3, "half goes up"


def test_ships():
    raise unittest.SkipTest("no network")


def test_talks():
    print("warming the cache", flush=True)


def check(size):
    assert size < 2


def test_generates():
    for size in range(3):
        yield check, size


@params((4, 3), (1, 2), ("a ... ok", "a"))
def test_widths(outer, inner):
    assert outer > inner


class TestPlain:
    def test_adds(self):
        pass

    def test_raises(self):
        {}["till"]

    def test_generates(self):
        yield check, 1
        yield check, 2

    @params(1, 2)
    def test_sizes(self, size):
        check(size)


class Cases(unittest.TestCase):
    @params(1, 2)
    def test_sizes(self, size):
        check(size)

    @params(1, 2)
    def test_documented(self, size):
        """Sizes fit."""
        check(size)

    def test_generates(self):
        yield check, 1
        yield check, 2
