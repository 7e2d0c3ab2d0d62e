import answer


def test_total():
    assert answer.total([150, 250]) == 400
