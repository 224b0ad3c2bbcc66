"""The types, names and keys that `srload schema` chooses. Each table is also created and loaded."""

import itertools
import json

from .case import BAD_INPUT, USAGE
from .new_table_case import NewTableCase, columns_of

TEXT = "VARCHAR(255)"
CELLS = [
    (["true", "FALSE"], "BOOLEAN"),
    (["t", "f"], TEXT),
    (["0", " -1 ", "9223372036854775807", "-9223372036854775808"], "BIGINT"),
    (["1", "9223372036854775808"], "LARGEINT"),
    (["1" * 39], TEXT),
    (["1234", "01234"], TEXT),
    (["+4912"], TEXT),
    (["12E3", "1234"], TEXT),
    (["12.5", "3", ".5"], "DECIMAL(18,2)"),
    (["1234567890123.45"], "DECIMAL(38,2)"),
    (["0.00000001", "2.50000000"], "DECIMAL(18,8)"),
    (["0.30000000000000004", "1"], "DOUBLE"),
    (["1.5e-7", "NaN", "-inf"], "DOUBLE"),
    (["Nan", "Inf"], TEXT),
    (["0.1234567890123456789012"], "DECIMAL(38,22)"),
    (["1.5e-7", "9007199254740993"], "DECIMAL(38,8)"),
    (["1e+999", "1.5e-999"], TEXT),
    (["2024-01-02", "2 Jan 2024", "0001-01-01", "9999-12-31"], "DATE"),
    (["2024-01-02", "2024-01-02 03:04:05.678"], "DATETIME"),
    (["2024-01-02T03:04:05Z"], TEXT),
    (["2024-01-02 03:04:05.123456789"], TEXT),
    (["2024-02-30"], TEXT),
    (["20240102"], "BIGINT"),
    (['{"a":1}', "[1]"], "JSON"),
    (["[[1.5],[]]", "[null]"], "ARRAY<ARRAY<DECIMAL(18,2)>>"),
    (['[1,"a"]'], "JSON"),
    (["[" * 20 + "1" + "]" * 20], "JSON"),
    (['{"a":1,"a":2}'], TEXT),
    (["é" * 31], TEXT),
    (["é" * 32], "VARCHAR(65533)"),
    (["x" * 20000], "VARCHAR(1048576)"),
    ([""], "VARCHAR(65533)"),
]


