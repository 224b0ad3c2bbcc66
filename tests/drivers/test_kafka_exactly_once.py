"""The conformance suite again with semantics=exactly_once, the progress topic, and kills."""

import os
import random
import re
import sys
import time
from collections import Counter
from pathlib import Path

from . import conformance, test_kafka
from .case import Case
from .library import BUILD, DOUBTED, FAILED, IN_DOUBT, LOAD, RETRIED, ROW, TIMEOUT
from .servers import kafka_wire


class Exact:
    @classmethod
    def setUpClass(cls):
        cls.store = Case.store.with_guarantee("exactly_once")


class ExactRows(Exact, conformance.Rows):
    pass


class ExactTrouble(Exact, conformance.Trouble):
    pass


class Transactions(Exact, test_kafka.KafkaCase):
    def setUp(self):
        super().setUp()
        self.create()
        self.progress = self.options["progress_topic"] = f"{self.table}.progress"

    def die_in_commit(self, step, key=1, spool=None):
        """A sink ends with the commit of its load, or the reply to that, held by the relay."""
        relay = self.relay()
        relay.plan += [step]
        dead = self.open(spool_dir=spool or self.directory)
        dead.append(id=key)
        self.assertEqual(dead.flush(0), TIMEOUT)
        self.assertTrue(relay.is_holding.wait(60))
        dead.free()
        return relay

    def put_records(self, text):
        self.store.kcat("-P", "-Z", "-K", " ", "-t", self.progress, input=text.encode())

    def stem(self):
        """That of the sink which was the last to write."""
        return self.store.messages(self.progress, "read_uncommitted")[-1].key

    def test_the_records_are_those_of_version_1(self):
        self.load([{"id": 1}, {"id": 2}], batch_max_rows=1, label_prefix="shop_")
        self.die_in_commit("hold reply", key=3)
        self.load([], spool_dir=self.directory)
        records = self.store.messages(self.progress)
        self.assertRegex(records[0].key, "^shop_[0-9a-f]{32}$")
        names = {records[0].key: "FIRST", records[3].key: "SECOND"}
        self.assertEqual(
            [f"{names.get(key, key)} {value}" for _, key, value in records],
            Path("tests/support/samples/kafka_progress_1.txt").read_text().splitlines(),
        )

    def test_the_records_of_version_1_are_read(self):
        self.die_in_commit("hold request")
        sample = Path("tests/support/samples/kafka_progress_1.txt").read_text()
        self.put_records(sample.replace("FIRST", self.stem()))
        self.assert_counts(self.load([], spool_dir=self.directory), loaded=1)
        self.assertEqual(self.ids(), [], "the sample says that the load need not go again")

    def test_spooled_rows_wait_for_their_own_progress_topic(self):
        self.assert_spool_waits({"id": 1}, progress_topic="other")

    def test_spooled_rows_wait_for_their_own_key(self):
        self.options["primary_key"] = "id"
        self.assert_spool_waits({"id": 1}, primary_key="id,v")

    def test_a_change_needs_a_key_that_a_delete_would_find(self):
        sink = self.open(
            schema="", primary_key="id", enable_upsert_delete=True, on_failure="continue"
        )
        self.assert_refused(ROW, "`id`", sink.append_text, form="raw", text='{"ID":6}')
        self.assert_refused(
            ROW, "would not find 1", sink.append_text, form="json", text='{"id":1.0}'
        )
        sink.append_text("json", '{"id":1}')
        self.assert_flushes(sink)
        self.assert_counts(sink, loaded=1)

    def test_a_commit_that_arrives_after_its_successor_is_refused(self):
        relay = self.die_in_commit("hold request")
        self.load([], spool_dir=self.directory)
        self.assertNotEqual(relay.deliver_held_request()[12:14], b"\0\0")
        self.assertEqual(self.ids(), [1])
        self.assertEqual(len(self.store.messages(self.table, "read_uncommitted")), 2)

    def test_an_answer_waits_for_the_transaction_of_another_sink(self):
        self.options["load_timeout_ms"] = 3000
        self.die_in_commit("hold request", key=1, spool=self.directory / "other")
        self.die_in_commit("hold reply", key=2)
        self.load([], spool_dir=self.directory)
        self.assertEqual(self.ids(), [2])

    def test_a_commit_without_a_reply_is_looked_up(self):
        self.relay().plan += ["hold reply", "hold request"]
        sink = self.load([{"id": 1}, {"id": 2}], batch_max_rows=1, load_timeout_ms=2000)
        self.assertEqual(self.ids(), [1, 2])
        self.assert_counts(sink, loaded=2)

    def test_a_label_is_in_doubt_once_its_records_are_gone(self):
        self.die_in_commit("hold reply")
        kafka_wire.delete_topic(self.store.load_port, self.progress)
        sink = self.load([], IN_DOUBT, spool_dir=self.directory)
        self.assertEqual([event.cause for event in sink.seen(DOUBTED)], ["label_forgotten"])
        self.assertEqual(self.ids(), [1])

    def test_a_label_is_in_doubt_where_a_later_load_or_a_delete_hides_it(self):
        for value in '{"version":1,"load":2,"committed":true}', "":
            self.die_in_commit("hold request")
            self.put_records(f"{self.stem()} {value}\n")
            self.assert_counts(self.load([], IN_DOUBT, spool_dir=self.directory), in_doubt=1)
        self.assertEqual(self.ids(), [])

    def test_what_a_sink_without_transactions_may_have_sent_is_in_doubt(self):
        del self.options["progress_topic"], self.options["semantics"]
        self.die_in_commit("hold reply")
        self.load([], IN_DOUBT, spool_dir=self.directory, semantics="exactly_once")
        self.assertEqual(self.ids(), [1])

    def test_a_commit_is_found_after_compaction(self):
        eager = {"cleanup.policy": "compact", "segment.ms": 100, "min.cleanable.dirty.ratio": 0}
        self.store.create_topic(self.progress, 1, eager)
        self.die_in_commit("hold reply")
        stem = self.stem()

        def is_compacted():
            self.put_records("filler x\n")
            return [each.key for each in self.store.messages(self.progress)].count(stem) == 1

        self.until(is_compacted)
        self.assert_counts(self.load([], spool_dir=self.directory), loaded=1)
        self.assertEqual(self.ids(), [1])

    def test_a_topic_that_we_may_only_see_is_named(self):
        self.store.create_topic(closed := f"closed.{self.table}.")
        self.store.allow_guest(kafka_wire.WRITE, kafka_wire.TRANSACTIONAL_ID, "seeing_")
        self.store.allow_guest(kafka_wire.WRITE, kafka_wire.TOPIC, self.progress)
        self.store.allow_guest(kafka_wire.DESCRIBE, kafka_wire.TOPIC, closed)
        self.store.create_topic(self.progress, 1)
        more = {"table": closed, "label_prefix": "seeing_", "max_retries": 1}
        (event,) = self.load([{"id": 1}], LOAD, **more, **self.store.guest).seen(FAILED)
        self.assertRegex(event.message, f"topic {closed}: .*authorization failed")

    def test_a_record_of_a_later_release_is_not_guessed_at(self):
        self.die_in_commit("hold request")
        self.put_records(f'{self.stem()} {{"version":2,"load":1,"committed":false}}\n')
        sink = self.load([], IN_DOUBT, spool_dir=self.directory, max_retries=0)
        self.assertIn("of a later release", self.reasons(sink, DOUBTED)[1])
        self.assertEqual(self.ids(), [])

    def test_a_load_is_atomic_across_topics(self):
        self.store.create_topic(small := f"{self.table}.b", settings={"max.message.bytes": 500})
        self.options["table"] += f",{small}"
        rows = [{"id": 1}, {"id": 2, "v": "x" * 900}]
        self.assert_counts(self.load(rows, LOAD, on_bad_row="fail_batch"), failed=2)
        self.assertEqual((self.values(), self.values(small)), ([], []))
        self.assert_counts(self.load(rows, LOAD), loaded=1, failed=1)
        self.assertEqual((self.values(), self.values(small)), (['{"id":1}'], ['{"id":1}']))

    def test_a_load_that_fails_holds_up_no_consumer(self):
        rows = [{"id": 1, "v": self.table}, {"id": 2, "v": "missing"}]
        more = {"table": "${v}", "kafka.topic.metadata.propagation.max.ms": 100}
        self.assert_counts(self.load(rows, LOAD, on_bad_row="fail_batch", **more), failed=2)
        self.assert_refused(ROW, "progress_topic", self.open(**more).append, id=3, v=self.progress)
        self.assertEqual(self.values(), [])

    def test_the_privileges_that_the_manual_names_are_enough(self):
        self.store.create_topic(self.progress, 1, {"cleanup.policy": "compact"})
        self.options |= {"label_prefix": "guest_", "spool_dir": self.directory}
        self.die_in_commit("hold request")
        sink = self.open(**self.store.guest)
        self.until(lambda: sink.seen(RETRIED))
        self.assertEqual(sink.seen(RETRIED)[0].cause, "access_denied")
        for rule in [
            (kafka_wire.WRITE, kafka_wire.TRANSACTIONAL_ID, "guest_"),
            (kafka_wire.WRITE, kafka_wire.TOPIC, self.table),
            (kafka_wire.READ, kafka_wire.TOPIC, self.progress),
        ]:
            self.store.allow_guest(*rule)
        self.assert_flushes(sink)
        self.assertEqual(self.ids(), [1])


