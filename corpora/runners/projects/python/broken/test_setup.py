import unittest


class ClosedTests(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        raise OSError("no till")

    def test_unreached(self):
        pass


class OpenTests(unittest.TestCase):
    def test_opens(self):
        pass
