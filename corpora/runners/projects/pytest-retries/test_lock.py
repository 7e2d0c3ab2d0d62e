tries = []


def test_acquires():
    tries.append(1)
    assert len(tries) > 1


def test_releases():
    raise TypeError("no owner")


def test_waits():
    pass
