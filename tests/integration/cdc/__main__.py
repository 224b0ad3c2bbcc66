"""Copies a changing table from each database into a cluster, and compares the two."""

import argparse
import sys
import time
from pathlib import Path

from tests.support import real_cluster
from tests.support.processes import Failure, Stage

from . import targets
from .broker import Broker
from .changes import Changes
from .consumers import Consumers
from .debezium import Debezium
from .jobs import Jobs
from .modes import MODES
from .sources import MySql, Postgres, Source

SOURCES: dict[str, type[Source]] = {"mysql": MySql, "postgres": Postgres}
BEGAN = time.monotonic()


def tell(source: Source, text: str) -> None:
    print(f"{time.monotonic() - BEGAN:5.0f} s  {source.name}: {text}", flush=True)


def open_cluster(seed: int) -> tuple[targets.Cluster, dict[str, str]]:
    """Returns it with the options that lead a sink to it."""
    if real_cluster.URL:
        # A busy cluster can take longer over a load than the stand-in is given.
        timeouts = {"load_timeout_ms": "15000", "kafka.session.timeout.ms": "20000"}
        return real_cluster.RealCluster(), real_cluster.OPTIONS | timeouts
    from . import standin_cluster  # This import needs a running stand-in.

    return standin_cluster.StandinCluster(seed), standin_cluster.OPTIONS


def copy(stage: Stage, broker: Broker, source: Source, arguments: argparse.Namespace) -> None:
    cluster, options = open_cluster(arguments.seed)
    cluster.renew_database(targets.DATABASE)
    copies = [targets.copy_of(source, mode) for mode in MODES]
    for each in copies:
        each.create(cluster)
    changes = Changes(source, arguments.seed)
    changes.insert_edges()  # These come by the snapshot, and the next by the log.
    debezium = Debezium(stage, source, broker.address)
    debezium.catch_up()
    changes.insert_edges()
    consumers = Consumers(stage, arguments.command, source, broker.address, options)
    jobs = None
    if isinstance(cluster, real_cluster.RealCluster) and not arguments.no_jobs:
        jobs = Jobs(stage, arguments.command, source, broker.address, cluster)
        widths = ", ".join(str(1 + len(each.columns)) for each in jobs.copies)
        tell(source, f"started Routine Load jobs of {widths} columns")
        copies += jobs.copies

    rounds = arguments.kills + 1
    for number in range(rounds):
        count = arguments.changes * (number + 1) // rounds - arguments.changes * number // rounds
        changes.apply(count * 4 // 5)
        consumers.await_assignments()
        if number == 0 and arguments.outage:
            broker.kill()
            time.sleep(arguments.outage)
            broker.start()
            tell(source, f"killed the broker for {arguments.outage} s")
        changes.apply(count - count * 4 // 5)  # So that a kill finds rows on their way.
        debezium.catch_up()
        if number < arguments.kills:
            consumers.kill_oldest()
            tell(source, f"killed a consumer after {sum(changes.counts.values())} changes")
    debezium.stop()
    consumers.finish()
    if jobs:
        jobs.catch_up()
    if arguments.verbose:
        print(consumers.logs())

    expected = targets.read_source(source)
    found = [line for each in copies for line in each.differences(cluster, expected)]
    if found:
        raise Failure("\n".join([*found[:: 1 + len(found) // 40], f"{len(found)} differences"]))
    kinds = ", ".join(f"{count} {kind}s" for kind, count in changes.counts.most_common())
    tell(source, f"after {kinds}, all {len(copies)} tables equal its {len(expected)} rows")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests.integration.cdc", description=__doc__)
    parser.add_argument("--parts", type=Path, required=True, help="where cdc.mk installed them")
    parser.add_argument("--command", type=Path, required=True, help="srload")
    parser.add_argument("--changes", type=int, required=True, help="for each source")
    parser.add_argument("--kills", type=int, required=True, help="for each source")
    parser.add_argument("--outage", type=int, default=0, help="seconds without a broker, once")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--source", choices=SOURCES, help="only this one")
    parser.add_argument("--no-jobs", action="store_true", help="run no Routine Load jobs")
    parser.add_argument("--verbose", action="store_true", help="print what the consumers said")
    arguments = parser.parse_args()

    with Stage(arguments.parts) as stage:
        broker = Broker(stage)
        for name in [arguments.source] if arguments.source else SOURCES:
            copy(stage, broker, SOURCES[name](stage), arguments)


try:
    main()
except Failure as failure:
    sys.exit(str(failure))
