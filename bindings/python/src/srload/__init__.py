"""Writes checked rows to StarRocks by Stream Load. Start with `Sink`."""

from . import _native
from ._errors import (
    AuthError,
    ClosedError,
    ConnectError,
    Error,
    ForkedError,
    FullError,
    InDoubtError,
    IoError,
    LoadError,
    NoMemoryError,
    RowError,
    TimeoutError,
    UndeliveredWarning,
    UsageError,
)
from ._events import Event, EventKind
from ._sink import Sink
from ._tables import create_table, table_sql
from ._values import ABSENT

__version__: str = _native.VERSION

__all__ = [
    "ABSENT",
    "AuthError",
    "ClosedError",
    "ConnectError",
    "Error",
    "Event",
    "EventKind",
    "ForkedError",
    "FullError",
    "InDoubtError",
    "IoError",
    "LoadError",
    "NoMemoryError",
    "RowError",
    "Sink",
    "TimeoutError",
    "UndeliveredWarning",
    "UsageError",
    "create_table",
    "table_sql",
]

# Tracebacks and pickles then use the public names.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
