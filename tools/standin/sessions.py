"""The sessions that HTTP SQL opens, which count towards an account's limit on each FE."""

from __future__ import annotations

from .settings import Settings


class Sessions:
    def __init__(self) -> None:
        # The FE and the account, by the number of the connection.
        self._open: dict[int, tuple[str, str]] = {}

    def admit(self, connection: int, node: str, user: str, settings: Settings) -> bool:
        """A connection's first statement opens its session."""
        if connection not in self._open:
            if list(self._open.values()).count((node, user)) >= settings.max_user_connections:
                return False
            self._open[connection] = node, user
        return True

    def close(self, connection: int, last_request: str, settings: Settings) -> None:
        if last_request == "sql" or not settings.leaks_sessions:
            self._open.pop(connection, None)

    def lose(self, node: str) -> None:
        self._open = {number: each for number, each in self._open.items() if each[0] != node}
