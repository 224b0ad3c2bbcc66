"""Scripted faults."""

import socket
import time

from .case import CSV, EXPECT, LOAD, SCHEMA, SCHEMA_V2, Case

# The label's state once a fault at each point has ended the load.
STATES = {
    "fe_load": "UNKNOWN",
    "be_header": "UNKNOWN",
    "be_begun": "ABORTED",
    "be_body": "ABORTED",
    "be_before_commit": "ABORTED",
    "be_after_commit": "VISIBLE",
}
UNDECIDED = ("be_begun", "be_body", "be_before_commit")


class Faults(Case):
    def play(self, point, action, label, **keys):
        self.fault(point, action, **keys)
        if action == "drop":
            self.assertRaises(ConnectionError, self.put, label=label)
        elif action == "fail":
            result = self.load(label=label)
            wanted = "FAILED" if point == "fe_load" else "Fail"
            self.assertEqual((result["Status"], result["Message"]), (wanted, "boom"))
        else:
            self.assertEqual(self.put(label=label).status, 502)

    def each_ending(self, points, **common):
        endings = {"drop": {}, "fail": {"message": "boom"}, "reply": {"status": 502}}
        for point in points:
            for action, keys in endings.items():
                self.play(point, action, f"{point}-{action}", **keys, **common)
                yield point, f"{point}-{action}"

    def test_endings_of_a_load(self):
        for point, label in self.each_ending(STATES):
            self.assertEqual(self.state(label), STATES[point], label)
        self.assertEqual(len(self.rows()), 3)

    def test_keep_prepare(self):
        for _, label in self.each_ending(UNDECIDED, keep_prepare=True):
            self.assertEqual(self.state(label), "PREPARE", label)
            self.cancel(label)
            self.assertEqual(self.state(label), "ABORTED", label)

    def test_forget(self):
        for _, label in self.each_ending(["be_after_commit"], forget=True):
            self.assertEqual(self.state(label), "UNKNOWN", label)
        self.assertEqual(len(self.rows()), 3)

    def test_other_endpoints(self):
        for point, call, status, key in (
            ("load_state", lambda: self.get("/api/d/get_load_state?label=a"), 200, "msg"),
            ("cancel", self.cancel, 200, "msg"),
            ("schema", lambda: self.get(SCHEMA), 500, "exception"),
            ("schema", lambda: self.get(SCHEMA_V2), 500, "message"),
            ("sql", lambda: self.sql("SELECT 1"), 500, "msg"),
            ("error_log", lambda: self.get("/api/_load_error_log?file=x", "be1"), 200, None),
        ):
            with self.subTest(point):
                self.fault(point, "fail", message="boom")
                self.fault(point, "drop")
                self.fault(point, "reply", status=503)
                reply = call()
                self.assertEqual(reply.status, status)
                self.assertEqual(reply.json[key] if key else reply.body.decode(), "boom")
                self.assertRaises(ConnectionError, call)
                self.assertEqual([call().status, call().status], [503, 200])

    def test_reply_keys(self):
        self.fault("be_after_commit", "reply", body="abcd", headers={"X": "y"}, pad_to=6)
        reply = self.put()
        self.assertEqual((reply.status, reply.body, reply.headers["X"]), (200, b"abcd  ", "y"))
        self.fault("be_after_commit", "reply", body="abcd", truncate=True)
        reply = self.put()
        self.assertEqual((reply.body, reply.headers["Content-Length"]), (b"ab", "4"))

    def test_hang(self):
        self.fault("be_before_commit", "hang")
        with self.begin() as peer:
            peer.send("1,a\n")
            peer.socket.settimeout(0.1)
            self.assertRaises(socket.timeout, peer.receive)
        self.until(lambda: self.stats()["in_flight"] == 0)
        self.assertEqual(self.state(), "PREPARE")

    def test_waits_that_end(self):
        for action in ("hang", "delay"):
            self.fault("be_begun", action, ms=50)
            started = time.monotonic()
            self.loads()
            self.assertGreaterEqual(time.monotonic() - started, 0.05)

    def test_detach(self):
        self.fault("be_before_commit", "detach", ms=400)
        self.assertRaises(ConnectionError, self.put, label="a")
        self.assertEqual(self.state(), "PREPARE")
        self.until(lambda: self.state() == "VISIBLE")

    def test_be_begun_comes_before_continue(self):
        self.fault("be_begun", "fail", message="boom")
        peer = self.peer("be1")
        peer.send_head("PUT", LOAD, {**EXPECT, **CSV, "Content-Length": 4})
        self.assertEqual(peer.receive().status, 200)

    def messages(self, count):
        return [self.load()["Message"] for _ in range(count)]

    def test_skip_times_and_order(self):
        self.fault("be_header", "fail", message="a", skip=1, times=2)
        self.fault("be_header", "fail", message="b")
        self.assertEqual(self.stats()["faults_pending"], 2)
        self.assertEqual(self.messages(5), ["OK", "a", "a", "b", "OK"])
        self.assertEqual(self.stats()["faults_pending"], 0)

    def test_one_node_for_ever(self):
        self.fault("be_header", "fail", message="a", node="be2", times=-1)
        self.assertEqual(self.messages(4), ["OK", "a", "OK", "a"])
