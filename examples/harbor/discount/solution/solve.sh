#!/bin/bash
cat > /testbed/cart.py <<'END'
def total(prices: list[float], discount: float = 0) -> float:
    if discount < 0:
        raise ValueError("a discount cannot be negative")
    return max(0, round(sum(prices) - discount, 2))
END
