"""The cluster's tables, and their comparison with a source. The library has no part in it."""

import json
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any, Protocol
from zoneinfo import ZoneInfo

from tests.support import real_cluster

from .columns import ZONE, Column
from .modes import Mode
from .sources import Source
from .values import MICROSECOND, clock_text

DATABASE = "srload_cdc"

Rows = dict[int, dict[str, object]]


class Cluster(Protocol):
    def run(self, sql: str) -> list[Any]: ...

    def renew_database(self, name: str) -> None: ...


def table_of(source: Source, mode: Mode) -> str:
    return f"{source.name}_{mode.name}"


def _kind_of(column: Column) -> str:
    return column.target_type.split("(")[0].split()[0]


def _as_text(value: Any) -> str:
    if isinstance(value, timedelta):
        return clock_text(value // MICROSECOND)
    return str(value)


def _from_source(column: Column, value: Any) -> object:
    kind = _kind_of(column)
    if value is not None and column.kind == "zoned":  # Both sources are read in UTC.
        return value.replace(tzinfo=timezone.utc).astimezone(ZoneInfo(ZONE)).replace(tzinfo=None)
    if value is None or kind in ("DATE", "DATETIME", "DOUBLE", "DECIMAL"):
        return value
    readers: dict[str, Any] = {"JSON": json.loads, "VARBINARY": bytes, "VARCHAR": _as_text}
    return readers[kind](value) if kind in readers else int(value)


def _selected(column: Column) -> str:
    return f"hex(`{column.name}`)" if column.target_type == "VARBINARY" else f"`{column.name}`"


def _from_target(column: Column, value: Any) -> object:
    """A real cluster gives every value as text, and the stand-in's come as JSON."""
    readers: dict[str, Any] = {
        "DATE": date.fromisoformat,
        "DATETIME": datetime.fromisoformat,
        "DECIMAL": Decimal,
        "DOUBLE": float,
        "JSON": json.loads if real_cluster.URL else lambda document: document,
        "VARBINARY": bytes.fromhex,
        "VARCHAR": str,
    }
    return None if value is None else readers.get(_kind_of(column), int)(value)


def read_source(source: Source) -> Rows:
    columns = source.columns
    items = ", ".join(column.read.format(column.name) for column in columns)
    return {
        key: {c.name: _from_source(c, value) for c, value in zip(columns, values)}
        for key, *values in source.run(f"SELECT id, {items} FROM things")
    }


@dataclass
class Copy:
    table: str
    columns: list[Column]
    has_deletes: bool = True  # Without them, the table keeps rows that the source has lost.

    def create(self, cluster: Cluster) -> None:
        definitions = ", ".join(f"`{column.name}` {column.target_type}" for column in self.columns)
        cluster.run(
            f"CREATE TABLE {DATABASE}.{self.table} (id BIGINT NOT NULL, {definitions})"
            " PRIMARY KEY (id) DISTRIBUTED BY HASH (id) PROPERTIES ('replication_num' = '1')"
        )

    def differences(self, cluster: Cluster, expected: Rows) -> list[str]:
        items = ", ".join(map(_selected, self.columns))
        found = []
        missing = set(expected)
        for text, *values in cluster.run(f"SELECT id, {items} FROM {DATABASE}.{self.table}"):
            key = int(text)
            if key not in missing:
                found += [f"row {key} should not be there"] * self.has_deletes
                continue
            missing.remove(key)
            for column, value in zip(self.columns, values):
                want, got = expected[key][column.name], _from_target(column, value)
                if got != want:
                    found.append(f"row {key}: {column.name} is {got!r}, not {want!r}")
        found += [f"row {key} is missing" for key in sorted(missing)]
        return [f"{self.table}: {line}" for line in found]


def copy_of(source: Source, mode: Mode, suffix: str = "") -> Copy:
    return Copy(table_of(source, mode) + suffix, [c for c in source.columns if mode.carries(c)])
