"""The four ways to read a table's columns."""

from .case import PRIMARY, SCHEMA, SCHEMA_V2, Case
from .client import basic


class Schema(Case):
    def setUp(self):
        super().setUp()
        self.define(
            'k BIGINT AUTO_INCREMENT COMMENT "id", d DECIMAL(9,2) NOT NULL DEFAULT "1.5", '
            "s VARCHAR(7), t DATETIME DEFAULT CURRENT_TIMESTAMP, "
            "n MAP<INT,ARRAY<STRUCT<a DATE>>>, g BIGINT AS k + 1",
            PRIMARY,
        )

    def test_first_endpoint(self):
        reply = self.get(SCHEMA).json
        self.assertEqual(reply["status"], 200)
        self.assertEqual(
            reply["properties"][:3],
            [
                {"name": "k", "type": "BIGINT", "comment": "id"},
                {"name": "d", "type": "DECIMAL64", "comment": "", "precision": "9", "scale": "2"},
                {"name": "s", "type": "VARCHAR", "comment": ""},
            ],
        )

    def test_second_endpoint(self):
        reply = self.get(SCHEMA_V2).json
        self.assertEqual((reply["code"], reply["result"]["keysType"]), ("0", "PRIMARY_KEYS"))
        k, d, s, t, n, g = reply["result"]["columns"]
        self.assertEqual((k["isKey"], k["isAllowNull"], k["isAutoIncrement"]), (True, False, True))
        self.assertEqual((d["type"]["precision"], d["type"]["scale"]), (9, 2))
        self.assertEqual((d["defaultValue"], t["defaultExpr"]), ("1.5", "current_timestamp()"))
        self.assertEqual(s["type"]["columnSize"], 7)
        self.assertEqual(n["type"]["valueType"]["itemType"]["fields"][0]["name"], "a")
        # Nothing marks a generated column.
        self.assertEqual(g.keys(), s.keys())

    def test_missing_table_or_database(self):
        for old, new in (("/t/", "/u/"), ("/d/", "/e/")):
            first, second = (self.get(path.replace(old, new)) for path in (SCHEMA, SCHEMA_V2))
            self.assertEqual((first.status, first.json["status"]), (404, 404))
            self.assertEqual((second.status, second.json["code"]), (404, "404"))

    def test_needs_select(self):
        self.control("/sql", "CREATE USER u; GRANT INSERT ON d.t TO u")
        for path, status in ((SCHEMA, 401), (SCHEMA_V2, 500)):
            self.assertEqual(self.get(path, Authorization=basic("u:")).status, status)

    def test_information_schema(self):
        rows = self.select(
            "SELECT column_name, is_nullable, column_default, generation_expression "
            "FROM information_schema.columns WHERE table_schema = 'd' AND table_name = 't' "
            "ORDER BY ordinal_position"
        )
        self.assertEqual(rows[1], ["d", "NO", "1.5", None])
        self.assertEqual(rows[5], ["g", "YES", None, "k + 1"])

    def test_desc(self):
        row = self.sql("DESC t").json["data"][2]
        self.assertEqual((row["Field"], row["Type"], row["Null"]), ("s", "varchar(7)", "YES"))
