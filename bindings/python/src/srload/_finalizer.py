"""Closes a sink that nobody closed, and warns of undelivered rows where nothing can be raised."""

from __future__ import annotations

import sys
import warnings
from multiprocessing.util import Finalize

from . import _native
from ._errors import Error, UndeliveredWarning

# The wait is short, since the program did not choose to wait at this moment.
_CLOSE_MAX_SECONDS = 5.0


class SinkFinalizer:
    """Closes a sink when its owner is dropped or the process ends, unless it was cancelled."""

    def __init__(self, owner: object, sink: _native.Sink, name: str, timeout: float | None) -> None:
        frame = sys._getframe(2)
        self._opened_at = (frame.f_code.co_filename, frame.f_lineno)
        self._name = name
        self._timeout = _CLOSE_MAX_SECONDS if timeout is None else min(timeout, _CLOSE_MAX_SECONDS)
        # Unlike weakref.finalize it also runs at the end of a multiprocessing child, which skips
        # atexit, and never in a process that has only inherited the sink.
        self._finalizer = Finalize(owner, self._close, (sink,), exitpriority=-100)

    def cancel(self) -> None:
        self._finalizer.cancel()

    def warn(self, problem: object) -> None:
        """Warns of undelivered rows, and points at the line that opened the sink."""
        warning = UndeliveredWarning(f"{self._name}: {problem}")
        try:
            warnings.warn_explicit(warning, UndeliveredWarning, *self._opened_at)
        except UndeliveredWarning:  # A filter has made it an error, which would hide another.
            warnings.showwarning(warning, UndeliveredWarning, *self._opened_at)

    def _close(self, sink: _native.Sink) -> None:
        try:
            sink.close(int(self._timeout * 1000))
        except Error as error:
            self.warn(f"never closed, and {error}")
        except BaseException:
            self.give_up(sink)
            raise

    def give_up(self, sink: _native.Sink) -> None:
        """Follows an interrupted last close, so that the rows get an outcome and dead letters."""
        try:
            sink.close(0)
        except Error as error:
            self.warn(error)
        self.cancel()
