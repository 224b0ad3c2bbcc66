"""Single values at the edges: what each becomes, or why it is refused."""

import math
from decimal import Decimal
from operator import itemgetter

import pyarrow as pa

from .binding import SinkError
from .case import FORMATS, Case, keyed
from .kinds import Double

NANOS, UTC_NANOS = pa.timestamp("ns"), pa.timestamp("ns", "UTC")
PARIS, ROUNDING = {"timezone": "Europe/Paris"}, {"rounding": "true"}
UNCHECKED = {"schema": "none", "columns": "k,v"}
AS_JSON, AS_CSV = {"format": "json"}, {"format": "csv"}
NUMBERS = pa.map_(pa.float64(), pa.int8())
DOUBLES, TEXTS = pa.list_(pa.float64()), pa.map_(pa.string(), pa.int8())
STRINGS = pa.list_(pa.string())
DOCUMENT = pa.struct({"é\n": pa.list_(pa.bool_()), "d": pa.date32(), "t": UTC_NANOS})

# Column, value, its type, what is stored, options.
ACCEPTED = [
    ("INT", None, pa.null(), None, {}),
    ("ARRAY<INT>", [None], pa.list_(pa.null()), [None], {}),
    ("ARRAY<INT>", [], pa.list_(pa.int8(), 0), [], {}),
    ("VARCHAR(8)", b"", pa.binary(0), "", {}),
    ("INT", 3.0, pa.float32(), 3, {}),
    ("INT", "-12", pa.string(), -12, {}),
    ("INT", Decimal("1.2e3"), pa.decimal128(2, -2), 1200, {}),
    ("DOUBLE", 2.0**-24, pa.float16(), 2.0**-24, {}),
    ("BIGINT", 2.0**60, pa.float64(), 2**60, {}),
    ("ARRAY<BIGINT>", [2.0**60], DOUBLES, [2**60], {}),
    ("DECIMAL(9,1)", 0.1, pa.float32(), "0.1", ROUNDING),
    ("VARCHAR(32)", [1.5, None], DOUBLES, "[1.5,null]", {}),
    ("DATE", 86400, pa.timestamp("s"), "1970-01-02", {}),
    ("DATETIME", 1, pa.date32(), "1970-01-02 00:00:00", {}),
    ("DATETIME", -1, NANOS, "1970-01-01 00:00:00", ROUNDING),
    ("DATETIME", -501, NANOS, "1969-12-31 23:59:59.999999", ROUNDING),
    ("DATETIME", -(2**63), NANOS, "1677-09-21 00:12:43.145224", ROUNDING),
    ("DATETIME", 1500, UTC_NANOS, "1970-01-01 01:00:00.000002", PARIS | ROUNDING),
    ("DATETIME", 1500, UTC_NANOS, "1970-01-01 01:00:00.000002", PARIS | ROUNDING | UNCHECKED),
    ("VARCHAR(32)", 1500, UTC_NANOS, "1970-01-01 01:00:00.000002", PARIS | ROUNDING),
    ("ARRAY<DATETIME>", [1], pa.list_(UTC_NANOS), ["1970-01-01 01:00:00"], PARIS | ROUNDING),
    ("JSON", '{"a": [1]}', pa.json_(), {"a": [1]}, {}),
    ("ARRAY<JSON>", ['{"a": 1}', '"b"', None], STRINGS, [{"a": 1}, "b", None], AS_JSON),
    ("ARRAY<JSON>", [['{"a": 1}']], pa.list_(STRINGS), [['{"a": 1}']], AS_JSON),
    ("MAP<BIGINT,JSON>", [(2.0**60, 1)], NUMBERS, {str(2**60): 1}, AS_JSON),
    ("JSON", [2.0**60], DOUBLES, [Double(2**60)], {}),
    ("JSON", [("a", 1)], TEXTS, {"a": 1}, {}),
    (
        "JSON",
        {"é\n": [True, None], "d": 1, "t": 1},
        DOCUMENT,
        {"é\n": [True, None], "d": "1970-01-02", "t": "1970-01-01 00:00:00.000000001Z"},
        {},
    ),
]

