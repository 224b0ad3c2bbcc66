"""Synchronous materialized views.

A view's own columns are stored beside the base table's, a value for each row, and are aggregated
when the view is read. So a view holds what loads computed for it, right or wrong.
"""

from __future__ import annotations

from dataclasses import replace
from datetime import tzinfo
from functools import partial

from .catalog import Column, Table, View
from .errors import SqlError
from .expressions import Compiler, Row
from .merge import aggregate, derivation
from .query import AGGREGATES, Select
from .sqltypes import BIGINT, DOUBLE, MAX_LENGTH, NESTED, SKETCHES, VARCHAR, SqlType
from .store import Store
from .syntax import Node, column
from .unparse import to_sql

_AGGREGATES = ("sum", "min", "max", "count", "bitmap_union", "hll_union")
_SUM_TYPES = {"TINYINT": BIGINT, "SMALLINT": BIGINT, "INT": BIGINT, "FLOAT": DOUBLE}
_SORT_KEYS = 3
_ZERO, _ONE = (Node("literal", value=number, type=BIGINT) for number in (0, 1))


def create_view(name: str, select: Select, table: Table, store: Store, zone: tzinfo | None) -> None:
    if table.model == "PRIMARY":
        raise SqlError(
            f"Do not support create materialized view on primary key table[{table.name}]"
        )
    if select.where:
        raise SqlError("the stand-in does not model a view with WHERE")
    columns = [_column(table, alias, node) for alias, node in select.items]
    is_aggregated = bool(select.groups) or any(each.aggregation for each in columns)
    for position, each in enumerate(columns):
        each.is_key = not each.aggregation and (is_aggregated or _is_sort_key(columns, position))
    stored = {each.name.lower(): each for each in table.full_schema}
    # Views that define a column of the same name share it.
    columns = [stored.get(c.name.lower(), c) if c.definition else c for c in columns]
    added = [each for each in columns if each.name.lower() not in stored]
    rewrites = {}
    for (_, node), each in zip(select.items, columns):
        read = column(each.name)
        read = Node(each.aggregation.lower(), (read,)) if each.aggregation else read
        rewrites[node] = Node("coalesce", (read, _ZERO)) if node.op == "count" else read
    derivations = [derivation(table, each, zone) for each in added]
    rows = store.scan(table, table.full_schema)
    before = table.full_schema
    for each in added:
        each.unique_id = next(table.column_ids)
        store.add_column(table, each, None)
    table.views.append(View(name, columns, is_aggregated, rewrites))
    store.replace(table, before + added, [[*row, *(f(row) for f in derivations)] for row in rows])


def drop_view(table: Table, view: View, store: Store) -> None:
    before = table.full_schema
    table.views.remove(view)
    for each in before:
        if each not in table.full_schema:
            store.drop_column(table, each)


def read_view(table: Table, view: View, store: Store) -> list[Row]:
    rows = store.scan(table, view.columns)
    if not view.is_aggregated:
        return rows
    groups: dict[Row, Row] = {}
    for row in rows:
        key = tuple(value for value, each in zip(row, view.columns) if not each.aggregation)
        groups[key] = list(map(aggregate, view.columns, groups[key], row)) if key in groups else row
    return list(groups.values())


def answer_from_view(select: Select, table: Table) -> set[str]:
    """Point a query at the first view that has all it needs; return the columns that it reads."""
    has_aggregate = any(each.op in AGGREGATES for node in select.nodes() for each in node.walk())
    for view in table.views:
        if view.is_aggregated and not (has_aggregate or select.groups):
            continue
        if all(_is_covered(node, view) for node in select.nodes()):
            select.rewrite(partial(_rewritten, view))
            break
    return select.column_names()


def _is_covered(node: Node, view: View) -> bool:
    if node in view.rewrites:
        return True
    if node.op == "column" or (view.is_aggregated and node.op in AGGREGATES):
        return False
    return all(_is_covered(each, view) for each in node.args)


def _rewritten(view: View, node: Node) -> Node:
    arguments = tuple(_rewritten(view, each) for each in node.args)
    return view.rewrites.get(node) or replace(node, args=arguments)


def _is_sort_key(columns: list[Column], position: int) -> bool:
    kinds = [each.type.kind for each in columns[: position + 1]]
    unsortable = {"FLOAT", "DOUBLE", "JSON", "VARBINARY", *NESTED, *SKETCHES}
    return position < _SORT_KEYS and "VARCHAR" not in kinds[:-1] and not unsortable & set(kinds)


def _column(table: Table, alias: str, node: Node) -> Column:
    if node.op == "column":
        return replace(table.column(node.value), aggregation="")
    function = node.op if node.op in _AGGREGATES else ""
    definition = node.args[0] if function else node
    subject = definition.args[0] if definition.op in ("to_bitmap", "hll_hash") else definition
    if function and subject.op == "column":
        alias = f"{function}_{table.column(subject.value).name}"
    elif "(" in alias:
        raise SqlError("Create materialized view non-slot ref expression should have an alias")
    if function == "count":
        spelling = f"CASE WHEN {to_sql(definition)} IS NULL THEN 0 ELSE 1 END"
        definition = Node("if", (Node("isnull", (definition,)), _ZERO, _ONE), spelling=spelling)
    kind = Compiler.over([(c.name, c.type) for c in table.columns], None).compile(definition).type
    if function == "sum":
        kind = _SUM_TYPES.get(kind.kind, kind)
    return Column(
        f"mv_{alias}",
        SqlType("VARCHAR", MAX_LENGTH) if kind == VARCHAR else kind,
        nullable=function != "count",
        aggregation=function.replace("count", "sum").upper(),
        definition=definition,
    )
