"""What holds for every SQL database."""

import json
import time
from datetime import datetime, timezone
from decimal import Decimal
from pathlib import Path

from .case import Case
from .conformance import apply, outcome_of, random_changes
from .library import FAILED, LOAD, ROW, TIMEOUT, USAGE

SAMPLE_LABEL = "srload_9f3c41d07be2a86c5d10e4b7a2c98f01_1"
_DEFAULTS = "id BIGINT NOT NULL {key}, v VARCHAR(9) DEFAULT 'it''s', n INT"
_AWKWARD_VALUES = ["'); DROP TABLE labels; --", "\\", "\\.", "a\n\\.\nb", "?", "$1", "%s", "\t"]
_GOOD_RAW_ROW = '{"id": "7", "price": "1.50", "flag": 1, "b": "YQ=="}'
_BAD_RAW_VALUES = [
    ("column `price`: 0.001 has more than", {"price": 0.001}),
    ("column `id`", {"id": 1.5}),
    ("column `id`", {"id": [1]}),
]
_BAD_RAW_FORMS = [
    ('"other" has no column', {"other": 1}),
    ("column `b`: in JSON, VARBINARY must be padded base64", {"b": "!"}),
    ("column `b`: in JSON, VARBINARY must be padded base64", {"b": 1234}),
]


def make_sample(store):
    store.sql("DROP TABLE IF EXISTS labels_1")
    text = Path("tests/support/samples/label_table_1.sql").read_text(encoding="utf-8")
    for statement in text.split(";")[:-1]:
        store.sql(statement)


class SqlCase(Case):
    def load(self, rows, **options):
        sink = self.open(**options)
        for row in rows:
            sink.append(**row)
        self.assert_flushes(sink)
        return sink

    def assert_row_refused(self, sink, words, **row):
        self.assert_refused(ROW, words, sink.append, **row)

    def assert_raw_refused(self, sink, words, text):
        self.assert_refused(ROW, words, sink.append_text, form="raw", text=text)

    def reasons(self, sink):
        return " ".join(event.message for event in sink.seen(FAILED))

    def each_way_to_upsert(self, columns):
        """With a unique index by the database's own clause, and without one by a look-up."""
        for keyed in True, False:
            self.rename()
            self.create(keyed=keyed, columns=columns)
            self.options |= {"enable_upsert_delete": True, "primary_key": "id"}
            yield


