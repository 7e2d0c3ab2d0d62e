import unittest


class CartTests(unittest.TestCase):
    @unittest.expectedFailure
    def test_overflows(self):
        self.fail()

    @unittest.expectedFailure
    def test_underflows(self):
        pass
