"""What `srload consume` does with its flags and with each kind of message."""

import json
import stat
from pathlib import Path

from tests.integration.command.case import (
    BAD_INPUT,
    CLOSED_PORT,
    FAILED,
    FILE,
    UNREACHABLE,
    USAGE,
    control,
)
from tests.support import standin

from .case import ConsumeCase, options, row

RECORDED = Path(__file__).parents[2] / "mysql_events"
RANGED = """PRIMARY KEY (id) PARTITION BY RANGE (id) (PARTITION p VALUES [("0"), ("100")))"""


class Messages(ConsumeCase):
    def test_each_topic_goes_to_its_table_with_its_own_options(self):
        self.sql("CREATE TABLE shop.paid (id INT NOT NULL, v DATETIME) PRIMARY KEY (id)")
        self.kafka.create("plain", partitions=2)
        self.kafka.create("db.shop.paid")
        self.kafka.send("plain", row(1, "a"), ('{"id":1}', None))
        self.kafka.send("plain", row(2, "b"), partition=1)
        self.kafka.send(
            "db.shop.paid",
            *(json.dumps({"op": "c", "after": {"id": i, "v": 10**6 * i}}) for i in (1, 2, 3)),
            json.dumps({"op": "d", "before": {"id": 1}}),
            ('{"id":2}', None),
            ('{"other":3}', None),
        )
        self.write("paid.conf", "db.shop.paid:cdc_hint.v = micros\n")
        own = ["--config", "paid.conf", *options("db.shop.paid:debezium=true")]

        result = self.consume("plain=t", "db.shop.paid", *own)

        self.assertEqual(self.rows(), [[1, "a"], [2, "b"]])
        self.assertEqual(standin.query("shop", "SELECT * FROM paid"), [[3, "1970-01-01 00:00:03"]])
        self.assertEqual(
            result.out, "9 messages read, 7 rows loaded, 2 tombstones skipped, 0 dead letters\n"
        )
        places = ("plain", 0), ("plain", 1), ("db.shop.paid", 0)
        self.assertEqual([self.kafka.committed(*place) for place in places], [2, 1, 6])

    def test_canal_and_maxwell_need_no_flag_of_their_own(self):
        for tool in ("canal", "maxwell"):
            with self.subTest(tool):
                columns = "id INT NOT NULL, name STRING, visits INT"
                self.sql(f"CREATE TABLE shop.{tool} ({columns}) PRIMARY KEY (id)")
                self.kafka.create(tool)
                self.kafka.send(tool, *(RECORDED / f"{tool}.jsonl").read_bytes().splitlines())
                self.consume(tool, "--debezium", *options("cdc_tables=shop.people"))
                stored = standin.query("shop", f"SELECT id FROM {tool} ORDER BY id")
                self.assertEqual(stored, [[2], [3], [4], [8], [9], [50]])

    def test_a_message_may_have_more_rows_than_the_buffer_holds(self):
        rows = [{"id": str(i), "v": "v" * 50} for i in range(500)]
        self.kafka.create("t")
        self.kafka.send("t", json.dumps({"isDdl": False, "type": "INSERT", "data": rows}))
        result = self.consume("t", "--debezium", *options("buffer_max_bytes=8KiB"))
        self.assertIn("1 messages read, 500 rows loaded", result.out)
        self.assertEqual((len(self.rows()), self.kafka.committed("t")), (500, 1))

    def test_tombstones_delete_under_any_spelling_of_true(self):
        self.kafka.create("t")
        self.kafka.send("t", row(1, "a"), ('{"id":1}', None))
        result = self.consume("t", *options("enable_upsert_delete=Yes"))
        self.assertEqual(self.rows(), [], result.out)

    def test_a_column_added_before_the_first_event_gets_its_value(self):
        self.kafka.create("t")
        self.start_consumer("t", "--debezium")
        self.until(lambda: self.kafka.committed("t") == 0)
        self.sql("ALTER TABLE shop.t ADD COLUMN w INT")
        self.kafka.send("t", '{"id":1,"w":5}')
        self.until(lambda: self.kafka.committed("t") == 1)
        self.assertEqual(self.rows(), [[1, None, 5]])

    def test_a_poison_message_stops_the_run_just_before_itself(self):
        self.kafka.create("t")
        self.kafka.send("t", row(1, "a"), row("x", "b"), row(3, "c"))
        result = self.consume("t", code=BAD_INPUT)
        self.assertRegex(result.err, "t, partition 0, offset 1: .*id")
        self.assertEqual((self.rows(), self.kafka.committed("t")), ([[1, "a"]], 1))

    def test_dead_letters_keep_every_byte_and_rejected_rows(self):
        self.create("id INT NOT NULL, v VARCHAR(100)", RANGED)
        self.write("dead", '{"torn')
        self.kafka.create("t")
        text, binary = ("é", '{"id":\n"\0'), (b"\xff", b"\0\xfe{")
        self.kafka.send("t", row(1, "a"), text, binary, row(500, "far"), "[]", row(2, "b"))

        result = self.consume("t", "--dead-letters", "dead")

        self.assertEqual((self.rows(), self.kafka.committed("t")), ([[1, "a"], [2, "b"]], 6))
        self.assertIn("4 dead letters", result.out)
        torn, rest = self.read("dead").split("\n", 1)
        self.assertEqual(torn, '{"torn')
        letters = [json.loads(line) for line in rest.split("\n")[:-1]]
        for letter in letters:
            self.assertEqual(letter["version"], 1)
            self.assertEqual(
                [letter[n] for n in ("sink", "outcome", "topic")], ["t", "failed", "t"]
            )
        self.assertEqual(
            [dict(list(letter.items())[8:]) for letter in letters],
            [
                {"partition": 0, "offset": 1, "key": text[0], "value": text[1]},
                {"partition": 0, "offset": 2, "key_hex": "ff", "value_hex": "00fe7b"},
                {"partition": 0, "offset": 4, "key": None, "value": "[]"},
                {"partition": 0, "offset": 3, "row": {"id": 500, "v": "far"}},
            ],
        )
        self.assertEqual(letters[3]["cause"], "bad_rows")
        self.create("id INT NOT NULL, v VARCHAR(100)")
        self.assert_loads(rest.split("\n")[3], [[500, "far"]])

    def test_no_offset_passes_a_dead_letter_that_could_not_be_written(self):
        self.kafka.create("t")
        self.kafka.send("t", row(1, "a"))
        consumer = self.start_consumer("t", "--dead-letters", "dead")
        self.until(lambda: self.kafka.committed("t") == 1)
        path = self.directory / "dead"
        self.assertEqual(stat.S_IMODE(path.stat().st_mode), 0o600)
        path.unlink()
        path.mkdir()
        self.kafka.send("t", "poison", row(2, "b"))
        self.finish(consumer, FILE)
        self.assertEqual(self.kafka.committed("t"), 1)

    def test_a_rejected_row_stops_the_run_with_none_of_its_batch_loaded(self):
        self.create("id INT NOT NULL, v VARCHAR(100)", RANGED)
        self.kafka.create("t")
        self.kafka.send("t", row(1, "a"), row(500, "far"))
        result = self.consume("t", *options("batch_interval_ms=60000"), code=FAILED)
        self.assertIn("--dead-letters", result.err)
        self.assertEqual((self.rows(), self.kafka.committed("t")), ([], 0))

    def test_a_failure_that_is_not_the_rows_fault_makes_no_dead_letters(self):
        self.kafka.create("t")
        self.kafka.send("t", row(1, "a"))
        control("/faults", [{"at": "be_before_commit", "do": "fail", "message": "?", "times": -1}])
        impatient = options("unknown_error_retry_ms=200")
        self.consume("t", "--dead-letters", "dead", *impatient, code=FAILED)
        self.assertEqual((self.read("dead"), self.kafka.committed("t")), ("", 0))


