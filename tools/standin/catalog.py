"""Databases, tables and users."""

from __future__ import annotations

import itertools
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import tzinfo

from .errors import AnalysisError, SqlError
from .expressions import NESTED_LITERALS, Compiler, Expression, constant
from .sqltypes import VARCHAR, SqlType, Value
from .syntax import Node

PRIVILEGES = ("SELECT", "INSERT", "UPDATE", "DELETE", "ALTER", "DROP", "EXPORT")
SHADOW_PREFIX = "__starrocks_shadow_"
PARTITION_PREFIX = "__generated_partition_column_"

_EPOCH_START_MS = 1577836800000

_ids = itertools.count(10001)


def next_id() -> int:
    return next(_ids)


def _next_epoch() -> int:
    """The FE makes one of the time in milliseconds, for each new partition."""
    return (time.time_ns() // 10**6 - _EPOCH_START_MS) << 22


@dataclass(eq=False)
class Column:
    name: str
    type: SqlType
    nullable: bool = True
    is_key: bool = False
    aggregation: str = ""
    default: str | None = None
    default_call: Node | None = None
    # What ADD COLUMN with CURRENT_TIMESTAMP gave the older rows. DESC shows it as the default.
    added_at: str | None = None
    auto_increment: bool = False
    generated: Node | None = None
    generated_sql: str = ""
    # What a view's own column, or a shadow column, is computed from.
    definition: Node | None = None
    comment: str = ""
    unique_id: int = 0
    # What MODIFY COLUMN made of it. A load under way still holds this one.
    successor: Column | None = None

    @property
    def current(self) -> Column:
        return self.successor.current if self.successor else self

    @property
    def has_nested_default(self) -> bool:
        return self.default_call is not None and self.default_call.op in NESTED_LITERALS

    @property
    def has_default(self) -> bool:
        return self.default is not None or self.default_call is not None

    def default_expression(self, zone: tzinfo | None) -> Expression:
        if self.default_call:
            return Compiler({}, zone).compile(self.default_call).cast(self.type)
        if self.default is None:
            return constant(None, self.type)
        return constant(constant(self.default, VARCHAR).cast(self.type).evaluate(()), self.type)


@dataclass
class Partition:
    """A half-open range, where None is unbounded; or a list of values."""

    name: str
    low: Value
    high: Value
    id: int = field(default_factory=next_id, compare=False)
    values: list[Value] | None = None

    def holds(self, value: Value) -> bool:
        if self.values is not None:
            return value in self.values
        if value is None:
            return self.low is None
        return (self.low is None or self.low <= value) and (self.high is None or value < self.high)

    def overlaps(self, other: Partition) -> bool:
        if self.values is not None:
            return any(map(other.holds, self.values))
        return self.holds(other.low) or other.holds(self.low)


@dataclass(eq=False)
class View:
    """A synchronous materialized view. A column with a base column's name is that column."""

    name: str
    columns: list[Column]
    is_aggregated: bool
    # Each item of the view's query, and how a query on the base table can read it from the view.
    rewrites: dict[Node, Node]
    id: int = field(default_factory=next_id)


@dataclass
class SchemaChange:
    """A MODIFY COLUMN under way. Loads write both the old column and its shadow."""

    old: Column
    shadow: Column
    position: int
    due: float
    id: int = field(default_factory=next_id)


@dataclass(eq=False)
class Table:
    database: str
    name: str
    columns: list[Column]
    model: str = "DUPLICATE"
    comment: str = ""
    properties: dict[str, str] = field(default_factory=dict)
    partition_column: Column | None = None
    partitions: list[Partition] = field(default_factory=list)
    # The expressions by which partitions are made on demand.
    partition_expressions: list[Node] = field(default_factory=list)
    made_partitions: set[tuple[Value, ...]] = field(default_factory=set)
    distribution: list[Column] = field(default_factory=list)
    buckets: int = 0
    views: list[View] = field(default_factory=list)
    changes: list[SchemaChange] = field(default_factory=list)
    id: int = field(default_factory=next_id)
    base_index_id: int = field(default_factory=next_id)
    created: int = field(default_factory=lambda: int(time.time()))
    epoch: int = field(default_factory=_next_epoch)
    visible_version: int = 1
    auto_ids: Iterator[int] = field(default_factory=lambda: itertools.count(1))
    column_ids: Iterator[int] = field(default_factory=itertools.count)
    dropped: bool = False
    _versions: float = 0.0
    _compacted_at: float = 0.0

    @property
    def keys(self) -> list[Column]:
        return [column for column in self.columns if column.is_key]

    @property
    def full_schema(self) -> list[Column]:
        """All that a load writes: the table's own columns, then its views' and the shadows."""
        derived = {c.name.lower(): c for v in self.views for c in v.columns if c.definition}
        return [*self.columns, *derived.values(), *(change.shadow for change in self.changes)]

    def find(self, name: str) -> Column | None:
        name = name.lower()
        return next((column for column in self.columns if column.name.lower() == name), None)

    def column(self, name: str) -> Column:
        found = self.find(name)
        if found is None:
            raise SqlError(f"Unknown column '{name}' in '{self.name}'")
        return found

    def versions(self, compaction_per_second: float) -> float:
        """The loads that compaction has not merged yet."""
        now = time.monotonic()
        merged = (now - self._compacted_at) * compaction_per_second
        self._versions, self._compacted_at = max(0.0, self._versions - merged), now
        return self._versions

    def add_version(self, compaction_per_second: float) -> None:
        self.visible_version += 1
        self._versions = self.versions(compaction_per_second) + 1

    def renew_partitions(self) -> None:
        self._versions, self.visible_version = 0.0, 1
        self.epoch = max(_next_epoch(), self.epoch + 1)


@dataclass
class User:
    name: str
    password: str = ""
    # (privilege, database, table), where "*" stands for any.
    grants: set[tuple[str, str, str]] = field(default_factory=set)

    def may(self, privilege: str, database: str, table: str) -> bool:
        return self.name == "root" or any(
            (privilege, d, t) in self.grants for d in (database, "*") for t in (table, "*")
        )

    def sees(self, table: Table) -> bool:
        return any(self.may(each, table.database, table.name) for each in PRIVILEGES)


class Catalog:
    def __init__(self) -> None:
        self.databases: dict[str, dict[str, Table]] = {}
        self.users = {"root": User("root")}

    def tables(self, database: str) -> dict[str, Table]:
        if database not in self.databases:
            raise AnalysisError(f"Unknown database '{database}'")
        return self.databases[database]

    def table(self, database: str, name: str) -> Table:
        if name not in self.tables(database):
            raise AnalysisError(f"Unknown table '{name}'")
        return self.databases[database][name]

    def find_view(self, database: str, name: str) -> tuple[Table, View] | None:
        pairs = ((table, view) for table in self.tables(database).values() for view in table.views)
        return next(((table, view) for table, view in pairs if view.name == name), None)

    def all_tables(self) -> list[Table]:
        return [table for tables in self.databases.values() for table in tables.values()]

    def rename(self, table: Table, name: str) -> None:
        """Grants are on the table, not on its name, so they move with it."""
        tables, old = self.databases[table.database], (table.database, table.name)
        tables[name] = tables.pop(table.name)
        for user in self.users.values():
            user.grants = {(p, d, name if (d, t) == old else t) for p, d, t in user.grants}
        table.name = name

    def login(self, name: str, password: str) -> User | None:
        user = self.users.get(name)
        return user if user and user.password == password else None
