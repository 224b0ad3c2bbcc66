"""One cluster for the whole run, reset before each test. Its FEs name be1 first, then be2."""

import atexit
import functools
import json
import time
import unittest
from urllib.parse import urlsplit

from tools.standin.cluster import Cluster
from tools.standin.control import Control
from tools.standin.settings import Settings
from tools.standin.store import Store

from .client import Peer, follow, request

LOAD = "/api/d/t/_stream_load"
SQL = "/api/v1/catalogs/default_catalog/databases/d/sql"
SCHEMA = "/api/d/t/_schema"
SCHEMA_V2 = "/api/v2/catalogs/default_catalog/databases/d/tables/t/schema"
EXPECT = {"Expect": "100-continue"}
CSV = {"column_separator": ","}
JSON = {"format": "json", "strip_outer_array": "true"}
LAX = {"strict_mode": "false"}
PRIMARY = "PRIMARY KEY (k)"

_SCRIPT = "CREATE DATABASE d; CREATE TABLE d.t (k INT NOT NULL, v VARCHAR(16))"


@functools.cache
def _addresses():
    cluster = Cluster([("script", _SCRIPT)], 0, Store(), Settings(rotate_backends=True))
    control = Control(cluster, 0)
    atexit.register(cluster.close)
    atexit.register(control.listener.close)
    return {**cluster.addresses, "control": control.listener.address}


class Case(unittest.TestCase):
    """Starts with the table d.t (k INT NOT NULL, v VARCHAR(16)). Loads are strict by default."""

    def setUp(self):
        self.at = _addresses()
        self.control("/reset", {})

    def try_control(self, path, content):
        body = content if isinstance(content, str) else json.dumps(content)
        return request(self.at["control"], "POST", path, body)

    def control(self, path, content):
        reply = self.try_control(path, content)
        self.assertEqual(reply.status, 200, reply.body)

    def set(self, **settings):
        self.control("/settings", settings)

    def fault(self, at, do, **keys):
        self.control("/faults", [{"at": at, "do": do, **keys}])

    def stats(self):
        return request(self.at["control"], "GET", "/stats").json

    def requests(self):
        return request(self.at["control"], "GET", "/requests").json

    def define(self, columns, clauses=""):
        self.control("/sql", f"DROP TABLE d.t; CREATE TABLE d.t ({columns}) {clauses}")

    def table(self, v, clauses=""):
        self.define(f"k INT NOT NULL, v {v}", clauses)

    def put(self, body="1,a\n", *groups, node="fe1", path=LOAD, **headers):
        merged = {**EXPECT, **CSV, "strict_mode": "true"}
        for group in (*groups, headers):
            merged.update(group)
        return follow(self.at[node], "PUT", path, body, merged)

    def load(self, *arguments, **headers):
        reply = self.put(*arguments, **headers)
        self.assertEqual(reply.status, 200)
        return reply.json

    def loads(self, *arguments, **headers):
        result = self.load(*arguments, **headers)
        self.assertEqual(result["Status"], "Success", result)
        return result

    def fails(self, words, *arguments, **headers):
        result = self.load(*arguments, **headers)
        self.assertEqual(result["Status"], "Fail", result)
        self.assertIn(words, result["Message"])
        return result

    def rejects(self, words, *arguments, **headers):
        log = self.error_log(self.fails("too many filtered rows", *arguments, **headers))
        self.assertIn(words, log)
        return log

    def error_log(self, result):
        url = urlsplit(result["ErrorURL"])
        reply = request(url.netloc, "GET", f"{url.path}?{url.query}", b"", {"Authorization": None})
        return reply.body.decode(errors="replace")

    def begin(self, label="a", node="be1", **headers):
        """Leave a load waiting for its four bytes of body."""
        peer = self.peer(node)
        peer.send_head(
            "PUT", LOAD, {**EXPECT, **CSV, "Content-Length": 4, "label": label, **headers}
        )
        self.assertEqual(peer.receive().status, 100)
        return peer

    def peer(self, node):
        peer = Peer(self.at[node])
        self.addCleanup(peer.close)
        return peer

    def get(self, path, node="fe1", **headers):
        return follow(self.at[node], "GET", path, b"", headers)

    def state(self, label="a", node="fe1"):
        return self.get(f"/api/d/get_load_state?label={label}", node).json["state"]

    def cancel(self, label="a"):
        return follow(self.at["fe1"], "POST", f"/api/d/t/_cancel?label={label}")

    def sql(self, query, **headers):
        return request(self.at["fe1"], "POST", SQL, json.dumps({"query": query}), headers)

    def select(self, query):
        reply = self.sql(query)
        self.assertEqual(reply.status, 200, reply.body)
        lines = map(json.loads, reply.body.splitlines())
        return [line["data"] for line in lines if "data" in line]

    def rows(self):
        return self.select("SELECT * FROM t ORDER BY k")

    def values(self, expression="v"):
        return [value for (value,) in self.select(f"SELECT {expression} FROM t ORDER BY k")]

    def until(self, condition):
        deadline = time.monotonic() + 10
        while not condition():
            self.assertLess(time.monotonic(), deadline, "timed out")
            time.sleep(0.01)
