"""Exact measures of plane shapes."""

from sympy import pi, sqrt


def circle_area(radius):
    return pi * radius**2


def triangle_area(base, height):
    return base * height / 2


def distance(a, b):
    return sqrt((a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2)
