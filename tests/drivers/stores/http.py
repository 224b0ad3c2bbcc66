"""The tests' own receiver, behind nginx."""

import json
import socket
import sys
from pathlib import Path

from tests.integration.proxy import nginx
from tests.support.processes import LOOPBACK, free_ports

from .console import Console
from .store import is_listening, parse

_SERVER = """
    server {{
        listen 127.0.0.1:{port};
        client_max_body_size 200k;
        location / {{ proxy_pass http://127.0.0.1:{receiver}; proxy_next_upstream off; }}
    }}
"""


class Http(Console):
    destination = "http"
    has_server = True
    own_tests = ("test_http",)
    load_marker = b"POST"

    def __init__(self, stage):
        super().__init__(stage)
        self._stage = stage
        listener = socket.create_server((LOOPBACK, 0))
        self.load_port = listener.getsockname()[1]
        (self._port,) = free_ports(1)
        servers = _SERVER.format(port=self.load_port, receiver=self._port)
        stage.enter_context(nginx.running(stage.directory, servers, [listener]))
        self.restart()

    def bad_row(self, key):
        return {"id": key, "v": "poison"}

    def plan(self, table, *steps):
        (self._directory / f"{table}.plan").write_text("\n".join(map(str, steps)))

    def requests(self, table):
        return [json.loads(line) for line in (self._directory / table).read_bytes().splitlines()]

    def kill(self):
        self._stage.kill(self._process)

    def restart(self):
        program = Path(__file__).parents[1] / "servers/receiver.py"
        self._process = self._stage.start("receiver", [sys.executable, program, self._port])
        self._stage.wait_for("the receiver", lambda: is_listening(self._port), 60)

    def _place_of(self, table):
        return {"url": f"http://{LOOPBACK}:{self.load_port}/{table}", "body": "lines"}

    def _rows_of(self, table):
        taken = [each["body"] for each in self.requests(table) if each["status"] // 100 == 2]
        values = [parse(line) for body in taken for line in body.split("\n") if line]
        return [row for value in values for row in (value if isinstance(value, list) else [value])]
