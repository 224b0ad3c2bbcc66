"""JSON's strings follow the rules of CSV's cells, and both may count time from 1970."""

import csv
import io
import json
import random
from datetime import datetime, timedelta
from decimal import Decimal

from .case import BAD_INPUT, Case

UTC = "--timezone=UTC"


class Console(Case):
    def values(self, column_type, content, *flags):
        """Returns the value of `v` in each row that loads, and the messages."""
        schema = f"schema=id INT, v {column_type}"
        words = ("-o", "destination=console", "-o", schema, "--max-bad-rows=9999", *flags)
        process = self.start("load", *words, self.write("f", content))
        out, err = (text.decode() for text in process.communicate(timeout=30))
        self.assertIn(process.returncode, (0, BAD_INPUT), err)
        return [json.loads(line, parse_float=str)["v"] for line in out.splitlines()], err

    def json_values(self, column_type, spellings, *flags):
        lines = "".join(f'{{"id":1,"v":{each}}}\n' for each in spellings)
        return self.values(column_type, lines, *flags)

    def csv_values(self, column_type, texts, *flags):
        file = io.StringIO()
        csv.writer(file).writerows([("id", "v"), *((1, text) for text in texts)])
        return self.values(column_type, file.getvalue(), "--separator=,", *flags)

    def reads(self, column_type, spelling, value, *flags):
        """The first row is read alone, and the others in a batch."""
        values, err = self.json_values(column_type, ["null", spelling, spelling, spelling], *flags)
        self.assertEqual(values, [None, value, value, value], err)

    def refuses(self, column_type, spelling, message, *flags):
        values, err = self.json_values(column_type, ["null", spelling, "null"], *flags)
        self.assertEqual(values, [None, None], err)
        self.assertRegex(err, f"f:2: column `v`: .*{message}")


