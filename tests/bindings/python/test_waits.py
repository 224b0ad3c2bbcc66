"""Waits release the GIL and answer Ctrl-C, and an interrupted one loses nothing."""

import ctypes
import gc
import itertools
import json
import signal
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import srload

from .case import (
    NO_TIMER,
    PATIENCE,
    Case,
    control,
    hold,
    is_held,
    keys,
    refuse_loads,
    release,
    wait_until,
)

SMALL = {"buffer_max_bytes": "16KiB", "max_in_flight": 1, **NO_TIMER}


def count_threads():
    """The library's too."""
    return len(list(Path("/proc/self/task").iterdir()))


class Room(Case):
    def test_ends_at_append_timeout(self):
        for timeout_ms in (0, 200):
            sink = self.open(append_timeout_ms=timeout_ms, **SMALL)
            hold()
            start = time.monotonic()
            rows = ((k, "a") for k in range(5000))
            error = self.fails(srload.FullError, "buffer_full", sink.extend, rows)
            self.assertGreaterEqual(time.monotonic() - start, timeout_ms / 1000 - 0.002)
            self.assertEqual((error.row[0], next(rows)[0]), (error.taken, error.taken + 1))
            self.fails(srload.FullError, "buffer_full", sink.append_json, '{"k":9999,"v":"aa"}')
            self.assertRaises(srload.LoadError, sink.close, 0)

    def test_a_waiting_row_is_seldom_encoded_again(self):
        options = {"buffer_max_bytes": "32MiB", "append_timeout_ms": 2000, **NO_TIMER}
        sink = self.open("v ARRAY<INT>", max_in_flight=1, **options)
        hold()
        row = json.dumps({"k": 0, "v": [1] * 500_000}).encode()
        start = time.thread_time()
        sink.append_json(row)
        one_try = time.thread_time() - start
        with self.assertRaises(srload.FullError):
            for _ in range(100):
                start = time.thread_time()
                sink.append_json(row)
        self.assertLess(time.thread_time() - start, 45 * one_try)

    def test_undelivered_rows_hold_their_room_until_they_are_collected(self):
        sink = self.open(append_timeout_ms=1000, **SMALL)
        refuse_loads(-1)
        rows = pa.table({"k": range(5000)}).to_reader()
        error = self.fails(srload.FullError, "buffer_full", sink.extend, rows)
        self.assertIn("poll", str(error))
        self.assertRaises(srload.LoadError, sink.flush, PATIENCE)
        back = [json.loads(row)["k"] for event in sink.events() for row in event.rows]
        self.assertEqual(back, list(range(error.taken)))
        self.assertGreater(
            self.fails(srload.FullError, "buffer_full", sink.extend, error.rest).taken, 0
        )
        self.assertRaises(srload.LoadError, sink.close)
        later = [json.loads(row)["k"] for event in sink.events() for row in event.rows]
        self.assertEqual(later[0], error.taken)

    def test_a_spool_keeps_undelivered_rows_past_the_end_of_with(self):
        with tempfile.TemporaryDirectory() as spool:
            with self.assertRaises(srload.LoadError), self.open(spool_dir=spool) as sink:
                refuse_loads(-1)
                sink.append((7, "a"))
            self.doCleanups()
            del sink
            gc.collect()
            later = self.reopen(spool_dir=spool)
            self.assertRaises(srload.LoadError, later.close)
            self.assertEqual([json.loads(r)["k"] for e in later.events() for r in e.rows], [7])

    def test_answers_ctrl_c(self):
        for rows in ([(k, "a") for k in range(5000)], pa.table({"k": range(5000)})):
            sink = self.open(append_timeout_ms=-1, **SMALL)
            hold()
            taken = self.interrupt(sink.extend, rows).taken
            release()
            sink.extend(rows[taken:])
            sink.close()
            self.assertEqual(keys(), list(range(5000)))

    def test_waiting_makes_no_small_loads(self):
        sink = self.open(batch_max_rows=100, **SMALL)
        control("/settings", {"commit_delay_ms": 30})
        sink.extend((k, "a") for k in range(2000))
        sink.close()
        self.assertEqual(sink.counters()["loads"], 20)


