"""Each value arrives exactly, or its row is refused."""

import contextlib
import ctypes
import enum
import math
import platform
import random
import time as clock
import uuid
from collections import OrderedDict
from datetime import date, datetime, time, timedelta, timezone, tzinfo
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from .case import Case, control

NEW_YORK = ZoneInfo("America/New_York")
AN_ID = "12345678-1234-5678-1234-567812345678"


class Colour(str, enum.Enum):
    RED = "r"


class Level(enum.IntEnum):
    HIGH = 3


class Holiday(enum.Enum):
    NEW_YEAR = date(2026, 1, 1)


@contextlib.contextmanager
def flushing_to_zero():
    libm = ctypes.CDLL("libm.so.6")
    modes = (ctypes.c_uint32 * 8)()
    libm.fegetenv(modes)
    original = bytes(modes)
    place, bits = (7, 0x8040) if platform.machine() == "x86_64" else (0, 1 << 24)
    modes[place] |= bits
    libm.fesetenv(modes)
    try:
        yield
    finally:
        libm.fesetenv(original)


def disguised(base, *arguments, **keywords):
    """An instance of a subclass that prints as something else."""
    lies = dict.fromkeys(["__str__", "__repr__", "__format__", "isoformat"], lambda *_: "0")
    return type("Disguised", (base,), lies)(*arguments, **keywords)


class Zone(tzinfo):
    def __init__(self, offset):
        self.offset = offset

    def utcoffset(self, _):
        return self.offset()


def holds_itself():
    items = []
    items.append(items)
    return items


