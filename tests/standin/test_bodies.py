"""Parsing, column types and the error log."""

import json

from .case import JSON, LAX, Case


class Types(Case):
    def test_extremes_read_back_equal(self):
        for kind, value in (
            ("BOOLEAN", 1),
            ("TINYINT", -128),
            ("SMALLINT", 32767),
            ("INT", -(2**31)),
            ("BIGINT", 2**63 - 1),
            ("LARGEINT", str(2**127 - 1)),
            ("FLOAT", 3.4028234663852886e38),
            ("DOUBLE", 5e-324),
            ("DECIMAL(38,0)", "9" * 38),
            ("DECIMAL(76,38)", f"-{'9' * 38}.{'9' * 38}"),
            ("CHAR(2)", "é"),
            ("STRING", "x" * 65533),
            ("DATE", "0000-01-01"),
            ("DATETIME", "9999-12-31 23:59:59.999999"),
            ("JSON", {"a": [None, 2**64 - 1]}),
            ("ARRAY<ARRAY<INT>>", [[1, None], [], None]),
            ("MAP<VARCHAR(4),DATE>", {"a": "2024-02-29"}),
        ):
            with self.subTest(kind):
                self.table(kind)
                text = value if isinstance(value, str) else json.dumps(value).replace(" ", "")
                self.loads(f"1\t{text}\n2\t\\N\n", column_separator=None)
                self.loads(json.dumps([{"k": 3, "v": value}, {"k": 4, "v": None}]), JSON)
                self.assertEqual(self.values(), [value, None, value, None])

    def test_bad_values(self):
        for kind, text in (
            ("BOOLEAN", "yes"),
            ("INT", ""),
            ("LARGEINT", str(2**127)),
            ("DOUBLE", "1e999"),
            ("DATE", "0000-00-00"),
            ("DATE", "0000-02-29"),
            ("DATETIME", "2023-02-29 00:00:00"),
            ("DATETIME", "2024-01-01 24:00:00"),
            ("DATETIME", "2024-01-01 23:59:60"),
            ("ARRAY<INT>", "1"),
        ):
            with self.subTest(kind=kind, text=text):
                self.table(kind)
                self.rejects("", f"1,{text}\n")
                self.rejects("", json.dumps([{"k": 1, "v": text}]), JSON)

    def test_json_number_above_the_largest_float(self):
        self.table("FLOAT")
        self.rejects("overflow", '[{"k":1,"v":3.4028235e38}]', JSON)
        self.loads("1,3.4028235e38\n")

    def test_json_true_is_no_integer(self):
        self.table("INT")
        self.rejects("Numeric type is required", '[{"k":1,"v":true}]', JSON)

    def test_json_values_into_varchar(self):
        self.loads('[{"k":1,"v":true},{"k":2,"v":1.50},{"k":3,"v":{ "a": [1, 2] }}]', JSON)
        self.assertEqual(self.values(), ["1", "1.50", '{"a":[1,2]}'])

    def test_csv_has_no_struct(self):
        self.table("STRUCT<a INT>")
        self.fails("Unsupported CSV type", "1,\\N\n")

    def test_csv_array_is_not_json(self):
        self.table("ARRAY<VARCHAR(4)>")
        self.rejects("out of range", '1\t["a", "b"]\n', column_separator=None)


