"""Kills `srload load` at each moment that killer.c knows, and runs the same command again."""

import itertools
import json
import os
import shutil
import signal

from tests.integration.command.case import FAILED, TARGET, Case, control

BY_RANGE = 'DUPLICATE KEY (id) PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN ("100"))'
QUICK = ("-o", "retry_backoff_ms=1", "-o", "batch_max_rows=3")
GOOD = [[i] for i in range(1, 8)]


def killer(moment):
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return {"LD_PRELOAD": os.environ["KILLER"], "ASAN_OPTIONS": sanitizer, "KILL_AT": str(moment)}


class Kills(Case):
    def begin(self):
        """Two rows are refused, under two headers, and the server rejects two."""
        self.create("id INT NOT NULL", BY_RANGE)
        for folder in (self.directory, self.state_home):
            shutil.rmtree(folder)
            folder.mkdir()
        (self.directory / "in").mkdir()
        self.write("in/a.csv", "id\n1\nx\n200\n2\n3\n")
        self.write("in/b.jsonl", "".join(f'{{"id":{i}}}\n' for i in (4, '"y"', 5, 300, 6, 7)))

    def is_killed_at(self, moment, *flags, code=0):
        words = ("load", *TARGET, *QUICK, "--rejects", "r", *flags, "in")
        process = self.start(*words, env=killer(moment))
        errors = process.communicate(timeout=30)[1].decode()
        self.assertIn(process.returncode, (code, -signal.SIGKILL), f"at {moment}: {errors}")
        return process.returncode != code

    def assert_each_row_once(self, moment):
        kept = "".join(path.read_text() for path in self.directory.glob("*.jsonl"))
        rejected = sorted(json.loads(line)["row"]["id"] for line in kept.splitlines())
        self.assertEqual(
            (self.rows(), self.read("r"), self.read("r.2"), rejected),
            (GOOD, "id\nx\n", '{"id":"y"}\n', [200, 300]),
            f"after a kill at {moment}",
        )
        self.assertEqual(list(self.state_home.glob("srload/*")), [])

    def test_a_kill_at_any_moment(self):
        for moment in itertools.count(1):
            self.begin()
            was_killed = self.is_killed_at(moment)
            if was_killed:
                self.assertFalse(self.is_killed_at(0))
            self.assert_each_row_once(moment)
            if not was_killed:
                break
        self.assertGreater(moment, 60)

    def test_each_run_is_killed_a_moment_later_than_the_last(self):
        """So the recovery itself is killed at each of its moments, with every reply lost."""
        self.begin()
        control("/faults", [{"at": "be_after_commit", "do": "drop", "times": -1}])
        moment = next(
            moment
            for moment in itertools.count(1)
            if not self.is_killed_at(moment, "--dead-letters", "dead.jsonl")
        )
        self.assert_each_row_once(moment)
        self.assertGreater(moment, 20)

    def test_a_destination_without_labels_loses_no_row_and_warns_of_repeats(self):
        words = ("load", "-o", "destination=console", "-o", "schema=id INT", "-o", "path=out")
        repeat_count = 0
        for moment in range(1, 16):
            self.write("out", "")
            file = self.write("f", "id\n1\n2\n3\n4\n5\n6\n7\n")
            self.finish(self.start(*words, *QUICK, file, env=killer(moment)), -signal.SIGKILL)
            errors = self.srload(*words, file).err
            ids = [[json.loads(line)["id"]] for line in self.read("out").splitlines()]
            self.assertEqual([each for each in GOOD if each in ids], GOOD)
            if len(ids) > len(GOOD):
                repeat_count += 1
                self.assertIn("may have arrived", errors)
        self.assertGreater(repeat_count, 0)

    def test_a_kill_while_dead_letters_are_taken_back(self):
        refusal = {"at": "be_header", "do": "fail", "message": "unknown data format"}
        for moment in range(1, 28):
            self.begin()
            control("/faults", [refusal])
            self.is_killed_at(0, "-o", "max_in_flight=1", code=FAILED)
            self.assertTrue(self.is_killed_at(moment))
            self.assertFalse(self.is_killed_at(0))
            self.assert_each_row_once(moment)
