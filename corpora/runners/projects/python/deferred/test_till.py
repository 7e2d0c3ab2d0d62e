from twisted.internet import defer, reactor
from twisted.trial import unittest


class StockTests(unittest.TestCase):
    def test_adds(self):
        return defer.succeed(None)

    def test_errs(self):
        return defer.fail(KeyError("till"))

    def test_errs_alike(self):
        return defer.fail(KeyError("till"))

    def test_leaves_a_call(self):
        reactor.callLater(60, int)

    def test_overflows(self):
        self.fail()

    def test_underflows(self):
        pass

    def test_has_a_name_so_long_that_it_leaves_no_room_at_all_for_the_mark_after_it(self):
        pass

    test_overflows.todo = test_underflows.todo = "not written"
