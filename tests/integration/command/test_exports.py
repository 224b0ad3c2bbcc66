"""Files as databases write them. tests/drivers has the exports of real servers."""

import gzip
import json
import random

from .case import BAD_INPUT, USAGE, Case

NO_HEADER = "--header=none"
ESCAPED = (NO_HEADER, "--backslash-escapes")


class TextCase(Case):
    def setUp(self):
        super().setUp()
        self.create("id INT, v VARCHAR(64)")


class Escapes(TextCase):
    def test_each_escape(self):
        cells = {
            r"C:\\tmp": "C:\\tmp",
            r"\N": None,
            r"\\N": r"\N",
            "": "",
            r"\b\f\n\r\t\v\Z": "\b\f\n\r\t\v\x1a",
            r"\012": "\x0012",
            r"\101\x41\x4g\7": "AA\x04g\x07",
            "a\\\tb\\\nc\r": "a\tb\nc\r",
            r"\.\'": ".'",
            '"a" b': '"a" b',
            '"a"': '"a"',
        }
        content = "".join(f"{i}\t{cell}\n" for i, cell in enumerate(cells)) + "\\.\n"
        rows = [list(pair) for pair in enumerate(cells.values())]
        self.assertRegex(self.assert_loads(content, rows, *ESCAPED).err, r"\Af:8: .* CR .*\n\Z")
        self.assert_loads(content, rows, *ESCAPED, r"--null=\N")

    def test_bad_escapes_and_their_lines(self):
        rows = [[1, "a\nb"]]
        self.assert_stops("1\ta\\\nb\n2\t\\q\n", "f:3: .*no escape", *ESCAPED, rows=rows)
        self.assert_stops("1\ta\\", "f:1: .*ends within an escape", *ESCAPED)

    def test_rows_of_empty_strings_are_rows(self):
        self.assert_loads("1\t\n\t\n\n", [[1, ""]], *ESCAPED)
        self.create("id VARCHAR(8)")
        self.assert_loads("\na,b\n\n", [[""], [""], ["a,b"]], *ESCAPED)

    def test_line_ends(self):
        self.assert_loads(
            "1\ta\r\n2\tb\nc\r\n3\t\\N\r\n", [[1, "a"], [2, "b\nc"], [3, None]], *ESCAPED
        )

    def test_quotes_that_enclose(self):
        content = 'id,v\n1,"a \\"big\\" shop, new"\n2,\n3,""\n4,\\N\n5,"\\\\"\n'
        rows = [[1, 'a "big" shop, new'], [2, None], [3, ""], [4, None], [5, "\\"]]
        self.assert_loads(content, rows, "--backslash-escapes")
        self.assert_stops(content, "--backslash-escapes")
        self.assert_stops('id,v\n1,"5\\""\n', "never closed.*--backslash-escapes")

    def test_spark_escapes_only_within_quotes(self):
        content, first = '1,"a\\"\\\\"\n2,C:\\tmp\\\n3,\n', [1, 'a"\\']
        self.assert_loads(
            content, [first, [2, "C:\\tmp\\"], [3, None]], NO_HEADER, "--quoting=spark"
        )
        self.assert_stops(content, "--quoting spark", *ESCAPED, rows=[first])

    def test_what_the_file_leaves_open_is_refused(self):
        self.assert_stops('1\t"a"\n', "--quoting .*--no-quotes", *ESCAPED)
        self.assert_loads('1\t"a"\n', [[1, "a"]], *ESCAPED, "--quoting=mysql")
        self.assert_loads('1\t"a"\n', [[1, '"a"']], *ESCAPED, "--no-quotes")
        self.assert_stops('1|b\n2|"a"\n', "--no-quotes", *ESCAPED, rows=[[1, "b"]])
        self.assert_stops("1,\n", "--empty null or --empty text", *ESCAPED)
        self.assert_loads("1,\n", [[1, None]], *ESCAPED, "--empty=null")

    def test_contradictions(self):
        self.load("", "--quoting=spark", "--no-quotes", code=USAGE)
        self.load("", "--backslash-escapes", "--no-backslash-escapes", code=USAGE)

    def test_random_rows_in_random_reads(self):
        """Each member of a gzip file is a read of its own, so escapes are cut in two."""
        for seed, (separator, quote, end) in enumerate(
            (("\t", "", "\n"), ("|~|", "", "\r\n"), (",", '"', "\n"), ("~|", '"', "\r\n"))
        ):
            chance = random.Random(seed)
            special = {"\\", quote or separator[0], "\n", end[0]}
            rows, lines = [], []
            for i in range(8000):
                text = "".join(chance.choices('aN茶\\"\t\r\n,|~', k=chance.randrange(70)))
                cell = quote + "".join("\\" * (c in special) + c for c in text) + quote
                rows.append({"id": i, "v": text if i % 9 else None})
                lines.append(f"{i}{separator}" + (cell if i % 9 else "\\N") + end)
            content = "".join(lines).encode()
            cuts = [0, *sorted(chance.choices(range(len(content)), k=3000)), len(content)]
            reads = b"".join(gzip.compress(content[a:b], 0) for a, b in zip(cuts, cuts[1:]))
            words = ("-o", "destination=console", "-o", "schema=id INT, v STRING", *ESCAPED)
            out = self.srload(
                "load", *words, f"--separator={separator}", self.write("f", reads)
            ).out
            self.assertTrue([json.loads(line) for line in out.split("\n")[:-1]] == rows, seed)


