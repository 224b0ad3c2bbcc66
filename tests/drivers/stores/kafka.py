"""A real broker, read back by kcat as a consumer that sees only what is committed."""

import contextlib
import copy
import random
import subprocess
from pathlib import Path
from typing import NamedTuple

from tests.integration.cdc.broker import Broker, Listener
from tests.support.processes import LOOPBACK, Stage, free_ports

from ..servers import kafka_wire
from .store import EDGE_COLUMNS, USUAL_COLUMNS, Store, parse, replay

PASSWORD = "open-sesame-77"
MESSAGE_MAX_BYTES = 200_000
_LOGINS = (
    "org.apache.kafka.common.security.plain.PlainLoginModule required "
    f'user_admin="{PASSWORD}" user_guest="{PASSWORD}";'
)
_SETTINGS = {
    "auto.create.topics.enable": "false",
    "transaction.state.log.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    # The default. If it comes round while the broker starts, that aborts without writing markers.
    "transaction.abort.timed.out.transaction.cleanup.interval.ms": 10_000,
    "broker.heartbeat.interval.ms": 300,
    "broker.session.timeout.ms": 3000,
    "log.cleaner.backoff.ms": 500,
    "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "super.users": "User:ANONYMOUS;User:admin",
    "sasl.enabled.mechanisms": "PLAIN",
    "listener.name.login.plain.sasl.jaas.config": _LOGINS,
    "listener.name.secure.plain.sasl.jaas.config": _LOGINS,
    "listener.name.secure.ssl.client.auth": "required",
    "ssl.keystore.type": "PEM",
    "ssl.keystore.location": "both.pem",
    "ssl.truststore.type": "PEM",
    "ssl.truststore.location": "cert.pem",
}


class Message(NamedTuple):
    partition: int
    key: str | None
    value: str | None


def _make_certificate(directory):
    """It is its own authority, and serves both ends."""
    words = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=broker -keyout key.pem"
    words += f" -out cert.pem -addext subjectAltName=IP:{LOOPBACK},DNS:{LOOPBACK}"
    subprocess.run(["openssl", *words.split()], cwd=directory, check=True, capture_output=True)
    parts = [(directory / name).read_bytes() for name in ("key.pem", "cert.pem")]
    (directory / "both.pem").write_bytes(b"".join(parts))


def _split_messages(output):
    place = 0
    while place < len(output):
        end = output.index(b"\n", place)
        partition, *sizes = map(int, output[place:end].split())
        place, texts = end + 1, []
        for size in sizes:
            texts.append(output[place : place + size].decode() if size >= 0 else None)
            place += max(size, 0)
        yield Message(partition, *texts)


class Kafka(Store):
    tells_its_identity = True
    destination = "kafka"
    guarantee = "at_least_once"
    client_mends_cuts = asks_at_once = True
    own_tests = ("test_kafka", "test_kafka_trouble", "test_kafka_exactly_once")

    def __init__(self, stage):
        self.stage = stage.enter_context(Stage(Path("build/cdc")))
        relayed, self.login_port, self.secure_port = free_ports(3)
        self.guest = {"url": f"{LOOPBACK}:{self.login_port}", "user": "guest", "password": PASSWORD}
        self.guest["kafka.security.protocol"] = "sasl_plaintext"
        self._relay = kafka_wire.KafkaRelay(relayed)
        self._partitions, self._keyed = {}, set()
        _make_certificate(self.stage.directory)
        listeners = (
            Listener("RELAYED", "PLAINTEXT", relayed, self._relay.port),
            Listener("LOGIN", "SASL_PLAINTEXT", self.login_port, self.login_port),
            Listener("SECURE", "SASL_SSL", self.secure_port, self.secure_port),
        )
        self._broker = Broker(self.stage, listeners, _SETTINGS)
        self.load_port = self._broker.port
        self.stage.wait_for("the broker", self._takes_a_topic, 120)

    def with_guarantee(self, guarantee):
        """The same broker, for sinks with other semantics."""
        other = copy.copy(self)
        other.guarantee = guarantee
        return other

    def create(self, table, keyed=False, edges=False, **topic):
        self.create_topic(table, **topic)
        options = {
            "destination": "kafka",
            "url": self._broker.address,
            "table": table,
            "schema": (EDGE_COLUMNS if edges else USUAL_COLUMNS) + ", tag VARCHAR(1048576)",
            "connect_timeout_ms": 4000,
        }
        if self.guarantee != Kafka.guarantee:
            options["semantics"] = self.guarantee
        if keyed:
            self._keyed.add(table)
            options |= {"enable_upsert_delete": True, "primary_key": "id"}
        return options

    def create_topic(self, name, partitions=3, settings=()):
        settings = {"max.message.bytes": MESSAGE_MAX_BYTES} | dict(settings)
        kafka_wire.create_topic(self.load_port, name, partitions, settings)
        self._partitions[name] = partitions
        self.stage.wait_for(name, lambda: self.end_offsets(name), 60)

    def allow_guest(self, operation, kind, prefix):
        kafka_wire.allow(self.load_port, "guest", operation, kind, prefix)

    def end_offsets(self, topic, is_committed=False):
        with contextlib.suppress(OSError):
            count = self._partitions.get(topic, 1)
            return kafka_wire.end_offsets(self.load_port, topic, count, is_committed)

    def is_settled(self, topic):
        """The marks that end a transaction follow its commit by a moment."""
        ends = self.end_offsets(topic)
        return ends is not None and ends == self.end_offsets(topic, is_committed=True)

    def kcat(self, *words, **more):
        words = ["kcat", "-q", "-b", self._broker.address, *words]
        return subprocess.run(words, check=True, stdout=subprocess.PIPE, timeout=600, **more).stdout

    def messages(self, topic, isolation="read_committed"):
        """Those of a partition are in their order."""
        if isolation == "read_committed":
            self.stage.wait_for(f"the transactions in {topic}", lambda: self.is_settled(topic), 60)
        settings = "-X", f"isolation.level={isolation}", "-X", "fetch.wait.max.ms=10"
        output = self.kcat("-C", "-e", "-t", topic, "-f", r"%p %K %S\n%k%s", *settings)
        return list(_split_messages(output))

    def read(self, table):
        rows = [
            parse(value) if value is not None else parse(key) | {"__op": 1}
            for _, key, value in self.messages(table)
        ]
        return replay(rows, table in self._keyed)

    def bad_row(self, key):
        return {"id": key, "tag": random.Random(key).randbytes(MESSAGE_MAX_BYTES // 2).hex()}

    def relay(self):
        return self._relay.reset()

    def kill(self):
        self._broker.kill()

    def restart(self):
        self._broker.start()
        newest = next(reversed(self._partitions))
        self.stage.wait_for("the broker", lambda: self.end_offsets(newest), 120)

    def _takes_a_topic(self):
        with contextlib.suppress(OSError):
            self.create_topic("first")
            return True
