"""A shopping cart. Prices are in cents."""

COUPONS = {"WELCOME": 10, "SPRING SALE": 25}


def subtotal(items):
    return sum(price * quantity for _, price, quantity in items)


def discount(cents, coupon):
    return cents * COUPONS[coupon] // 100


def shipping(cents):
    return 0 if cents > 5000 else 499


def receipt(items):
    return ", ".join({name for name, _, _ in items})
