"""What the tests of a database's exports share: awkward values, and a load that prints its rows."""

import json
import os
import random
import subprocess
from decimal import Decimal

from .case import Case

_PIECES = [*"a 0,;|\t\n\r\\\"'{}()[]\x01\x08\x1a\xa0茶", "\\N", "\r\n", "NULL", "\\.", "12"]
_TEXTS = ["", None, "\\N", "NULL", "\\.", '"tea"', '5" disk', "C:\\tmp\\", " a ", "a\r", "\\xab"]


def awkward_texts(count, more_pieces=()):
    chance = random.Random(1)
    pieces = [*_PIECES, *more_pieces]
    drawn = ("".join(chance.choices(pieces, k=chance.randint(1, 8))) for _ in range(count))
    return [*_TEXTS, *drawn][:count]


def awkward_bytes(count):
    chance = random.Random(2)
    drawn = (chance.randbytes(chance.randint(1, 30)) for _ in range(count))
    return [bytes(range(256)), b"", None, b"\x0012", b"\\N", *drawn][:count]


class ExportCase(Case):
    def run_load(self, path, schema, *flags):
        words = ["load", "-o", "destination=console", "-o", f"schema={schema}", *flags, path]
        command = os.path.join(os.environ["TEST_BUILD"], "srload")
        return subprocess.run([command, *words], capture_output=True, timeout=60, check=False)

    def assert_loads_back(self, path, schema, rows, *flags):
        ended = self.run_load(path, schema, *flags)
        self.assertEqual(ended.returncode, 0, ended.stderr)
        loaded = [json.loads(line, parse_float=Decimal) for line in ended.stdout.splitlines()]
        self.assertEqual(len(loaded), len(rows))
        for got, wanted in zip(sorted(loaded, key=lambda row: row["id"]), rows):
            self.assertEqual(got, wanted)

    def assert_asks_for_escapes(self, path, schema, *flags):
        ended = self.run_load(path, schema, *flags)
        self.assertEqual((ended.returncode, ended.stdout), (3, b""))
        self.assertIn(b"--backslash-escapes", ended.stderr)