class Interrupts(Case):
    def test_a_loop_that_never_waits(self):
        sink = self.open(**NO_TIMER, batch_max_rows=10**9)
        rows = itertools.repeat((0, None), 10**9)
        taken = self.interrupt(
            sink.extend, rows, when=lambda: sink.counters()["rows_pending"]
        ).taken
        self.assertEqual(sink.counters()["rows_appended"], taken)

    def test_a_signal_that_is_noticed_only_after_the_last_row(self):
        sink = self.open()
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, handler)
        # It yields nothing, and runs no Python code, so no handler either.
        press = filter(ctypes.CDLL(None)["raise"], [signal.SIGINT.value])
        with self.assertRaises(KeyboardInterrupt) as caught:
            sink.extend(itertools.chain([(0, "a"), (1, "a")], press))
        self.assertEqual((caught.exception.taken, sink.counters()["rows_appended"]), (2, 2))

    def test_a_signal_that_is_noticed_while_a_value_is_read(self):
        sink = self.open()
        handler = signal.signal(signal.SIGINT, signal.default_int_handler)
        self.addCleanup(signal.signal, signal.SIGINT, handler)
        press = filter(ctypes.CDLL(None)["raise"], [signal.SIGINT.value])
        row = (1, Decimal("1E+3"))  # This one needs str(), which runs handlers.
        with self.assertRaises(KeyboardInterrupt) as caught:
            sink.extend(itertools.chain([(0, "a")], press, [row]))
        self.assertEqual((caught.exception.taken, caught.exception.row), (1, row))

    def test_poll(self):
        self.interrupt(self.open().poll, None)

    def test_flush_makes_one_load(self):
        sink = self.open(**NO_TIMER)
        hold()
        sink.append((0, "a"))
        self.interrupt(sink.flush)
        sink.append((1, "a"))
        release()
        wait_until(lambda: sink.counters()["rows_loaded"])
        self.assertEqual((keys(), sink.counters()["rows_pending"]), ([0], 1))

    def test_a_handler_that_returns_does_not_end_the_batch_again(self):
        sink = self.open(**NO_TIMER)
        self.addCleanup(signal.signal, signal.SIGALRM, signal.getsignal(signal.SIGALRM))
        signal.signal(signal.SIGALRM, lambda *_: (sink.append((1, "a")), release()))
        hold()
        sink.append((0, "a"))
        threading.Thread(
            target=lambda: (wait_until(is_held), signal.raise_signal(signal.SIGALRM))
        ).start()
        sink.flush(PATIENCE)
        self.assertEqual((keys(), sink.counters()["rows_pending"]), ([0], 1))

    def test_a_handle_that_was_lost_to_ctrl_c_is_merged_into_the_next(self):
        sink = self.open(transactional=True, **NO_TIMER)
        sink.append((0, "a"))

        def press_after_the_call(frame, event, function):
            if event == "return" and frame.f_code.co_name == "_await_outcome":
                raise KeyboardInterrupt

        with self.assertRaises(KeyboardInterrupt):
            sys.setprofile(press_after_the_call)  # Python removes it when it raises.
            sink.prepare()
        sink.append((1, "a"))
        sink.commit(sink.prepare())
        self.assertEqual(keys(), [0, 1])
        sink.close()

    def test_a_failure_that_only_an_interrupted_flush_met_is_not_acknowledged(self):
        sink = self.open()
        hold()
        sink.append((0, "a"))
        sink.mark(1)
        self.interrupt(sink.flush)
        refuse_loads()
        release()
        self.fails(srload.LoadError, "bad_request", sink.acknowledge)
        self.assertEqual(sink.counters()["mark_settled"], 0)
        sink.acknowledge()
        sink.close()

    def test_the_next_handle_covers_an_interrupted_prepare(self):
        sink = self.open("v INT", "PRIMARY KEY (k)", transactional=True, **NO_TIMER)
        hold("txn_prepare")
        sink.extend([(0, 1), (1, 1)])
        self.interrupt(sink.prepare)
        # Only the BEs restart, since a change of leader could undo the retry's prepare.
        for state in ("down", "up"):
            control("/nodes", {"be1": state, "be2": state})
        wait_until(lambda: sink.counters()["rows_prepared"] == 2)
        sink.append((1, 2))
        handle = sink.prepare()
        self.assertEqual(json.loads(sink.prepare())["labels"], [])
        sink.commit(handle)
        self.assertEqual(self.stored(sink), [[0, 1], [1, 2]])
        sink.close()

    def test_commit_can_be_repeated(self):
        sink = self.open(transactional=True)
        control("/settings", {"prepared_needs_its_leader": False})
        sink.append((0, "a"))
        handle = sink.prepare()
        hold("txn_commit")
        self.interrupt(sink.commit, handle)
        release()
        sink.commit(handle)
        sink.close()
        self.assertEqual((keys(), sink.counters()["rows_loaded"]), ([0], 1))

    def test_close_goes_on(self):
        sink = self.open(**NO_TIMER)
        hold()
        sink.append((0, "a"))
        self.interrupt(sink.close)
        release()
        sink.close()
        self.assertEqual(keys(), [0])

    def test_the_end_of_a_block_gives_up(self):
        with tempfile.TemporaryDirectory() as folder:
            letters = Path(folder, "letters")
            sink = self.open(dead_letter_path=letters, **NO_TIMER)
            hold()
            sink.append((0, "a"))
            with self.assertWarnsRegex(srload.UndeliveredWarning, "1 row failed"):
                self.interrupt(sink.__exit__, None, None, None)
            self.assertEqual(json.loads(letters.read_text())["row"], {"k": 0, "v": "a"})

    def test_open_leaves_the_spool_to_the_next(self):
        with tempfile.TemporaryDirectory() as folder:
            sink = self.open(spool_dir=folder)
            sink.append((0, "a"))
            self.fails(srload.TimeoutError, "spooled", sink.close, 0)
            control("/faults", [{"at": "schema", "do": "delay", "ms": 500}])
            threads = count_threads()
            kept = self.interrupt(self.reopen, spool_dir=folder)
            wait_until(lambda: count_threads() <= threads)
            self.reopen(spool_dir=folder).close()
            self.assertEqual(keys(), [0])
            self.assertIsNotNone(kept.__traceback__)


class Threads(Case):
    def test_a_second_close_cuts_the_first_short(self):
        sink = self.open(**NO_TIMER)
        hold()
        sink.append((0, "a"))
        with ThreadPoolExecutor() as pool:
            first = pool.submit(sink.close, 3600)
            wait_until(is_held)
            self.fails(srload.LoadError, "closed", sink.close, 0)
            self.fails(srload.LoadError, "closed", first.result, PATIENCE)

    def test_every_row_that_was_taken_before_close_arrives(self):
        sink = self.open(buffer_max_bytes="64KiB")
        started = threading.Barrier(5)

        def write(first):
            started.wait()
            try:
                for k in itertools.count(first, 100):
                    some = range(k, k + 100)
                    as_dicts = ({"K" if first % 3 else "k": n} for n in some)
                    sink.extend(pa.table({"k": some}) if first == 0 else as_dicts)
            except srload.ClosedError as error:
                return range(first, k + error.taken)

        with ThreadPoolExecutor(4) as pool:
            writers = [pool.submit(write, n * 10**7) for n in range(4)]
            started.wait()
            wait_until(lambda: sink.counters()["rows_appended"] > 10000)
            sink.close()
        self.assertEqual(keys(), [k for writer in writers for k in writer.result()])
