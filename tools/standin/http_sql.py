"""The FE's HTTP SQL endpoint."""

from __future__ import annotations

import json
import re

from . import schema_views
from .catalog import User
from .errors import AnalysisError, LoadError, SqlError
from .exchange import Exchange
from .expressions import Row
from .lexer import Tokens
from .privileges import denied_on_table
from .query import Select
from .render import as_json
from .settings import find_zone
from .show import VARIABLE_COLUMNS, Show, variables
from .sqltypes import SqlType
from .views import answer_from_view, read_view

_REFUSED = ["CREATE", "DROP", "ALTER", "TRUNCATE", "INSERT", "UPDATE", "DELETE", "SET", "USE"]
_REFUSED += ["GRANT", "REVOKE", "ADMIN", "LOAD", "BEGIN", "COMMIT", "PAUSE", "RESUME", "STOP"]

_FILTERED_SHOW = re.compile(r"^SHOW\s+(GLOBAL\s+)?VARIABLES\s+WHERE\b", re.IGNORECASE)
_VARIABLES = ("information_schema", "global_variables")


class RefusedError(Exception):
    def __init__(self, status: int, message: str) -> None:
        self.status, self.message = status, message


def _line(content: object) -> str:
    return json.dumps(content, ensure_ascii=False, separators=(",", ":")) + "\n"


def _statistics(scanned: int, returned: int) -> dict[str, int]:
    return {"scanRows": scanned, "scanBytes": 0, "returnRows": returned}


def answer_sql(exchange: Exchange, user: User) -> str:
    body = exchange.read_body().decode(errors="replace")
    known = ("", "information_schema", *exchange.state.catalog.databases)
    if exchange.database not in known:
        raise RefusedError(403, "set catalog or db failed")
    try:
        request = json.loads(body)
        query = (request.get("query") or "").strip()
    except (ValueError, AttributeError):
        raise RefusedError(400, f"malformed json [ {body} ]") from None
    if not query:
        raise RefusedError(400, '"query can not be empty"')
    # The FE turns this form into a query, which a BE runs and which answers like one.
    tokens = Tokens(_FILTERED_SHOW.sub(f"SELECT * FROM {'.'.join(_VARIABLES)} WHERE", query))
    if tokens.accept(*_REFUSED):
        raise RefusedError(
            500, "http query only support SELECT, SHOW, EXPLAIN, DESC, KILL statement"
        )
    _open_session(exchange, user)
    try:
        if tokens.at("SELECT"):
            text = _select(exchange, user, tokens)
            if request.get("disablePrintConnectionId"):
                return text
            return _line({"connectionId": exchange.connection.number}) + text
        return _show(exchange, user, tokens)
    except (SqlError, LoadError) as error:
        raise RefusedError(500, str(error)) from None


def _open_session(exchange: Exchange, user: User) -> None:
    state = exchange.state
    with state.locked():
        settings = state.settings
        if not state.sessions.admit(exchange.connection.number, exchange.node, user.name, settings):
            raise RefusedError(
                500,
                f"Reach user-level(qualifiedUser: {user.name}) connection limit,"
                f" currentUserMaxConn={settings.max_user_connections}",
            )


def _finish(tokens: Tokens) -> None:
    if tokens.accept(";") and tokens.peek().kind != "end":
        raise RefusedError(400, "http query does not support execute multiple query")
    tokens.expect_end()


def _qualified(exchange: Exchange, source: list[str]) -> tuple[str, str]:
    return source[-2] if len(source) > 1 else exchange.database, source[-1]


def _read(
    exchange: Exchange, user: User, select: Select
) -> tuple[list[tuple[str, SqlType]], list[Row]]:
    state = exchange.state
    if not select.source:
        select.bind([])
        return [], [()]
    database, name = _qualified(exchange, select.source)
    if (database.lower(), name.lower()) == ("information_schema", "columns"):
        fields = schema_views.INFORMATION_COLUMNS
        select.bind([field for field, _ in fields])
        tables = filter(user.sees, state.catalog.all_tables())
        return fields, [r for t in tables for r in schema_views.information_rows(t, state.settings)]
    if (database, name) == _VARIABLES:
        select.bind([field for field, _ in VARIABLE_COLUMNS])
        return VARIABLE_COLUMNS, variables(state.settings)
    found = state.catalog.find_view(database, name) if select.reads_view else None
    table, view = found or (state.catalog.table(database, name), None)
    if not user.may("SELECT", database, table.name):
        raise SqlError(denied_on_table("SELECT", table.name))
    if view:
        select.bind([column.name for column in view.columns])
        return [(c.name, c.type) for c in view.columns], read_view(table, view, state.store)
    needed = select.bind([column.name for column in table.columns])
    if unknown := needed - {column.name.lower() for column in table.columns}:
        raise AnalysisError(f"Column '{min(unknown)}' cannot be resolved")
    needed = answer_from_view(select, table)
    columns = [column for column in table.full_schema if column.name.lower() in needed]
    return [(column.name, column.type) for column in columns], state.store.scan(table, columns)


def _select(exchange: Exchange, user: User, tokens: Tokens) -> str:
    select = Select(tokens)
    _finish(tokens)
    with exchange.state.locked():
        fields, scanned = _read(exchange, user, select)
    outputs, rows = select.run(fields, scanned, find_zone(exchange.state.settings.time_zone))
    types = [kind for _, kind in outputs]
    lines = [_line({"meta": [{"name": name, "type": str(kind)} for name, kind in outputs]})]
    lines += ['{"data":[' + ",".join(map(as_json, row, types)) + "]}\n" for row in rows]
    lines.append(_line({"statistics": _statistics(len(scanned), len(rows))}))
    return "".join(lines)


def _show(exchange: Exchange, user: User, tokens: Tokens) -> str:
    """Unlike SELECT, these answer with one object whose rows are objects."""
    with exchange.state.locked():
        # A follower would forward this to the leader, which it cannot do over HTTP.
        if tokens.at("SHOW FRONTENDS") and exchange.node != exchange.state.leader:
            raise RefusedError(503, "non-master FE can not read!")
        widths, rows = Show(tokens, exchange.state, user, exchange.database, exchange.node).run()
    _finish(tokens)
    return _line(
        {
            "meta": [{"name": name, "type": f"varchar({size})"} for name, size in widths.items()],
            "data": [dict(zip(widths, row)) for row in rows],
            "statistics": _statistics(0, len(rows)),
        }
    ).rstrip()