class Kills(Exact, Case):
    """Two writers share a topic and a spool. One is killed and replaced, now and then with the
    broker. Each life has ids of its own.
    """

    IDS_PER_LIFE = 10**9

    def start_writer(self):
        first = len(self.counters) * self.IDS_PER_LIFE
        self.counters.append(counter := self.directory / f"count-{first}")
        counter.touch()
        variables = [f"PYTHONPATH={Path.cwd()}", f"TEST_BUILD={BUILD.resolve()}"]
        if sanitizer := re.search(r"/\S*/libasan\.so\S*", Path("/proc/self/maps").read_text()):
            variables.append(f"LD_PRELOAD={sanitizer[0]}")
        words = sys.executable, "-m", "tests.drivers.servers.kafka_writer", first, counter
        return self.store.stage.start("writer", ["env", *variables, *words, *self.settings()])

    def wait_for_a_commit(self):
        before = self.store.end_offsets(self.table, is_committed=True)
        self.store.stage.wait_for(
            "a commit",
            lambda: (
                self.counters[-1].stat().st_size
                and self.store.end_offsets(self.table, is_committed=True) not in (before, None)
            ),
        )

    def kill_writers(self, count):
        chance = random.Random(count)
        writers = [self.start_writer(), self.start_writer()]
        for turn in range(count):
            self.wait_for_a_commit()
            time.sleep(chance.random() * 0.5)
            if turn % 10 == 3:
                self.store.kill()
            self.store.stage.kill(writers.pop(chance.randrange(2)))
            writers.append(self.start_writer())
            if turn % 10 == 3:
                self.store.restart()
        for writer in writers:
            self.store.stage.kill(writer)

    def test_each_row_arrives_once_through_kills(self):
        self.create()
        self.counters = []
        self.options |= {
            "spool_dir": self.directory / "spool",
            "dead_letter_path": self.directory / "dead",
            "partition_key_fields": "v",
            "batch_interval_ms": 10,
            "load_timeout_ms": 3000,
            "max_retry_backoff_ms": 200,
        }
        kill_count = int(os.environ.get("KILLS") or 8)
        self.kill_writers(kill_count)
        self.assert_flushes(self.open())
        self.assertEqual((self.directory / "dead").read_text(), "")

        ids = [row["id"] for row in self.store.read(self.table)]
        self.assertEqual([key for key, count in Counter(ids).items() if count > 1], [])
        lives = [[] for _ in self.counters]
        for key in ids:
            lives[key // self.IDS_PER_LIFE].append(key % self.IDS_PER_LIFE)
        for counter, stored in zip(self.counters, lives, strict=True):
            self.assertIn(len(stored) - int.from_bytes(counter.read_bytes()), (0, 1), counter)
            self.assertEqual(sorted(stored), list(range(len(stored))))
            for remainder in range(7):
                of_key = [number for number in stored if number % 7 == remainder]
                self.assertEqual(of_key, sorted(of_key))

        aborted = len(self.store.messages(self.table, "read_uncommitted")) - len(ids)
        asked = [each.key for each in self.store.messages("srload_progress")].count("bookmark")
        print(f"{kill_count} kills: {len(ids)} rows, {aborted} aborted, {asked} labels looked up")
