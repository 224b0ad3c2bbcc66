"""Files of kinds that users have reported, each with its right result.

Each line of cases.jsonl has the columns of a `table`, a `file` with its `text`, the `flags`, and
the rows to `expect`. A case that has `refusal` instead must store nothing, and say that.
"""

import json
from pathlib import Path

from .case import BAD_INPUT, TARGET, Case

# The server's JSON has neither bytes nor NaN.
AS_TEXT = {"VARBINARY": "hex({})", "DOUBLE": "CAST({} AS VARCHAR)"}


def selected(column):
    name, type_name = column.split(" ", 1)
    return AS_TEXT.get(type_name.split("(")[0], "{}").format(name)


class Cases(Case):
    def check(self, case):
        self.create(", ".join(case["table"]))
        words = ("load", *TARGET, *case["flags"], self.write(case["file"], case["text"]))
        ended = self.srload(*words, code=BAD_INPUT if "refusal" in case else 0)
        self.assertIn(case.get("refusal", ""), ended.err)
        rows = self.rows(", ".join(map(selected, case["table"])))
        self.assertEqual(rows, case.get("expect", []))

    def test_each_case(self):
        for line in Path(__file__).with_name("cases.jsonl").read_text("utf-8").splitlines():
            case = json.loads(line)
            with self.subTest(case["name"]):
                self.check(case)
