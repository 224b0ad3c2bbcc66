"""How a batch's columns meet the table's, and what a refusal leaves."""

import json

import pyarrow as pa

from .binding import CLOSED, FULL, USAGE, SinkError
from .case import FORMATS, Case, control, keyed, select

PRIMARY = "PRIMARY KEY (k)"


class Columns(Case):
    def test_match_in_any_order_and_case(self):
        sink = self.open("Name STRING, age INT")
        sink.append(pa.record_batch({"AGE": [7], "name": ["a"], "K": [1]}))
        self.assertEqual(self.stored(sink), [[1, "a", 7]])

    def test_an_unknown_one_refuses_the_first_row_unless_it_is_ignored(self):
        batch = keyed(["a"], extra=pa.array([1], pa.duration("s")))
        self.refuses(self.open("v STRING"), batch, "unknown_field", "extra", 0)
        sink = self.open("v STRING", ignore_unknown_fields="true")
        sink.append(batch)
        self.assertEqual(self.stored(sink), [[0, "a"]])

    def test_two_for_one(self):
        self.refuses(self.open("v STRING"), keyed(["a"], V=["b"]), "duplicate_field", "V", 0)

    def test_a_missing_one_is_absent_and_a_null_is_not(self):
        for wire_format in FORMATS:
            sink = self.open('v STRING DEFAULT "fresh", w INT', format=wire_format)
            sink.append(keyed(pa.array([None], pa.string())))
            sink.append(pa.record_batch({"k": [1, 2]}))
            sink.append_json('{"k": 3}')
            rows = [[0, None, None], *([k, "fresh", None] for k in (1, 2, 3))]
            self.assertEqual(self.stored(sink), rows)
            self.refuses(sink, pa.record_batch({"v": ["a"]}), "not_null", "k", 0)
            self.refuses(sink, pa.record_batch({"k": [4, None]}), "not_null", "k", 1)

    def test_many(self):
        names = [f"c{number}" for number in range(700)]
        sink = self.open(", ".join(f"{name} INT" for name in names))
        rows = [list(range(k, k + 701)) for k in range(10)]
        sink.append(pa.record_batch(list(zip(*rows)), ["k", *names]))
        self.assertEqual(self.stored(sink), rows)

    def test_one_that_the_table_has_gained(self):
        sink = self.open("v STRING", schema_refresh_ms=0)
        control("/sql", 'ALTER TABLE srload_test.t ADD COLUMN w INT DEFAULT "5"')
        sink.append(keyed(["before"]))
        sink.flush()
        sink.append(pa.record_batch({"k": [1, 2], "W": [9, None]}))
        sink.append(pa.record_batch({"k": [3]}))
        rows = [[0, "before", 5], [1, None, 9], [2, None, None], [3, None, 5]]
        self.assertEqual(self.stored(sink), rows)

    def test_one_that_the_table_gains_in_mid_stream(self):
        sink = self.open("v STRING", schema_refresh_ms=0, batch_max_rows=50)

        def batches():
            for first in (0, 200):
                yield pa.record_batch({"k": range(first, first + 200)})
                control("/sql", f"ALTER TABLE srload_test.t ADD COLUMN w{first} INT")

        schema = pa.schema({"k": pa.int64()})
        sink.append_stream(pa.RecordBatchReader.from_batches(schema, batches()))
        self.assertEqual(self.stored(sink, "k"), [[k] for k in range(400)])

    def test_a_sink_without_any_takes_only_raw_rows(self):
        self.fails(USAGE, "bad_argument", self.open("v INT", schema="none").append, keyed([1]))


