"""On a table without keys, `srload consume` stores each row once, whatever becomes of it."""

import json
import os
import random
import time

from tests.integration.command.case import BAD_INPUT, FAILED, IN_DOUBT, control
from tests.support import standin

from .case import ConsumeCase, options, row

RANGED = 'DUPLICATE KEY (id) PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN ("100000"))'
FAR = 100000  # The server has no partition for such an id.
DEAD = ("--dead-letters", "dead")
SHORT_SESSION = options("load_timeout_ms=1000", "kafka.session.timeout.ms=4000")


class KeylessCase(ConsumeCase):
    def setUp(self):
        super().setUp()
        self.create("id INT NOT NULL, v VARCHAR(100)", RANGED)

    def ids(self):
        return [key for (key,) in self.rows("id")]

    def letters(self, name="dead"):
        """The partition and the offset of each."""
        letters = map(json.loads, self.read(name).splitlines())
        return sorted((letter["partition"], letter["offset"]) for letter in letters)


class Crashes(KeylessCase):
    def setUp(self):
        super().setUp()
        self.kafka.create("t")

    def kill_at(self, fault, *more):
        control("/faults", [fault])
        consumer = self.start_consumer("t", *SHORT_SESSION, *more)
        self.until(lambda: standin.stats()["faults_pending"] == 0)
        consumer.kill()
        consumer.wait()

    def test_a_load_that_committed_unseen_is_not_repeated(self):
        self.kafka.send("t", row(1, "a"), "poison", row(FAR, "a"), row(2, "a"))
        self.kill_at({"at": "be_after_commit", "do": "hang"}, *DEAD)
        self.assertEqual((self.ids(), self.kafka.committed("t")), ([1, 2], 0))
        self.kafka.send("t", row(3, "a"))
        self.consume("t", *DEAD)
        self.assertEqual((self.ids(), self.kafka.committed("t")), ([1, 2, 3], 5))
        self.assertEqual(self.letters(), [(0, 1), (0, 2)])

    def test_a_load_that_never_committed_goes_again_and_its_dead_letters_do_not(self):
        self.kafka.send("t", row(1, "a"), "poison", row(2, "a"))
        self.kill_at({"at": "be_before_commit", "do": "hang"}, *DEAD)
        self.assertEqual((self.ids(), self.letters()), ([], [(0, 1)]))
        self.consume("t", *DEAD)
        self.assertEqual((self.ids(), self.letters()), ([1, 2], [(0, 1)]))

    def test_a_load_that_the_server_has_forgotten_stops_the_run(self):
        self.kafka.send("t", row(1, "a"))
        self.kill_at({"at": "be_after_commit", "do": "hang"})
        control("/labels", {"db": "shop", "evict": "all"})
        self.assertIn("--load-in-doubt", self.consume("t", code=IN_DOUBT).err)
        self.assertEqual(self.ids(), [1])
        self.assertIn("may have them twice", self.consume("t", "--load-in-doubt").err)
        self.assertEqual(self.ids(), [1, 1])

    def test_starting_over_repeats_nothing(self):
        self.kafka.send("t", row(1, "a"))
        control("/faults", [{"at": "be_after_commit", "do": "hang"}])
        consumer = self.start_consumer("t", *SHORT_SESSION)
        self.until(lambda: self.ids() == [1])
        self.kafka.go_down()
        self.until_said(consumer, "starting over")
        self.kafka.come_up()
        self.until(lambda: self.kafka.committed("t") == 1)
        self.assertEqual(self.ids(), [1])

    def test_loads_that_overtook_a_failed_one_are_not_repeated(self):
        self.kafka.send("t", row(FAR, "a"), row(1, "a"), row(2, "a"))
        control("/faults", [{"at": "error_log", "do": "delay", "ms": 1000}])
        self.consume("t", *options("batch_max_rows=1"), code=FAILED)
        self.assertEqual((self.ids(), self.kafka.committed("t")), ([1, 2], 0))
        self.consume("t", *DEAD)
        self.assertEqual((self.ids(), self.letters()), ([1, 2], [(0, 0)]))

    def test_more_rejected_rows_than_the_metadata_holds_make_smaller_loads(self):
        self.kafka.send("t", *(row(i + i % 2 * FAR, "a") for i in range(3000)))
        result = self.consume("t", *DEAD, *options("batch_interval_ms=600000"))
        self.assertIn("the next loads will have up to", result.err)
        self.assertEqual(self.ids(), list(range(0, 3000, 2)))
        self.assertEqual(self.letters(), [(0, i) for i in range(1, 3000, 2)])


