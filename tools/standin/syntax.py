"""The grammar of SQL expressions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal

from . import sqltypes
from .lexer import Tokens
from .sqltypes import SqlType, Value, parse_type


@dataclass(frozen=True)
class Node:
    """`op` is "literal", "column", "cast", or an operator or function in lower case."""

    op: str
    args: tuple[Node, ...] = ()
    value: Value = None
    type: SqlType = sqltypes.NULL
    # A column's name in its own case, or the text of a construct that the parser has rewritten.
    spelling: str = field(default="", compare=False)

    def walk(self) -> Iterator[Node]:
        yield self
        for argument in self.args:
            yield from argument.walk()

    def column_names(self) -> set[str]:
        return {node.value for node in self.walk() if node.op == "column"}


def column(name: str) -> Node:
    return Node("column", value=name.lower(), spelling=name)


def parse_expression(tokens: Tokens) -> Node:
    return _chain(tokens, _conjunction, "OR", "||")


_SYNONYMS = {"||": "or", "&&": "and", "<>": "!=", "MOD": "%"}


def _chain(tokens: Tokens, operand: Callable[[Tokens], Node], *operators: str) -> Node:
    node = operand(tokens)
    while operator := tokens.accept(*operators):
        node = Node(_SYNONYMS.get(operator, operator.lower()), (node, operand(tokens)))
    return node


def _conjunction(tokens: Tokens) -> Node:
    return _chain(tokens, _negation, "AND", "&&")


def _negation(tokens: Tokens) -> Node:
    if tokens.accept("NOT", "!"):
        return Node("not", (_negation(tokens),))
    first = tokens.peek()
    node = _chain(tokens, _sum, "=", "!=", "<>", "<=>", "<=", ">=", "<", ">")
    test = tokens.accept(
        "IS NULL", "IS NOT NULL", "IN", "NOT IN", "BETWEEN", "NOT BETWEEN", "LIKE", "NOT LIKE"
    )
    if test.endswith("NULL"):
        node = Node("isnull", (node,))
    elif test.endswith("IN"):
        choices = tokens.parenthesized(lambda: parse_expression(tokens))
        node = Node("or", tuple(Node("=", (node, choice)) for choice in choices))
    elif test.endswith("BETWEEN"):
        low = _sum(tokens)
        tokens.expect("AND")
        node = Node("and", (Node(">=", (node, low)), Node("<=", (node, _sum(tokens)))))
    elif test:
        node = Node("like", (node, _sum(tokens)))
    node = Node("not", (node,)) if "NOT" in test else node
    return replace(node, spelling=tokens.text_since(first)) if test else node


def _sum(tokens: Tokens) -> Node:
    return _chain(tokens, _product, "+", "-")


def _product(tokens: Tokens) -> Node:
    return _chain(tokens, _primary, "*", "/", "%", "DIV", "MOD")


def _number(text: str) -> Node:
    if "e" in text.lower() or len(text) > 76:
        return Node("literal", value=float(text), type=sqltypes.DOUBLE)
    if "." in text or abs(int(text)) >= 2**127:
        kind = sqltypes.decimal_type(len(text), len(text.partition(".")[2]))
        return Node("literal", value=Decimal(text), type=kind)
    fits = -(2**63) <= int(text) < 2**63
    return Node("literal", value=int(text), type=sqltypes.BIGINT if fits else sqltypes.LARGEINT)


def _primary(tokens: Tokens) -> Node:
    if tokens.accept("-"):
        if tokens.peek().kind == "number":
            return _number("-" + tokens.take().text)
        return Node("*", (_number("-1"), _primary(tokens)))
    if tokens.accept("+"):
        return _primary(tokens)
    if tokens.peek().kind == "number":
        return _number(tokens.take().text)
    if tokens.peek().kind == "string":
        return Node("literal", value=tokens.string(), type=sqltypes.VARCHAR)
    if tokens.accept("NULL"):
        return Node("literal")
    if truth := tokens.accept("TRUE", "FALSE"):
        return Node("literal", value=int(truth == "TRUE"), type=sqltypes.BOOLEAN)
    if tokens.accept("("):
        node = parse_expression(tokens)
        tokens.expect(")")
        return node
    if tokens.accept("["):
        return Node("[]", _items(tokens, "]"))
    if tokens.accept("MAP {"):
        return Node("{}", _items(tokens, "}"))
    first = tokens.peek()
    if tokens.accept("CASE"):
        return replace(_case(tokens), spelling=tokens.text_since(first))
    if tokens.accept("CAST ("):
        operand = parse_expression(tokens)
        tokens.expect("AS")
        node = Node("cast", (operand,), type=parse_type(tokens, default_length=0))
        tokens.expect(")")
        return node
    if tokens.peek().kind == "word" and tokens.peek(1).text == "(":
        return _call(tokens)
    if tokens.accept("CURRENT_TIMESTAMP"):
        return Node("current_timestamp")
    name = tokens.name()
    while tokens.accept("."):
        name = tokens.name()
    return column(name)


def _items(tokens: Tokens, end: str) -> tuple[Node, ...]:
    """The elements of an array, or the keys and values of a map in turn."""
    items: list[Node] = []
    while not tokens.accept(end):
        if items:
            tokens.expect(":" if end == "}" and len(items) % 2 else ",")
        items.append(parse_expression(tokens))
    return tuple(items)


def _call(tokens: Tokens) -> Node:
    name = tokens.take().text.lower()
    tokens.expect("(")
    if tokens.accept(")") or (name == "count" and tokens.accept("* )")):
        return Node(name)
    if name == "time_slice":
        return _time_slice(tokens)
    distinct = tokens.accept("DISTINCT")
    arguments = tokens.separated(lambda: parse_expression(tokens))
    tokens.expect(")")
    return Node(name, tuple(arguments), value=distinct or None)


def _time_slice(tokens: Tokens) -> Node:
    moment = parse_expression(tokens)
    tokens.expect(", INTERVAL")
    count = _number(str(tokens.integer()))
    unit = tokens.expect("SECOND", "MINUTE", "HOUR", "DAY", "WEEK", "MONTH", "YEAR")
    boundary = tokens.expect("FLOOR", "CEIL") if tokens.accept(",") else "FLOOR"
    tokens.expect(")")
    words = (
        Node("literal", value=word.lower(), type=sqltypes.VARCHAR) for word in (unit, boundary)
    )
    return Node("time_slice", (moment, count, *words))


def _case(tokens: Tokens) -> Node:
    subject = None if tokens.at("WHEN") else parse_expression(tokens)
    branches = []
    while tokens.accept("WHEN"):
        test = parse_expression(tokens)
        tokens.expect("THEN")
        branches.append((Node("=", (subject, test)) if subject else test, parse_expression(tokens)))
    node = parse_expression(tokens) if tokens.accept("ELSE") else Node("literal")
    tokens.expect("END")
    for test, result in reversed(branches):
        node = Node("if", (test, result, node))
    return node
