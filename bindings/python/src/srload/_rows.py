"""The extension calls these for a row, a key or a value of a type that it cannot read itself."""

from __future__ import annotations

import math
import reprlib
from collections.abc import Mapping, Sequence
from typing import Any

from ._errors import RowError
from ._nested import to_json
from ._types import parse_type
from ._values import ROW_MAX_BYTES, FineTime, exact_decimal, simplify


def plain_row(row: Any) -> dict[Any, Any] | tuple[Any, ...]:
    if isinstance(row, Mapping):
        return dict(row.items())
    if isinstance(row, Sequence) and hasattr(row, "_fields"):
        # By position, fields in another order than the table's would be swapped in silence.
        return dict(zip(row._fields, row))
    if isinstance(row, Sequence) and not isinstance(row, (str, bytes, bytearray, memoryview)):
        return tuple(row)
    raise RowError(f"a row is a dict or a tuple, not {type(row).__name__}", "wrong_type")


def refuse_key(key: object) -> RowError:
    is_huge = isinstance(key, int) and key.bit_length() > 64
    shown = "that is an int" if is_huge else reprlib.repr(key)
    return RowError(f"the key {shown} cannot name a column", "unknown_field")


def plain_value(
    value: object, column: str | None, types: dict[str, str], used_bytes: int
) -> object:
    """Returns an object of a built-in type, JSON in a bytearray, or a RowError.

    The row has `used_bytes` of JSON so far. The error is returned and not raised, since it
    matters only if the library reads the value.
    """
    try:
        value = simplify(value)
        if isinstance(value, (list, tuple, Mapping)):
            column_type = parse_type(_find_type(column or "", types))
            return to_json(value, column_type, ROW_MAX_BYTES - used_bytes)
        if isinstance(value, float) and math.isnan(value):
            return None if _has_no_nan(_find_type(column or "", types)) else value
        if isinstance(value, FineTime):
            return _fine_time_as_text(value, _find_type(column or "", types))
        if isinstance(value, str):
            value.encode()
        is_wide = isinstance(value, int) and value.bit_length() > 63
        return exact_decimal(value) if is_wide else value
    except UnicodeEncodeError:
        error = RowError("the text holds a lone surrogate", "invalid_utf8")
    except RowError as refusal:
        error = refusal.with_traceback(None)  # A traceback would make a reference cycle.
    error.args = (f"column `{column}`: {error}",)
    error.column = column
    return error


def _has_no_nan(column_type: str) -> bool:
    """Whether NaN means a missing value, as in pandas. The library checks an unknown type."""
    return column_type not in ("FLOAT", "DOUBLE", "ANY", "")


def _fine_time_as_text(time: FineTime, column_type: str) -> str:
    """Only a time column may get the text. Others would store it unrounded and unconverted."""
    if column_type and column_type not in ("DATE", "DATETIME"):
        raise RowError(
            "the time is finer than a microsecond, and is rounded only for a column that is "
            "known as DATE or DATETIME",
            "too_precise",
        )
    return str(time)


def _find_type(column: str, types: dict[str, str]) -> str:
    """Returns a column's SQL type, or "" if the column was added after the sink was opened."""
    if column in types:
        return types[column]
    return next((sql for name, sql in types.items() if name.lower() == column.lower()), "")
