"""Lists and mappings as JSON text, spelt as the library spells Arrow's nested values."""

from __future__ import annotations

import math
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from json.encoder import encode_basestring

from ._errors import RowError
from ._types import SqlType
from ._values import exact_decimal, refuse_size, simplify

# A shorter text is written again faster than it is looked up.
_REMEMBERED_MIN_BYTES = 32


def to_json(value: object, column_type: SqlType, max_bytes: int) -> bytearray:
    writer = _Writer(max_bytes)
    try:
        writer.write(value, column_type)
    except RecursionError:
        raise RowError("the value nests too deeply, or holds itself", "too_deep") from None
    return writer.text


class _Writer:
    """An object that occurs again is copied from its first text.

    So a few lists that hold each other many times reach the limit in a few steps.
    """

    def __init__(self, max_bytes: int) -> None:
        self.text = bytearray()
        self._max_bytes = max_bytes
        # Each entry holds its object, lest another get the same id.
        self._written: dict[tuple[int, SqlType], tuple[int, int, object]] = {}

    def write(self, given: object, part: SqlType) -> None:
        text, start = self.text, len(self.text)
        identity = (id(given), part)
        if earlier := self._written.get(identity):
            if start + earlier[1] - earlier[0] > self._max_bytes:
                raise refuse_size()
            text += text[earlier[0] : earlier[1]]
            return

        value = simplify(given)
        if isinstance(value, (list, tuple)):
            element = part.element()
            text += b"["
            for item in value:
                self.write(item, element)
                text += b","
            self._end(b"]", start)
        elif isinstance(value, Mapping):
            text += b"{"
            for key, item in value.items():
                text += _key(key, part.key()).encode()
                self.write(item, part.member(simplify(key)))
                text += b","
            self._end(b"}", start)
        else:
            text += _scalar(value, part).encode()

        if len(text) > self._max_bytes:
            raise refuse_size()
        if len(text) - start >= _REMEMBERED_MIN_BYTES:
            self._written[identity] = (start, len(text), given)

    def _end(self, bracket: bytes, start: int) -> None:
        if len(self.text) > start + 1:
            del self.text[-1]  # The comma after the last item.
        self.text += bracket


def _key(key: object, part: SqlType) -> str:
    """With its colon."""
    key = simplify(key)
    text = "null" if isinstance(key, (list, tuple, Mapping)) else _scalar(key, part)
    if text == "null":
        raise RowError("a key cannot be None, NaN or nested", "not_representable")
    return f"{text}:" if text.startswith('"') else f'"{text}":'


def _scalar(value: object, part: SqlType) -> str:
    if isinstance(value, str):
        return encode_basestring(value)
    if value is None:
        return "null"
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, int):
        return str(value if value.bit_length() <= 64 else exact_decimal(value))
    if isinstance(value, float):
        return _float(value, part)
    if isinstance(value, Decimal):
        if not value.is_finite():
            raise RowError(f'"{value}" is not a number', "invalid_number")
        return str(value)
    if isinstance(value, datetime):
        return f'"{value.replace(tzinfo=None)}{"Z" if value.tzinfo else ""}"'
    if isinstance(value, date):
        return f'"{value}"'
    assert isinstance(value, bytes)
    try:
        return encode_basestring(value.decode())
    except UnicodeDecodeError:
        raise RowError("bytes in a nested value must be UTF-8", "invalid_utf8") from None


def _float(value: float, part: SqlType) -> str:
    if math.isfinite(value):
        # Past 2^53 the shortest spelling is another integer, which an integer element would store.
        return (
            f"{value:.1f}" if part.is_parsed and 2.0**53 <= abs(value) <= 2.0**127 else repr(value)
        )
    if part.is_float:
        return f'"{value}"'
    if part.is_parsed and math.isnan(value):
        return "null"
    raise RowError("only FLOAT and DOUBLE have NaN and infinity", "not_representable")
