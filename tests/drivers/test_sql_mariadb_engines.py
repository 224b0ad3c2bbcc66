"""Tables without transactions, on MariaDB and MySQL."""

from .library import LOAD, WARNING
from .test_sql import SqlCase


class Engines(SqlCase):
    def test_one_is_refused_also_where_the_sink_reads_no_schema(self):
        self.create(columns="id INT")
        self.store.sql(f"ALTER TABLE {self.table} ENGINE = MyISAM")
        sink = self.open(schema="none", columns="id")
        sink.append(id=1)
        self.assert_flushes(sink, LOAD)
        self.assertIn("no transactions", self.reasons(sink))
        self.assertEqual(self.ids(), [])

    def test_a_statement_that_could_write_to_one_has_the_weaker_guarantee(self):
        self.create(columns="id INT")
        self.store.sql(f"CREATE TABLE m{self.table} (id INT) ENGINE = MyISAM")
        sink = self.open(statement=f"INSERT INTO m{self.table} VALUES (?)")
        self.assertEqual((self.open().guarantee, sink.guarantee), ("exactly_once", "at_least_once"))

    def test_rows_that_a_rollback_may_have_left_are_warned_of(self):
        self.create(columns="id INT CHECK (id <> 2)")
        self.store.sql(f"ALTER TABLE {self.table} ENGINE = MyISAM")
        sink = self.open(
            table="", schema="id INT", statement=f"INSERT INTO {self.table} VALUES (?)"
        )
        sink.append(id=1)
        sink.append(id=2)
        self.assert_flushes(sink, LOAD)
        self.assertIn("may_repeat", [event.cause for event in sink.seen(WARNING)])
