"""The checks between conversion and storage, which hold in either strict setting."""

from __future__ import annotations

from collections.abc import Iterator

from . import render
from .catalog import Column
from .errors import LoadError
from .expressions import Row
from .plan import Plan
from .report import Report
from .scalars import byte_length
from .sqltypes import STRINGS
from .wire import encode

_SHOWN_BYTES = 100


def check_chunk(columns: list[Row], plan: Plan, report: Report) -> set[int]:
    """Fill in generated ids and CHAR padding in place; return the rows that are rejected."""
    chunk = _Chunk(columns, plan, report)
    chunk.generate_ids()
    # Column by column, so the log is not in the order of the rows.
    for column, values in zip(plan.columns, columns):
        if not column.nullable and None in values:
            chunk.check_nulls(column, values)
        chunk.check_sizes(column, values)
    chunk.check_partitions()
    for index, column in enumerate(plan.columns):
        if column.type.kind == "CHAR":
            # Reading stops at the zero padding.
            columns[index] = [value and value.partition("\0")[0] for value in columns[index]]
    report.filtered += len(chunk.rejected)
    return chunk.rejected


class _Chunk:
    def __init__(self, columns: list[Row], plan: Plan, report: Report) -> None:
        self._columns, self._plan, self._report = columns, plan, report
        self._old = plan.settings.old_error_log
        self.rejected: set[int] = set()

    def _shown(self, number: int) -> str:
        row = [values[number] for values in self._columns]
        return render.as_debug_row(row, [column.type for column in self._plan.columns])

    def generate_ids(self) -> None:
        for index, target in enumerate(self._plan.targets):
            if target.column.auto_increment and not target.given:
                self._columns[index] = [next(self._plan.table.auto_ids) for _ in self._columns[0]]

    def check_nulls(self, column: Column, values: Row) -> None:
        kind = "auto increment" if column.auto_increment else "non-nullable"
        reason = f"NULL value in {kind} column '{column.name}'"
        if column.auto_increment and (self._old or self._plan.settings.null_id_spoils_chunk):
            self.rejected.update(range(len(values)))
            self._report.log(reason, "")
            return
        for number, value in enumerate(values):
            if value is None and (self._old or number not in self.rejected):
                self.rejected.add(number)
                self._report.log(reason, self._shown(number))

    def check_sizes(self, column: Column, values: Row) -> None:
        shows_row = not (self._old or self._plan.settings.no_row_for_oversize)
        for number, reason in oversized(column, values):
            if number not in self.rejected:
                self.rejected.add(number)
                self._report.log(reason, self._shown(number) if shows_row else "")

    def check_partitions(self) -> None:
        plan = self._plan
        if plan.partition_keys:
            self._create_partitions()
        if plan.table.partition_column not in plan.columns:
            return
        values = self._columns[plan.columns.index(plan.table.partition_column)]
        homeless = [
            number
            for number, value in enumerate(values)
            if number not in self.rejected and not any(p.holds(value) for p in plan.partitions)
        ]
        if homeless:
            self.rejected.update(homeless)
            reason = "The row is out of partition ranges. Please add a new partition."
            self._report.log(reason, self._shown(homeless[-1]))

    def _create_partitions(self) -> None:
        """The limit is checked before a chunk's partitions are made, so one chunk can pass it."""
        plan = self._plan
        rows = (row for n, row in enumerate(zip(*self._columns)) if n not in self.rejected)
        new = {tuple(key.evaluate(row) for key in plan.partition_keys) for row in rows}
        new -= plan.known_partitions
        limit = plan.settings.max_partitions_in_one_batch
        if new and plan.created_partitions > limit:
            raise LoadError(
                f"Table {plan.table.name} automatic create partition failed. error: partitions in "
                f"one batch exceed limit {limit},You can modify this restriction on by setting "
                "max_partitions_in_one_batch larger."
            )
        plan.created_partitions += len(new)
        plan.known_partitions |= new
        plan.table.made_partitions |= new


def _abridged(text: str) -> str:
    """Cut by bytes, so perhaps inside a character."""
    data = encode(text)
    return data[:_SHOWN_BYTES].decode(errors="surrogateescape") + "..." * (len(data) > _SHOWN_BYTES)


def oversized(column: Column, values: Row) -> Iterator[tuple[int, str]]:
    name, kind, limit = column.name, column.type.kind, column.type.length
    if kind in STRINGS or kind == "VARBINARY":
        # No character takes more than four bytes, so most values need no measuring.
        if max(map(len, filter(None, values)), default=0) * 4 <= limit:
            return
        for number, value in enumerate(values):
            if value is not None and len(value) * 4 > limit:
                size = len(value) if kind == "VARBINARY" else byte_length(value)
                if size > limit:
                    shown = f"'{_abridged(render.as_text(value, column.type))}'(length={size})"
                    maximum = f"The max length of '{name}' is {limit}"
                    yield number, f"String {shown} is too long. {maximum}"
    elif kind == "DECIMAL":
        bound = 10 ** (column.type.precision - column.type.scale)
        declared = f"The type of '{name}' is {render.as_type_name(column.type)}'"
        for number, value in enumerate(values):
            if value is not None and value.copy_abs() >= bound:
                yield number, f"Decimal '{value:f}' is out of range. {declared}"
