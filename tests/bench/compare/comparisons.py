"""What is compared with what."""

import resource
import subprocess
import time
from dataclasses import dataclass
from typing import Optional

import srload

from . import peers


def cpu_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


@dataclass(frozen=True)
class InPython:
    name: str
    form: str  # The method of Table that makes its input.
    load: object
    sends_rows = True

    def time(self, target, rows):
        given = getattr(target.table, self.form)(rows)
        wall_start, cpu_start = time.perf_counter(), cpu_seconds()
        self.load(target, given)
        return time.perf_counter() - wall_start, cpu_seconds() - cpu_start


@dataclass(frozen=True)
class InProgram:
    name: str
    sends_rows: bool = True

    def time(self, target, rows):
        return target.time_in_program(self.name, rows)


@dataclass(frozen=True)
class Comparison:
    name: str
    own: tuple  # Each is set beside the fastest of the peers.
    peers: tuple
    share: float = 1  # Of the table's full number of rows.
    small_rows: Optional[int] = None  # Small work has a number of rows of its own.


def open_sink(target):
    return srload.Sink(url=target.address, database="bench", table=target.table.name)


def by_extend(target, rows):
    with open_sink(target) as sink:
        sink.extend(rows)


def by_append(target, rows):
    with open_sink(target) as sink:
        for row in rows:
            sink.append(row)


def by_command(target, path):
    command = [target.programs_dir.parents[1] / "srload", "load", "--url", target.address]
    command += ["--database", "bench", "--table", target.table.name, path]
    result = subprocess.run(command, capture_output=True, text=True, cwd=target.table.scratch)
    if result.returncode != 0:
        raise RuntimeError(result.stderr)


def in_python(name, form, own, others, **size):
    def contenders(loads):
        return tuple(InPython(key, form, load) for key, load in loads.items())

    return Comparison(name, contenders(own), contenders(others), **size)


def in_programs(name, own, others, sends_rows=True, share=2):
    def contenders(names):
        return tuple(InProgram(key, sends_rows) for key in names)

    return Comparison(name, contenders(own), contenders(others), share)


EXTEND = {"extend": by_extend}
COMMAND = {"srload load": by_command}
FRAME_PEERS = {"polars": peers.by_polars, "pyarrow": peers.by_pyarrow}
DICT_PEERS = {"orjson": peers.by_orjson, "msgspec": peers.by_msgspec}
CSV_PEERS = {"polars": peers.csv_by_polars, "DuckDB": peers.csv_by_duckdb}
JSON_PEERS = {"polars": peers.json_by_polars, "DuckDB": peers.json_by_duckdb}

COMPARISONS = [
    in_python("polars", "polars", EXTEND, FRAME_PEERS),
    in_python("pyarrow", "pyarrow", EXTEND, FRAME_PEERS),
    in_python("pandas", "pandas", EXTEND, FRAME_PEERS),
    in_python("dicts", "dicts", {**EXTEND, "append": by_append}, DICT_PEERS, share=0.25),
    in_python("csv", "csv_file", COMMAND, CSV_PEERS, share=0.5),
    in_python("jsonl", "json_file", COMMAND, JSON_PEERS, share=0.5),
    in_python("parquet", "parquet_file", COMMAND, {"polars": peers.parquet_by_polars}),
    in_programs("go", ["go-append-all", "go-append"], ["go-strconv"], share=1),
    in_programs("go-tuned", ["go-append-all", "go-append"], ["go-tuned"], share=1),
    in_programs("c", ["c-row", "c-rows", "c-json", "c-row-json"], ["java-csv", "java-json"]),
    in_programs("threads", ["c-dry-run-2"], ["c-dry-run"], sends_rows=False),
    in_programs("spool", ["c-spool"], ["c-row"]),
    in_python("one-row", "dicts", {"append": by_append}, DICT_PEERS, small_rows=1),
    in_python("small-frame", "polars", EXTEND, FRAME_PEERS, small_rows=100),
    in_python("small-csv", "csv_file", COMMAND, CSV_PEERS, small_rows=10),
]
