def test_raises():
    raise ValueError("the same name as in another file")


def test_passes():
    pass
