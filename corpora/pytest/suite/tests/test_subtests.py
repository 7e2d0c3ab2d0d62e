import unittest


def test_all_pass(subtests):
    for i in range(2):
        with subtests.test(i=i):
            pass


def test_two_fail(subtests):
    for i in range(3):
        with subtests.test(msg="line: 3", i=i):
            assert i == 1


def test_fails_afterwards(subtests):
    with subtests.test("first"):
        pass
    raise TypeError("afterwards")


class Sizes(unittest.TestCase):
    def test_one_fails(self):
        for word in ("a b", "c"):
            with self.subTest(word=word):
                self.assertEqual(word, "c")
