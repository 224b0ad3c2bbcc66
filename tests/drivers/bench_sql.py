"""Inserts into PostgreSQL, by srload and by psql's \\copy. docs/benchmark.md has the method."""

import argparse
import resource
import statistics
import subprocess
import time
from pathlib import Path

from tests.support.processes import LOOPBACK, Stage

from .library import BUILD
from .stores.sql import PostgreSql

COLUMNS = (
    'event_time TIMESTAMP, channel VARCHAR(64), "user" VARCHAR(128), is_anonymous SMALLINT, '
    "is_minor SMALLINT, is_new SMALLINT, is_robot SMALLINT, is_unpatrolled SMALLINT, "
    "delta INT, added INT, deleted INT"
)


def cpu_seconds():
    """Of the children that have ended, which the server has not."""
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def psql(store, command):
    address = f"host={LOOPBACK} port={store.load_port} user=postgres dbname=d sslmode=disable"
    return [store.programs / "psql", "--no-psqlrc", "--quiet", address, "--command", command]


def contents(store):
    (row,) = store.sql("SELECT count(*), sum(hashtext(edits::text)) FROM edits")
    return row


def measure(store, words, expected):
    store.sql("TRUNCATE edits")
    store.sql("CHECKPOINT")
    began = time.perf_counter(), cpu_seconds()
    subprocess.run(words, check=True)
    times = time.perf_counter() - began[0], cpu_seconds() - began[1]
    if contents(store) != expected:
        raise SystemExit("The table does not have the same rows.")
    return times


def compare(store, path, row_count, repeats):
    options = store.create("edits", columns=COLUMNS) | {"query.sslmode": "disable"}
    store.sql("ALTER TABLE edits SET (autovacuum_enabled = false)")
    settings = [f"{key}={value}" for key, value in options.items()]
    contenders = {
        "psql": psql(store, f"\\copy edits FROM '{path}'"),
        "srload": [BUILD / "tests/drivers/bench_sql", str(row_count), *settings],
    }
    subprocess.run(contenders["srload"], check=True)
    subprocess.run(psql(store, f"\\copy edits TO '{path}'"), check=True)
    expected = contents(store) | {"count": row_count}
    turns = [
        [measure(store, words, expected) for words in contenders.values()] for _ in range(repeats)
    ]
    for name, runs in zip(contenders, zip(*turns)):
        wall, cpu = map(statistics.median, zip(*runs))
        rate, cost = row_count / wall, cpu / row_count * 1e6
        print(f"{name:8} {rate:10,.0f} rows/s {cost:6.2f} CPU s a million")
    ratios = [theirs[0] / ours[0] for theirs, ours in turns]
    ratio = statistics.median(ratios)
    print(f"{ratio:.2f} of the speed of \\copy, from {min(ratios):.2f} to {max(ratios):.2f}.")


parser = argparse.ArgumentParser(prog="bench-sql", description=__doc__)
parser.add_argument("--rows", type=int, default=2_000_000)
parser.add_argument("--repeats", type=int, default=5, help="after one to warm the server up")
arguments = parser.parse_args()
with Stage(Path("build/servers")) as stage:
    server = PostgreSql(stage, durable=True)
    compare(server, stage.directory / "edits.txt", arguments.rows, arguments.repeats)
