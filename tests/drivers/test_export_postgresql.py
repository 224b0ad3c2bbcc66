"""What psql's \\copy writes loads back equal."""

import base64
import json
import subprocess
from decimal import Decimal

from tests.support.processes import LOOPBACK

from .exports import ExportCase, awkward_bytes, awkward_texts

# Each column has its type there and here, and pairs of a value as it is inserted and as it loads.
COLUMNS = {
    "ok": ("BOOL", "BOOLEAN", [("true", True), ("false", False)]),
    "small": ("INT2", "SMALLINT", [("-32768", -32768)]),
    "big": ("INT8", "BIGINT", [(str(2**63 - 1), 2**63 - 1)]),
    "price": ("NUMERIC(38,3)", "DECIMAL(38,3)", [(v, Decimal(v)) for v in ("1.234", "9" * 35)]),
    "single": ("FLOAT4", "FLOAT", [("0.25", Decimal("0.25"))]),
    "ratio": ("FLOAT8", "DOUBLE", [("1e-300", Decimal("1e-300")), ("-Infinity", "-inf")]),
    "code": ("CHAR(3)", "VARCHAR(3)", [("07", "07 ")]),
    "day": ("DATE", "DATE", [("0001-01-01", "0001-01-01"), ("Feb 29 2024", "2024-02-29")]),
    "at": ("TIMESTAMP", "DATETIME", [("2024-01-02 03:04:05.25", "2024-01-02T03:04:05.250000")]),
    "moment": ("TIMESTAMPTZ", "DATETIME", [("2024-01-02 03:04+01", "2024-01-02T02:04:00Z")]),
    "clock": ("TIME", "STRING", [("03:04", "03:04:00")]),
    "token": ("UUID", "VARCHAR(36)", [("0" * 32, "00000000-0000-0000-0000-000000000000")]),
    "grid": ("INT[][]", "ARRAY<ARRAY<INT>>", [("{{1,NULL},{3,4}}", [[1, None], [3, 4]])]),
    "flags": ("BOOL[]", "ARRAY<BOOLEAN>", [("{true,false}", [True, False]), ("{}", [])]),
    "few": ("HSTORE", "MAP<STRING,INT>", [("", {}), ("a=>1", {"a": 1})]),
    "days": ("TIMESTAMP[]", "ARRAY<DATETIME>", [("{2024-01-02}", ["2024-01-02T00:00:00"])]),
}
TEXTUAL = {
    "v": ("TEXT", "STRING"),
    "words": ("TEXT[]", "ARRAY<STRING>"),
    "doc": ("JSONB", "JSON"),
    "docs": ("JSONB[]", "ARRAY<JSON>"),
    "tags": ("HSTORE", "MAP<STRING,STRING>"),
    "pairs": ("pair[]", "ARRAY<STRUCT<a STRING, b ARRAY<STRING>>>"),
    "b": ("BYTEA", "VARBINARY"),
}
SCHEMA = ", ".join(["id INT", *(f"{name} {each[1]}" for name, each in (COLUMNS | TEXTUAL).items())])
ESCAPED = ("--header=none", "--backslash-escapes")


class Exports(ExportCase):
    @classmethod
    def setUpClass(cls):
        columns = ", ".join(f"{name} {each[0]}" for name, each in (COLUMNS | TEXTUAL).items())
        connection = cls.store.connect()
        cursor = connection.cursor()
        cursor.execute("CREATE EXTENSION hstore; CREATE TYPE pair AS (a TEXT, b TEXT[])")
        cursor.execute(f"CREATE TABLE exported (id INT, {columns})")
        cls.rows = []
        for i, (text, data) in enumerate(zip(awkward_texts(300), awkward_bytes(300))):
            pairs = [[*each[2], (None, None)][i % (len(each[2]) + 1)] for each in COLUMNS.values()]
            doc, key = {"k": [text, i]}, text or ""
            spelt = json.dumps(doc)
            textual = [text, [text, "x"], spelt, [spelt], key, text, text, [text]]
            cursor.execute(
                f"INSERT INTO exported VALUES (%s{', %s' * len(pairs)}, %s, %s::TEXT[], %s,"
                " %s::JSONB[], hstore(%s, %s), ARRAY[ROW(%s, %s::TEXT[])::pair], %s)",
                [i, *(given for given, _ in pairs), *textual, data],
            )
            row = {"id": i} | dict(zip(COLUMNS, (loaded for _, loaded in pairs)))
            row |= {"v": text, "words": [text, "x"], "doc": doc, "docs": [doc]}
            row |= {"tags": {key: text}, "pairs": [{"a": text, "b": [text]}]}
            cls.rows.append(row | {"b": None if data is None else base64.b64encode(data).decode()})
        connection.close()

    def export(self, options="", setting="timezone = 'Asia/Kathmandu'"):
        path = self.directory / "export"
        words = [self.store.programs / "psql", "-Xq", "-v", "ON_ERROR_STOP=1", "-U", "postgres"]
        words += ["-h", LOOPBACK, "-p", str(self.store.load_port), "-c", f"SET {setting}"]
        subprocess.run([*words, "-c", f"\\copy exported TO '{path}' {options}", "d"], check=True)
        return path

    def test_export_as_text(self):
        self.assert_loads_back(self.export(), SCHEMA, self.rows, *ESCAPED)
        self.assert_loads_back(self.export("DELIMITER '|'"), SCHEMA, self.rows, *ESCAPED)

    def test_export_as_text_without_the_flag(self):
        self.assert_asks_for_escapes(self.export(), SCHEMA, "--header=none")

    def test_export_as_csv(self):
        self.assert_loads_back(self.export("CSV HEADER"), SCHEMA, self.rows)
        self.assert_loads_back(self.export("CSV FORCE QUOTE *"), SCHEMA, self.rows, "--header=none")

    def test_export_with_octal_bytes(self):
        path = self.export("CSV HEADER", "bytea_output = escape")
        self.assert_loads_back(path, SCHEMA, self.rows)
        self.assert_loads_back(path, SCHEMA, self.rows, "--binary=bytea")
