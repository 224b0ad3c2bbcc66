"""Rows that are read in batches end as they do alone. RUNS=1000 tries more files."""

import csv
import gzip
import io
import json
import os
import random

from .case import BAD_INPUT, Case

RUNS = int(os.environ.get("RUNS", 40))

# Each column has its type, its usual cells, and cells that need a rule or are bad.
COLUMNS = {
    "id": ("INT", ["1", "-25", "123456"], ["007", "+5", "1.000", "1.0", "1e3", "1,234", "1 234"]),
    "Unit Price": ("DECIMAL(9,3)", ["12", "1.125"], ["-0.5", "1,5", "1.2.3", "1'000", "0.0001"]),
    "x": ("DOUBLE", ["3", "1e-7"], ["0.1", "NaN", "-inf", "1.234,5", "1e999", "9007199254740993"]),
    "ok": ("BOOLEAN", ["true", "0", "t"], ["False", "1.000", "yes", "2"]),
    "day": ("DATE", ["2024-01-02"], ["2024-02-30", "2024/1/2", "01/02/2024", "2 Jan 2024"]),
    "at": ("DATETIME", ["2024-01-02T03:04:05.6"], ["2024-01-02 3:04", "2024-01-02 03:04:05 PM"]),
    "v": ("VARCHAR(200)", ["tea", "茶" * 40], ['5" disk', '""', "a\r\nb\rc\n", "a,b;c", "\udcff"]),
    "b": ("VARBINARY", ["tea", "\\xdead"], ["\\x", "\\\\x00", "a\\tb", "\\q"]),
    "ids": ("ARRAY<INT>", ["[1, 2]", "{1}"], ["{1,NULL}", "{x}", "[None]", "{"]),
    "j": ("JSON", ['{"a":"b"}', "7"], ["{", "null"]),
}
SCHEMA = ", ".join(f"{name.replace(' ', '_')} {column[0]}" for name, column in COLUMNS.items())
OTHER_NAMES = {"": [""], "other": ["x", "NULL"], "__op": ["0", "0", "0", "1", ""]}
ANY_CELLS = ["", "", " ", "NULL", "\\N", "NA", "-25", "x"]
FLAGS = (
    "--decimal-mark=,",
    "--decimal-mark=.",
    "--date-order=dmy",
    "--empty=text",
    "--empty=default",
    "--null=NA",
    "--null=-25",
    '--null=""',
    "--null=2024-01-02",
    "--no-quotes",
    "--backslash-escapes",
    "--short-rows",
    "--skip=3",
    "--max-bad-rows=9",
)
LINE_ENDS = ("\n", "\r\n", "\r")


def random_cell(chance, name, oddness):
    if name in OTHER_NAMES:
        return chance.choice(OTHER_NAMES[name] if chance.random() > oddness else ANY_CELLS)
    _, usual, odd = COLUMNS[name]
    text = chance.choice(usual if chance.random() > oddness else chance.choice((odd, ANY_CELLS)))
    pads = ["", ""] if chance.random() > oddness else chance.choices(["", " ", "\t", "\xa0"], k=2)
    return pads[0] + text + pads[1]


def random_csv(chance, row_count, oddness):
    """Returns the file's text, and the flags that it needs."""
    names = chance.sample(list(COLUMNS), chance.randint(1, len(COLUMNS)))
    names += [name for name in OTHER_NAMES if chance.random() < 0.15]
    chance.shuffle(names)
    separator, end = chance.choice((",", ",", ";", "\t", ", ")), chance.choice(LINE_ENDS)
    quoting = chance.choice((0, 0, 0.3, 1))

    def spell(text):
        needs_quotes = any(mark in text for mark in (separator[0], '"', "\r", "\n"))
        is_quoted = chance.random() < (1 - oddness if needs_quotes else quoting)
        return '"' + text.replace('"', '""') + '"' if is_quoted else text

    lines = [separator.join(names)]
    for _ in range(row_count):
        line = separator.join(spell(random_cell(chance, name, oddness)) for name in names)
        if chance.random() < oddness:
            header = separator.join(chance.sample(names, len(names))).upper()
            line = chance.choice(("", separator, header, "\ufeff" + line, line + separator))
        lines.append(line)
    flags = [f"--separator={separator[0]}"] + ["--ignore-unknown"] * ("other" in names)
    return end.join(lines) + chance.choice((end, "")), flags


