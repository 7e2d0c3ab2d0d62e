import unittest


class Warehouse:
    @classmethod
    def setUp(cls):
        pass


class Aisle(Warehouse):
    description = "An aisle with shelves"


class WarehouseTests(unittest.TestCase):
    layer = Warehouse

    def test_empty(self):
        pass

    def test_locks(self):
        self.skipTest("no key")


class AisleTests(unittest.TestCase):
    layer = Aisle

    def test_room(self):
        """Boxes take up room."""

    def test_sorts(self):
        """Boxes are sorted."""
        self.assertEqual([2, 1], [1, 2])

    def test_trims(self):
        {}["label"]


class LooseTests(unittest.TestCase):
    def test_stands(self):
        pass
