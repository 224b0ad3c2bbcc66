"""Which files of a folder are loaded, and in which order."""

import os

from .case import BAD_INPUT, FILE, TARGET, Case


class FolderCase(Case):
    def write(self, name, content):
        (self.directory / name).parent.mkdir(parents=True, exist_ok=True)
        return super().write(name, content)

    def load_folder(self, *words, code=0):
        return self.srload("load", *TARGET, *words, code=code)


class Folders(FolderCase):
    def setUp(self):
        super().setUp()
        self.create("id INT")
        self.write("out/a.csv", "id\n1\n")

    def test_the_order_is_that_of_the_names_bytes(self):
        names = ["10", "9", "B", "a/z", "a-1", "b/a/a", "b/b", "é"]
        for place, name in reversed(list(enumerate(names))):
            self.write(f"d/{name}", f'{{"id":{place}}}\n')
        ended = self.srload("load", "-o", "destination=console", "d", env={"LC_ALL": "en_US.UTF-8"})
        self.assertEqual(ended.out.split(), [f'{{"id":{i}}}' for i in range(len(names))])

    def test_markers_and_hidden_files_are_passed_over_in_silence(self):
        for name in (
            *("_SUCCESS", "_metadata", "_common_metadata", "_started_1", "_committed_1"),
            *(".a.csv.crc", "a.crc", ".git/a", "_temporary/0/a.csv", "b_$folder$", "~$a.csv"),
        ):
            self.write(f"out/{name}", "id\n2\n")
        self.assertEqual(self.load_folder("out/").err, "")
        self.assertEqual(self.take_rows(), [[1]])
        self.load_folder("out/.git", "out/_SUCCESS")
        self.assertEqual(self.rows(), [[2], [2]])

    def test_what_might_hold_rows_is_passed_over_with_a_message(self):
        for name in ("_b.csv", "b._COPYING_", "srload-failed-a1B2c3.jsonl", "README.md"):
            with self.subTest(name):
                self.write(f"out/{name}", "id\n2\n")
                self.assertIn(f"passing over out/{name}: ", self.load_folder("out").err)
                self.assertEqual(self.take_rows(), [[1]])
                (self.directory / "out" / name).unlink()

    def test_the_runs_own_files_are_passed_over(self):
        self.write("out/bad", "")
        self.write("out/bad.2", "id\n2\n")
        self.write("out/dead", '{"id":3}\n')
        self.load_folder("--rejects=./out/bad", "--dead-letters=out/dead", "out")
        self.assertEqual(self.rows(), [[1]])

    def test_empty_files_and_folders(self):
        self.write("out/0.csv", "")
        (self.directory / "out/none").mkdir()
        self.assertIn("out/0.csv has no rows", self.load_folder("out").err)
        ended = self.load_folder("out/none")
        self.assertIn("out/none has no files to load", ended.err)
        self.assertEqual(self.rows(), [[1]])

    def test_links_are_followed(self):
        self.write("other/b.csv", "id\n2\n")
        (self.directory / "out/more").symlink_to("../other")
        (self.directory / "link").symlink_to("out")
        self.load_folder("link")
        self.assertEqual(self.rows(), [[1], [2]])

    def test_a_link_that_would_double_or_lose_rows_loads_nothing(self):
        link = self.directory / "out/z"
        for target, message in (
            (".", "a link to a folder that it is in"),
            ("a.csv", "a.csv twice, the second time as out/z"),
            ("gone", "leads to no file"),
            ("z", "out/z"),
        ):
            with self.subTest(target):
                link.symlink_to(target)
                self.assertIn(message, self.load_folder("out", code=FILE).err)
                link.unlink()
        os.mkfifo(link)
        self.assertIn("out/z is a pipe", self.load_folder("out", code=FILE).err)
        self.assertEqual(self.rows(), [])

    def test_a_table_with_a_log_is_refused(self):
        for sign, kind in (
            ("_delta_log/0.json", "Delta Lake"),
            ("metadata/v1.metadata.json", "Iceberg"),
            (".hoodie/hoodie.properties", "Hudi"),
            ("manifest/manifest-list-a-0", "Paimon"),
            ("_spark_metadata/0", "Spark stream"),
        ):
            self.write(f"{kind}/t[1]/{sign}", "{}")
            self.write(f"{kind}/t[1]/data/a.csv", "id\n1\n")
            for folder in (kind, f"{kind}/t[1]", f"{kind}/t[1]/data"):
                with self.subTest(folder):
                    self.assertIn(
                        kind, self.load_folder(folder, code=BAD_INPUT).err.split(" is ")[1]
                    )
        self.write("out/metadata/b.csv", "id\n2\n")
        self.load_folder("out")
        self.assertEqual(self.rows(), [[1], [2]])
