"""Calls to the transaction interface, for the label "a" unless a test says otherwise."""

from .case import CSV, EXPECT, Case
from .client import follow

NAMES = {"db": "d", "table": "t", "label": "a"}
TXN_LOAD = "/api/transaction/load"


class TransactionCase(Case):
    def send(self, operation, body="1,a\n", node="fe1", **headers):
        if operation == "load":
            merged = {**NAMES, **EXPECT, **CSV, "strict_mode": "true", **headers}
            return follow(self.at[node], "PUT", TXN_LOAD, body, merged)
        path = f"/api/transaction/{operation}"
        return follow(self.at[node], "POST", path, b"", {**NAMES, **headers})

    def answers(self, status, words, *arguments, **headers):
        reply = self.send(*arguments, **headers)
        self.assertEqual((reply.status, reply.json["Status"]), (200, status), reply.body)
        self.assertIn(words, reply.json["Message"])
        return reply.json

    def does(self, *arguments, **headers):
        return self.answers("OK", "", *arguments, **headers)

    def steps(self, *operations, **headers):
        for operation in operations:
            self.does(operation, **headers)

    def prepared(self, **headers):
        self.steps("begin", "load", "prepare", **headers)

    def half_load(self, start, **headers):
        """Leave a load on be1 with one byte still to come."""
        peer = self.peer("be1")
        length = {"Content-Length": len(start) + 1}
        merged = {**NAMES, **EXPECT, **CSV, "strict_mode": "true", **length, **headers}
        peer.send_head("PUT", TXN_LOAD, merged)
        self.assertEqual(peer.receive().status, 100)
        peer.send(start)
        return peer
