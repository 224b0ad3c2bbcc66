"""`make demo`: runs the two examples against a cluster, and checks what each should show."""

import json
import os
import subprocess
import sys
import textwrap
import time
import urllib.request

REAL_FE = os.environ.get("DEMO_FE")
FE = REAL_FE or os.environ["STANDIN_FE1"]
EXPECTED_ROWS = 1_000_000


def show(text):
    for line in text.splitlines():
        print(textwrap.fill(line, 96, initial_indent="   ", subsequent_indent="   "), flush=True)


def run(program):
    """Returns how it ended, and the seconds that it took."""
    start = time.monotonic()
    ended = subprocess.run([program, FE], capture_output=True, text=True)
    show(ended.stdout + ended.stderr)
    return ended, time.monotonic() - start


def query(sql):
    request = urllib.request.Request(
        f"http://{FE}/api/v1/catalogs/default_catalog/databases/wiki/sql",
        json.dumps({"query": sql}).encode(),
        {"Authorization": "Basic cm9vdDo=", "Content-Type": "application/json"},  # root:
    )
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with without_proxy.open(request) as reply:
        return [line["data"] for line in map(json.loads, reply) if "data" in line]


def show_batching(program):
    print("\n1. A million wiki edits, batched by the sink (examples/load_batched.c)\n", flush=True)
    ended, seconds = run(program)
    if ended.returncode != 0:
        sys.exit("demo: the load failed")
    pacer = "the cluster" if REAL_FE else "the Python stand-in"
    show(f"That took {seconds:.1f} s, a pace set by {pacer}.")
    show("`make bench` measures the library itself.")

    sql = "SELECT channel, count(*), sum(added) FROM edits GROUP BY channel ORDER BY count(*) DESC"
    print(f"\n   {sql}\n", flush=True)
    channels = query(sql)
    for channel, edits, added in channels:
        show(f"{channel:<16}{edits:>8}{added:>12}")
    stored = sum(edits for _, edits, _ in channels)
    show(f"{'in all':<16}{stored:>8}")
    if stored != EXPECTED_ROWS:
        sys.exit(f"demo: the table should hold {EXPECTED_ROWS} rows")


def show_load_per_row(program):
    print("\n2. One load for each edit, into a primary-key table (examples/load_per_row.c)\n")
    show(
        "Each load adds a version to the table's one tablet, which may have 1,000. By default "
        "StarRocks merges a primary-key tablet's versions at most once in two minutes, so it "
        "refuses a writer that keeps up more than about 8 loads a second. A table without a "
        "primary key, like the first, is merged sooner and can take more."
    )
    print(flush=True)
    ended, seconds = run(program)
    if ended.returncode == 0 or "too many versions" not in ended.stderr.lower():
        sys.exit(f"demo: in {seconds:.0f} s the server did not answer `Too many versions`")
    show(f"The server refused after {seconds:.1f} s. That is what batching avoids.")


if __name__ == "__main__":
    load_batched, load_per_row = sys.argv[1:]
    server = "A StarRocks FE" if REAL_FE else "A stand-in for StarRocks (docs/standin.md)"
    print(f"{server} is listening on {FE}.")
    show_batching(load_batched)
    show_load_per_row(load_per_row)
