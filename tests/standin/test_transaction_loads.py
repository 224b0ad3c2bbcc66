"""The bodies and options of the loads in a transaction."""

from .case import JSON
from .txn_case import TransactionCase


class TransactionLoads(TransactionCase):
    def setUp(self):
        super().setUp()
        self.does("begin")

    def test_csv_bodies_are_joined(self):
        self.does("load", "1,a")
        self.does("load", "b\n2,c\n")
        self.does("commit")
        self.assertEqual(self.values(), ["ab", "c"])

    def test_json_bodies_stand_alone(self):
        self.steps("load", "load", "commit", body='[{"k":1}]', **JSON)
        self.assertEqual(self.values("k"), [1, 1])

    def test_quoting_options_are_ignored(self):
        self.does("load", '1, "a"\n', enclose='"', trim_space="true", skip_header=1)
        self.does("commit")
        self.assertEqual(self.values(), [' "a"'])

    def test_partial_update_must_be_lower_case(self):
        self.does("load", partial_update="TRUE")
        self.does("begin", label="b")
        self.answers("ANALYSIS_ERROR", "Only primary key", "load", label="b", partial_update="true")

    def test_options_must_not_change(self):
        self.does("load")
        self.does("load", max_filter_ratio=1, strict_mode="TRUE")
        self.answers("INTERNAL_ERROR", "load request not equal last.", "load", columns="k,v")
        self.assertEqual(self.state(), "ABORTED")

    def test_another_table_does_not_abort(self):
        self.answers("INVALID_ARGUMENT", "table u not equal transaction table t", "load", table="u")
        self.steps("load", "prepare")

    def test_sizes_add_up(self):
        self.set(json_max_bytes=17, body_max_bytes=30)
        self.does("load", '[{"k":1}]', **JSON)
        self.answers("INTERNAL_ERROR", "data [ 18 ]", "load", '[{"k":1}]', **JSON)
        self.assertEqual(self.state(), "ABORTED")
        self.steps("begin", *["load"] * 7)
        self.answers("INTERNAL_ERROR", "body size 32 exceed limit", "load")

    def test_bad_rows_show_at_prepare_without_counts(self):
        self.does("load", "x,a\n")
        result = self.answers("INTERNAL_ERROR", "too many filtered rows", "prepare")
        self.assertEqual(list(result), ["Status", "Message", "ErrorURL"])
        self.assertIn("Row: x,a", self.error_log(result))
        self.assertEqual(self.state(), "ABORTED")

    def test_first_filter_ratio_holds(self):
        self.does("load", max_filter_ratio=0.5)
        self.does("load", "x,a\n")
        result = self.does("prepare")
        self.assertEqual((result["NumberFilteredRows"], "ErrorURL" in result), (1, True))

    def test_versions_show_at_prepare(self):
        self.set(version_limit=0)
        self.does("load")
        self.answers("INTERNAL_ERROR", "too many versions", "prepare")

    def test_nothing_to_prepare(self):
        self.answers("INTERNAL_ERROR", "hasn't send any data yet", "prepare")
        self.steps("begin", "load", body="")
        self.answers("ANALYSIS_ERROR", "No partitions have data", "prepare")
        self.assertEqual(self.state(), "ABORTED")

    def test_one_call_at_a_time(self):
        peer = self.half_load("1,a")
        for call in ("load", "prepare", "commit"):
            self.assertEqual(self.answers("TXN_IN_PROCESSING", "", call)["Label"], "a")
        self.does("rollback")
        peer.send("\n")
        self.assertEqual(peer.receive().json["Status"], "ABORTED")

    def cut_load(self, start, **headers):
        self.half_load(start, **headers).close()
        self.until(lambda: self.stats()["in_flight"] == 0)

    def test_cut_csv_stays_in(self):
        self.cut_load("1,a\n2,b")
        self.does("commit")
        self.assertEqual(self.values(), ["a", "b"])

    def test_cut_json_spoils_the_next_body(self):
        self.cut_load('[{"k":1},', **JSON)
        self.does("load", '[{"k":1},{"k":2}]', **JSON)
        self.answers("DATA_QUALITY_ERROR", "Failed to iterate json array", "prepare")
