"""What holds for every destination. A driver is excused from what it says it does not support."""

import functools
import json
import os
import random
import re
import subprocess
import threading
from collections import Counter

from tests.support.processes import LOOPBACK

from .case import Case
from .edges import EDGES, is_same
from .library import (
    BUILD,
    DOUBTED,
    FAILED,
    IN_DOUBT,
    LOAD,
    OK,
    ROW,
    TIMEOUT,
    USAGE,
    WARNING,
    Refusal,
)

_SPECIAL_VALUES = {
    "compression": "gzip",
    "format": "csv",
    "on_bad_row": "fail_batch",
    "redirect_map": "a=b",
} | dict.fromkeys(
    [
        "enable_upsert_delete",
        "partial_update",
        "wait_visible",
        "transactional",
        "allow_insecure_redirect",
    ],
    "true",
)


@functools.cache
def supported_options(destination):
    """Asks the driver whether it supports each option that only some drivers do."""
    command = [BUILD / "tests/drivers/supported_options", destination]
    lines = subprocess.check_output(command, text=True).splitlines()
    return {key: answer == "yes" for key, answer in map(str.split, lines)}


def takes_deletes(store):
    return supported_options(store.destination)["enable_upsert_delete"]


def needs_deletes(test):
    test.needs_deletes = True
    return test


def tests_for(store, loader):
    """Less those for what its driver declares that it refuses, which another test checks."""
    return [
        test
        for case in ([Rows, Trouble] if store.has_server else [Rows])
        for test in loader.loadTestsFromTestCase(case)
        if takes_deletes(store)
        or not hasattr(getattr(test, test.id().split(".")[-1]), "needs_deletes")
    ]


def random_changes(seed, count):
    """A key, and its new value or None."""
    chance = random.Random(seed)
    return [
        (chance.randrange(40), f"v{i}" if chance.random() < 0.7 else None) for i in range(count)
    ]


def apply(sink, changes):
    for key, value in changes:
        sink.append(id=key, v=value) if value else sink.delete(id=key)


def outcome_of(changes):
    return sorted((key, value) for key, value in dict(changes).items() if value)


