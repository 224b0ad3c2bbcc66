"""Prepares frames of pandas and polars, whose exports to Arrow change some values in silence."""

from __future__ import annotations

import importlib
import math
import sys
from collections.abc import Callable, Iterator
from datetime import date
from decimal import Decimal
from typing import Any

from ._errors import RowError

_CHUNK_ROWS = 8192


def adapt(source: Any, column_types: Callable[[], dict[str, str]]) -> Any:
    """Returns a frame in a form that carries it exactly: Arrow's, or rows. Others are unchanged."""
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
    if frame.columns.empty:
        return ({} for _ in range(len(frame)))
    table = _to_arrow(pandas, frame, column_types())
    return _rows(frame) if table is None else table


def _refuse_objects(polars: Any, frame: Any) -> None:
    """Refuses columns of Python objects, for which polars would export the objects' addresses."""
    for index, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, polars.Object):
            name = frame.columns[index]
            raise RowError(f"column `{name}`: its dtype is Object; cast it", "wrong_type", name)


def _with_index_as_columns(frame: Any) -> Any:
    """Makes a column of each named index level."""
    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(level=levels) if levels else frame


def _names(frame: Any) -> list[str]:
    return [name.decode() if isinstance(name, bytes) else str(name) for name in frame.columns]


def _to_arrow(pandas: Any, frame: Any, column_types: dict[str, str]) -> Any:
    """Returns a table, or None. pandas' own export spends long on metadata that nobody reads."""
    try:
        arrow = importlib.import_module("pyarrow")
    except ImportError:
        return None
    names = _names(frame)
    arrays = []
    for name, (_, column) in zip(names, frame.items()):
        try:
            array = _to_array(pandas, arrow, column, column_types.get(name, ""))
        except (arrow.ArrowNotImplementedError, UnicodeEncodeError):
            return None  # As rows, big-endian numbers load and a lone surrogate gets its RowError.
        if array is None:
            return None
        arrays.append(array)
    return arrow.Table.from_arrays(arrays, names)


def _to_array(pandas: Any, arrow: Any, column: Any, sql_type: str) -> Any:
    """Returns a column as Arrow has it, or None if that would change a value."""
    dtype = column.dtype
    if isinstance(dtype, pandas.DatetimeTZDtype):
        in_utc = column.dt.tz_convert(None).to_numpy()
        return arrow.array(in_utc, arrow.timestamp(dtype.unit, "UTC"), from_pandas=True)
    if dtype.kind == "f" and isinstance(dtype, sys.modules["numpy"].dtype):
        # The least is NaN if any is, which numpy finds much sooner than pyarrow would.
        values = column.to_numpy()
        return arrow.array(values, from_pandas=math.isnan(values.min(initial=0)))
    if _suits_arrow(pandas, column):
        return arrow.array(column, from_pandas=True)
    has_objects = pandas.api.types.is_object_dtype(dtype)
    return _objects_to_array(arrow, column, sql_type) if has_objects else None


def _suits_arrow(pandas: Any, column: Any) -> bool:
    dtype = column.dtype
    if isinstance(dtype, pandas.CategoricalDtype):
        return _suits_arrow(pandas, dtype.categories)
    if pandas.api.types.is_object_dtype(dtype):
        # Arrow finds one type for all: it would cut a datetime to a date, and pad dicts with nulls.
        return pandas.api.types.infer_dtype(column) in ("string", "bytes", "boolean", "empty")
    # A period would arrive as its ordinal.
    return not isinstance(dtype, (pandas.PeriodDtype, pandas.IntervalDtype, pandas.SparseDtype))


def _objects_to_array(arrow: Any, column: Any, sql_type: str) -> Any:
    """Converts a column of plain dates or Decimals, which is how pandas holds those of a file."""
    values = column.to_numpy()
    is_missing = column.isna().to_numpy()
    types = set(map(type, values[~is_missing]))
    if types == {date}:
        return arrow.array(values, arrow.date32(), mask=is_missing)
    # Arrow's decimals would share one scale, which the widest and the finest may not fit.
    if types == {Decimal} and sql_type.startswith("DECIMAL"):
        parts = (slice(start, start + _CHUNK_ROWS) for start in range(0, len(values), _CHUNK_ROWS))
        return arrow.chunked_array(
            arrow.array(list(map(str, values[part])), arrow.large_string(), mask=is_missing[part])
            for part in parts
        ).combine_chunks()
    return None


def _rows(frame: Any) -> Iterator[dict[str, Any]]:
    names = _names(frame)
    for start in range(0, len(frame), _CHUNK_ROWS):
        chunk = frame.iloc[start : start + _CHUNK_ROWS]
        for values in zip(*(_values(column) for _, column in chunk.items())):
            yield dict(zip(names, values))


def _values(column: Any) -> list[Any]:
    return [None if is_missing else value for value, is_missing in zip(column, column.isna())]
