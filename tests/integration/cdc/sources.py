"""The two databases. Each has a table `things`, and a table `milestones` for Relay.java."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import psycopg2.extras
import pymysql

from tests.support.processes import LOOPBACK, Failure, Stage, free_ports

from . import columns


class Source:
    name: str
    schema: str
    columns: list[columns.Column]

    def __init__(self, stage: Stage) -> None:
        (self.port,) = free_ports(1)
        self._start(stage, stage.directory / self.name)
        stage.wait_for(f"{self.name} to listen", self._try_to_connect, 120)
        self._prepare()
        definitions = ", ".join(f"{column.name} {column.source_type}" for column in self.columns)
        self.run(f"CREATE TABLE things (id BIGINT PRIMARY KEY, {definitions})")
        self.run("CREATE TABLE milestones (id INT PRIMARY KEY)")

    def run(self, sql: str, values: Sequence[object] = ()) -> list[tuple[Any, ...]]:
        self._cursor.execute(sql, values or None)
        return list(self._cursor.fetchall()) if self._cursor.description else []

    def connector(self, number: int) -> dict[str, object]:
        """The properties of Debezium's engine with this number."""
        raise NotImplementedError

    def _start(self, stage: Stage, data: Path) -> None:
        raise NotImplementedError

    def _connect(self) -> Any:
        raise NotImplementedError

    def _prepare(self) -> None:
        raise NotImplementedError

    def _try_to_connect(self) -> bool:
        try:
            self._cursor = self._connect().cursor()
        except (pymysql.OperationalError, psycopg2.OperationalError):
            return False
        return True


class MySql(Source):
    name = "mysql"
    schema = "shop"
    columns = columns.MYSQL

    def connector(self, number: int) -> dict[str, object]:
        return {
            "connector.class": "io.debezium.connector.mysql.MySqlConnector",
            "database.user": "root",
            "database.password": "",
            "database.server.id": 100 + number,
            "database.ssl.mode": "disabled",
            "include.schema.changes": "false",
            "schema.history.internal": "io.debezium.relational.history.MemorySchemaHistory",
            "schema.history.internal.store.only.captured.tables.ddl": "true",
        }

    def _start(self, stage: Stage, data: Path) -> None:
        server = [stage.parts / "mysql/bin/mysqld", "--no-defaults", f"--datadir={data}"]
        server += ["--user=root"] * (os.geteuid() == 0)
        stage.finish(stage.start(self.name, [*server, "--initialize-insecure"]))
        options = [
            f"--bind-address={LOOPBACK}",
            f"--port={self.port}",
            f"--socket={data}/socket",
            "--mysqlx=OFF",
            "--character-set-server=utf8mb4",
            "--collation-server=utf8mb4_bin",
            "--default-time-zone=+08:00",
            "--innodb-flush-log-at-trx-commit=0",
            "--sync-binlog=0",
        ]
        stage.start(self.name, [*server, *options])

    def _connect(self) -> Any:
        return pymysql.connect(host=LOOPBACK, port=self.port, user="root", autocommit=True)

    def _prepare(self) -> None:
        for sql in "CREATE DATABASE shop", "USE shop", "SET time_zone = '+00:00'":
            self.run(sql)


class Postgres(Source):
    name = "postgres"
    schema = "public"
    columns = columns.POSTGRES

    def connector(self, number: int) -> dict[str, object]:
        return {
            "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
            "database.user": "postgres",
            "database.dbname": "postgres",
            "plugin.name": "pgoutput",
            "slot.name": f"engine{number}",
        }

    def _start(self, stage: Stage, data: Path) -> None:
        found = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        if not found:
            raise Failure("There is no PostgreSQL. On Debian, run: scripts/deps postgresql")
        initdb = found[-1]
        data.mkdir()
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            shutil.chown(data, "postgres")
        options = ["--no-sync", "--no-locale", "--encoding=UTF8", "--username=postgres"]
        stage.finish(stage.start(self.name, [initdb, "-D", data, *options], "postgres"))
        settings = [
            f"--listen_addresses={LOOPBACK}",
            f"--port={self.port}",
            "--unix_socket_directories=",
            "--wal_level=logical",
            "--fsync=off",
            "--timezone=Asia/Shanghai",
            "--dynamic_shared_memory_type=mmap",
        ]
        stage.start(self.name, [initdb.with_name("postgres"), "-D", data, *settings], "postgres")

    def _connect(self) -> Any:
        connection = psycopg2.connect(host=LOOPBACK, port=self.port, user="postgres")
        connection.autocommit = True
        return connection

    def _prepare(self) -> None:
        self.run("SET timezone = 'UTC'")
        self.run("CREATE EXTENSION hstore")
        self.run("CREATE TYPE size AS ENUM ('small', 'é')")
        self.run("CREATE PUBLICATION dbz_publication FOR ALL TABLES")  # Else the engines race to.
        for restore in (
            psycopg2.extras.register_default_json,
            psycopg2.extras.register_default_jsonb,
        ):
            restore(self._cursor.connection, loads=str)  # Documents are read as text.
