"""A BE's HTTP endpoints, and the plain Stream Load."""

from __future__ import annotations

import re
import time
import uuid
from typing import Any
from urllib.parse import unquote, unquote_plus

from . import leader_calls, loading
from .errors import LoadError
from .exchange import Exchange, ScriptedFailureError
from .options import integer_header
from .report import Report
from .state import HangUpError
from .transactions import DEFAULT_TIMEOUT, DuplicateLabelError, Transaction
from .txn_backend import handle_transaction
from .wire import Response, backend_response, encode

_LOAD_PATH = re.compile(r"/api/([^/]+)/([^/]+)/_stream_load")


def handle_backend(exchange: Exchange) -> Response:
    request = exchange.request
    parameters = _query_parameters(request.query)
    load = _LOAD_PATH.fullmatch(request.path)
    if load and request.method == "PUT":
        exchange.record["kind"] = "load"
        names = [parameters.get("db", load[1]), parameters.get("table", load[2])]
        if not exchange.state.settings.undecoded_names:
            names = [unquote(name) for name in names]
        names = [encode(name).decode(errors="replace") for name in names]
        exchange.database = names[0]
        with exchange.state.loading():
            return _Load(exchange, names[1]).run()
    if operation := exchange.transaction_operation():
        return handle_transaction(exchange, operation)
    if request.path == "/api/_load_error_log" and request.method == "GET":
        exchange.record["kind"] = "error_log"
        return _error_log(exchange, parameters.get("file", ""))
    return Response(404, b"Not Found", {"Content-Type": "text/html; charset=ISO-8859-1"})


def _query_parameters(query: str) -> dict[str, str]:
    parameters: dict[str, str] = {}
    for item in query.removesuffix("&").split("&") if query else ():
        name, equals, value = item.partition("=")
        if not name or not equals:
            # A BE drops a request whose query it cannot parse.
            raise HangUpError
        parameters.setdefault(name, unquote_plus(value))
    return parameters


def _error_log(exchange: Exchange, name: str) -> Response:
    if exchange.state.settings.enable_http_auth:
        login = exchange.request.credentials()
        if not (login and exchange.state.catalog.login(*login)):
            return Response(401, headers={"WWW-Authenticate": 'Basic realm=""'})
    try:
        exchange.reach("error_log")
        # A missing file is a 200 too.
        missing = f"Unable to canonicalize storage/error_log/{name}: No such file or directory"
        text = exchange.state.error_logs.get((exchange.node, name), missing)
    except ScriptedFailureError as failure:
        text = str(failure)
    return Response(200, encode(text), {"Content-Type": "text/plain; charset=utf-8"})


class _Load:
    def __init__(self, exchange: Exchange, table_name: str) -> None:
        self._exchange, self._state = exchange, exchange.state
        self._table_name = table_name
        self._headers = loading.given_headers(exchange)
        self._label = self._headers.get("label") or str(uuid.uuid4())
        exchange.record["label"] = self._label
        self._transaction: Transaction | None = None
        self._report = Report()
        self._started = time.monotonic()

    def run(self) -> Response:
        state = self._state
        reason = "the client closed the connection"
        try:
            return self._load()
        except (LoadError, ScriptedFailureError) as error:
            reason = str(error)
            if (
                isinstance(error, DuplicateLabelError)
                and not state.settings.duplicate_label_as_fail
            ):
                return self._reply("Label Already Exists", reason, error.job_status)
            return self._reply("Fail", reason)
        finally:
            with state.locked():
                # A BE that was killed tells the FE nothing, so its label stays PREPARE.
                is_silent = self._exchange.keep_prepare or self._exchange.connection.killed
                if self._transaction and not is_silent:
                    state.transactions.abort(self._transaction, reason)

    def _load(self) -> Response:
        exchange, state, headers = self._exchange, self._state, self._headers
        exchange.reach("be_header")
        login, table = loading.require_login(exchange), self._table_name
        loading.check_size(exchange.request.length, headers, state.settings)
        timeout = integer_header(headers, "timeout", DEFAULT_TIMEOUT)
        self._transaction = leader_calls.begin(exchange, login, table, self._label, timeout)
        plan = leader_calls.plan(exchange, login, table, headers)
        exchange.reach("be_begun")
        loading.receive(exchange, "be_body")
        exchange.reach("be_before_commit")
        batch = loading.write(state, plan, [exchange.take_received()], self._report)
        visible = leader_calls.commit(exchange, self._transaction, batch)
        exchange.reach("be_after_commit")
        if visible:
            return self._reply("Success", "OK")
        return self._reply("Publish Timeout", loading.PUBLISH_TIMEOUT)

    def _reply(self, status: str, message: str, existing: str = "") -> Response:
        exchange, report = self._exchange, self._report
        settings = self._state.settings
        old = settings.old_reply_fields
        elapsed = int((time.monotonic() - self._started) * 1000)
        reply: dict[str, Any] = {
            "TxnId": self._transaction.id if self._transaction else -1,
            "Label": self._label,
            **(
                {}
                if old or settings.no_names_in_replies
                else {"Db": exchange.database, "Table": self._table_name}
            ),
            "Status": status,
            **({"ExistingJobStatus": existing} if existing else {}),
            "Message": message,
            **loading.row_counts(report),
            "LoadBytes": exchange.record["body_bytes"],
            "LoadTimeMs": elapsed,
            "BeginTxnTimeMs": 0,
            "StreamLoadPutTimeMs" if old else "StreamLoadPlanTimeMs": 0,
            "ReadDataTimeMs": 0,
            "WriteDataTimeMs": elapsed,
            "CommitAndPublishTimeMs": 0,
            **loading.publish_error_log(exchange, report),
        }
        return backend_response(reply, status, settings.is_since("4.1.0"))
