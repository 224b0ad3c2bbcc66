"""Expressions as the FE prints them in messages and in SHOW CREATE TABLE."""

from __future__ import annotations

from collections.abc import Callable

from .syntax import Node

_OPERATORS = ("+", "-", "*", "/", "%", "div", "=", "!=", "<", "<=", ">", ">=", "<=>", "and", "or")


def to_sql(node: Node, name: Callable[[str], str] = "`{}`".format) -> str:
    """`name` prints the name of a column."""

    def operand(child: Node) -> str:
        text = to_sql(child, name)
        return text if child.op in ("column", "literal") else f"({text})"

    if node.op == "column":
        return name(node.spelling)
    if node.spelling:
        return node.spelling
    if node.op == "literal":
        return _literal(node)
    if node.op == "cast":
        return f"CAST({operand(node.args[0])} AS {node.type.shouted})"
    if node.op in _OPERATORS:
        return f" {node.op.upper()} ".join(map(operand, node.args))
    if node.op == "[]":
        return "[" + ",".join(to_sql(each, name) for each in node.args) + "]"
    if node.op == "{}":
        pairs = zip(node.args[::2], node.args[1::2])
        return "map{" + ",".join(f"{to_sql(k, name)}:{to_sql(v, name)}" for k, v in pairs) + "}"
    if node.op == "count" and not node.args:
        return "count(*)"
    arguments = ", ".join(to_sql(each, name) for each in node.args)
    return f"{node.op}({'DISTINCT ' if node.value else ''}{arguments})"


def _literal(node: Node) -> str:
    if node.value is None:
        return "NULL"
    if node.type.kind == "BOOLEAN":
        return "TRUE" if node.value else "FALSE"
    if node.type.kind == "VARCHAR":
        return "'" + str(node.value).replace("\\", "\\\\").replace("'", "\\'") + "'"
    return str(node.value)
