from geometry.shapes import circle_area, distance, triangle_area
from sympy import Symbol, pi, sqrt
from sympy.testing.pytest import XFAIL

x = Symbol("x")


def test_circle_area():
    assert circle_area(2) == 4 * pi


def test_triangle_area_of_symbols():
    assert triangle_area(x, 4) == 2 * x


def test_distance():
    assert distance((0, 0), (1, 1)) == sqrt(2)


@XFAIL
def test_distance_along_an_axis():
    assert distance((0, 0), (x, 0)) == abs(x)
