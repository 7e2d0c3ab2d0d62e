import pytest

TEXTS = ["a - b", "x[0]-y[1]", "mod::func", "was SKIPPED (why)", "open[", "a] - b", "] PASSED [ 50%]", "k] FAILED", ""]


@pytest.mark.parametrize("text", TEXTS)
def test_passes(text):
    print("3 rows [cached]")


@pytest.mark.parametrize("text", TEXTS)
def test_fails(text):
    assert [text] == []


@pytest.mark.xfail(reason="bug [12] - open")
@pytest.mark.parametrize("text", TEXTS)
def test_expected(text):
    assert len(text) % 2
