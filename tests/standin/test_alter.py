"""A table that changes under a client."""

from .case import JSON, PRIMARY, SCHEMA, SCHEMA_V2
from .client import basic
from .txn_case import TransactionCase

RANGES = 'PARTITION BY RANGE (k) (PARTITION a VALUES LESS THAN ("5"))'


class Alter(TransactionCase):
    def alter(self, change):
        self.control("/sql", f"ALTER TABLE d.t {change}")

    def refuses(self, words, change):
        reply = self.try_control("/sql", f"ALTER TABLE d.t {change}")
        self.assertIn(words, reply.json.get("error", "accepted"), change)

    def names(self):
        return [column["name"] for column in self.get(SCHEMA).json["properties"]]

    def test_add_in_the_middle(self):
        self.table("VARCHAR(9)", "DUPLICATE KEY (k)")
        self.loads()
        self.alter('ADD COLUMN w INT DEFAULT "3" AFTER k')
        self.assertEqual(self.names(), ["k", "w", "v"])
        self.rejects("Target column count: 3")
        self.loads("2,b\n", columns="k,v")
        self.assertEqual(self.rows(), [[1, 3, "a"], [2, 3, "b"]])
        self.refuses("value should be after key", "ADD COLUMN x INT FIRST")
        self.alter("ADD COLUMN (x INT, y INT)")
        self.assertEqual(self.names(), ["k", "w", "v", "x", "y"])

    def test_old_names_are_dropped_in_silence(self):
        self.alter("ADD COLUMN w INT, RENAME COLUMN v TO x")
        self.loads('[{"k":1,"v":"a","w":2}]', JSON, columns="k,v,w")
        self.alter("DROP COLUMN w")
        self.loads("2,b,3\n", columns="k,x,w")
        self.assertEqual(self.rows(), [[1, None], [2, "b"]])
        self.refuses("Duplicate column", "RENAME COLUMN x TO k")

    def test_column_ids_are_not_reused(self):
        self.alter("ADD COLUMN w INT, DROP COLUMN w, ADD COLUMN w INT")
        columns = self.get(SCHEMA_V2).json["result"]["columns"]
        self.assertEqual([column["uniqueId"] for column in columns], [0, 1, 3])

    def test_modify(self):
        self.define("k INT, v TINYINT NOT NULL, w VARCHAR(3)", PRIMARY)
        self.loads("1,2,x\n")
        self.rejects("out of range", "2,300,7\n")
        self.alter("MODIFY COLUMN v INT NOT NULL")
        self.loads("2,300,7\n")
        self.alter("MODIFY COLUMN w INT, MODIFY COLUMN v VARCHAR(11) AFTER w")
        self.assertEqual(self.rows(), [[1, None, "2"], [2, 7, "300"]])

    def test_refused_modifications(self):
        self.define("k INT, v VARCHAR(9), n INT, d DECIMAL(9,2)", PRIMARY)
        self.loads("1,a,1000,1\n")
        for words, definition in (
            ("key column", "k BIGINT"),
            ("Cannot shorten", "v VARCHAR(8)"),
            ("non-nullable", "v VARCHAR(9) NOT NULL"),
            ("default value", 'n INT DEFAULT "1"'),
            ("Can not change int", "n TINYINT"),
            ("Can not change decimal", "d DECIMAL(9,3)"),
            ("do not fit", "n VARCHAR(3)"),
            ("after key", "n BIGINT FIRST"),
            ("Unknown column", "z INT"),
        ):
            self.refuses(words, f"MODIFY COLUMN {definition}")
        self.assertEqual(self.rows(), [[1, "a", 1000, "1.00"]])

    def test_a_modification_can_be_kept_under_way(self):
        def fields():
            return [row["Field"] for row in self.sql("DESC t ALL").json["data"]]

        self.table("INT")
        self.set(schema_change_ms=60000)
        self.alter("MODIFY COLUMN v BIGINT")
        self.loads("1,2\n")
        self.assertEqual(fields(), ["k", "v", "", "k", "__starrocks_shadow_v"])
        self.assertIn(
            "in progress", self.try_control("/sql", "ALTER TABLE d.t RENAME u").json["error"]
        )
        self.set(schema_change_ms=0)
        self.assertEqual((fields(), self.rows()), (["k", "v"], [[1, 2]]))

    def test_loads_under_way_are_fitted(self):
        for clauses in ("DUPLICATE KEY (k)", PRIMARY):
            self.define("k INT, v INT, w INT, x INT", clauses)
            self.prepared(label=clauses[0], body="1,2,3,4\n")
            self.alter("DROP COLUMN w, RENAME COLUMN x TO y")
            self.alter('ADD COLUMN w INT DEFAULT "9" AFTER k')
            self.alter("MODIFY COLUMN v VARCHAR(11)")
            self.does("commit", label=clauses[0])
            self.assertEqual(self.rows(), [[1, 9, "2", 4]])

    def test_add_partition(self):
        self.table("VARCHAR(9)", RANGES)
        self.steps("begin", "load", body="7,a\n")
        self.alter('ADD PARTITION c VALUES [("9"), ("12"))')
        self.alter('ADD PARTITION b VALUES LESS THAN ("9")')
        self.loads("7,a\n11,b\n")
        self.answers("INTERNAL_ERROR", "too many filtered rows", "prepare")
        self.refuses("intersected", 'ADD PARTITION d VALUES [("11"), ("20"))')
        self.refuses("Duplicate partition", 'ADD PARTITION b VALUES LESS THAN ("20")')
        self.alter('ADD PARTITION IF NOT EXISTS b VALUES LESS THAN ("20")')
        self.rejects("out of partition ranges", "12,a\n")

    def test_swap(self):
        self.control("/sql", "CREATE TABLE d.u (n INT); CREATE USER w; GRANT INSERT ON d.t TO w")
        self.prepared()
        self.alter("SWAP WITH u")
        self.does("commit")
        self.loads("5\n")
        self.assertEqual(self.select("SELECT n FROM t"), [[5]])
        self.assertEqual(self.select("SELECT * FROM u"), [[1, "a"]])
        self.assertEqual(self.put("5\n", Authorization=basic("w:")).status, 401)
        self.refuses("Unknown table", "SWAP WITH z")

    def test_rename(self):
        self.loads()
        self.alter("RENAME u")
        self.fails("unknown table")
        self.assertEqual(self.select("SELECT * FROM u"), [[1, "a"]])