# Column, value, its type, cause, options.
REFUSED = [
    ("TINYINT", 128, pa.uint8(), "out_of_range", {}),
    ("BIGINT", 2**63, pa.uint64(), "out_of_range", {}),
    ("INT", 3.5, pa.float64(), "not_an_integer", {}),
    ("INT", math.nan, pa.float64(), "out_of_range", {}),
    ("VARCHAR(32)", math.inf, pa.float16(), "not_representable", {}),
    ("VARCHAR(32)", math.nan, pa.float16(), "not_representable", {}),
    ("ARRAY<STRING>", [-math.inf], DOUBLES, "not_representable", {}),
    ("INT", 1, NANOS, "wrong_type", ROUNDING),
    ("FLOAT", 1e39, pa.float64(), "out_of_range", {}),
    ("DECIMAL(9,1)", 0.1, pa.float32(), "too_precise", {}),
    ("DECIMAL(9,1)", Decimal("0.15"), pa.decimal32(9, 2), "too_precise", {}),
    ("DECIMAL(3,1)", Decimal(-100), pa.decimal256(50, 20), "out_of_range", {}),
    ("VARCHAR(2)", "中", pa.string_view(), "too_long", {}),
    ("VARCHAR(8)", b"\xff", pa.binary(), "invalid_utf8", {}),
    ("DATE", 2932897, pa.date32(), "out_of_range", {}),
    ("DATE", 1, pa.timestamp("ms"), "too_precise", {}),
    ("DATETIME", 1, pa.int64(), "wrong_type", {}),
    ("DATETIME", 1, NANOS, "too_precise", {}),
    ("DATETIME", 0, pa.timestamp("s", "UTC"), "no_timezone", {}),
    ("DATETIME", 1, UTC_NANOS, "no_timezone", ROUNDING | UNCHECKED),
    ("DATETIME", -(2**62), pa.timestamp("s"), "out_of_range", {}),
    ("DATETIME", 2**62, pa.timestamp("ms", "UTC"), "out_of_range", PARIS),
    ("ARRAY<DATETIME>", [0], pa.list_(UTC_NANOS), "no_timezone", {}),
    ("ARRAY<DATETIME>", [0], pa.list_(UTC_NANOS), "wrong_type", PARIS | UNCHECKED),
    ("ARRAY<DATETIME>", [1], pa.list_(NANOS), "too_precise", UNCHECKED),
    ("ARRAY<JSON>", ["null"], STRINGS, "not_representable", {}),
    ("ARRAY<STRING>", [[math.nan]], pa.list_(DOUBLES), "not_representable", {}),
    ("ARRAY<DATE>", [2**31 - 1], pa.list_(pa.date32()), "out_of_range", {}),
    ("ARRAY<TINYINT>", [1, 300], pa.list_(pa.int16()), "out_of_range", {}),
    ("ARRAY<STRING>", [b"\xff"], pa.list_(pa.binary()), "invalid_utf8", {}),
    ("ARRAY<INT>", [("a", 1)], TEXTS, "wrong_type", {}),
    ("MAP<STRING,INT>", [("a", 1), ("a", 2)], TEXTS, "duplicate_field", {}),
    ("JSON", [([1.0], 1)], pa.map_(DOUBLES, pa.int8()), "not_representable", {}),
    ("JSON", [math.inf], DOUBLES, "not_representable", {}),
    ("STRUCT<a INT>", {"b": 1}, pa.struct({"b": pa.int8()}), "unknown_field", {}),
    ("STRING", "a\x01b", pa.string(), "not_representable", AS_CSV),
    ("ARRAY<JSON>", ['{"a": 1}'], STRINGS, "not_representable", AS_CSV),
    ("MAP<BIGINT,JSON>", [(1.0, 1)], NUMBERS, "not_representable", AS_CSV),
    ("JSON", [0.5] * 9999, DOUBLES, "row_too_large", {"buffer_max_bytes": "16KiB"}),
]

