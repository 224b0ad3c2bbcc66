"""`srload consume` on what Debezium's connector sent from a real MongoDB."""

from pathlib import Path

from tests.integration.command.case import BAD_INPUT
from tests.support import standin

from .case import ConsumeCase

EVENTS = Path(__file__).parents[2] / "mongodb_events"
OID = "65a1b2c3d4e5f6071829000"


def rows() -> list[list[object]]:
    return standin.query("shop", "SELECT * FROM t ORDER BY _id")


class MongoDB(ConsumeCase):
    def send(self, name: str) -> None:
        self.create("_id VARCHAR(24) NOT NULL, name STRING, visits BIGINT", "PRIMARY KEY (_id)")
        self.kafka.create("t")
        for line in (EVENTS / f"{name}.tsv").read_text("utf-8").splitlines():
            key, value = line.split("\t")
            self.kafka.send("t", (key, value or None))

    def test_a_delete_goes_by_the_key_and_a_refusal_is_a_dead_letter(self) -> None:
        self.send("people_with_schemas")
        result = self.consume("t", "--debezium", "--dead-letters", "dead")
        self.assertEqual(
            rows(), [[OID + "1", "ann", 11], [OID + "2", None, 12], [OID + "3", "cyd", None]]
        )
        self.assertIn("0 tombstones skipped, 1 dead letter", result.out)

    def test_an_update_without_its_document_stops_the_run(self) -> None:
        self.send("people_without_lookup")
        result = self.consume("t", "--debezium", code=BAD_INPUT)
        self.assertRegex(result.err, "offset 5: .*capture.mode=change_streams_update_full")
        self.assertEqual((len(rows()), self.kafka.committed("t")), (5, 5))
