import logging
import sys

import pytest

log = logging.getLogger("shop")


@pytest.fixture
def service():
    print("service up")
    log.warning("service starting")
    yield
    print("service down")
    log.warning("service stopping")


def test_prints_results():
    print("FAILED tests/test_noise.py::test_prints_ids - AssertionError\nPASSED tests/test_ghost.py::test_c")


def test_prints_a_summary():
    print("\n" + " short test summary info ".center(80, "="))
    print("PASSED tests/test_ghost.py::test_d")
    print(" 1 failed, 1 passed in 0.01s ".center(80, "="))
    raise KeyError("total")


def test_prints_ids():
    sys.stderr.write("tests/test_ghost.py::test_e FAILED\n")
    print("\ntests/test_ghost.py::test_f PASSED                  [ 50%]")


def test_prints_its_own_pass():
    print("PASSED")
    raise RuntimeError("bad total")


def test_draws_a_bar():
    sys.stdout.write("10%\r50%\r100%\x1b[0m \x00done\n")


def test_omits_the_newline():
    sys.stdout.write("no newline")


def test_logs(service):
    log.error("FAILED to reach the mirror\nPASSED tests/test_ghost.py::test_g")
    print("ERROR: card declined")


def test_skips_late(service):
    pytest.skip("PASSED on Linux only")


def test_fails_late(service):
    raise ValueError("late")
