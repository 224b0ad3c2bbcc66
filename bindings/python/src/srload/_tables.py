"""Finds a table for a frame or for rows. The library has all the rules."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from . import _frames, _native
from ._options import open_sink
from ._sink import ArrowBatch, ArrowStream


def table_sql(
    rows: Iterable[Mapping[str, object]] | ArrowStream | ArrowBatch, **options: object
) -> str:
    """Returns a CREATE TABLE that holds every value of the rows exactly. It needs no server.

    The keywords are the library's options, such as `table`, `primary_key` and `table_partition`.
    """
    return _infer(rows, options).table_sql()


def create_table(
    rows: Iterable[Mapping[str, object]] | ArrowStream | ArrowBatch, **options: object
) -> None:
    """Runs that statement over the FE's MySQL port, unless the table exists. It loads no row."""
    _infer(rows, {**options, "create_table": True}).close(-1)


def _infer(rows: object, options: Mapping[str, object]) -> _native.Sink:
    sink = open_sink({**options, "schema": "infer"})
    source = _frames.adapt(rows, sink.columns)
    if hasattr(source, "__arrow_c_stream__"):
        sink.extend_stream(sink.open_stream(source.__arrow_c_stream__()))
    elif hasattr(source, "__arrow_c_array__"):
        sink.extend_batch(*source.__arrow_c_array__())
    else:
        sink.extend(source)
    return sink
