import cart


def test_small_orders_pay_for_shipping():
    assert cart.shipping(1200) == 499


def test_large_orders_ship_free():
    assert cart.shipping(9000) == 0


def test_receipt_lists_items():
    assert cart.receipt([("tea", 350, 2), ("mug", 900, 1)]) == "tea, mug"
