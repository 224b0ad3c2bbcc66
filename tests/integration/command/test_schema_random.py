"""Whatever `srload schema` accepts loads with the same flags, and reads back equal."""

import json
import os
import random
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from .new_table_case import DATABASE, NewTableCase, columns_of

SEEDS = int(os.environ.get("TEST_SEEDS") or 24)
NAMES = ["select", "Unit Price", "größe", "名前", "a.b", "1st", "it's", 'a"b', "x--y", "50%", "a,b"]
WORDS = ["tea", "é" * 40, "a,b;c", 'say "hi"', "two\nlines", "back\\slash", "😀", "NULL", "{1,2}"]
CODES = ["007", "+4912", "12E3", "00", "-01.5", "1.", "0x1F", "1.2.3", "2024-13-01", "1234-5-6"]


class Value(NamedTuple):
    cell: str
    json: str
    meaning: Any


def text(characters):
    return Value(characters, json.dumps(characters), characters)


def number(digits):
    return Value(digits, digits, Decimal(digits))


def document(meaning):
    return Value(json.dumps(meaning), json.dumps(meaning), meaning)


def moment(r, form):
    time = datetime(1990, 1, 1) + timedelta(r.randrange(20000), r.randrange(86400), 123456)
    spelt = time.strftime(form)
    return text(spelt)._replace(meaning=datetime.strptime(spelt, form.replace("+02:00", "%z")))


def amount(r):
    return f"{r.randrange(-999, 99999)}.{r.randrange(100):02}"


KINDS = [
    lambda r: number(str(r.randrange(-100, 100))),
    lambda r: number(str(r.choice([2**53 + 1, 2**63 - 1, -(2**63), r.getrandbits(62)]))),
    lambda r: number(str(r.choice([2**63, -(2**63) - 1, 10**38 - 1, 2**127]))),
    lambda r: number(amount(r)),
    lambda r: text(spelt := amount(r))._replace(meaning=Decimal(spelt)),
    lambda r: number(f"{r.uniform(-1, 1) * 10 ** r.randrange(12):.{r.randrange(1, 25)}f}"),
    lambda r: number(repr(r.random() * 10.0 ** r.randrange(-40, 40))),
    lambda r: document(r.random() < 0.5),
    lambda r: moment(r, "%Y-%m-%d"),
    lambda r: moment(r, r.choice(["%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M"])),
    lambda r: moment(r, r.choice(["%d %b %Y", "%Y/%m/%d", "%d/%m/%Y"])),
    lambda r: moment(r, "%Y-%m-%dT%H:%M:%S+02:00"),
    lambda r: text(r.choice(WORDS) * r.choice([1, 1, 3, 300])),
    lambda r: text(r.choice(CODES)),
    lambda r: document([r.randrange(9) for _ in range(r.randrange(3))]),
    lambda r: document(r.choice([["a", None], [], ["b,c", ""]])),
    lambda r: document(r.choice([{"a": {"b": [1, "x"]}}, {}, [[1], "x"], [{"k": None}]])),
    lambda r: document({"n": r.choice([1, 2**53 + 1, 10**30])}),
    lambda r: None,
]


def csv_cell(value, mark):
    if value is None:
        return ""
    is_number = isinstance(value.meaning, Decimal)
    return value.cell.replace(".", mark) if is_number else value.cell


def quoted(cell):
    return '"' + cell.replace('"', '""') + '"' if set(cell) & set(',;\t"\n') else cell


class RandomFiles(NewTableCase):
    def write_files(self, r, folder, mark):
        """Returns each row's values, with how its file spells each as text."""
        names = ["id", *r.sample(NAMES, r.randrange(1, 9))]
        kinds = {name: r.sample(KINDS, r.choice([1, 1, 2])) for name in names}
        rows = []
        for part in range(r.randrange(1, 4)):
            order = r.sample(names, len(names))
            is_csv, separator, lines = r.random() < 0.6, r.choice(",;\t"), []
            for _ in range(r.randrange(1, 8)):
                row = {n: r.choice(kinds[n])(r) if r.random() < 0.9 else None for n in order}
                row["id"] = number(str(len(rows)))
                if is_csv:
                    spelt = {name: csv_cell(value, mark) for name, value in row.items()}
                    lines.append(separator.join(map(quoted, spelt.values())))
                else:
                    given = {name: value for name, value in row.items() if value}
                    spelt = {name: value.cell for name, value in given.items()}
                    members = (f"{json.dumps(name)}:{value.json}" for name, value in given.items())
                    lines.append("{" + ",".join(members) + "}")
                day = Value(f"2024-01-0{part + 1}", "", datetime(2024, 1, part + 1))
                rows.append((row | {"day": day}, spelt))
            header = [separator.join(map(quoted, order))] if is_csv else []
            (self.directory / folder / f"day={day.cell}").mkdir(parents=True)
            self.write(f"{folder}/day={day.cell}/part", "\n".join([*header, *lines, ""]))
        return rows

    def assert_holds(self, stored, sql_type, value, spelt):
        if value is None:
            self.assertIsNone(stored)
        elif sql_type.startswith("VARCHAR"):
            self.assertEqual(stored, spelt)
        elif sql_type.startswith("DATE"):
            wall_clock = value.meaning.replace(tzinfo=None)
            in_utc = wall_clock - (value.meaning.utcoffset() or timedelta())
            self.assertEqual(datetime.fromisoformat(stored), in_utc)
        elif sql_type == "DOUBLE":
            digits = len(bytes(value.meaning.as_tuple().digits).rstrip(b"\0"))
            self.assertEqual(float(stored), float(value.meaning))
            self.assertIn(value.meaning, map(Decimal, (f"{float(stored):.{digits}g}", stored)))
        elif sql_type.startswith(("JSON", "ARRAY")):
            self.assertEqual(json.loads(stored) if type(stored) is str else stored, value.meaning)
        else:
            self.assertEqual(Decimal(stored), value.meaning)

    def check(self, seed):
        r, table = random.Random(seed), f"t{seed}"
        mark = r.choice("..,")
        rows = self.write_files(r, table, mark)
        flags = [table, *(("--decimal-mark", mark) if mark == "," or r.random() < 0.3 else ())]
        flags += r.choice([(), ("--date-order", "dmy")]) + r.choice([(), ("--timezone", "UTC")])
        shape = r.choice([(), ("--primary-key", "id,day")])
        shape += r.choice([(), ("--partition-by", "day"), ("--partition-by", "year(day)")])
        naming = ("--database", DATABASE, "--table", table, "--replicas", "1")
        statement = self.srload("schema", *naming, *shape, *flags).out
        if seed % 2:
            self.run_sql(statement)
        ended = self.create_and_load(table, *shape, *flags)
        self.assertEqual(ended.out, f"{len(rows)} loaded, 0 refused, 0 failed\n")
        types = columns_of(statement)
        stored_rows = self.query(f"SELECT * FROM {table} ORDER BY id")
        self.assertEqual(len(stored_rows), len(rows))
        for stored, (row, spelt) in zip(stored_rows, rows):
            self.assertLessEqual({name for name in row if row[name]}, set(types))
            for name, sql_type in types.items():
                with self.subTest(seed=seed, column=name, type=sql_type):
                    self.assert_holds(stored[name], sql_type, row.get(name), spelt.get(name))

    def test_every_value_reads_back(self):
        for seed in range(SEEDS):
            with self.subTest(seed=seed):
                self.check(seed)
