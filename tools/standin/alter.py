"""ALTER TABLE. Only MODIFY COLUMN stays under way, and loads under way keep their plan."""

from __future__ import annotations

import time

from .casts import caster
from .catalog import SHADOW_PREFIX, Catalog, Column, SchemaChange, Table
from .errors import SqlError
from .lexer import Tokens
from .partition_syntax import parse_partition
from .settings import Settings, find_zone
from .sink import oversized
from .sqltypes import FLOATS, INTEGER_BITS, STRINGS, SqlType
from .store import Store
from .syntax import column as reference
from .table_syntax import check_column, parse_column

_CONVERSIONS = {
    "TINYINT": ("SMALLINT", "INT", "BIGINT", "LARGEINT", "DOUBLE", "VARCHAR"),
    "SMALLINT": ("INT", "BIGINT", "LARGEINT", "DOUBLE", "VARCHAR"),
    "INT": ("BIGINT", "LARGEINT", "DOUBLE", "DATE", "VARCHAR"),
    "BIGINT": ("LARGEINT", "DOUBLE", "VARCHAR"),
    "FLOAT": ("DOUBLE", "VARCHAR"),
    "VARCHAR": (*INTEGER_BITS, *FLOATS, "DECIMAL", "DATE", "JSON"),
    "DATE": ("DATETIME",),
    "DATETIME": ("DATE",),
    **dict.fromkeys(("LARGEINT", "DOUBLE", "DECIMAL", "CHAR", "JSON"), ("VARCHAR",)),
}


def _may_convert(old: SqlType, new: SqlType) -> bool:
    if old.kind == new.kind == "DECIMAL":
        return old.scale <= new.scale and old.precision - old.scale <= new.precision - new.scale
    if old.kind == new.kind:
        return old.children == new.children
    return new.kind in _CONVERSIONS.get(old.kind, ())


def _check_modification(table: Table, old: Column, new: Column) -> None:
    shorter = {old.type.kind, new.type.kind} <= {*STRINGS} and new.type.length < old.type.length
    for refused, complaint in (
        (old.is_key and table.model == "PRIMARY", "Can not modify key column of a primary key"),
        (old is table.partition_column, f"Can not modify partition column[{old.name}]"),
        (not _may_convert(old.type, new.type), f"Can not change {old.type} to {new.type}"),
        (old.aggregation != new.aggregation, "Can not change aggregation type"),
        (old.nullable and not new.nullable, "Can not change from nullable to non-nullable"),
        (old.default != new.default, "Can not change default value"),
        (old.default_call != new.default_call, "Can not change default value"),
        (shorter, "Cannot shorten string length"),
        (
            any(each.generated or each.auto_increment for each in (old, new)),
            "the stand-in cannot modify a generated or AUTO_INCREMENT column",
        ),
    ):
        if refused:
            raise SqlError(complaint)


def finish_changes(table: Table, store: Store) -> None:
    """Put each shadow column in the place of its old column."""
    for change in table.changes:
        old, new = change.old, change.shadow
        before, convert = table.full_schema, caster(old.type, new.type)
        # The server converts the old column's values anew, whatever loads wrote to the shadow.
        source, target = before.index(old), before.index(new)
        rows = [
            [*row[:target], convert(row[source]), *row[target + 1 :]]
            for row in store.scan(table, before)
        ]
        others = [column for column in table.columns if column is not old]
        # The old SQLite column is kept, since an index may be on it.
        store.drop_column(table, new)
        new.name, new.definition, old.successor = old.name, None, new
        table.columns = [*others[: change.position], new, *others[change.position :]]
        table.distribution = [column.current for column in table.distribution]
        table.changes = table.changes[1:]
        store.replace(table, before, rows)


