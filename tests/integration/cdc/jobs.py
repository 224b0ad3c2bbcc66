"""A generated Routine Load job on a real cluster for each of one source's topics."""

import re
import subprocess
import time
from pathlib import Path

from tests.support.processes import Failure, Stage
from tests.support.real_cluster import OPTIONS, PASS_OVER_REJECTED, RealCluster, count_consumed

from . import kcat, targets
from .columns import ZONE
from .debezium import topic_of
from .modes import MODES, Mode
from .sources import Source


class Jobs:
    def __init__(
        self, stage: Stage, command: Path, source: Source, broker: str, cluster: RealCluster
    ) -> None:
        self._stage = stage
        self._command = command
        self._source = source
        self._broker = broker
        self._cluster = cluster
        self.copies = [self._start(mode) for mode in MODES]

    def catch_up(self) -> None:
        ends = {
            copy.table: kcat.count_messages(self._broker, topic_of(self._source, mode))
            for copy, mode in zip(self.copies, MODES)
        }

        def have_caught_up() -> bool:
            time.sleep(1)
            jobs = self._cluster.jobs(targets.DATABASE)
            for job in (jobs[name] for name in ends):
                if job["State"] not in ("NEED_SCHEDULE", "RUNNING"):
                    parts = ("Name", "State", "ReasonOfStateChanged", "ErrorLogUrls")
                    raise Failure(", ".join(job[part] for part in parts))
            return all(count_consumed(jobs[name]) >= end for name, end in ends.items())

        self._stage.wait_for("the jobs to catch up", have_caught_up, 900)
        for name in ends:
            self._cluster.run(f"STOP ROUTINE LOAD FOR {targets.DATABASE}.{name}")

    def _start(self, mode: Mode) -> targets.Copy:
        """Leaves out each column that the generator refuses, as a user would."""
        copy = targets.copy_of(self._source, mode, "_job")
        copy.has_deletes = mode.marks_deletes
        copy.create(self._cluster)
        sample = kcat.first_message(self._broker, topic_of(self._source, mode))
        while (done := self._generate(mode, copy, sample)).returncode != 0:
            named = re.findall(r"column `(\w+)`", done.stderr)
            refused = [column for column in copy.columns if column.name in named]
            if not refused or "no expression decodes" not in done.stderr:
                raise Failure(f"{copy.table}: {done.stderr}")
            copy.columns.remove(refused[0])
        self._cluster.run(done.stdout)
        return copy

    def _generate(
        self, mode: Mode, copy: targets.Copy, sample: str
    ) -> "subprocess.CompletedProcess[str]":
        options = OPTIONS | {
            "database": targets.DATABASE,
            "table": copy.table,
            "timezone": ZONE,
            "columns": ",".join(["id", *(column.name for column in copy.columns)]),
            "job_name": copy.table,
            "job_topic": topic_of(self._source, mode),
            "job_property.timezone": "Asia/Kathmandu",  # This must leave no trace in the table.
            "kafka.bootstrap.servers": self._broker,
        }
        if not mode.marks_deletes:
            # A tombstone in a schema wrapper would pause the job, so this one passes over them.
            options |= {"job_shape": "flat_with_schema"} | PASS_OVER_REJECTED
        for column in copy.columns:
            options[f"cdc_hint.{column.name}"] = mode.hints.get(column.kind, "")
        words = [
            word for key, value in options.items() if value for word in ("-o", f"{key}={value}")
        ]
        return subprocess.run(
            [self._command, "routine-load", "--sample", "-", *words],
            input=sample,
            capture_output=True,
            encoding="utf-8",
        )
