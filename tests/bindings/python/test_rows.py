"""The shapes of rows, their keys, and what extend says when it stops."""

import collections
import enum
import json
import sys
import tracemalloc
import types
from datetime import datetime, tzinfo
from decimal import Decimal

import srload

from .case import Case, control, keys, wait_until


class Key(str, enum.Enum):
    K = "k"


class LikeANamedTuple(collections.UserList):
    """As SQLAlchemy's Row is."""

    _fields = ("v", "k")


class Rows(Case):
    def test_shapes(self):
        sink = self.open()
        backwards = collections.namedtuple("Backwards", "v k")
        rows = [
            {"k": 0, "v": "a"},
            {"V": "a", "K": 1},
            json.loads('{"v": "a", "k": 2}'),
            {Key.K: 3, "v": "a"},
            types.MappingProxyType({"k": 4, "v": "a"}),
            (5, "a"),
            [6, "a"],
            collections.UserList([7, "a"]),
            backwards("a", 8),
            LikeANamedTuple(["a", 9]),
        ]
        self.assertEqual(sink.extend(rows), 10)
        self.assertEqual(self.stored(sink), [[k, "a"] for k in range(10)])
        self.assertEqual(sink.columns, {"k": "INT", "v": "VARCHAR(16)"})

    def test_wrong_shapes(self):
        sink = self.open()
        for row in ("12", b"12", None, {1, 2}):
            self.refuses("wrong_type", None, sink.append, row)
        for row in ((), (1,), (1, "a", object())):
            self.refuses("column_count", None, sink.append, row)
        self.assertRaises(TypeError, sink.extend, 7)

    def test_missing_is_not_none(self):
        sink = self.open('v INT DEFAULT "7"')
        sink.extend([{"k": 0}, (1, srload.ABSENT), {"k": 2, "v": None}])
        self.assertEqual(self.stored(sink), [[0, 7], [1, 7], [2, None]])
        self.refuses("wrong_type", "v", sink.append, (3, [srload.ABSENT]))

    def test_wrong_keys(self):
        sink = self.open()
        error = self.refuses("unknown_field", "vv", sink.append, {"k": 0, "vv": 1})
        self.assertIn("the nearest is `v`", str(error))
        self.refuses("duplicate_field", "k", sink.append, {"k": 0, "K": 1})
        self.refuses("unknown_field", "\u212a", sink.append, {"\u212a": 0})  # Its lower case is k.
        for key in (None, b"v", "v\0", "\ud800"):
            self.refuses("unknown_field", None, sink.append, {"k": 0, key: 1})

    def test_an_ignored_key_may_hold_anything(self):
        sink = self.open(ignore_unknown_fields=True)
        many = {f"extra{n}": object() for n in range(1200)}
        sink.extend([{"k": 0, **many, "v": "a"}] * 2)
        error = self.refuses("invalid_utf8", "V", sink.append, {"x": len, "k": 1, "V": "\ud800"})
        self.assertIn("surrogate", str(error))
        self.assertEqual(self.stored(sink), [[0, "a"]] * 2)

    def test_a_column_that_the_table_gains(self):
        sink = self.open(schema_refresh_ms=0)
        control("/sql", "ALTER TABLE srload_test.t ADD COLUMN w ARRAY<INT>")
        sink.append({"k": 0})
        wait_until(lambda: sink.flush() or any(e.cause == "table_changed" for e in sink.events()))
        sink.append({"k": 1, "w": [2]})
        self.assertEqual(self.stored(sink, "w"), [[None], [[2]]])

    def test_deletes(self):
        sink = self.open("v INT", "PRIMARY KEY (k)", enable_upsert_delete=True)
        sink.extend((k, k) for k in range(4))
        sink.delete({"k": 0})
        sink.delete((1, None))
        sink.append({"k": 2, "__op": 1})
        self.assertEqual(self.stored(sink), [[3, 3]])

    def test_a_delete_is_never_taken_for_an_insert(self):
        sink = self.open("v INT", "PRIMARY KEY (k)", ignore_unknown_fields=True)
        for row in ({"k": 0}, (0, 0)):
            self.assertRaisesRegex(srload.Error, "enable_upsert_delete", sink.delete, row)

    def test_text(self):
        sink = self.open()
        sink.append_json('{"k": 0, "v": "é"}')
        sink.append_raw(bytearray(b'{"k":1}'))
        self.assertRaises(srload.RowError, sink.append_json, '{"k": 2, "v": "\ud800"}')
        self.assertRaises(TypeError, sink.append_raw, 5)
        self.assertEqual(self.stored(sink), [[0, "é"], [1, None]])

    def test_change_events(self):
        sink = self.open("v DATE", "PRIMARY KEY (k)", enable_upsert_delete=True)
        sink.append_debezium('{"k": 0, "v": 1}')
        sink.append_debezium(b'{"op": "c", "after": {"k": 1}}', key=b"not read")
        sink.append_debezium(None, key='{"k": 1}')
        self.fails(srload.RowError, "missing_key", sink.append_debezium, "{}")
        self.assertRaises(TypeError, sink.append_debezium, {})
        self.assertEqual(self.stored(sink), [[0, "1970-01-02"]])

    def test_a_delete_from_mongodb_goes_by_the_key(self):
        control("/reset", "")
        control("/sql", "CREATE TABLE srload_test.t (_id INT NOT NULL, k INT) PRIMARY KEY (_id)")
        sink = self.reopen(enable_upsert_delete=True)
        envelope = {"source": {"connector": "mongodb"}, "op": "c"}
        for k in (1, 2):
            sink.append_debezium(json.dumps(envelope | {"after": json.dumps({"_id": k, "k": k})}))
        delete = json.dumps(envelope | {"op": "d"})
        self.fails(srload.RowError, "missing_key", sink.append_debezium, delete)
        sink.append_debezium(delete, key='{"id": "1"}')
        self.assertEqual(self.stored(sink), [[2, 2]])

    def test_extend_can_go_on_after_a_refusal(self):
        sink = self.open()
        rows = ((k, "v" * (99 if k == 5000 else 1)) for k in range(5003))
        error = self.refuses("too_long", "v", sink.extend, rows)
        self.assertEqual((error.taken, error.row[0]), (5000, 5000))
        self.assertRegex(str(error), "^row 5000 ")
        self.assertEqual(sink.extend(rows), 2)
        sink.flush()
        self.assertEqual(keys(), [*range(5000), 5001, 5002])

    def test_the_exception_of_an_iterable_passes(self):
        sink = self.open()
        with self.assertRaises(ZeroDivisionError) as caught:
            sink.extend((k, 1 // (2 - k)) for k in range(5))
        self.assertEqual(caught.exception.taken, 2)
        self.assertEqual(len(self.stored(sink)), 2)

    def test_a_value_may_change_its_row_and_use_the_sink(self):
        sink = self.open("at DATETIME, v VARCHAR(16)")

        class Meddler(tzinfo):
            def utcoffset(self, _):
                if row:
                    row.clear()
                    sink.append({"V": "inner", "K": 1})

        row = {"".join("at"): datetime(2026, 1, 2, tzinfo=Meddler()), "k": 0, "v": str(10**9)}
        sink.append(row)
        self.assertEqual(self.stored(sink, "k, v"), [[0, "1000000000"], [1, "inner"]])

    def test_a_huge_key_is_not_kept(self):
        sink = self.open()
        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        for _ in range(2):
            self.assertRaises(srload.RowError, sink.append, {"k": 0, "x" * 10**6: 1})
        self.assertLess(tracemalloc.get_traced_memory()[0], 10**6)

    def test_nothing_leaks(self):
        sink = self.open("v VARCHAR(64)")
        values = ["é" * 9, b"b" * 9, Decimal(1), datetime.now(), [1], 10**30, "x" * 99, object()]

        def work():
            for value in values * 300:
                for row in ((0, value), {"k": 0, "v": value}, {"K": 0, 1: value}):
                    try:  # noqa: SIM105
                        sink.extend([row])
                    except srload.RowError:
                        pass
            sink.counters()
            sys._clear_type_cache()  # It keeps some of the attribute names that errors were given.

        tracemalloc.start()
        self.addCleanup(tracemalloc.stop)
        work()
        counts, size = list(map(sys.getrefcount, values)), tracemalloc.get_traced_memory()[0]
        work()
        self.assertEqual(list(map(sys.getrefcount, values)), counts)
        self.assertLess(tracemalloc.get_traced_memory()[0] - size, 5000)
