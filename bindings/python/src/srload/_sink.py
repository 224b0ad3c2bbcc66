"""The class Sink: the package's interface, over the extension's sink."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from types import TracebackType
from typing import Any, Protocol, TypeVar, Union

from . import _frames, _native
from ._errors import (
    ClosedError,
    Error,
    ForkedError,
    InDoubtError,
    LoadError,
    TimeoutError,
    UsageError,
)
from ._events import Event, EventKind
from ._finalizer import SinkFinalizer
from ._options import open_sink
from ._waits import Deadline, call_in_background

Row = Union[Mapping[str, object], Sequence[object]]
AnySink = TypeVar("AnySink", bound="Sink")


class ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> object: ...


class ArrowBatch(Protocol):
    def __arrow_c_array__(self) -> tuple[object, object]: ...


class StreamRest:
    """What `extend` has not yet read of an Arrow stream."""

    def __init__(self, cursor: object) -> None:
        self.cursor = cursor

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickles as None: an exception may be pickled, but its stream stays in this process."""
        return type(None), ()


class Sink:
    """One table's buffer, retries and connections. Any thread may use it.

    Every option of the library is a keyword, and `header={"where": ...}` sets `header.where`.
    Timeouts of methods are in seconds. `close_timeout` is that of `close` and of `with`.
    """

    def __init__(self, *, close_timeout: float | None = 120.0, **options: object) -> None:
        Deadline(close_timeout)  # This refuses a bad timeout before rows depend on it.
        self._close_timeout = close_timeout
        parts = [str(options[key]) for key in ("database", "table") if options.get(key)]
        self._name = ".".join(parts) or str(options.get("destination", "sink"))
        self._sink = _open(options)
        self._inbox: list[Any] = []
        self._unreturned_handles: list[str] = []
        self._interrupted_flush: Deadline | None = None
        self._finalizer = SinkFinalizer(self, self._sink, repr(self), close_timeout)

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
                self._finalizer.warn(problem)
        except BaseException:
            self._finalizer.give_up(self._sink)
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
        """Appends an encoded row: JSON, unless format="csv" is set. Its values are not checked."""
        self._sink.append_raw(_to_bytes(row))

    def append_debezium(self, event: str | bytes | None, *, key: str | bytes | None = None) -> None:
        """Applies a change event. None is a tombstone.

        Tombstones and MongoDB's deletes go by `key`, the Kafka message's.
        """
        self._sink.append_debezium(*(_to_bytes(b"" if x is None else x) for x in (event, key)))

    def extend(self, rows: Iterable[Row] | ArrowStream | ArrowBatch | StreamRest) -> int:
        """Appends the rows of an iterable or a frame, and returns how many.

        It stops at the first that fails. The exception's `taken` counts those before it, which
        stay appended; its `row` is the one, if any, that was read from an iterable and not taken.
        For an Arrow stream, its `rest` is what to pass in order to go on.
        """
        counts: list[int] = []
        source = None
        try:
            source = _frames.adapt(rows, self._sink.columns)
            if hasattr(source, "__arrow_c_stream__"):
                source = StreamRest(self._sink.open_stream(source.__arrow_c_stream__()))
            # C code stores the count, since a pending Ctrl-C would discard a returned one.
            counts.extend(map(operator.methodcaller("__call__"), [self._call_for(source)]))
            return counts[0]
        except BaseException as error:
            if isinstance(error, Error):
                error.args = (
                    f"row {error.taken} (counted from 0; any before it were taken): {error}",
                )
            vars(error).setdefault("taken", sum(counts))
            if isinstance(source, StreamRest):
                vars(error)["rest"] = source
            raise

    def flush(self, timeout: float | None = None) -> None:
        """Sends the rows appended so far, and waits until they are loaded.

        A LoadError or InDoubtError is raised by every flush and close until `acknowledge`.
        """
        self._await_outcome(self._sink.flush, Deadline(timeout))

    def sync(self) -> None:
        """With the option spool_dir: makes the rows appended so far survive a power cut."""
        call_in_background(self._sink.sync)

    def close(self, timeout: float | None = None) -> None:
        """Sends what is pending, and raises unless every row was delivered.

        After `timeout`, by default the sink's `close_timeout`, it gives the remaining rows up.
        """
        try:
            self._await_outcome(
                self._sink.close, Deadline(self._close_timeout if timeout is None else timeout)
            )
        except Error as error:
            if not isinstance(error, UsageError):
                self._finalizer.cancel()
            raise
        self._finalizer.cancel()

    def acknowledge(self) -> None:
        """Clears the failures that you have been shown, and gives up the rows not yet polled.

        It first finishes a flush that was interrupted, and raises the failure that this meets.
        """
        if deadline := self._interrupted_flush:
            with contextlib.suppress(TimeoutError, ClosedError):
                self._await_outcome(self._sink.flush, deadline)
            self._interrupted_flush = None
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
        while self._inbox or self._sink.poll(self._inbox, deadline.left_ms()):
            with contextlib.suppress(IndexError):  # Another thread may have taken the event.
                kind, *fields = self._inbox.pop(0)
                return Event(EventKind(kind), *fields)
        return None

    def events(self) -> Iterator[Event]:
        """The events that are waiting now."""
        return iter(self.poll, None)

    def prepare(self, timeout: float | None = None) -> str:
        """With the option transactional: flushes, and returns the handle of a checkpoint."""
        # A handle stays in the list if Ctrl-C comes just after the library has given it.
        handles, self._unreturned_handles = self._unreturned_handles, []
        try:
            self._await_outcome(partial(self._sink.prepare, handles), Deadline(timeout))
            return handles[0] if len(handles) == 1 else f"[{','.join(handles)}]"
        except BaseException:
            self._unreturned_handles[:0] = handles
            raise

    def commit(self, handle: str, timeout: float | None = None) -> None:
        """Commits a checkpoint. After a TimeoutError or an interrupt, call it again."""
        call_in_background(partial(self._sink.commit, handle, Deadline(timeout).left_ms()))

    def rollback(self, handle: str, timeout: float | None = None) -> None:
        """Aborts a checkpoint. After a TimeoutError or an interrupt, call it again."""
        call_in_background(partial(self._sink.rollback, handle, Deadline(timeout).left_ms()))

    def recover(self, handle: str, timeout: float | None = None) -> None:
        """After a crash: commits the last stored handle, and aborts what its sink began later."""
        call_in_background(partial(self._sink.recover, handle, Deadline(timeout).left_ms()))

    def _call_for(self, source: Any) -> Callable[[], int]:
        if isinstance(source, StreamRest):
            return partial(self._sink.extend_stream, source.cursor)
        if hasattr(source, "__arrow_c_array__"):
            return partial(self._sink.extend_batch, *source.__arrow_c_array__())
        return partial(self._sink.extend, source)

    def _await_outcome(self, call: Callable[[int], None], deadline: Deadline) -> None:
        try:
            call(deadline.left_ms())
        except (LoadError, InDoubtError):
            self._interrupted_flush = None  # The caller now sees every failure so far.
            raise
        except Error:
            raise
        except BaseException:
            self._interrupted_flush = deadline
            raise
        self._interrupted_flush = None


def _open(options: Mapping[str, object]) -> _native.Sink:
    """Opens a sink. After an interrupt it frees the sink and its spool, whoever keeps the error."""
    opened: list[_native.Sink] = []
    call_in_background(
        lambda: opened.append(open_sink(options)),
        abandon=lambda call: call.add_done_callback(lambda _: opened.clear()),
    )
    return opened.pop()


def _to_bytes(text: str | bytes) -> bytes:
    """Encodes text. A lone surrogate becomes invalid UTF-8, which the library refuses."""
    return (
        text.encode("utf-8", "surrogatepass") if isinstance(text, str) else bytes(memoryview(text))
    )
