"""Rows that the database skips in silence, on PostgreSQL and SQLite."""

from .library import LOAD
from .test_sql import SqlCase


class Triggers(SqlCase):
    def test_a_skipped_insert_comes_back_unless_that_is_allowed(self):
        for keyed in False, True:
            self.rename()
            self.create(keyed=keyed, columns="id INT {key}")
            self.store.skip_rows(self.table, "INSERT", "NEW.id = 2")
            sink = self.open()
            for key in 1, 2, 3:
                sink.append(id=key)
            self.assert_flushes(sink, LOAD)
            self.assertEqual((self.ids(), sink.handed_back()), ([1, 3], [{"id": 2}]))
            self.assertIn("allow_skipped_rows", self.reasons(sink))
            self.assert_counts(self.load([{"id": 2}], allow_skipped_rows=True), loaded=1)

    def test_a_skipped_update_comes_back(self):
        for _ in self.each_way_to_upsert("id INT {key}, n INT"):
            self.store.skip_rows(self.table, "UPDATE", "NEW.n = 2")
            sink = self.load([{"id": 1, "n": 1}, {"id": 1, "n": 1}])
            sink.append(id=1, n=2)
            self.assert_flushes(sink, LOAD)

    def test_a_skipped_delete_comes_back_and_a_missing_key_does_not(self):
        self.create(keyed=True, columns="id INT {key}")
        self.store.skip_rows(self.table, "DELETE", "OLD.id = 2")
        sink = self.load({"id": key} for key in (1, 2))
        for key in 1, 2, 3:
            sink.delete(id=key)
        self.assert_flushes(sink, LOAD)
        self.assertEqual((self.ids(), sink.handed_back()), ([2], [{"id": 2, "__op": 1}]))
