"""Runs every job of the model's tests again on a real cluster, which must agree with the model."""

import argparse
import json
import sys
import time
import unittest
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.integration.cdc import kcat
from tests.integration.cdc.broker import Broker
from tests.support.processes import Failure, Stage
from tests.support.real_cluster import OPTIONS, PASS_OVER_REJECTED, RealCluster, count_consumed

from .case import Case, command, comparable
from .job import spell_json

DATABASE = "srload_jobs"
WAIT_SECONDS = 300


class Replay:
    """One of the model's jobs, with a table of its own."""

    def __init__(self, name, record, cluster, broker):
        self.name, self.record, self.cluster, self.broker = name, record, cluster, broker
        self.model = record.job
        self.counter = f"{name}_counter"
        self.opening = self.model.accepted or [None]  # A topic exists once it has a message.
        self.problems = []

    def create_table(self):
        keys = [each for each in self.model.columns if each.key]
        ordered = keys + [each for each in self.model.columns if not each.key]
        names = ", ".join(f"`{each.name}`" for each in keys)
        self.cluster.run(
            f"CREATE TABLE {DATABASE}.{self.name} ({', '.join(c.definition() for c in ordered)})"
            f" PRIMARY KEY ({names}) DISTRIBUTED BY HASH ({names}) BUCKETS 1"
            " PROPERTIES ('replication_num' = '1')"
        )

    def send(self, topic, messages):
        kcat.send(self.broker, topic, (None if m is None else spell_json(m) for m in messages))

    def start_job(self, name, more):
        """The generator reads the table from the FE. The job's topic has the job's name."""
        options = OPTIONS | {"schema": "", "primary_key": ""} | self.record.options | more
        flags = ("-d", DATABASE, "-t", self.name, "--job", name, "--topic", name)
        flags += ("--brokers", self.broker)
        done = command(self.model.columns, self.record.sample, options, flags)
        if done.returncode != 0:
            raise Failure(done.stderr)
        self.cluster.run(done.stdout)

    def check_rows(self):
        columns = self.model.columns
        items = [f"hex(`{c.name}`)" if c.type == "VARBINARY" else f"`{c.name}`" for c in columns]
        found = self.cluster.run(f"SELECT {', '.join(items)} FROM {DATABASE}.{self.name}")
        real = comparable([dict(zip((c.name for c in columns), row)) for row in found], columns)
        model = comparable(self.model.rows(), columns)
        self.problems += [f"only the server has {row}" for row in real if row not in model]
        self.problems += [f"only the model has {row}" for row in model if row not in real]

    def check_accepted(self, job):
        if job["State"] != "RUNNING":
            self.problems.append(f"the job is {job['State']}: {job['ReasonOfStateChanged']}")
        self.check_rows()

    def check_rejected(self, job, counter):
        counts = json.loads(counter["Statistic"])
        if (counts["errorRows"], counts["loadedRows"]) != (len(self.model.rejected), 0):
            self.problems.append(
                f"of {self.model.rejected} the server rejected {counts['errorRows']} and loaded "
                f"{counts['loadedRows']} {counter['ReasonOfStateChanged']}"
            )
        if job["State"] != "PAUSED":
            self.problems.append(f"the job did not pause at {self.model.rejected[0]}")
        self.check_rows()


def await_jobs(stage, cluster, ends):
    """Waits until each job has read so many messages, or has stopped."""

    def are_done():
        time.sleep(2)
        jobs = cluster.jobs(DATABASE)
        return all(
            jobs[name]["State"] in ("PAUSED", "CANCELLED")
            or (jobs[name]["State"] == "RUNNING" and count_consumed(jobs[name]) >= end)
            for name, end in ends.items()
        )

    stage.wait_for("the jobs", are_done, WAIT_SECONDS)
    return cluster.jobs(DATABASE)


def send_to_all(replays, send):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(send, replays))


def play_accepted(stage, cluster, replays):
    send_to_all(replays, lambda each: each.send(each.name, each.opening))
    for each in replays:
        try:
            each.create_table()
            each.start_job(each.name, {})
        except Failure as failure:
            each.problems.append(str(failure))
    started = [each for each in replays if not each.problems]
    jobs = await_jobs(stage, cluster, {each.name: len(each.opening) for each in started})
    for each in started:
        each.check_accepted(jobs[each.name])


def play_rejected(stage, cluster, replays):
    """The first rejected event must pause the job, and a second job counts them all."""
    send_to_all(replays, lambda each: each.send(each.name, each.model.rejected[:1]))
    send_to_all(replays, lambda each: each.send(each.counter, each.model.rejected))
    ends = {}
    for each in replays:
        each.start_job(each.counter, PASS_OVER_REJECTED)
        ends[each.name] = len(each.opening) + 1
        ends[each.counter] = len(each.model.rejected)
    jobs = await_jobs(stage, cluster, ends)
    for each in replays:
        each.check_rejected(jobs[each.name], jobs[each.counter])


def play(stage, cluster, replays):
    play_accepted(stage, cluster, replays)
    play_rejected(stage, cluster, [r for r in replays if r.model.rejected and not r.problems])
    for name, job in cluster.jobs(DATABASE).items():
        if job["State"] not in ("STOPPED", "CANCELLED"):
            cluster.run(f"STOP ROUTINE LOAD FOR {DATABASE}.{name}")
    for each in replays:
        for problem in each.problems[:4]:
            print(f"{each.record.test}: {problem}", flush=True)


def record_jobs(patterns):
    loader = unittest.TestLoader()
    loader.testNamePatterns = [f"*{each}*" for each in patterns] or None
    suite = loader.discover("tests/integration/routine_load", top_level_dir=".")
    if not unittest.TextTestRunner(verbosity=0).run(suite).wasSuccessful():
        raise Failure("The tests fail in the model already.")
    return [each for each in Case.records if each.job.accepted or each.job.rejected]


def main():
    parser = argparse.ArgumentParser(
        prog="tests.integration.routine_load.replay", description=__doc__
    )
    parser.add_argument("--parts", type=Path, required=True, help="where cdc.mk installed Kafka")
    parser.add_argument(
        "--at-once",
        type=int,
        default=8,
        help="how many tables to load; each takes two of max_routine_load_task_num_per_be",
    )
    parser.add_argument("tests", nargs="*", help="only the tests whose names hold one of these")
    arguments = parser.parse_args()

    cluster = RealCluster()
    with Stage(arguments.parts) as stage:
        broker = Broker(stage, settings={"num.partitions": 1})
        records = record_jobs(arguments.tests)
        stage.wait_for("Kafka to start", lambda: kcat.is_up(broker.address))
        cluster.renew_database(DATABASE)
        stage.callback(cluster.drop_database, DATABASE)
        replays = [Replay(f"t{i}", each, cluster, broker.address) for i, each in enumerate(records)]
        for first in range(0, len(replays), arguments.at_once):
            play(stage, cluster, replays[first : first + arguments.at_once])

    counts = Counter()
    for each in replays:
        counts.update(accepted=len(each.model.accepted), rejected=len(each.model.rejected))
    agreed = sum(not each.problems for each in replays)
    print(
        f"The server agrees with the model on {agreed} of {len(replays)} jobs, which had "
        f"{counts['accepted']} events to apply and {counts['rejected']} to reject."
    )
    sys.exit(agreed < len(replays))


if __name__ == "__main__":
    try:
        main()
    except Failure as failure:
        sys.exit(str(failure))
