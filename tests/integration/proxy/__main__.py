"""Runs a command while nginx fronts the stand-in: python3 -m tests.integration.proxy COMMAND ARG...

The command gets PROXY_NAME as host:port for each of the servers, and PROXY_CERTIFICATES.
"""

import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

from . import certificates, configuration, nginx


def main(command: list[str]) -> int:
    listeners = {name: socket.create_server(("127.0.0.1", 0)) for name in configuration.SERVERS}
    addresses = {name: "{}:{}".format(*sock.getsockname()) for name, sock in listeners.items()}
    with tempfile.TemporaryDirectory(prefix="srload-nginx-") as directory:
        prefix = Path(directory)
        certificates.write_all(prefix)
        servers = configuration.all_servers(addresses, prefix)
        variables = {f"PROXY_{name}": address for name, address in addresses.items()}
        with nginx.running(prefix, servers, list(listeners.values())):
            environment = {**os.environ, **variables, "PROXY_CERTIFICATES": directory}
            status = subprocess.call(command, env=environment)
        if status != 0:
            print("nginx logged:", (prefix / nginx.LOG).read_text(), sep="\n", file=sys.stderr)
        return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
