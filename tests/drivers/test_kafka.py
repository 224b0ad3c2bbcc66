"""Which messages Kafka gets, and which options it takes."""

import itertools
import json
import random
import re
import select
import socket
import subprocess
from pathlib import Path

from tests.support.processes import LOOPBACK, free_ports

from .case import Case, unpack_spool
from .library import AUTH, CONNECT, DOUBTED, FAILED, IN_DOUBT, LOAD, RETRIED, ROW, TIMEOUT, USAGE
from .stores.kafka import PASSWORD, Message


def footprint():
    """The signals that this process handles or ignores, and the sockets that a child gets."""
    signals = re.findall(r"Sig(?:Cgt|Ign).*", Path("/proc/self/status").read_text())
    files = subprocess.check_output(["ls", "-l", "/proc/self/fd"], close_fds=False, text=True)
    return signals, files.count("socket:")


class KafkaCase(Case):
    def load(self, rows, status=0, **more):
        sink = self.open(**more)
        for row in rows:
            sink.append(**row)
        self.assert_flushes(sink, status)
        return sink

    def values(self, topic=None):
        return [message.value for message in self.store.messages(topic or self.table)]

    def reasons(self, sink, kind=FAILED):
        return {row["id"]: event.message for event in sink.seen(kind) for row in event.rows}