class Columns(SqlCase):
    def test_awkward_names_and_values_stay_text(self):
        key, other = "i\"d'; --", "a?b %s \\ $1 é"
        for ending in "", "PRIMARY KEY":
            self.table = f"t \"'?; DROP TABLE x. {len(ending)}"
            self.create(
                columns=f"{self.store.name(key)} INT {ending}, {self.store.name(other)} TEXT"
            )
            self.options |= {"table": f"`{self.table}`", "label_table": "l\"'?;"}
            rows = [{key: i, other: value} for i, value in enumerate(_AWKWARD_VALUES)]
            self.load(rows)
            self.assertEqual(self.store.read(self.table), rows)
            sink = self.open(enable_upsert_delete=True, primary_key=key)
            rows = [row | {other: 2 * row[other]} for row in rows]
            for row in rows:
                sink.append(**row)
            sink.delete(**{key: 0})
            self.assert_flushes(sink)
            self.assertCountEqual(self.store.read(self.table), rows[1:])

    def test_an_absent_value_gets_its_default_and_null_stays_null(self):
        self.create(columns=_DEFAULTS)
        self.load([{"id": 1}, {"id": 2, "v": None, "n": 5}, {"id": 3, "v": "a"}, {"id": 4}])
        expected = [(1, "it's", None), (2, None, 5), (3, "a", None), (4, "it's", None)]
        self.assertEqual(self.read("id", "v", "n"), expected)

    def test_the_server_counts_and_generates(self):
        twice = "twice INT GENERATED ALWAYS AS (n * 2) STORED"
        self.create(columns=f"id {self.store.counted_type}, n INT DEFAULT 4, {twice}")
        sink = self.load([{"n": 1}, {}, {}, {"id": 0, "n": 3}])
        self.assertEqual(self.read("id", "twice"), [(0, 6), (1, 2), (2, 8), (3, 8)])
        self.assert_row_refused(sink, "twice", twice=1)
        self.assert_row_refused(sink, "`id`", id=None)

    def test_a_length_counts_characters(self):
        self.create(columns="id INT, v VARCHAR(3)")
        sink = self.load([{"id": 1, "v": "é订😀"}])
        self.assert_row_refused(sink, "4 characters", id=2, v="abc ")
        self.assertEqual(self.read("v"), [("é订😀",)])

    def test_bytes_arrive_as_they_are(self):
        values = [bytes(range(256)), b"", b"\\x00", b"a" * 70_000]
        for keyed in False, True:
            self.rename()
            self.create(keyed=keyed, columns=f"id INT {{key}}, v {self.store.bytes_type}")
            self.load({"id": key, "v": value} for key, value in enumerate(values))
            self.assertEqual(self.read("v"), [(value,) for value in values])

    def test_a_wall_clock_is_neither_shifted_nor_rounded(self):
        self.create(columns=f"id BIGINT, v {self.store.wall_clock_type}")
        noon = datetime(2024, 7, 1, 12, tzinfo=timezone.utc)
        sink = self.open()
        self.assert_row_refused(sink, "timezone", id=0, v=noon)
        self.assert_row_refused(sink, "fraction", id=0, v="2024-07-01 12:00:00.0001")
        for schema in "", "id BIGINT, v DATETIME":
            rows = [{"id": 1, "v": noon}, {"id": 2, "v": "2024-07-01 12:00:00.125"}]
            self.load(rows, timezone="Europe/Paris", schema=schema)
        times = [datetime.fromisoformat(text) for (text,) in self.read("v")]
        given = datetime(2024, 7, 1, 14), datetime(2024, 7, 1, 12, 0, 0, 125_000)
        self.assertEqual(times, [given[0], given[0], given[1], given[1]])

    def assert_holds_the_good_raw_row(self):
        ((key, price, flag, data),) = self.read("id", "price", "flag", "b")
        self.assertEqual((key, Decimal(price), flag, data), (7, 1.5, True, b"a"))

    def test_raw_rows_are_checked_when_they_are_appended(self):
        self.create(columns=f"id INT, price DECIMAL(9,2), flag BOOLEAN, b {self.store.bytes_type}")
        for dry_run in False, True:
            sink = self.open(dry_run=dry_run)
            sink.append_text("raw", _GOOD_RAW_ROW)
            for words, row in _BAD_RAW_VALUES + _BAD_RAW_FORMS:
                self.assert_raw_refused(sink, words, json.dumps(row))
            self.assert_flushes(sink)
        self.assert_holds_the_good_raw_row()

    def test_with_a_declared_schema_raw_values_are_checked_against_the_table(self):
        self.create(columns=f"id INT, price DECIMAL(9,2), flag INT, b {self.store.bytes_type}")
        sink = self.open(schema="id TINYINT, price DECIMAL(9,2), flag INT, b VARBINARY")
        bad = [row for _, row in _BAD_RAW_VALUES]
        for text in _GOOD_RAW_ROW, *map(json.dumps, bad):
            sink.append_text("raw", text)
        for words, row in _BAD_RAW_FORMS:
            self.assert_raw_refused(sink, words, json.dumps(row))
        self.assert_flushes(sink, LOAD)
        self.assertEqual(sink.handed_back(), bad)
        self.assertIn("column `price`: 0.001 has more than", self.reasons(sink))
        self.assert_holds_the_good_raw_row()
        sink.append_text("raw", '{"id":300}')
        sink.acknowledge()
        self.assert_flushes(sink)
        self.assertEqual(self.ids(), [7, 300])

    def test_a_nul_in_a_column_without_a_type_arrives_or_is_refused_at_append(self):
        self.create(columns="id INT, v TEXT")
        self.options |= {"schema": "none", "columns": "id, v"}
        if ("v", repr("a\0b")) not in self.store.cannot_hold:
            self.load([{"id": 1, "v": "a\0b"}])
            self.assertEqual(self.read("v"), [("a\0b",)])
            return
        for dry_run in False, True:
            sink = self.open(dry_run=dry_run)
            self.assert_row_refused(sink, "`v`: this store's text cannot hold a NUL", v="a\0b")

    def test_text_that_looks_like_a_mark_of_the_row_format_stays_text(self):
        self.create(columns="v TEXT, id INT")
        values = ["a", "\\N", "\\D", "\\X", "\\J1", None, "", "{}", "a\r\n", "\\\\D"]
        self.load({"v": value, "id": key} for key, value in enumerate(values))
        self.assertEqual(self.read("v"), [(value,) for value in values])

    def test_waiting_rows_are_converted_for_a_table_that_has_changed(self):
        self.create(columns="id INT, n SMALLINT, v VARCHAR(9), day DATE")
        sink = self.open(schema_refresh_ms=0)
        rows = [{"id": key, "n": key, "v": "\\" * key, "day": "2024-02-29"} for key in (1, 2, 5)]
        for row in rows:
            sink.append(**row)
        self.store.sql(f"DROP TABLE {self.table}")
        day = f"day {self.store.wall_clock_type}"
        self.create(columns=f"{day}, v VARCHAR(3), n DECIMAL(9,2), id BIGINT, m INT DEFAULT 4")
        self.assert_flushes(sink, LOAD)
        self.assertEqual(sink.handed_back(), rows[2:])
        got = [
            (Decimal(str(n)), v, datetime.fromisoformat(day), m)
            for n, v, day, m in self.read("n", "v", "day", "m")
        ]
        self.assertEqual(got, [(key, "\\" * key, datetime(2024, 2, 29), 4) for key in (1, 2)])

    def test_spooled_rows_of_this_release_arrive_or_come_back_as_json(self):
        self.create(keyed=True, columns=f"{_DEFAULTS} CHECK (n > 0), b {self.store.bytes_type}")
        self.options |= {"spool_dir": self.directory, "on_failure": "continue"}
        dead = self.open()
        dead.append(id=1, v="gone")
        dead.append(id=2, b=b"\0\\\n")
        dead.append(id=3, v="é\t", n=0, b=b"a")
        dead.delete(id=1)
        dead.free()
        sink = self.open()
        self.assert_flushes(sink, LOAD)
        self.assertEqual(sink.handed_back(), [{"id": 3, "v": "é\t", "n": 0, "b": "YQ=="}])
        self.assertEqual(self.read("id", "v", "b"), [(2, "it's", b"\0\\\n")])

    def test_without_a_schema_it_needs_the_columns(self):
        self.create(keyed=True, columns=_DEFAULTS)
        self.assert_refused(USAGE, "needs the option columns", self.open, schema="none")
        rows = [{"id": 1, "v": "a"}, {"id": 2, "v": "b"}, {"id": 1, "v": "c"}, {"id": 3}]
        self.load(rows, schema="none", columns="id, v", primary_key="id")
        self.assertEqual(self.read("id", "v"), [(1, "c"), (2, "b"), (3, "it's")])
        sink = self.open(schema="none", columns="id, v")
        sink.append(id=1, v="d")
        self.assert_flushes(sink, LOAD)
        self.assertIn("set primary_key", self.reasons(sink))