class Schema(NewTableCase):
    numbers = itertools.count()

    def statement(self, content, *flags):
        """Returns what is printed for a file, once a table that is made for it has taken it."""
        self.table = f"t{next(self.numbers)}"
        printed = self.srload("schema", *flags, self.write("f", content))
        self.assertRegex(self.create_and_load(self.table, *flags, "f").out, " 0 refused, 0 failed")
        self.notes = printed.err
        return printed.out

    def types(self, content, *flags):
        return columns_of(self.statement(content, *flags))

    def assert_refused(self, content, message, *flags, code=BAD_INPUT):
        ended = self.srload("schema", *flags, self.write("f", content), code=code)
        self.assertEqual(ended.out, "")
        self.assertIn(message, ended.err)

    def test_the_example_of_the_manual(self):
        with open("docs/create-table.md", encoding="utf-8") as page:
            example = page.read().split("```")[1].partition("$ cat orders.csv\n")[2]
        content, _, statement = example.partition("$ srload schema orders.csv\n")
        self.assertEqual(self.srload("schema", self.write("orders.csv", content)).out, statement)

    def test_the_types_of_cells(self):
        columns = [[f"c{i}", *cells] for i, (cells, _) in enumerate(CELLS)]
        lines = (
            ",".join('"' + cell.replace('"', '""') + '"' if cell else "" for cell in row) + "\n"
            for row in itertools.zip_longest(*columns, fillvalue="")
        )
        expected = {f"c{i}": sql_type for i, (_, sql_type) in enumerate(CELLS)}
        self.assertEqual(self.types("".join(lines)), expected)

    def test_a_late_value_counts(self):
        content = "id,zip\n" + "1,12345\n" * 30000 + "2.5,01234\n"
        printed = self.srload("schema", stdin=content).out
        self.assertEqual(columns_of(printed), {"id": "DECIMAL(18,2)", "zip": TEXT})

    def test_flags_decide_what_a_cell_is(self):
        content = "a;b;c;d\n1.234,5;01/02/2024;NA;2024-01-02T03:04:05Z\n2;03/02/2024;7;\n"
        self.assertEqual(set(self.types(content).values()), {TEXT})
        for flag in ("--decimal-mark", "--date-order", "--null"):
            self.assertIn(flag, self.notes)
        flags = ("--decimal-mark", ",", "--date-order", "dmy", "--null", "NA", "--timezone", "UTC")
        expected = {"a": "DECIMAL(18,2)", "b": "DATE", "c": "BIGINT", "d": "DATETIME"}
        self.assertEqual(self.types(content, *flags), expected)
        self.assertEqual(self.types("a;b\n1.5;1.234\nx;2.345\n"), {"a": TEXT, "b": TEXT})

    def test_a_column_that_is_text_for_want_of_a_flag_is_named(self):
        self.assertEqual(self.types("a,b\n1,NA\nNA,2\n"), {"a": TEXT, "b": TEXT})
        for name in "ab":
            self.assertIn(f'"NA" makes the column `{name}` text', self.notes)
        rows = '{"day":"01/02/2024","doc":{"day":"03/04/2024"}}'
        self.assertEqual(self.types(rows), {"day": TEXT, "doc": "JSON"})
        self.assertIn('"01/02/2024" makes the column `day` text', self.notes)
        self.assertNotIn("03/04/2024", self.notes)

    def test_a_file_that_is_read_twice_gets_each_note_once(self):
        content = "Sales\nid,a,b\n1,x,NA\n,,\n2,y,3\n"
        notes = self.create_and_load("t", self.write("f", content)).err
        for note in ("this is the header", "blank rows skipped", "makes the column `b` text"):
            self.assertEqual(notes.count(note), 1, notes)

    def test_a_last_cell_that_is_empty_may_be_a_column(self):
        late = "1|a|\n" * 200 + "2|b|x\n"
        self.assertEqual(self.types(late, "--header", "none")["column_3"], TEXT)
        named = self.types("1|a|\n2|b|\n", "--header", "none", "--columns", "id,name")
        self.assertEqual(named, {"id": "BIGINT", "name": TEXT})

    def test_json(self):
        rows = '{"id":"12","m":"1.50","v":"1.10","n":NaN,"d":"2 Jan 2024","x":1}\n'
        rows += '{"ID":"13","m":"2.00","v":"1.100","n":1,"x":"a","late":[1.5,NaN]}\n'
        expected = {"id": TEXT, "m": "DECIMAL(18,2)", "v": TEXT, "n": "DOUBLE", "d": "DATE"}
        self.assertEqual(self.types(rows), expected | {"x": TEXT, "late": "ARRAY<DOUBLE>"})
        self.assertEqual(self.types('{"m":"1.50"}', "--decimal-mark", ","), {"m": TEXT})
        self.assert_refused('{"a":"x"}\n{"a":NaN}\n', "column `a`: no one type")
        self.assertEqual(self.types('{"a":"x"}\n{"a":NaN}\n', "--null", "NaN"), {"a": TEXT})

    def test_awkward_names(self):
        content = ',order,a b,a`b,a<b,Größe,id,ID,"two\nlines",\n1,2,3,4,5,6,7,8,9,\n'
        names = [
            "column_1",
            "order",
            "a b",
            "a_b",
            "column_5",
            "Größe",
            "id",
            "column_8",
            "two_lines",
        ]
        self.assertEqual(list(self.types(content)), names)
        self.assertEqual(
            self.query(f"SELECT * FROM {self.table}"), [dict(zip(names, range(1, 10)))]
        )
        self.assert_refused("__row\nx\n", "--rename")
        self.assert_refused("é,É\nx,y\n", "`é` and `É` are one name")
        self.assert_refused('{"a`b":1}', "--rename", "--max-bad-rows", "1")
        self.assert_refused('{"a":1,"A":2}', '"A" is there twice')
        self.assertEqual(self.types('{"a`b":1}', "--rename", "a`b=ab"), {"ab": "BIGINT"})

    def test_the_header_is_found_without_a_table(self):
        self.assertEqual(list(self.types("Sales, 2024\n\nid;a;b\n1;x,y;z\n2;x;z\n")), ["id", *"ab"])
        self.assertEqual(list(self.types("name\nx\ny\n")), ["name"])
        self.assert_refused("1,tea\n2,milk\n", "--header none")
        self.assertEqual(list(self.types("land,2024\nx,1\n", "--header", "1")), ["land", "2024"])
        named = self.types("1,tea\n", "--header", "none", "--columns", "id,name")
        self.assertEqual(named, {"id": "BIGINT", "name": TEXT})
        self.assert_refused("", "no columns")

    def test_a_first_column_that_cannot_be_a_key(self):
        self.assertEqual(list(self.types('{"a":1e9,"b":{},"c":[1],"d":1}')), ["d", *"abc"])
        self.assertEqual(list(self.types('{"sort_key":1e9}')), ["sort_key_", "sort_key"])
        for content, first in (("1.5e3,2\n", "column_2"), ("1.5e3,2.0e0\n", "sort_key")):
            self.assertEqual(next(iter(self.types(content, "--header", "none"))), first)
            self.assertEqual(self.values(self.table, "column_1"), [1500])

    def test_keys_and_partitions(self):
        content = "n,id,day,x\n1,a,2024-01-02,1.5\n,a,2024-01-02,2.5\n"
        shaped = self.statement(content, "--primary-key", "day,ID", "--partition-by", "day")
        self.assertIn("PRIMARY KEY (`day`, `id`)\nPARTITION BY date_trunc('day', `day`)", shaped)
        self.assertEqual(self.values(self.table, "n"), [None])
        self.assertIn("PARTITION BY (`n`)", self.statement(content, "--partition-by", "n"))
        for last, unit in (("2026", "month"), ("2090", "year")):
            days = f"day\n2024-01-02\n{last}-01-02\n"
            self.assertIn(f"date_trunc('{unit}'", self.statement(days, "--partition-by", "day"))
        for message, *flags in [
            ("no value for `n`", "--primary-key", "n"),
            ("`x` is DECIMAL(18,2)", "--primary-key", "x"),
            ("no such column", "--primary-key", "y"),
            ("must also be in primary_key", "--primary-key", "id", "--partition-by", "day"),
            ("cannot be partitioned by hour", "--partition-by", "hour(day)"),
            ("cannot be partitioned", "--partition-by", "x"),
        ]:
            self.assert_refused(content, message, *flags, code=USAGE)
        self.statement(f"k\n{'x' * 128}\n", "--primary-key", "k")
        self.assert_refused(f"k\n{'x' * 129}\n", "129 bytes", "--primary-key", "k", code=USAGE)

    def test_rows_that_no_table_takes(self):
        self.assert_refused(b"a,b\n1,caf\xe9\n", "--encoding")
        self.assert_refused(f"a\n{'x' * (2**20 + 1)}\n", "f:2: column `a`: 1048577 bytes")
        self.assert_refused("a,b\n1,2\n3\n4,5\n", "f:3: the row has 1 cell")
        printed = self.srload("schema", "--max-bad-rows", "1", "f").out
        self.assertEqual(columns_of(printed), {"a": "BIGINT", "b": "BIGINT"})

    def test_the_console_takes_its_columns_from_the_file(self):
        content, console = "id,zip,at\n1,01234,2 Jan 2024\n", ("load", "-o", "destination=console")
        row = {"id": 1, "zip": "01234", "at": "2024-01-02"}
        self.assertEqual(json.loads(self.srload(*console, self.write("f", content)).out), row)
        self.assertEqual(json.loads(self.srload(*console, "--format=csv", stdin=content).out), row)
        self.assertIn("--format csv", self.srload(*console, stdin=content, code=USAGE).err)
        objects = '{"a":"1.50"}\n{"b":2}\n'
        self.assertEqual(self.srload(*console, self.write("f", objects)).out, objects)
