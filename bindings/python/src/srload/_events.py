"""What `Sink.poll` returns."""

from __future__ import annotations

import enum
from dataclasses import dataclass, field


class EventKind(enum.Enum):
    """What happened. Later releases may add kinds."""

    LOADED = 1
    RETRY = 2
    WARNING = 3
    FAILED = 4
    IN_DOUBT = 5
    # These come only with the option journal, whose other calls are in the C API alone.
    SENDING = 6
    ENDED = 7


@dataclass(frozen=True)
class Event:
    """A batch's outcome, a retry or a warning."""

    kind: EventKind
    message: str
    cause: str
    label: str
    """The label of the load concerned, or ""."""
    sink_name: str
    row_count: int
    """How many rows the event is about, whether or not it holds them."""
    rows: list[str | bytes] = field(repr=False)
    """Undelivered rows: a str is for `Sink.append_json`, and bytes for `Sink.append_raw`."""