class Messages(KafkaCase):
    def test_a_key_is_an_object_of_its_fields(self):
        self.create(partitions=1)
        del self.options["schema"]
        sink = self.open(partition_key_fields="v,id", primary_key="id")
        sink.append(id=1, v="é\n", w=[2])
        sink.append_text("raw", r'{"id":1,"v":"\u00e9\u000a"}')
        sink.append(id=2, v=None)
        self.assert_flushes(sink)
        self.load([{"id": 3}])
        self.assertEqual(
            self.store.messages(self.table),
            [
                Message(0, r'{"v":"é\n","id":1}', r'{"id":1,"v":"é\n","w":[2]}'),
                Message(0, r'{"v":"é\n","id":1}', r'{"id":1,"v":"\u00e9\u000a"}'),
                Message(0, '{"v":null,"id":2}', '{"id":2,"v":null}'),
                Message(0, None, '{"id":3}'),
            ],
        )

    def test_a_row_that_lacks_a_field_of_its_key_is_refused(self):
        self.create()
        del self.options["schema"]
        for options in (
            {"partition_key_fields": "idd"},
            {"partition_key_fields": "id,idd", "primary_key": "id"},
            {"primary_key": "idd"},
        ):
            for append in (
                lambda sink: sink.append(id=1),
                lambda sink: sink.append_text("json", '{"id":1}'),
                lambda sink: sink.append_text("json", "{}"),
                lambda sink: sink.append_text("raw", '{"id":1,"v":2}'),
            ):
                self.assert_row_refused("`id", append, **options)
        self.assertEqual(self.values(), [])

    def test_seatunnels_lists_and_text(self):
        self.create()
        self.store.create_topic(f"{self.table}.b")
        options = {
            "url": json.dumps([self.options["url"]]),
            "table": json.dumps([self.table, f"{self.table}.b"]),
            "schema": "id INT, v STRING",
            "partition_key_fields": '["v", "id"]',
            "assign_partitions": '["shoe", "clothing"]',
            "format": "text",
            "field_delimiter": "|",
        }
        self.load(
            [{"id": 1, "v": "shoe"}, {"id": 2, "v": "clothing"}, {"id": 3, "v": ","}], **options
        )
        for topic in self.table, f"{self.table}.b":
            self.assertEqual(
                sorted(self.store.messages(topic)),
                [
                    Message(0, '{"v":"shoe","id":1}', "1|shoe"),
                    Message(1, '{"v":"clothing","id":2}', "2|clothing"),
                    Message(2, '{"v":",","id":3}', "3|,"),
                ],
            )

    def test_a_delete_is_a_tombstone_among_all_the_changes(self):
        self.create(keyed=True)
        changes = [{"id": 1, "v": "a"}, {"id": 1, "__op": 1}, {"id": 1, "v": "b"}]
        self.load(changes, format="csv", columns="id,v")
        self.assertEqual(
            [message[1:] for message in self.store.messages(self.table)],
            [('{"id":1}', "1,a"), ('{"id":1}', None), ('{"id":1}', "1,b")],
        )

    def test_text_has_the_columns_in_order_or_refuses_the_row(self):
        self.create(partitions=1)
        self.options |= {"format": "csv", "schema": "id INT, v STRING, n ARRAY<INT>, w STRING"}
        good = [{"w": 'é\n"', "id": 1, "v": "", "n": [7]}, {"id": 2, "v": None}]
        for dry_run in False, True:
            sink = self.load(good, dry_run=dry_run)
            for words, row in [
                ("`v`: the value holds the column_separator", {"id": 3, "v": "a,b"}),
                ("`w`: the text would be read as NULL", {"id": 4, "w": "\\N"}),
                ("`n`", {"id": 5, "n": [1, 2]}),
            ]:
                self.assert_refused(ROW, words, sink.append, **row)
                self.assert_refused(ROW, words, sink.append_text, form="raw", text=json.dumps(row))
            self.assert_flushes(sink)
        sink = self.load([{"id": 7, "v": "a,b", "w": "|"}], column_separator="||")
        self.assert_refused(ROW, "`v`: the value holds the", sink.append, id=6, v="a|")
        self.assert_flushes(sink)
        self.assertEqual(self.values(), ['1,,[7],é\n"', r"2,\N,\N,\N", r"7||a,b||\N|||"])

    def test_a_bad_topic_or_key_is_refused_at_append(self):
        self.create()
        self.store.create_topic(f"{self.table}-a")
        self.options |= {"table": self.table + "-${v}"}
        keyed = {"schema": "none", "columns": "id,v", "enable_upsert_delete": True}
        for form, dry_run in itertools.product(("csv", "json"), (False, True)):
            self.options["format"] = form
            sink = self.load([{"id": 1, "v": "a"}], dry_run=dry_run, schema="id INT, v STRING")
            self.assert_refused(ROW, "1 to 249", sink.append, id=2, v="no/name")
            self.assert_refused(ROW, "`v`, which needs one plain", sink.append, id=2, v=None)
            sink = self.open(dry_run=dry_run, primary_key="id,v", **keyed)
            self.assert_refused(ROW, "`id`, where 1.0 would not", sink.append, id=1.5, v="a")
            self.assert_refused(ROW, "`id`, where 1.0 would not", sink.delete, id=1.5, v="a")
            self.assert_refused(ROW, "`id`", sink.append, id=None, v="a")
        self.assertCountEqual(self.values(f"{self.table}-a"), ["1,a", '{"id":1,"v":"a"}'])

    def test_text_comes_back_as_json(self):
        self.create()
        self.options |= {"format": "csv", "schema": "none", "columns": "id,v,w,x,y"}
        row = {"id": 1, "v": "7", "w": None, "y": "x" * 3000}
        sink = self.load([row], LOAD, **{"kafka.message.max.bytes": 2000})
        self.assertEqual(sink.handed_back(), [row])

    def test_spooled_text_goes_in_the_format_of_the_next_sink(self):
        self.create(partitions=1)
        self.options |= {"schema": "id INT, v STRING", "primary_key": "id"}
        self.options["spool_dir"] = self.directory
        semicolons = {"format": "csv", "column_separator": ";"}
        for other in semicolons, {"format": "json"}, {"format": "csv"}:
            dead = self.open(**semicolons)
            dead.append(id=1, v="a,b")
            dead.append(id=2)
            dead.free()
            sink = self.load([], LOAD if other == {"format": "csv"} else 0, **other)
        self.assertEqual(sink.handed_back(), [{"id": 1, "v": "a,b"}])
        values = ["1;a,b", r"2;\N", '{"id":1,"v":"a,b"}', '{"id":2}', r"2,\N"]
        keys = [f'{{"id":{key}}}' for key in (1, 2, 1, 2, 2)]
        messages = [message[1:] for message in self.store.messages(self.table)]
        self.assertEqual(messages, list(zip(keys, values, strict=True)))

    def test_a_spool_of_version_1_opens_whole(self):
        self.table = "sample"
        self.create(keyed=True, partitions=1)
        unpack_spool("tests/support/samples/spool_1_kafka.txt", self.directory)
        self.options |= {"format": "csv", "column_separator": ";"}
        sink = self.load([], LOAD, spool_dir=self.directory / "spool")
        self.assertEqual(
            [message[1:] for message in self.store.messages(self.table)],
            [
                ('{"id":1}', "1;é\n;2024-01-02T03:04:05;AP8="),
                ('{"id":1}', None),
                ('{"id":3}', r"3;raw;\N;\N"),
                ('{"id":4}', r"4;\N;\N;\N"),
            ],
        )
        self.assertEqual(sink.handed_back(), [{"id": 2, "v": "a;b"}])
        self.assert_counts(sink, loaded=4, failed=1)

    def test_an_empty_text_is_no_tombstone(self):
        self.create()
        self.load([{"v": ""}], format="csv", schema="v STRING", primary_key="v")
        self.assertEqual(self.values(), [""])

    def test_spooled_rows_that_the_next_sink_cannot_write_are_handed_back(self):
        self.create()
        self.options |= {"spool_dir": self.directory, "schema": "none", "on_failure": "continue"}
        dead = self.open(enable_upsert_delete=True, primary_key="id")
        dead.append(id=1)
        dead.delete(id=2)
        dead.free()
        reasons = self.reasons(self.load([], LOAD, format="csv", columns="id", primary_key="id"))
        self.assertIn("without columns", reasons[1])
        self.assertEqual((list(reasons), self.values()), ([1], [None]))

    def test_each_row_goes_to_every_topic(self):
        self.create()
        self.store.create_topic(f"{self.table}.b")
        self.load([{"id": key} for key in range(50)], table=f"{self.table}, {self.table}.b")
        self.assertEqual(self.ids(), list(range(50)))
        self.assertCountEqual(self.values(f"{self.table}.b"), self.values())

    def test_a_row_that_only_one_topic_takes_is_in_doubt(self):
        self.create()
        self.store.create_topic(f"{self.table}.b", settings={"max.message.bytes": 500})
        sink = self.load(
            [{"id": 1, "v": "x" * 900}], IN_DOUBT, table=f"{self.table},{self.table}.b"
        )
        self.assertIn(f"topic {self.table}.b: Broker: Message size", self.reasons(sink, DOUBTED)[1])
        self.assertEqual((self.ids(), self.values(f"{self.table}.b")), ([1], []))

    def test_rows_name_their_topics(self):
        self.create()
        for name in "aB":
            self.store.create_topic(f"{self.table}-{name}")
        del self.options["schema"]
        names = ["a", "B", "a", "missing"]
        sink = self.load(
            [{"id": key, "v": name} for key, name in enumerate(names)],
            LOAD,
            table=self.table + "-${v}",
            **{"kafka.topic.metadata.propagation.max.ms": 100},
        )
        self.assertCountEqual(
            self.values(f"{self.table}-a"), ['{"id":0,"v":"a"}', '{"id":2,"v":"a"}']
        )
        self.assertEqual(self.values(f"{self.table}-B"), ['{"id":1,"v":"B"}'])
        reasons = self.reasons(sink)
        self.assertIn("Unknown topic", reasons.pop(3))
        self.assertEqual(reasons, {})

    def test_the_client_rejects_what_is_too_large_for_it(self):
        self.create()
        rows = [{"id": 1}, {"id": 2, "tag": "x" * 3000}, {"id": 3}]
        for name, limit in {"message.max.bytes": 2000, "queue.buffering.max.kbytes": 2}.items():
            sink = self.load(rows, LOAD, **{f"kafka.{name}": limit})
            self.assertIn(f"larger than kafka.{name}", self.reasons(sink)[2])
        self.assertEqual(self.ids(), [1, 1, 3, 3])

    def test_a_load_may_be_larger_than_the_queue(self):
        self.create(partitions=1)
        self.load([{"id": key} for key in range(500)], **{"kafka.queue.buffering.max.messages": 60})
        self.assertEqual(self.values(), [f'{{"id":{key}}}' for key in range(500)])

    def test_each_compression_shrinks_the_log(self):
        for name in "gzip", "lz4", "zstd":
            self.rename()
            self.create(partitions=1)
            self.load([{"id": key, "v": "a" * 500} for key in range(100)], compression=name)
            self.assertEqual(self.ids(), list(range(100)))
            (log,) = self.store.stage.directory.glob(f"kafka/{self.table}-0/*.log")
            self.assertLess(log.stat().st_size, 25_000, name)


