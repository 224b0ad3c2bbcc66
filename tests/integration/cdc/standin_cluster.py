"""The stand-in as the proof's target, with the calls of tests.support.real_cluster."""

import json
import os
from typing import Any

from tests.support import standin

OPTIONS = {"url": os.environ["STANDIN_URL"]}


class StandinCluster:
    def __init__(self, seed: int) -> None:
        self._faults = json.dumps({"seed": seed, "probability": 0.03})
        self._database = ""

    def run(self, sql: str) -> list[Any]:
        if sql.startswith("SELECT"):
            return standin.query(self._database, sql)
        standin.control("/sql", sql)
        return []

    def renew_database(self, name: str) -> None:
        self._database = name
        standin.control("/reset")
        standin.control("/random_faults", self._faults)
        self.run(f"CREATE DATABASE IF NOT EXISTS {name}")
