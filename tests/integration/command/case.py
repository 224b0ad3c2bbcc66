"""Runs the command in a scratch directory, against a table shop.t of the stand-in."""

import json
import os
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path

from tests.support import standin

TARGET = ("--url", standin.FE, "--database", "shop", "--table", "t")
CLOSED_PORT = "127.0.0.1:1"

OTHER, USAGE, BAD_INPUT, FAILED, IN_DOUBT, UNREACHABLE, DENIED, FILE = range(1, 9)


def control(path, value):
    standin.control(path, json.dumps(value))


class Case(unittest.TestCase):
    def setUp(self):
        standin.control("/reset")
        self.sql("CREATE DATABASE shop")
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)
        state_home = tempfile.TemporaryDirectory()
        self.addCleanup(state_home.cleanup)
        self.state_home = Path(state_home.name)

    def sql(self, statements):
        standin.control("/sql", statements)

    def create(self, columns, keys="DUPLICATE KEY (id)"):
        self.sql(f"DROP TABLE IF EXISTS shop.t; CREATE TABLE shop.t ({columns}) {keys}")

    def rows(self, columns="*"):
        return standin.query("shop", f"SELECT {columns} FROM t ORDER BY id")

    def write(self, name, content):
        (self.directory / name).write_bytes(content.encode() if type(content) is str else content)
        return name

    def read(self, name):
        return (self.directory / name).read_bytes().decode()

    def start(self, *words, env=None, **streams):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        inherited = {key: value for key, value in os.environ.items() if key != "SRLOAD_PASSWORD"}
        process = subprocess.Popen(
            [os.environ["TEST_COMMAND"], *words],
            cwd=self.directory,
            env=inherited | {"XDG_STATE_HOME": str(self.state_home)} | (env or {}),
            **pipes | streams,
        )
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        watchdog = threading.Timer(180, process.kill)  # Reading its pipes has no other limit.
        watchdog.start()
        self.addCleanup(watchdog.cancel)
        return process

    def finish(self, process, code=0, stdin=None):
        """Asserts the exit code, and returns the process with its text as `out` and `err`."""
        outputs = process.communicate(stdin.encode() if type(stdin) is str else stdin, timeout=30)
        process.out, process.err = ((output or b"").decode() for output in outputs)
        self.assertEqual(process.returncode, code, process.out + process.err)
        return process

    def srload(self, *words, code=0, stdin=None, env=None):
        return self.finish(self.start(*words, env=env), code, stdin)

    def load(self, content, *flags, code=0):
        """Loads the content as a new file f, of which no earlier run has left a state."""
        for state in self.state_home.glob("srload/*"):
            state.unlink()
        return self.srload("load", *TARGET, *flags, self.write("f", content), code=code)

    def take_rows(self, columns="*"):
        rows = self.rows(columns)
        self.sql("TRUNCATE TABLE shop.t")
        return rows

    def assert_loads(self, content, rows, *flags):
        ended = self.load(content, *flags)
        self.assertEqual(self.take_rows(), rows, ended.err)
        return ended

    def assert_stops(self, content, message, *flags, rows=()):
        """The first message is the one given, and only the rows before it are loaded."""
        ended = self.load(content, *flags, code=BAD_INPUT)
        self.assertRegex(ended.err.splitlines()[0], message)
        self.assertEqual(self.take_rows(), list(rows), ended.err)
        return ended

    def wait_until(self, condition):
        deadline = time.monotonic() + 20
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
