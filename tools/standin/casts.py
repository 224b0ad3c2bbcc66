"""CAST between types. A cast that fails gives NULL."""

from __future__ import annotations

import math
from decimal import Decimal

from . import json_text, render, scalars
from .array_text import split_array, unquoted
from .errors import AnalysisError, BadValueError
from .json_values import Convert, json_converter, json_read_type, or_null
from .settings import Settings
from .sqltypes import (
    DATES,
    FLOATS,
    INTEGER_BITS,
    NESTED,
    NUMBERS,
    SKETCHES,
    STRINGS,
    VARCHAR,
    SqlType,
    Value,
)


def unchanged(value: Value) -> Value:
    return value


def caster(source: SqlType, target: SqlType) -> Convert:
    both_strings = source.kind in STRINGS and target.kind in STRINGS
    if source == target or source.kind == "NULL" or both_strings:
        return unchanged
    convert = _conversion(source, target)
    if convert is None:
        raise AnalysisError(f"Invalid type cast from {source} to {target}")
    return or_null(convert)


def can_cast(source: SqlType, target: SqlType) -> bool:
    try:
        caster(source, target)
    except AnalysisError:
        return False
    return True


def _conversion(source: SqlType, target: SqlType) -> Convert | None:
    if source.kind == target.kind and source.kind != "DECIMAL":
        return _same_kind(source, target)
    if source.kind in STRINGS:
        return _from_text(target)
    if source.kind == "JSON":
        return _from_json(target)
    if source.kind in SKETCHES:
        return None
    if target.kind == "JSON":
        return lambda value: render.as_json(value, source)
    if source.kind in NESTED:
        return None
    if target.kind in STRINGS:
        return lambda value: render.as_text(value, source)
    if source.kind in NUMBERS:
        return _from_number(source, target)
    if source.kind in DATES and target.kind in DATES:
        return scalars.parse_date if target.kind == "DATE" else scalars.parse_datetime
    if source.kind in DATES and target.kind in NUMBERS:
        from_digits = caster(VARCHAR, target)
        return lambda value: from_digits("".join(filter(str.isdigit, value[:19])))
    return None


def _same_kind(source: SqlType, target: SqlType) -> Convert | None:
    if len(source.children) != len(target.children):
        return None
    parts = list(map(caster, source.children, target.children))
    if source.kind == "ARRAY":
        return lambda items: list(map(parts[0], items))
    if source.kind == "MAP":
        return lambda entries: {parts[0](k): parts[1](v) for k, v in entries.items()}
    if source.kind == "STRUCT":
        return lambda fields: [part(field) for part, field in zip(parts, fields)]
    return unchanged


def _finite(number: float) -> float:
    if not math.isfinite(number):
        raise BadValueError("not finite")
    return number


def _from_text(target: SqlType) -> Convert | None:
    kind = target.kind
    if kind in INTEGER_BITS:
        return lambda text: scalars.parse_integer(text, INTEGER_BITS[kind])
    if kind == "DECIMAL":
        # The declared precision is checked later, by the table's sink.
        return lambda text: scalars.parse_decimal(text, target.storage_precision, target.scale)
    if kind == "ARRAY":
        item = target.children[0]
        # Only strings lose their quotes, so a quoted date or decimal becomes NULL.
        element = unquoted if item.kind in STRINGS else caster(VARCHAR, item)
        return lambda text: list(map(element, split_array(text)))
    simple: dict[str, Convert] = {
        "BOOLEAN": scalars.parse_boolean,
        "FLOAT": lambda text: scalars.nearest_float(_finite(scalars.parse_double(text))),
        "DOUBLE": lambda text: _finite(scalars.parse_double(text)),
        "DATE": scalars.parse_date,
        "DATETIME": scalars.parse_datetime,
        "VARBINARY": lambda text: text.encode(errors="surrogateescape"),
        "JSON": json_text.document_or_string,
    }
    return simple.get(kind)


def _from_json(target: SqlType) -> Convert | None:
    if target.kind in SKETCHES:
        return None
    if target.kind in STRINGS:
        return lambda text: json_text.decode(text) if text[0] == '"' else text
    read_type = json_read_type(target)
    read, finish = json_converter(read_type, Settings()), caster(read_type, target)
    return lambda text: finish(read(json_text.decode(text)))


def _from_number(source: SqlType, target: SqlType) -> Convert | None:
    kind = target.kind
    if kind == "BOOLEAN":
        return lambda number: int(number != 0)
    if kind in INTEGER_BITS:
        return lambda number: scalars.fit_integer(number, INTEGER_BITS[kind])
    if kind in FLOATS:
        return float if kind == "DOUBLE" else lambda number: scalars.narrow_to_float(float(number))
    if kind == "DECIMAL":
        return lambda number: _to_decimal(number, target)
    if kind in DATES:
        from_digits = caster(VARCHAR, target)
        return lambda number: from_digits(render.as_text(number, source))
    return None


def _to_decimal(number: Value, target: SqlType) -> Decimal:
    exact = Decimal(str(number))
    if not exact.is_finite() or exact.copy_abs() >= 10 ** (target.storage_precision - target.scale):
        raise BadValueError("Value is overflow")
    return scalars.rescale(exact, target.scale)
