"""What an upsert keeps and what counts as written, on every SQL database."""

from .library import LOAD, USAGE, WARNING
from .test_sql import SqlCase


def causes(sink):
    return [event.cause for event in sink.seen(WARNING)]


class Upserts(SqlCase):
    def test_columns_that_the_server_fills_keep_their_values(self):
        made = f"made {self.store.wall_clock_type} DEFAULT {self.store.now}"
        literals = "v VARCHAR(9) DEFAULT 'it''s', n INT DEFAULT -4, f BOOLEAN DEFAULT TRUE, m INT"
        for unique in "UNIQUE", "":
            self.rename()
            self.create(columns=f"id {self.store.counted_type}, k INT {unique}, {made}, {literals}")
            first = {"k": 1, "made": "2001-02-03 04:05:06", "v": "a", "n": 1, "f": False, "m": 1}
            self.load([first, {"k": 2}], primary_key="k")
            before = self.read("id", "made")
            self.load([{"k": 1}, {"k": 2, "m": 2}], primary_key="k")
            self.assertEqual(self.read("id", "made"), before)
            expected = [("it's", -4, True, None), ("it's", -4, True, 2)]
            self.assertEqual(self.read("v", "n", "f", "m"), expected)

    def test_the_databases_own_clause_keeps_them_unless_a_row_gives_them(self):
        made = f"made {self.store.wall_clock_type} DEFAULT {self.store.now}"
        self.create(keyed=True, columns=f"{made}, id INT PRIMARY KEY")
        for year in "2001", "2002":
            self.load([{"id": 1, "made": f"{year}-02-03 04:05:06"}, {"id": 1}])
            self.assertEqual(self.read("made")[0][0][:4], year)

    def test_a_column_that_a_trigger_fills_keeps_its_value(self):
        values = {"v": "lower(NEW.v)", "origin": "NEW.n", "given": "coalesce(NEW.given, NEW.n)"}
        for _ in self.each_way_to_upsert("id INT {key}, n INT, v TEXT, origin INT, given INT"):
            self.store.fill_on_insert(self.table, values)
            self.load([{"id": 1, "n": 5, "v": "A"}, {"id": 1}])
            self.assertEqual(self.read("n", "v", "origin", "given"), [(None, None, 5, 5)])

    def test_a_key_that_ignores_case_is_said_at_open(self):
        loose, exact = self.store.text_types()
        self.create(keyed=True, columns=f"id {exact} PRIMARY KEY, v {loose}")
        self.assertEqual(causes(self.load([{"id": "aB"}, {"id": "Ab"}])), [])
        self.assertEqual(len(self.ids()), 2)
        self.rename()
        self.create(keyed=True, columns=f"id {loose} PRIMARY KEY")
        self.assertEqual(causes(self.load([], enable_upsert_delete=False)), [])
        self.assertEqual(causes(self.load([{"id": "aB"}, {"id": "Ab"}])), ["key_collation"])
        self.assertEqual(len(self.ids()), 1)


class ForeignKeys(SqlCase):
    def test_a_row_without_its_parent_comes_back(self):
        for timing in ["", "DEFERRABLE INITIALLY DEFERRED"][: 1 + self.store.defers_constraints]:
            self.rename()
            link = f"FOREIGN KEY (parent) REFERENCES {self.table} (id) {timing}"
            self.create(columns=f"id INT PRIMARY KEY, parent INT, {link}")
            sink = self.open()
            for key, parent in (1, None), (2, 9), (3, 1):
                sink.append(id=key, parent=parent)
            self.assert_flushes(sink, LOAD)
            self.assertEqual((self.ids(), sink.handed_back()), ([1, 3], [{"id": 2, "parent": 9}]))


class StatementWithoutTable(SqlCase):
    def setUp(self):
        super().setUp()
        self.create(columns="id INT PRIMARY KEY, v VARCHAR(9)")
        del self.options["table"]
        self.options["statement"] = f"INSERT INTO {self.table} (v, id) VALUES (?, ?)"

    def test_it_needs_only_the_columns(self):
        self.assert_refused(USAGE, "without table, the sink needs the option columns", self.open)
        self.assert_refused(USAGE, "has 2 markers", self.open, columns="a")
        self.assert_refused(USAGE, "table is required", self.open, statement="")
        sink = self.load([{"a": "x", "b": 1}], columns="a, b")
        self.assertEqual((causes(sink), sink.guarantee), (["unchecked"], "at_least_once"))
        ended = self.command("load", "-o", "columns=a, b", input="b,a\n2,y\n")
        self.assertEqual(ended.returncode, 0, ended.stderr)
        self.assertEqual(self.read("id", "v"), [(1, "x"), (2, "y")])

    def test_a_schema_checks_its_values(self):
        sink = self.load([{"a": "x", "b": 1}], schema="a VARCHAR(9), b INT")
        self.assert_row_refused(sink, "`b`", a="y", b=1.5)
        self.assertEqual((causes(sink), self.read("id", "v")), ([], [(1, "x")]))
