"""Values and options of a text table, which do not depend on where it is."""

import base64
import json
import math
import random
import struct
from datetime import date, datetime, timezone
from decimal import Decimal

from .case import Case
from .library import ROW, USAGE, Refusal
from .stores.hive import ESCAPED

_PIECES = ["", "a", "\\", "N", "\\N", "n", "\n", "\r", "é😀", "\0", "\ufeff", " ", *"\1\2\3\4,:|"]
_NESTED = {
    "text": "STRING",
    "texts": "ARRAY<STRING>",
    "grid": "ARRAY<ARRAY<INT>>",
    "by_name": "MAP<STRING,ARRAY<STRING>>",
    "pairs": "ARRAY<STRUCT<a:STRING,b:INT>>",
    "lone": "STRUCT<a:STRUCT<b:STRING>>",
    "maps": "ARRAY<MAP<STRING,STRING>>",
}
_FORMATS = [
    {},
    {"serde.escape.delim": "\\"},
    ESCAPED,
    ESCAPED | {"column_separator": "|", "serde.collection.delim": ",", "serde.mapkey.delim": ":"},
    {"serde.escape.delim": "|", "serde.serialization.null.format": ""},
    {"column_separator": ",", "serde.serialization.null.format": "N"},
]


def _draw_row(chance):
    def maybe(make):
        return None if chance.random() < 0.15 else make()

    def text():
        return "".join(chance.choices(_PIECES, k=chance.randrange(3)))

    def number():
        return chance.randrange(-9, 99)

    def array(make):
        return lambda: [maybe(make) for _ in range(chance.randrange(3))]

    def mapping(make):
        return lambda: {text(): maybe(make) for _ in range(chance.randrange(3))}

    def record(**makers):
        return lambda: {name: maybe(make) for name, make in makers.items()}

    makers = {
        "text": text,
        "texts": array(text),
        "grid": array(array(number)),
        "by_name": mapping(array(text)),
        "pairs": array(record(a=text, b=number)),
        "lone": record(a=record(b=text)),
        "maps": array(mapping(text)),
    }
    name = chance.choice(list(makers))
    return dict.fromkeys(makers) | {name: makers[name]()}


def _has_empty_part(value):
    if isinstance(value, dict):
        return not value or any(map(_has_empty_part, [*value, *value.values()]))
    return value in ("", []) or (isinstance(value, list) and any(map(_has_empty_part, value)))


def _as_float(number):
    return struct.unpack("f", struct.pack("f", number))[0]


