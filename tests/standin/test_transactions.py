"""The transaction interface: states, and what each call answers in each of them."""

from .client import basic, request
from .txn_case import NAMES, TransactionCase


class Transactions(TransactionCase):
    def test_two_phases(self):
        number = self.does("begin")["TxnId"]
        self.assertEqual(self.does("load")["LoadBytes"], 4)
        self.does("load", "2,b\n")
        self.assertEqual(self.state(), "PREPARE")
        result = self.does("prepare")
        self.assertEqual((result["NumberLoadedRows"], result["LoadBytes"]), (2, 8))
        self.assertEqual((self.state(), self.rows()), ("PREPARED", []))
        wanted = {"Status": "OK", "Message": "", "Label": "a", "TxnId": number}
        self.assertEqual(self.does("commit"), wanted)
        self.assertEqual((self.state(), self.rows()), ("VISIBLE", [[1, "a"], [2, "b"]]))
        self.assertEqual((self.stats()["loads_committed"], self.stats()["rows_loaded"]), (1, 2))

    def test_hops(self):
        self.steps("begin", "load", "prepare", "commit", node="fe2")
        self.answers("FAILED", "", "rollback", node="fe2")
        hops = [(each["kind"], each["node"], each["status"]) for each in self.requests()]
        via_be = [("fe2", 307), ("fe1", 307), ("be1", "OK")]
        wanted = [(f"txn_{call}", *hop) for call in ("begin", "load", "prepare") for hop in via_be]
        wanted += [("txn_commit", "fe2", 307), ("txn_commit", "fe1", "OK")]
        wanted += [("txn_rollback", "fe2", 307), ("txn_rollback", "fe1", "FAILED")]
        self.assertEqual(hops, wanted)
        self.assertEqual([each["rows"] for each in self.requests() if each["rows"]], [1])

    def test_commit_without_prepare(self):
        self.steps("begin", "load")
        self.assertEqual(self.does("commit")["NumberLoadedRows"], 1)
        self.assertEqual(self.rows(), [[1, "a"]])

    def test_calls_after_commit(self):
        self.prepared()
        self.answers("TXN_NOT_EXISTS", "transaction with label a not exists", "prepare")
        self.answers("TXN_NOT_EXISTS", "Transaction with label a not exists", "load")
        self.does("commit")
        self.answers("OK", "has already committed, label is a", "commit")
        self.answers("FAILED", "Can not abort VISIBLE transaction", "rollback")
        self.assertEqual(len(self.rows()), 1)

    def test_calls_after_rollback(self):
        for before in (["begin"], ["begin", "load"], ["begin", "load", "prepare"]):
            self.steps(*before, "rollback")
            self.answers("OK", "has already aborted, label is a", "rollback")
            self.answers("FAILED", "Can not commit ABORTED transaction", "commit")
            self.answers("TXN_NOT_EXISTS", "", "prepare")
        self.assertEqual((self.state(), self.rows()), ("ABORTED", []))

    def test_unknown_label(self):
        self.set(release="4.1.0")
        self.answers("FAILED", "Can't find the transaction with db [d] and label[a]", "load")
        self.assertIn(b"Can\\u0027t", self.send("load").body)
        for call in ("prepare", "commit", "rollback"):
            self.answers("FAILED", "No transaction found with db[d] and label[a]", call)
        self.steps("begin", "load", "commit")
        self.control("/labels", {"db": "d", "evict": "all"})
        self.answers("FAILED", "No transaction found by label a", "commit")

    def existing(self):
        result = self.answers("LABEL_ALREADY_EXISTS", "", "begin")
        return result["ExistingJobStatus"], result["Message"]

    def test_repeated_begin(self):
        self.steps("begin", "load")
        self.assertEqual(self.existing(), ("", ""))
        self.does("prepare")
        self.assertEqual(self.existing(), ("RUNNING", "Label [a] has already been used."))
        self.assertEqual(self.load(label="a")["ExistingJobStatus"], "RUNNING")
        self.does("commit")
        self.assertEqual(self.existing()[0], "FINISHED")

    def test_older_frontend_forgets_the_owner(self):
        self.set(begin_forgets_owner=True)
        self.does("begin")
        self.assertEqual(self.existing()[0], "RUNNING")
        self.answers("TXN_NOT_EXISTS", "", "rollback")
        self.assertEqual(self.state(), "PREPARE")

    def test_backend_knows_labels_across_databases(self):
        self.control("/sql", "CREATE DATABASE e; CREATE TABLE e.t (k INT)")
        self.does("begin")
        self.answers("LABEL_ALREADY_EXISTS", "", "begin", db="e")
        self.answers("INVALID_ARGUMENT", "request db e transaction db d", "prepare", db="e")

    def test_cancel_does_not_reach_the_backend(self):
        self.does("begin")
        self.cancel()
        self.answers("OK", "already aborted", "rollback")
        self.assertEqual(self.existing(), ("", ""))
        self.does("load")
        self.answers("ANALYSIS_ERROR", "user cancel", "prepare")
        self.prepared()
        self.assertIn("transaction not found", self.cancel().json["msg"])

    def test_only_prepared_survives_a_leader(self):
        self.set(release="4.1.0")
        self.prepared()
        self.steps("begin", "load", label="b")
        self.control("/nodes", {"fe1": "down", "be1": "down"})
        self.assertEqual([self.state(label, "fe2") for label in "ab"], ["PREPARED", "UNKNOWN"])
        self.answers("FAILED", "No transaction found", "prepare", node="fe2", label="b")
        self.does("commit", node="fe2")

    def test_owner_restarts(self):
        self.steps("begin", "load")
        self.control("/nodes", {"be1": "down"})
        for call in ("begin", "rollback"):
            self.assertRaises(ConnectionRefusedError, self.send, call)
        self.control("/nodes", {"be1": "up"})
        self.answers("TXN_NOT_EXISTS", "", "rollback")
        self.assertEqual(self.state(), "PREPARE")

    def test_backend_without_a_leader(self):
        self.steps("begin", "load")
        self.control("/nodes", {"fe1": "down", "fe2": "down"})
        self.answers("THRIFT_RPC_ERROR", "Couldn't open transport", "prepare", node="be1")
        self.control("/nodes", {"fe1": "up"})
        self.answers("ABORTED", "transaction is aborted", "prepare", node="be1")

    def test_publish_timeouts(self):
        self.set(publish_delay_ms=60000)
        self.prepared()
        self.answers("FAILED", "publish timeout: 20000", "commit")
        self.answers("OK", "already committed", "commit")
        self.answers("FAILED", "Can not abort COMMITTED", "rollback")
        self.steps("begin", "load", label="b")
        self.answers("PUBLISH_TIMEOUT", "", "commit", label="b")
        self.assertEqual((self.state("b"), self.rows()), ("COMMITTED", []))

    def test_commit_order_decides(self):
        self.table("VARCHAR(9)", "PRIMARY KEY (k)")
        self.prepared(label="a", body="1,first\n")
        self.prepared(label="b", body="1,second\n")
        self.does("commit", label="b")
        self.does("commit", label="a")
        self.assertEqual(self.values(), ["first"])

    def test_prepared_is_running_and_never_evicted(self):
        self.set(max_running_txn_num_per_db=1, label_keep_max_num=0)
        self.prepared()
        self.answers("ANALYSIS_ERROR", "current running txns", "begin", label="b")
        self.assertEqual(self.state(), "PREPARED")

    def test_timeouts(self):
        self.set(txn_sweep_second=0)
        self.steps("begin", "load", label="open", timeout=1)
        self.steps("begin", label="idle", idle_transaction_timeout=1)
        self.prepared(label="kept", timeout=1)
        self.prepared(label="late", prepared_timeout=1)
        self.until(lambda: self.state("late") == "ABORTED")
        states = [self.state(label) for label in ("open", "idle", "kept")]
        self.assertEqual(states, ["ABORTED", "ABORTED", "PREPARED"])
        self.answers("TXN_NOT_EXISTS", "", "prepare", label="open")
        self.set(prepared_timeout_second=0)
        self.prepared()
        self.answers("FAILED", "Can not commit ABORTED", "commit")

    def test_expire_and_list(self):
        self.prepared(label="a")
        self.prepared(label="b")
        number = self.does("begin", label="c")["TxnId"]
        self.control("/labels", {"db": "d", "expire": ["a"]})
        self.assertEqual(self.state("b"), "PREPARED")
        self.control("/labels", {"db": "d", "expire": "all"})
        a, b, c = request(self.at["control"], "GET", "/labels").json
        self.assertEqual((a["state"], b["reason"]), ("ABORTED", "timeout by txn manager"))
        self.assertEqual(
            c, {"db": "d", "label": "c", "state": "PREPARE", "txn_id": number, "reason": ""}
        )

    def test_refusals(self):
        for status, words, headers in (
            ("FAILED", "No database selected.", {"db": None}),
            ("FAILED", "Empty label.", {"label": None}),
            ("FAILED", "Database[e] does not exist.", {"db": "e"}),
            ("FAILED", "NumberFormatException", {"timeout": "soon"}),
            ("FAILED", "does not model", {"transaction_type": "multi"}),
            ("INVALID_ARGUMENT", "Invalid timeout format", {"timeout": -1}),
            ("ANALYSIS_ERROR", "Invalid timeout: ", {"timeout": 0}),
            ("ANALYSIS_ERROR", "unknown table", {"table": "u"}),
            ("ANALYSIS_ERROR", "Label format error", {"label": "a.b"}),
        ):
            self.assertNotIn("Label", self.answers(status, words, "begin", **headers))
        self.answers("FAILED", "Unknown transaction operation: end", "end")
        self.steps("begin", "load")
        self.answers("INVALID_ARGUMENT", "prepared_timeout: 0", "prepare", prepared_timeout=0)
        self.assertEqual(self.state(), "PREPARE")
        self.control("/nodes", {"be1": "down", "be2": "down"})
        self.answers("FAILED", "No backend alive.", "begin", label="b")

    def test_methods_and_bodies(self):
        for node, method, call, body, words in (
            ("fe1", "PUT", "begin", "", "Invalid request"),
            ("fe1", "POST", "begin", "x", "Malformed json tablets"),
            ("be1", "POST", "load", "1,a\n", "unsupport transaction operation load"),
        ):
            reply = request(self.at[node], method, f"/api/transaction/{call}", body, NAMES)
            self.assertIn(words, reply.json["Message"])
        self.assertEqual(self.get("/api/transaction/begin").status, 404)

    def test_frontend_without_the_interface(self):
        self.set(no_transactions=True)
        reply = self.send("begin")
        self.assertEqual((reply.status, reply.json["status"]), (501, "FAILED"))
        self.assertEqual(reply.json["msg"], "Not implemented")
        self.assertEqual(self.send("load").status, 405)
        self.assertEqual(self.send("begin", Authorization=None).status, 401)

    def test_logins(self):
        self.control("/sql", "CREATE USER u")
        self.assertEqual(self.send("begin", Authorization=basic("u:wrong")).status, 401)
        self.answers("ANALYSIS_ERROR", "INSERT privilege", "begin", Authorization=basic("u:"))
        self.prepared()
        self.does("commit", Authorization=basic("u:"), table=None)
