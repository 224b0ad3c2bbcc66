"""One request to a node: its entry in the log, its body and its scripted faults."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Mapping
from typing import Any

from .faults import Fault, next_fault
from .state import HangUpError, State
from .wire import Connection, Request, Response, encode

TRANSACTION_OPERATIONS = ("begin", "load", "prepare", "commit", "rollback")

_LOGGED_BODY_BYTES = 64 << 10


class EarlyReplyError(Exception):
    """Answer with this response at once."""

    def __init__(self, response: Response) -> None:
        self.response = response


class ScriptedFailureError(Exception):
    """Answer with this message, in the endpoint's own failure shape."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class Exchange:
    def __init__(
        self,
        state: State,
        addresses: Mapping[str, str],
        node: str,
        connection: Connection,
        request: Request,
    ) -> None:
        self.state, self.addresses, self.node = state, addresses, node
        self.connection, self.request = connection, request
        self.database = ""
        self.keep_prepare = False
        self.body_finished = False
        self._forget = False
        self._drawn: Fault | None = None
        self._blocks = connection.read_body(request)
        self._received: list[bytes] = []
        self._digest = hashlib.sha256()
        credentials = request.credentials()
        self.record: dict[str, Any] = {
            "node": node,
            "kind": "other",
            "method": request.method,
            "path": request.target,
            "headers": request.headers,
            "label": request.headers.get("label"),
            "user": credentials[0] if credentials else None,
            "connection": connection.number,
            "body_bytes": 0,
            "body_sha256": self._digest.hexdigest(),
            "body": "",
            "at_ms": int((time.monotonic() - state.started) * 1000),
            "status": None,
            "http_status": None,
            "rows": 0,
            "fault": None,
        }
        state.requests.append(self.record)

    def be_address(self, node: str) -> str:
        return self.state.settings.advertise_be or self.addresses[node]

    def transaction_operation(self) -> str:
        """Name and log the call to the transaction interface, if this is one."""
        directory, _, operation = self.request.path.rpartition("/")
        if directory != "/api/transaction" or self.request.method not in ("POST", "PUT"):
            return ""
        if operation in TRANSACTION_OPERATIONS:
            self.record["kind"] = f"txn_{operation}"
        return operation

    def read_block(self) -> bool:
        """Take the next piece of the body; return False at its end."""
        block = next(self._blocks, None)
        if block is None:
            self.body_finished = True
            return False
        self._received.append(block)
        self._digest.update(block)
        size = self.record["body_bytes"] + len(block)
        text = None
        if size < _LOGGED_BODY_BYTES:
            text = b"".join(self._received).decode(errors="replace")
        self.record.update(body_bytes=size, body_sha256=self._digest.hexdigest(), body=text)
        return True

    def read_body(self) -> bytes:
        while self.read_block():
            pass
        return self.take_received()

    def take_received(self) -> bytes:
        body = b"".join(self._received)
        self._received.clear()
        return body

    def reach(self, point: str) -> None:
        """Play the fault that is scripted for this point, or else was drawn for it."""
        with self.state.locked():
            fault = next_fault(self.state.faults, point, self.node)
            self._drawn = self._drawn or self.state.random_faults.draw(point)
        if fault is None and self._drawn and self._drawn.at == point:
            fault = self._drawn
        if fault is None:
            return
        self.record["fault"] = f"{point}:{fault.do}"
        self._forget |= fault.forget
        self.keep_prepare = fault.keep_prepare
        if fault.do == "drop":
            raise HangUpError
        if fault.do == "fail":
            raise ScriptedFailureError(fault.message, fault.code)
        if fault.do == "reply":
            body = encode(fault.body).ljust(fault.pad_to)
            close = fault.truncate or point in ("be_body", "txn_body")
            raise EarlyReplyError(
                Response(fault.status, body, dict(fault.headers), close, truncated=fault.truncate)
            )
        if fault.do == "detach":
            self.connection.cut()
        if fault.do == "hang" and fault.ms is None:
            self._hang()
        self.state.sleep((fault.ms or 0) / 1000)

    def _hang(self) -> None:
        # A node that is stuck does not abort its transaction either.
        self.keep_prepare = True
        self.forget_if_asked()
        while not self.connection.peer_left():
            self.state.sleep(0.02)
        raise HangUpError

    def forget_if_asked(self) -> None:
        if self._forget:
            self._forget = False
            with self.state.locked():
                self.state.transactions.forget(self.database, self.record["label"])
