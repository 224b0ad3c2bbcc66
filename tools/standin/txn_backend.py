"""A BE's side of the transaction interface."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from . import leader_calls, loading
from .errors import LoadError
from .exchange import Exchange, ScriptedFailureError
from .open_transactions import OpenTransaction
from .options import transaction_headers, transaction_options
from .report import Report
from .transactions import DEFAULT_TIMEOUT, DuplicateLabelError
from .wire import Response, backend_response

Fields = dict[str, Any]


def handle_transaction(exchange: Exchange, operation: str) -> Response:
    return _Call(exchange, operation).run()


def _seconds(headers: Mapping[str, str], name: str, complaint: str) -> int | None:
    if name not in headers:
        return None
    if not re.fullmatch(r"[0-9]{1,10}", headers[name]) or int(headers[name]) >= 1 << 31:
        raise LoadError(complaint, "INVALID_ARGUMENT")
    return int(headers[name])


class _Call:
    def __init__(self, exchange: Exchange, operation: str) -> None:
        self._exchange, self._state = exchange, exchange.state
        self._operation = operation
        self._headers = loading.given_headers(exchange)
        self._label = self._headers.get("label", "")
        exchange.database = self._headers.get("db", "")
        # A reply names the table only when it is made from the transaction's own record.
        self._names = {"Db": "", "Table": ""}
        self._report = Report()

    def run(self) -> Response:
        try:
            fields = self._dispatch()
        except (LoadError, ScriptedFailureError) as error:
            return self._reply(error.code or "INTERNAL_ERROR", str(error), self._details(error))
        return self._reply("OK", "", {"Label": self._label, **fields})

    def _details(self, error: LoadError | ScriptedFailureError) -> Fields:
        if error.code == "LABEL_ALREADY_EXISTS":
            known = error.job_status if isinstance(error, DuplicateLabelError) else ""
            return {"ExistingJobStatus": known}
        return {"Label": self._label} if error.code == "TXN_IN_PROCESSING" else {}

    def _reply(self, status: str, message: str, fields: Fields) -> Response:
        settings = self._state.settings
        names = {} if settings.old_reply_fields or settings.no_names_in_replies else self._names
        log = loading.publish_error_log(self._exchange, self._report)
        reply = {"Status": status, "Message": message, **names, **fields, **log}
        is_stray_load = (self._operation, status) == ("load", "TXN_NOT_EXISTS")
        return backend_response(reply, status, settings.is_since("4.1.0") and not is_stray_load)

    def _dispatch(self) -> Fields:
        exchange, request = self._exchange, self._exchange.request
        if self._operation == "load" and request.method == "PUT":
            with self._state.loading():
                return self._load()
        if request.expects_continue and request.length:
            exchange.connection.send_continue()
        exchange.read_body()
        if not self._label:
            raise LoadError("empty label", "INVALID_ARGUMENT")
        calls = {
            "begin": self._begin,
            "prepare": self._finish,
            "commit": self._finish,
            "rollback": self._rollback,
        }
        if self._operation not in calls:
            message = f"unsupport transaction operation {self._operation}"
            raise LoadError(message, "INVALID_ARGUMENT")
        return calls[self._operation]()

    def _begin(self) -> Fields:
        exchange, state, headers = self._exchange, self._state, self._headers
        exchange.reach("txn_begin")
        with state.locked():
            if state.open_transactions.find(exchange.node, self._label):
                raise LoadError("", "LABEL_ALREADY_EXISTS")
            table = headers.get("table", "")
            self._names = {"Db": exchange.database, "Table": table}
            timeout = _seconds(headers, "timeout", "Invalid timeout format")
            idle = _seconds(headers, "idle_transaction_timeout", "Invalid timeout format")
            login = loading.require_login(exchange)
            transaction = leader_calls.begin(
                exchange, login, table, self._label, DEFAULT_TIMEOUT if timeout is None else timeout
            )
            state.open_transactions.add(
                OpenTransaction(transaction, table, login, timeout or math.inf, idle or math.inf)
            )
        exchange.reach("txn_begun")
        return {"TxnId": transaction.id, "BeginTxnTimeMs": 0}

    def _arrive(self, point: str) -> OpenTransaction | None:
        """A scripted failure stands for a real one, so it ends the transaction too."""

        def find() -> OpenTransaction | None:
            with self._state.locked():
                return self._state.open_transactions.find(self._exchange.node, self._label)

        try:
            self._exchange.reach(point)
        except ScriptedFailureError as failure:
            if point != "txn_rollback" and (opened := find()):
                self._give_up(opened, failure)
            raise
        return find()

    def _give_up(self, opened: OpenTransaction, error: Exception) -> None:
        if not self._exchange.keep_prepare:
            with suppress(LoadError):
                self._roll_back(opened, str(error))

    def _roll_back(self, opened: OpenTransaction, reason: str) -> None:
        """Without a leader the BE keeps the transaction, so that the client can try again."""
        with self._state.locked():
            opened.failed = True
            leader_calls.roll_back(self._exchange, opened.transaction, reason)
            self._state.open_transactions.remove(opened)

    @contextmanager
    def _holding(self, opened: OpenTransaction) -> Iterator[None]:
        with self._state.locked():
            if opened.busy:
                raise LoadError("Transaction is in processing", "TXN_IN_PROCESSING")
            opened.busy = True
        self._names = {"Db": opened.transaction.database, "Table": opened.table}
        try:
            if opened.failed:
                raise LoadError("transaction is aborted", "ABORTED")
            yield
        except (LoadError, ScriptedFailureError) as error:
            self._give_up(opened, error)
            raise
        finally:
            opened.active_at, opened.busy = time.monotonic(), False

    def _load(self) -> Fields:
        exchange = self._exchange
        if not self._label:
            raise LoadError("Invalid label ", "INVALID_ARGUMENT")
        opened = self._arrive("txn_load")
        if opened is None:
            raise LoadError(f"Transaction with label {self._label} not exists", "TXN_NOT_EXISTS")
        for noun, given, own in (
            ("database", exchange.database, opened.transaction.database),
            ("table", self._headers.get("table", ""), opened.table),
        ):
            if given != own:
                message = f"Request {noun} {given} not equal transaction {noun} {own}"
                raise LoadError(message, "INVALID_ARGUMENT")
        with self._holding(opened):
            self._admit(opened)
            try:
                loading.receive(exchange, "txn_body")
            finally:
                opened.unfinished += exchange.take_received()
            if opened.failed:
                raise LoadError(opened.transaction.reason, "ABORTED")
            opened.bodies.append(opened.unfinished)
            opened.unfinished = b""
        exchange.reach("txn_loaded")
        return {
            "TxnId": opened.transaction.id,
            "LoadBytes": exchange.record["body_bytes"],
            "StreamLoadPlanTimeMs": 0,
            "ReceivedDataTimeMs": 0,
        }

    def _admit(self, opened: OpenTransaction) -> None:
        opened.announced_bytes += self._exchange.request.length
        loading.check_size(opened.announced_bytes, self._headers, self._state.settings)
        options = transaction_options(self._headers)
        if opened.plan is None:
            headers = transaction_headers(self._headers)
            opened.plan = leader_calls.plan(self._exchange, opened.login, opened.table, headers)
            opened.options = options
            if opened.timeout == math.inf:
                opened.timeout = DEFAULT_TIMEOUT
        elif options != opened.options:
            raise LoadError("load request not equal last.")

    def _require_open(self) -> OpenTransaction:
        opened = self._arrive(f"txn_{self._operation}")
        if opened is None:
            raise LoadError(f"transaction with label {self._label} not exists", "TXN_NOT_EXISTS")
        given, own = self._exchange.database, opened.transaction.database
        if given != own:
            message = f"request db {given} transaction db {own} not match"
            raise LoadError(message, "INVALID_ARGUMENT")
        return opened

    def _prepared_timeout(self) -> float:
        complaint = f"Invalid prepared_timeout: {self._headers.get('prepared_timeout')}"
        seconds = _seconds(self._headers, "prepared_timeout", complaint)
        if seconds == 0:
            raise LoadError(complaint, "INVALID_ARGUMENT")
        return seconds or self._state.settings.prepared_timeout_second

    def _finish(self) -> Fields:
        """Prepare, or commit with no prepare. Only now are the rows judged."""
        exchange, state, opened = self._exchange, self._state, self._require_open()
        transaction, preparing = opened.transaction, self._operation == "prepare"
        timeout = self._prepared_timeout() if preparing else 0
        with self._holding(opened):
            if opened.plan is None:
                raise LoadError(
                    f"transaction id={transaction.id:032x}, job_id=-1, txn_id: {transaction.id}, "
                    f"label={self._label}, db={transaction.database} hasn't send any data yet"
                )
            bodies = [*opened.bodies, opened.unfinished]
            batch = loading.write(state, opened.plan, bodies, self._report)
            if preparing:
                leader_calls.prepare(exchange, transaction, batch, timeout)
            elif not leader_calls.commit(exchange, transaction, batch):
                # The BE keeps such a transaction, marked as failed, until its sweep.
                opened.failed = True
            with state.locked():
                if not opened.failed:
                    state.open_transactions.remove(opened)
        exchange.reach("txn_prepared" if preparing else "txn_committed")
        if opened.failed and not preparing:
            raise LoadError(loading.PUBLISH_TIMEOUT, "PUBLISH_TIMEOUT")
        return {
            "TxnId": transaction.id,
            **loading.row_counts(self._report),
            "LoadBytes": sum(map(len, bodies)),
            "LoadTimeMs": int((time.monotonic() - opened.begun_at) * 1000),
            "StreamLoadPlanTimeMs": 0,
            "ReceivedDataTimeMs": 0,
            "WriteDataTimeMs": 0,
            "CommitAndPublishTimeMs": 0,
        }

    def _rollback(self) -> Fields:
        # It takes no lock, so it works in the middle of a load.
        self._roll_back(self._require_open(), "transaction is aborted by user.")
        self._exchange.reach("txn_rolled_back")
        return {}