class Strings(Console):
    def test_a_string_is_read_as_a_cell_is(self):
        numbers = ["7", " 7 ", "1.000", "1,000", "-1 234", "1.5", "1,5", "1.234,5", "", "x", '1"']
        times = [
            "2024/5/10",
            "01/02/2024",
            "13.1.2024 3:04 PM",
            "2024年1月2日",
            "20240102",
            "1/2/24",
        ]
        times += ["2024-01-02", "1735689600", "2 Jan 2024 1:02:03 UTC", ' 1/1/2024 1:02"', "", "NA"]
        for column_type, texts, flag_sets in (
            ("INT", numbers, ["--decimal-mark=.", "--decimal-mark=,"]),
            ("DECIMAL(9,3)", numbers, ["--decimal-mark=.", "--decimal-mark=, --null=x"]),
            ("BOOLEAN", ["true", " 0", "t", "No", "2", ""], []),
            ("DATE", times, [f"--date-order=dmy --century=1950 --epoch=s {UTC}"]),
            ("DATETIME", times, [f"--date-order=mdy --null=NA --epoch=s {UTC}"]),
        ):
            for flags in map(str.split, ["", *flag_sets]):
                with self.subTest(column_type, flags=flags):
                    cells = self.csv_values(column_type, texts, *flags)[0]
                    self.assertTrue(any(cells))
                    strings = [json.dumps(text).replace("/", "\\/") for text in texts]
                    self.assertEqual(self.json_values(column_type, strings, *flags)[0], cells)
                    arrays = [f"[{string}]" for string in strings]
                    nested = self.json_values(f"ARRAY<{column_type}>", arrays, *flags)[0]
                    self.assertEqual(nested, [[value] for value in cells])

    def test_a_message_names_the_flag(self):
        self.refuses("DATE", '"01/02/2024"', "--date-order")
        self.refuses("ARRAY<DATE>", '["2024/1/2","01/02/2024"]', '"01/02/2024" .*--date-order')
        self.refuses("DOUBLE", '"1,5"', "--decimal-mark")
        self.refuses("INT", '"-12.000"', "--decimal-mark")
        self.refuses("INT", '"NA"', "--null")
        self.assertEqual(self.values("INT", '[{"v":1},{"v":"1.000"},{"v":2}]')[0], [1, 2])

    def test_any_depth(self):
        self.reads(
            "STRUCT<a ARRAY<DATE>, m MAP<DATE,DOUBLE>, t STRING>",
            '{"T":"1/2/2024", "a":["1/2/2024",null], "m":{"3/4/2024":"1,5","5/6/2024":2.5}}',
            {
                "t": "1/2/2024",
                "a": ["2024-02-01", None],
                "m": {"2024-04-03": "1.5", "2024-06-05": "2.5"},
            },
            "--date-order=dmy",
            "--decimal-mark=,",
        )

    def test_numbers_texts_and_documents_stay_as_they_are(self):
        flags = ("--decimal-mark=,", "--date-order=dmy", "--epoch=s", "--empty=null")
        self.reads("DOUBLE", "1.234", "1.234", *flags)
        self.reads("STRING", '" 1,5 "', " 1,5 ", *flags)
        self.reads("STRING", '""', "", *flags)
        self.reads("JSON", '{"a":"1/2/2024","b":"NA"}', {"a": "1/2/2024", "b": "NA"}, "--null=NA")

    def test_null(self):
        self.reads("INT", '"NA"', None, "--null=NA")
        self.reads("INT", "-999", None, "--null=-999")
        self.reads("ARRAY<INT>", '"NA"', None, "--null=NA")
        self.reads("STRING", '"NA"', None, '--null="NA"')
        values, err = self.json_values("STRING", ["1", '"NA"', '"NA"'], "--null=NA")
        self.assertEqual(values, ["1", "NA", "NA"])
        self.assertEqual(err.count("f:2: this string is read as text, unless"), 1, err)
        self.assertNotIn("f:3", err)

    def test_an_empty_string_may_ask_for_the_default(self):
        self.create("id INT DEFAULT '5', v INT DEFAULT '7'")
        content = '{"id":1,"v":""}\n{"v":"" , "id":2}\n{"id":"", "v":"" }\n{"id":"","v":3,}\n'
        self.assert_loads(content, [[1, 7], [2, 7], [5, 7]], "--empty=default", "--max-bad-rows=1")

    def test_an_inferred_type_does_not_depend_on_which_spelling_comes_first(self):
        for first in ("null", '"2024-01-02"', '"2024/1/2"'):
            name = self.write("f", f'{{"v":{first}}}\n{{"v":"2024/1/3"}}\n')
            self.assertRegex(self.srload("schema", "--table=t", name).out, r"`v` DATE\b")

    def test_rename(self):
        content = '{"Day (UTC)":"2024/1/2","v":1}\n{"Day \\u0028UTC)":"2024/1/3","v":2}\n' * 2
        values = self.values("DATE", content, "--rename=Day (UTC)=v", "--rename=v=id")[0]
        self.assertEqual(values, ["2024-01-02", "2024-01-03"] * 2)
        self.assertIn("two fields", self.values("INT", '{"w":1,"v":2}', "--rename=w=v")[1])
        self.reads("STRUCT<a INT>", '{"a":1}', {"a": 1}, "--rename=a=b")