class ForgottenFlag(TextCase):
    def test_an_export_stops_before_its_first_row(self):
        for last in r"C:\\tmp", "a\\\nb", "a\\\tb":
            self.assert_stops(f"1\ta\\nb\n2\t\\N\n3\t{last}\n", "--backslash-escapes", NO_HEADER)
        self.assert_loads("1\ta\\\\b\n", [[1, r"a\\b"]], NO_HEADER, "--no-backslash-escapes")

    def test_a_late_sign_stops_the_run_there(self):
        content = "1\tplain text\n" * 30_000 + "2\ta\\\\b\n3\tc\n"
        ended = self.load(content, NO_HEADER, code=BAD_INPUT)
        self.assertRegex(ended.err, "f:30001: .*--backslash-escapes")
        self.assertEqual(len(self.rows()), 30_000)

    def test_what_may_be_an_escape_gets_one_message(self):
        for start, separator, flags in ("", "\t", [NO_HEADER]), ("id,v\n", ",", []):
            content = start + "1,a\n2,a\\nb\n3,a\\tb\n".replace(",", separator)
            ended = self.assert_loads(content, [[1, "a"], [2, r"a\nb"], [3, r"a\tb"]], *flags)
            self.assertEqual(ended.err.count("--backslash-escapes"), 1)
        ended = self.assert_loads("1\t\\N\n", [[1, r"\N"]], NO_HEADER)
        self.assertIn("--backslash-escapes", ended.err)

    def test_paths_and_json_load_as_they_stand(self):
        cells = [r"C:\tmp", "D:\\new\\", r"[1,\n]", r"\\server\share", r"a\\b"]
        content = "id;v\n" + "".join(f"{i};{cell}\n" for i, cell in enumerate(cells))
        rows = [list(pair) for pair in enumerate(cells)]
        self.assertEqual(self.assert_loads(content, rows).err, "")
        self.assert_loads(content[5:].replace(";", "\t"), rows, NO_HEADER)
        self.assert_loads("1\tC:\\tmp\n", [[1, r"C:\tmp"]], NO_HEADER)


