from datetime import date

from django.test import SimpleTestCase
from library import loans


class LoanTests(SimpleTestCase):
    def test_due_in_three_weeks(self):
        self.assertEqual(loans.due_date(date(2024, 3, 1)), date(2024, 3, 22))

    def test_fine_grows_by_the_day(self):
        for days, cents in [(1, 20), (10, 200)]:
            with self.subTest(days=days):
                self.assertEqual(loans.fine(days), cents)

    def test_early_return(self):
        """A book that comes back early costs nothing."""
        self.assertEqual(loans.fine(-3), 0)

    def test_shelf_mark(self):
        self.assertEqual(loans.shelf_mark("Moby Dick"), "moby-dick")
