"""What holds on both the old server and the current engine."""

from datetime import date, datetime, timezone
from decimal import Decimal

from .case import Case
from .conformance import apply, outcome_of, random_changes
from .library import FAILED, IN_DOUBT, LOAD, ROW, USAGE

UUID = "123e4567-e89b-12d3-a456-42661417400"
PLAIN = "MergeTree ORDER BY id"


class Tables(Case):
    def test_a_wall_clock_is_of_its_columns_zone(self):
        self.create(columns="id Int64, here DateTime, there DateTime('Asia/Tokyo')")
        sink = self.open()
        sink.append(id=1, here="2024-11-03 01:30:00", there=datetime(2024, 1, 2, 3))
        sink.append(
            id=2,
            here=datetime(2024, 11, 3, 6, 30, tzinfo=timezone.utc),
            there="2024-01-02 00:00:00Z",
        )
        self.assert_refused(ROW, "skipped", sink.append, id=3, here="2024-03-10 02:30:00")
        self.assert_refused(ROW, "rounding=true", sink.append, id=3, here="2024-01-02 03:04:05.5")
        self.assert_flushes(sink)
        self.assertEqual(
            self.read("here", "there"),
            [
                ("2024-11-03 01:30:00", "2024-01-02 03:00:00"),
                ("2024-11-03 01:30:00", "2024-01-02 09:00:00"),
            ],
        )
        (row,) = self.store.select(f"SELECT max(here) - min(here) AS gap FROM d.{self.table}")
        self.assertEqual(int(row["gap"]), 3600)

    def test_an_absent_value_gets_its_default_or_is_refused(self):
        self.create(columns="id Int64, n Int8, x Int64 DEFAULT id + 1, y Int64 MATERIALIZED id * 2")
        sink = self.open()
        self.assert_refused(ROW, "server computes it", sink.append, id=1, x=1, y=1)
        self.assert_refused(ROW, "NOT NULL", sink.append, id=1, x=1, n=None)
        if not self.store.is_current:
            self.assert_refused(ROW, "leave the column out", sink.append, id=1)
            sink = self.open(columns="id,n")
        sink.append(id=4)
        self.assert_flushes(sink)
        self.assertEqual([(n, int(x)) for n, x in self.read("n", "x")], [(0, 5)])

    def test_a_tuple_without_names_is_checked(self):
        self.create(columns="id Int64, t Tuple(UInt8, Array(Tuple(String, Int8)))")
        sink = self.open()
        for bad in [300, []], [1, [["a", 128]]], [1, [], 2], [None, []]:
            self.assert_refused(ROW, "`t`", sink.append, id=1, t=bad)
        sink.append(id=2, t=[255, [["a", -1]]])
        sink.append(id=3, t=[255])
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.read("t"), [([255, [["a", -1]]],)])

    def test_a_uuid_is_one_key_in_either_case(self):
        self.create(columns="id Int64, u UUID", engine=PLAIN)
        sink = self.open(enable_upsert_delete=True, primary_key="u")
        sink.append(id=1, u=UUID + "a")
        sink.append(id=2, u=UUID.upper() + "A")
        self.assert_flushes(sink)
        self.assertEqual(self.ids(), [2])

    def test_a_tuple_with_names_can_be_loaded(self):
        self.create(columns="id Int64, t Tuple(a Int8, b String)")
        sink = self.open()
        value = {"a": 1, "b": "x"} if self.store.is_current else [1, "x"]
        sink.append(id=1, t=value)
        self.assert_flushes(sink)
        self.assertEqual(self.read("t"), [(value,)])

    def test_names_stay_text(self):
        self.table = "a b'&%é"
        self.store.sql(
            f"CREATE TABLE d.`{self.table}` (id Int64, `x\\\\'y` String) ENGINE = {PLAIN}"
        )
        self.options = self.store.create("spare") | {"table": self.table}
        sink = self.open(enable_upsert_delete=True, primary_key="x\\'y")
        for key in 1, 2:
            sink.append(**{"id": key, "x\\'y": "'); DROP TABLE d.spare; --\\"})
            self.assert_flushes(sink)
        self.assertEqual(
            [int(r["id"]) for r in self.store.select(f"SELECT id FROM d.`{self.table}`")], [2]
        )

    def test_upserts_on_an_engine_that_keeps_both_rows(self):
        self.create(engine=f"{PLAIN} {self.store.table_settings}")
        relay = self.relay()
        sink = self.open(
            enable_upsert_delete=True, primary_key="id", batch_max_rows=100, load_timeout_ms=2000
        )
        relay.plan += ["pass", "cut reply", "cut reply"]  # An insert, and then a delete.
        changes = random_changes(3, 300)
        apply(sink, changes)
        self.assert_flushes(sink)
        self.assertEqual(self.read("id", "v"), outcome_of(changes))
        sink.append(id=1, tag="poison")
        self.assert_flushes(sink, LOAD)
        is_deleted = "earlier row is deleted" in sink.seen(FAILED)[0].message
        self.assertEqual(is_deleted, not self.store.is_current)

    def test_an_upsert_that_cannot_be_read_deletes_nothing(self):
        self.create(columns="id Int64, n Int8", engine=PLAIN)
        sink = self.open(enable_upsert_delete=True, primary_key="id")
        sink.append(id=1, n=1)
        sink.append(id=2, n=1)
        self.assert_flushes(sink)
        sink.append(id=2, n=2)
        sink.append_text("raw", '{"id":1,"n":[]}')
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.read("n"), [(1,), (2,)])
        self.assert_counts(sink, loaded=3, failed=1)

    def test_a_key_without_upserts_leaves_each_row_an_insert(self):
        self.create()
        for more in {}, {"schema": "id BIGINT, v STRING"}:
            sink = self.open(primary_key="id", **more)
            sink.append(id=1, v="a")
            sink.append(id=1, v="b")
            self.assert_refused(ROW, "enable_upsert_delete", sink.delete, id=1)
            self.assert_flushes(sink)
        self.assertEqual(sorted(self.read("v")), [("a",), ("a",), ("b",), ("b",)])
        self.assert_refused(USAGE, "`idd`", self.open, primary_key="idd")

    def test_a_table_that_passes_its_rows_on_is_refused(self):
        target = self.table
        self.create(columns="id Int64, n UInt8")
        self.store.sql(
            f"CREATE MATERIALIZED VIEW d.{target}_view ENGINE = Memory AS SELECT id FROM d.{target}"
        )
        self.assert_refused(USAGE, "MaterializedView", self.open, table=f"{target}_view")
        self.rename()
        engine = f"Buffer(d, {target}, 1, 10, 100, 1000, 10000, 100000, 1000000)"
        self.create(columns="id Int64, n UInt16", engine=engine)
        self.assert_refused(USAGE, "load the table behind it", self.open)

    def test_an_upsert_may_move_its_row_to_another_partition(self):
        for engine, mutates in [
            ("ReplacingMergeTree PARTITION BY p", True),
            ("ReplacingMergeTree PARTITION BY id", False),
            ("ReplacingMergeTree(n) PARTITION BY p", False),
        ]:
            with self.subTest(engine):
                self.rename()
                self.create(columns="id Int64, p Int8, n UInt8", engine=f"{engine} ORDER BY id")
                sink = self.open(enable_upsert_delete=True)
                for version, partition in enumerate([2, 1]):
                    sink.append(id=1, p=partition, n=version)
                    self.assert_flushes(sink)
                ran = f"SELECT command FROM system.mutations WHERE table = '{self.table}'"
                self.assertEqual((self.read("p"), bool(self.store.select(ran))), ([(1,)], mutates))

    def test_keys_that_the_engine_would_merge_are_refused(self):
        self.create(keyed=True, columns="id Int64, k Int8")
        self.assert_refused(USAGE, "differ only in `k`", self.open, primary_key="id,k")

    def test_a_key_of_each_type_deletes_its_row_alone(self):
        keys = {
            "UInt64": (2**64 - 1, 2**64 - 2),
            "Int8": (-1, 1),
            "String": ("a\0'\\", "a"),
            "FixedString(3)": ("a", "ab"),
            "Decimal(20, 2)": (Decimal("-1.5"), Decimal("1.5")),
            "UUID": (UUID + "0", UUID + "1"),
            "Enum8('a' = 1, 'b' = 2)": ("a", "b"),
            "Date": (date(2024, 1, 2), date(2024, 1, 3)),
            "DateTime": ("2024-11-03 06:30:00Z", "2024-11-03 05:30:00Z"),
        }
        if self.store.is_current:
            keys |= {
                "Int128": (-(2**100), 2**100),
                "Bool": (True, False),
                "LowCardinality(String)": ("a", "b"),
                "DateTime64(3)": ("2024-01-02 03:04:05.001", "2024-01-02 03:04:05.002"),
                "IPv4": ("10.0.0.1", "10.0.0.2"),
            }
        for kind, (doomed, kept) in keys.items():
            with self.subTest(kind):
                self.rename()
                self.create(
                    columns=f"id Int64, k {kind}, c Int8",
                    engine="ReplacingMergeTree ORDER BY (k, c)",
                )
                sink = self.open(enable_upsert_delete=True)
                sink.append(id=1, k=doomed, c=0)
                sink.append(id=2, k=kept, c=0)
                self.assert_flushes(sink)
                sink.delete(k=doomed, c=0)
                self.assert_flushes(sink)
                self.assertEqual(self.ids(), [2])

    def test_a_dead_address_does_not_hide_why_a_delete_failed(self):
        self.create(columns="id Int64, k String", engine="ReplacingMergeTree ORDER BY k")
        sink = self.open(enable_upsert_delete=True, url=f"{self.options['url']},127.0.0.1:1")
        sink.delete(k="k" * 300_000)
        self.assertEqual(sink.flush(10), LOAD)

    def test_more_deletes_than_one_statement_takes(self):
        self.create(columns="id Int64, k String", engine="ReplacingMergeTree ORDER BY k")
        self.store.sql(
            f"INSERT INTO d.{self.table} SELECT number, concat('{'k' * 90}', toString(number)) "
            "FROM numbers(5001)"
        )
        sink = self.open(enable_upsert_delete=True)
        for key in range(5000):
            sink.delete(k=f"{'k' * 90}{key}")
        self.assert_flushes(sink)
        self.assertEqual(self.ids(), [5000])

    def test_the_row_that_the_server_names_costs_one_load(self):
        self.create()
        sink = self.open(isolate_max_loads=1)
        for key in range(50):
            sink.append_text("raw", '{"id":"(at row 1)"}' if key == 31 else f'{{"id":{key}}}')
        self.assert_flushes(sink, LOAD)
        self.assert_counts(sink, loaded=49, failed=1)
        self.assertNotIn(31, self.ids())

    def test_one_row_does_not_take_its_load_with_it(self):
        upserts = {"enable_upsert_delete": True, "primary_key": "k"}
        for columns, good, bad, options in [
            ("n Nested(a Int8, b Int8)", {"n.a": [1], "n.b": [1]}, {"n.a": [1], "n.b": []}, {}),
            ("n Int8, m Int8 MATERIALIZED intDiv(1, n)", {"n": 1}, {"n": 0}, {}),
            ("n UInt8, m UInt8 MATERIALIZED throwIf(n)", {"n": 0}, {"n": 1}, {}),
            ("s String, m Int8 MATERIALIZED toInt8(s)", {"s": "1"}, {"s": "Received from A"}, {}),
            ("k String", {"k": "a"}, {"k": "k" * 300_000}, upserts),
        ]:
            with self.subTest(columns):
                self.rename()
                self.create(columns=f"id Int64, {columns}", engine=PLAIN)
                sink = self.open(**options)
                sink.append(id=1, **good)
                sink.append(id=2, **bad)
                self.assert_flushes(sink, LOAD)
                self.assertEqual(self.ids(), [1])
                self.assert_counts(sink, loaded=1, failed=1)

    def test_a_declared_schema_is_held_against_the_tables_limits(self):
        self.create(columns="id Int64, n UInt8, u UUID")
        sink = self.open(schema="id BIGINT, n SMALLINT, u STRING")
        self.assertEqual(sink.guarantee, "at_least_once")
        for key, (n, u) in enumerate([(255, UUID + "0"), (300, UUID + "0"), (1, UUID + "z")]):
            sink.append(id=key, n=n, u=u)
        self.assert_flushes(sink, LOAD)
        self.assertEqual((self.read("n"), sink.guarantee), ([(255,)], self.store.guarantee))
        self.assert_counts(sink, loaded=1, failed=2)

    def test_a_table_that_changes(self):
        self.create()
        sink = self.open()
        sink.append(id=1, v="lost")
        sink.append(id=2, v=None)
        self.store.sql(f"ALTER TABLE d.{self.table} DROP COLUMN v, ADD COLUMN w UInt8")
        self.assert_flushes(sink, LOAD)
        self.assertEqual([event.cause for event in sink.seen(FAILED)], ["table_changed"])
        sink.acknowledge()
        self.assert_refused(ROW, "8 bits", sink.append, id=3, w=256)
        sink.append(id=3, w=255)
        self.assert_flushes(sink)
        self.assertEqual(self.read("id", "w"), [(2, 0), (3, 255)])

    def test_a_change_leaves_rows_that_may_have_arrived_in_doubt(self):
        self.create()
        relay = self.relay()
        sink = self.open(retry_backoff_ms=1500, max_retry_backoff_ms=1500)
        relay.plan += ["hold request"]
        sink.append(id=1, v="lost")
        sink.append(id=2, v=None)
        sink.flush(0)
        self.until(lambda: relay.held_request)
        self.store.sql(f"ALTER TABLE d.{self.table} DROP COLUMN v")
        self.assert_flushes(sink, IN_DOUBT)
        self.assert_counts(sink, loaded=1, in_doubt=1)

    def test_a_failing_view_leaves_the_rows_in_doubt(self):
        self.create()
        self.store.sql(
            f"CREATE MATERIALIZED VIEW d.{self.table}_view ENGINE = Memory AS "
            f"SELECT toUInt8(concat(assumeNotNull(v), '')) AS n FROM d.{self.table}"
        )
        sink = self.open()
        sink.append(id=1, v="no number")
        self.assert_flushes(sink, IN_DOUBT)

    def test_what_is_refused_at_open(self):
        self.create(engine=PLAIN)
        for words, options in [
            ("no table `nothing`", {"table": "nothing"}),
            ("cannot be none", {"schema": "none"}),
            ("needs primary_key", {"enable_upsert_delete": True}),
            ("needs enable_upsert_delete", {"lightweight_delete": True}),
            ("needs a Distributed", {"split_mode": True}),
            ("in silence", {"query.input_format_allow_errors_num": 1}),
            ("in silence", {"query.profile": "lax"}),
            ("in silence", {"query.set_overflow_mode": "break"}),
            ("in silence", {"query.materialized_views_ignore_errors": 1}),
            ("no_such", {"query.no_such": 1}),
            ("batch_max_rows", {"batch_max_rows": 2_000_000}),
        ]:
            self.assert_refused(USAGE, words, self.open, **options)
