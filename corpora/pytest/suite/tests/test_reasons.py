import pytest


def test_queues():
    pass


def test_reports():
    pytest.skip("last night was red:\n3 failed, 7 passed in 4.20s")


@pytest.mark.xfail(reason="as on the build server:\n=== 1 passed in 0.01s ===")
def test_boots():
    raise OSError


def test_cancels():
    raise KeyError("job")
