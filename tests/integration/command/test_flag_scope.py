"""A flag that has no effect on a file's format is named, and the file still loads."""

import json

from .case import TARGET, Case

LETTER = {"version": 1, "sink": "t", "outcome": "failed", "cause": "c", "row": {"id": 4}}


def notes(ended):
    return [line for line in ended.err.splitlines() if "does not apply" in line]


class FlagScope(Case):
    def setUp(self):
        super().setUp()
        self.create("id INT, v VARCHAR(8)")

    def test_a_folder_of_mixed_formats_loads_and_each_flag_is_named_once_for_a_format(self):
        (self.directory / "d").mkdir()
        self.write("d/a.csv", "id:v\n1:x\n")
        self.write("d/b.json", '{"id":2}')
        self.write("d/c.json", '[{"id":3}]')
        self.write("d/d.jsonl", json.dumps(LETTER))
        ended = self.srload("load", *TARGET, "--separator=:", "--date-order=dmy", "d")
        self.assertEqual(self.rows("id"), [[1], [2], [3], [4]])
        self.assertEqual(
            notes(ended),
            [
                f"srload: d/{name}: --{flag} does not apply to {kind}, and is ignored there"
                for name, flag, kind in (
                    ("b.json", "separator", "JSON"),
                    ("d.jsonl", "separator", "dead letters"),
                    ("d.jsonl", "date-order", "dead letters"),
                )
            ],
        )

    def test_each_flag_for_cells_or_csv(self):
        for_csv = [
            "--separator=,",
            "--no-quotes",
            "--backslash-escapes",
            "--short-rows",
            "--header=1",
        ]
        for_cells = ["--empty=text", "--null=x", "--date-order=dmy", "--century=1950", "--epoch=s"]
        for_cells += ["--decimal-mark=.", "--rename=a=v"]
        for content, unused in (
            ("id\n1\n", []),
            ('{"id":1}', for_csv),
            (json.dumps(LETTER), for_csv + for_cells),
        ):
            with self.subTest(content):
                ended = self.load(content, *for_csv, *for_cells, "--load-in-doubt")
                named = [line.split()[2] for line in notes(ended)]
                self.assertCountEqual(named, [flag.split("=")[0] for flag in unused])
