"""The own types of MariaDB and MySQL arrive as they were given, or are refused."""

import contextlib

from .library import Refusal
from .sql_types import TypesCase

_MANY = ",".join(f"'member {number}'" for number in range(300))
_TYPES = {
    "ENUM('5','4','3')": ([(3, "3"), ("5", "5")], [1, "1", ""]),
    r"ENUM('a','it''s','x,(y)','b\\c','d\ne','é','')": (
        [(name, name) for name in ("it's", "x,(y)", "b\\c", "d\ne", "é", "")],
        ["A", "a ", "e"],
    ),
    f"ENUM({_MANY})": ([("member 299", "member 299")], [300]),
    "SET('a','b','1')": ([("b,a", "a,b"), ("", ""), (1, "1")], [3, "A", "a,c"]),
    "TIME": ([("-838:59:59", "-838:59:59"), ("1:02", "01:02:00")], ["1:02:03.5", 1230, "839:00"]),
    "TIME(3)": ([("-0:00:00.5", "-00:00:00.500")], ["0:00:00.0005", "2024-01-02 03:04:05"]),
    "YEAR": ([(2024, "2024"), ("0", "0000")], [24, "69", 2024.5, 1900]),
}


class Types(TypesCase):
    as_text = "CONCAT(v)"

    def test_each_is_stored_exactly_or_refused(self):
        self.assert_exact(_TYPES)

    def test_bits_are_a_number_of_their_width(self):
        self.as_text = "v + 0"
        self.assert_exact(
            {
                "BIT(3)": ([(7, 7), ("5", 5)], [8, -1]),
                "BIT(64)": ([(2**64 - 1, 2**64 - 1)], [2**64]),
            }
        )

    def test_members_that_the_catalogue_cannot_show_must_be_allowed(self):
        self.assert_needs_allowing("ENUM('a','😀')", "😀")

    def test_a_set_as_a_key_finds_its_row(self):
        self.create(keyed=True, columns="id INT, v SET('a','b') {key}")
        sink = self.load([{"id": 1, "v": "a,b"}, {"id": 2, "v": "b"}])
        self.assert_row_refused(sink, "order", id=1, v="b,a")
        sink.delete(v="a,b")
        self.assert_flushes(sink)
        self.assertEqual(self.stored(), ["b"])

    def test_waiting_rows_are_checked_against_other_members(self):
        self.assert_checked_after_change("ENUM('1','3')", "ENUM('3','4')", "3", "1")

    def test_a_member_that_the_table_gains_is_taken(self):
        self.create(columns="id INT, v ENUM('a')")
        sink = self.load([{"id": 1, "v": "a"}], schema_refresh_ms=0)
        self.store.sql(f"ALTER TABLE {self.table} MODIFY v ENUM('a','b')")

        def is_taken():
            """A refusal makes the sink read the table again."""
            with contextlib.suppress(Refusal):
                sink.append(id=2, v="b")
                return True
            return False

        self.until(is_taken)
        self.assert_flushes(sink)
        self.assertEqual(self.stored(), ["a", "b"])
