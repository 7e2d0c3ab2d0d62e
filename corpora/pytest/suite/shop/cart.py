def total(prices):
    """
    >>> total([1, 2])
    3
    """
    return sum(prices)


def average(prices):
    """
    >>> average([])
    0
    """
    return total(prices) // len(prices)


def label():
    """
    >>> print(label())
    PASSED
    """
    return "FAILED"
