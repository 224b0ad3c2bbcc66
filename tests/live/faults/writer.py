"""A host that appends numbered rows until SIGTERM: writer.py MODE TABLE DIRECTORY.

It keeps its position in DIRECTORY, and appends all that it is told to DIRECTORY/log.jsonl.
"""

import json
import os
import random
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

from . import rows
from .library import ERR_IN_DOUBT, ERR_LOAD, ERR_TIMEOUT, Sink, SinkError

WAIT_MS = 3000
RESOLVE_WAIT_MS = 20000
PAUSE_MAX_SECONDS = 1.5
BATCHES_PER_CHECKPOINT = 2


class Host:
    def __init__(self, mode: str, table: str, directory: Path) -> None:
        self.is_ending = False
        signal.signal(signal.SIGTERM, lambda *_: setattr(self, "is_ending", True))
        self.directory = directory
        self.has_primary_key = table.endswith("primary")
        self.log_file = (directory / "log.jsonl").open("ab", buffering=0)
        options = {
            "plain": {},
            "spool": {"spool_dir": str(directory / "spool")},
            "transactional": {"transactional": "true"},
        }[mode]
        while True:
            try:
                self.sink = Sink(table=table, **options)
                break
            except SinkError as error:
                self.log("open_failed", cause=error.cause, message=str(error))
                time.sleep(1)
        self.log("opened")
        self.log_events()

    def log(self, kind: str, **details: object) -> None:
        self.log_file.write(
            json.dumps({"time": time.time(), "kind": kind, **details}).encode() + b"\n"
        )

    def log_events(self) -> None:
        for event in self.sink.events():
            self.log(numbers=[json.loads(row)["number"] for row in event.pop("rows")], **event)

    def flush(self) -> bool:
        """Returns whether no row is pending. Rows that failed are in the events."""
        try:
            self.sink.call("flush", WAIT_MS)
        except SinkError as error:
            if error.status in (ERR_LOAD, ERR_IN_DOUBT):
                self.sink.call("acknowledge")
            elif error.status != ERR_TIMEOUT:
                raise
            return False
        finally:
            self.log_events()
        return True

    def repeat(self, call: Callable, *arguments: object) -> object:
        """Makes the call again for as long as it times out."""
        while True:
            try:
                return call(*arguments)
            except SinkError as error:
                if error.status != ERR_TIMEOUT:
                    raise
                self.log("timeout", cause=error.cause, message=str(error))
            finally:
                self.log_events()

    def close(self, count: int) -> None:
        self.sink.call("close", RESOLVE_WAIT_MS)
        self.log_events()
        self.log("closed", count=count)


def pause() -> None:
    time.sleep(random.uniform(0, PAUSE_MAX_SECONDS))


def write_stream(host: Host) -> None:
    """Never appends a row twice, so only the spool can save it from a kill."""
    position = os.open(host.directory / "position", os.O_RDWR | os.O_CREAT)
    number = 0
    if stored := os.read(position, 20):
        # The kill may have come during this row's append.
        host.log("interrupted", numbers=[int(stored)])
        number = int(stored) + 1
    while not host.is_ending:
        for _ in range(rows.BATCH_ROWS):
            os.pwrite(position, b"%20d" % number, 0)
            host.sink.append(rows.encode(number))
            number += 1
        os.pwrite(position, b"%20d" % number, 0)
        if host.flush():
            host.log("caught_up")
        pause()
    while not host.flush():
        pass
    host.close(number)


def commit(host: Host, call: str, start: int, end: int, handle: str) -> int:
    """Ends the checkpoint of the rows from `start` to `end`, and returns where to go on."""
    try:
        host.repeat(host.sink.call, call, handle.encode(), RESOLVE_WAIT_MS)
    except SinkError as error:
        details = {"cause": error.cause, "message": str(error)}
        if error.cause == "aborted":
            host.log("replayed", **details)
            host.repeat(host.sink.call, "rollback", handle.encode(), RESOLVE_WAIT_MS)
            end = start
        elif error.cause == "partly_committed" and host.has_primary_key:
            host.log("replayed", **details)
            end = start
        elif error.cause == "partly_committed":
            host.log("incomplete", numbers=list(range(start, end)), **details)
        elif error.status == ERR_IN_DOUBT:
            host.log("in_doubt", numbers=list(range(start, end)), **details)
        else:
            raise
        host.sink.call("acknowledge")
    else:
        if call == "commit" and end > start:
            host.log("caught_up")
    return end


def checkpoint(host: Host, start: int, end: int) -> int:
    handle = host.repeat(host.sink.prepare, WAIT_MS)
    draft = host.directory / "checkpoint.new"
    draft.write_text(json.dumps([start, end, handle]))
    draft.replace(host.directory / "checkpoint")
    return commit(host, "commit", start, end, handle)


def write_checkpoints(host: Host) -> None:
    """Follows docs/transactions.md."""
    stored = host.directory / "checkpoint"
    start = commit(host, "recover", *json.loads(stored.read_text())) if stored.exists() else 0
    checkpoint(host, start, start)
    while not host.is_ending:
        end = start + BATCHES_PER_CHECKPOINT * rows.BATCH_ROWS
        for number in range(start, end):
            host.sink.append(rows.encode(number))
            if (number + 1) % rows.BATCH_ROWS == 0:
                host.flush()
                pause()
        start = checkpoint(host, start, end)
    checkpoint(host, start, start)
    host.close(start)


if __name__ == "__main__":
    mode, table, directory = sys.argv[1:]
    write = write_checkpoints if mode == "transactional" else write_stream
    write(Host(mode, table, Path(directory)))
