"""What SELECT ... INTO OUTFILE writes loads back equal."""

import base64
import json
from decimal import Decimal

from .exports import ExportCase, awkward_bytes, awkward_texts

# Each column has its type there and here, and pairs of a value as it is inserted and as it loads.
COLUMNS = {
    "ok": ("BOOL", "BOOLEAN", [(1, True), (0, False)]),
    "flag": ("BIT(1)", "BOOLEAN", [(1, True), (0, False)]),
    "big": ("BIGINT UNSIGNED", "LARGEINT", [(2**64 - 1, 2**64 - 1)]),
    "price": ("DECIMAL(38,3)", "DECIMAL(38,3)", [(v, Decimal(v)) for v in ("1.234", "9" * 35)]),
    "single": ("FLOAT", "FLOAT", [("0.25", Decimal("0.25"))]),
    "ratio": ("DOUBLE", "DOUBLE", [("1e-300", Decimal("1e-300"))]),
    "size": ("ENUM('s','x,l')", "STRING", [("x,l", "x,l")]),
    "sizes": ("SET('s','m')", "STRING", [("m,s", "s,m"), ("", "")]),
    "born": ("YEAR", "SMALLINT", [(1999, 1999)]),
    "day": ("DATE", "DATE", [("9999-12-31", "9999-12-31")]),
    "at": ("DATETIME(6)", "DATETIME", [("2024-01-02 03:04:05.25", "2024-01-02T03:04:05.250000")]),
    "moment": ("TIMESTAMP NULL", "DATETIME", [("2024-01-02 03:04", "2024-01-02T03:04:00")]),
    "clock": ("TIME", "STRING", [("-30:04", "-30:04:00")]),
}
TEXTUAL = {"doc": ("JSON", "JSON"), "b": ("BLOB", "VARBINARY"), "v": ("TEXT", "STRING")}
SCHEMA = ", ".join(["id INT", *(f"{name} {each[1]}" for name, each in (COLUMNS | TEXTUAL).items())])
ESCAPED = ("--header=none", "--backslash-escapes", "--binary=raw")


class Exports(ExportCase):
    @classmethod
    def setUpClass(cls):
        columns = ", ".join(f"{name} {each[0]}" for name, each in (COLUMNS | TEXTUAL).items())
        cls.store.sql(f"CREATE TABLE exported (id INT PRIMARY KEY, {columns})")
        cls.rows, given = [], []
        for i, (text, data) in enumerate(zip(awkward_texts(300, ["\0"]), awkward_bytes(300))):
            pairs = [[*each[2], (None, None)][i % (len(each[2]) + 1)] for each in COLUMNS.values()]
            doc = {"k": [text, i]}
            given.append([i, *(value for value, _ in pairs), json.dumps(doc), data, text])
            row = {"id": i} | dict(zip(COLUMNS, (loaded for _, loaded in pairs)))
            encoded = None if data is None else base64.b64encode(data).decode()
            cls.rows.append(row | {"doc": doc, "b": encoded, "v": text})
        with cls.store.connect() as connection:
            marks = ", ".join(["%s"] * len(given[0]))
            connection.cursor().executemany(f"INSERT INTO exported VALUES ({marks})", given)

    def export(self, options=""):
        self.rename()
        path = self.store.home / f"{self.table}.txt"
        self.store.sql(f"SELECT * FROM exported INTO OUTFILE '{path}' {options}")
        return path

    def test_export_by_default(self):
        self.assert_loads_back(self.export(), SCHEMA, self.rows, *ESCAPED)

    def test_export_without_the_flag(self):
        self.assert_asks_for_escapes(self.export(), SCHEMA, "--header=none")

    def test_export_with_enclosed_cells(self):
        for options in (
            """FIELDS ENCLOSED BY '"'""",
            """FIELDS OPTIONALLY ENCLOSED BY '"'""",
            """FIELDS TERMINATED BY ',' ENCLOSED BY '"'""",
            r"""FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '"' LINES TERMINATED BY '\r\n'""",
        ):
            with self.subTest(options):
                self.assert_loads_back(self.export(options), SCHEMA, self.rows, *ESCAPED)

    def test_export_with_other_terminators(self):
        for options, flags in (
            ("FIELDS TERMINATED BY ','", []),
            ("FIELDS TERMINATED BY '|~'", ["--separator=|~"]),
            (r"LINES TERMINATED BY '\r\n'", []),
        ):
            with self.subTest(options):
                self.assert_loads_back(self.export(options), SCHEMA, self.rows, *ESCAPED, *flags)