class Framing(Case):
    def test_skip_header_and_trim_space(self):
        self.loads("k,v\n 1 , a \n", skip_header=1, trim_space="true")
        self.assertEqual(self.rows(), [[1, "a"]])

    def test_long_delimiters(self):
        self.loads("1||a\r\n2||b\r\n", column_separator="||", row_delimiter="\\x0D0A")
        self.assertEqual(self.values(), ["a", "b"])
        self.fails("invalid hex format", row_delimiter="\\x0D\\x0A")

    def test_fatal_json(self):
        for words, body in (
            ("illegal json started with", '\ufeff[{"k":1}]'),
            ("Failed to parse json", '[{"k":1}'),
            ("Failed to iterate json array", '[{"k":1},]'),
            ("UNESCAPED_CHARS", '[{"k":1,"v":"\n"}]'),
            ("UTF8_ERROR", b'[{"k":1,"v":"\xff"}]'),
        ):
            with self.subTest(body):
                self.fails(words, body, JSON, max_filter_ratio=1)
        self.fails("The value is array type", '[{"k":1}]', JSON, strip_outer_array=None)

    def test_broken_value_rejects_only_its_row(self):
        body = r'[{"k":1,"v":NaN},{"k":2,"v":"\ud800"},{"k":3}]'
        result = self.loads(body, JSON, LAX, max_filter_ratio=1)
        self.assertEqual((result["NumberFilteredRows"], self.rows()), (1, [[2, None], [3, None]]))

    def test_second_array_is_not_read(self):
        self.loads('[{"k":1}][{"k":2}]', JSON)
        self.assertEqual(self.values("k"), [1])

    def test_first_of_a_repeated_key_wins(self):
        self.loads('[{"k":1,"v":"a","v":"b"}]', JSON)
        self.assertEqual(self.values(), ["a"])

    def test_jsonpaths_and_json_root(self):
        body = '{"rows":[{"id":1,"in":{"x":["a"]}},{"id":2}]}'
        self.loads(body, JSON, json_root="$.rows", jsonpaths='["$.id","$.in.x[0]"]')
        self.assertEqual(self.rows(), [[1, "a"], [2, None]])

    def test_compact_rows_read_like_spaced_ones(self):
        """Long runs of compact rows take a shortcut, which must change nothing."""
        padding = "x" * 500
        plain = f'{{"k":1,"v":"a","v":"b","pad":"{padding}"}}'
        values = ("-0", "1.50", "01", "NaN", "true", '"},{"', r'"\ud800"', r'"\q"', "[1]", "null")
        odd = [plain.replace('"a"', value) for value in (*values, '"far too long for v"')]
        odd += ['{"v":"c","k":2}', "{}"]
        rows = [row for each in odd for row in (*[plain] * 300, each)]
        outcomes = []
        for comma in (",", ", "):
            self.table("VARCHAR(16)")
            result = self.loads(f"[{comma.join(rows)}]", JSON, max_filter_ratio=1)
            outcomes.append((self.select("SELECT * FROM t"), self.error_log(result)))
        self.assertEqual(outcomes[0], outcomes[1])
        self.assertEqual(len(outcomes[0][0]), len(rows) - 6)


class ErrorLog(Case):
    def test_entries(self):
        self.table("DECIMAL(5,2)")
        self.assertEqual(
            self.rejects("", "1,2,3\n"),
            "Error: Target column count: 2 doesn't match source value column count: 3. "
            "Column separator: ',', Row delimiter: '\\n'. Row: 1,2,3\n",
        )
        self.rejects("column=k, value=3000000000\n", '[{"k":3000000000}]', JSON)
        self.rejects("column 'k'. Row: [NULL, 1.00]\n", "\\N,1\n")
        self.table("VARCHAR(3)")
        self.rejects("column=v, capacity=3", '[{"k":1,"v":"abcde"}]', JSON)
        self.rejects("String 'abcde'(length=5) is too long", "1,abcde\n", columns="k,t,v=t")

    def test_is_capped(self):
        result = self.fails("too many filtered rows", "x,a\n" * 80 + "\\N,a\n" * 20)
        self.assertEqual(result["NumberFilteredRows"], 100)
        self.assertEqual(self.error_log(result).count("Error: "), 51)

    def test_accompanies_success(self):
        self.fails("too many filtered rows", "1,a\nx,b\n", max_filter_ratio=0.49)
        self.assertIn("Row: x,b", self.error_log(self.loads("1,a\nx,b\n", max_filter_ratio=0.5)))
        self.assertNotIn("ErrorURL", self.loads())

    def test_missing_file_is_200(self):
        self.assertEqual(self.get("/api/_load_error_log?file=none", "be1").status, 200)