# Values whose text would mean something else to the type.
ELEMENTS = [
    ("BIGINT", pa.array([2.0**60])),
    ("DECIMAL(38,0)", pa.array([1e23])),
    ("FLOAT", pa.array([1 + 2.0**-24])),
    ("FLOAT", pa.array([1e-50])),
    ("STRING", pa.array([1e23])),
    ("STRING", pa.array([math.nan])),
    ("STRING", pa.array([0], UTC_NANOS)),
    ("STRING", pa.array([1500], UTC_NANOS)),
    ("INT", pa.array([b"12"])),
    ("JSON", pa.array(['{"a": 1}'], pa.json_())),
    ("JSON", pa.array(["no document"])),
    ("ARRAY<INT>", pa.array(["[1]"])),
]


class Values(Case):
    def test_accepted(self):
        for column, value, arrow, expected, options in ACCEPTED:
            for wire_format in FORMATS:
                with self.subTest((column, value, arrow, wire_format, options)):
                    sink = self.open(f"v {column}", **{"format": wire_format} | options)
                    sink.append(keyed(pa.array([value], arrow)))
                    self.assertEqual(self.stored(sink), [[0, expected]])

    def test_refused(self):
        for column, value, arrow, cause, options in REFUSED:
            with self.subTest((column, arrow, cause)):
                sink = self.open(f"v {column}", **options)
                batch = keyed(pa.array([None, None, value, None], arrow))
                self.refuses(sink, batch, cause, "v", 2)
                self.assertEqual(self.stored(sink), [[0, None], [1, None]])
                self.assertEqual(sink.counter("rows_refused"), 1)

    def test_an_element_fares_as_a_column_of_its_type(self):
        for sql, values in ELEMENTS:
            fields = pa.StructArray.from_arrays([values, pa.array([1])], ["E", "j"])
            entries = pa.MapArray.from_arrays([0, 1], ["e"], values)
            nested = (
                (f"ARRAY<{sql}>", pa.ListArray.from_arrays([0, 1], values), 0),
                (f"STRUCT<e {sql}, j JSON>", fields, "e"),
                (f"STRUCT<e {sql}>", entries, "e"),
                (f"MAP<STRING,{sql}>", entries, "e"),
            )
            alone = self.fate(sql, values, lambda stored: stored)
            for column, whole, place in nested:
                with self.subTest((column, values.type)):
                    self.assertEqual(self.fate(column, whole, itemgetter(place)), alone)

    def fate(self, column, values, pick):
        sink = self.open(f"v {column}", **PARIS, **ROUNDING)
        try:
            sink.append(keyed(values))
        except SinkError as error:
            return error.cause
        return pick(self.stored(sink)[0][1])

    def test_a_refusal_names_the_element(self):
        values = pa.array([[{"a": 1}, {"a": 300}]])
        error = self.refuses(
            self.open("v ARRAY<STRUCT<a TINYINT>>"), keyed(values), "out_of_range", "v", 0
        )
        self.assertIn('element 1: key "a": 300', error.message)

    def test_types_that_no_column_suits(self):
        sink = self.open("v STRING")
        for values in (
            pa.array([1], pa.time32("s")),
            pa.array([1], pa.duration("ns")),
            pa.array([[1]], pa.list_(pa.time64("us"))),
            pa.array([(1, 2, 3)], pa.month_day_nano_interval()),
            pa.RunEndEncodedArray.from_arrays([1], ["a"]),
            pa.UnionArray.from_sparse(pa.array([0], pa.int8()), [pa.array([1])]),
        ):
            error = self.refuses(sink, keyed(values), "wrong_type", "v", 0)
            self.assertIn("cast it first", error.message)

    def test_a_type_that_nests_too_deep(self):
        arrow = pa.int8()
        for _ in range(70):
            arrow = pa.list_(arrow)
        self.refuses(self.open("v JSON"), keyed(pa.array([[]], arrow)), "too_deep", "v", 0)
