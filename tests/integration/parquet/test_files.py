"""Names, bad rows, positions, memory, and files that are damaged or are no plain file."""

import gzip
import io
import json
import os
import random
import shutil
import subprocess
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq

from tests.integration.command.case import BAD_INPUT, TARGET, USAGE

from .case import Case, numbered, parquet


class Names(Case):
    def setUp(self):
        super().setUp()
        self.create("id INT, unit_price INT DEFAULT '7'", "PRIMARY KEY (id)")

    def test_names_match_as_in_a_header(self):
        self.assert_loads(parquet({" Unit Price": [5], "ID": [1]}), [("1", "5")])
        renamed = parquet({"id": [1], "cost": [5]})
        self.assert_loads(renamed, [("1", "5")], "--rename", "cost=unit_price")
        ended = self.assert_loads(parquet({"id": [1]}), [("1", "7")])
        self.assertIn("`unit_price`", ended.err)
        twice = parquet({"id": [1], "unit_price": [5], "Unit Price": [6]})
        self.assert_stops(twice, '"unit_price" and "Unit Price" both fill `unit_price`')

    def test_a_flag_for_text_is_named_as_unused(self):
        ended = self.assert_loads(parquet({"id": [1]}), [("1", "7")], "--epoch=s", "--rename=a=b")
        self.assertIn("--epoch does not apply to Parquet", ended.err)
        self.assertNotIn("--rename does not", ended.err)

    def test_unknown_names(self):
        file = parquet({"x": [{"a": 1, "b": 2}], "id": [1], "y": ["z"], "unit_price": [5]})
        self.assert_stops(file, '"x".*--ignore-unknown')
        ended = self.assert_loads(file, [("1", "5")], "--ignore-unknown")
        self.assertRegex(ended.err, r"(?s)\bx\b.*\by\b")
        self.assert_loads(file, [("1", "7")], "--ignore-unknown", "--columns", "id")
        self.assert_stops(parquet({"x": [1]}), "none of its fields", "--ignore-unknown")

    def test_the_console_takes_its_columns_from_the_file(self):
        file, load = parquet({"id": [1], "v": [[2]]}), ("load", "-o", "destination=console")
        for words, stdin in ([self.write("f", file)], None), (["--format", "parquet"], file):
            ended = self.srload(*load, *words, stdin=stdin)
            self.assertEqual(json.loads(ended.out), {"id": 1, "v": [2]})
        self.assertIn("--format parquet", self.srload(*load, stdin=file, code=USAGE).err)

    def test_deletes(self):
        file = parquet({"id": [1, 2, 1], "unit_price": [5, 6, None], "__op": [0, 0, 1]})
        self.assert_loads(file, [("2", "6")], "--deletes")
        self.assert_stops(file, "--deletes")

    def test_a_path_fills_columns(self):
        for folder in "unit_price=5", "unit_price=__HIVE_DEFAULT_PARTITION__":
            (self.directory / "d" / folder).mkdir(parents=True)
        self.write("d/unit_price=5/a", parquet({"id": [1, 2]}))
        self.write("d/unit_price=5/b", parquet({"id": [3], "unit_price": [5]}))
        self.write("d/unit_price=__HIVE_DEFAULT_PARTITION__/a", parquet({"id": [4]}))
        self.srload("load", *TARGET, "d")
        self.assertEqual(self.rows(), [("1", "5"), ("2", "5"), ("3", "5"), ("4", None)])

    def test_a_path_and_an_op_make_no_row(self):
        (self.directory / "d/id=1").mkdir(parents=True)
        self.write("d/id=1/a", parquet({"x": [1], "__op": [0]}))
        ended = self.srload("load", *TARGET, "--deletes", "--ignore-unknown", "d", code=BAD_INPUT)
        self.assertIn("none of its fields names a column", ended.err)
        self.assertEqual(self.rows(), [])

    def test_a_flag_for_text_is_not_ignored_in_silence(self):
        for flag in ("--date-order", "dmy"), ("--encoding", "UTF-16"), ("--null", "5"):
            ended = self.assert_loads(parquet({"id": [1], "unit_price": [5]}), [("1", "5")], *flag)
            self.assertRegex(ended.err, flag[0] + ".*Parquet")


