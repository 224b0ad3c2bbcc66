"""The same command goes on after a stop. tests/integration/checkpoints has a kill at each step."""

import json
import os
import resource
import signal

from tests.support import standin

from .case import BAD_INPUT, FAILED, FILE, IN_DOUBT, TARGET, USAGE, Case, control

BY_RANGE = 'DUPLICATE KEY (id) PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN ("100"))'
IN_TURN = ("-o", "batch_max_rows=2", "-o", "max_in_flight=1", "-o", "retry_backoff_ms=1")
REFUSAL = {"at": "be_header", "do": "fail", "message": "unknown data format"}


def csv(*ids):
    return "id\n" + "".join(f"{each}\n" for each in ids)


class Resuming(Case):
    def setUp(self):
        super().setUp()
        self.create("id INT NOT NULL")
        self.write("f", csv(1, 2, 3, 4, 5, 6))

    def run_load(self, *words, code=0, env=None):
        return self.srload("load", *TARGET, *IN_TURN, *words, code=code, env=env)

    def hang(self, *words, at="be_after_commit", skip=1, **fault):
        """Starts a run, and returns it once its second load has got to that point."""
        control("/faults", [{"at": at, "do": "hang", "skip": skip} | fault])
        process = self.start("load", *TARGET, *IN_TURN, *words)
        self.wait_until(lambda: standin.stats()["faults_pending"] == 0)
        return process

    def kill(self, *words, **fault):
        process = self.hang(*words, **fault)
        process.kill()
        process.communicate()

    def assert_ids(self, *ids):
        self.assertEqual(self.rows("id"), [[each] for each in ids])

    def states(self):
        return list(self.state_home.glob("srload/*"))

    def assert_finishes(self, *words, ids=range(1, 7)):
        ended = self.run_load(*words)
        self.assert_ids(*ids)
        self.assertEqual(self.states(), [])
        return ended