class NotFinite(Console):
    def test_a_real_column_stores_them(self):
        self.create("id INT, v DOUBLE")
        rows = [{"id": i, "v": float(text)} for i, text in enumerate(("nan", "inf", "-inf", "1"))]
        for content in (json.dumps(rows), "\n".join(map(json.dumps, rows))):
            self.load(content)
            self.assertEqual(
                self.take_rows("CAST(v AS VARCHAR)"), [["nan"], ["inf"], ["-inf"], ["1"]]
            )
        self.reads("ARRAY<FLOAT>", "[NaN, -Infinity]", ["nan", "-inf"])

    def test_other_columns_refuse_them_until_they_are_named_as_null(self):
        for column_type in ("INT", "DECIMAL(9,2)", "STRING", "DATE", "JSON", "ARRAY<INT>"):
            self.refuses(column_type, "NaN", "NaN suits only .* --null")
            self.reads(column_type, "NaN", None, "--null=NaN")
        self.refuses("JSON", '{"a":[-Infinity]}', "-Infinity suits only")
        self.reads("JSON", '{"a":["NaN",NaN]}', {"a": ["NaN", None]}, "--null=NaN")

    def test_a_field_that_is_dropped_may_have_them(self):
        self.reads("INT", '1,"w":NaN,"x":[Infinity]', 1, "--ignore-unknown")

    def test_a_broken_row_is_not_blamed_on_them(self):
        self.assertIn("byte 16: expected a name", self.json_values("DOUBLE", ["NaN,,"])[1])


class Epoch(Console):
    def test_each_unit_and_spelling(self):
        chance = random.Random(1)
        epoch = datetime(1970, 1, 1)
        first, last = ((day - epoch).days * 86400 for day in (datetime.min, datetime.max))
        micros = [0, -1, first * 10**6, 951782400 * 10**6, (last + 86400) * 10**6 - 1]
        micros += [chance.randrange(first, last) * chance.choice((1, 10**6)) for _ in range(300)]
        times = [epoch + timedelta(microseconds=each) for each in micros]
        for unit, power in {"s": -6, "ms": -3, "us": 0, "ns": 3}.items():
            counts = [format(Decimal(each).scaleb(power), chance.choice("fE")) for each in micros]
            flags = (f"--epoch={unit}", UTC)
            for values, err in (
                self.json_values("DATETIME", counts, *flags),
                self.json_values("DATETIME", map(json.dumps, counts), *flags),
                self.csv_values("DATETIME", counts, *flags),
            ):
                read = [datetime.fromisoformat(value.rstrip("Z")) for value in values]
                self.assertEqual(read, times, err)

    def test_the_zone_gives_the_wall_clock(self):
        self.create("id INT, v DATETIME, d DATE")
        row = '{"id":1,"v":1735725600.5,"d":1735660800}'
        expected = [[1, "2025-01-01 18:00:00.500000", "2025-01-01"]]
        self.assert_loads(row, expected, "--epoch=s", "--timezone=+08:00")
        self.assert_stops(row, "column `d`: .* time of day", "--epoch=s", UTC)
        self.assert_stops(row, "--timezone", "--epoch=s")

    def test_a_number_needs_the_flag(self):
        for spelling in ("1735725600", '"1735725600000"', "20240102", "-1.5", '"12345678"'):
            self.refuses("DATETIME", spelling, "pass --epoch")
        self.assertIn("pass --epoch", self.csv_values("DATE", ["1735689600"])[1])

    def test_a_date_without_dashes_is_not_taken_for_a_count(self):
        flags = ("--epoch=s", UTC)
        self.reads("DATE", '"20240102"', "2024-01-02", *flags)
        for spelling in ("20240102", '"20240102"', '"20240102030405"'):
            self.refuses("DATETIME", spelling, "can be a date without dashes", *flags)
        self.reads("DATETIME", "20240102e0", "1970-08-23T06:15:02Z", *flags)

    def test_limits(self):
        for spelling in ("1735725600000", "-62135596801", "1e999", "9" * 200):
            self.refuses("DATETIME", spelling, "check the unit", "--epoch=s", UTC)
        for spelling, unit in (("1735725600123456789", "ns"), ("1e-99", "s")):
            self.refuses("DATETIME", spelling, "rounding=true", f"--epoch={unit}", UTC)
        rounding = ("--epoch=ns", UTC, "-o", "rounding=true")
        self.reads("DATETIME", "1735725600123456789", "2025-01-01T10:00:00.123457Z", *rounding)
