def test_fits(subtests):
    for size in (1, 2, 3):
        with subtests.test(size=size):
            assert size < 2


def test_sorts(subtests):
    for size in (1, 2):
        with subtests.test(size=size):
            pass