class AfterKill(Resuming):
    def test_it_goes_on_and_says_so(self):
        self.kill("f")
        ended = self.assert_finishes("f")
        self.assertRegex(ended.err, "going on at row 5 of f, after .* that loaded 4 rows")
        self.assertEqual(ended.out, "2 loaded, 0 refused, 0 failed\n")

    def test_it_knows_a_renamed_folder(self):
        (self.directory / "old").mkdir()
        self.write("old/a", csv(1, 2))
        self.write("old/b", csv(3, 4, 5, 6))
        self.kill("old")
        (self.directory / "old").rename(self.directory / "new")
        self.assertIn("going on at row 3 of new/b", self.assert_finishes("new").err)

    def test_a_new_file_with_the_size_and_time_of_a_deleted_one_is_new(self):
        os.utime(self.directory / "f", (0, 0))
        self.kill("f")
        (self.directory / "f").unlink()
        self.write("g", csv(7, 7, 7, 8, 8, 9))
        os.utime(self.directory / "g", (0, 0))
        self.run_load("g")
        self.assert_ids(1, 2, 3, 4, 7, 7, 7, 8, 8, 9)

    def test_a_finished_run_can_be_repeated(self):
        self.assertEqual(self.assert_finishes("f").err, "")
        self.assert_finishes("f", "f", ids=sorted(3 * [*range(1, 7)]))

    def test_a_load_that_would_commit_later_is_ended_first(self):
        self.kill("f", at="be_before_commit", do="detach", ms=400)
        self.assert_finishes("f")
        self.wait_until(lambda: standin.stats()["in_flight"] == 0)
        self.assert_ids(*range(1, 7))

    def test_later_loads_have_overtaken_one(self):
        process = self.hang("-o", "max_in_flight=4", "f", at="be_before_commit", skip=0)
        self.wait_until(lambda: standin.stats()["rows_loaded"] == 4)
        process.kill()
        process.communicate()
        self.assertEqual(self.assert_finishes("f").out, "2 loaded, 0 refused, 0 failed\n")

    def test_the_last_change_to_a_key_still_wins(self):
        self.create("id INT NOT NULL, v INT", "PRIMARY KEY (id)")
        self.write("f", "id,v,__op\n1,1,0\n2,1,0\n1,,1\n1,2,0\n2,,1\n3,3,0\n")
        self.kill("--deletes", "f")
        self.run_load("--deletes", "f")
        self.assertEqual(self.rows(), [[1, 2], [3, 3]])

    def test_two_signals(self):
        process = self.hang("f")
        process.send_signal(signal.SIGINT)
        self.assertIn(b"interrupt again", process.stderr.readline())
        process.send_signal(signal.SIGINT)
        self.assertIn("run the same command again", self.finish(process, IN_DOUBT).err)
        self.assert_finishes("f")
        self.assertEqual(list(self.directory.glob("*.jsonl")), [])

    def test_restart_forgets_it(self):
        self.kill("f")
        self.assert_finishes("--restart", "f", ids=(1, 1, 2, 2, 3, 3, 4, 4, 5, 6))

    def test_a_forgotten_label_is_in_doubt_until_the_user_has_looked(self):
        for flag, ids in (("--skip-in-doubt", ()), ("--load-in-doubt", (3, 4))):
            self.create("id INT NOT NULL")
            self.kill("f")
            control("/labels", {"db": "shop", "evict": "all"})
            ended = self.run_load("f", code=IN_DOUBT)
            self.assertRegex(ended.err, "2 rows are in doubt, from row 3 to row 4 of /.*/f")
            self.assert_ids(1, 2, 3, 4)
            self.assert_finishes(flag, "f", ids=sorted((*range(1, 7), *ids)))

    def test_an_emptied_table_gets_every_row(self):
        for empty in (lambda: self.create("id INT NOT NULL"), self.take_rows):
            self.take_rows()
            self.kill("f")
            empty()
            self.assertIn("has been emptied", self.assert_finishes("f").err)

    def test_a_table_that_makes_its_partitions(self):
        columns, keys = "id INT NOT NULL, d DATE", "DUPLICATE KEY (id) PARTITION BY (id)"
        for is_made_again in (False, True):
            self.create(columns, keys)
            self.kill("f", skip=0)
            if is_made_again:
                self.create(columns, keys)
            self.assert_finishes("f")

    def test_a_replaced_table_with_other_rows_is_an_error(self):
        self.kill("f")
        self.take_rows()
        self.srload("load", *TARGET, stdin=csv(9))
        self.assertIn("--restart", self.run_load("f", code=USAGE).err)
        self.assert_ids(9)

    def test_a_changed_file_is_an_error(self):
        self.kill("f")
        self.write("f", csv(0, 1, 2, 3, 4, 5, 6))
        self.assertIn("f has changed", self.run_load("f", code=FILE).err)
        self.assert_ids(1, 2, 3, 4)

    def test_other_flags(self):
        self.kill("f")
        for flag in ("--no-quotes", "--no-backslash-escapes", "--quoting=spark"):
            self.assertIn("other flags", self.run_load(flag, "f", code=USAGE).err)
        self.assertIn("read with other flags", self.assert_finishes("--null", "-", "f").err)

    def test_another_spelling_more_files_and_another_address(self):
        self.kill("f")
        self.write("e", csv(0))
        url = ("--url", os.environ["STANDIN_URL"])
        self.assert_finishes(*url, "e", str(self.directory / "f"), ids=range(7))

    def test_another_table_is_another_run(self):
        self.kill("f")
        self.sql("CREATE TABLE shop.u (id INT)")
        self.assertEqual(self.run_load("--table", "u", "f").out, "6 loaded, 0 refused, 0 failed\n")
        self.assert_finishes("f")

    def test_a_run_with_skip_goes_on_too(self):
        self.kill("--skip", "1", "f")
        self.assert_finishes("--skip", "1", "f", ids=range(2, 7))

    def test_any_name_survives_the_state(self):
        name = self.write("a %41\nsum é\t.csv", csv(1, 2, 3, 4, 5, 6))
        self.kill(name)
        self.assert_finishes(name)

    def test_a_damaged_state_is_an_error(self):
        self.kill("f")
        (state,) = self.states()
        state.write_bytes(state.read_bytes().replace(b"progress 2", b"progress 3", 1))
        self.assertIn("is damaged", self.run_load("f", code=FILE).err)
        self.take_rows()
        self.assert_finishes("--restart", "f")

    def test_the_same_command_cannot_run_twice_at_once(self):
        self.hang("f")
        self.assertIn("another run", self.run_load("f", code=FILE).err)
        self.run_load(self.write("g", csv(9)))


