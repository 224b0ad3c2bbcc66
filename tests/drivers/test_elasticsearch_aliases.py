"""Aliases and data streams, whose write index can change."""

from .case import Case
from .library import IN_DOUBT, LOAD, RETRIED, USAGE, WARNING

_NOW = {"@timestamp": "2024-01-02T03:04:05Z"}


class Aliases(Case):
    def add_index(self, name, types=None, **alias):
        self.store.create(name, types=types or {"id": "long"})
        self.store.ask("PUT", f"/{name}/_alias/{self.table}", alias)
        self.options = self.store.options_for(self.table)

    def add_stream_template(self, **types):
        mappings = {"properties": {name: {"type": kind} for name, kind in types.items()}}
        template = {"settings": {"number_of_replicas": 0}, "mappings": mappings}
        stream = {"index_patterns": [self.table], "data_stream": {}, "template": template}
        self.store.ask("PUT", f"/_index_template/{self.table}", stream)
        self.options = self.store.options_for(self.table)

    def stored(self, name):
        return [hit["_source"][name] for hit in self.store.hits(self.table)]

    def roll_over(self):
        self.store.ask("POST", f"/{self.table}/_rollover")

    def test_an_alias_has_the_mapping_of_its_write_index(self):
        self.add_index(f"zip-{self.table}-1", {"zip": "long"})
        self.add_index(f"{self.table}-3", {"zip": "long"})
        self.assert_refused(USAGE, "no write index", self.open)
        self.add_index(f"{self.table}-2", {"zip": "keyword"}, is_write_index=True)
        sink = self.open()
        sink.append(zip="00123")
        self.assert_flushes(sink)
        self.assertEqual(self.stored("zip"), ["00123"])

    def test_a_data_stream_has_the_mapping_of_its_last_generation(self):
        self.add_stream_template(zip="long")
        self.store.ask("PUT", f"/_data_stream/{self.table}")
        self.add_stream_template(zip="keyword")
        self.roll_over()
        sink = self.open()
        sink.append(zip="00123", **_NOW)
        self.assert_flushes(sink)
        self.assertEqual(self.stored("zip"), ["00123"])

    def test_a_data_stream_takes_no_keys_even_before_it_exists(self):
        self.add_stream_template()
        for _ in "before", "after":
            self.assert_refused(USAGE, "data stream", self.open, primary_key="id")
            sink = self.open()
            self.assertEqual(sink.guarantee, "at_least_once")
            sink.append(**_NOW)
            self.assert_flushes(sink)
        sink = self.open(table="${name}", primary_key="id")
        sink.append(name=self.table, id=1, **_NOW)
        self.assert_flushes(sink, LOAD)

    def test_the_guarantee_of_a_new_index_and_of_names_from_rows(self):
        self.options = self.store.options_for(self.table)
        self.assertEqual(self.open().guarantee, "exactly_once")
        self.assertEqual(self.open(table="${name}").guarantee, "at_least_once")

    def test_a_row_that_a_rollover_doubles_is_announced(self):
        self.add_index(f"{self.table}-1", is_write_index=True)
        relay = self.relay()
        sink = self.open(retry_backoff_ms=0)
        self.assertEqual(sink.guarantee, "at_least_once")
        relay.plan += ["hold request"]
        sink.append(id=1)
        self.assert_flushes(sink)
        self.roll_over()
        relay.deliver_held_request()
        self.assertEqual(self.stored("id"), [1, 1])
        self.assertIn("may_repeat", [event.cause for event in sink.seen(WARNING)])

    def test_keys_work_on_an_alias_until_it_has_several_indices(self):
        self.add_index(f"{self.table}-1", is_write_index=True)
        self.options |= {"primary_key": "id", "enable_upsert_delete": True}
        sink = self.open(max_retries=1)
        self.assertEqual(sink.guarantee, "exactly_once")
        sink.append(id=1)
        self.assert_flushes(sink)
        self.roll_over()
        self.assert_refused(USAGE, "has 2 indices", self.open)
        sink.delete(id=1)
        self.assert_flushes(sink, LOAD)
        self.assertIn("has 2 indices", sink.seen(RETRIED)[0].message)
        self.assert_counts(sink, loaded=1, failed=1)

    def test_a_rollover_during_a_load_with_keys_leaves_it_in_doubt(self):
        self.add_index(f"{self.table}-1", is_write_index=True)
        relay = self.relay()
        sink = self.open(primary_key="id", max_retries=1)
        relay.plan += [self.roll_over]
        sink.append(id=1)
        self.assert_flushes(sink, IN_DOUBT)
        self.assert_counts(sink, in_doubt=1)
