"""Decoded JSON values into column values.

The JSON reader knows numbers, strings, JSON and nested types. It reads every other type as text,
and a cast follows; `json_read_type` says which is which.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Callable

from . import json_text, scalars
from .errors import BadValueError, LoadError
from .json_text import NumberToken
from .settings import Settings
from .sqltypes import FLOATS, INTEGER_BITS, MAX_LENGTH, NESTED, STRINGS, VARCHAR, SqlType, Value

Convert = Callable[[Value], Value]

_NOT_A_NUMBER = "Unsupported value type. Numeric type is required"


def json_read_type(column_type: SqlType) -> SqlType:
    kind = column_type.kind
    if kind in NESTED:
        return replace(column_type, children=tuple(map(json_read_type, column_type.children)))
    native = kind in ("BOOLEAN", "JSON", *INTEGER_BITS, *FLOATS, *STRINGS) and kind != "LARGEINT"
    return column_type if native else VARCHAR


def json_converter(read_type: SqlType, settings: Settings) -> Convert:
    """The converter passes None through and raises BadValueError."""
    kind = read_type.kind
    if kind in INTEGER_BITS:
        return _integer(INTEGER_BITS[kind])
    if kind in STRINGS:
        return _string(read_type.length or MAX_LENGTH)
    if kind == "ARRAY":
        element = json_converter(read_type.children[0], settings)
        return _array(element if settings.bad_element_spoils_array else or_null(element))
    if kind in NESTED:
        if settings.no_json_map_struct:
            raise LoadError(f"Not support cast VARCHAR to {read_type}.")
        parts = [or_null(json_converter(child, settings)) for child in read_type.children]
        if kind == "STRUCT":
            return _struct(read_type.field_names, parts)
        key, item = parts
        if settings.map_keys_unescaped_twice:
            return _map(lambda text: key(_unescaped_again(text)), item)
        return _map(key, item)
    simple: dict[str, Convert] = {
        "BOOLEAN": _boolean,
        "FLOAT": _float,
        "DOUBLE": _double,
        "JSON": json_text.document,
    }
    convert = simple[kind]
    return lambda value: None if value is None else convert(value)


def needs_no_conversion(values: Sequence[Value], read_type: SqlType) -> bool:
    """Judge a whole column without a Python call for each value."""
    kind, types = read_type.kind, set(map(type, values))
    if kind in INTEGER_BITS and types == {int}:
        half = 1 << INTEGER_BITS[kind] - 1
        return bool(-half <= min(values) and max(values) < half)
    if kind in STRINGS and types == {str}:
        try:
            return max(map(len, map(str.encode, values))) <= (read_type.length or MAX_LENGTH)
        except UnicodeEncodeError:
            return False
    return False


def or_null(convert: Convert) -> Convert:
    def lenient(value: Value) -> Value:
        if value is None:
            return None
        try:
            return convert(value)
        except BadValueError:
            return None

    return lenient


def _integer(bits: int) -> Convert:
    low, high = -(1 << bits - 1), 1 << bits - 1

    def convert(value: Value) -> Value:
        kind = type(value)
        if kind is int:
            if low <= value < high:
                return value
            raise BadValueError("Value is overflow")
        if value is None:
            return None
        if kind is NumberToken:
            return scalars.fit_integer(json_text.as_double(value), bits)
        if kind is str:
            return scalars.parse_integer_or_fraction(value, bits)
        raise BadValueError(_NOT_A_NUMBER)

    return convert


def _double(value: Value) -> float:
    if type(value) is str:
        return scalars.parse_double(value)
    if type(value) in (int, NumberToken):
        return json_text.as_double(value)
    raise BadValueError(_NOT_A_NUMBER)


def _float(value: Value) -> float:
    if type(value) is str:
        return scalars.parse_float(value)
    return scalars.narrow_to_float(_double(value))


def _boolean(value: Value) -> int:
    if type(value) is str:
        try:
            return scalars.parse_boolean(value)
        except BadValueError:
            raise BadValueError("Failed to parse string value as boolean") from None
    return int(value if type(value) is bool else _double(value) != 0)


def _string(capacity: int) -> Convert:
    def convert(value: Value) -> Value:
        if type(value) is not str:
            if value is None:
                return None
            value = json_text.minified(int(value) if type(value) is bool else value)
        if len(value if value.isascii() else json_text.checked_utf8(value)) > capacity:
            raise BadValueError("Value length is beyond the capacity", f"capacity={capacity}")
        return value

    return convert


def _array(element: Convert) -> Convert:
    def convert(items: Value) -> Value:
        if type(items) is not list:
            if items is None:
                return None
            raise BadValueError("Failed to parse value as array")
        return list(map(element, items))

    return convert


def _from_object(convert: Convert) -> Convert:
    def checked(value: Value) -> Value:
        if type(value) is not tuple:
            if value is None:
                return None
            found = {list: "array", str: "string", bool: "boolean"}.get(type(value), "number")
            raise BadValueError(f"Expected value type [object], got [{found}]")
        return convert(value)

    return checked


def _unescaped_again(key: str) -> Value:
    return json_text.decode(f'"{key}"')


def _map(key: Convert, item: Convert) -> Convert:
    return _from_object(lambda pairs: {key(k): item(v) for k, v in pairs})


def _struct(names: tuple[str, ...], fields: list[Convert]) -> Convert:
    def convert(pairs: Value) -> Value:
        found = dict(reversed(pairs))
        return [field(found.get(name)) for name, field in zip(names, fields)]

    return _from_object(convert)
