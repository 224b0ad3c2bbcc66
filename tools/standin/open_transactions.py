"""What a BE keeps of a transaction from begin to prepare. Callers hold the cluster's lock."""

from __future__ import annotations

import math
import time
from dataclasses import dataclass, field

from .plan import Plan
from .settings import Settings
from .transactions import Transaction, Transactions


@dataclass(eq=False)
class OpenTransaction:
    transaction: Transaction
    table: str
    login: tuple[str, str]
    # Infinite until a header or the first plan tells the BE.
    timeout: float = math.inf
    idle_timeout: float = math.inf
    begun_at: float = field(default_factory=time.monotonic)
    active_at: float = field(default_factory=time.monotonic)
    busy: bool = False
    failed: bool = False
    plan: Plan | None = None
    options: dict[str, object] = field(default_factory=dict)
    announced_bytes: int = 0
    bodies: list[bytes] = field(default_factory=list)
    # What a cut load left behind; the next body continues it.
    unfinished: bytes = b""


class OpenTransactions:
    """Keyed by label alone, whatever the database. An abort at the FE does not reach them."""

    def __init__(self, transactions: Transactions) -> None:
        self._transactions = transactions
        self._held: dict[tuple[str, str], OpenTransaction] = {}

    def find(self, node: str, label: str) -> OpenTransaction | None:
        return self._held.get((node, label))

    def add(self, opened: OpenTransaction) -> None:
        self._held[opened.transaction.coordinator, opened.transaction.label] = opened

    def remove(self, opened: OpenTransaction) -> None:
        key = opened.transaction.coordinator, opened.transaction.label
        if self._held.get(key) is opened:
            del self._held[key]

    def lose(self, node: str) -> None:
        self._held = {key: each for key, each in self._held.items() if key[0] != node}

    def sweep(self, settings: Settings) -> None:
        """Roll back the overdue ones, as late as the BE's periodic check might."""
        now = time.monotonic() - settings.txn_sweep_second
        for each in [each for each in self._held.values() if not each.busy]:
            if now - each.begun_at > each.timeout:
                limit = f"timeout {each.timeout}"
            elif now - each.active_at > each.idle_timeout:
                limit = f"idle timeout {each.idle_timeout}"
            else:
                continue
            reason = f"transaction is aborted by {limit} seconds."
            self._transactions.abort(each.transaction, reason)
            self.remove(each)