class Deletes(Case):
    def test_the_last_change_wins(self):
        for wire_format, arrow in zip(
            FORMATS * 2, (pa.int8(), pa.uint64(), pa.int64(), pa.bool_())
        ):
            sink = self.open("v INT", PRIMARY, enable_upsert_delete="true", format=wire_format)
            changes = [(n % 40, n, int(n % 3 == 0)) for n in range(150)]
            k, v, op = zip(*changes)
            sink.append(pa.record_batch({"__op": pa.array(op).cast(arrow), "k": k, "v": v}))
            rows = sorted([k, v] for k, v, op in changes[-40:] if not op)
            self.assertEqual(self.stored(sink), rows)

    def test_a_delete_needs_only_its_keys(self):
        sink = self.open("v INT NOT NULL", PRIMARY, enable_upsert_delete="true")
        sink.append(keyed([5, 6]))
        sink.append(pa.record_batch({"k": [0], "__op": [1]}))
        self.assertEqual(self.stored(sink), [[1, 6]])

    def test_a_delete_is_not_refused_for_another_value(self):
        sink = self.open("v ARRAY<TINYINT>, w DATETIME", PRIMARY, enable_upsert_delete="true")
        sink.append(keyed([[0]] * 150))
        ops = [k % 3 // 2 for k in range(150)]
        lists, nanos = [[1 + 300 * op] for op in ops], pa.array(ops, pa.timestamp("ns"))
        sink.append(keyed(lists, w=nanos, **{"__op": ops}))
        self.assertEqual(self.stored(sink, "k, v"), [[k, [1]] for k in range(150) if not ops[k]])
        self.refuses(sink, keyed([[300], [300]], **{"__op": [1, 0]}), "out_of_range", "v", 1)

    def test_only_0_and_1(self):
        sink = self.open("v INT", PRIMARY, enable_upsert_delete="true")
        for ops, row in (
            ([0, 2], 1),
            ([0, -1], 1),
            ([0, None], 1),
            (["1", "0"], 0),
            ([[1], []], 0),
        ):
            self.refuses(sink, keyed([1, 2], **{"__op": ops}), "out_of_range", "__op", row)
        self.assertEqual(self.stored(sink), [[0, 1]])

    def test_op_is_never_ignored(self):
        sink = self.open("v INT", PRIMARY, ignore_unknown_fields="true")
        self.refuses(sink, keyed([1], **{"__op": [1]}), "unknown_field", "__op", 0)


class Rows(Case):
    def test_going_on_after_each_refusal_loads_all_other_rows(self):
        # Times are refused while Arrow is read, and texts later, by the sink.
        bad = {0: "v", 1: "w", 63: "v", 64: "w", 70: "w", 71: "v", 200: "v", 299: "w"}
        texts = ["long" if bad.get(k) == "v" else "a" for k in range(300)]
        times = pa.array([int(bad.get(k) == "w") for k in range(300)], pa.timestamp("ns"))
        sink = self.open("v VARCHAR(1), w DATETIME")
        batch, found = keyed(texts, w=times), {}
        while len(batch):
            error = self.assertRaises(SinkError)
            with error:
                sink.append(batch)
            found[batch["k"][error.exception.taken].as_py()] = error.exception.column
            batch = batch.slice(error.exception.taken + 1)
        self.assertEqual(found, bad)
        self.assertEqual(self.stored(sink, "k"), [[k] for k in range(300) if k not in bad])
        self.assertEqual(sink.counter("rows_refused"), len(bad))

    def test_the_earliest_row_is_blamed_whatever_its_column(self):
        late, early = (pa.array(each, pa.timestamp("ns")) for each in ([0, 0, 1], [0, 1, 0]))
        sink = self.open("v DATETIME, w DATETIME")
        self.refuses(sink, keyed(late, w=early), "too_precise", "w", 1)

    def test_a_null_row(self):
        sink = self.open("v INT")
        self.refuses(sink, pa.array([{"k": 0}, None, {"k": 2}]), "invalid_value", None, 1)
        self.assertEqual(self.stored(sink), [[0, None]])

    def test_no_rows_are_never_refused(self):
        sink = self.open("v INT")
        self.assertEqual(sink.append(keyed([1], extra=[1]).slice(1)), 0)
        self.assertEqual(sink.counter("rows_refused"), 0)

    def test_an_array_that_is_no_batch(self):
        self.fails(USAGE, "bad_argument", self.open("v INT").append, pa.array([1]))

    def test_large_nested_values_beside_others_that_are_spelt_out(self):
        lists = [[str(k) * (9000 if k % 7 else 5)] * 2 for k in range(140)]
        numbers = pa.array(range(140), pa.int16()).cast(pa.decimal128(9, 1))
        sink = self.open("v ARRAY<STRING>, w DECIMAL(9,1), x ARRAY<STRING>", compression="lz4")
        sink.append(keyed(lists, w=numbers, x=lists[::-1]))
        rows = [[k, lists[k], f"{k}.0", lists[139 - k]] for k in range(140)]
        self.assertTrue(self.stored(sink) == rows)

    def test_a_full_buffer_and_a_closed_sink(self):
        sink = self.open("v INT", buffer_max_bytes="8KiB", append_timeout_ms=0)
        control("/settings", json.dumps({"commit_delay_ms": 200}))
        taken = self.fails(FULL, "buffer_full", sink.append, keyed(range(5000))).taken
        sink.close()
        self.assertEqual(self.fails(CLOSED, "closed", sink.append, keyed([1])).taken, 0)
        self.assertGreater(taken, 0)
        self.assertEqual(select(), [[k, k] for k in range(taken)])
