"""HBase in one process, on the local file system, and its REST gateway in another."""

import contextlib
import json
import struct
import urllib.request
from base64 import b64decode
from decimal import Decimal

from tests.support.processes import LOOPBACK, free_ports

from .store import EDGE_COLUMNS, USUAL_COLUMNS, Store, parse

# The largest cell that each takes. They differ so that a test can meet either.
GATEWAY_CELL_BYTES = 120_000
SERVER_CELL_BYTES = 100_000

_OPENED = "java.lang", "java.lang.reflect", "java.nio", "sun.nio.ch", "jdk.internal.misc"
_LOGGING = {
    "log4j.rootLogger": "WARN,all",
    "log4j.appender.all": "org.apache.log4j.ConsoleAppender",
    "log4j.appender.all.layout": "org.apache.log4j.SimpleLayout",
}


def _integer(data):
    return int.from_bytes(data, "big", signed=True)


def _decimal(data):
    return Decimal(f"{_integer(data[4:])}e-{_integer(data[:4])}")


_READERS = dict.fromkeys(["id", "small", "big"], _integer) | {
    "ubig": _decimal,
    "price": _decimal,
    "ratio": lambda data: struct.unpack(">d", data)[0],
    "flag": {b"\xff": True, b"\0": False}.get,
    "numbers": parse,
}


class Gateway:
    def __init__(self, stage, is_old=False):
        self._stage, self._is_old = stage, is_old
        (self.port,) = free_ports(1)
        self.start()

    def start(self):
        jars = ["old/*"] * self._is_old
        program = "rest.RESTServer", "start", "--port", self.port
        self._process = _start(self._stage, "gateway", jars, *program)
        self._stage.wait_for("the gateway", self._is_ready)

    def kill(self):
        self._stage.kill(self._process)

    def set_families(self, method, table, families, versions):
        """This is XML, since the name that the gateway gives them in JSON can change at a start."""
        each = "".join(f'<ColumnSchema name="{name}" VERSIONS="{versions}"/>' for name in families)
        self.ask(method, f"/{table}/schema", f'<TableSchema name="{table}">{each}</TableSchema>')

    def ask(self, method, path, body=None):
        is_xml = isinstance(body, str)
        headers = {"Accept": "application/json"}
        headers["Content-Type"] = "text/xml" if is_xml else "application/json"
        data = body and (body if is_xml else json.dumps(body)).encode()
        asked = urllib.request.Request(
            f"http://{LOOPBACK}:{self.port}{path}", data, headers, method=method
        )
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(asked, timeout=120) as reply:
            return json.loads(reply.read() or "null")

    def _is_ready(self):
        with contextlib.suppress(OSError):
            return self.ask("GET", "/namespaces")


def _start(stage, name, jars, main, *words):
    paths = [stage.directory, *(stage.parts / "hbase" / each for each in [*jars, "jars/*"])]
    opens = [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in _OPENED]
    classes = ":".join(map(str, paths))
    return stage.java(name, *opens, "-cp", classes, f"org.apache.hadoop.hbase.{main}", *words)


def _configure(stage):
    zookeeper_port, master_port, region_port = free_ports(3)
    settings = {
        "tmp.dir": stage.directory / "hbase",
        "unsafe.stream.capability.enforce": "false",
        "wal.provider": "filesystem",
        "zookeeper.quorum": LOOPBACK,
        "zookeeper.property.clientPort": zookeeper_port,
        "zookeeper.property.clientPortAddress": LOOPBACK,
        "master.ipc.address": LOOPBACK,
        "master.port": master_port,
        "regionserver.ipc.address": LOOPBACK,
        "regionserver.port": region_port,
        "rest.host": LOOPBACK,
        **{f"{part}.info.port": -1 for part in ("master", "regionserver", "rest")},
        "master.wait.on.regionservers.timeout": 100,
        "procedure.remote.dispatcher.delay.msec": 5,
        "client.pause": 20,
        "client.keyvalue.maxsize": GATEWAY_CELL_BYTES,
        "server.keyvalue.maxsize": SERVER_CELL_BYTES,
    }
    properties = "".join(
        f"<property><name>hbase.{key}</name><value>{value}</value></property>"
        for key, value in settings.items()
    )
    (stage.directory / "hbase-site.xml").write_text(f"<configuration>{properties}</configuration>")
    stage.properties("log4j", _LOGGING)


class HBase(Store):
    """A table without keys keeps every version, so that a row which went twice is read twice."""

    destination = "hbase"
    guarantee = "at_least_once"
    own_tests = ("test_hbase", "test_hbase_keys", "test_hbase_values")
    load_marker = b"/rows"

    def __init__(self, stage):
        self.stage = stage
        _configure(stage)
        _start(stage, "hbase", [], "master.HMaster", "start")
        self.gateway = Gateway(stage)
        self.load_port = self.gateway.port
        self.kill, self.restart = self.gateway.kill, self.gateway.start

    def create(self, table, keyed=False, edges=False, families=("d",)):
        self.gateway.set_families("PUT", table, families, 1 if keyed else 100)
        return {
            "destination": self.destination,
            "url": f"{LOOPBACK}:{self.load_port}",
            "table": table,
            "schema": f"{EDGE_COLUMNS if edges else USUAL_COLUMNS}, tag VARCHAR(1000000)",
            "primary_key": "id",
            "family": families[0],
            "family.id": families[0],
            "enable_upsert_delete": keyed,
        }

    def bad_row(self, key):
        return {"id": key, "tag": "x" * (GATEWAY_CELL_BYTES if key % 2 else SERVER_CELL_BYTES)}

    def versions(self, table):
        """For each row key, its cells as column, timestamp and value; the newest first."""
        rows = self.gateway.ask("GET", f"/{table}/*?maxversions=100")["Row"]
        return {
            b64decode(row["key"]): [
                (b64decode(cell["column"]).decode(), cell["timestamp"], b64decode(cell["$"]))
                for cell in row["Cell"]
            ]
            for row in rows
        }

    def cells(self, table):
        """For each row key, the newest value of each column."""
        return {
            key: {column: value for column, _, value in reversed(cells)}
            for key, cells in self.versions(table).items()
        }

    def read(self, table):
        rows = {}
        for key, cells in self.versions(table).items():
            for column, timestamp, value in cells:
                name = column.removeprefix("d:")
                row = rows.setdefault((key, timestamp), {"id": int(key)})
                row[name] = _READERS.get(name, bytes.decode)(value)
        return list(rows.values())
