"""A text table in a directory, and one on HDFS. Hive's own SerDe reads both back."""

import contextlib
import copy
import getpass
import os
import re
import urllib.parse

from tests.support.processes import LOOPBACK, free_ports

from ..servers.relay import Relay
from .store import Store, is_listening, parse, request

_USUAL = "id BIGINT, v STRING, tags ARRAY<STRING>"
_EDGES = (
    f"{_USUAL}, small TINYINT, big BIGINT, ubig DECIMAL(20,0), ratio DOUBLE, price DECIMAL(9,2), "
    "flag BOOLEAN, day DATE, moment TIMESTAMP, numbers ARRAY<TINYINT>"
)
ESCAPED = {"serde.escape.delim": "\\", "serde.serialization.escape.crlf": "true"}
PARQUET = "PAR1\x15\x04\0\0\0\0PAR1"  # Every such file has these two ends.


class Hive(Store):
    destination = "hive"
    guarantee = "exactly_once"
    has_server = False
    append_finds_bad_rows = True
    allocation_stride = 1
    own_tests = ("test_hive", "test_hive_files", "test_hive_local")

    def __init__(self, stage, reader_port=None):
        self._stage = stage
        self._tables = {}
        self._reader_port = reader_port or self._start_reader()

    def _start_reader(self):
        (port,) = free_ports(1)
        self._java("reader", "--add-opens=java.base/java.net=ALL-UNNAMED", "Reader", port)
        return port

    def _java(self, *words):
        launcher = copy.copy(self._stage)  # The same stage, with other jars.
        launcher.parts = self._stage.parts / "hadoop"
        return launcher.java(*words)

    def create(self, table, edges=False, keyed=False, schema=None, **options):
        """Columns are as Hive declares them, with ", " between them and nowhere else."""
        schema = schema or (_EDGES if edges else _USUAL)
        options = (ESCAPED if edges else {}) | options
        columns = dict(column.lower().split(" ")[:2] for column in schema.split(", "))
        for name in re.findall(r"\w+", options.get("partition_by", "")):
            del columns[name.lower()]
        self._tables[table] = {
            "columns": ",".join(columns),
            "columns.types": ":".join(columns.values()),
            "field.delim": options.get("column_separator", "\x01"),
            **{key[6:]: value for key, value in options.items() if key.startswith("serde.")},
        }
        self.make_directory(table)
        target = {"destination": self.destination, "table": table, "schema": schema}
        return target | self.place_of(table) | options

    def read(self, table, **more):
        return self.ask_hive(location=self.location_of(table), **self._tables[table], **more)

    def ask_hive(self, **question):
        self._stage.wait_for("Hive's reader", lambda: is_listening(self._reader_port))
        return parse(request(self._reader_port, "POST", "/", question))

    def bad_row(self, key):
        return {"id": key, "v": "a\nb"}

    def path_of(self, name):
        return self._stage.directory / "warehouse" / name

    def place_of(self, table):
        return {"url": self.path_of(table)}

    def location_of(self, table):
        return str(self.path_of(table))

    def make_directory(self, name, changed_ms=None):
        self.path_of(name).mkdir(parents=True, exist_ok=True)
        if changed_ms is not None:
            os.utime(self.path_of(name), (0, changed_ms / 1000))

    def put(self, name, text):
        self.path_of(name).write_text(text)

    def remove(self, name):
        path = self.path_of(name)
        path.rmdir() if path.is_dir() else path.unlink()

    def names(self, directory):
        return sorted(os.listdir(self.path_of(directory)))


class WebHdfs(Hive):
    has_server = True
    asks_at_once = True
    allocation_stride = 23
    own_tests = ("test_hive_files", "test_hive_webhdfs")

    def __init__(self, stage, reader_port=None):
        super().__init__(stage, reader_port)
        self._ports = free_ports(5)
        self.standby_port, _, self.load_port, self._rpc_port, self.data_port = self._ports
        self.restart()

    def ask(self, method, name, op, **parameters):
        query = urllib.parse.urlencode({"op": op, "user.name": getpass.getuser()} | parameters)
        path = urllib.parse.quote(f"/webhdfs/v1/warehouse/{name}")
        return parse(request(self.load_port, method, f"{path}?{query}") or "{}")

    def place_of(self, table):
        nodes = f"{LOOPBACK}:{self.standby_port},{LOOPBACK}:{self.load_port}"
        return {"url": f"webhdfs://{nodes}/warehouse/{table}", "user": getpass.getuser()}

    def location_of(self, table):
        return f"hdfs://{LOOPBACK}:{self._rpc_port}/warehouse/{table}"

    def make_directory(self, name, changed_ms=None):
        self.ask("PUT", name, "MKDIRS")
        if changed_ms is not None:
            self.ask("PUT", name, "SETTIMES", modificationtime=changed_ms)

    def put(self, name, text):
        url = urllib.parse.urlsplit(self.ask("PUT", name, "CREATE", noredirect="true")["Location"])
        request(url.port, "PUT", f"{url.path}?{url.query}", text)

    def remove(self, name):
        self.ask("DELETE", name, "DELETE")

    def names(self, directory):
        entries = self.ask("GET", directory, "LISTSTATUS")["FileStatuses"]["FileStatus"]
        return [entry["pathSuffix"] for entry in entries]

    def relay(self):
        return _Relays(self.load_port, self.data_port)

    def options_through(self, port, options):
        name_port, data_port = port
        redirect_map = f"*:{self.data_port}={LOOPBACK}:{data_port}"
        return super().options_through(name_port, options) | {"redirect_map": redirect_map}

    def kill(self):
        self._stage.kill(self._process)

    def restart(self):
        self._process = self._java("hdfs", "Cluster", self._stage.directory / "hdfs", *self._ports)
        self._stage.wait_for("HDFS", self._is_ready)

    def _is_ready(self):
        with contextlib.suppress(OSError):
            self.remove("ready")
            self.put("ready", "yes")
            return True


class _Relays:
    """One plan for two relays: a request is cut in an upload, and a reply is that to a rename."""

    def __init__(self, name_port, data_port):
        self.plan = []
        self.renames = Relay(name_port, b"op=RENAME")
        self.uploads = Relay(data_port, b"op=CREATE")
        self.renames.plan = _Share(self.plan, lambda step: step != "cut request")
        self.uploads.plan = _Share(self.plan, lambda step: step == "cut request")
        self.port = self.renames.port, self.uploads.port
        self.is_holding = self.renames.is_holding

    def close(self):
        self.renames.close()
        self.uploads.close()


class _Share:
    """The plan, while its next step is this relay's."""

    def __init__(self, plan, is_own):
        self._plan, self._is_own = plan, is_own
        self.pop = plan.pop

    def __bool__(self):
        return bool(self._plan) and self._is_own(self._plan[0])
