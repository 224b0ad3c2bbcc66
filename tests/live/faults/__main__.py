"""Runs the writers through rounds of faults, and then compares their tables with their logs."""

import argparse
import contextlib
import os
import random
import shutil
import sys
import threading
import time
from collections import defaultdict
from pathlib import Path

from tests.support.processes import Failure

from . import report
from .cluster import sql
from .faults import LEADER_CHANGES, ROUND, Faults
from .library import DATABASE
from .writers import MODES, TABLES, Writer, kill_at_random

PATIENCE_SECONDS = 300
PAUSE_MAX_SECONDS = 4


def seconds_until(writer: Writer, kind: str, since: float) -> float:
    """Waits for the writer's first log entry of this kind after `since`."""
    while time.time() < since + PATIENCE_SECONDS:
        for entry in writer.entries(kind):
            if entry["time"] > since:
                return entry["time"] - since
        time.sleep(0.2)
    raise Failure(f"{writer.table} has not {kind.replace('_', ' ')}; see {writer.directory}")


def catch_up(writers: list[Writer]) -> dict[str, float]:
    since = time.time()
    return {writer.table: seconds_until(writer, "caught_up", since) for writer in writers}


def inject(
    faults: Faults, names: list[str], writers: list[Writer]
) -> tuple[dict[str, list[float]], list[tuple[float, float]]]:
    """Returns the writers' recovery times by fault, and the periods of the changes of leader."""
    recoveries = defaultdict(list)
    leader_changes = []
    end = threading.Event()
    chance = random.Random(faults.chance.random())
    killer = threading.Thread(target=kill_at_random, args=(writers, chance, end))
    killer.start()
    try:
        for name in names:
            time.sleep(faults.chance.uniform(0, PAUSE_MAX_SECONDS))
            start = time.time()
            print(time.strftime("%T"), name, end=": ", flush=True)
            getattr(faults, name)()
            print(f"over after {time.time() - start:.0f} s", end=", ", flush=True)
            seconds = catch_up(writers)
            last = max(seconds, key=seconds.get)
            print(f"{last} caught up last, {seconds[last]:.1f} s later", flush=True)
            recoveries[name] += seconds.values()
            if name in LEADER_CHANGES:
                leader_changes.append((start, time.time()))
    finally:
        end.set()
        killer.join()
    return recoveries, leader_changes


def run(arguments: argparse.Namespace) -> bool:
    chance = random.Random(arguments.seed)
    faults = Faults(chance, "plain_duplicate")
    one_round = arguments.faults or ROUND
    names = [
        name for _ in range(arguments.rounds) for name in chance.sample(one_round, len(one_round))
    ]
    logs = arguments.logs / "writers"
    shutil.rmtree(logs, ignore_errors=True)
    sql(f"DROP DATABASE IF EXISTS {DATABASE} FORCE; CREATE DATABASE {DATABASE}")
    writers = [Writer(mode, kind, logs, len(faults.bes)) for mode in MODES for kind in TABLES]
    with contextlib.ExitStack() as running:
        for writer in writers:
            writer.start()
            running.callback(writer.kill)
        catch_up(writers)
        recoveries, leader_changes = inject(faults, names, writers)
        catch_up(writers)  # A writer that has only just started cannot handle SIGTERM yet.
        since = time.time()
        for writer in writers:
            writer.process.terminate()
        for writer in writers:
            seconds_until(writer, "closed", since)
            writer.process.wait()
    print(f"\n{len(names)} faults ended {faults.nodes_ended} nodes, with seed {arguments.seed}.")
    parts = [
        report.transactions(),
        *map(report.table, writers),
        report.checkpoints(writers, leader_changes),
        report.recoveries(recoveries),
        report.opens(faults.opens),
        report.messages(writers),
    ]
    return all(parts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, required=True)
    parser.add_argument("--seed", type=int, required=True)
    parser.add_argument("--logs", type=Path, required=True)
    parser.add_argument("faults", nargs="*", help="the faults of one round")
    arguments = parser.parse_args()
    if arguments.rounds < 1 or not set(arguments.faults) <= set(ROUND):
        sys.exit(f"Give at least one round, of these faults: {' '.join(sorted(set(ROUND)))}")
    for variable in "SRLOAD_URL", "SRLOAD_NODE_COMMAND":
        if not os.environ.get(variable):
            sys.exit(f"Set {variable}; see docs/live-faults.md.")
    try:
        has_held = run(arguments)
    except Failure as failure:
        sys.exit(f"\n{failure}")
    print("\nAll held." if has_held else "\nSomething DID NOT HOLD.")
    sys.exit(not has_held)


main()