# For each type: values with what is stored, and values with the cause of their refusal.
TABLE = {
    "BOOLEAN": ([(True, 1), (np.False_, 0), (None, None)], [(2, "out_of_range")]),
    "BIGINT": (
        [
            *[(n, n) for n in (0, -(2**63), 2**63 - 1)],
            *[(n, 3) for n in (3.0, Decimal("0.3E+1"), np.int8(3), Level.HIGH, disguised(int, 3))],
            (np.array(4), 4),
            *[(n, None) for n in (pd.NA, pd.NaT, np.datetime64("NaT", "ns"), np.ma.masked)],
        ],
        [
            *[(n, "out_of_range") for n in (2**63, -(2**63) - 1, 10**5000, math.inf)],
            (np.uint64(2**64 - 1), "out_of_range"),
            (3.5, "not_an_integer"),
            *[(v, "wrong_type") for v in (np.timedelta64(3, "ns"), Fraction(3), 3j, object())],
        ],
    ),
    "LARGEINT": (
        [(n, str(n)) for n in (2**127 - 1, 1 - 2**127, np.uint64(2**64 - 1), -(2**63) - 1)],
        [(2**127, "out_of_range")],
    ),
    "DOUBLE": (
        [
            *[(x, x) for x in (0.1, 5e-324, 1.7976931348623157e308)],
            (np.float32(0.1), 0.10000000149011612),
            *[(x, 0.5) for x in (np.float64(0.5), np.longdouble(0.5), disguised(float, 0.5))],
        ],
        [(2**53 + 1, "too_precise"), (np.longdouble(1) / 3, "too_precise")],
    ),
    "DECIMAL(38,2)": (
        [
            (Decimal("9.90"), "9.90"),
            (Decimal("1E+30"), f"{10**30}.00"),
            (Decimal("0E-50"), "0.00"),
            (Decimal("9" * 36 + ".99"), "9" * 36 + ".99"),
            (disguised(Decimal, "-1.5"), "-1.50"),
            (0.1, "0.10"),
        ],
        [
            (Decimal("0.001"), "too_precise"),
            (Decimal("1E+999999999"), "out_of_range"),
            *[(Decimal(word), "invalid_number") for word in ("NaN", "sNaN", "-Infinity")],
        ],
    ),
    "VARCHAR(6000)": (
        [
            *[(text, text) for text in ("", 'a"\\\n\0', "Мария 😀", np.str_("n"))],
            (Colour.RED, "r"),
            (disguised(str, "real"), "real"),
            (uuid.UUID(AN_ID), AN_ID),
            (10**5000, "1" + "0" * 5000),
            (b"bytes", "bytes"),
        ],
        [
            *[(text, "invalid_utf8") for text in ("\ud800", disguised(str, "a\udc80"), b"\xff")],
            *[(v, "wrong_type") for v in ({1}, time(1), timedelta(1), pd.Period("2026"), len)],
        ],
    ),
    "DATE": (
        [
            *[(day, str(day)) for day in (date.min, date.max, date(1969, 12, 31))],
            (Holiday.NEW_YEAR, "2026-01-01"),
            (disguised(date, 2026, 1, 2), "2026-01-02"),
            (np.datetime64("2026-03"), "2026-03-01"),
        ],
        [
            (datetime(2026, 1, 2, 3), "too_precise"),
            *[
                (np.datetime64(day), "out_of_range")
                for day in ("12026-01-01", "20260101", "-001-01")
            ],
        ],
    ),
    "DATETIME": (
        [
            *[(at, str(at)) for at in (datetime.min, datetime.max)],
            (datetime(1969, 12, 31, 23, 59, 59, 999999), "1969-12-31 23:59:59.999999"),
            (datetime(2026, 1, 2, tzinfo=timezone.utc), "2026-01-02 02:00:00"),
            (datetime(2026, 11, 1, 1, 30, tzinfo=NEW_YORK), "2026-11-01 07:30:00"),
            (datetime(2026, 11, 1, 1, 30, tzinfo=NEW_YORK, fold=1), "2026-11-01 08:30:00"),
            (disguised(datetime, 2026, 11, 1, 1, tzinfo=NEW_YORK, fold=1), "2026-11-01 08:00:00"),
            (datetime(2026, 1, 2, tzinfo=Zone(lambda: None)), "2026-01-02 00:00:00"),
            (
                datetime(2026, 1, 2, tzinfo=timezone(timedelta(seconds=1, microseconds=1))),
                "2026-01-02 01:59:58.999999",
            ),
            (pd.Timestamp("2026-01-02 03:04:05.000006"), "2026-01-02 03:04:05.000006"),
            (pd.Timestamp("2026-01-02", tz="Asia/Tokyo"), "2026-01-01 17:00:00"),
            (np.datetime64("1960-01-02T03:04:05.000006000"), "1960-01-02 03:04:05.000006"),
        ],
        [
            (pd.Timestamp("2026-01-02 00:00:00.000000001"), "too_precise"),
            (pd.Timestamp("2026-01-02 00:00:00.000000001Z"), "too_precise"),
            (np.datetime64("2026-01-02T00:00:00.000000001"), "too_precise"),
            (datetime.max.replace(tzinfo=timezone.utc), "out_of_range"),
            (datetime(2026, 1, 2, tzinfo=Zone(lambda: 1 / 0)), "invalid_date"),
            (datetime(2026, 1, 2, tzinfo=Zone(lambda: "east")), "invalid_date"),
        ],
    ),
    "JSON": (
        [
            *[(doc, doc) for doc in ({"a": [1, 2.5, None, True, 'é"\n']}, [], [2**64 - 1, 1e22])],
            ('{"text": 1}', {"text": 1}),
            (OrderedDict(a=(np.int8(1), Colour.RED, pd.NA)), {"a": [1, "r", None]}),
            ([uuid.UUID(AN_ID), date(2026, 1, 2), Decimal("1.5")], [AN_ID, "2026-01-02", 1.5]),
            ([datetime(2026, 1, 2, tzinfo=NEW_YORK)], ["2026-01-02 05:00:00Z"]),
        ],
        [
            *[(doc, "not_representable") for doc in ([math.nan], {None: 1}, {(1,): 1})],
            *[(doc, "invalid_utf8") for doc in (["\ud800"], {"\ud800": 1}, [b"\xff"])],
            ([2**64 + 1], "too_precise"),
            ([10**5000], "out_of_range"),
            ([Decimal("NaN")], "invalid_number"),
            ({1: 1, "1": 2}, "duplicate_field"),
            ([{2}], "wrong_type"),
            (holds_itself(), "too_deep"),
        ],
    ),
    "ARRAY<BIGINT>": (
        [([1, None, 2.0**62], [1, None, 2**62]), (np.arange(2), [0, 1]), ((Level.HIGH,), [3])],
        [([2**63], "out_of_range"), ([math.inf], "not_representable"), ({"a": 1}, "wrong_type")],
    ),
    "ARRAY<DATETIME>": (
        [
            ([datetime.min, datetime.max], [str(datetime.min), str(datetime.max)]),
            ([datetime(2026, 11, 1, 1, tzinfo=NEW_YORK, fold=1)], ["2026-11-01 08:00:00"]),
            (np.array(["2026-01-02", "NaT"], "datetime64[ns]"), ["2026-01-02 00:00:00", None]),
        ],
        [([pd.Timestamp(1)], "too_precise")],
    ),
    "MAP<INT,ARRAY<VARCHAR(8)>>": ([({1: ["a", b"b"]}, {"1": ["a", "b"]})], []),
    "STRUCT<a INT, b DATE>": (
        [({"b": date(2026, 1, 2), "a": 1}, {"a": 1, "b": "2026-01-02"})],
        [({"c": 1}, "unknown_field")],
    ),
}