class Shapes(TextCase):
    ROWS = ([1, "a"], [2, None])

    def loads(self, content, *flags):
        return self.assert_loads(content, list(self.ROWS), *flags)

    def test_separators(self):
        spellings = {r"\x01": "\x01", r"\001": "\x01", r"\x0102": "\x01\x02", r"\t|": "\t|"}
        for given, separator in (spellings | {"||": "||", "§": "§", r"\x7C\x7e": "|~"}).items():
            self.loads('id,v\n1,"a"\n,\n2,\n'.replace(",", separator), f"--separator={given}")
        self.assert_loads('1||a|b\n2||"||"', [[1, "a|b"], [2, "||"]], NO_HEADER, "--separator=||")
        for bad in "", '"', r"\x0A", r"\x00", r"\x1", r"\n", "x" * 51:
            self.assertIn("--separator", self.load("", f"--separator={bad}", code=USAGE).err)

    def test_a_separator_at_the_end_of_each_line(self):
        self.assertEqual(self.loads("1|a|\n2||\n", NO_HEADER).err, "")
        self.loads("1|a|\n2||\n", NO_HEADER, "--separator=|")
        self.loads("id,v,\n1,a,\n2,,\n")
        self.assertIn("end in a separator", self.loads("id,v\n1,a,\n\n2,,\n").err)
        for last in "3|c", "3|", "3|c|d":
            self.assert_stops(f"1|a|\n2||\n{last}\n", "f:3: ", NO_HEADER, rows=self.ROWS)

    def test_one_stray_separator_is_a_bad_row(self):
        self.assert_stops("id,v\n1,a,\n2,b\n", "3 cells, not 2")
        self.assert_stops("id,v\n1,a\n2,b,\n", "3 cells, not 2", rows=[[1, "a"]])

    def test_short_rows(self):
        self.assert_stops("id,v\n1,a\n2\n", "--short-rows", rows=[[1, "a"]])
        self.loads("id,v\n1,a\n2\n", "--short-rows")
        self.loads("1\ta\n2\n", "--short-rows", *ESCAPED)
        self.assert_loads("id,v\n2\n", [[2, ""]], "--short-rows", "--empty=text")
        self.assert_stops("id,v\n1,a,b\n", "3 cells, not 2", "--short-rows")

    def test_spare_cells(self):
        columns = "--columns=x,id,`y, z`,X,v"
        ended = self.loads("9,1,9,9,a\n9,2,9,9,\n", NO_HEADER, columns, "--ignore-unknown")
        self.assertRegex(ended.err, "(?s)`x`.*`y, z`")
        self.load("9,1,9,9,a\n", NO_HEADER, columns, code=USAGE)
        self.load("1\n", NO_HEADER, '--columns=["x"]', "--ignore-unknown", code=USAGE)
        self.load("1\n", NO_HEADER, "--columns=x", "--ignore-unknown", code=USAGE)
        self.loads("1,a,x\n2,,y\n", NO_HEADER, '--columns=["id", "v"]', "--ignore-unknown")
        self.assert_stops("1,a,x\n", "--ignore-unknown", NO_HEADER, "--separator=,")
        flags = (NO_HEADER, "--ignore-unknown")
        ended = self.load("1,a,x\n2,,y\n3,b,c,z\n", *flags, code=BAD_INPUT)
        self.assertIn("f:3: the row has 4 cells, not 3", ended.err)

    def test_renamed_headers(self):
        self.loads("id, Mass (g=1) \n1,a\n2,\n", "--rename=Mass (g=1)=v")
        self.loads("id,v\na,1\n,2\n", "--rename=id=v", "--rename=v=id")
        self.assert_stops("id,Mass\n1,a\n", "--rename")
        self.assert_stops("id,v,w\n", "twice", "--rename=w=v")
        self.assert_stops("id,w\nid,w\n", "repeats the header", "--rename=w=v")
        self.assertIn('no "W" for --rename', self.loads("id,v\n1,a\n2,\n", "--rename=W=v").err)
        for bad in ["--rename=a"], ["--rename=a="], ["--rename=a=b", "--rename=a=c"]:
            self.load("", *bad, code=USAGE)

    def test_rejects_load_again_with_the_same_flags(self):
        flags = ("--backslash-escapes", "--rename=w=v")
        self.load("id\tw\n1\ta\\\\\nx\tb\\\nc\n", *flags, "--rejects=bad")
        self.take_rows()
        self.assert_loads(self.read("bad").replace("x", "2"), [[2, "b\nc"]], *flags)


