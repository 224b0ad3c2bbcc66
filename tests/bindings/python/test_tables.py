"""A table for a frame."""

import math
import os
from datetime import date, datetime, timezone
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import srload

from tests.support import standin

from .case import Case

DATA = {
    "ratio": [0.1, None],
    "id": [1, 2**62],
    "zip": ["01234", "12345"],
    "total": [Decimal("12.50"), Decimal("0.99")],
    "day": [date(2024, 1, 2), None],
    "at": [datetime(2024, 1, 2, 3, 4, 5, 6), None],
    "tags": [["a"], []],
}
STATEMENT = """CREATE TABLE IF NOT EXISTS `t` (
  `id` BIGINT,
  `ratio` DOUBLE,
  `zip` VARCHAR(255),
  `total` DECIMAL(18,2),
  `day` DATE,
  `at` DATETIME,
  `tags` ARRAY<VARCHAR(255)>
)
DUPLICATE KEY (`id`)
DISTRIBUTED BY RANDOM"""


class Tables(Case):
    def type_of(self, array, **options):
        statement = srload.table_sql(pa.table({"k": [0] * len(array), "v": array}), **options)
        return statement.splitlines()[2].removeprefix("  `v` ").partition(" --")[0]

    def test_every_producer_gives_one_statement(self):
        dicts = [dict(zip(DATA, row)) for row in zip(*DATA.values())]
        frames = [pd.DataFrame(DATA), pl.DataFrame(DATA), pa.table(DATA), pa.record_batch(DATA)]
        for rows in [*frames, dicts]:
            with self.subTest(type(rows)):
                self.assertEqual(srload.table_sql(rows, table="t"), STATEMENT)

    def test_declared_types(self):
        pair = pa.struct([("a b", pa.int8()), ("at", pa.list_(pa.date32()))])
        for array, expected in [
            (pa.array([None], pa.int8()), "BIGINT"),
            (pa.array([1], pa.uint64()), "LARGEINT"),
            (pa.array([math.nan], pa.float32()), "FLOAT"),
            (pa.array([None], pa.decimal128(9, 3)), "DECIMAL(18,3)"),
            (pa.array([Decimal(10**60)], pa.decimal256(70, 0)), "VARCHAR(255)"),
            (pa.array([b"\xff"]), "VARBINARY(255)"),
            (pa.array(["12.50"]).dictionary_encode(), "VARCHAR(255)"),
            (pa.array(["2024-01-02"]), "DATE"),
            (pa.array([None], pair), "STRUCT<`a b` BIGINT,`at` ARRAY<DATE>>"),
            (pa.array([{"a`": 1}]), "JSON"),
            (pa.array([[b"text"]]), "JSON"),
            (pa.array([[("k", 1)]], pa.map_(pa.string(), pa.int8())), "MAP<VARCHAR(255),BIGINT>"),
            (pa.array([[("k", 1), ("k", 2)]], pa.map_(pa.string(), pa.int8())), "VARCHAR(255)"),
        ]:
            with self.subTest(expected):
                self.assertEqual(self.type_of(array, table="t"), expected)

    def test_what_no_table_holds(self):
        instants = pa.array([datetime(2024, 1, 2, tzinfo=timezone.utc)])
        for array, cause in [
            (instants, "no_timezone"),
            (pa.array([1], pa.timestamp("ns")), "too_precise"),
            (pa.array([[b"\xff"]]), "not_representable"),
        ]:
            self.refuses(cause, "v", lambda given: self.type_of(given, table="t"), array)
        self.assertEqual(self.type_of(instants, table="t", timezone="UTC"), "DATETIME")

    def test_the_created_table_takes_the_frame(self):
        standin.control("/sql", "CREATE DATABASE IF NOT EXISTS frames")
        port = os.environ["STANDIN_MYSQL"].rpartition(":")[2]
        target = {"url": standin.FE, "database": "frames", "table": "t"}
        for _ in range(2):
            srload.create_table(pl.DataFrame(DATA), **target, mysql_port=port, primary_key=["id"])
            with srload.Sink(**target) as sink:
                sink.extend(pl.DataFrame(DATA))
        self.assertEqual(
            standin.query("frames", "SELECT zip, total, tags FROM t ORDER BY id"),
            [["01234", "12.50", ["a"]], ["12345", "0.99", []]],
        )
