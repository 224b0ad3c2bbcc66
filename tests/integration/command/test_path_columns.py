"""Folders such as day=2024-01-02/ fill columns."""

import json

from .case import BAD_INPUT
from .test_archives import zipped
from .test_folders import FolderCase

DAY = "2024-01-02"
COLUMNS = "day DATE, id INT, zone VARCHAR(20) DEFAULT 'none', item VARCHAR(20), hour INT"
COUNT = 40  # This is enough for rows to go both alone and in batches.
FILES = {
    "csv": ("item,id\n" + "".join(f"tea,{i}\n" for i in range(COUNT)),),
    "bare": ("".join(f"{i}\ttea\n" for i in range(COUNT)), "--header=none"),
    "lines": ("".join(f'{{"id":{i},"item":"tea"}} \r\n' for i in range(COUNT)),),
    "array": (json.dumps([{"item": "tea", "id": i} for i in range(COUNT)], indent=1),),
}


class PathColumns(FolderCase):
    def setUp(self):
        super().setUp()
        self.create(COLUMNS, "DUPLICATE KEY (day)")

    def test_each_format_gets_the_values(self):
        for name, (content, *flags) in FILES.items():
            with self.subTest(name):
                self.write(f"{name}/hour=07/Day={DAY}/zone=a%2Fb%3d+é%22%5C%zz%/x=1", content)
                self.assertEqual(self.load_folder(name, *flags).err, "")
                wanted = [[DAY, i, 'a/b=+é"\\%zz%', "tea", 7] for i in range(COUNT)]
                self.assertEqual(self.take_rows(), wanted)

    def test_null_and_empty_values(self):
        null = "__HIVE_DEFAULT_PARTITION__"
        self.write(f"d/day={null}/zone={null}/a", "id\n1\n")
        self.write(f"d/day={null}/zone={null}/b", '{"id":2}\n')
        self.write("d/day=/zone=/a", "id\n3\n")
        self.write("d/day=/zone=/b", '{"id":4}\n')
        self.write("d/day=20240102/a", "{ }\n")
        self.load_folder("d")
        self.assertCountEqual(
            self.rows("id, day, zone"),
            [[1, None, None], [2, None, None], [3, None, ""], [4, None, ""], [None, DAY, "none"]],
        )

    def test_a_key_that_is_no_column(self):
        for name, (content, *flags) in FILES.items():
            with self.subTest(name):
                self.write(f"run=1/{name}/dt={DAY}/zone=a/hour=1/a", content)
                ended = self.load_folder(f"run=1/{name}", *flags, code=BAD_INPUT)
                self.assertIn('the path has "dt", which is none of the columns', ended.err)
                self.assertEqual(self.rows(), [])
                self.load_folder(f"run=1/{name}", *flags, "--rename=dt=day")
                self.assertEqual(self.take_rows("day"), [[DAY]] * COUNT)
        ended = self.load_folder("run=1/csv", "--ignore-unknown")
        self.assertIn('the path\'s "dt" is no column, so it is dropped', ended.err)
        self.assertEqual(self.rows("day"), [[None]] * COUNT)

    def test_the_files_own_values_come_first(self):
        self.write("d/zone=path/a", "id,zone\n0,file\n")
        spellings = ('"zone":"file"', '"ZONE" : null', '"zon\\u0065":"file"', '"item":"zone"')
        lines = [f'{{"id":{i + 1},"hour":1234567,{spellings[i % 4]}}}\n' for i in range(COUNT)]
        self.write("d/zone=path/b", "".join(lines))
        ended = self.load_folder("d")
        wanted = [["file"], *[["file"], [None], ["file"], ["path"]] * (COUNT // 4)]
        self.assertEqual(self.take_rows("zone"), wanted)
        self.assertEqual(ended.err.count("has `zone` itself"), 2)
        self.write("e/zone=path/a", f"{DAY},1,file,tea,3\n")
        self.assertIn("has `zone` itself", self.load_folder("e", "--header=none").err)
        self.assertEqual(self.rows("zone"), [["file"]])

    def test_a_named_file_says_what_its_path_fills(self):
        for name, (content, *flags) in FILES.items():
            with self.subTest(name):
                path = self.write(f"run=1/day={DAY}/zone=a/hour=1/{name}", content)
                self.assertIn(
                    f"{path} gets `day` from its path", self.load_folder(path, *flags).err
                )
                self.assertEqual(self.take_rows("day"), [[DAY]] * COUNT)
        self.load_folder(self.write("zone=a/../f", "id\n1\n"))
        self.assertEqual(self.rows("zone"), [["none"]])

    def test_a_sink_without_columns_gets_only_the_keys_within_a_folder(self):
        self.write("run=1/zone=a/f", '{"id":1}\n')
        for operand, row in (("run=1", '{"id":1,"zone":"a"}'), ("run=1/zone=a/f", '{"id":1}')):
            ended = self.srload("load", "-o", "destination=console", operand)
            self.assertEqual(json.loads(ended.out), json.loads(row))

    def test_the_members_of_a_zip_file(self):
        self.write("d/hour=1/a.zip", zipped({"zone=a/x": b"id\n1\n", "zone=b/x": b'{"id":2}'}))
        self.load_folder("d")
        self.assertEqual(self.rows("hour, zone"), [[1, "a"], [1, "b"]])

    def test_a_value_that_does_not_suit_its_column(self):
        self.write("d/day=01-02-2024/a", "id\n1\n")
        self.assertIn("--date-order", self.load_folder("d", code=BAD_INPUT).err)
        self.load_folder("d", "--date-order=mdy")
        self.write("e/hour=x/a", '{"id":2}\n')
        self.assertIn("column `hour`", self.load_folder("e", code=BAD_INPUT).err)
        self.assertEqual(self.rows("day"), [[DAY]])

    def test_a_null_of_another_spelling(self):
        self.write("d/zone=NULL/a", "id\n1\n")
        self.assertIn("unless you pass --null 'NULL'", self.load_folder("d").err)
        self.load_folder("d", "--null=NULL")
        self.assertCountEqual(self.rows("zone"), [["NULL"], [None]])

    def test_the_types_that_a_path_gives_a_new_table(self):
        for name in ("csv", "lines"):
            for month in ("09", "10"):
                self.write(f"{name}/year=2024/month={month}/day={DAY}/a", FILES[name][0])
            statement = self.srload("schema", "--table=t", name).out
            self.assertRegex(statement, "`year` BIGINT.*\n.*`month` VARCHAR.*\n.*`day` DATE")

    def test_rejects_keep_the_values(self):
        zones = {"a%2C%22%5C%09b": 'a,"\\\tb', "__HIVE_DEFAULT_PARTITION__": None, "": ""}
        for case, (content, *flags) in enumerate(
            (
                ('item,id\n"t,a",BAD\n',),
                ('Title\n\nitem;id\n"t,a";BAD\n', "--header=3"),
                ('BAD,"t,a"\n', "--header=none"),
                ("BAD\tt,a\n", "--header=none", "--backslash-escapes", "--separator=tab"),
                ('{"id":BAD,"item":"t,a"}\n',),
                ('[{\n"id":"BAD",\n"item":"t,a"}]',),
            )
        ):
            with self.subTest(content):
                for zone in zones:
                    self.write(f"d{case}/day={DAY}/zone={zone}/hour=1/a", content)
                self.load_folder(f"d{case}", f"--rejects=bad{case}", *flags)
                self.assertEqual(self.rows(), [])
                self.write("mended", self.read(f"bad{case}").replace("BAD", "1"))
                self.load_folder("mended", *flags)
                wanted = [[DAY, 1, zone, "t,a", 1] for zone in zones.values()]
                self.assertCountEqual(self.take_rows(), wanted)
