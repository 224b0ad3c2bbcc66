"""Everything that a reset throws away."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .alter import finish_changes
from .catalog import Catalog, Table
from .ddl import Script
from .faults import BE_NODES, FE_NODES, Fault
from .open_transactions import OpenTransactions
from .random_faults import RandomFaults
from .sessions import Sessions
from .settings import Settings
from .store import Store
from .transactions import Transaction, Transactions
from .wire import Connection


class HangUpError(Exception):
    """Close the connection without a reply."""


class State:
    """A request keeps the State it began in, so it cannot touch the one after a reset."""

    def __init__(self, store: Store, lock: threading.RLock, settings: Settings) -> None:
        self._lock = lock
        self.store = store
        self.settings = settings
        self.catalog = Catalog()
        # Each table with a schema change, and the older transactions that the change waits for.
        self._changing: dict[Table, set[int]] = {}
        self.transactions = Transactions(store)
        self.open_transactions = OpenTransactions(self.transactions)
        self.sessions = Sessions()
        # The leader's note of the BE that it chose for each label.
        self.owners: dict[str, str] = {}
        self.retired = threading.Event()
        self.started = time.monotonic()
        self.leader = FE_NODES[0]
        # Each node that is down, and since when.
        self.down: dict[str, float] = {}
        self.redirects = 0
        self.faults: list[Fault] = []
        self.random_faults = RandomFaults({})
        self.requests: list[dict[str, Any]] = []
        self.serving: set[Connection] = set()
        self.error_logs: dict[tuple[str, str], str] = {}
        self.loads_committed = 0
        self.rows_loaded = 0
        self.in_flight = 0
        self.max_in_flight = 0

    @contextmanager
    def locked(self) -> Iterator[None]:
        with self._lock:
            if self.retired.is_set():
                raise HangUpError
            self.transactions.catch_up(self.settings)
            self.open_transactions.sweep(self.settings)
            self._finish_schema_changes()
            self._abort_for_dead_backends()
            yield

    @contextmanager
    def loading(self) -> Iterator[None]:
        with self._lock:
            self.in_flight += 1
            self.max_in_flight = max(self.max_in_flight, self.in_flight)
        try:
            yield
        finally:
            with self._lock:
                self.in_flight -= 1

    def commit(self, transaction: Transaction) -> int:
        """Return the number of rows. The caller holds the lock."""
        batch, delay = transaction.batch, self.settings.publish_delay_ms / 1000
        assert batch is not None
        self.transactions.commit(transaction, batch, delay)
        batch.plan.table.add_version(self.settings.compaction_per_second)
        self.loads_committed += 1
        self.rows_loaded += batch.row_count
        self.transactions.catch_up(self.settings)
        if delay:
            self._catch_up_after(delay)
        return batch.row_count

    def sleep(self, seconds: float) -> None:
        if self.retired.wait(seconds):
            raise HangUpError

    def _catch_up_after(self, seconds: float) -> None:
        """Publish on time even if no request comes, for readers of the SQLite file."""

        def wait() -> None:
            self.retired.wait(seconds)
            with self._lock:
                if not self.retired.is_set():
                    self.transactions.catch_up(self.settings)

        threading.Thread(target=wait, daemon=True).start()

    def run_sql(self, text: str, origin: str) -> None:
        with self.locked():
            script = Script(text, self.catalog, self.store, self.settings, self._note_changes)
            try:
                script.run(origin)
            finally:
                self.settings = script.settings

    def _note_changes(self, table: Table) -> None:
        if table.changes:
            self._changing[table] = set(self.transactions.unfinished(table))
            self._finish_schema_changes()

    def _finish_schema_changes(self) -> None:
        """Setting `schema_change_ms` to 0 also ends the changes that wait only for their time."""
        now = time.monotonic() if self.settings.schema_change_ms else math.inf
        for table, older in list(self._changing.items()):
            if table.changes[0].due <= now and older.isdisjoint(
                self.transactions.unfinished(table)
            ):
                del self._changing[table]
                if not table.dropped:
                    finish_changes(table, self.store)

    def _abort_for_dead_backends(self) -> None:
        """The FE notices a BE that misses its heartbeats, but not one that restarts quickly."""
        for node, since in () if self.settings.dead_be_keeps_labels else self.down.items():
            if node in BE_NODES and time.monotonic() - since >= self.settings.be_dead_second:
                self.transactions.abort_coordinated_by(node)

    def elect(self, node: str) -> None:
        if node != self.leader:
            self.leader = node
            self.lose_leaders_memory()

    def lose_leaders_memory(self) -> None:
        self.transactions.lose_unjournalled()
        self.owners.clear()
