"""Values for a column of each kind: those that every store must take, and those that it may."""

import math
import random
from datetime import date, datetime, timezone
from decimal import Decimal

_random = random.Random(7)
_DOUBLES = [_random.uniform(-10, 10) * 10.0 ** _random.randrange(-40, 40) for _ in range(400)]
_TEXTS = ["", " a ", "é订😀", "'\"\\", "a\nb\r\t", "\\N", "null", "a\0b", "{}", "x" * 900]

EDGES = {
    "small": ([-128, 127, 0], [128, -129, 300, 1.5, "12x", "", 2**64]),
    "big": ([-(2**63), 2**63 - 1, 2**53 + 1], [2**63, 0.5, math.nan]),
    "ubig": ([0, 2**63, 2**64 - 1], [-1, 2**64, 10**30]),
    "ratio": (
        [0.1, -0.0, 4.27593908941637, 3.3e-12, 2.0**53, *_DOUBLES],
        [5e-324, 1.7976931348623157e308, 7.7e88, math.inf, -math.inf, math.nan, 2**53 + 1],
    ),
    "price": (
        [Decimal("-0.01"), Decimal("9999999.99"), Decimal("12.5")],
        [Decimal("0.001"), Decimal("1e7"), Decimal("1234567890123456789.01")],
    ),
    "flag": ([True, False], [2, "maybe"]),
    "v": (_TEXTS, ["x" * 5000, b"\xff"]),
    "day": (
        [date(1970, 1, 2), date(2024, 2, 29)],
        [date(1969, 12, 31), date(2106, 2, 9), date(2150, 1, 1), date.min, date.max, "2023-02-29"],
    ),
    "moment": (
        [datetime(2024, 11, 3, hour, 30, tzinfo=timezone.utc) for hour in (5, 6)],
        [
            datetime(2024, 1, 2, 3, 4, 5, 678901, timezone.utc),
            *(datetime(year, 6, 1, tzinfo=timezone.utc) for year in (1, 1899, 1969, 2107, 9999)),
            "2024-01-02 25:00:00",
        ],
    ),
    "numbers": ([[], [1, -128, 127]], [[300], [1, None], [1.5], ["x"], {"a": 1}]),
}


def is_same(given, read):
    """`read` is as JSON has it, with decimals in the place of floats."""
    if isinstance(given, datetime):
        time = datetime.fromisoformat(read.replace("Z", ""))
        return time.replace(tzinfo=timezone.utc) == given
    if isinstance(given, date):
        return read.removesuffix("T00:00:00Z") == given.isoformat()
    if isinstance(given, float):
        return repr(float(read)) == repr(given)
    if isinstance(given, (int, Decimal)):
        return Decimal(read) == given
    return read == given
