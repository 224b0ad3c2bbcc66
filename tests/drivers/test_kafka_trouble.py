"""At least once and at most once, where the client cannot mend the trouble by itself."""

from . import test_kafka
from .conformance import apply, outcome_of, random_changes
from .library import DOUBTED, IN_DOUBT, LOAD, RETRIED, TIMEOUT, WARNING
from .servers import kafka_wire


class AtLeastOnce(test_kafka.KafkaCase):
    def test_a_reply_that_never_comes_repeats_the_row_with_a_warning(self):
        self.create()
        self.relay().plan += ["hold reply"]
        sink = self.load([{"id": 1}], load_timeout_ms=2000)
        self.assertEqual(self.ids(), [1, 1])
        self.assertEqual([event.cause for event in sink.seen(WARNING)], ["may_repeat"])
        self.assertEqual(sink.seen(RETRIED)[0].cause, "no_reply")

    def test_close_leaves_what_may_have_arrived_in_doubt(self):
        self.create()
        relay = self.relay()
        relay.plan += ["hold reply"]
        sink = self.open()
        sink.append(id=1)
        self.assertEqual(sink.flush(0), TIMEOUT)
        self.assertTrue(relay.is_holding.wait(60))
        self.assertEqual(sink.close(0), IN_DOUBT)
        self.assertEqual((sink.handed_back(DOUBTED), self.ids()), ([{"id": 1}], [1]))

    def test_a_change_that_overtook_a_refused_one_goes_again(self):
        self.create(keyed=True, partitions=1)
        sink = self.open(**{"kafka.batch.num.messages": 20, "kafka.linger.ms": 1000})
        changes = random_changes(3, 200)
        apply(sink, changes[:170])
        sink.append(**self.store.bad_row(1000))
        apply(sink, changes[170:])
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.read("id", "v"), outcome_of(changes))
        self.assert_counts(sink, loaded=200, failed=1)

    def test_a_topic_that_is_closed_to_us_gives_the_others_no_repeats(self):
        self.create()
        other = f"b.{self.table}."
        self.store.create_topic(other)
        self.store.create_topic(first := f"a.{self.table}.")
        self.store.allow_guest(kafka_wire.WRITE, kafka_wire.TOPIC, first)
        sink = self.open(table=f"{first},{other}", **self.store.guest)
        sink.append(id=1)
        sink.flush(0)
        self.until(lambda: self.values(first))
        retries = sink.count("retries")
        self.until(lambda: sink.count("retries") >= retries + 4)
        self.assertEqual(sink.seen(RETRIED)[-1].cause, "access_denied")
        self.assertEqual(len(self.values(first)), 1)
        self.store.allow_guest(kafka_wire.WRITE, kafka_wire.TOPIC, other)
        self.assert_flushes(sink)
        self.assertEqual((len(self.values(first)), len(self.values(other))), (2, 1))


class AtMostOnce(test_kafka.KafkaCase):
    def test_rows_load_and_a_lost_one_does_not_go_again(self):
        self.create(partitions=1)
        relay = self.relay()
        relay.plan += ["cut request"]
        sink = self.load([{"id": 0}], semantics="NON")
        self.assertEqual(sink.guarantee, "at_most_once")
        self.until(lambda: not relay.plan)
        self.load([{"id": key} for key in range(1, 100)], semantics="at_most_once")
        self.until(lambda: len(self.ids()) >= 99)
        self.assertEqual(self.ids(), list(range(1, 100)))
        self.assert_counts(sink, loaded=1)

    def test_rows_that_never_left_are_retried(self):
        self.create()
        self.store.create_topic(topic := f"a.{self.table}.")
        sink = self.open(table=topic, semantics="non", **self.store.guest)
        sink.append(id=1)
        sink.flush(0)
        self.until(lambda: sink.count("retries") > 0)
        self.store.allow_guest(kafka_wire.WRITE, kafka_wire.TOPIC, topic)
        self.assert_flushes(sink)
        self.until(lambda: self.values(topic) == ['{"id":1}'], 10)

    def test_what_a_dead_sink_may_have_sent_stays_unsent(self):
        self.create()
        relay = self.relay()
        relay.plan += ["hold reply"]
        dead = self.open(spool_dir=self.directory)
        dead.append(id=1)
        dead.flush(0)
        self.assertTrue(relay.is_holding.wait(60))
        dead.free()
        sink = self.load([{"id": 2}], spool_dir=self.directory, semantics="non")
        self.until(lambda: 2 in self.ids())
        self.assertEqual(self.ids(), [1, 2])
        self.assert_counts(sink, loaded=2)
