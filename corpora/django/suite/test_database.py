from django.contrib.contenttypes.models import ContentType
from django.test import TestCase, skipUnlessDBFeature


class QueryTests(TestCase):
    def test_counts(self):
        """The table is there."""
        self.assertEqual(ContentType.objects.count(), 1)

    def test_queries(self):
        with self.assertNumQueries(0):
            ContentType.objects.count()

    def test_missing(self):
        ContentType.objects.get(pk=99)

    @skipUnlessDBFeature("has_select_for_update")
    def test_locks(self):
        pass
