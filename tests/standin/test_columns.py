"""The columns and where headers."""

import json
import re
import uuid
from datetime import datetime, timedelta, timezone

from .case import JSON, PRIMARY, Case


class Mappings(Case):
    def in_both_formats(self, definition, columns, texts, shown, clauses=""):
        """Load (k, text) rows, and return what each format stored."""
        field = re.findall(r"\w+", columns)[1]
        rows = [{"k": k, field: text} for k, text in enumerate(texts)]
        lines = "".join(f"{k},{text}\n" for k, text in enumerate(texts)).replace("None", "\\N")
        stored = []
        for body, headers in ((lines, {}), (json.dumps(rows), JSON)):
            self.define(f"k INT NOT NULL, {definition}", clauses)
            self.loads(body, headers, columns=columns)
            stored.append(self.values(shown))
        return stored

    def test_binary_from_its_own_name(self):
        columns, texts = "`k`,`b`,`b`=to_binary(`b`,'hex')", ["00ff", "", None, "zz"]
        # The hex text is longer than the column, so it cannot have been read as that type.
        stored = self.in_both_formats("b VARBINARY(2)", columns, texts, "hex(b)")
        self.assertEqual(stored, [["00FF", "", None, ""]] * 2)

    def test_time_on_request(self):
        texts = ["DEFAULT", "2024-01-02 03:04:05.000006", None]
        for call in ("now()", "now(6)", "current_timestamp()", "current_timestamp(3)"):
            columns = f"`k`,`ts`,`ts`=if(`ts`='DEFAULT',{call},`ts`)"
            for made, *rest in self.in_both_formats("ts DATETIME", columns, texts, "ts"):
                self.assert_is_now(made, 8)
                self.assertEqual(rest, texts[1:])

    def test_uuid_on_request(self):
        columns, texts = "`k`,`u`,`u`=if(`u`='DEFAULT',uuid(),`u`)", ["DEFAULT", "DEFAULT", "x"]
        for first, second, given in self.in_both_formats("u VARCHAR(36)", columns, texts, "u"):
            self.assertNotEqual(uuid.UUID(first), uuid.UUID(second))
            self.assertEqual(given, "x")

    def test_bitmap(self):
        for columns in ("`k`,`u`,`bm`=to_bitmap(`u`)", "`k`,`bm`,`bm`=to_bitmap(`bm`)"):
            for definition, clauses in (("bm BITMAP", PRIMARY), ("bm BITMAP BITMAP_UNION", "")):
                texts, shown = [7, str(2**64 - 1)], "bitmap_to_string(bm)"
                stored = self.in_both_formats(definition, columns, texts, shown, clauses)
                self.assertEqual(stored, [["7", str(2**64 - 1)]] * 2)

    def test_hll(self):
        columns, shown = "`k`,`h`,`h`=hll_hash(`h`)", "hll_cardinality(h)"
        stored = self.in_both_formats("h HLL HLL_UNION", columns, ["a", 5, None], shown)
        self.assertEqual(stored, [[1, 1, 0]] * 2)

    def test_mappings_alone_keep_the_tables_fields(self):
        self.define("k INT, h HLL HLL_UNION")
        self.loads("1,a\n", columns="`h`=hll_hash(`h`)")
        self.loads('[{"k":1,"h":"b"}]', JSON, columns="`h`=hll_hash(`h`)")
        self.assertEqual(self.values("hll_cardinality(h)"), [2])

    def test_sketches_need_an_expression_even_when_left_out(self):
        for kind, words in (("HLL HLL_UNION", "hll_hash"), ("BITMAP BITMAP_UNION", "is BITMAP")):
            self.table(kind)
            self.fails("", columns="k,v")
            self.fails(words, "1\n", columns="k")

    def assert_is_now(self, text, hours):
        moment = datetime.fromisoformat(text).replace(tzinfo=timezone(timedelta(hours=hours)))
        self.assertLess(abs(datetime.now(timezone.utc) - moment), timedelta(minutes=1))

    def test_functions_follow_the_header_and_defaults_the_server(self):
        self.set(time_zone="-03:00")
        self.define("k INT, v DATETIME, w DATETIME DEFAULT CURRENT_TIMESTAMP")
        self.loads("1\n", columns="k,v=now()", timezone="+05:00")
        self.loads("2\n", columns="k,v=now()")
        self.assert_is_now(self.values()[0], 5)
        self.assert_is_now(self.values()[1], 8)
        for text in (*self.values("w"), *self.values("now()")):
            self.assert_is_now(text, -3)

    def test_refused_headers(self):
        self.define("k INT NOT NULL, v INT, g INT AS k + 1")
        for words, columns in (
            ("generated column: g can not be specified", "k,v,g"),
            ("generated column: g can not be specified", "k,g=1"),
            ("can not ref generated column: g", "k,v=g"),
            ("Duplicate column: K", "k,K"),
            ("Mapping column is not in table", "k,x=1"),
            ("Referenced column 'x'", "k,v=x"),
            ("Column has no default value. column: k", "v"),
            ("No matching function", "k,v=nothing(k)"),
            ("syntax error", "k,order"),
        ):
            with self.subTest(columns):
                self.assertEqual(self.fails(words, columns=columns)["LoadBytes"], 0)

    def test_backticked_names(self):
        self.define("k INT, `order` INT, `a, b` INT, `名前` INT")
        body = '[{"K":1,"order":2,"a, b":3,"名前":4}]'
        self.loads(body, JSON, columns="`K`,`order`,`a, b`,`名前`")
        self.assertEqual(self.rows(), [[1, 2, 3, 4]])

    def test_expression_that_makes_invalid_utf8(self):
        self.fails("does not model", "1,ff\n", columns="k,t,v=unhex(t)")

    def test_where(self):
        result = self.loads("1,a\n2,b\n", where="k > 1")
        self.assertEqual((result["NumberUnselectedRows"], self.rows()), (1, [[2, "b"]]))
