"""Two `srload consume` in one group, which each read all of one source's topics."""

from pathlib import Path
from subprocess import Popen

from tests.support.processes import Stage

from .columns import ZONE
from .debezium import topic_of
from .modes import MODES
from .sources import Source
from .targets import DATABASE, table_of


class Consumers:
    def __init__(
        self, stage: Stage, command: Path, source: Source, broker: str, target: dict[str, str]
    ) -> None:
        self._stage = stage
        options: dict[str, object] = {
            "database": DATABASE,
            "timezone": ZONE,
            # Under flat JSON a sink refuses 2**53 + 1. The comparison shows if anything is rounded.
            "rounding": "true",
            "batch_interval_ms": 1000,
            "batch_max_rows": 2000,
            "load_timeout_ms": 4000,
            "kafka.session.timeout.ms": 9000,
            **target,
        }
        for mode in MODES:
            for column in source.columns:
                if mode.carries(column) and column.kind in mode.hints:
                    key = f"{topic_of(source, mode)}:cdc_hint.{column.name}"
                    options[key] = mode.hints[column.kind]
        self._words: list[object] = [command.resolve(), "consume", "--debezium"]
        self._words += ["--brokers", broker, "--group", source.name]
        self._words += ["--config", stage.properties("consume", options)]
        self._words += [f"{topic_of(source, mode)}={table_of(source, mode)}" for mode in MODES]
        self._prefix = f"consume-{source.name}"
        self._names: list[str] = []
        self._running = [self._start(), self._start()]

    def await_assignments(self) -> None:
        for name, _ in self._running:
            self._await_text(name, "reading from")

    def kill_oldest(self) -> None:
        """By SIGKILL. Another takes its place."""
        self._stage.kill(self._running.pop(0)[1])
        self._running.append(self._start())

    def finish(self) -> None:
        """Stops both, and has a last one load whatever they have not committed."""
        for _, process in self._running:
            self._stage.ask_to_end(process)
        for _, process in self._running:
            self._stage.finish(process)
        self._stage.finish(self._start("--until-end")[1])

    def logs(self) -> str:
        return "".join(f"{name}:\n{self._stage.log(name)}" for name in self._names)

    def _await_text(self, name: str, text: str) -> None:
        self._stage.wait_for(f"{name} to say {text}", lambda: text in self._stage.log(name), 180)

    def _start(self, *more: str) -> "tuple[str, Popen[bytes]]":
        name = f"{self._prefix}-{len(self._names) + 1}"
        self._names.append(name)
        return name, self._stage.start(name, [*self._words, *more])