class BadRows(SqlCase):
    def test_each_of_many_is_named_in_one_search(self):
        for labels in "labels", "":
            self.rename()
            self.create(columns="id INT PRIMARY KEY, tag VARCHAR(9) CHECK (tag <> 'poison')")
            sink = self.open(label_table=labels, isolate_max_loads=1)
            bad = [self.store.bad_row(key) for key in range(0, 700, 7)]
            for key in range(700):
                sink.append(**self.store.bad_row(key) if key % 7 == 0 else {"id": key})
            sink.append(id=1, tag="again")
            self.assert_flushes(sink, LOAD)
            self.assertEqual(sink.handed_back(), [*bad, {"id": 1, "tag": "again"}])
            self.assertEqual(self.ids(), [key for key in range(700) if key % 7])
            self.assert_counts(sink, loaded=600, failed=101)

    def test_fail_batch_stores_none(self):
        self.create()
        sink = self.open(on_bad_row="fail_batch")
        sink.append(id=1)
        sink.append(**self.store.bad_row(2))
        self.assert_flushes(sink, LOAD)
        self.assertEqual((self.ids(), len(sink.handed_back())), ([], 2))


class Keys(SqlCase):
    def test_the_last_change_wins_either_way(self):
        for _ in self.each_way_to_upsert(_DEFAULTS):
            changes = random_changes(3, 300)
            sink = self.open()
            apply(sink, changes)
            self.assert_flushes(sink)
            self.assertEqual(self.read("id", "v"), outcome_of(changes))

    def test_an_upsert_replaces_what_is_absent(self):
        for _ in self.each_way_to_upsert(_DEFAULTS):
            self.load([{"id": 1, "v": "a", "n": 1}, {"id": 1, "v": "a", "n": 1}, {"id": 1}])
            self.assertEqual(self.read("id", "v", "n"), [(1, "it's", None)])

    def test_a_partial_update_leaves_it(self):
        for _ in self.each_way_to_upsert("v VARCHAR(9) NOT NULL, id INT {key}, n INT"):
            rows = [{"id": 1, "v": "a", "n": 1}, {"id": 1, "n": 2}, {"id": 1}, {"id": 2, "v": "b"}]
            self.load(rows, partial_update=True)
            self.assertEqual(self.read("id", "v", "n"), [(1, "a", 2), (2, "b", None)])

    def test_keys_are_compared_in_full(self):
        self.create(columns="id BIGINT, v VARCHAR(9), PRIMARY KEY (v, id)")
        keys = [(2**53 + i, v) for i in (0, 1) for v in "ab"]
        sink = self.load([{"id": key, "v": v} for key, v in 2 * keys], enable_upsert_delete=True)
        sink.delete(id=2**53 + 1, v="a")
        sink.delete(id=2**53, v="b")
        self.assert_raw_refused(sink, "it is a key", '{"id":1,"__op":1}')
        self.assert_flushes(sink)
        self.assertEqual(self.read("id", "v"), [keys[0], keys[3]])

    def test_a_clash_in_another_index_overwrites_no_row(self):
        self.create(keyed=True, columns="id INT {key}, v VARCHAR(9) UNIQUE, n INT")
        sink = self.load([{"id": 1, "v": "a", "n": 1}])
        sink.append(id=2, v="a", n=2)
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.read("id", "n"), [(1, 1)])

    def test_the_key_may_be_another_than_the_tables(self):
        self.create(columns=f"id {self.store.counted_type}, v VARCHAR(9) UNIQUE, n INT")
        self.load([{"v": "a", "n": 1}, {"v": "a", "n": 2}], primary_key="v", columns="v, n")
        self.assertEqual(self.read("id", "v", "n"), [(1, "a", 2)])


