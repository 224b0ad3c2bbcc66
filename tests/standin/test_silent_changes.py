"""Values that the server changes while it answers Success, in strict mode too."""

import struct

from .case import JSON, Case


class SilentChanges(Case):
    def from_csv(self, kind, text, **headers):
        self.table(kind)
        self.loads(f"1\t{text}\n", column_separator=None, **headers)
        return self.values()[0]

    def from_json(self, kind, text, **headers):
        self.table(kind)
        self.loads(f'[{{"k":1,"v":{text}}}]', JSON, **headers)
        return self.values()[0]

    def changes(self, kind, text, stored, quoted=False):
        self.assertEqual(self.from_csv(kind, text), stored)
        self.assertEqual(self.from_json(kind, f'"{text}"' if quoted else text), stored)

    def test_fraction_into_integer(self):
        self.changes("INT", "1.9", 1)
        self.changes("BIGINT", "-1.9", -1)

    def test_any_number_into_boolean(self):
        self.changes("BOOLEAN", "7", 1)

    def test_decimal_places_round_away_from_zero(self):
        self.changes("DECIMAL(9,2)", "-1.005", "-1.01")

    def test_decimal_places_past_the_parse_precision_are_cut(self):
        self.assertEqual(self.from_csv("DECIMAL(5,2)", "123.459"), "123.45")
        self.changes("DECIMAL(18,2)", "1234567890123456.789", "1234567890123456.78")

    def test_double_into_float(self):
        self.changes("FLOAT", "0.1", struct.unpack("f", struct.pack("f", 0.1))[0])
        self.changes("FLOAT", "16777217", 16777216)

    def test_seventh_fraction_digit(self):
        self.changes("DATETIME", "2024-01-02 03:04:05.1234569", "2024-01-02 03:04:05.123456", True)

    def test_time_of_day_into_date(self):
        self.changes("DATE", "2024-01-02 23:59:59", "2024-01-02", True)

    def test_zone_suffix(self):
        for zone in ("Z", "+08:00", "-05:00"):
            self.changes("DATETIME", f"2024-01-02T03:04:05{zone}", "2024-01-02 03:04:05", True)

    def test_two_digit_year(self):
        self.changes("DATE", "70-01-02", "1970-01-02", True)
        self.changes("DATE", "69-01-02", "2069-01-02", True)

    def test_trailing_nul_in_char(self):
        self.assertEqual(self.from_csv("CHAR(4)", "a\0"), "a")
        self.assertEqual(self.from_json("CHAR(4)", r'"a\u0000"'), "a")

    def test_numbers_and_key_order_inside_json(self):
        text = '{"b":  18446744073709551617, "a":0.10000000000000000001}'
        self.changes("JSON", text, {"a": 0.1, "b": 18446744073709552000})
        self.assertEqual(list(self.values()[0]), ["a", "b"])

    def test_bad_array_element(self):
        self.assertEqual(self.from_json("ARRAY<INT>", '[1,"x"]'), [1, None])
        for kind in ("DECIMAL(9,2)", "DATE", "LARGEINT"):
            self.assertEqual(self.from_json(f"ARRAY<{kind}>", '["x"]'), [None])

    def test_bad_map_entry_and_repeated_key(self):
        stored = self.from_json("MAP<VARCHAR(4),INT>", '{"a":"x","b":1,"b":2}')
        self.assertEqual(stored, {"a": None, "b": 2})

    def test_bad_struct_field(self):
        stored = self.from_json("STRUCT<a INT, b INT, c INT>", '{"a":"x","b":1,"C":2}')
        self.assertEqual(stored, {"a": None, "b": 1, "c": None})

    def test_expression_that_yields_null(self):
        self.assertIsNone(self.from_csv("INT", "x", columns="k,t,v=t"))
        self.assertIsNone(self.from_json("INT", '"x"', columns="k,v,v=cast(v as int)"))

    def test_csv_column_that_an_expression_refers_to(self):
        self.define("k INT, v INT, w VARCHAR(8)")
        self.loads("1,x\n", columns="k,v,w=v")
        self.assertEqual(self.rows(), [[1, None, "x"]])
        self.rejects("Value ''x'' is out of range", '[{"k":1,"v":"x"}]', JSON, columns="k,v,w=v")

    def test_csv_column_that_a_generated_column_refers_to(self):
        self.define("k INT, v DOUBLE, w DOUBLE AS v * 2")
        self.loads("1,x\n2,nan\n3,inf\n4,1.5\n")
        self.assertEqual(self.values(), [None, None, None, 1.5])
        self.rejects("Value ''x'' is out of range", '[{"k":1,"v":"x"}]', JSON)