class Values(Case):
    def rows(self, **how):
        return {row.pop("id"): row for row in self.store.read(self.table, **how)}

    def assert_reads(self, declared, cases, convert=lambda value: value, **options):
        """Each case is a value and what both of Hive's parsers must make of it."""
        self.rename()
        self.create(schema=f"id INT, v {declared}", **options)
        sink = self.open()
        for key, (value, _) in enumerate(cases):
            sink.append(id=key, v=value)
        self.assert_flushes(sink)
        for how in {}, {"vectorized": "true"}:
            rows = self.rows(**how)
            read = [convert(rows[key]["v"]) for key in range(len(cases))]
            self.assertEqual(read, [expected for _, expected in cases], (declared, how))

    def assert_turned_away(self, declared, value, words, raw=False, **options):
        self.rename()
        self.create(schema=f"v {declared}, id INT", **options)
        self.assert_row_refused(
            words, lambda sink: sink.append_text("raw", value) if raw else sink.append(v=value)
        )
        self.assertEqual(self.store.names(self.table), [])

    def test_drawn_values_read_back_equal_or_are_refused(self):
        schema = ", ".join(f"{name} {declared}" for name, declared in _NESTED.items())
        for seed, options in enumerate(_FORMATS):
            self.rename()
            self.create(schema=f"{schema}, id INT", **options)
            chance = random.Random(seed)
            given = {key: _draw_row(chance) for key in range(3000)}
            sink = self.open()
            for key, row in list(given.items()):
                try:
                    sink.append_text("json", json.dumps(row | {"id": key}))
                except Refusal as refusal:
                    self.assertEqual((refusal.status, refusal.cause), (ROW, "not_representable"))
                    del given[key]
            self.assertLess(len(given), 3000)
            self.assert_flushes(sink)
            self.assertGreater(len(given), 2500 if options == ESCAPED else 800)
            self.assert_same_rows(self.rows(), given, options)

            # Hive's other parser misreads what is empty within a nested value, whoever wrote it.
            if options.get("serde.serialization.null.format") == "":
                continue
            plain = {key: row for key, row in given.items() if not _has_empty_part(row)}
            read = self.rows(vectorized="true")
            self.assert_same_rows({key: read[key] for key in plain}, plain, options)

    def assert_same_rows(self, read, given, options):
        self.assertEqual(read.keys(), given.keys())
        wrong = [(row, read[key]) for key, row in given.items() if read[key] != row]
        self.assertFalse(wrong[:3], (options, len(wrong)))

    def test_reals_keep_every_bit(self):
        chance = random.Random(1)
        odd = [math.nan, math.inf, -math.inf, -0.0, 0.1, 1e22, 1e23, 123456.789]
        doubles = [*odd, 5e-324, *struct.unpack("3000d", chance.randbytes(24000))]
        doubles += [round(chance.uniform(-1e6, 1e6), chance.randrange(12)) for _ in range(3000)]
        floats = [*map(_as_float, odd), 1e-45, *struct.unpack("3000f", chance.randbytes(12000))]
        for declared, values in ("DOUBLE", doubles), ("FLOAT", list(map(_as_float, floats))):
            cases = [(value, repr(value)) for value in values]
            self.assert_reads(declared, cases, lambda read: repr(float(read)))
        self.assert_reads("ARRAY<DOUBLE>", [(["nan", "-inf"], ["NaN", "-Infinity"])])

    def test_numbers_and_truths(self):
        for declared, bits in ("TINYINT", 7), ("SMALLINT", 15), ("INT", 31), ("BIGINT", 63):
            self.assert_reads(declared, [(n, n) for n in (-(2**bits), 0, 2**bits - 1, None)])
        self.assert_reads("BOOLEAN", [(True, True), (0, False), (None, None)])
        wide = [Decimal("9" * 28 + "." + "9" * 10), Decimal("-1e-10"), Decimal("1e27"), Decimal(0)]
        self.assert_reads("DECIMAL(38,10)", [(n, n) for n in wide], Decimal)
        self.assert_reads("MAP<INT,BOOLEAN>", [({"-1": True, "02": None}, {"-1": True, "2": None})])

    def test_text_and_bytes(self):
        long = "é" * 100_000
        self.assert_reads("STRING", [(text, text) for text in ("", None, "a\\b\2", "NULL", long)])
        self.assert_reads("VARCHAR(2)", [("😀订", "😀订"), ("a ", "a ")])
        self.assert_reads("CHAR(3)", [("é", "é"), (" a", " a")], str.rstrip)
        blobs = [b"", b"\\N", b"abcd", bytes(range(256)), b"\xff"]
        self.assert_reads("BINARY", [(blob, blob) for blob in blobs], base64.b64decode)

    def test_a_line_may_be_empty(self):
        self.create(schema="v STRING")
        sink = self.open()
        for value in "", None, "":
            sink.append(v=value)
        self.assert_flushes(sink)
        self.assertEqual(self.store.read(self.table), [{"v": ""}, {"v": None}, {"v": ""}])

    def test_times_are_wall_clocks(self):
        days = "0001-01-01", "1582-10-10", "1969-12-31", "9999-12-31"
        self.assert_reads("DATE", [(date.fromisoformat(day), day) for day in days])
        times = [f"{day} 23:59:59.000001" for day in days] + ["2024-03-10 02:30:00"]
        noon = datetime(2024, 7, 1, 16, tzinfo=timezone.utc), "2024-07-01 12:00:00"
        cases = [*zip(times, times, strict=True), noon]
        self.assert_reads("TIMESTAMP", cases, timezone="America/New_York")
        self.assert_reads(
            "ARRAY<TIMESTAMP>",
            [(["2024-01-02T03:04:05Z"], ["2024-01-02 04:04:05"])],
            timezone="+01:00",
        )

    def test_what_would_change_is_turned_away(self):
        for declared, value, words in [
            ("STRING", "a\1b", '`v`: it holds the separator "\\x01"'),
            ("STRING", "a\rb", "a line break needs"),
            ("STRING", "\\N", "would read back as NULL"),
            ("STRING", "\ufeffa", "byte order mark"),
            ("VARCHAR(2)", "abc", "counts characters"),
            ("CHAR(3)", "a ", "spaces"),
            ("ARRAY<STRING>", [""], "an empty array"),
            ("ARRAY<INT>", [None], "would read back as NULL"),
            ("ARRAY<BINARY>", ["AA=="], "inside another type"),
            ("TIMESTAMP", "0000-06-01", "only from 0001-01-01"),
            ("TIMESTAMP", "2024-01-02 03:04:05Z", "timezone"),
            ("TIMESTAMP", "2024-01-02 03:04:05.123456789", "finer than a microsecond"),
        ]:
            self.assert_turned_away(declared, value, words)
        self.assert_turned_away("DOUBLE", 1.5, "only text", column_separator=".", **ESCAPED)

    def test_raw_rows_are_checked(self):
        for declared, row, words in [
            ("TINYINT", '{"v":300}', "`v`: 300 is out of the range"),
            ("BIGINT", '{"v":9223372036854775808}', "out of the range"),
            ("INT", '{"w":1}', "has no column"),
            ("INT", '{"v":1,"V":2}', "is there twice"),
            *(("INT", row, "invalid JSON") for row in ("", "{", '{"v":1', '{"v":1,}', '{"v":1}1')),
            ("INT", "[1]", "one object"),
            ("INT", '{"v":\n1}', "one line"),
            ("INT", '{"__op":1}', "only as 1"),
            ("INT NOT NULL", "{}", "cannot be null"),
            ("INT DEFAULT 1", "{}", "gets no DEFAULT"),
            ("BINARY", '{"v":"abc"}', "padded base64"),
            ("BINARY", '{"v":1}', "does not suit"),
            ("ARRAY<INT>", '{"v":{}}', "needs a JSON array"),
            ("MAP<INT,INT>", '{"v":{"1":1,"01":2}}', "is there twice"),
            ("STRUCT<a:INT>", '{"v":{"a":1,"b":2}}', "not the STRUCT's"),
            ("STRUCT<a:INT>", '{"v":{"a":1,"A":2}}', "is there twice"),
        ]:
            self.assert_turned_away(declared, row, words, raw=True)
        self.rename()
        self.create(schema="id INT, v STRUCT<a:INT,b:DATE>, data BINARY")
        sink = self.open()
        sink.append_text("raw", '{"data":"","V":{"B":"2024-01-02"}, "id":"7"}')
        self.assert_flushes(sink)
        self.assertEqual(self.rows(), {7: {"v": {"a": None, "b": "2024-01-02"}, "data": ""}})

    def test_a_line_has_the_order_of_the_schema(self):
        self.create(schema="a INT, id INT, b STRING DEFAULT 'x', c INT", columns="c,b,id")
        sink = self.open(column_separator="\\x01")
        sink.append(c=3, id=1)
        self.assert_flushes(sink)
        self.assertEqual(self.rows(), {1: {"a": None, "b": "x", "c": 3}})

    def test_the_deepest_type(self):
        value = [[[[[{"k": 1, "l": 2}, None], [{"m": None}]]]]]
        self.assert_reads("ARRAY<" * 5 + "MAP<STRING,INT>" + ">" * 5, [(value, value)])


