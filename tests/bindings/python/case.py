"""A sink on a table `t` of the stand-in, and the rows read back without the library."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import textwrap
import threading
import time
import unittest
import urllib.request
from pathlib import Path

import srload

ROOT = Path(__file__).resolve().parents[3]
PATIENCE = 60
NO_TIMER = {"batch_interval_ms": 3600000}


def request(address, path, body=None):
    headers = {"Authorization": "Basic cm9vdDo=", "Content-Type": "application/json"}  # root:
    data = None if body is None else body.encode()
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    asked = urllib.request.Request(f"http://{address}{path}", data, headers)
    with without_proxy.open(asked, timeout=PATIENCE) as reply:
        return reply.read()


def control(path, body=None):
    text = body if body is None or isinstance(body, str) else json.dumps(body)
    return json.loads(request(os.environ["STANDIN_CONTROL"], path, text))


def query(sql, database="srload_test"):
    path = f"/api/v1/catalogs/default_catalog/databases/{database}/sql"
    lines = request(os.environ["STANDIN_FE1"], path, json.dumps({"query": sql})).splitlines()
    return [line["data"] for line in map(json.loads, lines) if "data" in line]


def select(columns="*"):
    return query(f"SELECT {columns} FROM t ORDER BY k")


def keys():
    return [k for (k,) in select("k")]


def usual_options():
    url = os.environ["STANDIN_URL"]
    return {"url": url, "database": "srload_test", "table": "t", "retry_backoff_ms": 10}


def create(columns="v VARCHAR(16)", model="DUPLICATE KEY (k)"):
    control("/reset", "")
    control("/sql", f"CREATE TABLE srload_test.t (k INT NOT NULL, {columns}) {model}")


def refuse_loads(times=1):
    fault = {"at": "be_header", "do": "fail", "message": "unknown data format", "times": times}
    control("/faults", [fault])


def hold(point="be_header"):
    """One request waits there until `release`."""
    control("/faults", [{"at": point, "do": "hang"}])


def release():
    """Cuts the connections, so that the sink tries again."""
    for nodes in (["be1", "be2"], ["fe1"], ["fe2"]):
        for state in ("down", "up"):
            control("/nodes", dict.fromkeys(nodes, state))


def is_held():
    return control("/stats")["faults_pending"] == 0


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def run_script(script, python=sys.executable):
    """In a process of its own, where `options` suit the table."""
    start = f"import srload\noptions = {usual_options() | NO_TIMER}\n"
    command = [python, "-c", start + textwrap.dedent(script)]
    return subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE)


class Case(unittest.TestCase):
    def open(self, columns="v VARCHAR(16)", model="DUPLICATE KEY (k)", /, **options):
        create(columns, model)
        return self.reopen(**options)

    def reopen(self, **options):
        sink = srload.Sink(**usual_options() | options)

        @self.addCleanup
        def _():
            with contextlib.suppress(srload.Error):
                sink.close(0)

        return sink

    def stored(self, sink, columns="*"):
        sink.flush(PATIENCE)
        return select(columns)

    def fails(self, error_type, cause, call, *arguments, **keywords):
        with self.assertRaises(error_type) as caught:
            call(*arguments, **keywords)
        self.assertEqual(caught.exception.cause, cause, caught.exception)
        return caught.exception

    def refuses(self, cause, column, call, *arguments):
        error = self.fails(srload.RowError, cause, call, *arguments)
        self.assertEqual(error.column, column, error)
        return error

    def interrupt(self, call, *arguments, when=is_held, **keywords):
        """Ctrl-C, from a thread that can run only if the call has released the GIL."""

        def press():
            wait_until(when)
            time.sleep(0.05)
            os.kill(os.getpid(), signal.SIGINT)

        self.addCleanup(
            signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler)
        )
        thread = threading.Thread(target=press)
        thread.start()
        try:
            call(*arguments, **keywords)
        except KeyboardInterrupt as error:  # With its traceback, which assertRaises would clear.
            thread.join()
            return error
        self.fail("the call ended before the signal")
