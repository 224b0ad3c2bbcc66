"""The bytes in HBase's cells, held against Java's."""

import random
import struct
import subprocess
from datetime import date, datetime, timezone
from decimal import Decimal

from .case import Case
from .library import Refusal

_random = random.Random(8)


def _integers(bits):
    top = 2 ** (bits - 1)
    return [0, 1, -1, top - 1, 1 - top, *(_random.randrange(1 - top, top) for _ in range(20))]


def _reals(form):
    size = struct.calcsize(form)
    some = (struct.unpack(form, _random.randbytes(size))[0] for _ in range(300))
    return [0.0, -0.0, 2.0**24, 2.0**63, *map(float, ["nan", "inf", "-inf"]), *some]


def _decimals(digits, scale):
    at_borders = [s * 2**n + d for n in range(7, 256, 8) for s in (1, -1) for d in (-1, 0, 1)]
    unscaled = [0, 10**digits - 1, 1 - 10**digits, 10**scale, *at_borders]
    return [Decimal(f"{each}e-{scale}") for each in unscaled if abs(each) < 10**digits]


_VALUES = {
    "BOOLEAN": [True, False],
    "TINYINT": [-(2**7), *_integers(8)],
    "SMALLINT": [-(2**15), *_integers(16)],
    "INT": [-(2**31), *_integers(32)],
    "BIGINT": [-(2**63), *_integers(64)],
    "LARGEINT": _integers(128),
    "FLOAT": _reals("f"),
    "DOUBLE": _reals("d"),
    "DECIMAL(9,2)": _decimals(9, 2),
    "DECIMAL(76,30)": _decimals(76, 30),
    "STRING": ["", " a", 'é订😀"\\\0'],
}


def _for_java(value):
    if isinstance(value, float):
        return repr(value).replace("nan", "NaN").replace("inf", "Infinity")
    return str(value)


class Values(Case):
    def java(self, lines):
        parts = self.store.stage.parts / "hbase"
        words = ["java", "-XX:-UsePerfData", "-cp", f"{parts}:{parts}/jars/*", "JavaBytes"]
        text = "".join(f"{line}\n" for line in lines).encode()
        ended = subprocess.run(words, input=text, capture_output=True, check=True, timeout=120)
        return [bytes.fromhex(line) for line in ended.stdout.decode().splitlines()]

    def stored(self):
        """By id, without its own cell."""
        return {
            int(key): {name[2:]: value for name, value in cells.items() if name != "d:id"}
            for key, cells in self.store.cells(self.table).items()
        }

    def test_they_are_what_the_class_bytes_makes(self):
        self.create()
        names = {kind: f"c{place}" for place, kind in enumerate(_VALUES)}
        sink = self.open(schema="id INT" + "".join(f", {n} {kind}" for kind, n in names.items()))
        cases = [(kind, value) for kind, values in _VALUES.items() for value in values]
        for key, (kind, value) in enumerate(cases):
            sink.append(id=key, **{names[kind]: value})
        self.assert_flushes(sink)
        expected = self.java(f"{kind.split('(')[0]} {_for_java(value)}" for kind, value in cases)
        stored = self.stored()
        for key, (kind, value) in enumerate(cases):
            self.assertEqual(stored[key], {names[kind]: expected[key]}, (kind, value))

    def test_times_and_nested_values_are_text(self):
        self.create()
        schema = "id INT, d DATE, t DATETIME, b VARBINARY, j JSON, a ARRAY<STRING>, m MAP<INT,INT>"
        sink = self.open(schema=schema)
        sink.append(id=1, d=date(2024, 2, 29), t=datetime(2024, 1, 2, 3, 4), b=b"\0\xff/", j='"x"')
        sink.append(id=2, t=datetime(2024, 1, 2, 3, 4, 5, 678901, timezone.utc), b=b"")
        sink.append(id=3, j={"a": None}, a=["x, y", None], m={"1": 2})
        self.assert_flushes(sink)
        self.assertEqual(
            self.stored(),
            {
                1: {"d": b"2024-02-29", "t": b"2024-01-02 03:04:00", "b": b"\0\xff/", "j": b'"x"'},
                2: {"t": b"2024-01-02 03:04:05.678901Z", "b": b""},
                3: {"j": b'{"a":null}', "a": b'["x, y",null]', "m": b'{"1":2}'},
            },
        )

    def test_without_a_schema_any_field_is_stored_as_its_text(self):
        self.create()
        del self.options["schema"]
        sink = self.open()
        sink.append_text("json", '{"id":1,"n":1.50,"yes":true,"a:b/\\"":"\\u00e9","o":[1]}')
        self.assert_flushes(sink)
        self.assertEqual(
            self.stored(), {1: {"n": b"1.50", "yes": b"true", 'a:b/"': "é".encode(), "o": b"[1]"}}
        )

    def test_a_raw_row_is_checked_before_it_is_converted(self):
        self.create()
        schema = "id INT, n TINYINT, b VARBINARY"
        sink = self.open(schema=schema)
        faults = {
            '"n":128': "out of the range",
            '"n":[1]': "does not suit",
            '"n":1,"N":2': "two fields",
            '"b":"*"': "base64",
            '"x":1': "has no column",
        }
        for member, words in faults.items():
            row = f'{{"id":1,{member}}}'
            self.assert_row_refused(
                words, lambda sink, row=row: sink.append_text("raw", row), schema=schema
            )
        sink.append_text("raw", '{"N":"7","id":9.0,"b":"\\/w=="}')
        self.assert_flushes(sink)
        self.assertEqual(self.stored(), {9: {"n": b"\0\7", "b": b"\xff"}})

    def test_java_reads_each_character_of_gbk_back_or_its_row_is_refused(self):
        self.create()
        sink = self.open(encoding="gbk")
        points = [*range(0xD800), *range(0xE000, 0x10000), 0x1F600, 0xE0041]
        refused_count = 0
        for point in points:
            try:
                sink.append(id=point, v=f"a{chr(point)}b")
            except Refusal as refusal:
                self.assertIn("`v`: GBK lacks", str(refusal))
                refused_count += 1
        self.assert_flushes(sink)
        stored = self.stored()
        self.assert_counts(sink, loaded=len(stored))
        self.assertEqual(refused_count, len(points) - len(stored))
        self.assertEqual(stored[ord("订")], {"v": "a订b".encode("gbk")})
        self.assertGreater(len(stored), 21_000)
        read = self.java(f"FROM_GBK {cells['v'].hex()}" for cells in stored.values())
        texts = dict(zip(stored, map(bytes.decode, read), strict=True))
        self.assertEqual({key: text for key, text in texts.items() if text != f"a{chr(key)}b"}, {})
        self.assert_row_refused("`v`: GBK", lambda sink: sink.append(id=1, v="€"), encoding="gbk")

    def test_gbk_leaves_keys_names_and_bytes_alone(self):
        self.create()
        del self.options["family.id"]
        sink = self.open(encoding="gbk", schema="id STRING, `名` STRING, b VARBINARY")
        sink.append(**{"id": "订😀", "名": "订", "b": "订".encode()})
        self.assert_flushes(sink)
        self.assertEqual(
            self.store.cells(self.table),
            {"订😀".encode(): {"d:名": "订".encode("gbk"), "d:b": "订".encode()}},
        )
