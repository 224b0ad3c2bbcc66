"""Creates a table for each writer, and starts, kills and watches the writers' processes."""

import json
import random
import subprocess
import sys
import threading
from pathlib import Path

from tests.support.processes import Failure

from .cluster import sql
from .library import DATABASE

MODES = "plain", "spool", "transactional"

# With one replica and a bucket on each BE, the loss of any BE is an outage.
TABLES = {"duplicate": ("DUPLICATE", 3), "primary": ("PRIMARY", 3), "one_replica": ("DUPLICATE", 1)}
KILL_PAUSE_MAX_SECONDS = 20


class Writer:
    def __init__(self, mode: str, table_kind: str, logs: Path, buckets: int) -> None:
        self.mode, self.table = mode, f"{mode}_{table_kind}"
        model, replicas = TABLES[table_kind]
        self.has_keys = model == "PRIMARY"
        self.kills = 0
        self.directory = logs / self.table
        self.directory.mkdir(parents=True)
        (self.directory / "log.jsonl").touch()
        self._entries: list[dict] = []
        self._bytes_read = 0
        self._lock = threading.Lock()
        sql(
            f"CREATE TABLE {DATABASE}.{self.table}"
            " (id BIGINT NOT NULL, number BIGINT NOT NULL, filler VARCHAR(100))"
            f" {model} KEY (id) DISTRIBUTED BY HASH (id) BUCKETS {buckets}"
            f' PROPERTIES ("replication_num" = "{replicas}")'
        )

    def start(self) -> None:
        module = f"{__package__}.writer"
        self.process = subprocess.Popen(
            [sys.executable, "-m", module, self.mode, self.table, self.directory]
        )

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    def kill_and_restart(self) -> None:
        with self._lock:
            if self.process.poll() is None:
                self.kill()
                self.kills += 1
                self.start()

    def entries(self, *kinds: str) -> list[dict]:
        """Returns the entries of these kinds that its log has so far."""
        with self._lock:
            if self.process.poll():
                raise Failure(f"{self.table} ended with status {self.process.returncode}")
        with (self.directory / "log.jsonl").open("rb") as log:
            log.seek(self._bytes_read)
            for line in log:
                if line.endswith(b"\n"):
                    self._entries.append(json.loads(line))
                    self._bytes_read += len(line)
        return [entry for entry in self._entries if entry["kind"] in kinds]


def kill_at_random(writers: list[Writer], chance: random.Random, end: threading.Event) -> None:
    """A plain writer is spared, since nothing is promised of its pending rows."""
    while not end.wait(chance.uniform(0, KILL_PAUSE_MAX_SECONDS)):
        chance.choice([writer for writer in writers if writer.mode != "plain"]).kill_and_restart()
