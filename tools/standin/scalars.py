"""The BE's parsers and printers for numbers and dates, with their leniencies."""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Sequence
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import lru_cache
from operator import itemgetter

from .errors import BadValueError

# Wide enough that arithmetic on 76-digit decimals never rounds.
EXACT = Context(prec=200, rounding=ROUND_HALF_UP)
FLOAT_MAX = 3.4028234663852886e38
SPACE = " \t\n\v\f\r"

_INTEGER = re.compile(r"([+-]?)0*([0-9]{1,80})")
_NUMBER = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*)\.?([0-9]*)(?:[eE]([+-]?[0-9]{1,9}))?")
_NOT_FINITE = re.compile(r"[+-]?(inf|infinity|nan)", re.IGNORECASE | re.ASCII)
_CANONICAL = re.compile(r"\d{4}-\d\d-\d\d (?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d", re.ASCII)
_COMPACT = re.compile(r"[\dT]+(?=\.|$)", re.ASCII)
_AFTER_COMPACT_YEAR = r"(\d\d)(\d\d?)T?(\d\d?)?(\d\d?)?(\d\d?)?(?:\.(\d*))?"
_PUNCTUATION = r"[!-/:-@\[-`{-~]+"
_DELIMITED = re.compile(
    rf"(\d{{1,4}}){_PUNCTUATION}(\d\d?){_PUNCTUATION}(\d\d?)"
    rf"(?:(?:T|\s+|{_PUNCTUATION})(\d\d?)(?:{_PUNCTUATION}(\d\d?)"
    rf"(?:{_PUNCTUATION}(\d\d?)(?:\.(\d*))?)?)?)?",
    re.ASCII,
)


def fit_integer(number: float, bits: int) -> int:
    """Cut the fraction off, as a C++ cast does."""
    if not -(1 << bits - 1) <= number < 1 << bits - 1:
        raise BadValueError("Value is overflow")
    return int(number)


def parse_integer(text: str, bits: int) -> int:
    found = _INTEGER.fullmatch(text.strip(SPACE))
    if not found:
        raise BadValueError("Unable to cast string value to BIGINT")
    return fit_integer(int(found[1] + found[2]), bits)


def parse_integer_or_fraction(text: str, bits: int) -> int:
    """The readers' second try goes through a double, so 1.9 is 1."""
    if _INTEGER.fullmatch(text.strip(SPACE)):
        return parse_integer(text, bits)
    return fit_integer(parse_double(text), bits)


def parse_wide_integer(text: str, bits: int) -> int:
    """CSV's second try for BIGINT and LARGEINT goes through a decimal, and then 64 bits."""
    if _INTEGER.fullmatch(text.strip(SPACE)):
        return parse_integer(text, bits)
    return (int(parse_decimal(text, 27, 9)) + 2**63) % 2**64 - 2**63


def parse_double(text: str) -> float:
    text = text.strip(SPACE)
    if _NOT_FINITE.fullmatch(text):
        return float(text)
    if not _NUMBER.fullmatch(text):
        raise BadValueError("Unable to cast string value to BIGINT")
    number = float(text)
    if math.isinf(number):
        raise BadValueError("Value is overflow")
    return number


def nearest_float(number: float) -> float:
    try:
        return float(struct.unpack("<f", struct.pack("<f", number))[0])
    except OverflowError:
        raise BadValueError("Value is overflow") from None


def parse_float(text: str) -> float:
    """Text that is beyond a FLOAT, but not beyond a DOUBLE, becomes infinite."""
    number = parse_double(text)
    try:
        return nearest_float(number)
    except BadValueError:
        return math.copysign(math.inf, number)


def narrow_to_float(number: float) -> float:
    """A double is range-checked before it is rounded, unlike text."""
    if abs(number) > FLOAT_MAX:
        raise BadValueError("Value is overflow")
    return nearest_float(number)


def parse_boolean(text: str) -> int:
    word = text.strip(SPACE).lower()
    if word in ("true", "false"):
        return int(word == "true")
    return int(parse_integer(text, 32) != 0)


