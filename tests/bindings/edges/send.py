"""The edge values from Python. __main__.py describes the input."""

import json
import sys
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal

import srload

EPOCH = datetime(1970, 1, 1)
# In another zone than the sink's or UTC, so that the offset must be read.
AWARE_EPOCH = EPOCH.replace(tzinfo=timezone.utc).astimezone(timezone(-timedelta(hours=3.5)))
READERS = {
    "null": lambda text: None,
    "absent": lambda text: srload.ABSENT,
    "bool": lambda text: text == "1",
    "int": int,
    "double": float.fromhex,
    "decimal": Decimal,
    "date": lambda text: date(1970, 1, 1) + timedelta(days=int(text)),
    "datetime": lambda text: EPOCH + timedelta(microseconds=int(text)),
    "instant": lambda text: AWARE_EPOCH + timedelta(microseconds=int(text)),
    "text": lambda text: bytes.fromhex(text[1:]).decode(),
    "bytes": lambda text: bytes.fromhex(text[1:]),
    "json": lambda text: json.loads(bytes.fromhex(text[1:])),
}

url, table, zone = sys.argv[1:]
with srload.Sink(url=url, database="srload_test", table=table, timezone=zone) as sink:
    names = list(sink.columns)[1:]
    for key, place, kind, text in map(str.split, sys.stdin):
        row = {"id": int(key), **dict.fromkeys(names), names[int(place)]: READERS[kind](text)}
        try:
            sink.append(row)
        except srload.RowError as refusal:
            print(key, refusal.column, refusal.cause)
