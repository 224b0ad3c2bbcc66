"""How the rows of a JSON file are laid out, and how much text a broken one takes with it."""

import gzip
import json
import random

from .case import BAD_INPUT, TARGET, Case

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
            "one line": " ".join(lines),
            "no space": "".join(lines),
            "commas": ",".join(lines),
            "a comma after each line": "".join(line + ",\n" for line in lines),
            "a comma before a line": "\n, ".join(lines),
            "joined files with a BOM": "".join("\ufeff" + line + "\n" for line in lines),
            "no indentation": ",\n".join(json.dumps(each, indent=0) for each in OBJECTS),
            "a member after the brace": "\n".join(each.replace(', "', ',\n "') for each in lines),
            "a line, then an array": f"{lines[0]}\n[\n{lines[1]}\n]",
            "an array, then a line": f"[{lines[0]}]{lines[1]}",
            "gzip": gzip.compress(json.dumps(OBJECTS).encode()),
        }.items():
            with self.subTest(name):
                self.assert_loads(content, ROWS)

    def test_a_broken_line_costs_only_itself(self):
        content = '{"id":0,"v":"a\n{"id":1}\r\n\n[2]\n{"id":3,"w":1}\n{"id":4}"id":5}'
        ended = self.assert_loads(content, ONE, "--max-bad-rows=4")
        self.assertEqual(
            [line[:3] for line in ended.err.splitlines()[:4]], ["f:1", "f:4", "f:5", "f:6"]
        )
        self.assertIn("--ignore-unknown", ended.err)

    def test_a_line_that_is_cut_anywhere_is_one_bad_row(self):
        line = '{"id": 7, "v": "a\\"}", "w": [{"id": 8}, [true], {"id": NaN}]}'
        broken = [line[:size] for size in range(1, len(line))]
        broken += ["[INFO] done", "]", "}", "7 8", '"id": 7}', '{"id":7} #', "{'id': 7}"]
        content = "".join(f'{each}\n{{"id":1}}\n' for each in broken)
        self.assert_loads(content, ONE * len(broken), "--rejects=bad")
        self.assertEqual(self.read("bad").splitlines(), broken)

    def test_an_object_inside_a_broken_row_is_no_row(self):
        for indent in (0, 2, "\t"):
            whole = json.dumps({"w": [{"id": 8}, {"id": 9}], "id": 7}, indent=indent)
            for broken in (whole.replace("8", "x"), whole.replace(",", "", 1), whole[:-1]):
                with self.subTest(broken):
                    content = f'{{"id":1}}\n{broken}\n{{\n"id":1\n}}'
                    self.assert_loads(content, ONE * 2, "--max-bad-rows=1")

    def test_a_broken_row_spares_its_neighbours_on_a_line_or_in_an_array(self):
        for broken in ('{"id":7,}', '{"id":7,"v":"\\ud800}"}', '{"id":None}'):
            for layout in ("[%s,%s,%s]", "%s %s %s", "[\n%s,\n%s,\n%s]"):
                with self.subTest(layout % ("", broken, "")):
                    content = layout % ('{"id":1}', broken, '{"id":1}')
                    self.assert_loads(content, ONE * 2, "--max-bad-rows=1")

    def test_layouts_may_change_within_a_large_file(self):
        chance = random.Random(1)
        rows, pieces = [], []
        while len(rows) < 30_000:
            first, indent = len(rows), chance.choice((None, None, 0, 1))
            rows += [[first + i, "x" * (i % 9)] for i in range(chance.choice((1, 3, 900)))]
            objects = [json.dumps({"id": i, "v": v}, indent=indent) for i, v in rows[first:]]
            between = chance.choice(("\n", "\r\n", "", " ", ",", ",\n"))
            is_array = "," in between and chance.random() < 0.5
            pieces.append(("[%s]" if is_array else "%s") % between.join(objects))
        self.assert_loads("\n".join(pieces), rows)

    def test_a_row_without_any_column_is_no_row_of_nulls(self):
        self.create("id INT, v INT")
        for content in ('{"a":1}', '[{"a":NaN}]', '{"data":{"id":1}}', '{"ID ":1}'):
            with self.subTest(content):
                self.assert_stops(content, "none of its fields is a column", "--ignore-unknown")
        self.assert_stops('{"id":1}', "none of its fields", "--ignore-unknown", "--rename=id=a")

    def test_a_value_from_the_path_does_not_make_it_a_row(self):
        (self.directory / "v=x").mkdir()
        name = self.write("v=x/f", '{"a":1,"id":1}\n{"a":1}\n')
        self.create("id INT, v VARCHAR(8)")
        ended = self.srload("load", *TARGET, "--ignore-unknown", name, code=BAD_INPUT)
        self.assertIn("f:2: none of its fields is a column", ended.err)
        self.assertEqual(self.take_rows(), [[1, "x"]])

    def test_text_in_another_encoding_names_the_flag(self):
        content = '{"id":1,"v":"café"}'.encode("cp1252")
        self.assert_stops(content, "not UTF-8.* --encoding")
        self.assert_loads(content, [[1, "café"]], "--encoding=CP1252")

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
