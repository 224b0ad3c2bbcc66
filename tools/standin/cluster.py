"""Two FEs and two BEs, and the life of a connection to one of them."""

from __future__ import annotations

import contextlib
import functools
import socket
import ssl
import threading
import time
from collections.abc import Sequence

from .backend import handle_backend
from .exchange import EarlyReplyError, Exchange
from .faults import BE_NODES, FE_NODES
from .frontend import handle_frontend
from .listener import Listener
from .mysql_port import MysqlSession
from .settings import Settings
from .state import HangUpError, State
from .store import Store
from .wire import Connection, MalformedError, Response, html_response

# The longest request line, and the most header bytes.
_FE_LIMITS = (4096, 32768)
_BE_LIMITS = (1 << 26, 1 << 26)
_PORT_OFFSETS = {"fe1": 0, "fe2": 1, "be1": 10, "be2": 11}
MYSQL_OFFSET = 1000
_TLS_NODES = {"fe_tls": "fe1", "be_tls": "be1"}


class Cluster:
    def __init__(
        self,
        scripts: Sequence[tuple[str, str]],
        port: int,
        store: Store,
        settings: Settings,
        tls: ssl.SSLContext | None = None,
    ) -> None:
        """Each script is the name of a SQL file and its text."""
        self._scripts, self._store, self._settings = scripts, store, settings
        self.lock = threading.RLock()
        self.state = self._fresh_state()
        self._listeners: dict[str, list[Listener]] = {node: [] for node in _PORT_OFFSETS}
        self.addresses: dict[str, str] = {}
        for node, offset in _PORT_OFFSETS.items():
            self._listen(node, node, port and port + offset, None)
        for name, node in _TLS_NODES.items() if tls else ():
            self._listen(name, node, port and port + _PORT_OFFSETS[node] + 2, tls)
        mysql = Listener(port and port + MYSQL_OFFSET, self._serve_mysql)
        self._listeners["fe1"].append(mysql)
        self.addresses["mysql"] = mysql.address
        self.switch(dict.fromkeys(self._listeners, True))

    def _serve_mysql(self, connection: Connection) -> None:
        with contextlib.suppress(HangUpError):
            MysqlSession(connection.socket, self.state).serve()

    def _listen(self, name: str, node: str, port: int, tls: ssl.SSLContext | None) -> None:
        listener = Listener(port, functools.partial(self._serve, node), tls)
        self._listeners[node].append(listener)
        self.addresses[name] = listener.address

    def _fresh_state(self) -> State:
        self._store.clear()
        state = State(self._store, self.lock, self._settings)
        for origin, text in self._scripts:
            state.run_sql(text, origin)
        return state

    def reset(self) -> None:
        with self.lock:
            self.state.retired.set()
            for connection in self.state.serving.copy():
                connection.cut()
            self.state = self._fresh_state()
        self.switch(dict.fromkeys(self._listeners, True))

    def close(self) -> None:
        with self.lock:
            self.state.retired.set()
            self._store.close()
        for listeners in self._listeners.values():
            for listener in listeners:
                listener.close()

    def switch(self, up: dict[str, bool]) -> None:
        """Bring nodes up or down. A live FE takes over from a leader that is down."""
        state = self.state
        with state.locked():
            for node, alive in up.items():
                if alive:
                    state.down.pop(node, None)
                else:
                    state.down.setdefault(node, time.monotonic())
                    state.open_transactions.lose(node)
                    state.sessions.lose(node)
                for listener in self._listeners[node]:
                    (listener.up if alive else listener.down)()
            if state.leader in state.down:
                state.lose_leaders_memory()
                state.elect(next((fe for fe in FE_NODES if fe not in state.down), state.leader))

    def _serve(self, node: str, connection: Connection) -> None:
        try:
            while self._answer_one(node, connection):
                pass
        except MalformedError as error:
            connection.send(html_response(error.status, close=True))
        except HangUpError:
            pass
        finally:
            with self.lock:
                state = self.state
                state.sessions.close(connection.number, connection.last_request, state.settings)

    def _answer_one(self, node: str, connection: Connection) -> bool:
        """Return whether the connection stays open."""
        request = connection.read_request(*(_BE_LIMITS if node in BE_NODES else _FE_LIMITS))
        with self.lock:
            exchange = Exchange(self.state, self.addresses, node, connection, request)
            exchange.state.serving.add(connection)
        try:
            response = _respond(exchange)
        finally:
            exchange.state.serving.discard(connection)
            connection.last_request = exchange.record["kind"]
        response.close |= not request.keeps_alive
        exchange.record.update(
            status=response.verdict or response.status, http_status=response.status
        )
        # A BE drops what has come of an unwanted body, and reads the rest as the next request.
        if node in BE_NODES and request.length and not exchange.record["body_bytes"]:
            connection.discard_arrived()
        connection.send(response)
        # An FE discards the whole of a body that it did not want.
        if node in FE_NODES and not exchange.body_finished:
            if response.close:
                # Closed for the client, but still counting what it should not have sent.
                socket.socket.shutdown(connection.socket, socket.SHUT_WR)
                connection.socket.settimeout(2)
            exchange.read_body()
        return not response.close


def _respond(exchange: Exchange) -> Response:
    try:
        return (handle_backend if exchange.node in BE_NODES else handle_frontend)(exchange)
    except EarlyReplyError as early:
        return early.response
    finally:
        # Before the client hears anything, so that it cannot race the eviction.
        exchange.forget_if_asked()
