"""Rows that are refused or fail: each is reported, kept, and can be loaded once it is mended."""

import json
import re
from pathlib import Path

from .case import BAD_INPUT, FAILED, FILE, IN_DOUBT, TARGET, USAGE, Case, control

BY_RANGE = 'DUPLICATE KEY (id) PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN ("100"))'
REFUSE_LOADS = [{"at": "be_header", "do": "fail", "message": "unknown data format", "times": -1}]


def letter(outcome="failed", sink="t", **row):
    return json.dumps({"version": 1, "sink": sink, "outcome": outcome, "cause": "c", **row}) + "\n"


class Table(Case):
    def setUp(self):
        super().setUp()
        self.create("id INT NOT NULL, v VARCHAR(8)")

    def ids(self):
        return [row[0] for row in self.rows()]

    def load_again(self, name, *flags, code=0):
        return self.srload("load", *TARGET, *flags, name, code=code)

    def kept_file(self, ended):
        return re.search(r"undelivered rows in (.*):", ended.err)[1]


class Refused(Table):
    CONTENT = "id;v\n1;a\nx;b\n3;c\n4\n5;e\n"

    def test_the_first_stops_the_run_which_can_be_resumed(self):
        files = [self.write(name, f"id,v\n{name}1,\n{name}2,\n") for name in "123"]
        self.write("2", "id,v\n21,\n\nx,\n")
        ended = self.srload("load", *TARGET, *files, code=BAD_INPUT)
        self.assertEqual(ended.out, "3 loaded, 1 refused, 0 failed\n")
        self.assertRegex(ended.err, '^2:4: column `id`: .*"x"')
        self.assertIn("stopped at 2:4: each row before that is loaded, and no later one", ended.err)
        self.assertIn("to resume, load 2 and the files after it (1) with --skip 1\n", ended.err)

        self.write("2", "id,v\n21,\n\n22,\n")
        self.srload("load", *TARGET, "--skip", "1", *files[1:])
        self.assertEqual(self.ids(), [11, 12, 21, 22, 31, 32])
        self.assertIn("only 2 rows", self.load_again("2", "--skip=3", code=USAGE).err)

    def test_a_number_of_them_may_be_allowed(self):
        ended = self.assert_stops(
            self.CONTENT, "f:3", "--max-bad-rows=1", rows=[[1, "a"], [3, "c"]]
        )
        self.assertIn("f:5: each row before that is loaded or accounted for above", ended.err)
        self.assertEqual(
            self.load(self.CONTENT, "--max-bad-rows=2").out, "3 loaded, 2 refused, 0 failed\n"
        )

    def test_their_file_can_be_mended_and_loaded(self):
        self.load("Title\n" + self.CONTENT, "--rejects", "bad")
        self.assertEqual(self.read("bad"), "id;v\nx;b\n4\n")
        self.load_again(self.write("bad", "id;v\n2;b\n4;\n"))
        self.assertEqual(self.ids(), [1, 2, 3, 4, 5])

    def test_their_file_loads_with_the_same_flags(self):
        for content, flags in (
            ('sep=:\nid:v\n1:"é\n"\n'.encode("CP1252"), ["--encoding=CP1252"]),
            ('\ufeffid,v\n1,"é\n"', ["--encoding=CP1252"]),
            ('1;"é\n"'.encode("UTF-16"), ["--encoding=UTF-16", "--header=none"]),
            ('a,b\nid,v\n1,"é\n"', ["--header=2"]),
            ('[{\n"id":1,\n"v":"é\\n"}]', []),
        ):
            with self.subTest(flags):
                self.create("id INT, v VARCHAR(1)")
                self.load(content, *flags, "--rejects", self.write("bad", ""))
                self.create("id INT, v VARCHAR(8)")
                self.load_again("bad", *flags)
                self.assertEqual(self.rows(), [[1, "é\n"]])

    def test_rows_under_another_header_get_another_file(self):
        contents = ("id,v\na,\n", "id,v\nb,\n", "v,id\n,c\n", '{"id":"d"}')
        files = [self.write(f"f{i}", content) for i, content in enumerate(contents)]
        self.srload("load", *TARGET, "--rejects=bad", *files)
        kept = [self.read(name) for name in ("bad", "bad.2", "bad.3")]
        self.assertEqual(kept, ["id,v\na,\nb,\n", "v,id\n,c\n", '{"id":"d"}\n'])

    def test_no_file_is_overwritten_and_none_is_missed(self):
        self.load(self.CONTENT, "--rejects", self.write("bad", "old"), code=FILE)
        self.load(self.CONTENT, "--rejects=f", code=USAGE)
        self.load(self.CONTENT, "--rejects=both", "--dead-letters=both", code=USAGE)
        self.srload("load", *TARGET, "f", "missing", code=FILE)
        self.assertEqual((self.read("bad"), self.rows()), ("old", []))

    def test_one_that_cannot_be_kept_stops_the_run(self):
        ended = self.load(self.CONTENT, "--rejects=/dev/full", code=FILE)
        self.assertIn("--skip 1\n", ended.err)
        self.assertEqual(self.ids(), [1])

    def test_a_dry_run_shows_them_all_and_sends_nothing(self):
        ended = self.load(self.CONTENT, "--dry-run", "--dead-letters=d", code=BAD_INPUT)
        self.assertEqual(ended.out, "3 passed, 2 refused, none sent\n")
        self.assertEqual([line[:3] for line in ended.err.splitlines()[:2]], ["f:3", "f:5"])
        self.load(self.CONTENT, "-o", "dry_run=yes", "--max-bad-rows=2")
        self.assertEqual(
            (self.rows(), [path.name for path in self.directory.iterdir()]), ([], ["f"])
        )


