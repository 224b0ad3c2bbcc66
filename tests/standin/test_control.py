"""The control API."""

import hashlib

from .case import EXPECT, LOAD, SCHEMA, SCHEMA_V2, Case


class Control(Case):
    def test_reset(self):
        self.loads(label="a")
        self.set(version_limit=0)
        self.fault("fe_load", "drop")
        self.control("/nodes", {"fe1": "down"})
        self.control("/reset", "")
        self.assertEqual((self.requests(), self.rows(), self.stats()["leader"]), ([], [], "fe1"))
        self.loads(label="a")

    def test_reset_cuts_requests_under_way(self):
        peer = self.begin()
        self.control("/reset", "")
        self.assertTrue(peer.was_closed())
        self.assertEqual(self.state(), "UNKNOWN")

    def test_nodes(self):
        peer = self.begin()
        self.control("/nodes", {"be1": "down"})
        self.assertTrue(peer.was_closed())
        self.control("/nodes", {"fe1": "down"})
        self.assertRaises(ConnectionRefusedError, self.put)
        self.assertEqual(self.stats()["leader"], "fe2")
        self.loads(node="fe2")
        self.control("/nodes", {"fe2": "down"})
        self.fails("Couldn't open transport", node="be2")
        self.control("/nodes", {"fe1": "up", "be1": "up"})
        self.loads(node="be1")

    def test_stats(self):
        self.begin()
        self.loads("1,a\n2,b\n")
        wanted = {"loads_committed": 1, "rows_loaded": 2, "in_flight": 1, "max_in_flight": 2}
        self.assertEqual(self.stats(), {**wanted, "faults_pending": 0, "leader": "fe1"})

    def test_request_fields(self):
        self.fault("be_body", "delay", ms=0)
        self.loads(label="a", Mixed="Case")
        self.state()
        fe, be, state = self.requests()
        self.assertEqual((fe["node"], fe["status"], fe["body_bytes"]), ("fe1", 307, 0))
        self.assertEqual((state["state"], state["label"]), ("VISIBLE", "a"))
        self.assertEqual(state["path"], "/api/d/get_load_state?label=a")
        self.assertEqual(be.pop("headers")["mixed"], "Case")
        self.assertGreater(be.pop("connection"), fe["connection"])
        self.assertGreaterEqual(be.pop("at_ms"), fe["at_ms"])
        self.assertEqual(
            be,
            {
                "node": "be1",
                "kind": "load",
                "method": "PUT",
                "path": LOAD,
                "label": "a",
                "user": "root",
                "body_bytes": 4,
                "body_sha256": hashlib.sha256(b"1,a\n").hexdigest(),
                "body": "1,a\n",
                "status": "Success",
                "http_status": 200,
                "rows": 1,
                "fault": "be_body:delay",
            },
        )

    def test_request_kinds(self):
        self.rejects("", "x,a\n", node="be1")
        self.state()
        self.cancel()
        self.sql("SELECT 1")
        for path in (SCHEMA, SCHEMA_V2, "/"):
            self.get(path)
        kinds = ["load", "error_log", "load_state", "cancel", "sql", "schema", "schema_v2", "other"]
        self.assertEqual([each["kind"] for each in self.requests()], kinds)

    def test_large_body_and_lost_reply(self):
        self.fault("be_after_commit", "drop")
        self.assertRaises(ConnectionError, self.put, "1,a\n" * 16384)
        last = self.requests()[-1]
        self.assertEqual([last[key] for key in ("body", "status", "http_status")], [None] * 3)
        self.assertEqual((last["body_bytes"], last["rows"]), (65536, 16384))

    def test_body_sent_to_a_frontend_is_counted(self):
        peer = self.peer("fe1")
        peer.send_head("PUT", LOAD, {**EXPECT, "Content-Length": 4})
        peer.send("1,a\n")
        self.assertEqual(peer.receive().status, 307)
        self.until(lambda: self.requests()[0]["body_bytes"] == 4)

    def test_mistakes_are_refused(self):
        for path, content in (
            ("/reset", {"all": True}),
            ("/settings", "{"),
            ("/settings", {"version_limits": 1}),
            ("/settings", {"version_limit": "1"}),
            ("/settings", {"time_zone": "Nowhere"}),
            ("/faults", {"at": "sql", "do": "drop"}),
            ("/faults", [{"at": "nowhere", "do": "drop"}]),
            ("/faults", [{"at": "sql", "do": "drop", "ms": 1}]),
            ("/faults", [{"at": "sql", "do": "fail"}]),
            ("/faults", [{"at": "sql", "do": "detach"}]),
            ("/faults", [{"at": "sql", "do": "drop", "node": "be1"}]),
            ("/nodes", {"fe3": "up"}),
            ("/nodes", {"fe1": True}),
            ("/leader", {"node": "be1"}),
            ("/labels", {"db": "e", "evict": "all"}),
            ("/labels", {"db": "d", "evict": "a"}),
        ):
            with self.subTest(path=path, content=content):
                reply = self.try_control(path, content)
                self.assertEqual((reply.status, list(reply.json)), (400, ["error"]))
