"""What a cell's text becomes in a column of each type."""

import re

from .case import Case


class Cells(Case):
    def outcomes(self, column, cells, *flags, separator="|"):
        """For each cell, its stored value or its refusal."""
        self.create(f"id INT NOT NULL, v {column}")
        lines = (f"{i}{separator}{cell}\n" for i, cell in enumerate(cells))
        ended = self.load(f"id{separator}v\n" + "".join(lines), "--max-bad-rows=99", *flags)
        refusals = re.findall(r"^f:(\d+): (column `v`.*)", ended.err, re.MULTILINE)
        found = dict(self.rows()) | {int(line) - 2: reason for line, reason in refusals}
        return [found[i] for i in range(len(cells))]

    def reads(self, column, expected, *flags, **more):
        self.assertEqual(
            dict(zip(expected, self.outcomes(column, expected, *flags, **more))), expected
        )

    def refuses(self, column, cells, phrase, *flags, **more):
        for cell, outcome in zip(cells, self.outcomes(column, cells, *flags, **more)):
            self.assertRegex(str(outcome), f"^column `v`.*{phrase}", cell)

    def test_text_is_kept_as_it_is(self):
        cells = ("007", " a ", "NULL", r"\N", "1,234", "01/02/2024", "=A1", "1e3", r"a\tb")
        self.reads("VARCHAR(16)", {cell: cell for cell in cells})

    def test_empty_cells(self):
        text, number = 'VARCHAR(4) DEFAULT "d"', 'INT DEFAULT "7"'
        self.reads(text, {"": None, '""': "", " ": " "})
        self.reads(number, {"": None, '""': None, " ": None})
        self.reads(text, {"": "", '""': ""}, "--empty=text")
        self.reads(number, {"": None}, "--empty=text")
        self.reads(text, {"": "d", '""': ""}, "--empty=default")
        self.reads(number, {"": 7, '""': 7}, "--empty=default")
        self.refuses("VARCHAR(4) NOT NULL", [""], "--empty")

    def test_words_for_null(self):
        nulls = ("--null", r"\N", "--null", "NULL", "--null", "-1")
        self.reads(
            "VARCHAR(4)", {r"\N": None, "NULL": None, '"NULL"': "NULL", "null": "null"}, *nulls
        )
        self.reads("INT", {r"\N": None, " NULL": None, "-1": None, "-2": -2}, *nulls)
        self.refuses("INT", [r"\N", "NULL", "N/A"], "--null")
        self.create("id INT, v VARCHAR(4)")
        ended = self.load("id,v\n1,\\N\n2,\\N\n")
        self.assertEqual(ended.err, "f:2: this is read as text, unless you pass --null '\\N'\n")

    def test_a_file_that_quotes_every_cell(self):
        self.create("id INT, v VARCHAR(4)")
        self.assertIn("""--null '""'""", self.assert_loads('id,v\n"1",""', [[1, ""]]).err)
        self.assert_loads('id,v\n"1",""', [[1, None]], '--null=""')
        self.assertEqual(self.assert_loads('id,v\n1,""', [[1, ""]]).err, "")

    def test_numbers_keep_their_digits(self):
        edges = (2**63 - 1, -(2**63), 10**18 - 1, 2**53 + 1)
        self.reads("BIGINT", {str(n): n for n in edges} | {"007": 7, " +5 ": 5, "-0": 0, "3.0": 3})
        self.reads("LARGEINT", {str(2**127 - 1): str(2**127 - 1)})
        long = "12345678901234567890.123456789012345678"
        self.reads("DECIMAL(38,18)", {long: long})
        self.refuses("BIGINT", [str(2**63), "1.5", "-", "1-", "5%", "$5"], "")
        self.refuses("DECIMAL(9,2)", ["1.2345"], "rounding")

    def test_unclear_numbers_name_the_flag(self):
        self.refuses("DOUBLE", ["1,234", "3,5", "1.234,5", "1 234", "1.234.567"], "--decimal-mark")
        self.refuses("INT", ["1,234", "1.000", "-12.000"], "--decimal-mark")
        self.refuses("DOUBLE", ["1.234"], "--decimal-mark", separator=";")
        self.reads("DOUBLE", {"1.234": 1.234})
        self.reads("DOUBLE", {"0.234": 0.234, "1.234": 1.234}, separator=";")

    def test_the_decimal_mark_settles_them(self):
        point = {"1,234": 1234, "1.234": 1.234, "-1,234,567.5": -1234567.5, "1,23,456": 123456}
        self.reads("DOUBLE", point | {"1'234.5": 1234.5, "1.5e3": 1500}, "--decimal-mark=.")
        comma = {"1,234": 1.234, "1.234": 1234, "1.234,5": 1234.5, "1\u202f234,5": 1234.5}
        self.reads("DOUBLE", comma, "--decimal-mark=,")
        self.refuses(
            "DOUBLE", ["3,5", "0,123", "1234,567", "1.2,3", "1,2,345"], "", "--decimal-mark=."
        )
        self.refuses("DOUBLE", ["3.5", "0.123", ".5", "1,2,3", "1.2345"], "", "--decimal-mark=,")

    def test_dates_with_one_reading(self):
        cells = ["2024/1/2", "2024.01.02", "2024-1-2", "20240102", "2024年1月2日", " 2024-01-02 "]
        cells += ["2 Jan 2024", "02-JAN-2024", "January 2nd, 2024", "Jan. 2, 2024", "2024 Jan 2"]
        others = {"13/1/2024": "2024-01-13", "1/13/2024": "2024-01-13", "2.2.2024": "2024-02-02"}
        self.reads("DATE", dict.fromkeys(cells, "2024-01-02") | others)

    def test_times(self):
        times = {
            "2024/1/2 3:04": "03:04:00",
            "2024-01-02 3:04:05.5": "03:04:05.500000",
            "2024-01-02 03:04:05 PM": "15:04:05",
            "Jan 2, 2024, 12:04 am": "00:04:00",
            "2 Jan 2024 12:04PM": "12:04:00",
            "2024/01/02T03:04:05+02:00": "09:04:05",
            "2024-01-02 03:04:05 UTC": "11:04:05",
        }
        expected = {cell: f"2024-01-02 {time}" for cell, time in times.items()}
        self.reads("DATETIME", expected, "--timezone=+08:00")

    def test_unclear_dates(self):
        self.refuses("DATE", ["01/02/2024", "1.2.2024"], "--date-order")
        self.reads(
            "DATE", {"01/02/2024": "2024-02-01", "2024/1/2": "2024-01-02"}, "--date-order=dmy"
        )
        self.reads(
            "DATE", {"01/02/2024": "2024-01-02", "2 Jan 2024": "2024-01-02"}, "--date-order=mdy"
        )
        self.refuses("DATE", ["1/13/2024"], "--date-order", "--date-order=dmy")
        self.refuses("DATE", ["1/2/24", "2-Jan-24"], "four digits", "--date-order=dmy")
        self.refuses("DATE", ["45293", "01022024"], "is a number and no date")
        bad = [
            "2023/2/29",
            "Jan Feb 2024",
            "2024/1/2 13:00 PM",
            "2024/1/2 3:04 CET",
        ]
        self.refuses("DATETIME", bad, "not a real date")

    def test_other_types(self):
        self.reads("BOOLEAN", {"TRUE": 1, " false": 0, "1": 1})
        self.reads("ARRAY<INT>", {"[1,2]": [1, 2], "": None})
        self.reads("JSON", {'"{""a"":1}"': {"a": 1}})

    def test_op_deletes(self):
        self.create("id INT NOT NULL, v INT NOT NULL", "PRIMARY KEY (id)")
        self.assert_loads("id,v,__op\n1,1,0\n2,2,0\n1,,1\n", [[2, 2]], "--deletes")
        self.assert_stops(
            "id,v,__op\n1,1,2\n", "f:2: column `__op`: it must be the number 0", "--deletes"
        )
        self.assert_stops("id,v,__op\n1,1,1\n", "f:2: .*--deletes", "--ignore-unknown")
