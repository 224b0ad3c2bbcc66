"""The leader FE's side of the transaction interface."""

from __future__ import annotations

import json
import re

from .exchange import TRANSACTION_OPERATIONS, Exchange
from .redirects import next_backend, redirect, require_leader
from .state import HangUpError
from .transactions import Transaction
from .wire import Response, gson_response

_DDL_EXCEPTION = "com.starrocks.common.DdlException"
_OTHER_MODES = ("channel_id", "channel_num", "source_type", "transaction_type")


class _ThrownError(Exception):
    """A Java exception. Without a class, it is of the FE's general one."""

    def __init__(self, text: str, java_class: str = "") -> None:
        super().__init__(text)
        self.java_class = java_class


def transaction_result(status: str, message: str, **fields: object) -> Response:
    return gson_response({"Status": status, "Message": message, **fields}, 200, status, 2)


def answer_transaction(exchange: Exchange, operation: str) -> Response:
    require_leader(exchange)
    try:
        _check_request(exchange, operation)
        if operation in ("commit", "rollback") and (response := _decide(exchange, operation)):
            return response
        with exchange.state.locked():
            node = _allocate(exchange) if operation == "begin" else _owner(exchange, operation)
        return redirect(exchange, exchange.be_address(node))
    except _ThrownError as error:
        is_new = exchange.state.settings.is_since("3.5.0")
        general = f"com.starrocks.common.{'StarRocks' if is_new else 'User'}Exception"
        return transaction_result("FAILED", f"class {error.java_class or general}: {error}")


def _check_request(exchange: Exchange, operation: str) -> None:
    headers = exchange.request.headers
    if operation not in TRANSACTION_OPERATIONS:
        raise _ThrownError(f"Unknown transaction operation: {operation}")
    if not exchange.database:
        raise _ThrownError("No database selected.")
    if not headers.get("label"):
        raise _ThrownError("Empty label.")
    for text in (headers.get(name, "0") for name in ("timeout", "prepared_timeout")):
        if not re.fullmatch(r"[+-]?[0-9]{1,18}", text):
            raise _ThrownError(f'For input string: "{text}"', "java.lang.NumberFormatException")
    if any(name in headers for name in _OTHER_MODES):
        raise _ThrownError("the stand-in does not model channels or multi-table transactions")
    if operation != "load":
        _check_body(exchange)
    if exchange.database not in exchange.state.catalog.databases:
        raise _ThrownError(f"Database[{exchange.database}] does not exist.")


def _check_body(exchange: Exchange) -> None:
    if exchange.request.method != "POST":
        raise _ThrownError("Invalid request", _DDL_EXCEPTION)
    try:
        well_formed = isinstance(json.loads(exchange.take_received().strip() or b"{}"), dict)
    except ValueError:
        well_formed = False
    if not well_formed:
        raise _ThrownError(
            f"Malformed json tablets, label is {exchange.record['label']}",
            "com.starrocks.common.StarRocksHttpException",
        )


def _find(exchange: Exchange) -> Transaction | None:
    with exchange.state.locked():
        return exchange.state.transactions.find(exchange.database, exchange.record["label"])


def _allocate(exchange: Exchange) -> str:
    state, label = exchange.state, exchange.record["label"]
    owner, transaction = state.owners.get(label), _find(exchange)
    if owner and not state.settings.begin_forgets_owner:
        holds_it = transaction and transaction.state == "PREPARE"
        if holds_it or owner not in state.down:
            return owner
    node = next_backend(state)
    if node is None:
        raise _ThrownError("No backend alive.", _DDL_EXCEPTION)
    state.owners[label] = node
    return node


def _owner(exchange: Exchange, operation: str) -> str:
    """It is named even when it is down."""
    database, label = exchange.database, exchange.record["label"]
    if owner := exchange.state.owners.get(label):
        return owner
    if transaction := _find(exchange):
        return transaction.coordinator
    if operation != "load":
        raise _not_found(exchange)
    if not exchange.state.settings.is_since("4.1.0"):
        raise _ThrownError(f"Transaction with op[load] and label[{label}] has no node.")
    raise _ThrownError(
        f"Can't find the transaction with db [{database}] and label[{label}]. The possible "
        "reasons: 1. FE leader is started or switched; 2. The transaction timeouts and is cleaned."
    )


def _not_found(exchange: Exchange) -> _ThrownError:
    label = exchange.record["label"]
    if label in exchange.state.owners or not exchange.state.settings.is_since("4.1.0"):
        return _ThrownError(f"No transaction found by label {label}")
    return _ThrownError(f"No transaction found with db[{exchange.database}] and label[{label}]")


def _decide(exchange: Exchange, operation: str) -> Response | None:
    """Commit or roll back, unless the transaction is still with its BE."""
    state, transaction = exchange.state, _find(exchange)
    if transaction and transaction.state == "PREPARE":
        return None
    exchange.reach(f"txn_{operation}")
    if operation == "commit":
        state.sleep(state.settings.commit_delay_ms / 1000)
    with state.locked():
        if exchange.connection.killed:
            raise HangUpError
        require_leader(exchange)
        transaction = _find(exchange)
        if transaction is None:
            raise _not_found(exchange)
        if transaction.state == "PREPARE":
            return None
        if transaction.state != "PREPARED":
            return _already_ended(transaction, operation)
        if operation == "commit":
            if state.settings.prepared_needs_its_leader and not transaction.has_callback:
                # The missing space is the server's.
                raise _ThrownError(
                    f"Failed to commit txn when callback {transaction.id}could not be found",
                    "com.starrocks.transaction.TransactionException",
                )
            exchange.record["rows"] = state.commit(transaction)
        else:
            state.transactions.abort(transaction, "User Aborted")
        unpublished = transaction.state == "COMMITTED"
    exchange.reach("txn_committed" if operation == "commit" else "txn_rolled_back")
    if unpublished:
        seconds = int(exchange.request.headers.get("timeout", 20))
        raise _ThrownError(f"publish timeout: {seconds * 1000}")
    return transaction_result("OK", "", Label=transaction.label, TxnId=transaction.id)


def _already_ended(transaction: Transaction, operation: str) -> Response:
    number, label, aborted = transaction.id, transaction.label, transaction.state == "ABORTED"
    if aborted == (operation == "commit"):
        verb = "commit" if aborted else "abort"
        raise _ThrownError(
            f"Can not {verb} {transaction.state} transaction {number}, label is {label}"
        )
    outcome = "aborted" if aborted else "committed"
    message = f"Transaction {number} has already {outcome}, label is {label}"
    return transaction_result("OK", message, Label=label, TxnId=number)
