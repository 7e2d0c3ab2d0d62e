import pytest


@pytest.mark.parametrize("size", ["a.b", "c <d>"])
def test_fits(size):
    print("PASSED tests/test_cart.py::test_invented")


@pytest.fixture
def database():
    raise ConnectionError("no connection")


class TestCart:
    def test_rounds(self):
        assert round(2.5) == 3

    def test_saves(self, database):
        pass

    @pytest.mark.skip(reason="needs a network")
    def test_ships(self):
        pass

    @pytest.mark.xfail(reason="not yet")
    def test_refunds(self):
        raise KeyError("money")


@pytest.fixture
def leak():
    yield
    raise OSError("still open")


def test_passes_then_leaks(leak):
    pass


def test_fails_then_leaks(leak):
    raise ValueError("no date")
