"""The stand-in that started this program. Its nodes go down, where others are killed."""

import importlib
import json
import os

from .store import EDGE_COLUMNS, USUAL_COLUMNS, Store

# The first holds every row but a bad one.
_PARTITIONS = 'PARTITION BY RANGE (part) (PARTITION p VALUES [("0"), ("1")))'


class StarRocks(Store):
    tells_its_identity = True
    destination = "starrocks"
    guarantee = "exactly_once"
    load_marker = b"_stream_load"

    def __init__(self, stage):
        self._standin = importlib.import_module("tests.support.standin")
        self._standin.control("/sql", "CREATE DATABASE d")
        self.load_port = int(os.environ["STANDIN_BE1"].split(":")[1])

    def create(self, table, keyed=False, edges=False):
        columns = EDGE_COLUMNS if edges else f'{USUAL_COLUMNS}, part INT DEFAULT "0"'
        model = (
            "PRIMARY KEY (id)" if keyed else f"DUPLICATE KEY (id) {'' if edges else _PARTITIONS}"
        )
        self._standin.control("/sql", f"CREATE TABLE d.{table} ({columns}) {model}")
        options = {"url": self._standin.FE, "database": "d", "table": table}
        return options | {"enable_upsert_delete": keyed}

    def read(self, table):
        names = [column["Field"] for column in self._standin.query("d", f"DESC {table}")[0]]
        items = ["CAST(ratio AS VARCHAR)" if name == "ratio" else f"`{name}`" for name in names]
        rows = self._standin.query("d", f"SELECT {', '.join(items)} FROM {table}")
        return [dict(zip(names, row)) for row in rows]

    def bad_row(self, key):
        return {"id": key, "part": 5}

    def handed_back(self, key):
        return self.bad_row(key) | {"v": None}

    def options_through(self, port, options):
        return {"redirect_map": f"*=*:{port}"}

    def kill(self):
        self._set_nodes("down")

    def restart(self):
        self._set_nodes("up")

    def _set_nodes(self, state):
        self._standin.control(
            "/nodes", json.dumps(dict.fromkeys(["fe1", "fe2", "be1", "be2"], state))
        )