class Partitions(KafkaCase):
    def ask_java(self, texts):
        """The partition of each as a key, and its hash."""
        stage = self.store.stage
        file = self.directory / "texts"
        file.write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
        self.store.create_topic(f"{self.table}.java", partitions=7)
        program = Path(__file__).resolve().with_name("servers") / "Placement.java"
        stage.finish(stage.java("java", program, self.options["url"], f"{self.table}.java", file))
        answers = [tuple(map(int, line.split())) for line in file.read_text().splitlines()]
        return dict(zip(texts, answers, strict=True))

    def test_messages_land_where_java_puts_them(self):
        chance = random.Random(1)
        texts = ["".join(chance.choices("ab,é订😀", k=chance.randrange(9))) for _ in range(200)]
        rows = [{"id": key, "v": text} for key, text in enumerate(texts)]
        self.create(partitions=7)
        self.store.create_topic(f"{self.table}.b", partitions=7)
        self.load(rows, primary_key="id,v")
        self.load(rows, table=f"{self.table}.b", assign_partitions="`a,`, 订😀")
        by_key, by_content = map(self.store.messages, (self.table, f"{self.table}.b"))
        java = self.ask_java([each.key for each in by_key] + [each.value for each in by_content])
        self.assertEqual((len(by_key), len(by_content)), (200, 200))
        for partition, key, _ in by_key:
            self.assertEqual(partition, java[key][0], key)
        for partition, _, value in by_content:
            by_hash = 2 + (java[value][1] & 0x7FFFFFFF) % 5
            self.assertEqual(partition, 0 if "a," in value else 1 if "订😀" in value else by_hash)
        for messages in by_key, by_content:
            self.assertEqual({each.partition for each in messages}, set(range(7)))

    def test_a_fixed_partition_overrides_the_rest(self):
        self.create()
        rows = [{"id": key, "v": "a"} for key in range(20)]
        self.load(rows, partition=2, primary_key="id", assign_partitions="a")
        self.assertEqual([each.partition for each in self.store.messages(self.table)], [2] * 20)

    def test_rows_wait_for_a_partition_that_is_missing(self):
        self.create()
        for more in {"partition": 3}, {"assign_partitions": "a,b,c"}:
            sink = self.open(**more)
            sink.append(id=1)
            self.assertEqual(sink.flush(0), TIMEOUT)
            self.until(lambda sink=sink: sink.seen(RETRIED))
            self.assertEqual(sink.seen(RETRIED)[0].cause, "unknown_table")
            sink.free()
        self.assertEqual(self.ids(), [])


