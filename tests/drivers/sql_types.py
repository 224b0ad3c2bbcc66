"""Loads examples into a column of each SQL type, and reads them back as the server prints them."""

import json

from .library import FAILED, USAGE, Refusal
from .test_sql import SqlCase


class TypesCase(SqlCase):
    """A subclass says how its server prints the column `v`."""

    as_text = "v"

    def stored(self):
        rows = self.store.sql(f"SELECT {self.as_text} AS v FROM {self.table} ORDER BY id")
        return [row["v"] for row in rows]

    def assert_exact(self, types):
        """Each type has pairs of a value and what is stored, and then values that are refused."""
        for name, (pairs, refused) in types.items():
            for keyed in False, True:
                with self.subTest(type=name[:60], keyed=keyed):
                    self.rename()
                    self.create(keyed=keyed, columns=f"id INT {{key}}, v {name}")
                    self.load_examples(pairs, refused)

    def load_examples(self, pairs, refused):
        sink = self.open()
        for key, (given, _) in enumerate(pairs):
            sink.append(id=key, v=given)
        for given in refused:
            self.assert_row_refused(sink, "`v`", id=-1, v=given)
            self.assert_raw_refused(sink, "`v`", json.dumps({"id": -1, "v": given}))
        self.assert_flushes(sink)
        sink.free()
        self.assertEqual(self.stored(), [stored for _, stored in pairs])

    def assert_needs_allowing(self, name, value):
        self.rename()
        self.create(columns=f"id INT, v {name}")
        with self.assertRaises(Refusal) as caught:
            self.open()
        self.assertEqual(
            (caught.exception.status, caught.exception.cause), (USAGE, "unchecked_column")
        )
        self.load([{"id": 1, "v": value}], unchecked_columns="v")
        self.assertEqual(self.stored(), [value])

    def assert_checked_after_change(self, before, after, good, bad):
        """Rows that wait while their column gets a stricter type are checked against that."""
        self.rename()
        self.create(columns=f"id INT, v {before}")
        sink = self.open(unchecked_columns="v", on_failure="continue", schema_refresh_ms=0)
        sink.append(id=1, v=good)
        sink.append(id=2, v=bad)
        self.store.sql(f"DROP TABLE {self.table}")
        self.create(columns=f"id INT, v {after}")
        sink.flush()
        self.assertEqual((sink.handed_back(FAILED), self.ids()), ([{"id": 2, "v": bad}], [1]))
