"""Two-phase commit, by PREPARE TRANSACTION and by XA."""

import ctypes as c
import itertools
import json
import os
import signal
import subprocess

from . import library
from .conformance import apply
from .library import IN_DOUBT, LOAD, TIMEOUT, USAGE
from .test_sql import SAMPLE_LABEL, SqlCase, make_sample

_LINES = 10_020  # Two checkpoints of the example's.


def prepare(sink):
    text = c.c_char_p()
    library._call("sink_prepare", sink._sink, 60_000, c.byref(text))
    handle = text.value
    library._get("text_free", None, text)
    return handle


def end(how, sink, handle, timeout_ms=60_000):
    library._call(f"sink_{how}", sink._sink, handle, timeout_ms)


class Transactional(SqlCase):
    def create(self, **kinds):
        super().create(**kinds)
        self.options["transactional"] = True

    def tearDown(self):
        self.assertEqual(self.store.prepared(), [])

    def prepared(self, sink, keys):
        for key in keys:
            sink.append(id=key)
        return prepare(sink)


class Calls(Transactional):
    def test_rows_show_only_once_they_are_committed(self):
        self.create()
        sink = self.open(batch_max_rows=2, label_prefix="p" * 72)
        handle = self.prepared(sink, range(5))
        self.assertEqual((self.ids(), len(self.store.prepared())), ([], 3))
        for _ in range(2):
            end("commit", sink, handle)
        self.assertEqual(self.ids(), list(range(5)))
        self.assert_counts(sink, loaded=5)
        self.assert_refused(USAGE, "already_committed", lambda: end("rollback", sink, handle))

    def test_a_rollback_leaves_nothing(self):
        self.create()
        sink = self.open()
        handle = self.prepared(sink, [1])
        for _ in range(2):
            end("rollback", sink, handle)
        self.assert_refused(IN_DOUBT, "label_forgotten", lambda: end("commit", sink, handle))
        self.assertEqual(self.ids(), [])

    def test_close_rolls_back_what_is_in_no_handle(self):
        self.create()
        sink = self.open()
        sink.append(id=1)
        self.assert_flushes(sink)
        self.assertEqual((sink.close(), self.ids()), (LOAD, []))

    def test_recovery_outlasts_the_sink_and_the_server(self):
        self.create()
        dead = self.open()
        handle = self.prepared(dead, [1])
        self.prepared(dead, [2])
        self.store.kill()
        try:
            self.assert_refused(TIMEOUT, "call again", lambda: end("commit", dead, handle, 100))
        finally:
            self.store.restart()
        dead.free()
        end("recover", self.open(), handle)
        self.assertEqual(self.ids(), [1])

    def test_replies_are_cut_in_both_phases(self):
        self.create()
        relay = self.relay()
        sink = self.open()
        relay.plan += ["cut request", "cut reply", "pass", "cut reply"]
        end("commit", sink, self.prepared(sink, [1]))
        self.assertEqual((relay.plan, self.ids()), ([], [1]))

    def test_a_bad_row_is_left_out(self):
        self.create()
        sink = self.open()
        sink.append(**self.store.bad_row(1))
        self.assert_refused(LOAD, "bad_rows", lambda: self.prepared(sink, [2]))
        sink.acknowledge()
        end("commit", sink, prepare(sink))
        self.assertEqual(self.ids(), [2])

    def test_the_interval_does_not_part_two_changes_to_a_key(self):
        self.create(keyed=True)
        sink = self.open(batch_interval_ms=0)
        for round_ in range(2000):
            sink.append(id=1, v=str(round_))
        end("commit", sink, prepare(sink))
        self.assertEqual((self.read("v"), sink.count("loads")), ([("1999",)], 1))

    def test_a_batch_that_waits_for_its_own_checkpoint_fails(self):
        self.create(keyed=True)
        sink = self.open(batch_max_rows=1, connect_timeout_ms=1000, max_retries=0)
        self.assert_refused(LOAD, "keeps its rows locked", lambda: self.prepared(sink, [1, 1]))
        self.assertEqual(sink.handed_back(), [{"id": 1}])
        sink.acknowledge()
        end("commit", sink, prepare(sink))
        self.assertEqual(self.ids(), [1])

    def test_a_change_waits_for_the_checkpoint_that_it_follows(self):
        for _ in self.each_way_to_upsert("id INT {key}, v VARCHAR(9)"):
            for change, rest in ((1, None), []), ((1, "b"), [(1, "b")]):
                sink = self.open()
                handle = self.prepared(sink, [1])
                apply(sink, [change])
                sink.flush(0.3)
                end("commit", sink, handle)
                end("commit", sink, prepare(sink))
                self.assertEqual(self.read("id", "v"), rest)

    def test_upserts_alone_may_fill_several_batches(self):
        self.create(columns="id INT PRIMARY KEY")
        sink = self.open(primary_key="id", batch_max_rows=1)
        end("commit", sink, self.prepared(sink, [1, 2, 3]))
        self.assertEqual(self.ids(), [1, 2, 3])
        self.assert_refused(USAGE, "max_in_flight", self.open, primary_key="id", max_in_flight=2)

    def test_a_label_of_the_first_release_counts_as_committed(self):
        self.create()
        make_sample(self.store)
        sink = self.open(label_table="labels_1")
        old = {"labels": [SAMPLE_LABEL], "stem": SAMPLE_LABEL.removesuffix("_1"), "next": 2}
        handle = json.dumps(json.loads(prepare(sink)) | old).encode()
        end("recover", sink, handle)
        self.assert_refused(USAGE, "already_committed", lambda: end("rollback", sink, handle))


class Kills(Transactional):
    """examples/checkpoints.c dies at each moment in turn, and runs again."""

    def start(self, **environment):
        words = [library.BUILD / "examples/checkpoints", "rows", self.table, *self.settings()]
        process = subprocess.Popen(words, cwd=self.directory, env=os.environ | environment)
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def kill_in_turn(self, run_until):
        (self.directory / "rows").write_text("".join(f'{{"id":{i}}}\n' for i in range(_LINES)))
        for moment in itertools.count():
            self.rename()
            self.create(columns="id INT")
            self.options["batch_max_rows"] = 6000
            status = run_until(moment).wait(120)
            self.assertIn(status, (0, -signal.SIGKILL))
            self.assertEqual(self.start().wait(120), 0)
            counts = self.store.sql(f"SELECT COUNT(*) n, COUNT(DISTINCT id) d FROM {self.table}")
            self.assertEqual((counts, self.store.prepared()), ([{"n": _LINES, "d": _LINES}], []))
            if status == 0:
                return moment

    def test_around_each_prepare_and_commit(self):
        def run_until(moment):
            relay = self.relay()
            relay.plan += ["pass"] * (moment // 2) + [("hold request", "hold reply")[moment % 2]]
            process = self.start()
            self.until(lambda: relay.is_holding.is_set() or process.poll() is not None)
            process.kill()
            relay.is_released = True  # So it races with the recovery.
            return process

        self.assertGreaterEqual(self.kill_in_turn(run_until), 12)

    def test_around_the_storing_of_each_handle(self):
        killer = {
            "LD_PRELOAD": str(library.BUILD / "tests/integration/checkpoints/killer.so"),
            "ASAN_OPTIONS": "verify_asan_link_order=0",
        }
        moments = self.kill_in_turn(lambda turn: self.start(KILL_AT=str(3 * turn + 1), **killer))
        self.assertEqual(moments, 8)
