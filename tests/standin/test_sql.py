"""Queries over HTTP."""

import json

from .case import JSON, PRIMARY, SQL, Case
from .client import basic, request


class Queries(Case):
    def test_shape(self):
        self.loads("1,a\n2,b\n")
        lines = list(map(json.loads, self.sql("SELECT k AS n FROM d.t;").body.splitlines()))
        keys = [key for line in lines for key in line]
        self.assertEqual(keys, ["connectionId", "meta", "data", "data", "statistics"])
        self.assertEqual(lines[1]["meta"], [{"name": "n", "type": "int(11)"}])

    def test_clauses(self):
        self.loads("1,a\n2,a\n3,b\n4,c\n5,c\n6,\\N\n")
        for query, rows in (
            ("DISTINCT v FROM t ORDER BY v DESC LIMIT 2", [["c"], ["b"]]),
            ("k FROM t WHERE v IS NULL OR k < 2 ORDER BY 1", [[1], [6]]),
            ("v, sum(k) FROM t GROUP BY v HAVING count(*) > 1 ORDER BY v", [["a", 3], ["c", 9]]),
            ("count(v), count(DISTINCT v), min(k), max(v), avg(k) FROM t", [[5, 3, 1, "c", 3.5]]),
            ("count(*), sum(k) FROM t WHERE k > 9", [[0, None]]),
        ):
            with self.subTest(query):
                self.assertEqual(self.select(f"SELECT {query}"), rows)

    def test_sketches(self):
        self.define("k INT, b BITMAP, h HLL", PRIMARY)
        self.loads("1,5\n2,5\n3,6\n", columns="k,x,b=to_bitmap(x),h=hll_hash(x)")
        query = "SELECT bitmap_union_count(b), hll_union_agg(h), bitmap_to_string(bitmap_union(b))"
        self.assertEqual(self.select(f"{query} FROM t"), [[2, 2, "5,6"]])
        self.assertEqual(self.rows()[0], [1, None, None])

    def test_expressions(self):
        for expression, value in (
            ("1 + 2 * -3", -5),
            ("-7 DIV 2", -3),
            ("-7 % 2", -1),
            ("1 / 0", None),
            ("1.5 * 1.5", "2.25"),
            ("NULL AND FALSE", 0),
            ("NOT 1 = 2", 1),
            ("2 IN (1, 2)", 1),
            ("2 NOT BETWEEN 1 AND 3", 0),
            ("'abc' LIKE 'a_%'", 1),
            ("CASE 2 WHEN 1 THEN 'a' ELSE 'b' END", "b"),
            ("CAST('x' AS INT)", None),
            ("ifnull(nullif(1, 1), 2)", 2),
            ("coalesce(NULL, concat('a', 1))", "a1"),
            ("upper(substr(trim(' abc '), 2))", "BC"),
            ("length('é') + char_length('é')", 3),
            ("year('2024-01-02')", 2024),
            ("parse_json('[1]')", [1]),
        ):
            with self.subTest(expression):
                self.assertEqual(self.select(f"SELECT {expression}"), [[value]])

    def test_nan_needs_a_cast(self):
        self.table("DOUBLE")
        self.loads('[{"k":1,"v":"nan"}]', JSON)
        self.assertEqual(self.sql("SELECT v FROM t").status, 500)
        self.assertEqual(self.values("CAST(v AS VARCHAR)"), ["nan"])

    def test_refusals(self):
        for status, query in (
            (500, "CREATE TABLE u (k INT)"),
            (500, "TRUNCATE TABLE t"),
            (400, "SELECT 1; SELECT 2"),
            (400, ""),
            (500, "SELECT x FROM t"),
            (500, "SELECT nothing(k) FROM t"),
        ):
            with self.subTest(query):
                self.assertEqual(self.sql(query).status, status)
        self.assertEqual(request(self.at["fe1"], "POST", SQL, "{").status, 400)

    def test_needs_a_login_and_select(self):
        self.control("/sql", "CREATE USER u; GRANT INSERT ON d.t TO u")
        self.assertEqual(self.sql("SELECT 1", Authorization=None).status, 401)
        reply = self.sql("SELECT k FROM t", Authorization=basic("u:"))
        self.assertIn("Access denied", reply.json["message"])
