"""A loopback port that can go down and come back."""

from __future__ import annotations

import contextlib
import socket
import ssl
import threading
from collections.abc import Callable

from .wire import Connection

HOST = "127.0.0.1"


def _bound(port: int) -> socket.socket:
    server = socket.socket()
    server.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        server.bind((HOST, port))
    except OSError as error:
        server.close()
        raise OSError(f"cannot listen on {HOST}:{port}: {error.strerror}; try --port 0") from None
    return server


class Listener:
    def __init__(
        self, port: int, serve: Callable[[Connection], None], tls: ssl.SSLContext | None = None
    ) -> None:
        self._serve, self._tls = serve, tls
        self._socket = _bound(port)
        self._port: int = self._socket.getsockname()[1]
        self._acceptor: threading.Thread | None = None
        self._connections: set[Connection] = set()
        self.address = f"{HOST}:{self._port}"

    def up(self) -> None:
        if self._acceptor is None:
            self._socket.listen(512)
            self._acceptor = threading.Thread(target=self._accept, daemon=True)
            self._acceptor.start()

    def down(self) -> None:
        if self._acceptor is not None:
            self._socket.shutdown(socket.SHUT_RDWR)
            self._acceptor.join()
            self._acceptor = None
            # A bound socket that does not listen refuses connections and keeps the port ours.
            stopped, self._socket = self._socket, _bound(self._port)
            stopped.close()
        self.cut_connections()

    def cut_connections(self) -> None:
        for connection in self._connections.copy():
            connection.killed = True
            connection.cut()

    def close(self) -> None:
        self.down()
        self._socket.close()

    def _accept(self) -> None:
        while True:
            try:
                peer, _ = self._socket.accept()
            except OSError:
                return
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if self._tls:
                # The first read shakes hands, in the connection's own thread.
                try:
                    peer = self._tls.wrap_socket(peer, True, do_handshake_on_connect=False)
                except OSError:
                    continue
            connection = Connection(peer)
            self._connections.add(connection)
            threading.Thread(target=self._run, args=(connection,), daemon=True).start()

    def _run(self, connection: Connection) -> None:
        with contextlib.closing(connection), contextlib.suppress(OSError):
            try:
                self._serve(connection)
            finally:
                self._connections.discard(connection)
