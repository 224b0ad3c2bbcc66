"""A table's columns as the two schema endpoints and information_schema show them."""

from __future__ import annotations

from typing import Any, NamedTuple

from .catalog import PARTITION_PREFIX, SHADOW_PREFIX, Column, Table
from .expressions import Row
from .settings import Settings
from .sqltypes import BIGINT, FLOATS, INTEGER_BITS, NESTED, SKETCHES, STRINGS, VARCHAR, SqlType
from .unparse import to_sql

KEYS_TYPES = {
    "DUPLICATE": "DUP_KEYS",
    "PRIMARY": "PRIMARY_KEYS",
    "UNIQUE": "UNIQUE_KEYS",
    "AGGREGATE": "AGG_KEYS",
}
_DIGITS = {"TINYINT": 3, "SMALLINT": 5, "INT": 10, "BIGINT": 19, "LARGEINT": 39}
_DIGITS.update(FLOAT=7, DOUBLE=15)
_TYPE_SIZES = {kind: bits // 8 for kind, bits in INTEGER_BITS.items()}
_TYPE_SIZES.update(BOOLEAN=1, FLOAT=8, DOUBLE=8, DATE=4, DATETIME=8, JSON=1024)
_TYPE_SIZES.update(DECIMAL32=4, DECIMAL64=8, DECIMAL128=16, DECIMAL256=32)
_TYPE_SIZES.update(CHAR=16, VARCHAR=16, VARBINARY=16, HLL=16 << 10, BITMAP=1 << 20)

_PLAIN_NOW = ("now()", "current_timestamp()")

INFORMATION_COLUMNS = [
    (name, BIGINT if numeric else VARCHAR)
    for name, numeric in (
        ("TABLE_CATALOG", False),
        ("TABLE_SCHEMA", False),
        ("TABLE_NAME", False),
        ("COLUMN_NAME", False),
        ("ORDINAL_POSITION", True),
        ("COLUMN_DEFAULT", False),
        ("IS_NULLABLE", False),
        ("DATA_TYPE", False),
        ("CHARACTER_MAXIMUM_LENGTH", True),
        ("NUMERIC_PRECISION", True),
        ("NUMERIC_SCALE", True),
        ("COLUMN_TYPE", False),
        ("COLUMN_KEY", False),
        ("EXTRA", False),
        ("COLUMN_COMMENT", False),
        ("GENERATION_EXPRESSION", False),
    )
]


def _present(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}


def properties(table: Table) -> list[dict[str, str]]:
    entries = []
    for column in table.columns:
        kind = column.type
        name = "INVALID_TYPE" if kind.kind in NESTED else kind.primitive
        entry = {"name": column.name, "comment": column.comment, "type": name}
        if kind.kind == "DECIMAL":
            entry.update(precision=str(kind.precision), scale=str(kind.scale))
        entries.append(entry)
    return entries


def _precision(column_type: SqlType) -> int | None:
    return column_type.precision or _DIGITS.get(column_type.kind)


def _type_view(column_type: SqlType) -> dict[str, Any]:
    kind = column_type.kind
    children = [_type_view(child) for child in column_type.children]
    if kind == "ARRAY":
        return {"itemType": children[0], "name": kind}
    if kind == "MAP":
        return {"keyType": children[0], "valueType": children[1], "name": kind}
    if kind == "STRUCT":
        fields = [{"name": n, "type": t} for n, t in zip(column_type.field_names, children)]
        return {"fields": fields, "name": kind}
    size = column_type.length if kind in STRINGS else _precision(column_type)
    return _present(
        {
            "typeSize": _TYPE_SIZES[column_type.primitive],
            "columnSize": 16385 if kind == "HLL" else size,
            "precision": column_type.precision,
            "scale": column_type.scale,
            "name": column_type.primitive,
        }
    )


def _literal_default(column: Column) -> str | None:
    """The default of a BITMAP or HLL column is the empty set, as one byte."""
    if column.default_call and column.has_nested_default:
        return to_sql(column.default_call)
    return "\0" if column.type.kind in SKETCHES else column.added_at or column.default


def _default_call(column: Column) -> str | None:
    call = column.default_call
    return to_sql(call) if call and not column.has_nested_default else None


def _column_view(model: str, column: Column) -> dict[str, Any]:
    call = _default_call(column)
    default_type = "VARY" if call not in (None, *_PLAIN_NOW) else "CONST"
    default = _literal_default(column)
    implied = "NONE" if model == "DUPLICATE" else "REPLACE"
    return _present(
        {
            "name": column.name,
            "type": _type_view(column.type),
            "aggregationType": None if column.is_key else column.aggregation or implied,
            "isKey": column.is_key,
            "isAllowNull": column.nullable,
            "isAutoIncrement": column.auto_increment,
            "defaultValueType": default_type if call or default is not None else "NULL",
            "defaultValue": default,
            "defaultExpr": call,
            "comment": column.comment,
            "uniqueId": column.unique_id,
        }
    )


class Index(NamedTuple):
    """The table itself, one of its views, or the copy of it that a schema change is building."""

    id: int
    name: str
    model: str
    columns: list[Column]


def indexes(table: Table) -> list[Index]:
    found = [Index(table.base_index_id, table.name, table.model, table.columns)]
    for view in table.views:
        model = "AGGREGATE" if view.is_aggregated else table.model
        found.append(Index(view.id, view.name, model, view.columns))
    if table.changes:
        shadows = {change.old: change.shadow for change in table.changes}
        columns = [shadows.get(column, column) for column in table.columns]
        found.append(Index(table.changes[0].id, SHADOW_PREFIX + table.name, table.model, columns))
    return found


def table_view(table: Table) -> dict[str, Any]:
    metas = [
        {
            "indexId": index.id,
            "keysType": KEYS_TYPES[index.model],
            "columns": [_column_view(index.model, column) for column in index.columns],
        }
        for index in indexes(table)
    ]
    return {
        "id": table.id,
        "name": table.name,
        "tableType": "OLAP",
        "keysType": KEYS_TYPES[table.model],
        "comment": table.comment,
        "createTime": table.created,
        "columns": [_column_view(table.model, column) for column in table.full_schema],
        # The server's order is that of a hash table, so the base index need not be the first.
        "indexMetas": metas[::-1],
        "baseIndexId": table.base_index_id,
        "maxColUniqueId": max(column.unique_id for column in table.full_schema),
        "properties": table.properties,
    }


def shown_default(column: Column) -> str | None:
    return column.added_at or declared_default(column)


def declared_default(column: Column) -> str | None:
    call = _default_call(column)
    return "CURRENT_TIMESTAMP" if call in _PLAIN_NOW else call or _literal_default(column)


def shown_columns(columns: list[Column], settings: Settings) -> list[Column]:
    hides = settings.hides_partition_columns
    return [each for each in columns if not (hides and each.name.startswith(PARTITION_PREFIX))]


def information_rows(table: Table, settings: Settings) -> list[Row]:
    """Older servers fill in no default, nullability or generation expression."""
    rows: list[Row] = []
    old = settings.old_information_schema
    for position, column in enumerate(shown_columns(table.columns, settings), 1):
        kind = column.type.kind
        as_mysql = {
            "BOOLEAN": ("tinyint", "tinyint(1)"),
            "LARGEINT": ("bigint unsigned", "bigint(20) unsigned"),
        }
        data_type, column_type = as_mysql.get(kind, (kind.lower(), str(column.type)))
        precision = _precision(column.type)
        scale = precision if kind in FLOATS else column.type.scale if precision else None
        rows.append(
            (
                None if old else "def",
                table.database,
                table.name,
                column.name,
                position,
                None if old else shown_default(column),
                "YES" if column.nullable and not old else "NO",
                data_type,
                column.type.length if kind in STRINGS else None,
                precision,
                scale,
                column_type,
                table.model[:3] if column.is_key else "",
                "",
                column.comment,
                None if old else column.generated_sql or None,
            )
        )
    return rows
