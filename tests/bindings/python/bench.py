"""Wiki edits by srload and by hand, to the discarding server. docs/python.md has the method."""

import argparse
import gc
import itertools
import json
import select
import statistics
import subprocess
import time
from datetime import datetime

import pandas as pd
import polars as pl
import requests
import srload
import urllib3

from tests.support.wiki import DISTINCT_ROWS, wiki_edits

BODY_ROWS = 100_000  # About 20 MB.


class AwaitsContinue(urllib3.connection.HTTPConnection):
    """requests ignores its own Expect header, and the server needs the head apart from the body."""

    def endheaders(self):
        super().endheaders()
        select.select([self.sock], [], [], 60)


urllib3.HTTPConnectionPool.ConnectionCls = AwaitsContinue


def put(url, bodies):
    """Asks the FE for a BE without a body, so that each is sent once."""
    headers = {"format": "json", "strip_outer_array": "true", "Expect": "100-continue"}
    with requests.Session() as session:
        session.trust_env = False
        session.auth = ("root", "")
        load = f"http://{url}/api/wiki/edits/_stream_load"
        backend = session.put(load, headers=headers, allow_redirects=False).headers["Location"]
        for body in bodies:
            assert (
                session.put(backend, body.encode(), headers=headers).json()["Status"] == "Success"
            )


def by_dumps(url, rows):
    chunks = (rows[at : at + BODY_ROWS] for at in range(0, len(rows), BODY_ROWS))
    usual = {"separators": (",", ":"), "check_circular": False, "default": datetime.isoformat}
    put(url, (json.dumps(chunk, **usual) for chunk in chunks))


def by_to_json(url, frame):
    chunks = (frame.iloc[at : at + BODY_ROWS] for at in range(0, len(frame), BODY_ROWS))
    put(url, (chunk.to_json(orient="records", date_format="iso") for chunk in chunks))


def by_extend(url, rows, **options):
    with srload.Sink(url=url, database="wiki", table="edits", **options) as sink:
        sink.extend(rows)


def by_extend_as_csv(url, rows):
    by_extend(url, rows, format="csv")


def by_append(url, rows):
    with srload.Sink(url=url, database="wiki", table="edits") as sink:
        for row in rows:
            sink.append(row)


def make_groups(row_count):
    """In each, the first is the baseline."""

    def cycled(rows):
        return list(itertools.islice(itertools.cycle(rows), row_count))

    edits = list(wiki_edits())
    dicts = cycled(edits)
    texts = cycled([edit | {"event_time": str(edit["event_time"])} for edit in edits])
    frame = pd.DataFrame(edits).iloc[cycled(range(DISTINCT_ROWS))].reset_index(drop=True)
    return [
        {
            "dicts: json.dumps": (by_dumps, dicts),
            "dicts: extend": (by_extend, dicts),
            "dicts: append": (by_append, dicts),
            "tuples: extend": (by_extend, cycled([tuple(edit.values()) for edit in edits])),
        },
        {"time as text: json.dumps": (by_dumps, texts), "time as text: extend": (by_extend, texts)},
        {
            "pandas: to_json": (by_to_json, frame),
            "pandas: extend": (by_extend, frame),
            "pandas: extend, CSV": (by_extend_as_csv, frame),
            "polars: extend": (by_extend, pl.from_pandas(frame)),
        },
    ]


def measure(server, url, send, rows):
    start, start_cpu = time.perf_counter(), time.process_time()
    send(url, rows)
    seconds = time.perf_counter() - start, time.process_time() - start_cpu
    print(file=server.stdin, flush=True)
    totals = server.stdout.readline()
    if int(totals.split()[0]) != len(rows):
        raise SystemExit(f"{len(rows)} rows were sent, but the server counted {totals}")
    return seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("server")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([arguments.server], **pipes) as server:
        url = server.stdout.readline().strip()
        print(f"{'':26}{'M rows/s':>10}{'CPU s/M':>10}{'ratio':>8}{'by CPU':>8}")
        groups = make_groups(arguments.rows)
        gc.freeze()  # Or a collection of all these rows would fall on whoever was running.
        for group in groups:
            rounds = [
                [measure(server, url, *contender) for contender in group.values()]
                for _ in range(arguments.repeats)
            ]
            medians = [list(map(statistics.median, zip(*runs))) for runs in zip(*rounds)]
            millions = arguments.rows / 1e6
            for name, (clock, cpu) in zip(group, medians):
                ratios = f"{medians[0][0] / clock:8.1f}{medians[0][1] / cpu:8.1f}"
                print(f"{name:26}{millions / clock:10.2f}{cpu / millions:10.2f}{ratios}")


if __name__ == "__main__":
    main()
