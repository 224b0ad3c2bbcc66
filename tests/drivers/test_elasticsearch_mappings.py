"""What the server indexes for each type of field, at any depth."""

import json

from .case import Case
from .library import FAILED, LOAD, ROW, USAGE

# For each field: values that it indexes as they are, and values that it would change.
_FIELDS = {
    "long": ({}, [3, "4", 5.0, [1, [2]]], [3.5, "3.5", [1, [2.5]], ""]),
    "unsigned_long": ({}, [2**64 - 1], [0.5]),
    "double": ({}, [0.1, 2**53], [2**53 + 1, "1e-400"]),
    "float": ({}, [0.1, 2**24], [2**24 + 1, 1e-60]),
    "half_float": ({}, [0.1, 2048, 65504], [2049, 1e-9, 65520]),
    "scaled_float": ({"scaling_factor": 100}, [0.07, 1.15, -3], [0.005, 1e18]),
    "date": (
        {},
        ["2024-01-02T03:04:05.678000Z", "2024-01-02"],
        ["2024-01-02T03:04:05.6789Z", 1.5],
    ),
    "date_nanos": ({}, ["2024-01-02T03:04:05.678901Z"], []),
    "integer_range": ({}, [{"gte": 1, "lt": None}], [{"gte": 1.5}]),
    "date_range": ({}, [{"gte": "2024-01-02"}], [{"lt": "2024-01-02T03:04:05.6789Z"}]),
    "keyword": ({"fields": {"n": {"type": "long", "ignore_malformed": True}}}, ["x", "1"], ["1.5"]),
    "ip": ({}, ["::1"], ["1.2.3"]),
    "geo_point": ({}, [{"lat": 1.5, "lon": 2}, [2, 1.5]], [{"lat": 100, "lon": 2}]),
}


