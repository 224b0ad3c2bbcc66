"""Random values and edge values, as the databases' Python drivers take them."""

import json
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from random import Random
from typing import Any

MICROSECOND = timedelta(microseconds=1)
EPOCH = datetime(1970, 1, 1)
LAST_MOMENT = datetime(9999, 12, 31, 23, 59, 59, 999999)


@dataclass(frozen=True)
class Values:
    edges: list[Any]
    draw: Callable[[Random], Any]

    def map(self, change: Callable[[Any], Any]) -> "Values":
        return Values([change(edge) for edge in self.edges], lambda rng: change(self.draw(rng)))


def one_of(*edges: object) -> Values:
    return Values(list(edges), lambda rng: rng.choice(edges))


def integers(low: int, high: int) -> Values:
    """The edges are where a byte, a sign bit or a double's exactness ends."""
    steps = [2**bits + off for bits in (0, 7, 8, 31, 53, 63) for off in (-1, 0, 1)]
    edges = {low, high, *steps, *(-step for step in steps)}
    return Values(
        sorted(edge for edge in edges if low <= edge <= high),
        lambda rng: max(low, rng.randint(low, high) >> rng.choice([0, rng.randrange(64)])),
    )


def decimals(precision: int, scale: int) -> Values:
    most = 10**precision - 1
    return integers(-most, most).map(lambda unscaled: Decimal(f"{unscaled}E-{scale}"))


def moments(digits: int, first: datetime, last: datetime = LAST_MOMENT) -> Values:
    edges = [
        first,
        last,
        EPOCH,
        EPOCH - MICROSECOND,
        # Debezium's snapshot of MySQL makes a DATETIME between these two ten days late.
        datetime(1582, 10, 4),  # The Julian calendar's last day.
        datetime(1582, 10, 15),  # The Gregorian one's first.
        datetime(1900, 3, 1),
        datetime(2024, 2, 29, 16, 53, 19, 500000),
        datetime(2024, 3, 10, 2, 30),  # No clock in New York showed this.
        datetime(2024, 3, 10, 7),  # In UTC, when those clocks jumped.
        datetime(2024, 11, 3, 5, 30),  # These two both read 01:30 there.
        datetime(2024, 11, 3, 6, 30),
        datetime(2038, 1, 19, 3, 14, 8),
    ]
    return Values(
        [edge for edge in edges if first <= edge <= last],
        lambda rng: first + rng.randint(0, (last - first) // MICROSECOND) * MICROSECOND,
    ).map(lambda moment: moment - moment.microsecond % 10 ** (6 - digits) * MICROSECOND)


def instants(digits: int, first: datetime, last: datetime) -> Values:
    return moments(digits, first, last).map(lambda moment: moment.replace(tzinfo=timezone.utc))


def dates(first: date) -> Values:
    return moments(0, datetime(first.year, first.month, first.day)).map(datetime.date)


def clock_text(micros: int) -> str:
    seconds, fraction = divmod(abs(micros), 10**6)
    text = f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return "-" * (micros < 0) + text + f".{fraction:06}" * (fraction != 0)


def times_of_day(digits: int) -> Values:
    unit = 10 ** (6 - digits)
    return integers(0, 86400 * 10**digits - 1).map(lambda count: clock_text(count * unit))


def durations() -> Values:
    most = (839 * 3600 - 1) * 10**6  # 838:59:59
    return integers(-most, most).map(clock_text)


def doubles() -> Values:
    edges = [0.0, 0.1, -1.25e7, 1e-300, 1.7976931348623157e308]
    return Values(edges, lambda rng: rng.uniform(-1, 1) * 10 ** rng.randint(-30, 30))


def texts() -> Values:
    edges = ["", " ", "\\N", "null", "1234", "a\"b\\c'", "\t\r\n\x01\x02", "é中😀\u2028"]
    alphabet = "".join(edges)
    return Values(edges, lambda rng: "".join(rng.choices(alphabet, k=rng.randrange(24))))


def binaries() -> Values:
    edges = [b"", b"\0", b"\xff\xfe\xfb\xef", b"1234", bytes(range(256))]
    return Values(edges, lambda rng: rng.randbytes(rng.randrange(20)))


def documents() -> Values:
    edges = [{}, [], "text", 12, True, {"a": [1, None, {"b": 'é"\n'}], "n": 2**53 + 1}]
    words = texts()
    return Values(edges, lambda rng: {"w": words.draw(rng), "n": [rng.random() < 0.5]}).map(
        json.dumps
    )


def uuids() -> Values:
    return integers(0, 2**128 - 1).map(lambda number: str(uuid.UUID(int=number)))
