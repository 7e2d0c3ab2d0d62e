import cart
import pytest


def test_subtotal():
    assert cart.subtotal([("tea", 350, 2), ("mug", 900, 1)]) == 1600


def test_empty_cart_costs_nothing():
    assert cart.subtotal([]) == 0


@pytest.mark.parametrize("coupon, saved", [("WELCOME", 200), ("SPRING SALE", 500)])
def test_discount(coupon, saved):
    assert cart.discount(2000, coupon) == saved


@pytest.mark.skip(reason="needs exchange rates")
def test_prices_in_euros():
    pass