class Mappings(Case):
    def load(self, rows, **options):
        """Returns the rows that were refused or handed back, in the order given."""
        sink = self.open(**options)
        for key, row in enumerate(rows):
            sink.append_text("json", json.dumps({"id": key} | row))
        sink.flush()
        bad = {row["id"] for row in sink.handed_back()}
        self.assertEqual(self.ids(), [key for key in range(len(rows)) if key not in bad])
        self.messages = [event.message for event in sink.seen(FAILED)]
        return [row for key, row in enumerate(rows) if key in bad]

    def test_each_type_is_checked_within_objects_and_under_dotted_names(self):
        fields = {name: {"type": name} | more for name, (more, _, _) in _FIELDS.items()}
        inner = {"properties": {"p": {"properties": fields}}}
        self.create(
            properties={"id": {"type": "long"}, "o": inner, "n": inner | {"type": "nested"}}
        )
        good, bad = [], []
        for name, (_, *values) in _FIELDS.items():
            for rows, some in zip((good, bad), values):
                for value in some:
                    rows += [{"o": {"p": {name: value}}}, {f"o.p.{name}": value}]
                    rows += [{"n": [{"p": None}, {f"p.{name}": value}]}]
        self.assertEqual(self.load(good + bad), bad)
        self.assertIn("`o.p.long`: 3.5 has a fraction", self.messages[0])
        total = {"size": 0, "aggs": {"a": {"sum": {"field": "o.p.long"}}}}
        answer = self.store.ask("POST", f"/{self.table}/_search", total)
        self.assertEqual(answer["aggregations"]["a"]["value"], 2 * 15)

    def test_a_column_is_checked_for_its_width_unless_the_user_allows_less(self):
        types = {"id": "long", "f": "float", "h": "half_float", "t": "date"}
        rows = [{"f": 2**24 + 1}, {"h": 2049}, {"t": "2024-01-02T03:04:05.678901Z"}]
        for options, bad in [
            ({}, rows),
            ({"schema": "id INT, f DOUBLE, h ANY, t DATETIME"}, rows[::2]),
            ({"unchecked_columns": "t"}, rows[:2]),
            ({"schema": "none"}, []),
            ({"rounding": True}, []),
        ]:
            self.rename()
            self.create(types=types)
            self.assertEqual(self.load(rows, **options), bad, options)
        self.assertEqual(
            self.read("f", "t"), [(2**24 + 1, None), (None, None), (None, rows[2]["t"])]
        )

    def test_a_type_that_cannot_be_checked_must_be_allowed_by_name(self):
        rank = {"type": "rank_feature"}
        for field, value in (rank, 1001), ({"properties": {"r": rank}}, {"r": 1001}):
            self.rename()
            self.create(properties={"id": {"type": "long"}, "v": field})
            for words in "`v`", "rank_feature", "unchecked_columns":
                self.assert_refused(USAGE, words, self.open)
            self.assert_refused(ROW, "option columns", self.open(columns="id").append, id=1, v=1)
            self.assertEqual(self.load([{"v": value}], unchecked_columns="v"), [])

    def test_a_type_that_cannot_be_checked_is_refused_once_the_index_gains_it(self):
        self.create()
        sink = self.open()
        sink.append(id=1, r=1001)
        sink.append(id=2)
        self.store.ask(
            "PUT", f"/{self.table}/_mapping", {"properties": {"r": {"type": "rank_feature"}}}
        )
        self.assert_flushes(sink, LOAD)
        self.assertIn("rank_feature", sink.seen(FAILED)[0].message)
        self.assert_refused(ROW, "unchecked_columns", sink.append, id=3, r=1001)
        self.assertEqual(self.ids(), [2])

    def test_a_new_field_is_checked_within_the_load_that_maps_it(self):
        self.create()
        rows = [{"o": {"n": 3}}, {"o": {"n": 3.5}}, {"o": {"n": 4}, "x": 0.5}, {"x": 1}]
        self.assertEqual(self.load(rows), [rows[1]])

    def test_a_rejected_row_does_not_count_as_having_mapped_its_field(self):
        self.create()
        rows = [{"n": 0.5, "tag": "poison"}, {"n": 3}, {"n": 3.5}]
        self.assertEqual(self.load(rows), rows[::2])

    def test_a_field_that_stays_unmapped_costs_one_more_request(self):
        self.create()
        self.store.ask(
            "PUT", "/_ingest/pipeline/less", {"processors": [{"remove": {"field": "n"}}]}
        )
        relay = self.relay()
        relay.plan += ["pass"] * 10
        self.assertEqual(self.load([{"n": 1}] * 20, **{"query.pipeline": "less"}), [])
        self.assertEqual(len(relay.plan), 8)

    def test_an_index_that_rows_name_is_checked_by_its_own_mapping_or_template(self):
        mappings = {"properties": {"n": {"type": "byte"}}}
        template = {"index_patterns": [f"{self.table}-c"], "template": {"mappings": mappings}}
        self.store.ask("PUT", f"/_index_template/{self.table}", template)
        self.store.create(f"{self.table}-a", types={"n": "long"})
        self.store.create(f"{self.table}-b", types={"n": "double"})
        self.options = self.store.options_for(self.table + "-${v}")
        self.table += "-*"
        rows = [{"v": name, "n": 3.5} for name in "abc"]
        self.assertEqual(self.load(rows), rows[::2])

    def test_names_match_exactly(self):
        self.create()
        sink = self.open()
        sink.append(ID="a")
        sink.append_text("json", '{"id":1,"ID":"b"}')
        self.assert_flushes(sink)
        self.assertCountEqual(self.store.read(self.table), [{"ID": "a"}, {"id": 1, "ID": "b"}])
        sink = self.open()
        sink.append(id=2.5, ID="c")
        self.assert_flushes(sink, LOAD)
        self.rename()
        self.create(dynamic="strict")
        self.assert_refused(ROW, "the nearest is `id`", self.open().append, ID=1)
