"""An nginx of the tests' own: it runs as any user, and writes only under its prefix."""

import contextlib
import os
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

LOG = "error.log"

_FRAME = """
daemon off;
{user}
pid nginx.pid;
error_log {log} warn;
events {{}}
http {{
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    {servers}
}}
"""


def _program() -> str:
    name = os.environ.get("NGINX_PROGRAM", "nginx")
    program = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    if program is None:
        raise SystemExit(f"There is no {name}. On Debian, run: scripts/deps nginx-light")
    return program


@contextlib.contextmanager
def running(prefix: Path, servers: str, listeners: list[socket.socket]) -> Iterator[None]:
    """It inherits the listeners, as in an upgrade, so that nobody can take their ports first."""
    user = "user root;" if os.geteuid() == 0 else ""  # "nobody" could not enter the prefix.
    (prefix / "nginx.conf").write_text(_FRAME.format(user=user, log=LOG, servers=servers))
    descriptors = [listener.fileno() for listener in listeners]
    for listener in listeners:
        listener.setblocking(False)
    process = subprocess.Popen(
        [_program(), "-p", prefix, "-c", "nginx.conf", "-e", LOG],
        env={**os.environ, "NGINX": "".join(f"{descriptor};" for descriptor in descriptors)},
        pass_fds=descriptors,
    )
    try:
        for listener in listeners:
            listener.close()
        deadline = time.monotonic() + 60
        while not (prefix / "nginx.pid").exists():
            if process.poll() is not None or time.monotonic() > deadline:
                raise SystemExit("nginx did not start")
            time.sleep(0.01)
        yield
    finally:
        process.terminate()
        process.wait()
