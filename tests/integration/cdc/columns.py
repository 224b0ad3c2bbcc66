"""Each source's table: every type that the library converts, and the column that receives it."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

from . import values as v

ZONE = "America/New_York"


@dataclass(frozen=True)
class Column:
    name: str
    source_type: str
    target_type: str
    values: v.Values
    kind: str = ""  # What a mode looks its hint up by.
    needs: str = ""  # What a mode must be able to carry: see modes.py.
    read: str = "{}"  # The expression by which to read it from the source.

    @property
    def is_nullable(self) -> bool:
        return "NOT NULL" not in self.source_type


# What 64 bits of nanoseconds reach.
_NEAR = datetime(1678, 1, 1), datetime(2262, 1, 1)
_TEXT = "VARCHAR(1024)"

_BOTH = [
    Column("amount", "INT NOT NULL", "INT NOT NULL", v.integers(-(2**31), 2**31 - 1)),
    Column("preset", "INT DEFAULT 7", "INT", v.integers(0, 9)),  # Its NULL must stay NULL.
    Column("big", "BIGINT", "BIGINT", v.integers(-(2**63), 2**63 - 1)),
    Column("ratio", "DOUBLE PRECISION", "DOUBLE", v.doubles()),
    Column("words", "VARCHAR(64)", _TEXT, v.texts()),
    Column("flag", "BOOLEAN", "BOOLEAN", v.one_of(False, True)),
    Column("price", "DECIMAL(9,2)", "DECIMAL(12,4)", v.decimals(9, 2), "decimal:2"),
    Column("huge", "DECIMAL(38,9)", "DECIMAL(38,9)", v.decimals(38, 9), "decimal:9", "digits"),
    Column("doc", "JSON", "JSON", v.documents()),
    Column("clock", "TIME(6)", _TEXT, v.times_of_day(6), "time_micros", "micros"),
]

_YEAR_1000 = datetime(1000, 1, 1)
_STAMPS = datetime(1970, 1, 1, 0, 0, 1), datetime(2038, 1, 19, 3, 14, 7)
_AS_NUMBER = "CAST({} AS UNSIGNED)"

MYSQL = [
    *_BOTH,
    Column("day", "DATE", "DATE", v.dates(_YEAR_1000), "days"),
    Column("wall0", "DATETIME", "DATETIME", v.moments(0, _YEAR_1000), "millis", "years"),
    Column("wall3", "DATETIME(3)", "DATETIME", v.moments(3, *_NEAR), "millis"),
    Column("wall6", "DATETIME(6)", "DATETIME", v.moments(6, *_NEAR), "micros", "micros"),
    Column("far6", "DATETIME(6)", "DATETIME", v.moments(6, _YEAR_1000), "micros", "micros years"),
    Column("stamp0", "TIMESTAMP NULL", "DATETIME", v.instants(0, *_STAMPS), "zoned"),
    Column("stamp6", "TIMESTAMP(6) NULL", "DATETIME", v.instants(6, *_STAMPS), "zoned"),
    Column("clock3", "TIME(3)", _TEXT, v.times_of_day(3), "time_micros"),
    Column("span", "TIME(6)", _TEXT, v.durations(), "time_micros", "micros hours"),
    Column("ubig", "BIGINT UNSIGNED", "LARGEINT", v.integers(0, 2**64 - 1), "uint64"),
    Column("tiny", "TINYINT(1)", "TINYINT", v.integers(-128, 127)),
    Column("bit1", "BIT(1)", "BOOLEAN", v.one_of(0, 1), read=_AS_NUMBER),
    Column("bit12", "BIT(12)", "INT", v.integers(0, 2**12 - 1), "bits", read=_AS_NUMBER),
    Column("bit64", "BIT(64)", "LARGEINT", v.integers(0, 2**64 - 1), "bits", read=_AS_NUMBER),
    Column("bytes", "BLOB", "VARBINARY", v.binaries(), "binary"),
    Column("padded", "BINARY(4)", "VARBINARY", v.binaries().map(lambda b: b[:4]), "binary"),
    Column("size", "ENUM('small','é')", _TEXT, v.one_of("small", "é")),
    Column("tags", "SET('a','b','c')", _TEXT, v.one_of("", "a", "a,c", "a,b,c")),
    Column("vintage", "YEAR", "SMALLINT", v.integers(1901, 2155)),
]

_YEAR_1 = datetime(1, 1, 1)
_INSTANTS = datetime(1, 1, 2), datetime(9999, 12, 31)
# Whole seconds, since Debezium takes them through a double and can lose a microsecond.
_INTERVALS = v.integers(-(10**8), 10**8).map(lambda seconds: timedelta(seconds=seconds))
_ZONED_TIMES = v.times_of_day(0).map(lambda text: text + "+05:45")

POSTGRES = [
    *_BOTH,
    Column("day", "DATE", "DATE", v.dates(date.min), "days"),
    Column("wall3", "TIMESTAMP(3)", "DATETIME", v.moments(3, *_NEAR), "millis"),
    Column("far3", "TIMESTAMP(3)", "DATETIME", v.moments(3, _YEAR_1), "millis", "years"),
    Column("wall6", "TIMESTAMP", "DATETIME", v.moments(6, *_NEAR), "micros", "micros"),
    Column("far6", "TIMESTAMP(6)", "DATETIME", v.moments(6, _YEAR_1), "micros", "micros years"),
    Column("stamp", "TIMESTAMPTZ", "DATETIME", v.instants(6, *_INSTANTS), "zoned"),
    Column("clock3", "TIME(3)", _TEXT, v.times_of_day(3), "time_millis"),
    Column("clockz", "TIMETZ", _TEXT, _ZONED_TIMES, read="({} AT TIME ZONE 'UTC')::time || 'Z'"),
    Column("span", "INTERVAL", "BIGINT", _INTERVALS, read="EXTRACT(EPOCH FROM {}) * 1000000"),
    Column("free", "NUMERIC", "DECIMAL(38,12)", v.decimals(30, 7), needs="digits"),
    Column("bit1", "BIT(1)", "BOOLEAN", v.one_of("0", "1")),
    Column(
        "bit12", "BIT(12)", "INT", v.integers(0, 4095).map("{:012b}".format), "bits", read="{}::int"
    ),
    Column("bytes", "BYTEA", "VARBINARY", v.binaries(), "binary"),
    Column("docb", "JSONB", "JSON", v.documents()),
    Column("pairs", "HSTORE", "JSON", v.one_of("", "a=>1,é=>NULL"), read="{}::json"),
    Column("size", "size", _TEXT, v.one_of("small", "é")),
    Column("uid", "UUID", _TEXT, v.uuids()),
    Column("markup", "XML", _TEXT, v.one_of("<a/>", '<a b="é">&amp;</a>')),
]
