"""Expressions, type-checked once and turned into functions of a row."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from datetime import tzinfo
from typing import NamedTuple

from . import clock, sqltypes
from .casts import caster, unchanged
from .errors import AnalysisError, BadValueError, SqlError
from .functions import FUNCTIONS, Function
from .scalars import EXACT, parse_datetime, rescale
from .sqltypes import BOOLEAN, DATES, EXACT_NUMBERS, NUMBERS, STRINGS, VARCHAR, SqlType, Value
from .syntax import Node, column
from .time_functions import time_functions

Row = Sequence[Value]

NESTED_LITERALS = ("[]", "{}", "row")

_COMPARISONS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul}
_DECIMAL_ARITHMETIC = {"+": EXACT.add, "-": EXACT.subtract, "*": EXACT.multiply}
_SYNONYMS = {"current_timestamp": "now", "ifnull": "coalesce", "substring": "substr"}


class Expression(NamedTuple):
    type: SqlType
    evaluate: Callable[[Row], Value]
    # A load's plan learns from this which type a source field is wanted in.
    on_implicit_cast: Callable[[SqlType], None] | None = None

    def cast(self, target: SqlType, explicit: bool = False) -> Expression:
        if self.on_implicit_cast and not explicit:
            self.on_implicit_cast(target)
        convert, evaluate = caster(self.type, target), self.evaluate
        if convert is unchanged:
            return Expression(target, evaluate)
        return Expression(target, lambda row: convert(evaluate(row)))


def constant(value: Value, value_type: SqlType) -> Expression:
    return Expression(value_type, lambda row: value)


def slot(index: int, slot_type: SqlType) -> Expression:
    return Expression(slot_type, operator.itemgetter(index))


class Compiler:
    """`known` gives what the row already holds: its columns, or a group's keys and aggregates."""

    def __init__(
        self,
        known: Mapping[Node, Expression],
        zone: tzinfo | None,
        frontend_zone: tzinfo | None = None,
        folds_now: bool = False,
    ) -> None:
        """In a load, the FE works out calls on constants beforehand, in a zone of its own."""
        self._known = known
        frontend_zone = frontend_zone or zone
        # One statement sees one time.
        now = clock.now(frontend_zone if folds_now else zone)
        self._now = now.strftime("%Y-%m-%d %H:%M:%S.%f")
        self._functions = (*FUNCTIONS, *time_functions(zone))
        self._folded_functions = (*FUNCTIONS, *time_functions(frontend_zone))
        self._unfolded = ("column",) if folds_now else ("column", "now", "current_timestamp")

    @classmethod
    def over(cls, fields: Sequence[tuple[str, SqlType]], zone: tzinfo | None) -> Compiler:
        return cls({column(name): slot(i, kind) for i, (name, kind) in enumerate(fields)}, zone)

    def compile(self, node: Node) -> Expression:
        if node in self._known:
            return self._known[node]
        if node.op == "column":
            raise AnalysisError(f"Column '{node.spelling}' cannot be resolved")
        if node.op == "literal":
            return constant(node.value, node.type)
        name = _SYNONYMS.get(node.op, node.op)
        arguments = [self.compile(argument) for argument in node.args]
        if name == "cast":
            return arguments[0].cast(node.type, explicit=True)
        if name == "now" and len(arguments) <= 1:
            digits = node.args[0].value if arguments else 0
            if digits not in range(7):
                raise SqlError("precision of now() must be a constant from 0 to 6")
            return constant(parse_datetime(self._now[: 20 + digits]), sqltypes.DATETIME)
        if name in _COMPARISONS or name == "<=>":
            return _comparison(name, *arguments)
        if name in (*_ARITHMETIC, "/", "%", "div"):
            return _arithmetic(name, arguments)
        if name in NESTED_LITERALS:
            return _nested_literal(name, arguments)
        if special := _null_aware(name, arguments):
            return special
        is_folded = not any(each.op in self._unfolded for each in node.walk())
        functions = self._folded_functions if is_folded else self._functions
        return _apply(_resolve(name, arguments, functions), arguments)


def _common_type(arguments: Sequence[Expression]) -> SqlType:
    types = [argument.type for argument in arguments if argument.type.kind != "NULL"]
    kinds = {each.kind for each in types}
    if len(set(types)) <= 1:
        return types[0] if types else sqltypes.NULL
    if kinds <= set(DATES):
        return sqltypes.DATETIME
    if kinds <= set(EXACT_NUMBERS):
        if "DECIMAL" in kinds:
            return sqltypes.decimal_type(76, max(each.scale for each in types))
        return sqltypes.LARGEINT if "LARGEINT" in kinds else sqltypes.BIGINT
    if kinds <= set(NUMBERS):
        return sqltypes.DOUBLE
    return types[0] if len(kinds) == 1 else VARCHAR


def _comparison(name: str, left: Expression, right: Expression) -> Expression:
    common = _common_type([left, right])
    kinds = {left.type.kind, right.type.kind}
    if common.kind in STRINGS and kinds & set(DATES):
        common = sqltypes.DATETIME
    elif common.kind in STRINGS and kinds & set(NUMBERS):
        common = sqltypes.decimal_type(76, 30) if kinds & set(EXACT_NUMBERS) else sqltypes.DOUBLE
    if common.kind in sqltypes.SKETCHES or (common.children and "=" not in name):
        raise SqlError(f"Getting analyzing error. {common} values cannot be compared.")
    if name == "<=>":
        first, second = left.cast(common).evaluate, right.cast(common).evaluate
        return Expression(BOOLEAN, lambda row: int(first(row) == second(row)))
    compare = _COMPARISONS[name]
    function = Function(name, (common, common), BOOLEAN, lambda a, b: int(compare(a, b)))
    return _apply(function, [left, right])


