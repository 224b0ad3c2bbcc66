"""What the FE decides from a load's headers: which field feeds which column."""

from __future__ import annotations

from dataclasses import dataclass

from .catalog import Column, Partition, Table
from .errors import LoadError
from .expressions import Compiler, Expression, constant, slot
from .lexer import Tokens
from .mappings import OP, Mappings
from .options import LoadOptions
from .settings import Settings, find_zone
from .sqltypes import NESTED, SKETCHES, STRINGS, VARCHAR
from .syntax import Node, parse_expression
from .syntax import column as reference

_HLL_FUNCTIONS = ("hll_hash", "hll_empty")


@dataclass
class Target:
    """A column that the load writes: from one field, or else from an expression."""

    column: Column
    expression: Expression
    field: int | None = None
    given: bool = True


class Plan:
    """Targets are in the order of the table's full schema, then `__op` on a primary-key table."""

    def __init__(self, table: Table, options: LoadOptions, settings: Settings) -> None:
        self.table, self.options, self.settings = table, options, settings
        self._columns = {column.name.lower(): column for column in table.columns}
        if options.partial_update and table.model != "PRIMARY":
            raise LoadError("Only primary key table support partial update")
        self._mappings = Mappings(table, options, settings)
        written = table.full_schema
        if options.partial_update:
            written = self._partial_columns(self._mappings.listed)
        self._mappings.analyze()
        self.fields = self._mappings.fields
        self.targets = [self._target(c) for c in written + [OP] * (table.model == "PRIMARY")]
        self.columns = [target.column for target in self.targets]
        self.where = self._where()
        self.condition = self._condition()
        self.partitions = self._partitions()
        over_columns = Compiler.over([(c.name, c.type) for c in self.columns], options.zone)
        self.partition_keys = list(map(over_columns.compile, table.partition_expressions))
        self.known_partitions = set(table.made_partitions)
        self.created_partitions = 0

    def _partial_columns(self, listed: list[str]) -> list[Column]:
        fold = str if self.settings.case_sensitive_partial_update else str.lower
        given = set(map(fold, listed))
        written = [c for c in self.table.columns if fold(c.name) in given or c.generated]
        for column in self.table.keys:
            if column not in written:
                raise LoadError(f"key column {column.name} not in partial update columns")
        for column in written:
            for name in sorted(column.generated.column_names() if column.generated else ()):
                if self._columns[name] not in written:
                    raise LoadError(
                        f"column {name} needs to be used for expression evaluation for "
                        f"materialized column {column.name}"
                    )
        return written

    def _target(self, column: Column) -> Target:
        key, mappings = column.name.lower(), self._mappings
        node = mappings.nodes.get(key) or column.definition or column.generated
        expression, index = mappings.expressions.get(key), None
        if expression is None and key in mappings.positions:
            index = mappings.positions[key]
            expression = slot(index, self.fields[index].type)
        # Leaving the column out does not help: its default is not one of these calls either.
        if column.type.kind == "HLL" and (not node or node.op not in _HLL_FUNCTIONS):
            is_call = node and node.op not in ("column", "literal", "cast")
            other = f" or {column.name}=hll_empty()" if is_call else ""
            raise LoadError(
                f"HLL column must use hll_hash function, like {column.name}=hll_hash(xxx){other}"
            )
        if column.aggregation == "BITMAP_UNION" and not (
            expression and expression.type.kind == "BITMAP"
        ):
            raise LoadError(
                f"bitmap column {column.name} require the function return type is BITMAP"
            )
        if expression:
            shown = node or reference(column.name)
            return Target(column, mappings.cast(expression, column.type, shown), index)
        if column.has_nested_default:
            # The FE has no text for such a DEFAULT, and casts a null string in its place.
            word = Node("literal", value="null", type=VARCHAR)
            mappings.cast(constant(None, VARCHAR), column.type, word)
            raise LoadError(
                "FE RPC failure, address=TNetworkAddress(hostname=127.0.0.1, port=9020), "
                "reason=No more data to read.",
                "THRIFT_RPC_ERROR",
            )
        # The FE works a DEFAULT out in its own zone, whatever the load's header says.
        default = column.default_expression(find_zone(self.settings.time_zone))
        return Target(column, default, given=False)

    def _where(self) -> Expression | None:
        if not self.options.where:
            return None
        tokens = Tokens(self.options.where)
        node = parse_expression(tokens)
        tokens.expect_end()
        for name in sorted(node.column_names() - {c.name.lower() for c in self.columns}):
            raise LoadError(
                f"unknown column in where statement. the column '{name}' in where clause "
                "must be in the target table."
            )
        compiler = Compiler.over([(c.name, c.type) for c in self.columns], self.options.zone)
        test = compiler.compile(node)
        if test.type.kind != "BOOLEAN":
            raise LoadError("where statement is not a valid statement return bool")
        return test

    def _condition(self) -> Column | None:
        name = self.options.merge_condition
        if not name:
            return None
        if self.table.model != "PRIMARY":
            raise LoadError(f"Conditional update only support primary key table {self.table.name}")
        column = self._columns.get(name.lower())
        if column is None or column not in self.columns:
            raise LoadError(
                f"Merge condition column {name} does not exist. If you are doing partial update "
                "with condition update, please check condition column is in the given update "
                f"columns. Otherwise please check condition column is in table {self.table.name}"
            )
        if column.is_key:
            raise LoadError(f"Merge condition column {name} should not be primary key!")
        if column.type.kind in (*STRINGS, *SKETCHES, *NESTED, "VARBINARY", "JSON"):
            raise LoadError(
                "Merge condition column has invalid type maybe bitmap/hll/percentile/json/varchar!"
            )
        return column

    def _partitions(self) -> list[Partition]:
        by_name = {partition.name: partition for partition in self.table.partitions}
        for name in self.options.partitions:
            if name not in by_name:
                raise LoadError(f"Unknown partition '{name}' in table '{self.table.name}'")
        return [by_name[name] for name in self.options.partitions or by_name]
