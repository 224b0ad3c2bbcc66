"""Rows in SQLite, one table named "database.table" for each. Callers hold the cluster's lock."""

from __future__ import annotations

import json
import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from itertools import chain, islice

from .casts import unchanged
from .catalog import Column, Table
from .errors import SqlError
from .expressions import Row
from .json_values import Convert, or_null
from .sqltypes import FLOATS, NESTED, SKETCHES, SqlType, Value

_APPLICATION_ID = 0x53524C44
# The limit of SQLite before 3.32.
_MAX_PARAMETERS = 999


def _codec(value_type: SqlType, nested: bool = False) -> tuple[Convert, Convert]:
    """To and from a form that SQLite, or JSON inside a nested value, keeps exactly."""
    kind = value_type.kind
    pair: tuple[Convert, Convert]
    if kind in FLOATS:
        # SQLite would store NaN as NULL.
        pair = (lambda number: "nan" if math.isnan(number) else number, float)
    elif kind == "LARGEINT":
        pair = (str, int)
    elif kind == "DECIMAL":
        pair = (lambda number: format(number, "f"), Decimal)
    elif kind == "VARBINARY" and nested:
        pair = (bytes.hex, bytes.fromhex)
    elif kind in SKETCHES:
        pair = (lambda bits: json.dumps(sorted(bits)), lambda text: frozenset(json.loads(text)))
    elif kind in NESTED and nested:
        pair = _nested_codec(value_type)
    elif kind in NESTED:
        pack, unpack = _nested_codec(value_type)
        pair = (lambda value: json.dumps(pack(value)), lambda text: unpack(json.loads(text)))
    else:
        return unchanged, unchanged
    return or_null(pair[0]), or_null(pair[1])


def _nested_codec(value_type: SqlType) -> tuple[Convert, Convert]:
    packs, unpacks = zip(*(_codec(child, nested=True) for child in value_type.children))
    if value_type.kind == "ARRAY":
        return lambda items: [*map(packs[0], items)], lambda items: [*map(unpacks[0], items)]
    if value_type.kind == "MAP":
        return (
            lambda entries: [_each(packs, entry) for entry in entries.items()],
            lambda entries: dict(_each(unpacks, entry) for entry in entries),
        )
    return lambda fields: _each(packs, fields), lambda fields: _each(unpacks, fields)


def _each(converters: Sequence[Convert], values: Row) -> Value:
    return [convert(value) for convert, value in zip(converters, values)]


def _converted(converters: Sequence[Convert], rows: Iterable[Row]) -> Iterable[Row]:
    if all(convert is unchanged for convert in converters):
        return rows
    return (_each(converters, row) for row in rows)


def _packed(columns: Sequence[Column], rows: Iterable[Row]) -> Iterable[Row]:
    return _converted([_codec(column.type)[0] for column in columns], rows)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _name(table: Table) -> str:
    return _quoted(f"{table.database}.{table.name}")


def _names(columns: Sequence[Column]) -> str:
    return ", ".join(_quoted(column.name) for column in columns)


def _key_test(table: Table) -> str:
    return " AND ".join(f"{_quoted(column.name)} IS ?" for column in table.keys)


class Store:
    def __init__(self, path: str = ":memory:") -> None:
        self._db = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
        mark = self._db.execute("PRAGMA application_id").fetchone()[0]
        if self._table_names() and mark != _APPLICATION_ID:
            raise SqlError(f"{path} holds tables that the stand-in did not make; name another file")
        self._db.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        # With a write-ahead log, a user's open query does not block loads.
        self._db.execute("PRAGMA journal_mode = WAL")
        self._db.execute("PRAGMA synchronous = OFF")

    def close(self) -> None:
        self._db.close()

    def _table_names(self) -> list[str]:
        query = "SELECT name FROM sqlite_master WHERE type = 'table'"
        return [name for (name,) in self._db.execute(query)]

    def _define(self, statement: str) -> None:
        try:
            self._db.execute(statement)
        except sqlite3.Error as error:
            raise SqlError(f"the stand-in's SQLite store refuses this: {error}") from None

    def clear(self) -> None:
        for name in self._table_names():
            self._define(f"DROP TABLE {_quoted(name)}")

    def create(self, table: Table) -> None:
        # Columns without a declared type keep values as given: -0.0, and digits as text.
        self._define(f"CREATE TABLE {_name(table)} ({_names(table.full_schema)})")
        if table.model != "DUPLICATE":
            self._define(f"CREATE INDEX keys{table.id} ON {_name(table)} ({_names(table.keys)})")

    def drop(self, table: Table) -> None:
        self._define(f"DROP TABLE {_name(table)}")

    def rename(self, table: Table, name: str) -> None:
        self._define(f"ALTER TABLE {_name(table)} RENAME TO {_quoted(f'{table.database}.{name}')}")

    def truncate(self, table: Table) -> None:
        self._define(f"DELETE FROM {_name(table)}")

    def add_column(self, table: Table, column: Column, value: Value) -> None:
        self._define(f"ALTER TABLE {_name(table)} ADD COLUMN {_quoted(column.name)}")
        update = f"UPDATE {_name(table)} SET {_quoted(column.name)} = ?"
        self._db.executemany(update, _packed([column], [[value]]))

    def drop_column(self, table: Table, column: Column) -> None:
        self._define(f"ALTER TABLE {_name(table)} DROP COLUMN {_quoted(column.name)}")

    def rename_column(self, table: Table, column: Column, name: str) -> None:
        self._define(f"ALTER TABLE {_name(table)} RENAME {_quoted(column.name)} TO {_quoted(name)}")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN")
            yield

    def insert(self, table: Table, rows: Iterable[Row]) -> None:
        marks = ", ".join("?" * len(table.full_schema))
        head = f"INSERT INTO {_name(table)} ({_names(table.full_schema)}) VALUES "
        # Many rows a statement take half the time of executemany.
        packed, most = (
            iter(_packed(table.full_schema, rows)),
            _MAX_PARAMETERS // len(table.full_schema),
        )
        while group := list(islice(packed, most or 1)):
            statement = head + ", ".join([f"({marks})"] * len(group))
            self._db.execute(statement, list(chain.from_iterable(group)))

    def replace(self, table: Table, columns: Sequence[Column], rows: Iterable[Row]) -> None:
        """Replace all rows by these, which have every stored column, in any order."""
        order = [columns.index(column) for column in table.full_schema]
        with self.transaction():
            self.truncate(table)
            self.insert(table, ([row[index] for index in order] for row in rows))

    def delete(self, table: Table, keys: Iterable[Row]) -> None:
        statement = f"DELETE FROM {_name(table)} WHERE {_key_test(table)}"
        self._db.executemany(statement, _packed(table.keys, keys))

    def find(self, table: Table, keys: Iterable[Row]) -> list[Row]:
        query = f"SELECT {_names(table.full_schema)} FROM {_name(table)} WHERE {_key_test(table)}"
        rows = (row for key in _packed(table.keys, keys) for row in self._db.execute(query, key))
        return list(_converted([_codec(column.type)[1] for column in table.full_schema], rows))

    def scan(self, table: Table, columns: Sequence[Column]) -> list[Row]:
        rows = self._db.execute(f"SELECT {_names(columns) or 1} FROM {_name(table)}")
        return list(_converted([_codec(column.type)[1] for column in columns], rows))
