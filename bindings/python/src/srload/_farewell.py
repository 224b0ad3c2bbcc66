"""Closes a sink that nobody closed, and warns of undelivered rows where nothing can be raised."""

from __future__ import annotations

import sys
import warnings
from multiprocessing.util import Finalize

from . import _native
from ._errors import Error, UndeliveredWarning

# Nobody chose this moment to wait, and Ctrl-C cannot end the wait.
_CLOSE_MAX_SECONDS = 5.0


class Farewell:
    """Closes a sink when its owner is dropped or the process ends, unless it was dismissed."""

    def __init__(self, owner: object, sink: _native.Sink, name: str, timeout: float | None) -> None:
        frame = sys._getframe(2)
        self._place = (frame.f_code.co_filename, frame.f_lineno)
        self._name = name
        self._timeout = _CLOSE_MAX_SECONDS if timeout is None else min(timeout, _CLOSE_MAX_SECONDS)
        # Unlike weakref.finalize it also runs at the end of a multiprocessing child, which skips
        # atexit, and never in a process that has only inherited the sink.
        self._finalizer = Finalize(owner, self._close, (sink,), exitpriority=-100)

    def dismiss(self) -> None:
        self._finalizer.cancel()

    def warn(self, problem: object) -> None:
        """The warning points at the line that opened the sink."""
        warning = UndeliveredWarning(f"{self._name}: {problem}")
        try:
            warnings.warn_explicit(warning, UndeliveredWarning, *self._place)
        except UndeliveredWarning:  # A filter has made it an error, which would hide another.
            warnings.showwarning(warning, UndeliveredWarning, *self._place)

    def _close(self, sink: _native.Sink) -> None:
        try:
            sink.close(int(self._timeout * 1000))
        except Error as error:
            self.warn(f"never closed, and {error}")