def parse_decimal(text: str, precision: int, scale: int) -> Decimal:
    found = _NUMBER.fullmatch(text.strip(SPACE))
    if not found:
        raise BadValueError("Invalid decimal")
    digits = (found[2] + found[3]).lstrip("0")
    exponent = int(found[4] or 0) - len(found[3])
    magnitude = len(digits) + exponent
    if not digits or magnitude < -scale:
        return rescale(Decimal(0), scale)
    if magnitude > precision - scale:
        raise BadValueError("Value is overflow")
    # Digits past the precision are never read, so they cannot round the value up.
    kept = digits[:precision]
    return rescale(Decimal(f"{found[1]}{kept}e{magnitude - len(kept)}"), scale)


def rescale(number: Decimal, scale: int) -> Decimal:
    # Unary plus turns -0.00 into 0.00.
    return EXACT.plus(EXACT.quantize(number, Decimal((0, (1,), -scale))))


@lru_cache(maxsize=4096)
def _is_real_day(day: str) -> bool:
    year, month, number = map(int, day.split("-"))
    leap = year % 4 == 0 and year != 0 and (year % 100 != 0 or year % 400 == 0)
    lengths = (31, 28 + leap, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)
    return 1 <= month <= 12 and 1 <= number <= lengths[month - 1]


def parse_datetime(text: str, checks_time: bool = True) -> str:
    if _CANONICAL.fullmatch(text) and _is_real_day(text[:10]):
        return text
    # Whatever follows the last field, such as a zone, is not looked at.
    text = text.strip(SPACE)
    found = _DELIMITED.match(text)
    if not found and (compact := _COMPACT.match(text)):
        # The length alone decides the year's digits, so 1704164645 is a day in 2017.
        size = 4 if len(compact[0]) == 8 or len(compact[0]) >= 14 else 2
        found = re.match(rf"(\d{{{size}}}){_AFTER_COMPACT_YEAR}", text, re.ASCII)
    if not found:
        raise BadValueError("Invalid date")
    year, month, day, hour, minute, second = (int(part or 0) for part in found.groups()[:6])
    if len(found[1]) == 2:
        year += 2000 if year < 70 else 1900
    date = f"{year:04}-{month:02}-{day:02}"
    if not _is_real_day(date) or (checks_time and (hour > 23 or minute > 59 or second > 59)):
        raise BadValueError("Invalid date")
    micros = (found[7] or "")[:6].ljust(6, "0")
    return f"{date} {hour:02}:{minute:02}:{second:02}" + (f".{micros}" if int(micros) else "")


def are_canonical_datetimes(texts: Sequence[str]) -> bool:
    """Whether parse_datetime would return each text as it is."""
    if not all(map(_CANONICAL.fullmatch, texts)):
        return False
    return all(map(_is_real_day, set(map(itemgetter(slice(10)), texts))))


def parse_date(text: str, checks_time: bool = True) -> str:
    return parse_datetime(text, checks_time)[:10]


def byte_length(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode(errors="surrogateescape"))


def print_double(number: float) -> str:
    return repr(number).removesuffix(".0")


def print_json_double(number: float) -> str:
    """The JSON writer changes to an exponent sooner than a cast does, and does not pad it."""
    exact = Decimal(repr(number)).normalize()
    _, digits, exponent = exact.as_tuple()
    assert isinstance(exponent, int)
    magnitude = abs(exact.adjusted())
    is_plain = magnitude < len(digits) + 7 if exponent >= 0 else exponent > -7 or magnitude < 4
    return format(exact, "f" if is_plain else "e")


def print_float(number: float) -> str:
    """The fewest digits that read back as the same 32-bit value."""
    for digits in range(1, 10):
        short = float(f"{number:.{digits}g}")
        if abs(short) <= 3.4028235e38 and nearest_float(short) == number:
            break
    return f"{short:.{digits - 1}e}" if abs(short) >= 1e8 else print_double(short)
