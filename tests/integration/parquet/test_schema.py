"""A table for Parquet files, alone and in a folder with other formats."""

import math
from datetime import date, datetime, timezone
from decimal import Decimal

import pyarrow as pa

from tests.integration.command.case import BAD_INPUT
from tests.integration.command.new_table_case import NewTableCase, columns_of

from .case import parquet

TEXT = "VARCHAR(255)"
MAP = pa.map_(pa.string(), pa.int32())
# Each has the values, the type that they get, and the first as the server shows it.
COLUMNS = {
    "real": (pa.array([0.5, math.inf], pa.float32()), "FLOAT", Decimal("0.5")),
    "id": (pa.array([1, 2], pa.int8()), "BIGINT", 1),
    "huge": (pa.array([2**64 - 1, 0], pa.uint64()), "LARGEINT", str(2**64 - 1)),
    "money": (pa.array([Decimal("1.500"), None]), "DECIMAL(18,3)", "1.500"),
    "zip": (pa.array(["12345", "99999"]), TEXT, "12345"),
    "day": (pa.array([date(2024, 1, 2), None]), "DATE", "2024-01-02"),
    "none": (pa.array([None, None], pa.timestamp("us")), "DATETIME", None),
    "list": (pa.array([[1, None], []]), "ARRAY<BIGINT>", [1, None]),
    "map": (pa.array([[("k", 1)], None], MAP), f"MAP<{TEXT},BIGINT>", {"k": 1}),
    "row": (pa.array([{"a b": "x"}, None]), f"STRUCT<`a b` {TEXT}>", {"a b": "x"}),
}


class Schema(NewTableCase):
    def test_declared_types(self):
        self.write("f", parquet({name: column[0] for name, column in COLUMNS.items()}))
        types = {name: column[1] for name, column in COLUMNS.items()}
        self.assertEqual(columns_of(self.srload("schema", "f").out), types)
        self.create_and_load("t", "f")
        first = {name: column[2] for name, column in COLUMNS.items()}
        self.assertEqual(self.query("SELECT * FROM t WHERE id = 1"), [first])

    def test_formats_share_their_columns(self):
        (self.directory / "all").mkdir()
        self.write("all/a", parquet({"id": [1], "n<m": [2], "doc": [{"a": 1}], "code": [7]}))
        self.write("all/b", "ID,n<m,code\n2,2.5,007\n")
        self.write("all/c", '{"id":3,"doc":{"b":[]}}')
        types = {"id": "BIGINT", "n_m": "DECIMAL(18,2)", "doc": "JSON", "code": TEXT}
        self.assertEqual(columns_of(self.srload("schema", "all").out), types)
        self.create_and_load("t", "all")
        self.assertEqual(self.values("t", "code"), [None, "007", "7"])
        self.assertEqual(self.values("t", "n_m"), [None, "2.00", "2.50"])

    def test_an_instant_needs_a_zone(self):
        self.write("f", parquet({"at": [datetime(2024, 1, 2, tzinfo=timezone.utc)]}))
        self.assertIn("timezone", self.srload("schema", "f", code=BAD_INPUT).err)
        self.create_and_load("t", "--timezone", "+02:00", "f")
        self.assertEqual(self.values("t", "`at`"), ["2024-01-02 02:00:00"])
        printed = self.srload("load", "-o", "destination=console", "f").out
        self.assertEqual(printed, '{"at":"2024-01-02T00:00:00Z"}\n')