class Values(Case):
    def test_by_name_and_by_position(self):
        for sql, (taken, refused) in TABLE.items():
            sink = self.open(f"v {sql}", timezone="+02:00")
            for k, (value, cause) in enumerate(refused):
                with self.subTest(sql=sql, refused=k):
                    self.refuses(cause, "v", sink.append, (k, value))
                    self.refuses(cause, "v", sink.append, {"k": k, "v": value})
            with self.subTest(sql=sql):
                for k, (value, _) in enumerate(taken):
                    sink.extend([(k, value), {"k": k, "v": value}])
                expected = [[stored] for _, stored in taken for _ in range(2)]
                self.assertEqual(self.stored(sink, "v"), expected)
                self.assertEqual(sink.counters()["rows_refused"], 2 * len(refused))

    def test_bytes(self):
        sink = self.open("v VARBINARY")
        sink.extend(enumerate([b"\0\xff", bytearray(b"\1"), memoryview(b"abc")[::2], b""]))
        self.assertEqual(self.stored(sink, "hex(v)"), [["00FF"], ["01"], ["6163"], [""]])

    def test_nan_is_a_value(self):
        sink = self.open("v DOUBLE, s STRUCT<`JSON` DOUBLE>")
        sink.append({"k": 0, "v": math.nan, "S": {"JSON": -math.inf}})
        self.assertEqual(self.stored(sink, "CAST(v AS VARCHAR)"), [["nan"]])
        # The stand-in's SQL cannot show a nested infinity.
        self.assertIn('"JSON":"-inf"', "".join(r["body"] or "" for r in control("/requests")))

    def test_a_thread_that_flushes_to_zero_keeps_nested_numbers(self):
        tiny = [5e-324, -2.225073858507201e-308, 1.234e-315, 0.0]
        sink = self.open("v ARRAY<DOUBLE>")
        with flushing_to_zero():
            self.assertEqual(repr(tiny[0]), "0.0")
            sink.append((0, tiny))
        self.assertEqual(self.stored(sink, "v"), [[tiny]])

    def test_nan_is_null_where_a_column_has_none(self):
        types = ["VARCHAR(9)", "CHAR(9)", "INT", "DECIMAL(9,2)", "BOOLEAN", "DATE", "JSON"]
        for sql in [*types, "ARRAY<INT>"]:
            with self.subTest(sql=sql):
                sink = self.open(f"v {sql}")
                missing = [math.nan, np.float32("nan"), np.float64("nan"), pd.NaT, pd.NA]
                sink.extend(row for v in missing for row in ((0, v), {"k": 0, "V": v}))
                self.assertEqual(self.stored(sink, "v"), [[None]] * 2 * len(missing))

    def test_the_records_of_a_frame_are_stored_as_the_frame_is(self):
        frame = pd.DataFrame({"k": [0, 1], "v": ["a", None], "n": [1, None]})
        sink = self.open("v VARCHAR(9), n INT")
        sink.extend(frame)
        sink.extend(frame.to_dict("records"))
        sink.extend(frame.itertuples(index=False))
        self.assertEqual(self.stored(sink), [[0, "a", 1]] * 3 + [[1, None, None]] * 3)

    def test_no_nan_or_infinity_becomes_text(self):
        sink = self.open("v VARCHAR(9) NOT NULL, m MAP<VARCHAR(9),ARRAY<VARCHAR(9)>>")
        self.refuses("not_null", "v", sink.append, (0, math.nan, None))
        self.refuses("not_representable", "v", sink.append, (0, -np.float32("inf"), None))
        self.refuses("invalid_number", "v", sink.append, (0, Decimal("NaN"), None))
        for nested in ({math.nan: []}, {math.inf: []}, {"a": [math.inf]}):
            self.refuses("not_representable", "m", sink.append, (0, "a", nested))
        sink.append((0, "a", {"a": ("b", math.nan)}))
        self.assertEqual(self.stored(sink, "m"), [[{"a": ["b", None]}]])

    def test_each_field_of_a_struct_treats_nan_by_its_own_type(self):
        sink = self.open("v STRUCT<`a, b` VARCHAR(9), d DECIMAL(9,2), j JSON, F DOUBLE>")
        self.refuses("not_representable", "v", sink.append, (0, {"j": [math.nan]}))
        sink.append((0, {"a, b": math.nan, "d": math.nan, "f": math.nan}))
        sink.flush()
        sent = "".join(r["body"] or "" for r in control("/requests"))
        self.assertIn('"a, b":null,"d":null', sent)
        self.assertIn('"F":"nan"', sent)

    def test_what_is_too_large_is_refused_at_once(self):
        lists, mappings, huge = [1], {"a": 1}, 1 << 2_000_000
        for _ in range(60):
            lists, mappings = [lists, lists], {"a": mappings, "b": mappings}
        too_large = [lists, mappings, ["x" * 2**20] * 2**20, np.broadcast_to(0, (10**6, 10**6))]
        sink = self.open("v JSON, n LARGEINT, s STRING")
        start = clock.process_time()
        self.refuses("out_of_range", "n", sink.append, {"k": 0, "n": huge})
        self.refuses("out_of_range", "s", sink.append, {"k": 0, "s": -huge})
        self.refuses("out_of_range", "v", sink.append, {"k": 0, "v": {huge: huge}})
        self.refuses("out_of_range", "n", sink.append, {"k": 0, "n": Decimal("1e999999999")})
        self.assertLess(clock.process_time() - start, 1)
        for value in [*too_large, [1 << 60_000] * 10**4]:
            self.refuses("row_too_large", "v", sink.append, {"k": 0, "v": value})
        self.assertLess(clock.process_time() - start, 10)

    def test_shared_parts_are_written_in_full(self):
        part = ["a long text, which is worth remembering", {"b": list(range(20))}]
        sink = self.open("v JSON")
        sink.append((0, [part, {"again": part}, part]))
        self.assertEqual(self.stored(sink, "v"), [[[part, {"again": part}, part]]])

    def test_an_aware_datetime_needs_a_zone(self):
        sink = self.open("v DATETIME")
        self.refuses("no_timezone", "v", sink.append, (0, datetime.now(timezone.utc)))

    def test_nanoseconds_round_on_request(self):
        sink = self.open("v DATETIME", rounding=True, timezone=NEW_YORK)
        sink.extend(enumerate([pd.Timestamp(1500), pd.Timestamp(1400, tz="Asia/Tokyo")]))
        expected = [["1970-01-01 00:00:00.000002"], ["1969-12-31 19:00:00.000001"]]
        self.assertEqual(self.stored(sink, "v"), expected)

    def test_nanoseconds_are_refused_where_the_library_would_keep_their_text(self):
        unchecked = {"schema": "none", "columns": "k,v"}
        for column, options in (("v VARCHAR(40)", {}), ("v DATETIME", unchecked)):
            sink = self.open(column, timezone="+09:00", **options)
            for fine in (pd.Timestamp(1001, tz="UTC"), np.datetime64(1001, "ns")):
                self.refuses("too_precise", "v", sink.append, (0, fine))
            sink.append((0, pd.Timestamp(1000, tz="UTC")))
            self.assertEqual(self.stored(sink, "v"), [["1970-01-01 09:00:00.000001"]])

    def test_random_times(self):
        draw = random.Random(5)
        span = (datetime.max - datetime.min) // timedelta(microseconds=1)
        times = [datetime.min + timedelta(microseconds=draw.randrange(span)) for _ in range(2000)]
        sink = self.open("v DATETIME, d DATE")
        sink.extend((k, at, at.date()) for k, at in enumerate(times))
        self.assertEqual(self.stored(sink, "v, d"), [[str(at), str(at.date())] for at in times])