class Undelivered(Table):
    def test_rows_that_the_server_rejects_are_kept(self):
        for flags, code in (([], FAILED), (["--rejects=bad"], 0), (["--dead-letters=d"], FAILED)):
            with self.subTest(flags):
                self.create("id INT NOT NULL, v VARCHAR(8)", BY_RANGE)
                ended = self.load("id,v\n1,a\n200,b\n3,c\n", *flags, code=code)
                self.assertEqual(ended.out, "2 loaded, 0 refused, 1 failed\n")
                self.assertRegex(ended.err, "1 row failed: .*partition")

                self.sql('ALTER TABLE shop.t ADD PARTITION q VALUES LESS THAN ("300")')
                self.load_again(self.kept_file(ended))
                self.assertEqual(self.rows(), [[1, "a"], [3, "c"], [200, "b"]])

    def test_after_any_stop_the_kept_rows_and_the_rest_complete_the_table(self):
        content = "id,v\n" + "".join(f"{i},\n" for i in range(5000))
        small = ("-o", "batch_max_rows=100", "-o", "buffer_max_bytes=64KiB")
        for faults, keys, flags in (
            ([REFUSE_LOADS[0] | {"skip": 2, "times": 1}], "DUPLICATE KEY (id)", []),
            ([REFUSE_LOADS[0] | {"skip": 2, "times": 1}], "PRIMARY KEY (id)", []),
            ([], BY_RANGE, []),
            ([], BY_RANGE, ["--max-bad-rows=1000"]),
        ):
            with self.subTest((keys, flags)):
                self.create("id INT NOT NULL, v VARCHAR(8)", keys)
                control("/faults", faults)
                ended = self.load(content, *small, *flags, code=FAILED)
                loaded = self.ids()

                self.create("id INT NOT NULL, v VARCHAR(8)")
                self.load_again(self.kept_file(ended))
                self.load_again("f", *re.search(r"--skip \d+", ended.err)[0].split())
                self.assertEqual(sorted(loaded + self.ids()), list(range(5000)))

    def test_without_a_place_for_their_file_they_are_printed(self):
        control("/faults", REFUSE_LOADS)
        ended = self.load("id,v\n1,a\n", "--rejects", "r" * 250, code=FAILED)
        self.assertIn('"row":{"id":1,"v":"a"}}\n', ended.err)

    def test_deletes_and_raw_rows_come_back_and_load(self):
        self.create("id INT NOT NULL, v VARCHAR(8)", "PRIMARY KEY (id)")
        content = letter(row={"id": 1, "__op": 1}) + letter(raw='{"id":2,"v":"é\\"","__op":0}')
        for flags in ([], ["--dead-letters=d"]):
            self.load('{"id":1}')
            control("/faults", [REFUSE_LOADS[0] | {"times": 1}])
            kept = self.kept_file(self.load(content, "--deletes", *flags, code=FAILED))
            self.assertIn("--deletes", self.load_again(kept, code=BAD_INPUT).err)
            self.load_again(kept, "--deletes")
            self.assertEqual(self.take_rows(), [[2, 'é"']])

    def test_letters_of_version_1_load_whole(self):
        self.create("id BIGINT NOT NULL, v VARCHAR(8), price DECIMAL(38,2)", "PRIMARY KEY (id)")
        self.load('{"id":1}')
        sample = Path("tests/support/samples/dead_letters_1.jsonl").resolve()
        self.load_again(sample, "--deletes", "--load-in-doubt")
        self.assertEqual(
            [[str(value) for value in row] for row in self.rows()],
            [
                ["2", "raw", "None"],
                ["3", "None", "-0.01"],
                [str(2**63 - 1), 'é"\n', "123456789012345678901234567890.12"],
            ],
        )

    def test_consumes_letters_of_version_1_give_their_rows_and_name_their_messages(self):
        sample = Path("tests/support/samples/dead_letters_1_consume.jsonl").resolve()
        ended = self.load_again(sample, "--max-bad-rows", "3")
        self.assertEqual(ended.err.count("a message of srload consume"), 3)
        self.assertEqual(self.rows(), [[500, "far"]])

    def test_rows_in_doubt_load_only_knowingly(self):
        control("/faults", [{"at": "be_after_commit", "do": "drop", "forget": True}])
        ended = self.load("id,v\n1,a\n", "-o", "label_window_ms=0", code=IN_DOUBT)
        self.assertEqual(ended.out, "0 loaded, 0 refused, 0 failed, 1 in doubt\n")
        kept = self.kept_file(ended)
        self.assertIn("--load-in-doubt", self.load_again(kept, code=BAD_INPUT).err)
        self.assertEqual(self.ids(), [1])
        self.load_again(kept, "--load-in-doubt")
        self.assertEqual(self.ids(), [1, 1])

    def test_letters_that_must_not_load(self):
        good = letter(row={"id": 1})
        for line, message in (
            (good[:-2] + "\n", "not a whole dead letter"),
            ('{"id":1}', "not a whole dead letter"),
            (letter(value="{"), "holds no row"),
            (good.replace(": 1,", ": 2,"), "version 2"),
            (letter("loaded", row={"id": 1}), "outcome"),
            (letter(sink="u", row={"id": 1}), 'pass -o name="u"'),
        ):
            with self.subTest(message):
                self.assert_stops(good + line, f"f:2: .*{message}", rows=[[1, None]])
        self.assert_loads(letter(sink="u", row={"id": 1}), [[1, None]], "-o", "name=u")

    def test_a_file_is_not_loaded_into_itself(self):
        (self.directory / "link").symlink_to("f")
        self.assertIn(
            "rename", self.load(letter(row={"id": 1}), "--dead-letters=link", code=USAGE).err
        )
        with open(self.directory / "f") as same:
            self.finish(self.start("load", *TARGET, "--dead-letters=f", stdin=same), USAGE)
