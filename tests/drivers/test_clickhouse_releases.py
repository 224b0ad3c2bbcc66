"""What depends on the server's release. It runs on the current engine, and on an older one."""

from .case import Case
from .library import DOUBTED, FAILED, IN_DOUBT, LOAD, ROW, USAGE

EARLY = "1965-03-04 05:06:07.900"
PLAIN = "MergeTree ORDER BY id"
WINDOW = f"{PLAIN} SETTINGS non_replicated_deduplication_window = "


class ReleaseValues(Case):
    def assert_takes(self, kind, good, bad, **options):
        """Each good value is paired with the text that the server then prints for it."""
        self.rename()
        self.create(columns=f"id Int64, v {kind}")
        sink = self.open(**options)
        for value in bad:
            self.assert_refused(ROW, "`v`", sink.append, id=0, v=value)
        for key, (value, _) in enumerate(good):
            sink.append(id=key, v=value)
        self.assert_flushes(sink)
        rows = self.store.select(f"SELECT toString(v) AS text FROM d.{self.table} ORDER BY id")
        self.assertEqual([row["text"] for row in rows], [text for _, text in good])

    def test_a_fraction_before_1970_is_exact_or_refused(self):
        whole = ("1965-03-04 05:06:07", "1965-03-04 05:06:07.000")
        late = ("1970-01-01 00:00:00.900",) * 2
        kind = "DateTime64(3, 'UTC')"
        if self.store.release > (25, 8):
            self.assert_takes(kind, [whole, late, (EARLY, EARLY)], [])
        else:
            self.assert_takes(kind, [whole, late], [EARLY, EARLY + "Z", "1969-12-31 23:59:59.999"])
            self.assert_takes(f"Array({kind})", [], [[EARLY]])
            self.assert_takes(f"JSON(t {kind})", [], [{"t": EARLY}])

    def test_an_enum_takes_only_its_names(self):
        kind = r"Enum8('a' = 1, 'b' = 2, '1' = 3, 'it\'s, (x)' = -4)"
        good = [("b", "b"), (1, "1"), ("it's, (x)",) * 2]
        self.assert_takes(kind, good, ["2", 2, "B", ""])
        self.assert_takes(f"Array({kind})", [(["a"], "['a']")], [["2"]])

    def test_addresses(self):
        self.assert_takes(
            "IPv4", [("10.0.0.1",) * 2], ["10.0.1", "256.0.0.1", "::1", 1, "1.2.3.4/8"]
        )
        good = [("2001:DB8:0::1", "2001:db8::1"), ("10.0.0.1", "::ffff:10.0.0.1")]
        self.assert_takes("IPv6", good, ["1::2::3", "", "::1\0"])

    def test_an_address_is_one_key_in_any_spelling(self):
        self.create(columns="id Int64, k IPv6", engine=PLAIN)
        sink = self.open(enable_upsert_delete=True, primary_key="k")
        sink.append(id=1, k="2001:DB8:0::1")
        sink.append(id=2, k="2001:db8::1")
        self.assert_flushes(sink)
        self.assertEqual(self.ids(), [2])

    def test_bfloat16(self):
        self.assert_takes("BFloat16", [(1000, "1000"), (-0.5, "-0.5")], [1001, 0.1, 3.4e38])
        self.assert_takes("BFloat16", [(1003, "1004"), (1002, "1000")], [3.4e38], rounding=True)

    def test_times(self):
        if self.store.release < (26, 11):
            self.create(columns="id Int64, v Time")
            self.assert_refused(USAGE, "unchecked_columns", self.open)
            return
        good = [("12:00:01",) * 2, ("-100:00:01",) * 2]
        self.assert_takes("Time", good, ["12:00:01.5", "12:61:00", "1000:00:00"])
        good = [("12:00:01.5", "12:00:01.500"), ("-01:00:01.25", "-01:00:01.250")]
        good += [("-00:00:00.25", "-00:00:00.250")]
        self.assert_takes("Time64(3)", good, ["12:00:01.0005"])

    def test_geometry(self):
        self.assert_takes("Point", [([1.5, 2], "(1.5,2)")], [[1, None], [1, 2, 3]])
        self.assert_takes("Polygon", [([[[0.1, 2]]], "[[(0.1,2)]]")], [[[0.1, 2]]])

    def test_typed_paths_are_checked(self):
        kind = (
            "JSON(max_dynamic_paths=9, a Int8, b.d Date, p Decimal(20,2), l Array(UInt8), SKIP z)"
        )
        self.create(columns=f"id Int64, j {kind}")
        sink = self.open()
        for bad in {"a": 3.7}, {"b": {"d": "2200-01-01"}}, {"b.d": "2200-01-01"}, {"l": [300]}, [1]:
            self.assert_refused(ROW, "`j`", sink.append, id=1, j=bad)
        rest = '"b":{"d":"2024-01-02","a":3.5},"p":123456789012345678.12'
        sink.append_text("json", '{"id":1,"j":{"a":3,"A":0.5,' + rest + "}}")
        self.assert_flushes(sink)
        paths = "j.a AS a, j.b.d AS d, toString(j.p) AS p, toString(j.b.a) AS other"
        self.assertEqual(
            self.store.select(f"SELECT {paths} FROM d.{self.table}"),
            [{"a": 3, "d": "2024-01-02", "p": "123456789012345678.12", "other": "3.5"}],
        )
        sink = self.open(schema="id BIGINT, j JSON")
        sink.append(id=2, j={"a": 3.7})
        self.assert_flushes(sink, LOAD)
        self.assertIn("types of its paths", sink.seen(FAILED)[0].message)

    def test_a_mixed_array_keeps_its_elements(self):
        self.create(columns="id Int64, j JSON")
        sink = self.open()
        for bad in [1, True], [[2**53 + 1], [0.5]]:
            self.assert_refused(ROW, "one type", sink.append, id=1, j={"a": [{"b": bad}]})
        document = {"k": [1, "2"], "l": [{"a": 1, "b": True}], "m": [2**53 + 1, 1], "n": [True]}
        sink.append(id=1, j=document)
        self.assert_flushes(sink)
        self.assertEqual(repr(self.read("j")), repr([(document,)]))

    def test_a_mixed_array_is_refused_in_a_declared_column_too(self):
        self.create(columns="id Int64, j JSON")
        sink = self.open(schema="id BIGINT, j JSON")
        sink.append(id=1, j={"a": [1, True]})
        sink.append(id=2, j={"a": [1, 2]})
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.ids(), [2])

    def test_two_values_for_one_path_fail_whatever_the_profile_says(self):
        self.create(columns="id Int64, j JSON")
        sink = self.open()
        self.store.sql("SET type_json_skip_duplicated_paths = 1")
        self.addCleanup(self.store.sql, "SET type_json_skip_duplicated_paths = DEFAULT")
        sink.append(id=1, j={"a.b": 1, "a": {"b": 2}})
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.ids(), [])

    def test_other_types_must_be_allowed(self):
        self.create(columns="id Int64, v Array(Dynamic)")
        self.assert_refused(USAGE, "Array(Dynamic)", self.open)
        sink = self.open(unchecked_columns="v")
        sink.append(id=1, v=["x"])
        self.assert_flushes(sink)
        self.assertEqual(self.read("v"), [(["x"],)])

    def test_a_computed_column_fails_one_row(self):
        for computed in "accurateCast(n, 'UInt8')", "length(repeat('x', n * 10000))":
            self.rename()
            self.create(columns=f"id Int64, n Int32, m UInt64 MATERIALIZED {computed}")
            sink = self.open()
            for key, n in enumerate([1, 300, 2]):
                sink.append(id=key, n=n)
            self.assert_flushes(sink, LOAD)
            self.assertEqual(self.ids(), [0, 2])
            self.assert_counts(sink, loaded=2, failed=1)


