"""JSON text, decoded so that nothing the server would see is lost.

An object is a tuple of (key, value) pairs, which keeps repeated keys. A number with a fraction or
an exponent is a NumberToken, which keeps its digits.
"""

from __future__ import annotations

import json
import math
import re
from typing import NoReturn

from .errors import BadValueError
from .scalars import SPACE, print_json_double
from .sqltypes import Value

_MAX_DOCUMENT_BYTES = 16 << 20


class NumberToken(str):
    """A number as it was spelled."""

    __slots__ = ()


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON")


def _integer_keeping_minus_zero(token: str) -> Value:
    return NumberToken(token) if token == "-0" or len(token) > 100 else int(token)


DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_float=NumberToken, parse_constant=_refuse_constant
)
# Slower, because it calls Python for each integer.
MINUS_ZERO_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple,
    parse_float=NumberToken,
    parse_int=_integer_keeping_minus_zero,
    parse_constant=_refuse_constant,
)


def decode(text: str) -> Value:
    try:
        return MINUS_ZERO_DECODER.decode(text)
    except (ValueError, RecursionError):
        raise BadValueError("Invalid JSON") from None


def quote(text: str) -> str:
    quoted = json.dumps(text, ensure_ascii=False)
    if "\\u00" not in quoted:
        return quoted
    # The server writes the digits of an escape in upper case.
    return re.sub(r"\\(\\|u00..)", lambda found: found[0][:2] + found[0][2:].upper(), quoted)


def checked_utf8(text: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError:
        raise BadValueError("STRING_ERROR: Problem while parsing a string") from None


def as_double(number: Value) -> float:
    # -0 is an integer to simdjson, and so has no sign.
    double = 0.0 if number == "-0" else float(str(number))
    if math.isinf(double):
        raise BadValueError("Value is overflow")
    return double


def minified(value: Value) -> str:
    if isinstance(value, tuple):
        return "{" + ",".join(f"{quote(key)}:{minified(item)}" for key, item in value) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(minified, value)) + "]"
    return str(value) if isinstance(value, NumberToken) else json.dumps(value, ensure_ascii=False)


def document(value: Value) -> str:
    """What a JSON column keeps of a value: sorted keys, 64-bit integers, doubles."""
    text = _canonical(value)
    if len(checked_utf8(text)) > _MAX_DOCUMENT_BYTES:
        raise BadValueError("JSON string exceed maximum length 16MB")
    return text


def document_or_string(text: str) -> str:
    """Text that does not begin like a document becomes a JSON string, even `12` or `null`."""
    return document(decode(text) if text.lstrip(SPACE)[:1] in ("{", "[", '"') else text)


def _canonical(value: Value) -> str:
    if isinstance(value, tuple):
        pairs = sorted(value, key=lambda pair: str(pair[0]))
        return "{" + ", ".join(f"{quote(key)}: {_canonical(item)}" for key, item in pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_canonical, value)) + "]"
    if isinstance(value, NumberToken) or (type(value) is int and not -(2**63) <= value < 2**64):
        return print_json_double(as_double(value))
    return quote(value) if isinstance(value, str) else json.dumps(value)
