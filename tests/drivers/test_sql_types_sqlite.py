"""SQLite's affinities change no value."""

from .sql_types import TypesCase

_TYPES = {
    "NUMERIC": ([(2**63 - 1, 2**63 - 1), ("0.1", 0.1)], ["0.12345678901234567", 2**63, "x"]),
    "UUID": ([("a-7", "a-7"), ("7", 7)], ["007", "1e3"]),
    "JSON": ([({"a": 1}, '{"a": 1}')], ["1.50"]),
    "TIME": ([("12:30", "12:30")], []),
    "UNSIGNED BIG INT": ([("7", 7)], [1.5]),
    "NVARCHAR (3)": ([("007", "007"), ("é订😀", "é订😀"), ("", "")], ["abcd"]),
    "TEXT": ([("😀" * 5000, "😀" * 5000)], []),
    "": ([("007", "007"), (7, 7), (0.5, 0.5), (2**70, str(2**70))], []),
}


class Types(TypesCase):
    def test_each_is_stored_exactly_or_refused(self):
        self.assert_exact(_TYPES)

    def test_a_declared_document_or_array_is_stored_as_json(self):
        self.create(columns="id INT, v JSON")
        for key, declared in enumerate(["JSON", "ARRAY<INT>"]):
            self.load([{"id": key, "v": [1]}], schema=f"id INT, v {declared}")
        self.assertEqual(self.stored(), ["[1]", "[1]"])

    def test_any_must_be_allowed(self):
        self.assert_needs_allowing("ANY", "a")

    def test_rows_for_a_column_without_a_type_are_checked_once_it_has_one(self):
        self.assert_checked_after_change("", "INT", 1, 1.5)
