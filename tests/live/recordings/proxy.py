"""A proxy on loopback that stands before a cluster's FE and BEs, and writes down what passes."""

import functools
import re
import subprocess
import sys
import threading
import time

from tools.standin.listener import Listener
from tools.standin.wire import Response

from .client import Call, expects_continue
from .events import as_bytes, as_text

_LIMIT = 1 << 26
_URL_HOST = re.compile(r"(?<=http://)[^/\s]+(?=/api/)")
# Directories tell where the server was built or installed, which is nobody's business.
_DIRECTORY = re.compile(r"(?<![\w/.])(?:\.{0,2}/[\w.+-]+)+/(?=be/src/|storage/error_log)")


class Recorder:
    def __init__(self, fe, login, mysql, backend=None):
        """`mysql` is a command that reads SQL. `backend` replaces the address of any BE."""
        self.events = []
        self._fe, self._login, self._mysql, self._backend = fe, login, mysql, backend
        self._lock = threading.Lock()
        self._listeners = {}
        self.address = self._stand_before(fe)
        self._listeners["sql"] = Listener(0, self._serve_sql)
        self._listeners["sql"].up()
        self.sql_address = self._listeners["sql"].address

    def close(self):
        for listener in self._listeners.values():
            listener.close()

    def run_sql(self, text):
        ended = subprocess.run(self._mysql, input=as_bytes(text), capture_output=True)
        event = {"sql": text, "succeeded": ended.returncode == 0, "output": as_text(ended.stdout)}
        self.events.append({"at": int(time.time()), **event})
        return ended

    def _serve_sql(self, connection):
        body = b"".join(connection.read_body(connection.read_request(_LIMIT, _LIMIT)))
        ended = self.run_sql(as_text(body))
        sys.stderr.write(ended.stderr.decode(errors="replace"))
        connection.send(Response(500 if ended.returncode else 200, ended.stdout, close=True))

    def _role(self, address):
        return "fe" if address.rpartition(":")[2] == self._fe.rpartition(":")[2] else "be"

    def _stand_before(self, address):
        with self._lock:
            if address not in self._listeners:
                self._listeners[address] = Listener(0, functools.partial(self._serve, address))
                self._listeners[address].up()
            return self._listeners[address].address

    def _serve(self, address, connection):
        node = self._role(address)
        incoming = connection.read_request(_LIMIT, _LIMIT)
        headers = {n: v for n, v in incoming.headers.items() if n not in ("host", "authorization")}
        request = {"method": incoming.method, "target": incoming.target, "headers": headers}
        if login := incoming.credentials():
            request["login"] = ":".join(login)
        with Call(self._backend if node == "be" and self._backend else address, request) as call:
            reply = call.receive() if expects_continue(request) else None
            if reply is None or reply["status"] == 100:
                if reply:
                    connection.send_continue()
                reply = self._pass_body(connection, incoming, request, call)
        # The event is noted before the client hears of it, so causes come before their effects.
        self.events.append(
            {
                "at": int(time.time()),
                "node": node,
                "request": self._without_secrets(request),
                "reply": reply and self._rewritten(reply, lambda host: self._role(host).upper()),
            }
        )
        if reply and reply["status"]:
            reply = self._rewritten(reply, self._stand_before)
            passed = {n: v for n, v in reply["headers"].items() if n != "connection"}
            connection.send(Response(reply["status"], as_bytes(reply["body"]), passed, close=True))

    def _pass_body(self, connection, incoming, request, call):
        blocks = []
        try:
            for block in connection.read_body(incoming):
                blocks.append(block)
        except ConnectionError:
            request["is_cut"] = True
        request["body"] = as_text(b"".join(blocks))
        call.send(b"".join(blocks), "is_cut" not in request)
        return None if "is_cut" in request else {**call.receive(), "took_body": True}

    def _without_secrets(self, request):
        """The cluster's account becomes the stand-in's: root, with no password."""
        user, _, _ = self._login.partition(":")
        if not request.get("login", "").startswith(f"{user}:"):
            return request
        return {**request, "login": "root:" if request["login"] == self._login else "root:wrong"}

    def _rewritten(self, reply, replace_host):
        def rewrite(text):
            return _URL_HOST.sub(lambda found: replace_host(found[0]), _DIRECTORY.sub("", text))

        headers = {name: rewrite(value) for name, value in reply["headers"].items()}
        is_result = "ndjson" in headers.get("content-type", "")
        body = reply["body"] if is_result else rewrite(reply["body"])
        return {**reply, "headers": headers, "body": body}