class Rows(Case):
    def test_edge_values_read_back_equal_or_are_refused(self):
        self.create(edges=True)
        sink = self.open(timezone="UTC")
        cases = [
            (name, value, values is usual and (name, repr(value)) not in self.store.cannot_hold)
            for name, (usual, odd) in EDGES.items()
            for values in (usual, odd)
            for value in values
        ]
        refused = set()
        for key, (name, value, _) in enumerate(cases):
            try:
                sink.append(id=key, **{name: value})
            except Refusal as refusal:
                self.assertEqual(refusal.status, ROW)
                self.assertIn(f"`{name}`", str(refusal))
                refused.add(key)
        self.assertIn(sink.flush(), (OK, LOAD))
        failed = {row["id"] for row in sink.handed_back()}
        stored = {row["id"]: row for row in self.store.read(self.table)}
        self.assertEqual(stored.keys(), set(range(len(cases))) - refused - failed)
        self.assert_counts(sink, loaded=len(stored), failed=len(failed))
        for key, (name, value, is_usual) in enumerate(cases):
            with self.subTest(name=name, value=value):
                self.assertTrue(key in stored or not is_usual, "it was refused")
                if key in stored:
                    self.assertTrue(is_same(value, stored[key][name]), stored[key][name])

    def append_with_bad_rows(self, sink, count, bad):
        """Returns the keys of the rows that do not load, and of those that are handed back."""
        is_refused = self.store.append_finds_bad_rows
        bad = bad if self.store.has_server or is_refused else set()
        for key in range(count):
            if key in bad and is_refused:
                self.assert_refused(ROW, "`v`", sink.append, **self.store.bad_row(key))
            else:
                sink.append(**self.store.bad_row(key) if key in bad else {"id": key})
        return bad, set() if is_refused else bad

    def test_a_bad_row_is_handed_back_and_the_rest_load(self):
        self.create()
        sink = self.open()
        self.assert_refused(ROW, "`id`", sink.append, id="x")
        bad, failed = self.append_with_bad_rows(sink, 100, {3, 50, 99})
        self.assert_flushes(sink, LOAD if failed else OK)
        self.assertEqual(self.ids(), sorted(set(range(100)) - bad))
        self.assertEqual(sink.handed_back(), list(map(self.store.handed_back, sorted(failed))))
        self.assertEqual({event.cause for event in sink.seen(FAILED)} - {"bad_rows"}, set())
        self.assert_counts(sink, loaded=100 - len(bad), failed=len(failed))
        self.assertEqual(sink.count("rows_refused"), 1 + len(bad - failed))

    def test_every_good_row_loads_however_many_are_bad(self):
        self.create()
        sink = self.open()
        bad, failed = self.append_with_bad_rows(sink, 240, set(range(1, 240, 3)))
        self.assert_flushes(sink, LOAD if failed else OK)
        self.assertEqual(self.ids(), sorted(set(range(240)) - bad))
        self.assert_counts(sink, loaded=240 - len(bad), failed=len(failed))

    @needs_deletes
    def test_the_last_change_to_a_key_wins(self):
        self.create(keyed=True)
        sink = self.open(batch_max_rows=97)
        changes = random_changes(1, 600)
        apply(sink, changes)
        self.assert_flushes(sink)
        self.assertEqual(self.read("id", "v"), outcome_of(changes))
        self.assert_counts(sink, loaded=600)

    @needs_deletes
    def test_change_events_apply(self):
        self.create(keyed=True)
        sink = self.open()
        for event in (
            {"op": "c", "after": {"id": 1, "v": "a"}},
            {"op": "c", "after": {"id": 2, "v": "b"}},
            {"op": "u", "before": {"id": 1}, "after": {"id": 3, "v": "c"}},
        ):
            sink.append_text("debezium", json.dumps(event))
        self.assert_flushes(sink)
        self.assertEqual(self.read("id", "v"), [(2, "b"), (3, "c")])

    def test_the_next_sink_loads_what_a_spool_holds(self):
        self.create(edges=True)
        dead = self.open(spool_dir=self.directory)
        for key in range(50):
            dead.append(id=key, ubig=key)
        dead.free()
        sink = self.open(spool_dir=self.directory)
        self.assert_flushes(sink)
        self.assertEqual(self.ids(), list(range(50)))
        self.assert_counts(sink, loaded=50)

    @needs_deletes
    def test_a_change_in_the_spool_goes_before_those_of_a_newer_sink(self):
        self.create(keyed=True)
        old = self.open(spool_dir=self.directory, batch_interval_ms=3600000)
        old.append(id=1, v="old")
        new = self.open(spool_dir=self.directory)
        old.free()
        new.append(id=1, v="new")
        self.assert_flushes(new)
        self.assert_flushes(self.open(spool_dir=self.directory))
        self.assertEqual(self.read("id", "v"), [(1, "new")])

    def test_a_rejected_row_in_the_spool_does_not_hold_up_a_newer_sink(self):
        self.create()
        old = self.open(spool_dir=self.directory)
        _, failed = self.append_with_bad_rows(old, 3, {1})
        self.assert_flushes(old, LOAD if failed else OK)
        new = self.open(spool_dir=self.directory)
        new.append(id=3)
        self.assert_flushes(new)
        self.assert_counts(new, loaded=1)

    def test_each_allocation_fails_in_turn(self):
        stride = os.environ.get("STRIDE") or str(self.store.allocation_stride)
        for is_keyed in {False, takes_deletes(self.store)}:
            self.rename()
            self.create(keyed=is_keyed)
            self.options["retry_backoff_ms"] = 0
            ended = self.run_program("tests/drivers/starve", stride, *self.settings())
            self.assertEqual((ended.returncode, ended.stderr), (0, ""))
            stored = Counter(key // 3 * 3 for key in set(self.ids()))
            rounds = [line.split() for line in ended.stdout.splitlines()]
            for first, accepted, loaded, in_doubt, cause in rounds:
                self.assertEqual((loaded, in_doubt), (accepted, "0"), (first, cause))
                self.assertEqual(stored[int(first)], int(loaded), (first, cause))
            self.assertEqual({line[-1] for line in rounds}, {"none", "out_of_memory"})

    def test_the_command_loads_a_file(self):
        self.create()
        ended = self.command("load", input='V;ID\ntea;1\n"a;b";2\n')
        self.assertEqual(
            (ended.returncode, ended.stdout), (0, "2 loaded, 0 refused, 0 failed\n"), ended.stderr
        )
        self.assertEqual(self.read("id", "v"), [(1, "tea"), (2, "a;b")])
        self.assertEqual(self.command("check").returncode, 0)

    def test_an_option_that_it_cannot_honour_is_refused(self):
        self.create()
        options = supported_options(self.store.destination)
        for key in (key for key, is_taken in options.items() if not is_taken):
            self.assert_refused(
                USAGE,
                f"cannot honour the option {key}",
                self.open,
                **{key: _SPECIAL_VALUES.get(key, 7)},
            )
        foreign = "split_mode" if self.store.destination != "clickhouse" else "path"
        self.assert_refused(USAGE, "cannot honour", self.open, **{foreign: "true"})
        self.assertEqual(
            self.open(transactional="off", format="json").guarantee, self.store.guarantee
        )
        if options["compression"]:
            sink = self.open(compression="gzip")
            for key in range(300):
                sink.append(id=key, v="a" * 200)
            self.assert_flushes(sink)
            self.assertEqual(self.ids(), list(range(300)))


class Trouble(Case):
    def assert_all_arrived(self, sink, count):
        """Twice only where the guarantee allows it, and a warning has said so."""
        copies = Counter(self.ids())
        self.assertEqual(sorted(copies), list(range(count)))
        if max(copies.values()) > 1:
            self.assertEqual(sink.guarantee, "at_least_once")
            self.assertIn("may_repeat", [event.cause for event in sink.seen(WARNING)])
        self.assert_counts(sink, loaded=count)

    def test_close_and_free_do_not_wait_for_the_look_up_of_a_name(self):
        self.create()
        self.options.setdefault("schema", "id BIGINT NOT NULL, v VARCHAR(16)")
        url = re.sub(r"127\.0\.0\.1|localhost", "stalled.invalid", self.options["url"])
        self.options["url"] = url
        ended = self.run_program("tests/drivers/stall", *self.settings())
        self.assertEqual((ended.returncode, ended.stderr), (0, ""))
        status, milliseconds = map(int, ended.stdout.split())
        self.assertIn(status, (LOAD, IN_DOUBT))
        self.assertLess(milliseconds, 3000)

    def test_the_server_is_killed_and_restarted_under_load(self):
        self.create()
        sink = self.open(batch_max_rows=50, buffer_max_bytes="64KiB", append_timeout_ms=-1)
        sink.seen(WARNING)
        has_returned = threading.Event()
        count = 0

        def append():
            nonlocal count
            while not has_returned.is_set() and count < 20_000:
                sink.append(id=count, v="x" * 100)
                count += 1

        appender = threading.Thread(target=append)
        appender.start()
        try:
            self.until(lambda: sink.count("rows_loaded") >= 200)
            self.store.kill()
            self.until(lambda: sink.count("retries") >= 3)
            self.assertGreater(sink.count("rows_pending"), 0)
            sink.seen(WARNING)
        finally:
            self.store.restart()
            has_returned.set()
            appender.join()
        self.assert_flushes(sink)
        self.assert_all_arrived(sink, count)

    def test_replies_are_cut(self):
        self.create()
        relay = self.relay()
        sink = self.open(batch_max_rows=20)
        relay.plan += ["cut reply", "pass", "cut reply", "cut reply"]
        for key in range(100):
            sink.append(id=key)
        self.assert_flushes(sink)
        self.assertEqual(relay.plan, [])
        self.assert_all_arrived(sink, 100)
        is_exact = sink.guarantee == "exactly_once" or self.store.client_mends_cuts
        self.assertEqual(len(self.ids()) == 100, is_exact)

    def test_a_request_that_is_cut_stores_nothing_twice(self):
        self.create()
        relay = self.relay()
        sink = self.open()
        relay.plan += ["cut request"]
        for key in range(400):
            sink.append(id=key, v="x" * 300)
        self.assert_flushes(sink)
        self.assertEqual((relay.plan, self.ids()), ([], list(range(400))))

    @needs_deletes
    def test_the_last_change_wins_through_cut_replies(self):
        self.create(keyed=True)
        relay = self.relay()
        # These wait out each request that got no answer, since it might yet arrive.
        waits = self.store.destination in ("http", "clickhouse")
        sink = self.open(batch_max_rows=50, **({"load_timeout_ms": 2000} if waits else {}))
        relay.plan += ["cut reply", "pass"] * 2 + ["pass", "cut reply"]
        changes = random_changes(2, 400)
        apply(sink, changes)
        self.assert_flushes(sink)
        self.assertEqual((relay.plan, self.read("id", "v")), ([], outcome_of(changes)))
        self.assert_counts(sink, loaded=400)

    def test_a_lost_reply_is_never_called_a_failure(self):
        self.create()
        relay = self.relay()
        sink = self.open(max_retries=0)
        relay.plan += ["cut reply"]
        sink.append(id=1)
        status = sink.flush()
        self.assertEqual(self.ids(), [1])
        if supported_options(self.store.destination)["label_window_ms"] or self.store.asks_at_once:
            self.assertEqual(status, OK)
        else:
            self.assertEqual(status, IN_DOUBT)
            self.assertEqual(sink.handed_back(DOUBTED), [{"id": 1}])
            self.assert_counts(sink, in_doubt=1)

    def test_spooled_rows_follow_their_cluster_or_wait_to_be_taken_over(self):
        self.create()
        dead = self.open(spool_dir=self.directory, batch_interval_ms=3600000)
        dead.append(id=0)
        self.assert_flushes(dead)
        dead.append(id=1)
        dead.free()
        moved = {"url": self.options["url"].replace(LOOPBACK, "localhost")}
        sink = self.open(spool_dir=self.directory, **moved)
        self.assert_flushes(sink)
        if not self.store.tells_its_identity:
            self.assert_counts(sink)
            offers = [e.message for e in sink.seen(WARNING) if e.cause == "spool_other_cluster"]
            # A receiver's address is part of the name of its spool.
            self.assertEqual(len(offers), self.store.destination != "http")
            more = {"spool_take_over": offers[0].rpartition("=")[2]} | moved if offers else {}
            sink.free()
            sink = self.open(spool_dir=self.directory, **more)
            self.assert_flushes(sink)
        self.assert_counts(sink, loaded=1)
        self.assertEqual(self.ids(), [0, 1])

    def test_a_spool_outlasts_a_load_that_was_under_way(self):
        self.create()
        relay = self.relay()
        dead = self.open(spool_dir=self.directory)
        relay.plan += ["hold reply"]
        for key in range(30):
            dead.append(id=key)
        self.assertEqual(dead.flush(0), TIMEOUT)
        self.assertTrue(relay.is_holding.wait(60))
        dead.free()
        sink = self.open(spool_dir=self.directory)
        self.assert_flushes(sink)
        self.assert_all_arrived(sink, 30)
