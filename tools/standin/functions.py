"""Scalar functions with fixed signatures."""

from __future__ import annotations

import base64
import re
import uuid
import zlib
from collections.abc import Callable
from hashlib import blake2b
from typing import NamedTuple

from . import json_text, scalars
from .errors import BadValueError
from .sqltypes import (
    BIGINT,
    BITMAP,
    BOOLEAN,
    DOUBLE,
    HLL,
    INT,
    JSON,
    LARGEINT,
    VARBINARY,
    VARCHAR,
    SqlType,
    Value,
)

EMPTY: frozenset[int] = frozenset()


class Function(NamedTuple):
    name: str
    parameters: tuple[SqlType, ...]
    result: SqlType
    call: Callable[..., Value]
    on_null: Value = None


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _text(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def _to_binary(text: str, encoding: str = "hex") -> bytes:
    """Malformed input gives an empty value, not NULL."""
    encoding = encoding.lower()
    if encoding == "utf8":
        return _bytes(text)
    try:
        if encoding == "encode64":
            return base64.b64decode(text, validate=True)
        return base64.b16decode(text, casefold=True)
    except ValueError:
        return b""


def _from_binary(data: bytes, encoding: str = "hex") -> str:
    if encoding.lower() == "utf8":
        return _text(data)
    return base64.b64encode(data).decode() if encoding.lower() == "encode64" else data.hex().upper()


def _bitmap_member(text: str) -> int:
    number = scalars.parse_integer(text, 65)
    if number < 0:
        raise BadValueError("negative")
    return number


def _bitmap_from_string(text: str) -> frozenset[int]:
    return frozenset(map(_bitmap_member, text.split(","))) if text else EMPTY


def _hll_hash(text: str) -> frozenset[int]:
    # An HLL here is the exact set of hashes, so its cardinality has no error.
    return frozenset([int.from_bytes(blake2b(_bytes(text), digest_size=8).digest(), "big")])


def _like(text: str, pattern: str) -> int:
    parts = re.findall(r"\\.|.", pattern, re.DOTALL)
    regex = "".join({"%": ".*", "_": "."}.get(part) or re.escape(part[-1]) for part in parts)
    return int(re.fullmatch(regex, text, re.DOTALL) is not None)


def _substring(text: str, position: int, length: int = 2**31) -> str:
    start = position - 1 if position > 0 else len(text) + position
    return text[start : start + max(length, 0)] if start >= 0 else ""


_MISSING = object()


def _json_member(text: str, path: str) -> Value:
    """Paths of plain names only."""
    value = json_text.decode(text)
    for name in filter(None, path.removeprefix("$").split(".")):
        value = dict(value).get(name, _MISSING) if isinstance(value, tuple) else _MISSING
    if value is _MISSING:
        raise BadValueError("no such member")
    return value


def _json_string(text: str, path: str) -> Value:
    value = _json_member(text, path)
    return value if value is None or type(value) is str else json_text.document(value)


def _json_query(text: str, path: str) -> str:
    return json_text.document(_json_member(text, path))


# The first of several with one name and arity also takes arguments that need a cast.
FUNCTIONS = (
    Function("not", (BOOLEAN,), BOOLEAN, lambda truth: 1 - truth),
    Function("like", (VARCHAR, VARCHAR), BOOLEAN, _like),
    Function("upper", (VARCHAR,), VARCHAR, lambda text: _text(_bytes(text).upper())),
    Function("lower", (VARCHAR,), VARCHAR, lambda text: _text(_bytes(text).lower())),
    Function("trim", (VARCHAR,), VARCHAR, lambda text: text.strip(" ")),
    Function("length", (VARCHAR,), INT, scalars.byte_length),
    Function("char_length", (VARCHAR,), INT, len),
    Function("substr", (VARCHAR, INT), VARCHAR, _substring),
    Function("substr", (VARCHAR, INT, INT), VARCHAR, _substring),
    Function("abs", (DOUBLE,), DOUBLE, abs),
    Function("abs", (BIGINT,), LARGEINT, abs),
    Function("abs", (INT,), BIGINT, abs),
    Function("hex", (VARCHAR,), VARCHAR, lambda text: _from_binary(_bytes(text))),
    Function("hex", (VARBINARY,), VARCHAR, _from_binary),
    Function("hex", (BIGINT,), VARCHAR, lambda number: f"{number % 2**64:X}"),
    Function("hex", (INT,), VARCHAR, lambda number: f"{number % 2**64:X}"),
    Function("unhex", (VARCHAR,), VARCHAR, lambda text: _text(_to_binary(text))),
    Function("to_binary", (VARCHAR,), VARBINARY, _to_binary),
    Function("to_binary", (VARCHAR, VARCHAR), VARBINARY, _to_binary),
    Function("from_binary", (VARBINARY,), VARCHAR, _from_binary),
    Function("from_binary", (VARBINARY, VARCHAR), VARCHAR, _from_binary),
    Function("uuid", (), VARCHAR, lambda: str(uuid.uuid4())),
    Function("uuid_numeric", (), LARGEINT, lambda: uuid.uuid4().int >> 1),
    Function("parse_json", (VARCHAR,), JSON, json_text.document_or_string),
    Function("json_query", (JSON, VARCHAR), JSON, _json_query),
    Function("get_json_string", (VARCHAR, VARCHAR), VARCHAR, _json_string),
    Function("to_bitmap", (VARCHAR,), BITMAP, lambda text: frozenset([_bitmap_member(text)])),
    Function(
        "bitmap_hash", (VARCHAR,), BITMAP, lambda text: frozenset([zlib.crc32(_bytes(text))]), EMPTY
    ),
    Function("bitmap_empty", (), BITMAP, lambda: EMPTY),
    Function("bitmap_from_string", (VARCHAR,), BITMAP, _bitmap_from_string),
    Function("bitmap_to_string", (BITMAP,), VARCHAR, lambda bits: ",".join(map(str, sorted(bits)))),
    Function("bitmap_count", (BITMAP,), BIGINT, len, 0),
    Function("hll_hash", (VARCHAR,), HLL, _hll_hash, EMPTY),
    Function("hll_empty", (), HLL, lambda: EMPTY),
    Function("hll_cardinality", (HLL,), BIGINT, len),
)
