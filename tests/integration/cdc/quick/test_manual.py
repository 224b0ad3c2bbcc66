"""The walk in docs/cdc.md. tests/integration/routine_load runs its statement."""

import re

from tests.integration.command.case import USAGE
from tests.support import standin, walk

from .case import ConsumeCase


class Manual(ConsumeCase):
    def test_both_commands_do_what_the_page_shows(self):
        self.sql(walk.TABLE)
        self.kafka.create("mysql.shop.orders")
        self.kafka.send("mysql.shop.orders", walk.EVENT)
        here = {"fe1:8030": standin.FE, "kafka1:9092": self.kafka.address}
        self.srload(*(here.get(word, word) for word in walk.CONSUME), "--until-end")
        (row,) = standin.query("shop", "SELECT * FROM orders")
        self.assertEqual(list(map(str, row)), walk.ROW)

        self.write("event.json", walk.EVENT)
        printed = self.srload(*(w.replace("fe1:8030", standin.FE) for w in walk.ROUTINE_LOAD)).out
        shown = ".*".join(map(re.escape, walk.STATEMENT.split("…")))
        self.assertRegex(printed, re.compile(f"^{shown}$", re.DOTALL))

    def test_the_cure_for_lost_deletes_keeps_nulls(self):
        self.sql(walk.TABLE)
        self.write("event.json", '{"id":1}')
        words = (word.replace("fe1:8030", standin.FE) for word in walk.ROUTINE_LOAD)
        said = self.srload(*words, code=USAGE).err
        self.assertIn("mode=rewrite and replace.null.with.default=false", said)
