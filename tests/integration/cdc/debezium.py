"""One source's Debezium engines, one for each mode, in one Relay.java."""

from tests.support.processes import LOOPBACK, Stage

from .modes import MODES, Mode
from .sources import Source


def topic_of(source: Source, mode: Mode) -> str:
    return f"{source.name}-{mode.name}.{source.schema}.things"


def _engine(source: Source, mode: Mode) -> dict[str, object]:
    things = f"{source.schema}.things"
    left_out = [f"{things}.{column.name}" for column in source.columns if not mode.carries(column)]
    return {
        "name": mode.name,
        "topic.prefix": f"{source.name}-{mode.name}",
        "database.hostname": LOOPBACK,
        "database.port": source.port,
        "table.include.list": f"{things},{source.schema}.milestones",
        "column.exclude.list": ",".join(left_out),
        "offset.storage": "org.apache.kafka.connect.storage.MemoryOffsetBackingStore",
        "record.processing.threads": 1,
        "poll.interval.ms": 50,
        "converter.schemas.enable": str(mode.has_schema).lower(),
        # Kafka Connect's default puts a column's DEFAULT in the place of NULL.
        "converter.replace.null.with.default": "false",
        **source.connector(MODES.index(mode)),
        **mode.properties,
    }


class Debezium:
    def __init__(self, stage: Stage, source: Source, broker: str) -> None:
        self._stage = stage
        self._source = source
        self._name = f"debezium-{source.name}"
        self._milestones = 0
        serializer = "org.apache.kafka.common.serialization.ByteArraySerializer"
        producer: dict[str, object] = {
            "bootstrap.servers": broker,
            "key.serializer": serializer,
            "value.serializer": serializer,
            "compression.type": "lz4",
            "batch.size": 1 << 18,
            "linger.ms": 50,
            # With more, a new partition can refuse the first batch and take the second.
            "max.in.flight.requests.per.connection": 1,
            "max.block.ms": 120_000,
            "enable.metrics.push": "false",
        }
        files = [stage.properties("producer", producer)]
        files += [stage.properties(mode.name, _engine(source, mode)) for mode in MODES]
        self._process = stage.java(self._name, "Relay", *files)

    def catch_up(self) -> None:
        """Returns once Kafka has an event for every change so far."""
        self._milestones += 1
        self._source.run("INSERT INTO milestones VALUES (%s)", [self._milestones])
        expected = self._milestones * len(MODES)
        self._stage.wait_for(
            "Debezium to catch up",
            lambda: self._stage.log(self._name).count("milestone reached") >= expected,
        )

    def stop(self) -> None:
        self._stage.kill(self._process)
