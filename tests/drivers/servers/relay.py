"""A proxy for TCP that spoils loads by a plan, one step for each request that has the marker."""

import contextlib
import select
import socket
import threading

from tests.support.processes import LOOPBACK


class Relay:
    def __init__(self, port, marker):
        self.plan = []
        self.is_holding = threading.Event()
        self.held_request = b""
        self._target, self._marker = (LOOPBACK, port), marker
        self._listener = socket.create_server((LOOPBACK, 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def deliver_held_request(self):
        """Returns the start of its reply."""
        with socket.create_connection(self._target, 60) as server:
            server.sendall(self.held_request)
            return server.recv(1 << 16)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client = self._listener.accept()[0]
                threading.Thread(target=self._serve, args=[client], daemon=True).start()

    def _serve(self, client):
        with contextlib.suppress(OSError), client, socket.create_connection(self._target) as server:
            for side in client, server:
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            step = "pass"
            while True:
                side = select.select([client, server], [], [], 120)[0][:1]
                data = side[0].recv(1 << 16) if side else b""
                if not data:
                    return
                if side[0] is client:
                    if self._marker in data.split(b"\r\n")[0]:
                        step = self.plan.pop(0) if self.plan else "pass"
                    if callable(step):  # It runs just before the request passes.
                        step()
                        step = "pass"
                    if not self._pass_request(step, data, client, server):
                        return
                elif step in ("pass", "cut request") or data.startswith(b"HTTP/1.1 100"):
                    client.sendall(data)
                elif step == "hold reply":
                    self.is_holding.set()
                else:
                    return

    def _pass_request(self, step, data, client, server):
        if step == "hold request":
            while select.select([client], [], [], 0.3)[0] and (more := client.recv(1 << 16)):
                data += more
            self.held_request = data
            return False
        if step == "cut request" and not data.endswith(b"\r\n\r\n"):  # Within its body.
            line_end = data.rfind(b"}\n", 0, len(data) - 20)
            server.sendall(data[: line_end + 2 if line_end > 0 else -20])
            server.shutdown(socket.SHUT_WR)
            server.recv(1)
            return False
        server.sendall(data)
        return True
