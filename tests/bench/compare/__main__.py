"""Times libsrload beside its peers. A lost row fails the run; a ratio never does."""

import argparse
import gc
import statistics
import sys
import tempfile
from pathlib import Path

from .comparisons import COMPARISONS
from .programs import Target
from .tables import FULL_ROWS, Table

SMALL_REPEATS_FACTOR = 5
HEADING = (
    f"{'table':7}{'work':12}{'contender':14}{'rows':>9}{'ms':>10}"
    f"{'M rows/s':>10}{'CPU s/M':>10}{'ratio':>7}"
)


def parse_arguments():
    parser = argparse.ArgumentParser(prog="make bench BENCH_ARGS=", description=__doc__)
    parser.add_argument("programs_dir", type=Path, help=argparse.SUPPRESS)
    names = [comparison.name for comparison in COMPARISONS]
    parser.add_argument("--work", nargs="+", choices=names, default=names)
    parser.add_argument("--tables", nargs="+", choices=FULL_ROWS, default=list(FULL_ROWS))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--scale", type=float, default=1, help="times the usual number of rows")
    return parser.parse_args()


def run_once(target, contender, rows):
    seconds = contender.time(target, rows)
    counted = target.take_row_count()
    if counted != (rows if contender.sends_rows else 0):
        sys.exit(f"{contender.name} had {rows} rows to send, but the server counted {counted}")
    return seconds


def measure(target, contenders, rows, repeats):
    """Returns each contender's median seconds, by the clock and on the CPU."""
    runs = {contender: [] for contender in contenders}
    # They take turns, so that a busy spell of the machine falls on all alike.
    for _ in range(1 + repeats):
        for contender in contenders:
            runs[contender].append(run_once(target, contender, rows))
    # The first round warms up the JVM and the caches.
    return {key: list(map(statistics.median, zip(*own[1:]))) for key, own in runs.items()}


def compare(target, comparison, arguments):
    full_rows = FULL_ROWS[target.table.name] * comparison.share * arguments.scale
    rows = comparison.small_rows or max(1, round(full_rows))
    repeats = arguments.repeats * (SMALL_REPEATS_FACTOR if comparison.small_rows else 1)
    medians = measure(target, comparison.own + comparison.peers, rows, repeats)
    best_peer_s = min(medians[peer][0] for peer in comparison.peers)
    for contender, (wall_s, cpu_s) in medians.items():
        line = f"{target.table.name:7}{comparison.name:12}{contender.name:14}{rows:9}"
        line += f"{wall_s * 1000:10.2f}"
        if comparison.small_rows:
            line += " " * 20
        else:
            line += f"{rows / wall_s / 1e6:10.3f}{cpu_s / rows * 1e6:10.3f}"
        if contender in comparison.own:
            line += f"{best_peer_s / wall_s:7.2f}"
        print(line.rstrip(), flush=True)


def main():
    arguments = parse_arguments()
    programs_dir = arguments.programs_dir.resolve()
    gc.disable()  # A collection over a million dicts would be charged to whoever set it off.
    print("The ratio is to the fastest peer, which is among the lines that have none.")
    print(HEADING)
    for name in arguments.tables:
        with tempfile.TemporaryDirectory() as scratch:
            with Target(Table(name, programs_dir, Path(scratch)), programs_dir) as target:
                for comparison in COMPARISONS:
                    if comparison.name in arguments.work:
                        compare(target, comparison, arguments)
            del target
        gc.collect()


main()
