"""Functions of dates and times, some of which depend on the statement's time zone."""

from __future__ import annotations

import re
from datetime import datetime, timedelta, timezone, tzinfo

from . import clock
from .errors import BadValueError, LoadError
from .functions import Function
from .settings import find_zone
from .sqltypes import BIGINT, DATE, DATETIME, INT, VARCHAR

# The calendar repeats after this many years, which brings year 0 within reach of `datetime`.
_CYCLE = 400
_LAST_UNIX_SECOND = 253402243199
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400, "week": 604800}


def _shift(moment: str) -> int:
    return _CYCLE if moment < "5000" else -_CYCLE


def _parsed(moment: str, shift: int = 0) -> datetime:
    try:
        return datetime.fromisoformat(f"{int(moment[:4]) + shift:04}{moment[4:]}")
    except ValueError:
        raise BadValueError("the stand-in does not model this for year 0") from None


def _printed(moment: datetime, shift: int = 0) -> str:
    year = moment.year - shift
    if not 0 <= year <= 9999:
        raise BadValueError("out of range")
    return f"{year:04}{moment.replace(tzinfo=None).isoformat(' ')[4:]}"


def _added(moment: str, **amount: int) -> str:
    try:
        return _printed(_parsed(moment, _shift(moment)) + timedelta(**amount), _shift(moment))
    except OverflowError:
        raise BadValueError("out of range") from None


def _difference(later: str, earlier: str, unit: timedelta) -> int:
    span = _parsed(later) - _parsed(earlier)
    return span // unit if span >= timedelta() else -(-span // unit)


def _converted(moment: str, source: str, target: str) -> str:
    zones = find_zone(source), find_zone(target)
    if None in zones:
        raise BadValueError("unknown zone")
    try:
        return _printed(_parsed(moment).replace(tzinfo=zones[0]).astimezone(zones[1]))
    except OverflowError:
        raise BadValueError("out of range") from None


def _truncated(unit: str, moment: str) -> str:
    kept = {"year": 4, "month": 7, "day": 10, "hour": 13, "minute": 16, "second": 19}
    if unit.lower() not in kept:
        raise BadValueError(f"the stand-in does not truncate to {unit}")
    size = kept[unit.lower()]
    return moment[:size] + "0000-01-01 00:00:00"[size:]


def _sliced(moment: str, count: int, unit: str, boundary: str) -> str:
    if moment < "0001":
        raise LoadError("time used with time_slice can't before 0001-01-01 00:00:00")
    parsed, extra = _parsed(moment), boundary == "ceil"
    if unit in _SECONDS:
        step = timedelta(seconds=count * _SECONDS[unit])
        return _printed(datetime.min + ((parsed - datetime.min) // step + extra) * step)
    months = count * (12 if unit == "year" else 1)
    year, month = divmod(
        (((parsed.year - 1) * 12 + parsed.month - 1) // months + extra) * months, 12
    )
    return f"{year + 1:04}-{month + 1:02}-01 00:00:00"


def _formatted(moment: str, pattern: str) -> str:
    parts = dict(zip("YmdHis", re.split("[- :.]", moment)))
    parts["S"] = parts["s"]
    return re.sub("%(.)", lambda found: parts.get(found[1], found[1]), pattern)


_ZONELESS = (
    Function("to_date", (DATETIME,), DATE, lambda moment: moment[:10]),
    Function("date", (DATETIME,), DATE, lambda moment: moment[:10]),
    Function("date_trunc", (VARCHAR, DATETIME), DATETIME, _truncated),
    Function("date_trunc", (VARCHAR, DATE), DATE, lambda unit, day: _truncated(unit, day)[:10]),
    Function("date_format", (DATETIME, VARCHAR), VARCHAR, _formatted),
    Function("time_slice", (DATETIME, INT, VARCHAR, VARCHAR), DATETIME, _sliced),
    Function("year", (DATETIME,), INT, lambda moment: int(moment[:4])),
    Function("month", (DATETIME,), INT, lambda moment: int(moment[5:7])),
    Function("day", (DATETIME,), INT, lambda moment: int(moment[8:10])),
    Function("hour", (DATETIME,), INT, lambda moment: int(moment[11:13])),
    Function("convert_tz", (DATETIME, VARCHAR, VARCHAR), DATETIME, _converted),
    Function("seconds_add", (DATETIME, INT), DATETIME, lambda at, n: _added(at, seconds=n)),
    Function(
        "microseconds_add", (DATETIME, INT), DATETIME, lambda at, n: _added(at, microseconds=n)
    ),
    # No release has a microseconds_diff.
    Function(
        "seconds_diff",
        (DATETIME, DATETIME),
        BIGINT,
        lambda later, earlier: _difference(later, earlier, timedelta(seconds=1)),
    ),
    Function(
        "milliseconds_diff",
        (DATETIME, DATETIME),
        BIGINT,
        lambda later, earlier: _difference(later, earlier, timedelta(milliseconds=1)),
    ),
)


def time_functions(zone: tzinfo | None) -> tuple[Function, ...]:
    now = clock.now(timezone.utc).replace(microsecond=0)

    def from_unixtime(seconds: int, pattern: str = "%Y-%m-%d %H:%i:%s") -> str:
        if not 0 <= seconds <= _LAST_UNIX_SECOND:
            raise BadValueError("out of range")
        return _formatted(_printed(datetime.fromtimestamp(seconds, zone)), pattern)

    def unix_timestamp(moment: str) -> int:
        return max(0, int(_parsed(moment).replace(tzinfo=zone).timestamp()))

    return (
        *_ZONELESS,
        Function("utc_timestamp", (), DATETIME, lambda: _printed(now)),
        Function("unix_timestamp", (), BIGINT, lambda: int(now.timestamp())),
        Function("unix_timestamp", (DATETIME,), BIGINT, unix_timestamp),
        Function("from_unixtime", (BIGINT,), VARCHAR, from_unixtime),
        Function("from_unixtime", (BIGINT, VARCHAR), VARCHAR, from_unixtime),
        Function("from_unixtime_ms", (BIGINT,), VARCHAR, lambda ms: from_unixtime(ms // 1000)),
    )
