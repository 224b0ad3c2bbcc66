"""The relay's plan for a database, with one step for each load's transaction."""

import contextlib
import re
import select
import socket

from .relay import Relay

_ROWS = re.compile(rb"(COPY|INSERT INTO|DELETE FROM) [\"`]t")
_EARLIER_LABEL = re.compile(rb"_\d+-p")
_END = re.compile(rb"COMMIT|PREPARE TRANSACTION|XA PREPARE")


class SqlRelay(Relay):
    """A reply is the one to a commit or a prepare. A request is cut where its rows begin."""

    def __init__(self, port):
        self.is_released = False
        super().__init__(port, _END)

    def _serve(self, client):
        with contextlib.suppress(OSError), client, socket.create_connection(self._target) as server:
            for side in client, server:
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            step = "pass"
            is_load = True
            while side := select.select([client, server], [], [], 120)[0]:
                if not (data := side[0].recv(1 << 16)):
                    return
                if side[0] is client:
                    is_load &= not _EARLIER_LABEL.search(data)
                    step = self._step_for(data) if is_load else "pass"
                    is_load |= b"COMMIT" in data
                    if step == "hold request":
                        return self._hold(data, client, server)
                    server.sendall(data[:-5] if step == "cut request" else data)
                elif step == "pass":
                    client.sendall(data)
                elif step == "hold reply":
                    self.is_holding.set()
                if step == "cut request" or (step == "cut reply" and side[0] is server):
                    return

    def _step_for(self, data):
        if not self.plan or b"READ COMMITTED" in data:
            return "pass"
        marker = _ROWS if self.plan[0] == "cut request" else _END
        return self.plan.pop(0) if marker.search(data) else "pass"

    def _hold(self, data, client, server):
        """The client finds its connection cut, and the server gets the request when told."""
        client.close()
        self.is_holding.set()
        for _ in range(6000):
            if self.is_released or select.select([server], [], [], 0.01)[0]:
                break
        server.sendall(data)
        server.recv(1 << 16)
