"""The faults. Each returns once the cluster is whole again."""

import contextlib
import random
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from .cluster import control, sql
from .library import Sink, SinkError

OUTAGE_SECONDS = 30  # The FE takes a BE for dead after three heartbeats, 5 s apart.
OPENS_PER_OUTAGE = 10

ROUND = [
    *["be_restart"] * 3,
    "be_graceful_restart",
    "be_outage",
    "all_bes_but_one",
    *["leader_kill"] * 2,
    "follower_kill",
    "fe_quorum_lost",
    "loads_disabled",
]
LEADER_CHANGES = "leader_kill", "fe_quorum_lost"


class Faults:
    def __init__(self, chance: random.Random, table: str) -> None:
        self.chance, self.table = chance, table
        self.bes, self.fes = control("list", "be"), control("list", "fe")
        self.nodes_ended = 0
        self.opens: Counter[str] = Counter()

    @contextlib.contextmanager
    def down(self, *nodes: str, action: str = "kill") -> Iterator[None]:
        try:
            for node in nodes:
                control(action, node)
                self.nodes_ended += 1
            yield
        finally:
            # An FE may need the others before it is alive, so all start together.
            with ThreadPoolExecutor() as starts:
                list(starts.map(lambda node: control("start", node), nodes))

    def open_sinks_through_outage(self) -> None:
        """The first opens come while the FE still sends loads to the dead BEs."""
        start = time.monotonic()
        for done in range(1, OPENS_PER_OUTAGE + 1):
            try:
                Sink(table=self.table).free()
                self.opens["succeeded"] += 1
            except SinkError as error:
                self.opens[str(error)] += 1
            due = start + OUTAGE_SECONDS * (done / OPENS_PER_OUTAGE) ** 2
            time.sleep(max(0, due - time.monotonic()))

    def be_restart(self) -> None:
        with self.down(self.chance.choice(self.bes)):
            pass

    def be_graceful_restart(self) -> None:
        with self.down(self.chance.choice(self.bes), action="stop"):
            pass

    def be_outage(self) -> None:
        with self.down(self.chance.choice(self.bes)):
            self.open_sinks_through_outage()

    def all_bes_but_one(self) -> None:
        with self.down(*self.chance.sample(self.bes, len(self.bes) - 1)):
            self.open_sinks_through_outage()

    def leader_kill(self) -> None:
        with self.down(*control("leader")):
            time.sleep(self.chance.uniform(0, 10))

    def follower_kill(self) -> None:
        leader = control("leader")
        with self.down(self.chance.choice([fe for fe in self.fes if fe not in leader])):
            pass

    def fe_quorum_lost(self) -> None:
        """A follower is spared, since a leader without a quorum ends itself."""
        leader = control("leader")
        spared = self.chance.choice([fe for fe in self.fes if fe not in leader])
        with self.down(*(fe for fe in self.fes if fe != spared)):
            time.sleep(OUTAGE_SECONDS)

    def loads_disabled(self) -> None:
        try:
            sql('ADMIN SET FRONTEND CONFIG ("disable_load_job" = "true")')
            time.sleep(OUTAGE_SECONDS)
        finally:
            sql('ADMIN SET FRONTEND CONFIG ("disable_load_job" = "false")')
