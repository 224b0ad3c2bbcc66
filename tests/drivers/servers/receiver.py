"""Takes rows by POST, and logs each request to the file that its path names.

A row whose v is "poison" gets 422. A file NAME.plan holds a status, and perhaps a Retry-After, for
each of the next requests. A NAME that ends in "long" is answered with 2 MiB.
"""

import gzip
import json
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote_plus, urlsplit


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        text = (gzip.decompress(body) if self.headers["Content-Encoding"] else body).decode()
        log = Path(urlsplit(self.path).path[1:])
        plan = log.with_suffix(".plan")
        steps = plan.read_text().splitlines() if plan.exists() else []
        if steps:
            plan.write_text("\n".join(steps[1:]))
        status, *rest = steps[0].split() if steps else [422 if '"poison"' in text else 204]
        entry = {"status": int(status), "path": self.path, "body": text, "time": time.monotonic()}
        with log.open("ab", buffering=0) as file:
            file.write(json.dumps(entry | {"headers": dict(self.headers)}).encode() + b"\n")
        words = f"not for {self.headers['X-Api-Key']} at {unquote_plus(self.path)}"
        echo = b"" if int(status) == 204 else words.encode()
        echo += b" " * (2 << 20) if log.name.endswith("long") else b""
        self.send_response(int(status))
        for name, value in [("Content-Length", len(echo)), *(("Retry-After", n) for n in rest)]:
            self.send_header(name, str(value))
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(echo)

    def log_message(self, *_):
        pass


ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()
