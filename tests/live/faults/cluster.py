"""Reaches the cluster without the library: by the MySQL client and the user's node command."""

import os
import shlex
import subprocess
import time
from urllib.parse import urlsplit

from tests.support.processes import Failure

COMMAND_SECONDS = 300


def control(*words: str) -> list[str]:
    """Runs the node command, and returns the words that it printed."""
    command = [*shlex.split(os.environ["SRLOAD_NODE_COMMAND"]), *words]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, timeout=COMMAND_SECONDS)
    if done.returncode != 0:
        raise Failure(f"{shlex.join(command)} ended with status {done.returncode}")
    return done.stdout.split()


def sql(statements: str) -> list[dict[str, str]]:
    """Returns the rows of the one statement that has any. Every FE must be up."""
    address = os.environ["SRLOAD_URL"].split(",")[0].strip()
    command = ["mysql", "--no-defaults", "--protocol=tcp", "--batch"]
    command += ["-h", urlsplit(address if "://" in address else f"//{address}").hostname]
    command += ["-P", os.environ.get("SRLOAD_MYSQL_PORT") or "9030"]
    command += ["-u", os.environ.get("SRLOAD_USER") or "root"]
    done = subprocess.run(
        command,
        input=statements,
        env={**os.environ, "MYSQL_PWD": os.environ.get("SRLOAD_PASSWORD", "")},
        capture_output=True,
        text=True,
        timeout=COMMAND_SECONDS,
    )
    if done.returncode != 0:
        raise Failure(f"{statements}: {done.stderr}")
    lines = [line.split("\t") for line in done.stdout.splitlines()]
    return [dict(zip(lines[0], line)) for line in lines[1:]]


def open_transactions(database: str) -> list[dict[str, str]]:
    """Waits until every committed transaction is visible, and returns those that are left."""
    deadline = time.monotonic() + COMMAND_SECONDS
    while True:
        running = sql(f"SHOW PROC '/transactions/{database}/running'")
        is_publishing = any(each["TransactionStatus"] == "COMMITTED" for each in running)
        if not is_publishing or time.monotonic() > deadline:
            return running
        time.sleep(1)