class Statements(SqlCase):
    def test_the_users_own_runs_for_each_row(self):
        self.create(columns=_DEFAULTS)
        self.load([{"id": 1, "n": 10}, {"id": 2, "n": 20}])
        statement = f"UPDATE {self.table} SET n = n + ?, v = '?' WHERE id = ?"
        rows = [{"n": 1, "id": 1}, {"n": 2, "id": 1}, {"n": 5, "id": 3}]
        self.load(rows, statement=statement, columns="n, id")
        self.assertEqual(self.read("id", "v", "n"), [(1, "?", 13), (2, "it's", 20)])

    def test_no_marker_stands_for_a_default(self):
        self.create(columns=_DEFAULTS)
        self.options["statement"] = f"INSERT INTO {self.table} VALUES (?, ?, ?)"
        for dry_run in False, True:
            sink = self.open(dry_run=dry_run)
            self.assert_row_refused(sink, "`v`: it is absent, and a marker cannot", id=1)
            sink.append(id=2, v="a")
            self.assert_flushes(sink)
        self.assertEqual(self.ids(), [2])

    def test_a_default_that_only_the_table_has_hands_the_row_back(self):
        self.create(columns=_DEFAULTS)
        statement = f"INSERT INTO {self.table} VALUES (?, ?, ?)"
        sink = self.open(statement=statement, schema="id BIGINT, v VARCHAR(9), n INT")
        sink.append(id=1)
        sink.append(id=2, v="a")
        self.assert_flushes(sink, LOAD)
        self.assertEqual((sink.handed_back(), self.ids()), ([{"id": 1}], [2]))

    def test_spooled_rows_wait_for_their_own(self):
        self.create(columns="id INT")
        self.options["spool_dir"] = self.directory
        insert = f"INSERT INTO {self.table} VALUES (?)"
        dead = self.open(statement=insert)
        dead.append(id=1)
        dead.free()
        self.assert_counts(self.load([], statement=f"DELETE FROM {self.table} WHERE id = ?"))
        self.load([], statement=insert)
        self.assertEqual(self.ids(), [1])

    def test_a_wrong_one_is_refused_at_open(self):
        self.create(columns=_DEFAULTS)
        for words, statement in [
            ("has 2 markers, but a row has 3", f"INSERT INTO {self.table} (id, v) VALUES (?, ?)"),
            ("has 0 markers", f"DELETE FROM {self.table}"),
        ]:
            self.assert_refused(USAGE, words, self.open, statement=statement)
        self.assert_refused(USAGE, "rules out", self.open, statement="?", primary_key="id")


