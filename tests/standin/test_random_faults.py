"""Faults drawn by lot."""

from contextlib import suppress

from .txn_case import TransactionCase


class RandomFaults(TransactionCase):
    def attempt(self, call, *arguments, **headers):
        with suppress(ConnectionError):
            call(*arguments, **headers)

    def played(self):
        return [each["fault"] for each in self.requests()]

    def history(self, seed):
        self.control("/reset", {})
        self.control("/random_faults", {"seed": seed, "probability": 0.3, "max_delay_ms": 0})
        for _ in range(60):
            self.attempt(self.put)
        return self.played()

    def test_a_seed_replays(self):
        first = self.history(1)
        self.assertEqual(first, self.history(1))
        self.assertNotEqual(first, self.history(2))
        self.assertAlmostEqual(sum(map(bool, first)) / len(first), 0.3, delta=0.15)

    def test_each_kind(self):
        for kind, states in (
            ("drop_before", {"UNKNOWN", "ABORTED"}),
            ("drop_after", {"VISIBLE"}),
            ("late_commit", {"VISIBLE"}),
            ("http_5xx", {"UNKNOWN", "VISIBLE"}),
            ("too_many_versions", {"ABORTED"}),
        ):
            self.control("/reset", {})
            self.control("/random_faults", {"probability": 1, "kinds": [kind], "max_delay_ms": 20})
            for label in range(12):
                self.attempt(self.put, node="be1", label=label)
            self.assertTrue(all(self.played()), kind)
            self.control("/random_faults", {})
            self.until(lambda: self.stats()["in_flight"] == 0)
            self.assertEqual({self.state(label) for label in range(12)}, states, kind)

    def test_transactions_but_not_sql(self):
        self.control("/random_faults", {"probability": 1, "kinds": ["drop_after"]})
        for call in ("begin", "load", "prepare", "commit"):
            self.assertRaises(ConnectionError, self.send, call)
        self.control("/random_faults", {"probability": 1})
        self.assertEqual(self.rows(), [[1, "a"]])

    def test_mistakes_are_refused(self):
        for spec in ({"probability": 2}, {"seed": "1"}, {"kinds": ["flood"]}, {"rate": 1}):
            self.assertEqual(self.try_control("/random_faults", spec).status, 400, spec)