class Values(Case):
    def outcomes(self, column, cells, *flags):
        """For each cell, its value as the console prints it, or its refusal."""
        lines = "".join('{},"{}"\n'.format(i, c.replace('"', '""')) for i, c in enumerate(cells))
        words = ("-o", "destination=console", "-o", f"schema=id INT, v {column}", *flags)
        process = self.start("load", *words, self.write("f", "id,v\n" + lines))
        out, err = process.communicate(timeout=30)
        return [json.loads(line)["v"] for line in out.splitlines()], err.decode()

    def reads(self, column, expected, *flags):
        """The second time, each cell is read in a batch."""
        values, err = self.outcomes(column, [*expected] * 2, *flags)
        self.assertEqual(values, [*expected.values()] * 2, err)

    def refuses(self, column, cells, phrase, *flags):
        for cell in cells:
            values, err = self.outcomes(column, [cell], *flags)
            self.assertEqual(values, [], cell)
            self.assertRegex(err, f"f:2: column `v`.*{phrase}", cell)

    def test_booleans(self):
        truths = dict.fromkeys(["t", "T", " yes ", "Y", "on", "TRUE", "1"], True)
        self.reads("BOOLEAN", truths | dict.fromkeys(["f", "No", "n", "OFF", "false ", "0"], False))
        self.refuses("BOOLEAN", ["maybe", "2", "tr"], "")

    def test_bytea(self):
        decoded = {r"\xdeadBEEF": "3q2+7w==", r"\x": "", r"a\000\\": "YQBc"}
        self.reads("VARBINARY", decoded | {r"\x1": "XHgx", r"\101": "XDEwMQ=="})
        self.reads("VARBINARY", {r"\xdead": "3q0=", r"\\xdead": "3q0="}, "--quoting=mysql")
        self.refuses("VARBINARY", [r"\\xdead"], "--backslash-escapes")
        self.reads("STRING", {r"\xdead": r"\xdead"})

    def test_a_doubled_backslash_in_bytes_is_never_guessed(self):
        self.refuses("VARBINARY", [r"a\\"], "--binary bytea or --binary raw")
        self.reads("VARBINARY", {r"\001": "AQ==", r"a\\": "YVw="})
        self.reads("VARBINARY", {r"a\\": "YVw=", r"\xdead": "3q0=", "a": "YQ=="}, "--binary=bytea")
        self.refuses("VARBINARY", [r"a\b"], "not spelt as", "--binary=bytea")
        raw = {r"a\\": "YVxc", r"\x": "XHg=", r"\\x": "XFx4", r"\001": "XDAwMQ=="}
        self.reads("VARBINARY", raw, "--binary=raw")

    def test_an_empty_hstore_is_an_empty_map(self):
        column = "MAP<STRING,STRING>"
        self.reads(column, {"": {}, '"a"=>"b"': {"a": "b"}})
        self.reads(column, {"": None, '"a"=>NULL': {"a": None}}, '--null=""')
        self.reads(column, {"": None, '{"a":"b"}': {"a": "b"}})
        words = ("load", "-o", "destination=console", "-o", f"schema=id INT, v {column}", *ESCAPED)
        for flags, empty in ([], {}), (["--empty=null"], None):
            out = self.srload(*words, *flags, stdin="1\t\n2\t\\N\n" * 2).out
            values = [json.loads(line)["v"] for line in out.splitlines()]
            self.assertEqual(values, [empty, None] * 2)

    def test_postgresql_arrays(self):
        self.reads("ARRAY<INT>", {"{1,2}": [1, 2], "{}": [], "{ 1 , null }": [1, None], "[3]": [3]})
        self.reads(
            "ARRAY<STRING>", {r'{a b,"NULL",NULL,"\"\\",""}': ["a b", "NULL", None, '"\\', ""]}
        )
        self.reads("ARRAY<DOUBLE>", {"{1.500}": [1.5]}, "--decimal-mark=,")
        bad = ["{1,}", "{1", "{1}2", "{{1}}", '{"1}', '{"1\\', "{" * 9999]
        self.refuses("ARRAY<INT>", bad, "PostgreSQL")
        self.refuses("ARRAY<INT>", ["{x}", "{1.5}", "[0:1]={1,2}"], "")
        self.refuses("ARRAY<JSON>", ['{"1,2"}', "['1,2']"], "")
        self.refuses("STRUCT<a INT, b INT>", ["(1)", "(1,2,3)"], "PostgreSQL")

    def test_what_starrocks_prints(self):
        """These are from StarRocks 3.5."""
        self.reads("MAP<INT,STRING>", {'{1:"a",2:null}': {"1": "a", "2": None}, "{}": {}})
        self.reads("ARRAY<STRING>", {'["a\\"b","c\\\\d","x\ny\tz"]': ['a"b', "c\\d", "x\ny\tz"]})
        self.reads("ARRAY<JSON>", {"""['{"a": "b\\'c"}','"s"']""": [{"a": "b'c"}, "s"]})
        self.reads("ARRAY<DOUBLE>", {"[nan,-inf,1e+30]": ["nan", "-inf", 1e30]})
        self.reads("STRUCT<m MAP<INT,BOOLEAN>>", {'{"m":{1:1}}': {"m": {"1": True}}})
        self.refuses("MAP<STRING,INT>", ["{null:1}", '{"a":1,null:2}'], "NULL key")

    def test_lists_of_sql_and_python(self):
        self.reads(
            "ARRAY<STRING>", {"""['a"', 'b\\'\\n', None, NULL]""": ['a"', "b'\n", None, None]}
        )
        self.refuses("ARRAY<STRING>", ["[a, b]", "['a", "['a' 'b']", "[" * 9999], "")

    def test_compact_times(self):
        spellings = ["20240102150405", "20240102T150405", "20240102 150405", "20240102_150405"]
        others = {
            "202401021504": "2024-01-02T15:04:00",
            "20240102150405.5": "2024-01-02T15:04:05.500000",
        }
        self.reads("DATETIME", dict.fromkeys(spellings, "2024-01-02T15:04:05") | others)
        self.reads("DATETIME", {"20240102T150405+0100": "2024-01-02T14:04:05Z"})
        self.refuses("DATETIME", ["20240102250405", "2024010215", "20240102T1504.5"], "")

    def test_years_of_two_digits(self):
        self.refuses("DATE", ["1/2/24", "2-Jan-24"], "--century")
        self.reads("DATE", {"2-Jan-49": "2049-01-02", "Jan 2, 50": "1950-01-02"}, "--century=1950")
        self.refuses("DATE", ["24-01-02", "13/01/24"], "--date-order", "--century=2000")
        for order, day in ("dmy", "1903-02-01"), ("mdy", "1903-01-02"), ("ymd", "1901-02-03"):
            self.reads("DATE", {"01/02/03": day}, "--century=1900", f"--date-order={order}")
        self.refuses("DATE", ["01/02/2003"], "--date-order", "--date-order=ymd")
        self.load("", "--century=20", code=USAGE)