class Metadata(KeylessCase):
    def setUp(self):
        super().setUp()
        self.kafka.create("t")
        self.kafka.send("t", *(row(i, "a") for i in range(6)))

    def test_a_stored_entry_is_taken_up(self):
        self.kafka.commit("t", 1, "srload/1 1 2+1,1+1")
        self.consume("t")
        self.assertEqual((self.ids(), self.kafka.committed("t")), ([1, 3, 5], 6))

    def test_an_offset_without_an_entry_is_taken_up(self):
        self.kafka.commit("t", 4, "another program's")
        self.consume("t")
        self.assertEqual(self.ids(), [4, 5])

    def test_an_entry_does_not_outlive_a_move_of_its_offset(self):
        self.kafka.commit("t", 3, "srload/1 1 2+3")
        self.consume("t")
        self.assertEqual(self.ids(), [3, 4, 5])

    def test_an_entry_does_not_outlive_its_topic(self):
        self.kafka.commit("t", 70, "srload/1 70 0+72")
        self.consume("t", *options("kafka.auto.offset.reset=earliest"))
        self.assertEqual(self.ids(), list(range(6)))

    def test_a_damaged_entry_stops_the_run(self):
        self.kafka.commit("t", 1, "srload/1 1 2+1,")
        self.assertIn("reset the group to offset 1", self.consume("t", code=BAD_INPUT).err)
        self.assertEqual(self.ids(), [])

    def test_a_letter_of_another_message_at_that_offset_hides_none(self):
        self.kafka.send("t", "poison")
        old = {"sink": "t", "label": "", "topic": "t", "partition": 0, "offset": 6, "key": None}
        self.write("dead", json.dumps(old | {"value": "other"}, separators=",:") + "\n")
        self.consume("t", *DEAD)
        self.assertEqual(self.letters(), [(0, 6), (0, 6)])


class Kills(KeylessCase):
    KILLS, PARTITIONS = int(os.environ.get("CONSUME_KILLS", 3)), 4

    def test_two_consumers_that_are_killed_in_turn_store_each_row_and_letter_once(self):
        self.random = random.Random(1)
        self.sent, self.good, self.bad = [0] * self.PARTITIONS, [], []
        self.kafka.create("t", self.PARTITIONS)
        kinds = ["drop_before", "drop_after", "late_commit", "http_5xx"]
        control("/random_faults", {"seed": 1, "probability": 0.05, "kinds": kinds})
        words = ("t", *DEAD, *SHORT_SESSION, *options("batch_max_rows=40"))
        consumers = [self.start_consumer(*words) for _ in range(2)]
        for _ in range(self.KILLS):
            self.send_until_loaded(self.random.randrange(5, 15))
            consumers.pop(0).kill()
            consumers.append(self.start_consumer(*words))
            self.until_said(consumers[-1], "reading from")
        self.until(
            lambda: [self.kafka.committed("t", p) for p in range(self.PARTITIONS)] == self.sent
        )
        self.assertEqual(self.ids(), self.good)
        self.assertEqual(self.letters(), sorted(self.bad))

    def send_until_loaded(self, loads):
        """Messages keep coming, so that loads are under way when this returns."""
        last = standin.stats()["loads_committed"] + loads
        self.until(lambda: self.send_some() or standin.stats()["loads_committed"] >= last)
        time.sleep(self.random.uniform(0, 0.05))

    def send_some(self):
        for partition in range(self.PARTITIONS):
            self.kafka.send("t", *(self.draw(partition) for _ in range(10)), partition=partition)

    def draw(self, partition):
        place = partition, self.sent[partition]
        self.sent[partition] += 1
        if self.random.random() < 0.02:
            self.bad.append(place)
            return self.random.choice(["poison", row(FAR, "a")])
        self.good.append(len(self.good))
        return row(self.good[-1], "a")