class Alteration:
    def __init__(
        self, tokens: Tokens, table: Table, catalog: Catalog, store: Store, settings: Settings
    ) -> None:
        self._tokens, self._table, self._settings = tokens, table, settings
        self._catalog, self._store = catalog, store

    def run(self) -> None:
        changes = {
            "ADD COLUMN": self._add_columns,
            "DROP COLUMN": self._drop_column,
            "RENAME COLUMN": self._rename_column,
            "MODIFY COLUMN": self._modify_column,
            "ADD PARTITION": self._add_partition,
            "SWAP WITH": self._swap,
            "RENAME": self._rename,
        }
        self._tokens.separated(lambda: changes[self._tokens.expect(*changes)]())

    def _position(self, others: list[Column], default: int) -> int:
        position = default
        if self._tokens.accept("FIRST"):
            position = 0
        elif self._tokens.accept("AFTER"):
            previous = self._table.column(self._tokens.name())
            if previous not in others:
                raise SqlError(f"Column '{previous.name}' cannot come after itself")
            position = others.index(previous) + 1
        return position

    def _require_after_keys(self, position: int) -> None:
        if position < len(self._table.keys):
            raise SqlError("Invalid column order. value should be after key")

    def _add_columns(self) -> None:
        if self._tokens.at("("):
            self._tokens.parenthesized(self._add_column)
        else:
            self._add_column()

    def _add_column(self) -> None:
        table, column = self._table, parse_column(self._tokens)
        check_column(table, column)
        if column.generated or column.auto_increment:
            raise SqlError("the stand-in cannot add a generated or AUTO_INCREMENT column")
        if not column.nullable and not column.has_default:
            raise SqlError(f"Field '{column.name}' doesn't have a default value")
        position = self._position(table.columns, sum(not c.generated for c in table.columns))
        self._require_after_keys(position)
        value = column.default_expression(find_zone(self._settings.time_zone)).evaluate(())
        call = column.default_call
        if call and call.op in ("now", "current_timestamp") and not call.args:
            column.added_at = value
        self._store.add_column(table, column, value)
        column.unique_id = next(table.column_ids)
        table.columns.insert(position, column)

    def _unreferenced(self, name: str) -> Column:
        table = self._table
        column, key = table.column(name), name.lower()
        if any(c.generated and key in c.generated.column_names() for c in table.columns):
            raise SqlError(f"a generated column refers to '{column.name}'")
        for each in (each for view in table.views for each in view.columns):
            if key in (each.definition or reference(each.name)).column_names():
                raise SqlError(f"a materialized view refers to '{column.name}'")
        return column

    def _drop_column(self) -> None:
        table, column = self._table, self._unreferenced(self._tokens.name())
        if (column.is_key and table.model != "DUPLICATE") or column is table.partition_column:
            raise SqlError(f"Can not drop key or partition column '{column.name}'")
        self._store.drop_column(table, column)
        table.columns.remove(column)

    def _rename_column(self) -> None:
        column = self._unreferenced(self._tokens.name())
        self._tokens.expect("TO")
        name = self._tokens.name()
        if self._table.find(name):
            raise SqlError(f"Duplicate column name '{name}'")
        self._store.rename_column(self._table, column, name)
        column.name = name

    def _modify_column(self) -> None:
        table, new = self._table, parse_column(self._tokens)
        old = self._unreferenced(new.name)
        _check_modification(table, old, new)
        new.name, new.definition = SHADOW_PREFIX + old.name, reference(old.name)
        new.is_key, new.unique_id = old.is_key, old.unique_id
        others = [column for column in table.columns if column is not old]
        position = self._position(others, table.columns.index(old))
        if not old.is_key:
            self._require_after_keys(position)
        elif position != table.columns.index(old):
            raise SqlError("the stand-in cannot move a key column")
        columns = table.full_schema
        rows, index = self._store.scan(table, columns), columns.index(old)
        values = list(map(caster(old.type, new.type), (row[index] for row in rows)))
        if any(oversized(new, values)) or (not new.nullable and None in values):
            raise SqlError(f"stored values of '{old.name}' do not fit {new.type}")
        self._store.add_column(table, new, None)
        due = time.monotonic() + self._settings.schema_change_ms / 1000
        table.changes.append(SchemaChange(old, new, position, due))
        self._store.replace(table, [*columns, new], [[*r, v] for r, v in zip(rows, values)])

    def _add_partition(self) -> None:
        tolerant = self._tokens.accept("IF NOT EXISTS")
        table = self._table
        if table.partition_column is None:
            raise SqlError("the stand-in adds partitions to range-partitioned tables only")
        new = parse_partition(self._tokens, table)
        if not any(each.name == new.name for each in table.partitions):
            if any(each.overlaps(new) for each in table.partitions):
                raise SqlError(f"The range of {new.name} is intersected with another range")
            table.partitions.append(new)
        elif not tolerant:
            raise SqlError(f"Duplicate partition name {new.name}")

    def _swap(self) -> None:
        table = self._table
        other = self._catalog.table(table.database, self._tokens.name())
        if other is table:
            raise SqlError("New table name is the same as the old one")
        names = table.name, other.name
        self._move(table, f"swapping {table.id}")
        self._move(other, names[0])
        self._move(table, names[1])

    def _rename(self) -> None:
        name = self._tokens.name()
        if name in self._catalog.tables(self._table.database):
            raise SqlError(f"Table name[{name}] is already used")
        self._move(self._table, name)

    def _move(self, table: Table, name: str) -> None:
        self._store.rename(table, name)
        self._catalog.rename(table, name)
