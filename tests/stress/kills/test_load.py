"""Kills `srload load` at random moments, and runs the same command again until it finishes.

Each round loads a new folder into a table without keys, while the stand-in loses replies. In the
end every row must be in exactly one place, once: the table, the rejects or the dead letters.
"""

import gzip
import json
import os
import random
import re
import shutil
import signal
import time
from collections import Counter

import pyarrow
import pyarrow.parquet

from tests.integration.command.case import TARGET, UNREACHABLE, Case, control
from tests.support import standin

KILLS = int(os.environ["LOAD_KILLS"])
SEED = int(os.environ["KILLS_SEED"])

FILES, ROWS_PER_FILE = 8, 500
COLUMNS = "id INT NOT NULL, shelf INT NOT NULL, name VARCHAR(12)"
KEYS = 'DUPLICATE KEY (id) PARTITION BY RANGE (shelf) (PARTITION p VALUES LESS THAN ("100"))'
LOST_REPLIES = ["drop_before", "drop_after", "late_commit", "http_5xx"]
COMMAND = (
    *("load", *TARGET, "--rejects", "rejects", "--dead-letters", "dead", "exports"),
    *("-o", "batch_max_rows=100", "-o", "max_retries=100"),
    *("-o", "retry_backoff_ms=5", "-o", "max_retry_backoff_ms=20"),
)


def as_csv(rows):
    lines = [f'{key},{shelf},"{name}"\n' for key, shelf, name in rows]
    return "".join(["id,shelf,name\n", *lines]).encode()


def as_objects(rows):
    return [dict(zip(("id", "shelf", "name"), row)) for row in rows]


def as_json_lines(rows):
    return "".join(json.dumps(each) + "\n" for each in as_objects(rows)).encode()


def as_parquet(rows):
    out = pyarrow.BufferOutputStream()
    pyarrow.parquet.write_table(
        pyarrow.Table.from_pylist(as_objects(rows)), out, row_group_size=170
    )
    return out.getvalue().to_pybytes()


FORMATS = {
    "csv": as_csv,
    "csv.gz": lambda rows: gzip.compress(as_csv(rows)),
    "jsonl": as_json_lines,
    "parquet": as_parquet,
}


class Kills(Case):
    def test_every_row_ends_in_one_place_once(self):
        self.random = random.Random(SEED)
        self.kills, self.totals = Counter(), Counter()
        while self.kills["with part of the rows loaded"] < KILLS:
            self.play_round()
        print(f"load, seed {SEED}: kills {dict(self.kills)}; {dict(self.totals)}")

    def play_round(self):
        control("/random_faults", {})
        self.create(COLUMNS, KEYS)
        shutil.rmtree(self.directory)
        (self.directory / "exports").mkdir(parents=True)
        self.expected = {"loaded": [], "rejects": [], "dead letters": []}
        for number in range(FILES):
            suffix = list(FORMATS)[number % len(FORMATS)]
            keys = range(number * ROWS_PER_FILE, (number + 1) * ROWS_PER_FILE)
            self.write(f"exports/{number}.{suffix}", FORMATS[suffix](map(self.draw_row, keys)))
        faults = {"probability": 0.05, "kinds": LOST_REPLIES, "max_delay_ms": 50}
        control("/random_faults", {"seed": self.random.randrange(2**31), **faults})

        self.log = ""
        deadline = time.monotonic() + 300
        while self.run_and_kill():
            self.assertLess(time.monotonic(), deadline, self.log)
        self.check_round()

    def draw_row(self, key):
        (place,) = self.random.choices(list(self.expected), [985, 10, 5])
        shelf = 100 if place == "dead letters" else key % 100  # No partition has shelf 100.
        name = f"far too long <{key}>" if place == "rejects" else f"a,\n{key}"
        self.expected[place].append(key if place == "rejects" else [key, shelf, name])
        return key, shelf, name

    def run_and_kill(self):
        """Returns whether the load is unfinished."""
        # Without a load to wait for, the kill meets the start, where the last run is cleared up.
        last_load = standin.stats()["loads_committed"] + self.random.choice([0, 0, 1, 1, 2, 3, 5])
        pause = self.random.uniform(0, 0.04)
        with (self.directory / "log").open("wb") as log:
            state = {"XDG_STATE_HOME": str(self.directory / "state")}
            process = self.start(*COMMAND, env=state, stdin=None, stdout=log, stderr=log)
        # A run may wait for minutes, until no request can arrive late. It is killed then too.
        deadline = time.monotonic() + 1
        while process.poll() is None and standin.stats()["loads_committed"] < last_load:
            if time.monotonic() > deadline:
                self.totals["kills in a wait"] += 1
                break
            time.sleep(0.002)
        time.sleep(pause)
        process.kill()
        code = process.wait()
        self.log += f"--- ended with {code}\n{self.read('log')}"
        if code == UNREACHABLE:  # A fault has met the opening of the sink, which is not retried.
            self.totals["failed starts"] += 1
            self.assertLess(self.totals["failed starts"], 10 * KILLS, self.log)
            return True
        if code != -signal.SIGKILL:
            self.assertEqual(code, 0, self.log)
            return False

        count = standin.query("shop", "SELECT count(*) FROM t")[0][0]
        share = "none" if count == 0 else "part" if count < len(self.expected["loaded"]) else "all"
        self.kills[f"with {share} of the rows loaded"] += 1
        # A run has finished once it has removed its state, even if it has yet to exit.
        return share != "all" or self.has_state()

    def has_state(self):
        return any(path.is_file() for path in (self.directory / "state").rglob("*"))

    def check_round(self):
        rejects = "".join(path.read_text() for path in self.directory.glob("rejects*"))
        letters = [json.loads(line) for line in self.read("dead").splitlines()]
        found = {
            "loaded": self.rows(),
            "rejects": sorted(map(int, re.findall(r"far too long <(\d+)>", rejects))),
            "dead letters": sorted(list(letter["row"].values()) for letter in letters),
        }
        for place, expected in self.expected.items():
            surplus = Counter(map(str, found[place]))
            surplus.subtract(map(str, expected))
            wrong = {row: count for row, count in surplus.items() if count != 0}
            self.assertFalse(wrong, f"too many or too few of these in {place}\n{self.log}")
            self.totals[place] += len(expected)
        self.assertEqual({letter["outcome"] for letter in letters}, {"failed"})
        self.assertFalse(self.has_state())
        self.totals["rounds"] += 1
