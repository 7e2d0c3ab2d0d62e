import json
import unittest
import warnings

import pytest


class CartError(Exception):
    pass


@pytest.fixture
def bad_setup():
    raise KeyError("no till")


@pytest.fixture
def bad_teardown():
    yield
    raise CartError("see a.py::b")


def test_passes():
    warnings.warn("3 rows [cached]", stacklevel=1)


def test_asserts():
    assert [1, 2] == [1, 3]


def test_raises():
    raise CartError("price - tax\nFAILED tests/test_ghost.py::test_a - KeyError\nPASSED tests/test_ghost.py::test_b")


def test_raises_in_a_library():
    json.loads("{")


def test_chain():
    try:
        {}["tax"]
    except KeyError:
        raise IndexError("status was PASSED")  # noqa: B904


def test_does_not_raise():
    with pytest.raises(ValueError):
        pass


def test_setup_error(bad_setup):
    pass


def test_missing_fixture(no_such_fixture):
    pass


def test_teardown_error(bad_teardown):
    pass


def test_fails_then_teardown_error(bad_teardown):
    raise TypeError("line: 3")


def test_skips():
    pytest.skip("PASSED on Linux only")


@pytest.mark.xfail(reason="slow (see docs)")
def test_xfails():
    raise CartError


@pytest.mark.xfail(run=False, reason="parked")
def test_never_runs():
    pass


@pytest.mark.xfail(reason="bug 12 - not fixed")
def test_xpasses():
    pass


@pytest.mark.xfail(strict=True)
def test_xpasses_strictly():
    pass


class Base:
    def test_inherited(self):
        assert self.value


class TestOuter(Base):
    value = 0

    class TestInner:
        def test_raises(self):
            raise OSError("inner")


class Legacy(unittest.TestCase):
    def test_differs(self):
        self.assertEqual(1, 2)

    @unittest.expectedFailure
    def test_unexpected_success(self):
        pass
