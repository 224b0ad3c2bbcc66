"""The class Sink."""

from __future__ import annotations

import contextlib
import operator
import re
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from types import TracebackType
from typing import Any, Protocol, TypeVar, Union

from . import _frames, _native
from ._abandoned import Abandoned
from ._errors import Error, ForkedError, InDoubtError, LoadError, UsageError
from ._events import Event, EventKind
from ._farewell import Farewell
from ._options import open_sink
from ._waits import Deadline, Result, interruptibly

Row = Union[Mapping[str, object], Sequence[object]]
AnySink = TypeVar("AnySink", bound="Sink")

# The library counts rows within the slice that it was given.
_PLACE_IN_SLICE = re.compile(r"^row \d+ \([^)]*\): ")


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class ArrowBatch(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...


class StreamRest:
    """What `extend` has not yet read of an Arrow stream."""

    def __init__(self, cursor: object) -> None:
        self.cursor = cursor

    def __reduce__(self) -> tuple[Any, ...]:
        """An exception that has one may be pickled, but a stream stays in its process."""
        return type(None), ()


class Sink:
    """One table's buffer, retries and connections. Any thread may use it.

    Every option of the library is a keyword, and `header={"where": ...}` sets `header.where`.
    Timeouts of methods are in seconds. `close_timeout` is that of `close` and of `with`.
    """

    def __init__(self, *, close_timeout: float | None = 120.0, **options: object) -> None:
        Deadline(close_timeout)  # A bad one is refused now, not once rows depend on it.
        self._close_timeout = close_timeout
        parts = [str(options[key]) for key in ("database", "table") if options.get(key)]
        self._name = ".".join(parts) or str(options.get("destination"))
        self._sink = _open(options)
        self._inbox: list[Any] = []
        self._abandoned = Abandoned(self._sink)
        self._farewell = Farewell(self, self._sink, repr(self), close_timeout)

    def __repr__(self) -> str:
        return f"<srload.Sink {self._name}>"

    def __enter__(self: AnySink) -> AnySink:
        return self

    def __exit__(
        self,
        error_type: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        try:
            self.close()
        except ForkedError:
            pass  # A child is leaving its parent's block, and the rows are the parent's.
        except Error as problem:
            if error is None:
                raise
            if error.args != problem.args:
                self._farewell.warn(problem)
        except BaseException:
            # Nobody will close it again, so the rows get their outcome and their dead letters now.
            try:
                self.close(0)
            except Error as problem:
                self._farewell.warn(problem)
            raise

    @property
    def columns(self) -> dict[str, str]:
        """Each column's name and SQL type, in the order that a tuple has them."""
        return self._sink.columns()

    @property
    def guarantee(self) -> str | None:
        """What a retry can do: "exactly_once", "at_least_once", "at_most_once"; None if forked."""
        return self._sink.guarantee()

    def append(self, row: Row) -> None:
        """Checks a row and copies it into the buffer. It waits only while that is full."""
        self._sink.append(row)

    def delete(self, row: Row) -> None:
        """Deletes the row with these keys. It needs the option enable_upsert_delete."""
        self._sink.delete(row)

    def append_json(self, row: str | bytes) -> None:
        """Appends one JSON object, such as a row that an event has handed back."""
        self._sink.append_json(_to_bytes(row))

    def append_raw(self, row: str | bytes) -> None:
        """Appends a row that is already in the wire format. Its values are not checked."""
        self._sink.append_raw(_to_bytes(row))

    def append_debezium(self, event: str | bytes | None, *, key: str | bytes | None = None) -> None:
        """Applies a change event. None is a tombstone, which deletes by the Kafka message's key."""
        self._sink.append_debezium(*(_to_bytes(b"" if x is None else x) for x in (event, key)))

    def extend(self, rows: Iterable[Row] | ArrowStream | ArrowBatch | StreamRest) -> int:
        """Appends the rows of an iterable or a frame, and returns how many.

        It stops at the first that fails. The exception's `taken` counts those before it, which
        stay appended; and its `row` is the one, if any, that was drawn from an iterable in vain.
        For an Arrow stream, its `rest` is what to pass in order to go on.
        """
        counts: list[int] = []
        source = None
        try:
            source = _frames.adapt(rows)
            if hasattr(source, "__arrow_c_stream__"):
                source = StreamRest(self._sink.open_stream(source.__arrow_c_stream__()))
            # Stored by C code: as a result, it would be lost to a Ctrl-C that came meanwhile.
            counts.extend(map(operator.methodcaller("__call__"), [self._call_for(source)]))
            return counts[0]
        except BaseException as error:
            if isinstance(error, Error):
                place = f"row {error.taken} (counted from 0; any before it were taken): "
                error.args = (place + _PLACE_IN_SLICE.sub("", str(error)),)
            vars(error).setdefault("taken", sum(counts))
            if isinstance(source, StreamRest):
                vars(error)["rest"] = source
            raise

    def flush(self, timeout: float | None = None) -> None:
        """Sends the rows appended so far, and waits until they are loaded.

        A LoadError or InDoubtError is raised by every flush and close until `acknowledge`.
        """
        self._await_outcome(self._sink.flush, timeout)

    def sync(self) -> None:
        """With the option spool_dir: makes the rows appended so far survive a power cut."""
        interruptibly(self._sink.sync)

    def close(self, timeout: float | None = None) -> None:
        """Sends what is pending, and raises unless every row was delivered.

        After `timeout`, by default the sink's `close_timeout`, it gives the remaining rows up.
        """
        try:
            self._await_outcome(
                self._sink.close, self._close_timeout if timeout is None else timeout
            )
        except Error as error:
            if not isinstance(error, UsageError):
                self._farewell.dismiss()
            raise
        self._farewell.dismiss()

    def acknowledge(self) -> None:
        """Clears the failures that you have been shown, and gives up the rows not yet polled.

        It first waits for a flush that was interrupted, and raises a failure that only that met.
        """
        self._abandoned.raise_unseen_failure()
        self._sink.acknowledge()

    def mark(self, position: int) -> None:
        """Ties a position of yours to the rows so far. See the counter `mark_settled`."""
        if not 0 <= position < 2**64:
            raise UsageError(f"a position is from 0 to 2**64 - 1, not {position}", "bad_argument")
        self._sink.mark(operator.index(position))

    def counters(self) -> dict[str, int]:
        """Every counter by its name. They are read one after another."""
        return self._sink.counters()

    def poll(self, timeout: float | None = 0) -> Event | None:
        """Takes the oldest event: None at the timeout, and once a closed sink has none left.

        Undelivered rows take up room until you collect their event, or acknowledge their failure.
        """
        deadline = Deadline(timeout)
        is_over = False
        while True:
            with contextlib.suppress(IndexError):
                kind, *fields = self._inbox.pop(0)
                return Event(EventKind(kind), *fields)
            if is_over:
                return None
            slice_ms, start = deadline.slice_ms(), time.monotonic()
            if not self._sink.poll(self._inbox, slice_ms):
                # Only a closed sink returns early with nothing.
                is_early = (time.monotonic() - start) * 1000 < slice_ms // 2
                is_over = is_early or deadline.left_ms() == 0

    def events(self) -> Iterator[Event]:
        """The events that are waiting now."""
        return iter(self.poll, None)

    def prepare(self, timeout: float | None = None) -> str:
        """With the option transactional: flushes, and returns the handle of a checkpoint."""
        return self._abandoned.widen(self._await_outcome(self._sink.prepare, timeout))

    def commit(self, handle: str, timeout: float | None = None) -> None:
        """Commits a checkpoint. After a TimeoutError or an interrupt, call it again."""
        interruptibly(partial(self._sink.commit, handle, Deadline(timeout).left_ms()))

    def rollback(self, handle: str, timeout: float | None = None) -> None:
        """Aborts a checkpoint. After a TimeoutError or an interrupt, call it again."""
        interruptibly(partial(self._sink.rollback, handle, Deadline(timeout).left_ms()))

    def recover(self, handle: str, timeout: float | None = None) -> None:
        """After a crash: commits the last stored handle, and aborts what its sink began later."""
        interruptibly(partial(self._sink.recover, handle, Deadline(timeout).left_ms()))

    def _call_for(self, source: Any) -> Callable[[], int]:
        if isinstance(source, StreamRest):
            return partial(self._sink.extend_stream, source.cursor)
        if hasattr(source, "__arrow_c_array__"):
            return partial(self._sink.extend_batch, *source.__arrow_c_array__())
        return partial(self._sink.extend, source)

    def _await_outcome(self, call: Callable[[int], Result], timeout: float | None) -> Result:
        try:
            return interruptibly(partial(call, Deadline(timeout).left_ms()), self._abandoned.add)
        except (LoadError, InDoubtError):
            self._abandoned.forget_failures()
            raise


def _open(options: Mapping[str, object]) -> _native.Sink:
    """If interrupted it frees the sink, and with it the spool, though a traceback has the call."""
    opened: list[_native.Sink] = []
    interruptibly(
        lambda: opened.append(open_sink(options)),
        abandon=lambda call: call.add_done_callback(lambda _: opened.clear()),
    )
    return opened.pop()


def _to_bytes(text: str | bytes) -> bytes:
    """A lone surrogate becomes invalid UTF-8, for the library to refuse."""
    return (
        text.encode("utf-8", "surrogatepass") if isinstance(text, str) else bytes(memoryview(text))
    )
