"""Documents, their ids and their indices."""

from .case import Case, unpack_spool
from .library import FAILED, LOAD, RETRIED, ROW, TIMEOUT, USAGE, WARNING


class Documents(Case):
    def documents(self, index=None):
        return {
            (hit["_index"], hit["_id"]): hit["_source"]
            for hit in self.store.hits(index or self.table)
        }

    def test_an_id_is_joined_from_the_keys_and_never_ambiguous(self):
        self.options = self.store.options_for(self.table)
        sink = self.open(primary_key="b,a", key_delimiter="::")
        good = [{"a": "x::y", "b": 'é"1'}, {"a": "", "b": "2"}]
        bad = [
            {"a": "y", "b": "1::x"},
            {"a": ":y", "b": "1:"},
            {"a": None, "b": "3"},
            {"a": "x" * 512, "b": "4"},
        ]
        for row in bad[:2] + good + bad[2:]:
            sink.append(**row)
        self.assert_flushes(sink, LOAD)
        self.assertEqual(
            self.documents(), {(self.table, 'é"1::x::y'): good[0], (self.table, "2::"): good[1]}
        )
        self.assertEqual(sink.handed_back(), bad)

    def test_spooled_rows_wait_for_their_own_id(self):
        self.options = self.store.options_for(self.table) | {"primary_key": "a,b"}
        self.assert_spool_waits({"a": "x", "b": "y"}, key_delimiter=":")
        self.assertEqual(list(self.documents()), [(self.table, "x_y")])

    def test_a_spool_of_version_1_opens_under_its_terms_however_spelt(self):
        self.table = "sample"
        self.options = self.store.options_for(self.table) | {"spool_dir": self.directory / "spool"}
        unpack_spool("tests/support/samples/spool_1_terms.txt", self.directory)
        self.assert_counts(self.open(primary_key="b,a"))
        self.assert_flushes(self.open(primary_key=" `a` , b", key_delimiter="_"))
        self.assertEqual(self.documents(), {("sample", "x_1"): {"a": "x", "b": 1, "v": "é"}})

    def test_fields_name_the_index_and_a_key_is_its_own_in_each(self):
        self.options = self.store.options_for(self.table + "-${region}")
        sink = self.open(primary_key="id", enable_upsert_delete=True)
        for region in "EU", "us", "a,b", "*":
            sink.append(id=1, region=region)
        sink.append(id=2, region="us")
        sink.delete(id=2, region="us")
        sink.delete(id=2, region="none")
        self.assert_flushes(sink, LOAD)
        self.assertEqual(
            self.documents(f"{self.table}-*").keys(),
            {(f"{self.table}-{r}", "1") for r in ("eu", "us")},
        )
        self.assert_counts(sink, loaded=4, failed=3)

    def test_a_key_is_one_key_in_every_spelling_of_its_index(self):
        self.options = self.store.options_for(self.table + "-${region}")
        sink = self.open(primary_key="id")
        for number, region in enumerate(["eu", "EU", "eu", "Eu"]):
            sink.append(id=1, region=region, n=number)
        self.assert_flushes(sink)
        self.assertEqual([each["n"] for each in self.documents(f"{self.table}-*").values()], [3])

    def test_a_spool_keeps_the_fields_of_the_index_among_the_keys(self):
        self.options = self.store.options_for(self.table + "-${region}")
        for keys in "id", "id,region":
            options = {"primary_key": keys, "spool_dir": self.directory}
            dead = self.open(batch_interval_ms=3600000, **options)
            for region in "eu", "us":
                dead.append(id=1, region=region)
            dead.free()
            sink = self.open(**options)
            self.assert_flushes(sink)
            self.assertEqual(sink.count("rows_loaded"), 2)
        self.assertEqual(len(self.documents(f"{self.table}-*")), 4)

    def test_true_and_1_are_two_keys(self):
        self.options = self.store.options_for(self.table)
        self.store.create(self.table, dynamic=False, types={})
        sink = self.open(primary_key="k")
        for key in True, 1:
            sink.append(k=key)
        self.assert_flushes(sink)
        self.assertEqual({key for _, key in self.documents()}, {"true", "1"})

    def test_an_upsert_replaces_and_a_partial_update_merges(self):
        self.create(keyed=True)
        for is_partial, expected in (True, {"id": 1, "v": "a", "w": 3}), (False, {"id": 1, "w": 3}):
            sink = self.open(partial_update=is_partial)
            sink.append(id=1, v="a", w=2)
            sink.append(id=1, w=3)
            self.assert_flushes(sink)
            self.assertEqual(self.store.read(self.table), [expected])

    def test_new_fields_pass_and_are_checked_once_they_are_mapped(self):
        self.options = self.store.options_for(self.table)
        sink = self.open(primary_key="day")
        self.assertIn("no such index yet", sink.seen(WARNING)[0].message)
        for number in range(3):
            row = {
                "day": "2024-01-02",
                "n": [number, 2],
                "o": {"p": [{"q": 1}]},
                f"f{number}": True,
            }
            sink.append(**row)
            self.assert_flushes(sink)
            self.assertEqual(self.documents(), {(self.table, "2024-01-02"): row})
        self.assert_refused(ROW, "fraction", sink.append, day="2024-01-02", n=3.5)

    def test_a_field_that_is_not_enabled_takes_anything_as_it_is(self):
        self.create(properties={"v": {"enabled": False}})
        sink = self.open()
        values = ["12", "words", {"a": 1}]
        for key, value in enumerate(values):
            sink.append(id=key, v=value)
        self.assert_flushes(sink)
        self.assertEqual(self.read("v"), [(value,) for value in values])

    def test_a_strict_mapping_refuses_other_fields(self):
        self.create(dynamic="strict")
        self.assert_refused(ROW, "no such column", self.open().append, id=1, w=1)

    def test_only_the_items_that_failed_go_again(self):
        open_index, blocked = f"{self.table}-a", f"{self.table}-b"
        for index in open_index, blocked:
            self.store.create(index)
        block = "index.blocks.read_only_allow_delete"
        self.store.ask("PUT", f"/{blocked}/_settings", {block: True})
        self.options = self.store.options_for(self.table + "-${v}")
        relay = self.relay()
        sink = self.open()
        for key in range(10):
            sink.append(id=key, v="ab"[key % 2], tag="poison" if key == 4 else "::1")
        self.assertEqual(sink.flush(0), TIMEOUT)
        self.until(lambda: sink.seen(RETRIED))
        relay.plan += ["hold request"]
        self.until(lambda: relay.held_request)
        self.assertEqual(
            (relay.held_request.count(b'"v":"a"'), relay.held_request.count(b'"v":"b"')), (0, 5)
        )
        self.store.ask("PUT", f"/{blocked}/_settings", {block: None})
        self.assert_flushes(sink, LOAD)
        self.assertEqual(sink.seen(RETRIED)[0].cause, "overloaded")
        self.assertEqual(len(self.documents(f"{self.table}-*")), 9)
        self.assert_counts(sink, loaded=9, failed=1)

    def test_a_request_that_comes_late_does_not_undo_a_later_one(self):
        self.create(keyed=True)
        relay = self.relay()
        sink = self.open()
        relay.plan += ["hold request"]
        for value in "old", "new":
            sink.append(id=1, v=value)
            self.assert_flushes(sink)
        self.assertIn(b"version_conflict", relay.deliver_held_request())
        self.assertEqual(self.read("v"), [("new",)])

    def test_a_request_that_is_too_large_is_split(self):
        self.create()
        sink = self.open()
        for key in range(6):
            sink.append(id=key, v=" " * (1_100_000 if key == 2 else 400_000))
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.ids(), [0, 1, 3, 4, 5])
        self.assertIn("413", sink.seen(FAILED)[0].message)

    def test_an_update_that_fails_its_request_is_found(self):
        self.create(keyed=True)
        relay = self.relay()
        sink = self.open(partial_update=True)
        relay.plan += ["pass"] * 64
        sink.append_text("raw", '{"id":0,"w":1,"w":2}')
        for key in range(1, 64):
            sink.append(id=key)
        self.assert_flushes(sink, LOAD)
        self.assertEqual(self.ids(), [*range(1, 64)])
        self.assert_counts(sink, loaded=63, failed=1)
        self.assertGreater(len(relay.plan), 50)  # The rest did not go one by one.

    def test_a_row_that_a_pipeline_fails_is_handed_back(self):
        self.create()
        fail = {"fail": {"if": "ctx.id == 1", "message": "not wanted"}}
        self.store.ask("PUT", "/_ingest/pipeline/picky", {"processors": [fail]})
        sink = self.open(**{"query.pipeline": "picky"})
        for key in range(3):
            sink.append(id=key)
        self.assert_flushes(sink, LOAD)
        self.assertEqual((self.ids(), sink.handed_back()), ([0, 2], [{"id": 1}]))

    def test_a_row_that_a_pipeline_drops_or_makes_clash_is_handed_back(self):
        self.create()
        steps = [{"drop": {"if": "ctx.id == 0"}}, {"set": {"field": "_id", "value": "one"}}]
        self.store.ask("PUT", "/_ingest/pipeline/same", {"processors": steps})
        sink = self.open(**{"query.pipeline": "same"})
        for key in range(3):
            sink.append(id=key)
            sink.flush()
            sink.acknowledge()
        self.assertEqual((self.ids(), sink.handed_back()), ([1], [{"id": 0}, {"id": 2}]))
        dropped, clashed = sink.seen(FAILED)
        self.assertIn("dropped", dropped.message)
        self.assertIn("409", clashed.message)

    def test_a_delete_fails_on_a_missing_index_and_does_not_create_it(self):
        self.options = self.store.options_for(self.table)
        sink = self.open(primary_key="id", enable_upsert_delete=True)
        sink.delete(id=1)
        self.assert_flushes(sink, LOAD)
        self.assertIn("no index", sink.seen(FAILED)[0].message)
        self.assertEqual(self.store.ask("GET", f"/{self.table}*"), {})

    def test_a_pipeline_a_data_stream_and_wait_visible(self):
        self.store.ask(
            "PUT", "/_ingest/pipeline/p", {"processors": [{"set": {"field": "w", "value": 1}}]}
        )
        settings = {"number_of_replicas": 0}
        self.store.ask(
            "PUT",
            "/_index_template/s",
            {"index_patterns": ["stream"], "data_stream": {}, "template": {"settings": settings}},
        )
        self.options = self.store.options_for("stream")
        for _ in range(2):
            sink = self.open(wait_visible=True, **{"query.pipeline": "p"})
            sink.append(**{"@timestamp": "2024-01-02T03:04:05Z"})
            self.assert_flushes(sink)
        self.assertEqual(self.store.ask("GET", "/stream/_count?q=w:1")["count"], 2)

    def test_the_type_is_sent_where_the_version_is_not_asked(self):
        self.create()
        relay = self.relay()
        sink = self.open(index_type="old", schema="id BIGINT")
        relay.plan += ["hold request"]
        sink.append(id=1)
        sink.flush()
        self.assertIn(b'{"create":{"_type":"old","_id":', relay.held_request)
        self.assertEqual(self.ids(), [])

    def test_what_is_refused_at_open(self):
        self.create()
        for words, options in [
            *(("index's name", {"table": name}) for name in ("Big", "a*", "_a", "a,b", "a${b")),
            ("no mapping types", {"index_type": "doc"}),
            ("set primary_key", {"enable_upsert_delete": True}),
            ("needs `w`", {"table": "a${w}", "schema": "id INT"}),
            ("reads the reply", {"query.filter_path": "took"}),
        ]:
            self.assert_refused(USAGE, words, self.open, **options)
