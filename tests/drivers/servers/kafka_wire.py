"""The little of Kafka's protocol that the tests speak: to manage topics, and to spoil loads."""

import contextlib
import select
import socket
import struct

from tests.support.processes import LOOPBACK

from .relay import Relay

PRODUCE, LIST_OFFSETS, CREATE_TOPICS, DELETE_TOPICS, END_TRANSACTION = 0, 2, 19, 20, 26
CREATE_ACLS = 30
TOPIC, TRANSACTIONAL_ID = 2, 5
READ, WRITE, DESCRIBE = 3, 4, 8
_TIMEOUT = struct.pack(">i", 60_000)


def _text(text):
    return struct.pack(">h", len(text)) + text.encode()


def _array(items):
    return struct.pack(">i", len(items)) + b"".join(items)


def _read_frame(side):
    """With its size; or empty at the end."""
    head = side.recv(4, socket.MSG_WAITALL)
    return head and head + side.recv(int.from_bytes(head), socket.MSG_WAITALL)


def _call(port, kind, version, body):
    """Returns what follows the reply's throttle time."""
    request = struct.pack(">hhi", kind, version, 1) + _text("tests") + body
    with socket.create_connection((LOOPBACK, port)) as broker:
        broker.setsockopt(socket.SOL_SOCKET, socket.SO_RCVTIMEO, struct.pack("ll", 90, 0))
        broker.sendall(len(request).to_bytes(4) + request)
        return _read_frame(broker)[12:]


def _check(reply, place):
    if reply[place : place + 2] != b"\0\0":
        raise OSError(f"the broker answered {reply!r}")


def create_topic(port, name, partitions, settings):
    pairs = _array([_text(key) + _text(str(value)) for key, value in settings.items()])
    topic = _text(name) + struct.pack(">ih", partitions, 1) + _array([]) + pairs
    _check(_call(port, CREATE_TOPICS, 2, _array([topic]) + _TIMEOUT + b"\0"), 6 + len(name))


def delete_topic(port, name):
    _check(_call(port, DELETE_TOPICS, 1, _array([_text(name)]) + _TIMEOUT), 6 + len(name))


def allow(port, user, operation, kind, prefix):
    rule = bytes([kind]) + _text(prefix) + b"\4" + _text(f"User:{user}") + _text("*")
    _check(_call(port, CREATE_ACLS, 1, _array([rule + bytes([operation, 3])])), 4)


def end_offsets(port, name, partitions, is_committed):
    """Of each partition; or None while one has no leader."""
    topic = _text(name) + _array([struct.pack(">iq", each, -1) for each in range(partitions)])
    reply = _call(port, LIST_OFFSETS, 2, struct.pack(">i?", -1, is_committed) + _array([topic]))
    answers = sorted(struct.iter_unpack(">ihqq", reply[10 + len(name) :]))
    is_whole = len(answers) == partitions and not any(error for _, error, _, _ in answers)
    return [offset for *_, offset in answers] if is_whole else None


class KafkaRelay(Relay):
    """A step of the plan is for a request that stores rows: outside a transaction any that has
    some, and else the commit of a load. The broker names this port, so one relay serves all tests.
    """

    def __init__(self, port):
        super().__init__(port, b'"committed":true')
        self.reset()

    def reset(self):
        self.plan.clear()
        self.is_holding.clear()
        self._is_commit_next = False
        return self

    def close(self):
        self.reset()

    def _choose_step(self, request):
        kind, version, _, name_size = struct.unpack_from(">hhih", request, 4)
        no_id = b"\0\0" if version >= 9 else b"\xff\xff"
        is_in_transaction = not request.startswith(no_id, 14 + name_size)
        stores_rows = kind == PRODUCE and not is_in_transaction
        if kind == END_TRANSACTION:
            stores_rows, self._is_commit_next = self._is_commit_next, False
        self._is_commit_next |= kind == PRODUCE and self._marker in request
        return self.plan.pop(0) if stores_rows and self.plan else "pass"

    def _serve(self, client):
        with contextlib.suppress(OSError), client, socket.create_connection(self._target) as server:
            for side in client, server:
                side.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            steps = {}  # By a request's number.
            is_mute = False
            while (ready := select.select([client, server], [], [], 120)[0]) and (
                frame := _read_frame(ready[0])
            ):
                if is_mute:
                    continue
                is_request = ready[0] is client
                if is_request:
                    steps[frame[8:12]] = self._choose_step(frame)
                step = steps[frame[8:12]] if is_request else steps.pop(frame[4:8])
                if step == "pass" or is_request != step.endswith("request"):
                    (server if is_request else client).sendall(frame)
                elif step.startswith("hold"):
                    self.held_request, is_mute = frame, True
                    self.is_holding.set()
                else:
                    server.sendall(frame[:-5] if is_request else b"")
                    return
