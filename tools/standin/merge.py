"""How a load's rows meet the stored ones, for each table model."""

from __future__ import annotations

from collections.abc import Callable
from datetime import tzinfo
from decimal import Decimal

from .casts import caster
from .catalog import Column, Table
from .errors import LoadError
from .expressions import Compiler, Row
from .mappings import OP
from .plan import Plan
from .scalars import EXACT, nearest_float
from .settings import find_zone
from .sqltypes import DATES, INTEGER_BITS, NUMBERS, SKETCHES, STRINGS, VARCHAR, Value
from .store import Store

# An error of the BE that writes a tablet comes with that BE's address.
_WRITER = "127.0.0.1: "

_KEY_BYTES = {"BOOLEAN": 1, "DATE": 4, "DATETIME": 8}
_KEY_BYTES.update({kind: bits // 8 for kind, bits in INTEGER_BITS.items()})


class Batch:
    """A load's rows, ready to publish. Making one raises the errors of the BE's write buffer."""

    def __init__(self, plan: Plan, rows: list[Row]) -> None:
        self.plan = plan
        self.row_count = len(rows)
        self._rows = rows
        self._deletes: list[Row] = []
        if plan.table.model == "PRIMARY":
            self._keep_last_changes()

    def _keep_last_changes(self) -> None:
        plan = self.plan
        keys, op = plan.table.keys, plan.columns.index(OP)
        condition = plan.condition and plan.columns.index(plan.condition)
        latest: dict[Row, Row] = {}
        for row in self._rows:
            key = row[: len(keys)]
            if earlier := latest.get(key):
                if condition and _is_older(row[condition], earlier[condition]):
                    continue
                if plan.settings.delete_wins_in_load and earlier[op] == 1:
                    continue
            elif _encoded_size(keys, key) > plan.settings.primary_key_max_bytes:
                raise LoadError(f"{_WRITER}primary key size exceed the limit.")
            latest[key] = row
        self._rows = list(latest.values())
        # Beside a real delete, every __op but 0 deletes; without one, every __op upserts.
        if any(row[op] == 1 for row in self._rows):
            if plan.condition:
                raise LoadError(
                    f"{_WRITER}memtable of tablet {plan.table.id} delete with condition column "
                    f"{plan.condition.name}"
                )
            self._deletes = [key for key, row in latest.items() if row[op]]
            self._rows = [row for row in self._rows if not row[op]]

    def publish(self, store: Store) -> None:
        table = self.plan.table
        if table.dropped:
            return
        self._follow_modifications()
        widen = self._widener()
        with store.transaction():
            if table.model == "DUPLICATE":
                same = self.plan.columns == table.full_schema
                store.insert(table, self._rows if same else (widen(r, None) for r in self._rows))
                return
            width = len(table.keys)
            keys = dict.fromkeys(row[:width] for row in self._rows)
            merged = {tuple(row[:width]): row for row in store.find(table, keys)}
            store.delete(table, [*merged, *self._deletes])
            for row in self._rows:
                old = merged.get(tuple(row[:width]))
                new = widen(row, old if self.plan.options.partial_update else None)
                merged[tuple(row[:width])] = new if old is None else self._combine(old, new)
            store.insert(table, merged.values())

    def _follow_modifications(self) -> None:
        if any(column.successor for column in self.plan.columns):
            casts = [caster(column.type, column.current.type) for column in self.plan.columns]
            self._rows = [tuple(cast(v) for cast, v in zip(casts, row)) for row in self._rows]

    def _widener(self) -> Callable[[Row, Row | None], Row]:
        """Fit a row to the table's columns, which a partial update or an ALTER makes differ."""
        table, zone = self.plan.table, find_zone(self.plan.settings.time_zone)
        positions = {column.current: index for index, column in enumerate(self.plan.columns)}
        sources = [(positions.get(c), _filler(table, c, zone)) for c in table.full_schema]
        # The server would make a new view or a schema change wait for this load, and convert it.
        late = [
            (number, derivation(table, column, zone))
            for number, column in enumerate(table.full_schema)
            if column.definition and column not in positions
        ]

        def widen(row: Row, old: Row | None) -> Row:
            wide = [
                row[index] if index is not None else old[number] if old else fill()
                for number, (index, fill) in enumerate(sources)
            ]
            for number, derive in late:
                wide[number] = derive(wide)
            return wide

        return widen

    def _combine(self, old: Row, new: Row) -> Row:
        table, condition = self.plan.table, self.plan.condition
        if table.model == "AGGREGATE":
            return list(map(aggregate, table.full_schema, old, new))
        if condition and condition.current in table.columns:
            index = table.columns.index(condition.current)
            return old if _is_older(new[index], old[index]) else new
        return new


def derivation(table: Table, column: Column, zone: tzinfo | None) -> Callable[[Row], Value]:
    """Compute a view's column or a shadow column from a stored row."""
    assert column.definition is not None
    compiler = Compiler.over([(each.name, each.type) for each in table.columns], zone)
    return compiler.compile(column.definition).cast(column.type).evaluate


def _is_older(new: Value, old: Value) -> bool:
    return old is not None and (new is None or new < old)


def _encoded_size(keys: list[Column], values: Row) -> int:
    size = 0
    for column, value in zip(keys, values):
        if column.type.kind in _KEY_BYTES:
            size += _KEY_BYTES[column.type.kind]
        else:
            # A string that is not last has its NULs escaped, and a terminator.
            size += len(value.encode()) + (0 if column is keys[-1] else value.count("\0") + 2)
    return size


def _filler(table: Table, column: Column, zone: tzinfo | None) -> Callable[[], Value]:
    if column.auto_increment:
        return lambda: next(table.auto_ids)
    if column.has_default or column.nullable:
        default = column.default_expression(zone)
        return lambda: default.evaluate(())
    # A partial update is not checked for defaults, so a new key gets the type's zero.
    kind = column.type.kind
    zeros: dict[str, Value] = {"ARRAY": [], "MAP": {}, "JSON": "null", "VARBINARY": b""}
    zeros["STRUCT"] = [None] * len(column.type.children)
    zeros.update(dict.fromkeys(SKETCHES, frozenset()), **dict.fromkeys(STRINGS, ""))
    if kind in (*NUMBERS, *DATES):
        zeros[kind] = caster(VARCHAR, column.type)("1970-01-01" if kind in DATES else "0")
    return lambda: zeros[kind]


def aggregate(column: Column, old: Value, new: Value) -> Value:
    function, kind = column.aggregation, column.type.kind
    if function in ("", "REPLACE") or old is None:
        return new
    if new is None:
        return old
    if function == "SUM":
        if isinstance(new, Decimal):
            return EXACT.add(old, new)
        if kind in INTEGER_BITS:
            half = 1 << INTEGER_BITS[kind] - 1
            return (old + new + half) % (2 * half) - half
        return nearest_float(old + new) if kind == "FLOAT" else old + new
    if function in ("MIN", "MAX"):
        return min(old, new) if function == "MIN" else max(old, new)
    return new if function == "REPLACE_IF_NOT_NULL" else old | new
