"""Frames of pandas, polars and pyarrow."""

import math
import pickle
import sys
import uuid
from datetime import date, datetime
from decimal import Decimal
from unittest import mock

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import srload

from .case import Case, keys, query


class OnlyArray:
    def __init__(self, batch):
        self.__arrow_c_array__ = batch.__arrow_c_array__


class Frames(Case):
    def test_each_producer(self):
        data = {"v": ["é", None], "K": [0, 1], "at": [datetime(2026, 1, 2, 3), None]}
        batch = pa.record_batch(data)
        table = pa.table(data)
        frames = [pd.DataFrame(data), pl.DataFrame(data), table, table.to_reader(1), batch]
        for frame in [*frames, OnlyArray(batch)]:
            with self.subTest(type(frame)):
                sink = self.open("v VARCHAR(16), at DATETIME")
                self.assertEqual(sink.extend(frame), 2)
                expected = [[0, "é", "2026-01-02 03:00:00"], [1, None, None]]
                self.assertEqual(self.stored(sink), expected)

    def test_the_types_of_polars(self):
        sink = self.open("d DECIMAL(9,2), c VARCHAR(9), n INT, a ARRAY<INT>, b VARBINARY")
        frame = pl.DataFrame({"k": [0], "d": [Decimal("1.5")], "n": [None], "a": [[1, None]]})
        sink.extend(frame.with_columns(c=pl.lit("x", pl.Categorical)))
        objects = frame.with_columns(b=pl.Series([object()], dtype=pl.Object))
        self.refuses("wrong_type", "b", sink.extend, objects)
        self.assertEqual(self.stored(sink, "d, c, n, a"), [["1.50", "x", None, [1, None]]])

    def test_empty(self):
        sink = self.open()
        for frame in (pd.DataFrame(), pl.DataFrame(), pa.table({"k": []}), []):
            self.assertEqual(sink.extend(frame), 0)

    def test_what_pandas_calls_missing_is_null_by_either_way(self):
        columns = {
            "i INT": pd.array([1, pd.NA], "Int64"),
            "f DOUBLE": [1.0, math.nan],
            "g INT": np.array([1, math.nan], "float32"),
            "t DATETIME": [pd.Timestamp("2026-01-02", tz="UTC"), pd.NaT],
            "s VARCHAR(9)": pd.Series(["a", math.nan], dtype=object),
            "n VARCHAR(9)": pd.Series(["a", pd.NA], dtype=object),
            "c VARCHAR(9)": pd.Categorical(["a", None]),
            "b BOOLEAN": pd.array([True, None], "boolean"),
        }
        frame = pd.DataFrame({name[0]: values for name, values in columns.items()})
        for k in ([0, 1], [Decimal(0), Decimal(1)]):
            sink = self.open(", ".join(columns), timezone="UTC")
            sink.extend(frame.assign(k=k))
            expected = [[0, 1, 1.0, 1, "2026-01-02 00:00:00", "a", "a", "a", 1], [1] + [None] * 8]
            self.assertEqual(self.stored(sink), expected)

    def test_nan_is_a_value_elsewhere(self):
        sink = self.open("v DOUBLE")
        sink.extend(pl.DataFrame({"k": [0], "v": [math.nan]}))
        self.assertEqual(self.stored(sink, "CAST(v AS VARCHAR)"), [["nan"]])

    def test_a_named_index_is_a_column_and_no_other(self):
        frame = pd.DataFrame({"k": [0, 1, 2], "v": list("abc")})
        for shaped in (
            frame.iloc[[2, 0, 1]],
            frame.set_index("k"),
            frame.set_index("k", drop=False),
            frame.set_index(["v", "k"]),
            frame.set_index("k", append=True),
            frame[["v"]].rename_axis("k"),
        ):
            sink = self.open()
            index = shaped.index
            sink.extend(shaped)
            self.assertEqual(self.stored(sink), [[0, "a"], [1, "b"], [2, "c"]])
            self.assertIs(shaped.index, index)

    def test_objects_keep_their_values(self):
        an_id = uuid.UUID(int=7)
        for sql, values, expected in [
            ("JSON", [{"a": 1}, {"b": 2}, None], [{"a": 1}, {"b": 2}, None]),
            ("LARGEINT", [2**100, math.nan], [str(2**100), None]),
            ("VARCHAR(36)", [an_id, Decimal("1.5"), pd.NaT], [str(an_id), "1.5", None]),
            ("VARCHAR(36)", ["a", pd.NaT, None], ["a", None, None]),
            ("VARCHAR(36)", [None, math.nan, pd.NaT], [None, None, None]),
            ("DATETIME", [date.min, datetime.max], [str(datetime.min), str(datetime.max)]),
        ]:
            with self.subTest(values):
                sink = self.open(f"v {sql}")
                sink.extend(pd.DataFrame({"v": pd.Series(values, dtype=object)}).rename_axis("k"))
                self.assertEqual(self.stored(sink, "v"), [[value] for value in expected])

    def test_dates_and_decimals_as_objects_go_by_arrow(self):
        days = [date.min, None, pd.NaT, math.nan, date.max]
        prices = [Decimal("1E+30"), Decimal("NaN"), pd.NA, None, Decimal("-0.50")]
        frame = pd.DataFrame({"day": days, "price": prices}, dtype=object).rename_axis("k")
        sink = self.open("day DATE, price DECIMAL(38,2)")
        sink.extend(frame)
        first, last = [str(date.min), f"{10**30}.00"], [str(date.max), "-0.50"]
        self.assertEqual(self.stored(sink, "day, price"), [first, *[[None, None]] * 3, last])
        frame.loc[4, "price"] = Decimal("0.001")
        error = self.refuses("too_precise", "price", sink.extend, frame)
        self.assertEqual((error.taken, sink.extend(error.rest)), (4, 0))

    def test_what_pyarrow_cannot_convert_goes_row_by_row(self):
        frame = pd.DataFrame({"k": [0, 1], "day": [date.min, date.max]})
        for dtype in ">i4", ">f8", np.longdouble:
            sink = self.open("day DATE, v INT")
            sink.extend(frame.assign(v=np.array([5, 6], dtype)))
            self.assertEqual(self.stored(sink, "v"), [[5], [6]])
        self.refuses("wrong_type", "v", sink.extend, frame.assign(v=1j))
        sink = self.open("day DATE, v STRING")
        frame["v"] = pd.Series(["a", "\ud800"], dtype=object)
        self.assertEqual(self.refuses("invalid_utf8", "v", sink.extend, frame).taken, 1)

    def test_pandas_without_pyarrow(self):
        sink = self.open()
        frame = pd.DataFrame({"k": [0, 1], "v": pd.Series(["a", None], dtype=object)})
        with mock.patch.dict(sys.modules, pyarrow=None):
            sink.extend(frame)
        self.assertEqual(self.stored(sink), [[0, "a"], [1, None]])

    def test_what_would_change_is_refused(self):
        sink = self.open("v BIGINT, at DATETIME")
        frame = pd.DataFrame({"k": [0]})
        self.refuses("wrong_type", "v", sink.extend, frame.assign(v=pd.Period("2026-01-02")))
        self.refuses("wrong_type", "v", sink.extend, frame.assign(v=pd.Timedelta(1)))
        self.refuses("too_precise", "at", sink.extend, frame.assign(at=pd.Timestamp(1)))
        self.refuses("unknown_field", "w", sink.extend, frame.assign(w=1))
        twice = pd.DataFrame([[0, Decimal(1), 2]], columns=["k", "v", "v"])
        self.refuses("duplicate_field", "v", sink.extend, twice)
        self.assertRaises(srload.RowError, sink.extend, frame[[]])
        self.fails(srload.UsageError, "bad_argument", sink.extend, pa.array([1]))

    def test_a_refusal_counts_from_the_start_of_the_frame(self):
        sink = self.open()
        table = pa.table({"k": [*range(70000), None, 70001]})
        error = self.refuses("not_null", "k", sink.extend, pa.concat_tables([table[:9], table[9:]]))
        self.assertEqual(error.taken, 70000)
        self.assertRegex(str(error), r"^row 70000 \([^)]*\): column")
        sink.extend(table[error.taken + 1 :])
        sink.flush()
        self.assertEqual(query("SELECT count(DISTINCT k), count(*) FROM t"), [[70001, 70001]])

    def test_a_batch_of_several_slices(self):
        sink = self.open(dry_run=True)
        frame = pa.record_batch(
            {"k": pa.array(np.arange(2_500_000), mask=np.arange(2_500_000) == 2_400_000)}
        )
        self.assertEqual(self.refuses("not_null", "k", sink.extend, frame).taken, 2_400_000)
        self.assertEqual(sink.counters()["rows_appended"], 2_400_000)

    def test_a_frame_larger_than_the_buffer(self):
        sink = self.open(buffer_max_bytes="16KiB")
        self.assertEqual(sink.extend(pl.DataFrame({"k": range(5000)})), 5000)
        sink.flush()
        self.assertEqual(keys(), list(range(5000)))

    def test_a_stream_that_fails(self):
        batch = pa.record_batch({"k": [0, 1]})

        def batches():
            yield batch
            raise OSError("the source broke")

        sink = self.open()
        reader = pa.RecordBatchReader.from_batches(batch.schema, batches())
        error = self.fails(srload.IoError, "stream_failed", sink.extend, reader)
        self.assertIn("the source broke", str(error))
        self.assertEqual(error.taken, 2)

    def test_a_stream_that_is_read_once_goes_on_from_its_rest(self):
        texts = [["a", "too long", "b"], ["c", "too long"], [], ["too long", "d"]]
        schema = pa.schema({"k": pa.int32(), "v": pa.string()})
        numbers = iter(range(7))
        batches = [
            pa.record_batch([[next(numbers) for _ in part], part], schema=schema) for part in texts
        ]
        rows = pa.RecordBatchReader.from_batches(schema, iter(batches))
        sink = self.open("v VARCHAR(1)")
        for taken in (1, 2, 0):
            error = self.refuses("too_long", "v", sink.extend, rows)
            self.assertEqual((error.taken, pickle.loads(pickle.dumps(error)).rest), (taken, None))
            rows = error.rest
        self.assertEqual([sink.extend(rows), sink.extend(rows)], [1, 0])
        self.assertEqual(self.stored(sink), [[0, "a"], [2, "b"], [3, "c"], [6, "d"]])

    def test_batches_are_released(self):
        sink = self.open()
        before = pa.total_allocated_bytes()
        sink.extend(pa.table({"k": range(100)}))
        self.refuses("unknown_field", "w", sink.extend, pa.table({"w": range(100)}))
        self.assertEqual(pa.total_allocated_bytes(), before)
