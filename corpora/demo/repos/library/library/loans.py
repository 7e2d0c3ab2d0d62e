"""Loans of books. Fines are in cents."""

from datetime import timedelta

from django.utils.text import slugify


def due_date(borrowed):
    return borrowed + timedelta(days=21)


def fine(days_late):
    return max(days_late, 0) * 20


def shelf_mark(title):
    return slugify(title)
