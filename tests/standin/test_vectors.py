"""Bodies and what StarRocks makes of them: read from its source, and not recorded.

The table is (k INT NOT NULL, v VARCHAR(16)) unless a test gives v another type. Each docstring
states the server's rule and names the source file that holds it.
"""

from .case import JSON, LAX, PRIMARY, Case

QUOTE = {"enclose": '"'}
ESCAPE = {"escape": "\\"}


class VectorCase(Case):
    def put(self, body, *groups, **headers):
        return super().put(body, {"columns": "k,v"}, *groups, **headers)

    def stores(self, values, body, *groups, shown="v", **headers):
        result = self.loads(body, *groups, **headers)
        self.assertEqual(self.values(shown), values)
        return result

    def is_bad_value(self, words, body, *groups):
        """Strict mode rejects the row; otherwise the value becomes NULL."""
        self.rejects(words, body, *groups)
        self.stores([None], body, *groups, LAX)


class CsvVectors(VectorCase):
    def test_01_empty_line_and_field(self):
        """csv_scanner.cpp skips empty lines uncounted, and needs no last delimiter."""
        self.assertEqual(self.stores(["a", ""], "1,a\n\n2,")["NumberTotalRows"], 2)

    def test_02_null(self):
        """nullable_converter.cpp takes backslash-N for NULL, and nothing else."""
        self.stores([None, "NULL"], "1,\\N\n2,NULL\n")

    def test_03_trailing_separator(self):
        """csv_reader.cpp starts a field at every separator."""
        self.rejects("source value column count: 3", "1,a,\n")

    def test_04_carriage_return(self):
        """csv_reader.cpp gives CR no meaning."""
        self.stores(["a\r"], "1,a\r\n")

    def test_05_simple_path_keeps_every_byte(self):
        """Without enclose and escape, csv_reader.cpp only splits."""
        self.stores(['"a\\b"\0'], '1,"a\\b"\0\n')

    def test_06_invalid_utf8(self):
        """csv_scanner.cpp checks the raw row in either strict setting."""
        self.rejects("Invalid UTF-8 row", b"1,\xff\n", LAX)

    def test_07_byte_order_mark(self):
        """csv_scanner.cpp leaves a BOM in the first field."""
        self.rejects("(name = k, pos = 0) is out of range", b"\xef\xbb\xbf1,a\n")

    def test_08_hex_delimiters(self):
        """Delimiter.java decodes a hex spelling."""
        self.stores(["a,\nb"], "1\x01a,\nb\x02", column_separator="\\x01", row_delimiter="\\x02")

    def test_09_lone_empty_field_vanishes(self):
        """To csv_scanner.cpp, that row is an empty line."""
        self.define("v VARCHAR(16)")
        self.loads("a\n\n", columns="v")
        self.assertEqual(self.select("SELECT v FROM t"), [["a"]])

    def test_10_lone_empty_field_in_quotes(self):
        """Quotes keep csv_reader.cpp from seeing an empty line."""
        self.define("v VARCHAR(16)")
        self.loads('a\n""\n', QUOTE, ESCAPE, columns="v")
        self.assertEqual(self.select("SELECT v FROM t"), [["a"], [""]])

    def test_11_quoted_field(self):
        """In csv_reader.cpp, quotes protect delimiters, and a doubled quote is one."""
        self.stores(['a,"b"\nc'], '1,"a,""b""\nc"\n', QUOTE)

    def test_12_quoted_null(self):
        """nullable_converter.cpp is not told that a field was quoted."""
        self.stores([None], '1,"\\N"\n', QUOTE)

    def test_13_stray_quote_and_nul(self):
        """csv_reader.cpp drops a quote in mid-field, and an unset escape is NUL."""
        self.stores(["ab", "ab"], '1,a"b\n2,a\0b\n', QUOTE)

    def test_14_null_under_escape(self):
        """csv_reader.cpp removes escapes before NULL is looked for."""
        self.stores(["N", None], "1,\\N\n2,\\\\N\n", QUOTE, ESCAPE)

    def test_15_escaped_marks(self):
        """In csv_reader.cpp an escaped mark is data, as is NUL once both headers are set."""
        self.stores(['a,b\n"\\\0'], '1,a\\,b\\\n\\"\\\\\0\n', QUOTE, ESCAPE)

    def test_16_no_c_escapes(self):
        """csv_reader.cpp drops an escape before an ordinary byte."""
        self.stores(["anb"], "1,a\\nb\n", QUOTE, ESCAPE)

    def test_17_overflow(self):
        """numeric_converter.cpp refuses what does not fit."""
        self.table("TINYINT")
        self.is_bad_value("Value: 2000", "1,2000\n")

    def test_18_fraction_into_integer(self):
        """numeric_converter.cpp tries again as a double, and truncates."""
        self.table("INT")
        self.stores([1], "1,1.9\n")

    def test_19_length_in_bytes(self):
        """string_converter.cpp counts bytes, and never truncates."""
        self.table("VARCHAR(3)")
        self.is_bad_value("Value length: 4", "1,éé\n")

    def test_20_decimal_rounding(self):
        """string_parser.hpp rounds half away from zero."""
        self.table("DECIMAL(5,2)")
        self.stores(["1.01"], "1,1.005\n")

    def test_21_zone_suffix(self):
        """time_types.cpp stops reading after the seconds."""
        self.table("DATETIME")
        self.stores(["2024-01-02 03:04:05"], "1,2024-01-02 03:04:05+08:00\n", timezone="UTC")

    def test_22_varbinary(self):
        """varbinary_converter.cpp decodes base64, even of text that was meant as hex."""
        self.table("VARBINARY")
        self.stores(["ABAB", "69B69B"], "1,q6s=\n2,abab\n", shown="hex(v)")

    def test_23_array(self):
        """array_reader.cpp doubles quotes and knows no backslashes."""
        self.table("ARRAY<VARCHAR(16)>")
        self.stores([['a"b', None, "\\n"]], '1\t["a""b",null,"\\n"]\n', column_separator=None)

    def test_24_null_in_not_null(self):
        """tablet_sink.cpp checks this in either strict setting."""
        self.rejects("NULL value in non-nullable column 'k'", "\\N,a\n", LAX)

    def test_37_delete_is_checked_like_any_row(self):
        """tablet_sink.cpp does not look at __op."""
        self.table("VARCHAR(16) NOT NULL", PRIMARY)
        self.rejects("non-nullable column 'v'", "1,\\N,1\n", columns="k,v,__op")


