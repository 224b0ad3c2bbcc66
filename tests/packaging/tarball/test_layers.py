"""A row travels one way: a folder of lib/ includes only what docs/code.md puts before it."""

import re
import unittest

from .release import source

MAY_INCLUDE = {
    "base": set(),
    "row": {"base"},
    "net": {"base"},
    "spool": {"base"},
    "input": {"base", "row"},
    "cdc": {"base", "row"},
    "encode": {"base", "row"},
    "drivers": {"base", "row", "encode", "net"},
    "sink": {"base", "row", "input", "cdc", "encode", "spool", "drivers"},
}


class Layers(unittest.TestCase):
    def test_no_folder_reaches_back(self):
        lib = source() / "lib"
        paths = list(lib.rglob("*.[ch]"))
        self.assertEqual({path.relative_to(lib).parts[0] for path in paths}, MAY_INCLUDE.keys())
        for path in paths:
            parts = path.relative_to(lib).parts[:-1]
            own = {"/".join(parts[: i + 1]) for i in range(len(parts))}
            # A Routine Load statement reads a sample event, and no row passes through it.
            more = {"cdc"} if path.name.startswith("routine_") else set()
            included = set(re.findall(r'#include "(.+)/', path.read_text(encoding="utf-8")))
            self.assertLessEqual(included, MAY_INCLUDE[parts[0]] | own | more, path)
