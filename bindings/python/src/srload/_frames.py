"""Prepares frames of pandas and polars, whose exports to Arrow change some values in silence."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from typing import Any

from ._errors import RowError

_CHUNK_ROWS = 8192


def adapt(source: Any) -> Any:
    """Returns a frame if Arrow carries it exactly, and else its rows. Others pass unchanged."""
    pandas, polars = sys.modules.get("pandas"), sys.modules.get("polars")
    if polars and isinstance(source, polars.DataFrame):
        _refuse_objects(polars, source)
    if pandas and isinstance(source, pandas.Series):
        return iter(source)
    if not (pandas and isinstance(source, pandas.DataFrame)):
        return source
    frame = _with_index_as_columns(source)
    if not frame.columns.is_unique:
        name = str(frame.columns[frame.columns.duplicated()][0])
        raise RowError(f"the frame has two columns {name!r}", "duplicate_field", name)
    is_exact = all(_suits_arrow(pandas, column) for _, column in frame.items())
    return frame if is_exact else _rows(frame)


def _refuse_objects(polars: Any, frame: Any) -> None:
    """Refuses columns of Python objects, for which polars would export the objects' addresses."""
    for name, dtype in frame.schema.items():
        if dtype == polars.Object:
            raise RowError(f"column `{name}`: its dtype is Object; cast it", "wrong_type", name)


def _with_index_as_columns(frame: Any) -> Any:
    """Makes a column of each named index level. Arrow would decide by the index's class."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(level=levels) if levels else frame.copy(deep=False)
    frame.index = range(len(frame))
    return frame


def _suits_arrow(pandas: Any, column: Any) -> bool:
    dtype = column.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        return _suits_arrow(pandas, dtype.categories)
    if pandas.api.types.is_object_dtype(dtype):
        # Arrow finds one type for all: it would cut a datetime to a date, and pad dicts with nulls.
        return pandas.api.types.infer_dtype(column) in ("string", "bytes", "boolean", "empty")
    # A period would arrive as its ordinal.
    return not isinstance(dtype, (pandas.PeriodDtype, pandas.IntervalDtype, pandas.SparseDtype))


def _rows(frame: Any) -> Iterator[dict[str, Any]]:
    names = [str(name) for name in frame.columns]
    for start in range(0, len(frame), _CHUNK_ROWS):
        chunk = frame.iloc[start : start + _CHUNK_ROWS]
        for values in zip(*(_values(column) for _, column in chunk.items())):
            yield dict(zip(names, values))


def _values(column: Any) -> list[Any]:
    return [None if is_missing else value for value, is_missing in zip(column, column.isna())]
