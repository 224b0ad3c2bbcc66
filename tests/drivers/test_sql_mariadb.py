"""What is MariaDB's and MySQL's own."""

from .library import LOAD, USAGE
from .test_sql import SqlCase


class MariaDb(SqlCase):
    def test_a_table_without_transactions_is_refused(self):
        self.create()
        self.store.sql(f"ALTER TABLE {self.table} ENGINE = MyISAM")
        self.assert_refused(USAGE, "no transactions", self.open)
        self.store.sql(f"CREATE VIEW v{self.table} AS SELECT * FROM {self.table}")
        self.assert_refused(USAGE, "a view", self.open, table=f"v{self.table}")

    def test_a_real_with_places_takes_only_the_digits_that_it_keeps(self):
        self.create(columns="id INT, f FLOAT(10,2), d DOUBLE(30,2)")
        sink = self.load([{"id": 1, "f": "1234.56"}])
        self.assert_row_refused(sink, "out_of_range", f="1234567.89")
        self.assert_row_refused(sink, "out_of_range", d="12345678901234567.89")

    def test_a_triggers_own_error_costs_only_its_row(self):
        self.create(columns="id INT")
        self.store.sql(
            f"CREATE TRIGGER g{self.table} BEFORE INSERT ON {self.table} FOR EACH ROW BEGIN "
            "IF NEW.id = 2 THEN SIGNAL SQLSTATE '45000' SET MYSQL_ERRNO = 30001; END IF; END"
        )
        sink = self.open()
        for key in 1, 2, 3:
            sink.append(id=key)
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.ids(), [1, 3])

    def test_a_lax_server_cuts_no_value(self):
        self.create(columns="id INT, n MEDIUMINT, v VARCHAR(3) CHARSET latin1, e ENUM('a')")
        sink = self.open()
        bad = [{"id": 1, "n": 2**23}, {"id": 2, "v": "订"}]
        for row in [*bad, {"id": 4, "v": "é", "e": "a"}]:
            sink.append(**row)
        self.assert_flushes(sink, LOAD)
        self.assertEqual((sink.handed_back(), self.read("id", "v")), (bad, [(4, "é")]))

    def test_a_key_that_the_table_cannot_hold_costs_only_its_row(self):
        self.create(keyed=True, columns="id INT, v VARCHAR(3) CHARSET latin1, PRIMARY KEY (id, v)")
        ranges = "RANGE (id) (PARTITION p VALUES LESS THAN (9))"
        self.store.sql(f"ALTER TABLE {self.table} PARTITION BY {ranges}")
        sink = self.open(on_failure="continue")
        sink.append(id=9, v="a")
        sink.delete(id=1, v="订")
        sink.append(id=1, v="a")
        self.assert_flushes(sink, LOAD)
        self.assertEqual((len(sink.handed_back()), self.ids()), (2, [1]))

    def test_its_own_types(self):
        self.create(columns="id TINYINT UNSIGNED, bits BIT(9), b BINARY(2), f FLOAT(5,2), r DOUBLE")
        sink = self.load([{"id": 255, "bits": 257, "b": b"ab", "f": "1.25"}])
        self.assert_row_refused(sink, "unsigned", id=-1)
        self.assert_row_refused(sink, "fill", b=b"a")
        self.assert_row_refused(sink, "decimal places", f="1.255")
        self.assert_row_refused(sink, "rounding=true", r=-0.0)
        self.load([{"id": 0, "r": -0.0}], rounding=True)
        expected = [(None, None, None, 0), (b"\1\1", b"ab", 1.25, None)]
        self.assertEqual(self.read("bits", "b", "f", "r"), expected)

    def test_a_row_beyond_the_packet_size_comes_back(self):
        self.create(columns="id INT, v LONGTEXT")
        sink = self.open()
        for key, size in enumerate([60_000, 1_000_000, 1_100_000, 1]):
            sink.append(id=key, v="x" * size)
        self.assert_flushes(sink, LOAD)
        self.assertIn("max_allowed_packet", self.reasons(sink))
        self.assertEqual(self.ids(), [0, 1, 3])

    def test_properties_are_the_clients_or_the_sessions(self):
        self.create(columns="id INT, v TEXT")
        options = {
            "url": f"{self.store.scheme}://127.0.0.1:1",
            "query.socket": self.store.home / "socket",
            "query.init_command": "SET @a = 'x'",
            "query.auto_increment_offset": 3,
            "query.lc_time_names": "de_DE",
            "columns": "id",
            "statement": f"INSERT INTO {self.table} "
            "VALUES (?, CONCAT(@a, @@auto_increment_offset, @@lc_time_names))",
        }
        self.load([{"id": 1}], **options)
        self.assertEqual(self.read("v"), [("x3de_DE",)])
        self.assert_refused(USAGE, "nonsense", self.open, **{"query.nonsense": 1})

    def test_a_procedure_may_give_results(self):
        self.create(columns="id INT")
        body = f"BEGIN SELECT 1; INSERT INTO {self.table} VALUES (n); SELECT 2, 3; END"
        self.store.sql(f"CREATE PROCEDURE p{self.table} (n INT) {body}")
        self.load([{"id": 1}, {"id": 2}], statement=f"CALL p{self.table}(?)")
        self.assertEqual(self.ids(), [1, 2])
