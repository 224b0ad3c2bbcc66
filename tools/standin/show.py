"""DESC and SHOW. Callers hold the cluster's lock."""

from __future__ import annotations

from collections.abc import Callable

from . import schema_views, table_text
from .catalog import Column, Table, User
from .errors import AnalysisError, SqlError
from .expressions import Compiler, Row
from .faults import FE_NODES
from .lexer import Tokens
from .privileges import denied_on_system, denied_on_table
from .settings import Settings
from .sqltypes import VARCHAR
from .state import State
from .syntax import Node, column, parse_expression

# The name and the declared width of each column, and the rows.
Result = tuple[dict[str, int], list[Row]]

VARIABLE_COLUMNS = [("Variable_name", VARCHAR), ("Value", VARCHAR)]

_DESCRIPTION = {"Field": 20, "Type": 20, "Null": 10, "Key": 10, "Default": 30, "Extra": 30}


def variables(settings: Settings) -> list[Row]:
    return [["time_zone", settings.time_zone], ["version_comment", settings.version_comment]]


class Show:
    def __init__(self, tokens: Tokens, state: State, user: User, database: str, node: str) -> None:
        self._tokens, self._state, self._user, self._database = tokens, state, user, database
        self._node = node

    def run(self) -> Result:
        statements: dict[str, Callable[[], Result]] = {
            "DESC": self._describe,
            "DESCRIBE": self._describe,
            "SHOW CREATE TABLE": self._create_table,
            "SHOW TABLES": self._tables,
            "SHOW FRONTENDS": self._frontends,
            "SHOW PROCESSLIST": self._processes,
            "SHOW PARTITIONS FROM": self._partitions,
            "SHOW DATABASES": self._databases,
            "SHOW GLOBAL VARIABLES": self._variables,
            "SHOW VARIABLES": self._variables,
        }
        return statements[self._tokens.expect(*statements)]()

    def _databases(self) -> Result:
        return {"Database": 20}, [[name] for name in self._state.catalog.databases]

    def _frontend_name(self, node: str) -> str:
        port = 9010 + FE_NODES.index(node)
        return f"127.0.0.1_{port}_{self._state.settings.frontends_joined_ms}"

    def _frontends(self) -> Result:
        if self._user.name != "root":
            raise SqlError(denied_on_system("OPERATE OR NODE"))
        cluster_id = str(self._state.settings.cluster_id)
        return {"Name": 30, "ClusterId": 30}, [
            [self._frontend_name(node), cluster_id] for node in FE_NODES
        ]

    def _processes(self) -> Result:
        """Only the session that asks is listed."""
        if not self._state.settings.is_since("3.5.0"):
            return {"User": 16}, [[self._user.name]]
        return {"ServerName": 64, "User": 16}, [[self._frontend_name(self._node), self._user.name]]

    def _partitions(self) -> Result:
        """One stands for all that loads have made on demand, and each has the table's version."""
        table = self._table()
        found = [(each.id, each.name) for each in table.partitions]
        if table.made_partitions or not (table.partition_column or table.partition_expressions):
            found = [(table.id, table.name)]
        if self._tokens.accept("ORDER BY PARTITIONID DESC"):
            found.sort(reverse=True)
        if self._tokens.accept("LIMIT"):
            found = found[: self._tokens.integer()]
        names = ("PartitionId", "PartitionName", "VisibleVersion", "VersionEpoch")
        version, epoch = str(table.visible_version), str(table.epoch)
        rows: list[Row] = [[str(number), name, version, epoch] for number, name in found]
        return dict.fromkeys(names, 30), rows

    def _tables(self) -> Result:
        tables = self._state.catalog.tables(self._database).values()
        rows: list[Row] = [[table.name] for table in tables if self._user.sees(table)]
        return {f"Tables_in_{self._database}": 20}, rows

    def _variables(self) -> Result:
        rows = variables(self._state.settings)
        if self._tokens.accept("LIKE"):
            test = Node("like", (column("Variable_name"), parse_expression(self._tokens)))
            rows = list(filter(Compiler.over(VARIABLE_COLUMNS, None).compile(test).evaluate, rows))
        return {name: 20 for name, _ in VARIABLE_COLUMNS}, rows

    def _table(self, complaint: str = "Unknown table '{}'") -> Table:
        database, name = self._database, self._tokens.name()
        if self._tokens.accept("."):
            database, name = name, self._tokens.name()
        table = self._state.catalog.tables(database).get(name)
        if table is None:
            raise AnalysisError(complaint.format(name))
        if not self._user.sees(table):
            raise SqlError(denied_on_table("ANY", name))
        return table

    def _create_table(self) -> Result:
        table = self._table("Table {} is not found")
        text = table_text.create_statement(table, self._state.settings)
        return {"Table": 20, "Create Table": 30}, [[table.name, text]]

    def _describe(self) -> Result:
        table, settings = self._table(), self._state.settings
        if not self._tokens.accept("ALL"):
            columns = schema_views.shown_columns(table.columns, settings)
            return dict.fromkeys(_DESCRIPTION, 30), [
                _described(each, each.aggregation) for each in columns
            ]
        rows: list[Row] = []
        for index in schema_views.indexes(table):
            rows += [[""] * 8] if rows else []
            heading = [index.name, schema_views.KEYS_TYPES[index.model]]
            for each in schema_views.shown_columns(index.columns, settings):
                implied = "NONE" if index.model == "DUPLICATE" else "REPLACE"
                has_function = not each.is_key and table.model != "PRIMARY"
                function = (each.aggregation or implied) if has_function else ""
                rows.append([*heading, *_described(each, function)])
                heading = ["", ""]
        return {"IndexName": 20, "IndexKeysType": 20, **_DESCRIPTION}, rows


def _described(each: Column, function: str) -> Row:
    is_computed = each.default_call and not (each.has_nested_default or each.added_at)
    extras = [function, "DEFAULT_GENERATED" if is_computed else ""]
    return [
        each.name,
        each.type.canonical,
        "YES" if each.nullable else "NO",
        str(each.is_key).lower(),
        schema_views.shown_default(each),
        ",".join(filter(None, extras)),
    ]