def random_object(chance, oddness):
    names = chance.sample(list(COLUMNS), chance.randint(1, len(COLUMNS)))
    row = {name.replace(" ", "_"): random_cell(chance, name, oddness) for name in names}
    if chance.random() < oddness:
        name = chance.choice([*row, "other"])
        row[name] = chance.choice((float("nan"), -25, 1735689600, "{", "}", {"id": 1}, None))
    return row


def random_json(chance, row_count, oddness):
    """Each row starts a line, in an array or outside one."""
    start, between, end = chance.choice((("", "", ""), ("", "", ""), ("", ",", ""), "[,]"))
    indent = chance.choice((None, None, 0, 2))
    lines = []
    for i in range(row_count):
        line = json.dumps(random_object(chance, oddness), ensure_ascii=i % 2 == 0, indent=indent)
        if i > 0 and chance.random() < oddness:
            damaged = [line.replace(":", "", 1), line[:-1] + ",}", f" {line} "]
            line = chance.choice(damaged + ["", " \t", line[:-1], line + line] * (not start))
        lines.append(line + (between if i + 1 < row_count else end) + chance.choice(LINE_ENDS))
    flags = ["--ignore-unknown"] * chance.randrange(2) + ["--epoch=s"] * chance.randrange(2)
    return start + "".join(lines)[: chance.choice((None, -1))], flags


def as_reads(pieces):
    """Each member of a gzip file is a read of its own, and a read's first row goes alone."""
    return b"".join(gzip.compress(piece, 0) for piece in pieces)


class Batches(Case):
    def outcome(self, content, flags, schema=SCHEMA):
        words = ("-o", "destination=console", "-o", f"schema={schema}", *flags)
        process = self.start(
            "load", *words, "--rejects", self.write("bad", ""), self.write("f", content)
        )
        out, err = process.communicate(timeout=60)
        self.assertIn(process.returncode, (0, BAD_INPUT), err)
        # Another thread prints the sink's warnings, so they have no fixed place.
        messages = [line for line in err.splitlines() if not line.startswith(b"srload: warning")]
        return process.returncode, out, messages, (self.directory / "bad").read_bytes()

    def assert_same_as_alone(self, random_file, runs):
        for seed in range(runs):
            chance = random.Random(seed)
            row_count = 5000 if seed % 10 == 0 else 200
            text, flags = random_file(chance, row_count, chance.choice((0.002, 0.02, 0.2)))
            flags += [flag for flag in FLAGS if chance.random() < 0.12]
            content = text.encode(errors="surrogateescape")
            cuts = [0, *sorted(chance.choices(range(len(content)), k=20)), len(content)]
            alone = self.outcome(as_reads(content.splitlines(keepends=True)), flags)
            for given in content, as_reads(content[a:b] for a, b in zip(cuts, cuts[1:])):
                self.assertTrue(self.outcome(given, flags) == alone, (seed, flags))

    def test_csv(self):
        self.assert_same_as_alone(random_csv, RUNS)

    def test_json(self):
        self.assert_same_as_alone(random_json, RUNS // 2)

    def test_cells_and_lines_of_a_large_file(self):
        """It has more rows than a batch holds, and marks at every offset."""
        chance = random.Random(1)
        texts = [
            "".join(chance.choices('ab茶,"\r\n', (20, 20, 5, 1, 1, 1, 1), k=1 + size % 150))
            for size in range(2000)
        ]
        rows = [{"id": i, "v": "a"} for i in range(150_000)]
        rows += [{"id": i, "v": chance.choice(texts)} for i in range(40_000)]
        file = io.StringIO()
        csv.writer(file).writerows([("id", "v"), *(row.values() for row in rows)])
        content = file.getvalue().encode()

        _, out, messages, bad = self.outcome(content + b"x,a\n", [], "id INT, v STRING")
        self.assertTrue([json.loads(line) for line in out.splitlines()] == rows)
        self.assertRegex(messages[0].decode(), f"^f:{len(content.splitlines()) + 1}: column `id`")
        self.assertEqual(bad, b"id,v\nx,a\n")

    def test_dates_that_grow_as_they_are_rewritten(self):
        days = [f"{1900 + i % 997}-{1 + i % 12:02}-{1 + i % 28:02}" for i in range(300_000)]
        content = "\n".join(["day", *days]).replace("-", "")
        out = self.outcome(content, [], "day DATE")[1]
        self.assertTrue(out.decode().split() == [f'{{"day":"{day}"}}' for day in days])