class Options(Case):
    def test_a_dry_run_needs_only_the_names(self):
        self.create()
        sink = self.open(dry_run=True, schema="", columns="id,v")
        sink.append(id=1, v="a")
        self.assert_refused(ROW, "`v`", sink.append, id=1, v=math.nan)
        self.assert_flushes(sink)

    def test_a_bad_one_is_refused(self):
        self.create()
        remote = "webhdfs://127.0.0.1:1"
        for words, options in [
            ("schema must have", {"schema": ""}),
            ("schema must have", {"schema": "none", "columns": "id"}),
            *(
                ("`a`: Hive has no such type", {"schema": f"a {declared}"})
                for declared in (
                    "LARGEINT",
                    "JSON",
                    "DECIMAL(39)",
                    "CHAR(256)",
                    "VARCHAR(65536)",
                    "ARRAY<ANY>",
                    "MAP<ARRAY<INT>,INT>",
                )
            ),
            ("nests deeper", {"schema": "a " + "ARRAY<" * 8 + "INT" + ">" * 8}),
            ("computes no columns", {"schema": "a INT, b INT AS a + 1"}),
            ("fills in its DEFAULT", {"schema": "a INT, b INT DEFAULT 1", "columns": "a"}),
            ("no keys", {"primary_key": "id"}),
            ("table is required", {"table": ""}),
            ("no backtick", {"database": "a`b"}),
            ("set database=shop and table=orders", {"table": "shop.orders"}),
            *(
                ("a path or a second scheme", {"url": "thrift://127.0.0.1:1", "webhdfs_url": nodes})
                for nodes in (
                    f"{remote}/t",
                    f"{remote},s{remote}",
                    f"{remote},https://127.0.0.1:1",
                )
            ),
            ("none|snappy|lzo", {"compress_codec": "gzip"}),
            ("`day`", {"partition_by": "day"}),
            ("twice", {"partition_by": "v,V"}),
            ("not all of schema", {"schema": "a INT", "partition_by": "a"}),
            ("declare any other as STRING", {"schema": "a INT, b DOUBLE", "partition_by": "b"}),
            ("ASCII letters", {"schema": "a INT, `../b` INT", "partition_by": "../b"}),
            ("NOT NULL", {"partition_by": "v", "columns": "id"}),
            *(("one ASCII byte", {"column_separator": s}) for s in ("||", "1", "\\n", "\\x00")),
            ("the same byte", {"column_separator": "\\x02"}),
            ("cannot be one of the separators", {"serde.escape.delim": "\\x01"}),
            ("needs serde.escape.delim", {"serde.serialization.escape.crlf": "true"}),
            ("cannot hold a separator", {"serde.serialization.null.format": "a\1"}),
            ("cannot honour serde.line.delim", {"serde.line.delim": "|"}),
            ("nor a directory", {"url": self.directory / "absent"}),
            ("own directory", {"url": "/"}),
            ("cannot honour the option user", {"user": "me"}),
            ("cannot honour the option query.a", {"query.a": "b"}),
            ("HTTP port", {"url": "hdfs://127.0.0.1:1/t"}),
            ("own directory", {"url": remote}),
            *(("no step", {"url": remote + path}) for path in ("/a/..", "/a//b", "/t?op=OPEN")),
            ("without credentials", {"url": "webhdfs://me:secret@127.0.0.1:1/t"}),
            ("takes no password", {"url": f"{remote}/t", "password": "x"}),
            ("the sink sets it", {"url": f"{remote}/t", "query.OVERWRITE": "true"}),
        ]:
            with self.subTest(options):
                self.assert_refused(USAGE, words, self.open, **options)
