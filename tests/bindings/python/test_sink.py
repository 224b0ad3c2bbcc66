"""Options, errors, events, marks, transactions, and the end of a `with` block."""

import json
import math
import pickle
import re
import socket
import tempfile
import threading
import warnings
from datetime import timedelta, timezone
from pathlib import Path

import srload
from srload import EventKind, _errors

from .case import NO_TIMER, PATIENCE, ROOT, Case, control, hold, keys, refuse_loads, select


class Options(Case):
    def test_another_destination_without_a_schema(self):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "rows")
            rows = [{"a": [1, {"b": None}], "c": True}, {"d": 10**30}]
            with srload.Sink(destination="console", path=path) as sink:
                self.assertEqual((sink.guarantee, sink.columns), ("at_least_once", {}))
                self.assertEqual(repr(sink), "<srload.Sink console>")
                sink.extend(rows)
            self.assertEqual(list(map(json.loads, path.read_text().splitlines())), rows)

    def test_python_values(self):
        with tempfile.TemporaryDirectory() as folder:
            sink = self.open(
                "`a,b` INT, v INT",
                columns=["a,b", "k"],
                header={"where": "k > 0"},
                timezone=timezone(-timedelta(hours=3, minutes=30), "Newfoundland"),
                spool_dir=Path(folder, "spool"),
                retry_backoff_multiplier=1.5,
                password=None,
                **{"expression.v": "k + 1"},
            )
            sink.extend([(5, 0), (6, 1)])
            sink.sync()
            sink.close()
        self.assertEqual(select(), [[1, 6, 2]])
        self.assertIn("-03:30", [r["headers"].get("timezone") for r in control("/requests")])

    def test_wrong_ones(self):
        error = self.fails(srload.UsageError, "unknown_option", self.open, tabel="t")
        self.assertIn("the nearest is table", str(error))
        for options in (
            {"append_timeout_ms": "soon"},
            {"append_timeout_ms": -2},
            {"append_timeout_ms": math.inf},
            {"password": b"secret"},
            {"password": "secret\0"},
            {"password": "secret\ud800"},
        ):
            error = self.fails(srload.UsageError, "bad_option", self.reopen, **options)
            self.assertNotIn("secret", str(error))
        self.fails(srload.UsageError, "bad_argument", self.reopen, close_timeout=-1)

    def test_wrong_arguments(self):
        sink = self.open()
        for call, argument in [(sink.flush, math.nan), (sink.close, -1), (sink.mark, -1)]:
            self.fails(srload.UsageError, "bad_argument", call, argument)
        sink.flush(math.inf)


class Errors(Case):
    def test_each_status_has_its_class(self):
        header = (ROOT / "include/srload.h").read_text()
        statuses = re.findall(r"SRLOAD_ERR_(\w+) = (\d+)", header)
        self.assertEqual(len(statuses), len(srload.Error.__subclasses__()))
        for name, number in statuses:
            error = _errors.error_for(int(number), "message", "cause", "column")
            word = type(error).__name__.upper()
            self.assertTrue(word.startswith(name.replace("_", "")), word)
            error.taken, error.row = 3, lambda: None
            copy = pickle.loads(pickle.dumps(error))
            self.assertIs(type(copy), getattr(srload, type(error).__name__))
            facts = (str(copy), copy.cause, copy.column, copy.taken)
            self.assertEqual(facts, ("message", "cause", "column", 3))
        kinds = re.findall(r"SRLOAD_EVENT_(\w+) = (\d+)", header)
        self.assertEqual([(kind.name, str(kind.value)) for kind in EventKind], kinds)

    def test_at_open(self):
        self.fails(srload.AuthError, "access_denied", self.open, password="wrong")
        self.fails(srload.IoError, "io", self.reopen, spool_dir="/dev/null/spool")
        with socket.socket() as closed:
            closed.bind(("127.0.0.1", 0))
            url = f"127.0.0.1:{closed.getsockname()[1]}"
            self.fails(srload.ConnectError, "unreachable", self.reopen, url=url)

    def test_timeout_and_then_doubt(self):
        sink = self.open()
        hold("be_after_commit")
        sink.append((0, "a"))
        while not keys():
            self.fails(TimeoutError, "timeout", sink.flush, 0.05)
        self.fails(srload.InDoubtError, "closed", sink.close, 0)
        self.fails(srload.ClosedError, "closed", sink.append, (1, "a"))


class Outcomes(Case):
    def test_failed_rows_come_back_and_marks_wait_for_them(self):
        sink = self.open(name="mine", format="json", **NO_TIMER)  # One batch has both rows.
        self.assertIsNone(sink.poll())
        refuse_loads()
        sink.append((0, "é"))
        sink.append_raw('{"k":1}')
        sink.mark(2**64 - 1)
        self.fails(srload.LoadError, "bad_request", sink.flush)
        (event,) = sink.events()
        self.assertEqual(event.rows, ['{"k":0,"v":"é"}', b'{"k":1}'])
        self.assertEqual((event.kind, event.sink_name), (EventKind.FAILED, "mine"))
        self.assertEqual((event.cause, event.row_count), ("bad_request", 2))
        self.assertEqual(sink.counters()["mark_settled"], 0)

        sink.acknowledge()
        self.assertEqual(sink.counters()["mark_settled"], 2**64 - 1)
        sink.append_json(event.rows[0])
        sink.append_raw(event.rows[1])
        self.assertEqual(self.stored(sink), [[0, "é"], [1, None]])

    def test_poll_waits_until_an_event_its_timeout_or_close(self):
        sink = self.open(batch_interval_ms=300)
        self.assertIsNone(sink.poll(0.15))
        sink.append((0, "a"))
        self.assertEqual(sink.poll(PATIENCE).label, control("/labels")[-1]["label"])
        threading.Timer(0.15, sink.close).start()
        self.assertIsNone(sink.poll(None))

    def test_transactions(self):
        sink = self.open(transactional=True)
        handles = []
        for k in range(3):
            sink.append((k, "a"))
            handles.append(sink.prepare())
        self.assertEqual(keys(), [])
        sink.commit(handles[0])
        sink.rollback(handles[1])
        self.fails(srload.TimeoutError, "not_committed", sink.close)
        self.reopen(transactional=True).recover(handles[2], PATIENCE)
        self.assertEqual(keys(), [0, 2])
        self.fails(srload.UsageError, "bad_handle", sink.commit, json.dumps({}))


class Block(Case):
    def test_delivers(self):
        with self.open(**NO_TIMER) as sink:
            sink.append((0, "a"))
        self.assertEqual(keys(), [0])
        sink.close()

    def test_delivers_on_an_exception_too(self):
        with self.assertRaises(KeyError), self.open(**NO_TIMER) as sink:
            sink.append((0, "a"))
            raise KeyError
        self.assertEqual(keys(), [0])

    def test_raises_at_its_deadline(self):
        with self.assertRaises(srload.LoadError), self.open(close_timeout=0.1) as sink:
            hold()
            sink.append((0, "a"))

    def test_hides_no_exception(self):
        for action in ("always", "error"):
            with warnings.catch_warnings(record=True) as seen:
                warnings.simplefilter(action)
                with self.assertRaises(KeyError), self.open() as sink:
                    refuse_loads()
                    sink.append((0, "a"))
                    raise KeyError
            self.assertEqual([warning.category for warning in seen], [srload.UndeliveredWarning])
            self.assertIn("1 row failed", str(seen[0].message))
