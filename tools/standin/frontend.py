"""An FE's HTTP endpoints."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import parse_qs, unquote_plus

from . import schema_views
from .catalog import Table, User
from .exchange import EarlyReplyError, Exchange, ScriptedFailureError
from .http_sql import RefusedError, answer_sql
from .privileges import denied_to_user
from .redirects import next_backend, redirect, require_leader
from .txn_frontend import answer_transaction, transaction_result
from .wire import GSON_TYPE, Response, encode, gson_response, html_response, json_response


def _generic_failure(message: str, status: int = 200) -> Response:
    content = {"status": "FAILED", "code": "1", "msg": message, "message": message}
    response = gson_response(content, status)
    if status != 200:
        # The real FE labels these as HTML.
        response.headers["Content-Type"] = "text/html"
    if status == 401:
        response.headers["WWW-Authenticate"] = 'Basic realm=""'
    return response


def _generic_success(**fields: str) -> Response:
    return gson_response({**fields, "status": "OK", "code": "0", "msg": "Success", "message": "OK"})


def _load_failure(message: str) -> Response:
    return gson_response({"Status": "FAILED", "Message": message}, verdict="FAILED")


def _schema_failure(message: str, status: int = 500) -> Response:
    return json_response({"exception": message, "status": status}, status)


def _schema_v2_failure(message: str, status: int = 500) -> Response:
    return gson_response({"code": str(status), "message": message}, status)


def _authenticate(exchange: Exchange) -> User:
    credentials = exchange.request.credentials()
    if credentials is None:
        raise EarlyReplyError(_generic_failure("Need auth information.", 401))
    user = exchange.state.catalog.login(*credentials)
    if user is None:
        message = f"Access denied for {credentials[0]}@127.0.0.1"
        raise EarlyReplyError(_generic_failure(message, 401))
    return user


def _unknown_endpoint(exchange: Exchange) -> Response:
    """The web interface answers these: it wants a login, and only a GET is a 404."""
    login, method = exchange.request.credentials(), exchange.request.method
    if not (login and exchange.state.catalog.login(*login)):
        response = html_response(401)
        response.headers["WWW-Authenticate"] = 'Basic realm=""'
        return response
    if method == "GET":
        return html_response(404)
    if method == "POST":
        return _generic_failure("Not implemented", 501)
    return _generic_failure(f"HTTP method is not allowed: {method}", 405)


def _authorize(exchange: Exchange, user: User, privilege: str, table: str) -> None:
    if not user.may(privilege, exchange.database, table):
        raise EarlyReplyError(_generic_failure(denied_to_user(user, exchange.state.settings), 401))


def _load(exchange: Exchange, user: User, table: str) -> Response:
    state, request = exchange.state, exchange.request
    is_exempt = state.settings.exempts_http10 and request.version == "1.0"
    if not request.expects_continue and not is_exempt:
        return _load_failure(
            "class com.starrocks.common.DdlException: There is no 100-continue header"
        )
    if state.settings.follower_redirects_loads:
        require_leader(exchange)
    _authorize(exchange, user, "INSERT", table)
    if node := next_backend(state):
        return redirect(exchange, exchange.be_address(node))
    return _load_failure("class com.starrocks.common.DdlException: No backend alive.")


def _require_label(exchange: Exchange) -> str:
    require_leader(exchange)
    if not exchange.record["label"]:
        raise EarlyReplyError(_generic_failure("No label selected."))
    if exchange.database not in exchange.state.catalog.databases:
        raise EarlyReplyError(_generic_failure(f"unknown database, database={exchange.database}"))
    return str(exchange.record["label"])


def _load_state(exchange: Exchange, user: User, table: str) -> Response:
    label, state = _require_label(exchange), exchange.state
    with state.locked():
        transaction = state.transactions.find(exchange.database, label)
        fields = {"state": transaction.state if transaction else "UNKNOWN"}
    if transaction and not (state.settings.old_reply_fields or state.settings.no_abort_reason):
        fields["reason"] = transaction.reason
    exchange.record["state"] = fields["state"]
    return _generic_success(**fields)


def _cancel(exchange: Exchange, user: User, table: str) -> Response:
    state = exchange.state
    if state.settings.old_cancel_route:
        exchange.record["label"] = exchange.record["label"] or table
    label = _require_label(exchange)
    with state.locked():
        transaction = state.transactions.find(exchange.database, label)
        if transaction is None or transaction.state != "PREPARE":
            return _generic_failure(f"transaction not found: {label}")
        state.transactions.abort(transaction, "user cancel")
    return _generic_success()


def _find_table(exchange: Exchange, name: str) -> Table | None:
    return exchange.state.catalog.databases.get(exchange.database, {}).get(name)


def _schema(exchange: Exchange, user: User, name: str) -> Response:
    _authorize(exchange, user, "SELECT", name)
    with exchange.state.locked():
        if table := _find_table(exchange, name):
            return json_response({"properties": schema_views.properties(table), "status": 200})
    if exchange.database in exchange.state.catalog.databases:
        return _schema_failure(f"Table [{name}] does not exists", 404)
    return _schema_failure(f"Database [{exchange.database}] does not exists", 404)


def _schema_v2(exchange: Exchange, user: User, name: str) -> Response:
    if not user.may("SELECT", exchange.database, name):
        # The refusal is an exception without a message, which this endpoint takes for a crash.
        return gson_response({"code": "500"}, 500)
    with exchange.state.locked():
        if table := _find_table(exchange, name):
            view = schema_views.table_view(table)
            return gson_response({"code": "0", "message": "OK", "result": view})
    if exchange.database in exchange.state.catalog.databases:
        return _schema_v2_failure(f"Unknown table '{name}'", 404)
    return _schema_v2_failure(f"Unknown database '{exchange.database}'", 404)


def _sql(exchange: Exchange, user: User, table: str) -> Response:
    try:
        response = Response(200, encode(answer_sql(exchange, user)), chunked=True)
    except RefusedError as error:
        response = _generic_failure(error.message, error.status)
    response.headers["Content-Type"] = "application/x-ndjson; charset=utf-8"
    return response


class _Route(NamedTuple):
    kind: str
    method: str
    pattern: str
    point: str
    answer: Callable[[Exchange, User, str], Response]
    failure: Callable[[str], Response]
    removed_by: str = ""


_DB, _TABLE = "(?P<db>[^/]+)", "(?P<table>[^/]+)"
_V1, _V2 = "/api/v1/catalogs/default_catalog", "/api/v2/catalogs/default_catalog"
_ROUTES = (
    _Route("load", "PUT", f"/api/{_DB}/{_TABLE}/_stream_load", "fe_load", _load, _load_failure),
    _Route(
        "load_state",
        "GET",
        f"/api/{_DB}/get_load_state",
        "load_state",
        _load_state,
        _generic_failure,
    ),
    _Route(
        "cancel",
        "POST",
        f"/api/{_DB}/{_TABLE}/_cancel",
        "cancel",
        _cancel,
        _generic_failure,
        "no_cancel",
    ),
    _Route("schema", "GET", f"/api/{_DB}/{_TABLE}/_schema", "schema", _schema, _schema_failure),
    _Route(
        "schema_v2",
        "GET",
        f"{_V2}/databases/{_DB}/tables/{_TABLE}/schema",
        "schema",
        _schema_v2,
        _schema_v2_failure,
        "no_v2_schema",
    ),
    _Route(
        "sql",
        "POST",
        f"{_V1}(/databases/{_DB})?/sql",
        "sql",
        _sql,
        lambda message: _generic_failure(message, 500),
        "no_http_sql",
    ),
)


def handle_frontend(exchange: Exchange) -> Response:
    response = _route(exchange)
    is_json = response.headers.get("Content-Type") == GSON_TYPE
    if is_json and not exchange.state.settings.is_since("3.5.0"):
        response.headers["Content-Type"] = "text/html"
    return response


def _route(exchange: Exchange) -> Response:
    request = exchange.request
    if operation := exchange.transaction_operation():
        return _transaction_call(exchange, operation)
    for route in _ROUTES:
        found = re.fullmatch(route.pattern, request.path)
        if found and request.method == route.method:
            names = {key: unquote_plus(text or "") for key, text in found.groupdict().items()}
            exchange.database = names["db"]
            return _follow(exchange, route, names.get("table", ""))
    return _unknown_endpoint(exchange)


def _follow(exchange: Exchange, route: _Route, table: str) -> Response:
    settings = exchange.state.settings
    exchange.record["kind"] = route.kind
    if route.kind != "load":
        exchange.record["label"] = parse_qs(exchange.request.query).get("label", [None])[0]
    if route.removed_by and getattr(settings, route.removed_by):
        return _unknown_endpoint(exchange)
    try:
        exchange.reach(route.point)
        response = route.answer(exchange, _authenticate(exchange), table)
    except ScriptedFailureError as failure:
        response = route.failure(str(failure))
    except EarlyReplyError as early:
        response = early.response
    login = exchange.request.credentials()
    is_logged_in = login and exchange.state.catalog.login(*login)
    if route.kind == "load" and is_logged_in and not settings.fe_keeps_alive:
        response.close = True
    return response


def _transaction_call(exchange: Exchange, operation: str) -> Response:
    if exchange.state.settings.no_transactions:
        return _unknown_endpoint(exchange)
    exchange.database = exchange.request.headers.get("db", "")
    # The FE gathers a POST before it looks at it, and never says Continue.
    while exchange.request.method == "POST" and exchange.read_block():
        pass
    try:
        exchange.reach("fe_txn")
        _authenticate(exchange)
        return answer_transaction(exchange, operation)
    except ScriptedFailureError as failure:
        return transaction_result(failure.code or "FAILED", str(failure))
