"""HTTP on a bare socket, so that a test decides when each byte is sent."""

import base64
import http.client
import json
import socket
from typing import NamedTuple
from urllib.parse import urlsplit


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body.decode(errors="replace"))


def as_bytes(text):
    return text if isinstance(text, bytes) else text.encode()


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


class Peer:
    """One connection. A server that closes without a reply raises ConnectionError."""

    def __init__(self, address, timeout=10):
        host, port = address.split(":")
        self.socket = socket.create_connection((host, int(port)), timeout)
        self._input = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self._input.close()
        self.socket.close()

    def send_head(self, method, path, headers=None, version="1.1"):
        """Logs in as root. A header whose value is None is left out."""
        headers = {"Authorization": basic("root:"), **(headers or {})}
        lines = [f"{name}: {value}" for name, value in headers.items() if value is not None]
        self.send("\r\n".join([f"{method} {path} HTTP/{version}", *lines, "", ""]))

    def send(self, data):
        self.socket.sendall(as_bytes(data))

    def receive(self):
        line = self._input.readline()
        if not line:
            raise ConnectionResetError
        headers = http.client.parse_headers(self._input)
        if headers["Transfer-Encoding"] != "chunked":
            body = self._input.read(int(headers["Content-Length"] or 0))
        else:
            body = b""
            while size := int(self._input.readline(), 16):
                body += self._input.read(size + 2)[:-2]
            self._input.readline()
        return Reply(int(line.split()[1]), headers, body)

    def was_closed(self):
        return self._input.read(1) == b""

    def request(self, method, path, body=b"", headers=None):
        body, headers = as_bytes(body), headers or {}
        self.send_head(method, path, {"Content-Length": len(body), **headers})
        if headers.get("Expect"):
            reply = self.receive()
            if reply.status != 100:
                return reply
        self.send(body)
        return self.receive()


def request(address, method, path, body=b"", headers=None):
    with Peer(address) as peer:
        return peer.request(method, path, body, headers)


def follow(address, method, path, body=b"", headers=None):
    while (reply := request(address, method, path, body, headers)).status == 307:
        target = urlsplit(reply.headers["Location"])
        address, path = target.netloc, f"{target.path}?{target.query}".rstrip("?")
    return reply
