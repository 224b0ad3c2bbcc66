"""Table models, versions, and the statements of a SQL file."""

from datetime import date

from .case import JSON, PRIMARY, Case
from .client import basic


class Models(Case):
    def test_duplicate(self):
        self.loads('[{"k":1,"v":"a"},{"k":1,"v":"b","__op":1}]', JSON, columns="k,v,__op")
        self.assertEqual(self.values(), ["a", "b"])

    def test_unique(self):
        self.table("VARCHAR(4)", "UNIQUE KEY (k)")
        self.loads("1,a\n1,b\n")
        self.loads("2,c\n2,d\n")
        self.assertEqual(self.values(), ["b", "d"])

    def test_aggregate(self):
        self.define("k INT, s INT SUM, a INT MIN, b INT MAX, r INT REPLACE_IF_NOT_NULL")
        self.loads("1,1,1,1,1\n1,2,2,2,2\n")
        self.loads("1,3,3,3,\\N\n")
        self.assertEqual(self.rows(), [[1, 6, 1, 3, 2]])

    def test_defaults_ids_and_generated_columns(self):
        columns = 'k INT, id BIGINT AUTO_INCREMENT, v INT DEFAULT "7", g INT AS k * 2'
        self.define(columns, PRIMARY)
        self.loads("1\n2\n", columns="k")
        self.assertEqual(self.rows(), [[1, 1, 7, 2], [2, 2, 7, 4]])

    def test_range_partitions(self):
        ranges = 'PARTITION a VALUES LESS THAN ("5"), PARTITION b VALUES [("5"), ("9"))'
        self.table("CHAR(1)", f"PARTITION BY RANGE (k) ({ranges})")
        self.loads("1,a\n8,a\n")
        self.assertEqual(self.rejects("out of partition", "9,a\n10,a\n").count("Error"), 1)
        self.rejects("out of partition", "8,a\n", partitions="a")

    def test_dynamic_partitions_cover_the_present_only(self):
        dynamic = '"dynamic_partition.time_unit" = "DAY", "dynamic_partition.end" = "3"'
        self.table("DATE", f"PARTITION BY RANGE (v) () PROPERTIES ({dynamic})")
        self.loads(f"1,{date.today()}\n")
        self.rejects("out of partition", "2,2001-01-01\n")

    def test_usual_generated_columns(self):
        day, name = "date_trunc('day', t)", "get_json_string(j, '$.a.b')"
        self.define(f"k INT, t DATETIME, j STRING, d DATETIME AS {day}, n STRING AS {name}")
        self.loads('1,2024-05-06 07:08:09,{"a":{"b":"x"}}\n', columns="k,t,j")
        self.assertEqual(self.rows()[0][3:], ["2024-05-06 00:00:00", "x"])


class PrimaryKey(Case):
    def setUp(self):
        super().setUp()
        self.define('k INT, v INT, w INT DEFAULT "9"', PRIMARY)
        self.loads("1,1,1\n2,2,2\n")

    def test_json_op_is_read_whether_listed_or_not(self):
        for columns in (None, "k,v", "`k`,`v`,`__op`"):
            self.loads('[{"k":1,"v":5},{"k":2,"__op":0}]', JSON, columns=columns)
            self.loads('[{"k":2,"__op":1}]', JSON, columns=columns)
            self.assertEqual(self.values(), [5])

    def test_csv_op(self):
        self.loads("1,0,1\n3,3,0\n", columns="k,v,__op")
        self.loads("2\n", columns="k,__op='delete'")
        self.assertEqual(self.rows(), [[3, 3, 9]])
        self.rejects("", "3,delete\n", columns="k,__op")
        self.rejects("'__op'", "3,\\N\n", columns="k,__op")

    def test_partial_update(self):
        body = '[{"k":1,"v":5},{"k":2},{"k":3,"v":3}]'
        self.loads(body, JSON, columns="k,v", partial_update="true")
        self.assertEqual(self.rows(), [[1, 5, 1], [2, None, 2], [3, 3, 9]])
        self.fails("key column k not in partial update", columns="v", partial_update="true")
        self.table("INT")
        self.fails("Only primary key table", partial_update="true")

    def test_merge_condition(self):
        self.loads("1,7,7\n1,6,6\n2,2,8\n", merge_condition="v")
        self.assertEqual(self.rows(), [[1, 7, 7], [2, 2, 8]])
        self.fails("delete with condition", '[{"k":1,"__op":1}]', JSON, merge_condition="v")
        self.fails("should not be primary key", merge_condition="k")

    def test_key_size(self):
        self.define("k VARCHAR(200)", PRIMARY)
        self.loads("x" * 128)
        self.fails("primary key size exceed the limit", "x" * 129)
        self.set(primary_key_max_bytes=129)
        self.loads("x" * 129)


class Versions(Case):
    def test_limit_and_compaction(self):
        self.set(version_limit=3, compaction_per_second=0)
        for _ in range(3):
            self.loads()
        self.fails("too many versions", label="a")
        self.assertEqual((self.state(), len(self.rows())), ("ABORTED", 3))
        self.set(compaction_per_second=20)
        self.until(lambda: self.load(label="a")["Status"] == "Success")


class Statements(Case):
    def test_truncate_and_drop(self):
        self.loads()
        self.control("/sql", "TRUNCATE TABLE d.t")
        self.assertEqual(self.rows(), [])
        self.control("/sql", "DROP TABLE d.t")
        self.fails("unknown table")
        self.control("/sql", "DROP DATABASE d")
        self.fails("unknown database")

    def test_users(self):
        for statement, password, status in (
            ("CREATE USER 'u'@'%' IDENTIFIED BY 'a'", "a", 401),
            ("GRANT INSERT ON d.t TO u", "a", 200),
            ("ALTER USER u IDENTIFIED BY 'b'", "a", 401),
            ("SET PASSWORD FOR u = PASSWORD('c')", "c", 200),
            ("REVOKE INSERT ON d.t FROM u", "c", 401),
            ("GRANT ALL ON ALL TABLES IN DATABASE d TO USER u", "c", 200),
            ("DROP USER u", "c", 401),
        ):
            self.control("/sql", statement)
            reply = self.put(Authorization=basic(f"u:{password}"))
            self.assertEqual(reply.status, status, statement)

    def test_refused_definitions(self):
        for words, definition in (
            ("quoted string", "(k INT, v INT DEFAULT 0)"),
            ("first few columns", "(v INT, k INT) PRIMARY KEY (k)"),
            ("unknown type", "(k NUMBERS)"),
            ("Duplicate column", "(k INT, K INT)"),
        ):
            reply = self.try_control("/sql", f"\nCREATE TABLE d.u {definition}")
            self.assertEqual(reply.status, 400)
            self.assertRegex(reply.json["error"], f"^body:2: .*{words}")
