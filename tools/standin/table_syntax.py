"""The body of CREATE TABLE, with the checks that the server makes on it."""

from __future__ import annotations

import re

from .catalog import SHADOW_PREFIX, Column, Table
from .errors import SqlError
from .expressions import Compiler
from .lexer import Tokens
from .partition_syntax import add_dynamic_partitions, parse_expressions, parse_ranges
from .settings import Settings
from .sqltypes import (
    DATES,
    FLOATS,
    INTEGER_BITS,
    NESTED,
    SKETCHES,
    STRINGS,
    parse_type,
)
from .syntax import parse_expression

_AGGREGATIONS = ("SUM", "MIN", "MAX", "REPLACE", "REPLACE_IF_NOT_NULL", "BITMAP_UNION", "HLL_UNION")
_NEVER_KEYS = (*FLOATS, *NESTED, *SKETCHES, "JSON", "VARBINARY")
_PRIMARY_KEYS = ("BOOLEAN", "VARCHAR", *INTEGER_BITS, *DATES)


def parse_column(tokens: Tokens) -> Column:
    column = Column(tokens.name(), parse_type(tokens))
    is_reserved = column.name.lower() in ("__op", "__row") or column.name.startswith(SHADOW_PREFIX)
    if is_reserved or not re.fullmatch(r"[^\0=<>!*]{1,1024}", column.name):
        raise SqlError(f"Incorrect column name '{column.name}'")
    column.aggregation = tokens.accept(*_AGGREGATIONS)
    nullability = tokens.accept("NULL", "NOT NULL")
    if tokens.accept("DEFAULT"):
        _parse_default(tokens, column)
    elif tokens.accept("AUTO_INCREMENT"):
        if column.type.kind != "BIGINT" or nullability == "NULL":
            raise SqlError("The AUTO_INCREMENT column must be BIGINT NOT NULL")
        column.auto_increment = True
    elif tokens.accept("AS"):
        first = tokens.peek()
        column.generated = parse_expression(tokens)
        column.generated_sql = tokens.text_since(first)
    column.nullable = nullability != "NOT NULL" and not column.auto_increment
    if tokens.accept("COMMENT"):
        column.comment = tokens.string()
    return column


def _parse_default(tokens: Tokens, column: Column) -> None:
    if tokens.accept("NULL"):
        return
    if any(map(tokens.at, ("[", "MAP {", "ROW ("))):
        column.default_call = parse_expression(tokens)
    elif tokens.at("CURRENT_TIMESTAMP") or tokens.at("("):
        call = parse_expression(tokens)
        if call.op not in ("now", "current_timestamp", "uuid", "uuid_numeric"):
            raise SqlError(f"Default expr for function {call.op} is not supported")
        column.default_call = call
    else:
        column.default = tokens.string()
    if column.default_expression(None).evaluate(()) is None:
        raise SqlError(f"Invalid default value for '{column.name}'")


def parse_properties(tokens: Tokens) -> dict[str, str]:
    def pair() -> tuple[str, str]:
        name = tokens.string()
        tokens.expect("=")
        return name, tokens.string()

    return dict(tokens.parenthesized(pair)) if tokens.accept("PROPERTIES") else {}


def parse_table(tokens: Tokens, database: str, name: str, settings: Settings) -> Table:
    items = tokens.parenthesized(lambda: _column_or_index(tokens))
    table = Table(database, name, [item for item in items if item])

    def columns() -> list[Column]:
        return tokens.parenthesized(lambda: table.column(tokens.name()))

    if tokens.accept("ENGINE"):
        tokens.expect("= OLAP")
    model = tokens.accept("DUPLICATE KEY", "PRIMARY KEY", "UNIQUE KEY", "AGGREGATE KEY")
    _set_keys(table, model.partition(" ")[0], columns() if model else [])
    if tokens.accept("COMMENT"):
        table.comment = tokens.string()
    if tokens.accept("PARTITION BY RANGE", "PARTITION BY LIST"):
        parse_ranges(tokens, table, columns())
    elif tokens.accept("PARTITION BY"):
        parse_expressions(tokens, table, settings)
    hashed = table.distribution = columns() if tokens.accept("DISTRIBUTED BY HASH") else []
    if (hashed or tokens.accept("DISTRIBUTED BY RANDOM")) and tokens.accept("BUCKETS"):
        table.buckets = tokens.integer()
    if table.model != "DUPLICATE" and not all(column.is_key for column in hashed):
        raise SqlError("Distribution column is not key column")
    if tokens.accept("ORDER BY"):
        columns()
    table.properties = parse_properties(tokens)
    replicas = table.properties.get("replication_num", str(settings.default_replication_num))
    if not replicas.isdigit() or int(replicas) > settings.backend_count:
        raise SqlError(
            "Table replication num should be less than of equal to the number of available BE "
            "nodes. You can change this default by setting the replication_num table properties"
        )
    if "dynamic_partition.time_unit" in table.properties:
        add_dynamic_partitions(table)
    for column in table.columns:
        column.unique_id = next(table.column_ids)
        check_column(table, column)
        has_precision = column.default_call and column.default_call.args
        needed = "4.1.0" if column.has_nested_default else "3.5.0" if has_precision else "3.3.15"
        if not settings.is_since(needed):
            raise SqlError(f"Getting syntax error. The DEFAULT of '{column.name}' needs {needed}.")
    return table


def _column_or_index(tokens: Tokens) -> Column | None:
    if not tokens.accept("INDEX"):
        return parse_column(tokens)
    tokens.name()
    tokens.parenthesized(tokens.name)
    tokens.accept("USING BITMAP")
    if tokens.accept("COMMENT"):
        tokens.string()
    return None


def _set_keys(table: Table, model: str, keys: list[Column]) -> None:
    if not model and any(column.aggregation for column in table.columns):
        model, keys = "AGGREGATE", [column for column in table.columns if not column.aggregation]
    elif not model:
        model, keys = "DUPLICATE", table.columns[:1]
        for previous, column in zip(table.columns, table.columns[1:3]):
            if previous.type.kind in STRINGS or column.type.kind in _NEVER_KEYS or column.generated:
                break
            keys.append(column)
    if keys != table.columns[: len(keys)]:
        raise SqlError("Key columns must be the first few columns of the schema, in its order")
    table.model = model
    for column in keys:
        kind = column.type.kind
        if kind in _NEVER_KEYS or (model == "PRIMARY" and kind not in _PRIMARY_KEYS):
            raise SqlError(f"Invalid data type of key column '{column.name}': '{column.type}'")
        column.is_key = True
        column.nullable &= model != "PRIMARY"


def check_column(table: Table, column: Column) -> None:
    if table.find(column.name) not in (None, column):
        raise SqlError(f"Duplicate column name '{column.name}'")
    needs_function = table.model == "AGGREGATE" and not column.is_key and not column.generated
    if bool(column.aggregation) != needs_function:
        raise SqlError(
            f"column '{column.name}': every value column of an aggregate table needs an "
            "aggregate function, and no other column may have one"
        )
    if column.generated:
        plain = [(other.name, other.type) for other in table.columns if not other.generated]
        Compiler.over(plain, None).compile(column.generated).cast(column.type)
