"""What a Python user who cares about speed writes without libsrload. None checks or retries."""

import http.client
import io
import json
import urllib.parse
import uuid

import duckdb
import msgspec
import orjson
import polars as pl
import pyarrow as pa
import pyarrow.csv

from .tables import FULL_ROWS

AS_JSON = {"format": "json", "strip_outer_array": "true"}
AS_CSV = {"format": "csv"}


def put(target, headers, body):
    """One Stream Load. Only the head goes to the FE, which answers with the BE's address."""
    headers = {**headers, "label": uuid.uuid4().hex, "Authorization": "Basic cm9vdDo="}
    path = f"/api/bench/{target.table.name}/_stream_load"
    fe = http.client.HTTPConnection(target.address)
    fe.request("PUT", path, headers={**headers, "Expect": "100-continue"})
    be = http.client.HTTPConnection(urllib.parse.urlsplit(fe.getresponse().headers["Location"])[1])
    fe.close()
    be.request("PUT", path, body, headers)
    reply = json.load(be.getresponse())
    be.close()
    if reply["Status"] != "Success":
        raise RuntimeError(reply)


def rows_per_load(target):
    """So many make about 16 MiB of CSV."""
    return FULL_ROWS[target.table.name] // 16


def slices(target, rows, size=None):
    size = size or rows_per_load(target)
    return (rows[start : start + size] for start in range(0, len(rows), size))


def send_dicts(target, rows, encode):
    for part in slices(target, rows, rows_per_load(target) // 2):
        put(target, AS_JSON, encode(part))


def by_orjson(target, rows):
    send_dicts(target, rows, lambda part: orjson.dumps(part, default=str))


def by_msgspec(target, rows):
    send_dicts(target, rows, msgspec.json.encode)


def by_polars(target, frame):
    if not isinstance(frame, pl.DataFrame):
        frame = pl.DataFrame(frame)
    for part in slices(target, frame):
        body = io.BytesIO()
        part.write_csv(
            body, include_header=False, separator="\t", null_value="\\N", quote_style="never"
        )
        put(target, AS_CSV, body.getbuffer())


def by_pyarrow(target, frame):
    # Its writer does not take the string views that pa.table() would get from polars.
    table = frame.to_arrow() if isinstance(frame, pl.DataFrame) else pa.table(frame)
    for part in slices(target, table):
        body = pa.BufferOutputStream()
        pyarrow.csv.write_csv(part, body, pyarrow.csv.WriteOptions(include_header=False))
        put(target, {**AS_CSV, "column_separator": ",", "enclose": '"'}, body.getvalue())


def csv_by_polars(target, path):
    by_polars(target, pl.read_csv(path, schema=target.table.polars_types))


def json_by_polars(target, path):
    # polars reads a JSON number into a float, but not into a decimal.
    types = target.table.polars_types
    schema = {key: pl.Float64 if own == pl.Decimal else own for key, own in types.items()}
    by_polars(target, pl.read_ndjson(path, schema=schema))


def parquet_by_polars(target, path):
    by_polars(target, pl.read_parquet(path))


def by_duckdb(target, source):
    copy = target.table.scratch / "duckdb.tsv"
    with duckdb.connect() as database:
        database.sql(f"COPY (FROM {source}) TO '{copy}' (HEADER false, SEP '\t', NULL '\\N')")
    put(target, AS_CSV, copy.read_bytes())
    copy.unlink()


def csv_by_duckdb(target, path):
    options = f"columns={target.table.sql_types}, header=true, auto_detect=false"
    by_duckdb(target, f"read_csv('{path}', {options})")


def json_by_duckdb(target, path):
    by_duckdb(target, f"read_ndjson('{path}', columns={target.table.sql_types})")
