"""The example with Dask, on a table without keys, while its workers are killed."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import pandas

from .case import PATIENCE, ROOT, control, query, usual_options
from .dask_kills import MOMENTS

PARTITIONS, ROWS = 6, 500


class Dask(unittest.TestCase):
    def test_killed_workers_double_and_lose_nothing(self):
        """One worker outlives the kills, since Dask does not always replace a dead one."""
        control("/reset", "")
        control(
            "/sql", "CREATE DATABASE shop; CREATE TABLE shop.orders (id INT) DUPLICATE KEY (id)"
        )
        with tempfile.TemporaryDirectory() as exports, tempfile.TemporaryDirectory() as kills:
            for n in range(PARTITIONS):
                frame = pandas.DataFrame({"id": range(n * ROWS, (n + 1) * ROWS)})
                frame.to_parquet(Path(exports, f"{n}.parquet"))
            self.run_example(exports, kills)
            self.assertCountEqual(os.listdir(kills), MOMENTS)

        ids = query("SELECT id FROM orders ORDER BY id", "shop")
        self.assertEqual(ids, [[n] for n in range(PARTITIONS * ROWS)])
        # The killed workers had sent these rows too, so plain loads would have doubled them.
        abandoned = [label for label in control("/labels") if label["state"] == "PREPARED"]
        self.assertGreaterEqual(len(abandoned), 5)

    def run_example(self, exports, kills):
        environment = os.environ | {
            "SRLOAD_URL": usual_options()["url"],
            "TEST_KILLS": kills,
            "DASK_DISTRIBUTED__WORKER__PRELOAD": repr(
                [str(Path(__file__).parent / "dask_kills.py")]
            ),
        }
        command = [sys.executable, ROOT / "examples/python/with_dask.py", exports]
        ended = subprocess.run(
            command, env=environment, capture_output=True, text=True, timeout=3 * PATIENCE
        )
        self.assertEqual(ended.returncode, 0, ended.stderr)
