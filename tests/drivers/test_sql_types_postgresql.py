"""PostgreSQL's own types arrive as they were given or are refused, also through ODBC."""

from datetime import datetime, timedelta, timezone
from decimal import Decimal

from tests.support.processes import LOOPBACK

from .library import LOAD
from .sql_types import TypesCase

_NOON = datetime(2024, 7, 1, 12, tzinfo=timezone.utc)
_LONG = "1234567890123456789012345.000000001"
_TYPES = {
    "TIME(0)": ([("3:04", "03:04:00"), ("24:00:00", "24:00:00")], ["1:02:03.6", "12:00+02", 1230]),
    "TIMETZ": ([("01:02:03.000004Z", "01:02:03.000004+00")], ["12:00"]),
    "INTERVAL": (
        [
            ("P1Y2M3DT4H5M6.000007S", "1 year 2 mons 3 days 04:05:06.000007"),
            (timedelta(hours=-1), "-1 days +23:00:00"),
            ("-2562047788:00:00.5", "-2562047788:00:00.5"),
        ],
        [3600, "1.7 years", "0.0000001 seconds"],
    ),
    "INTERVAL DAY": ([("2 weeks", "14 days")], ["1 day 01:00:00", "24 hours"]),
    "INTERVAL HOUR TO SECOND(1)": ([("1.5 s", "00:00:01.5")], ["1.55 s"]),
    "MONEY": ([(1.5, "$1.50"), ("-$1,234.56", "-$1,234.56")], [1.005, "$1.005", "1,50"]),
    "NUMERIC": ([(Decimal(_LONG), _LONG), ("1.50", "1.50"), ("NaN", "NaN")], ["x", True]),
    "BIT(2)": ([("01", "01")], [10, "1"]),
    "BIT": ([(True, "1"), (0, "0")], [2]),
    "VARBIT(3)": ([("", ""), ("10", "10")], [10]),
    "INET": ([("10.0.0.1/8", "10.0.0.1/8"), ("::1", "::1/128")], ["010.0.0.1"]),
    "CIDR": ([("10.1.0.0/16", "10.1.0.0/16")], ["10.1"]),
    "NAME": ([("a" * 63, "a" * 63)], ["a" * 64]),
    '"char"': ([("a", "a")], ["ab"]),
    "OID": ([(2**32 - 1, "4294967295")], [-1]),
    "DATERANGE": ([("[2024-01-01,)", "[2024-01-01,)")], ["[2024-01-01 12:00,)"]),
    "TSRANGE": ([("empty", "empty")], ["[2024-01-01 12:00Z,)"]),
    "TSTZRANGE": ([("[2024-01-01 12:00Z,)", '["2024-01-01 12:00:00+00",)')], ["[2024-01-01,)"]),
    "TSVECTOR": ([("a:1", "'a':1")], ["a:20000"]),
    "CITEXT": ([("Ab", "Ab")], []),
    "MACADDR": ([("08-00-2B-01-02-03", "08:00:2b:01:02:03")], []),
    "POINT": ([("(0.1,2)", "(0.1,2)")], []),
    "XML": ([("<a>é</a>", "<a>é</a>")], []),
    "TEXT": ([(text, text) for text in ("", "é订😀", "😀" * 5000)], []),
    "TIMESTAMPTZ(3)": (
        [(_NOON, "2024-07-01 12:00:00+00")],
        ["2024-07-01 12:00", "2024-07-01 12:00:00.0001Z"],
    ),
    "JSONB": ([(f'{{"n":{_LONG}}}', f'{{"n": {_LONG}}}'), (2**70, str(2**70))], []),
    "NUMERIC(3,1)[]": ([([[1.5, None], [2, 3]], "{{1.5,NULL},{2.0,3.0}}")], [[[1.55]], [1.55]]),
    "TEXT[]": ([(["[", "a"], "{[,a}"), ([["a"], ["b"]], "{{a},{b}}")], []),
    "TIME(0)[]": ([(["1:02"], "{01:02:00}")], [["1:02:03.5"]]),
    "whole_seconds": ([("1:02", "01:02:00")], ["1:02:03.5"]),
}


class Types(TypesCase):
    as_text = "v::text"

    @classmethod
    def setUpClass(cls):
        cls.store.sql(
            "CREATE EXTENSION IF NOT EXISTS citext; "
            "DROP DOMAIN IF EXISTS whole_seconds CASCADE; CREATE DOMAIN whole_seconds AS TIME(0); "
            "DROP TYPE IF EXISTS couple CASCADE; CREATE TYPE couple AS (a INT, b INT)"
        )

    def test_each_is_stored_exactly_or_refused(self):
        self.assert_exact(_TYPES)

    def test_another_type_must_be_allowed(self):
        self.assert_needs_allowing("couple", "(1,2)")

    def test_rounding_takes_off_a_fraction(self):
        self.create(columns="id INT, v INTERVAL(0), t TIME(0), m MONEY")
        self.load([{"id": 1, "v": "-1.5 s", "t": "23:59:59.5", "m": "1.005"}], rounding=True)
        (row,) = self.store.sql(f"SELECT v::text, t::text, m FROM {self.table}")
        self.assertEqual(row, {"v": "-00:00:02", "t": "24:00:00", "m": "$1.01"})

    def test_a_declared_schema_suits_them_and_the_table_still_decides(self):
        self.create(columns="id INT, v NUMERIC, t TIME(0)")
        sink = self.open(schema="id INT, v DECIMAL(9,2), t STRING")
        sink.append(id=1, v="1.25", t="1:02")
        sink.append(id=2, t="1:02:03.5")
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.stored(), ["1.25"])

    def test_a_declared_array_is_checked_against_the_tables_elements(self):
        self.create(columns="id INT, v TIME(0)[]")
        sink = self.open(schema="id INT, v ARRAY<STRING>")
        sink.append(id=1, v=["1:02"])
        sink.append(id=2, v=["1:02:03.5"])
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.stored(), ["{01:02:00}"])

    def test_waiting_rows_are_checked_against_a_stricter_type(self):
        self.assert_checked_after_change("couple", "NUMERIC(3,1)", "1.5", "1.55")
        self.assert_checked_after_change("couple[]", "NUMERIC(3,1)[]", ["1.5"], ["1.55"])
        self.assert_checked_after_change("TEXT", "VARCHAR(3)", "abc", "abc ")
        self.assert_checked_after_change("TIME", "TIME(0)", "01:02:03", "01:02:03.500000")


class TypesThroughOdbc(Types):
    driver = "PostgreSQL Unicode"

    def create(self, **kinds):
        super().create(**kinds)
        url = f"odbc:Driver={self.driver};Server={LOOPBACK};Port={self.store.load_port}"
        self.options |= {"url": url, "label_table": ""}

    def test_a_driver_without_wide_text_gets_it_narrow(self):
        self.driver = "PostgreSQL ANSI"
        self.assert_exact({name: _TYPES[name] for name in ("TEXT", "TIMESTAMPTZ(3)")})
