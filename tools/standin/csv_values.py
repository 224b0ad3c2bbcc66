"""CSV fields into column values."""

from __future__ import annotations

import base64
import re
from dataclasses import replace

from . import json_text, render, scalars
from .errors import BadValueError, LoadError
from .json_values import Convert, or_null
from .settings import Settings
from .sqltypes import DATES, INTEGER_BITS, MAX_LENGTH, STRINGS, SqlType, Value

_BASE64 = re.compile(r"[A-Za-z0-9+/= \t\r\n]*")
_STRUCTURE = re.compile(r'"[^"]*"|[\[\]{},:"]')


def csv_converter(column_type: SqlType, settings: Settings, strict: bool) -> Convert:
    convert = _converter(column_type, settings, strict)
    return lambda text: None if text == "\\N" else convert(text)


def _converter(column_type: SqlType, settings: Settings, strict: bool) -> Convert:
    kind = column_type.kind
    if kind in INTEGER_BITS:
        bits = INTEGER_BITS[kind]
        parse = scalars.parse_wide_integer if bits > 32 else scalars.parse_integer_or_fraction
        return lambda text: parse(text, bits)
    if kind == "DECIMAL":
        return lambda text: scalars.parse_decimal(text, column_type.precision, column_type.scale)
    if kind in STRINGS:
        return lambda text: _within(text, scalars.byte_length(text), column_type)
    if kind == "VARBINARY":
        return lambda text: _binary(text, column_type, settings.csv_varbinary_as_hex)
    if kind == "ARRAY":
        element = _element(column_type.children[0], settings, strict=True)
        return lambda text: [element(part) for part, _ in _pieces(text, "[]", ",")]
    if kind == "MAP":
        key, item = (_element(child, settings, strict) for child in column_type.children)
        return lambda text: {key(k): item(v) for k, v in _entries(text)}
    simple: dict[str, Convert] = {
        "BOOLEAN": _boolean,
        "FLOAT": scalars.parse_float,
        "DOUBLE": scalars.parse_double,
        "DATE": lambda text: scalars.parse_date(text, not settings.date_ignores_bad_time),
        "DATETIME": scalars.parse_datetime,
        "JSON": json_text.document_or_string,
    }
    if kind not in simple:
        raise LoadError(f"Unsupported CSV type {render.as_type_name(column_type)}")
    return simple[kind]


def _boolean(text: str) -> int:
    try:
        return scalars.parse_boolean(text)
    except BadValueError:
        return int(scalars.parse_double(text) != 0)


def _within(value: Value, size: int, column_type: SqlType) -> Value:
    if size > (column_type.length or MAX_LENGTH):
        raise BadValueError("too long")
    return value


def _binary(text: str, column_type: SqlType, as_hex: bool) -> Value:
    if as_hex:
        try:
            data = bytes.fromhex(text)
        except ValueError:
            raise BadValueError("not hex") from None
    elif _BASE64.fullmatch(text):
        # Padding is ignored, and so are the bits that do not fill a byte.
        digits = re.sub(r"[=\s]", "", text)
        data = base64.b64decode(digits + "A" * (-len(digits) % 4))[: len(digits) * 6 // 8]
    else:
        data = text.encode()
    return _within(data, len(data), column_type)


def _element(element_type: SqlType, settings: Settings, strict: bool) -> Convert:
    """The length of a string is not checked here, nor by anything later."""
    convert = _converter(replace(element_type, length=0), settings, strict)
    quoted = element_type.kind in (*STRINGS, *DATES, "JSON", "VARBINARY")

    def element(text: str) -> Value:
        if text == "null":
            return None
        if not quoted:
            return convert(text)
        inner = text[1:-1]
        if len(text) < 2 or text[0] + text[-1] != '""':
            raise BadValueError("badly quoted element")
        # Only strings undo doubled quotes, so a JSON element cannot hold a quote that way.
        return convert(inner.replace('""', '"') if element_type.kind in STRINGS else inner)

    return element if strict else or_null(element)


def _pieces(text: str, brackets: str, separators: str) -> list[tuple[str, str]]:
    """Return each piece and the separator after it.

    Only brackets of this one kind nest, so the commas of a map in an array cut the array.
    """
    if len(text) < 2 or text[0] + text[-1] != brackets:
        raise BadValueError("wrong shape")
    inner, pieces = text[1:-1], []
    depth = start = 0
    for found in _STRUCTURE.finditer(inner):
        mark = found[0]
        if mark == '"':
            raise BadValueError("unclosed quote")
        depth += (mark == brackets[0]) - (mark == brackets[1])
        if depth == 0 and mark in separators:
            pieces.append((inner[start : found.start()], mark))
            start = found.end()
    if depth:
        raise BadValueError("unclosed bracket")
    return [*pieces, (inner[start:], ",")] if inner else []


def _entries(text: str) -> list[tuple[str, str]]:
    pieces = _pieces(text, "{}", ",:")
    keys = [piece for piece, after in pieces if after == ":"]
    values = [piece for piece, after in pieces if after == ","]
    if len(keys) != len(values) or not all(keys + values):
        raise BadValueError("wrong shape")
    return list(zip(keys, values))
