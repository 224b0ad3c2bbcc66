"""HTTP/1.1 on a socket. http.server would answer Expect and drain bodies by itself."""

from __future__ import annotations

import base64
import contextlib
import itertools
import json
import re
import select
import socket
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.client import responses

GSON_TYPE = "application/json; charset=UTF-8"

_REQUEST_LINE = re.compile(rb"([A-Z]+) ([^ ]+) HTTP/(1\.[01])\r?\n")
_BLOCK = 1 << 20
_numbers = itertools.count(1)


class MalformedError(Exception):
    """Answered with an HTML page of this status, and a close."""

    def __init__(self, status: int) -> None:
        self.status = status


@dataclass
class Request:
    method: str
    target: str
    version: str
    headers: dict[str, str]

    @property
    def path(self) -> str:
        return self.target.partition("?")[0]

    @property
    def query(self) -> str:
        return self.target.partition("?")[2]

    @property
    def length(self) -> int:
        return int(self.headers.get("content-length") or 0)

    @property
    def expects_continue(self) -> bool:
        return self.headers.get("expect", "").lower() == "100-continue"

    @property
    def keeps_alive(self) -> bool:
        return self.version == "1.1" and self.headers.get("connection", "").lower() != "close"

    def credentials(self) -> tuple[str, str] | None:
        scheme, _, encoded = self.headers.get("authorization", "").partition(" ")
        try:
            user, colon, password = base64.b64decode(encoded, validate=True).decode().partition(":")
        except ValueError:
            return None
        return (user.partition("@")[0], password) if scheme == "Basic" and colon else None


@dataclass
class Response:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)
    close: bool = False
    chunked: bool = False
    truncated: bool = False
    # The reply's own Status, for the request log.
    verdict: str = ""


def encode(text: str) -> bytes:
    """Bytes that were not UTF-8 on the way in go out as they came."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace")


def json_response(
    content: object, status: int = 200, verdict: str = "", indent: int | None = None
) -> Response:
    separators = (",", ": " if indent else ":")
    text = json.dumps(content, ensure_ascii=False, indent=indent, separators=separators)
    return Response(status, encode(text), {"Content-Type": "application/json"}, verdict=verdict)


def backend_response(content: object, verdict: str, is_typed: bool) -> Response:
    """An older BE leaves the content type to its HTTP library, whose default is HTML."""
    response = json_response(content, 200, verdict, 4)
    if not is_typed:
        response.headers["Content-Type"] = "text/html; charset=ISO-8859-1"
    return response


def gson_response(
    content: object, status: int = 200, verdict: str = "", indent: int | None = None
) -> Response:
    """The FE's JSON writer escapes what HTML would take for markup."""
    response = json_response(content, status, verdict, indent)
    response.body = re.sub(rb"['<>=&]", lambda found: b"\\u%04x" % found[0][0], response.body)
    response.headers["Content-Type"] = GSON_TYPE
    return response


def html_response(status: int, close: bool = False) -> Response:
    title = f"{status} {responses[status]}"
    page = (
        f"<HTML><HEAD>\n<TITLE>{title}</TITLE>\n</HEAD><BODY>\n<H1>{title}</H1>\n</BODY></HTML>\n"
    )
    return Response(status, page.encode(), {"Content-Type": "text/html"}, close)


class Connection:
    def __init__(self, peer: socket.socket) -> None:
        self.number = next(_numbers)
        self.socket = peer
        self.killed = False
        self.last_request = ""
        self._input = peer.makefile("rb")

    def cut(self) -> None:
        with contextlib.suppress(OSError):
            socket.socket.shutdown(self.socket, socket.SHUT_RDWR)

    def close(self) -> None:
        self._input.close()
        self.socket.close()

    def peer_left(self) -> bool:
        poller = select.poll()
        poller.register(self.socket, select.POLLRDHUP)
        return bool(poller.poll(0))

    def _line(self, limit: int) -> bytes:
        line = self._input.readline(limit + 2)
        if line.endswith(b"\n"):
            return line
        if len(line) > limit:
            raise MalformedError(400)
        raise ConnectionResetError

    def read_request(self, line_limit: int, header_limit: int) -> Request:
        start = _REQUEST_LINE.fullmatch(self._line(line_limit))
        if not start:
            raise MalformedError(400)
        headers: dict[str, str] = {}
        while line := self._line(header_limit).removesuffix(b"\n").removesuffix(b"\r"):
            header_limit -= len(line)
            name, colon, value = line.decode(errors="surrogateescape").partition(":")
            if not colon or header_limit < 0:
                raise MalformedError(400)
            headers.setdefault(name.lower(), value.lstrip(" ").rstrip(" \t"))
        if not re.fullmatch(r"[0-9]{0,18}", headers.get("content-length", "")):
            raise MalformedError(400)
        method, target, version = (part.decode(errors="surrogateescape") for part in start.groups())
        return Request(method, target, version, headers)

    def _exactly(self, size: int) -> Iterator[bytes]:
        while size:
            block = self._input.read1(min(size, _BLOCK))
            if not block:
                raise ConnectionResetError
            size -= len(block)
            yield block

    def read_body(self, request: Request) -> Iterator[bytes]:
        if request.headers.get("transfer-encoding", "").lower() != "chunked":
            yield from self._exactly(request.length)
            return
        while True:
            size = re.fullmatch(rb"([0-9a-fA-F]{1,15})([ ;].*)?\r?\n", self._line(4096))
            if not size:
                raise MalformedError(413)
            if not int(size[1], 16):
                break
            yield from self._exactly(int(size[1], 16))
            if self._line(4096).strip():
                raise MalformedError(413)
        while self._line(4096).strip():
            pass

    def discard_arrived(self) -> None:
        timeout = self.socket.gettimeout()
        self.socket.setblocking(False)
        with contextlib.suppress(OSError):
            self._input.read1(_BLOCK)
        self.socket.settimeout(timeout)

    def send_continue(self) -> None:
        self.socket.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")

    def send(self, response: Response) -> None:
        body = response.body
        headers = {"Content-Length": str(len(body))}
        if response.chunked:
            headers = {"Transfer-Encoding": "chunked"}
            body = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
        if response.close and not response.truncated:
            headers["Connection"] = "close"
        headers.update(response.headers)
        lines = [f"HTTP/1.1 {response.status} {responses.get(response.status, 'Unknown')}"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        head = encode("\r\n".join(lines) + "\r\n\r\n")
        self.socket.sendall(head + (body[: len(body) // 2] if response.truncated else body))
