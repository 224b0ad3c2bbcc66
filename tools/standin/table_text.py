"""A table as SHOW CREATE TABLE prints it."""

from __future__ import annotations

import json

from .casts import caster
from .catalog import PARTITION_PREFIX, Column, Table
from .schema_views import declared_default, shown_columns
from .settings import Settings
from .sqltypes import INTEGER_BITS, VARCHAR
from .unparse import to_sql


def create_statement(table: Table, settings: Settings) -> str:
    columns = (
        f"  {_column(table, each, settings)}" for each in shown_columns(table.columns, settings)
    )
    lines = [f"CREATE TABLE `{table.name}` (", ",\n".join(columns), ") ENGINE=OLAP "]
    lines.append(f"{table.model} KEY({_names(table.keys)})")
    if table.comment:
        lines.append(f"COMMENT {_quoted(table.comment)}")
    lines += _partitioning(table, settings)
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


def _column(table: Table, column: Column, settings: Settings) -> str:
    words = [f"`{column.name}`", str(column.type), column.aggregation]
    words.append("NULL" if column.nullable else "NOT NULL")
    if column.auto_increment:
        words.append("AUTO_INCREMENT")
    elif column.default_call:
        call = declared_default(column)
        is_bare = column.has_nested_default or column.default_call.op in (
            "now",
            "current_timestamp",
        )
        words.append(f"DEFAULT {call}" if is_bare else f"DEFAULT ({call})")
    elif column.default is not None:
        words.append(f"DEFAULT {_quoted(column.default)}")
    elif column.generated:
        # A primary-key table is printed by other code, which does not quote names.
        is_bare = table.model == "PRIMARY" and settings.is_since("3.5.0")
        words.append(f"AS {to_sql(column.generated, str) if is_bare else to_sql(column.generated)}")
    return " ".join([*filter(None, words), f"COMMENT {_quoted(column.comment)}"])


def _partitioning(table: Table, settings: Settings) -> list[str]:
    nodes, column = table.partition_expressions, table.partition_column
    hidden = {c.generated: c.name for c in table.columns if c.name.startswith(PARTITION_PREFIX)}
    if nodes and not hidden and nodes[0].op != "column":
        return [f"PARTITION BY {to_sql(nodes[0], str)}"]
    if nodes:
        names = (
            to_sql(node, str)
            if node in hidden and settings.hides_partition_columns
            else f"`{hidden.get(node, node.spelling)}`"
            for node in nodes
        )
        return [f"PARTITION BY ({','.join(names)})"]
    if column is None:
        return []
    if any(each.values for each in table.partitions):
        # The server escapes nothing here, and quotes NULL too.
        lists = (
            f"  PARTITION {each.name} VALUES IN ("
            + ", ".join(f"'{'NULL' if value is None else value}'" for value in each.values or [])
            + ")"
            for each in table.partitions
        )
        return [f"PARTITION BY LIST(`{column.name}`)(", ",\n".join(lists), ")"]
    bits = INTEGER_BITS.get(column.type.kind)
    lowest = -(1 << bits - 1) if bits else caster(VARCHAR, column.type)("0000-01-01")
    ranges = (
        f'PARTITION {each.name} VALUES [("{lowest if each.low is None else each.low}"), '
        + ("(MAXVALUE))" if each.high is None else f'("{each.high}"))')
        for each in table.partitions
    )
    return [f"PARTITION BY RANGE(`{column.name}`)", "(" + ",\n".join(ranges) + ")"]
