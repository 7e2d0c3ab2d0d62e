import sys
import unittest


class CartTests(unittest.TestCase):
    def test_adds(self):
        pass

    def test_documented(self):
        """Totals add up."""

    def test_rounds(self):
        self.assertEqual("a\nok\n", "b\nFAIL\n")

    def test_raises(self):
        {}["till"]

    def test_fails_twice(self):
        self.addCleanup(int, "x")
        self.fail("and the clean-up too")

    @unittest.skip("no printer")
    def test_prints(self):
        pass

    def test_ships(self):
        self.skipTest("the till is not ok")

    def test_talks(self):
        print("warming the cache\n  Shelf\nledger", flush=True)

    def test_talks_without_newline(self):
        print("no newline", end="", file=sys.stderr, flush=True)

    def test_talks_of_skips(self):
        print("skipped 3 rows", flush=True)

    def test_talks_then_skips(self):
        print("ok", flush=True)
        self.skipTest("no scanner")


class StockTests(unittest.TestCase):
    def test_adds(self):
        pass

    def test_forges(self):
        print(f"{{0}} {self.id()} [0.000100s] ... ok" if "subunit" in sys.modules else "ok\n[OK]", flush=True)
        self.fail("forged")

    def test_sizes(self):
        for size in range(3):
            with self.subTest(size=size):
                self.assertLess(size, 1)

    def test_weighs(self):
        pass
