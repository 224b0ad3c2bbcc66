"""What needs a real server: accounts, and a cluster. Its shards are three databases of one."""

import random

from .case import Case, unpack_spool
from .conformance import apply, outcome_of, random_changes
from .library import AUTH, CONNECT, LOAD, USAGE

COLUMNS = "id Int64, v Nullable(String), n Int8, u UInt64, s String, t DateTime"


class Accounts(Case):
    def test_open_tries_the_account(self):
        self.create()
        self.assert_refused(AUTH, "Wrong password", self.open, user="ann", password="x")
        self.assert_refused(AUTH, "readonly", self.open, user="reader")
        self.assert_refused(
            USAGE,
            "no lightweight",
            self.open,
            enable_upsert_delete=True,
            primary_key="id",
            lightweight_delete=True,
        )

    def test_a_profile_cannot_drop_rows_in_silence(self):
        self.create()
        sink = self.open(user="ann", password="s3cret-word")
        sink.append(id=1)
        sink.append_text("raw", '{"id":"x"}')
        self.assert_flushes(sink, LOAD)
        self.assert_counts(sink, loaded=1, failed=1)


class Shards(Case):
    def create_cluster(self, sharding, engine="MergeTree ORDER BY id"):
        self.rename()
        for name, _ in self.store.shards:
            self.store.sql(f"CREATE DATABASE IF NOT EXISTS {name}")
            self.store.sql(f"CREATE TABLE {name}.{self.table} ({COLUMNS}) ENGINE = {engine}")
        self.create(columns=COLUMNS, engine=f"Distributed(three, '', {self.table}, {sharding})")

    def take_places(self):
        places = []
        for name, _ in self.store.shards:
            rows = self.store.select(f"SELECT id FROM {name}.{self.table}")
            places.append(sorted(int(row["id"]) for row in rows))
            self.store.sql(f"TRUNCATE TABLE {name}.{self.table}")
        return places

    def load(self, count, **options):
        chance = random.Random(5)
        sink = self.open(**options)
        for key in range(-count // 2, count // 2):
            values = {
                "n": chance.randrange(-128, 128),
                "u": chance.getrandbits(64),
                "s": f"'{key}\\",
            }
            sink.append(id=key, t=f"2024-11-03 0{chance.randrange(9)}:30:00Z", **values)
        self.assert_flushes(sink)
        return self.take_places()

    def test_rows_go_where_the_server_would_put_them(self):
        for sharding in (
            "id",
            "n",
            "u",
            "cityHash64(s, t)",
            "intHash32(u)",
            "toInt32(id) - n",
            "toYYYYMMDDhhmmss(t)",
        ):
            with self.subTest(sharding):
                self.create_cluster(sharding)
                count = 12_000 if "city" in sharding else 200
                expected = self.load(count)
                self.assertTrue(all(expected))
                self.assertEqual(self.load(count, split_mode=True), expected)

    def test_without_a_key_the_weights_hold(self):
        self.create_cluster("rand()")
        self.assertEqual([len(ids) for ids in self.load(700, split_mode=True)], [100, 200, 400])
        by_option = [self.load(200, split_mode=True, sharding_key=key) for key in "us"]
        for sharding, places in zip(["u", "cityHash64(s)"], by_option):
            self.create_cluster(sharding)
            self.assertEqual(places, self.load(200))

    def test_a_shard_that_has_its_rows_is_not_sent_them_again(self):
        self.create_cluster("id")
        sink = self.open(split_mode=True)
        for key in range(70):
            sink.append_text("raw", f'{{"id":{key},"n":{"[]" if key == 6 else 1}}}')
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.ids(), [*range(6), *range(7, 70)])
        self.assert_counts(sink, loaded=69, failed=1)

    def test_spooled_rows_keep_their_way_to_the_shards(self):
        self.create_cluster("id")
        self.assert_spool_waits({"id": 1}, split_mode="true")

    def test_changes_cannot_meet_under_a_random_key(self):
        self.create_cluster("id + rand()")
        upserts = {"enable_upsert_delete": True, "primary_key": "id", "split_mode": True}
        self.assert_refused(USAGE, "must meet on one shard", self.open, **upserts)

    def test_changes_meet_on_their_shard(self):
        self.create_cluster("id")
        sink = self.open(
            split_mode=True, enable_upsert_delete=True, primary_key="id", batch_max_rows=100
        )
        changes = random_changes(6, 300)
        apply(sink, changes)
        self.assert_flushes(sink)
        self.assertEqual(self.read("id", "v"), outcome_of(changes))

    def test_what_is_refused_at_open(self):
        self.create_cluster("n")
        upserts = {"enable_upsert_delete": True, "primary_key": "id"}
        self.assert_refused(USAGE, "or split_mode", self.open, **upserts)
        self.assert_refused(USAGE, "must meet on one shard", self.open, split_mode=True, **upserts)
        self.assert_refused(
            USAGE, "places rows by n", self.open, split_mode=True, sharding_key="id"
        )
        self.assert_refused(
            CONNECT, "127.0.0.1:1", self.open, split_mode=True, redirect_map="*=*:1"
        )
        self.store.sql(f"ALTER TABLE s1.{self.table} MODIFY COLUMN u UInt8")
        self.assert_refused(USAGE, "`u` is UInt8 there", self.open, split_mode=True)
        self.assert_refused(USAGE, "on a shard: UInt8", self.open)
        self.open(unchecked_columns="u")

    def test_shards_that_cannot_be_seen_leave_the_columns_unchecked(self):
        self.create(columns=COLUMNS, engine="Distributed(three, '', nothing, id)")
        self.assert_refused(USAGE, "not seen on a shard", self.open)


class Samples(Case):
    def test_a_spool_of_version_1_opens_whole(self):
        self.table = "sample"
        self.create(keyed=True, columns="id UInt64, v Nullable(String), t DateTime('UTC')")
        unpack_spool("tests/support/samples/spool_1_clickhouse.txt", self.directory)
        sink = self.open(spool_dir=self.directory / "spool")
        self.assert_flushes(sink)
        self.assertEqual(
            self.read("id", "v", "t"),
            [(2, None, "2024-01-02 03:04:05"), (2**64 - 1, "é\n", "2024-07-01 16:00:00")],
        )
        self.assert_counts(sink, loaded=4)
