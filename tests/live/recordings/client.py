"""One HTTP request on a connection of its own, a step at a time."""

import base64
import http.client
import socket
import struct

from .events import as_bytes, as_text

# A load that creates partitions can take this long on a small machine.
_TIMEOUT_SECONDS = 120
_KEPT_HEADERS = ("location", "content-type", "www-authenticate", "connection")


class Call:
    def __init__(self, address, request):
        """`request` has a method, a target, headers, and perhaps a login."""
        host, _, port = address.rpartition(":")
        self._socket = socket.create_connection((host, int(port)), _TIMEOUT_SECONDS)
        # A reset leaves no port in TIME_WAIT, of which a replay would leave thousands.
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self._input = self._socket.makefile("rb")
        self._is_chunked = request["headers"].get("transfer-encoding") == "chunked"
        headers = {"host": address, **request["headers"]}
        if "login" in request:
            headers["authorization"] = "Basic " + as_text(
                base64.b64encode(as_bytes(request["login"]))
            )
        lines = [f"{request['method']} {request['target']} HTTP/1.1"]
        lines += [f"{name}: {value}" for name, value in headers.items()]
        self._socket.sendall(as_bytes("\r\n".join([*lines, "", ""])))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._input.close()
        self._socket.close()

    def send(self, body, is_complete=True):
        if self._is_chunked:
            body = b"%x\r\n%b\r\n" % (len(body), body) if body else b""
            body += b"0\r\n\r\n" if is_complete else b""
        self._socket.sendall(body)

    def receive(self):
        """A connection that closes without a reply gives the status 0."""
        try:
            line = self._input.readline()
        except ConnectionError:
            line = b""
        if not line:
            return {"status": 0, "headers": {}, "body": ""}
        headers = http.client.parse_headers(self._input)
        if headers["transfer-encoding"] == "chunked":
            body = b""
            while size := int(self._input.readline().strip() or b"0", 16):
                body += self._input.read(size + 2)[:-2]
        else:
            body = self._input.read(int(headers["content-length"] or 0))
        kept = {n: as_text(headers[n].encode("latin-1")) for n in _KEPT_HEADERS if n in headers}
        return {"status": int(line.split()[1]), "headers": kept, "body": as_text(body)}


def expects_continue(request):
    return request["headers"].get("expect", "").lower() == "100-continue"


def exchange(address, request):
    """Return the reply, or None if the request is one that its client broke off."""
    with Call(address, request) as call:
        if expects_continue(request) and (reply := call.receive())["status"] != 100:
            return reply
        call.send(as_bytes(request.get("body", "")), not request.get("is_cut"))
        if request.get("is_cut"):
            return None
        return {**call.receive(), "took_body": True}
