import collections

import pytest

TRIES = collections.Counter()


@pytest.mark.flaky(reruns=2)
@pytest.mark.parametrize("needed", [1, 3, 9])
def test_settles(needed):
    TRIES[needed] += 1
    assert TRIES[needed] >= needed
