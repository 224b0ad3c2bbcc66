"""One Kafka node, which is its own controller. A topic is made on first use."""

from typing import NamedTuple

from tests.support.processes import LOOPBACK, Stage, free_ports

PARTITIONS = 3


class Listener(NamedTuple):
    name: str
    protocol: str
    port: int
    advertised_port: int


class Broker:
    def __init__(
        self,
        stage: Stage,
        listeners: tuple[Listener, ...] = (),
        settings: dict[str, object] | None = None,
    ) -> None:
        self._stage = stage
        self.port, controller = free_ports(2)
        self.address = f"{LOOPBACK}:{self.port}"
        listeners += (
            Listener("PLAINTEXT", "PLAINTEXT", self.port, self.port),
            Listener("CONTROLLER", "PLAINTEXT", controller, controller),
        )
        self._properties = stage.properties(
            "kafka",
            {
                "process.roles": "broker,controller",
                "node.id": 1,
                "listeners": ",".join(
                    f"{each.name}://{LOOPBACK}:{each.port}" for each in listeners
                ),
                "advertised.listeners": ",".join(
                    f"{each.name}://{LOOPBACK}:{each.advertised_port}" for each in listeners
                ),
                "listener.security.protocol.map": ",".join(
                    f"{each.name}:{each.protocol}" for each in listeners
                ),
                "controller.listener.names": "CONTROLLER",
                "controller.quorum.voters": f"1@{LOOPBACK}:{controller}",
                "log.dirs": stage.directory / "kafka",
                "num.partitions": PARTITIONS,
                "offsets.topic.num.partitions": 1,
                "offsets.topic.replication.factor": 1,
                "group.initial.rebalance.delay.ms": 1000,
            }
            | (settings or {}),
        )
        words = ["format", "--cluster-id", "c3Jsb2FkLWNoZWNrLWNkYw", "--config", self._properties]
        stage.finish(stage.java("kafka", "kafka.tools.StorageTool", *words))
        self.start()

    def start(self) -> None:
        """It does not wait: the clients do."""
        self._process = self._stage.java("kafka", "kafka.Kafka", self._properties)

    def kill(self) -> None:
        self._stage.kill(self._process)
