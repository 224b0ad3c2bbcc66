"""A table as SHOW CREATE TABLE prints it."""

from __future__ import annotations

import json

from .catalog import Column, Table
from .schema_views import shown_columns, shown_default
from .settings import Settings
from .unparse import to_sql


def create_statement(table: Table, settings: Settings) -> str:
    columns = (f"  {_column(table, each)}" for each in shown_columns(table.columns, settings))
    lines = [f"CREATE TABLE `{table.name}` (", ",\n".join(columns), ") ENGINE=OLAP "]
    lines.append(f"{table.model} KEY({_names(table.keys)})")
    if table.comment:
        lines.append(f"COMMENT {_quoted(table.comment)}")
    lines += _partitioning(table)
    spread = f"HASH({_names(table.distribution)})" if table.distribution else "RANDOM"
    lines.append(f"DISTRIBUTED BY {spread}" + (f" BUCKETS {table.buckets} " * (table.buckets > 0)))
    pairs = (f'"{name}" = "{value}"' for name, value in sorted(properties(table).items()))
    return "\n".join([*lines, "PROPERTIES (", ",\n".join(pairs), ");"])


def properties(table: Table) -> dict[str, str]:
    defaults = {"compression": "LZ4", "fast_schema_evolution": "true"}
    defaults.update(replicated_storage="true", replication_num="3")
    if table.model == "PRIMARY":
        defaults["enable_persistent_index"] = "true"
    return {**defaults, **table.properties}


def _names(columns: list[Column]) -> str:
    return ", ".join(f"`{column.name}`" for column in columns)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _column(table: Table, column: Column) -> str:
    words = [f"`{column.name}`", str(column.type), column.aggregation]
    words.append("NULL" if column.nullable else "NOT NULL")
    if column.auto_increment:
        words.append("AUTO_INCREMENT")
    elif column.default_call:
        call = shown_default(column)
        words.append(f"DEFAULT {call}" if column.default_call.op == "now" else f"DEFAULT ({call})")
    elif column.default is not None:
        words.append(f"DEFAULT {_quoted(column.default)}")
    elif column.generated:
        # A primary-key table is printed by other code, which does not quote names.
        words.append(f"AS {to_sql(column.generated, '' if table.model == 'PRIMARY' else '`')}")
    return " ".join([*filter(None, words), f"COMMENT {_quoted(column.comment)}"])


def _partitioning(table: Table) -> list[str]:
    if table.partition_expressions:
        return ["PARTITION BY " + ",".join(to_sql(n, "") for n in table.partition_expressions)]
    if table.partition_column is None:
        return []
    ranges = (
        f'PARTITION {each.name} VALUES [("{each.low}"), ("{each.high}"))'
        for each in table.partitions
    )
    return [f"PARTITION BY RANGE(`{table.partition_column.name}`)", "(" + ",\n".join(ranges) + ")"]
