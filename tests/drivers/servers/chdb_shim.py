"""A ClickHouse engine, which runs in this process, behind as much HTTP as the driver uses.

After a POST to /die, the process is killed once the next insert is stored, and before its reply.
"""

import gzip
import os
import signal
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from chdb.session import Session

OF_HTTP = {"wait_end_of_query", "query_id"}
session = Session(sys.argv[2])
session.query("USE default")
session.query("SET enable_time_time64_type = 1")
lock = threading.Lock()
is_doomed = threading.Event()


def run(sql, settings):
    """A session's settings last, so each is put back."""
    sql, _, output = sql.rpartition(" FORMAT ") if sql.startswith("SELECT") else (sql, "", "")
    try:
        for name, value in settings.items():
            session.query(f"SET {name} = '{value}'")
        result = session.query(sql, output or "TSV")
        return 200, result.bytes() if output else b""
    except RuntimeError as error:
        return 500, str(error).encode()
    finally:
        known = session.query("SELECT name FROM system.settings WHERE changed", "TSV").bytes()
        for name in settings.keys() & set(known.decode().split()):
            session.query(f"SET {name} = DEFAULT")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        sql = (gzip.decompress(body) if self.headers["Content-Encoding"] else body).decode()
        settings = {k: v for k, v in parse_qsl(urlsplit(self.path).query) if k not in OF_HTTP}
        with lock:
            if self.path == "/die":
                is_doomed.set()
            status, answer = run(sql, settings)
            if is_doomed.is_set() and sql.startswith("INSERT"):
                os.kill(os.getpid(), signal.SIGKILL)
        self.send_response(status)
        self.send_header("Content-Length", str(len(answer)))
        self.end_headers()
        self.wfile.write(answer)

    def log_message(self, *_):
        pass


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
