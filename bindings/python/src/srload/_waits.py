"""Timeouts, and a way for Ctrl-C to leave a call that the library cannot interrupt.

The library's own waits run signal handlers; see native/waits.c. But open, sync and the ends of a
checkpoint may block in the kernel or in a database's client library.
"""

from __future__ import annotations

import _thread
import math
import threading
import time
from collections.abc import Callable
from concurrent import futures
from typing import Any, TypeVar

from ._errors import UsageError

Result = TypeVar("Result")

_SLICE_SECONDS = 0.1
"""A signal that reaches another thread waits this long at most for its handler."""


def yield_to_interpreter() -> None:
    """The extension's loops call this, as only Python code lets other threads and handlers run."""


class Deadline:
    """A timeout in seconds, or None for no limit, from now."""

    def __init__(self, timeout: float | None) -> None:
        if timeout is not None and not timeout >= 0:
            raise UsageError(f"a timeout is None or 0 or more, not {timeout}", "bad_argument")
        self._end = time.monotonic() + (math.inf if timeout is None else timeout)

    def left_ms(self) -> int:
        """The time that is left, as the library takes it: -1 is no limit."""
        left_ms = max(self._end - time.monotonic(), 0) * 1000
        return math.ceil(left_ms) if left_ms < 2**31 - 1 else -1


def call_in_background(
    function: Callable[[], Result],
    abandon: Callable[[futures.Future[Any]], object] = lambda call: None,
) -> Result:
    """Waits for the function. If a signal's handler raises, `abandon` gets the running call."""
    if threading.current_thread() is not threading.main_thread():
        return function()
    call: futures.Future[Result] = futures.Future()
    try:
        try:
            _thread.start_new_thread(_run, (call, function))
        except RuntimeError:  # Python 3.12 starts no thread from an atexit handler.
            _run(call, function)
        while not call.done():
            futures.wait([call], _SLICE_SECONDS)
    except BaseException:
        if not call.cancel():
            abandon(call)
        raise
    try:
        return call.result()
    finally:
        del call  # Its exception's traceback has this frame, and a cycle would keep the sink alive.


def _run(call: futures.Future[Result], function: Callable[[], Result]) -> None:
    if call.set_running_or_notify_cancel():
        try:
            call.set_result(function())
        except BaseException as error:
            call.set_exception(error)
            del call  # The exception's traceback has this frame, which would make a cycle.
