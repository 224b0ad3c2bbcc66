"""Labels and their states, as the leader FE keeps them. Callers hold the cluster's lock."""

from __future__ import annotations

import itertools
import re
import time
from dataclasses import dataclass

from .catalog import Table
from .errors import AnalysisError, LoadError
from .merge import Batch
from .settings import Settings
from .store import Store

DEFAULT_TIMEOUT = 600

_LABEL = re.compile(r"[-\w]{1,128}", re.ASCII)
_TIMED_OUT = "timeout by txn manager"


@dataclass(eq=False)
class Transaction:
    id: int
    database: str
    label: str
    deadline: float
    state: str = "PREPARE"
    reason: str = ""
    finished_at: float = 0.0
    coordinator: str = ""
    table: Table | None = None
    has_callback: bool = True
    # The rows, from their hand-over by the BE until they are visible or aborted.
    batch: Batch | None = None

    @property
    def undecided(self) -> bool:
        return self.state in ("PREPARE", "PREPARED")

    def prepare(self, timeout: float) -> None:
        self.state, self.deadline = "PREPARED", time.monotonic() + timeout


class DuplicateLabelError(LoadError):
    def __init__(self, existing: Transaction) -> None:
        super().__init__(f"Label [{existing.label}] has already been used.", "LABEL_ALREADY_EXISTS")
        self.job_status = "RUNNING" if existing.undecided else "FINISHED"


class Transactions:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._ids = itertools.count(1001)
        self._newest: dict[tuple[str, str], Transaction] = {}
        self._running: list[Transaction] = []
        self._unpublished: list[tuple[float, Transaction, Batch]] = []
        self._finished: dict[str, list[Transaction]] = {}

    def find(self, database: str, label: str) -> Transaction | None:
        return self._newest.get((database, label))

    def begin(self, database: str, label: str, timeout: int, settings: Settings) -> Transaction:
        if not 1 <= timeout <= 259200:
            raise LoadError(
                f"Invalid timeout: '{timeout}'. Expected values should be between 1 and 259200 "
                "seconds"
            )
        if not _LABEL.fullmatch(label):
            raise AnalysisError(f"Label format error. regex: ^{_LABEL.pattern}$, label: {label}")
        existing = self.find(database, label)
        if existing and existing.state != "ABORTED":
            raise DuplicateLabelError(existing)
        running = sum(each.database == database for each in self._running)
        if running >= settings.max_running_txn_num_per_db:
            raise LoadError(
                f"current running txns on db {database} is {running}, "
                f"larger than limit {settings.max_running_txn_num_per_db}"
            )
        transaction = Transaction(next(self._ids), database, label, time.monotonic() + timeout)
        self._newest[database, label] = transaction
        self._running.append(transaction)
        return transaction

    def commit(self, transaction: Transaction, batch: Batch, publish_delay: float) -> None:
        self._running.remove(transaction)
        transaction.state = "COMMITTED"
        self._unpublished.append((time.monotonic() + publish_delay, transaction, batch))

    def abort(self, transaction: Transaction, reason: str) -> None:
        if transaction.undecided:
            self._running.remove(transaction)
            transaction.reason = reason
            self._finish(transaction, "ABORTED")

    def _finish(self, transaction: Transaction, state: str) -> None:
        transaction.state, transaction.finished_at = state, time.monotonic()
        transaction.batch = None
        self._finished.setdefault(transaction.database, []).append(transaction)

    def evict(self, database: str, label: str) -> None:
        if transaction := self._newest.pop((database, label), None):
            self.abort(transaction, f"transaction not found, txn_id={transaction.id}")

    def forget(self, database: str, label: str) -> None:
        """A committed label goes only after all that finished before it. A leader loses others."""
        transaction = self.find(database, label)
        if transaction and transaction.state in ("COMMITTED", "VISIBLE"):
            for older in list(self._finished.get(database, [])):
                if older is transaction:
                    break
                if self.find(database, older.label) is older:
                    self.evict(database, older.label)
        self.evict(database, label)

    def labels(self, database: str) -> list[str]:
        return [label for owner, label in self._newest if owner == database]

    def remembered(self) -> list[Transaction]:
        return sorted(self._newest.values(), key=lambda transaction: transaction.id)

    def expire(self, database: str, label: str) -> None:
        transaction = self.find(database, label)
        if transaction and transaction.state == "PREPARED":
            self.abort(transaction, _TIMED_OUT)

    def lose_unjournalled(self) -> None:
        """A new or restarted leader has never heard of PREPARE, and has no callbacks."""
        for transaction in list(self._running):
            transaction.has_callback = False
            if transaction.state == "PREPARE":
                self.evict(transaction.database, transaction.label)

    def unfinished(self, table: Table) -> list[int]:
        waiting = (transaction for _, transaction, _ in self._unpublished)
        return [each.id for each in (*self._running, *waiting) if each.table is table]

    def abort_coordinated_by(self, node: str) -> None:
        for transaction in list(self._running):
            if transaction.state == "PREPARE" and transaction.coordinator == node:
                self.abort(transaction, "coordinate BE is down")

    def catch_up(self, settings: Settings) -> None:
        """Do what the FE's daemons would have done by now."""
        now = time.monotonic()
        for transaction in [each for each in self._running if each.deadline <= now]:
            self.abort(transaction, _TIMED_OUT)
        # A table's versions are published in order, so one that is late holds up the rest.
        held = set()
        for entry in list(self._unpublished):
            due, transaction, batch = entry
            if due > now or batch.plan.table in held:
                held.add(batch.plan.table)
            else:
                self._unpublished.remove(entry)
                batch.publish(self._store)
                self._finish(transaction, "VISIBLE")
        for finished in self._finished.values():
            while finished and (
                len(finished) > settings.label_keep_max_num
                or now - finished[0].finished_at > settings.label_keep_max_second
            ):
                oldest = finished.pop(0)
                if self.find(oldest.database, oldest.label) is oldest:
                    del self._newest[oldest.database, oldest.label]
