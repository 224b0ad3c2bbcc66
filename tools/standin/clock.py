"""The wall clock of expressions, which the replay of a recording sets back."""

from __future__ import annotations

import time
from datetime import datetime, tzinfo


def seconds() -> float:
    return time.time()


def now(zone: tzinfo | None) -> datetime:
    return datetime.fromtimestamp(seconds(), zone)
