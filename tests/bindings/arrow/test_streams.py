"""Streams, and that Arrow's memory goes back to it however a call ends."""

import gc

import pyarrow as pa

from .binding import IO, ROW
from .case import Case, keyed

SCHEMA = keyed(["a"]).schema


def reader(texts, failure=None):
    def batches():
        whole = keyed(texts)
        for first in range(0, len(texts), 100):
            yield whole.slice(first, 100)
            yield whole.slice(0, 0)
        if failure:
            raise failure

    return pa.RecordBatchReader.from_batches(SCHEMA, batches())


class Streams(Case):
    def setUp(self):
        gc.collect()
        self.allocated = pa.total_allocated_bytes()
        self.sink = self.open("v VARCHAR(4)")

    def tearDown(self):
        gc.collect()
        self.assertEqual(pa.total_allocated_bytes(), self.allocated)

    def holds(self, count):
        self.assertEqual(self.stored(self.sink), [[k, "a"] for k in range(count)])

    def test_all_batches_are_taken(self):
        self.assertEqual(self.sink.append_stream(reader(["a"] * 250)), 250)
        self.holds(250)

    def test_no_batches(self):
        self.assertEqual(self.sink.append_stream(reader([])), 0)

    def test_each_chunk_of_a_table_has_its_own_dictionary(self):
        chunks = [pa.array(each).dictionary_encode() for each in (["a", "b"], ["b", None, "c"])]
        self.sink.append_stream(pa.table({"k": range(5), "v": pa.chunked_array(chunks)}))
        self.assertEqual(self.stored(self.sink, "v"), [["a"], ["b"], ["b"], [None], ["c"]])

    def test_a_refusal_counts_rows_from_the_start_and_leaves_later_batches(self):
        source = reader(["a"] * 130 + ["too long"] + ["a"] * 119)
        error = self.fails(ROW, "too_long", self.sink.append_stream, source)
        self.assertEqual((error.taken, error.column), (130, "v"))
        self.assertIn("row 130 ", error.message)
        self.assertEqual(source.read_all()["k"].to_pylist(), list(range(200, 250)))
        self.holds(130)

    def test_a_failure_of_the_stream_keeps_the_rows_before_it(self):
        source = reader(["a"] * 150, ValueError("the disk\nis gone"))
        error = self.fails(IO, "stream_failed", self.sink.append_stream, source)
        self.assertEqual(error.taken, 150)
        self.assertRegex(error.message, r"^[^\n]*the disk[^\n]*is gone[^\n]*$")
        self.holds(150)

    def test_a_batch_stays_the_callers(self):
        batch = keyed(["a"] * 1000)
        self.sink.append(batch)
        self.assertGreater(pa.total_allocated_bytes(), self.allocated)
        del batch
        self.holds(1000)