def _arithmetic(name: str, arguments: list[Expression]) -> Expression:
    common = _common_type([*arguments, constant(0, sqltypes.BIGINT)])
    if name == "div" and common.kind != "LARGEINT":
        common = sqltypes.BIGINT
    elif name == "/" or common.kind not in EXACT_NUMBERS:
        common = sqltypes.DOUBLE
    result = common
    if common.kind == "DECIMAL" and name == "*":
        result = sqltypes.decimal_type(76, sum(argument.type.scale for argument in arguments))

    def calculate(left: Value, right: Value) -> Value:
        if name not in _ARITHMETIC and right == 0:
            return None
        if common.kind == "DECIMAL":
            exact = _DECIMAL_ARITHMETIC.get(name, EXACT.remainder)(left, right)
            return rescale(exact, result.scale)
        if common.kind == "DOUBLE":
            if name == "%":
                return math.fmod(left, right) if math.isfinite(left) else math.nan
            return _ARITHMETIC.get(name, operator.truediv)(left, right)
        if name in _ARITHMETIC:
            half = 1 << sqltypes.INTEGER_BITS[common.kind] - 1
            return (_ARITHMETIC[name](left, right) + half) % (2 * half) - half
        # Unlike Python's, these two truncate toward zero.
        return int((EXACT.divide_int if name == "div" else EXACT.remainder)(left, right))

    return _apply(Function(name, (common, common), result, calculate), arguments)


def _nested_literal(name: str, arguments: list[Expression]) -> Expression:
    if name == "row":
        types = tuple(each.type for each in arguments)
        names = tuple(f"col{number + 1}" for number in range(len(types)))
        struct = SqlType("STRUCT", children=types, field_names=names)
        return Expression(struct, lambda row: [each.evaluate(row) for each in arguments])
    if name == "[]":
        item = _common_type(arguments)
        items = [each.cast(item).evaluate for each in arguments]
        return Expression(SqlType("ARRAY", children=(item,)), lambda row: [f(row) for f in items])
    keys, values = (_nested_literal("[]", arguments[start::2]) for start in (0, 1))
    return Expression(
        SqlType("MAP", children=keys.type.children + values.type.children),
        lambda row: dict(zip(keys.evaluate(row), values.evaluate(row))),
    )


def _null_aware(name: str, arguments: list[Expression]) -> Expression | None:
    """The functions for which a NULL argument does not settle the result."""
    if name == "isnull" and len(arguments) == 1:
        return Expression(BOOLEAN, lambda row: int(arguments[0].evaluate(row) is None))
    if name in ("and", "or"):
        tests = [argument.cast(BOOLEAN).evaluate for argument in arguments]
        decisive = int(name == "or")

        def connect(row: Row) -> Value:
            truths = [test(row) for test in tests]
            return decisive if decisive in truths else None if None in truths else 1 - decisive

        return Expression(BOOLEAN, connect)
    if name == "if" and len(arguments) == 3:
        common = _common_type(arguments[1:])
        test = arguments[0].cast(BOOLEAN).evaluate
        then, otherwise = (argument.cast(common).evaluate for argument in arguments[1:])
        return Expression(common, lambda row: then(row) if test(row) else otherwise(row))
    if name == "nullif" and len(arguments) == 2:
        equal = _comparison("=", *arguments)
        return _null_aware("if", [equal, constant(None, sqltypes.NULL), arguments[0]])
    if name == "coalesce" and arguments:
        common = _common_type(arguments)
        choices = [argument.cast(common).evaluate for argument in arguments]
        return Expression(
            common, lambda row: next((v for f in choices if (v := f(row)) is not None), None)
        )
    return None


def _resolve(name: str, arguments: list[Expression], functions: Sequence[Function]) -> Function:
    types = tuple(argument.type for argument in arguments)
    if name == "concat" and arguments:
        return Function(name, (VARCHAR,) * len(types), VARCHAR, lambda *parts: "".join(parts))
    if (
        name in ("array_length", "map_size", "cardinality")
        and len(types) == 1
        and types[0].children
    ):
        return Function(name, types, sqltypes.INT, len)
    candidates = [f for f in functions if f.name == name and len(f.parameters) == len(types)]
    if not candidates:
        signature = f"{name}({', '.join(map(str, types))})"
        raise AnalysisError(f"No matching function with signature: {signature}")
    kinds = [each.kind for each in types]
    return next((f for f in candidates if [p.kind for p in f.parameters] == kinds), candidates[0])


def _apply(function: Function, arguments: list[Expression]) -> Expression:
    inputs = [each.cast(kind).evaluate for each, kind in zip(arguments, function.parameters)]

    def evaluate(row: Row) -> Value:
        values = [read(row) for read in inputs]
        if None in values:
            return function.on_null
        try:
            return function.call(*values)
        except BadValueError:
            return None

    return Expression(function.result, evaluate)
