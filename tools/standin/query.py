"""SELECT from one table. It runs in Python, because SQLite's types are not the server's."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import tzinfo

from . import sqltypes
from .catalog import PARTITION_PREFIX
from .errors import SqlError
from .expressions import Compiler, Expression, Row, slot
from .lexer import Tokens
from .scalars import EXACT
from .sqltypes import BIGINT, BOOLEAN, DOUBLE, NESTED, SKETCHES, SqlType, Value
from .syntax import Node, column, parse_expression
from .unparse import to_sql

_SET_COUNTS = ("bitmap_union_count", "hll_union_agg")
_SET_UNIONS = ("bitmap_union", "hll_union")
AGGREGATES = ("count", "sum", "min", "max", "avg", *_SET_COUNTS, *_SET_UNIONS)
_STAR = Node("*")


class Select:
    def __init__(self, tokens: Tokens) -> None:
        def expression() -> Node:
            return parse_expression(tokens)

        def ordering() -> tuple[Node, bool]:
            return expression(), tokens.accept("ASC", "DESC") == "DESC"

        tokens.expect("SELECT")
        self._distinct = bool(tokens.accept("DISTINCT"))
        self.items = tokens.separated(lambda: _select_item(tokens))
        self.source: list[str] = []
        self.reads_view = False
        if tokens.accept("FROM"):
            self.source = [tokens.name()]
            while tokens.accept("."):
                self.source.append(tokens.name())
            self.reads_view = bool(tokens.accept("[ _SYNC_MV_ ]"))
            if tokens.accept("AS") or tokens.at_name():
                tokens.name()
        self.where = expression() if tokens.accept("WHERE") else None
        self.groups = tokens.separated(expression) if tokens.accept("GROUP BY") else []
        self._having = expression() if tokens.accept("HAVING") else None
        self._order = tokens.separated(ordering) if tokens.accept("ORDER BY") else []
        self._window = slice(None)
        if tokens.accept("LIMIT"):
            offset, count = 0, tokens.integer()
            if tokens.accept(","):
                offset, count = count, tokens.integer()
            elif tokens.accept("OFFSET"):
                offset = tokens.integer()
            self._window = slice(offset, offset + count)

    def bind(self, names: Sequence[str]) -> set[str]:
        """Expand `*`, aliases and ordinals; return the columns that are needed, in lower case."""
        everything = [
            (name, column(name)) for name in names if not name.startswith(PARTITION_PREFIX)
        ]
        self.items = [
            each for item in self.items for each in (everything if item[1] is _STAR else [item])
        ]
        aliases = {column(name): node for name, node in self.items}

        def resolved(node: Node, top: bool = True) -> Node:
            if top and node.op == "literal" and node.type == BIGINT:
                if not 1 <= node.value <= len(self.items):
                    raise SqlError(f"position {node.value} is not in select list")
                return self.items[int(node.value) - 1][1]
            if node in aliases or node.op in AGGREGATES:
                return aliases.get(node, node)
            arguments = tuple(resolved(each, top=False) for each in node.args)
            return replace(node, args=arguments)

        self.groups = [resolved(node) for node in self.groups]
        self._having = self._having and resolved(self._having, top=False)
        self._order = [(resolved(node), descending) for node, descending in self._order]
        return self.column_names()

    def nodes(self) -> list[Node]:
        return [*self._results(), *self.groups, *filter(None, [self.where])]

    def column_names(self) -> set[str]:
        return {name for node in self.nodes() for name in node.column_names()}

    def rewrite(self, change: Callable[[Node], Node]) -> None:
        self.items = [(name, change(node)) for name, node in self.items]
        self.groups = list(map(change, self.groups))
        self.where = self.where and change(self.where)
        self._having = self._having and change(self._having)
        self._order = [(change(node), descending) for node, descending in self._order]

    def _results(self) -> list[Node]:
        nodes = [node for _, node in self.items] + [node for node, _ in self._order]
        return nodes + ([self._having] if self._having else [])

    def run(
        self, fields: Sequence[tuple[str, SqlType]], rows: list[Row], zone: tzinfo | None
    ) -> tuple[list[tuple[str, SqlType]], list[Row]]:
        compiler = Compiler.over(fields, zone)
        if self.where:
            rows = list(filter(compiler.compile(self.where).cast(BOOLEAN).evaluate, rows))
        calls = {n: None for top in self._results() for n in top.walk() if n.op in AGGREGATES}
        if calls or self.groups:
            known, rows = self._group(compiler, list(calls), rows)
            compiler = Compiler(known, zone)
        if self._having:
            rows = list(filter(compiler.compile(self._having).cast(BOOLEAN).evaluate, rows))
        for node, descending in reversed(self._order):
            rows.sort(key=_nulls_first(_comparable(compiler.compile(node))), reverse=descending)
        outputs = [compiler.compile(node) for _, node in self.items]
        if not self._distinct:
            rows = rows[self._window]
        rows = [[output.evaluate(row) for output in outputs] for row in rows]
        if self._distinct:
            rows = list({repr(row): row for row in rows}.values())[self._window]
        return [(name, output.type) for (name, _), output in zip(self.items, outputs)], rows

    def _group(
        self, compiler: Compiler, calls: list[Node], rows: list[Row]
    ) -> tuple[dict[Node, Expression], list[Row]]:
        keys = [_comparable(compiler.compile(node)) for node in self.groups]
        groups: dict[tuple[Value, ...], list[Row]] = {} if keys else {(): rows}
        for key, row in zip(zip(*(map(each.evaluate, rows) for each in keys)), rows):
            groups.setdefault(key, []).append(row)
        aggregates = [_aggregate(call, compiler) for call in calls]
        types = [key.type for key in keys] + [kind for kind, _ in aggregates]
        known = {node: slot(i, types[i]) for i, node in enumerate(self.groups + calls)}
        return known, [
            [*key, *(fold(members) for _, fold in aggregates)] for key, members in groups.items()
        ]


def _select_item(tokens: Tokens) -> tuple[str, Node]:
    if tokens.accept("*"):
        return "*", _STAR
    node = parse_expression(tokens)
    name = to_sql(node, str)
    if tokens.accept("AS") or tokens.at_name():
        name = tokens.string() if tokens.peek().kind == "string" else tokens.name()
    return name, node


def _comparable(expression: Expression) -> Expression:
    if expression.type.kind in (*NESTED, *SKETCHES, "JSON"):
        raise SqlError(f"cannot group, order or compare by {expression.type}")
    return expression


def _nulls_first(expression: Expression) -> Callable[[Row], tuple[bool, Value]]:
    return lambda row: ((value := expression.evaluate(row)) is not None, value)


def _aggregate(call: Node, compiler: Compiler) -> tuple[SqlType, Callable[[list[Row]], Value]]:
    if call.op == "count" and not call.args:
        return BIGINT, len
    if len(call.args) != 1:
        raise SqlError(f"{call.op} takes one argument")
    argument = compiler.compile(call.args[0])
    if call.op in ("sum", "avg") and argument.type.kind not in sqltypes.EXACT_NUMBERS:
        argument = argument.cast(DOUBLE)
    if call.value or call.op in ("min", "max"):
        _comparable(argument)
    result, fold = _fold(call.op, argument.type)
    on_empty = 0 if call.op in ("count", *_SET_COUNTS) else None

    def aggregate(rows: list[Row]) -> Value:
        values = [value for value in map(argument.evaluate, rows) if value is not None]
        return fold(list(set(values)) if call.value else values) if values else on_empty

    return result, aggregate


def _fold(name: str, kind: SqlType) -> tuple[SqlType, Callable[[list[Value]], Value]]:
    if name == "count":
        return BIGINT, len
    if name in ("min", "max"):
        return kind, min if name == "min" else max
    if name == "avg":
        return DOUBLE, lambda values: sum(map(float, values)) / len(values)
    if name == "sum" and kind.kind == "DECIMAL":
        wide = sqltypes.decimal_type(max(38, kind.storage_precision), kind.scale)
        return wide, lambda values: functools.reduce(EXACT.add, values)
    if name == "sum":
        return kind if kind.kind in ("DOUBLE", "LARGEINT") else BIGINT, sum
    if not name.startswith(kind.kind.lower()):
        raise SqlError(f"No matching function with signature: {name}({kind}).")
    if name in _SET_UNIONS:
        return kind, lambda values: frozenset().union(*values)
    return BIGINT, lambda values: len(frozenset().union(*values))
