"""Each type of Parquet arrives as it was written, and again by way of --rejects."""

import datetime as dt
import io
import uuid
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa

from tests.integration.command.case import BAD_INPUT, TARGET

from .case import Case, numbered, parquet

UUID = "00112233-4455-6677-8899-aabbccddeeff"
UUIDS = pa.array([uuid.UUID(UUID).bytes], pa.uuid())
NOON = dt.datetime(2024, 1, 2, 12, 4, 5)
FINE = NOON.replace(microsecond=120000)
WIDE = "1234567890123456789012345678.0123456789"
ZONE = ("--timezone", "Asia/Shanghai")


def one(value, arrow_type=None):
    return pa.array([value], arrow_type)


# Each is a column's type, an array of one value, and what a query then shows.
VALUES = [
    ("BOOLEAN", one(True), "1"),
    ("TINYINT", one(-128, pa.int8()), "-128"),
    ("LARGEINT", one(2**64 - 1, pa.uint64()), "18446744073709551615"),
    ("INT", pa.nulls(1), None),
    ("FLOAT", one(0.1, pa.float32()), "0.10000000149011612"),
    ("FLOAT", one(1.5, pa.float16()), "1.5"),
    ("DOUBLE", one(0.1, pa.float32()), "0.10000000149011612"),
    ("DECIMAL(9,2)", one(Decimal("-1.05"), pa.decimal32(9, 2)), "-1.05"),
    ("DECIMAL(18,2)", one(Decimal("0.05"), pa.decimal64(18, 2)), "0.05"),
    ("DECIMAL(38,10)", one(Decimal(WIDE), pa.decimal128(38, 10)), WIDE),
    ("DECIMAL(38,10)", one(Decimal(WIDE), pa.decimal256(60, 10)), WIDE),
    ("STRING", one(Decimal("-1e-10"), pa.decimal128(20, 10)), "-0.0000000001"),
    ("STRING", one('a"\\\t\né'), 'a"\\\t\né'),
    ("STRING", one("large", pa.large_string()), "large"),
    ("STRING", one("view", pa.string_view()), "view"),
    ("STRING", one("coded").dictionary_encode(), "coded"),
    ("STRING", one(b"unmarked"), "unmarked"),
    ("VARBINARY(9)", one(b"\x00\xff"), b"\x00\xff"),
    ("VARBINARY(9)", one("text"), b"text"),
    ("STRING", UUIDS, UUID),
    ("VARBINARY(16)", UUIDS, uuid.UUID(UUID).bytes),
    ("ARRAY<STRING>", pa.ListArray.from_arrays([0, 1], UUIDS), f'["{UUID}"]'),
    ("DATE", one(dt.date(1, 1, 1)), "0001-01-01"),
    ("DATE", one(dt.date(2024, 1, 2), pa.date64()), "2024-01-02"),
    ("DATETIME", one(NOON, pa.timestamp("s")), "2024-01-02 12:04:05"),
    *(
        ("DATETIME", one(FINE, pa.timestamp(unit, zone)), f"2024-01-02 {hour}:04:05.120000")
        for unit in ("ms", "us", "ns")
        for zone, hour in ((None, 12), ("UTC", 20), ("America/New_York", 20))
    ),
    ("STRING", one(FINE, pa.timestamp("ms")), "2024-01-02 12:04:05.120000"),
    ("STRING", one(NOON.time(), pa.time32("ms")), "12:04:05"),
    ("STRING", one(FINE.time(), pa.time64("us")), "12:04:05.12"),
    ("STRING", one(1, pa.time64("ns")), "00:00:00.000000001"),
    ("BIGINT", one(1500, pa.duration("ms")), "1500"),
    ("JSON", one('{"a":\n[1]}', pa.json_()), '{"a":[1]}'),
    ("JSON", one({"a": [1, None], "b": "[1]"}), '{"a":[1,null],"b":"[1]"}'),
    ("ARRAY<INT>", one([1, 2], pa.list_(pa.int32(), 2)), "[1,2]"),
    (
        "ARRAY<ARRAY<INT>>",
        one([[1], None, []], pa.large_list(pa.list_(pa.int8()))),
        "[[1],null,[]]",
    ),
    ("MAP<INT,STRING>", one([(1, "a")], pa.map_(pa.int32(), pa.string())), '{"1":"a"}'),
    ("STRUCT<a JSON, b STRING>", one({"a": "[1]", "b": "[1]"}), '{"a":[1],"b":"[1]"}'),
]