class JsonVectors(VectorCase):
    def put(self, body, *groups, **headers):
        return super().put(body, JSON, *groups, **headers)

    def test_25_escapes(self):
        """binary_column.cpp stores the decoded string; backslash-N is only text."""
        self.stores(["\\N", "\x0b"], r'[{"k":1,"v":"\\N"},{"k":2,"v":"\u000b"}]')

    def test_26_key_in_another_case(self):
        """json_scanner.cpp matches keys exactly, and a missing key is NULL, not the DEFAULT."""
        self.table("VARCHAR(16) DEFAULT 'd'")
        self.stores([None], '[{"k":1,"V":"a"}]')

    def test_27_misspelt_column(self):
        """Load.java takes an unknown name for a temporary field."""
        self.table("VARCHAR(16) DEFAULT 'd'")
        self.stores(["d"], '[{"k":1,"vv":"a"}]', columns="k,vv")

    def test_28_row_that_is_no_object(self):
        """json_parser.cpp fails the load at any filter ratio."""
        self.fails("Failed to iterate json array", '[{"k":1},5]', max_filter_ratio=1)
        self.assertEqual(self.rows(), [])

    def test_29_newline_delimited(self):
        """json_parser.cpp takes it only with strip_outer_array off."""
        self.fails("should be array type", '{"k":1}\n{"k":2}')
        self.stores([None, None], '{"k":1}\n{"k":2}', strip_outer_array=None)

    def test_30_decimal_keeps_digits(self):
        """json_utils.cpp reads a DECIMAL as the token's text."""
        self.table("DECIMAL(38,2)")
        self.stores(["12345678901234567890.12"], '[{"k":1,"v":12345678901234567890.12}]')

    def test_31_decimal_overflow(self):
        """The cast uses the storage type's width, so it is tablet_sink.cpp that objects."""
        self.table("DECIMAL(5,2)")
        self.rejects("Decimal '1000.00' is out of range", '[{"k":1,"v":"1000.00"}]', LAX)

    def test_32_bigint_overflow(self):
        """numeric_column.cpp refuses what does not fit."""
        self.table("BIGINT")
        self.is_bad_value("Value is overflow", '[{"k":1,"v":9223372036854775808}]')

    def test_33_special_doubles(self):
        """numeric_column.cpp keeps the sign of -0.0, and parses strings."""
        self.table("DOUBLE")
        body = '[{"k":1,"v":-0.0},{"k":2,"v":"inf"}]'
        self.stores(["-0", "inf"], body, shown="CAST(v AS VARCHAR)")

    def test_34_impossible_date(self):
        """In strict mode, file_scanner.cpp notices that a cast made a NULL."""
        self.table("DATE")
        self.is_bad_value("Value ''2023-02-29'' is out of range", '[{"k":1,"v":"2023-02-29"}]')

    def test_35_string_into_json(self):
        """json_value_converter.cpp does not parse a string."""
        self.table("JSON")
        self.stores(["{}", {}], '[{"k":1,"v":"{}"},{"k":2,"v":{}}]')

    def test_36_last_change_wins(self):
        """Load.java adds __op by itself, and memtable.cpp sorts stably."""
        self.table("VARCHAR(16)", PRIMARY)
        self.loads('[{"k":1,"v":"a"},{"k":1,"v":"b"},{"k":2},{"k":2,"__op":1}]')
        self.assertEqual(self.rows(), [[1, "b"]])

    def test_38_merge_condition(self):
        """test_stream_load_with_merge_condition: a skipped row is still a success."""
        self.table("INT", PRIMARY)
        self.loads('[{"k":1,"v":5}]')
        self.stores([5], '[{"k":1,"v":4}]', merge_condition="v")
