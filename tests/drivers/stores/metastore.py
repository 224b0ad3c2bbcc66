"""A table of Hive's standalone metastore. It is read back where and how that metastore says."""

import contextlib
import copy
import json
import re

from tests.support.processes import LOOPBACK, free_ports

from .hive import Hive, WebHdfs

TEXT = {
    "inputFormat": "org.apache.hadoop.mapred.TextInputFormat",
    "outputFormat": "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat",
}
LAZY_SIMPLE = "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe"


def columns_of(schema):
    pairs = (column.lower().split(" ", 1) for column in schema.split(", "))
    return [{"name": name, "type": kind} for name, kind in pairs]


class Metastore(Hive):
    allocation_stride = 23
    own_tests = ("test_hive_metastore", "test_hive_metastore_trouble")

    def __init__(self, stage):
        super().__init__(stage)
        (self.port,) = free_ports(1)
        self.restart()
        self.call("create_database", {"name": "shop"})

    def start_hdfs(self):
        return WebHdfs(self._stage, self._reader_port)

    def call(self, method, *arguments):
        return self.ask_hive(
            metastore=str(self.port), method=method, arguments=json.dumps(arguments)
        )

    def create(self, table, edges=False, keyed=False, schema=None, **options):
        """Takes the options that would describe the table to a sink without a metastore."""
        described = super().create(table, edges, keyed, schema, **options)
        keys = re.findall(r"\w+", described.get("partition_by", "").lower())
        columns = {column["name"]: column for column in columns_of(described["schema"])}
        serde = {key: text for key, text in self._tables[table].items() if "columns" not in key}
        definition = {
            "dbName": "shop",
            "tableName": table,
            "tableType": "EXTERNAL_TABLE",
            "parameters": {"EXTERNAL": "TRUE"},
            "partitionKeys": [columns.pop(key) for key in keys],
            "sd": TEXT
            | {
                "cols": list(columns.values()),
                "location": f"file:{self.path_of(table)}",
                "numBuckets": -1,
                "serdeInfo": {"serializationLib": LAZY_SIMPLE, "parameters": serde},
            },
        }
        options.get("edit", lambda _: None)(definition)
        self.call("create_table", definition)
        return {"url": f"thrift://{LOOPBACK}:{self.port}", "database": "shop", "table": table}

    def describe(self, table):
        return self.call("get_table_req", {"dbName": "shop", "tblName": table})["table"]

    def alter(self, table, edit):
        """As ALTER TABLE does without CASCADE, it leaves the partitions as they are."""
        definition = _as_given(self.describe(table))
        edit(definition)
        self.call("alter_table", "shop", table, definition)

    def add_partition(self, table, values, edit):
        storage = _as_given(self.describe(table))["sd"] | {"location": None}
        definition = {"dbName": "shop", "tableName": table, "values": values, "sd": storage}
        edit(definition)
        self.call("add_partition", {"parameters": {}} | definition)

    def partitions(self, table):
        return self.call("get_partition_names", "shop", table, -1)

    def read(self, table, **more):
        return self.ask_hive(metastore=str(self.port), database="shop", table=table, **more)

    def kill(self):
        self._stage.kill(self._process)

    def restart(self):
        launcher = copy.copy(self._stage)  # The same stage, with other jars.
        launcher.parts = self._stage.parts / "metastore"
        directory = self._stage.directory / "metastore"
        self._process = launcher.java("metastore", "Metastore", directory, self.port)
        self._stage.wait_for("the metastore", self._is_ready)

    def _is_ready(self):
        with contextlib.suppress(OSError):
            return self.call("get_all_databases")


def _as_given(table):
    """Leaves out what the metastore has added to a definition."""
    kept = "dbName", "tableName", "tableType", "parameters", "partitionKeys"
    storage = "cols", "location", "numBuckets", "serdeInfo", *TEXT
    return {key: table[key] for key in kept} | {"sd": {key: table["sd"][key] for key in storage}}