class Opening(KafkaCase):
    def setUp(self):
        super().setUp()
        self.create()
        del self.options["schema"]

    def test_options_that_make_no_sense_are_refused(self):
        login = {"user": "admin", "password": PASSWORD}
        deletes = {"enable_upsert_delete": True, "primary_key": "id"}
        for words, more in [
            ("1 to 249", {"table": "a b"}),
            ("1 to 249", {"table": "a${b"}),
            ("there twice", {"table": "a,b,a"}),
            ("names no topic", {"table": ","}),
            ("is the progress_topic", {"table": "srload_progress", "semantics": "EXACTLY_ONCE"}),
            ("progress_topic: a topic's", {"progress_topic": "..", "semantics": "exactly_once"}),
            ("progress_topic needs semantics", {"progress_topic": "p"}),
            ("fail_batch needs semantics", {"on_bad_row": "fail_batch"}),
            ("order of the columns", {"format": "csv"}),
            ("needs format=csv", {"column_separator": ";"}),
            ("key needs `w`", {"partition_key_fields": "w", "columns": "id"}),
            ("name needs `w`", {"table": "${w}", "columns": "id"}),
            ("needs primary_key", {"enable_upsert_delete": True}),
            ("no other partition_key_fields", deletes | {"partition_key_fields": "v"}),
            ("rules out assign_partitions", deletes | {"assign_partitions": "a"}),
            ("needs `v` to find its topic", deletes | {"table": "${v}"}),
            ("partition needs 4 partitions", {"partition": 3}),
            ("assign_partitions needs 4", {"assign_partitions": "a,b,c"}),
            ("without a scheme", {"url": f"https://{self.options['url']}"}),
            ("option proxy", {"proxy": f"http://{LOOPBACK}:1"}),
            ("follows from semantics", {"kafka.acks": 1}),
            ("follows from semantics", {"kafka.topic.request.required.acks": 1}),
            ("those of url", {"kafka.test.mock.num.brokers": 1}),
            ("no such property", {"kafka.colour": "red"}),
            ("refuses the value", {"kafka.linger.ms": "soon"}),
            ("max.in.flight", {"kafka.max.in.flight": 6, "schema": "none"}),
            ("sasl.password must be set", {"user": "admin", "tls_verify": True}),
            ("password would cross the network in plain text", login),
            ("in plain text", login | {"kafka.sasl.mechanism": "PLAIN"}),
            ("kafka.ssl.ca.location would be ignored", {"kafka.ssl.ca.location": "ca.pem"}),
            ("to ssl or", self.store.guest | {"kafka.ssl.ca.location": "ca.pem"}),
            ("kafka.sasl.password would be ignored", {"kafka.sasl.password": PASSWORD}),
            ("cannot be random", {"kafka.partitioner": "random"}),
            ("set with assign", {"kafka.partitioner": "fnv1a", "assign_partitions": "a"}),
            ("has no TLS", {"tls_verify": False, "kafka.security.protocol": "plaintext"}),
            ("has no SASL", {"user": "admin", "kafka.security.protocol": "SSL"}),
            ("Unknown topic", {"table": "missing", "connect_timeout_ms": 500}),
        ]:
            self.assert_refused(USAGE, words, self.open, **more)

    def test_a_broker_that_is_not_there_fails_open(self):
        url = f"{LOOPBACK}:{free_ports(1)[0]}"
        self.assert_refused(CONNECT, "Connection refused", self.open, url=url)
        self.load([{"id": 1}], url=f"{url},{self.options['url']}")

    def test_a_login(self):
        self.options |= self.store.guest | {"user": "admin"}
        self.load([{"id": 1}], password=PASSWORD)
        self.assertEqual(self.ids(), [1])
        self.assert_refused(AUTH, "Invalid username or ********", self.open, password="password")
        self.assert_refused(AUTH, "authorization", self.open, user="guest", password=PASSWORD)

    def test_asking_for_verified_tls_never_gives_plain_text(self):
        self.assert_refused(CONNECT, "SSL", self.open, tls_verify=True)

    def test_open_with_a_schema_calls_no_broker(self):
        with socket.create_server((LOOPBACK, 0)) as listener:
            self.open(url=f"{LOOPBACK}:{listener.getsockname()[1]}", schema="id INT").free()
            self.assertEqual(select.select([listener], [], [], 0.2)[0], [])

    def test_it_prints_nothing_and_leaves_signals_and_children_alone(self):
        ended = self.command("load", "-o", "kafka.debug=all", input='{"id":1}')
        self.assertEqual((ended.returncode, ended.stderr), (0, ""))
        before = footprint()
        self.load([{"id": 2}])
        self.assertEqual(footprint(), before)

    def test_tls_by_our_options_and_by_properties(self):
        cert, key = (self.store.stage.directory / name for name in ("cert.pem", "key.pem"))
        url = f"{LOOPBACK}:{self.store.secure_port}"
        ours = {"user": "admin", "password": PASSWORD, "tls_cert_file": cert, "tls_key_file": key}
        self.assert_refused(CONNECT, "certificate verify failed", self.open, url=url, **ours)
        self.load([{"id": 1}], url=url, tls_ca_file=cert, **ours)
        url = f"localhost:{self.store.secure_port}"  # The certificate is not for this name.
        trusting = ours | {"tls_ca_file": cert, "kafka.broker.address.family": "v4"}
        self.assert_refused(CONNECT, "certificate verify failed", self.open, url=url, **trusting)
        self.load([{"id": 2}], url=url, tls_verify=False, **ours)
        properties = {
            "security.protocol": "SASL_SSL",
            "sasl.mechanism": "PLAIN",
            "sasl.username": "admin",
            "sasl.password": PASSWORD,
            "ssl.ca.location": cert,
            "ssl.certificate.location": cert,
            "ssl.key.pem": key.read_text(),
            "ssl.endpoint.identification.algorithm": "",
        }
        self.load([{"id": 3}], url=url, **{f"kafka.{k}": v for k, v in properties.items()})
        self.assertEqual([json.loads(value)["id"] for value in sorted(self.values())], [1, 2, 3])