class Labels(SqlCase):
    def test_the_table_is_made_by_the_first_load_that_asks(self):
        self.create()
        name = f"labels_of_{self.table}"
        self.assertEqual(self.load([{"id": 1}], label_table="").guarantee, "at_least_once")
        self.load([{"id": 2}], label_table=name, dry_run=True)
        self.assert_refused(USAGE, "unknown_table", self.open, table=name)
        self.load([{"id": 3}], label_table=name, label_prefix="mine_")
        row, earlier = sorted(self.store.read(name), key=lambda row: row["label"])
        self.assertEqual(earlier["label"], row["label"] + "-p")
        self.assertEqual(list(row), ["label", "loaded_at_ms"])
        self.assertRegex(row["label"], "^mine_[0-9a-f]{32}_1$")
        self.assertAlmostEqual(row["loaded_at_ms"] / 1000, time.time(), delta=3600)

    def test_spooled_rows_wait_for_their_own_table(self):
        self.create()
        self.assert_spool_waits({"id": 1}, label_table="other_labels")

    def test_spooled_inserts_do_not_become_upserts(self):
        self.create(columns="id INT PRIMARY KEY")
        self.assert_spool_waits({"id": 1}, enable_upsert_delete=True)

    def test_newer_changes_wait_for_spooled_rows_of_other_options(self):
        self.create(keyed=True)
        other = {"spool_dir": self.directory, "partial_update": True}
        dead = self.open(batch_interval_ms=3600000, **other)
        dead.append(id=1, v="old")
        dead.free()
        sink = self.open(spool_dir=self.directory)
        sink.append(id=1, v="new")
        self.assertEqual(sink.flush(0.3), TIMEOUT)
        self.assert_flushes(self.open(**other))
        self.assert_flushes(sink)
        self.assertEqual(self.read("id", "v"), [(1, "new")])

    def test_one_whose_other_index_could_pass_for_a_label_is_refused(self):
        self.create(columns="label VARCHAR(128) PRIMARY KEY, loaded_at_ms BIGINT UNIQUE")
        self.assert_refused(USAGE, "no other unique", self.open, label_table=self.table)

    def test_a_clash_that_comes_later_is_no_commit(self):
        self.create()
        name = f"labels_of_{self.table}"
        sink = self.load([{"id": 1}], label_table=name, max_retries=1)
        self.store.sql(f"DELETE FROM {name} WHERE label LIKE '%-p'")
        self.store.sql(f"ALTER TABLE {name} ADD COLUMN one INT DEFAULT 1")
        self.store.sql(f"CREATE UNIQUE INDEX one_of_{name} ON {name} (one)")
        sink.append(id=2)
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.ids(), [1])

    def test_the_first_releases_table_opens(self):
        self.create()
        make_sample(self.store)
        self.load([{"id": 1}], label_table="labels_1")
        labels = [row["label"] for row in self.store.read("labels_1")]
        self.assertEqual((len(labels), SAMPLE_LABEL in labels, self.ids()), (3, True, [1]))

    def test_one_that_would_take_a_label_twice_is_refused(self):
        self.create(columns="label VARCHAR(128), loaded_at_ms BIGINT")
        self.assert_refused(USAGE, "needs the primary key", self.open, label_table=self.table)


class Options(SqlCase):
    def test_bad_ones_are_refused(self):
        self.create()
        for words, options in [
            ("url starts with", {"url": "oracle://127.0.0.1:1"}),
            ("only hosts and a database", {"url": "postgresql://ann:word@127.0.0.1:1"}),
            ("needs host[:port]", {"url": "mysql://127.0.0.1:x"}),
            ("different databases", {"url": "mariadb://127.0.0.1:1/other"}),
            ("database is required", {"url": "postgresql://127.0.0.1:1", "database": ""}),
            ("give it as the option password", {"url": "odbc:Driver=SQLite3;PWD=word"}),
            ("SCHEMA.NAME", {"table": "a.b.c"}),
            ("option proxy", {"proxy": "http://127.0.0.1:1"}),
            ("query.NAME has letters", {"query.a=b": "c"}),
            ("set password", {"query.password": "word"}),
            ("set database", {"url": "postgresql://127.0.0.1:1", "query.dbname": "other"}),
            (
                "follows from the tls_",
                {"url": "postgresql://127.0.0.1:1", "tls_verify": True, "query.sslmode": "disable"},
            ),
            ("rows are in UTF-8", {"query.client_encoding": "LATIN1"}),
            ("needs label_table", {"transactional": True, "label_table": ""}),
            ("primary-key table", {"enable_upsert_delete": True}),
            ("the nearest is `id`", {"primary_key": "ix"}),
        ]:
            self.assert_refused(USAGE, words, self.open, **options)
