"""Scripted faults in the transaction interface."""

from .txn_case import TransactionCase

OPEN, LOADED, READY = ["begin"], ["begin", "load"], ["begin", "load", "prepare"]
# A point, the calls up to the one that meets it, and the state after a drop and after a failure.
POINTS = (
    ("fe_txn", [], "begin", "UNKNOWN", "UNKNOWN"),
    ("txn_begin", [], "begin", "UNKNOWN", "UNKNOWN"),
    ("txn_begun", [], "begin", "PREPARE", "PREPARE"),
    ("txn_load", OPEN, "load", "PREPARE", "ABORTED"),
    ("txn_body", OPEN, "load", "PREPARE", "ABORTED"),
    ("txn_loaded", OPEN, "load", "PREPARE", "PREPARE"),
    ("txn_prepare", LOADED, "prepare", "PREPARE", "ABORTED"),
    ("txn_prepared", LOADED, "prepare", "PREPARED", "PREPARED"),
    ("txn_commit", LOADED, "commit", "PREPARE", "ABORTED"),
    ("txn_committed", LOADED, "commit", "VISIBLE", "VISIBLE"),
    ("txn_commit", READY, "commit", "PREPARED", "PREPARED"),
    ("txn_committed", READY, "commit", "VISIBLE", "VISIBLE"),
    ("txn_rollback", LOADED, "rollback", "PREPARE", "PREPARE"),
    ("txn_rolled_back", LOADED, "rollback", "ABORTED", "ABORTED"),
    ("txn_rollback", READY, "rollback", "PREPARED", "PREPARED"),
    ("txn_rolled_back", READY, "rollback", "ABORTED", "ABORTED"),
)


class TransactionFaults(TransactionCase):
    def test_drop(self):
        for label, (point, before, call, state, _) in enumerate(POINTS):
            self.steps(*before, label=label)
            self.fault(point, "drop")
            self.assertRaises(ConnectionError, self.send, call, label=label)
            self.assertEqual(self.state(label), state, point)

    def test_fail(self):
        for label, (point, before, call, _, state) in enumerate(POINTS):
            self.steps(*before, label=label)
            self.fault(point, "fail", message="boom")
            status = "FAILED" if before is READY or point == "fe_txn" else "INTERNAL_ERROR"
            self.answers(status, "boom", call, label=label)
            self.assertEqual(self.state(label), state, point)

    def test_code_and_keep_prepare(self):
        self.does("begin")
        self.fault("txn_load", "fail", message="", code="TXN_IN_PROCESSING", keep_prepare=True)
        self.answers("TXN_IN_PROCESSING", "", "load")
        self.steps("load", "prepare")

    def test_detach(self):
        for call, before, after in (
            ("begin", "UNKNOWN", "PREPARE"),
            ("prepare", "PREPARE", "PREPARED"),
            ("commit", "PREPARED", "VISIBLE"),
        ):
            self.fault(f"txn_{call}", "detach", ms=300)
            self.assertRaises(ConnectionError, self.send, call)
            self.assertEqual(self.state(), before)
            self.until(lambda after=after: self.state() == after)
            if call == "begin":
                self.does("load")

    def test_forget(self):
        self.prepared()
        self.fault("txn_committed", "drop", forget=True)
        self.assertRaises(ConnectionError, self.send, "commit")
        self.assertEqual((self.state(), len(self.rows())), ("UNKNOWN", 1))