class ReleaseRetries(Case):
    def add_view(self, source, engine, is_inner=False):
        """Returns the name from which its rows can be read."""
        target = f"{source}_to"
        select = f"AS SELECT id FROM d.{source}"
        if is_inner:
            self.store.sql(f"CREATE MATERIALIZED VIEW d.{target} ENGINE = {engine} {select}")
        else:
            self.store.sql(f"CREATE TABLE d.{target} (id Int64) ENGINE = {engine}")
            self.store.sql(f"CREATE MATERIALIZED VIEW d.`{source} view` TO d.{target} {select}")
        return target

    def test_a_view_with_a_window_gets_each_row_once(self):
        self.create()
        first = self.add_view(self.table, f"{WINDOW}100")
        second = self.add_view(first, f"{WINDOW}100", is_inner=True)
        relay = self.relay()
        sink = self.open()
        self.assertEqual(sink.guarantee, "exactly_once")
        relay.plan += ["cut reply"]
        for _ in range(2):
            sink.append(id=1)
            self.assert_flushes(sink)
        self.assertEqual(sink.count("retries"), 1)
        for table in self.table, first, second:
            self.assertEqual(len(self.store.select(f"SELECT id FROM d.{table}")), 2, table)

    def test_a_view_without_one_lowers_the_guarantee(self):
        for keyed in False, True:
            self.rename()
            self.create(keyed=keyed)
            self.add_view(self.add_view(self.table, f"{WINDOW}100"), PLAIN)
            self.assertEqual(self.open().guarantee, "at_least_once")

    def test_a_retry_past_the_window_is_in_doubt(self):
        self.create(engine=f"{WINDOW}2")
        relay = self.relay()
        sink = self.open(retry_backoff_ms=3000, max_retry_backoff_ms=3000)
        relay.plan += ["cut reply"]
        sink.append(id=0)
        sink.flush(0)
        self.until(lambda: sink.count("retries"))
        for key in 1, 2, 3:
            self.store.sql(f"INSERT INTO d.{self.table} (id) VALUES ({key})")
        self.assert_flushes(sink, IN_DOUBT)
        self.assertEqual(self.ids(), [0, 1, 2, 3])
        self.assertIn("deduplication window", sink.seen(DOUBTED)[0].message)

    def upsert_twice(self, engine, columns, later):
        """Stores the keys 1 to 5 with n=1, and then sends `later`. Returns the sink and a view."""
        self.create(columns=f"id Int64, n Int32{columns}", engine=engine)
        view = self.add_view(self.table, PLAIN)
        sink = self.open(enable_upsert_delete=True, primary_key="id")
        for key in range(1, 6):
            sink.append(id=key, n=1)
        self.assert_flushes(sink)
        for row in later:
            sink.append(**row)
        return sink, view

    def test_an_upsert_that_the_table_rejects_deletes_nothing(self):
        columns = (
            ", a Nested(x Int8, y Int8), m UInt8 MATERIALIZED accurateCast(n, 'UInt8'), "
            "CONSTRAINT c CHECK n != 7"
        )
        bad = [{"id": 2, "n": 7}, {"id": 3, "n": 300}, {"id": 4, "n": 2, "a.x": [1], "a.y": [1, 2]}]
        sink, view = self.upsert_twice(PLAIN, columns, [{"id": 1, "n": 2}, *bad, {"id": 5, "n": 2}])
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.read("n"), [(2,), (1,), (1,), (1,), (2,)])
        self.assert_counts(sink, loaded=7, failed=3)
        self.assertEqual(len(self.store.select(f"SELECT id FROM d.{view}")), 7)

    def test_a_trial_stores_nothing_in_a_table_with_its_own_demand_for_space(self):
        engine = f"{PLAIN} SETTINGS min_free_disk_bytes_to_perform_insert = 1"
        sink, view = self.upsert_twice(engine, "", [{"id": 1, "n": 2}])
        self.assert_flushes(sink)
        self.assertEqual(len(self.store.select(f"SELECT id FROM d.{view}")), 6)
