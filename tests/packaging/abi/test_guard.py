"""The guard must be able to fail: each test alters one side of its comparison."""

import re
import shutil
import tempfile
import unittest
from pathlib import Path

from .guard import DUMP, LISTS, RELEASED, breaks, causes, library_source


class Guard(unittest.TestCase):
    def altered(self, file, pattern, replacement):
        copy = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, copy)
        shutil.copytree(RELEASED, copy, dirs_exist_ok=True)
        text, count = re.subn(pattern, replacement, (copy / file).read_text(), flags=re.DOTALL)
        self.assertGreater(count, 0)
        (copy / file).write_text(text)
        return copy

    def assert_only_the_removal_breaks(self, smaller, name):
        self.assertIn(name, "".join(breaks(RELEASED, smaller)))
        self.assertEqual(breaks(smaller, RELEASED), [])

    def test_a_name_may_be_added_but_not_removed(self):
        for file, name in zip(LISTS, ("timezone", "rows_loaded", "too_long")):
            self.assert_only_the_removal_breaks(self.altered(file, f"\n{name}\n", "\n"), name)

    def test_a_function_may_be_added_but_not_removed(self):
        named = "name='srload_sink_sync'"
        both = f"<elf-symbol {named}.*?/>|<function-decl {named}.*?</function-decl>"
        self.assert_only_the_removal_breaks(self.altered(DUMP, both, ""), "srload_sink_sync")

    def test_a_status_may_be_added_but_not_removed(self):
        smaller = self.altered(DUMP, "<enumerator name='SRLOAD_ERR_NOMEM'.*?/>", "")
        self.assert_only_the_removal_breaks(smaller, "SRLOAD_ERR_NOMEM")

    def test_a_change_breaks(self):
        for pattern, replacement, name in (
            ("(name='SRLOAD_ERR_NOMEM' value=)'12'", r"\1'13'", "SRLOAD_ERR_NOMEM"),
            ("(name='srload_value' size-in-bits=)'128'", r"\1'192'", "srload_value"),
            ("(<function-decl name='srload_sink_mark'.*?>).*?/>", r"\1", "srload_sink_mark"),
        ):
            changed = self.altered(DUMP, pattern, replacement)
            self.assertIn(name, "".join(breaks(RELEASED, changed)))

    def test_the_manual_has_each_cause_that_the_source_gives(self):
        """So a word cannot be renamed in one place while another keeps it on the list."""
        before = r"srl_error_new\(|refuse\(\s*(?:\w+,)?|srl_fail\([^,]+,[^,]+,|SRL_VERDICT_\w+,"
        before += r"|MEANS\(\w+,|RECHECKED\("
        given = set(re.findall(rf'(?:{before})\s*"([a-z0-9_]+)"', library_source()))
        self.assertLessEqual({"too_long", "quota"}, given)
        self.assertEqual(given - causes(), set())
