"""`srload consume` through outages, rebalances and signals."""

import fcntl
import signal
import time

from tests.integration.command.case import FILE, control

from .case import ConsumeCase, loads_in_flight, options, row

NEVER_BY_TIME = options("batch_interval_ms=600000")


class Trouble(ConsumeCase):
    def setUp(self):
        super().setUp()
        self.kafka.create("t")

    def start_reading(self, *more):
        consumer = self.start_consumer("t", *more)
        self.until(lambda: self.kafka.committed("t") == 0)
        return consumer

    def send_and_see_taken(self, consumer, *messages):
        """Needs --dead-letters: the poison shows that the messages before it have been read."""
        self.kafka.send("t", *messages, "poison")
        self.until_said(consumer, f"offset {len(messages)}:")

    def test_a_signal_loads_and_commits_what_was_read(self):
        consumer = self.start_reading("--dead-letters", "dead", *NEVER_BY_TIME)
        self.send_and_see_taken(consumer, row(1, "a"))
        time.sleep(1)  # Two commits.
        self.assertEqual((self.rows(), self.kafka.committed("t")), ([], 0))
        self.stop(consumer)
        self.assertEqual((self.rows(), self.kafka.committed("t")), ([[1, "a"]], 2))
        self.assertTrue(self.kafka.has_anyone_left())

    def test_a_signal_waits_for_a_slow_server_while_it_makes_progress(self):
        control("/settings", {"commit_delay_ms": 300})
        consumer = self.start_reading("--dead-letters", "dead", *options("batch_max_rows=1"))
        self.send_and_see_taken(consumer, *(row(i, "a") for i in range(15)))
        self.stop(consumer)
        self.assertEqual((len(self.rows()), self.kafka.committed("t")), (15, 16))

    def test_at_the_end_of_a_topic_it_waits_out_an_outage(self):
        self.kafka.send("t", row(1, "a"))
        control("/faults", [{"at": "be_header", "do": "drop", "times": 40}])
        self.assertIn("1 messages read, 1 rows loaded", self.consume("t").out)

    def test_a_signal_in_an_outage_commits_nothing_and_lets_the_session_run_out(self):
        consumer = self.start_reading()
        self.set_backends("down")
        self.kafka.send("t", row(1, "a"))
        self.until_said(consumer, "retry 1 ")
        consumer.terminate()
        self.finish(consumer, -signal.SIGTERM)
        self.assertIn("will be read again", self.read(consumer.log))
        self.assertEqual(self.kafka.committed("t"), 0)
        self.assertFalse(self.kafka.has_anyone_left())

    def test_a_second_signal_does_not_wait_for_kafka(self):
        consumer = self.start_reading(*options("kafka.session.timeout.ms=60000"))
        self.kafka.go_down()
        self.until_said(consumer, "Connection refused")
        consumer.terminate()
        time.sleep(0.5)  # The last commit now waits for a broker.
        consumer.terminate()
        self.assertEqual(consumer.wait(10), -signal.SIGTERM)

    def test_a_stalled_table_keeps_its_place_in_the_group_and_lets_others_pass(self):
        self.sql("CREATE TABLE shop.u (id INT NOT NULL, v VARCHAR(100)) PRIMARY KEY (id)")
        self.kafka.create("u")
        limits = options("buffer_max_bytes=256KiB", "kafka.max.poll.interval.ms=12000")
        consumer = self.start_reading("u", *limits)
        self.sql("ALTER TABLE shop.t RENAME away")
        self.kafka.send("t", *(row(i % 1000, f"{i:0100}") for i in range(5000)))
        time.sleep(13)
        self.kafka.send("u", row(1, "a"))
        self.until(lambda: self.kafka.committed("u") == 1)
        self.assertEqual(self.kafka.committed("t"), 0)

        self.sql("ALTER TABLE shop.away RENAME t")
        self.until(lambda: self.kafka.committed("t") == 5000)
        self.assertEqual(self.rows(), [[i, f"{i + 4000:0100}"] for i in range(1000)])
        self.assertIn("5001 messages read", self.stop(consumer).out)
        self.assertEqual(self.read(consumer.log).count("t: reading from"), 1)

    def test_without_kafka_it_stops_sending_and_later_starts_over(self):
        consumer = self.start_reading()
        self.set_backends("down")
        self.kafka.send("t", row(1, "a"))
        self.until_said(consumer, "retry 1 ")
        self.kafka.go_down()
        self.until_said(consumer, "starting over")
        self.set_backends("up")
        time.sleep(1)  # Ten retries, were there any.
        self.assertEqual(self.rows(), [])
        self.kafka.come_up()
        self.until(lambda: self.rows() == [[1, "a"]])
        self.assertNotIn("stood still", self.read(consumer.log))

    def test_a_late_load_ends_before_its_partition_is_handed_over(self):
        first = self.start_reading()
        control("/faults", [{"at": "be_before_commit", "do": "delay", "ms": 1500}])
        self.kafka.send("t", row(1, "old"))
        self.until(lambda: loads_in_flight() == 1)
        self.kafka.send("t", row(1, "new"))
        first.kill()
        self.start_consumer("t")
        self.until(lambda: self.kafka.committed("t") == 2 and loads_in_flight() == 0)
        self.assertEqual(self.rows(), [[1, "new"]])

    def test_a_rebalance_loads_what_is_pending_first(self):
        first = self.start_reading("--dead-letters", "dead", *NEVER_BY_TIME)
        self.send_and_see_taken(first, row(1, "a"))
        self.start_consumer("t", "--dead-letters", "dead", *NEVER_BY_TIME)
        self.until(lambda: self.rows() == [[1, "a"]])
        self.assertNotIn("starting over", self.read(first.log))

    def test_rows_that_cannot_be_loaded_before_a_rebalance_never_land_after_it(self):
        self.sql("CREATE USER slow; GRANT ALL ON TABLE shop.t TO slow")
        first = self.start_reading("--user", "slow")
        self.sql("ALTER USER slow IDENTIFIED BY 'changed'")
        self.kafka.send("t", row(1, "old"))
        self.until_said(first, "retry 1 ")
        self.start_consumer("t")
        self.kafka.send("t", row(1, "new"))
        self.until(lambda: self.rows() == [[1, "new"]])
        self.sql("ALTER USER slow IDENTIFIED BY ''")
        time.sleep(1)  # Ten retries, were there any.
        self.assertEqual(self.rows(), [[1, "new"]])
        self.assertIn("starting over", self.read(first.log))

    def test_a_process_that_stood_still_with_rows_pending_says_so(self):
        consumer = self.start_reading("--dead-letters", "dead", *NEVER_BY_TIME)
        self.send_and_see_taken(consumer, row(1, "a"))
        consumer.send_signal(signal.SIGSTOP)
        time.sleep(4.5)
        consumer.send_signal(signal.SIGCONT)
        self.until_said(consumer, "starting over")
        self.assertIn("reset the group to partition:offset 0:0", self.read(consumer.log))
        self.assertEqual(self.rows(), [])

    def test_a_blocked_consumer_sends_nothing_once_its_partition_has_moved(self):
        self.sql("CREATE USER slow; GRANT ALL ON TABLE shop.t TO slow")
        first = self.start_reading("--user", "slow", "--dead-letters", "dead")
        self.sql("ALTER USER slow IDENTIFIED BY 'changed'")
        self.kafka.send("t", row(1, "old"))
        self.until_said(first, "retry 1 ")
        with (self.directory / "dead").open() as letters:
            fcntl.flock(letters, fcntl.LOCK_EX)
            self.kafka.send("t", "not JSON")
            self.until_said(first, "offset 1: ")
            self.start_consumer("t", "--dead-letters", "other")
            self.kafka.send("t", row(1, "new"))
            self.until(lambda: self.rows() == [[1, "new"]])
            self.sql("ALTER USER slow IDENTIFIED BY ''")
            time.sleep(1)  # Ten retries, were there any.
            self.assertEqual(self.rows(), [[1, "new"]])
        self.until_said(first, "starting over")
        self.assertNotIn("stood still", self.read(first.log))

    def test_a_signal_ends_the_wait_for_a_locked_dead_letter_file(self):
        consumer = self.start_reading("--dead-letters", "dead")
        with (self.directory / "dead").open() as letters:
            fcntl.flock(letters, fcntl.LOCK_EX)
            self.kafka.send("t", "not JSON")
            self.until_said(consumer, "offset 0: ")
            consumer.terminate()
            self.finish(consumer, FILE)
        self.assertIn("holds its lock", self.read(consumer.log))
        self.assertLess(self.kafka.committed("t"), 1)

    def test_rows_in_doubt_are_read_again(self):
        consumer = self.start_reading("--dead-letters", "dead")
        control("/faults", [{"at": "be_after_commit", "do": "drop", "forget": True}])
        self.kafka.send("t", row(1, "a"))
        self.until(lambda: self.kafka.committed("t") == 1)
        self.assertIn("in doubt", self.read(consumer.log))
        self.assertEqual((self.rows(), self.read("dead")), ([[1, "a"]], ""))
