"""The edge values: a column, a kind of value, the value, and what is stored or why it is not."""

from dataclasses import dataclass

# Each column's type, and the expression that reads it back exactly.
COLUMNS = {
    "flag": ("BOOLEAN", "{}"),
    "tiny": ("TINYINT", "{}"),
    "big": ("BIGINT", "{}"),
    "huge": ("LARGEINT", "{}"),
    "single": ("FLOAT", "CAST({} AS VARCHAR)"),
    "twice": ("DOUBLE", "CAST({} AS VARCHAR)"),
    "exact": ("DECIMAL(38,10)", "{}"),
    "words": ("VARCHAR(12)", "{}"),
    "octets": ("VARBINARY(4)", "hex({})"),
    "day": ("DATE", "{}"),
    "moment": ("DATETIME", "{}"),
    "document": ("JSON", "{}"),
    "numbers": ("ARRAY<BIGINT>", "{}"),
    "counts": ("MAP<VARCHAR(8),INT>", "{}"),
    "preset": ('INT DEFAULT "7"', "{}"),
}
TIMEZONE = "America/New_York"


@dataclass
class Refused:
    cause: str


INF, NAN = float("inf"), float("nan")
SECOND = 10**6
YEAR_1, YEAR_10000 = -62135596800 * SECOND, 253402300800 * SECOND
CLOCKS_GO_BACK = 1793512800 * SECOND  # 2026-11-01 06:00 UTC

EDGES = [
    ("flag", "bool", True, 1),
    ("flag", "bool", False, 0),
    ("flag", "int", 2, Refused("out_of_range")),
    ("tiny", "int", -128, -128),
    ("tiny", "int", 127, 127),
    ("tiny", "int", 128, Refused("out_of_range")),
    ("tiny", "double", 3.0, 3),
    ("tiny", "double", 3.5, Refused("not_an_integer")),
    ("tiny", "text", "12", 12),
    ("tiny", "text", "12 ", Refused("invalid_number")),
    ("big", "int", -(2**63), -(2**63)),
    ("big", "int", 2**63 - 1, 2**63 - 1),
    ("big", "int", 2**53 + 1, 2**53 + 1),
    ("big", "int", 2**63, Refused("out_of_range")),
    ("big", "int", -(2**63) - 1, Refused("out_of_range")),
    ("huge", "int", 2**64 - 1, str(2**64 - 1)),
    ("huge", "int", 2**64, str(2**64)),
    ("huge", "int", 2**127 - 1, str(2**127 - 1)),
    ("huge", "int", 1 - 2**127, str(1 - 2**127)),
    ("huge", "int", 2**127, Refused("out_of_range")),
    ("huge", "int", 10**60, Refused("out_of_range")),
    ("single", "double", 0.1, "0.1"),
    ("single", "double", 1e39, Refused("out_of_range")),
    ("twice", "double", 0.1 + 0.2, "0.30000000000000004"),
    ("twice", "double", -0.0, "-0"),
    ("twice", "double", 5e-324, "5e-324"),
    ("twice", "double", 1.7976931348623157e308, "1.7976931348623157e+308"),
    ("twice", "double", NAN, "nan"),
    ("twice", "double", -INF, "-inf"),
    ("twice", "int", 2**53 + 1, Refused("too_precise")),
    ("exact", "decimal", "9" * 28 + "." + "9" * 10, "9" * 28 + "." + "9" * 10),
    ("exact", "decimal", "-1E-10", "-0.0000000001"),
    ("exact", "decimal", "1.5E+3", "1500.0000000000"),
    ("exact", "decimal", "0.00000000001", Refused("too_precise")),
    ("exact", "decimal", "1" + "0" * 28, Refused("out_of_range")),
    ("exact", "double", 0.1, "0.1000000000"),
    ("exact", "int", 10**27, "1" + "0" * 27 + ".0000000000"),
    ("words", "text", "", ""),
    ("words", "text", "a\0b", "a\0b"),
    ("words", "text", "\"\\\n\t\1\2',", "\"\\\n\t\1\2',"),
    ("words", "text", "\\N", "\\N"),
    ("words", "text", " é中😀 ", " é中😀 "),
    ("words", "text", "\ufeff\u2028\ufffd", "\ufeff\u2028\ufffd"),
    ("words", "text", "中文中文中", Refused("too_long")),
    ("words", "bytes", b"\xff", Refused("invalid_utf8")),
    ("words", "double", 1.5, "1.5"),
    ("words", "double", INF, Refused("not_representable")),
    ("words", "null", None, None),
    ("octets", "bytes", b"", ""),
    ("octets", "bytes", b'\0\xff"\n', "00FF220A"),
    ("octets", "bytes", b"12345", Refused("too_long")),
    ("day", "date", -719162, "0001-01-01"),
    ("day", "date", -1, "1969-12-31"),
    ("day", "date", 19782, "2024-02-29"),
    ("day", "date", 2932896, "9999-12-31"),
    ("day", "text", "2023-02-29", Refused("invalid_date")),
    ("moment", "datetime", YEAR_1, "0001-01-01 00:00:00"),
    ("moment", "datetime", -1, "1969-12-31 23:59:59.999999"),
    ("moment", "datetime", YEAR_10000 - 1, "9999-12-31 23:59:59.999999"),
    ("moment", "instant", -1, "1969-12-31 18:59:59.999999"),
    ("moment", "instant", CLOCKS_GO_BACK - 1, "2026-11-01 01:59:59.999999"),
    ("moment", "instant", CLOCKS_GO_BACK, "2026-11-01 01:00:00"),
    ("moment", "instant", YEAR_10000 - 1, "9999-12-31 18:59:59.999999"),
    ("moment", "text", "2026-07-01T12:00:00+02:00", "2026-07-01 06:00:00"),
    ("moment", "int", 20260102, Refused("wrong_type")),
    (
        "document",
        "json",
        '{"a": [9223372036854775807, 0.5, true, null], "<é>": "\\"\\u0001😀"}',
        {"a": [2**63 - 1, 0.5, True, None], "<é>": '"\1😀'},
    ),
    ("document", "json", "{}", {}),
    ("numbers", "json", "[]", []),
    ("numbers", "json", "[-9223372036854775808, null]", [-(2**63), None]),
    ("numbers", "json", "[1.5]", Refused("not_an_integer")),
    ("counts", "json", '{" ": 0, "中": null}', {" ": 0, "中": None}),
    ("counts", "json", '{"a": 2147483648}', Refused("out_of_range")),
    ("preset", "absent", None, 7),
    ("preset", "null", None, None),
]