class Types(Case):
    maxDiff = None

    def test_every_type(self):
        self.create("id INT, " + ", ".join(f"c{i} {own[0]}" for i, own in enumerate(VALUES)))
        columns = {f"c{i}": array for i, (_, array, _) in enumerate(VALUES)}
        shown = ", ".join(
            f"hex(c{i})" if type(own[2]) is bytes else f"c{i}" for i, own in enumerate(VALUES)
        )
        expected = [own.hex().upper() if type(own) is bytes else own for _, _, own in VALUES]

        for options in {}, {"store_schema": False, "store_decimal_as_integer": True}:
            self.load(parquet({"id": [1], **columns}, **options), *ZONE)
            self.assertEqual(list(self.take_rows(shown)[0]), expected)

        self.load(parquet({"id": ["wrong"], **columns}), *ZONE, "--rejects", "r")
        self.load(self.read("r").replace('"wrong"', "1"), *ZONE)
        self.assertEqual(list(self.take_rows(shown)[0]), expected)

    def test_what_is_refused_is_refused_again_from_the_rejects(self):
        for index, (column, array) in enumerate(
            [
                ("JSON", one('{"a":')),
                ("STRING", one(b"\xff")),
                ("DECIMAL(9,2)", one(float("nan"))),
                ("DATETIME", one(1, pa.timestamp("ns"))),
                ("DATETIME", one(0, pa.timestamp("us", "UTC"))),
                ("DATETIME", one(2**62, pa.timestamp("us"))),
                ("DATE", one(2**31 - 1, pa.date32())),
            ]
        ):
            with self.subTest(column=column, type=array.type):
                self.create(f"id INT, v {column}")
                ended = self.load(numbered(array), "--rejects", f"r{index}")
                self.assertRegex(ended.err, "^f:1: column `v`")
                self.assertNotIn("--encoding", ended.err)
                self.srload("load", *TARGET, f"r{index}", code=BAD_INPUT)
                self.assertEqual(self.rows(), [])

    def test_int96_keeps_distant_years_and_never_drops_nanoseconds(self):
        self.create("id INT, v DATETIME")
        int96 = {"use_deprecated_int96_timestamps": True, "store_schema": False}
        distant = pa.array([dt.datetime(1, 1, 1), dt.datetime.max, None])
        self.load(numbered(distant, **int96))
        self.assertEqual(self.values(), ["0001-01-01 00:00:00", "9999-12-31 23:59:59.999999", None])

        fine = pa.array([1600] * 3, pa.timestamp("ns"))
        self.assert_stops(numbered(fine, **int96), "^f:1: column `v`.*rounding")
        self.load(numbered(fine, **int96), "-o", "rounding=true")
        self.assertEqual(self.values(), ["1970-01-01 00:00:00.000002"] * 3)

        self.create("id INT, v DATETIME, w DATETIME")
        both = parquet({"id": [1, 2, 3], "v": fine, "w": distant}, **int96)
        self.assert_stops(both, 'nanoseconds, in "v", and a year outside 1678 to 2261, in "w"')

    def test_int96_of_spark_and_hive_is_a_moment(self):
        self.create("id INT, v DATETIME, w ARRAY<DATETIME>")
        noon = dt.datetime(2024, 7, 1, 12)
        columns = {"id": [1], "v": [noon], "w": [[noon]]}
        for key, hour in (
            ("org.apache.spark.sql.parquet.row.metadata", 14),
            ("writer.time.zone", 14),
            ("another", 12),
        ):
            file = parquet(pa.table(columns, metadata={key: "x"}), flavor="spark")
            self.load(file, "--timezone", "Europe/Berlin")
            time = f"2024-07-01 {hour}:00:00"
            self.assertEqual(self.take_rows("v, w"), [(time, f'["{time}"]')])
            if hour != 12:
                self.assert_stops(file, "timezone")

    def test_every_codec_and_encoding(self):
        self.create("id INT, v STRING")
        values = ["a", None, "", "a"]
        delta = {"id": "DELTA_BINARY_PACKED", "v": "DELTA_BYTE_ARRAY"}
        for options in [
            *(
                {"compression": name}
                for name in ["none", "snappy", "gzip", "brotli", "lz4", "zstd"]
            ),
            {"use_dictionary": False, "column_encoding": delta, "data_page_version": "2.0"},
        ]:
            self.load(numbered(values, **options))
            self.assertEqual(self.values(), values, options)


class Writers(Case):
    def test_duckdb(self):
        self.create("id INT, u STRING, i STRING, t STRING, e STRING, m MAP<STRING,STRING>, j JSON")
        duckdb.sql(f"""COPY (SELECT 1 id, '{UUID}'::UUID u, INTERVAL '14 months 3 days 4.5 s' i,
            TIME '01:02:03' t, 'b'::ENUM('a', 'b') e, MAP {{'k': u}} m, '[1]'::JSON j)
            TO '{self.directory}/d.parquet'""")
        self.srload("load", *TARGET, "d.parquet")
        row = ("1", UUID, "P14M3DT4.5S", "01:02:03", "b", f'{{"k":"{UUID}"}}', "[1]")
        self.assertEqual(self.rows(), [row])

    def test_a_variant_is_named(self):
        self.create("id INT, v JSON")
        duckdb.sql(f"COPY (SELECT 1 id, 42::VARIANT v) TO '{self.directory}/d.parquet'")
        self.assert_stops((self.directory / "d.parquet").read_bytes(), '"v" is a VARIANT')

    def test_polars(self):
        self.create("id INT, c STRING, e STRING, l ARRAY<STRING>, t STRING")
        types = {"c": pl.Categorical, "e": pl.Enum(["a", "b"])}
        values = {"id": [1], "c": ["x"], "e": ["b"], "l": [["y"]], "t": [NOON.time()]}
        out = io.BytesIO()
        pl.DataFrame(values, schema_overrides=types).write_parquet(out)
        self.assert_loads(out.getvalue(), [("1", "x", "b", '["y"]', "12:04:05")])

    def test_pandas(self):
        self.create("id INT, c STRING, n INT")
        values = {"id": [1, 2], "c": pd.Categorical(["x", None]), "n": pd.array([None, 5], "Int64")}
        frame, rows = pd.DataFrame(values), [("1", "x", None), ("2", None, "5")]
        self.assert_loads(frame.to_parquet(), rows)
        self.assert_loads(frame.set_index("id").to_parquet(index=True), rows)
        unnamed = frame.set_axis(["a", "b"]).to_parquet()
        self.assert_stops(unnamed, '"__index_level_0__".*--ignore-unknown')
        self.assert_loads(unnamed, rows, "--ignore-unknown")
