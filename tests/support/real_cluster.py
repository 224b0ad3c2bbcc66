"""The cluster that the variables of `make check-live` name, reached by PyMySQL."""

import json
import os
from typing import Any
from urllib.parse import urlsplit

import pymysql

from .processes import Failure

URL = os.environ.get("SRLOAD_URL", "")
USER = os.environ.get("SRLOAD_USER") or "root"

# The command reads SRLOAD_PASSWORD by itself.
OPTIONS = {"url": URL, "user": USER, "redirect_map": os.environ.get("SRLOAD_REDIRECT_MAP", "")}

# With these options a generated job counts the events that it rejects, and does not pause.
PASS_OVER_REJECTED = {
    "job_property.max_filter_ratio": "1",
    "job_property.max_error_number": "1000000",
}


def count_consumed(job: dict[str, str]) -> int:
    """Progress has the last offset of each partition, or a word such as OFFSET_ZERO."""
    offsets = json.loads(job["Progress"]).values()
    return sum(int(offset) + 1 for offset in offsets if offset.isdigit())


class RealCluster:
    def __init__(self) -> None:
        if not URL or not os.environ.get("SRLOAD_MYSQL_PORT"):
            raise Failure("Name an FE's ports, as in SRLOAD_URL=FE:8030 SRLOAD_MYSQL_PORT=9030")
        first = URL.split(",")[0].strip()
        self._cursor = pymysql.connect(
            host=urlsplit(first if "//" in first else f"//{first}").hostname,
            port=int(os.environ["SRLOAD_MYSQL_PORT"]),
            user=USER,
            password=os.environ.get("SRLOAD_PASSWORD", ""),
            autocommit=None,
            conv={},  # Values stay as the server printed them.
        ).cursor()

    def run(self, sql: str) -> list[tuple[Any, ...]]:
        try:
            self._cursor.execute(sql)
        except pymysql.MySQLError as error:
            raise Failure(f"{error.args[-1]}\nin {sql.splitlines()[0][:200]}") from None
        return list(self._cursor.fetchall())

    def renew_database(self, name: str) -> None:
        self.drop_database(name)
        self.run(f"CREATE DATABASE {name}")

    def drop_database(self, name: str) -> None:
        """This also ends the database's Routine Load jobs."""
        self.run(f"DROP DATABASE IF EXISTS {name} FORCE")

    def jobs(self, database: str) -> dict[str, dict[str, str]]:
        """Returns each Routine Load job's row of SHOW ALL ROUTINE LOAD, by the job's name."""
        rows = self.run(f"SHOW ALL ROUTINE LOAD FROM {database}")
        headings = [each[0] for each in self._cursor.description]
        return {job["Name"]: job for job in (dict(zip(headings, row)) for row in rows)}
