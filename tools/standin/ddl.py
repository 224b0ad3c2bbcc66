"""Runs the statements that set a cluster up."""

from __future__ import annotations

from collections.abc import Callable

from .alter import Alteration
from .catalog import PRIVILEGES, Catalog, Table, User
from .errors import SqlError
from .lexer import Tokens
from .query import Select
from .settings import Settings, find_zone
from .store import Store
from .table_syntax import parse_properties, parse_table
from .views import create_view, drop_view


class Script:
    def __init__(
        self,
        text: str,
        catalog: Catalog,
        store: Store,
        settings: Settings,
        on_alter: Callable[[Table], None],
    ) -> None:
        self._on_alter = on_alter
        self._tokens = Tokens(text.removeprefix("\ufeff"))
        self._catalog = catalog
        self._store = store
        self.settings = settings
        self._database = ""

    def run(self, origin: str) -> None:
        tokens = self._tokens
        statements: dict[str, Callable[[], None]] = {
            "CREATE DATABASE": self._create_database,
            "DROP DATABASE": self._drop_database,
            "USE": self._use,
            "CREATE TABLE": self._create_table,
            "DROP TABLE": self._drop_table,
            "TRUNCATE TABLE": self._truncate,
            "ALTER TABLE": self._alter_table,
            "CREATE MATERIALIZED VIEW": self._create_view,
            "DROP MATERIALIZED VIEW": self._drop_view,
            "SET GLOBAL TIME_ZONE =": self._set_time_zone,
            "CREATE USER": self._create_user,
            "DROP USER": self._drop_user,
            "ALTER USER": self._alter_user,
            "SET PASSWORD": self._set_password,
            "GRANT": lambda: self._change_grants("TO"),
            "REVOKE": lambda: self._change_grants("FROM"),
        }
        try:
            while tokens.peek().kind != "end":
                if not tokens.accept(";"):
                    statements[tokens.expect(*statements)]()
                    if tokens.peek().kind != "end":
                        tokens.expect(";")
        except SqlError as error:
            raise SqlError(f"{origin}:{tokens.line()}: {error}") from None

    def _create_database(self) -> None:
        tolerant = self._tokens.accept("IF NOT EXISTS")
        name = self._tokens.name()
        parse_properties(self._tokens)
        if name in self._catalog.databases and not tolerant:
            raise SqlError(f"Can't create database '{name}'; database exists")
        self._catalog.databases.setdefault(name, {})

    def _drop_database(self) -> None:
        tolerant = self._tokens.accept("IF EXISTS")
        name = self._tokens.name()
        self._tokens.accept("FORCE")
        if name in self._catalog.databases or not tolerant:
            for table in list(self._catalog.tables(name).values()):
                self._drop(table)
            del self._catalog.databases[name]

    def _use(self) -> None:
        self._database = self._tokens.name()
        self._catalog.tables(self._database)

    def _table_name(self) -> tuple[str, str]:
        first = self._tokens.accept("*") or self._tokens.name()
        if self._tokens.accept("."):
            return first, self._tokens.accept("*") or self._tokens.name()
        if not self._database:
            raise SqlError("No database selected: write USE first, or database.table")
        return self._database, first

    def _create_table(self) -> None:
        tolerant = self._tokens.accept("IF NOT EXISTS")
        database, name = self._table_name()
        tables = self._catalog.tables(database)
        if name in tables and not tolerant:
            raise SqlError(f"Table '{name}' already exists")
        table = parse_table(self._tokens, database, name, self.settings)
        if name not in tables:
            self._store.create(table)
            tables[name] = table

    def _drop_table(self) -> None:
        tolerant = self._tokens.accept("IF EXISTS")
        database, name = self._table_name()
        self._tokens.accept("FORCE")
        if name in self._catalog.tables(database) or not tolerant:
            self._drop(self._catalog.table(database, name))

    def _drop(self, table: Table) -> None:
        self._store.drop(table)
        table.dropped = True
        del self._catalog.databases[table.database][table.name]

    def _truncate(self) -> None:
        table = self._catalog.table(*self._table_name())
        self._store.truncate(table)
        table.renew_partitions()

    def _alter_table(self) -> None:
        table = self._catalog.table(*self._table_name())
        if table.changes:
            raise SqlError(
                f"A schema change operation is in progress on the table {table.name}. "
                "Please wait until the current operation completes"
            )
        try:
            Alteration(self._tokens, table, self._catalog, self._store, self.settings).run()
        finally:
            self._on_alter(table)

    def _create_view(self) -> None:
        tolerant = self._tokens.accept("IF NOT EXISTS")
        database, name = self._table_name()
        parse_properties(self._tokens)
        self._tokens.expect("AS")
        select = Select(self._tokens)
        if not select.source:
            raise SqlError("a materialized view needs a table")
        table = self._catalog.table(*[database, *select.source][-2:])
        if not self._catalog.find_view(database, name):
            create_view(name, select, table, self._store, find_zone(self.settings.time_zone))
        elif not tolerant:
            raise SqlError(f"Materialized view[{name}] already exists in the table {table.name}")

    def _drop_view(self) -> None:
        tolerant = self._tokens.accept("IF EXISTS")
        database, name = self._table_name()
        if found := self._catalog.find_view(database, name):
            drop_view(*found, self._store)
        elif not tolerant:
            raise SqlError(f"Materialized view {name} is not found")

    def _set_time_zone(self) -> None:
        name = self._tokens.string()
        if find_zone(name) is None:
            raise SqlError(f"Unknown or incorrect time zone: '{name}'")
        self.settings = self.settings.changed({"time_zone": name})

    def _user_name(self) -> str:
        def part() -> str:
            return tokens.string() if tokens.peek().kind == "string" else tokens.name()

        tokens = self._tokens
        name = part()
        if tokens.accept("@"):
            part()
        return name

    def _user(self) -> User:
        name = self._user_name()
        if name not in self._catalog.users:
            raise SqlError(f"cannot find user '{name}'")
        return self._catalog.users[name]

    def _create_user(self) -> None:
        tolerant = self._tokens.accept("IF NOT EXISTS")
        name = self._user_name()
        password = self._tokens.string() if self._tokens.accept("IDENTIFIED BY") else ""
        if name in self._catalog.users and not tolerant:
            raise SqlError(f"user '{name}' already exists")
        self._catalog.users.setdefault(name, User(name, password))

    def _drop_user(self) -> None:
        name = self._user_name() if self._tokens.accept("IF EXISTS") else self._user().name
        self._catalog.users.pop(name, None)

    def _alter_user(self) -> None:
        user = self._user()
        self._tokens.expect("IDENTIFIED BY")
        user.password = self._tokens.string()

    def _set_password(self) -> None:
        user = self._user() if self._tokens.accept("FOR") else self._catalog.users["root"]
        self._tokens.expect("= PASSWORD (")
        user.password = self._tokens.string()
        self._tokens.expect(")")

    def _change_grants(self, preposition: str) -> None:
        tokens = self._tokens
        if tokens.accept("CREATE TABLE ON DATABASE"):
            self._apply_grants(preposition, {("CREATE TABLE", tokens.name(), "")})
            return
        named = tokens.separated(lambda: tokens.expect(*PRIVILEGES, "ALL PRIVILEGES", "ALL"))
        tokens.expect("ON")
        if tokens.accept("ALL TABLES IN ALL DATABASES"):
            database, table = "*", "*"
        elif tokens.accept("ALL TABLES IN DATABASE"):
            database, table = tokens.name(), "*"
        else:
            tokens.accept("TABLE")
            database, table = self._table_name()
        if table != "*":
            self._catalog.table(database, table)
        privileges = PRIVILEGES if named[0].startswith("ALL") else named
        self._apply_grants(preposition, {(privilege, database, table) for privilege in privileges})

    def _apply_grants(self, preposition: str, grants: set[tuple[str, str, str]]) -> None:
        self._tokens.expect(preposition)
        self._tokens.accept("USER")
        user = self._user()
        user.grants = user.grants | grants if preposition == "TO" else user.grants - grants
