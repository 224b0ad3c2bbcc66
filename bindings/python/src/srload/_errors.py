"""One exception class for each of the library's statuses."""

from __future__ import annotations

import builtins
from typing import Any


class Error(Exception):
    """The base of all of srload's exceptions."""

    cause: str
    """A stable word for programs, such as "out_of_range"."""
    column: str | None
    """The column or key at fault."""
    taken: int = 0
    """From `extend`: how many rows it took before it stopped. They stay appended."""
    row: Any = None
    """From `extend`: the row that it read from an iterable and did not take."""
    rest: Any = None
    """From `extend` of an Arrow stream: the rows neither taken nor refused, for `extend`."""

    def __init__(self, message: str, cause: str = "", column: str | None = None) -> None:
        super().__init__(message)
        self.cause = cause
        self.column = column

    def __reduce__(self) -> tuple[Any, ...]:
        # A row that was refused may well be one that cannot be pickled.
        return type(self), self.args, {k: v for k, v in vars(self).items() if k != "row"}


class UsageError(Error, ValueError):
    """A bad argument, option, or order of calls."""


class RowError(Error, ValueError):
    """This row was refused; the sink is unharmed."""


class FullError(Error):
    """There was no room within append_timeout_ms; the row was not taken."""


class TimeoutError(Error, builtins.TimeoutError):
    """Rows are still pending; do not append them again."""


class LoadError(Error):
    """Accepted rows failed for good."""


class InDoubtError(Error):
    """Nobody can tell whether accepted rows were loaded."""


class ConnectError(Error, ConnectionError):
    """The cluster could not be reached."""


class AuthError(Error):
    """The cluster refused the account."""


class IoError(Error, OSError):
    """A local file or an Arrow stream could not be used."""


class ClosedError(Error):
    """The sink has been closed."""


class ForkedError(Error):
    """The sink belongs to the parent process."""


class NoMemoryError(Error, MemoryError):
    """Memory, or another resource of the process, ran out."""


class UndeliveredWarning(RuntimeWarning):
    """Rows were not delivered, and no exception could say so.

    It is no ResourceWarning, because Python hides those.
    """


_BY_STATUS: dict[int, type[Error]] = {
    1: UsageError,
    2: RowError,
    3: FullError,
    4: TimeoutError,
    5: LoadError,
    6: InDoubtError,
    7: ConnectError,
    8: AuthError,
    9: IoError,
    10: ClosedError,
    11: ForkedError,
    12: NoMemoryError,
}


def error_for(status: int, message: str, cause: str, column: str | None = None) -> Error:
    return _BY_STATUS.get(status, Error)(message, cause, column)
