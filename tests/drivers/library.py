"""The library of the build under test, by its C interface."""

import ctypes as c
import json
import os
from dataclasses import dataclass
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from pathlib import Path

BUILD = Path(os.environ.get("TEST_BUILD", "build"))
OK, USAGE, ROW, FULL, TIMEOUT, LOAD, IN_DOUBT, CONNECT, AUTH, IO = range(10)
RETRIED, WARNING, FAILED, DOUBTED = range(2, 6)

_library = c.CDLL(str(BUILD / "libsrload.so"))


class Refusal(Exception):
    def __init__(self, status, error):
        self.status = status
        self.cause = _text("error_cause", error)
        super().__init__(f"{status}, {self.cause}: {_text('error_message', error)}")
        _library.srload_error_free(error)


class _Payload(c.Union):
    _fields_ = (("i64", c.c_int64), ("f64", c.c_double), ("ptr", c.c_char_p))


class _Value(c.Structure):
    _fields_ = (("kind", c.c_uint32), ("size", c.c_uint32), ("payload", _Payload))


def _get(name, result, *arguments):
    function = _library[f"srload_{name}"]
    function.restype = result
    return function(*arguments)


def _text(name, *arguments):
    return _get(name, c.c_char_p, *arguments).decode()


def _call(name, *arguments):
    error = c.c_void_p()
    if status := _get(name, c.c_int, *arguments, c.byref(error)):
        raise Refusal(status, error)


def _span(kind, data):
    return _Value(kind, len(data), _Payload(ptr=data))


def _value(item):
    if item is None:
        return _Value(1)
    if isinstance(item, int) and -(2**63) <= item < 2**63:
        return _Value(3 if isinstance(item, bool) else 4, 0, _Payload(i64=item))
    if isinstance(item, float):
        return _Value(6, 0, _Payload(f64=item))
    if isinstance(item, datetime):
        since = item - datetime(1970, 1, 1, tzinfo=item.tzinfo and timezone.utc)
        return _Value(12 if item.tzinfo else 11, 0, _Payload(i64=since // timedelta(0, 0, 1)))
    if isinstance(item, date):
        return _Value(10, 0, _Payload(i64=(item - date(1970, 1, 1)).days))
    if isinstance(item, (list, dict)):
        return _span(13, json.dumps(item).encode())
    if isinstance(item, bytes):
        return _span(8, item)
    return _span(9 if isinstance(item, (int, Decimal)) else 7, str(item).encode())


@dataclass
class Event:
    kind: int
    cause: str
    message: str
    rows: list


class Sink:
    def __init__(self, options):
        config, self._sink = c.c_void_p(), c.c_void_p()
        self.events = []
        _call("config_new", c.byref(config))
        try:
            for key, value in options.items():
                _call("config_set", config, key.encode(), str(value).encode())
            _call("sink_open", config, c.byref(self._sink))
        finally:
            _library.srload_config_free(config)

    def append(self, **row):
        names = (c.c_char_p * len(row))(*map(str.encode, row))
        values = [_value(item) for item in row.values()]
        _call(
            "sink_append_named",
            self._sink,
            names,
            (_Value * len(row))(*values),
            c.c_size_t(len(row)),
        )

    def delete(self, **row):
        self.append(**row, **{"__op": 1})

    def append_text(self, form, text):
        """As json, raw or debezium."""
        _call(f"sink_append_{form}", self._sink, text.encode(), c.c_size_t(len(text.encode())))

    def flush(self, seconds=120):
        return _get("sink_flush", c.c_int, self._sink, int(seconds * 1000), None)

    def close(self, seconds=120):
        return _get("sink_close", c.c_int, self._sink, int(seconds * 1000), None)

    def acknowledge(self):
        _call("sink_acknowledge", self._sink)

    def free(self):
        _library.srload_sink_free(self._sink)
        self._sink = None

    def count(self, name):
        count = c.c_uint64()
        _call("sink_stat", self._sink, name.encode(), c.byref(count))
        return count.value

    @property
    def guarantee(self):
        return _text("sink_guarantee", self._sink)

    def seen(self, kind):
        """The events of this kind so far."""
        while True:
            event = c.c_void_p()
            _call("sink_poll", self._sink, 0, c.byref(event))
            if not event:
                return [each for each in self.events if each.kind == kind]
            rows = []
            while row := _get("event_row", c.c_char_p, event, c.c_size_t(len(rows)), None, None):
                rows.append(json.loads(row))
            texts = _text("event_cause", event), _text("event_message", event)
            self.events.append(Event(_get("event_kind", c.c_int, event), *texts, rows))
            _library.srload_event_free(event)

    def handed_back(self, kind=FAILED):
        return [row for event in self.seen(kind) for row in event.rows]