class AfterStop(Resuming):
    def stop(self):
        ended = self.run_load(self.write("f", csv(1, 2, 3, "x", 5, 6)), code=BAD_INPUT)
        self.assertRegex(ended.err, "with --skip 3\n.*or run the same command again\n")

    def test_the_bad_row_is_mended(self):
        self.stop()
        self.run_load("f", code=BAD_INPUT)
        self.assert_finishes(self.write("f", csv(1, 2, 3, 4, 5, 6).replace("\n", "\r\n")))

    def test_an_earlier_row_has_changed_too(self):
        self.stop()
        self.assertIn(
            "f has changed", self.run_load(self.write("f", csv(*range(7))), code=FILE).err
        )

    def test_rejects_are_added(self):
        self.stop()
        self.assert_finishes("--rejects", "r", "f", ids=(1, 2, 3, 5, 6))
        self.assertEqual(self.read("r"), csv("x"))

    def test_skip_outranks_the_state_and_ends_it(self):
        self.write("e", csv(0))
        self.run_load("e", self.write("f", csv(1, 2, 3, "x", 5, 6)), code=BAD_INPUT)
        self.assert_finishes("--skip", "1", self.write("f", csv(3, 4, 5, 6)), ids=range(7))

    def test_skip_is_refused_for_another_file_than_the_stop(self):
        self.write("e", csv(0))
        for state in ((), ("--state", "s")):
            for ids in (("x",), (1, 2, "x")):
                self.take_rows()
                self.run_load(*state, "e", self.write("f", csv(*ids)), code=BAD_INPUT)
                ended = self.run_load(*state, "--skip", str(len(ids) - 1), "e", "f", code=USAGE)
                self.assertIn("rows of e, but an unfinished run has got as far as f", ended.err)
                self.assert_finishes(*state, "e", self.write("f", csv(1, 2, 3)), ids=range(4))
                (self.directory / "s").unlink(missing_ok=True)

    def test_a_pattern_no_longer_matches_the_bad_file(self):
        self.run_load("f", self.write("g", csv("x")), code=BAD_INPUT)
        (self.directory / "g").rename(self.directory / "g.bad")
        self.assertIn("loaded already", self.assert_finishes("f").err)

    def test_the_server_rejects_a_row_of_the_last_load(self):
        self.create("id INT NOT NULL", BY_RANGE)
        ended = self.run_load("--dead-letters", "d", self.write("f", csv(1, 200)), code=FAILED)
        self.assertIn("again, with --rejects FILE or a --max-bad-rows of at least 1", ended.err)
        self.run_load("--dead-letters", "d", "f", code=BAD_INPUT)
        self.assert_finishes("--dead-letters", "d", "--max-bad-rows", "1", "f", ids=(1,))
        self.assertEqual(len(self.read("d").splitlines()), 1)

    def test_a_run_that_has_loaded_nothing_leaves_no_state(self):
        self.run_load(self.write("f", csv("x")), code=BAD_INPUT)
        self.assertEqual(self.states(), [])

    def test_bad_rows_count_across_runs(self):
        self.write("f", csv(1, "x", 2, "y", 3))
        for _ in range(2):
            self.run_load("--max-bad-rows", "1", "f", code=BAD_INPUT)
            self.assert_ids(1, 2)

    def test_rejects_that_the_user_has_changed_are_left_alone(self):
        self.write("f", csv(1, "x", 2, "y", 3))
        self.run_load("--rejects", "r", "--max-bad-rows", "1", "f", code=BAD_INPUT)
        self.write("r", csv(77, 88))
        self.assertIn("r is not empty", self.run_load("--rejects", "r", "f", code=FILE).err)
        self.assertEqual(self.read("r"), csv(77, 88))

    def test_failed_rows_are_taken_back_from_the_dead_letters(self):
        self.create("id INT NOT NULL", BY_RANGE)
        words = (
            "--max-bad-rows",
            "1",
            "--dead-letters",
            "d",
            self.write("f", csv(1, 200, 2, 3, 4)),
        )
        for skip in (2, 0):
            control("/faults", [REFUSAL | {"skip": skip}])
            self.run_load(*words, code=FAILED)
        self.assert_finishes(*words, ids=(1, 2, 3, 4))
        self.assertEqual(
            [json.loads(line)["row"] for line in self.read("d").splitlines()], [{"id": 200}]
        )

    def fail_and_replace_the_file(self):
        (self.directory / "in").mkdir()
        self.write("in/a", csv(1, 2, 3, 4))
        control("/faults", [REFUSAL | {"skip": 1}])
        self.run_load("--dead-letters", "d", "in", code=FAILED)
        (self.directory / "in/a").unlink()
        self.write("in/b", csv(5, 6))

    def test_dead_letters_stay_when_their_file_is_gone(self):
        self.fail_and_replace_the_file()
        self.assertRegex(self.run_load("in", code=FAILED).err, "rows of /.*/in/a .* or load /.*/d")
        self.assert_finishes("--skip-in-doubt", "in", ids=(1, 2, 5, 6))
        self.assert_finishes("d")

    def test_a_gone_file_is_settled_by_loading_its_dead_letters(self):
        self.fail_and_replace_the_file()
        self.run_load("d")
        self.assert_finishes("in")

    def test_dead_letters_that_were_loaded_do_not_go_again(self):
        control("/faults", [REFUSAL | {"skip": 2}])
        self.run_load("--dead-letters", "d", "f", code=FAILED)
        self.run_load("d")
        self.assertIn("since been loaded", self.run_load("f", code=IN_DOUBT).err)
        self.assert_finishes("--skip-in-doubt", "f")


