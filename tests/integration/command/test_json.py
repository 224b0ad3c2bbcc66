"""JSON Lines, arrays, and objects that are spread over lines."""

import gzip
import json

from .case import Case

OBJECTS = [{"id": 2**63 - 2, "v": 'a]},"\\'}, {"ID": 2**63 - 1}]
ROWS = [[2**63 - 2, 'a]},"\\'], [2**63 - 1, None]]
ONE = [[1, None]]


class Json(Case):
    def setUp(self):
        super().setUp()
        self.create("id BIGINT NOT NULL, v VARCHAR(64)")

    def test_each_layout_gives_the_same_rows(self):
        lines = [json.dumps(each) for each in OBJECTS]
        for name, content in {
            "lines": "\n".join(lines),
            "BOM, CRLF and blank lines": "\ufeff\r\n" + "\r\n\r\n".join(lines) + "\r\n",
            "CR": "\r".join(lines),
            "array": json.dumps(OBJECTS),
            "indented array": json.dumps(OBJECTS, indent=2),
            "arrays": f"[]\n[{lines[0]}]\n[{lines[1]}]",
            "indented objects": "\n".join(json.dumps(each, indent=2) for each in OBJECTS),
            "gzip": gzip.compress(json.dumps(OBJECTS).encode()),
        }.items():
            with self.subTest(name):
                self.assert_loads(content, ROWS)

    def test_a_broken_line_costs_only_itself(self):
        content = '{"id":0,"v":"a\n{"id":1}\r\n\n[2]\n{"id":3,"w":1}\n{"id":4}{"id":5}'
        ended = self.assert_loads(content, ONE, "--max-bad-rows=4")
        self.assertEqual(
            [line[:3] for line in ended.err.splitlines()], ["f:1", "f:4", "f:5", "f:6"]
        )
        self.assertIn("--ignore-unknown", ended.err)

    def test_no_flag_is_suggested_for_an_unknown_field_of_a_struct(self):
        self.create("id INT, s STRUCT<a INT>")
        ended = self.assert_loads('{"id":1,"s":{"b":1}}', [], "--max-bad-rows=1")
        self.assertIn("no such field", ended.err)
        self.assertNotIn("--ignore-unknown", ended.err)

    def test_damaged_arrays(self):
        for rest, message in (
            ("", "f:2: the file ends within a JSON array"),
            (',{"id":2', "f:2: the file ends within this JSON value"),
            ('{"id":2}]', "f:2: expected a comma"),
            (",,", "f:2: expected a JSON object"),
            (',{"v":"a\n"}]', "f:2: a string .* is not closed"),
            (",7]", "f:2: .*JSON"),
            (',{"id":\n"x"}]', "f:2: column `id`"),
        ):
            with self.subTest(rest):
                self.assert_stops('[{"id":1}\n' + rest, message, rows=ONE)

    def test_lines_are_counted_across_many_reads(self):
        objects = [{"id": i, "v": "x" * (i % 64)} for i in range(5000)]
        rows = [list(each.values()) for each in objects]
        content = json.dumps([*objects, {"id": "x"}], indent=1).replace("\n", "\r\n")
        self.assert_stops(content, "f:20002: ", rows=rows)
        self.assert_stops("\r\n".join(map(json.dumps, [*objects, 1])), "f:5001: ", rows=rows)
