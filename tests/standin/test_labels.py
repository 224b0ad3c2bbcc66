"""Labels and their states."""

import time

from .case import Case


class Labels(Case):
    def duplicate_status(self):
        result = self.load("2,b\n", label="a")
        self.assertEqual((result["Status"], result["LoadBytes"]), ("Label Already Exists", 0))
        return result["ExistingJobStatus"]

    def test_life_of_a_load(self):
        self.assertEqual(self.state(), "UNKNOWN")
        peer = self.begin()
        self.assertEqual((self.state(), self.duplicate_status()), ("PREPARE", "RUNNING"))
        peer.send("1,a\n")
        self.assertEqual(peer.receive().json["Status"], "Success")
        self.assertEqual((self.state(node="fe2"), self.duplicate_status()), ("VISIBLE", "FINISHED"))
        self.assertEqual(self.rows(), [[1, "a"]])

    def test_scope_is_the_database(self):
        self.control(
            "/sql", "CREATE TABLE d.u (k INT); CREATE DATABASE e; CREATE TABLE e.t (k INT)"
        )
        self.loads(label="a")
        result = self.load("1\n", label="a", path="/api/d/u/_stream_load")
        self.assertEqual(result["Status"], "Label Already Exists")
        self.loads("1\n", label="a", path="/api/e/t/_stream_load")
        self.loads(label="A")

    def test_syntax(self):
        self.loads(label="-_" * 64)
        for label in ("a" * 129, "a:b", "é"):
            self.fails("Label format error", label=label)

    def test_aborted_label_is_free(self):
        self.rejects("", "x,a\n", label="a")
        self.assertEqual(self.state(), "ABORTED")
        self.loads(label="a")

    def test_cut_in_mid_body_aborts(self):
        with self.begin() as peer:
            peer.send("1,a")
        self.until(lambda: self.state() == "ABORTED")

    def test_commits_without_the_client(self):
        self.set(commit_delay_ms=100)
        started = time.monotonic()
        with self.begin() as peer:
            peer.send("1,a\n")
        self.until(lambda: self.state() == "VISIBLE")
        self.assertGreaterEqual(time.monotonic() - started, 0.1)

    def test_publish_timeout(self):
        self.set(publish_delay_ms=500)
        self.assertEqual(self.load(label="a")["Status"], "Publish Timeout")
        self.assertEqual((self.state(), self.rows()), ("COMMITTED", []))
        self.assertEqual(self.duplicate_status(), "FINISHED")
        self.until(lambda: self.state() == "VISIBLE")
        self.assertEqual(self.rows(), [[1, "a"]])

    def assert_cannot_commit(self, peer, words):
        peer.send("1,a\n")
        self.assertIn(words, peer.receive().json["Message"])
        self.assertEqual(self.rows(), [])

    def test_timeout(self):
        peer = self.begin(timeout=1)
        self.until(lambda: self.state() == "ABORTED")
        self.assert_cannot_commit(peer, "timeout by txn manager")

    def test_cancel(self):
        self.assertEqual(self.cancel().json["msg"], "transaction not found: a")
        peer = self.begin()
        self.assertEqual(self.cancel().json["status"], "OK")
        self.assertEqual(self.get("/api/d/get_load_state?label=a").json["reason"], "user cancel")
        self.assert_cannot_commit(peer, "user cancel")
        self.loads(label="a")
        self.assertEqual(self.cancel().json["msg"], "transaction not found: a")

    def test_state_errors(self):
        self.assertEqual(self.get("/api/d/get_load_state").json["msg"], "No label selected.")
        self.assertIn("unknown database", self.get("/api/e/get_load_state?label=a").json["msg"])

    def test_eviction_by_count_lets_rows_load_twice(self):
        self.set(label_keep_max_num=2)
        for label in "abc":
            self.loads(label=label)
        self.assertEqual([self.state(label) for label in "abc"], ["UNKNOWN", "VISIBLE", "VISIBLE"])
        self.loads(label="a")

    def test_eviction_by_age(self):
        self.set(label_keep_max_second=0.05)
        self.loads(label="a")
        self.until(lambda: self.state() == "UNKNOWN")

    def test_eviction_on_request(self):
        self.loads(label="a")
        self.loads(label="b")
        self.control("/labels", {"db": "d", "evict": ["a"]})
        self.assertEqual((self.state("a"), self.state("b")), ("UNKNOWN", "VISIBLE"))
        self.control("/labels", {"db": "d", "evict": "all"})
        self.assertEqual(self.state("b"), "UNKNOWN")

    def test_new_leader_loses_prepare_only(self):
        self.control("/sql", "CREATE TABLE d.u (k INT)")
        self.loads("1\n", label="b", path="/api/d/u/_stream_load")
        peer = self.begin()
        self.control("/leader", {"node": "fe2"})
        self.assertEqual((self.state("a"), self.state("b")), ("UNKNOWN", "VISIBLE"))
        self.assert_cannot_commit(peer, "transaction not found")

    def test_running_limit(self):
        self.set(max_running_txn_num_per_db=1)
        self.begin()
        self.fails("current running txns on db d is 1, larger than limit 1")