class NamedState(Resuming):
    def setUp(self):
        super().setUp()
        (self.directory / "in").mkdir()
        self.write("in/b", csv(1, 2, 3))
        self.words = ("--state", "in/state", "in")

    def test_a_growing_folder(self):
        self.run_load(*self.words)
        self.assertEqual(self.run_load(*self.words).out, "0 loaded, 0 refused, 0 failed\n")
        self.write("in/a", csv(4, 5, 6))
        self.kill(*self.words)
        self.write("in/c", csv(7))
        ended = self.assert_finishes(*self.words, ids=range(1, 8))
        self.assertIn("2 of 3 files are loaded already", ended.err)

    def test_rejects_go_on_after_a_finished_run(self):
        words = ("--rejects", "r", *self.words)
        self.write("in/c", csv("x"))
        self.run_load(*words)
        self.run_load(*words)
        self.write("in/d", csv("y", 4))
        self.assertNotIn("unfinished", self.assert_finishes(*words, ids=range(1, 5)).err)
        self.assertEqual(self.read("r"), csv("x", "y"))
        (self.directory / "r").unlink()
        self.write("in/e", csv("z"))
        self.run_load(*words)
        self.assertEqual(self.read("r"), csv("z"))

    def test_a_changed_file_is_named_before_anything_loads(self):
        self.run_load(*self.words)
        self.write("in/a", csv(0))
        self.write("in/b", csv(1, 2, 3, 4))
        self.assertIn("in/b has changed", self.run_load(*self.words, code=FILE).err)
        self.assert_ids(1, 2, 3)

    def test_restart_keeps_the_finished_files(self):
        self.run_load(*self.words)
        self.write("in/c", csv(4, "x"))
        self.run_load(*self.words, code=BAD_INPUT)
        self.write("in/c", csv(5))
        self.assert_finishes("--restart", *self.words, ids=range(1, 6))

    def test_failed_rows_wait_for_the_next_run(self):
        control("/faults", [REFUSAL])
        self.assertNotIn("--skip", self.run_load(*self.words, code=FAILED).err)
        self.assertEqual(list(self.directory.glob("*.jsonl")), [])
        self.assert_finishes(*self.words, ids=(1, 2, 3))

    def test_two_runs_cannot_share_it(self):
        self.hang(*self.words)
        self.assertIn("another run", self.run_load("--state", "in/state", "f", code=FILE).err)

    def test_it_stays_small(self):
        self.write("in/b", csv(*range(1200)))
        self.kill(*self.words, skip=500)
        self.assertLess((self.directory / "in/state").stat().st_size, 300_000)
        self.assert_finishes(*self.words, ids=range(1200))

    def test_what_it_refuses(self):
        self.assertIn("not a state", self.run_load("--state", "f", "in", code=FILE).err)
        self.assertEqual(self.read("f"), csv(1, 2, 3, 4, 5, 6))
        self.run_load("--state", "missing/state", "in", code=FILE)
        self.run_load("--state", "s", "--rejects", "s", "in", code=USAGE)
        self.srload("load", *TARGET, "--state", "s", stdin=csv(1), code=USAGE)
        self.assert_ids()
        self.run_load(*self.words)
        self.sql("CREATE TABLE shop.u (id INT)")
        self.assertIn("another table", self.run_load("--table", "u", *self.words, code=USAGE).err)

    def test_a_state_of_version_1_is_read(self):
        """The text is built here, as docs/resume.md describes it."""

        def checksum(text):
            value = 0xCBF29CE484222325
            for byte in text.encode():
                value = (value ^ byte) * 0x100000001B3 % 2**64
            return value

        def write_state(version):
            path = (self.directory / "f").resolve()
            table, address = checksum("shop\0t\0"), checksum(f"{standin.FE}\0\0")
            text = (
                f"srload-state {version}\ntarget {table} {address}\nflags   0\n"
                f"file {path.stat().st_size} {path.stat().st_mtime_ns} 0 {path}\n"
                "progress 3 0  0:0-0:2 0:3-0:4\nstop 0:0 0\nrejects  0 0 0 0 0 0\n"
                "letters  0 0 \nfailed 0 0 0 0 0\n"
            )
            self.write("s", f"{text}sum {checksum(text):016x}\nsrload-state 1\nprogr")

        write_state(2)
        self.assertIn("later release", self.run_load("--state", "s", "f", code=FILE).err)
        write_state(1)
        self.assert_finishes("--state", "s", "f", ids=(3, 5, 6))


