import pytest
from cart import total


def test_sum() -> None:
    assert total([0.1, 0.2]) == 0.3


def test_large_discount() -> None:
    assert total([1], discount=5) == 0


def test_negative_discount() -> None:
    with pytest.raises(ValueError):
        total([1], discount=-1)
