"""How the error log prints rejected rows, and what the counts say."""

from .case import JSON, LAX, PRIMARY, Case

COUNTS = ("NumberTotalRows", "NumberLoadedRows", "NumberFilteredRows")
IDS = "k INT, id BIGINT AUTO_INCREMENT"


class ErrorLog(Case):
    def log(self, *arguments, **headers):
        return self.rejects("", *arguments, **headers)

    def shown(self, *arguments, **headers):
        lines = self.log(*arguments, **headers).splitlines()
        return [line.partition(". Row: ")[2] for line in lines if ". Row: " in line]

    def test_csv_reader_keeps_row_order(self):
        self.assertEqual(self.shown("x,a\n1\n2,b\ny,c\n"), ["x,a", "1", "y,c"])

    def test_json_value_spans_lines(self):
        first, second, third = self.log('[{"k": "x"}]', JSON).splitlines()
        words = "Unable to cast string value to BIGINT. value=x, column=k"
        self.assertEqual(first, f"Error: Invalid argument: {words}")
        self.assertRegex(second, r"^be/src/\S+:\d+ ")
        self.assertTrue(third.endswith('). Row: {"k": "x"}'), third)

    def test_json_cast_shows_the_used_fields(self):
        self.table("DATE")
        self.assertEqual(
            self.log('[{"k":1,"z":2,"v":"x"}]', JSON, columns="v,z,k"),
            "Error: Value ''x'' is out of range. The type of 'v' is DATE. Row: ['x', 1]\n",
        )

    def test_converted_values(self):
        columns = "k INT, f DOUBLE, d DATE, s VARCHAR(9), a ARRAY<VARCHAR(1)>, m MAP<INT,BOOLEAN>"
        self.define(f"{columns}, r STRUCT<x INT>", PRIMARY)
        row = '{"f":1234567.5,"d":"2024-1-2","s":"it\'s","a":["x",null],"m":{"1":true},"r":{"x":2}}'
        self.assertEqual(
            self.shown(f"[{row}]", JSON),
            ["[NULL, 1.23457e+06, 2024-01-02, 'it's', ['x',NULL], {1:1}, {x:2}, 0]"],
        )

    def test_sink_goes_column_by_column(self):
        self.table("INT NOT NULL")
        body = "1,\\N\n\\N,2\n\\N,\\N\n"
        self.assertEqual(self.shown(body), ["[NULL, 2]", "[NULL, NULL]", "[1, NULL]"])
        self.set(old_error_log=True)
        result = self.fails("too many filtered rows", body)
        self.assertEqual((result["NumberFilteredRows"], self.error_log(result).count("\n")), (3, 4))

    def test_long_string_is_cut_by_bytes(self):
        mapping = {"columns": "k,x,v=x"}
        log = self.log(f"1,a{'é' * 60}\n", mapping)
        self.assertIn(f"String 'a{'é' * 49}\ufffd...'(length=121) is too long", log)
        self.set(old_error_log=True)
        self.assertEqual(self.shown(f"1,{'a' * 17}\n", mapping), [""])

    def test_only_the_last_homeless_row_of_a_chunk(self):
        self.table("INT", 'PARTITION BY RANGE (k) (PARTITION a VALUES LESS THAN ("0"))')
        body = "".join(f"{number},0\n" for number in range(5000))
        self.assertEqual(self.shown(body), ["[4095, 0]", "[4999, 0]"])
        self.assertEqual(self.load(body)["NumberFilteredRows"], 5000)

    def test_limits_of_the_stages(self):
        self.table("DATE")
        unread, uncast, null = '{"k":"x"}', '{"k":1,"v":"x"}', "{}"
        for rows, entries in (
            ([unread] * 60, 50),
            ([uncast] * 60, 50),
            ([null] * 60, 51),
            ([unread] * 60 + [uncast] * 60, 51),
        ):
            result = self.fails("too many filtered rows", f"[{','.join(rows)}]", JSON)
            self.assertEqual(result["NumberFilteredRows"], len(rows))
            self.assertEqual(self.error_log(result).count("Error: "), entries)

    def test_listed_auto_increment_takes_no_null(self):
        self.define(IDS, PRIMARY)
        self.set(null_id_spoils_chunk=False)
        body, both = "1,\\N\n2,5\n", {"columns": "k,id", "max_filter_ratio": 1}
        result = self.loads(body, both, LAX)
        self.assertIn("NULL value in auto increment column 'id'", self.error_log(result))
        self.assertEqual(self.rows(), [[2, 5]])
        self.set(old_error_log=True)
        self.assertEqual(self.load(body, both)["NumberFilteredRows"], 2)

    def test_a_load_that_breaks_off_has_no_counts(self):
        result = self.fails("Failed to iterate json array as object", '[{"k":1},5]', JSON)
        self.assertEqual([result[name] for name in COUNTS], [0, 0, 0])
        self.assertRegex(self.error_log(result), r"^Error: Data quality error: .* Row: 5\]\n$")
        self.set(version_limit=0)
        result = self.fails("too many versions", "1,a\nx,b\n")
        self.assertEqual([result[name] for name in COUNTS], [0, 0, 0])

    def test_missing_log(self):
        reply = self.get("/api/_load_error_log?file=x", "be1")
        self.assertRegex(reply.body, rb"^Unable to canonicalize .*: No such file or directory$")
