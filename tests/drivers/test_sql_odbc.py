"""What is ODBC's own, on SQLite."""

import contextlib
from decimal import Decimal

from .library import CONNECT, LOAD, RETRIED, USAGE
from .test_sql import SqlCase


class Odbc(SqlCase):
    def test_what_it_cannot_do_is_refused(self):
        self.create()
        self.assert_refused(USAGE, "transactional", self.open, transactional=True)
        self.assert_refused(USAGE, "tls options", self.open, tls_verify=False)
        self.assert_refused(USAGE, "Nothing", self.open, url="odbc:Driver=Nothing")
        self.assert_refused(CONNECT, "unreachable", self.open, database=self.directory / "missing")

    def test_a_row_that_is_dropped_in_silence_comes_back(self):
        self.create(columns="id INT UNIQUE ON CONFLICT IGNORE")
        sink = self.open()
        for key in 1, 2, 1:
            sink.append(id=key)
        self.assert_flushes(sink, LOAD)
        self.assertEqual((sink.handed_back(), self.ids()), ([{"id": 1}], [1, 2]))

    def test_a_decimal_has_the_digits_of_a_double(self):
        self.create(columns="id INT, v DECIMAL(20,2)")
        sink = self.load([{"id": 1, "v": Decimal("1234567890123.45")}])
        self.assert_row_refused(sink, "DECIMAL(15,2)", id=2, v=Decimal("12345678901234567.89"))
        self.assertEqual(self.read("v"), [(1234567890123.45,)])

    def test_a_busy_database_is_tried_again(self):
        self.create()
        sink = self.open(connect_timeout_ms=500)
        with contextlib.closing(self.store.connect()) as other:
            other.execute("BEGIN IMMEDIATE")
            sink.append(id=1)
            sink.flush(0)
            self.until(lambda: "aborted" in [event.cause for event in sink.seen(RETRIED)])
        self.assert_flushes(sink)
        self.assertEqual(self.ids(), [1])
