"""Runs `srload consume` between a mock Kafka and the stand-in."""

import json
import time

from tests.integration.command.case import Case, control
from tests.support import standin

from .mock_kafka import MockKafka


def row(key, value):
    return json.dumps({"id": key, "v": value})


def options(*pairs):
    return [word for pair in pairs for word in ("-o", pair)]


def loads_in_flight():
    return standin.stats()["in_flight"]


class ConsumeCase(Case):
    def setUp(self):
        super().setUp()
        self.create("id INT NOT NULL, v VARCHAR(100)", "PRIMARY KEY (id)")
        self.kafka = MockKafka("g")
        self.addCleanup(self.kafka.close)
        self.started = 0

    def words(self, *more):
        return [
            *("consume", "--url", standin.FE, "--database", "shop"),
            *("--brokers", self.kafka.address, "--group", "g"),
            *options("batch_interval_ms=50", "retry_backoff_ms=50", "max_retry_backoff_ms=100"),
            *options("load_timeout_ms=2000", "kafka.session.timeout.ms=6000"),
            *options("kafka.reconnect.backoff.max.ms=100", "kafka.fetch.wait.max.ms=50"),
            *more,
        ]

    def consume(self, *more, code=0):
        return self.srload(*self.words("--until-end", *more), code=code)

    def start_consumer(self, *more):
        """Its standard error goes to the file that `log` names."""
        self.started += 1
        with (self.directory / f"{self.started}.log").open("wb") as log:
            process = self.start(*self.words(*more), stderr=log)
        self.addCleanup(process.stdin.close)
        self.addCleanup(process.stdout.close)
        process.log = f"{self.started}.log"
        return process

    def until(self, is_so):
        deadline = time.monotonic() + 60
        while not is_so():
            if time.monotonic() > deadline:
                self.fail("".join(self.read(f"{i + 1}.log") for i in range(self.started)))
            time.sleep(0.05)

    def until_said(self, process, text):
        self.until(lambda: text in self.read(process.log))

    def stop(self, process):
        process.terminate()
        return self.finish(process)

    def set_backends(self, state):
        control("/nodes", {"be1": state, "be2": state})