class Rows(Case):
    def setUp(self):
        super().setUp()
        self.create("id INT, v TINYINT")

    def ids(self):
        return [int(id) for (id,) in self.take_rows("id")]

    def test_bad_rows_have_their_numbers(self):
        bad = sorted({1, 32, 33, 700, 701, 3000, *random.Random(1).sample(range(1, 3001), 40)})
        file = numbered([999 if id in bad else 0 for id in range(1, 3001)], row_group_size=700)
        good = [id for id in range(1, 3001) if id not in bad]

        self.load(file, "--rejects", "r")
        self.assertEqual(self.ids(), good)
        kept = [json.loads(line) for line in self.read("r").splitlines()]
        self.assertEqual(kept, [{"id": id, "v": 999} for id in bad])

        ended = self.load(file, "--max-bad-rows", "1", code=BAD_INPUT)
        self.assertRegex(ended.err, f"^f:1: column `v`.*\nf:{bad[1]}: column `v`")
        self.assertEqual(self.ids(), [id for id in good if id < bad[1]])

    def test_skip(self):
        file = numbered([0] * 300, row_group_size=100)
        for count in 1, 99, 100, 250, 300:
            self.load(file, "--skip", str(count))
            self.assertEqual(self.ids(), list(range(count + 1, 301)))
        self.assertIn("only 300 rows", self.load(file, "--skip", "301", code=USAGE).err)

    def test_the_content_tells_the_format(self):
        self.assert_loads(numbered([0]), [("1", "0")], "--format", "parquet")
        ended = self.assert_loads(numbered([0]), [("1", "0")], "--format", "csv")
        self.assertIn("whatever --format says", ended.err)
        for text in "id,v\n1,0\n", '{"id":1}\n':
            self.assert_stops(text, "does not begin as Parquet", "--format", "parquet")

    def test_no_rows(self):
        self.assertIn("no rows", self.assert_loads(numbered([]), []).err)

    def test_a_pipe_and_archives(self):
        file = numbered([0] * 3000, compression="none")
        self.srload("load", *TARGET, stdin=file)
        self.assertEqual(len(self.ids()), 3000)
        self.load(gzip.compress(file))
        self.assertEqual(len(self.ids()), 3000)
        zipped = io.BytesIO()
        with zipfile.ZipFile(zipped, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.parquet", file)
            archive.writestr("b.parquet", numbered([0]))
        self.load(zipped.getvalue())
        self.assertEqual(len(self.ids()), 3001)

    def test_a_cut_file_loads_nothing(self):
        file = numbered([0] * 300)
        for size in 8, len(file) // 2, len(file) - 1:
            self.assert_stops(file[:size], "Parquet file: it is cut short")

    def test_damage_stops_at_its_row_group_and_is_not_read_when_skipped(self):
        file = bytearray(numbered([0] * 300, row_group_size=100, write_page_checksum=True))
        chunk = pq.read_metadata(io.BytesIO(file)).row_group(1).column(0)
        file[chunk.data_page_offset - 1] ^= 1
        self.assertRegex(self.load(file, code=BAD_INPUT).err, "^f:101: cannot read.*checksum")
        self.assertEqual(self.ids(), list(range(1, 101)))
        self.load(file, "--skip", "200")
        self.assertEqual(self.ids(), list(range(201, 301)))

    def test_a_missing_module_names_the_command_that_builds_it(self):
        alone = shutil.copy(os.environ["TEST_COMMAND"], self.directory)
        command = [alone, "load", *TARGET, self.write("f", numbered([0]))]
        env = os.environ | {"LD_LIBRARY_PATH": "", "XDG_STATE_HOME": str(self.directory)}
        ended = subprocess.run(command, cwd=self.directory, env=env, capture_output=True, text=True)
        self.assertEqual(ended.returncode, USAGE)
        self.assertIn("`make parquet`", ended.stderr)

    def test_one_large_row_group_takes_little_memory(self):
        self.create("id INT, v STRING")
        count = 1 << 16
        # The second is small in the file, since a dictionary holds its one value.
        for texts in (
            [random.randbytes(2048).hex() for _ in range(1024)] * 64,
            pa.repeat("x" * 4096, count),
        ):
            self.write("f", numbered(texts, compression="none", row_group_size=count))
            self.assertLess(self.peak_bytes("load", *TARGET, "--dry-run", "f"), count * 4096 / 2)

    def test_a_huge_bad_row_is_not_spelt_out_unless_it_is_kept(self):
        self.create("id INT, v STRING")
        peaks = []
        for byte in "x", "\1":  # JSON needs six bytes for the second.
            self.write("f", numbered([byte * (30 << 20)]))
            peaks.append(self.peak_bytes("load", *TARGET, "--max-bad-rows=1", "f"))
        self.assertLess(peaks[1], peaks[0] + (60 << 20))

    def peak_bytes(self, *words):
        """Another Python starts the command, since a child begins with its parent's peak."""
        script = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        command = ["python3", "-c", script, os.environ["TEST_COMMAND"], *words]
        return int(subprocess.check_output(command, cwd=self.directory).split()[-1]) * 1024
