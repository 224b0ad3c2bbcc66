"""What a restart or a change of leader leaves behind. No recording covers these."""

from .case import EXPECT, LOAD
from .client import request
from .txn_case import TransactionCase


class Outages(TransactionCase):
    def restart(self, *nodes):
        for state in ("down", "up"):
            self.control("/nodes", dict.fromkeys(nodes, state))

    def test_a_new_leader_cannot_commit_what_the_old_one_prepared(self):
        self.prepared()
        self.control("/leader", {"node": "fe2"})
        self.answers("FAILED", "could not be found", "commit")
        self.assertEqual(self.state(), "PREPARED")
        self.does("rollback")

    def test_nor_can_a_restarted_leader_before_release_4(self):
        self.prepared()
        self.restart("fe1", "fe2")
        self.answers("FAILED", "could not be found", "commit")
        self.set(release="4.1.0")
        self.does("commit")

    def test_a_quick_restart_leaves_a_label_running_until_it_is_cancelled(self):
        self.begin()
        self.restart("be1")
        self.until(lambda: self.stats()["in_flight"] == 0)
        self.assertEqual(self.load(label="a")["ExistingJobStatus"], "RUNNING")
        self.cancel()
        self.loads(label="a")

    def test_from_release_4_a_dead_backend_loses_its_unprepared_labels(self):
        self.prepared(label="b")
        self.begin()
        self.set(be_dead_second=0)
        self.control("/nodes", {"be1": "down"})
        self.assertEqual(self.state(), "PREPARE")
        self.set(release="4.1.0")
        self.assertEqual([self.state(label) for label in "ab"], ["ABORTED", "PREPARED"])

    def test_backends_are_picked_at_random_from_a_seed(self):
        def picks(seed):
            self.control("/reset", {})
            self.set(rotate_backends=False, backend_seed=seed)
            replies = (request(self.at["fe1"], "PUT", LOAD, b"", EXPECT) for _ in range(16))
            return "".join(str(1 + (self.at["be2"] in r.headers["Location"])) for r in replies)

        self.assertEqual(picks(1), picks(1))
        self.assertNotEqual(picks(1), picks(2))
        self.assertRegex(picks(1), "111|222")
