"""Column values as the server prints them."""

from __future__ import annotations

import math
from collections.abc import Sequence

from . import scalars
from .errors import SqlError
from .json_text import quote
from .sqltypes import DATES, FLOATS, NESTED, SKETCHES, STRINGS, SqlType, Value


def as_text(value: Value, value_type: SqlType) -> str:
    """The result of a cast to VARCHAR."""
    kind = value_type.kind
    if kind == "FLOAT":
        return scalars.print_float(value)
    if kind == "DOUBLE":
        return scalars.print_double(value)
    if kind == "DECIMAL":
        return format(value, "f")
    if kind == "VARBINARY":
        return str(value.decode(errors="surrogateescape"))
    return str(value)


def as_json(value: Value, value_type: SqlType) -> str:
    """A value in an HTTP SQL result."""
    kind, children = value_type.kind, value_type.children
    if value is None or kind in SKETCHES:
        return "null"
    if kind in FLOATS:
        if not math.isfinite(value):
            raise SqlError("Type has no equivalent in JSON")
        return scalars.print_json_double(value)
    if kind == "ARRAY":
        return "[" + ", ".join(as_json(item, children[0]) for item in value) + "]"
    if kind in NESTED:
        members = sorted(_members(value, value_type))
        return "{" + ", ".join(f"{quote(name)}: {text}" for name, text in members) + "}"
    if kind in ("LARGEINT", "DECIMAL", "VARBINARY", *STRINGS, *DATES):
        return quote(as_text(value, value_type))
    return str(value)


def _members(value: Value, value_type: SqlType) -> list[tuple[str, str]]:
    if value_type.kind == "STRUCT":
        return list(zip(value_type.field_names, map(as_json, value, value_type.children)))
    if None in value:
        raise SqlError("key of Map should not be null")
    key_type, item_type = value_type.children
    # The server leaves an entry with an empty key out.
    return [(as_text(k, key_type), as_json(v, item_type)) for k, v in value.items() if k != ""]


def as_debug_item(value: Value, value_type: SqlType) -> str:
    """A value in the error log: nothing is escaped, and floats keep six digits."""
    kind, children = value_type.kind, value_type.children
    if value is None:
        return "NULL"
    if kind in FLOATS:
        return f"{value:g}"
    if kind == "ARRAY":
        return "[" + ",".join(as_debug_item(item, children[0]) for item in value) + "]"
    if kind == "MAP":
        entries = (":".join(map(as_debug_item, entry, children)) for entry in value.items())
        return "{" + ",".join(entries) + "}"
    if kind == "STRUCT":
        fields = zip(value_type.field_names, map(as_debug_item, value, children))
        return "{" + ",".join(map(":".join, fields)) + "}"
    text = as_text(value, value_type)
    return f"'{text}'" if kind in (*STRINGS, "VARBINARY") else text


def as_debug_row(row: Sequence[Value], types: Sequence[SqlType]) -> str:
    """A row in the error log, once its raw text is gone."""
    return "[" + ", ".join(map(as_debug_item, row, types)) + "]"


def as_type_name(value_type: SqlType) -> str:
    """A type in the error log."""
    if value_type.kind == "DECIMAL":
        return f"{value_type.primitive}({value_type.precision}, {value_type.scale})"
    children = list(map(as_type_name, value_type.children))
    if value_type.kind == "STRUCT":
        return "STRUCT{" + ", ".join(map(" ".join, zip(value_type.field_names, children))) + "}"
    if children:
        return f"{value_type.kind}<{', '.join(children)}>"
    return "OBJECT" if value_type.kind == "BITMAP" else value_type.shouted
