import answer


def test_tax_rounds_half_up():
    assert answer.tax(250) == 48
