"""A sink on a table `t` of the stand-in, and the rows read back without the library."""

import json
import os
import unittest
import urllib.request

import pyarrow as pa

from .binding import ROW, Sink, SinkError

FORMATS = ("json", "csv")


def _post(address, path, body):
    headers = {"Authorization": "Basic cm9vdDo=", "Content-Type": "application/json"}  # root:
    request = urllib.request.Request(f"http://{address}{path}", body.encode(), headers)
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(request, timeout=60) as reply:
        return reply.readlines()


def control(path, body=""):
    _post(os.environ["STANDIN_CONTROL"], path, body)


def select(columns="*"):
    query = json.dumps({"query": f"SELECT {columns} FROM t ORDER BY k"})
    path = "/api/v1/catalogs/default_catalog/databases/srload_test/sql"
    lines = map(json.loads, _post(os.environ["STANDIN_FE1"], path, query))
    return [line["data"] for line in lines if "data" in line]


def keyed(values, **others):
    """A batch whose column k counts its rows."""
    return pa.record_batch({"k": pa.array(range(len(values)), pa.int32()), "v": values, **others})


class Case(unittest.TestCase):
    def open(self, columns, keys="DUPLICATE KEY (k)", /, **options):
        control("/reset")
        control("/sql", f"CREATE TABLE srload_test.t (k INT NOT NULL, {columns}) {keys}")
        usual = {"url": os.environ["STANDIN_URL"], "database": "srload_test", "table": "t"}
        sink = Sink(usual | options)
        self.addCleanup(sink.free)
        return sink

    def stored(self, sink, columns="*"):
        sink.flush()
        return select(columns)

    def fails(self, status, cause, call, argument):
        with self.assertRaises(SinkError) as caught:
            call(argument)
        error = caught.exception
        self.assertEqual((error.status, error.cause), (status, cause), error.message)
        return error

    def refuses(self, sink, batch, cause, column, row):
        error = self.fails(ROW, cause, sink.append, batch)
        self.assertEqual((error.column, error.taken), (column, row), error.message)
        self.assertIn(f"row {row} ", error.message)
        return error
