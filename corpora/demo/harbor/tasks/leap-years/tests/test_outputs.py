import answer


def test_2024():
    assert answer.leap(2024)


def test_1900():
    assert not answer.leap(1900)


def test_2000():
    assert answer.leap(2000)
