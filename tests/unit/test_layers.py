"""Holds the structure that docs/code.md describes. TEST_OBJECTS lists the built objects."""

import os
import re
import subprocess
import unittest
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

LIB = Path(__file__).parents[2] / "lib"

# A folder may include those before it.
FOLDERS = (
    "base net schema value row input format infer buffer report delivery txn append drivers api"
)

STORES = (
    r"starrocks|stream.?load|routine.?load|to_bitmap|(?-i:\b[FB]Es?\b)|clickhouse|elasticsearch"
    r"|opensearch|(?<![a-z])hive|hbase|hdfs|mariadb|odbc"
)
# Change events come from these, so their reader may name them.
STORES_AND_SOURCES = r"kafka|postgres|mysql"


def sources():
    return sorted(path.relative_to(LIB) for path in LIB.rglob("*.[ch]"))


def text_of(source):
    return (LIB / source).read_text(encoding="utf-8")


def includes_of(source):
    return [Path(name) for name in re.findall(r'#include "(.+/.+)"', text_of(source))]


def calls_between(objects):
    """Maps each object to those whose functions it refers to."""
    table = subprocess.run(
        ["nm", "--extern-only", "--print-file-name", "--portability", *objects],
        check=True,
        capture_output=True,
        text=True,
    ).stdout
    symbols = re.findall(r"^(.+): (\S+) (\w)", table, re.MULTILINE)
    homes = {name: file for file, name, kind in symbols if kind == "T"}
    calls = {file: set() for file in objects}
    for file, name, kind in symbols:
        if kind == "U" and name in homes:
            calls[file].add(homes[name])
    return calls


class Layers(unittest.TestCase):
    maxDiff = None

    def test_no_folder_includes_a_later_one(self):
        order = FOLDERS.split()
        self.assertEqual({source.parts[0] for source in sources()}, set(order))
        backwards = [
            f"{source} includes {header}"
            for source in sources()
            for header in includes_of(source)
            if order.index(header.parts[0]) > order.index(source.parts[0])
        ]
        self.assertEqual(backwards, [])

    def test_no_files_call_each_other(self):
        calls = calls_between(os.environ["TEST_OBJECTS"].split())
        self.assertGreater(sum(map(len, calls.values())), len(calls))
        try:
            TopologicalSorter(calls).prepare()
        except CycleError as error:
            self.fail("these files call in a circle: " + " <- ".join(error.args[1]))

    def test_only_the_drivers_name_a_store(self):
        found = []
        for source in sources():
            if source.parts[0] != "drivers":
                names = STORES if "cdc" in source.parts else f"{STORES}|{STORES_AND_SOURCES}"
                found += [
                    f"{source}: {line.strip()}"
                    for line in text_of(source).splitlines()
                    if re.search(names, line, re.IGNORECASE)
                ]
        self.assertEqual(found, [])

    def test_only_the_policy_changes_the_state_of_a_load(self):
        struct = re.search(
            r"struct srl_load_state \{(.*?)\}", text_of("delivery/policy.h"), re.DOTALL
        )
        members = "|".join(re.findall(r"(\w+);", struct[1]))
        change = rf"(?:{members})\b *(?:[-+|&]?=[^=]|\+\+|--)"

        def writes(text):
            has_pointer = "srl_load_state *" in text
            return re.search(rf"->load(?: = |\.{change})", text) or (
                has_pointer and re.search(rf"\bload->{change}", text)
            )

        writers = {str(source) for source in sources() if writes(text_of(source))}
        self.assertEqual(writers, {"delivery/policy.c"})

    def test_only_a_driver_includes_its_own_headers(self):
        intruders = [
            f"{source} includes {header}"
            for source in sources()
            for header in includes_of(source)
            if header.parts[0] == "drivers"
            and len(header.parts) > 2
            and header.parts[1] != "common"
            and header.parts[:2] != source.parts[:2]
        ]
        self.assertEqual(intruders, [])
