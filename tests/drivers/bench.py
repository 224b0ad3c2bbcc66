"""Wiki edits by srload and by each store's official client. docs/benchmark.md has the method."""

import argparse
import gc
import itertools
import statistics
import time
from pathlib import Path

import clickhouse_driver
import opensearchpy
import opensearchpy.helpers
import srload

from tests.support.processes import LOOPBACK, Stage
from tests.support.wiki import wiki_edits

from .stores import ClickHouse, OpenSearch

EDITS = list(wiki_edits())
KINDS = {name: "is" if name.startswith("is_") else "count" for name in EDITS[0]}
KINDS |= {"event_time": "time", "channel": "text", "user": "text"}


def by_srload(options, rows):
    with srload.Sink(**options) as sink:
        sink.extend(rows)


class OnClickHouse:
    def __init__(self, stage):
        self.store = ClickHouse(stage)
        self.contenders = {"clickhouse-driver": self.by_client, "srload": by_srload}

    def create(self, table):
        types = {"time": "DateTime('UTC')", "text": "String", "is": "UInt8", "count": "Int32"}
        columns = ", ".join(f"{name} {types[kind]}" for name, kind in KINDS.items())
        return self.store.create(table, columns=columns, engine="MergeTree ORDER BY event_time")

    def by_client(self, options, rows):
        client = clickhouse_driver.Client(
            LOOPBACK, self.store.native_port, settings={"insert_block_size": 100_000}
        )
        client.execute(f"INSERT INTO d.{options['table']} VALUES", rows)
        client.disconnect()

    def take_count(self, table):
        count = int(self.store.sql(f"SELECT count() FROM d.{table}"))
        self.store.sql(f"DROP TABLE d.{table}")
        return count


class OnOpenSearch:
    def __init__(self, stage):
        self.store = OpenSearch(stage, body_limit="100mb", compiler="")
        self.contenders = {"opensearch-py": self.by_client, "srload": by_srload}

    def create(self, table):
        types = {"time": "date", "text": "keyword", "is": "byte", "count": "integer"}
        return self.store.create(table, types={name: types[kind] for name, kind in KINDS.items()})

    def by_client(self, options, rows):
        with opensearchpy.OpenSearch(options["url"], timeout=120) as client:
            opensearchpy.helpers.bulk(client, rows, index=options["table"], chunk_size=5000)

    def take_count(self, table):
        self.store.ask("POST", f"/{table}/_refresh")
        count = self.store.ask("GET", f"/{table}/_count")["count"]
        self.store.ask("DELETE", f"/{table}")
        return count


def measure(bench, send, rows):
    options = bench.create("edits")
    gc.collect()
    began = time.perf_counter(), time.process_time()
    send(options, rows)
    times = time.perf_counter() - began[0], time.process_time() - began[1]
    if bench.take_count("edits") != len(rows):
        raise SystemExit("The server does not have every row.")
    return times


def compare(bench, row_count, repeats):
    rows = list(itertools.islice(itertools.cycle(EDITS), row_count))
    turns = [
        [measure(bench, send, rows) for send in bench.contenders.values()]
        for _ in range(repeats + 1)
    ]
    medians = [[statistics.median(part) for part in zip(*runs)] for runs in zip(*turns[1:])]
    for name, (wall, cpu) in zip(bench.contenders, medians):
        print(
            f"{name:18} {row_count / wall:10,.0f} rows/s "
            f"{cpu / row_count * 1e6:6.2f} CPU s a million"
        )
    (their_wall, their_cpu), (wall, cpu) = medians
    print(f"{their_wall / wall:.2f} times the speed, at {cpu / their_cpu:.2f} of the CPU.\n")


parser = argparse.ArgumentParser(prog="bench-destinations", description=__doc__)
parser.add_argument("--rows", type=int, default=1_000_000, help="and a tenth for OpenSearch")
parser.add_argument("--repeats", type=int, default=5, help="after one to warm the server up")
parser.add_argument("--only", choices=["clickhouse", "opensearch"])
arguments = parser.parse_args()
for name, kind, share in ("clickhouse", OnClickHouse, 1), ("opensearch", OnOpenSearch, 10):
    if arguments.only in (None, name):
        with Stage(Path("build/servers")) as stage:
            compare(kind(stage), arguments.rows // share, arguments.repeats)
