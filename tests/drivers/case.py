"""What the tests of all stores share."""

import itertools
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

from . import library

_NAMES = (f"t{number}" for number in itertools.count())
_QUICK = {"retry_backoff_ms": 20, "max_retry_backoff_ms": 200, "batch_interval_ms": 60_000}
_OUTCOMES = "loaded", "filtered", "failed", "in_doubt", "pending"


def unpack_spool(sample, directory):
    for line in Path(sample).read_text(encoding="utf-8").splitlines():
        first, _, rest = line.partition(" ")
        if first.startswith("/") and rest:
            path = directory / first[1:]
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(bytes(int(rest)))
        elif first.isdigit():
            with path.open("r+b") as file:
                file.seek(int(first))
                file.write(bytes.fromhex(rest))


class Case(unittest.TestCase):
    store = None
    maxDiff = None

    def setUp(self):
        self.rename()
        directory = tempfile.TemporaryDirectory()
        self.addCleanup(directory.cleanup)
        self.directory = Path(directory.name)

    def rename(self):
        self.table = next(_NAMES)

    def create(self, **kinds):
        self.options = self.store.create(self.table, **kinds)

    def open(self, **more):
        sink = library.Sink(_QUICK | self.options | more)
        self.addCleanup(sink.free)
        return sink

    def relay(self):
        """From now on, the sinks' loads go through it."""
        relay = self.store.relay()
        self.addCleanup(relay.close)
        self.options |= self.store.options_through(relay.port, self.options)
        return relay

    def read(self, *names):
        rows = sorted(self.store.read(self.table), key=lambda row: row["id"])
        return [tuple(row.get(name) for name in names) for row in rows]

    def ids(self):
        return [key for (key,) in self.read("id")]

    def until(self, is_so, seconds=60):
        deadline = time.monotonic() + seconds
        while not is_so():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)

    def assert_flushes(self, sink, status=library.OK):
        got = sink.flush()
        trouble = [e for kind in (library.RETRIED, library.FAILED) for e in sink.seen(kind)[-2:]]
        self.assertEqual(got, status, [event.message for event in trouble])

    def assert_spool_waits(self, row, **other):
        """A sink with one other option leaves a dead one's row for a sink without it."""
        dead = self.open(spool_dir=self.directory)
        dead.append(**row)
        dead.free()
        stranger = self.open(spool_dir=self.directory, **other)
        self.assert_flushes(stranger)
        self.assert_counts(stranger)
        (warning,) = [e for e in stranger.seen(library.WARNING) if e.cause == "spool_mismatch"]
        self.assertIn(*other, warning.message)
        sink = self.open(spool_dir=self.directory)
        self.assert_flushes(sink)
        self.assert_counts(sink, loaded=1)

    def unpack_sample(self, name):
        """Puts a sample's files in this table's directory of a spool, and returns the spool."""
        spool = self.directory / "adopted"
        self.open(spool_dir=spool).free()
        (table,) = spool.iterdir()
        unpack_spool(f"tests/support/samples/{name}.txt", self.directory)
        (files,) = self.directory.glob("spool/*/sink-*")
        files.rename(table / files.name)
        return spool

    def assert_counts(self, sink, **expected):
        """Those that it is not given must be 0, and all must add up."""
        counts = {name: sink.count(f"rows_{name}") for name in _OUTCOMES}
        self.assertEqual(counts, dict.fromkeys(_OUTCOMES, 0) | expected)
        self.assertEqual(sink.count("rows_appended"), sum(counts.values()))

    def assert_refused(self, status, words, action, **arguments):
        with self.assertRaises(library.Refusal, msg=arguments) as caught:
            action(**arguments)
        self.assertEqual(caught.exception.status, status, caught.exception)
        self.assertIn(words, str(caught.exception))

    def assert_row_refused(self, words, append, **options):
        """append(sink) is refused in a dry run too, and leaves nothing to load."""
        for dry_run in False, True:
            sink = self.open(dry_run=dry_run, **options)
            self.assert_refused(library.ROW, words, append, sink=sink)
            self.assert_flushes(sink)
            self.assert_counts(sink)

    def settings(self):
        return [f"{key}={value}" for key, value in self.options.items()]

    def command(self, *words, **more):
        options = [word for setting in self.settings() for word in ("-o", setting)]
        return self.run_program("srload", *words, *options, **more)

    def run_program(self, name, *words, **more):
        more |= {"capture_output": True, "text": True, "timeout": 600}
        return subprocess.run([library.BUILD / name, *words], cwd=self.directory, **more)
