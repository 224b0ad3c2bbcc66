"""The behaviour of other releases."""

import dataclasses
import re
from pathlib import Path

from tools.standin.settings import Settings

from .case import EXPECT, JSON, LOAD, PRIMARY, SCHEMA, SCHEMA_V2, Case
from .client import request


class Quirks(Case):
    def differs(self, quirk, observe, without, with_it):
        self.assertEqual(observe(), without)
        self.set(**{quirk: True})
        self.assertEqual(observe(), with_it)

    def stored(self, kind, body, *groups, shown="v", **headers):
        """Return a function that gives the stored values, or the status of a failed load."""

        def observe():
            self.table(kind, PRIMARY)
            status = self.load(body, *groups, **headers)["Status"]
            return self.values(shown) if status == "Success" else status

        return observe

    def test_missing_endpoints(self):
        self.differs("no_v2_schema", lambda: self.get(SCHEMA_V2).status, 200, 404)
        self.differs("no_http_sql", lambda: self.sql("SELECT 1").status, 200, 501)
        self.differs("no_cancel", lambda: self.cancel().status, 200, 501)
        self.assertEqual(self.get(SCHEMA).status, 200)

    def test_old_cancel_route(self):
        def observe():
            request(self.at["fe1"], "POST", "/api/d/a/_cancel")
            return self.state()

        self.begin()
        self.differs("old_cancel_route", observe, "PREPARE", "ABORTED")
        self.begin("b")
        self.assertEqual(self.cancel("b").json["status"], "OK")

    def test_duplicate_label_as_fail(self):
        self.set(duplicate_label_as_fail=True)
        self.loads(label="a")
        result = self.fails("Label [a] has already been used", label="a")
        self.assertNotIn("ExistingJobStatus", result)

    def test_delete_wins_in_load(self):
        observe = self.stored("INT", "1,0,1\n1,5,0\n", columns="k,v,__op")
        self.differs("delete_wins_in_load", observe, [5], [])

    def test_fe_keeps_alive(self):
        self.set(fe_keeps_alive=True)
        peer = self.peer("fe1")
        self.assertIsNone(peer.request("PUT", LOAD, "1,a\n", EXPECT).headers["Connection"])
        # The announced body swallows the start of the next request.
        peer.send("junk")
        self.assertEqual(peer.request("GET", SCHEMA).status, 200)

    def location(self, node, path):
        text = request(self.at[node], "PUT", path, "", EXPECT).headers["Location"]
        return text.encode("latin-1").decode().split("/")

    def test_a_release_selects_its_quirks_and_a_quirk_overrides_it(self):
        self.assertEqual(Settings().changed({"release": "3.5.0"}), Settings())
        changed = Settings().changed({"flat_json": False, "release": "4.1.0"})
        self.assertEqual((changed.flat_json, changed.undecoded_names), (False, False))
        self.assertTrue(changed.now_in_cluster_zone)
        self.assertEqual(self.try_control("/settings", {"release": "2.5"}).status, 400)

    def test_flat_json(self):
        body = '[{"k":1,"v":{"n":9007199254740993}},{"k":2,"v":{"n":0.5}}]'
        before, after = ([{"n": 2**53 + last}, {"n": 0.5}] for last in (1, 0))
        self.differs("flat_json", self.stored("JSON", body, JSON), before, after)

    def test_map_keys_unescaped_twice(self):
        observe = self.stored("MAP<VARCHAR(4),INT>", r'[{"k":1,"v":{"a\\n":1}}]', JSON)
        self.differs("map_keys_unescaped_twice", observe, [{"a\\n": 1}], [{"a\n": 1}])

    def test_enable_http_auth(self):
        result = self.load("x,a\n")
        self.differs("enable_http_auth", lambda: "Row" in self.error_log(result), True, False)
        address, _, path = result["ErrorURL"].removeprefix("http://").partition("/")
        self.assertIn(b"Row: x,a", request(address, "GET", f"/{path}").body)

    def test_follower_redirects_loads(self):
        def observe():
            return self.location("fe2", LOAD)[2]

        self.differs("follower_redirects_loads", observe, self.at["be1"], self.at["fe1"])
        self.loads(node="fe2")

    def test_old_reply_fields(self):
        def observe():
            keys = {*self.loads(), *self.get("/api/d/get_load_state?label=a").json}
            return keys & {*new, "StreamLoadPutTimeMs"}

        self.set(release="4.1.0")
        self.loads(label="a")
        new = {"Db", "Table", "reason", "StreamLoadPlanTimeMs"}
        self.differs("old_reply_fields", observe, new, {"StreamLoadPutTimeMs"})
        self.fails("all partitions have no load data", "")

    def test_old_information_schema(self):
        def observe():
            names = "is_nullable, column_default, generation_expression"
            return self.select(f"SELECT {names} FROM information_schema.columns")

        self.define('k INT DEFAULT "1", g INT AS k + 1')
        new = [["YES", "1", None], ["YES", None, "k + 1"]]
        self.differs("old_information_schema", observe, new, [["NO", None, None]] * 2)

    def test_lower_case_versions_message(self):
        self.set(version_limit=0, lower_case_versions_message=False)
        self.fails("Too many versions. tablet_id")
        self.set(lower_case_versions_message=True)
        self.fails("because of too many versions")

    def test_literal_delimiter_escapes(self):
        observe = self.stored("INT", "1\t2\n", column_separator="\\t")
        self.differs("literal_delimiter_escapes", observe, [2], "Fail")
        self.loads("1\\t2\\n", column_separator="\\t", row_delimiter="\\n")

    def test_csv_varbinary_as_hex(self):
        observe = self.stored("VARBINARY", "1,abab\n", shown="hex(v)")
        self.differs("csv_varbinary_as_hex", observe, ["69B69B"], ["ABAB"])

    def test_no_json_map_struct(self):
        body = '[{"k":1,"v":{"a":1}}]'
        for kind in ("MAP<CHAR(1),INT>", "STRUCT<a INT>"):
            self.set(no_json_map_struct=False)
            self.differs("no_json_map_struct", self.stored(kind, body, JSON), [{"a": 1}], "Fail")

    def test_bad_element_spoils_array(self):
        observe = self.stored("ARRAY<INT>", '[{"k":1,"v":["x"]}]', JSON)
        self.differs("bad_element_spoils_array", observe, [[None]], "Fail")

    def test_case_sensitive_partial_update(self):
        observe = self.stored("INT", "1,2\n", columns="k,V", partial_update="true")
        self.differs("case_sensitive_partial_update", observe, [2], [None])

    def test_manual_names_every_setting(self):
        manual = (Path(__file__).parents[2] / "docs/standin.md").read_text(encoding="utf-8")
        names = {field.name for field in dataclasses.fields(Settings)}
        self.assertEqual(names - set(re.findall(r"`(\w+)`", manual)), set())
