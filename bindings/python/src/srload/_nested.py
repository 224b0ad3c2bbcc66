"""Writes lists and mappings as JSON, in the same way as the library writes Arrow's."""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from json.encoder import encode_basestring

from ._errors import RowError
from ._types import SqlType
from ._values import exact_decimal, refuse_size, simplify

_SCALAR_MAX_BYTES = 40  # No number, time or UUID is longer than this.


def to_json(value: object, column_type: SqlType, max_bytes: int) -> bytearray:
    writer = _Writer(max_bytes)
    try:
        writer.write(value, column_type)
    except RecursionError:
        raise RowError("the value nests too deeply, or holds itself", "too_deep") from None
    return writer.text


class _Writer:
    """Writes one value as JSON, and copies the text of an object that occurs again.

    A few lists that hold each other many times then reach the size limit in a few steps.
    """

    def __init__(self, max_bytes: int) -> None:
        self.text = bytearray()
        self._max_bytes = max_bytes
        # Each entry holds its object, so that no other object gets the same id.
        self._written: dict[tuple[int, SqlType], tuple[int, int, object]] = {}

    def write(self, given: object, part: SqlType) -> None:
        if type(given) is int and given.bit_length() <= 64:
            self.text += b"%d" % given
        elif given is None or type(given) in (str, float, bool):
            self.text += _scalar(given, part).encode()
        elif earlier := self._written.get((id(given), part)):
            self._check_size(earlier[1] - earlier[0])
            self.text += self.text[earlier[0] : earlier[1]]
        else:
            start = len(self.text)
            value = simplify(given)
            self._write_new(value, part)
            # Short scalars are not remembered: a numpy array makes a new object for each.
            if len(self.text) - start > _SCALAR_MAX_BYTES or isinstance(value, (list, tuple, dict)):
                self._written[id(given), part] = (start, len(self.text), given)
        if len(self.text) > self._max_bytes:
            raise refuse_size()

    def _check_size(self, byte_count: int) -> None:
        if len(self.text) + byte_count > self._max_bytes:
            raise refuse_size()

    def _write_new(self, value: object, part: SqlType) -> None:
        text, start = self.text, len(self.text)
        if isinstance(value, (list, tuple)):
            self._check_size(2 * len(value))
            element = part.element()
            text += b"["
            for item in value:
                self.write(item, element)
                text += b","
            self._end(b"]", start)
        elif isinstance(value, Mapping):
            key_type = part.key()
            text += b"{"
            for given_key, item in value.items():
                key = simplify(given_key)
                text += _key(key, key_type).encode()
                self.write(item, part.member(key))
                text += b","
            self._end(b"}", start)
        else:
            text += _scalar(value, part).encode()

    def _end(self, bracket: bytes, start: int) -> None:
        if len(self.text) > start + 1:
            del self.text[-1]  # This removes the comma after the last item.
        self.text += bracket


def _key(key: object, part: SqlType) -> str:
    """Returns a key as a JSON string, followed by its colon."""
    if isinstance(key, str):
        return f"{encode_basestring(key)}:"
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
    if value == 0:
        return _zero(value)
    if math.isfinite(value):
        # Past 2^53 the shortest text is another integer, which an integer element would store.
        return (
            f"{value:.1f}" if part.is_parsed and 2.0**53 <= abs(value) <= 2.0**127 else repr(value)
        )
    if part.is_float:
        return f'"{value}"'
    if part.is_parsed and math.isnan(value):
        return "null"
    raise RowError("only FLOAT and DOUBLE have NaN and infinity", "not_representable")


def _zero(value: float) -> str:
    """Writes a float that equals zero, as a subnormal one does if the thread flushes those."""
    (bits,) = struct.unpack("=Q", struct.pack("=d", value))
    is_negative, units = divmod(bits, 2**63)
    if units == 0:
        return repr(value)
    # A unit is 2^-1074, or 5^1074 times 10^-1074. The shortest text within half of one reads back.
    unit = 5**1074
    exact = units * unit
    places = len(str(exact))
    while 2 * abs(round(exact, -places) - exact) >= unit:
        places -= 1
    digits = round(exact, -places) // 10**places
    return f"{Decimal(f'{(-1) ** is_negative * digits}e{places - 1074}'):e}"
