"""The first FE's MySQL port, as far as a client that creates a table needs it."""

from __future__ import annotations

import hashlib
import re
import secrets
import socket
import struct

from .catalog import User
from .errors import SqlError
from .lexer import Tokens
from .privileges import denied_on_database, denied_on_system
from .state import State

_CONNECT_WITH_DB, _PROTOCOL_41, _SECURE_CONNECTION, _PLUGIN_AUTH = 8, 1 << 9, 1 << 15, 1 << 19
_CAPABILITIES = 1 | _CONNECT_WITH_DB | _PROTOCOL_41 | _SECURE_CONNECTION | _PLUGIN_AUTH
_QUIT, _QUERY = 1, 3
_OK = b"\0\0\0\0\0\0\0"
_END = b"\xfe\0\0\0\0"


class _RefusalError(Exception):
    def __init__(self, number: int, sqlstate: str, message: str) -> None:
        self.packet = b"\xff" + struct.pack("<H", number) + f"#{sqlstate}{message}".encode()


def _analysis(number: int, sqlstate: str, detail: str) -> _RefusalError:
    return _RefusalError(number, sqlstate, f"Getting analyzing error. Detail message: {detail}.")


def _scramble(password: str, salt: bytes) -> bytes:
    """What mysql_native_password sends for a password."""
    once = hashlib.sha1(password.encode()).digest()
    mask = hashlib.sha1(salt + hashlib.sha1(once).digest()).digest()
    return bytes(a ^ b for a, b in zip(once, mask)) if password else b""


def _cell(text: str) -> bytes:
    return bytes([len(text)]) + text.encode()


class MysqlSession:
    def __init__(self, peer: socket.socket, state: State) -> None:
        self._peer, self._state = peer, state
        self._sequence = 0

    def serve(self) -> None:
        try:
            user = self._log_in()
        except _RefusalError as refusal:
            self._send(refusal.packet)
            return
        while user and (packet := self._receive())[0] != _QUIT:
            try:
                if packet[0] != _QUERY:
                    raise _RefusalError(1047, "08S01", "Unsupported command")
                with self._state.locked():
                    reply = self._answer(user, packet[1:].decode())
            except _RefusalError as refusal:
                reply = [refusal.packet]
            self._send(*reply)

    def _read(self, size: int) -> bytes:
        data = self._peer.recv(size, socket.MSG_WAITALL)
        if len(data) < size:
            raise ConnectionResetError
        return data

    def _receive(self) -> bytes:
        head = self._read(4)
        self._sequence = head[3] + 1
        return self._read(int.from_bytes(head[:3], "little"))

    def _send(self, *packets: bytes) -> None:
        for packet in packets:
            head = len(packet).to_bytes(3, "little") + bytes([self._sequence % 256])
            self._sequence += 1
            self._peer.sendall(head + packet)

    def _log_in(self) -> User | None:
        salt = secrets.token_hex(10).encode()
        low, high = _CAPABILITIES & 0xFFFF, _CAPABILITIES >> 16
        self._send(
            b"\x0a8.0.33\0"
            + struct.pack("<I8sxHBHHB10x", 1, salt[:8], low, 33, 0, high, len(salt) + 1)
            + salt[8:]
            + b"\0mysql_native_password\0"
        )
        packet = self._receive()
        name, _, rest = packet[32:].partition(b"\0")
        answer, rest = rest[1 : 1 + rest[0]], rest[1 + rest[0] :]
        database = rest.partition(b"\0")[0].decode() if packet[0] & _CONNECT_WITH_DB else ""
        with self._state.locked():
            user = self._state.catalog.users.get(name.decode())
            if user is None or answer != _scramble(user.password, salt):
                using = "YES" if answer else "NO"
                message = f"Access denied for user '{name.decode()}' (using password: {using})"
                raise _RefusalError(1045, "28000", message)
            if database and not self._sees(user, database):
                return None  # The FE hangs up without a word.
        self._send(_OK)
        return user

    def _sees(self, user: User, database: str) -> bool:
        if database not in self._state.catalog.databases:
            raise _RefusalError(5501, "3F000", f"Unknown database '{database}'")
        return user.name == "root" or any(grant[1] in (database, "*") for grant in user.grants)

    def _answer(self, user: User, sql: str) -> list[bytes]:
        try:
            tokens = Tokens(sql)
            verb = tokens.expect("SHOW BACKENDS", "USE", "CREATE TABLE")
            if verb == "SHOW BACKENDS":
                return self._backends(user)
            tokens.accept("IF NOT EXISTS")
            database = tokens.name()
            if not self._sees(user, database) and verb == "USE":
                raise _RefusalError(5203, "42000", denied_on_database("ANY", database))
            if verb == "CREATE TABLE":
                if user.name != "root" and (verb, database, "") not in user.grants:
                    raise _RefusalError(5203, "42000", denied_on_database(verb, database))
                self._state.run_sql(sql, "sql")
        except SqlError as error:
            raise _analysis(1064, "HY000", re.sub(r"^sql:\d+: ", "", str(error))) from None
        return [_OK]

    def _backends(self, user: User) -> list[bytes]:
        if user.name != "root":
            raise _RefusalError(5203, "42000", denied_on_system("OPERATE OR NODE"))
        names = b"".join(map(_cell, ("def", "", "", "", "BackendId", "")))
        column = names + struct.pack("<BHIBHB2x", 12, 33, 255, 253, 0, 0)
        rows = [_cell(str(10001 + n)) for n in range(self._state.settings.backend_count)]
        return [b"\1", column, _END, *rows, _END]
