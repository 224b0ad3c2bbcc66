"""What Debian's server lacks."""

from .case import Case
from .conformance import apply, outcome_of, random_changes
from .library import LOAD, ROW


class Current(Case):
    def test_the_token_drops_a_retry_but_not_a_second_batch_that_is_the_same(self):
        self.create()
        relay = self.relay()
        sink = self.open()
        relay.plan += ["cut reply"]
        for _ in range(2):
            sink.append(id=1)
            self.assert_flushes(sink)
        self.assertEqual((self.ids(), sink.count("retries")), ([1, 1], 1))

    def test_a_table_without_a_window_is_at_least_once(self):
        self.create(engine="MergeTree ORDER BY id")
        self.assertEqual(self.open().guarantee, "at_least_once")

    def test_so_is_one_with_a_window_on_each_of_two_servers(self):
        self.create()
        two = self.open(url=f"{self.options['url']},127.0.0.1:1")
        self.assertEqual(two.guarantee, "at_least_once")

    def test_lightweight_deletes(self):
        self.create(keyed=True)
        sink = self.open(lightweight_delete=True, batch_max_rows=100)
        changes = random_changes(4, 300)
        apply(sink, changes)
        self.assert_flushes(sink)
        self.assertEqual(self.read("id", "v"), outcome_of(changes))
        ran = self.store.select(
            f"SELECT command FROM system.mutations WHERE table = '{self.table}'"
        )
        self.assertEqual({"_row_exists" in row["command"] for row in ran}, {True})

    def test_nested_and_wide_types(self):
        self.create(
            columns="id Int64, m Map(UInt8, Array(Nullable(Date32))), "
            "t Tuple(a UInt8, `b c` Decimal(9, 2)), "
            "p Tuple(Int8, String), w UInt128, s SimpleAggregateFunction(max, UInt8)"
        )
        sink = self.open()
        row = {
            "m": {"255": ["1900-01-01", None]},
            "t": {"a": 1, "b c": 2},
            "p": [1, "x"],
            "w": 2**126,
            "s": 255,
        }
        sink.append(id=1, **row)
        for bad in (
            {"m": {"256": []}},
            {"m": {"1": ["1899-12-31"]}},
            {"t": {"a": None}},
            {"w": -1},
            {"s": 256},
        ):
            self.assert_refused(ROW, f"`{next(iter(bad))}`", sink.append, id=2, **bad)
        self.assert_flushes(sink)
        self.assertEqual(self.read(*row), [tuple(row.values())])

    def test_text_in_a_json_column_stays_text(self):
        self.create(columns="id Int64, j JSON")
        sink = self.open()
        document = {"day": "2024/01/02", "time": "2024-01-01T00:00:00+03:00"}
        sink.append(id=1, j=document)
        self.assert_flushes(sink)
        self.assertEqual(self.read("j"), [(document,)])

    def test_a_constraint_and_too_many_partitions(self):
        self.create(
            columns="id Int64, CONSTRAINT c CHECK id != 7",
            engine="MergeTree PARTITION BY id ORDER BY id",
        )
        sink = self.open(**{"query.max_partitions_per_insert_block": 4})
        for key in range(12):
            sink.append(id=key)
        self.assert_flushes(sink, LOAD)
        self.assertEqual(
            (self.ids(), sink.handed_back()), ([*range(7), *range(8, 12)], [{"id": 7}])
        )
