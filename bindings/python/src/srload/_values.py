"""Turns any single value into one of the exact types that the extension reads, or refuses it."""

from __future__ import annotations

import enum
import math
import sys
from collections.abc import Mapping
from datetime import date, datetime, timezone
from decimal import Decimal
from typing import Any, Final
from uuid import UUID

from ._errors import RowError


class _Absent(enum.Enum):
    ABSENT = 0

    def __repr__(self) -> str:
        return "srload.ABSENT"


ABSENT: Final = _Absent.ABSENT
"""No value: the column gets its default, as for a key that a dict lacks."""

EPOCH_DAY = date(1970, 1, 1)
EPOCH = datetime(1970, 1, 1)
EPOCH_IN_UTC = datetime(1970, 1, 1, tzinfo=timezone.utc)

ROW_MAX_BYTES = 64 << 20
"""The library takes no larger row, whatever the options."""

# The time to print an integer grows with the square of its size. At this size it is milliseconds.
_INTEGER_MAX_BITS = 1 << 16


class FineTime(str):
    """A time finer than a microsecond, which the library refuses or rounds as `rounding` says."""


def simplify(value: Any) -> Any:
    """Returns a scalar as an object of an exact built-in type, and a list or mapping unchanged."""
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, enum.Enum) and value is not ABSENT:
        return simplify(value.value)
    # pandas and numpy are not imported here: a program that has their values has imported them.
    pandas, numpy = sys.modules.get("pandas"), sys.modules.get("numpy")
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    # These call the base class's own methods, since a subclass may print as anything.
    if isinstance(value, str):
        return str.__str__(value)
    if isinstance(value, int):
        return int.__int__(value)
    if isinstance(value, float):
        return float.__float__(value)
    if isinstance(value, Decimal):
        return Decimal(value)
    if isinstance(value, (bytes, bytearray, memoryview)):
        return memoryview(value).tobytes()
    if isinstance(value, datetime):
        return _simplify_datetime(value)
    if isinstance(value, date):
        return date(value.year, value.month, value.day)
    if isinstance(value, UUID):
        return UUID.__str__(value)
    if isinstance(value, (list, tuple, Mapping)):
        return value
    if numpy and isinstance(value, (numpy.generic, numpy.ndarray)):
        return _simplify_numpy(numpy, value)
    raise _refuse_type(value)


def exact_decimal(number: int) -> Decimal:
    """Converts an integer. Unlike str(), this is not bound by the interpreter's digit limit."""
    if number.bit_length() > _INTEGER_MAX_BITS:
        raise RowError(f"the integer has more than {_INTEGER_MAX_BITS} bits", "out_of_range")
    return Decimal(number)


def refuse_size() -> RowError:
    return RowError("the value is larger than a row may be", "row_too_large")


def _refuse_type(value: object) -> RowError:
    return RowError(f"a value of type {type(value).__name__} suits no column", "wrong_type")


def _simplify_datetime(value: datetime) -> datetime | FineTime:
    """Returns a plain datetime, which is in UTC if the given one is aware."""
    try:
        offset = value.utcoffset()
    except Exception as error:
        raise RowError(f"the datetime's tzinfo failed: {error!r}", "invalid_date") from error
    try:
        day = (value.year, value.month, value.day)
        plain = datetime(*day, value.hour, value.minute, value.second, value.microsecond)
        if offset is not None:
            plain = (plain - offset).replace(tzinfo=timezone.utc)
    except (ValueError, OverflowError):
        raise _refuse_year() from None
    nanosecond = getattr(value, "nanosecond", 0) % 1000  # Some types count from the second.
    if not nanosecond:
        return plain
    wall = plain.replace(tzinfo=None).isoformat(" ", "microseconds")
    return FineTime(f"{wall}{nanosecond:03}{'' if offset is None else 'Z'}")


def _refuse_year() -> RowError:
    return RowError("the date is outside the years 1 to 9999", "out_of_range")


def _simplify_numpy(numpy: Any, value: Any) -> Any:
    kind = value.dtype.kind
    if value is numpy.ma.masked:
        return None
    if isinstance(value, numpy.ndarray):
        # A broadcast array has any size at no cost. Each item takes two bytes or more.
        if 2 * math.prod(max(length, 1) for length in value.shape) > ROW_MAX_BYTES:
            raise refuse_size()
        return list(value) if value.ndim > 0 else simplify(value[()])
    if kind in "biu":
        return value.item()
    if kind == "f":
        if float(value) != value and not numpy.isnan(value):
            raise RowError("a double cannot hold this longdouble", "too_precise")
        return float(value)
    if kind == "M":
        return _simplify_datetime64(value)
    raise _refuse_type(value)


def _simplify_datetime64(value: Any) -> object:
    plain = value.item()
    if not isinstance(plain, int):  # An int is finer than a microsecond, or out of range.
        return plain
    text = str(value).replace("T", " ")
    size = len("2000-01-01 00:00:00.000000")
    if text.find("-", 1) != len("2000") or text.startswith(("-", "0000")):
        raise _refuse_year()
    return FineTime(text) if text[size:].strip("0") else datetime.fromisoformat(text[:size])
