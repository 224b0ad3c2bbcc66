"""HBase's families, nulls and order of changes, on the real server."""

import json
import random
import time

from .case import Case
from .library import FAILED, IN_DOUBT, LOAD, RETRIED, TIMEOUT, USAGE
from .servers.relay import Relay
from .stores.hbase import GATEWAY_CELL_BYTES, SERVER_CELL_BYTES

_SCHEMA = "id INT, a STRING, b STRING, c STRING"


class Table(Case):
    def setUp(self):
        super().setUp()
        self.create(keyed=True, families=("d", "e"))
        del self.options["family.id"]
        self.options["schema"] = _SCHEMA

    def cells(self):
        return self.store.cells(self.table)

    def test_each_column_goes_to_its_family_and_a_delete_keeps_to_those(self):
        both = self.open(**{"family.B": "e"})
        for key in 1, 2:
            both.append(id=key, a="x", b="y", c=None)
        self.assert_flushes(both)
        self.assertEqual(self.cells()[b"1"], {"d:a": b"x", "e:b": b"y"})
        one = self.open()
        for key, sink in enumerate([one, both], 1):
            sink.delete(id=key)
            self.assert_flushes(sink)
        self.assertEqual(self.cells(), {b"1": {"e:b": b"y"}})

    def test_a_row_without_a_cell_or_a_family_is_refused(self):
        options = {"schema": "none", "family": "", "family.a": "d"}
        sink = self.open(**options)
        sink.append(id=2, a="x")
        for words, row in [
            ("no row without a cell", {"id": 1, "a": None}),
            ("`b`: it has no column family", {"id": 3, "a": "x", "b": "y"}),
        ]:
            self.assert_row_refused(words, lambda sink, row=row: sink.append(**row), **options)
        self.assert_flushes(sink)
        self.assertEqual(self.cells(), {b"2": {"d:a": b"x"}})

    def test_sparse_changes_end_as_they_would_one_by_one(self):
        chance, expected = random.Random(3), {}
        for mode, size in ("skip", 1), ("empty", 7), ("skip", 7), ("skip", 500), ("delete", 3):
            sink = self.open(null_mode=mode, batch_max_rows=size)
            for turn in range(min(40 * size, 1000)):
                key = chance.randrange(8)
                if chance.random() < 0.1:
                    sink.delete(id=key)
                    expected.pop(b"%d" % key, None)
                    continue
                given, null, absent = chance.sample("abc", 3)
                sink.append(id=key, **{given: f"{size}.{turn}", null: None})
                cells = expected.setdefault(b"%d" % key, {})
                cells[f"d:{given}"] = f"{size}.{turn}".encode()
                if mode == "empty":
                    cells |= {f"d:{null}": b"", f"d:{absent}": b""}
                elif mode == "delete":
                    cells.pop(f"d:{null}", None)
                    cells.pop(f"d:{absent}", None)
            self.assert_flushes(sink)
            self.assertEqual(self.cells(), expected, (mode, size))

    def change(self, sink, **row):
        sink.append_text("debezium", json.dumps({"op": "u", "after": row}))

    def test_a_change_event_deletes_the_cells_of_its_nulls(self):
        sink = self.open(schema="id STRING, a STRING, `b,*` STRING, c STRING", **{"family.c": "e"})
        full = {"a": "1", "b,*": "2", "c": "3"}
        for key in "stored", "odd/key", "plain":
            self.change(sink, id=key, **full)
        self.assert_flushes(sink)
        self.change(sink, id="stored", **full | {"b,*": None})
        self.change(sink, id="odd/key", **full | {"a": None, "c": None})
        sink.append(id="plain", a=None, c="4")
        for row in full, full | {"a": None, "c": None}, full | {"c": None}:
            self.change(sink, id="batch", **row)
        self.assert_flushes(sink)
        self.assertEqual(
            self.cells(),
            {
                b"stored": {"d:a": b"1", "e:c": b"3"},
                b"odd/key": {"d:b,*": b"2"},
                b"plain": {"d:a": b"1", "d:b,*": b"2", "e:c": b"4"},
                b"batch": {"d:a": b"1", "d:b,*": b"2"},
            },
        )
        self.assert_counts(sink, loaded=9)

    def test_a_spooled_change_event_deletes_cells_for_a_sink_with_other_options(self):
        dead = self.open(spool_dir=self.directory, null_mode="empty")
        self.change(dead, id=1, a="1", b="2", c="3")
        self.change(dead, id=1, a="4", b=None, c=None)
        dead.append(id=1, b="5", a=None)
        dead.free()
        self.assert_flushes(self.open(spool_dir=self.directory, family="e"))
        self.assertEqual(self.cells(), {b"1": {"e:a": b"4", "e:b": b"5"}})

    def test_a_rejected_row_whose_nulls_are_applied_is_in_doubt(self):
        sink = self.open(schema="none", null_mode="delete")
        sink.append(id=1, a="1", c="1")
        sink.append(id=1, a=None, b="x" * GATEWAY_CELL_BYTES)
        self.assert_flushes(sink, IN_DOUBT)
        self.assertEqual(self.cells(), {b"1": {"d:c": b"1"}})
        self.assert_counts(sink, loaded=1, in_doubt=1)

    def test_a_cell_that_is_too_large_spares_the_other_changes_to_its_key(self):
        sink = self.open(schema="none", on_failure="continue")
        for key, size in enumerate([GATEWAY_CELL_BYTES, SERVER_CELL_BYTES]):
            sink.append(id=key, a="1", c="1")
            sink.append(id=key, a="2", b="x" * size)
            sink.append(id=key, c="3")
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.cells(), {key: {"d:a": b"1", "d:c": b"3"} for key in (b"0", b"1")})
        self.assert_counts(sink, loaded=4, failed=2)
        for event, words in zip(sink.seen(FAILED), ["too large", "exceeds limit"], strict=True):
            self.assertIn(words, event.message)

    def test_sinks_that_take_turns_hide_nothing_and_never_write_ahead_of_the_clock(self):
        deleter, putter = self.open(), self.open()
        for turn in range(50):
            deleter.delete(id=1)
            self.assert_flushes(deleter)
            putter.append(id=1, a=turn)
            self.assert_flushes(putter)
            now_ms = time.time() * 1000
            ((_, timestamp, value),) = self.store.versions(self.table)[b"1"]
            self.assertEqual((value, timestamp < now_ms), (b"%d" % turn, True))

    def test_a_delayed_put_or_delete_undoes_nothing(self):
        for marker in b"POST", b"DELETE":
            relay = Relay(self.store.load_port, marker)
            self.addCleanup(relay.close)
            relay.plan += ["hold request"]
            sink = self.open(**self.store.options_through(relay.port, self.options))
            sink.append(id=1, a="old")
            sink.append(id=2, a="old")
            sink.delete(id=3)
            self.assert_flushes(sink)
            sink.append(id=1, a="new")
            sink.delete(id=2)
            sink.append(id=3, a="new")
            self.assert_flushes(sink)
            self.assertIn(b" 200 ", relay.deliver_held_request())
            self.assertEqual(self.cells(), {key: {"d:a": b"new"} for key in (b"1", b"3")})

    def test_a_replayed_delete_hides_no_later_put(self):
        relay = self.relay()
        relay.plan += ["hold reply"]
        dead = self.open(spool_dir=self.directory)
        dead.append(id=1, a="old")
        dead.delete(id=1)
        dead.append(id=1, b="new")
        dead.append(id=2, a="old")
        dead.delete(id=2)
        self.assertEqual(dead.flush(0), TIMEOUT)
        self.assertTrue(relay.is_holding.wait(60))
        dead.free()
        self.assert_flushes(self.open(spool_dir=self.directory))
        self.assertEqual(self.cells(), {b"1": {"d:b": b"new"}})

    def test_spooled_rows_wait_for_their_own_row_key(self):
        self.options |= {"primary_key": "a,id", "key_delimiter": ":"}
        self.assert_spool_waits({"id": 1, "a": "paris", "b": "x"}, primary_key="id")
        self.assertEqual(self.cells(), {b"paris:1": {"d:b": b"x"}})

    def test_a_key_without_a_type_has_one_spelling(self):
        sink = self.open(schema="")
        for key in "1", '"1.5"':
            sink.append_text("json", f'{{"id":{key},"a":"x"}}')
        for key in "1.0", "1e0", "-0":
            row = f'{{"id":{key},"a":"x"}}'
            self.assert_row_refused(
                "would not find 1", lambda sink, row=row: sink.append_text("json", row), schema=""
            )
        self.assert_flushes(sink)
        self.assertEqual(set(self.cells()), {b"1", b"1.5"})
        self.assert_counts(sink, loaded=2)

    def test_spooled_rows_follow_the_new_families_and_encoding(self):
        dead = self.open(spool_dir=self.directory)
        dead.append(id=1, a="订", b=None)
        dead.append(id=2, a="😀")
        dead.append(id=3, a="gone")
        dead.delete(id=3)
        dead.append_text("raw", '{"id":1,"c":"raw"}')
        dead.free()
        sink = self.open(spool_dir=self.directory, family="e", encoding="gbk")
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.cells(), {b"1": {"e:a": "订".encode("gbk"), "e:c": b"raw"}})
        (event,) = sink.seen(FAILED)
        self.assertEqual((event.cause, event.rows), ("bad_rows", [{"id": 2, "a": "😀"}]))

    def test_a_spool_of_version_1_opens_whole(self):
        self.options["schema"] = "id INT, v STRING, price DECIMAL(9,2), at DATETIME, data VARBINARY"
        sink = self.open(spool_dir=self.unpack_sample("spool_1_hbase"))
        self.assert_flushes(sink, LOAD)
        cells = {
            "d:v": "é\n".encode(),
            "d:price": b"\0\0\0\2\1\xc2",
            "d:at": b"2024-01-02 03:04:05",
            "d:data": b"\0\xff",
        }
        self.assertEqual(self.cells(), {b"2": cells, b"3": {"d:v": b"raw"}})
        self.assertEqual(sink.handed_back(), [{"id": 4, "v": None}])
        self.assert_counts(sink, loaded=4, failed=1)

    def test_fields_without_a_column_come_back_as_they_were_appended(self):
        sink = self.open(schema="none", table="nil", max_retries=0)
        row = {"id": "k", "a:b": "1", "n": 1, "none": None, "o": {"p": [True]}}
        sink.append_text("json", json.dumps(row))
        self.assert_flushes(sink, LOAD)
        self.assertEqual(sink.handed_back(), [row])
        twice = '{"id":1,"a":1,"a":2}'
        self.assert_row_refused(
            "two fields", lambda sink: sink.append_text("json", twice), schema="none"
        )

    def test_rows_wait_for_a_missing_family(self):
        self.assert_refused(USAGE, "has no column family `f`", self.open, schema="", family="f")
        sinks = [self.open(schema=schema, family="f") for schema in (_SCHEMA, "none")]
        for key, sink in enumerate(sinks):
            sink.append(id=key, a="x")
            sink.flush(0)
            self.until(lambda sink=sink: sink.seen(RETRIED))
            self.assertEqual(sink.seen(RETRIED)[0].cause, "unknown_table")
        self.store.gateway.set_families("POST", self.table, ["f"], 1)
        for sink in sinks:
            self.assert_flushes(sink)
        self.assertEqual(self.cells(), {key: {"f:a": b"x"} for key in (b"0", b"1")})

    def test_rows_for_a_missing_table_fail_without_doubt(self):
        self.assert_refused(USAGE, "HBase has no table `nil`", self.open, schema="", table="nil")
        sink = self.open(schema="none", table="nil", max_retries=1)
        sink.append(id=1, a="x")
        self.assert_flushes(sink, LOAD)
        self.assertIn("TableNotFoundException", sink.seen(FAILED)[0].message)

    def test_extras_go_with_each_request(self):
        relay = Relay(self.store.load_port, b"doAs=a%20b ")
        self.addCleanup(relay.close)
        relay.plan += ["pass", "pass", "hold request"]
        extras = {"query.doAs": "a b", "header.X-XSRF-HEADER": "1"}
        sink = self.open(**self.store.options_through(relay.port, self.options), **extras)
        sink.delete(id="1")
        sink.append(id=1, a="x")
        self.assert_flushes(sink)
        self.assertRegex(relay.held_request, rb"(?s)^POST .*X-XSRF-HEADER: 1")

    def test_unsound_options_are_refused(self):
        for words, options in {
            "primary_key is required": {"primary_key": ""},
            "family is required": {"family": ""},
            "`b` has no column family": {"family": "", "family.a": "d"},
            "family.NAME": {"family.z": "d"},
            "a family's name": {"family": "d:x"},
            "NAMESPACE:NAME": {"table": "t/schema"},
            "no one text": {"schema": "id DOUBLE, a INT"},
            "none of the sink's columns": {"columns": "a,b", "enable_upsert_delete": False},
            "query.check cannot be set": {"query.check": "delete"},
            "query.e cannot be set": {"query.e": "b64"},
            "header.Encoding cannot be set": {"header.Encoding": "b64"},
        }.items():
            self.assert_refused(USAGE, words, self.open, **options)