class Offsets(ConsumeCase):
    def setUp(self):
        super().setUp()
        self.kafka.create("t")
        self.kafka.send("t", row(1, "a"), row(2, "b"))

    def test_it_begins_at_the_committed_offset(self):
        self.kafka.commit("t", 1)
        self.consume("t")
        self.assertEqual(self.rows(), [[2, "b"]])

    def test_a_new_group_may_begin_at_the_end(self):
        self.consume("t", *options("kafka.auto.offset.reset=latest"))
        self.assertEqual((self.rows(), self.kafka.committed("t")), ([], 2))

    def test_an_offset_that_is_gone_stops_the_run(self):
        self.kafka.commit("t", 70)
        result = self.consume("t", code=BAD_INPUT)
        self.assertIn("kafka.auto.offset.reset=earliest", result.err)
        self.assertEqual((self.rows(), self.kafka.committed("t")), ([], 70))

    def test_going_on_from_another_offset_is_never_silent(self):
        self.kafka.commit("t", 70)
        result = self.consume("t", *options("kafka.auto.offset.reset=earliest"))
        self.assertRegex(result.err, "offset reset .at offset 70")
        self.assertEqual((len(self.rows()), self.kafka.committed("t")), (2, 2))

    def test_the_offset_follows_to_the_end_where_no_message_leads_there(self):
        self.kafka.commit("t", 70)
        self.start_consumer("t", *options("kafka.auto.offset.reset=latest"))
        self.until(lambda: self.kafka.committed("t") == 2)
        self.assertEqual(self.rows(), [])


