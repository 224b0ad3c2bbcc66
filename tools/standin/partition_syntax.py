"""The PARTITION BY clause."""

from __future__ import annotations

from datetime import datetime, timedelta, timezone

from .casts import caster
from .catalog import PARTITION_PREFIX, Column, Partition, Table
from .errors import SqlError
from .expressions import Compiler
from .lexer import Tokens
from .settings import Settings
from .sqltypes import DATES, INTEGER_BITS, MAX_LENGTH, STRINGS, VARCHAR, SqlType, Value
from .syntax import column, parse_expression
from .unparse import to_sql


def _listed_column(tokens: Tokens, table: Table) -> Column:
    listed = table.column(tokens.name())
    if listed.type.kind not in ("BOOLEAN", *INTEGER_BITS, *DATES, *STRINGS):
        raise SqlError(f"Invalid partition column '{listed.name}': invalid data type {listed.type}")
    if table.model != "DUPLICATE" and not listed.is_key:
        raise SqlError("unique table's partition column must be key column")
    return listed


def parse_expressions(tokens: Tokens, table: Table, settings: Settings) -> None:
    """Partitions are made on demand. Most expressions get a hidden generated column."""
    if tokens.at("("):
        nodes = tokens.parenthesized(lambda: column(_listed_column(tokens, table).name))
    else:
        nodes = tokens.separated(lambda: parse_expression(tokens))
    table.partition_expressions = nodes
    compiler = Compiler.over([(each.name, each.type) for each in table.columns], None)
    types = [compiler.compile(node).type for node in nodes]
    is_simple = all(each.op in ("column", "literal") for each in nodes[0].args)
    if len(nodes) == 1 and nodes[0].op in ("date_trunc", "time_slice") and is_simple:
        return
    calls = [(node, kind) for node, kind in zip(nodes, types) if node.op != "column"]
    if calls and settings.no_generated_partitions:
        raise SqlError("Unsupported expression in PARTITION BY")
    for number, (node, kind) in enumerate(calls):
        kind = SqlType("VARCHAR", MAX_LENGTH) if kind == VARCHAR else kind
        hidden = Column(f"{PARTITION_PREFIX}{number}", kind, generated=node)
        hidden.generated_sql = to_sql(node)
        table.columns.append(hidden)


def parse_ranges(tokens: Tokens, table: Table, columns: list[Column]) -> None:
    if len(columns) != 1:
        raise SqlError("the stand-in takes ranges and lists over one column only")
    table.partition_column = columns[0]

    def partition() -> None:
        if tokens.expect("PARTITION", "START") == "PARTITION":
            table.partitions.append(parse_partition(tokens, table))
            return
        # Only the ends of a batch of partitions decide whether a row has a home.
        low, _, high = _bound(tokens, table), tokens.expect("END"), _bound(tokens, table)
        tokens.expect("EVERY (")
        tokens.accept("INTERVAL")
        tokens.integer()
        tokens.accept("HOUR", "DAY", "WEEK", "MONTH", "YEAR")
        tokens.expect(")")
        table.partitions.append(Partition(f"p{len(table.partitions)}", low, high))

    if not tokens.accept("( )"):
        tokens.parenthesized(partition)


def add_dynamic_partitions(table: Table) -> None:
    """One range stands for those that the server makes ahead, from the current period on."""
    properties = table.properties
    if properties.get("dynamic_partition.enable", "true").lower() != "true":
        return
    days = {"DAY": 1, "WEEK": 7, "MONTH": 28, "YEAR": 365}
    unit = properties["dynamic_partition.time_unit"].upper()
    ahead = properties.get("dynamic_partition.end", "")
    column = table.partition_column
    if column is None or column.type.kind not in DATES or unit not in days or not ahead.isdigit():
        raise SqlError("the stand-in takes dynamic partitions by days or more, with an end")
    today = datetime.now(timezone.utc).date()
    # A day's margin, since the server's zone may be on another date.
    ends = (today - timedelta(1), today + timedelta(days[unit] * int(ahead) + 1))
    low, high = (caster(VARCHAR, column.type)(str(end)) for end in ends)
    table.partitions.append(Partition("dynamic", low, high))


def _bound(tokens: Tokens, table: Table) -> Value:
    if tokens.accept("MAXVALUE", "( MAXVALUE )"):
        return None
    assert table.partition_column is not None
    bound_type = table.partition_column.type
    value = caster(VARCHAR, bound_type)(tokens.parenthesized(tokens.string)[0])
    if value is None:
        raise SqlError(f"invalid partition bound for {bound_type}")
    return value


def _listed_value(tokens: Tokens, table: Table) -> Value:
    assert table.partition_column is not None
    if tokens.accept("NULL"):
        return None
    return caster(VARCHAR, table.partition_column.type)(tokens.string())


def parse_partition(tokens: Tokens, table: Table) -> Partition:
    name = tokens.name()
    if tokens.accept("VALUES IN"):
        values = tokens.parenthesized(lambda: _listed_value(tokens, table))
        return Partition(name, None, None, values=values)
    if tokens.expect("VALUES LESS THAN", "VALUES [") == "VALUES [":
        low, _, high = _bound(tokens, table), tokens.expect(","), _bound(tokens, table)
        tokens.expect(")")
        return Partition(name, low, high)
    high = _bound(tokens, table)
    ends = [each.high for each in table.partitions if each.high is not None]
    below = [end for end in ends if high is None or end < high]
    return Partition(name, max(below, default=None), high)
