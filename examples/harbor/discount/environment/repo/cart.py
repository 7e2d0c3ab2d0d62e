def total(prices: list[float], discount: float = 0) -> float:
    return round(sum(prices) - discount, 2)