class Mistakes(ConsumeCase):
    def test_each_is_named_before_anything_is_read(self):
        for words, text in [
            ([], "name a topic"),
            (["^t.*"], "only letters"),
            (["t="], "TOPIC=TABLE"),
            (["t", "t=u"], "named twice"),
            (["t=nowhere"], "nowhere"),
            (["t", "--group", ""], "--group"),
            (["t", "-o", "debezium=yes"], "true or false"),
            (["t", "-o", "u:cdc_hint.v=micros"], "u:cdc_hint.v"),
            (["t", "-o", "spool_dir=spool"], "replay"),
            (["t", "-o", "t:transactional=true"], "transactional"),
            (["t", "-o", "journal=false"], "which rows are loaded"),
            (["t", "-o", "on_failure=continue"], "overtake"),
            (["t", "-o", "kafka.enable.auto.commit=true"], "once its rows are loaded"),
            (["t", "-o", "kafka.group.instance.id=a"], "may still commit"),
            (["t", "-o", "kafka.partition.assignment.strategy=cooperative-sticky"], "together"),
            (["t", "-o", "t:load_timeout_ms=4001"], "at least 7000"),
            (["t", "-o", "load_timeout_ms=1s"], "milliseconds"),
            (["t", "-o", "kafka.max.poll.interval.ms=11999"], "at least 12000"),
            (["t", "-o", "kafka.ssl.ca.location=ca.pem"], "security.protocol to ssl"),
            (["t", "-o", "kafka.sasl.mechanism=PLAIN"], "security.protocol to sasl_ssl"),
            (["t", "-o", "kafka.no.such=1"], "no.such"),
            (["t", "-o", "kafka.sasl.password=hunter2"], "--config"),
            (["t", "-o", "t:password=hunter2"], "--config"),
        ]:
            with self.subTest(words):
                result = self.consume(*words, code=USAGE)
                self.assertIn(text, result.err)
                self.assertNotIn("hunter2", result.err)
                self.assertEqual(result.out, "")

    def test_a_secret_that_librdkafka_quotes_is_blanked(self):
        lines = "kafka.security.protocol = sasl_plaintext\nkafka.sasl.mechanism = OAUTHBEARER\n"
        lines += "kafka.enable.sasl.oauthbearer.unsecure.jwt = true\n"
        lines += "kafka.sasl.oauthbearer.config = secret=hunter2\n"
        consumer = self.start_consumer("t", "--config", self.write("c", lines))
        self.until_said(consumer, "Unrecognized sasl.oauthbearer.config")
        self.assertNotIn("hunter2", self.read(consumer.log))

    def test_a_dropped_connection_at_the_start_is_tried_again(self):
        self.kafka.create("t")
        self.kafka.send("t", row(1, "a"))
        control("/faults", [{"at": "schema", "do": "drop", "times": 2}])
        self.assertIn("cannot read the schema", self.consume("t").err)
        self.assertEqual(self.rows(), [[1, "a"]])

    def test_what_is_missing_at_the_start_ends_the_run(self):
        self.consume("t", "--dead-letters", "no/such", code=FILE)
        self.consume("t", "--url", CLOSED_PORT, code=UNREACHABLE)
        result = self.consume("t", "--brokers", CLOSED_PORT, code=UNREACHABLE)
        self.assertIn(f"no Kafka broker answers at {CLOSED_PORT}", result.err)