class Console(Resuming):
    def test_a_file_goes_on_and_standard_output_does_not(self):
        words = ("load", "-o", "destination=console", "-o", "schema=id INT", "f")
        self.write("f", csv(1, "x", 3))
        self.srload(*words, "-o", "path=out", code=BAD_INPUT)
        self.srload(*words, "-o", "path=out", "--max-bad-rows", "1")
        self.assertEqual(self.read("out"), '{"id":1}\n{"id":3}\n')
        for _ in range(2):
            self.assertEqual(self.srload(*words, code=BAD_INPUT).out, '{"id":1}\n')


class FullDisk(Resuming):
    def run_with_small_files(self, *words, code):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1200, 1200))

        return self.finish(self.start("load", *TARGET, *IN_TURN, *words, preexec_fn=limit), code)

    def test_the_default_state_is_given_up(self):
        self.assertIn("warning: cannot write", self.run_with_small_files("f", code=0).err)
        self.assert_ids(*range(1, 7))
        self.assertEqual(self.states(), [])

    def test_no_load_goes_that_a_named_state_lacks(self):
        self.assertIn("cannot write", self.run_with_small_files("--state", "s", "f", code=FILE).err)
        self.assertLess(len(self.rows()), 6)
        self.assert_finishes("--state", "s", "f")


class Home(Resuming):
    def test_the_state_lies_under_home_and_is_private(self):
        home = {"XDG_STATE_HOME": "", "HOME": str(self.state_home)}
        self.run_load(self.write("f", csv(1, "x")), code=BAD_INPUT, env=home)
        (state,) = self.state_home.glob(".local/state/srload/*")
        self.assertEqual(state.stat().st_mode & 0o777, 0o600)

    def test_without_a_usable_home_it_warns_and_loads(self):
        for home in ("", str(self.directory / "missing"), str(self.directory / "f")):
            ended = self.run_load("f", env={"XDG_STATE_HOME": "", "HOME": home})
            self.assertIn("--state FILE", ended.err)
            self.assertEqual(len(self.take_rows()), 6)
        self.assertFalse((self.directory / "missing").exists())

    def test_standard_input_and_dry_runs_have_no_state(self):
        self.srload("load", *TARGET, stdin=csv(1, "x"), code=BAD_INPUT)
        self.run_load("--dry-run", self.write("f", csv(1, "x")), code=BAD_INPUT)
        self.assertEqual(list(self.state_home.iterdir()), [])
