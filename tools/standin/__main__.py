"""The command line: python3 -m tools.standin."""

from __future__ import annotations

import argparse
import contextlib
import gc
import json
import os
import signal
import sqlite3
import ssl
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

from .cluster import MYSQL_OFFSET, Cluster
from .control import Control
from .errors import ControlError, SqlError
from .settings import Settings
from .store import Store

_CONTROL_OFFSET = 20


def _parse_arguments(words: list[str]) -> tuple[argparse.Namespace, list[str]]:
    parser = argparse.ArgumentParser(
        prog="python3 -m tools.standin",
        description="A stand-in StarRocks cluster on 127.0.0.1. See docs/standin.md.",
        epilog="After --, a command to run against the cluster; its status is passed on.",
    )
    add = parser.add_argument
    add("--sql", action="append", default=[], metavar="FILE", help="tables and users to create")
    add("--port", type=int, default=8030, metavar="N", help="the first FE's; 0 picks free ports")
    add("--store", default=":memory:", metavar="FILE", help="SQLite file for rows, emptied first")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="change a setting")
    add("--tls-cert", metavar="FILE", help="also serve fe1 and be1 over TLS")
    add("--tls-key", metavar="FILE")
    split = words.index("--") if "--" in words else len(words)
    arguments = parser.parse_args(words[:split])
    if bool(arguments.tls_cert) != bool(arguments.tls_key):
        parser.error("--tls-cert and --tls-key go together")
    if not 0 <= arguments.port <= 65535 - MYSQL_OFFSET:
        parser.error("--port is out of range")
    if split == len(words) - 1:
        parser.error("a command must follow --")
    return arguments, words[split + 1 :]


def _settings(assignments: list[str]) -> Settings:
    changes = {}
    for assignment in assignments:
        name, _, text = assignment.partition("=")
        is_text = isinstance(getattr(Settings, name, ""), str)
        try:
            changes[name] = text if is_text else json.loads(text)
        except ValueError:
            raise ControlError(f"--set {assignment}: expected a number, true or false") from None
    return Settings().changed(changes)


def _read_script(path: str) -> tuple[str, str]:
    try:
        return path, Path(path).read_text(encoding="utf-8")
    except UnicodeDecodeError:
        raise SqlError(f"{path} is not UTF-8") from None


def _start(arguments: argparse.Namespace) -> Cluster:
    tls = None
    if arguments.tls_cert:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(arguments.tls_cert, arguments.tls_key)
    scripts = [_read_script(path) for path in arguments.sql]
    settings = _settings(arguments.set)
    return Cluster(scripts, arguments.port, Store(arguments.store), settings, tls)


def _run(command: list[str], addresses: dict[str, str]) -> int:
    variables = {f"STANDIN_{name.upper()}": address for name, address in addresses.items()}
    variables["STANDIN_URL"] = f"{addresses['fe1']},{addresses['fe2']}"
    # A background job, or nohup, would hand these down as ignored, and tests send them.
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    with subprocess.Popen(command, env={**os.environ, **variables}) as child:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda received, _: child.send_signal(received))
        status = child.wait()
    return status if status >= 0 else 128 - status


def _serve_until_stopped(cluster: Cluster, addresses: dict[str, str]) -> int:
    tables = cluster.state.catalog.all_tables()
    example = f"{quote(tables[0].database)}/{quote(tables[0].name)}" if tables else "DB/TABLE"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt):
        print("A stand-in StarRocks cluster is running. Ctrl-C stops it.")
        for name, address in addresses.items():
            print(f"  {name:8}{address}")
        print("Tables:", ", ".join(f"{t.database}.{t.name}" for t in tables) or "none; see --sql")
        print("Load a file:")
        print("  curl --location-trusted -u root: -H 'Expect: 100-continue' \\")
        print("    -H 'column_separator: ,' -T rows.csv \\")
        print(f"    http://{addresses['fe1']}/api/{example}/_stream_load", flush=True)
        while True:
            signal.pause()
    return 0


def main() -> int:
    arguments, command = _parse_arguments(sys.argv[1:])
    # A large load makes millions of tuples and no cycles; frequent collection doubles its time.
    gc.set_threshold(200_000, 50, 100)
    try:
        with contextlib.closing(_start(arguments)) as cluster:
            control = Control(cluster, arguments.port and arguments.port + _CONTROL_OFFSET)
            addresses = {**cluster.addresses, "control": control.listener.address}
            return _run(command, addresses) if command else _serve_until_stopped(cluster, addresses)
    except (OSError, SqlError, ControlError, sqlite3.Error) as error:
        print(f"standin: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
