"""Debian's clickhouse-server, and two later engines from chdb."""

import shutil
import struct
from pathlib import Path

from tests.support.processes import LOOPBACK, Failure, free_ports

from .store import Store, is_listening, parse, request

ZONE = "America/New_York"
# The sink checks every value, so only a computed column makes the server reject a row.
TAG = "tag Nullable(String), guard UInt8 MATERIALIZED throwIf(ifNull(tag, '') = 'poison')"
_USUAL = f"id Int64, v Nullable(String), {TAG}"
_EDGES = (
    "id Int64, v String, small Int8, big Int64, ubig UInt64, ratio Float64, "
    "price Decimal(9, 2), flag {flag}, day Date, moment {moment}, numbers Array(Int8)"
)

_SHARD = """<shard><weight>{weight}</weight><replica><host>127.0.0.1</host><port>{port}</port>
    <default_database>{name}</default_database></replica></shard>"""
_CONFIG = """<yandex>
    <logger><level>warning</level><console>1</console></logger>
    <listen_host>127.0.0.1</listen_host><http_port>{http}</http_port><tcp_port>{native}</tcp_port>
    <path>{home}/data/</path><mark_cache_size>5368709120</mark_cache_size>
    <timezone>{zone}</timezone><users_config>users.xml</users_config>
    <remote_servers><three>{shards}</three></remote_servers>
</yandex>"""
_USER = """<{name}><password>{password}</password><profile>{profile}</profile><quota>q</quota>
    <networks><ip>127.0.0.1</ip></networks></{name}>"""
_USERS = f"""<yandex>
    <profiles><default/><reader><readonly>1</readonly></reader>
        <lax><input_format_allow_errors_num>9</input_format_allow_errors_num></lax></profiles>
    <quotas><q/></quotas>
    <users>{_USER.format(name="default", password="", profile="default")}
        {_USER.format(name="ann", password="s3cret-word", profile="lax")}
        {_USER.format(name="reader", password="", profile="reader")}</users>
</yandex>"""


class ClickHouse(Store):
    destination = "clickhouse"
    guarantee = "at_least_once"
    own_tests = ("test_clickhouse", "test_clickhouse_server")
    load_marker = b"query_id="
    is_current = False
    table_settings = ""
    shards = (("s1", 1), ("s2", 2), ("s3", 4))

    def __init__(self, stage):
        self._stage = stage
        self._finals = set()
        self.load_port, self.native_port = free_ports(2)
        self.restart()
        self.sql("CREATE DATABASE d")

    def sql(self, statement):
        return request(self.load_port, "POST", "/", statement)

    def select(self, statement):
        return [
            parse(line) for line in self.sql(f"{statement} FORMAT JSONEachRow").split("\n") if line
        ]

    def create(self, table, keyed=False, edges=False, columns=_USUAL, engine=None):
        if edges:
            kinds = (
                ("Bool", "DateTime64(6, 'UTC')")
                if self.is_current
                else ("UInt8", "DateTime('UTC')")
            )
            columns = _EDGES.format(flag=kinds[0], moment=kinds[1])
        engine = engine or f"{'Replacing' * keyed}MergeTree ORDER BY id {self.table_settings}"
        self.sql(f"CREATE TABLE d.{table} ({columns}) ENGINE = {engine}")
        if "Replacing" in engine:
            self._finals.add(table)
        options = {"url": f"{LOOPBACK}:{self.load_port}", "database": "d", "table": table}
        return options | {"destination": self.destination, "enable_upsert_delete": keyed}

    def read(self, table):
        rows = self.select(f"SELECT * FROM d.{table} {'FINAL' * (table in self._finals)}")
        if rows and "ratio" in rows[0]:  # By its bits, since JSON has no NaN.
            bits = "toString(reinterpretAsUInt64(reinterpretAsString(ratio))) AS bits"
            found = {
                row["id"]: row["bits"] for row in self.select(f"SELECT id, {bits} FROM d.{table}")
            }
            for row in rows:
                (row["ratio"],) = struct.unpack("d", struct.pack("Q", int(found[row["id"]])))
        return [row | {"id": int(row["id"])} for row in rows]

    def kill(self):
        self._stage.kill(self._process)

    def restart(self):
        self._process = self._stage.start("clickhouse", self._command(self._stage.directory))
        self._stage.wait_for("ClickHouse", lambda: is_listening(self.load_port), 120)

    def _command(self, home):
        program = shutil.which("clickhouse-server", path="/usr/sbin:/usr/bin")
        if program is None:
            raise Failure("There is no ClickHouse. On Debian, run: scripts/deps clickhouse-server")
        shards = "".join(
            _SHARD.format(name=n, weight=w, port=self.native_port) for n, w in self.shards
        )
        ports = {"http": self.load_port, "native": self.native_port}
        (home / "config.xml").write_text(
            _CONFIG.format(home=home, zone=ZONE, shards=shards, **ports)
        )
        (home / "users.xml").write_text(_USERS)
        return [program, f"--config-file={home}/config.xml"]


class Chdb(ClickHouse):
    tells_its_identity = True
    guarantee = "exactly_once"
    own_tests = ("test_clickhouse", "test_clickhouse_current", "test_clickhouse_releases")
    release = (26, 11)
    is_current = True
    table_settings = "SETTINGS non_replicated_deduplication_window = 1000"

    def kill(self):
        request(self.load_port, "POST", "/die", "SELECT 1 FORMAT TSV")
        self._process.wait(60)
        super().kill()

    def _command(self, home):
        shim = Path(__file__).parents[1] / "servers/chdb_shim.py"
        python = self._stage.parts / "venv/bin/python"
        return ["env", f"TZ={ZONE}", python, shim, self.load_port, home / "data"]


class OldChdb(Chdb):
    release = (25, 8)

    def _command(self, home):
        return ["env", f"PYTHONPATH={self._stage.parts / 'old-chdb'}", *super()._command(home)]
